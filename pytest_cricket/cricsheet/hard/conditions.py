"""T5: a player's or a team's rate in one state of the match, at one ground or against one kind of opponent."""

from collections.abc import Sequence
from functools import partial
from itertools import pairwise, product

from pytest_cricket.cricsheet.hard.asking import Family, listed, one_rate, rate_of
from pytest_cricket.cricsheet.hard.measures import BATTING, BOWLING, RESULTS, Measure, added
from pytest_cricket.cricsheet.hard.records import Records
from pytest_cricket.cricsheet.hard.sheets import RAIN, Sheets
from pytest_cricket.cricsheet.tiers.figures import POWERPLAY
from pytest_cricket.cricsheet.tiers.finding import Candidates, Finding
from pytest_cricket.cricsheet.wording import slug

#: Each takes in two or more of a page's rows.
_TOTALS = {"below 160": range(160), "of 160 or more": range(160, 1000), "of 180 or more": range(180, 1000)}
_PLAYERS = (BATTING, BOWLING)


def main_grounds(records: Records, measure: Measure, subject: str) -> list[str]:
    """Those with enough on record to be split further."""
    grounds = records.split(measure, subject, "ground")
    return [key for key, entries in grounds.items() if sum(entry.whole for entry in entries) >= 2 * measure.floor]


def _by_total(
    records: Records, sheets: Sheets, measure: Measure, subject: str, ground: str | None, innings: int, totals: str
) -> Finding:
    page = sheets.by_total(measure, subject, ground)
    count = page.total(lambda row: row[0] == innings and row[1] in _TOTALS[totals])
    doing = measure.roles[1] if innings else "defending"
    where = f" {records.at(ground)}" if ground else ""
    question = (
        f"{records.ledger.during(None)}, what was {rate_of(records, measure, subject)}{where} "
        f"when {doing} a first-innings total {totals}?"
    )
    return one_rate(measure, count, [question, RAIN], [page], [subject])


def _player_by_total(records: Records, sheets: Sheets) -> Candidates:
    for measure in _PLAYERS:
        for player, totals in product(records.regulars(measure), _TOTALS):
            ask = partial(_by_total, records, sheets, measure, player, None, 1, totals)
            yield f"{slug(player)}-{measure.activity}-{slug(totals)}", ask


def _team_by_total(records: Records, sheets: Sheets) -> Candidates:
    for team in records.regulars(RESULTS):
        for ground, innings, totals in product([None, *main_grounds(records, RESULTS, team)], (0, 1), _TOTALS):
            ask = partial(_by_total, records, sheets, RESULTS, team, ground, innings, totals)
            yield "-".join(map(slug, (team, ground or "anywhere", RESULTS.roles[innings], totals))), ask


def _player_at_ground(records: Records, sheets: Sheets) -> Candidates:
    def ask(measure: Measure, player: str, ground: str, innings: int) -> Finding:
        page = sheets.by_innings(measure, player, ground)
        count = page.total(lambda row: row[0] == innings and row[1] != POWERPLAY)
        question = (
            f"{records.ledger.during(None)}, what was {rate_of(records, measure, player)} after the powerplay "
            f"(overs 7 to 20) when {measure.roles[innings]} {records.at(ground)}?"
        )
        return one_rate(measure, count, [question], [page], [player])

    for measure in _PLAYERS:
        for player in records.regulars(measure):
            for ground, innings in product(main_grounds(records, measure, player), (0, 1)):
                key = "-".join(map(slug, (player, measure.activity, ground, measure.roles[innings])))
                yield key, partial(ask, measure, player, ground, innings)


def _against_play_off_teams(measures: Sequence[Measure], records: Records, sheets: Sheets) -> Candidates:
    """A team needs two seasons to meet them ten times."""
    play_offs = records.play_offs()

    def ask(measure: Measure, subject: str, years: Sequence[int]) -> Finding:
        pages = {year: sheets.by_opponent(measure, subject, year) for year in years}
        count = added(page.total(play_offs[year].__contains__) for year, page in pages.items())
        question = (
            f"in {records.ledger.competition} in {listed(list(map(str, years)))}, what was "
            f"{rate_of(records, measure, subject, years)} "
            "against the teams that reached the play-offs in the same season?"
        )
        lists = [sheets.play_offs(year, play_offs[year]) for year in years]
        note = "League and play-off matches both count."
        return one_rate(measure, count, [question, note], [*pages.values(), *lists], [subject], years)

    for measure in measures:
        for subject in records.regulars(measure):
            played = [year for year in records.split(measure, subject, "year") if year in play_offs]
            for years in pairwise(played) if measure is RESULTS else zip(played):
                key = "-".join([slug(subject), measure.activity, *map(str, years)])
                yield key, partial(ask, measure, subject, years)


FAMILIES: dict[str, Family] = {
    "player_by_total": _player_by_total,
    "player_at_ground": _player_at_ground,
    "player_v_play_off_teams": partial(_against_play_off_teams, _PLAYERS),
    "team_by_total": _team_by_total,
    "team_v_play_off_teams": partial(_against_play_off_teams, [RESULTS]),
}
