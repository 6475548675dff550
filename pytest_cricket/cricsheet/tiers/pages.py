"""The canonical pages of players, pairings, teams and grounds. Each depends only on the matches read."""

from collections.abc import Iterable, Sequence
from functools import cache
from typing import NamedTuple

from pytest_cricket.cricsheet.tiers import results
from pytest_cricket.cricsheet.tiers.figures import DEATH, ECONOMY, PHASES, RUN_RATE, STRIKE_RATE, Figures, Phase, Rate
from pytest_cricket.cricsheet.tiers.ledger import Ledger
from pytest_cricket.cricsheet.tiers.results import record, tosses
from pytest_cricket.cricsheet.wording import escape, slug


class Page(NamedTuple):
    source: str
    text: str


class Contest(NamedTuple):
    """What two players are compared on."""

    #: "bowling" or "batting".
    skill: str
    phase: Phase
    rate: Rate

    def figures(self, ledger: Ledger) -> dict[str, Figures]:
        return ledger.bowling if self.skill == "bowling" else ledger.batting


class Pages:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        # Many questions share a page.
        self.player, self.pairing, self.comparison = cache(self._player), cache(self._pairing), cache(self._comparison)
        self.team, self.ground = cache(self._team), cache(self._ground)

    def _page(self, path: str, title: str, subjects: Sequence[str], blocks: Iterable[str]) -> Page:
        ledger = self._ledger
        scope = " ".join([f"Figures {ledger.during(None)}, without super overs.", *ledger.caveats(subjects)])
        text = "\n\n".join([f"# {escape(title)}", escape(scope), *filter(None, blocks)])
        return Page(f"{ledger.key}/{path}", text + "\n")

    def _player(self, key: str) -> Page:
        ledger = self._ledger
        name, *others = ledger.people.used(key)
        blocks = [
            escape(f"Also listed as {' and '.join(others)}.") if others else "",
            _by_year("Batting", ledger.batting.get(key), None, STRIKE_RATE, None),
            _by_year(f"Bowling in {DEATH}", ledger.bowling.get(key), DEATH, ECONOMY, "Wickets"),
        ]
        return self._page(f"players/{ledger.person_slug(key)}", name, [key], blocks)

    def _pairing(self, batter: str, bowler: str) -> Page:
        ledger = self._ledger
        title = f"{ledger.people.latest(batter)} batting against {ledger.people.latest(bowler)}"
        table = _by_year("Head to head", ledger.duels[batter, bowler], None, STRIKE_RATE, "Dismissals")
        path = f"pairings/{ledger.person_slug(batter)}-v-{ledger.person_slug(bowler)}"
        return self._page(path, title, [batter, bowler], [table])

    def _comparison(self, contest: Contest, one: str, other: str) -> Page:
        ledger, (skill, phase, rate) = self._ledger, contest
        figures, wickets = contest.figures(ledger), "Wickets" if skill == "bowling" else None
        title = f"{ledger.people.latest(one)} and {ledger.people.latest(other)}: {skill} in {phase}"
        blocks = [_by_year(ledger.people.latest(key), figures[key], phase, rate, wickets) for key in (one, other)]
        path = f"comparisons/{ledger.person_slug(one)}-{ledger.person_slug(other)}-{slug(phase.name)}-{skill}"
        return self._page(path, title, [one, other], blocks)

    def _team(self, key: str) -> Page:
        ledger, sides = self._ledger, self._ledger.sides_of[key]
        batting = ledger.team_batting.get(key)
        blocks = [_by_year(f"Batting in {phase}", batting, phase, RUN_RATE, "Wickets lost") for phase in PHASES]
        for condition in (*results.CHASES, results.COLLAPSE):
            chosen = list(filter(condition.holds, sides))
            years = [*sorted({side.year for side in chosen if side.won is not None}), None]
            rows = [(year or "All", record(chosen, year)) for year in years]
            blocks.append(_section(f"Results {condition.phrase}", ["Year", "Matches won"], rows, condition.note))
        return self._page(f"teams/{slug(key)}", ledger.team(key), [key], blocks)

    def _ground(self, key: str) -> Page:
        ledger, sides = self._ledger, self._ledger.sides_at[key]
        years = [*sorted({side.year for side in sides}), None]
        toss_rows = [(year or "All", *reversed(tosses(sides, year))) for year in years]
        toss_winners = record(filter(results.WON_TOSS.holds, sides))
        chasers = record(filter(results.BATTED_SECOND.holds, sides))
        result_rows = [
            ("Toss winners", toss_winners),
            ("Toss losers", toss_winners.opponents),
            ("Toss winners who chose to field", record(filter(results.CHOSE_TO_FIELD.holds, sides))),
            ("Teams batting first", chasers.opponents),
            ("Teams batting second", chasers),
        ]
        team_rows = []
        for team in sorted({side.team for side in sides}):
            own = [side for side in sides if side.team == team]
            team_rows.append(
                (ledger.teams.latest(team), record(own), record(filter(results.CHOSE_TO_FIELD.holds, own)))
            )
        blocks = [
            _section("The toss", ["Year", "Tosses", "Chose to field"], toss_rows),
            _section("Results", ["Side", "Matches won"], result_rows, results.DECIDED_ONLY),
            _section("Results by team", ["Team", "Matches won", "Won after choosing to field"], team_rows),
        ]
        return self._page(f"venues/{slug(key)}", ledger.ground(key), [key], blocks)


def _by_year(title: str, figures: Figures | None, phase: Phase | None, rate: Rate, wickets: str | None) -> str:
    """`wickets` heads that column, if it is wanted."""
    if figures is None or not figures.years(phase):
        return ""
    rows = []
    for year in (*figures.years(phase), None):
        tally = figures.of(year, phase)
        rows.append((year or "All", tally.runs, tally.balls, *([tally.wickets] if wickets else []), rate.text(tally)))
    return _section(title, ["Year", "Runs", "Balls", *([wickets] if wickets else []), rate.name.capitalize()], rows)


def _section(title: str, header: Sequence[str], rows: Iterable[Sequence[object]], note: str = "") -> str:
    return "\n\n".join(filter(None, [f"## {escape(title)}", note, table(header, rows)]))


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = ["| " + " | ".join(escape(str(cell)) for cell in row) + " |" for row in (header, *rows)]
    lines.insert(1, "|---" * len(header) + "|")
    return "\n".join(lines)
