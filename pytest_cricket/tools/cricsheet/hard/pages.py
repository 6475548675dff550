"""The pages of hard questions. They hold counts, and no rate or total. An answer is worked out from their rows."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from operator import attrgetter
from typing import Any

from pytest_cricket.tools.cricsheet.candidates import Candidates, Page, years_of
from pytest_cricket.tools.cricsheet.rates import BATTING, RESULTS, Count, Phase, Rate, added
from pytest_cricket.tools.cricsheet.records import BANDS, EVERYONE, Entry, Records, total
from pytest_cricket.tools.cricsheet.wording import escape, slug, table

RAIN = "Matches in which rain changed the target are not counted."
_HEADINGS = {"year": "Year", "opponent": "Opponent", "innings": "When", "phase": "Overs", "band": "First-innings total"}


@dataclass(frozen=True, slots=True)
class CountPage(Page):
    #: By the value of the field that the table is sorted by, or by a tuple of two.
    rows: Mapping[Any, Count]

    def total(self, wanted: Callable[[Any], bool] = lambda _: True) -> Count:
        return added(count for key, count in self.rows.items() if wanted(key))

    def during(self, *years: int) -> Count:
        return self.total(years.__contains__)


class CountPages:
    """Each page depends only on the matches read, and not on the questions that use it."""

    def __init__(self, records: Records) -> None:
        self._records = records
        # Many questions share a page.
        self.by_year, self.by_opponent = cache(self._by_year), cache(self._by_opponent)
        self.by_innings, self.by_total = cache(self._by_innings), cache(self._by_total)

    def _by_year(self, rate: Rate, subject: str, phase: Phase | None = None) -> CountPage:
        entries = self._records.entries(rate, subject, "phase", phase)
        scope = (f" in {phase}", f"in {phase.name}") if phase else (" by year", "by year")
        return self._page(rate, subject, scope, entries, ["year"])

    def against(self, batter: str, bowler: str) -> CountPage:
        scope = f" against {self._records.known_as(bowler)}", f"against {self._records.person_slug(bowler)}"
        return self._page(BATTING, batter, scope, self._records.entries(BATTING, batter, "bowler", bowler), ["year"])

    def _by_opponent(self, rate: Rate, subject: str, year: int) -> CountPage:
        entries = self._records.entries(rate, subject, "year", year)
        return self._page(rate, subject, (f" in {year}, by opponent", f"in {year}"), entries, ["opponent"], year)

    def _by_innings(self, rate: Rate, subject: str, ground: str | None) -> CountPage:
        """A player's rows are by innings and phase, and a team's by innings."""
        entries = self._records.entries(rate, subject, "ground", ground)
        fields = ["innings"] if rate is RESULTS else ["innings", "phase"]
        return self._page(rate, subject, self._at(ground, "by innings"), entries, fields)

    def _by_total(self, rate: Rate, subject: str, ground: str | None) -> CountPage:
        entries = self._records.entries(rate, subject, "ground", ground)
        entries = [entry for entry in entries if entry.band is not None and (entry.innings or rate is RESULTS)]
        return self._page(rate, subject, self._at(ground, "by first-innings total"), entries, ["innings", "band"])

    def play_offs(self, year: int, teams: Iterable[str]) -> Page:
        ordered = sorted(self._records.known_as(team, [year]) for team in teams)
        names = "".join(f"- {escape(name)}\n" for name in ordered)
        text = f"# Teams that reached the play-offs {escape(self._records.during(year))}\n\n{names}"
        return Page(f"{self._records.key}/seasons/{year}/play-offs", text)

    def _at(self, ground: str | None, order: str) -> tuple[str, str]:
        where = f" {self._records.at(ground)}" if ground else ""
        return f"{where}, {order}", f"{where} {order}"

    def _page(
        self,
        rate: Rate,
        subject: str,
        scope: tuple[str, str],
        entries: Iterable[Entry],
        fields: list[str],
        year: int | None = None,
    ) -> CountPage:
        """`scope` is the end of the page's title, and the end of its id."""
        records, years = self._records, years_of(year)
        groups = defaultdict(list)
        key_of = attrgetter(*fields)
        for entry in entries:
            groups[key_of(entry)].append(entry)
        rows = {key: total(groups[key]) for key in sorted(groups)}
        lines = []
        for key, count in rows.items():
            values = zip(fields, key if len(fields) > 1 else [key], strict=True)
            labels = [self._label(rate, field, value, years) for field, value in values]
            lines.append([*labels, count.part, count.for_opponents.part if rate is RESULTS else count.whole])
        header = [*(_HEADINGS[field] for field in fields), *(["Won", "Lost"] if rate is RESULTS else ["Runs", "Balls"])]
        notes = [f"Figures {records.during(year)}.", rate.page_note, *([RAIN] if "band" in fields else [])]
        title = f"{records.known_as(subject, years)}: {rate.activity}{scope[0]}"
        note = " ".join([*notes, *records.caveats([subject], years)])
        source = f"{records.key}/{self._folder(subject)}/{slug(f'{rate.activity} {scope[1]}')}"
        return CountPage(source, f"# {escape(title)}\n\n{escape(note)}\n\n{table(header, lines)}\n", rows)

    def _folder(self, subject: str) -> str:
        if subject == EVERYONE:
            return "league"
        if self._records.is_team(subject):
            return f"teams/{slug(subject)}"
        return f"players/{self._records.person_slug(subject)}"

    def _label(self, rate: Rate, field: str, value: Any, years: tuple[int, ...]) -> str:
        match field:
            case "opponent":
                return self._records.known_as(value, years)
            case "innings":
                return rate.roles[value].capitalize()
            case "phase":
                return f"{value.first} to {value.last}"
            case "band":
                above = next((band for band in BANDS if band > value), None)
                return f"{value} or more" if above is None else f"{value} to {above - 1}" if value else f"Under {above}"
        return str(value)


HardType = Callable[[Records, CountPages], Candidates]
