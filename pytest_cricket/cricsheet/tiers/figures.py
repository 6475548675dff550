"""Balls, runs and wickets, the rates made of them, and how few are too few."""

from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

from pytest_cricket.cricsheet.omissions import Withheld

#: The fewest matches that a win rate may rest on.
MATCH_FLOOR = 3


class Phase(NamedTuple):
    name: str
    first: int
    last: int

    def __str__(self) -> str:
        return f"the {self.name} (overs {self.first} to {self.last})"


POWERPLAY, MIDDLE, DEATH = PHASES = Phase("powerplay", 1, 6), Phase("middle overs", 7, 15), Phase("death overs", 16, 20)
PHASE_OF_OVER = {over: phase for phase in PHASES for over in range(phase.first, phase.last + 1)}


@dataclass(slots=True)
class Tally:
    balls: int = 0
    runs: int = 0
    wickets: int = 0

    def add(self, balls: int, runs: int, wickets: int) -> None:
        self.balls += balls
        self.runs += runs
        self.wickets += wickets


class Figures:
    """The tallies of one player, pairing or team, by year and phase."""

    def __init__(self) -> None:
        self.cells: dict[tuple[int, Phase], Tally] = defaultdict(Tally)

    def of(self, year: int | None = None, phase: Phase | None = None) -> Tally:
        """None means all."""
        total = Tally()
        for (cell_year, cell_phase), tally in self.cells.items():
            if year in (None, cell_year) and phase in (None, cell_phase):
                total.add(tally.balls, tally.runs, tally.wickets)
        return total

    def years(self, phase: Phase | None = None) -> list[int]:
        return sorted({year for year, cell_phase in self.cells if phase in (None, cell_phase)})


def rounded(numerator: int, denominator: int, places: int) -> float:
    """Halves go up, as scorers round them: 8.125 is 8.13, where `round` gives 8.12."""
    scale: int = 10**places
    return (2 * numerator * scale + denominator) // (2 * denominator) / scale


def percentage(part: int, whole: int) -> float:
    return rounded(100 * part, whole, 1)


@dataclass(frozen=True, slots=True)
class Rate:
    name: str
    aliases: tuple[str, ...]
    #: Runs per this many balls.
    per: int
    places: int
    #: The fewest balls that it may rest on.
    floor: int
    #: Two rates nearer than this are too close to call.
    gap: float

    def require(self, tally: Tally) -> None:
        if tally.balls < self.floor:
            raise Withheld(f"too few balls (under {self.floor})")

    def of(self, tally: Tally) -> float:
        self.require(tally)
        return rounded(self.per * tally.runs, tally.balls, self.places)

    def text(self, tally: Tally) -> str:
        return f"{self.of(tally):.{self.places}f}" if tally.balls >= self.floor else "-"

    def apart(self, one: Tally, other: Tally) -> tuple[float, float]:
        rates = self.of(one), self.of(other)
        if round(abs(rates[0] - rates[1]), self.places) < self.gap:
            raise Withheld(f"too close to call ({self.name}s under {self.gap:g} apart)")
        return rates


STRIKE_RATE = Rate("strike rate", ("SR", "runs per 100 balls", "struck at"), per=100, places=1, floor=30, gap=10)
ECONOMY = Rate("economy rate", ("economy", "runs per over", "runs an over"), per=6, places=2, floor=15, gap=0.5)
RUN_RATE = Rate("run rate", ("runs per over", "runs an over"), per=6, places=2, floor=30, gap=0.5)
