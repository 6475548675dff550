"""Whether a figure is near enough."""

from decimal import Decimal

from pytest_cricket.core.question import Tolerance


def is_within(given: float, expected: float, tolerance: Tolerance) -> bool:
    # In decimal, since 1.1 - 1.0 is more than 0.1 in binary.
    found, wanted, amount = (Decimal(str(number)) for number in (given, expected, tolerance.amount))
    return found.is_finite() and abs(found - wanted) <= (amount * abs(wanted) if tolerance.relative else amount)


def describe_tolerance(tolerance: Tolerance) -> str:
    return f"{tolerance.amount * 100:g}%" if tolerance.relative else f"{tolerance.amount:g}"
