"""What a call costs, in US dollars. An unknown price is None, never zero."""

import os
import re
import threading
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, lru_cache
from importlib.util import find_spec, module_from_spec
from typing import Any, NamedTuple

from pytest_cricket.settings.models import Price

# Behind a gateway or a proxy, a closed model costs what its maker asks. An open one costs what its host does.
_MAKERS = {
    r"(ft:)?(gpt-(?!oss)|chatgpt-|o[0-9]|codex-|text-embedding-(3|ada))": "openai",
    r"claude-": "anthropic",
    r"gemini-": "google",
    r"(perplexity/)?sonar": "perplexity",
}
# OpenAI's search models pay a fee for each call, which neither their responses nor genai-prices mention.
_SEARCH_FEES = {r"gpt-4o.*search": 0.025, r"gpt-.*search-api": 0.01}
# Whose way of stating usage a body has, by a field that gives it away: a provider and a flavour in genai-prices.
_SHAPES = {
    "choices": ("openai", "chat"),
    "output": ("openai", "responses"),
    "stop_reason": ("anthropic", "default"),
    "stopReason": ("aws", "default"),
    "usageMetadata": ("google", "default"),
}
_TICKS_IN_A_DOLLAR = 1e10
#: By process, since a fork may come while one is held.
_reading: defaultdict[int, threading.Lock] = defaultdict(threading.Lock)


class Tokens(NamedTuple):
    input: int | None
    output: int | None
    cached: int = 0


def cost(
    body: Mapping[str, Any], tokens: Tokens, url: str, models: Sequence[str], configured: Price | None
) -> float | None:
    """`body` is the response, or empty for an estimate. The first of `models` that is listed sets the price."""
    if configured:
        return _at(configured, tokens)
    if (stated := _stated(body.get("usage"))) is not None:
        return stated
    listed = next(filter(None, (_listing(url.partition("?")[0], model) for model in models)), None)
    if not listed or tokens.input is None:
        return None
    provider, model = listed
    units = _units(body) | {"input_tokens": tokens.input, "output_tokens": tokens.output}
    units |= {"cache_read_tokens": tokens.cached, **_searches(body)}
    fee = next((fee for pattern, fee in _SEARCH_FEES.items() if re.match(pattern, model)), 0)
    try:
        return fee + _price(provider, model, str(body.get("service_tier")), **{k: n for k, n in units.items() if n})
    except (ValueError, Warning):  # Counts that contradict each other, or a unit with no price under `-W error`.
        return None


def _at(price: Price, tokens: Tokens) -> float | None:
    if not (price.input or price.output):
        return price.request
    if tokens.input is None or tokens.output is None:
        return None
    cached = price.input if price.cached_input is None else price.cached_input
    millions = (tokens.input - tokens.cached) * price.input + tokens.cached * cached + tokens.output * price.output
    return price.request + millions / 1e6


def _stated(usage: Any) -> float | None:
    """Perplexity, OpenRouter and xAI say what a call cost, searches included."""
    match usage:
        case {"is_byok": True, "cost": int(fee) | float(fee), "cost_details": {"upstream_inference_cost": float(own)}}:
            return fee + own
        case {"cost": {"total_cost": int(total) | float(total)}} | {"cost": int(total) | float(total)}:
            return float(total) if 0 <= total < 1e9 else None
        case {"cost_in_usd_ticks": int(ticks)}:
            return ticks / _TICKS_IN_A_DOLLAR
    return None


def _units(body: Mapping[str, Any]) -> dict[str, Any]:
    """All that genai-prices can tell apart in a response, such as cache writes and audio."""
    for provider, flavour in (shape for field, shape in _SHAPES.items() if field in body):
        with suppress(ValueError):
            reader = _table(provider).find_provider(None, provider, None)
            return dict(vars(reader.extract_usage(body, api_flavor=flavour)[1]))
    return {}


def _searches(body: Mapping[str, Any]) -> dict[str, int]:
    """A Responses body lists them. Opening a page that a search found, or looking in it, is free."""
    output = body.get("output")
    items = [item for item in output if isinstance(item, dict)] if isinstance(output, list) else []
    actions = [item.get("action") or {} for item in items if item.get("type") == "web_search_call"]
    return {"web_searches": sum(action.get("type", "search") == "search" for action in actions)} if actions else {}


@lru_cache(maxsize=256)
def _listing(url: str, model: str) -> tuple[str, str] | None:
    """The ids of the provider and the model in genai-prices."""
    maker = next((maker for pattern, maker in _MAKERS.items() if re.match(pattern, model)), None)
    for provider, address in [(None, url), *([(maker, None)] if maker else [])]:
        with suppress(LookupError):
            host = _table(maker).find_provider(model, provider, address).id
            _table(host).find_provider_model(model, None, host, None)
            return host, model
    return None


@lru_cache(maxsize=4096)
def _price(provider: str, model: str, tier: str, **units: Any) -> float:
    from genai_prices import Usage

    return float(_table(provider).calc(Usage(**units), model, provider, None, None, {"service_tier": tier}).total_price)


def _table(provider: str | None) -> Any:
    """Every provider in genai-prices, with the models of this one alone."""
    with _reading[os.getpid()]:
        return _read_table(provider)


@cache
def _read_table(provider: str | None) -> Any:
    from genai_prices.data_snapshot import DataSnapshot

    spec: Any = find_spec("genai_prices.data")
    spec.loader.exec_module(data := module_from_spec(spec))  # An import would hold all the models: 3 MB.
    kept = [
        provider,
        *next((each.fallback_model_providers or () for each in data.providers if each.id == provider), ()),
    ]
    return DataSnapshot([each if each.id in kept else replace(each, models=[]) for each in data.providers], False)
