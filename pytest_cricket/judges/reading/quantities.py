"""The third stage: a text's figures as quantities, with sign, scale, currency, unit and period.

The units are a table here, because loading a unit library takes longer than replaying a small bank.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from itertools import groupby

from pytest_cricket.judges.reading.prose import Prose
from pytest_cricket.judges.reading.tokens import FILLERS, MONTHS, is_year, stem, words, wordset

#: For each dimension, its units' names and sizes. A month is no fixed number of days, so it is a dimension apart.
_DIMENSIONS: dict[str, dict[str, int | str]] = {
    "time": {"ms millisecond": "0.001", "sec secs": 1, "minute min mins": 60, "hour hr hrs h hourly": 3600,
             "day daily": 86400, "week weekly": 604800, "fortnight": 1209600},
    "calendar": {"month mo monthly": 1, "quarterly": 3, "year yr yrs yearly annually annum annual": 12, "decade": 120},
    "data": {"byte": 1, "kb kib kilobyte": 1024, "mb mib megabyte": 1024**2, "gb gib gigabyte": 1024**3,
             "tb tib terabyte": 1024**4},
    "length": {"mm millimetre millimeter": "0.001", "cm centimetre centimeter": "0.01", "metre meter m": 1,
               "km kilometre kilometer": 1000, "inch inches": "0.0254", "foot feet ft": "0.3048", "yard": "0.9144",
               "mile": "1609.344"},
    "mass": {"mg milligram": "0.001", "g gram": 1, "kg kilo kilogram": 1000, "tonne": 10**6, "lb lbs": "453.59237",
             "oz ounce": "28.349523125"},
    "volume": {"ml millilitre milliliter": "0.001", "litre liter": 1},
    "celsius": {"celsius c": 1},
    "fahrenheit": {"fahrenheit f": 1},
    "kelvin": {"kelvin k": 1},
    "morning": {"am": 1},
    "afternoon": {"pm": 1},
    "share": {"percent pct": "0.01"},
}  # fmt: skip
UNITS = {
    stem(name): (dimension, Decimal(size))
    for dimension, units in _DIMENSIONS.items()
    for names, size in units.items()
    for name in names.split()
}
_MONEY = {"$": "dollar usd", "\u20ac": "euro eur", "\xa3": "gbp sterling", "\xa5": "yen jpy", "\u20b9": "rupee inr rs"}
CURRENCIES = {name: symbol for symbol, names in _MONEY.items() for name in wordset(names)}
_BEFORE_UNIT = wordset("business working calendar full whole more extra additional such legal completed degree us")
_NO_UNIT = FILLERS | wordset(
    "all not off against vs during after before overall altogether total combined batting per each out left but maybe "
    "perhaps possibly while because"
)
_PER = wordset("per a an each every")
_ADVERBS = wordset("hourly daily weekly monthly quarterly yearly annually")
_BOUNDS = wordset("than over under above below least")
_SIDES = {
    words(phrase)[::-1]: side
    for side, phrases in ((1, "over, above, more than, at least"), (-1, "under, below, less than, at most, up to"))
    for phrase in phrases.split(", ")
}
_ALTERNATIVES = wordset("or maybe perhaps possibly")
_MONTHS = wordset(" ".join(MONTHS)) - {"may"}


@dataclass(slots=True)
class Quantity:
    #: Its token, and the one after its unit.
    start: int
    end: int
    value: Decimal
    #: The worth of its last written digit.
    step: Decimal
    scale: int = 1
    currency: str | None = None
    #: The word for what it counts or measures.
    unit: str | None = None
    #: The month of `$9 a month`.
    period: str | None = None
    #: A year, or a day of a month.
    date: bool = False
    #: It goes into a sum whose result follows.
    operand: bool = False
    #: It comes after an `=`.
    result: bool = False
    #: It is a limit, as in `more than 144`.
    bound: bool = False
    #: 1 for a least value, such as `over 50`, and -1 for a greatest, such as `up to 50`.
    side: int = 0

    def __str__(self) -> str:
        sign, digits = "-" if self.value < 0 else "", format(self.value.copy_abs(), "f" if self.date else ",f")
        digits = digits.rstrip("0").rstrip(".") if "." in digits else digits
        return f"{sign}{self.currency or ''}{digits}{'%' if self.percent else ''}"

    @property
    def fractional(self) -> bool:
        return self.value != self.value.to_integral_value()

    @property
    def percent(self) -> bool:
        return self.unit in ("percent", "pct")


def read_quantities(prose: Prose, *, ordinals: bool = False) -> list[Quantity]:
    """Every figure of a text or, if asked, every ordinal, whether or not the text asserts it."""
    operands = set(_operands(prose)) if any("=" in token.marks for token in prose.tokens) else set()
    return [
        _read(prose, at, token.number, at in operands)
        for at, token in enumerate(prose.tokens)
        if token.number is not None and token.ordinal == ordinals
    ]


def _read(prose: Prose, at: int, value: Decimal, operand: bool) -> Quantity:
    token, before, after = prose.tokens[at], "".join(prose.before(at, 1)), prose.after(at + 1, 8)
    found = Quantity(at, at + 1, value, token.step, token.scale, token.currency or CURRENCIES.get(before))
    found.operand, found.result, found.bound = operand, "=" in token.marks and not operand, before in _BOUNDS
    skipped = next((count for count, word in enumerate(after) if word not in _BEFORE_UNIT), 0)
    word = after[skipped] if after else ""
    if word in CURRENCIES or (word == "pound" and not found.currency):
        found.currency, found.end = CURRENCIES.get(word, "\xa3"), at + skipped + 2
    elif word == "cent":
        found.value, found.step, found.end = value / 100, token.step / 100, at + 2
    elif word.isalpha() and (word in UNITS or word not in _NO_UNIT) and not found.currency and word not in _ADVERBS:
        found.unit, found.end = word, at + skipped + 2
    found.side = _SIDES.get(prose.before(at, 2), 0) or _SIDES.get((before,), 0)
    found.period = _period(prose, found.end)
    amount = token.scale > 1 or token.grouped or token.step < 1 or found.currency or found.unit in UNITS
    written_as_year = is_year(token.text) and not amount
    found.date = written_as_year or (value <= 31 and not _MONTHS.isdisjoint((before, word)))
    return found


def _period(prose: Prose, end: int) -> str | None:
    for at, word in enumerate(prose.after(end, 5), end):
        if prose.tokens[at].number is not None or word in ("and", "or", "for", "with"):
            break
        rated = prose.words[at - 1] in _PER or prose.tokens[at].marks == "/" or word in _ADVERBS
        if rated and word in UNITS and UNITS[word][0] in ("time", "calendar"):
            return word
    return None


def _operands(prose: Prose) -> Iterator[int]:
    """The figures of each stretch that has an operator and ends at an `=`."""
    figures: list[int] = []
    operator = False
    for at, token in enumerate(prose.tokens):
        if "=" in token.marks and operator:
            yield from figures
        if not prose.continues(at) or any(mark in token.marks for mark in "=:,;"):
            figures, operator = [], False
        else:
            minus = " - " in token.marks or (token.marks == "-" and figures[-1:] == [at - 1])
            operator |= minus or any(mark in token.marks for mark in "+*/") or token.text in ("plus", "divid")
        if token.number is not None:
            figures.append(at)


def alternatives(prose: Prose, figures: list[Quantity]) -> Iterator[list[Quantity]]:
    """Group `44, 45 or 46 runs` and `5-10 minutes`, but not a total and the figures in brackets after it."""
    group = 0
    numbered = []
    for last, figure in zip([None, *figures], figures, strict=False):
        group += last is None or not _offered_together(prose, last, figure)
        numbered.append((group, figure))
    for _, members in groupby(numbered, key=lambda pair: pair[0]):
        yield [figure for _, figure in members]


def _offered_together(prose: Prose, last: Quantity, figure: Quantity) -> bool:
    gap, marks = prose.words[last.end : figure.start], prose.tokens[figure.start].marks
    if last.unit not in (None, figure.unit) and figure.unit:
        return False
    if not gap:
        return marks in (",", "-", " - ")
    between = prose.before(last.start, 1) == ("between",) and gap == ("and",)
    return between or set(gap) <= _ALTERNATIVES or (gap == ("to",) and prose.before(last.start, 1) != ("from",))


def comparable(one: Quantity, other: Quantity) -> bool:
    """Whether both could measure the same thing: neither has a currency, unit or period that the other rules out."""
    if one.currency and other.currency and one.currency != other.currency:
        return False
    if one.period and other.period and UNITS[one.period] != UNITS[other.period]:
        return False
    kinds = {"money" if each.currency else UNITS.get(each.unit or "", ("",))[0] for each in (one, other)}
    return len(kinds - {""}) <= 1


def converted(given: Quantity, expected: Quantity) -> tuple[Decimal, Decimal]:
    """The value and step of a figure in the unit of another. A share may be 0.4 or 40%."""
    size = per = Decimal(1)
    if given.unit in UNITS and expected.unit in UNITS:
        size, per = UNITS[given.unit or ""][1], UNITS[expected.unit or ""][1]
    elif given.percent != expected.percent and (expected if given.percent else given).fractional:
        share = Decimal("0.01") if given.percent else Decimal(100)
        size = min(size, share, key=lambda each: abs(given.value * each - expected.value))
    return (given.value, given.step) if size == per else (given.value * size / per, given.step * size / per)


def agrees(given: Quantity, expected: Quantity, *, exact: bool = False) -> bool:
    """Whether a figure is the expected one, in any unit or scale. Unless `exact`, either may be the other rounded."""
    if not comparable(given, expected):
        return False
    value, step = converted(given, expected)
    # A price is exact to the cent. Only sums in thousands or more are rounded.
    priced = (given.currency or expected.currency) and given.scale == expected.scale == 1
    if value == expected.value or exact or priced:
        return value == expected.value
    return rounds_to(value, step, expected.value, expected.step)


def rounds_to(given: Decimal, step: Decimal, expected: Decimal, expected_step: Decimal) -> bool:
    """Whether `given` is more exact than `expected`, or is it rounded to two digits or more."""
    if step == expected_step or (step > expected_step and abs(given) < 10 * step):
        return given == expected
    if step < expected_step and expected_step >= 1 and abs(expected) < 10 * expected_step:
        return abs(given - expected) * 20 <= abs(expected)  # 1.4 is no more exact a 1.
    return abs(given - expected) * 2 <= max(step, expected_step)
