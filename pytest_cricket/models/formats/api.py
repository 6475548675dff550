"""What the three API formats have in common."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from msgspec import Struct

from pytest_cricket.core.errors import CaseError
from pytest_cricket.core.records.messages import Reply
from pytest_cricket.core.records.question import Turn
from pytest_cricket.models.formats.reasoning import split_reasoning
from pytest_cricket.models.formats.tool_calls import to_tool_calls
from pytest_cricket.models.retrying import TransientError

Body = dict[str, Any]
_FILTER_CODES = ("content_filter", "content_policy_violation", "bio_policy", "cyber_policy")
_ABOUT_SAFETY = re.compile("flagged|polic(y|ies)|safety", re.IGNORECASE)
_TRACKING = re.compile(r"(?<=[?&])utm_source=(?:openai|chatgpt\.com)(?:&|(?=#)|$)")
_MARKER = re.compile(r"\[(?:web:)?([0-9]{1,4}(?:, ?(?:web:)?[0-9]{1,4})*)\]")


class Message(Struct, frozen=True):
    """What a model is asked, before it is put in any format."""

    system: str
    #: The user's message has two parts: a start that every question shares, which can be cached, and the rest.
    shared: str
    rest: str
    history: Sequence[Turn] = ()
    search: bool = False
    #: Mark the end of `shared` for OpenAI's cache.
    breakpoint: bool = False
    #: What the model wrote before it paused.
    paused_content: Sequence[Body] = ()

    @property
    def characters(self) -> int:
        return sum(map(len, [self.system, self.shared, self.rest, *(turn["content"] for turn in self.history)]))

    @property
    def estimated_tokens(self) -> int:
        return self.characters // 3  # Prose has about four characters a token, and figures have fewer.


class PausedTurn(Struct, frozen=True):
    """The model stopped part-way, and continues if it is sent what it has written so far."""

    content: Sequence[Body]


class TokenLimitError(CaseError):
    """It is returned and recorded like a reply, because asking again would cost as much and end the same way."""

    def __init__(self, parameter: str) -> None:
        remedy = "If the limit is the server's, raise it there and record again with --cricket-record=all."
        super().__init__("cut off by the token limit", f"Raise {parameter} in the model's params. {remedy}")


@dataclass(frozen=True, slots=True)
class ApiFormat:
    sdk: Literal["openai", "anthropic"]
    path: str
    write: Callable[[Message], Body]
    parse: Callable[[Body], Reply | TokenLimitError | PausedTurn]
    #: What a request adds to turn on the provider's web search.
    search: Mapping[str, Any]

    def read(self, body: Body) -> Reply | TokenLimitError | PausedTurn:
        """Raises CaseError for an unusable reply, and LookupError or TypeError for a body in another format."""
        return Reply("", refused=True, tool_calls=()) if is_filtered(body) else self.parse(body)


def is_filtered(body: Any) -> bool:
    """Whether a content filter blocked the prompt or the reply, which counts as a refusal under any HTTP status."""
    error = error_fields(body)
    code, message = error.get("code"), str(error.get("message"))
    metadata = error["metadata"] if isinstance(error.get("metadata"), dict) else {}
    return (
        code in _FILTER_CODES
        or metadata.get("error_type") in _FILTER_CODES
        or "flagged_input" in metadata
        or message.startswith("Output blocked by content filtering policy")
        # Gateways give this code to a malformed request too, which must stay an error.
        or (code == "invalid_prompt" and bool(_ABOUT_SAFETY.search(message)))
    )


def error_fields(body: Any) -> Mapping[str, Any]:
    body = body[0] if isinstance(body, list) and body else body  # Gemini sends its error in a list.
    error = body.get("error", body) if isinstance(body, dict) else None
    return error if isinstance(error, dict) else {"message": error}


def openai_content(message: Message, part: str) -> str | list[Body]:
    if not (message.breakpoint and message.shared):
        return message.shared + message.rest
    prefix = {"type": part, "text": message.shared, "prompt_cache_breakpoint": {"mode": "explicit"}}
    return [prefix, {"type": part, "text": message.rest}]


def make_reply(
    text: str, urls: list[str], results: Mapping[str, str], thoughts: Iterable[str], calls: list[Body], refused: bool
) -> Reply:
    """Perplexity gives no cited `urls`, but numbers its search `results`. Those that the text marks, as [7], count."""
    text, reasoning = split_reasoning(text, *thoughts)
    numbers = re.findall("[0-9]+", " ".join(_MARKER.findall(text)))
    cited = urls or [results[number] for number in numbers if number in results]
    sources = tuple(dict.fromkeys(map(_without_tracking, cited))) or None
    return Reply(text, sources, refused, tool_calls=to_tool_calls(calls), reasoning=reasoning)


def search_failed(why: str) -> TransientError:
    return TransientError("the web search failed", f"The provider says: {why}.")


def _without_tracking(url: str) -> str:
    bare = _TRACKING.sub("", url)
    return url if bare == url else re.sub("[?&](?=#|$)", "", bare)
