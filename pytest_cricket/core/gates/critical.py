"""Questions marked `critical` must be right every time."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from pytest_cricket.core.gates.kind import Finding, GateInput, GateKind, ImpliedThreshold, list_ids
from pytest_cricket.core.records.result import RAW, Ref, Result, repeats

if TYPE_CHECKING:
    from pytest_cricket.core.records.run import Run, Threshold


def critical_results(run: Run) -> list[Result]:
    """The results that the gate judges. A raw one counts only if its question has no case with a context."""
    wanted = {*run.critical, *run.critical_in_baseline}
    results = [each for each in (*run.results, *run.outside_sample) if each.critical or each.ref in wanted]
    grounded = {(case.model, case.ref) for case in (*results, *run.skipped, *run.unasked) if case.context != RAW}
    return [each for each in results if each.context != RAW or (each.model, each.ref) not in grounded]


def missed(results: Iterable[Result]) -> list[Result]:
    return [result for result in results if not all(trial.succeeded for trial in repeats(result))]


def _judge(data: GateInput, threshold: Threshold) -> Finding | None:
    run, model, context = data.run, data.results[0].model, data.results[0].context
    of_model = [result for result in critical_results(run) if result.model == model]
    judged = {result.ref: result for result in of_model if result.context in (context, RAW)}
    judged |= {result.ref: result for result in data.results if result.critical or result.ref in judged}
    if misses := missed(judged.values()):
        detail = f"{len(misses):,} of {len(judged):,} missed: {list_ids(result.id for result in misses)}"
        if unflagged := [each.id for each in misses if not each.critical]:
            detail += f" (the baseline marks {list_ids(unflagged)} as critical)"
        return Finding("failed", detail, float(len(misses)), against=misses)
    if unasked := _unasked(run, model, context, {*judged, *(result.ref for result in of_model)}):
        detail = f"not judged: {list_ids(name for _, name in unasked)} could not be asked in this run"
        return Finding("inconclusive", f"{detail}; the other {len(judged):,} passed" if judged else detail)
    return Finding("passed", f"{len(judged):,} of {len(judged):,} correct", 0.0) if judged else None


def _unasked(run: Run, model: str, context: str, asked: set[Ref]) -> list[Ref]:
    """The critical questions of a model's banks that have no result. Every gate allows for removed ones already."""
    banks = {case.bank for case in (*run.results, *run.skipped) if case.model == model}
    settled = [each.key for each in run.edits if each.kind == "removed" and each.status != "undecided"]
    removed = {key[:2] for key in (*settled, *(case.key for case in run.removed)) if key[2:] == (model, context)}
    skipped = {case.ref for case in run.skipped if (case.model, case.context) == (model, context)}
    wanted = {ref for ref in (*run.critical, *run.critical_in_baseline) if ref[0] in banks}
    return sorted(wanted - removed - (asked - skipped))


def _implied(run: Run) -> list[ImpliedThreshold]:
    flagged = any(case.critical for case in (*run.results, *run.unasked, *run.removed))
    return [ImpliedThreshold(0.0)] if flagged or run.critical or run.critical_in_baseline else []


CRITICAL = GateKind(
    "critical",
    "every critical question must be right",
    "Every critical question right",
    _judge,
    implied=_implied,
    shows_limit=False,
    listed_first=True,
)
