"""Degrees of wrong: how near a wrong number or name came."""

from pytest_cricket.core.records.question import Question
from pytest_cricket.core.records.result import Closeness


def closeness(question: Question, given: str) -> Closeness | None:
    """`given` is the wrong choice or number, or a reply in prose that holds it. None when nothing can be told."""
    if question.kind not in ("number", "choice"):
        return None
    bare_number = question.kind == "number" and given.removeprefix("-").isdecimal() and len(given) <= 100
    candidates = {given} if bare_number else _stated(question, given)
    if len(candidates) != 1 or not candidates.isdisjoint(question.answers):
        return None
    (answer,) = candidates
    if question.kind == "number":
        return None if "." in answer else _of_number(int(answer), int(question.answers[0]))
    teammate, runner_up = (_among(answer, question.meta.get(key)) for key in ("teammates", "runner_up"))
    return None if teammate is None and runner_up is None else Closeness(teammate=teammate, runner_up=runner_up)


def _stated(question: Question, reply: str) -> set[str]:
    if reply in question.options:
        return {reply}
    # Most replies come as JSON, and a run of those never loads the reading of prose.
    from pytest_cricket.judges.literals.choices import stated_options
    from pytest_cricket.judges.literals.numbers import main_figure, stated_figures
    from pytest_cricket.judges.reading.markup import readable

    text = readable(question, reply)
    if question.kind == "choice":
        return stated_options(question, text)
    expected = main_figure(question.question, question.answers[0])
    figures = stated_figures(question, text, expected)
    values = (expected.scaled(each).value / expected.scale if expected else each.value for each in figures)
    return {f"{value.normalize():f}" for value in values}


def _of_number(given: int, expected: int) -> Closeness:
    """A near miss is within a tenth of the answer, or within 1 where a tenth is less."""
    off_by = given - expected
    return Closeness(off_by=off_by, near=abs(off_by) * 10 <= max(abs(expected), 10))


def _among(name: str, names: object) -> bool | None:
    if isinstance(names, str):
        return name == names
    return name in names if isinstance(names, list | tuple) else None
