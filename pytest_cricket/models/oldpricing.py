"""What a call costs, in US dollars. An unknown price is None, never zero."""

import warnings
from functools import cache, lru_cache
from typing import Any

from pytest_cricket.models.wires import Tokens
from pytest_cricket.settings.models import Price


def cost(tokens: Tokens, model: str, provider: str, configured: Price | None) -> float | None:
    if configured and not (configured.input or configured.output):
        return configured.request
    if tokens.input is None or tokens.output is None:
        return None
    if configured:
        cached = configured.input if configured.cached_input is None else configured.cached_input
        fresh = tokens.input - tokens.cache_read
        millions = fresh * configured.input + tokens.cache_read * cached + tokens.output * configured.output
        return configured.request + millions / 1e6
    if not _listed(model, provider):
        return None
    usage = {"cache_read_tokens": tokens.cache_read, "cache_write_tokens": tokens.cache_write}
    usage = {name: count for name, count in {**usage, "web_searches": tokens.searches}.items() if count}
    try:
        return _look_up(model, provider, input_tokens=tokens.input, output_tokens=tokens.output, **usage)
    except (ValueError, Warning):  # Counts that contradict each other, or a unit with no price under `-W error`.
        return None


@cache
def _listed(model: str, provider: str) -> bool:
    try:
        with warnings.catch_warnings(action="ignore"):
            _look_up(model, provider, input_tokens=1, output_tokens=1)
    except LookupError:
        return False
    return True


@lru_cache(maxsize=4096)
def _look_up(model: str, provider: str, **usage: Any) -> float:
    import genai_prices

    return float(genai_prices.calc_price(genai_prices.Usage(**usage), model, provider_id=provider).total_price)
