"""What is allowed in a bank but is probably a mistake."""

import re
from collections.abc import Iterator

from pytest_cricket.banks.names import DEMANDS, FIELD_OF, meant_field
from pytest_cricket.banks.problems import name_lines
from pytest_cricket.banks.reading import Bank
from pytest_cricket.banks.scalars import is_null_word
from pytest_cricket.core.question import Question
from pytest_cricket.core.text import digest

_EXPONENT = re.compile(r"[0-9](\.[0-9]+)?E\+[0-9]+")
# What UTF-8 looks like once it has been read as Windows-1252, and what is left of a character that was lost.
_GARBLED = re.compile("\ufffd|\xc3[\xa0-\xbf]|\xe2\u20ac")


def doubts(bank: Bank) -> Iterator[str]:
    yield from _misspelt_fields(bank)
    questions = bank.questions
    first: dict[object, Question] = {}
    repeats = [
        (q, first.setdefault((q.question, frozenset(q.options), digest(q.inputs, q.history)), q)) for q in questions
    ]
    has_contexts = any(question.context for question in questions)
    findings = {
        "an earlier row asks the same with another answer, so a model with no context cannot get both right": [
            q for q, earlier in repeats if set(q.answers) != set(earlier.answers)
        ],
        "an earlier row asks the same, so it counts twice": [
            q for q, earlier in repeats if q is not earlier and set(q.answers) == set(earlier.answers)
        ],
        "no context, though other questions have one": [
            q for q in questions if has_contexts and not (q.context or q.unanswerable)
        ],
        "every option is right": [q for q in questions if q.kind == "choice" and len(q.answers) == len(q.options)],
        "the answer breaks the row's own `must_not_include`": [
            q
            for q in questions
            if any(no.casefold() in yes.casefold() for no in q.must_not_include for yes in q.answers)
        ],
        "the answer looks like an empty cell or a number that a spreadsheet shortened": [
            q for q in questions if is_null_word(q.answer) or any(map(_EXPONENT.fullmatch, q.answers[:1]))
        ],
        "the text looks garbled by a wrong encoding": [
            q for q in questions if _GARBLED.search(" ".join((q.question, *q.answers)))
        ],
    }
    for finding, found in findings.items():
        if found:
            yield f"{name_lines([bank.lines[question.id] for question in found])}: {finding}."
    choices = [question for question in questions if question.kind == "choice"]
    if len(choices) >= 10 and all(question.options[0] in question.answers for question in choices):
        yield "the first option is always right, and options are shown in their order. Shuffle them."


def _misspelt_fields(bank: Bank) -> Iterator[str]:
    for key in sorted({key for question in bank.questions for key in question.meta} - {*FIELD_OF, *DEMANDS}):
        # A slip for one of the demands is among the bank's own warnings.
        if (meant := meant_field(key)) and meant not in DEMANDS and meant not in bank.columns:
            yield f"{key!r} is kept in `meta`, where it has no effect. Did you mean `{meant}`?"
