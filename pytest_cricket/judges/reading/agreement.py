"""Whether two figures are the same amount, in any unit or scale."""

from decimal import Decimal

from pytest_cricket.judges.reading.notation import HALF_DAY_CLOCK
from pytest_cricket.judges.reading.quantities import Quantity
from pytest_cricket.judges.reading.units import PERIODS, convert, is_unit, unit_name

_HALF_A_DAY = 12 * 60


def agrees(given: Quantity, expected: Quantity, *, exact: bool = False) -> bool:
    """Unless `exact`, either figure may be the other rounded. A converted figure may always be rounded."""
    if not (found := converted(given, expected)):
        return False
    value, step = found
    if value == expected.value:
        return True
    if expected.is_time_of_day or given.is_time_of_day:
        return HALF_DAY_CLOCK in (given.unit, expected.unit) and abs(value - expected.value) == _HALF_A_DAY
    if value != given.value and abs(value) >= 10 * step and abs(value - expected.value) * 2 <= step:
        return True
    # A price is exact to the cent. Only sums in thousands or more are rounded.
    is_price = (given.currency or expected.currency) and given.scale == expected.scale == 1
    rounds_up = step < expected.step and (value - expected.value) * 2 == expected.step  # 99.95% is not 99.9%.
    return not (exact or is_price or rounds_up) and rounds_to(value, step, expected.value, expected.step)


def converted(given: Quantity, expected: Quantity) -> tuple[Decimal, Decimal] | None:
    """The value and step of a figure in the unit of another, or None if the two cannot measure the same thing."""
    if given.currency or expected.currency:
        other = expected if given.currency else given
        if other.has_measure or (other.written_unit and other.scale == 1 and not other.date):
            return None
    for name in ("currency", "period", "kind_of_day"):
        if len({getattr(given, name), getattr(expected, name)} - {None}) > 1:
            return None
    if given.written_unit and expected.written_unit and not _share_a_unit(given, expected):
        return _in_unit_of(given, expected)
    if given.percent != expected.percent and (expected if given.percent else given).fractional:
        # A share may be written as 0.4 or as 40%.
        factors = (Decimal(1), Decimal("0.01") if given.percent else Decimal(100))
        factor = min(factors, key=lambda each: abs(given.value * each - expected.value))
        return given.value * factor, given.step * factor
    return given.value, given.step


def counts_another_thing(given: Quantity, expected: Quantity) -> bool:
    """Whether two different nouns follow the figures. `5 tries` are `5 attempts`, but `5 seats` are not `5 sites`."""
    nouns = given.written_unit and expected.written_unit and not (given.has_measure or expected.has_measure)
    return bool(nouns) and not _share_a_unit(given, expected) and not _converted_values(given, expected)


def _share_a_unit(one: Quantity, other: Quantity) -> bool:
    if one.is_time_of_day and other.is_time_of_day:
        return True
    if one.has_measure or other.has_measure:
        return unit_name(one.written_unit) == unit_name(other.written_unit)
    return one.unit == other.unit or one.unit in other.following or other.unit in one.following


def _in_unit_of(given: Quantity, expected: Quantity) -> tuple[Decimal, Decimal] | None:
    if given.percent or expected.percent or given.is_time_of_day or expected.is_time_of_day:
        return None
    if not (values := _converted_values(given, expected)):
        are_units = given.has_measure or expected.has_measure or all(is_unit(e.written_unit) for e in (given, expected))
        return None if are_units else (given.value, given.step)
    value, one_step_more = min(values, key=lambda pair: abs(pair[0] - expected.value))
    return value, abs(one_step_more - value)


def _converted_values(given: Quantity, expected: Quantity) -> list[tuple[Decimal, Decimal]]:
    """Each reading of a figure in another's unit, beside that of the figure one step higher."""
    units = [unit_name(each.written_unit) for each in (given, expected)]
    if given.unit == "m" and expected.unit in PERIODS:
        units[0] = "minute"
    # A period may be part of the unit: `60 miles per hour` is `60 mph`.
    rates = [f"{unit}/{each.period or 1}" for unit, each in zip(units, (given, expected), strict=True)]
    for unit, wanted in (units, rates) if given.period != expected.period else (units,):
        if values := convert(given.value, unit, wanted):
            return list(zip(values, convert(given.value + given.step, unit, wanted), strict=True))
    return []


def rounds_to(given: Decimal, step: Decimal, expected: Decimal, expected_step: Decimal) -> bool:
    """Whether `given` is more exact than `expected`, or is it rounded to two digits or more."""
    if step == expected_step or (step > expected_step and abs(given) < 10 * step):
        return given == expected
    if step < expected_step and expected_step >= 1 and abs(expected) < 10 * expected_step:
        return abs(given - expected) * 20 <= abs(expected)  # 1.4 rounds to 1, but is too far from it to stand for it.
    return abs(given - expected) * 2 <= max(step, expected_step)
