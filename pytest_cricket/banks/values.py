"""Reading one value: text, whole numbers, lists, an answer and its kind, and key facts."""

import ast
import json
import re
import warnings
from typing import Any, TypeVar, cast

from pytest_cricket.banks.problems import Problem
from pytest_cricket.core.records.question import Fact, Kind
from pytest_cricket.core.text import suggestion

_NULL_WORDS = frozenset(("null", "none", "nan", "n/a", "#n/a", "na", "\\n", "-"))
_PLAIN = re.compile(r"(-?(?:0|[1-9][0-9]{0,99}))(?:\.0+)?")
# Digits may be grouped in threes, or the Indian way, as in 1,00,000.
_GROUPED = re.compile(r"(-?[1-9][0-9]{0,2}(?:[,'\u2019\xa0\u2009\u202f][0-9]{3}){1,9})(?:\.0+)?")
_LAKHS = re.compile(r"(-?[1-9][0-9]?(?:,[0-9]{2}){1,9},[0-9]{3})(?:\.0+)?")
_DECIMAL_COMMA = re.compile(r"(-?(?:0|[1-9][0-9]{0,99}|[1-9][0-9]{0,2}(?:[. \xa0\u202f][0-9]{3}){1,9}))(?:,0+)?")
_THOUSANDS_OR_DECIMALS = re.compile(r"-?[1-9][0-9]{0,2}[.,][0-9]{3}")
T = TypeVar("T")
_FACT_FIELDS = ("label", "value", "about", "aliases", "rivals", "core")
_FORMULA_ERROR = re.compile(r"#(N/A|REF!|VALUE!|DIV/0!|NAME\?|NUM!|NULL!|SPILL!|ERROR!)")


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


def unpacked(value: Any) -> Any:
    """The list or mapping written in a cell, as JSON or as pandas prints it. Any other value is returned as it is."""
    if not isinstance(value, str) or not (text := value.strip()).startswith(("[", "{")):
        return value
    try:
        try:
            return json.loads(text, parse_float=float_as_written)
        except json.JSONDecodeError:
            with warnings.catch_warnings(action="ignore"):
                return json.loads(json.dumps(ast.literal_eval(text)))
    except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
        return value


def as_list(value: Any) -> list[Any]:
    """A list, or text with `|` or line breaks between its items."""
    value = unpacked(value)
    if isinstance(value, str):
        return [item for item in value.split("|" if "|" in value else "\n") if item.strip()]
    return value if isinstance(value, list) else [value]


def as_texts(field: str, value: Any) -> tuple[str, ...]:
    texts = tuple("" if item is None else as_text(field, item) for item in as_list(value))
    if "" in texts:
        raise Problem(field, "has an empty item. Remove it, or quote it if it is the word null.")
    return texts


def open_answer(value: Any, kind: str | None, delimiter: str) -> tuple[Kind, int | str | tuple[str, ...]]:
    """The kind and answer of a question that is not a choice."""
    if isinstance(value, dict):
        advice = "Or quote text that has ': ' or starts with {."
        raise Problem(
            "answer", "should be text, but holds a mapping. For a structure, set `kind` to json.", in_yaml=advice
        )
    if type(value) is int and kind != "text":
        return "number", value
    # In a cell, ["a", "b"] lists accepted answers, while [1, 2] is more likely to be the answer itself.
    if delimiter and isinstance(items := unpacked(value), list) and items and all(type(each) is str for each in items):
        value = items
    answers = as_texts("answer", value) if isinstance(value, list) else (as_text("answer", value),)
    if delimiter and kind != "text" and _FORMULA_ERROR.fullmatch(answers[0]):
        raise Problem("answer", "{} is a spreadsheet's error. Mend the formula, or set `kind` to text.", answers[0])
    if kind != "text" and len(answers) == 1:
        number = whole_number(answers[0], decimal_comma=delimiter == ";")
        if number is not None:
            return "number", number
    if kind == "number":
        raise Problem("answer", "{} is not one whole number. Correct it, or set `kind` to text.", answers)
    return "text", answers[0] if len(answers) == 1 else answers


def structured_answer(value: Any) -> dict[str, Any] | list[Any]:
    if not isinstance(structure := unpacked(value), dict | list) or structure == {}:
        raise Problem("answer", "{} is not a list, or a mapping with a field, and `kind` is json. Correct it.", value)
    return as_plain_json(structure)


def as_plain_json(structure: T) -> T:
    """A copy made of JSON's own types, without the line numbers and spellings that reading attached."""
    return cast(T, json.loads(json.dumps(structure)))


def read_sources(value: Any, in_table: bool) -> tuple[str, ...]:
    """In a cell, `a/b | c` lists two ids, while `Prices | Acme Help` is one page's title."""
    if in_table and isinstance(value, str):
        items = as_list(value)
        if isinstance(unpacked(value), list) or all(len(str(item).split()) == 1 for item in items):
            value = items
    items = value if isinstance(value, list) else [value]
    return tuple(dict.fromkeys(as_label("source", item) for item in items if not is_blank(item)))


def read_facts(value: Any) -> tuple[Fact, ...]:
    value = unpacked(value)
    if not isinstance(value, list) or not all(isinstance(fact, dict) for fact in value):
        raise Problem("facts", "should be a list of mappings, each with a `label` and a `value`.")
    return tuple(map(_fact, value))


def _fact(fields: dict[str, Any]) -> Fact:
    for name in fields:
        if name not in _FACT_FIELDS:
            advice = suggestion(name, _FACT_FIELDS)
            raise Problem("facts", f"{{}} is not one of {', '.join(_FACT_FIELDS)}.{advice}", name)
    label, value, about, aliases, rivals, core = map(fields.get, _FACT_FIELDS)
    if is_blank(label) or is_blank(value):
        raise Problem("facts", "each fact needs a `label` and a `value`.")
    if not isinstance(core, bool | None):
        raise Problem("facts", "`core` should be true or false, not {}.", core)
    if type(value) is not int:
        value = float(value) if isinstance(value, float) else as_text("facts", value)
    return Fact(
        as_text("facts", label),
        value,
        None if about is None else as_text("facts", about),
        as_texts("facts", aliases) if aliases else (),
        as_texts("facts", rivals) if rivals else (),
        core is not False,
    )
