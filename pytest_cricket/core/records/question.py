"""A question and what counts as its answer."""

import json
from collections.abc import Mapping
from dataclasses import MISSING, dataclass, field, fields, is_dataclass
from decimal import Decimal
from typing import Any, Literal

from pytest_cricket.core.text import digest

Kind = Literal["choice", "number", "text", "json"]
#: An earlier message of a conversation: its `role` and its `content`.
Turn = dict[str, str]
#: A tool's `name`, and the mapping of its `arguments`.
ToolCall = dict[str, Any]

#: The fields that say what is asked, or how it is filed. Every other field, a new one too, is in `grading_hash`.
_NOT_GRADED = (
    *("question", "options", "inputs", "history", "context", "source", "other_sources"),
    *("type", "tier", "critical", "tools_may_be_notes"),
)
#: The keys of `meta` that the built-in judges read.
_GRADED_META = ("judge_criteria", "first_index", "player", "team")
#: The one tier that is more than a label: it gives a model judge further criteria.
_GRADED_TIER = "T6"


@dataclass(frozen=True, slots=True)
class Fact:
    """One checkable part of a free-text answer."""

    label: str
    value: int | float | str
    #: Whom or which season a number belongs to, when the answer holds several that could be swapped.
    about: str | None = None
    #: Other ways to say a text value.
    aliases: tuple[str, ...] = ()
    #: Wrong alternatives to a text value, such as the runner-up. A reply that asserts one of them is wrong.
    rivals: tuple[str, ...] = ()
    #: A right answer needs every core fact. Leaving out another kind makes it partial.
    core: bool = True


@dataclass(frozen=True, slots=True)
class Tolerance:
    """How far a figure may be from the answer: an amount or, if `relative`, a share of the answer."""

    amount: float
    relative: bool = False

    def allows(self, given: float, expected: float) -> bool:
        # Decimals are used because 1.1 - 1.0 is more than 0.1 in binary.
        found, wanted, amount = (Decimal(str(number)) for number in (given, expected, self.amount))
        return found.is_finite() and abs(found - wanted) <= (amount * abs(wanted) if self.relative else amount)

    def __str__(self) -> str:
        return f"{self.amount * 100:g}%" if self.relative else f"{self.amount:g}"


@dataclass(frozen=True, slots=True)
class Question:
    """One entry of a bank."""

    id: str
    question: str
    #: An integer for a number, the right options for a choice, a structure for JSON, and for text one answer or
    #: several that all count. It is empty if the question is unanswerable, has only checks, or is ungraded.
    answer: int | str | tuple[str, ...] | dict[str, Any] | list[Any] = field(default=(), hash=False)
    kind: Kind = "text"
    options: tuple[str, ...] = ()
    type: str | None = None
    tier: str | None = None
    context: str | None = field(default=None, repr=False)
    #: The first of `sources`. Questions that share it form a cluster in the statistics.
    source: str | None = None
    facts: tuple[Fact, ...] = field(default=(), repr=False)
    meta: Mapping[str, Any] = field(default_factory=dict, repr=False, hash=False)
    other_sources: tuple[str, ...] = field(default=(), repr=False)
    inputs: Mapping[str, Any] = field(default_factory=dict, repr=False, hash=False)
    history: tuple[Turn, ...] = field(default=(), repr=False, hash=False)
    unanswerable: bool = field(default=False, repr=False)
    critical: bool = field(default=False, repr=False)
    must_include: tuple[str, ...] = field(default=(), repr=False)
    must_not_include: tuple[str, ...] = field(default=(), repr=False)
    must_match: tuple[str, ...] = field(default=(), repr=False)
    #: The calls expected, each with the arguments that matter. Empty means none, and None that any will do.
    tools: tuple[ToolCall, ...] | None = field(default=None, repr=False, hash=False)
    tolerance: Tolerance | None = field(default=None, repr=False)
    #: Criteria in words, each of which the judge must find the reply to meet.
    must_satisfy: tuple[str, ...] = field(default=(), repr=False)
    #: The bank's `tools` column may be its author's notes, so it is checked only if the reply reports tool calls.
    tools_may_be_notes: bool = field(default=False, repr=False)

    @property
    def sources(self) -> tuple[str, ...]:
        """The pages that hold the answer. Any one of them counts as retrieved."""
        return () if self.source is None else (self.source, *self.other_sources)

    @property
    def quote(self) -> str | None:
        """The text on the source page that holds the answer. It explains a miss, and never changes an outcome."""
        return quote.strip() or None if isinstance(quote := self.meta.get("quote"), str) else None

    @property
    def answers(self) -> tuple[str, ...]:
        """Every accepted answer, as text."""
        if isinstance(self.answer, dict | list):
            return (json.dumps(self.answer, sort_keys=True, ensure_ascii=False),)
        return self.answer if isinstance(self.answer, tuple) else (str(self.answer),)

    @property
    def checks(self) -> dict[str, Any]:
        """The checks that the bank sets on a reply, by name."""
        names = ("must_include", "must_not_include", "must_match", "must_satisfy", "unanswerable")
        checks = {name: value for name in names if (value := getattr(self, name))}
        if self.tolerance:
            checks["tolerance"] = (self.tolerance.amount, self.tolerance.relative)
        if self.tools is not None:
            checks["tools"] = self.tools
        return checks

    @property
    def graded(self) -> bool:
        """Whether it has an answer or a check to grade a reply against. Without either, a reply is only scored."""
        return self.answer != () or bool(self.checks)

    @property
    def fingerprint(self) -> str:
        """Changes when the wording, the options or the answer does."""
        return digest(self.question, sorted(self.options), sorted(self.answers), length=12)

    @property
    def answer_hash(self) -> str:
        """A hash of the answer and the checks alone. It is all that an older baseline can be compared by."""
        return digest(self.id, sorted(self.answers), self.checks, length=12)

    @property
    def graded_meta(self) -> dict[str, Any]:
        """The part of `meta` that can change a verdict."""
        return {key: self.meta[key] for key in _GRADED_META if key in self.meta}

    @property
    def grading_hash(self) -> str:
        """Changes when what counts as right does, however the question is worded.

        A field at its default is left out, so that adding a field to this class changes no stored hash.
        """
        graded = {name: value for name, value in non_default_fields(self).items() if name not in _NOT_GRADED}
        graded |= {"answer": sorted(self.answers), "meta": {key: str(each) for key, each in self.graded_meta.items()}}
        return digest(graded, self.tier == _GRADED_TIER, length=12)


def non_default_fields(record: Any) -> dict[str, Any]:
    """The fields of a dataclass that differ from their defaults, with the dataclasses in them as such dicts too."""
    found = {}
    for each in fields(record):
        value = getattr(record, each.name)
        if value == (each.default if each.default_factory is MISSING else each.default_factory()):
            continue
        if isinstance(value, tuple) and any(map(is_dataclass, value)):
            value = [non_default_fields(item) for item in value]
        found[each.name] = non_default_fields(value) if is_dataclass(value) else value
    return found
