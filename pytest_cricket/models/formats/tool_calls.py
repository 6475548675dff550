"""Tool calls, as each API and framework writes them, read into dicts of `name` and `arguments`."""

import json
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from pytest_cricket.core.errors import CaseError
from pytest_cricket.core.records.question import ToolCall
from pytest_cricket.core.text import is_too_deep, one_line, parse_json
from pytest_cricket.models.formats.streams import join_pieces
from pytest_cricket.models.formats.values import MAX_DEPTH, fields_of, first

#: The keys under which OpenAI, Gemini and Bedrock nest a call's name and arguments.
_CALL_KEYS = ("function_call", "functionCall", "toolUse")
_WRAPPERS = ("function", "custom", *_CALL_KEYS)
_NAMES = ("name", "tool_name", "toolName", "tool")
_ARGUMENTS = ("arguments", "args", "input", "tool_input", "tool_kwargs", "parameters", "action", "operation")
#: OpenAI's built-in tools that the app runs. Their calls have a type and no name.
_UNNAMED_TYPES = ("computer_call", "shell_call", "local_shell_call", "apply_patch_call")
#: The types of content blocks that call a tool. A provider's own tools, such as its web search, are left out.
_CALL_TYPES = (
    *("tool_use", "mcp_tool_use", "tool_call", "invalid_tool_call", "tool-call"),
    *("function_call", "custom_tool_call", "mcp_call", "mcp_approval_request", *_UNNAMED_TYPES),
)
_RESULT_KEYS = ("toolResult", "functionResponse", "function_response")


def to_tool_calls(calls: Any) -> tuple[ToolCall, ...]:
    """`calls` is JSON: one call or a list, in which a bare name is a call with no arguments."""
    return tuple(map(_read_call, calls if isinstance(calls, list | tuple) else [calls]))


def calls_in_message(message: Mapping[str, Any]) -> list[Any]:
    """The calls in one message. LangChain lists them and also keeps them in the content, so a list comes first."""
    listed = [call for key in ("tool_calls", "invalid_tool_calls") for call in _as_list(message.get(key))]
    return listed or [block for block in (message, *_blocks(message)) if is_tool_call(block)]


def is_tool_call(block: Mapping[str, Any]) -> bool:
    return block.get("type") in _CALL_TYPES or any("name" in (fields_of(block.get(key)) or ()) for key in _CALL_KEYS)


def last_turn(messages: Any) -> list[Mapping[str, Any]]:
    """The messages since the user last spoke. Anthropic, Bedrock and Gemini give a tool's result the user's role."""
    turn: list[Mapping[str, Any]] = []
    for message in (fields_of(each) or {} for each in _as_list(messages)):
        speaker = first(message, ("role", "type"))
        if speaker not in ("user", "human", None):
            turn.append(message)
        elif speaker is None or not any(map(_is_tool_result, _blocks(message))):
            turn = []
    return turn


def calls_in_response(fields: Mapping[str, Any]) -> list[Any]:
    """The calls in what an app gave back, be that a message or a conversation."""
    turn = [fields_of(fields.get("message")) or {}, *last_turn(fields.get("messages"))]
    return calls_in_message(fields) or [call for message in turn for call in calls_in_message(message)]


@dataclass
class _StreamedCall:
    id: Any
    name: Any
    pieces: list[str] = field(default_factory=list)

    def is_continued_by(self, id: Any, name: Any, arguments: str) -> bool:
        """Some servers repeat the name in every fragment, and some give every call the same index."""
        if not (name and self.name):
            return True
        if name != self.name or (id and self.id and id != self.id):
            return False
        return not (arguments.startswith("{") and isinstance(parse_json("".join(self.pieces)), dict))


def join_fragments(fragments: Iterable[Any]) -> list[Any]:
    """Put together the calls that a stream sends in fragments, which share an `index`."""
    calls: list[Any] = []
    by_index: dict[int, _StreamedCall] = {}
    for fragment in fragments:
        if not isinstance(fragment, dict) or not isinstance(index := fragment.get("index"), int):
            calls.append(fragment)
            continue
        name, arguments = _name_and_arguments(fragment)
        piece = arguments if isinstance(arguments, str) else json.dumps(arguments) if arguments else ""
        call = by_index.get(index)
        if call is None or not call.is_continued_by(fragment.get("id"), name, piece):
            call = by_index[index] = _StreamedCall(fragment.get("id"), name)
            calls.append(call)
        call.name = call.name or name
        call.pieces.append(piece)
    return [
        {"name": call.name, "arguments": join_pieces(call.pieces)} if isinstance(call, _StreamedCall) else call
        for call in calls
    ]


def _read_call(call: Any) -> ToolCall:
    name, arguments = _name_and_arguments(call) if isinstance(call, Mapping) else (call, None)
    if isinstance(arguments, str):
        with suppress(ValueError, RecursionError):
            arguments = json.loads(arguments or "{}")
    if is_too_deep(arguments, MAX_DEPTH):
        raise CaseError("unreadable tool call", f"Its arguments are nested more than {MAX_DEPTH} levels deep.")
    if not isinstance(name, str):
        raise CaseError("unreadable tool call", f"Give each a 'name' and 'arguments', unlike {one_line(repr(call))}.")
    if not isinstance(arguments, dict):  # A model may write anything there. That is a wrong call, and not an error.
        arguments = {} if arguments is None else {"input": arguments}
    return {"name": name, "arguments": arguments}


def _name_and_arguments(call: Mapping[str, Any]) -> tuple[Any, Any]:
    fields = next((call[key] for key in _WRAPPERS if isinstance(call.get(key), Mapping)), call)
    name = call["type"].removesuffix("_call") if call.get("type") in _UNNAMED_TYPES else first(fields, _NAMES)
    return name, first(fields, _ARGUMENTS)


def _is_tool_result(block: Mapping[str, Any]) -> bool:
    return block.get("type") == "tool_result" or first(block, _RESULT_KEYS) is not None


def _blocks(message: Mapping[str, Any]) -> list[Mapping[str, Any]]:
    lists = (message.get(key) for key in ("content", "parts", "output"))
    return [fields_of(block) or {} for blocks in lists if isinstance(blocks, list | tuple) for block in blocks]


def _as_list(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value] if value else []
