"""T5: a win rate over the matches that meet a condition."""

from collections.abc import Iterable
from functools import partial

from pytest_cricket.core.records.question import Fact
from pytest_cricket.tools.cricsheet.candidates import Candidates, Draft, Page, each_year_and_all, years_of
from pytest_cricket.tools.cricsheet.lookup.pages import LookupType, Pages
from pytest_cricket.tools.cricsheet.rates import WIN_RATE, Count
from pytest_cricket.tools.cricsheet.records import Records
from pytest_cricket.tools.cricsheet.sides import CHASES, CHOSE_TO_FIELD, COLLAPSE, Condition, wins
from pytest_cricket.tools.cricsheet.wording import slug


def _win_rate(
    who: str, scope: str, condition: Condition, won: Count, page: Page, subject: str, year: int | None = None
) -> Draft:
    question = (
        f"{scope[0].upper()}{scope[1:]}, what was the win rate of {who} {condition.phrase}? "
        f"Give the percentage, the wins and the matches. {condition.note}"
    )
    answer = f"They won {won.part} of {won.whole} such matches, a win rate of {WIN_RATE.text(won)}."
    facts = [WIN_RATE.fact(won), Fact("wins", won.part, core=False), Fact("matches", won.whole, core=False)]
    return Draft(question, answer, facts, won.whole, [page], [subject], years_of(year))


def _fielding_at_venue(records: Records, pages: Pages) -> Candidates:
    def draft(ground: str, team: str | None) -> Draft:
        won = wins(
            side for side in records.sides_at[ground] if CHOSE_TO_FIELD.holds(side) and team in (None, side.team)
        )
        who = records.name(team) if team else "all teams together"
        scope = f"at {records.ground(ground)} {records.during(None)}"
        return _win_rate(who, scope, CHOSE_TO_FIELD, won, pages.ground(ground), ground)

    for ground, sides in records.sides_at.items():
        for team in (None, *sorted({side.team for side in sides if CHOSE_TO_FIELD.holds(side)})):
            yield f"{slug(team or 'all')}-{slug(ground)}", partial(draft, ground, team)


def _by_team(conditions: Iterable[Condition], records: Records, pages: Pages) -> Candidates:
    def draft(team: str, condition: Condition, year: int | None) -> Draft:
        who, won = records.name(team, years_of(year)), wins(filter(condition.holds, records.sides_of[team]), year)
        return _win_rate(who, records.during(year), condition, won, pages.team(team), team, year)

    for team, sides in records.sides_of.items():
        for condition in conditions:
            for year in each_year_and_all(side.year for side in sides if condition.holds(side)):
                yield f"{slug(team)}-{condition.key}-{year or 'all'}", partial(draft, team, condition, year)


TYPES: dict[str, LookupType] = {
    "win_rate_fielding": _fielding_at_venue,
    "win_rate_chasing": partial(_by_team, CHASES),
    "win_rate_after_collapse": partial(_by_team, [COLLAPSE]),
}
