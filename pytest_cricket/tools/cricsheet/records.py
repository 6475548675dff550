"""One competition's balls and results, each with its circumstances, so that they can be added up by any of them."""

import tomllib
from collections import defaultdict
from collections.abc import Collection, Iterable
from datetime import date
from importlib.resources import files
from operator import attrgetter
from typing import Any, NamedTuple

from pytest_cricket.tools.cricsheet.match import Ball, Match
from pytest_cricket.tools.cricsheet.names import Names, ground_key, ground_name, team_key
from pytest_cricket.tools.cricsheet.omissions import LeftOut, Omissions
from pytest_cricket.tools.cricsheet.rates import (
    BATTING,
    BOWLING,
    DEATH,
    PHASE_OF_OVER,
    RESULTS,
    RUN_RATE,
    Count,
    Phase,
    Rate,
    added,
)
from pytest_cricket.tools.cricsheet.sides import Side, side_of
from pytest_cricket.tools.cricsheet.wording import kind_of_match, long_date, slug

#: The subject that stands for every bowler together.
EVERYONE = "all"
#: The lower ends of the ranges into which first-innings totals are sorted.
BANDS = (0, 140, 160, 180, 200)
#: Hard questions are only about players with this many balls, since nobody follows the figures of the rest.
_REGULAR_BALLS = 700
#: This match was stopped and played again from the start, but its file looks like an ordinary no-result.
_VOIDED = frozenset({"1473495"})
_FIGURES = attrgetter("runs", "conceded", "total", "faced", "legal", "wickets", "credited")
_SHORT_NAMES = {"the Indian Premier League": "ipl"}
_KNOWN_AS = tomllib.loads(files(__package__).joinpath("known_as.toml").read_text(encoding="utf-8"))


class Entry(NamedTuple):
    """One batter against one bowler in one phase of an innings, a team's total in such a phase, or a team's result."""

    year: int
    ground: str | None
    #: The band of the first-innings total. None where rain changed the target, or there was no chase.
    band: int | None
    #: 0 or 1: the innings that the balls were in, or in which the team batted.
    innings: int
    team: str
    opponent: str
    figures: Count
    phase: Phase | None = None
    #: The bowler whom a batter faced.
    bowler: str | None = None


def total(entries: Iterable[Entry]) -> Count:
    return added(entry.figures for entry in entries)


