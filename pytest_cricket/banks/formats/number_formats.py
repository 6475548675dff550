"""A workbook cell's number or date as its format shows it. Each function returns None for a format it cannot follow."""

import re
from datetime import date, datetime, time, timedelta
from decimal import ROUND_HALF_UP, Decimal
from fractions import Fraction

_LITERAL = re.compile(r'"[^"]*"|\[[^\]]*\]|[\\_*].')
_TOKEN = re.compile(rf"{_LITERAL.pattern}|AM/PM|([ymdhs])\1*|.", re.IGNORECASE)
_DIGITS = re.compile(r"(0+)(?:\.(0+))?(?![0.#?/E])")
_FRACTION = re.compile(r"([#0]*) *[?#0]+/([?#]+|[1-9][0-9]*)")
#: A code has leading zeros, marks between its digits, or a prefix that ends in a hyphen.
_CODE = re.compile(r"(?<![#0])00|[#0][^#0]+[#0]|\w-[#0]")
_DATE_PARTS = {"yy": "%y", "yyyy": "%Y", "mm": "%m", "mmm": "%b", "mmmm": "%B", "dd": "%d", "ddd": "%a", "dddd": "%A"}
#: The month's name in a format that names a language other than English.
_FOREIGN_NAMES = re.compile(r"\[\$-(?![0-9a-f]*09\]|en-).*(?:mmm|ddd)")


def shown_number(value: float, form: str) -> str | None:
    """A cell typed as 15% holds 0.15, and one shown as 007 holds 7. Currencies, units and grouping are dropped."""
    form = form.partition(";")[0]
    bare = _LITERAL.sub("", form)
    if re.search(r"\[[<>=]", form) or re.search(r"[0#],+(?![0#?,])", bare):  # A condition, or a scale.
        return None
    if not bare and '"' in form:  # Words in place of the number, as in "Yes";;"No".
        return None
    if fraction := _FRACTION.fullmatch(bare.strip()):
        return _fraction(value, bool(fraction[1]), fraction[2])
    tokens = [token[0] for token in _TOKEN.finditer(form)]
    if value >= 0 and value % 1 == 0 and not set(bare) & set(".,%E$") and _CODE.search("".join(map(_text, tokens))):
        return _code(int(value), tokens)
    percent = "%" * ("%" in bare)
    number = (Decimal(f"{value:.15g}" if isinstance(value, float) else value) * (100 if percent else 1)).normalize()
    if (digits := _DIGITS.search(bare)) and number != number.to_integral_value() and "." not in bare[: digits.start()]:
        number = number.quantize(Decimal(10) ** -len(digits[2] or ""), ROUND_HALF_UP)
    return f"{number:f}{percent}"


def shown_time(value: datetime | time | timedelta, form: str) -> str | None:
    """A whole date is written as 2024-01-02, since its usual format follows the reader's own region."""
    form = form.partition(";")[0]
    letters = set(_LITERAL.sub("", form).lower())
    if isinstance(value, datetime) and letters >= set("ymd"):
        return plain_time(value) if "h" in letters else value.date().isoformat()
    if _FOREIGN_NAMES.search(form.lower()):
        return None
    tokens = [token[0] for token in _TOKEN.finditer(form)]
    parts = _time_parts(value, twelve_hours="am/pm" in form.lower())
    keys = [token.lower() for token in tokens if token.lower() in parts]
    # An `m` is minutes after hours or before seconds, and otherwise a month.
    around = zip(["", *keys], keys, [*keys[1:], ""], strict=False)
    texts = (parts[key.replace("m", "n") if key in "mm" and ("h" in a or "s" in b) else key] for a, key, b in around)
    if any(re.fullmatch(r"[a-zA-Z]+|0", token) and token.lower() not in parts for token in tokens):
        return None
    return "".join(next(texts) if token.lower() in parts else _text(token) for token in tokens).strip()


def plain_time(value: datetime) -> str:
    return value.isoformat(" ", "seconds").removesuffix(":00").removesuffix(" 00:00")


def _time_parts(value: datetime | time | timedelta, *, twelve_hours: bool) -> dict[str, str]:
    """The text for each code of a format, with `n` for minutes."""
    if isinstance(value, timedelta):
        seconds, moment = round(value.total_seconds()), datetime.min + value % timedelta(days=1)
    else:
        seconds, moment = 0, datetime.combine(date.min, value) if isinstance(value, time) else value
    hour = (moment.hour % 12 or 12) if twelve_hours else moment.hour
    counts = {"d": moment.day, "m": moment.month, "h": hour, "n": moment.minute, "s": moment.second}
    parts = {code * width: f"{count:0{width}}" for code, count in counts.items() for width in (1, 2)}
    elapsed = {"h": seconds // 3600, "m": seconds // 60, "s": seconds}
    parts |= {f"[{code * width}]": f"{count:0{width}}" for code, count in elapsed.items() for width in (1, 2)}
    parts["am/pm"] = "AM" if moment.hour < 12 else "PM"
    return parts | {code: moment.strftime(directive) for code, directive in _DATE_PARTS.items()}


def _text(token: str) -> str:
    """What a token that is no placeholder shows. Colours, languages and padding show nothing."""
    return "" if token[0] in "[_*" else token.strip('"').removeprefix("\\")


def _code(value: int, tokens: list[str]) -> str:
    """Fill the placeholders from the right. The first takes every digit that is left."""
    places = [at for at, token in enumerate(tokens) if token in ("0", "#")]
    texts, digits = list(map(_text, tokens)), str(value)
    for at in reversed(places):
        taken = len(digits) if at == places[0] else 1
        texts[at], digits = digits[-taken:] or tokens[at].strip("#"), digits[:-taken]
    return "".join(texts).strip() if places else digits


def _fraction(value: float, is_mixed: bool, denominator: str) -> str:
    nearest = Fraction(abs(value)).limit_denominator(10 ** len(denominator) - 1)
    below = int(denominator) if denominator.isdigit() else nearest.denominator
    whole, above = divmod(round(abs(value) * below), below) if is_mixed else (0, round(abs(value) * below))
    return "-" * (value < 0) + (f"{whole or ''} {above}/{below}".strip() if above else str(whole))
