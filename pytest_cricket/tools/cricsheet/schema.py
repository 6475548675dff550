"""The parts of Cricsheet's JSON that are read. msgspec checks them, and skips all other keys without building them."""

from datetime import date
from typing import Annotated

from msgspec import Meta, Struct
from msgspec.structs import asdict

Count = Annotated[int, Meta(ge=0, le=10_000)]
Name = Annotated[str, Meta(min_length=1, max_length=200)]


class BadScorecard(Exception):
    """Why a file cannot be read as a match."""


class Runs(Struct, gc=False):
    batter: Count
    total: Count


class Extras(Struct, gc=False):
    wides: Count = 0
    noballs: Count = 0


class Wicket(Struct, gc=False):
    kind: str


class Delivery(Struct, gc=False):
    batter: str
    bowler: str
    non_striker: str
    runs: Runs
    extras: Extras | None = None
    wickets: tuple[Wicket, ...] = ()


class Over(Struct):
    #: Counted from 0.
    over: Count
    deliveries: list[Delivery]


class Penalties(Struct, frozen=True):
    pre: Count = 0
    post: Count = 0


class Target(Struct, frozen=True):
    runs: Count | None = None


class Innings(Struct):
    team: Name
    overs: tuple[Over, ...] = ()
    super_over: bool = False
    penalty_runs: Penalties = Penalties()
    target: Target = Target()


class Event(Struct, frozen=True):
    name: str | None = None
    stage: str | None = None
    match_number: int | str | None = None


class Toss(Struct, frozen=True):
    winner: Name | None = None
    decision: str | None = None
    uncontested: bool = False


class Margin(Struct, frozen=True):
    innings: Count | None = None
    runs: Count | None = None
    wickets: Count | None = None


class Outcome(Struct):
    winner: Name | None = None
    #: "tie", "draw" or "no result".
    result: str | None = None
    #: "D/L" or "Awarded", for instance.
    method: str | None = None
    eliminator: Name | None = None
    bowl_out: Name | None = None
    by: Margin = Margin()

    @property
    def margin(self) -> dict[str, int]:
        return {unit: count for unit, count in asdict(self.by).items() if count is not None}

    @property
    def tiebreak_winner(self) -> str | None:
        return self.eliminator or self.bowl_out


class Registry(Struct):
    people: dict[str, Name]


class Info(Struct):
    dates: Annotated[tuple[date, ...], Meta(min_length=1)]
    teams: tuple[Name, Name]
    match_type: Name
    outcome: Outcome
    venue: str | None = None
    city: str | None = None
    gender: str | None = None
    team_type: str | None = None
    balls_per_over: Annotated[int, Meta(ge=1)] = 6
    event: Event = Event()
    toss: Toss = Toss()
    players: dict[str, list[str]] | None = None
    registry: Registry | None = None


class Version(Struct, frozen=True):
    data_version: str | float = ""
    revision: int = 0


class Scorecard(Struct):
    info: Info
    innings: list[Innings]
    meta: Version = Version()
