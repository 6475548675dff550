import random

import pytest

from pytest_cricket.core.records.result import Call, Citations, Closeness, Outcome
from tests.support.runs import result, results, retrieval_app, run


def summary(cases):
    return run(cases).summaries[-1]


def test_the_rates_of_the_design_example():
    found = summary(results("c" * 222 + "w" * 20 + "a" * 8) + results("c" * 53 + "a" * 197, context="raw"))
    assert (found.n, found.correct, found.wrong, found.abstained) == (250, 222, 20, 8)
    assert (found.accuracy, found.answer_rate, found.wrong_per_100, found.delta) == (0.888, 0.968, 8.0, 0.676)
    assert (found.accuracy_when_answered, found.hallucination_rate) == (222 / 242, 20 / 242)


def test_errors_and_invalid_replies_stay_in_n_and_are_not_answers():
    found = summary(results("cwaie"))
    assert (found.accuracy, found.answer_rate, found.invalid, found.errors) == (0.2, 0.4, 1, 1)


def test_what_was_not_measured_is_null():
    found = summary(results("aa"))
    assert found.accuracy_when_answered is found.hallucination_rate is found.hallucination_interval is None
    assert found.delta is found.retrieval is found.citations is found.usage.cost is found.misses.near_share is None


def test_delta_uses_only_questions_asked_both_ways():
    assert summary(results("cc") + results("wcww", context="raw")).delta == 0.5


def test_equal_ids_in_two_banks_are_two_questions():
    cases = results("c", bank="a") + results("c", bank="b") + results("c", bank="a", context="raw")
    assert (summary(cases).n, summary(cases).delta) == (2, 0)


def test_breakdowns_leave_out_unlabelled_questions():
    found = summary(results("ccwc", tier=["T3", "T4", "T4", None].__getitem__, type="total"))
    assert {tier: score.accuracy for tier, score in found.by_tier.items()} == {"T3": 1, "T4": 0.5}
    assert found.by_type["total"].n == 4


def test_the_order_of_results_changes_nothing():
    cases = retrieval_app()
    assert run(random.Random(0).sample(cases, len(cases)), min_accuracy=0.8) == run(cases, min_accuracy=0.8)


def test_misses_are_split_by_whose_fault_they_are():
    grounded = results("ccwawee", rank=[1, 2, 0, 0, 4, 0, 1].__getitem__)
    score = summary(grounded + results("wwcwccc", context="raw")).retrieval
    assert (score.recall, score.mrr) == (4 / 7, 2.75 / 7)
    assert (score.not_retrieved, score.misread, score.right_raw) == (3, 1, 2)


def test_a_retriever_that_raised_lowers_recall_and_a_question_without_a_source_does_not():
    cases = [result("a", rank=1, source="s"), result("b", "error", source="t"), result("c")]
    score = summary(cases).retrieval
    assert (score.n, score.recall, score.not_retrieved) == (2, 0.5, 0)


def test_trust_is_the_mean_share_of_checkable_dimensions():
    cited = [
        Citations(cited=("s",), exists=True, canonical=True, supports=True),
        Citations(cited=("x",), exists=True, canonical=False),
        Citations(canonical=False),
        Citations(cited=("s",), exists=True, canonical=True, supports=False),
        Citations(cited=("s",), exists=True, canonical=True),
        None,
    ]
    score = summary(results("cccwae", source="s", citations=cited.__getitem__)).citations
    assert (score.n, score.cites, score.exists, score.canonical, score.supports) == (4, 0.75, 1, 0.5, 0.5)
    assert score.trust == pytest.approx((1 + 2 / 3 + 0 + 3 / 4) / 4)
    assert score.verifiable == 1 / 6


def test_without_sources_the_verifiable_rate_is_not_measured():
    score = summary(results("c", citations=Citations(cited=("x",)))).citations
    assert (score.cites, score.canonical, score.verifiable) == (1, None, None)


def test_degrees_of_wrong():
    numbers = [Closeness(off_by=-1, near=True), Closeness(off_by=9, near=False), Closeness(off_by=10**400, near=False)]
    names = [Closeness(teammate=True, runner_up=False), Closeness(teammate=False), None]
    votes = {"a": Outcome.CORRECT, "b": Outcome.WRONG}
    misses = summary(
        results("www", kind="number", closeness=numbers.__getitem__)
        + results("www", start=10, kind="choice", closeness=lambda n: names[n - 10])
        + [result("t1", partial=True, votes=votes), result("t2", partial=False, votes={"a": Outcome.CORRECT})]
    ).misses
    assert (misses.wrong_numbers, misses.median_off_by, misses.near_share) == (3, 9, 1 / 3)
    assert (misses.wrong_names, misses.teammate_share, misses.runner_up_share) == (3, 0.5, 0)
    assert (misses.partial_share, misses.split_votes) == (0.5, 1)


def test_usage_adds_up_calls_and_times_only_the_answer():
    model = Call(role="model", live=False, seconds=2, input_tokens=10, output_tokens=3, cost=0.5, version="m-1")
    judge = Call(role="judge", live=True, seconds=9, input_tokens=5, cost=0.25, version="j-1")
    found = summary(results("cc", calls=(model, judge)))
    assert (found.usage.live, found.usage.replayed, found.usage.input_tokens, found.usage.output_tokens) == (
        2,
        2,
        30,
        6,
    )
    assert (found.usage.cost, found.usage.spent, found.usage.latency_p95, found.versions) == (1.5, 0.5, 2, ("m-1",))


@pytest.mark.parametrize("roles", [("model", "judge"), ("app",)])
def test_an_unknown_cost_stays_unknown(roles):
    calls = tuple(Call(role=role, live=True, cost=1.0 if role == "judge" else None) for role in roles)
    usage = summary(results("c", calls=calls)).usage
    assert usage.cost is usage.spent is None
