import pytest

from pytest_cricket.core.gates import KINDS
from pytest_cricket.core.records.result import Call
from tests.support.runs import against, gate, results, run, tried

JUDGE = Call(role="judge", live=True, seconds=60, input_tokens=9000, cost=9.0)
STORE = Call(role="app", live=True, seconds=0.1)
UNMETERED = Call(role="app", live=True, unmetered=True)


def calls(output=10, cost=None):
    return STORE, Call(role="app", live=False, seconds=1, input_tokens=90, output_tokens=output, cost=cost), JUDGE


def increase(before, after, limit=0.2):
    return gate(against(before, after, max_cost_increase=limit, max_errors=99), "max-cost-increase")


@pytest.mark.parametrize(
    ("before", "after", "status", "detail"),
    [
        (calls(cost=0.001), calls(cost=0.0012), "passed", "+20.0% ($0.001 to $0.0012 a case)"),
        (calls(cost=0.001), calls(cost=0.00121), "failed", "+21.0%"),
        (calls(), calls(500), "failed", "+490.0% (100 to 590 tokens a case)"),
        (calls(cost=0), calls(500, cost=0), "failed", "tokens"),
        (calls(cost=0.001), calls(500), "failed", "tokens"),
        (calls(), (STORE,), "failed", "not measured"),
        ((STORE,), calls(cost=0.001), "inconclusive", "the cost of the baseline is unknown"),
        (calls(cost=0.001), (*calls(cost=0.00001), UNMETERED), "failed", "not measured"),
        ((*calls(cost=0.001), UNMETERED), calls(cost=0.001), "inconclusive", "the cost of the baseline is unknown"),
    ],
)
def test_cost_is_compared_in_dollars_or_else_tokens_without_the_judge(before, after, status, detail):
    found = increase(results("cw", calls=before), results("cw", calls=after))
    assert (found.status, detail in found.detail) == (status, True), found.detail


def test_repeats_and_cheap_errors_do_not_lower_the_cost_of_a_case():
    before = tried("ccccc", "ccccc", calls=calls())
    assert increase(before, tried("c", "w+wc", calls=calls())).observed == 0
    assert increase(before, results("c", calls=calls(60)) + results("e", start=1)).observed == 0.5


def test_an_apps_unpriced_model_call_makes_the_cost_unknown_and_no_call_leaves_tokens_null():
    assert run(results("c", calls=calls())).usage.cost is None
    assert run(results("c", calls=calls(cost=1))).usage.cost == 10
    assert run(results("c", calls=(STORE,))).usage.input_tokens is None


@pytest.mark.parametrize(("slow", "status"), [(5, "passed"), (6, "failed")])
def test_latency_is_the_95th_percentile(slow, status):
    found = gate(run(results("c" * 100, seconds=lambda n: 8.0 if n < slow else 2.0), max_latency=2), "max-latency")
    assert (found.status, len(found.questions)) == (status, slow * (status == "failed"))


def test_latency_leaves_out_the_judge_and_says_when_it_was_replayed():
    found = gate(run(results("c", calls=calls()), max_latency=2), "max-latency")
    assert found.detail == "1.1 s at the 95th percentile, with replayed calls at their recorded time"


@pytest.mark.parametrize("cases", [results("cc"), results("ce", seconds=0.1)], ids=["untimed", "failing fast"])
def test_latency_that_is_not_known_is_not_met(cases):
    assert gate(run(cases, max_latency=2), "max-latency").status == "failed"


@pytest.mark.parametrize(
    ("name", "text", "limit"),
    [
        ("max-cost-increase", "250%", 2.5),
        ("max-cost-increase", 0.2, 0.2),
        ("max-latency", "1.5s", 1.5),
        ("max-broken", 0, 0),
    ],
)
def test_limits_are_read_as_typed(name, text, limit):
    assert KINDS[name].unit.parse(text) == limit


@pytest.mark.parametrize("name", [name for name, kind in KINDS.items() if kind.option])
@pytest.mark.parametrize("text", ["", "nan", "inf%", "-2", "500ms", True])
def test_what_is_no_limit_is_refused(name, text):
    with pytest.raises(ValueError, match=r"is not|out of range"):
        KINDS[name].unit.parse(text)
