"""What is ignored when two requests, or two responses, are compared.

In a request, that is the settings `ignore-fields` and `ignore-text`, which a miss may suggest. In a response, it is the
ids and times, so that recording the same answer again need not change its file.
"""

import json
import re
from collections.abc import Collection, Sequence
from typing import Any

from pytest_cricket.core.text import parse_shallow

_JSON_STRING = re.compile(r'"[^"\\]*(?:\\.[^"\\]*)*"')
_MONTH = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]{0,6}"
_RANDOM_ID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|(?=[0-9]{0,63}[a-f])[0-9a-f]{8,64}"
_MOMENT = (
    r"\d{4}[-/]\d\d[-/]\d\d|\d\d?[-/.]\d\d?[-/.]\d{4}|\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:\d\d| ?[AP]M)?"
    rf"|{_MONTH} \d\d?, \d{{4}}|\d\d? {_MONTH} \d{{4}}|(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day"
    r"|1\d{9}(?:\d{3}|\.\d+)?"  # Seconds or milliseconds since 1970.
)
_CHANGING = re.compile(rf"(?<![^\W_])({_RANDOM_ID}|(?:{_MOMENT})(?:(?:T|,? (?:at )?)(?:{_MOMENT}))*)\b")
#: A field of one of these names holds what the model is asked, so it cannot be ignored as a whole.
_PROMPT_FIELDS = ("content", "text", "input", "prompt", "system", "instructions", "query", "")
#: Fields that differ on every call: at the top of a service's response, and in the envelopes of a model's.
_OF_SERVICE = ("time", "took", "took_ms", "processingTimeMs", "search_time_ms", "request_id", "requestId", "timestamp")
_OF_MODEL = re.compile(
    r"(item_|call_|request_)?id|responseId|created|(created|completed)_at|createTime|system_fingerprint|obfuscation"
    r"|timings|\w+_(duration|time)|latencyMs|x_groq|(prompt|input)_tokens_details"
)
#: An object with one of these fields was made by the provider. In any other, an `id` may be part of the answer.
_ENVELOPE = {"choices", "candidates", "role", "usage", "done", "sequence_number", "total_tokens", "call_id", "function"}
_ID = re.compile(r"[\w-]{8,}")


def without(value: Any, names: Collection[str]) -> Any:
    """JSON with the fields of these names left out, at any depth."""
    if names and isinstance(value, dict):
        return {name: without(inner, names) for name, inner in value.items() if name not in names}
    if names and isinstance(value, list):
        return [without(inner, names) for inner in value]
    return value


def without_text(text: str, patterns: Sequence[str]) -> str:
    """The text with each match left out. In JSON, the patterns are applied to each string as it reads, unescaped."""

    def plain(text: str) -> str:
        for pattern in patterns:
            text = re.sub(pattern, "<ignored>", text, flags=re.MULTILINE)
        return text

    def quoted(found: re.Match[str]) -> str:
        return json.dumps(plain(json.loads(found[0])))

    if not patterns:
        return text
    return plain(text) if parse_shallow(text) is None else _JSON_STRING.sub(quoted, text)


def suggested_settings(old: Sequence[tuple[str, str]], new: Sequence[tuple[str, str]]) -> list[str]:
    """The lines of TOML that would make two requests, each given as its fields' lines, the same. There may be none."""
    if [name for name, _ in old] != [name for name, _ in new]:
        return []
    fields, patterns = set(), set()
    for (name, before), (_, line) in zip(old, new, strict=True):
        was, parts = _CHANGING.split(before), _CHANGING.split(line)
        if was[::2] != parts[::2]:
            return []
        if before != line and parts[::2] == ["", ""] and name not in _PROMPT_FIELDS:
            fields.add(name)
        else:
            patterns |= {_pattern(*parts[n - 1 : n + 2]) for n in range(1, len(parts), 2) if was[n] != parts[n]}
    settings = {"ignore-fields": fields, "ignore-text": patterns}
    return [f"{key} = [{', '.join(map(_toml, sorted(values)))}]" for key, values in settings.items() if values]


def _pattern(before: str, value: str, after: str) -> str:
    """The value's shape between its neighbouring words, so that a date in a document is still matched on."""
    if re.fullmatch(_RANDOM_ID, value):
        shape = "[0-9a-f-]+"
    else:
        shape = re.sub(r"(\d+)|[A-Za-z]{2,}", lambda found: r"\d+" if found[1] else "[A-Za-z]+", _escape(value))
    if before.strip():
        return _escape("".join(re.findall(r"\S+\s*", before[-60:])[-3:])) + shape
    return shape + _escape("".join(re.findall(r"\s*\S+", after[:60])[:3])) if after.strip() else rf"^\s*{shape}\s*$"


def _escape(text: str) -> str:
    return re.escape(text).replace(r"\ ", " ").replace(r"\-", "-")


def _toml(text: str) -> str:
    return f"'{text}'" if text.isprintable() and "'" not in text else json.dumps(text, ensure_ascii=False)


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
