from dataclasses import fields, replace

import pytest

from pytest_cricket.core.comparison.pairing import same_grading
from pytest_cricket.core.records.question import Fact, Question, Tolerance
from pytest_cricket.core.records.redaction import HIDDEN, redact, scrubbed
from pytest_cricket.core.records.result import Outcome, Result
from pytest_cricket.core.records.stored_question import QuestionLost, planned_fields, question_of, result_fields
from pytest_cricket.core.text import digest
from pytest_cricket.reports.json_report import read_run, write_run
from tests.support.runs import run

PLAIN = Question("q1", "Who won?", "Ann, by 7")
#: Another value for each field that decides what counts as right.
GRADED = {
    "id": "q2",
    "answer": ("Ann", "Annie"),
    "facts": (Fact("winner", "Ann", aliases=("Annie",)), Fact("margin", 7, core=False)),
    "meta": {"judge_criteria": "Names the winner."},
    "unanswerable": True,
    "must_include": ("Ann",),
    "must_not_include": ("Bob",),
    "must_match": (r"\d",),
    "must_satisfy": ("is polite",),
    "tools": ({"name": "look", "arguments": {"ids": [1, 2]}},),
    "tolerance": Tolerance(0.1, relative=True),
}
UNGRADED = {
    "question": "Who was the winner?",
    "options": ("Ann", "Bob"),
    "type": "winner",
    "tier": "easy",
    "context": "Ann won.",
    "source": "a",
    "other_sources": ("b",),
    "inputs": {"plan": "pro"},
    "history": ({"role": "user", "content": "Hello"},),
    "critical": True,
    "tools_may_be_notes": True,
}
FULL = replace(PLAIN, **GRADED | UNGRADED)
TEXTS = {digest(FULL.context): FULL.context}


def stored(question):
    held = planned_fields(question) | result_fields(question)
    text = question.context and digest(question.context)
    return Result(model="m", context="bank", outcome=Outcome.CORRECT, context_text=text, **held)


def test_an_edit_changes_what_counts_as_right_only_where_grading_reads_it():
    assert {each.name for each in fields(Question)} == {"kind", *GRADED, *UNGRADED}
    edits = [*GRADED.items(), ("kind", "choice"), ("tier", "T6"), *UNGRADED.items(), ("meta", {"author": "Sam"})]
    changed = [
        name for name, value in edits if not same_grading(stored(replace(PLAIN, **{name: value})), stored(PLAIN))
    ]
    assert changed == [*GRADED, "kind", "tier"]
    first, second = FULL.facts
    assert replace(FULL, facts=(first, replace(second, core=True))).grading_hash != FULL.grading_hash


def test_an_older_baseline_is_compared_by_what_it_stored():
    old = replace(stored(FULL), grading_hash="")
    assert same_grading(stored(FULL), old)
    assert not same_grading(stored(replace(FULL, must_include=())), old)


@pytest.mark.parametrize(
    "question",
    [
        FULL,
        PLAIN,
        Question("q", "Why?"),
        Question("q", "How many?", 12, "number", tools=()),
        Question("q", "Which?", ("a",), "choice", ("a", "b"), meta={"first_index": 1}),
        Question("q", "File it.", {"tags": ["é", 1.5]}, "json"),
    ],
)
def test_a_saved_result_gives_back_its_question(question, tmp_path):
    write_run(run([stored(question)], texts=TEXTS), tmp_path / "run.json")
    saved = read_run(tmp_path / "run.json")
    assert question_of(saved.results[0], saved.texts) == question


def test_the_authors_notes_are_not_stored():
    assert "Sam" not in repr(stored(replace(FULL, meta={"author": "Sam"})))


@pytest.mark.parametrize(
    ("spoil", "why"),
    [
        (redact, "redacted"),
        (lambda result: replace(result, grading_hash=""), "older release"),
        (lambda result: replace(result, question_details={"mood": 1}), "later release"),
        (lambda result: replace(result, question_details={"facts": 1}), "damaged"),
        (lambda result: replace(result, context_text="gone"), "context"),
        (lambda result: scrubbed(result, lambda text: text.replace("polite", HIDDEN)), "secret"),
        (lambda result: scrubbed(result, lambda text: text.replace("pro", HIDDEN)), "secret"),
    ],
)
def test_a_question_that_cannot_be_rebuilt_says_why(spoil, why):
    with pytest.raises(QuestionLost, match=why):
        question_of(spoil(stored(FULL)), TEXTS)