class Records:
    """A subject is a person's registry id, a team's present name or EVERYONE. A year is a calendar year."""

    def __init__(self, competition: str, matches: Iterable[Match], omitted: Omissions) -> None:
        #: Worded to follow "in", as "the Indian Premier League" is.
        self.competition = competition
        self.key = _SHORT_NAMES.get(competition) or slug(competition.removeprefix("the "))
        self.people, self.teams, self.grounds = Names(), Names(), Names()
        self.cities: dict[str, str] = {}
        self.sides_of: dict[str, list[Side]] = defaultdict(list)
        self.sides_at: dict[str, list[Side]] = defaultdict(list)
        self.matches: list[Match] = []
        self._entries: dict[str, dict[str, list[Entry]]] = defaultdict(lambda: defaultdict(list))
        self._splits: dict[tuple[str, str, str], dict[Any, list[Entry]]] = {}
        self._known_as = _KNOWN_AS.get(self.key, {"players": {}, "grounds": {}})
        self._ids_of_two_players: set[str] = set()
        self._voided: list[tuple[date, set[str]]] = []
        for match in sorted(matches, key=lambda match: (match.dates[0], match.id)):
            if match.id in _VOIDED:
                omitted.add("voided and played again, so it counts towards no record", match.id)
                self._voided.append((match.dates[0], _involved(match)))
            else:
                self._add(match)
        self.years = sorted({match.dates[0].year for match in self.matches})
        self.spans_new_year = any(match.dates[0].month in (1, 12) for match in self.matches)

    def split(self, rate: Rate, subject: str, field: str) -> dict[Any, list[Entry]]:
        """A subject's entries by the value of one of their fields, in order, where they have one."""
        if (key := (rate.activity, subject, field)) not in self._splits:
            groups = defaultdict(list)
            for entry in self.entries(rate, subject):
                if (value := getattr(entry, field)) is not None:
                    groups[value].append(entry)
            self._splits[key] = dict(sorted(groups.items()))
        return self._splits[key]

    def entries(self, rate: Rate, subject: str, field: str = "", value: object = None) -> list[Entry]:
        """A subject's entries in which `field` has this value, or all of them if the value is None."""
        if value is None:
            return self._entries[rate.activity].get(subject, [])
        return self.split(rate, subject, field).get(value, [])

    def count(self, rate: Rate, subject: str, year: int | None = None, phase: Phase | None = None) -> Count:
        return total(entry for entry in self.entries(rate, subject, "year", year) if phase in (None, entry.phase))

    def years_played(self, rate: Rate, subject: str, phase: Phase | None = None) -> list[int]:
        return sorted({entry.year for entry in self.entries(rate, subject, "phase", phase)})

    def subjects(self, rate: Rate) -> list[str]:
        """The teams that have a team's rate, or the players who have a player's."""
        of_teams = rate.activity in (RESULTS.activity, RUN_RATE.activity)
        return sorted(key for key in self._entries[rate.activity] if key != EVERYONE and self.is_team(key) == of_teams)

    def regulars(self, rate: Rate) -> list[str]:
        """Every team, or the players who have played enough for hard questions."""
        return [
            key for key in self.subjects(rate) if self.is_team(key) or self.count(rate, key).whole >= _REGULAR_BALLS
        ]

    def is_team(self, subject: str) -> bool:
        return subject in self.sides_of

    def play_offs(self) -> dict[int, set[str]]:
        """The teams that reached the play-offs, in each year that is a whole season of a league."""
        teams: dict[int, set[str]] = defaultdict(set)
        finished = set()
        for match in self.matches:
            stage = (match.stage or "").lower()
            if not match.international and any(word in stage for word in ("final", "qualifier", "eliminator")):
                teams[match.dates[0].year].update(map(team_key, match.teams))
                if stage == "final":
                    finished.add(match.dates[0].year)
        return {} if self.spans_new_year else {year: teams[year] for year in sorted(finished)}

    def period(self, year: int | None) -> str:
        """Such as "2019", or "2008 to 2025" for all years."""
        first, last = self.years[0], self.years[-1]
        return f"{first} to {last}" if year is None and first < last else str(year or first)

    def during(self, year: int | None) -> str:
        period = self.period(year)
        return f"in {self.competition} {'from' if ' ' in period else 'in'} {period}"

    def caveats(self, subjects: Collection[str], years: Collection[int] = ()) -> list[str]:
        """What a reader must know to reach the same figures for these subjects in these years, or in all."""
        last, notes = self.matches[-1], []
        if self.spans_new_year:
            notes.append("Years are calendar years.")
        if (not years or self.years[-1] in years) and (last.stage != "Final" or self.spans_new_year):
            notes.append(f"Matches after {long_date(last.dates[0])} are not counted.")
        if last.international and last.gender != "female" and "Afghanistan" not in self.sides_of:
            notes.append("Afghanistan's matches are not counted.")
        for day, involved in self._voided:
            if (not years or day.year in years) and involved.intersection(subjects):
                notes.append(f"The voided match of {long_date(day)} is not counted.")
        return notes

    def name(self, subject: str, years: Collection[int] = ()) -> str:
        """The subject as scorecards name it. Raises LeftOut for a player whom that would not identify."""
        if subject == EVERYONE:
            return "All bowlers"
        if self.is_team(subject):
            return self.teams.latest(subject, years) + self.teams.formerly(subject, years)
        if subject in self._ids_of_two_players:
            raise LeftOut("one registry id stands for two players")
        if self.people.is_shared(subject):
            raise LeftOut("several players in the competition have this name")
        return self.people.latest(subject)

    def known_as(self, subject: str, years: Collection[int] = ()) -> str:
        """The subject as followers of the game name it, such as "Jasprit Bumrah" for "JJ Bumrah"."""
        name = self.name(subject, years)
        return str(self._known_as["players"].get(name, name))

    def person_slug(self, key: str) -> str:
        return slug(f"{self.people.latest(key)} {key}")

    def ground(self, key: str, years: Collection[int] = ()) -> str:
        name, city = self.grounds.latest(key, years), self.cities.get(key)
        return name + self.grounds.formerly(key, years) + (f", {city}" if city and city not in name else "")

    def at(self, ground: str) -> str:
        """Such as "at Mohali" or "in Dubai"."""
        return str(self._known_as["grounds"].get(ground) or f"at {self.ground(ground)}")

    def _add(self, match: Match) -> None:
        self.matches.append(match)
        year = match.dates[0].year
        first, second = ({match.registry[name] for name in squad} for squad in match.squads.values())
        self._ids_of_two_players |= first & second
        ground = ground_key(match.venue, match.city) if match.venue else None
        if ground and match.venue:
            self.grounds.add(ground, ground_name(match.venue), year)
            self.cities[ground] = match.city or self.cities.get(ground, "")
        where = year, ground, _band(match)
        sides = [side_of(match, team) for team in match.squads]
        for (team, squad), side, opponent in zip(match.squads.items(), sides, reversed(sides), strict=True):
            self.teams.add(side.team, team, year)
            self.sides_of[side.team].append(side)
            if ground:
                self.sides_at[ground].append(side)
            if side.won is not None and match.innings:
                result = Entry(*where, int(side.batted_second), side.team, opponent.team, Count(int(side.won), 1))
                self._entries[RESULTS.activity][side.team].append(result)
            for name in squad:
                self.people.add(match.registry[name], name, year)
        self._add_balls(match, where)

    def _add_balls(self, match: Match, where: tuple[int, str | None, int | None]) -> None:
        batting, bowling, totals = (self._entries[rate.activity] for rate in (BATTING, BOWLING, RUN_RATE))
        for order, innings in enumerate(match.innings):
            team, opponent = team_key(innings.team), team_key(innings.opponent)
            duels: dict[tuple[str, str, Phase], list[Ball]] = defaultdict(list)
            phases: dict[Phase, list[Count]] = defaultdict(list)
            for ball in innings.balls:
                phase = PHASE_OF_OVER.get(ball.over, DEATH)
                duels[match.registry[ball.batter], match.registry[ball.bowler], phase].append(ball)
            for (batter, bowler, phase), balls in duels.items():
                scored, conceded, with_extras = _counts(balls)
                batted = Entry(*where, order, team, opponent, scored, phase, bowler)
                bowled = Entry(*where, order, opponent, team, conceded, phase)
                batting[batter].append(batted)
                batting[team].append(batted)
                bowling[bowler].append(bowled)
                bowling[EVERYONE].append(bowled)
                phases[phase].append(with_extras)
            totals[team] += [Entry(*where, order, team, opponent, added(phases[phase]), phase) for phase in phases]


