"""The edges of the gates, and the figures and words that they report. Mutation testing found these untested."""

import pytest

from pytest_cricket.core.errors import UsageError
from pytest_cricket.core.gates import KINDS, title
from pytest_cricket.core.gates.validation import check_judgeable
from pytest_cricket.core.records.result import RETRIEVER, Call
from pytest_cricket.core.records.run import Threshold
from tests.support.runs import against, gate, planned, results, run, tried, unassessed


@pytest.mark.parametrize(("questions", "status"), [(109, "inconclusive"), (110, "passed")])
def test_a_pass_needs_the_whole_interval_inside_the_tolerance(questions, status):
    found = gate(against(results("c" * questions), results("w" + "c" * (questions - 1))), "regression")
    assert found.interval[0] == pytest.approx(-0.05, abs=0.0004)
    assert found.status == status


def test_with_repeats_on_both_sides_the_level_of_the_test_is_stricter():
    once = against(results("c" * 15 + "w" * 4 + "c" * 21), results("w" * 15 + "c" * 25))
    twice = against(tried(*["cc"] * 15, *["cw"] * 4, *["cc"] * 21), tried(*["cw"] * 15, *["cc"] * 25))
    assert [each.comparisons[0].p_value for each in (once, twice)] == pytest.approx([0.0096, 0.0096], abs=0.0001)
    assert (once.status, twice.status) == ("failed", "inconclusive")


def test_flaky_misses_that_fixes_exactly_offset_pass():
    judged = against(tried("ccc", "ccc", "www", "www"), tried("w+c", "w+c", "c", "c"))
    assert gate(judged, "regression").detail == "no question broke; 50.0% to 50.0%, 0 broke, 2 flaky missed, 2 fixed"


def test_the_paired_test_counts_what_broke_and_names_only_that():
    found = gate(against(tried("ccc", "ccc", "ccc", "www", "ccc"), tried("w", "w", "w+c", "c", "c")), "regression")
    assert found.detail.endswith("80.0% to 40.0%, 2 broke, 1 flaky missed, 1 fixed")
    assert [name for _, name in found.questions] == ["q0000", "q0001", "q0002"]


def test_max_drop_reports_the_interval_of_the_drop_and_the_questions_that_fell():
    judged = against(results("ccwc"), results("wwcc"), max_drop=0)
    found, (low, high) = gate(judged, "max-drop"), judged.comparisons[0].interval
    assert (found.interval, [name for _, name in found.questions]) == ((-high, -low), ["q0000", "q0001"])
    assert found.detail == f"-25.0 points (95% interval {low * 100:+.1f} to {high * 100:+.1f})"


@pytest.mark.parametrize("limit", ["max_broken", "max_drop", "max_cost_increase"])
def test_a_model_that_the_baseline_lacks_is_not_judged_against_it(limit):
    old, new = results("cc", model="a"), results("cc", model="b")
    _, found = (each for each in against(old, old + new, **{limit: 0}).gates if each.name == limit.replace("_", "-"))
    assert (found.model, found.status) == ("b", "inconclusive")


def test_a_narrowed_run_keeps_its_figures_though_it_decides_nothing():
    before, after = (results("c", calls=(Call(role="model", live=True, cost=cost),)) for cost in (1.0, 2.0))
    rest = {"narrowed": "-k", "unasked": planned(results("c", start=1))}
    judged = against(before, after, min_accuracy=0.5, max_cost_increase=0.1, **rest)
    assert [(each.status, each.observed) for each in judged.gates[:2]] == [("inconclusive", 1)] * 2


def test_an_unasked_question_with_no_source_cannot_save_recall():
    rest = {"narrowed": "-k", "unasked": planned(results("ccc", start=1))}
    assert gate(run(results("w", source="s", rank=0), min_recall=0.5, **rest), "min-recall").status == "failed"


def test_deleting_the_questions_that_grounding_does_not_help_cannot_earn_the_delta():
    before = results("cccc") + results("wwcc", context="raw")
    found = gate(against(before, results("cc") + results("ww", context="raw"), min_delta=0.9), "min-delta")
    assert (found.status, found.observed) == ("inconclusive", 1)


def test_a_removed_question_belongs_to_the_mode_of_this_run():
    before = results("cc", model="bot", context="app", source=str, rank=1)
    judged = against(before, results("c", model=RETRIEVER, context="retrieval", source=str, rank=1), min_recall=1)
    assert gate(judged, "min-recall").status == "inconclusive"


@pytest.mark.parametrize(
    ("cases", "name", "limit", "words"),
    [
        (results("wwww", critical=True), "critical", None, "4 of 4 missed: q0000, q0001, q0002 and more"),
        (results("ee") + results("e", context="raw"), "max-errors", None, "2 errors, of 3 in the run"),
        (results("ce", seconds=0.1), "max-latency", 2, "but 1 error could put it over the limit"),
        (results("cc") + results("wc", context="raw"), "min-delta", 0.6, "+50.0 points (95% interval "),
        (results("cc", source="s"), "min-verifiable", 0, "no citation could be checked"),
    ],
)
def test_a_failure_says_why(cases, name, limit, words):
    judged = run(cases, *([] if limit is None else [Threshold(name=name, limit=limit)]))
    found = next(each for each in judged.gates if (each.name, each.context) == (name, "bank"))
    assert (found.status, words in found.detail) == ("failed", True), found.detail


def test_a_gate_keeps_its_scope_and_says_it_in_its_title():
    threshold = Threshold(name="min-accuracy", limit=0.5, tier="T3", type="total", unanswerable=False)
    found = gate(run(results("c", tier="T3", type="total"), threshold), "min-accuracy")
    assert title(found) == "min-accuracy 50% on tier T3 and type total and answerable questions"


def test_a_gate_says_whether_its_run_only_retrieved():
    runs = [run(results("c", model=model, source="s", rank=1), min_recall=1) for model in (RETRIEVER, "m")]
    assert [gate(each, "min-recall").retrieval_only for each in runs] == [True, False]


@pytest.mark.parametrize(("known", "ending"), [((), r"'tone'\.$"), (("mrr", "checks"), r"are checks, mrr\.$")])
def test_a_floor_on_an_unknown_score_lists_the_known_ones(known, ending):
    asked = unassessed([], Threshold(name="min-score", score="tone", limit=0.5))
    with pytest.raises(UsageError, match=ending):
        check_judgeable(asked, dict.fromkeys(planned(results("c")), known))


def test_no_increase_at_all_is_a_limit():
    assert KINDS["max-cost-increase"].unit.parse("0%") == 0
