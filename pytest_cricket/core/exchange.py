"""What passes between the plugin and a model, a retriever or a judge."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from pytest_cricket.core.layout import Layout
from pytest_cricket.core.question import Question, ToolCall, Turn
from pytest_cricket.core.result import Outcome

# Context modes, beside `raw` and `file:PATH`.
BANK, RETRIEVAL, SEARCH, APP = "bank", "retrieval", "search", "app"


@dataclass(frozen=True, slots=True)
class Passage:
    """A piece of context. Its `id` is compared with the question's `source`."""

    text: str = ""
    id: str | None = None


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
    """A prompt's text as the opening that every question shares, which is held and cached once, and the rest."""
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
    #: What the model thought on its way to `text`. It is never graded.
    reasoning: str | None = field(default=None, repr=False)


@dataclass(frozen=True, slots=True)
class Verdict:
    """A judge's finding: `correct`, `wrong` or `abstained`."""

    outcome: Outcome
    reason: str = ""
    #: Correct in its core fact, but incomplete.
    partial: bool = False
    #: Each member's finding, when a panel voted.
    votes: dict[str, Outcome] | None = None
    #: The verdict is a guess: it rests only on the words that the reply shares with the expected answer.
    unsure: bool = False


Judge = Callable[[Question, str], Verdict]
