"""How a result holds its question, so that a later run can grade by that question or ask it again."""

import json
from collections.abc import Mapping
from dataclasses import fields
from typing import Any

import msgspec

from pytest_cricket.core.records.messages import BANK
from pytest_cricket.core.records.question import Question, Tolerance, non_default_fields
from pytest_cricket.core.records.redaction import HIDDEN
from pytest_cricket.core.records.result import Result
from pytest_cricket.core.text import digest

#: The fields that have the same name and value in a question and in its result.
_PLANNED = ("id", "question", "kind", "type", "tier", "source", "critical", "unanswerable")
_ASKED = ("options", "inputs", "history")
#: These are held in another form: in `expected`, in `sources` and in the run's `texts`.
_CONVERTED = ("answer", "other_sources", "context")
_TYPES = {field.name: field.type for field in fields(Question)}


class QuestionLost(Exception):
    """A result's question cannot be rebuilt. The message says why, in words that can follow "because"."""


def planned_fields(question: Question) -> dict[str, Any]:
    """What a `Planned` case holds of its question."""
    names = (*_PLANNED, "fingerprint", "answer_hash", "grading_hash")
    return {name: getattr(question, name) for name in names} | {"expected": question.answers}


def result_fields(question: Question) -> dict[str, Any]:
    """What a `Result` holds of its question, beyond `planned_fields`."""
    held = {name: getattr(question, name) for name in (*_ASKED, "sources", "checks", "quote")}
    elsewhere = {*_PLANNED, *_CONVERTED, *held, *held["checks"]}
    # The rest of `meta` is the author's own notes, which a report has no business publishing.
    given = non_default_fields(question) | {"meta": question.graded_meta}
    details = {name: value for name, value in given.items() if name not in elsewhere and value != {}}
    return held | {"inputs": dict(question.inputs), "question_details": json.loads(json.dumps(details, default=str))}


def question_of(result: Result, texts: Mapping[str, str]) -> Question:
    """The question as it was asked and graded, or QuestionLost. `texts` are those of the result's run.

    It has a `context` only if it was asked in `bank` mode, and of `meta` only the keys that grading reads.
    """
    if result.question is None:
        raise QuestionLost("its report is redacted")
    if not result.grading_hash:
        raise QuestionLost("its report is from an older release, which did not store the whole question")
    if result.question_details.keys() - _TYPES.keys():
        raise QuestionLost("its report is from a later release")
    stored = {**result.checks, **result.question_details}
    try:
        tolerance = Tolerance(*stored.pop("tolerance")) if "tolerance" in stored else None
        question = Question(
            **{name: getattr(result, name) for name in (*_PLANNED, *_ASKED)}
            | {name: msgspec.convert(value, _TYPES[name]) for name, value in stored.items()},
            answer=_answer(result),
            other_sources=result.sources[1:],
            context=_context(result, texts),
            tolerance=tolerance,
        )
    except (ValueError, LookupError, TypeError, msgspec.ValidationError) as error:
        raise QuestionLost("its report is damaged") from error
    unchanged = (question.fingerprint, question.grading_hash) == (result.fingerprint, result.grading_hash)
    if not unchanged or HIDDEN in repr((result.inputs, result.history)):
        raise QuestionLost("a secret was scrubbed from it, or its report was edited")
    return question


def _answer(result: Result) -> Any:
    if result.kind == "number":
        return int(result.expected[0])
    if result.kind == "json":
        return json.loads(result.expected[0])
    return result.expected[0] if result.kind == "text" and len(result.expected) == 1 else result.expected


def _context(result: Result, texts: Mapping[str, str]) -> str | None:
    if result.context != BANK or result.context_text is None:
        return None
    text = texts.get(result.context_text)
    if text is None or digest(text) != result.context_text:
        raise QuestionLost("its report does not hold its context as it was given")
    return text.removeprefix(f"[source: {result.source}]\n")
