"""A support bot's runs, for the tests of what reports say about them, and ways to read the reports."""

import json
import re
from dataclasses import replace

from markupsafe import Markup

from pytest_cricket.core.records.result import Call, Outcome, fold
from pytest_cricket.core.records.run import Threshold
from pytest_cricket.reports.csv_report import render_csv
from pytest_cricket.reports.html.report import render_html
from pytest_cricket.reports.markdown import render_markdown
from pytest_cricket.reports.terminal import render_terminal
from tests.support import runs

SIZE = 12
WRONG = {"outcome": Outcome.WRONG, "reply": "Refunds take 14 days from delivery.", "reason": "14 is not 30."}
DECLINED = {"outcome": Outcome.ABSTAINED, "reply": "I couldn't find that."}


def ranked(n, *pages, cut="a"):
    """The fields of question `n` having retrieved these pages. `cut` stands for how their text was chunked."""
    ids = tuple(f"page{page}" for page in pages)
    rank = pages.index(n) + 1 if n in pages else 0
    return {"retrieved": ids, "passage_hashes": tuple(id + cut for id in ids), "rank": rank}


def paid(input_tokens=400, output_tokens=20):
    cost = (input_tokens + 4 * output_tokens) / 1e6
    return (Call(role="app", live=False, input_tokens=input_tokens, output_tokens=output_tokens, cost=cost),)


def bot(change=lambda n, trial: {}, *, repeats=1, rechecks=0):
    """Every question is right but for what `change` says. With `rechecks`, a miss is asked again until it is right."""

    def ask(n, trial):
        fields = {"model": "bot", "context": "app", "source": f"page{n}", "expected": ("30 days",), "trial": trial}
        fields |= {"reply": "Refunds take 30 days from delivery.", "calls": paid(), "seconds": 0.5}
        fields |= ranked(n, n, (n + 1) % SIZE, (n + 2) % SIZE)
        return replace(runs.result(f"q{n:02}"), recheck=trial > repeats, **fields | (change(n, trial) or {}))

    cases = []
    for n in range(SIZE):
        trials = [ask(n, trial) for trial in range(1, repeats + 1)]
        while not trials[-1].correct and len(trials) < repeats + rechecks:
            trials.append(ask(n, len(trials) + 1))
        cases.append(fold(trials))
    return cases


def pull_request(change, *, before=lambda n, trial: {}, **gates):
    """The bot after a change, against a baseline of five trials."""
    baseline = runs.run(bot(before, repeats=5), provenance=runs.provenance(repeats=5))
    return runs.run(bot(change, rechecks=11), baseline=baseline, **gates or {"max_broken": 0})


def hostile_bot(text=runs.HOSTILE):
    """A failed pull request in which trials, scores, passages, tool calls and services all hold an attack."""

    def fields(reply, score):
        said = {
            "reply": reply,
            "reasoning": text,
            "reason": text,
            "tool_calls": ({"name": reply, "arguments": {text: text}},),
        }
        said |= {"scores": {text: score, "checks": score}, "score_notes": {text: (text,)}, "replayed_services": (text,)}
        asked = {
            "critical": True,
            "inputs": {text: text},
            "history": ({"role": text, "content": text},),
            "options": (text,),
        }
        return said | asked | {"retrieved": (reply,), "passage_hashes": None, "checks": {"must_include": [text]}}

    def change(n, trial):
        return fields(f"{text} now {text}", 0.0) | ({} if (n, trial) == (0, 2) else {"outcome": Outcome.WRONG})

    baseline = runs.run(bot(lambda n, _: fields(f"{text} then {text}", 1.0), repeats=2)[:2])
    return runs.run(bot(change, repeats=2)[:2], Threshold(name="min-score", score=text, limit=1), baseline=baseline)


def screen(run, **options):
    return "\n".join(line for line, _ in render_terminal(run, **{"verbose": False, "width": 80} | options))


def page_words(run):
    """The text that a reader sees before the script has run."""
    html = re.sub(r"<(script|style)\b.*?</\1>", "", render_html(run), flags=re.S)
    return Markup(html.replace("><", "> <")).striptags()


def page_questions(run):
    return json.loads(re.search(r'id="questions-data">(.*?)</script>', render_html(run))[1])["questions"]


def summaries(run):
    """The terminal's report under -v, the Markdown and the page, each as one line of plain text."""
    markdown = re.sub(r"[`*]", "", render_markdown(run))
    return [" ".join(text.split()) for text in (screen(run, verbose=True), markdown, page_words(run))]


def everything(run):
    return "\n".join([screen(run, verbose=True), render_markdown(run), render_html(run), render_csv(run)])
