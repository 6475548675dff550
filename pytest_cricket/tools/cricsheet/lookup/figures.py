"""Questions that ask for a figure.

T3 joins two or more entities, T4 follows a rate from one season to the next, and T5 asks for a win rate over the
matches that meet a condition.
"""

from collections.abc import Iterable
from functools import partial
from itertools import pairwise

from pytest_cricket.core.records.question import Fact
from pytest_cricket.core.text import plural
from pytest_cricket.tools.cricsheet.candidates import Candidates, Draft, Page, each_year_and_all, years_of
from pytest_cricket.tools.cricsheet.lookup.pages import LookupType, Pages
from pytest_cricket.tools.cricsheet.rates import (
    DEATH,
    DECIDED_ONLY,
    ECONOMY,
    PHASES,
    POWERPLAY,
    RUN_RATE,
    STRIKE_RATE,
    WIN_RATE,
    Count,
    Phase,
    Rate,
)
from pytest_cricket.tools.cricsheet.records import Records, total
from pytest_cricket.tools.cricsheet.sides import CHASES, CHOSE_TO_FIELD, COLLAPSE, Condition, tosses, wins
from pytest_cricket.tools.cricsheet.wording import slug


def _batter_v_bowler(records: Records, pages: Pages) -> Candidates:
    def draft(batter: str, bowler: str) -> Draft:
        runs, balls, dismissals = count = total(records.entries(STRIKE_RATE, batter, "bowler", bowler))
        STRIKE_RATE.require_enough(count)
        batter_name, bowler_name = records.name(batter), records.name(bowler)
        question = (
            f"How many runs did {batter_name} score off {bowler_name} {records.during(None)}, from how many balls, "
            "and with how many dismissals? Wides are not balls faced, and run-outs are not the bowler's dismissals."
        )
        answer = (
            f"{batter_name} scored {plural(runs, 'run')} from {balls} balls off {bowler_name}, "
            f"with {plural(dismissals, 'dismissal')}."
        )
        facts = [Fact("runs", runs), Fact("balls", balls, core=False), Fact("dismissals", dismissals)]
        return Draft(question, answer, facts, balls, [pages.pairing(batter, bowler)], [batter, bowler])

    for batter in records.subjects(STRIKE_RATE):
        for bowler in records.split(STRIKE_RATE, batter, "bowler"):
            yield f"{slug(batter)}-{slug(bowler)}", partial(draft, batter, bowler)


def _team_in_phase(records: Records, pages: Pages) -> Candidates:
    def draft(team: str, phase: Phase, year: int) -> Draft:
        count = records.count(RUN_RATE, team, year, phase)
        question = (
            f"At what run rate did {records.name(team, [year])} score in {phase} {records.during(year)}, "
            "and how many wickets did they lose in those overs?"
        )
        answer = (
            f"{records.teams.latest(team, [year])} scored at a run rate of {RUN_RATE.text(count)} "
            f"and lost {plural(count.wickets, 'wicket')}."
        )
        facts = [RUN_RATE.fact(count), Fact("wickets", count.wickets, core=False)]
        return Draft(question, answer, facts, count.whole, [pages.team(team)], [team], [year])

    for team in records.subjects(RUN_RATE):
        for phase in PHASES:
            for year in records.years_played(RUN_RATE, team, phase):
                yield f"{slug(team)}-{slug(phase.name)}-{year}", partial(draft, team, phase, year)


def _toss_at_venue(records: Records, pages: Pages) -> Candidates:
    def draft(ground: str, year: int | None) -> Draft:
        fielded = tosses(records.sides_at[ground], year)
        WIN_RATE.require_enough(fielded)
        question = (
            f"How many times did the toss winner choose to field at {records.ground(ground, years_of(year))} "
            f"{records.during(year)}, and out of how many tosses? "
            "Matches abandoned without a ball bowled are not counted."
        )
        answer = f"The toss winner chose to field {plural(fielded.part, 'time')} out of {fielded.whole} tosses."
        facts = [Fact("chose to field", fielded.part), Fact("tosses", fielded.whole, core=False)]
        return Draft(question, answer, facts, fielded.whole, [pages.ground(ground)], [ground], years_of(year))

    for ground, sides in records.sides_at.items():
        for year in each_year_and_all(side.year for side in sides):
            yield f"{slug(ground)}-{year or 'all'}", partial(draft, ground, year)


def _team_at_venue(records: Records, pages: Pages) -> Candidates:
    def draft(team: str, ground: str) -> Draft:
        won = wins(side for side in records.sides_at[ground] if side.team == team)
        WIN_RATE.require_enough(won)
        question = (
            f"How many matches did {records.name(team)} win at {records.ground(ground)} {records.during(None)}, "
            f"and out of how many? {DECIDED_ONLY}"
        )
        answer = f"{records.teams.latest(team)} won {won.part} of {won.whole} matches there."
        facts = [Fact("wins", won.part), Fact("matches", won.whole, core=False)]
        return Draft(question, answer, facts, won.whole, [pages.ground(ground)], [ground])

    for ground, sides in records.sides_at.items():
        for team in sorted({side.team for side in sides}):
            yield f"{slug(team)}-{slug(ground)}", partial(draft, team, ground)


def _changes(rate: Rate, phase: Phase | None, title: str, records: Records, pages: Pages) -> Candidates:
    """`title` is what the question calls the rate."""

    def draft(subject: str, years: tuple[int, int]) -> Draft:
        early, late = years
        before, after = (records.count(rate, subject, year, phase) for year in years)
        direction = "fell" if rate.is_higher(before, after) else "rose"
        where = f" in {phase}" if phase else ""
        question = (
            f"In {records.competition}, how did the {title} of {records.name(subject, years)}{where} change "
            f"from {early} to {late}? Give the figure for each year."
        )
        answer = f"The {rate.name} {direction} from {rate.text(before)} in {early} to {rate.text(after)} in {late}."
        facts = [rate.fact(before, str(early)), rate.fact(after, str(late))]
        page = pages.team(subject) if records.is_team(subject) else pages.player(subject)
        return Draft(question, answer, facts, min(before.whole, after.whole), [page], [subject], years)

    for subject in records.subjects(rate):
        for years in pairwise(records.years_played(rate, subject, phase)):
            yield f"{slug(subject)}-{years[0]}-{years[1]}", partial(draft, subject, years)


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


T3: dict[str, LookupType] = {
    "batter_v_bowler": _batter_v_bowler,
    "team_in_phase": _team_in_phase,
    "toss_at_venue": _toss_at_venue,
    "team_at_venue": _team_at_venue,
}
T4: dict[str, LookupType] = {
    "death_economy_change": partial(_changes, ECONOMY, DEATH, "economy rate"),
    "strike_rate_change": partial(_changes, STRIKE_RATE, None, "batting strike rate"),
    "powerplay_change": partial(_changes, RUN_RATE, POWERPLAY, "batting run rate"),
}
T5: dict[str, LookupType] = {
    "win_rate_fielding": _fielding_at_venue,
    "win_rate_chasing": partial(_by_team, CHASES),
    "win_rate_after_collapse": partial(_by_team, [COLLAPSE]),
}
