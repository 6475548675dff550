"""T4: how a rate changed from one season to the next."""

from functools import partial
from itertools import pairwise

from pytest_cricket.tools.cricsheet.candidates import Candidates, Draft
from pytest_cricket.tools.cricsheet.lookup.pages import LookupType, Pages
from pytest_cricket.tools.cricsheet.rates import DEATH, ECONOMY, POWERPLAY, RUN_RATE, STRIKE_RATE, Phase, Rate
from pytest_cricket.tools.cricsheet.records import Records
from pytest_cricket.tools.cricsheet.wording import slug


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


TYPES: dict[str, LookupType] = {
    "death_economy_change": partial(_changes, ECONOMY, DEATH, "economy rate"),
    "strike_rate_change": partial(_changes, STRIKE_RATE, None, "batting strike rate"),
    "powerplay_change": partial(_changes, RUN_RATE, POWERPLAY, "batting run rate"),
}
