"""What a bank demands of a reply beside its answer. It is checked in code, and a breach makes the case wrong."""

import unicodedata
from collections.abc import Iterator, Sequence

from pytest_cricket.core.errors import CaseError
from pytest_cricket.core.exchange import Reply
from pytest_cricket.core.question import Question
from pytest_cricket.core.scores.checks_json import json_breaches, tool_breaches
from pytest_cricket.core.scores.checks_patterns import matches
from pytest_cricket.core.scores.scorer import Evidence, Measured
from pytest_cricket.core.steps import Step
from pytest_cricket.core.text import one_line

NAME = "checks"
_SHOWN = 5
_TYPOGRAPHY = str.maketrans("\u2018\u2019\u201c\u201d\u2010\u2013\u2212", "''\"\"---", "\xad\u200b\u2060\ufeff")
_EMPHASIS = str.maketrans("", "", "*`\\")


class Checks:
    """`must_include`, `must_not_include`, `must_match`, `tools` and `kind: json`."""

    def names(self, question: Question, *, retrieves: bool) -> Sequence[str]:
        return (NAME,) if _applies(question) else ()

    def prepare(self, evidence: Evidence) -> Step[Measured]:
        return Step(lambda: _measure(evidence.question, evidence.reply))


def _applies(question: Question) -> bool:
    texts = question.must_include or question.must_not_include or question.must_match
    return bool(texts) or question.tools is not None or question.kind == "json"


def _measure(question: Question, reply: Reply | None) -> Measured:
    if reply is None or not _applies(question):
        # An error counts as 0 in every score that it does not say is beside the point.
        return Measured({NAME: None}) if reply is None and not _applies(question) else Measured()
    breaches = tuple(_breaches(question, reply))
    if not breaches:
        return Measured({NAME: 1.0})
    more = f"; and {len(breaches) - _SHOWN:,} more" if len(breaches) > _SHOWN else ""
    return Measured({NAME: 0.0}, breach="; ".join(breaches[:_SHOWN]) + more)


def _breaches(question: Question, reply: Reply) -> Iterator[str]:
    plain = _plain(reply.text)
    # "**30** days" says "30 days" to whoever reads it.
    readings = (plain, plain.translate(_EMPHASIS))
    for text in question.must_not_include:
        if any(_plain(text) in reading for reading in readings):
            yield f"must_not_include: the reply has {_quoted(text)}"
    for text in question.must_include:
        if not any(_plain(text) in reading for reading in readings):
            yield f"must_include: the reply lacks {_quoted(text)}"
    for pattern in question.must_match:
        if not matches(pattern, reply.text):
            yield f"must_match: nothing in the reply fits {_quoted(pattern)}"
    if question.kind == "json":
        yield from json_breaches(question.answer, reply, question.tolerance)
    if question.tools is not None:
        if reply.tool_calls is None:
            advice = "so `tools` cannot be checked. Have it give `tool_calls`, as [] where it called none."
            raise CaseError("tool calls not reported", f"the reply does not say which tools were called, {advice}")
        yield from tool_breaches(question.tools, reply.tool_calls)


def _plain(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).translate(_TYPOGRAPHY).casefold().split())


def _quoted(text: str) -> str:
    return f'"{one_line(text, 80)}"'
