"""The fields beyond question and answer: checks, inputs, history and flags.

An older bank may use these names for columns of its own, and all its rows have answers. So in a row with an answer, a
value that does not fit is a warning and not a problem.
"""

import math
import re
from collections.abc import Callable
from typing import Any

from pytest_cricket.banks.formats.records import Record
from pytest_cricket.banks.names import BANK_FIELDS, normal_name
from pytest_cricket.banks.problems import Problem, Problems
from pytest_cricket.banks.values import (
    as_label,
    as_list,
    as_plain_json,
    as_text,
    as_texts,
    is_blank,
    is_empty_cell,
    is_null_word,
    unpacked,
)
from pytest_cricket.core.records.question import Tolerance, ToolCall, Turn
from pytest_cricket.core.scores.checks import pattern_fault

_TEXT_CHECKS = ("must_include", "must_not_include", "must_match", "must_satisfy")
_YES, _NO = ("true", "yes", "y", "1", "x"), ("false", "no", "n", "0")
_ROLES = {"user": "user", "assistant": "assistant", "system": "system"}
_ROLES |= {"human": "user", "ai": "assistant", "bot": "assistant", "model": "assistant", "developer": "system"}
_ARGUMENTS = ("arguments", "args", "input", "input_parameters")
_TOOL_NAME = re.compile(r"[\w.:/-]+")
_AMOUNT = re.compile(r"(?:±|\+/?-)?\s*([0-9]*[.,]?[0-9]+(?:[eE]-?[0-9]{1,2})?)\s*(%?)")


def read_extra_fields(record: Record, has_answer: bool, problems: Problems) -> dict[str, Any]:
    """The fields of a Question that the row sets."""
    extras: dict[str, Any] = {}
    inputs = {}
    for name, value in record.fields.items():
        if name in _READERS and not _is_empty(name, value, record, problems):
            if name in _TEXT_CHECKS and not record.delimiter and not isinstance(value, list):
                value = [value]  # Only a table's cell lists several texts in one string.
            try:
                found = _READERS[name](name, value)
                if found or name == "tools":
                    extras[name] = found
            except Problem as problem:
                problem.message += " It has no effect." * has_answer
                (problems.warn if has_answer else problems.add)(problem, record.line)
        elif name.startswith("inputs.") and not is_blank(value):
            key = record.spelled.get(name, name).partition(".")[2].strip()
            inputs[key] = value.strip() if record.delimiter else as_plain_json(value)
    if inputs:
        extras["inputs"] = extras.get("inputs", {}) | inputs
    if "unanswerable" in extras and not all(is_empty_cell(record.fields.get(name)) for name in BANK_FIELDS["answer"]):
        del extras["unanswerable"]
        problems.warn(Problem("unanswerable", "has no effect beside an `answer`. Remove one of them."), record.line)
    for pattern in extras.get("must_match", ()):
        if fault := pattern_fault(pattern):
            report = problems.warn if has_answer and not problems.strict else problems.add
            message = "{} is not a regular expression: {}. Correct it."
            report(Problem("must_match", message, pattern, fault), record.line)
    return extras


def read_turns(field: str, value: Any) -> tuple[Turn, ...]:
    """Chat messages, as the model APIs and the frameworks write them."""
    if not isinstance(messages := unpacked(value), list) or not all(isinstance(each, dict) for each in messages):
        raise Problem(field, "should be a list of turns, each with a `role` and a `content`.")
    return tuple(_turn(field, {normal_name(key): item for key, item in message.items()}) for message in messages)


def read_calls(field: str, value: Any) -> tuple[ToolCall, ...]:
    """Names of tools, or mappings of a name and its arguments."""
    items = unpacked(value)
    if isinstance(items, str):
        items = [name for name in re.split(r"[|,;\n]", items) if name.strip()]
    return tuple(_call(field, item) for item in as_list(items))


