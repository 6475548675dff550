"""How a gate's limit is typed and shown."""

import math
from collections.abc import Callable
from decimal import Decimal
from functools import partial
from typing import NamedTuple

from pytest_cricket.core.rates import as_typed, parse_rate


class Unit(NamedTuple):
    metavar: str
    #: Raises ValueError, with what to write instead.
    parse: Callable[[object], float]
    show: Callable[[float], str]


def _count(value: object) -> int:
    # TOML can write a whole number as 5.0.
    text = str(value).strip().removesuffix(".0")
    if not text.isdecimal() or len(text) > 15:
        raise ValueError(f"{text!r} is not a count. Write it like 0 or 5.")
    return int(text)


def _seconds(value: object) -> float:
    return _positive(str(value).strip(), "s", "a time. Write it in seconds, like 2.5")


def _increase(value: object) -> float:
    """It can be over 100%, but only with the sign, since a bare 2 might mean 2% or twice as much."""
    text = str(value).strip()
    if not text.endswith("%"):
        return parse_rate(text)
    return float(Decimal(repr(_positive(text, "%", "an increase. Write it like 0.2 or 20%"))) / 100)


def _positive(text: str, sign: str, wanted: str) -> float:
    try:
        number = float(text.removesuffix(sign))
    except ValueError:
        number = math.nan
    if not 0 <= number < math.inf:
        raise ValueError(f"{text!r} is not {wanted}.")
    return number


RATE = Unit("RATE", parse_rate, lambda limit: f"{as_typed(limit)}%")
POINTS = Unit("RATE", parse_rate, lambda limit: f"{as_typed(limit)} points")
SIGNED_POINTS = POINTS._replace(parse=partial(parse_rate, signed=True))
INCREASE = RATE._replace(parse=_increase)
COUNT = Unit("N", _count, lambda limit: f"{limit:.0f}")
SECONDS = Unit("SECONDS", _seconds, lambda limit: f"{limit:g} s")