def _counts(balls: list[Ball]) -> tuple[Count, Count, Count]:
    """What some balls count for the batter, for the bowler and for the batting team."""
    runs, conceded, with_extras, faced, legal, wickets, credited = map(sum, zip(*map(_FIGURES, balls), strict=True))
    return Count(runs, faced, credited), Count(conceded, legal, credited), Count(with_extras, legal, wickets)


def _band(match: Match) -> int | None:
    if len(match.innings) != 2 or match.outcome.method not in (None, "Awarded"):
        return None
    runs, target = match.innings[0].runs, match.innings[1].target
    return max(band for band in BANDS if band <= runs) if target in (None, runs + 1) else None


def _involved(match: Match) -> set[str]:
    """The subjects and the ground whose figures the match would change."""
    names = {name for innings in match.innings for name in (*innings.batting, *innings.conceded)}
    ground = ground_key(match.venue or "", match.city)
    return {EVERYONE, ground, *map(team_key, match.teams), *(match.registry[name] for name in names)}


def records_by_competition(matches: Iterable[Match], omitted: Omissions) -> list[Records]:
    """The matches must have been read with their balls."""
    competitions = defaultdict(list)
    for match in matches:
        with omitted.noting(match.id):
            name = _competition(match)
            competitions[name].append(match)
    found = [Records(name, competitions[name], omitted) for name in sorted(competitions)]
    return [records for records in found if records.matches]


def _competition(match: Match) -> str:
    if match.format != "T20" or match.balls_per_over != 6 or match.two_innings_a_side:
        raise LeftOut("cross-match questions are about T20 only, not IT20, 100-ball or longer matches")
    if any(name not in match.registry for squad in match.squads.values() for name in squad):
        raise LeftOut("cross-match questions need the registry of players, which YAML before 0.91 lacks")
    if match.international:
        return f"{kind_of_match(match)}s"
    if match.event is None:
        raise LeftOut("cross-match questions need the name of the competition")
    womens = "women's " if match.gender == "female" and "women" not in match.event.lower() else ""
    return f"the {womens}{match.event.removeprefix('The ')}"
