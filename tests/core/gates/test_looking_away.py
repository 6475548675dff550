"""No gate passes because the bank shrank or the run was narrowed."""

import random
from dataclasses import replace

import pytest

from pytest_cricket.core.assess import assess
from pytest_cricket.core.records.result import Citations, Outcome, repeats
from pytest_cricket.core.records.run import BankInfo, Sample, Threshold
from tests.support.runs import against, gate, planned, provenance, results, run, tried

GOOD = results("c" * 200)
LIMITS = {"max_drop": 0, "max_broken": 0, "min_accuracy": 0.9}


def statuses(judged):
    return {each.status for each in judged.gates if each.name != "max-errors"}


def test_deleting_the_questions_that_broke_passes_nothing():
    judged = against(GOOD, GOOD[:100], **LIMITS)
    assert (statuses(judged), judged.bank_changes) == ({"inconclusive"}, "100 removed")
    found = gate(judged, "regression").detail
    assert found.startswith("a bank edit could hide a break: q0100 was removed, and could not be asked")
    assert "the baseline is from an older release" in judged.edits[0].finding
    # A report of an earlier release has no `edits`, and judging it again must not turn it green.
    assert statuses(assess(replace(judged, edits=()))) == {"inconclusive"}
    assert assess(judged) == judged


@pytest.mark.parametrize("edit", [{"expected": ("150",)}, {"answer_hash": "other checks"}])
def test_editing_their_answers_passes_nothing(edit):
    before = results("c" * 200, answer_hash="" if "expected" in edit else "checks")
    judged = against(before, before[:100] + results("c" * 100, start=100, **edit), **LIMITS)
    assert (statuses(judged), judged.bank_changes) == ({"inconclusive"}, "100 with a changed answer")
    assert len(gate(judged, "max-drop").questions) == 100
    assert "could not be graded as before" in gate(judged, "max-drop").detail


def test_editing_the_sources_passes_no_gate_on_retrieval():
    before = results("c" * 200, source=str, rank=1)
    after = [replace(case, sources=(case.source, "whatever came")) for case in before[:100]] + before[100:]
    judged = against(before, after, min_recall=0.9)
    assert [(each.name, each.status) for each in judged.gates[:3]] == [
        ("min-recall", "inconclusive"),
        ("regression", "passed"),
        ("recall-regression", "inconclusive"),
    ]
    assert judged.bank_changes == "100 with changed sources"


def test_skipping_them_passes_nothing():
    assert statuses(against(GOOD, GOOD[:100], skipped=tuple(results("e" * 100, start=100)), **LIMITS)) == {
        "inconclusive"
    }


@pytest.mark.parametrize("hashes", [("", "a"), ("a", "a")], ids=["older report", "new report"])
def test_a_reworded_question_still_pairs(hashes):
    after = results("c" * 100 + "w" * 100, fingerprint=lambda n: "What's" * (n >= 100), answer_hash=hashes[1])
    judged = against(results("c" * 200, answer_hash=hashes[0]), after, **LIMITS)
    assert (statuses(judged), judged.bank_changes) == ({"failed"}, "100 reworded")


@pytest.mark.parametrize("field", ["bank", "model"])
def test_one_of_two_banks_or_apps_is_still_paired_when_renamed(field):
    kept, old, new = (results(letter * 100, **{field: name}) for name, letter in zip("abc", "ccw", strict=True))
    judged = against(kept + old, kept + new, max_drop=0)
    assert (judged.status, judged.bank_changes, judged.removed) == ("failed", None, ())
    assert sum(len(each.broke) for each in judged.comparisons) == 100


def test_a_bank_that_was_split_in_two_is_paired():
    after = results("c" * 100, bank="a") + results("c" * 100, start=100, bank="b")
    assert (against(GOOD, after, **LIMITS).status, against(GOOD, after).comparisons[0].pairs) == ("passed", 200)


def test_losing_the_grounded_pass_does_not_pass_on_the_raw_one():
    raw = results("w" * 200, context="raw")
    assert against(GOOD + raw, raw).status == "inconclusive"


def test_a_gate_passes_if_it_would_have_anyway():
    assert against(GOOD, GOOD[2:], max_drop=0.01, max_broken=2, min_accuracy=0.99).status == "passed"
    assert against(results("w" + "c" * 39), GOOD[1:40], max_drop=0, max_broken=0).status == "passed"


