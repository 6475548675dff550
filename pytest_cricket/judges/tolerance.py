"""Grading a figure that the bank allows to be a little off."""

from pytest_cricket.core.json_text import json_objects
from pytest_cricket.core.records.question import Question, Tolerance
from pytest_cricket.core.records.result import Outcome
from pytest_cricket.judges.grading import Grade, given_in_json
from pytest_cricket.judges.literals.numbers import main_figure, stated_figures
from pytest_cricket.judges.reading.markup import readable
from pytest_cricket.judges.reading.quantities import converted
from pytest_cricket.judges.reading.refusal import declines


def grade_within(question: Question, tolerance: Tolerance, reply: str) -> Grade:
    numbers = given_in_json(reply, "number")
    text = numbers or readable(question, reply)
    abstains = any(form.get("no_answer") is True for form in json_objects(reply))
    if not numbers and (abstains or declines(text, question.question)):
        return Grade(Outcome.ABSTAINED, reason="It declines to answer.")
    answer = question.answers[0]
    expected = main_figure(question.question, answer)
    figures = stated_figures(question, text, expected)
    if not expected or not figures:
        return Grade(Outcome.WRONG, reason=f"It gives no figure to compare with {answer}.")
    allowed = str(tolerance)
    for figure in figures:
        found = converted(expected.scaled(figure), expected.quantity)
        if not found or expected.counts_another_thing(figure, question.question):
            return Grade(Outcome.WRONG, reason=f"{figure} is in another unit than {answer}.")
        if figure.limit and not expected.is_limit:
            return Grade(Outcome.WRONG, reason=f"The reply gives only a limit, {figure}, where {answer} is expected.")
        value, _ = found
        # An amount is in the scale that the answer is written in.
        given, wanted = (float(each / expected.quantity.scale) for each in (value, expected.quantity.value))
        if not tolerance.allows(given, wanted):
            return Grade(Outcome.WRONG, f"{figure.value:f}", f"{figure} is not within {allowed} of {answer}.")
    return Grade(Outcome.CORRECT, f"{figures[0].value:f}", f"{figures[0]} is within {allowed} of {answer}.")
