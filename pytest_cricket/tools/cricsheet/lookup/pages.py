"""The pages of players, pairings, teams and grounds. Each depends only on the matches read."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache

from pytest_cricket.tools.cricsheet.candidates import Candidates, Page
from pytest_cricket.tools.cricsheet.rates import (
    DEATH,
    DECIDED_ONLY,
    ECONOMY,
    PHASES,
    RUN_RATE,
    STRIKE_RATE,
    WIN_RATE,
    Count,
    Phase,
    Rate,
)
from pytest_cricket.tools.cricsheet.records import Entry, Records, total
from pytest_cricket.tools.cricsheet.sides import BATTED_SECOND, CHASES, CHOSE_TO_FIELD, COLLAPSE, WON_TOSS, tosses, wins
from pytest_cricket.tools.cricsheet.wording import escape, slug, table


class Pages:
    def __init__(self, records: Records) -> None:
        self._records = records
        # Many questions share a page.
        self.player, self.comparison = cache(self._player), cache(self._comparison)
        self.team, self.ground = cache(self._team), cache(self._ground)

    def _page(self, path: str, title: str, subjects: Sequence[str], blocks: Iterable[str]) -> Page:
        records = self._records
        scope = " ".join([f"Figures {records.during(None)}, without super overs.", *records.caveats(subjects)])
        text = "\n\n".join([f"# {escape(title)}", escape(scope), *filter(None, blocks)])
        return Page(f"{records.key}/{path}", text + "\n")

    def _player(self, key: str) -> Page:
        records = self._records
        name, *others = records.people.used(key)
        blocks = [
            escape(f"Also listed as {' and '.join(others)}.") if others else "",
            _by_year("Batting", STRIKE_RATE, records.entries(STRIKE_RATE, key), None),
            _by_year(f"Bowling in {DEATH}", ECONOMY, records.entries(ECONOMY, key, "phase", DEATH), "Wickets"),
        ]
        return self._page(f"players/{records.person_slug(key)}", name, [key], blocks)

    def pairing(self, batter: str, bowler: str) -> Page:
        records = self._records
        title = f"{records.people.latest(batter)} batting against {records.people.latest(bowler)}"
        entries = records.entries(STRIKE_RATE, batter, "bowler", bowler)
        path = f"pairings/{records.person_slug(batter)}-v-{records.person_slug(bowler)}"
        return self._page(path, title, [batter, bowler], [_by_year("Head to head", STRIKE_RATE, entries, "Dismissals")])

    def _comparison(self, rate: Rate, phase: Phase, one: str, other: str) -> Page:
        records, wickets = self._records, "Wickets" if rate is ECONOMY else None
        title = f"{records.people.latest(one)} and {records.people.latest(other)}: {rate.activity} in {phase}"
        blocks = [
            _by_year(records.people.latest(key), rate, records.entries(rate, key, "phase", phase), wickets)
            for key in (one, other)
        ]
        path = f"comparisons/{records.person_slug(one)}-{records.person_slug(other)}-{slug(phase.name)}-{rate.activity}"
        return self._page(path, title, [one, other], blocks)

    def _team(self, key: str) -> Page:
        records = self._records
        blocks = [
            _by_year(f"Batting in {phase}", RUN_RATE, records.entries(RUN_RATE, key, "phase", phase), "Wickets lost")
            for phase in PHASES
        ]
        for condition in (*CHASES, COLLAPSE):
            chosen = list(filter(condition.holds, records.sides_of[key]))
            years = [*sorted({side.year for side in chosen if side.won is not None}), None]
            rows = [(year or "All", _won(wins(chosen, year))) for year in years]
            blocks.append(_section(f"Results {condition.phrase}", ["Year", "Matches won"], rows, condition.note))
        return self._page(f"teams/{slug(key)}", records.name(key), [key], blocks)

    def _ground(self, key: str) -> Page:
        records, sides = self._records, self._records.sides_at[key]
        by_year = {year: tosses(sides, year) for year in [*sorted({side.year for side in sides}), None]}
        toss_rows = [(year or "All", fielded.whole, fielded.part) for year, fielded in by_year.items()]
        toss_winners, chasers = wins(filter(WON_TOSS.holds, sides)), wins(filter(BATTED_SECOND.holds, sides))
        result_rows = [
            ("Toss winners", _won(toss_winners)),
            ("Toss losers", _won(toss_winners.for_opponents)),
            ("Toss winners who chose to field", _won(wins(filter(CHOSE_TO_FIELD.holds, sides)))),
            ("Teams batting first", _won(chasers.for_opponents)),
            ("Teams batting second", _won(chasers)),
        ]
        team_rows = []
        for team in sorted({side.team for side in sides}):
            own = [side for side in sides if side.team == team]
            team_rows.append(
                (records.teams.latest(team), _won(wins(own)), _won(wins(filter(CHOSE_TO_FIELD.holds, own))))
            )
        blocks = [
            _section("The toss", ["Year", "Tosses", "Chose to field"], toss_rows),
            _section("Results", ["Side", "Matches won"], result_rows, DECIDED_ONLY),
            _section("Results by team", ["Team", "Matches won", "Won after choosing to field"], team_rows),
        ]
        return self._page(f"venues/{slug(key)}", records.ground(key), [key], blocks)


LookupType = Callable[[Records, Pages], Candidates]


def _won(count: Count) -> str:
    return f"{count.part} of {count.whole}" + (f" ({WIN_RATE.text(count)})" if count.whole >= WIN_RATE.minimum else "")


def _by_year(title: str, rate: Rate, entries: list[Entry], wickets: str | None) -> str:
    """A section with a row for each year and one for all. `wickets` heads that column, if it is wanted."""
    if not entries:
        return ""
    rows = []
    for year in (*sorted({entry.year for entry in entries}), None):
        count = total(entry for entry in entries if year in (None, entry.year))
        figure = rate.text(count) if count.whole >= rate.minimum else "-"
        rows.append((year or "All", count.part, count.whole, *([count.wickets] if wickets else []), figure))
    return _section(title, ["Year", "Runs", "Balls", *([wickets] if wickets else []), rate.name.capitalize()], rows)


def _section(title: str, header: Sequence[str], rows: Iterable[Sequence[object]], note: str = "") -> str:
    return "\n\n".join(filter(None, [f"## {escape(title)}", note, table(header, rows)]))
