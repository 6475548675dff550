import pytest

from pytest_cricket.core.assess import assess
from pytest_cricket.core.errors import UsageError
from pytest_cricket.core.gates.validation import check_saved
from pytest_cricket.core.records.result import RETRIEVER
from pytest_cricket.core.records.run import Earlier, Identity, Sample, Threshold
from tests.support.runs import against, gate, provenance, results, retrieval_app, run, unassessed


def breaking(count, of, **fields):
    return against(results("c" * of, **fields), results("w" * count + "c" * (of - count), **fields))


@pytest.mark.parametrize(
    ("broke", "of", "status", "words"),
    [
        (7, 100, "failed", "a real drop (p = 0.0078)"),
        (6, 100, "inconclusive", "(under about 10 points)"),
        (6, 1000, "passed", "a 5-point drop is ruled out"),
        (0, 73, "passed", "a 5-point drop is ruled out"),
        (0, 40, "passed", "no question broke; 100.0% to 100.0%"),
        (1, 40, "inconclusive", "40 questions are too few to detect a small overall drop"),
        (3, 6, "inconclusive", "too few sources"),
    ],
)
def test_the_three_verdicts(broke, of, status, words):
    judged = breaking(broke, of)
    assert judged.status == gate(judged, "regression").status == status
    assert words in gate(judged, "regression").detail


def test_one_source_that_breaks_whole_is_one_piece_of_evidence():
    judged = breaking(10, 200, source=lambda n: f"page{n // 10}")
    assert (judged.comparisons[0].clusters, judged.comparisons[0].p_value, judged.status) == (20, 0.5, "inconclusive")


def test_the_tolerance_can_be_set_but_cannot_make_up_for_too_few_clusters():
    assert against(results("c" * 40), results("w" + "c" * 39), regression=0.15).status == "passed"
    assert against(results("c" * 6), results("wccccc"), regression=0.9).status == "inconclusive"


def test_a_collapse_fails_although_there_are_too_few_sources_for_the_test():
    found = gate(breaking(120, 120, source=lambda n: f"page{n % 6}"), "regression")
    assert (found.status, len(found.questions)) == ("failed", 120)
    assert found.detail.startswith("a real drop (95% interval -100.0 to -21.9 points); 100.0% to 0.0%")


def test_no_tolerance_does_not_let_the_interval_raise_false_alarms():
    judged = against(results("c" * 985 + "w" * 15), results("w" * 29 + "c" * 971), regression=0)
    found = gate(judged, "regression")
    assert (found.interval[1] < 0, found.status) == (True, "inconclusive")


def test_nothing_is_said_to_be_unbroken_where_the_baseline_has_no_verdict():
    assert against(results("ceeee"), results("cwwww"), max_broken=0).status == "inconclusive"
    assert against(results("ceeee"), results("ccccc"), max_broken=0).status == "passed"
    assert against(results("c"), results("cwwww"), max_broken=0).status == "passed"


def test_a_change_carries_what_the_baseline_had():
    old = {"retrieved": ("a", "b"), "passage_hashes": ("1", "2"), "rank": 1, "source": "a"}
    new = {"retrieved": ("b", "a", "c"), "passage_hashes": ("2", "3", "4"), "rank": 2, "source": "a"}
    accuracy, recall = against(results("caww", **old), results("wwaw", **new)).comparisons
    assert accuracy.broke[0].earlier == Earlier(reply="144", retrieved=("a", "b"), passage_hashes=("1", "2"), rank=1)
    assert [(each.id, each.earlier.reply) for each in accuracy.invented] == [("q0001", "I don't know.")]
    assert [(each.id, each.before, each.after) for each in accuracy.shifted] == [("q0002", "wrong", "abstained")]
    assert recall.new_text == 0.5


def test_max_drop_limits_the_observed_drop_exactly_overall_and_by_tier():
    tier = {"tier": lambda n: "T3" if n < 5 else "T4"}
    limits = [Threshold(name="max-drop", limit=0.1, tier=name) for name in (None, "T3", "T4")]
    judged = against(results("cccccccccw", **tier), results("wwcccccccc", **tier), *limits)
    assert [(each.status, each.observed) for each in judged.gates[:3]] == [
        ("passed", 0.1),
        ("failed", 0.4),
        ("passed", -0.2),
    ]


def test_every_question_is_accounted_for():
    after = results("wccww", expected=lambda n: ("150",) if n == 3 else ("144",)) + results("w", start=9)
    judged = against(results("caeccc"), after, max_drop=1)
    found = judged.comparisons[0]
    assert [(each.id, each.before, each.after) for each in found.fixed] == [("q0001", "abstained", "correct")]
    assert [change.id for change in found.broke] == ["q0000", "q0004"]
    assert (found.baseline_errors, found.reworded) == (("q0002",), ("q0003",))
    assert (found.removed, found.added, found.pairs) == (("q0005",), ("q0009",), 3)
    assert gate(judged, "max-drop").observed == 1 / 3


def test_errors_in_the_baseline_cannot_offset_what_broke():
    assert against(results("c" * 10 + "e" * 10), results("w" * 10 + "c" * 10)).status == "failed"


def test_errors_in_this_run_count_as_broken():
    assert gate(against(results("c" * 10), results("e" * 10), max_errors=10), "regression").status == "failed"


def test_a_lone_model_or_bank_pairs_with_the_other_whatever_its_name():
    found = against(results("cc", model="old", bank="v1"), results("cw")).comparisons[0]
    assert (found.baseline_model, found.model, found.pairs) == ("old", "m", 2)


