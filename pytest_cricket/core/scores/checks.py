"""The checks that a bank makes on a reply beside its answer. They run in code, and a breach makes the case wrong."""

import html
import json
import math
import re
import unicodedata
from collections.abc import Iterator, Sequence

from pytest_cricket.core.errors import CaseError
from pytest_cricket.core.records.messages import Reply
from pytest_cricket.core.records.question import Question
from pytest_cricket.core.scores.checks_json import json_breaches, tool_breaches
from pytest_cricket.core.scores.scorer import Measured, ScorerInput
from pytest_cricket.core.steps import Step
from pytest_cricket.core.text import one_line

NAME = "checks"
_MAX_SHOWN = 5
_TYPOGRAPHY = str.maketrans("\u2018\u2019\u02bc\u201c\u201d\u2010\u2013\u2014\u2212", "'''\"\"----")
_INVISIBLE = re.compile("[\xad\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufeff]")
_UNICODE_ESCAPES = re.compile(r"(?:\\u[0-9a-fA-F]{4})+")
_ESCAPED_SPACE = re.compile(r"\\[nrt]")
#: Emphasis, code marks and inline HTML tags. An underscore inside a word is part of the word.
_FORMATTING = re.compile(r"[*`]|~~|(?<!\w)_++|(?<!_)_++(?!\w)|</?(?:a|b|i|u|s|em|strong|code|mark|span)\b[^<>]*>")
_LINK = re.compile(r"\[([^\[\]]*)\]\([^()\s]*\)")
#: How long one pattern may search one reply.
PATTERN_SECONDS = 2.0
#: Compiling expands a repeat such as {1000} in full, and the timeout does not cover compiling.
_MAX_REPEATS = 100_000
_COUNT = re.compile(r"(\)?)\{([0-9]{1,20})")


class Checks:
    """`must_include`, `must_not_include`, `must_match`, `tools` and `kind: json`."""

    def names(self, question: Question, *, retrieves: bool) -> Sequence[str]:
        return (NAME,) if _applies(question) else ()

    def prepare(self, evidence: ScorerInput) -> Step[Measured]:
        return Step(lambda: measure_checks(evidence.question, evidence.reply))


def _applies(question: Question) -> bool:
    texts = question.must_include or question.must_not_include or question.must_match
    return bool(texts) or question.tools is not None or question.kind == "json"


def measure_checks(question: Question, reply: Reply | None) -> Measured:
    if reply is None:
        # A case that errored scores 0, unless the score is marked as not applying to it.
        return Measured() if _applies(question) else Measured({NAME: None})
    if not _applies(question):
        return Measured()
    if question.tools is not None and question.tools_may_be_notes and reply.tool_calls is None:
        # Such a bank has no other check, so nothing was checked, and the bank's warning has said so.
        return Measured({NAME: None})
    breaches = tuple(_breaches(question, reply))
    if not breaches:
        return Measured({NAME: 1.0})
    more = f"; and {len(breaches) - _MAX_SHOWN:,} more" if len(breaches) > _MAX_SHOWN else ""
    return Measured({NAME: 0.0}, breach="; ".join(breaches[:_MAX_SHOWN]) + more)


def _breaches(question: Question, reply: Reply) -> Iterator[str]:
    decoded = _decode_unicode_escapes(reply.text)
    readings = {
        _plain(text) for text in (reply.text, _as_displayed(decoded), _as_displayed(_ESCAPED_SPACE.sub(" ", decoded)))
    }
    for text in question.must_not_include:
        if any(_plain(text) in reading for reading in readings):
            yield f"must_not_include: the reply has {_quoted(text)}"
    for text in question.must_include:
        if not any(_plain(text) in reading for reading in readings):
            yield f"must_include: the reply lacks {_quoted(text)}"
    for pattern in question.must_match:
        if not _matches(pattern, decoded):
            yield f"must_match: nothing in the reply fits {_quoted(pattern)}"
    if question.kind == "json":
        yield from json_breaches(question.answer, reply, question.tolerance)
    if question.tools is not None:
        if reply.tool_calls is None:
            raise CaseError(
                "tool calls not reported",
                "the reply does not say which tools were called, so `tools` cannot be checked. Have it give "
                "`tool_calls`, as [] where it called none. If the column is a note, name it `meta.tools`.",
            )
        yield from tool_breaches(question.tools, reply.tool_calls)


def _decode_unicode_escapes(text: str) -> str:
    """JSON may write a letter with an accent as a backslash and a number."""
    return _UNICODE_ESCAPES.sub(lambda escapes: json.loads(f'"{escapes[0]}"'), text)


def _as_displayed(text: str) -> str:
    """The text that a reader sees once Markdown and HTML are rendered: "**30** days" says "30 days"."""
    return html.unescape(_FORMATTING.sub("", _LINK.sub(r"\1", text.replace("\\", ""))))


def _plain(text: str) -> str:
    visible = unicodedata.normalize("NFKC", _INVISIBLE.sub("", text))
    return " ".join(visible.translate(_TYPOGRAPHY).casefold().split())


def _quoted(text: str) -> str:
    return f'"{one_line(text, 80)}"'


def pattern_fault(pattern: str) -> str | None:
    import regex

    counts = [(bool(group), int(count) or 1) for group, count in _COUNT.findall(pattern)]
    longest = max((count for of_group, count in counts if not of_group), default=1)
    if longest * math.prod(count for of_group, count in counts if of_group) > _MAX_REPEATS:
        return f"its counts come to more than {_MAX_REPEATS:,} repeats"
    try:
        regex.compile(pattern)
    except (regex.error, ValueError, KeyError, OverflowError, RecursionError) as error:
        return str(error)
    return None


def _matches(pattern: str, text: str) -> bool:
    """The regex library is used because, unlike `re`, it has a timeout."""
    import regex

    shown = f"must_match {_quoted(pattern)}"
    if fault := pattern_fault(pattern):
        raise CaseError("bad pattern", f"{shown} is not a regular expression: {fault}.")
    pattern, text = unicodedata.normalize("NFC", pattern), unicodedata.normalize("NFC", text)
    try:
        return regex.search(pattern, text, timeout=PATTERN_SECONDS, concurrent=True) is not None
    except (TimeoutError, MemoryError):
        advice = "Look for a repeat inside a repeat, as in (a+)+."
        raise CaseError("slow pattern", f"{shown} took over {PATTERN_SECONDS:g} s. {advice}") from None
