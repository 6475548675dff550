"""Trials, confirmed breaks and critical questions."""

import random

import pytest
from scipy import special

from benchmarks.broken_questions import Scenario, simulate
from pytest_cricket.core.comparison.rechecks import BreakTest, ratio_to_confirm, recheckable
from pytest_cricket.core.records.result import Call, attempts, fold
from tests.support.runs import against, gate, planned, results, run, tried

STEADY = tried(*["ccccc"] * 38, "cwccc", "wwwww")
RIGHT = ["c"] * 38


def pull_request(first, last=("c", "w"), **fields):
    return against(STEADY, tried(first, *RIGHT[1:], *last), **{"max_broken": 0} | fields)


def break_test(before, now, ratio=480):
    old, new = tried(before, now)
    return BreakTest(attempts(old), attempts(new), "accuracy", ratio)


def test_only_gated_questions_with_repeats_may_be_asked_again():
    cases = tried("ccc", "cwc") + tried("ccc", context="raw")
    assert [key[1::2] for key in recheckable(planned(cases), run(cases))] == [case.key[1::2] for case in cases[:2]]
    assert recheckable(planned(cases), run(results("cccc"))) == {}
    assert ratio_to_confirm(run(tried("cwc", "wwc", "cec", "www") + tried("cwc", context="raw"))) == 40 * (3 + 2)


@pytest.mark.parametrize(
    ("before", "asked"),
    [("ccccc", True), ("ccwcc", True), ("cec", True), ("cwwcc", False), ("cwc", False), ("ce", False)],
)
def test_a_miss_is_asked_again_if_the_question_was_right_four_times_in_five(before, asked):
    assert bool(break_test(before, "w").next_wave()) == asked


@pytest.mark.parametrize("ratio", [120, 480, 12_000, 10**9])
@pytest.mark.parametrize("before", ["ccccc", "cwccc", "cc", "cccccccwcc"])
def test_three_waves_reach_the_verdict_of_the_published_rule_asked_one_by_one(before, ratio):
    k, misses, rng = before.count("c"), before.count("w"), random.Random(0)

    def one_by_one(replies):
        for count in range(1, 41):
            s, f = replies[:count].count("c"), replies[:count].count("w")
            broken = sum(q**s * (1 - q) ** f for q in (0.02, 0.1, 0.3, 0.5)) / 4
            evidence = broken * special.beta(k + 1, misses + 1) / special.beta(k + 1 + s, misses + 1 + f)
            if evidence >= ratio or f == 40:
                return "confirmed"
            if evidence <= 0.35 or (misses and s):
                break
        return "flaky"

    for chance in (0, 0.05, 0.1, 0.1, 0.2, 0.3, 0.5, 0.9):
        replies, asked = "".join(rng.choices("cw", (chance, 1 - chance), k=39)), 0
        for _ in range(3):
            asked += break_test(before, f"w+{replies[:asked]}", ratio).next_wave()
        finished = break_test(before, f"w+{replies[:asked]}", ratio)
        assert (finished.next_wave(), finished.standing) == (0, one_by_one(f"w{replies}"))


@pytest.mark.parametrize("before", ["wcccc", "ccccw"])
def test_a_question_that_slipped_once_in_the_baseline_is_guarded_whichever_trial_that_was(before):
    baseline = tried(before, "cwcwc", *["ccccc"] * 38)
    judged = against(baseline, tried("w+" + "w" * 12, "c", *RIGHT), max_broken=0)
    (change,) = judged.comparisons[0].broke
    assert (change.standing, change.before, change.right_before) == ("confirmed", "correct", (4, 5))
    assert (judged.status, gate(judged, "regression").status) == ("failed", "inconclusive")
    assert "guards 39 of 40" in gate(judged, "max-broken").detail
    assert against(baseline, tried("w+e", "c", *RIGHT), max_broken=0).status == "passed"


def test_one_right_reply_does_not_clear_a_question_that_now_nearly_always_misses():
    assert pull_request("w+c" + "w" * 14).comparisons[0].broke[0].standing == "confirmed"


@pytest.mark.parametrize(
    ("ranks_before", "ranks_now", "status"),
    [
        ([1] * 5, [0] * 7, "failed"),
        ([1] * 5, [0], "failed"),
        ([1] * 5, [0, 1, 1, 1], "passed"),
        ([1] * 5, [2], "passed"),
        ([1, 1, 0, 1, 1], [0], "passed"),
    ],
)
def test_a_flaky_question_breaks_by_losing_a_source_that_it_always_had(ranks_before, ranks_now, status):
    def case(letters, ranks, planned):
        trials = enumerate(zip(letters, ranks, strict=True), 1)
        return fold(results(c, source="page", rank=rank, trial=n, recheck=n > planned)[0] for n, (c, rank) in trials)

    judged = against([case("wcwcw", ranks_before, 5)], [case("w" * len(ranks_now), ranks_now, 1)], max_broken=0)
    assert gate(judged, "max-broken").status == status


def test_a_confirmed_break_fails_with_its_evidence_and_no_fix_offsets_it():
    judged = pull_request("w+wwwwawww", last=("c", "c"))
    (change,) = judged.comparisons[0].broke
    assert (change.standing, change.right_before, change.right_after) == ("confirmed", (5, 5), (0, 9))
    found = gate(judged, "max-broken")
    assert (found.status, found.detail, found.questions) == (
        "failed",
        "1 question broke (1 confirmed); it guards 39 of 40",
        (("quiz", "q0000"),),
    )
    assert gate(pull_request("w+wwwwwwww", max_broken=1), "max-broken").status == "passed"