def test_several_banks_pair_by_bank_and_id():
    found = against(
        results("c", bank="a") + results("w", bank="b"),
        results("w", bank="b") + results("c", bank="c", expected=("7",)),
    ).comparisons[0]
    assert (found.pairs, found.broke, found.added, found.removed) == (1, (), ("c:q0000",), ("a:q0000",))


def test_several_models_pair_by_name_and_one_that_came_or_went_is_not_passed():
    cases = {model: results("c" * 80, model=model) for model in ("gone", "kept", "new")}
    judged = against(cases["kept"], cases["kept"] + cases["new"])
    assert [(each.model, each.status) for each in judged.gates[:2]] == [("kept", "passed"), ("new", "inconclusive")]
    judged = against(cases["gone"] + cases["kept"], cases["kept"])
    assert [(each.model, each.status) for each in judged.gates[:2]] == [("kept", "passed"), ("gone", "inconclusive")]
    assert judged.notes == ("The baseline's gone (bank) has no counterpart in this run.",)


def test_a_drop_in_the_raw_pass_is_shown_but_not_gated():
    grounded = results("c" * 80)
    judged = against(grounded + results("c" * 80, context="raw"), grounded + results("w" * 80, context="raw"))
    assert (judged.status, judged.comparisons[0].after) == ("passed", 0)


def test_recall_is_compared_even_where_the_model_call_failed():
    judged = against(retrieval_app(errors=range(120)), retrieval_app(lost=range(12), errors=range(120)))
    assert gate(judged, "recall-regression").status == "failed"


@pytest.mark.parametrize(("lost", "status"), [(0, "passed"), (8, "failed")])
def test_a_retrieval_only_run_pairs_with_a_full_baseline_of_any_judge(lost, status):
    full = [case for model in "ab" for case in results("w" * 80, model=model, context="retrieval", rank=1)]
    cases = results("w" * lost + "c" * (80 - lost), model=RETRIEVER, context="retrieval", rank=lambda n: int(n >= lost))
    judged = against(full, cases, max_drop=0.05, provenance=provenance(judge=Identity(name="other", hash="j2")))
    assert [(each.name, each.status) for each in judged.gates[:2]] == [
        ("max-drop", status),
        ("recall-regression", status),
    ]
    assert [each.measure for each in judged.comparisons] == ["recall"]


@pytest.mark.parametrize(("lost", "status"), [(0, "passed"), (8, "failed")])
def test_a_retrieval_only_run_pairs_with_a_whole_apps_baseline(lost, status):
    app = results("c" * 20, model="bot", context="app", source=str, rank=1) + results(
        "c", start=20, model="bot", context="app"
    )
    cases = results("c" * 20, model=RETRIEVER, context="retrieval", source=str, rank=lambda n: int(n >= lost))
    check_saved(unassessed(cases), run(app))
    judged = against(app, cases)
    assert (judged.status, judged.comparisons[0].baseline_model, judged.bank_changes) == (status, "bot", None)


def test_a_model_may_be_named_retriever():
    cases = results("cw", model=RETRIEVER, retrieval_only=False)
    assert [(each.name, each.status) for each in against(cases, cases, min_accuracy=0.5).gates[:2]] == [
        ("min-accuracy", "passed"),
        ("regression", "passed"),
    ]


def test_a_retrieval_only_baseline_cannot_pass_the_answers():
    judged = against(results("c" * 80, model=RETRIEVER, rank=1), results("w" * 80, rank=1))
    assert (gate(judged, "regression").status, gate(judged, "recall-regression").status) == ("inconclusive", "passed")


def test_a_saved_run_keeps_its_comparisons_when_judged_again():
    judged = breaking(7, 100)
    assert assess(judged) == judged


def test_a_narrowed_run_has_removed_nothing():
    judged = against(results("c" * 80), results("w" * 10), narrowed="-k")
    assert (judged.status, judged.comparisons[0].removed) == ("inconclusive", ())


@pytest.mark.parametrize(
    ("baseline", "words"),
    [
        (run(results("cc"), narrowed="-m T3"), "only some questions (-m T3)"),
        (run(results("cc"), provenance=provenance(prompt=Identity(name="bold", hash="p2"))), "then bold, now default"),
    ],
)
def test_what_weakens_a_comparison_is_noted(baseline, words):
    (note,) = run(results("cc"), baseline=baseline).notes
    assert words in note


@pytest.mark.parametrize(
    ("baseline", "message"),
    [
        (run(results("cc"), stopped="interrupted"), r"cut short \(interrupted\)"),
        (run(results("cc"), planned=9), "only 2 of 9"),
        (run(results("cc"), provenance=provenance(shard=(1, 4))), "only shard 1/4"),
        (run([]), "no results"),
        (run(results("ee")), "every case in it is an error"),
        (run(results("cc", context="app")), r"it has m \(app\), and this run has m \(bank\)"),
        (run(results("cc", start=5)), "no question has the same"),
        (run(results("cc", expected=("7",))), "no question has the same"),
        (run(results("cc", start=5), provenance=provenance(redacted=True)), "redacted"),
        (run(results("c", start=5), provenance=provenance(sample=Sample(size=1, rotation=1, seed=0))), "samples"),
    ],
)
def test_a_baseline_that_cannot_be_trusted_is_refused_before_any_call(baseline, message):
    with pytest.raises(UsageError, match=message):
        check_saved(unassessed(results("ee")), baseline)


def test_no_overlap_is_never_a_pass():
    assert against(results("cc", start=5), results("cc")).status == "failed"


def test_sharing_only_the_ungated_raw_pass_is_no_overlap():
    raw = results("cc", context="raw")
    with pytest.raises(UsageError, match=r"this run has m \(raw\), m \(retrieval\)"):
        check_saved(unassessed(raw + results("ee", context="retrieval")), run(raw + results("cc")))
