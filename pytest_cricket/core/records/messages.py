"""What passes between the plugin and a model, a retriever or a judge."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from pytest_cricket.core.records.question import Question, ToolCall, Turn
from pytest_cricket.core.records.result import Outcome
from pytest_cricket.core.text import encodable

# Context modes, beside `raw` and `file:PATH`.
BANK, RETRIEVAL, SEARCH, APP = "bank", "retrieval", "search", "app"
PLACEHOLDER = re.compile(r"\{(context|question|format)\}")


@dataclass(frozen=True, slots=True)
class Passage:
    """A piece of context. Its `id` is compared with the question's `source`."""

    text: str = ""
    id: str | None = None


@dataclass(frozen=True, slots=True)
class Layout:
    """How a prompt's fields become its text, which is part of every cassette's key.

    The defaults apply to a Prompt that a user's own test builds.
    """

    message: str = "{context}{question}"
    #: What goes before the question.
    label: str = ""
    #: What follows a question that has no options.
    hint: str = ""
    #: The instruction on the form of the reply, which replaces `{format}`.
    form: str = ""
    #: The context that every question of the run is given, if there is one.
    shared: str | None = None

    def fill(
        self, question: str, options: Sequence[str], inputs: Mapping[str, Any], context: str | None
    ) -> tuple[str, str]:
        """The text in two parts: the prefix that all questions share, which may be empty, and the rest."""
        asked = f"Inputs: {_json(dict(inputs))}\n" if inputs else ""
        asked += self.label + question + (f"\nOptions: {_json(options)}" if options else self.hint)
        before, _, after = self.message.partition("{context}")
        values = {"question": asked, "format": self.form}
        head, tail = before and _fill(before, values), _fill(after, values)
        if context is not None and context == self.shared and not PLACEHOLDER.search(before):
            return _shared_opening(head, context), tail
        return "", _opening(head, context) + tail


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)


def _fill(part: str, values: Mapping[str, str]) -> str:
    # One pass, so that braces in a question are never taken for a placeholder.
    return encodable(PLACEHOLDER.sub(lambda found: values[found[1]], part))


def _opening(head: str, context: str | None) -> str:
    return head if context is None else encodable(f"{head}Context:\n{context.strip()}\n\n")


# A shared context can be a whole book, so all prompts refer to one copy of it.
_shared_opening = lru_cache(maxsize=16)(_opening)


@dataclass(frozen=True, slots=True, kw_only=True)
class Prompt:
    """What a model is asked. It never holds the expected answer."""

    question: str
    options: tuple[str, ...] = ()
    mode: str = "raw"
    context: str | None = field(default=None, repr=False)
    system: str = field(default="", repr=False)
    #: What the bank says the app needs to know, such as a tenant or a locale.
    inputs: Mapping[str, Any] = field(default_factory=dict, repr=False, hash=False)
    #: The turns before this one, each a dict of `role` and `content`.
    history: Sequence[Turn] = field(default_factory=list, repr=False, hash=False)
    _layout: Layout = field(default=Layout(), repr=False)

    @property
    def text(self) -> str:
        """The whole user message: context, inputs, question, options and the form of reply."""
        return "".join(pieces(self))


def pieces(prompt: Prompt) -> tuple[str, str]:
    """A prompt's text in two parts: the prefix that all questions share, which providers can cache, and the rest."""
    return prompt._layout.fill(prompt.question, prompt.options, prompt.inputs, prompt.context)


@dataclass(frozen=True, slots=True)
class Reply:
    """A model's answer, with the sources it used, best first: page ids, URLs or passages."""

    text: str
    sources: Sequence[str | Passage] | None = None
    #: The provider itself marked the reply as a refusal.
    refused: bool = False
    #: The structure that the app returned, where it returned one.
    data: Any = field(default=None, hash=False)
    #: The tools that were called, each a dict of `name` and `arguments`. None where the source does not say.
    tool_calls: Sequence[ToolCall] | None = field(default=None, hash=False)
    #: The reasoning that the model gave before `text`. It is never graded.
    reasoning: str | None = field(default=None, repr=False)


@dataclass(frozen=True, slots=True)
class Verdict:
    """A judge's decision: `correct`, `wrong` or `abstained`."""

    outcome: Outcome
    reason: str = ""
    #: Correct in its core fact, but incomplete.
    partial: bool = False
    #: Each member's vote, when a panel voted.
    votes: dict[str, Outcome] | None = None
    #: The verdict is a guess: it rests only on the words that the reply shares with the expected answer.
    unsure: bool = False


Judge = Callable[[Question, str], Verdict]
