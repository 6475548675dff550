"""The pages of hard questions. They hold counts, and no rate or total. An answer is worked out from their rows."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from operator import attrgetter
from typing import Any, NamedTuple

from pytest_cricket.cricsheet.hard.measures import RESULTS, Count, Measure, added
from pytest_cricket.cricsheet.hard.records import BANDS, EVERYONE, Entry, Records
from pytest_cricket.cricsheet.tiers.figures import Phase
from pytest_cricket.cricsheet.tiers.pages import table
from pytest_cricket.cricsheet.wording import escape, slug

RAIN = "Matches in which rain changed the target are not counted."


class Sheet(NamedTuple):
    source: str
    text: str
    #: By the value of the field that the table is sorted by, or by a tuple of two.
    rows: Mapping[Any, Count]

    def total(self, wanted: Callable[[Any], bool] = lambda _: True) -> Count:
        return added(count for key, count in self.rows.items() if wanted(key))

    def during(self, *years: int) -> Count:
        return self.total(years.__contains__)


class Sheets:
    """Each depends only on the matches read."""

    def __init__(self, records: Records) -> None:
        self._records, self._ledger = records, records.ledger
        # Many questions share a page.
        self.by_year, self.by_opponent = cache(self._by_year), cache(self._by_opponent)
        self.by_innings, self.by_total = cache(self._by_innings), cache(self._by_total)

    def _by_year(self, measure: Measure, subject: str, phase: Phase | None = None) -> Sheet:
        entries = self._entries(measure, subject, "phase", phase)
        scope = (f" in {phase}", f"in {phase.name}") if phase else (" by year", "by year")
        return self._sheet(measure, subject, scope, entries, ["year"])

    def against(self, measure: Measure, batter: str, bowler: str) -> Sheet:
        scope = f" against {self._records.name(bowler)}", f"against {self._ledger.person_slug(bowler)}"
        return self._sheet(measure, batter, scope, self._entries(measure, batter, "bowler", bowler), ["year"])

    def _by_opponent(self, measure: Measure, subject: str, year: int) -> Sheet:
        entries = self._entries(measure, subject, "year", year)
        return self._sheet(measure, subject, (f" in {year}, by opponent", f"in {year}"), entries, ["opponent"], year)

    def _by_innings(self, measure: Measure, subject: str, ground: str | None) -> Sheet:
        """A player's rows are by innings and phase, and a team's by innings."""
        entries = self._entries(measure, subject, "ground", ground)
        fields = ["innings"] if measure is RESULTS else ["innings", "phase"]
        return self._sheet(measure, subject, self._at(ground, "by innings"), entries, fields)

    def _by_total(self, measure: Measure, subject: str, ground: str | None) -> Sheet:
        entries = self._entries(measure, subject, "ground", ground)
        entries = [entry for entry in entries if entry.band is not None and (entry.innings or measure is RESULTS)]
        return self._sheet(measure, subject, self._at(ground, "by first-innings total"), entries, ["innings", "band"])

    def play_offs(self, year: int, teams: Iterable[str]) -> Sheet:
        names = "".join(f"- {escape(name)}\n" for name in sorted(self._records.name(team, [year]) for team in teams))
        text = f"# Teams that reached the play-offs {escape(self._ledger.during(year))}\n\n{names}"
        return Sheet(f"{self._ledger.key}/seasons/{year}/play-offs", text, {})

    def _at(self, ground: str | None, order: str) -> tuple[str, str]:
        where = f" {self._records.at(ground)}" if ground else ""
        return f"{where}, {order}", f"{where} {order}"

    def _entries(self, measure: Measure, subject: str, field: str, value: object) -> list[Entry]:
        if value is None:
            return self._records.entries[measure][subject]
        return self._records.split(measure, subject, field).get(value, [])

    def _sheet(
        self,
        measure: Measure,
        subject: str,
        scope: tuple[str, str],
        entries: Iterable[Entry],
        fields: list[str],
        year: int | None = None,
    ) -> Sheet:
        """`scope` ends the title and the id."""
        ledger, years = self._ledger, [year] if year else []
        sums: dict[Any, list[int]] = defaultdict(lambda: [0, 0])
        key_of = attrgetter(*fields)
        for entry in entries:
            cell = sums[key_of(entry)]
            cell[0] += entry.part
            cell[1] += entry.whole
        rows = {key: Count(*sums[key]) for key in sorted(sums, key=_in_order)}
        lines = [
            [
                *(self._label(measure, *each, years) for each in zip(fields, _as_tuple(key), strict=True)),
                count.part,
                count.whole - count.part if measure is RESULTS else count.whole,
            ]
            for key, count in rows.items()
        ]
        header = [
            *(_HEADINGS[field] for field in fields),
            *(["Won", "Lost"] if measure is RESULTS else ["Runs", "Balls"]),
        ]
        notes = [f"Figures {ledger.during(year)}.", measure.legend, *([RAIN] if "band" in fields else [])]
        title = f"{self._records.name(subject, years)}: {measure.activity}{scope[0]}"
        note = " ".join([*notes, *ledger.caveats(self._records.involved(subject), years)])
        source = f"{ledger.key}/{self._folder(subject)}/{slug(f'{measure.activity} {scope[1]}')}"
        return Sheet(source, f"# {escape(title)}\n\n{escape(note)}\n\n{table(header, lines)}\n", rows)

    def _folder(self, subject: str) -> str:
        if subject == EVERYONE:
            return "league"
        return (
            f"teams/{slug(subject)}"
            if self._records.is_team(subject)
            else f"players/{self._ledger.person_slug(subject)}"
        )

    def _label(self, measure: Measure, field: str, value: Any, years: list[int]) -> str:
        match field:
            case "opponent":
                return self._records.name(value, years)
            case "innings":
                return measure.roles[value].capitalize()
            case "phase":
                return f"{value.first} to {value.last}"
            case "band":
                above = next((band for band in BANDS if band > value), None)
                return f"{value} or more" if above is None else f"{value} to {above - 1}" if value else f"Under {above}"
        return str(value)


_HEADINGS = {"year": "Year", "opponent": "Opponent", "innings": "When", "phase": "Overs", "band": "First-innings total"}


def _as_tuple(key: object) -> tuple[Any, ...]:
    return key if isinstance(key, tuple) else (key,)


def _in_order(key: object) -> list[Any]:
    return [part.first if isinstance(part, Phase) else part for part in _as_tuple(key)]
