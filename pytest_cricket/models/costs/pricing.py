"""What a call costs, in US dollars. An unknown price is None, never zero."""

import os
import re
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache, lru_cache
from typing import Any, NamedTuple

from pytest_cricket.settings.schema import Price

# A closed model at an unlisted host is given its maker's price. An open model's price depends on the host alone.
_MAKERS = {
    r"(ft:)?(gpt-(?!oss)|chatgpt-|o[0-9]|codex-|text-embedding-(3|ada))": "openai",
    r"claude-": "anthropic",
    r"gemini-": "google",
    r"(perplexity/)?sonar": "perplexity",
}
# Bedrock, Vertex and OpenRouter put the maker's name, and perhaps a region, before a model's id.
_MAKER_PREFIX = re.compile(r"^(?:[\w-]+\.)?(?:openai|anthropic|google)[./]")
# genai-prices knows only Bedrock's older address.
_BEDROCK = re.compile(r"https://bedrock-mantle\.")
# OpenAI's search models pay a fee for each call, which neither their responses nor genai-prices mention.
_SEARCH_FEES = {r"gpt-4o.*search": 0.025, r"gpt-.*search-api": 0.01}
# A field that identifies a response's format, and that format's provider and flavour in genai-prices.
_USAGE_FORMATS = {
    "choices": ("openai", "chat"),
    "output": ("openai", "responses"),
    "stop_reason": ("anthropic", "default"),
    "stopReason": ("aws", "default"),
    "usageMetadata": ("google", "default"),
}
_TICKS_IN_A_DOLLAR = 1e10
_importing = threading.Lock()
if hasattr(os, "register_at_fork"):  # A child that is forked in the middle of the import would wait for it for ever.
    os.register_at_fork(
        before=_importing.acquire, after_in_parent=_importing.release, after_in_child=_importing.release
    )


class Tokens(NamedTuple):
    input: int | None
    output: int | None
    cached: int = 0


def cost(
    body: Mapping[str, Any], tokens: Tokens, url: str, models: Sequence[str], configured: Price | None
) -> float | None:
    """`body` is the response, or empty for an estimate. The first of `models` that is listed sets the price."""
    if configured:
        return _configured_cost(configured, tokens)
    if (reported := _reported_cost(body.get("usage"))) is not None:
        return reported
    listed = next(filter(None, (_find_listing(url.partition("?")[0], model) for model in models)), None)
    if not listed or tokens.input is None:
        return None
    provider, model = listed
    units = _billed_units(body) | {"input_tokens": tokens.input, "output_tokens": tokens.output}
    units |= {"cache_read_tokens": tokens.cached, **_search_count(body)}
    fee = next((fee for pattern, fee in _SEARCH_FEES.items() if re.match(pattern, model)), 0)
    context = {"service_tier": str(body.get("service_tier"))}
    from genai_prices import Usage

    try:
        used = Usage(**{unit: count for unit, count in units.items() if count})
        return fee + float(_price_table().calc(used, model, provider, None, None, context).total_price)
    except (ValueError, Warning):  # Counts that contradict each other, or a unit with no price under `-W error`.
        return None


def _configured_cost(price: Price, tokens: Tokens) -> float | None:
    if not (price.input or price.output):
        return price.request
    if tokens.input is None or tokens.output is None:
        return None
    cached = price.input if price.cached_input is None else price.cached_input
    millions = (tokens.input - tokens.cached) * price.input + tokens.cached * cached + tokens.output * price.output
    return price.request + millions / 1e6


def _reported_cost(usage: Any) -> float | None:
    """Perplexity, OpenRouter and xAI say what a call cost, searches included."""
    match usage:
        case {"is_byok": True, "cost": int(fee) | float(fee), "cost_details": {"upstream_inference_cost": float(own)}}:
            return fee + own
        case {"cost": {"total_cost": int(total) | float(total)}} | {"cost": int(total) | float(total)}:
            return float(total) if 0 <= total < 1e9 else None
        case {"cost_in_usd_ticks": int(ticks)}:
            return ticks / _TICKS_IN_A_DOLLAR
    return None


def _billed_units(body: Mapping[str, Any]) -> dict[str, Any]:
    """Every kind of unit that genai-prices finds in a response, such as cache writes and audio."""
    for provider, flavour in (shape for field, shape in _USAGE_FORMATS.items() if field in body):
        with suppress(ValueError):
            reader = _price_table().find_provider(None, provider, None)
            return dict(vars(reader.extract_usage(body, api_flavor=flavour)[1]))
    return {}


def _search_count(body: Mapping[str, Any]) -> dict[str, int]:
    """The Responses API lists each search. It is free to open or read a page that a search found."""
    output = body.get("output")
    items = [item for item in output if isinstance(item, dict)] if isinstance(output, list) else []
    actions = [item.get("action") or {} for item in items if item.get("type") == "web_search_call"]
    return {"web_searches": sum(action.get("type", "search") == "search" for action in actions)} if actions else {}


@lru_cache(maxsize=256)
def _find_listing(url: str, model: str) -> tuple[str, str] | None:
    """The ids of the provider and the model in genai-prices: the host's entry if it has one, else the maker's."""
    bare = _MAKER_PREFIX.sub("", model)
    host = "aws" if _BEDROCK.match(url) else None
    makers = [maker for pattern, maker in _MAKERS.items() if re.match(pattern, bare)]
    for provider, name in [(host, model), (host, bare), *((maker, bare) for maker in makers)]:
        with suppress(LookupError):
            return _price_table().find_provider_model(name, None, provider, url)[0].id, name
    return None


@cache
def _price_table() -> Any:
    """The prices that ship with genai-prices, even if the app under test has it download newer ones."""
    with _importing:
        from genai_prices.data import providers
        from genai_prices.data_snapshot import DataSnapshot

    return DataSnapshot(providers, from_auto_update=False)
