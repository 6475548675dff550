"""Rows whose question and answer stand in mappings such as `inputs`, as MLflow, LangSmith and pydantic-evals save."""

from collections.abc import Callable
from typing import Any

from pytest_cricket.banks.layouts.table import FromColumns, Row
from pytest_cricket.banks.names import BANK_FIELDS, OTHER_NAMES, REPLY_NAMES, normal_name
from pytest_cricket.banks.values import as_list, unpacked

_QUESTION = (*BANK_FIELDS["question"], *OTHER_NAMES["question"], "messages")
_HISTORY = ("history", "chat_history", "conversation_history")


def _entry(value: Any, names: tuple[str, ...]) -> Any:
    """What a mapping holds under one of these names, or under its only key. Any other value is returned as it is."""
    if not isinstance(mapping := unpacked(value), dict):
        return value
    return next((each for key, each in mapping.items() if normal_name(key) in names or len(mapping) == 1), None)


def question(value: Any, row: Row | None = None) -> Any:
    return _entry(value, _QUESTION)


def answer(value: Any, row: Row | None = None) -> Any:
    return _entry(value, (*BANK_FIELDS["answer"], *OTHER_NAMES["answer"], *REPLY_NAMES))


def _other_inputs(value: Any, row: Row) -> dict[str, Any]:
    inputs = mapping if isinstance(mapping := unpacked(value), dict) and len(mapping) > 1 else {}
    return {key: each for key, each in inputs.items() if normal_name(key) not in _QUESTION + _HISTORY}


def _history(value: Any, row: Row) -> Any:
    if isinstance(messages := question(value), list):
        return messages[:-1]
    return _entry(value, _HISTORY) if isinstance(inputs := unpacked(value), dict) and len(inputs) > 1 else None


def each_one(key: str) -> Callable[[Any, Row], list[Any]]:
    """A reader of this key in each of a list of mappings."""
    return lambda value, row: [item.get(key) for item in as_list(value) if isinstance(item, dict)]


def criteria(value: Any, row: Row) -> list[Any]:
    facts, guidelines = (as_list(row.get(name) or []) for name in ("expected_facts", "guidelines"))
    return [*(f"states that: {fact}" for fact in facts), *guidelines]


INPUTS = {
    "question": FromColumns(("inputs",), question),
    "inputs": FromColumns(("inputs",), _other_inputs),
    "history": FromColumns(("inputs",), _history),
}
