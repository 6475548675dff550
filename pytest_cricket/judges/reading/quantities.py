"""A text's figures, each with its sign, scale, currency, unit and period, and whether two are the same amount."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from decimal import Decimal

from pytest_cricket.judges.reading.notation import CLOCK, HALF_DAY_CLOCK
from pytest_cricket.judges.reading.prose import Prose
from pytest_cricket.judges.reading.tokens import FILLERS, MONTH_WORDS, SCALES, is_year, words, wordset
from pytest_cricket.judges.reading.units import EVERYDAY, PERIODS, convert, is_everyday, is_unit, unit_name

_MONEY = {"$": "dollar usd", "\u20ac": "euro eur", "\xa3": "gbp sterling", "\xa5": "yen jpy", "\u20b9": "rupee inr rs"}
_MONEY |= {code.upper(): code for code in wordset("aud brl cad chf cny dkk hkd mxn nok nzd pln sek sgd zar")}
CURRENCIES = {name: symbol for symbol, names in _MONEY.items() for name in wordset(names)}
_BEFORE_UNIT = wordset("business working calendar full whole more extra additional such legal completed degree us")
_KINDS_OF_DAY = {"business": "business", "work": "business", "calendar": "calendar"}
_NO_UNIT = FILLERS | wordset(
    "all not off against vs during after before overall altogether total combined batting per each out left but maybe "
    "perhaps possibly while because"
)
_PER = wordset("per a an each every")
_ADVERBS = wordset("hourly daily weekly monthly quarterly yearly annually")
_LIMITS = wordset("than over under above below least exceed")
_DIRECTIONS = dict.fromkeys(("over", "above", "more than", "at least"), 1)
_DIRECTIONS |= dict.fromkeys(("under", "below", "less than", "at most", "up to"), -1)
_ALTERNATIVES = wordset("or maybe perhaps possibly")
_LENGTHS = ("meter", "kilometer", "foot", "mile")
_HALF_A_DAY = 12 * 60


@dataclass(slots=True)
class Quantity:
    #: The index of its token, and of the token after its unit.
    start: int
    end: int
    value: Decimal
    #: The place value of its last written digit, which says how far it was rounded.
    step: Decimal
    scale: int = 1
    currency: str | None = None
    #: The `euros` of `18 euros`, so that a reason quotes the figure as the text has it.
    currency_word: str = ""
    #: The stem of the word for what it counts or measures, and that word as it was written.
    unit: str | None = None
    written_unit: str = ""
    #: The words that follow it, one of which may be another text's word for its unit: `500 loyalty points`.
    following: tuple[str, ...] = ()
    #: The month of `$9 a month`, or the kilogram of `5 mg/kg`.
    period: str | None = None
    #: It is a year, or a day of a month.
    date: bool = False
    #: It goes into a sum whose result follows.
    operand: bool = False
    #: It comes after an `=`.
    result: bool = False
    #: It is a limit, as in `more than 144`.
    limit: bool = False
    #: The `over` of `over 50`, or the `up to` of `up to 50`.
    qualifier: str = ""
    #: Which of a question's key facts it is labelled as, such as `wins`. Only `read_figures` sets these three.
    label: str | None = None
    #: The 6 of `6 out of 10` is a part, the 10 is a whole, and the 3 of `all 3` is both.
    part: bool = False
    whole: bool = False

    def __str__(self) -> str:
        if self.is_time_of_day:
            return "{}:{:02}".format(*divmod(int(self.value), 60))
        digits = format(self.value.copy_abs() / self.scale, "f" if self.date or abs(self.value) < 10_000 else ",f")
        digits = digits.rstrip("0").rstrip(".") if "." in digits else digits
        symbol = "" if self.currency_word else self.currency or ""
        parts = [
            self.qualifier,
            f"{'-' if self.value < 0 else ''}{symbol}{digits}{'%' if self.percent else ''}",
            next((name for name, size in SCALES.items() if size == self.scale), None),
            self.currency_word or self.kind_of_day,
            None if self.percent or self.date else self.written_unit,
            self.period and f"per {self.period}",
        ]
        return " ".join(filter(None, parts))

    @property
    def direction(self) -> int:
        """1 if it is a least value, -1 if it is a greatest, and else 0."""
        return _DIRECTIONS.get(self.qualifier, 0)

    @property
    def fractional(self) -> bool:
        return self.value != self.value.to_integral_value()

    @property
    def percent(self) -> bool:
        return self.unit in ("percent", "pct")

    @property
    def is_time_of_day(self) -> bool:
        return self.unit in (CLOCK, HALF_DAY_CLOCK)

    @property
    def kind_of_day(self) -> str | None:
        return _KINDS_OF_DAY.get(self.following[0]) if self.following and self.unit == "day" else None

    @property
    def has_measure(self) -> bool:
        """Whether its unit is an everyday one or a symbol such as `kW` or `IU`, and not just any noun."""
        symbol = self.written_unit.isupper() or self.written_unit[1:] != self.written_unit[1:].lower()
        return symbol or self.is_time_of_day or is_everyday(self.written_unit)


def read_quantities(prose: Prose) -> list[Quantity]:
    """Every figure of a text, whether or not the text asserts it."""
    operands = set(_operands(prose)) if any("=" in token.marks for token in prose.tokens) else set()
    figures: list[Quantity] = []
    for at, token in enumerate(prose.tokens):
        if token.number is not None and not token.ordinal:
            figure = _read(prose, at, token.number, at in operands)
            if figures and (whole := _joined_duration(prose, figures[-1], figure)):
                figures[-1] = whole
            else:
                figures.append(figure)
    return figures


def _joined_duration(prose: Prose, first: Quantity, second: Quantity) -> Quantity | None:
    """`1 hour 30 minutes` is one figure, 90 minutes."""
    adjacent = prose.words[first.end : second.start] in ((), ("and",)) and not prose.tokens[second.start].marks
    if not (adjacent and first.unit in PERIODS and second.unit in PERIODS) or first.unit == second.unit:
        return None
    larger = convert(first.value, unit_name(first.written_unit), unit_name(second.written_unit))
    if not larger or larger[0] <= second.value:
        return None
    return replace(
        second, start=first.start, value=larger[0] + second.value, limit=first.limit, qualifier=first.qualifier
    )


def _read(prose: Prose, at: int, value: Decimal, operand: bool) -> Quantity:
    token, before, after = prose.tokens[at], "".join(prose.before(at, 1)), prose.after(at + 1, 8)
    found = Quantity(at, at + 1, value, token.step, token.scale, token.currency or CURRENCIES.get(before))
    found.operand, found.result, found.limit = operand, "=" in token.marks and not operand, before in _LIMITS
    found.following = after[:2]
    _read_unit(prose, found, after)
    if not prose.negated(at):
        phrases = (" ".join(reversed(prose.before(at, 2))), before)
        found.qualifier = next((phrase for phrase in _DIRECTIONS if " ".join(words(phrase)) in phrases), "")
    found.period = _period(prose, found.end)
    amount = token.scale > 1 or token.grouped or token.step < 1 or found.currency or found.has_measure
    written_as_year = is_year(token.text) and not amount
    found.date = written_as_year or (value <= 31 and bool(MONTH_WORDS & {before, *after[:1]} - {"may"}))
    return found


def _read_unit(prose: Prose, figure: Quantity, after: tuple[str, ...]) -> None:
    """Set a figure's currency or unit from the words after it."""
    skipped = next((count for count, word in enumerate(after) if word not in _BEFORE_UNIT), len(after))
    word, next_word = (*after[skipped:], "", "")[:2]
    written, end = prose.spelling("v" if word == "vs" else word), figure.start + skipped + 2
    if not word.isalpha() or word in _ADVERBS or (word in _NO_UNIT and written not in ("A", "V")):
        return
    if word in PERIODS and prose.tokens[end - 1].marks == "/":
        return
    if written.lower() != "gbps" and (word in CURRENCIES or (word == "pound" and not figure.currency)):
        figure.currency, figure.currency_word, figure.end = CURRENCIES.get(word, "\xa3"), written, end
    elif word == "cent":
        figure.value, figure.step, figure.end = figure.value / 100, figure.step / 100, end
    elif not figure.currency:
        if next_word in EVERYDAY.keys() - _ADVERBS and word not in EVERYDAY and prose.tokens[end].marks != "/":
            # The unit has two words (`square feet`, `kilowatt hours`) or follows an adjective (`30 straight days`).
            compound = word in ("squar", "sq", "cubic", "newton", "n") or word.endswith(("watt", "amp"))
            written = f"{written} {unit_name(next_word)}" if compound else prose.spelling(next_word)
            word, end = word + next_word if compound else next_word, end + 1
        figure.unit, figure.written_unit, figure.end = word, written, end


