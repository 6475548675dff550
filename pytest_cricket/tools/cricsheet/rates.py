"""The rates that questions ask for. Each divides one count by another, so one kind of question serves them all."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

from pytest_cricket.core.records.question import Fact
from pytest_cricket.tools.cricsheet.omissions import LeftOut

DECIDED_ONLY = "Ties and no-results are not counted."


class Phase(NamedTuple):
    first: int
    last: int
    name: str

    def __str__(self) -> str:
        return f"the {self.name} (overs {self.first} to {self.last})"


POWERPLAY, MIDDLE, DEATH = PHASES = Phase(1, 6, "powerplay"), Phase(7, 15, "middle overs"), Phase(16, 20, "death overs")
PHASE_OF_OVER = {over: phase for phase in PHASES for over in range(phase.first, phase.last + 1)}


class Count(NamedTuple):
    """Runs and balls, or wins and matches."""

    part: int
    whole: int
    wickets: int = 0

    def without(self, some: "Count") -> "Count":
        return Count(self.part - some.part, self.whole - some.whole, self.wickets - some.wickets)

    @property
    def for_opponents(self) -> "Count":
        """The same matches, counting the other sides' wins."""
        return Count(self.whole - self.part, self.whole)


def added(counts: Iterable[Count]) -> Count:
    return Count(*map(sum, zip(Count(0, 0), *counts, strict=True)))


def rounded(numerator: int, denominator: int, places: int) -> float:
    """Round halves up, as scorers do: 8.125 is 8.13, where `round` gives 8.12."""
    scale: int = 10**places
    return (2 * numerator * scale + denominator) // (2 * denominator) / scale


@dataclass(frozen=True, slots=True, eq=False, kw_only=True)
class Rate:
    #: Which of a competition's records it is made from, such as "batting".
    activity: str
    name: str
    aliases: tuple[str, ...] = ()
    #: What a Count's part and whole are.
    units: tuple[str, str] = ("runs", "balls")
    per: int = 100
    places: int = 1
    sign: str = ""
    #: The fewest balls or matches for which the rate is asked.
    minimum: int = 60
    #: Two rates that differ by less than this are too close to call.
    min_gap: float
    #: How a claim says that the rate is lower, and that it is higher.
    verbs: tuple[str, str] = ("has scored more slowly", "has scored faster")
    #: What the subject is doing in the first innings and in the second.
    roles: tuple[str, str] = ("batting first", "chasing")
    question_note: str = ""
    page_note: str = ""

    def require_enough(self, count: Count) -> None:
        if count.whole < self.minimum:
            raise LeftOut(f"too few {self.units[1]} (under {self.minimum})")

    def of(self, count: Count) -> float:
        self.require_enough(count)
        return rounded(self.per * count.part, count.whole, self.places)

    def text(self, count: Count) -> str:
        return f"{self.of(count):.{self.places}f}{self.sign}"

    def fact(self, count: Count, about: str | None = None) -> Fact:
        return Fact(self.name, self.of(count), about=about)

    def metric_fact(self) -> Fact:
        return Fact("metric", self.name, aliases=self.aliases)

    def is_higher(self, one: Count, other: Count) -> bool:
        """Raises LeftOut if the two are too close to call."""
        lead = round(self.of(one) - self.of(other), self.places)
        if abs(lead) < self.min_gap:
            raise LeftOut(f"too close to call ({self.name}s under {self.min_gap:g} apart)")
        return lead > 0

    def is_better(self, one: Count, other: Count) -> bool:
        return self.is_higher(one, other) != (self.activity == "bowling")


BATTING = Rate(
    activity="batting",
    name="strike rate",
    aliases=("SR", "runs per 100 balls", "struck at"),
    min_gap=10,
    page_note="Runs off the bat and balls faced.",
)
BOWLING = Rate(
    activity="bowling",
    name="economy rate",
    aliases=("economy", "runs per over", "runs an over"),
    per=6,
    places=2,
    min_gap=0.5,
    verbs=("has been harder to score off", "has been easier to score off"),
    roles=("bowling first", "defending"),
    page_note="Runs conceded and legal balls.",
)
RESULTS = Rate(
    activity="results",
    name="win rate",
    aliases=("win percentage", "winning percentage", "win ratio", "wins", "won"),
    units=("wins", "matches"),
    sign="%",
    minimum=10,
    min_gap=10,
    verbs=("have won less often", "have won more often"),
    question_note=DECIDED_ONLY,
    page_note=DECIDED_ONLY,
)

# Look-up questions accept smaller samples than hard ones do.
STRIKE_RATE = replace(BATTING, minimum=30)
ECONOMY = replace(BOWLING, minimum=15)
WIN_RATE = replace(RESULTS, minimum=3)
RUN_RATE = Rate(activity="team totals", name="run rate", per=6, places=2, minimum=30, min_gap=0.5)
