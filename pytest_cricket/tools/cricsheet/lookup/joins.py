"""T3: questions that join two or more entities."""

from functools import partial

from pytest_cricket.core.records.question import Fact
from pytest_cricket.core.text import plural
from pytest_cricket.tools.cricsheet.candidates import Candidates, Draft, each_year_and_all, years_of
from pytest_cricket.tools.cricsheet.lookup.pages import LookupType, Pages
from pytest_cricket.tools.cricsheet.rates import DECIDED_ONLY, PHASES, RUN_RATE, STRIKE_RATE, WIN_RATE, Phase
from pytest_cricket.tools.cricsheet.records import Records, total
from pytest_cricket.tools.cricsheet.sides import tosses, wins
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


TYPES: dict[str, LookupType] = {
    "batter_v_bowler": _batter_v_bowler,
    "team_in_phase": _team_in_phase,
    "toss_at_venue": _toss_at_venue,
    "team_at_venue": _team_at_venue,
}