def _period(prose: Prose, end: int) -> str | None:
    for at, word in enumerate(prose.after(end, 5), end):
        if prose.tokens[at].number is not None or word in ("and", "or", "for", "with"):
            break
        is_rate = prose.words[at - 1] in _PER or prose.tokens[at].marks == "/" or word in _ADVERBS
        if is_rate and word in EVERYDAY:
            return EVERYDAY[word]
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


def figures_side_by_side(prose: Prose, last: Quantity, figure: Quantity) -> bool:
    """Whether two figures are a list or a range, such as `5-10 minutes`. A total and its parts in brackets are not."""
    gap, marks = prose.words[last.end : figure.start], prose.tokens[figure.start].marks
    if last.unit not in (None, figure.unit) and figure.unit:
        return False
    if not gap:
        return marks in (",", "-", " - ")
    between = prose.before(last.start, 1) == ("between",) and gap == ("and",)
    return between or set(gap) <= _ALTERNATIVES or (gap == ("to",) and prose.before(last.start, 1) != ("from",))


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
    are_lengths = all(unit_name(each.written_unit) in _LENGTHS for each in (given, expected))
    if are_lengths and {given.period, expected.period} in ({None, "hour"}, {None, "second"}):
        return None  # One is a speed, and the other a distance.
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
