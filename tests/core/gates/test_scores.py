"""Means, floors and comparisons of scores, and unanswerable questions."""

import pytest

from pytest_cricket.core.errors import UsageError
from pytest_cricket.core.gates import demand, title
from pytest_cricket.core.gates.validation import check_judgeable
from pytest_cricket.core.records.run import Identity, Threshold
from tests.support.runs import against, gate, planned, provenance, results, run, unassessed


def floor(score, limit):
    return Threshold(name="min-score", score=score, limit=limit)


def scored(values, name="tone", **fields):
    return results("c" * len(values), scores=lambda n: {name: values[n]}, **fields)


def test_an_error_stays_in_a_mean_and_what_does_not_apply_stays_out():
    found = run(scored([1.0, 0.5, None]) + results("e", start=3)).summaries[0].scores["tone"]
    assert (found.n, found.mean, found.errors) == (3, 0.5, 1)


def test_a_scores_interval_allows_for_clusters():
    values = [0.9] * 20 + [0.2] * 20
    apart, together = (
        run(scored(values, **f)).summaries[0].scores["tone"].interval for f in ({}, {"source": lambda n: str(n // 10)})
    )
    assert together[0] < apart[0] < 0.55 < apart[1] < together[1]


def test_a_floor_is_met_exactly_and_names_the_questions_below_it():
    assert run(scored([0.7] * 3 + [0.1, 0.2, 0.3] * 7), floor("tone", 0.2625)).status == "passed"
    found = gate(run(scored([0.7, 0.6]), floor("tone", 0.7)), "min-score")
    assert (found.status, found.questions) == ("failed", (("quiz", "q0001"),))
    assert (title(found), demand(found)) == ("min-score tone 70%", "Mean tone at least 70%")


def test_a_score_that_never_applied_does_not_meet_its_floor():
    assert gate(run(scored([None]), floor("tone", 0)), "min-score").status == "failed"


def test_a_floor_on_a_score_that_no_case_can_get_is_refused_unless_it_may_be_the_projects_own():
    asked, cases = unassessed([], floor("mmr", 0.5)), planned(results("c"))
    assert check_judgeable(asked, dict.fromkeys(cases)) is None
    with pytest.raises(UsageError, match=r"min-score mmr cannot be judged: .* Did you mean 'mrr'"):
        check_judgeable(asked, dict.fromkeys(cases, ("mrr",)))


def test_scores_are_paired_where_they_apply_on_both_sides():
    (found,) = against(scored([1.0, 0.5, None, 1.0]), scored([0.5, 0.5, 1.0, None])).score_comparisons
    assert (found.measure, found.pairs, found.before, found.after) == ("tone", 2, 0.75, 0.5)
    assert [(each.id, each.before, each.after) for each in found.broke] == [("q0000", "1.00", "0.50")]


@pytest.mark.parametrize(
    ("after", "fails"),
    [([0.5] * 40, True), ([0.89] * 40, False), ([0.3] * 9 + [0.9] * 31, False), ([0.3] * 10 + [0.9] * 30, True)],
    ids=["large", "proven but small", "short of proof", "just proven"],
)
def test_only_a_proven_drop_beyond_the_tolerance_fails_a_run(after, fails):
    judged = against(scored([0.9] * 40), scored(after))
    assert judged.status == ("failed" if fails else "passed")
    assert [each.score for each in judged.gates if each.name == "score-regression"] == ["tone"] * fails


def test_a_worse_ranking_is_reported_and_fails_only_under_a_floor():
    before, after = (results("c" * 40, source=str, rank=rank) for rank in (1, 2))
    judged = against(before, after)
    assert (judged.status, judged.score_comparisons[0].measure, judged.score_comparisons[0].after) == (
        "passed",
        "mrr",
        0.5,
    )
    assert gate(against(before, after, floor("mrr", 0.4)), "score-regression").status == "failed"


def test_a_score_is_not_held_against_another_judges():
    origin = provenance(judge=Identity(name="haiku", hash="j2"))
    assert against(scored([0.9] * 40), scored([0.5] * 40), provenance=origin).status == "passed"


def support_bot(answerable, unanswerable):
    return results(answerable) + results(unanswerable, start=50, unanswerable=True)


def test_unanswerable_questions_are_reported_apart():
    (found,) = run(support_bot("cccwa", "ccw")).summaries
    assert (found.accuracy, found.answer_rate, found.hallucination_rate) == (5 / 8, 4 / 5, 2 / 5)
    apart = found.by_answerability["unanswerable"]
    assert (apart.accuracy, apart.answer_rate, apart.hallucination_rate) == (2 / 3, 1 / 3, 1 / 3)
    assert {name: each.mean for name, each in found.scores.items()} == {"answerable": 3 / 5, "unanswerable": 2 / 3}
    assert run(results("c")).summaries[0].by_answerability == {}


@pytest.mark.parametrize(
    "gates",
    [
        [floor("answerable", 0.8), floor("unanswerable", 0.8)],
        [Threshold(name="min-accuracy", limit=0.8, unanswerable=each) for each in (False, True)],
        [Threshold(name="max-hallucination", limit=0.1, unanswerable=each) for each in (False, True)],
    ],
)
def test_neither_declining_everything_nor_never_declining_looks_good(gates):
    apps = support_bot("c" * 36, "cccc"), support_bot("a" * 36, "cccc"), support_bot("c" * 36, "wwww")
    assert [run(app, *gates).status for app in apps] == ["passed", "failed", "failed"]


def test_right_refusals_do_not_make_an_app_that_declines_everything_free_of_hallucination():
    assert run(support_bot("a" * 36, "cccc"), max_hallucination=0.1).status == "failed"
