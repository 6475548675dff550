"""The wording that hard questions share."""

from collections.abc import Sequence

from pytest_cricket.core.records.question import Fact
from pytest_cricket.tools.cricsheet.candidates import Draft, Page
from pytest_cricket.tools.cricsheet.rates import RESULTS, Count, Rate
from pytest_cricket.tools.cricsheet.records import Records


def sentences(*parts: str) -> str:
    return " ".join(part[0].upper() + part[1:] for part in parts if part)


def one_rate(
    rate: Rate,
    count: Count,
    question: str,
    used: Sequence[Page],
    subjects: Sequence[str],
    years: Sequence[int] = (),
    note: str = "",
) -> Draft:
    """A question that one rate answers. A win rate is wrong without its wins and its matches."""
    if rate is RESULTS:
        wanted = "Give the wins, the matches and the percentage."
        answer = f"They won {count.part} of {count.whole} matches, a win rate of {rate.text(count)}."
    else:
        wanted = "Give the rate, with the runs and balls behind it."
        answer = f"The {rate.name} was {rate.text(count)}: {count.part} runs from {count.whole} balls."
    behind = [Fact(unit, value, core=rate is RESULTS) for unit, value in zip(rate.units, count[:2], strict=True)]
    asked = sentences(question, wanted, rate.question_note, note)
    return Draft(asked, answer, [rate.fact(count), *behind], count.whole, used, subjects, years)


def rate_of(records: Records, rate: Rate, subject: str, years: Sequence[int] = ()) -> str:
    """A team's name may end in a bracket, so it takes "of" and not an apostrophe."""
    name = records.known_as(subject, years)
    return f"the {rate.name} of {name}" if records.is_team(subject) else f"{name}'s {rate.name}"


def listed(items: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), items[-1]]))
