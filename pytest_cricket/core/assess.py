"""From a run's results to its verdict."""

from collections.abc import Iterable
from dataclasses import replace

from pytest_cricket.core.causes.diagnosis import with_causes
from pytest_cricket.core.causes.renames import follow_renames
from pytest_cricket.core.comparison.accepting import with_accepted
from pytest_cricket.core.comparison.baseline import bank_changes, caveats, check_baseline
from pytest_cricket.core.comparison.comparer import Comparer
from pytest_cricket.core.comparison.pairing import Pairing
from pytest_cricket.core.edits import edits_of_older_report, find_edits
from pytest_cricket.core.gates import KINDS
from pytest_cricket.core.gates.evaluation import judge_gates
from pytest_cricket.core.measuring.groups import gated, grouped
from pytest_cricket.core.measuring.metrics import summarize, usage
from pytest_cricket.core.records.result import Ref, repeats
from pytest_cricket.core.records.run import Run, Status, Threshold
from pytest_cricket.core.text import plural


def assess(run: Run, baseline: Run | None = None) -> Run:
    """Fill in everything that is derived. Without a baseline, a saved run keeps the comparisons that it has."""
    run = _fail_skipped_models(run)
    results, skipped = (tuple(sorted(cases, key=lambda case: case.key)) for cases in (run.results, run.skipped))
    # Every shard lists the cases of all the others, and needs only their hashes.
    unasked = sorted((replace(case, question=None, expected=()) for case in run.unasked), key=lambda case: case.key)
    outside, former = (tuple(sorted(cases, key=lambda case: case.key)) for cases in (run.outside_sample, run.former))
    run = replace(run, results=results, skipped=skipped, unasked=tuple(unasked), outside_sample=outside, former=former)
    run, baseline = with_accepted(run, baseline)
    if baseline is not None:
        check_baseline(run, baseline)
        run, baseline = follow_renames(run, baseline)
        comparer = Comparer(replace(run, edits=find_edits(run, baseline)), baseline)
        run = with_causes(comparer.compared(), baseline)
        run = replace(run, notes=tuple(caveats(run, baseline, comparer.pairings)), bank_changes=bank_changes(run))
        if baseline.provenance.redacted or not run.provenance.redacted:  # A redacted run must not gain plain ids.
            run = replace(run, critical_in_baseline=_critical_in(baseline, comparer.pairings.values()))
        if not run.provenance.redacted:
            run = replace(run, baseline_texts=_earlier_passages(run, baseline))
    elif not run.edits:
        run = replace(run, edits=edits_of_older_report(run))
    summaries, spent = summarize(grouped(run.results)), usage((*run.results, *outside, *former))
    run = replace(run, thresholds=_with_default_gates(run), usage=spent, summaries=summaries)
    run = replace(run, gates=judge_gates(run))
    return replace(run, status=_status(run))


def _earlier_passages(run: Run, baseline: Run) -> dict[str, str]:
    changes = (
        change for each in run.comparisons for change in (*each.broke, *each.fixed, *each.invented, *each.shifted)
    )
    keys = (key for change in changes if change.earlier for key in change.earlier.passage_hashes or ())
    return {key: baseline.texts[key] for key in keys if key in baseline.texts}


def other_failures(run: Run) -> list[str]:
    """Why the run fails, apart from its gates."""
    reasons = []
    if run.cut_short:
        reasons.append(f"the run was cut short ({run.cut_short})")
    elif not run.results and _has_quality_gates(run) and (run.strict or run.inconclusive == "fail" or not run.narrowed):
        reasons.append("there is no case to judge the gates on")
    if run.strict and (misses := sum(any(each.missed for each in repeats(case)) for case in run.results)):
        reasons.append(f"{plural(misses, 'case')} not correct in a strict run")
    if not run.cut_short and not run.narrowed and (idle := _unmeasured(run)):
        reasons.append(f"nothing was measured for {idle[0]}: its questions have no expected answer, and got no score")
    if run.failed_tests:
        reasons.append(f"{plural(run.failed_tests, 'test')} failed")
    return [*reasons, run.failed_elsewhere] if run.failed_elsewhere else reasons


def _unmeasured(run: Run) -> list[str]:
    """The models and modes with no grade and no score, as when an app turns out to report no sources."""
    summaries = {(each.model, each.context): each for each in run.summaries}
    idle = (key for key in gated(summaries) if not summaries[key].n and not summaries[key].scores)
    return [f"{model} ({context})" for model, context in idle]


def _critical_in(baseline: Run, pairings: Iterable[Pairing]) -> tuple[Ref, ...]:
    """The baseline's critical questions, under this run's names for them, since a bank may be renamed or split."""
    renamed = {old.ref: key[:2] for pairing in pairings for key, old in pairing.matches.items()}
    return tuple(sorted({renamed.get(ref, ref) for ref in baseline.marked_critical}))


def _has_quality_gates(run: Run) -> bool:
    """Whether any gate is set beyond the limit on errors, which every run has."""
    return any(not KINDS[each.name].whole_run for each in run.thresholds)


def _fail_skipped_models(run: Run) -> Run:
    """Count a model and mode's skipped cases as errors if it has no others, or it would pass by having no gates."""
    if not run.skipped or run.narrowed or run.stopped or not _has_quality_gates(run):
        return run
    ran = {(result.model, result.context) for result in run.results}
    cause = "every test of this model and mode was skipped"
    errors = [replace(case, error=cause) for case in run.skipped if (case.model, case.context) not in ran]
    skipped = tuple(case for case in run.skipped if (case.model, case.context) in ran)
    return replace(run, results=(*run.results, *errors), planned=run.planned + len(errors), skipped=skipped)


def _with_default_gates(run: Run) -> tuple[Threshold, ...]:
    """Add the gates that need no option: `max-errors` and, with a baseline, `regression`."""
    asked = {each.name for each in run.thresholds if each == Threshold(name=each.name, limit=each.limit)}
    defaults = [
        Threshold(name=kind.name, limit=kind.default)
        for kind in KINDS.values()
        if kind.default is not None and kind.name not in asked and (run.baseline or not kind.needs_baseline)
    ]
    # Limits are read back from JSON as floats. Store them so, or judging a saved run again would change its bytes.
    return tuple(replace(each, limit=float(each.limit)) for each in dict.fromkeys((*run.thresholds, *defaults)))


def _status(run: Run) -> Status:
    statuses = {gate.status for gate in run.gates}
    if "failed" in statuses or other_failures(run):
        return "failed"
    return "passed" if statuses == {"passed"} else "inconclusive"
