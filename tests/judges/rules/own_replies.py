"""Model-written and model-labelled replies. The held-out files were written last, and no rule is tuned on them."""

import json
import re
from pathlib import Path

from pytest_cricket.core.records.question import Question
from pytest_cricket.judges.agreement.labels import Labelled
from tests.support.judging import shipped_questions

HERE = Path(__file__).parent
OWN_SETS = {
    "Shipped banks in chat styles": lambda: list(chat_replies("chat-styles-held-out.json", each_type=2)),
    "Support answers": lambda: support_replies("support-replies-held-out.jsonl"),
}


def rows(name):
    return [json.loads(line) for line in (HERE / name).read_text("utf-8").splitlines()]


def support_replies(name):
    return [
        Labelled(Question(f"support-{number}", row["question"], row["answer"]), reply, label == "right", name)
        for number, row in enumerate(rows(name))
        for label in ("right", "wrong")
        for reply in row[label]
    ]


def chat_replies(name, each_type):
    """Each template, filled for some questions of each type with the right values and with each kind of wrong ones."""
    styles = json.loads((HERE / name).read_text("utf-8"))
    by_type = {}
    for bank in ("t20i", "ipl", "ipl-hard"):
        for question in shipped_questions(bank).values():
            by_type.setdefault(question.type, []).append(question)
    for types, templates in styles.items():
        for kind in types.split():
            for number, template in enumerate(templates):
                questions = by_type[kind]
                for question in (questions[(7 * number + 13 * n) % len(questions)] for n in range(each_type)):
                    yield from _filled(question, template)


def _filled(question, template):
    right, *wrong = _values(question)
    text = template.format(**right)
    yield Labelled(question, text, True, question.id, template)
    for change in wrong:
        if (changed := template.format(**right | change)) != text:
            yield Labelled(question, changed, False, question.id, template)


def _values(question):
    """The right values, and then each change that makes them wrong."""
    if question.kind == "number":
        n = question.answer
        teams = re.search(r"between (.+?) and (.+?) at ", question.question).groups()
        team = question.meta.get("team", teams[0])
        names = {"team": team, "other": next((each for each in teams if each != team), "their opponents")}
        right = {"n": n, "m": n + 11, "half": n // 2, "rest": n - n // 2, "player": question.meta.get("player")}
        return [right | names, {"n": n + 1}, {"n": n + 11, "m": n}]
    if question.kind == "choice":
        right, other = question.answers[0], next(each for each in question.options if each not in question.answers)
        return [{"x": right, "y": other}, {"x": other, "y": right}]
    figures = [fact for fact in question.facts if not isinstance(fact.value, str)]
    texts = {fact.label: fact for fact in question.facts if isinstance(fact.value, str)}
    right = dict(zip("abc", (fact.value for fact in figures), strict=False))
    right |= {f"{name}_": fact.about for name, fact in zip("ab", figures, strict=False)}
    right |= {label: fact.value for label, fact in texts.items()} | {"label": figures[0].label}
    a, b = right["a"], right.get("b")
    right |= {"far": round(a * 1.5 + 3, 1), "gap": round(abs(a - (b or 0)), 2), "less": round(100 - a, 1)}
    wrong = [{"a": round(a + 3, 2)}, {"a": right["far"], "far": a}]
    if "winner" in texts:
        right["rival"] = texts["winner"].rivals[0]
        wrong.append({"winner": right["rival"], "rival": right["winner"]})
    if "verdict" in texts:
        wrong.append({"verdict": {"yes": "no", "no": "yes"}[right["verdict"]]})
    if b is not None:
        right["lost"] = abs(right.get("c", b) - (b if "c" in right else a))
        right["went"] = "rose" if b > a else "fell"
        if type(a) is type(b) and abs(a - b) > 0.5:
            wrong.append({"a": b, "b": a})
    return [right, *wrong]
