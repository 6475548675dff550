"""Building a `Comparison` with the baseline for each model, mode and measure."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

from pytest_cricket.core.comparison.changes import PRIMARY_MEASURES, Paired, cost_change, invents, mean, new_text
from pytest_cricket.core.comparison.pairing import Pairing, graded_as_before, pair, regraded, same_grading, unchecked_by
from pytest_cricket.core.comparison.rechecks import ratio_to_confirm
from pytest_cricket.core.measuring.groups import Pass, gated, grouped, recall_trials, trials_of
from pytest_cricket.core.measuring.measures import applicable, score_names, usable
from pytest_cricket.core.records.result import (
    ALWAYS_RIGHT,
    RETRIEVAL_SCORES,
    Planned,
    Result,
    as_planned,
    measure_of,
    repeats,
)
from pytest_cricket.core.records.run import Comparison, Run
from pytest_cricket.core.statistics import MIN_CLUSTERS, change_interval, detectable_drop, drop_p_value


class Comparer:
    """Compares one run with its baseline."""

    def __init__(self, run: Run, baseline: Run) -> None:
        self.run, self.baseline = run, baseline
        self.pairings = pair((*run.results, *run.unasked), baseline)
        self._not_in_baseline = unchecked_by(baseline)
        self._unasked = grouped(run.unasked)
        self._ratio_to_confirm = ratio_to_confirm(baseline)
        # A redacted run shares no id with a plain baseline, and must not pick up its text either.
        self._may_quote_baseline = baseline.provenance.redacted or not run.provenance.redacted
        several = any(len({c.bank for c in (*each.results, *each.unasked)}) > 1 for each in (run, baseline))
        self._name: Callable[[Planned], str] = (lambda c: f"{c.bank}:{c.id}") if several else (lambda c: c.id)

    def compared(self) -> Run:
        """The run, with a comparison for each pass and measure that has a question in both runs."""
        found = [
            comparison
            for key, results in grouped(self.run.results).items()
            if (pairing := self.pairings.get(key))
            for measure in _shared_measures(results, pairing)
            if (comparison := self._compare(measure, results, pairing))
        ]
        removed = [
            replace(as_planned(old), model=model, context=context)
            for (model, context), olds in self._removed.items()
            for old in olds
        ]
        measured = {(each.model, each.context) for each in found if each.measure == "recall"}
        lost = (key for key, each in self.pairings.items() if key not in measured and recall_trials(each.before))
        return replace(
            self.run,
            baseline=self.baseline.provenance,
            comparisons=tuple(each for each in found if each.measure in PRIMARY_MEASURES),
            score_comparisons=tuple(each for each in found if each.measure not in PRIMARY_MEASURES),
            removed=tuple(removed),
            lost_recall=tuple(lost),
        )

    @cached_property
    def _removed(self) -> dict[Pass, list[Result]]:
        """The baseline's cases that are gone. One that a partial run or a sample merely left out does not count."""
        run = self.run
        if run.narrowed or run.cut_short or not self._may_quote_baseline:
            return {}
        unchecked = unchecked_by(run)
        removed = {key: [old for old in each.unmatched if not unchecked(old)] for key, each in self.pairings.items()}
        in_baseline = grouped(self.baseline.results)
        paired = {(each.before[0].model, each.before[0].context) for each in self.pairings.values() if each.before}
        if "recall" not in (run.measure, self.baseline.measure):
            removed |= {key: in_baseline[key] for key in gated(in_baseline) if key not in paired}
        return removed

    def _compare(self, measure: str, results: Sequence[Result], pairing: Pairing) -> Comparison | None:
        key = results[0].model, results[0].context
        paired, listed = self._split_paired(measure, results, pairing)
        if not paired:
            return None
        removed = self._removed.get(key, [])
        ids: dict[str, Any] = {reason: tuple(map(self._name, cases)) for reason, cases in listed.items()}
        lost = [(old, old) for old in removed] + [(new, pairing.matches[new.key]) for new in listed["reworded"]]
        unasked = [(case, old) for case in self._unasked.get(key, ()) if (old := pairing.matches.get(case.key))]
        moves = [(each.new.cluster, each.size) for each in paired]
        before = math.fsum(each.before for each in paired) / len(paired)
        could_break = {each.new.cluster for each in paired if each.before}
        shifts = [
            (each, shift)
            for each in paired
            if measure == "accuracy" and each.before == each.after < 1 and not each.fell and (shift := each.shift)
        ]
        change = partial(Paired.change, quote=self._may_quote_baseline)
        return Comparison(
            model=key[0],
            context=key[1],
            retrieval_only=results[0].retrieval_only,
            baseline_model=pairing.before[0].model,
            measure=measure,
            pairs=len(paired),
            clusters=len({cluster for cluster, _ in moves}),
            before=before,
            after=math.fsum(each.after for each in paired) / len(paired),
            interval=change_interval(moves),
            p_value=drop_p_value(moves),
            detectable=min(before, detectable_drop(moves)) if len(could_break) >= MIN_CLUSTERS else None,
            broke=tuple(change(each) for each in paired if each.fell),
            fixed=tuple(change(each) for each in paired if each.size > 0),
            invented=tuple(change(each, trials=shift) for each, shift in shifts if invents(shift)),
            shifted=tuple(change(each, trials=shift) for each, shift in shifts if not invents(shift)),
            removed=tuple(sorted(map(self._name, applicable(removed, measure)))),
            at_stake=self._possible_changes(measure, lost, extreme=0)
            | self._possible_changes(measure, unasked, extreme=1),
            cost=cost_change(paired) if measure == "accuracy" or measure_of(results) == "scores" else None,
            new_text=new_text(paired) if measure == "recall" else None,
            unguarded=tuple(self._name(q.new) for q in paired if not q.guarded)
            if measure in PRIMARY_MEASURES
            else None,
            **ids,
        )

    def _split_paired(
        self, measure: str, results: Sequence[Result], pairing: Pairing
    ) -> tuple[list[Paired], dict[str, list[Result]]]:
        """The questions that pair, and the cases to list under each field of the comparison, such as `added`."""
        paired, listed = [], defaultdict(list)
        for new, old in self._sides(measure, results, pairing):
            if not applicable([*repeats(new), *(repeats(old) if old else ())], measure):
                continue
            if old is None:
                listed["not_in_baseline" if self._not_in_baseline(new) else "added"].append(new)
            elif measure == "accuracy" and not old.graded:
                listed["added"].append(new)
            elif not same_grading(new, old, measure):
                listed["reworded"].append(new)
            # If an error in the baseline counted as a miss, it would now look like a fix and offset a real break.
            elif not (olds := usable(regraded(old, new), measure)):
                listed["baseline_errors"].append(new)
            elif not (question := Paired(olds, new, measure, self._ratio_to_confirm)).trials:
                listed["inapplicable"].append(new)
            else:
                paired.append(question)
                if measure in PRIMARY_MEASURES and old.fingerprint != new.fingerprint and same_grading(new, old):
                    listed["rephrased"].append(new)
        return paired, listed

    def _sides(
        self, measure: str, results: Sequence[Result], pairing: Pairing
    ) -> Iterator[tuple[Result, Result | None]]:
        """Each case with the baseline's. An edited one is compared as it fares by the baseline's own question."""
        olds, model_and_mode = {old.ref: old for old in pairing.before}, results[0].key[2:]
        missed = {each.ref: each for each in self.run.missed_former if each.key[2:] == model_and_mode}
        yield from ((former, olds[ref]) for ref, former in missed.items() if ref in olds)
        changed = {
            each.key: each.status for each in self.run.edits if each.kind == "changed" and each.status != "undecided"
        }
        for new in results:
            old = pairing.matches.get(new.key)
            if old and old.ref in missed:
                continue
            if old and measure == "accuracy" and new.key in changed and (before := graded_as_before(new, old)):
                # Once the edit has passed, as when its page changed too, the new answer takes the old one's place.
                by_new_answer = replace(new, grading_hash=old.grading_hash, fingerprint=old.fingerprint)
                new = by_new_answer if changed[new.key] == "passed" and new.graded else before
            yield new, old

    def _possible_changes(
        self, measure: str, cases: Iterable[tuple[Planned, Result]], extreme: int
    ) -> dict[str, float]:
        """How far each case would have moved, had it scored `extreme`."""
        stakes = {}
        for case, old in cases:
            olds = applicable(usable(repeats(old), measure), measure)[: self.run.provenance.repeats]
            if olds and (stake := extreme - mean(olds, measure)):
                stakes[self._name(case)] = stake
        return stakes


def _shared_measures(results: Sequence[Result], pairing: Pairing) -> list[str]:
    in_baseline = score_names(trials_of(pairing.before))
    # A change in `always-right` would only repeat the change in accuracy.
    shared = [name for name in score_names(trials_of(results)) if name in in_baseline and name != ALWAYS_RIGHT]
    return ["accuracy", *shared] if pairing.headline == "accuracy" else [n for n in shared if n in RETRIEVAL_SCORES]
