"""Matches as each side saw them, and the subsets that questions ask about."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from pytest_cricket.tools.cricsheet.match import Match
from pytest_cricket.tools.cricsheet.names import team_key
from pytest_cricket.tools.cricsheet.rates import DECIDED_ONLY, POWERPLAY, Count


class Side(NamedTuple):
    """One team's part in one match."""

    year: int
    team: str
    #: "bat" or "field" if it won the toss.
    chose: str | None
    #: None for a tie, even one settled by a super over, and for no result.
    won: bool | None
    batted_second: bool
    #: The first-innings total that it chased, unless rain changed the target.
    chased: int | None
    powerplay_wickets_lost: int


def side_of(match: Match, team: str) -> Side:
    toss, outcome = match.toss, match.outcome
    won_toss = toss and toss.contested and toss.winner == team and not match.toss_is_contradicted
    decided = outcome.winner is not None and not match.winner_is_contradicted
    batted_second = bool(match.innings) and match.innings[0].team != team
    balls = [ball for innings in match.innings if innings.team == team for ball in innings.balls]
    return Side(
        year=match.dates[0].year,
        team=team_key(team),
        chose=toss.decision if toss and won_toss else None,
        won=outcome.winner == team if decided else None,
        batted_second=batted_second,
        chased=match.innings[0].runs if batted_second and outcome.method in (None, "Awarded") else None,
        powerplay_wickets_lost=sum(ball.wickets for ball in balls if ball.over <= POWERPLAY.last),
    )


def wins(sides: Iterable[Side], year: int | None = None) -> Count:
    """How many of these sides won, out of those whose match had a winner."""
    decided = [side.won for side in sides if side.won is not None and year in (None, side.year)]
    return Count(sum(decided), len(decided))


def tosses(sides: Iterable[Side], year: int | None = None) -> Count:
    """How many toss winners chose to field, out of all tosses."""
    choices = [side.chose for side in sides if side.chose and year in (None, side.year)]
    return Count(choices.count("field"), len(choices))


class Condition(NamedTuple):
    key: str
    #: Such as "when batting second".
    phrase: str
    holds: Callable[[Side], bool]
    note: str = DECIDED_ONLY


def _chasing(total: int) -> Condition:
    return Condition(
        str(total),
        f"when chasing a first-innings total of {total} or more",
        lambda side: (side.chased or 0) >= total,
        "Ties, no-results and matches decided by D/L are not counted.",
    )


WON_TOSS = Condition("toss", "after winning the toss", lambda side: side.chose is not None)
CHOSE_TO_FIELD = Condition("field", "after winning the toss and choosing to field", lambda side: side.chose == "field")
BATTED_SECOND = Condition("second", "when batting second", lambda side: side.batted_second)
CHASES = (_chasing(180), _chasing(200))
COLLAPSE = Condition(
    "3",
    "after losing three or more wickets in the powerplay (overs 1 to 6)",
    lambda side: side.powerplay_wickets_lost >= 3,
)
