"""Telling a question that broke from one that is flaky, by asking it again."""

from collections.abc import Iterable
from functools import cache
from math import comb

from pytest_cricket.core.groups import gated, grouped
from pytest_cricket.core.measures import usable, value_of
from pytest_cricket.core.pairing import pair, same_target
from pytest_cricket.core.result import Key, Planned, repeats
from pytest_cricket.core.run import Run

#: The chance of confirming any break in a run where nothing changed, if every question were flaky.
FALSE_ALARMS = 0.002
#: No miss is asked more often than this. A baseline of only two or three trials can call for more.
MOST_TRIALS = 50


def most_trials(cases: Iterable[Planned], baseline: Run, *, regrading: bool = False) -> dict[Key, int]:
    """For each steady case, how many times in all a miss is asked.

    With `regrading` any case may turn out to be steady, so all are.
    """
    by_key = {case.key: case for case in cases}
    pairings, questions, most = pair(by_key.values(), baseline), gated_cases(baseline), {}
    for pairing in (pairings[each] for each in gated(grouped(by_key.values())) if each in pairings):
        for key, old in pairing.matches.items():
            measure = "accuracy" if by_key[key].measure == "accuracy" else "recall"
            rights = [value_of(trial, measure) for trial in usable(repeats(old), measure)]
            # In a run that answers, asking again stops at a right answer, which says nothing of recall.
            comparable = measure in ("recall", pairing.headline) and same_target(by_key[key], old, measure)
            if comparable and len(rights) > 1 and (regrading or all(rights)):
                most[key] = misses_to_confirm(len(rights), questions)
    return most


def gated_cases(baseline: Run) -> int:
    """How many chances there are of a false alarm. Counted in the baseline, it is the same for every shard."""
    groups = grouped(baseline.results)
    return sum(len(groups[each]) for each in gated(groups))


@cache
def misses_to_confirm(rights: int, questions: int) -> int:
    """How many misses in a row confirm a break, after this many right trials, in a bank of this size."""
    enough = (misses for misses in range(1, MOST_TRIALS) if questions * _by_chance(rights, misses) <= FALSE_ALARMS)
    return next(enough, MOST_TRIALS)


def _by_chance(rights: int, misses: int) -> float:
    """The mean of p^rights (1-p)^misses, over a chance p of being right that is drawn evenly from 0 to 1."""
    return 1 / ((rights + misses + 1) * comb(rights + misses, rights))
