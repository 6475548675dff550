"""Units of measure. pint converts them, and is loaded only when two units differ, because loading takes 0.7 s."""

import re
from decimal import Decimal
from functools import cache, lru_cache
from typing import TYPE_CHECKING

from pytest_cricket.judges.reading.tokens import stem, wordset

if TYPE_CHECKING:
    from pint import UnitRegistry


def _by_spelling(table: dict[str, str]) -> dict[str, str]:
    return {spelling: name for name, spellings in table.items() for spelling in wordset(spellings)}


#: The units that a rate can be per, by the stem of each way to write them.
PERIODS = _by_spelling(
    {
        "millisecond": "ms millisecond", "second": "sec", "minute": "minute min", "hour": "hour hr hrs h hourly",
        "day": "day d daily", "week": "week weekly", "fortnight": "fortnight", "month": "month mo monthly",
        "quarter": "quarterly", "year": "year yr yrs yearly annually annum annual",
    }
)  # fmt: skip
#: Everyday units, which are recognised without pint. pint would read some of these spellings as other units.
EVERYDAY = PERIODS | _by_spelling(
    {
        "millimeter": "mm millimetre millimeter", "centimeter": "cm centimetre centimeter", "meter": "m metre meter",
        "kilometer": "km kilometre kilometer", "inch": "inch inches", "foot": "foot feet ft", "mile": "mile",
        "gram": "g gram", "kilogram": "kg kilo kilogram", "milligram": "mg milligram", "pound": "lb lbs",
        "ounce": "oz ounce", "milliliter": "ml millilitre milliliter", "liter": "litre liter",
        "degC": "c celsius", "degF": "f fahrenheit", "percent": "percent pct",
    }
)  # fmt: skip
#: pint knows neither `KB` nor `MBps`, and takes `Mb` for a measure of area.
_DATA = re.compile(r"(?P<prefix>[kmgt])(?P<binary>i?)(?P<kind>bits?|b)(?P<rate>ps)?", re.IGNORECASE)
_DECIMAL_PREFIXES = {"k": "kilo", "m": "mega", "g": "giga", "t": "tera"}
_BINARY_PREFIXES = {"k": "kibi", "m": "mebi", "g": "gibi", "t": "tebi"}
_DECIMAL_BYTES = re.compile(r"(?:([kmgt])(?:ilo|ega|iga|era))?bytes?")


def unit_name(written: str) -> str:
    """pint's name for an everyday unit, and any other word as it was written, since `mW` is not `MW`."""
    if data := _DATA.fullmatch(written):
        prefixes = _BINARY_PREFIXES if data["binary"] else _DECIMAL_PREFIXES
        bits = len(data["kind"]) > 1 or (data["kind"] == "b" and (data["rate"] or data["prefix"].isupper()))
        return prefixes[data["prefix"].lower()] + ("bit" if bits else "byte") + ("/second" if data["rate"] else "")
    if written == "Nm":  # pint takes it for a measure of yarn.
        return "newton meter"
    is_capitalised_word = len(written) > 3 and written.istitle()
    return EVERYDAY.get(stem(written.casefold()), written.lower() if is_capitalised_word else written)


def is_everyday(written: str) -> bool:
    return stem(written.casefold()) in EVERYDAY or bool(_DATA.fullmatch(written))


def is_unit(written: str) -> bool:
    """Whether pint knows a word, which it shows by reading it in brackets."""
    return bool(convert(Decimal(1), unit_name(written), f"({unit_name(written)})"))


@lru_cache(maxsize=4096)
def convert(value: Decimal, unit: str, wanted: str) -> tuple[Decimal, ...]:
    """What a value is in another unit. There is no result if pint cannot convert it, and two for sizes in bytes."""
    if unit == wanted:
        return (value,)
    from pint import PintError

    pairs = [[unit, wanted]]
    if _DECIMAL_BYTES.fullmatch(unit) and _DECIMAL_BYTES.fullmatch(wanted):  # 1 GB is 1,000 MB or 1,024 MB.
        pairs.append([_BINARY_PREFIXES.get(each[0], "") + "byte" for each in (unit, wanted)])
    try:
        results = [_registry().Quantity(float(value), source).m_as(target) for source, target in pairs]
    except (PintError, ValueError):
        return ()
    return tuple(Decimal(f"{result:.12g}") for result in results)


@cache
def _registry() -> "UnitRegistry[float]":
    from pint import UnitRegistry

    return UnitRegistry()
