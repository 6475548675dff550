"""What every family of hard questions works with."""

from collections.abc import Callable, Sequence

from pytest_cricket.banks.corpus import join_pages
from pytest_cricket.core.question import Fact
from pytest_cricket.cricsheet.hard.measures import RESULTS, Count, Measure
from pytest_cricket.cricsheet.hard.records import Records
from pytest_cricket.cricsheet.hard.sheets import Sheet, Sheets
from pytest_cricket.cricsheet.tiers.finding import Candidates, Finding
from pytest_cricket.cricsheet.tiers.pages import Page

Family = Callable[[Records, Sheets], Candidates]


def finding(
    question: Sequence[str],
    answer: str,
    facts: Sequence[Fact],
    counts: Sequence[Count],
    sheets: Sequence[Sheet],
    subjects: Sequence[str],
    years: Sequence[int] = (),
) -> Finding:
    """`question` is its sentences, and `counts` are what its rates rest on."""
    first, *others = pages = {sheet.source: sheet.text for sheet in sheets}
    return Finding(
        " ".join(sentence[0].upper() + sentence[1:] for sentence in question if sentence),
        answer,
        tuple(facts),
        min(count.whole for count in counts),
        Page(first, join_pages(pages) if others else pages[first]),
        tuple(subjects),
        tuple(years),
        tuple(others),
    )


def one_rate(
    measure: Measure,
    count: Count,
    question: Sequence[str],
    sheets: Sequence[Sheet],
    subjects: Sequence[str],
    years: Sequence[int] = (),
) -> Finding:
    """A question that one rate answers. A win rate is wrong without its wins and its matches."""
    if measure is RESULTS:
        wanted = "Give the wins, the matches and the percentage."
        answer = f"They won {count.part} of {count.whole} matches, a win rate of {measure.text(count)}."
    else:
        wanted = "Give the rate, with the runs and balls behind it."
        answer = f"The {measure.name} was {measure.text(count)}: {count.part} runs from {count.whole} balls."
    behind = [Fact(unit, value, core=measure is RESULTS) for unit, value in zip(measure.units, count, strict=True)]
    asked = [question[0], wanted, measure.proviso, *question[1:]]
    return finding(asked, answer, [measure.fact(count), *behind], [count], sheets, subjects, years)


def rate_of(records: Records, measure: Measure, subject: str, years: Sequence[int] = ()) -> str:
    """A team's name may end in a bracket, which takes no apostrophe."""
    name = records.name(subject, years)
    return f"the {measure.name} of {name}" if records.is_team(subject) else f"{name}'s {measure.name}"


def listed(items: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), items[-1]]))
