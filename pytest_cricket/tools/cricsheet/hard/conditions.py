"""T5: a player's or a team's rate in one state of the match, at one ground or against one kind of opponent."""

from collections.abc import Sequence
from functools import partial
from itertools import pairwise, product

from pytest_cricket.tools.cricsheet.candidates import Candidates, Draft
from pytest_cricket.tools.cricsheet.hard.pages import RAIN, CountPages, HardType
from pytest_cricket.tools.cricsheet.hard.phrasing import listed, one_rate, rate_of
from pytest_cricket.tools.cricsheet.rates import BATTING, BOWLING, POWERPLAY, RESULTS, Rate, added
from pytest_cricket.tools.cricsheet.records import Records, total
from pytest_cricket.tools.cricsheet.wording import slug

#: Each range spans two or more rows of a page, so the rows have to be added.
_TOTALS = {"below 160": range(160), "of 160 or more": range(160, 1000), "of 180 or more": range(180, 1000)}
_PLAYERS = (BATTING, BOWLING)


def main_grounds(records: Records, rate: Rate, subject: str) -> list[str]:
    """The grounds at which the subject has played enough for the record to be split in two."""
    grounds = records.split(rate, subject, "ground")
    return [key for key, entries in grounds.items() if total(entries).whole >= 2 * rate.minimum]


def _by_total(
    records: Records, pages: CountPages, rate: Rate, subject: str, ground: str | None, innings: int, totals: str
) -> Draft:
    page = pages.by_total(rate, subject, ground)
    count = page.total(lambda row: row[0] == innings and row[1] in _TOTALS[totals])
    doing = rate.roles[1] if innings else "defending"
    where = f" {records.at(ground)}" if ground else ""
    question = (
        f"{records.during(None)}, what was {rate_of(records, rate, subject)}{where} "
        f"when {doing} a first-innings total {totals}?"
    )
    return one_rate(rate, count, question, [page], [subject], note=RAIN)


def _player_by_total(records: Records, pages: CountPages) -> Candidates:
    for rate in _PLAYERS:
        for player, totals in product(records.regulars(rate), _TOTALS):
            draft = partial(_by_total, records, pages, rate, player, None, 1, totals)
            yield f"{slug(player)}-{rate.activity}-{slug(totals)}", draft


def _team_by_total(records: Records, pages: CountPages) -> Candidates:
    for team in records.regulars(RESULTS):
        for ground, innings, totals in product([None, *main_grounds(records, RESULTS, team)], (0, 1), _TOTALS):
            draft = partial(_by_total, records, pages, RESULTS, team, ground, innings, totals)
            yield "-".join(map(slug, (team, ground or "anywhere", RESULTS.roles[innings], totals))), draft


def _player_at_ground(records: Records, pages: CountPages) -> Candidates:
    def draft(rate: Rate, player: str, ground: str, innings: int) -> Draft:
        page = pages.by_innings(rate, player, ground)
        count = page.total(lambda row: row[0] == innings and row[1] != POWERPLAY)
        question = (
            f"{records.during(None)}, what was {rate_of(records, rate, player)} after the powerplay "
            f"(overs 7 to 20) when {rate.roles[innings]} {records.at(ground)}?"
        )
        return one_rate(rate, count, question, [page], [player])

    for rate in _PLAYERS:
        for player in records.regulars(rate):
            for ground, innings in product(main_grounds(records, rate, player), (0, 1)):
                key = "-".join(map(slug, (player, rate.activity, ground, rate.roles[innings])))
                yield key, partial(draft, rate, player, ground, innings)


def _against_play_off_teams(rates: Sequence[Rate], records: Records, pages: CountPages) -> Candidates:
    """A team is asked about two seasons, since in one it does not meet the play-off teams often enough."""
    play_offs = records.play_offs()

    def draft(rate: Rate, subject: str, years: Sequence[int]) -> Draft:
        used = {year: pages.by_opponent(rate, subject, year) for year in years}
        count = added(page.total(play_offs[year].__contains__) for year, page in used.items())
        question = (
            f"in {records.competition} in {listed(list(map(str, years)))}, what was "
            f"{rate_of(records, rate, subject, years)} "
            "against the teams that reached the play-offs in the same season?"
        )
        lists = [pages.play_offs(year, play_offs[year]) for year in years]
        note = "League and play-off matches both count."
        return one_rate(rate, count, question, [*used.values(), *lists], [subject], years, note)

    for rate in rates:
        for subject in records.regulars(rate):
            played = [year for year in records.split(rate, subject, "year") if year in play_offs]
            for years in pairwise(played) if rate is RESULTS else zip(played):
                key = "-".join([slug(subject), rate.activity, *map(str, years)])
                yield key, partial(draft, rate, subject, years)


TYPES: dict[str, HardType] = {
    "player_by_total": _player_by_total,
    "player_at_ground": _player_at_ground,
    "player_v_play_off_teams": partial(_against_play_off_teams, _PLAYERS),
    "team_by_total": _team_by_total,
    "team_v_play_off_teams": partial(_against_play_off_teams, [RESULTS]),
}