def _is_empty(name: str, value: Any, record: Record, problems: Problems) -> bool:
    if name == "tools" and isinstance(value, str) and value.strip().lower() == "none":
        problems.warn(Problem(name, "{} is read as an empty cell. To allow no call, write [].", value), record.line)
    if is_blank(value):
        return name != "tools" or value != []
    # In JSON or YAML, the text "null" is a value, since a bank may want to forbid it.
    return is_null_word(value) and bool(record.delimiter or name not in _TEXT_CHECKS)


def _turn(field: str, message: dict[str, Any]) -> Turn:
    if len(message) == 1:  # As in `- user: Hello`.
        message = dict(zip(("role", "content"), *message.items(), strict=True))
    role, content = str(message.get("role") or message.get("type")).strip().lower(), message.get("content")
    if role not in _ROLES:
        raise Problem(field, "a turn's `role` should be user, assistant or system, not {}.", role)
    if isinstance(content, list) and all(isinstance(part, dict) and "text" in part for part in content):
        content = "\n".join(as_text(field, part["text"]) for part in content)
    if is_blank(content) or isinstance(content, list | dict):
        raise Problem(field, "a turn's `content` should be text.")
    return {"role": _ROLES[role], "content": as_text(field, content)}


def _call(field: str, item: Any) -> ToolCall:
    call = {normal_name(key): value for key, value in item.items()} if isinstance(item, dict) else {"name": item}
    if isinstance(call.get("function"), dict):
        call = call["function"]
    name = call.get("name")
    arguments = unpacked(next((call[key] for key in _ARGUMENTS if not is_blank(call.get(key))), {}))
    # Ignoring an unknown key, such as a mistyped `arguments`, would leave a check that is weaker than it looks.
    unknown_keys = call.keys() - {"name", *_ARGUMENTS, "id", "type", "description", "reasoning", "output"}
    is_named = isinstance(name, str) and _TOOL_NAME.fullmatch(name.strip())
    if not is_named or not isinstance(arguments, dict) or (unknown_keys and field == "tools"):
        raise Problem(field, "{} should be a tool's name, or a mapping of its `name` and `arguments`.", str(item))
    return {"name": str(name).strip(), "arguments": as_plain_json(arguments)}


def _texts(field: str, value: Any) -> tuple[str, ...]:
    if any(isinstance(item, bool) for item in as_list(value)) or str(value).lower() in ("true", "false"):
        raise Problem(field, "should be a text or a list of texts, not true or false.")
    return as_texts(field, value)


def _patterns(field: str, value: Any) -> tuple[str, ...]:
    """In a pattern `|` means "or", and `[12]` is no list."""
    items = unpacked(value)
    if isinstance(value, str) and not (isinstance(items, list) and all(isinstance(item, str) for item in items)):
        items = [line for line in value.split("\n") if line.strip()]
    return _texts(field, items)


def _flag(field: str, value: Any) -> bool:
    if (word := as_label(field, value).lower()) not in _YES + _NO:
        raise Problem(field, "{} is not true or false.", value)
    return word in _YES


def _inputs(field: str, value: Any) -> dict[str, Any]:
    if not isinstance(inputs := unpacked(value), dict):
        raise Problem(field, "should be a mapping of names to values.")
    return as_plain_json(inputs)


def _tolerance(field: str, value: Any) -> Tolerance:
    found = _AMOUNT.fullmatch(as_text(field, value))
    if found and re.fullmatch(r"[1-9][0-9]{0,2},[0-9]{3}", found[1]):
        raise Problem(field, "{} could have thousands or decimals. Drop the comma.", value)
    if not found or not math.isfinite(amount := float(found[1].replace(",", "."))):
        raise Problem(field, "{} is not an amount such as 0.01, or a share such as 1%.", value)
    return Tolerance(float(f"{amount / 100:.12g}"), relative=True) if found[2] else Tolerance(amount)


_READERS: dict[str, Callable[[str, Any], Any]] = {
    "must_include": _texts,
    "must_not_include": _texts,
    "must_match": _patterns,
    "must_satisfy": _texts,
    "tools": read_calls,
    "inputs": _inputs,
    "history": read_turns,
    "unanswerable": _flag,
    "critical": _flag,
    "tolerance": _tolerance,
}
