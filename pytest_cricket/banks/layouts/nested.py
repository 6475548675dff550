"""Rows whose question and answer stand in mappings such as `inputs`, as MLflow, LangSmith and pydantic-evals save."""

from collections.abc import Callable
from typing import Any

from pytest_cricket.banks.layouts.table import FromColumns, Row, Table
from pytest_cricket.banks.names import BANK_FIELDS, OTHER_NAMES, REPLY_NAMES, normal_name
from pytest_cricket.banks.problems import Problems
from pytest_cricket.banks.values import as_list, unpacked

#: Each is in order of preference. Beside a `query`, a `prompt` is likely to be the app's instructions.
_QUESTION = ("question", "query", *OTHER_NAMES["question"], "input", "messages", *BANK_FIELDS["question"])
_ANSWER = (*BANK_FIELDS["answer"], *OTHER_NAMES["answer"], *REPLY_NAMES, "messages")
_HISTORY = ("history", "chat_history", "conversation_history")


def _split(value: Any, names: tuple[str, ...]) -> tuple[Any, dict[str, Any]]:
    """What a mapping holds under its only key or the first of these names, and the rest. Text is returned as it is."""
    if not isinstance(mapping := unpacked(value), dict):
        return value, {}
    keys = [key for name in names for key in mapping if normal_name(key) == name or len(mapping) == 1]
    return (mapping[keys[0]] if keys else None), {key: each for key, each in mapping.items() if key not in keys[:1]}


def _plain_message(item: Any) -> Any:
    """LangChain saves a message as a pair of role and text, or with its text under `data` or `kwargs`."""
    if isinstance(item, list) and len(item) == 2:
        return {"role": item[0], "content": item[1]}
    if isinstance(item, dict) and isinstance(inner := item.get("data") or item.get("kwargs"), dict):
        return item | inner
    return item


def question(value: Any, row: Row | None = None) -> Any:
    found = _split(value, _QUESTION)[0]
    return list(map(_plain_message, found)) if isinstance(found, list) else found


def answer(value: Any, row: Row | None = None) -> Any:
    """Of a conversation, the last message is the answer."""
    found = _split(value, _ANSWER)[0]
    last = _plain_message(found[-1] if isinstance(found, list) and found else found)
    return last["content"] if isinstance(last, dict) and "content" in last else found


def _other_inputs(value: Any, row: Row) -> dict[str, Any] | None:
    return {key: each for key, each in _split(value, _QUESTION)[1].items() if normal_name(key) not in _HISTORY} or None


def _other_outputs(value: Any, row: Row) -> dict[str, Any]:
    """A chain's outputs often repeat its inputs, so those are left out."""
    others = _split(value, _ANSWER)[1]
    return {key: each for key, each in others.items() if normal_name(key) not in _QUESTION + _HISTORY}


def _history(value: Any, row: Row) -> Any:
    if isinstance(messages := question(value), list):
        return messages[:-1]
    turns = next((each for key, each in _split(value, _QUESTION)[1].items() if normal_name(key) in _HISTORY), None)
    return list(map(_plain_message, turns)) if isinstance(turns, list) else turns


def spread_outputs(table: Table, problems: Problems) -> None:
    """Take the answer from `outputs`. Its other keys become columns, so that a check among them is not lost."""
    moves = {"answer": FromColumns(("outputs",), answer), "outputs": FromColumns(("outputs",), _other_outputs)}
    table.move(moves, problems)
    table.flatten("outputs")


def each_one(key: str) -> Callable[[Any, Row], list[Any]]:
    """A reader of this key in each of a list of mappings."""
    return lambda value, row: [item.get(key) for item in as_list(value) if isinstance(item, dict)]


def criteria(value: Any, row: Row) -> list[Any]:
    """MLflow's expected facts, and its guidelines, which may be in named groups."""
    guidelines = unpacked(row.get("guidelines") or [])
    groups = guidelines.values() if isinstance(guidelines, dict) else [guidelines]
    facts = [f"states that: {fact}" for fact in as_list(row.get("expected_facts") or [])]
    return [*facts, *(guideline for group in groups for guideline in as_list(group))]


INPUTS = {
    "question": FromColumns(("inputs",), question),
    "inputs": FromColumns(("inputs",), _other_inputs),
    "history": FromColumns(("inputs",), _history),
}
