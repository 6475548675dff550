"""Everything that one competition's matches add up to."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from datetime import date

from pytest_cricket.cricsheet import consistency
from pytest_cricket.cricsheet.match import Innings, Match
from pytest_cricket.cricsheet.omissions import Omissions, Withheld
from pytest_cricket.cricsheet.tiers.figures import DEATH, PHASE_OF_OVER, POWERPLAY, Figures
from pytest_cricket.cricsheet.tiers.names import Names, ground_key, ground_name, team_key
from pytest_cricket.cricsheet.tiers.results import Side
from pytest_cricket.cricsheet.wording import kind_of_match, long_date, slug

#: Stopped and played again from the start. Nothing in the file tells it from an ordinary no-result.
_VOIDED = frozenset({"1473495"})
_SHORT_NAMES = {"the Indian Premier League": "ipl"}


class Ledger:
    """People are keyed by registry id, teams and grounds by their present names. A year is a calendar year."""

    def __init__(self, competition: str, matches: Iterable[Match], omitted: Omissions) -> None:
        #: Follows "in": "the Indian Premier League".
        self.competition = competition
        self.key = _SHORT_NAMES.get(competition) or slug(competition.removeprefix("the "))
        self.people, self.teams, self.grounds = Names(), Names(), Names()
        self.cities: dict[str, str] = {}
        self.batting: dict[str, Figures] = defaultdict(Figures)
        self.bowling: dict[str, Figures] = defaultdict(Figures)
        self.duels: dict[tuple[str, str], Figures] = defaultdict(Figures)
        self.team_batting: dict[str, Figures] = defaultdict(Figures)
        self.sides_of: dict[str, list[Side]] = defaultdict(list)
        self.sides_at: dict[str, list[Side]] = defaultdict(list)
        self._conflated: set[str] = set()
        self._voided: list[tuple[date, set[str]]] = []
        self.matches: list[Match] = []
        for match in sorted(matches, key=lambda match: (match.dates[0], match.id)):
            if match.id in _VOIDED:
                omitted.add("voided and played again, so it counts towards no record", match.id)
                self._voided.append((match.dates[0], _involved(match)))
            else:
                self._add(match)
        self.years = sorted({match.dates[0].year for match in self.matches})
        self.spans_new_year = any(match.dates[0].month in (1, 12) for match in self.matches)

    def label(self, year: int | None) -> str:
        """Such as "2019" or "2008 to 2025"."""
        first, last = self.years[0], self.years[-1]
        return f"{first} to {last}" if year is None and first < last else str(year or first)

    def during(self, year: int | None) -> str:
        label = self.label(year)
        return f"in {self.competition} {'from' if ' ' in label else 'in'} {label}"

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

    def person(self, key: str) -> str:
        """The name to ask about."""
        if key in self._conflated:
            raise Withheld("one registry id stands for two players")
        if self.people.is_shared(key):
            raise Withheld("several players in the competition have this name")
        return self.people.latest(key)

    def person_slug(self, key: str) -> str:
        return slug(f"{self.people.latest(key)} {key}")

    def team(self, key: str, years: Collection[int] = ()) -> str:
        return self.teams.latest(key, years) + self.teams.formerly(key, years)

    def ground(self, key: str, years: Collection[int] = ()) -> str:
        name, city = self.grounds.latest(key, years), self.cities.get(key)
        return name + self.grounds.formerly(key, years) + (f", {city}" if city and city not in name else "")

    def _add(self, match: Match) -> None:
        self.matches.append(match)
        year = match.dates[0].year
        first, second = ({match.registry[name] for name in squad} for squad in match.squads.values())
        self._conflated |= first & second
        ground = ground_key(match.venue, match.city) if match.venue else None
        if ground and match.venue:
            self.grounds.add(ground, ground_name(match.venue), year)
            self.cities[ground] = match.city or self.cities.get(ground, "")
        for team, squad in match.squads.items():
            side = _side(match, team)
            self.teams.add(side.team, team, year)
            self.sides_of[side.team].append(side)
            if ground:
                self.sides_at[ground].append(side)
            for name in squad:
                self.people.add(match.registry[name], name, year)
        for innings in match.innings:
            self._add_innings(match, innings)

    def _add_innings(self, match: Match, innings: Innings) -> None:
        year, team = match.dates[0].year, self.team_batting[team_key(innings.team)]
        for ball in innings.balls:
            cell = year, PHASE_OF_OVER.get(ball.over, DEATH)
            batter, bowler = match.registry[ball.batter], match.registry[ball.bowler]
            team.cells[cell].add(ball.legal, ball.total, ball.wickets)
            self.batting[batter].cells[cell].add(ball.faced, ball.runs, 0)
            self.bowling[bowler].cells[cell].add(ball.legal, ball.conceded, ball.credited)
            self.duels[batter, bowler].cells[cell].add(ball.faced, ball.runs, ball.credited)


def _involved(match: Match) -> set[str]:
    names = {name for innings in match.innings for name in (*innings.batting, *innings.conceded)}
    return {*map(team_key, match.teams), ground_key(match.venue or "", match.city), *(match.registry[n] for n in names)}


def _side(match: Match, team: str) -> Side:
    toss, outcome = match.toss, match.outcome
    won_toss = toss and toss.contested and toss.winner == team and not consistency.toss_is_contradicted(match)
    decided = outcome.winner is not None and not consistency.winner_is_contradicted(match)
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


def build_ledgers(matches: Iterable[Match], omitted: Omissions) -> list[Ledger]:
    """One for each competition. The matches must have been read with their balls."""
    competitions = defaultdict(list)
    for match in matches:
        with omitted.noting(match.id):
            name = _competition(match)
            competitions[name].append(match)
    ledgers = [Ledger(name, competitions[name], omitted) for name in sorted(competitions)]
    return [ledger for ledger in ledgers if ledger.matches]


def _competition(match: Match) -> str:
    if match.format != "T20" or match.balls_per_over != 6 or match.two_innings_a_side:
        raise Withheld("cross-match questions are about T20 only, not IT20, 100-ball or longer matches")
    if any(name not in match.registry for squad in match.squads.values() for name in squad):
        raise Withheld("cross-match questions need the registry of players, which YAML before 0.91 lacks")
    if match.international:
        return f"{kind_of_match(match)}s"
    if match.event is None:
        raise Withheld("cross-match questions need the name of the competition")
    womens = "women's " if match.gender == "female" and "women" not in match.event.lower() else ""
    return f"the {womens}{match.event.removeprefix('The ')}"
