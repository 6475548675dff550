"""From a run's results to its verdict."""

from dataclasses import replace

from pytest_cricket.core.gates import DEFAULT_TOLERANCE, judge_gates
from pytest_cricket.core.metrics import grouped, summarize, usage
from pytest_cricket.core.regression import caveats, compare
from pytest_cricket.core.run import Run, Status, Threshold
from pytest_cricket.core.text import plural


def assess(run: Run, baseline: Run | None = None) -> Run:
    """Fill in everything that is derived. Without a baseline, a saved run keeps the comparisons that it has."""
    run = _with_wholly_skipped_as_errors(run)
    results, skipped = (tuple(sorted(cases, key=lambda case: case.key)) for cases in (run.results, run.skipped))
    run = replace(run, results=results, skipped=skipped)
    if baseline is not None:
        comparisons = compare(run, baseline)
        notes = caveats(run, baseline, comparisons)
        run = replace(run, baseline=baseline.provenance, comparisons=comparisons, notes=notes)
    groups = grouped(run.results)
    run = replace(run, thresholds=_with_defaults(run), usage=usage(run.results), summaries=summarize(groups))
    run = replace(run, gates=judge_gates(run, groups))
    return replace(run, status=_status(run))


def other_failures(run: Run) -> list[str]:
    """Why the run fails, apart from its gates."""
    reasons = []
    if run.cut_short:
        reasons.append(f"the run was cut short ({run.cut_short})")
    elif not run.results and _gates_scores(run) and (run.strict or not run.narrowed):
        reasons.append("there is no case to judge the gates on")
    if run.strict and (misses := sum(not result.correct for result in run.results)):
        reasons.append(f"{plural(misses, 'case')} not correct in a strict run")
    if run.failed_tests:
        reasons.append(f"{plural(run.failed_tests, 'test')} failed")
    return [*reasons, run.failed_elsewhere] if run.failed_elsewhere else reasons


def _gates_scores(run: Run) -> bool:
    return any(each.name != "max-errors" for each in run.thresholds)


def _with_wholly_skipped_as_errors(run: Run) -> Run:
    """A model or mode with no result would have no gates, and so would seem to pass them."""
    if not run.skipped or run.narrowed or run.stopped or not _gates_scores(run):
        return run
    ran = {(result.model, result.context) for result in run.results}
    cause = "every test of this model and mode was skipped"
    errors = [replace(case, error=cause) for case in run.skipped if (case.model, case.context) not in ran]
    skipped = tuple(case for case in run.skipped if (case.model, case.context) in ran)
    return replace(run, results=(*run.results, *errors), planned=run.planned + len(errors), skipped=skipped)


def _with_defaults(run: Run) -> tuple[Threshold, ...]:
    """Errors are always limited, and a baseline is always tested against."""
    defaults = [Threshold(name="regression", limit=DEFAULT_TOLERANCE)] if run.baseline else []
    defaults.append(Threshold(name="max-errors", limit=0))
    asked = {each.name for each in run.thresholds if each.tier is None and each.type is None}
    thresholds = (*run.thresholds, *(default for default in defaults if default.name not in asked))
    # A count is stored as it will be read back, so that judging a saved run again changes no byte.
    return tuple(replace(each, limit=float(each.limit)) for each in dict.fromkeys(thresholds))


def _status(run: Run) -> Status:
    statuses = {gate.status for gate in run.gates}
    if "failed" in statuses or other_failures(run):
        return "failed"
    return "passed" if statuses == {"passed"} else "inconclusive"
