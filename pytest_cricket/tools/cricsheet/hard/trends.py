"""T4: a rate over several seasons, or in two stages of a career."""

from collections.abc import Sequence
from functools import partial

from pytest_cricket.tools.cricsheet.candidates import Candidates, Draft
from pytest_cricket.tools.cricsheet.hard.pages import CountPages, HardType
from pytest_cricket.tools.cricsheet.hard.phrasing import listed, rate_of, sentences
from pytest_cricket.tools.cricsheet.omissions import LeftOut
from pytest_cricket.tools.cricsheet.rates import BATTING, BOWLING, DEATH, POWERPLAY, RESULTS, Phase, Rate
from pytest_cricket.tools.cricsheet.records import Records
from pytest_cricket.tools.cricsheet.wording import slug

#: A player may have missed one season inside a trend.
_TREND_YEARS = 4
_STAGE_SEASONS = 3


def _trend(rate: Rate, phases: Sequence[Phase | None], records: Records, pages: CountPages) -> Candidates:
    def draft(player: str, phase: Phase | None, years: list[int]) -> Draft:
        if len(years) < _TREND_YEARS - 1:
            raise LeftOut("too few seasons (under 3)")
        page = pages.by_year(rate, player, phase)
        counts = {str(year): page.during(year) for year in years}
        title = rate_of(records, rate, player) + (f" in {phase}" if phase else "")
        question = (
            f"in {records.competition}, how did {title} evolve from {years[0]} to {years[-1]}? "
            "Give the figure for each season played."
        )
        answer = f"The {rate.name} was {listed([f'{rate.text(counts[year])} in {year}' for year in counts])}."
        facts = [rate.fact(count, year) for year, count in counts.items()]
        balls = min(count.whole for count in counts.values())
        return Draft(sentences(question), answer, facts, balls, [page], [player], years)

    for player in records.regulars(rate):
        played = records.split(rate, player, "year")
        for first in (year for year in played if year + _TREND_YEARS - 1 in played):
            years = [year for year in range(first, first + _TREND_YEARS) if year in played]
            for phase in phases:
                where = f"-{slug(phase.name)}" if phase else ""
                yield f"{slug(player)}{where}-{first}-{years[-1]}", partial(draft, player, phase, years)


def _two_stages(records: Records, pages: CountPages, rate: Rate, subject: str, years: Sequence[int]) -> Draft:
    """The first seasons of `years` against the last."""
    page = pages.by_year(rate, subject)
    stages = {
        f"{stage[0]} to {stage[-1]}": page.during(*stage) for stage in (years[:_STAGE_SEASONS], years[-_STAGE_SEASONS:])
    }
    (early, before), (late, after) = stages.items()
    rose, title = rate.is_higher(after, before), rate_of(records, rate, subject, years)
    if records.is_team(subject):
        periods = f"the three seasons from {early} and the three from {late}"
    else:
        who = "she" if records.matches[-1].gender == "female" else "he"
        did = "batted" if rate is BATTING else "bowled"
        periods = f"the first three seasons in which {who} {did} ({early}) and the latest three ({late})"
    question = f"in {records.competition}, how did {title} change between {periods}?"
    answer = (
        f"The {rate.name} {'rose' if rose else 'fell'} from {rate.text(before)} ({early}) "
        f"to {rate.text(after)} ({late})."
    )
    facts = [rate.fact(count, stage) for stage, count in stages.items()]
    asked = sentences(question, "Give one figure for each period.", rate.question_note)
    return Draft(asked, answer, facts, min(before.whole, after.whole), [page], [subject], years)


def _career_stages(records: Records, pages: CountPages) -> Candidates:
    for rate in (BATTING, BOWLING):
        for player in records.regulars(rate):
            if len(years := list(records.split(rate, player, "year"))) >= 2 * _STAGE_SEASONS:
                yield f"{slug(player)}-{rate.activity}", partial(_two_stages, records, pages, rate, player, years)


def _team_eras(records: Records, pages: CountPages) -> Candidates:
    for team in records.regulars(RESULTS):
        played = records.split(RESULTS, team, "year")
        for first in played:
            years = range(first, first + 2 * _STAGE_SEASONS)
            if all(year in played for year in years):
                yield f"{slug(team)}-{first}-{years[-1]}", partial(_two_stages, records, pages, RESULTS, team, years)


TYPES: dict[str, HardType] = {
    "economy_trend": partial(_trend, BOWLING, [POWERPLAY, DEATH]),
    "strike_rate_trend": partial(_trend, BATTING, [None]),
    "career_stages": _career_stages,
    "team_eras": _team_eras,
}
