"""Runs of banks in which some or all questions have no expected answer."""

import json
import re

import pytest

from tests.support.project import sums

APP = """
import pytest
from pytest_cricket import Passage, Reply

@pytest.fixture(scope="session")
def cricket_model():
    def answer(prompt):
        open("asked", "w").close()
        n = int(prompt.question.split()[2])
        return Reply(str(2 * n), {sources})
    return answer
"""
SCORER = """
@pytest.fixture(scope="session")
def cricket_scorers():
    return {{"mine": lambda question, reply, passages: {score}}}
"""
FOUND = '[Passage("A page.", f"pages/{n}")]'
LOSES_Q1 = '[Passage("Another page.", "other") if n == 1 else Passage("A page.", f"pages/{n}")]'
BASELINE = "--cricket-baseline=main.json"


def only(rows, *names):
    return [{name: row[name] for name in ("id", "question", *names)} for row in rows]


def run(project, rows, *words, sources=FOUND, score=None):
    project.bank(rows)
    project.conftest(APP.format(sources=sources) + (SCORER.format(score=score) if score else ""))
    project.settings('judge = "rules"')
    return project.run("--cricket", *words)


def keep(project, ran):
    project.write("main.json", json.dumps(ran.report))


def test_a_bank_of_sources_measures_recall_and_no_accuracy(project):
    rows, reports = only(sums(3), "source"), [f"--cricket-{kind}=report.{kind}" for kind in ("html", "markdown", "csv")]
    ran = run(project, rows, "--cricket-min-recall=1", "--cricket-repeats=5")
    summary = ran.summary("app")
    assert (ran.code, ran.outcomes, summary["scores"]["recall"]["mean"]) == (0, ["ungraded"] * 3, 1)
    assert (summary["n"], summary["accuracy"], summary["ungraded"]) == (0, None, 15)
    keep(project, ran)
    ran = run(project, rows, BASELINE, "--cricket-max-broken=0", *reports, sources=LOSES_Q1)
    assert (ran.code, ran.gates["max-broken", "app"]) == (1, "failed")
    assert "1 question broke (1 confirmed)" in ran.text
    assert "Source lost: 1 question. Cause: retrieval q1" in ran.text
    assert not any("Accuracy" in text for text in (ran.output, (project.path / "report.markdown").read_text()))


def test_a_bank_of_questions_is_gated_on_its_scores(project):
    rows = only(sums(12))
    ran = run(project, rows, "--cricket-min-score=mine=0.9", "--cricket-strict", "--cricket-html=a.html", score="1")
    assert (ran.code, set(ran.outcomes), ran.gates["min-score", "app"]) == (0, {"ungraded"}, "passed")
    keep(project, ran)
    assert run(project, rows, BASELINE, score="1").gates["score-regression", "app"] == "passed"
    ran = run(project, rows, BASELINE, "--cricket-html=a.html", "--cricket-markdown=a.md", score="0.2")
    assert (ran.code, ran.gates["score-regression", "app"]) == (1, "failed")
    ran = run(project, rows[:1], BASELINE, score='1 if question.id == "q0" else 0.2')
    assert (ran.code, ran.gates["score-regression", "app"]) == (1, "failed"), "deleting questions hid their scores"


def test_a_bank_of_questions_is_gated_on_faithfulness(project, server):
    def judge(seen):
        key = re.findall(r'{"(\w+)": \[', seen.prompt)[-1]
        return json.dumps({key: [{"claim": "It is so.", "supported": "1 plus 1" not in seen.prompt}]})

    server.reply = judge
    words = ("--cricket-judge=openai:gpt-5", "--cricket-min-score=faithfulness=0.9", "--cricket-html=a.html")
    ran = run(project, only(sums(4)), *words)
    assert (ran.code, ran.summary("app")["scores"]["faithfulness"]["mean"]) == (1, 0.75)
    assert "Against a failed gate: 1 question" in ran.text
    assert "gpt-5" in ran.report["provenance"]["judge"]["name"]


def test_ungraded_questions_do_not_lift_accuracy_and_their_sources_count(project):
    rows = [*sums(1), *only(sums(3)[1:], "source"), sums(4)[3] | {"answer": 5}]
    ran = run(project, rows, "--cricket-min-accuracy=0.6")
    assert (ran.code, ran.outcomes) == (1, ["correct", "ungraded", "ungraded", "wrong"])
    assert (ran.summary("app")["accuracy"], ran.summary("app")["retrieval"]["n"]) == (0.5, 4)
    assert "Accuracy leaves out 2 of the 4 questions, for having no expected answer and no check: q1, q2." in ran.text
    keep(project, ran)
    ran = run(project, rows, BASELINE, "--cricket-max-broken=0", "--cricket-html=a.html", sources=LOSES_Q1)
    assert (ran.code, ran.gates["max-broken", "app"]) == (1, "failed")


@pytest.mark.parametrize(
    ("fields", "gate", "message"),
    [
        ((), "max-errors=0", "would measure nothing for app (app)"),
        (("source",), "min-accuracy=0.5", "no question of app (app) has an expected answer"),
    ],
)
def test_what_cannot_be_measured_is_refused_before_any_call(project, fields, gate, message):
    ran = run(project, only(sums(2), *fields), f"--cricket-{gate}")
    assert (ran.code, message in ran.text, (project.path / "asked").exists()) == (4, True, False)


def test_a_run_fails_if_it_turns_out_to_have_measured_nothing(project):
    ran = run(project, only(sums(2), "source"), sources="None")
    assert (ran.code, "nothing was measured for app (app)" in ran.text) == (1, True)


def test_after_deleting_an_answer_or_a_fact_the_reply_is_still_graded_by_it(project):
    rows = sums(3)
    rows[2] |= {"kind": "text", "facts": [{"label": "sum", "value": 4}]}
    keep(project, run(project, rows))
    edited = [rows[0], *only(rows[1:2], "source"), rows[2] | {"facts": []}]
    ran = run(project, edited, BASELINE, "--cricket-max-broken=0")
    assert [(each["id"], each["status"]) for each in ran.report["edits"]] == [("q1", "passed"), ("q2", "passed")]
