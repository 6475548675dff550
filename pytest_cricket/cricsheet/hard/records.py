"""A competition's balls and results, each with its circumstances, so that they can be added up by any of them."""

import tomllib
from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

from pytest_cricket.cricsheet import consistency
from pytest_cricket.cricsheet.hard.measures import BATTING, BOWLING, RESULTS, Measure
from pytest_cricket.cricsheet.match import Innings, Match
from pytest_cricket.cricsheet.tiers.figures import DEATH, PHASE_OF_OVER, Phase
from pytest_cricket.cricsheet.tiers.ledger import Ledger
from pytest_cricket.cricsheet.tiers.names import ground_key, team_key

#: The subject that stands for every bowler together.
EVERYONE = "all"
#: Only players with this many balls are asked about: nobody follows the figures of the rest.
REGULAR = 700
#: The lower ends of the ranges into which first-innings totals are sorted.
BANDS = (0, 140, 160, 180, 200)
_KNOWN_AS = tomllib.loads(files(__package__).joinpath("known_as.toml").read_text(encoding="utf-8"))


class Entry(NamedTuple):
    """One batter against one bowler in one phase of an innings, or one team's result."""

    year: int
    ground: str | None
    #: That of the first-innings total. None where rain changed the target, or there was no chase.
    band: int | None
    #: 0 or 1: the innings that the balls were in, or in which the team batted.
    innings: int
    team: str
    opponent: str
    part: int
    whole: int
    phase: Phase | None = None
    #: The batter's bowler.
    bowler: str | None = None


class Records:
    """A subject is a person's registry id, a team's key or EVERYONE."""

    def __init__(self, ledger: Ledger) -> None:
        self.ledger = ledger
        self.entries: dict[Measure, dict[str, list[Entry]]] = {
            measure: defaultdict(list) for measure in (BATTING, BOWLING, RESULTS)
        }
        self._known_as = _KNOWN_AS.get(ledger.key, {"players": {}, "grounds": {}})
        self.split, self.regulars = cache(self._split), cache(self._regulars)
        for match in ledger.matches:
            self._add(match)

    def _split(self, measure: Measure, subject: str, field: str) -> dict[Any, list[Entry]]:
        """A subject's entries by the value of one of their fields, where they have one."""
        groups, index = defaultdict(list), Entry._fields.index(field)
        for entry in self.entries[measure][subject]:
            if entry[index] is not None:
                groups[entry[index]].append(entry)
        return dict(sorted(groups.items()))

    def _regulars(self, measure: Measure) -> list[str]:
        if measure is RESULTS:
            return sorted(self.entries[RESULTS])
        people = self.ledger.batting if measure is BATTING else self.ledger.bowling
        return sorted(key for key, figures in people.items() if figures.of().balls >= REGULAR)

    def is_team(self, subject: str) -> bool:
        return subject in self.ledger.sides_of

    def involved(self, subject: str) -> list[str]:
        """Whose matches a subject's figures come from, for the ledger's caveats."""
        return list(self.ledger.sides_of) if subject == EVERYONE else [subject]

    def name(self, subject: str, years: Collection[int] = ()) -> str:
        if self.is_team(subject):
            return self.ledger.team(subject, years)
        if subject == EVERYONE:
            return "All bowlers"
        listed = self.ledger.person(subject)
        return str(self._known_as["players"].get(listed, listed))

    def at(self, ground: str) -> str:
        """Such as "at Mohali" or "in Dubai"."""
        return str(self._known_as["grounds"].get(ground) or f"at {self.ledger.ground(ground)}")

    def play_offs(self) -> dict[int, set[str]]:
        """Who reached them, in each year that is a whole season of a league."""
        teams: dict[int, set[str]] = defaultdict(set)
        finished = set()
        for match in self.ledger.matches:
            stage = (match.stage or "").lower()
            if not match.international and any(word in stage for word in ("final", "qualifier", "eliminator")):
                teams[match.dates[0].year].update(map(team_key, match.teams))
                if stage == "final":
                    finished.add(match.dates[0].year)
        return {} if self.ledger.spans_new_year else {year: teams[year] for year in sorted(finished)}

    def _add(self, match: Match) -> None:
        where = match.dates[0].year, ground_key(match.venue, match.city) if match.venue else None, _band(match)
        winner = None if consistency.winner_is_contradicted(match) else match.outcome.winner
        batting, bowling, results = self.entries.values()
        for order, innings in enumerate(match.innings):
            team, opponent = team_key(innings.team), team_key(innings.opponent)
            for (batter, bowler, phase), (runs, faced, conceded, legal) in _duels(match, innings):
                batted = Entry(*where, order, team, opponent, runs, faced, phase, bowler)
                bowled = Entry(*where, order, opponent, team, conceded, legal, phase)
                batting[batter].append(batted)
                batting[team].append(batted)
                bowling[bowler].append(bowled)
                bowling[EVERYONE].append(bowled)
        if winner and match.innings:
            sides = team_key(match.innings[0].team), team_key(match.innings[0].opponent)
            for order, team in enumerate(sides):
                results[team].append(Entry(*where, order, team, sides[1 - order], int(team == team_key(winner)), 1))


def _band(match: Match) -> int | None:
    if len(match.innings) != 2 or match.outcome.method not in (None, "Awarded"):
        return None
    total, target = match.innings[0].runs, match.innings[1].target
    return max(band for band in BANDS if band <= total) if target in (None, total + 1) else None


def _duels(match: Match, innings: Innings) -> Iterator[tuple[tuple[str, str, Phase], list[int]]]:
    sums: dict[tuple[str, str, Phase], list[int]] = defaultdict(lambda: [0, 0, 0, 0])
    for ball in innings.balls:
        cell = sums[ball.batter, ball.bowler, PHASE_OF_OVER.get(ball.over, DEATH)]
        cell[0] += ball.runs
        cell[1] += ball.faced
        cell[2] += ball.conceded
        cell[3] += ball.legal
    for (batter, bowler, phase), cell in sums.items():
        yield (match.registry[batter], match.registry[bowler], phase), cell
