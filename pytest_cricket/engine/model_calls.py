"""What a result keeps of a trial's calls to a model, so that a later run can compare them and send them again."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

from pytest_cricket.core.records.result import ModelCall
from pytest_cricket.core.text import digest
from pytest_cricket.models.costs.usage import documents
from pytest_cricket.models.formats.reasoning import split_reasoning
from pytest_cricket.models.formats.streams import join_pieces
from pytest_cricket.replay.calls.ledger import Completion

#: A longer request is left out of the report, which would otherwise hold a copy of a long context for each question.
_MAX_REQUEST = 50_000
#: In every model API, the text of a response or of a stream's event lies under a chain of these keys.
_TEXT_KEYS = ("choices", "candidates", "output", "response", "message", "delta", "content", "parts", "text")
#: The types of blocks that are not the answer, and of events that a stream's last event repeats.
_NOT_TEXT = re.compile(r"reason|think|tool|\.(?:delta|done|added)$")
#: With one of these fields, the provider adds to a conversation or runs a tool, and would do so again.
_HAS_EFFECTS = ("conversation", "previous_response_id", "container", "background")


def describe_calls(completions: Sequence[Completion], reply: str) -> tuple[ModelCall, dict[str, str]]:
    """The call that wrote the reply, and the text to store for it."""
    outputs = [response_text(each.response) for each in completions]
    words = set(reply.split())
    place = max(range(len(outputs)), key=lambda place: (len(words.intersection(outputs[place].split())), place))
    chosen, body = completions[place], json.dumps(completions[place].request, ensure_ascii=False)
    call = ModelCall(
        request=digest(body),
        matched_on=chosen.key,
        address=chosen.address,
        responses=digest([text or str(each.response) for text, each in zip(outputs, completions, strict=True)]),
        verbatim=(verbatim := outputs[place] == reply.strip()),
        output=None if verbatim else outputs[place],
        calls=len(completions),
        repeatable=chosen.stateless and not _has_effects(chosen.request),
    )
    return call, {call.request: body} if len(body) <= _MAX_REQUEST else {}


def response_text(response: bytes | str) -> str:
    """What a model wrote, without its reasoning. A string is that text already."""
    text = response if isinstance(response, str) else join_pieces(_texts(documents(response)))
    return split_reasoning(text)[0].strip()


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list):
        for inner in value:
            yield from _texts(inner)
    elif isinstance(value, dict) and not value.get("thought") and not _NOT_TEXT.search(str(value.get("type"))):
        yield from _texts(next((value[key] for key in _TEXT_KEYS if value.get(key)), None))


def _has_effects(request: Any) -> bool:
    """A function is only named by the model and run by the app. Any other type of tool is run by the provider."""
    tools = request["tools"] if isinstance(request.get("tools"), list) else ()
    hosted = any(isinstance(tool, dict) and tool.get("type") not in (None, "function", "custom") for tool in tools)
    return hosted or any(map(request.get, _HAS_EFFECTS))
