"""One match, whatever format its file was in.

A file can disagree with itself. Nobody can say which side is right, so no question is asked about either.
"""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date
from typing import NamedTuple

from pytest_cricket.tools.cricsheet.schema import Outcome


class Player(NamedTuple):
    """A name is not enough: two sides can each field a J Butler."""

    team: str
    name: str


class Ball(NamedTuple):
    #: Counted from 1.
    over: int
    batter: str
    bowler: str
    #: Off the bat.
    runs: int
    #: Charged to the bowler: off the bat, wides and no-balls.
    conceded: int
    total: int
    #: Anything but a wide counts as a ball faced.
    faced: bool
    #: Neither a wide nor a no-ball.
    legal: bool
    #: Wickets that fell, and how many of them are the bowler's.
    wickets: int
    credited: int


@dataclass(slots=True)
class Innings:
    team: str
    opponent: str
    runs: int = 0
    wickets: int = 0
    legal_balls: int = 0
    target: int | None = None
    #: Runs by batter, in batting order.
    batting: dict[str, int] = field(default_factory=dict)
    #: Runs and wickets by bowler, in the order they came on.
    conceded: dict[str, int] = field(default_factory=dict)
    taken: dict[str, int] = field(default_factory=dict)
    #: Kept only for cross-match questions, since they are most of the memory.
    balls: list[Ball] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class Toss:
    winner: str
    decision: str
    contested: bool


@dataclass(frozen=True, slots=True)
class Match:
    id: str
    file: str
    #: Of two files for one match, the greater edition is read.
    edition: tuple[bool, tuple[int, ...], int]
    dates: tuple[date, ...]
    teams: tuple[str, str]
    venue: str | None
    city: str | None
    gender: str | None
    format: str
    international: bool
    balls_per_over: int
    event: str | None
    #: "Final" or "match 17", for instance.
    stage: str | None
    toss: Toss | None
    outcome: Outcome
    #: The listed players of each team, then any others who batted or bowled.
    squads: Mapping[str, tuple[str, ...]]
    #: Cricsheet's id for each name.
    registry: Mapping[str, str]
    #: Super overs count towards nothing, so they are kept apart.
    innings: tuple[Innings, ...]
    super_overs: tuple[Innings, ...]

    @property
    def two_innings_a_side(self) -> bool:
        return self.format in ("Test", "MDM") or len(self.innings) > 2

    @property
    def total_runs(self) -> int:
        return sum(innings.runs for innings in self.innings)

    def runs_by_player(self) -> Counter[Player]:
        runs: Counter[Player] = Counter()
        for innings in self.innings:
            runs.update({Player(innings.team, name): count for name, count in innings.batting.items()})
        return runs

    def wickets_by_player(self) -> Counter[Player]:
        wickets: Counter[Player] = Counter()
        for innings in self.innings:
            wickets.update({Player(innings.opponent, name): count for name, count in innings.taken.items()})
        return wickets

    @property
    def toss_is_contradicted(self) -> bool:
        if self.toss is None or not self.innings:
            return False
        return (self.innings[0].team == self.toss.winner) != (self.toss.decision == "bat")

    @property
    def _is_settled_by_totals(self) -> bool:
        finished = self.outcome.winner is not None or self.outcome.result == "tie"
        return finished and self.outcome.method is None and len(self.innings) == 2 and not self.two_innings_a_side

    @property
    def winner_is_contradicted(self) -> bool:
        if not self._is_settled_by_totals:
            return False
        first, second = self.innings
        ahead = None if first.runs == second.runs else max(first, second, key=lambda innings: innings.runs).team
        return ahead != self.outcome.winner

    @property
    def totals_are_contradicted(self) -> bool:
        """Whether the totals disagree with the winner, a margin in runs, or the chasing side's target."""
        if not self._is_settled_by_totals:
            return False
        first, second = self.innings
        lead = first.runs - second.runs
        return (
            self.winner_is_contradicted
            or self.outcome.margin.get("runs", lead) != lead
            or second.target not in (None, first.runs + 1)
        )

    @property
    def margin_is_contradicted(self) -> bool:
        wickets = self.outcome.margin.get("wickets")
        if wickets is None or len(self.innings) != 2 or self.two_innings_a_side:
            return self.totals_are_contradicted
        chase = self.innings[1]
        return self.winner_is_contradicted or chase.team != self.outcome.winner or wickets != 10 - chase.wickets


def leaders(figures: Mapping[Player, int], below: int | None = None) -> tuple[int, list[Player]]:
    """The highest figure, or the highest under `below`, and everyone who has it. Nobody leads with nought."""
    best = max((figure for figure in figures.values() if below is None or figure < below), default=0)
    return best, sorted((p for p, figure in figures.items() if figure == best > 0), key=lambda p: p.name)
