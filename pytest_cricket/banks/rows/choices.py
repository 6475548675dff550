"""The options of a multiple-choice question, and which of them the answer names."""

import re
from collections.abc import Collection
from typing import Any

from pytest_cricket.banks.problems import Problem
from pytest_cricket.banks.values import as_texts, unpacked

OPTION_COLUMN = re.compile(r"(?:option|choice)_?([a-j]|[0-9]{1,2})")
_LETTER = re.compile(r"\(?([A-Za-z])[.)]?")


def option_columns(names: Collection[str], row: Collection[str] = ()) -> list[str]:
    """Those of `names`, in order, that each hold an option."""
    columns = sorted(
        (name for name in names if is_option_column(name, row or names)), key=lambda name: (len(name), name)
    )
    return columns if len(columns) > 1 else []


def is_option_column(name: str, fields: Collection[str]) -> bool:
    """Options may have a column each: `Option A`, `choice_1`, or just A, B and so on."""
    return bool(OPTION_COLUMN.fullmatch(name)) or (name in tuple("abcdefghij") and "a" in fields and "b" in fields)


def listed_options(value: Any) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The options' labels, where they have any such as A and B, and the options."""
    if isinstance(value := unpacked(value), dict):
        return tuple(map(str.lower, value)), as_texts("options", list(value.values()))
    return (), as_texts("options", value)


def read_options(value: Any) -> tuple[dict[str, str], tuple[str, ...]]:
    """The options by label, and in order."""
    labels, options = listed_options(value)
    if len(options) < 2:
        raise Problem("options", "{} is a single option. List two or more; in a cell, put | between them.", options)
    if len(set(options)) < len(options):
        twice = next(option for at, option in enumerate(options) if option in options[:at])
        raise Problem("options", "{} is listed twice. Keep one.", twice)
    return dict(zip(labels, options, strict=False)), options


def right_options(value: Any, options: tuple[str, ...], labels: dict[str, str]) -> tuple[str, ...]:
    """The answer of a choice, spelled as its options are."""
    if isinstance(value, str) and value.strip() in options:
        return (value.strip(),)
    return tuple(dict.fromkeys(_option(answer, options, labels) for answer in as_texts("answer", value)))


def _option(answer: str, options: tuple[str, ...], labels: dict[str, str]) -> str:
    if answer in options:
        return answer
    alike = [option for option in options if comparable_option(option) == comparable_option(answer)]
    if len(alike) == 1:
        return alike[0]
    if answer.lower() in labels:
        return labels[answer.lower()]
    if (at := letter_position(answer)) is not None and at < len(options) and not are_letters(options):
        return options[at]
    raise Problem("answer", "{} is not among the options {}. Write the right option out in full.", answer, options)


def letter_position(answer: str) -> int | None:
    """0 for `A`, `(a)` or `A.`, and so on."""
    return ord(found[1].lower()) - ord("a") if (found := _LETTER.fullmatch(answer)) else None


def are_letters(options: tuple[str, ...]) -> bool:
    """Where the options are letters, as blood groups are, a letter as the answer is not a position."""
    return all(map(_LETTER.fullmatch, options))


def comparable_option(text: str) -> str:
    """Undo what a spreadsheet does to an answer's cell but not to the options: true becomes TRUE, and 12 is 12.0."""
    return re.sub(r"(?<=[0-9]),(?=[0-9]{3})|(?<=[0-9])\.0+$", "", " ".join(text.casefold().split()))
