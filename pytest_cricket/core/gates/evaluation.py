"""Judging each gate for each model and mode, allowing for the cases that a partial run or an edited bank lacks."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import asdict, fields, replace
from itertools import chain
from typing import Any

from pytest_cricket.core.gates import KINDS, scope
from pytest_cricket.core.gates.kind import Finding, GateInput, in_scope, list_ids, not_answered, not_measured
from pytest_cricket.core.measuring.groups import RETRIEVING, Pass, gated, graded, grouped
from pytest_cricket.core.records.result import (
    RAW,
    RETRIEVAL_SCORES,
    Citations,
    Outcome,
    Planned,
    Result,
    fold,
    measure_of,
    repeats,
)
from pytest_cricket.core.records.run import Gate, Run, Threshold
from pytest_cricket.core.text import plural


def judge_gates(run: Run) -> tuple[Gate, ...]:
    """Judge each threshold for each model and mode that it covers. The run must have its summaries and comparisons."""
    implied = ((name, each) for name, kind in KINDS.items() if kind.implied for each in kind.implied(run))
    thresholds = [*run.thresholds, *(Threshold(name=name, **each._asdict()) for name, each in implied)]
    thresholds.sort(key=lambda each: (not KINDS[each.name].listed_first, KINDS[each.name].whole_run))
    return tuple(chain.from_iterable(map(_GateEvaluator(run).gates, thresholds)))


def passes_to_judge(threshold: Threshold, passes: Collection[Pass], retrieving: Collection[Pass]) -> list[Pass]:
    """The models and modes that a gate judges."""
    if KINDS[threshold.name].whole_run:
        return list(passes)
    if _measure(threshold) not in RETRIEVAL_SCORES:
        return gated(passes)
    # A mode with a fixed context retrieves nothing. An app that returned no sources is still held to the gate.
    return [key for key in gated(passes) if key[1] in RETRIEVING or key in retrieving] or gated(passes)


def _measure(threshold: Threshold) -> str:
    return threshold.score or KINDS[threshold.name].measure


def _inconclusive(finding: Finding | None, detail: str, against: Sequence[Planned] = ()) -> Finding:
    """An inconclusive finding that keeps the figures of the original one."""
    figures = (finding.observed, finding.interval) if finding else (None, None)
    return Finding("inconclusive", detail, *figures, against)


def _allows_pass(finding: Finding | None) -> bool:
    return finding is None or finding.status == "passed"


class _GateEvaluator:
    def __init__(self, run: Run) -> None:
        self._run = run
        self._results, self._unasked, self._removed = grouped(run.results), grouped(run.unasked), grouped(run.removed)

    def gates(self, threshold: Threshold) -> Iterator[Gate]:
        run, kind = self._run, KINDS[threshold.name]
        models = {model for model, _ in self._results}
        # If only a model's raw cases were selected, its gates still apply to its grounded modes, and not to raw.
        passes = list(dict.fromkeys([*self._results, *(key for key in self._unasked if key[0] in models)]))
        retrieving = [(each.model, each.context) for each in run.summaries if each.retrieval]
        for key in passes_to_judge(threshold, self._results if kind.whole_run else passes, retrieving):
            if finding := self._final_finding(threshold, key):
                yield self._gate(threshold, key, finding)
        # The regression gate, which every baseline turns on, reports the models and modes that only the baseline has.
        if kind.needs_baseline and kind.default is not None:
            detail = "not judged: the baseline has this model and mode, and this run does not"
            yield from (
                self._gate(threshold, key, Finding("inconclusive", detail))
                for key in self._removed
                if key not in passes
            )

    def _gate(self, threshold: Threshold, key: Pass, finding: Finding) -> Gate:
        run, status, detail = self._run, finding.status, finding.detail
        if status == "inconclusive" and (run.strict or run.inconclusive == "fail"):
            status, detail = "failed", f"{detail}; inconclusive fails {'a strict' if run.strict else 'this'} run"
        return Gate(
            **asdict(threshold),
            model=key[0],
            context=key[1],
            retrieval_only=measure_of(self._results.get(key, ())[:1]) == "recall",
            status=status,
            observed=finding.observed,
            interval=finding.interval,
            detail=detail,
            questions=() if status == "passed" else tuple(dict.fromkeys(case.ref for case in finding.against)),
        )

    def _final_finding(self, threshold: Threshold, key: Pass) -> Finding | None:
        """The finding, made inconclusive if cases that are missing from the run could have changed it."""
        run, whole_run = self._run, KINDS[threshold.name].whole_run
        finding = self._find(threshold, key)
        if run.cut_short and finding and not (whole_run and finding.status == "failed"):
            return _inconclusive(finding, "not judged: the run was cut short")
        if whole_run or run.cut_short:
            return finding
        if run.narrowed:
            return self._allow_for_unasked(threshold, key, finding)
        missed = [case for case in run.missed_former if case.key[2:] == key and in_scope(threshold, case)]
        # A question that was removed and now misses counts as if it were still in the bank.
        counted = self._find(threshold, key, beside=missed) if missed else None
        already_failed = finding is not None and finding.status == "failed"
        if counted and counted.status != "passed" and (counted.status == "failed" or not already_failed):
            note = f", counting the removed {list_ids(case.id for case in missed)}"
            return counted if KINDS[threshold.name].needs_baseline else counted._replace(detail=counted.detail + note)
        return self._allow_for_undecided(threshold, key, finding, missed) if _allows_pass(finding) else finding

    def _allow_for_unasked(self, threshold: Threshold, key: Pass, finding: Finding | None) -> Finding | None:
        """A narrowed run fails a gate only if it would still fail with every unasked case right."""
        run, scores = self._run, [threshold.score] if threshold.score else []
        modes, trials = {key[1], RAW}, run.provenance.repeats
        unasked = [case for mode in modes for case in self._unasked.get((key[0], mode), ())]
        # A selection of tests may hold only some of a case's trials.
        asked = (case for mode in modes for case in self._results.get((key[0], mode), ()))
        unasked += [case for case in asked if len(repeats(case)) < trials]
        assumed = [_best_case(case, trials, scores, gated=case.context == key[1]) for case in unasked]
        # An older report does not say what it left out.
        best = self._find(threshold, key, assumed) if run.unasked else None
        if finding and best and best.status == "failed" and finding.observed is not None:
            count = sum(case.context == key[1] and in_scope(threshold, case) for case in unasked)
            note = f"; it would fail even if the {plural(count, 'case')} left out ({run.narrowed}) passed"
            return finding._replace(status="failed", detail=finding.detail + (note if count else ""))
        detail = f"not judged: only some of the questions were run ({run.narrowed})"
        return _inconclusive(finding, detail) if finding or best else None

    def _allow_for_undecided(
        self, threshold: Threshold, key: Pass, finding: Finding | None, missed: Sequence[Result]
    ) -> Finding | None:
        """A gate passes only if it would still pass with every question broken whose edit is undecided."""
        run, on_retrieval = self._run, _measure(threshold) in RETRIEVAL_SCORES
        undecided = [each for each in run.edits if each.status == "undecided" and each.key[2:] == key]
        cases = {case.key: case for case in (*run.removed, *run.results, *run.outside_sample)} if undecided else {}
        lost = [
            # A question whose answer was deleted is assumed to have kept it.
            (replace(case, graded=case.graded or edit.kind == "changed"), edit)
            for edit in undecided
            if (case := cases.get(edit.key)) and in_scope(threshold, case)
            if edit.kind != ("changed" if on_retrieval else "sources" if case.measure == "accuracy" else None)
        ]
        # Skip the worst-case check when a gate against the baseline found nothing to report.
        if not lost or (not finding and KINDS[threshold.name].needs_baseline):
            return finding
        raw = [replace(case, context=RAW) for case, edit in lost if edit.kind == "removed" and key[1] != RAW]
        assumed = [_worst_case(case, run.provenance.repeats) for case in (*(case for case, _ in lost), *raw)]
        if _allows_pass(self._find(threshold, key, assumed, missed)):
            return finding
        (_, first), others = lost[0], f" (and {plural(len(lost) - 1, 'more edit')})" if lost[1:] else ""
        detail = f"a bank edit could hide a break: {list_ids([first.id])} {first.finding}{others}"
        return _inconclusive(finding, detail, [case for case, _ in lost])

    def _find(
        self, threshold: Threshold, key: Pass, assumed: Sequence[Result] = (), beside: Sequence[Result] = ()
    ) -> Finding | None:
        """What the gate finds with more results, which replace any of the same question. Those `beside` are real."""
        run, kind = self._run, KINDS[threshold.name]

        def cases(mode: str) -> list[Result]:
            every = self._results.get((key[0], mode), [])
            if assumed or beside:
                every = list({case.ref: case for case in (*every, *beside, *assumed) if case.context == mode}.values())
            if kind.needs_grades:
                every = graded(every)
            return [case for case in every if in_scope(threshold, case)] if scope(threshold) else every

        if kind.needs_answers and measure_of(self._results.get(key, ())[:1]) == "recall":
            return not_answered(run)
        if not (results := cases(key[1])) and not kind.whole_run:
            return not_measured("there is no such case") if kind.option else None
        compared = {c.measure: c for c in (*run.comparisons, *run.score_comparisons) if (c.model, c.context) == key}
        assumed_refs = {case.ref for case in assumed if case.context == key[1]}
        return kind.judge(GateInput(run, results, cases(RAW), compared, assumed_refs), threshold)


def _worst_case(case: Planned, trials: int) -> Result:
    """The case as an error, which every gate counts as its worst outcome."""
    return fold(_assumed_trials(case, trials, outcome=Outcome.ERROR).values())


def _best_case(case: Planned, trials: int, scores: Collection[str], *, gated: bool) -> Result:
    """The case with a perfect result in each missing trial. For the delta, the best raw result is a wrong one."""
    assumed = _assumed_trials(
        case,
        trials,
        outcome=Outcome.CORRECT if gated else Outcome.WRONG,
        rank=1 if case.source else None,
        citations=Citations(canonical=True),
        scores=dict.fromkeys(scores, 1.0),
        seconds=0.0,
    )
    asked = {trial.trial: trial for trial in repeats(case)} if isinstance(case, Result) else {}
    return fold((assumed | asked).values())


def _assumed_trials(case: Planned, trials: int, **found: Any) -> dict[int, Result]:
    known = {each.name: getattr(case, each.name) for each in fields(Planned)}
    return {number: Result(**known, **found, trial=number) for number in range(1, trials + 1)}
