"""Refusing, before any call is made, a gate that could never be judged."""

from collections.abc import Collection, Mapping, Sequence

from pytest_cricket.core.comparison.baseline import check_baseline, check_overlap
from pytest_cricket.core.errors import UsageError
from pytest_cricket.core.gates import KINDS, scope
from pytest_cricket.core.gates.evaluation import passes_to_judge
from pytest_cricket.core.gates.kind import PlannedCases, in_scope
from pytest_cricket.core.measuring.groups import Pass, graded, grouped
from pytest_cricket.core.measuring.measures import score_names
from pytest_cricket.core.records.result import Planned, as_planned, measure_of, repeats
from pytest_cricket.core.records.run import Run, Threshold
from pytest_cricket.core.text import suggestion

#: Each case, with the scores that it can get. None where that is unknown, as the project has scorers of its own.
PossibleScores = Mapping[Planned, Collection[str] | None]


def check_judgeable(run: Run, cases: PossibleScores, baseline: Run | None = None) -> None:
    groups = grouped(cases)
    for threshold in run.thresholds:
        if problem := _problem(threshold, run, groups, cases, bool(baseline or run.baseline)):
            name = " ".join(filter(None, [threshold.name, threshold.score]))
            raise UsageError(f"The gate {name}{scope(threshold)} cannot be judged: {problem}")
    if baseline is not None:
        check_baseline(run, baseline)
        check_overlap(run, cases, baseline)


def check_saved(run: Run, baseline: Run | None = None) -> None:
    """Make the same checks on a saved run, whose results show which scores each case can get."""
    cases: dict[Planned, Collection[str] | None] = dict.fromkeys(run.unasked)
    for result in run.results:
        cases[as_planned(result)] = score_names(repeats(result)) + ["citations"] * bool(result.citations)
    check_judgeable(run, cases, baseline)


def _problem(
    threshold: Threshold, run: Run, groups: dict[Pass, list[Planned]], possible: PossibleScores, has_baseline: bool
) -> str | None:
    kind = KINDS[threshold.name]
    if kind.needs_baseline and not has_baseline:
        return "there is no baseline. Give an earlier JSON report as the baseline, or remove the gate."
    if scope(threshold) and not kind.scopable:
        return "it covers all the questions. To gate some of them against the baseline, use max-drop or max-broken."
    if kind.whole_run:
        return None
    if not groups:
        return "the run has no cases."
    retrieving = [key for key, cases in groups.items() if any("recall" in (possible[case] or ()) for case in cases)]
    for model, context in passes_to_judge(threshold, groups, retrieving):
        cases = [case for case in groups[model, context] if in_scope(threshold, case)]
        if measure_of(groups[model, context]) == "recall":
            if run.answers_set_aside and (kind.needs_answers or kind.per_score):
                continue
            if kind.needs_answers:
                return "no model answers in a run that only retrieves. Give a model, or gate on min-recall."
        if not cases:
            return f"{model} ({context}) has no such case.{_known_labels(threshold, groups[model, context])}"
        names = [possible[case] for case in cases]
        scores = None if None in names else {name for each in names for name in each or ()}
        counts_breaks = (
            kind.needs_baseline and kind.scopable and (model, context) not in retrieving and scores is not None
        )
        if not graded(cases) and (kind.needs_grades or counts_breaks):
            return f"no question of {model} ({context}) has an expected answer or a check. Add some, or use min-score."
        of_model = [case for (name, _), group in groups.items() if name == model for case in group]
        if problem := kind.problem(PlannedCases(cases, scores, of_model), threshold):
            return f"{model} ({context}) {problem}"
    return None


def _known_labels(threshold: Threshold, cases: Sequence[Planned]) -> str:
    for label, wanted in (("tier", threshold.tier), ("type", threshold.type)):
        known = sorted({getattr(case, label) for case in cases} - {None})
        if wanted is not None and wanted not in known:
            listed = f" Its {label}s are {', '.join(known)}." if known else f" Its questions have no {label}."
            return suggestion(wanted, known) or listed
    return ""
