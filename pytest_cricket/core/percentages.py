"""Reading rates from options and settings, and formatting them for reports."""

from decimal import Decimal, InvalidOperation
from fractions import Fraction


def parse_rate(value: object, *, signed: bool = False) -> float:
    """Read `0.8` or `80%`. With `signed`, a difference of rates, which may be negative."""
    text = str(value).strip()
    try:
        number = Decimal(text.removesuffix("%"))
    except InvalidOperation:
        number = Decimal("NaN")
    if not number.is_finite():
        raise ValueError(f"{text!r} is not a rate. Write it like 0.8 or 80%.")
    scale = 100 if text.endswith("%") else 1
    if (-scale if signed else 0) <= number <= scale:
        return float(number / scale)
    if scale == 1 and (-100 if signed else 0) <= number <= 100:
        raise ValueError(f"{text} is not between {-1 if signed else 0} and 1. Did you mean {text}% or {number / 100}?")
    raise ValueError(f"{text} is out of range. A rate is between {'-100%' if signed else '0%'} and 100%.")


def exactly(limit: float) -> Fraction:
    """The limit as the decimal that was typed. The float 0.8 is a little over 200/250, which would then miss it."""
    return Fraction(repr(limit))


def format_limit(limit: float) -> str:
    """A limit in percentage points, with no rounding and no trailing zeros: 0.8 is `80`."""
    return f"{(Decimal(repr(limit)) * 100).normalize() + 0:f}"


def percent(rate: float | None, digits: int = 1) -> str:
    """Format a rate. It is never rounded to 0% or 100%, since those would claim none or all."""
    if rate is None:
        return "n/a"
    step = 10.0**-digits
    return f"{min(max(rate * 100, step), 100 - step) if 0 < rate < 1 else rate * 100:.{digits}f}%"


def points(difference: float | None, digits: int = 1) -> str:
    """A difference of two rates, in percentage points and with its sign."""
    if difference is None:
        return "n/a"
    return f"{difference * 100:+.{digits}f}" if difference else f"{0:.{digits}f}"


def span(interval: tuple[float, float] | None, *, signed: bool = False) -> str:
    """An interval of a rate or, with `signed`, of a difference."""
    if interval is None:
        return "n/a"
    low, high = interval
    return f"{points(low)} to {points(high)}" if signed else f"{low * 100:.1f} to {high * 100:.1f}%"


def digits_to_distinguish(value: Fraction, limit: Fraction) -> int:
    """How many decimals keep a percentage that just misses its limit from looking equal to it."""
    return next((n for n in range(1, 6) if round(value * 100, n) != round(limit * 100, n)), 1)
