import pytest

from pytest_cricket.core.errors import UsageError
from pytest_cricket.core.gates.validation import check_saved
from pytest_cricket.core.records.result import RETRIEVER, Citations
from pytest_cricket.core.records.run import Threshold
from tests.support.runs import gate, results, run, unassessed


def statuses(judged, name):
    return {(each.model, each.context): each.status for each in judged.gates if each.name == name}


@pytest.mark.parametrize(("correct", "status"), [(200, "passed"), (199, "failed")])
def test_a_floor_is_met_exactly(correct, status):
    assert run(results("c" * correct + "w" * (250 - correct)), min_accuracy=0.8).status == status


def test_delta_and_ceilings_are_met_exactly():
    cases = results("cccccccwww") + results("ccccccwwww", context="raw")
    assert 0.7 - 0.6 < 0.1
    assert run(cases, min_delta=0.1, max_hallucination=0.3, min_answer_rate=1).status == "passed"
    assert set(statuses(run(cases, min_delta=0.1001), "min-delta").values()) == {"failed"}
    assert gate(run(cases, max_hallucination=0.2999), "max-hallucination").status == "failed"


def test_a_near_miss_is_not_rounded_up_to_the_floor():
    assert gate(run(results("c" * 1999 + "w" * 501), min_accuracy=0.8), "min-accuracy").detail.startswith("79.96%")


def test_a_model_at_70_percent_cannot_pass_80_by_erroring_on_its_misses():
    judged = run(results("c" * 70 + "w" * 10 + "e" * 20), min_accuracy=0.8, max_errors=100)
    assert (judged.status, gate(judged, "min-accuracy").observed) == ("failed", 0.7)


def test_floors_judge_each_grounded_mode_or_a_lone_raw_pass():
    cases = (
        results("w", context="raw")
        + results("c")
        + results("w", context="search")
        + results("c", model="n", context="raw")
    )
    assert statuses(run(cases, min_accuracy=0.5), "min-accuracy") == {
        ("m", "bank"): "passed",
        ("m", "search"): "failed",
        ("n", "raw"): "passed",
    }


def test_a_gate_on_one_tier_sees_only_that_tier():
    cases = results("ccc", tier="T3") + results("w", start=3, tier="T6")
    floors = [Threshold(name="min-accuracy", limit=0.7, tier=tier) for tier in (None, "T3", "T6")]
    assert [each.status for each in run(cases, *floors).gates[:3]] == ["passed", "passed", "failed"]


def test_wrong_answers_alone_fail_nothing_and_one_error_does():
    assert run(results("wai")).status == "passed"
    assert run(results("cce")).status == "failed"


def test_the_error_limit_is_on_the_whole_run():
    cases = results("ec") + results("ec", context="raw") + results("cc", model="n")
    assert statuses(run(cases, max_errors=1), "max-errors") == {
        ("m", "raw"): "failed",
        ("m", "bank"): "failed",
        ("n", "bank"): "passed",
    }
    assert run(cases, max_errors=2).status == "passed"


def test_errors_in_the_raw_pass_cannot_earn_the_delta():
    cases = results("cccc") + results("eecc", context="raw")
    found = gate(run(cases, min_delta=0.5, max_errors=9), "min-delta")
    assert (found.status, found.observed) == ("failed", 0.5)
    assert "2 errors in the raw mode" in found.detail
    assert run(results("cccc") + results("ewww", context="raw"), min_delta=0.5, max_errors=9).status == "passed"


def test_errors_cannot_hide_hallucinations():
    assert run(results("ccccccccee"), max_hallucination=0.1, max_errors=9).status == "failed"
    assert run(results("ccccccccce"), max_hallucination=0.1, max_errors=9).status == "passed"


@pytest.mark.parametrize(
    ("cases", "limits"),
    [
        (results("aa"), {"max_hallucination": 1}),
        (results("cc", context="app", source="s"), {"min_recall": 0}),
        (results("cc", source="s"), {"min_verifiable": 0}),
        (results("cc"), {"min_delta": -1}),
        (results("cc"), {"max_drop": 1}),
    ],
)
def test_what_could_not_be_measured_fails(cases, limits):
    found = run(cases, **limits).gates[0]
    assert (found.status, found.observed) == ("failed", None)
    assert found.detail.startswith("not measured")


