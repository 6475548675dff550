"""Tool calls, in the shapes of OpenAI, Anthropic, Gemini and LangChain, as dicts of `name` and `arguments`."""

import json
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

from pytest_cricket.core.errors import CaseError
from pytest_cricket.core.question import ToolCall
from pytest_cricket.core.text import one_line

_WRAPPERS = ("function", "functionCall", "function_call")
_NAMES = ("name", "tool_name", "tool")
_ARGUMENTS = ("arguments", "args", "input", "tool_input", "tool_kwargs", "parameters")


def to_tool_calls(calls: Any) -> tuple[ToolCall, ...]:
    """`calls` is JSON: one call or a list, in which a bare name is a call with no arguments."""
    return tuple(map(_call, calls if isinstance(calls, list | tuple) else [calls]))


def join_fragments(calls: Iterable[Any]) -> list[Any]:
    """A stream sends a call in pieces that share an `index`. Only the first has the name."""
    joined: list[Any] = []
    by_index: dict[int, dict[str, Any]] = {}
    for call in calls:
        if not isinstance(call, dict) or not isinstance(index := call.get("index"), int):
            joined.append(call)
            continue
        name, arguments = _parts(call)
        if name or index not in by_index:
            by_index[index] = {"name": name, "arguments": arguments}
            joined.append(by_index[index])
        else:
            by_index[index]["arguments"] = f"{by_index[index]['arguments'] or ''}{arguments or ''}"
    return joined


def _call(call: Any) -> ToolCall:
    name, arguments = _parts(call) if isinstance(call, Mapping) else (call, None)
    if not isinstance(name, str):
        raise CaseError("unreadable tool call", f"Give each a 'name' and 'arguments', unlike {one_line(repr(call))}.")
    if isinstance(arguments, str):
        with suppress(ValueError, RecursionError):
            arguments = json.loads(arguments or "{}")
    # A model may write arguments that are no JSON object. That is a wrong call, not an error.
    return {"name": name, "arguments": arguments if isinstance(arguments, dict) else _unnamed(arguments)}


def _unnamed(arguments: Any) -> dict[str, Any]:
    return {} if arguments is None else {"input": arguments}


def _parts(call: Mapping[str, Any]) -> tuple[Any, Any]:
    fields = next((call[key] for key in _WRAPPERS if isinstance(call.get(key), Mapping)), call)
    return first(fields, _NAMES), first(fields, _ARGUMENTS)


def first(fields: Mapping[Any, Any], keys: Iterable[str]) -> Any:
    return next((fields[key] for key in keys if fields.get(key) is not None), None)
