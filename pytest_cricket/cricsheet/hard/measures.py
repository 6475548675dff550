"""The three things that are measured. Each is a rate made of two counts, so one kind of question serves all three."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from pytest_cricket.core.question import Fact
from pytest_cricket.cricsheet.omissions import Withheld
from pytest_cricket.cricsheet.tiers.figures import ECONOMY, STRIKE_RATE, rounded


class Count(NamedTuple):
    """Runs and balls, or wins and matches."""

    part: int
    whole: int

    def without(self, some: "Count") -> "Count":
        return Count(self.part - some.part, self.whole - some.whole)


def added(counts: Iterable[Count]) -> Count:
    return Count(*map(sum, zip(Count(0, 0), *counts, strict=True)))


@dataclass(frozen=True, slots=True, eq=False, kw_only=True)
class Measure:
    #: Such as "batting".
    activity: str
    name: str
    aliases: tuple[str, ...]
    #: What a Count's part and whole are.
    units: tuple[str, str] = ("runs", "balls")
    per: int = 100
    places: int = 1
    sign: str = ""
    #: The least whole that a rate may rest on.
    floor: int = 60
    #: Two rates nearer than this are too close to call.
    gap: float
    #: How a claim says that the rate is lower, and that it is higher.
    verbs: tuple[str, str]
    #: What the subject is doing in the first innings and in the second.
    roles: tuple[str, str] = ("batting first", "chasing")
    #: What a reader must know of a question, and of a page.
    proviso: str = ""
    legend: str

    def require(self, count: Count) -> None:
        if count.whole < self.floor:
            raise Withheld(f"too few {self.units[1]} (under {self.floor})")

    def of(self, count: Count) -> float:
        self.require(count)
        return rounded(self.per * count.part, count.whole, self.places)

    def text(self, count: Count) -> str:
        return f"{self.of(count):.{self.places}f}{self.sign}"

    def fact(self, count: Count, about: str | None = None) -> Fact:
        return Fact(self.name, self.of(count), about=about)

    def is_higher(self, one: Count, other: Count) -> bool:
        lead = round(self.of(one) - self.of(other), self.places)
        if abs(lead) < self.gap:
            raise Withheld(f"too close to call ({self.name}s under {self.gap:g} apart)")
        return lead > 0


BATTING = Measure(
    activity="batting",
    name=STRIKE_RATE.name,
    aliases=STRIKE_RATE.aliases,
    gap=STRIKE_RATE.gap,
    verbs=("has scored more slowly", "has scored faster"),
    legend="Runs off the bat and balls faced.",
)
BOWLING = Measure(
    activity="bowling",
    name=ECONOMY.name,
    aliases=ECONOMY.aliases,
    per=6,
    places=2,
    gap=ECONOMY.gap,
    verbs=("has been harder to score off", "has been easier to score off"),
    roles=("bowling first", "defending"),
    legend="Runs conceded and legal balls.",
)
RESULTS = Measure(
    activity="results",
    name="win rate",
    aliases=("win percentage", "winning percentage", "win ratio", "wins", "won"),
    units=("wins", "matches"),
    sign="%",
    floor=10,
    gap=10,
    verbs=("have won less often", "have won more often"),
    proviso="Ties and no-results are not counted.",
    legend="Ties and no-results are not counted.",
)