def test_recall_is_gated_where_there_is_retrieval_even_if_the_model_errored():
    cases = results("cc") + results("ee", context="retrieval", rank=[1, 0].__getitem__)
    assert statuses(run(cases, min_recall=0.5), "min-recall") == {("m", "retrieval"): "passed"}


def test_an_answer_is_verifiable_when_correct_with_its_source_cited():
    cases = results("ccwa", source="s", citations=lambda n: Citations(cited=("x",), canonical=n != 1))
    assert [run(cases, min_verifiable=limit).status for limit in (0.25, 0.26)] == ["passed", "failed"]


@pytest.mark.parametrize("letters", ["cc", "ww"])
def test_a_narrowed_run_is_inconclusive_and_says_why(letters):
    judged = run(results(letters), min_accuracy=0.8, narrowed="-k")
    assert judged.status == gate(judged, "min-accuracy").status == "inconclusive"
    assert "(-k)" in gate(judged, "min-accuracy").detail


def test_errors_fail_even_a_narrowed_run():
    assert run(results("ce"), narrowed="shard 1/2").status == "failed"


@pytest.mark.parametrize("cut", [{"stopped": "the budget is spent"}, {"planned": 3}])
def test_a_run_cut_short_fails_and_passes_no_gate(cut):
    judged = run(results("cc"), min_accuracy=0.5, **cut)
    assert judged.status == "failed"
    assert {each.status for each in judged.gates} == {"inconclusive"}


def test_a_run_without_cases_never_passes():
    assert run([], min_accuracy=0.5).status == "failed"
    assert run([], min_accuracy=0.5, narrowed="shard 9/9").status == "inconclusive"


def test_strict_fails_an_inconclusive_gate_and_any_miss():
    assert gate(run(results("cc"), min_accuracy=0.5, narrowed="-k", strict=True), "min-accuracy").status == "failed"
    assert [run(results(letters), strict=True).status for letters in ("cc", "ca")] == ["passed", "failed"]


def test_a_failed_test_fails_the_run():
    assert run(results("cc"), failed_tests=1).status == "failed"


def test_answer_gates_that_were_set_aside_are_inconclusive():
    cases = results("cc", model=RETRIEVER, context="retrieval", rank=1)
    fields = {"min_accuracy": 0.5, "min_delta": 0.1, "min_recall": 0.9, "answers_set_aside": True}
    check_saved(unassessed(cases, **fields))
    assert [each.status for each in run(cases, **fields).gates] == ["inconclusive", "inconclusive", "passed", "passed"]


@pytest.mark.parametrize(
    ("cases", "threshold", "message"),
    [
        ([], {"name": "min-accuracy"}, "no cases"),
        (results("e"), {"name": "min-delta"}, "the raw mode and one with context, and m has only bank"),
        (results("e", context="raw"), {"name": "min-delta"}, "m has only raw"),
        (results("e"), {"name": "max-drop"}, "no baseline"),
        (results("e"), {"name": "regression"}, "no baseline"),
        (results("e", source="s"), {"name": "min-recall"}, "cricket_retriever"),
        (results("e", source="s"), {"name": "min-verifiable"}, "--cricket-cite"),
        (results("e", citations=Citations()), {"name": "min-verifiable"}, "`source`"),
        (results("e", tier="T3"), {"name": "min-accuracy", "tier": "T6"}, "on tier T6 .* Its tiers are T3"),
        (results("e", type="total"), {"name": "min-accuracy", "type": "totl"}, "Did you mean 'total'"),
        (results("e", model=RETRIEVER, rank=0), {"name": "min-accuracy"}, "only retrieves"),
    ],
)
def test_a_gate_that_could_never_be_judged_is_refused_before_any_call(cases, threshold, message):
    with pytest.raises(UsageError, match=message):
        check_saved(unassessed(cases, Threshold(limit=0.5, **threshold)))


def test_planned_cases_that_could_decide_every_gate_are_accepted():
    cases = results("e", context="raw") + results("e", context="retrieval", rank=0, source="s", citations=Citations())
    limits = dict.fromkeys(["min_accuracy", "min_delta", "min_recall", "min_verifiable", "max_hallucination"], 0.5)
    assert check_saved(unassessed(cases, max_drop=0.1, **limits), run(results("c", context="retrieval"))) is None
