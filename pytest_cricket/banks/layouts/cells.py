"""Recognising and converting the cells of the layouts in `known`."""

import re
from typing import Any

from pytest_cricket.banks.layouts.table import Row, Table
from pytest_cricket.banks.problems import Problem
from pytest_cricket.banks.rows.extra_fields import read_turns
from pytest_cricket.banks.scalars import as_text
from pytest_cricket.banks.values import as_texts, unpacked

_FINAL = re.compile(r"\s####[ \t]*(-?\$?[0-9][0-9,./]*%?)\s*\Z")


def parsed(value: Any, row: Row) -> Any:
    return unpacked(value)


def is_chat(value: Any) -> bool:
    """Only a real list counts, since a question may be a string that looks like a list of messages."""
    return isinstance(value, list) and all(isinstance(each, dict) and "content" in each for each in value)


def last_message(value: Any, row: Row) -> Any:
    if not is_chat(value):
        return value
    if (last := read_turns("question", value)[-1])["role"] == "assistant":
        raise Problem("question", "its last message is the assistant's. End with the user's, and put that in `answer`.")
    return last["content"]


def earlier_messages(value: Any, row: Row) -> Any:
    return list(read_turns("question", value)[:-1]) if is_chat(value) else None


def has_final_answer(value: Any) -> bool:
    return isinstance(value, str) and "####" in value and bool(_FINAL.search(value))


def final_answer(value: Any, row: Row) -> Any:
    return found[1] if isinstance(value, str) and (found := _FINAL.search(value)) else value


def true_answers(best: Any, row: Row) -> list[str]:
    others = unpacked(row.get("correct_answers") or [])
    texts = [
        as_text("answer", each) for each in [best, *(others if isinstance(others, list) else str(others).split(";"))]
    ]
    return list(dict.fromkeys(filter(None, texts)))


def targets(value: Any, row: Row) -> list[str]:
    return list(_truth_of_each(value))


def true_targets(value: Any, row: Row) -> list[str]:
    return [option for option, is_true in _truth_of_each(value).items() if is_true == 1]


def _truth_of_each(value: Any) -> dict[str, Any]:
    if not isinstance(value := unpacked(value), dict):
        raise Problem("options", "should be a mapping of each option to 1 or 0.")
    pairs = _zipped(value["choices"], value.get("labels")) if "choices" in value else value
    return {option: is_true for option, is_true in pairs.items() if option.strip()}


def has_stem(value: Any) -> bool:
    return isinstance(value, dict) and "stem" in value


def stem(value: Any, row: Row) -> Any:
    return value["stem"] if has_stem(value) else value


def stem_options(value: Any, row: Row) -> Any:
    return value.get("choices") if has_stem(value) else None


def has_labels(value: Any) -> bool:
    value = unpacked(value)
    items = value if isinstance(value, list) else [value]
    return bool(items) and all(isinstance(item, dict) and item.keys() >= {"text", "label"} for item in items)


def by_label(value: Any, row: Row) -> Any:
    if not has_labels(value := unpacked(value)):
        return value
    if isinstance(value, dict):
        return _zipped(value["label"], value["text"])
    return _zipped([item["label"] for item in value], [item["text"] for item in value])


def _zipped(keys: Any, items: Any) -> dict[str, Any]:
    if not (isinstance(keys, list) and isinstance(items, list) and len(keys) == len(items)):
        raise Problem("options", "should have as many labels as texts.")
    return {as_text("options", key): item for key, item in zip(keys, items, strict=True)}


def are_indexes(table: Table) -> bool:
    """As in MMLU, every question has four options and an answer from 0 to 3."""
    four = all(isinstance(options := unpacked(cell), list) and len(options) == 4 for cell in table.values("choices"))
    return four and all(str(answer).removesuffix(".0") in ("0", "1", "2", "3") for answer in table.values("answer"))


def has_spans(value: Any) -> bool:
    value = unpacked(value)
    first = value[0] if isinstance(value, list) and value else value
    return isinstance(first, dict) and "text" in first


def spans(value: Any, row: Row) -> Any:
    if not has_spans(value := unpacked(value)):
        return value
    texts = value["text"] if isinstance(value, dict) else [each.get("text") for each in value if isinstance(each, dict)]
    return list(dict.fromkeys(as_texts("answer", texts if isinstance(texts, list) else [texts])))


def has_no_span(value: Any, row: Row) -> bool | None:
    return spans(row.get("answers"), row) == [] or None
