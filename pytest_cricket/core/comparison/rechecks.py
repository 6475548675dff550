"""Telling a question that broke from one that is flaky, by a sequential test on its trials.

The thresholds were chosen by simulation: see benchmarks/broken_questions.py.
"""

from collections.abc import Iterable, Sequence
from statistics import fmean
from typing import Literal

from pytest_cricket.core.comparison.pairing import pair, same_grading
from pytest_cricket.core.measuring.groups import gated, grouped
from pytest_cricket.core.measuring.measures import usable, value_of
from pytest_cricket.core.records.result import Key, Planned, Result, repeats
from pytest_cricket.core.records.run import Run

MAX_TRIALS = 40
#: The chances of a right reply that a broken question is supposed to have, each as likely as the others.
_BROKEN_CHANCES = (0.02, 0.1, 0.3, 0.5)
#: A miss is flaky once the likelihood of its trials if it is broken, over that if it is unchanged, falls to this.
_FLAKY_RATIO = 0.35


def ratio_to_confirm(baseline: Run) -> int:
    """The likelihood ratio that confirms a break. More flaky cases mean more chances of a false alarm, so it is higher.

    They are counted in the baseline, so all shards agree on it.
    """
    groups = grouped(baseline.results)
    cases = (case for each in gated(groups) for case in groups[each])
    flaky = sum(len({trial.succeeded for trial in repeats(case) if not trial.errored}) > 1 for case in cases)
    return 40 * (3 + flaky)


def recheckable(cases: Iterable[Planned], baseline: Run) -> dict[Key, Result]:
    """The baseline's result for each case whose miss `max-broken` may have to confirm."""
    by_key = {case.key: case for case in cases}
    pairings, found = pair(by_key.values(), baseline), {}
    for pairing in (pairings[each] for each in gated(grouped(by_key.values())) if each in pairings):
        for key, old in pairing.matches.items():
            measure = rechecked_measure(by_key[key])
            # In a run that answers, asking again stops at right answers, which say nothing of recall.
            if measure in ("recall", pairing.headline) and same_grading(by_key[key], old, measure) and old.trials:
                found[key] = old
    return found


def rechecked_measure(case: Planned) -> str:
    return "accuracy" if case.measure == "accuracy" else "recall"


def is_guarded(rights: int, trials: int) -> bool:
    """Whether a question was right often enough in the baseline for a break to be told from chance."""
    return rights >= 0.8 * trials > 0


class BreakTest:
    """Whether one question has broken, given its trials in the baseline and its trials so far in this run."""

    def __init__(self, olds: Sequence[Result], news: Sequence[Result], measure: str, ratio_to_confirm: int) -> None:
        olds, self._asked, self._ratio_to_confirm = usable(olds, measure), len(news), ratio_to_confirm
        self._before, self._rights = len(olds), sum(bool(value_of(old, measure)) for old in olds)
        # Rechecks are chosen by the first trial alone, so any other planned trials are read after them.
        trials = usable(sorted(news, key=lambda trial: trial.trial > 1 and not trial.recheck), measure)
        self._now = [bool(value_of(trial, measure)) for trial in trials]
        if 0 < self._rights < self._before and news[0].rank == 0 and all(old.rank for old in olds):
            # It was flaky, but never missed for want of its source. So test for misses of that kind.
            self._rights = self._before
            self._now = [right or bool(trial.rank) for right, trial in zip(self._now, trials, strict=True)]
        self._always_right = self._rights == self._before

    @property
    def standing(self) -> Literal["confirmed", "unconfirmed", "flaky"]:
        """If the trials ran out before the test decided, only a question that was always right counts as broken."""
        return self._decide(self._now) or ("unconfirmed" if self._always_right and not any(self._now) else "flaky")

    def next_wave(self) -> int:
        """How many trials to ask next, all at once. Three waves always decide."""
        if self._before < 2 or self._decide(self._now):
            return 0
        misses = next(count for count in range(1, MAX_TRIALS + 1) if self._decide([False] * count))
        # The first wave is just enough to clear a chance miss, and the last is enough to decide anything.
        totals = (4, max(11, misses), MAX_TRIALS) if self._always_right else (2, 6, misses)
        return next((total - self._asked for total in totals if total > self._asked), 0)

    def _decide(self, trials: Sequence[bool]) -> Literal["confirmed", "flaky"] | None:
        """Read the trials in order until they decide, so that the rest of a wave cannot change the verdict."""
        if not is_guarded(self._rights, self._before):
            return "flaky"
        rights, if_unchanged = 0, 1.0
        for count, right in enumerate(trials if self._before > 1 else (), 1):
            # Laplace's rule of succession, over the baseline's trials and those read so far.
            chance = (self._rights + rights + 1) / (self._before + count + 1)
            if_unchanged *= chance if right else 1 - chance
            rights += right
            ratio = fmean(q**rights * (1 - q) ** (count - rights) for q in _BROKEN_CHANCES) / if_unchanged
            if ratio >= self._ratio_to_confirm or (count == MAX_TRIALS and not rights):
                return "confirmed"
            if ratio <= _FLAKY_RATIO or count == MAX_TRIALS or (right and not self._always_right):
                return "flaky"
        return None
