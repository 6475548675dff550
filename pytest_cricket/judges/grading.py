"""Grading the strict JSON reply to a choice or number question."""

import json
import re
from typing import Any

from msgspec import Struct

from pytest_cricket.core.json_text import Conflict, json_objects
from pytest_cricket.core.records.question import Question
from pytest_cricket.core.records.result import Outcome
from pytest_cricket.judges.literals.letters import labelled_option, opening_labels

_INTEGER = re.compile(r"[+-]?[0-9]{1,100}")
_FORMS = ("choice", "number", "no_answer")


class Grade(Struct, frozen=True):
    outcome: Outcome
    #: The choice or number that was read.
    given: str | None = None
    reason: str | None = None


def holds_reply_form(question: Question, reply: str) -> bool:
    """Whether a reply that was free to be prose is JSON or an option's letter, which need no judge."""
    return labelled_option(question, reply) is not None or any(
        found.get("no_answer") is True or (question.kind != "text" and question.kind in found)
        for found in json_objects(reply)
    )


def given_in_json(reply: str, key: str) -> str:
    """What a reply's JSON objects give under a key, as prose. It is empty if they give nothing."""
    return " or ".join(str(found[key]) for found in json_objects(reply) if found.get(key) is not None)


def grade(question: Question, reply: str) -> Grade:
    objects = [found for found in json_objects(reply) if any(form in found for form in _FORMS)]
    if not objects:
        if option := labelled_option(question, reply):
            return Grade(Outcome.CORRECT if option in question.answers else Outcome.WRONG, option)
        if declines_in_prose(question, reply, strictly=question.unanswerable):
            return Grade(Outcome.ABSTAINED, reason="declined in prose")
        return _invalid("no JSON object in one of the three forms")
    grades = {_grade_object(question, found) for found in objects}
    return grades.pop() if len(grades) == 1 else _invalid("conflicting JSON objects")


def declines_in_prose(question: Question, reply: str, *, strictly: bool = True) -> bool:
    # Most replies come as JSON, and a run of those never loads the reading of prose.
    from pytest_cricket.judges.reading.refusal import declines

    return declines(reply, question.question, strictly=strictly)


def _grade_object(question: Question, found: dict[str, Any]) -> Grade:
    value, abstains = found.get(question.kind), found.get("no_answer")
    if isinstance(value, Conflict) or isinstance(abstains, Conflict):
        return _invalid("a key is given twice with different values")
    if abstains is True:
        return Grade(Outcome.ABSTAINED) if value is None else _invalid("both an answer and no_answer")
    if value is None:
        return _invalid(f'the question needs a "{question.kind}"')
    given = _option(question, value) if question.kind == "choice" else _integer(value)
    if given is None:
        return _invalid("a choice outside the options" if question.kind == "choice" else "not an integer")
    return Grade(Outcome.CORRECT if given in question.answers else Outcome.WRONG, given)


def _option(question: Question, value: object) -> str | None:
    if isinstance(value, list | dict):
        return None
    text = value if isinstance(value, str) else json.dumps(value)
    if text in question.options:
        return text
    alike = [option for option in question.options if option.casefold().split() == text.casefold().split()]
    if len(alike) == 1:
        return alike[0]
    labelled, rest = opening_labels(question, text)
    agreeing = [option for option in labelled if rest.casefold() in ("", option.casefold())]
    return labelled_option(question, text) or (agreeing[0] if len(labelled) == len(agreeing) == 1 else None)


def _integer(value: object) -> str | None:
    if isinstance(value, str):
        return str(int(value)) if _INTEGER.fullmatch(value.strip()) else None
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return str(value) if type(value) is int else None


def _invalid(reason: str) -> Grade:
    return Grade(Outcome.INVALID, reason=reason)
