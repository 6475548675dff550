"""Judging each gate for each model and mode, so that none passes by looking away."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import chain

from pytest_cricket.core.gates import KINDS, scope
from pytest_cricket.core.gates.kind import Facts, Finding, names_of, unanswered, unmeasured, within
from pytest_cricket.core.gates.supposing import at_best, at_worst
from pytest_cricket.core.groups import RETRIEVING, Pass, gated, graded, grouped
from pytest_cricket.core.result import RAW, RETRIEVAL_SCORES, Planned, Result, measure_of, repeats
from pytest_cricket.core.run import Gate, Run, Threshold
from pytest_cricket.core.text import plural


def judge_gates(run: Run) -> tuple[Gate, ...]:
    """Every threshold, for each model and mode that it applies to. The summaries and comparisons are already made."""
    implied = ((name, each) for name, kind in KINDS.items() for each in kind.implied(run))
    thresholds = [*run.thresholds, *(Threshold(name=name, **each._asdict()) for name, each in implied)]
    thresholds.sort(key=lambda each: (not KINDS[each.name].named_first, KINDS[each.name].whole_run))
    return tuple(chain.from_iterable(map(_Judge(run).gates, thresholds)))


def subjects(threshold: Threshold, passes: Collection[Pass], retrieving: Collection[Pass]) -> list[Pass]:
    """The models and modes that a gate judges."""
    if KINDS[threshold.name].whole_run:
        return list(passes)
    if _measure(threshold) not in RETRIEVAL_SCORES:
        return gated(passes)
    # A mode with a fixed context retrieves nothing. An app that returned no sources is still held to the gate.
    return [key for key in gated(passes) if key[1] in RETRIEVING or key in retrieving] or gated(passes)


def _measure(threshold: Threshold) -> str:
    return threshold.score or KINDS[threshold.name].measure


def _undecided(finding: Finding | None, detail: str, against: Sequence[Planned] = ()) -> Finding:
    """The figures are kept, though they decide nothing."""
    figures = (finding.observed, finding.interval) if finding else (None, None)
    return Finding("inconclusive", detail, *figures, against)


class _Judge:
    def __init__(self, run: Run) -> None:
        self._run = run
        self._results, self._unasked, self._removed = grouped(run.results), grouped(run.unasked), grouped(run.removed)

    def gates(self, threshold: Threshold) -> Iterator[Gate]:
        run, kind = self._run, KINDS[threshold.name]
        models = {model for model, _ in self._results}
        # With only its raw pass selected, a model's gates are still those of its grounded pass.
        passes = list(dict.fromkeys([*self._results, *(key for key in self._unasked if key[0] in models)]))
        retrieving = [(each.model, each.context) for each in run.summaries if each.retrieval]
        for key in subjects(threshold, self._results if kind.whole_run else passes, retrieving):
            if finding := self._qualified(threshold, key):
                yield self._gate(threshold, key, finding)
        # The gate that every baseline turns on speaks for the passes that have gone.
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
            name=threshold.name,
            model=key[0],
            context=key[1],
            retrieval_only=measure_of(self._results.get(key, ())[:1]) == "recall",
            status=status,
            limit=threshold.limit,
            tier=threshold.tier,
            type=threshold.type,
            unanswerable=threshold.unanswerable,
            score=threshold.score,
            observed=finding.observed,
            interval=finding.interval,
            detail=detail,
            questions=() if status == "passed" else tuple(dict.fromkeys(case.ref for case in finding.against)),
        )

    def _qualified(self, threshold: Threshold, key: Pass) -> Finding | None:
        """A finding on part of a run holds only if the rest could not overturn it."""
        run, whole_run = self._run, KINDS[threshold.name].whole_run
        finding = self._find(threshold, key)
        if run.cut_short and finding and not (whole_run and finding.status == "failed"):
            return _undecided(finding, "not judged: the run was cut short")
        if whole_run or run.cut_short:
            return finding
        if run.narrowed:
            return self._of_narrowed(threshold, key, finding)
        return self._of_changed_bank(threshold, key, finding) if not finding or finding.status == "passed" else finding

    def _of_narrowed(self, threshold: Threshold, key: Pass, finding: Finding | None) -> Finding | None:
        run, scores = self._run, [threshold.score] if threshold.score else []
        modes, trials = {key[1], RAW}, run.provenance.repeats
        unasked = [case for mode in modes for case in self._unasked.get((key[0], mode), ())]
        # A selection of tests may hold only some of a case's trials.
        asked = (case for mode in modes for case in self._results.get((key[0], mode), ()))
        unasked += [case for case in asked if len(repeats(case)) < trials]
        supposed = [at_best(case, trials, scores, gated=case.context == key[1]) for case in unasked]
        # An older report does not say what it left out.
        best = self._find(threshold, key, supposed) if run.unasked else None
        if finding and best and best.status == "failed" and finding.observed is not None:
            count = sum(case.context == key[1] and within(threshold, case) for case in unasked)
            beyond = f"; no outcome of the {plural(count, 'case')} left out ({run.narrowed}) could save it"
            return finding._replace(status="failed", detail=finding.detail + beyond * bool(count))
        detail = f"not judged: the run was narrowed ({run.narrowed})"
        return _undecided(finding, detail) if finding or best else None

    def _of_changed_bank(self, threshold: Threshold, key: Pass, finding: Finding | None) -> Finding | None:
        measure = "recall" if _measure(threshold) in RETRIEVAL_SCORES else "accuracy"
        comparisons = [each for each in self._run.comparisons if (each.model, each.context) == key]
        changed = {each.measure: set(each.reworded) for each in comparisons}
        reanswered = []
        for case in self._results[key]:
            if changed.get(measure, set()).intersection(names_of(case)):
                # A question whose answer was deleted is supposed to have kept it, and to have broken.
                reanswered.append(replace(case, graded=case.graded or measure == "accuracy"))
            elif case.measure != "accuracy" and changed.get("recall", set()).intersection(names_of(case)):
                reanswered.append(case)
        lost = [case for case in (*reanswered, *self._removed.get(key, ())) if within(threshold, case)]
        # A gate that speaks only of what is proven has nothing to say of what is supposed.
        if not lost or (not finding and KINDS[threshold.name].needs_baseline):
            return finding
        raw = [replace(case, context=RAW) for case in self._removed.get(key, ()) if key[1] != RAW]
        worst = self._find(threshold, key, [at_worst(case, self._run.provenance.repeats) for case in (*lost, *raw)])
        if not worst or worst.status == "passed":
            return finding
        detail = f"not decided: it would not pass had the {plural(len(lost), 'removed or re-answered question')} broken"
        return _undecided(finding, detail, reanswered)

    def _find(self, threshold: Threshold, key: Pass, supposed: Sequence[Result] = ()) -> Finding | None:
        """What the gate finds, with the `supposed` results in place of, or beside, the real ones."""
        run, kind = self._run, KINDS[threshold.name]

        def cases(mode: str) -> list[Result]:
            every = self._results.get((key[0], mode), [])
            if supposed:
                every = list({case.ref: case for case in (*every, *supposed) if case.context == mode}.values())
            if kind.needs_grades:
                every = graded(every)
            return [case for case in every if within(threshold, case)] if scope(threshold) else every

        if kind.needs_answers and measure_of(self._results.get(key, ())[:1]) == "recall":
            return unanswered(run)
        if not (results := cases(key[1])) and not kind.whole_run:
            return unmeasured("there is no such case") if kind.option else None
        compared = {c.measure: c for c in (*run.comparisons, *run.score_comparisons) if (c.model, c.context) == key}
        imagined = {case.ref for case in supposed if case.context == key[1]}
        return kind.judge(Facts(run, results, cases(RAW), compared, imagined), threshold)
