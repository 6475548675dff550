"""What a model API's response says that it used, whoever made the call and whether or not it was streamed."""

import re
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from sys import intern
from typing import Any, Literal
from urllib.parse import unquote

from msgspec import Struct
from msgspec.structs import asdict, replace

from pytest_cricket.core.records.result import Call
from pytest_cricket.core.text import parse_json
from pytest_cricket.models.costs import pricing
from pytest_cricket.models.formats.streams import json_lines, server_sent_events
from pytest_cricket.replay.calls import aws
from pytest_cricket.settings.schema import NamedModel, Price

# Each API's names for the same thing.
_USAGE_FIELDS = ("usage", "usageMetadata", "usage_metadata", "amazon-bedrock-invocationMetrics", "meta")
_INPUT = ("prompt_tokens", "input_tokens", "promptTokenCount", "inputTokens", "inputTokenCount", "prompt_eval_count")
_OUTPUT = (
    "completion_tokens",
    "output_tokens",
    "candidatesTokenCount",
    "outputTokens",
    "outputTokenCount",
    "eval_count",
)
_TOTAL = ("total_tokens", "totalTokenCount", "totalTokens")
_CACHED = ("cached_tokens", "cachedContentTokenCount", "prompt_cache_hit_tokens", "cache_read")
# Anthropic and Bedrock leave these out of the input.
_CACHE_READS = ("cache_read_input_tokens", "cacheReadInputTokens")
_CACHE_WRITES = ("cache_creation_input_tokens", "cacheWriteInputTokens")
_DETAILS = ("prompt_tokens_details", "input_tokens_details", "input_token_details")
_MODEL_IN_PATH = re.compile(r"(?<=/model/).+(?=/(?:converse|invoke))|(?:(?<=/models/)|(?<=/deployments/))[^/:?]+")
_BEDROCK_HEADERS = {
    "x-amzn-bedrock-input-token-count": "inputTokens",
    "x-amzn-bedrock-output-token-count": "outputTokens",
}


class Usage(Struct, frozen=True):
    """The fields of a Call that a response gives. What it does not give is None, never zero."""

    #: All of the input, whether or not it was cached.
    input_tokens: int | None = None
    output_tokens: int | None = None
    cached_tokens: int | None = None
    cost: float | None = None
    version: str | None = None

    def as_call(
        self,
        role: Literal["model", "judge", "app"],
        live: bool,
        seconds: float | None,
        cassette: str | None,
        *,
        failed: bool = False,
    ) -> Call:
        unmetered = self.input_tokens is None and self.cost != 0 and not failed
        return Call(role=role, live=live, seconds=seconds, cassette=cassette, unmetered=unmetered, **asdict(self))


def meter(models: Mapping[str, NamedModel]) -> Callable[..., Usage]:
    """`read_usage` with the prices in the settings. A price applies to its table's name and to its model's id."""
    prices = {
        name: table.price
        for title, table in models.items()
        for name in (table.model or title, title)
        if table.price and not table.url
    }
    return partial(read_usage, prices=prices)


def read_usage(
    url: str,
    request_body: bytes | str | None,
    response_body: bytes,
    headers: Mapping[str, list[str]] | None = None,
    *,
    prices: Mapping[str, Price],
) -> Usage:
    body = merged(documents(response_body))
    if count(body).input_tokens is None:  # Bedrock counts for every model, whatever the model's own format.
        stated = {field: "".join((headers or {}).get(name, ())) for name, field in _BEDROCK_HEADERS.items()}
        body["usage"] = {field: int(text) for field, text in stated.items() if text.isdecimal()} or body.get("usage")
    in_path = _MODEL_IN_PATH.search(unquote(url))
    asked = merged(documents(request_body or b"")).get("model") or (in_path and in_path[0])
    names = [name for name in (asked, count(body).version) if isinstance(name, str)]
    return measure(body, url, next(iter(names), ""), next((prices[name] for name in names if name in prices), None))


def measure(body: Mapping[str, Any], url: str, model: str, configured: Price | None) -> Usage:
    usage = count(body)
    tokens = pricing.Tokens(usage.input_tokens, usage.output_tokens, usage.cached_tokens or 0)
    return replace(usage, cost=pricing.cost(body, tokens, url, [usage.version or model, model], configured))


def count(body: Mapping[str, Any]) -> Usage:
    """The tokens without the cost. This runs on every replay, so it does not load the table of prices."""
    version = body.get("model") or body.get("modelVersion")
    stated = _first_object(body, _USAGE_FIELDS) or body
    stated = _first_object(stated, ["billed_units"]) or stated
    tokens_in, tokens_out, total = (_first_count(stated, names) for names in (_INPUT, _OUTPUT, _TOTAL))
    if "choices" in body and tokens_out is None and total is None:  # The input alone would understate the cost.
        tokens_in = None
    if tokens_out is None and (tokens_in, total) != (None, None):  # Embeddings and rankings have no output.
        tokens_in, tokens_out = total if tokens_in is None else tokens_in, 0
    cache_reads = _first_count(stated, _CACHE_READS) or 0
    if tokens_in is not None and tokens_out is not None:
        tokens_in += cache_reads + (_first_count(stated, _CACHE_WRITES) or 0)
        # Gemini and xAI bill thinking as output but count it in the total alone.
        tokens_out = max(tokens_out, (total or 0) - tokens_in)
    # No call is free of tokens. Some gateways send zeros where they did not count.
    if not tokens_in and not tokens_out:
        tokens_in = tokens_out = None
    cached = cache_reads or _first_count(_first_object(stated, _DETAILS), _CACHED) or _first_count(stated, _CACHED) or 0
    return Usage(
        tokens_in, tokens_out, None if tokens_in is None else cached, version=intern(str(version)) if version else None
    )


def merged(documents: Iterable[Any]) -> dict[str, Any]:
    """One body for the events of a stream, in which a later count replaces an earlier one."""
    body: dict[str, Any] = {}
    for document in filter(lambda each: isinstance(each, dict), documents):
        for part in (document, _first_object(document, ("response", "message", "x_groq", "delta"))):
            for name, value in part.items():
                if name in _USAGE_FIELDS and isinstance(value, dict):
                    known = {field: each for field, each in value.items() if each is not None}
                    body[name] = _first_object(body, [name]) | known
                elif value not in (None, ""):
                    body[name] = value
    return body


def documents(content: bytes | str) -> list[Any]:
    """The JSON of a body, or of each event in it if it is a stream."""
    if isinstance(content, bytes) and (events := aws.read_events(content)):
        return events
    if (whole := parse_json(content)) is None:
        stream = content.encode(errors="replace") if isinstance(content, str) else content
        return [event.json() for event in list(server_sent_events(stream)) or json_lines(stream)]
    return whole if isinstance(whole, list) else [whole]


def _first_object(fields: Mapping[str, Any], names: Iterable[str]) -> dict[str, Any]:
    return next((value for value in map(fields.get, names) if isinstance(value, dict)), {})


def _first_count(fields: Mapping[str, Any], names: Iterable[str]) -> int | None:
    numbers = (value for value in map(fields.get, names) if isinstance(value, int | float))
    return next((int(number) for number in numbers if 0 <= number < 1e15), None)