@pytest.mark.parametrize(("first", "last"), [("w+wwc", ("c", "c")), ("c", ("w", "c"))])
def test_a_question_that_is_right_when_asked_again_or_was_never_steady_is_flaky(first, last):
    judged = pull_request(first, last)
    assert (judged.status, judged.comparisons[0].broke[0].standing) == ("passed", "flaky")
    assert gate(judged, "max-broken").detail.startswith("no question broke; 1 flaky one missed")


@pytest.mark.parametrize(
    ("steady", "flaky", "status"), [(1, 2, "passed"), (2, 0, "inconclusive"), (0, 4, "inconclusive"), (0, 7, "failed")]
)
def test_flaky_misses_pass_the_paired_test_until_they_hint_at_a_thin_drop(steady, flaky, status):
    before = tried(*["ccccc"] * steady, *["cwccc"] * flaky, *["ccccc"] * 33)
    judged = against(before, tried(*["w+c"] * steady, *["w"] * flaky, *["c"] * 33), max_broken=0)
    assert [each.status for each in judged.gates] == ["passed", status, "passed"]


def test_many_flaky_misses_do_not_pass_for_being_in_one_source():
    judged = against(tried(*["cwccc"] * 9, source="page"), tried(*["w"] * 4, *["c"] * 5, source="page"))
    assert judged.status == "inconclusive"


@pytest.mark.parametrize("first", ["w", "w+we"])
def test_a_miss_that_cannot_be_asked_again_counts_as_broken_and_as_no_error(first):
    judged = pull_request(first)
    assert gate(judged, "max-broken").detail.startswith("1 question broke (1 could not be asked again)")
    assert (judged.status, gate(judged, "max-errors").status) == ("failed", "passed")


def test_against_one_trial_it_is_a_plain_count_with_advice():
    found = gate(against(results("ccw"), results("wwc"), max_broken=1), "max-broken")
    assert (found.status, found.observed, "--cricket-repeats=5" in found.detail) == ("failed", 2, True)


def test_a_replay_of_the_first_trial_is_no_change_whichever_side_has_the_repeats():
    repeated, once = tried(*["cww", "wcc", "ccc"] * 10), results("cwc" * 10)
    for judged in (
        against(repeated, once, max_broken=0, max_drop=0),
        against(once, repeated, max_broken=0, max_drop=0),
    ):
        assert (judged.status, judged.comparisons[0].broke, judged.comparisons[0].fixed) == ("passed", (), ())


def test_repeats_against_one_trial_tell_a_flaky_miss():
    assert gate(against(results("cc"), tried("wcc", "www"), max_broken=0), "max-broken").questions == (
        ("quiz", "q0001"),
    )


def test_repeats_on_both_sides_find_a_thin_drop_but_one_question_is_one_piece_of_evidence():
    before = tried(*["ccccc"] * 40)
    thin = against(before, tried(*["ccwcc"] * 10, *["ccccc"] * 30), max_drop=0.05)
    assert [each.status for each in thin.gates[:2]] == ["passed", "failed"]
    assert (thin.comparisons[0].broke[0].trial, thin.comparisons[0].broke[0].size) == (3, 0.2)
    assert against(before, tried("wwwww", *["ccccc"] * 39)).comparisons[0].p_value == 0.5


def test_rates_are_over_trials_and_rechecks_count_only_in_cost():
    call = Call(role="model", live=True, cost=1.0)
    (found,) = run(tried("cc", "cw", "ww+wc", "ee", calls=(call,))).summaries
    assert (found.n, found.accuracy, found.errors, found.usage.cost) == (8, 3 / 8, 2, 10)
    assert (found.trials.always_right, found.trials.ever_right, found.trials.flaky) == (0.25, 0.5, (("quiz", "q0001"),))
    assert run(tried("c", "w+c")).summaries[0].trials is None


@pytest.mark.parametrize("histories", [("ccccc", "wwwww"), ("cwcwc", "wcwcw")])
def test_repeats_never_narrow_an_interval(histories):
    once = run(results("cw" * 20)).summaries[0].accuracy_interval
    assert run(tried(*histories * 20)).summaries[0].accuracy_interval == pytest.approx(once)


def test_the_score_always_right_is_the_share_of_questions_with_no_miss_in_a_planned_trial():
    assert run(tried("ccc", "ccw", "cec", "www+c")).summaries[0].scores["always-right"].mean == 0.25
    assert "always-right" not in run(tried("c", "w+c")).summaries[0].scores


def test_an_error_or_a_miss_in_a_later_trial_is_not_hidden():
    assert (run(tried("cce")).status, run(tried("ccw"), strict=True).status) == ("failed", "failed")


@pytest.mark.parametrize(("history", "status"), [("cc", "passed"), ("ca", "failed"), ("w+c", "failed")])
@pytest.mark.parametrize("narrowed", [False, True])
def test_any_miss_of_a_critical_question_fails_the_run_and_is_named_first(history, status, narrowed):
    cases = tried(history, critical=True) + results("w", start=1) + results("w", context="raw", critical=True)
    rest = {"narrowed": "-k", "unasked": planned(results("c", start=2))} if narrowed else {}
    first = run(cases, min_accuracy=0, **rest).gates[0]
    assert (first.name, first.status) == ("critical", "inconclusive" if narrowed and status == "passed" else status)
    assert ("q0000" in first.detail) == (status == "failed")


def test_by_simulation_it_finds_one_break_and_lets_a_harmless_change_through():
    quiet = simulate(Scenario(), runs=100)
    assert (quiet["max-broken"], quiet["calls"] < 100 * 40 * 1.3) == (0, True)
    assert simulate(Scenario(falls=(1, 0)), runs=30)["max-broken"] == 30
