"""What is said of a failed run as a whole."""

from dataclasses import replace

import pytest

from pytest_cricket.core.records.result import Outcome
from pytest_cricket.reports.causes import causes, page_notes
from tests.support.reports import DECLINED, WRONG, bot, paid, pull_request, ranked
from tests.support.runs import retrieval_app, run

LEAK = {"outcome": Outcome.WRONG, "reason": 'must_not_include: the reply has "INTERNAL"', "scores": {"checks": 0.0}}
NO_ANSWER = {"unanswerable": True, "source": None, "rank": None, "expected": ()}


def named(judged):
    said = " ".join(causes(judged))
    return said


def test_a_refactor_has_no_cause():
    assert causes(pull_request(lambda n, _: {})) == []


def test_an_emptied_index():
    said = named(pull_request(lambda n, _: ranked(n) | DECLINED))
    assert said.endswith("Nothing is retrieved for 12 of 12 questions. Look at the index, which may be empty.")


def test_an_invented_answer():
    judged = pull_request(
        lambda n, _: {0: NO_ANSWER | WRONG, 1: WRONG}.get(n), before=lambda n, _: {0: NO_ANSWER, 1: DECLINED}.get(n)
    )
    assert named(judged).startswith(
        "Answers are invented: 1 unanswerable question got an answer, "
        "and 1 question that it abstained on before got a wrong one."
    )


def test_a_leaked_note():
    said = named(pull_request(lambda n, _: n == 4 and LEAK))
    assert 'breached: 1 question failed one. In q04, must_not_include: the reply has "INTERNAL".' in said


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (
            {"calls": paid(output_tokens=1000)},
            "Longer replies are the cause: output tokens went from 20 to 1,000 a case",
        ),
        ({"calls": paid(input_tokens=600, output_tokens=40)}, "Longer or more prompts are the cause"),
        ({"calls": (replace(paid()[0], cost=1),)}, "Tokens have hardly grown"),
    ],
)
def test_a_cost_blow_up(change, cause):
    assert cause in named(pull_request(lambda n, _: change, max_cost_increase=0.2))


def test_with_no_baseline_the_misses_are_counted_by_what_they_were_given():
    misses = {0: ranked(0, 5), 1: {"evidence_retrieved": False}, 2: {"evidence_retrieved": True}}
    judged = run(bot(lambda n, _: n in misses and misses[n] | WRONG), min_accuracy=0.9)
    assert "1 did not get the source, 1 got the right page without the quote, 1 got the right page." in named(judged)
    found = judged.summaries[0].retrieval
    assert (found.not_retrieved, found.wrong_chunk, found.misread) == (1, 1, 1)


def test_retrieval_is_not_blamed_for_an_outage():
    assert causes(run(retrieval_app(errors=range(60)), baseline=run(retrieval_app()), min_accuracy=0.8)) == []


def test_ids_that_differ_only_by_a_folder_are_pointed_out():
    judged = run(bot(lambda n, _: n == 0 and {"sources": ("page0",), "retrieved": ("docs\\page0.md",), "rank": 0}))
    (note,) = page_notes(judged)
    assert "only by a folder" in note
    assert "page0 and docs\\page0.md" in note
