"""Where the weeks of a trend lie on its axis, and what they are called."""

import math
from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from itertools import pairwise
from typing import NamedTuple

from pytest_cricket.tools.leaderboard.standings import Row

#: A longer gap is drawn at this many weeks, so that it does not crowd out the weeks that have a run.
_WIDEST_GAP = 4


class Gap(NamedTuple):
    """Weeks in which no model ran."""

    left: float
    width: float
    weeks: int


def monday(week: str) -> date:
    return date.fromisoformat(f"{week}-1")


def first_day(week: str, *, year: bool = True) -> str:
    day = monday(week)
    return f"{day.day} {day:%b}" + (f" {day.year}" if year else "")


class Timeline:
    """The axes that every model's chart shares. Positions run from 0 to 1, rightwards and downwards."""

    def __init__(self, weeks: Sequence[str], rows: Iterable[Row]) -> None:
        self._slots = {weeks[0]: 0}
        missed = {}
        for before, week in pairwise(weeks):
            missed[before] = (monday(week) - monday(before)).days // 7 - 1
            self._slots[week] = self._slots[before] + 1 + min(missed[before], _WIDEST_GAP)
        self._size = self._slots[weeks[-1]] + 1
        self.gaps = [
            Gap((self._slots[week] + 1) / self._size, min(count, _WIDEST_GAP) / self._size, count)
            for week, count in missed.items()
            if count
        ]
        intervals = (score.accuracy_interval for row in rows for score in row.trend.values() if score)
        lowest = min((interval[0] for interval in intervals if interval), default=0)
        #: A multiple of 20%, so that the axis has four steps of whole percentages.
        self.floor = max(0, math.ceil(lowest * 5) - 1) / 5

    def x(self, week: str) -> float:
        return (self._slots[week] + 0.5) / self._size

    def y(self, rate: float) -> float:
        return (1 - rate) / (1 - self.floor)

    def labelled(self) -> list[str]:
        """The newest week, and as many others as have room on a phone."""
        kept: list[str] = []
        for week in reversed(self._slots):
            if not kept or self.x(kept[-1]) - self.x(week) > 0.21:
                kept.append(week)
        return kept

    def lines(self, row: Row) -> Iterator[tuple[float, float, float, float]]:
        """Only the scores of weeks that follow one another are joined."""
        for before, week in pairwise(self._slots):
            then, now = row.trend.get(before), row.trend.get(week)
            if then and now and self._slots[week] == self._slots[before] + 1:
                yield self.x(before), self.y(then.accuracy or 0), self.x(week), self.y(now.accuracy or 0)
