"""Comparing a reply with an expected answer that is one figure."""

from pytest_cricket.core.question import Question
from pytest_cricket.judges.literals.cricket import is_cricket
from pytest_cricket.judges.literals.finding import Basis, Finding, quote, right, wrong
from pytest_cricket.judges.literals.numbers import Expected, stated_figures
from pytest_cricket.judges.reading.agreement import converted
from pytest_cricket.judges.reading.prose import Prose
from pytest_cricket.judges.reading.quantities import Quantity, read_quantities
from pytest_cricket.judges.reading.units import is_unit


def by_figure(question: Question, answer: str, expected: Expected, text: str) -> Finding:
    stated = stated_figures(question, text, expected)
    reply = Prose(text, question.question)
    figures = [each for each in read_quantities(reply) if not reply.echoes(each.start)]
    if not stated:
        read = f"has {quote(*figures)}, but does not put it forward" if figures else "gives no figure"
        return wrong(answer, read, Basis.MISSING)
    gives = f"gives {quote(*stated)}"
    if is_cricket(question.question):
        is_right = all(expected.met_by(each) and not each.limit for each in stated)
        return (right if is_right else wrong)(answer, gives)
    if not all(map(expected.met_by, stated)):
        return _on_other_figure(answer, expected, stated, figures, reply)
    given = stated[0]
    if given.opposes(expected.quantity):
        return wrong(answer, f"{gives}, which is the opposite limit", Basis.GUESS)
    if given.limit and not expected.is_limit:
        asks_for_count = not reply.asked.isdisjoint(("many", "did", "was"))
        return (wrong if asks_for_count else right)(answer, f"{gives}, which was read as a limit", Basis.GUESS)
    if expected.counts_another_thing(given, question.question):
        # Any word after a figure is read as its unit, but only a plural is likely to be one.
        is_plural = given.written_unit.endswith("s") and not given.period
        return (wrong if is_plural else right)(answer, f"{gives}, with another word for what it counts", Basis.GUESS)
    # With one figure and no negation, there is nothing to choose between or to interpret.
    is_plain = len(figures) == 1 and (given.limit or not reply.has_negation)
    return right(answer, gives, Basis.EXACT if is_plain else Basis.READ)


def _on_other_figure(
    answer: str, expected: Expected, stated: list[Quantity], figures: list[Quantity], reply: Prose
) -> Finding:
    """The verdict on a reply that puts forward a figure other than the expected one. `figures` is all that it has."""
    given, wanted, gives = stated[0], expected.quantity, f"gives {quote(*stated)}"
    matching = [each for each in figures if expected.met_by(each) and reply.asserts_number(each.start)]
    if matching and given.is_time_of_day and "or" not in reply.words:
        return right(answer, f"has {quote(matching[0])} among other times", Basis.GUESS)
    if matching and len(stated) == 1:
        return wrong(answer, f"has {quote(matching[0])}, but seems to put {quote(given)} forward", Basis.GUESS)
    found = converted(given, wanted)
    roughly = found and found[0] != given.value < 10 and abs(found[0] - wanted.value) * 20 <= wanted.value
    if roughly and len(stated) == 1 and not (given.fractional or given.is_time_of_day):
        return right(answer, f"{gives}, which is roughly the same", Basis.GUESS)  # A month is about 30 days.
    # A language model is overruled only where both units are known, since it also reads other languages' words.
    unusual = [each.written_unit for each in (given, wanted) if not (each.has_measure or each.currency)]
    known = not unusual or (given.unit != wanted.unit and all(unit and is_unit(unit) for unit in unusual))
    exact = known and len(figures) == 1 and (found or given.value == wanted.value)
    read = gives if found else f"{gives}, which has another unit, currency or period"
    return wrong(answer, read, Basis.EXACT if exact else Basis.READ)
