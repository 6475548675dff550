"""T4: a rate over several seasons, or in two stages of a career."""

from collections.abc import Sequence
from functools import partial

from pytest_cricket.cricsheet.hard.asking import Family, finding, listed, rate_of
from pytest_cricket.cricsheet.hard.measures import BATTING, BOWLING, RESULTS, Measure
from pytest_cricket.cricsheet.hard.records import Records
from pytest_cricket.cricsheet.hard.sheets import Sheets
from pytest_cricket.cricsheet.omissions import Withheld
from pytest_cricket.cricsheet.tiers.figures import DEATH, POWERPLAY, Phase
from pytest_cricket.cricsheet.tiers.finding import Candidates, Finding
from pytest_cricket.cricsheet.wording import slug

#: The years that a trend spans. One inside it may have been missed.
_SPAN = 4
#: The seasons in a stage.
_STAGE = 3


def _trend(measure: Measure, phases: Sequence[Phase | None], records: Records, sheets: Sheets) -> Candidates:
    def ask(player: str, phase: Phase | None, years: list[int]) -> Finding:
        if len(years) < _SPAN - 1:
            raise Withheld("too few seasons (under 3)")
        page = sheets.by_year(measure, player, phase)
        counts = {str(year): page.during(year) for year in years}
        rate = rate_of(records, measure, player) + (f" in {phase}" if phase else "")
        question = (
            f"in {records.ledger.competition}, how did {rate} evolve from {years[0]} to {years[-1]}? "
            "Give the figure for each season played."
        )
        answer = f"The {measure.name} was {listed([f'{measure.text(counts[year])} in {year}' for year in counts])}."
        facts = [measure.fact(count, year) for year, count in counts.items()]
        return finding([question], answer, facts, list(counts.values()), [page], [player], years)

    for player in records.regulars(measure):
        played = records.split(measure, player, "year")
        for first in (year for year in played if year + _SPAN - 1 in played):
            years = [year for year in range(first, first + _SPAN) if year in played]
            for phase in phases:
                where = f"-{slug(phase.name)}" if phase else ""
                yield f"{slug(player)}{where}-{first}-{years[-1]}", partial(ask, player, phase, years)


def _two_stages(records: Records, sheets: Sheets, measure: Measure, subject: str, years: Sequence[int]) -> Finding:
    """The first seasons of `years` against the last."""
    page = sheets.by_year(measure, subject)
    stages = {f"{stage[0]} to {stage[-1]}": page.during(*stage) for stage in (years[:_STAGE], years[-_STAGE:])}
    (early, before), (late, after) = stages.items()
    rose, rate = measure.is_higher(after, before), rate_of(records, measure, subject, years)
    if records.is_team(subject):
        periods = f"the three seasons from {early} and the three from {late}"
    else:
        who = "she" if records.ledger.matches[-1].gender == "female" else "he"
        did = "batted" if measure is BATTING else "bowled"
        periods = f"the first three seasons in which {who} {did} ({early}) and the latest three ({late})"
    question = f"in {records.ledger.competition}, how did {rate} change between {periods}?"
    answer = (
        f"The {measure.name} {'rose' if rose else 'fell'} from {measure.text(before)} ({early}) "
        f"to {measure.text(after)} ({late})."
    )
    facts = [measure.fact(count, stage) for stage, count in stages.items()]
    asked = [question, "Give one figure for each period.", measure.proviso]
    return finding(asked, answer, facts, [before, after], [page], [subject], years)


def _career_stages(records: Records, sheets: Sheets) -> Candidates:
    for measure in (BATTING, BOWLING):
        for player in records.regulars(measure):
            if len(years := list(records.split(measure, player, "year"))) >= 2 * _STAGE:
                yield (
                    f"{slug(player)}-{measure.activity}",
                    partial(_two_stages, records, sheets, measure, player, years),
                )


def _team_eras(records: Records, sheets: Sheets) -> Candidates:
    for team in records.regulars(RESULTS):
        played = records.split(RESULTS, team, "year")
        for first in played:
            years = range(first, first + 2 * _STAGE)
            if all(year in played for year in years):
                yield f"{slug(team)}-{first}-{years[-1]}", partial(_two_stages, records, sheets, RESULTS, team, years)


FAMILIES: dict[str, Family] = {
    "economy_trend": partial(_trend, BOWLING, [POWERPLAY, DEATH]),
    "strike_rate_trend": partial(_trend, BATTING, [None]),
    "career_stages": _career_stages,
    "team_eras": _team_eras,
}
