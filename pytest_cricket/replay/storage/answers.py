"""Whether two responses give the same answer, so that recording one again need not change its file."""

import re
from typing import Any

from pytest_cricket.core.text import parse_shallow

#: Fields that differ on every call: at the top of a service's response, and in the envelopes of a model's.
_OF_SERVICE = ("time", "took", "took_ms", "processingTimeMs", "search_time_ms", "request_id", "requestId", "timestamp")
_OF_MODEL = re.compile(
    r"(item_|call_|request_)?id|responseId|created|(created|completed)_at|createTime|system_fingerprint|obfuscation"
    r"|timings|\w+_(duration|time)|latencyMs|x_groq|(prompt|input)_tokens_details"
)
#: An object with one of these fields was made by the provider. In any other, an `id` may be part of the answer.
_ENVELOPE = {"choices", "candidates", "role", "usage", "done", "sequence_number", "total_tokens", "call_id", "function"}
_ID = re.compile(r"[\w-]{8,}")


def answer_in(body: str, *, from_service: bool) -> object:
    """The response without its ids and times. A stream is read one event at a time."""
    document = parse_shallow(body)
    if not from_service:
        lines = body.splitlines() if document is None else [body]
        return [_without_call_fields(parse_shallow(line.removeprefix("data:")) or line) for line in lines]
    if isinstance(document, dict):
        return {name: value for name, value in document.items() if name not in _OF_SERVICE}
    return body if document is None else document


def possible_ids(text: str) -> set[str]:
    return set(_ID.findall(text))


def _without_call_fields(value: Any) -> Any:
    if isinstance(value, list):
        return [_without_call_fields(inner) for inner in value]
    if not isinstance(value, dict):
        return value
    is_envelope = not _ENVELOPE.isdisjoint(value) or value.get("type") in ("tool_use", "reasoning")
    return {
        name: inner if name in ("input", "args", "arguments") else _without_call_fields(inner)  # A tool's own fields.
        for name, inner in value.items()
        if not (is_envelope and _OF_MODEL.fullmatch(name))
    }
