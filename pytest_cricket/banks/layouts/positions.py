"""Answers that give an option's letter or number.

One row cannot show whether `2` is a position or an option's text, so the whole file is examined.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

from pytest_cricket.banks.formats.records import Record
from pytest_cricket.banks.layouts.table import Table
from pytest_cricket.banks.names import ANSWER_INDEX, BANK_FIELDS
from pytest_cricket.banks.problems import Problem, Problems
from pytest_cricket.banks.rows.choices import are_letters, comparable_option, letter_position, option_columns
from pytest_cricket.banks.rows.questions import given_options
from pytest_cricket.banks.values import as_label, is_blank, unpacked

_ADVICE = f"Write each answer out as text, or name the column `{ANSWER_INDEX}`, which counts from 0."


class _Choice(NamedTuple):
    record: Record
    column: str
    answer: str
    #: Repeated options are kept, so that the positions stay right.
    options: tuple[str, ...]
    labels: tuple[str, ...]

    @property
    def is_option(self) -> bool:
        return comparable_option(self.answer) in map(comparable_option, self.options)


def resolve_positions(table: Table, problems: Problems) -> None:
    """Write the option's text in place of its position, if that is how the file gives its answers."""
    is_indexed = table.has(ANSWER_INDEX) and not table.columns_for("answer")
    columns = [ANSWER_INDEX] if is_indexed else table.columns_for("answer")
    listing = [*table.columns_for("options"), *option_columns(table.columns)]
    choices = []
    for record in table.records:
        if any(map(record.fields.get, listing)) and (choice := _choice(record, columns)):
            if not (is_indexed or len(choice.answer) < 4):
                return
            choices.append(choice)
    if is_indexed and choices:
        table.columns["answer"] = table.columns.pop(ANSWER_INDEX)
        _rewrite_numbers(choices, 0, problems)
    elif choices and all(_letter_index(choice) is not None for choice in choices):
        if "lettered answers" in table.layouts or any(not (c.is_option or are_letters(c.options)) for c in choices):
            for choice in choices:
                _rewrite(choice, _letter_index(choice) or 0, 1 if choice.labels[:1] == ("1",) else None)
    elif choices and all(choice.answer.isdecimal() and not choice.labels for choice in choices):
        _resolve_numbers(choices, table.has("choices"), problems)


def _choice(record: Record, columns: Sequence[str]) -> _Choice | None:
    column = next((name for name in columns if not is_blank(record.fields.get(name))), None)
    kind = str(record.fields.get("kind") or "choice").lower()
    if column is None or kind != "choice" or isinstance(value := record.fields[column], list | dict):
        return None
    labels, options = given_options(record.fields)
    return _Choice(record, column, as_label("answer", value), options, labels) if options else None


def _letter_index(choice: _Choice) -> int | None:
    if choice.answer.lower() in choice.labels:
        return choice.labels.index(choice.answer.lower())
    position = letter_position(choice.answer)
    return position if position is not None and position < len(choice.options) else None


def _resolve_numbers(choices: Sequence[_Choice], has_choices_column: bool, problems: Problems) -> None:
    """Decide whether numbers are positions, and where they count from. A column named `choices` suggests from 0."""
    firsts = [first for first in (0, 1) if all(0 <= int(c.answer) - first < len(c.options) for c in choices)]
    if not firsts:
        return
    line = choices[0].record.line
    if all(choice.is_option for choice in choices) and not (has_choices_column and all(map(_differs_in_type, choices))):
        if has_choices_column and any(c.options[int(c.answer) - firsts[0]] != c.answer for c in choices):
            problems.warn(Problem("answer", f"is read as an option's text, but could be its position. {_ADVICE}"), line)
    elif len(firsts) == 2 and not has_choices_column:
        problems.add(Problem("answer", f"is an option's position, but could count from 0 or from 1. {_ADVICE}"), line)
        problems.raise_any()
    else:
        if len(firsts) == 2 or any(option[:1].isdigit() for choice in choices for option in choice.options):
            problems.warn(Problem("answer", f"is read as an option's position, counted from {firsts[0]}. {_ADVICE}"))
        _rewrite_numbers(choices, firsts[0], problems)


def _differs_in_type(choice: _Choice) -> bool:
    """An answer that is an integer cannot be one of the options if they are all strings."""
    fields = choice.record.fields
    options = unpacked(fields.get("choices"))
    return type(fields[choice.column]) is int and isinstance(options, list) and all(type(o) is str for o in options)


def _rewrite_numbers(choices: Sequence[_Choice], first: int, problems: Problems) -> None:
    for choice in choices:
        if choice.answer.isdecimal() and 0 <= int(choice.answer[:9]) - first < len(choice.options):
            _rewrite(choice, int(choice.answer[:9]) - first, first)
        else:
            message = f"{{}} is not a position from 0 to {len(choice.options) - 1}. Correct it."
            problems.add(Problem(ANSWER_INDEX, message, choice.answer), choice.record.line)
    problems.raise_any()


def _rewrite(choice: _Choice, position: int, first: int | None) -> None:
    fields: dict[str, Any] = choice.record.fields
    del fields[choice.column]
    fields["answer"] = choice.options[position]
    if len(set(choice.options)) < len(choice.options):  # Published sets sometimes repeat an option.
        for name in [*BANK_FIELDS["options"], *option_columns(fields)]:
            fields.pop(name, None)
        fields["options"] = list(dict.fromkeys(choice.options))
    if first is not None:
        # This lets the grader accept a reply that gives the option's number.
        fields["meta.first_index"] = first
