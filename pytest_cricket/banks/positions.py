"""Answers that give an option's letter or number. Only the whole file can tell those from an option's text."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from pytest_cricket.banks.names import BANK_FIELDS, INDEX
from pytest_cricket.banks.problems import Problem, Problems
from pytest_cricket.banks.records import Record
from pytest_cricket.banks.reshaping import Table
from pytest_cricket.banks.rows import given_options, option_columns
from pytest_cricket.banks.scalars import as_label, is_blank
from pytest_cricket.banks.values import are_letters, letter_position, loosely, unpacked

_SETTLE = f"Write each answer out as text, or name the column `{INDEX}`, which counts from 0."


class _Choice(NamedTuple):
    record: Record
    column: str
    answer: str
    #: As listed, with any repeats, so that positions hold.
    options: tuple[str, ...]
    labels: tuple[str, ...]

    @property
    def is_option(self) -> bool:
        return loosely(self.answer) in map(loosely, self.options)


def resolve_positions(table: Table, problems: Problems) -> None:
    """Write the option's text in place of its position, if that is how the file gives its answers."""
    is_indexed = table.has(INDEX) and not table.holders("answer")
    columns = [INDEX] if is_indexed else table.holders("answer")
    listing = [*table.holders("options"), *option_columns(table.columns)]
    choices = []
    for record in table.records:
        if any(map(record.fields.get, listing)) and (choice := _choice(record, columns)):
            if not (is_indexed or len(choice.answer) < 4):
                return
            choices.append(choice)
    if is_indexed and choices:
        table.columns["answer"] = table.columns.pop(INDEX)
        _number(choices, 0, problems)
    elif choices and all(_lettered(choice) is not None for choice in choices):
        if "lettered answers" in table.shapes or any(not (c.is_option or are_letters(c.options)) for c in choices):
            for choice in choices:
                _rewrite(choice, _lettered(choice) or 0, 1 if choice.labels[:1] == ("1",) else None)
    elif choices and all(choice.answer.isdecimal() and not choice.labels for choice in choices):
        _resolve_numbers(choices, table.has("choices"), problems)


def _choice(record: Record, columns: Sequence[str]) -> _Choice | None:
    column = next((name for name in columns if not is_blank(record.fields.get(name))), None)
    kind = str(record.fields.get("kind") or "choice").lower()
    if column is None or kind != "choice" or isinstance(value := record.fields[column], list | dict):
        return None
    labels, options = given_options(record.fields)
    return _Choice(record, column, as_label("answer", value), options, labels) if options else None


def _lettered(choice: _Choice) -> int | None:
    if choice.answer.lower() in choice.labels:
        return choice.labels.index(choice.answer.lower())
    position = letter_position(choice.answer)
    return position if position is not None and position < len(choice.options) else None


def _resolve_numbers(choices: Sequence[_Choice], named_choices: bool, problems: Problems) -> None:
    """Other tools say `choices`, and count from 0. Where their options are text, a bare number is not one of them."""
    firsts = [first for first in (0, 1) if all(0 <= int(c.answer) - first < len(c.options) for c in choices)]
    if not firsts:
        return
    line = choices[0].record.line
    if all(choice.is_option for choice in choices) and not (named_choices and all(map(_differs_in_type, choices))):
        if named_choices and any(c.options[int(c.answer) - firsts[0]] != c.answer for c in choices):
            problems.warn(Problem("answer", f"is read as an option's text, but could be its position. {_SETTLE}"), line)
    elif len(firsts) == 2 and not named_choices:
        problems.add(Problem("answer", f"is an option's position, but could count from 0 or from 1. {_SETTLE}"), line)
        problems.raise_any()
    else:
        if len(firsts) == 2 or any(option[:1].isdigit() for choice in choices for option in choice.options):
            problems.warn(Problem("answer", f"is read as an option's position, counted from {firsts[0]}. {_SETTLE}"))
        _number(choices, firsts[0], problems)


def _differs_in_type(choice: _Choice) -> bool:
    fields = choice.record.fields
    options = unpacked(fields.get("choices"))
    return type(fields[choice.column]) is int and isinstance(options, list) and all(type(o) is str for o in options)


def _number(choices: Sequence[_Choice], first: int, problems: Problems) -> None:
    for choice in choices:
        if choice.answer.isdecimal() and 0 <= int(choice.answer[:9]) - first < len(choice.options):
            _rewrite(choice, int(choice.answer[:9]) - first, first)
        else:
            message = f"{{}} is not a position from 0 to {len(choice.options) - 1}. Correct it."
            problems.add(Problem(INDEX, message, choice.answer), choice.record.line)
    problems.raise_any()


def _rewrite(choice: _Choice, position: int, first: int | None) -> None:
    fields: dict[str, Any] = choice.record.fields
    del fields[choice.column]
    fields["answer"] = choice.options[position]
    if len(set(choice.options)) < len(choice.options):  # Published sets have a few.
        for name in [*BANK_FIELDS["options"], *option_columns(fields)]:
            fields.pop(name, None)
        fields["options"] = list(dict.fromkeys(choice.options))
    if first is not None:
        # So that a reply may give a number too.
        fields["meta.first_index"] = first