def test_only_the_gates_that_covered_a_removed_question_doubt_it():
    cases = results("cccc", tier=lambda n: "ab"[n // 2], critical=lambda n: n == 0)
    judged = against(cases, cases[1:], *(Threshold(name="min-accuracy", limit=1, tier=tier) for tier in "ab"))
    assert [(each.name, each.status) for each in judged.gates[:3]] == [
        ("critical", "inconclusive"),
        ("min-accuracy", "inconclusive"),
        ("min-accuracy", "passed"),
    ]


def sampled(cases, *, bank="quiz", listed=True, **fields):
    origin = provenance(
        sample=Sample(size=100, rotation=0, seed=0), banks=(BankInfo(name=bank, hash="", questions=200),)
    )
    asked = {case.id for case in cases}
    unsampled = {bank: tuple(case.id for case in GOOD if case.id not in asked)} if listed else {}
    cases = [replace(case, bank=bank) for case in cases]
    return run(cases, **{"provenance": origin, "unsampled": unsampled} | fields)


@pytest.mark.parametrize("how", [{}, {"bank": "renamed"}, {"listed": False}])
def test_questions_outside_a_sample_are_not_removed(how):
    judged = sampled(GOOD[:100], baseline=run(GOOD), **how, **LIMITS)
    assert (judged.status, judged.bank_changes) == ("passed", None)


def test_a_question_deleted_from_a_sampled_bank_is_removed():
    unsampled = {"quiz": tuple(case.id for case in GOOD[100:199])}
    assert sampled(GOOD[:100], baseline=run(GOOD), unsampled=unsampled).bank_changes == "1 removed"


@pytest.mark.parametrize("listed", [True, False])
def test_a_sample_that_was_dealt_anew_says_so_and_its_unpaired_misses_are_not_waved_through(listed):
    judged = sampled(results("c" * 16 + "w" * 84, start=84), baseline=sampled(GOOD[:100], listed=listed), max_broken=0)
    assert (statuses(judged), judged.bank_changes) == ({"inconclusive"}, "84 not asked in the baseline")
    assert judged.notes[0].startswith("Only 16 of 100 questions are compared")
    assert "changes its sample" in judged.notes[0]


def narrowed(cases, unasked, *thresholds, **fields):
    return run(cases, *thresholds, narrowed="-k", unasked=planned(unasked), **fields)


def test_a_narrowed_run_fails_the_gates_that_nothing_could_save():
    judged = narrowed(results("w" * 99), GOOD[99:100], baseline=run(GOOD[:100]), **LIMITS)
    assert statuses(judged) == {"failed"}
    assert gate(judged, "min-accuracy").detail.endswith("it would fail even if the 1 case left out (-k) passed")
    assert assess(judged) == judged


@pytest.mark.parametrize(
    ("limit", "fields"),
    [
        ({"name": "min-accuracy"}, {}),
        ({"name": "max-hallucination"}, {}),
        ({"name": "min-recall"}, {"source": "s", "rank": 0}),
        ({"name": "min-verifiable"}, {"source": "s", "citations": Citations()}),
        ({"name": "min-score", "score": "tone"}, {"scores": {"tone": 0.0}}),
    ],
)
@pytest.mark.parametrize(("left", "status"), [(3, "failed"), (4, "inconclusive")])
def test_the_line_is_drawn_at_the_best_that_the_rest_could_do(limit, fields, left, status):
    rest = results("c" * left, start=4, **fields)
    assert narrowed(tried(*["ww"] * 4, **fields), rest, Threshold(limit=0.5, **limit)).status == status


def test_unasked_questions_can_offset_a_drop_only_if_the_baseline_missed_them():
    for before, status in (("cc", "failed"), ("cw", "inconclusive")):
        assert narrowed(results("w"), GOOD[1:2], baseline=run(results(before)), max_drop=0).status == status


@pytest.mark.parametrize(("floor", "status"), [(0.8, "inconclusive"), (0.9, "failed")])
def test_the_trials_that_were_not_selected_could_be_right_too(floor, status):
    judged = narrowed(results("w", trial=3), GOOD[1:2], min_accuracy=floor, provenance=provenance(repeats=3))
    assert judged.status == status


def test_a_selected_raw_pass_is_not_held_to_the_grounded_floor():
    judged = narrowed(results("ww", context="raw"), GOOD[:2], min_accuracy=0.5, min_delta=0.5)
    assert (statuses(judged), judged.gates[0].context) == ({"inconclusive"}, "bank")


def test_inconclusive_can_be_made_to_fail():
    judged = against(GOOD, GOOD[:100], inconclusive="fail")
    assert (judged.status, gate(judged, "regression").status) == ("failed", "failed")
    assert against(results("cw"), results("cw"), inconclusive="fail").status == "passed"


@pytest.mark.parametrize("seed", range(2))
def test_no_edit_of_the_bank_passes_and_no_selection_fails_a_gate_wrongly(seed):
    rng = random.Random(seed)
    for _ in range(30):
        size, harm, trials = rng.choice([8, 30]), rng.choice([0.05, 0.2, 0.6]), rng.choice([1, 3])
        fields = {"source": rng.choice([str, lambda n: str(n // 4)]), "critical": lambda n: n == 0}
        before = tried(*("".join(rng.choices("cwa", [12, 1, 1], k=trials)) for _ in range(size)), **fields)
        after = results(rng.choices("cwa", [1 - harm, harm / 2, harm / 2], k=size), **fields)
        limits = {
            "min_accuracy": 0.7,
            "max_hallucination": 0.2,
            "max_drop": 0.1,
            "max_broken": 2,
            "min_answer_rate": 0.8,
        }
        failed = {each.name for each in against(before, after, **limits).gates if each.status == "failed"}
        hidden = {case.id for case in after[:-1] if rng.random() < (0.05 if case.correct else 0.7)}
        hidden &= {case.id for case in before if case.critical or any(trial.correct for trial in repeats(case))}
        kept, left = [case for case in after if case.id not in hidden], [case for case in after if case.id in hidden]
        edited = [replace(case, outcome=Outcome.CORRECT, expected=("other",)) for case in left if rng.random() < 0.5]
        assert failed.isdisjoint(
            each.name for each in against(before, kept + edited, **limits).gates if each.status == "passed"
        )
        assert failed >= {
            each.name for each in narrowed(kept, left, baseline=run(before), **limits).gates if each.status == "failed"
        }
