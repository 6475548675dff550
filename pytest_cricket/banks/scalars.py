"""Single values: what is blank, what is a whole number, and how the rest was spelled."""

import re
from typing import Any

from pytest_cricket.banks.problems import Problem

_NULL_WORDS = frozenset(("null", "none", "nan", "n/a", "#n/a", "na", "\\n", "-"))
_PLAIN = re.compile(r"(-?(?:0|[1-9][0-9]{0,99}))(?:\.0+)?")
# Digits may be grouped in threes, or the Indian way, as in 1,00,000.
_GROUPED = re.compile(r"(-?[1-9][0-9]{0,2}(?:[,'\u2019\xa0\u2009\u202f][0-9]{3}){1,9})(?:\.0+)?")
_LAKHS = re.compile(r"(-?[1-9][0-9]?(?:,[0-9]{2}){1,9},[0-9]{3})(?:\.0+)?")
_DECIMAL_COMMA = re.compile(r"(-?(?:0|[1-9][0-9]{0,99}|[1-9][0-9]{0,2}(?:[. \xa0\u202f][0-9]{3}){1,9}))(?:,0+)?")
_THOUSANDS_OR_DECIMALS = re.compile(r"-?[1-9][0-9]{0,2}[.,][0-9]{3}")


class _FloatAsWritten(float):
    """A float that prints as it was written, since the answer 1.10 is not the answer 1.1."""

    text: str

    def __str__(self) -> str:
        return self.text


def float_as_written(text: str) -> float:
    if repr(number := float(text)) == text:
        return number
    written = _FloatAsWritten(text)
    written.text = text
    return written


def is_blank(value: object) -> bool:
    """Zero and false are not blank."""
    if isinstance(value, str):
        return not value or value.isspace()
    return value is None or value == []


def is_null_word(value: object) -> bool:
    """Whether this is a word such as N/A, which databases and spreadsheets export for an empty cell."""
    return isinstance(value, str) and len(value) < 8 and value.strip().lower() in _NULL_WORDS


def is_empty_cell(value: object) -> bool:
    return is_blank(value) or is_null_word(value)


def as_text(field: str, value: Any) -> str:
    if isinstance(value, str):
        return value.strip()
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, int | float):
        return str(value)
    found = "nothing" if value is None else "a list" if isinstance(value, list) else "a mapping"
    advice = "Quote text that has ': ' or starts with [ or {."
    raise Problem(field, f"should be text, but holds {found}.", in_yaml=advice)


def as_label(field: str, value: Any) -> str:
    """An id or a source as text, without the .0 that spreadsheets and pandas add to a whole number."""
    text = as_text(field, value)
    return text[:-2] if text.endswith(".0") and text[:-2].isdigit() else text


def whole_number(text: str, *, decimal_comma: bool = False) -> int | None:
    """The integer that `text` spells, if any. `007`, `+44` and `1.10` spell none."""
    text = text.replace("\u2212", "-")
    if _THOUSANDS_OR_DECIMALS.fullmatch(text) and (decimal_comma or text.endswith(".000")):
        raise Problem("answer", "{} could have thousands or decimals. Drop the separator, or set `kind` to text.", text)
    found = _PLAIN.fullmatch(text) or _GROUPED.fullmatch(text) or _LAKHS.fullmatch(text)
    if not found and decimal_comma:
        found = _DECIMAL_COMMA.fullmatch(text)
    return int(re.sub(r"[^-0-9]", "", found[1])) if found else None
