"""A week of pull requests, and the cause that is named for each."""

from dataclasses import replace

import pytest

from pytest_cricket.core.records.result import Outcome
from pytest_cricket.core.records.run import Threshold
from pytest_cricket.reports.causes import causes
from tests.support.reports import DECLINED, SIZE, WRONG, bot, paid, pull_request, ranked, summaries
from tests.support.runs import retrieval_app, run

BASELINE = run(retrieval_app())
LEAK = {"outcome": Outcome.WRONG, "reason": 'must_not_include: the reply has "INTERNAL"', "scores": {"checks": 0.0}}
NO_ANSWER = {"unanswerable": True, "source": None, "rank": None, "expected": ()}


def reversed_order(n):
    return ranked(n, (n + 2) % SIZE, (n + 1) % SIZE, n)


def rechunked(n):
    return ranked(n, n, (n + 1) % SIZE, (n + 2) % SIZE, cut="b")


def named(judged):
    said = " ".join(causes(judged))
    assert all(said in text.replace("> ", "") for text in summaries(judged))
    return said


def test_a_refactor_has_no_cause():
    assert causes(pull_request(lambda n, _: {})) == []


def test_a_prompt_change():
    assert named(pull_request(lambda n, _: n < 3 and WRONG)) == (
        "Retrieval is not the cause: all 3 that broke got the same passages as before. "
        "Look at the prompt and the model."
    )


def test_retrieval_is_not_cleared_where_the_passages_have_no_known_text():
    bare = {"passage_hashes": None}
    said = named(pull_request(lambda n, _: bare | (WRONG if n < 3 else {}), before=lambda n, _: bare))
    assert said.endswith("Look at the prompt, the model and the text of the passages.")


def test_a_chunk_size_that_moves_no_rank():
    said = named(pull_request(lambda n, _: rechunked(n) | (DECLINED if n < 3 else {})))
    assert said.startswith("Retrieval is the cause: the sources rank as well as before")
    assert said.endswith("look at the chunking and the documents.")


def test_a_worse_embedding_that_loses_no_source():
    said = named(pull_request(lambda n, _: reversed_order(n) | (WRONG if n < 3 else {})))
    assert "ranks lower for 12 questions (recall 100.0% to 100.0%, MRR 1.00 to 0.33)" in said
    assert said.endswith("look at the embedding and the search.")


def test_a_floor_on_rank_blames_retrieval_though_no_answer_broke():
    floor = Threshold(name="min-score", score="mrr", limit=0.8)
    assert "the embedding" in named(run(bot(lambda n, _: reversed_order(n)), floor, baseline=run(bot())))


def test_an_emptied_index():
    said = named(pull_request(lambda n, _: ranked(n) | DECLINED))
    assert said.endswith("nothing is retrieved for 12 of 12 questions. Look at the index, which may be empty.")


def test_an_invented_answer():
    judged = pull_request(
        lambda n, _: {0: NO_ANSWER | WRONG, 1: WRONG}.get(n), before=lambda n, _: {0: NO_ANSWER, 1: DECLINED}.get(n)
    )
    assert named(judged).startswith(
        "Answers are invented: 1 unanswerable question got an answer, "
        "and 1 question declined in the baseline got a wrong one."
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


def misread(count):
    wrong = {f"q{n:04}" for n in range(count)}
    return [replace(case, outcome=Outcome.WRONG) if case.id in wrong else case for case in retrieval_app()]


@pytest.mark.parametrize(
    ("cases", "gates", "opening"),
    [
        (retrieval_app(lost=[1], errors=[1]), {"baseline": BASELINE}, "Retrieval is the cause"),
        (retrieval_app(lost=range(30)), {"baseline": BASELINE}, "Retrieval is the cause"),
        (retrieval_app(lost=range(30)), {"min_accuracy": 0.8}, "Retrieval is the cause"),
        (misread(30), {"min_accuracy": 0.8}, "Recall and rank are not the cause"),
        (bot(lambda n, _: reversed_order(n) | WRONG), {"min_accuracy": 0.8}, "Rank may be the cause"),
    ],
)
def test_a_failure_says_whose_fault_it_is(cases, gates, opening):
    (cause,) = causes(run(cases, **gates))
    assert cause.startswith(opening)


@pytest.mark.parametrize(
    ("cases", "gates"),
    [(retrieval_app(errors=range(60)), {"min_accuracy": 0.8}), (retrieval_app(lost=[1]), {})],
    ids=["an outage", "no failure"],
)
def test_retrieval_is_not_blamed_without_evidence(cases, gates):
    assert causes(run(cases, baseline=BASELINE, **gates)) == []
