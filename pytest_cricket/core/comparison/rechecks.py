"""Telling a question that broke from one that is flaky, by asking it again."""

from collections.abc import Iterable
from math import comb

from pytest_cricket.core.comparison.pairing import pair, same_grading
from pytest_cricket.core.measuring.groups import gated, grouped
from pytest_cricket.core.measuring.measures import usable, value_of
from pytest_cricket.core.records.result import Key, Planned, repeats
from pytest_cricket.core.records.run import Run

#: The chance of confirming any break in a run where nothing changed, if every question were flaky.
FALSE_ALARMS = 0.002
#: No miss is asked more often than this. A baseline of only two or three trials can call for more.
MAX_TRIALS = 50


def max_trials(cases: Iterable[Planned], baseline: Run, *, regrading: bool = False) -> dict[Key, int]:
    """The most trials that each case may have, for the cases that were always right in the baseline.

    With `regrading`, the new judge may find that any case was always right, so none is left out.
    """
    by_key = {case.key: case for case in cases}
    pairings, questions, most = pair(by_key.values(), baseline), count_gated_cases(baseline), {}
    for pairing in (pairings[each] for each in gated(grouped(by_key.values())) if each in pairings):
        for key, old in pairing.matches.items():
            measure = "accuracy" if by_key[key].measure == "accuracy" else "recall"
            rights = [value_of(trial, measure) for trial in usable(repeats(old), measure)]
            # In a run that answers, asking again stops at a right answer, which says nothing of recall.
            comparable = measure in ("recall", pairing.headline) and same_grading(by_key[key], old, measure)
            if comparable and len(rights) > 1 and (regrading or all(rights)):
                most[key] = misses_to_confirm(len(rights), questions)
    return most


def count_gated_cases(baseline: Run) -> int:
    """The number of cases that could raise a false alarm. It is counted in the baseline, so all shards agree on it."""
    groups = grouped(baseline.results)
    return sum(len(groups[each]) for each in gated(groups))


def misses_to_confirm(rights: int, questions: int) -> int:
    """How many misses in a row confirm a break, after this many right trials, in a bank of this size."""
    for misses in range(1, MAX_TRIALS):
        # The mean of p^rights (1-p)^misses, over a chance p of being right that is drawn evenly from 0 to 1.
        chance = 1 / ((rights + misses + 1) * comb(rights + misses, rights))
        if questions * chance <= FALSE_ALARMS:
            return misses
    return MAX_TRIALS
