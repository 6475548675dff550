"""Reading what a user's app, retriever or judge returns."""

import dataclasses
import json
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from pytest_cricket.core.errors import CaseError
from pytest_cricket.core.records.messages import Passage, Reply, Verdict
from pytest_cricket.core.records.result import Outcome
from pytest_cricket.core.text import one_line
from pytest_cricket.models.formats.chat import CHAT
from pytest_cricket.models.formats.messages import MESSAGES
from pytest_cricket.models.formats.reasoning import split_reasoning
from pytest_cricket.models.formats.responses import RESPONSES
from pytest_cricket.models.formats.streams import join_pieces
from pytest_cricket.models.formats.tool_calls import calls_in_response, is_tool_call, last_turn, to_tool_calls
from pytest_cricket.models.formats.values import fields_of, first, to_json_value

_TEXT_KEYS = ("text", "answer", "reply", "content", "page_content")
#: Agent frameworks have their own names for the final answer.
_ANSWER_KEYS = (*_TEXT_KEYS, "output", "final_output", "response", "result")
_TEXT_TYPES = ("text", "output_text")
_ID_KEYS = ("id", "source", "url")
# Each SDK's response object is recognised by a field that only it has.
_SDK_FORMATS = {"choices": CHAT, "incomplete_details": RESPONSES, "stop_sequence": MESSAGES}


def to_reply(returned: object, *, wants_structure: bool = False) -> Reply:
    """A dict with no text is an answer only if the question `wants_structure`. Otherwise it may be an app's state."""
    if isinstance(returned, Iterator):  # A streamed answer.
        chunks = list(returned)
        returned = join_pieces(chunks) if all(isinstance(chunk, str) for chunk in chunks) else tuple(chunks)
    if isinstance(returned, str):
        returned = Reply(returned)
    elif isinstance(returned, list) and wants_structure:
        returned = _json_reply(returned)
    elif not isinstance(returned, Reply) and (fields := fields_of(returned)) is not None:
        returned = _read_object(returned, fields, wants_structure)
    if not isinstance(returned, Reply) or not isinstance(returned.text, str):
        raise _wrong_type("app", returned, "a string, a Reply, or a dict, dataclass or pydantic model with a 'text'")
    text, reasoning = split_reasoning(returned.text, str(returned.reasoning or ""))
    sources = None if returned.sources is None else to_passages(returned.sources, strings_are_ids=True)
    calls = None if returned.tool_calls is None else to_tool_calls(to_json_value(returned.tool_calls))
    return Reply(text, sources, returned.refused, to_json_value(returned.data), calls, reasoning)


def to_passages(returned: object, *, strings_are_ids: bool = False) -> tuple[Passage, ...]:
    single = isinstance(returned, str | Mapping) or not set(fields_of(returned) or ()).isdisjoint(_TEXT_KEYS)
    if not single and not isinstance(returned, Iterable):
        raise _wrong_type("retriever", returned, "a list of strings or of Passage(text, id)")
    entries = [returned] if single or not isinstance(returned, Iterable) else returned
    return tuple(_passage(entry, strings_are_ids) for entry in entries)


def to_verdict(returned: object) -> Verdict:
    if isinstance(returned, bool):
        return Verdict(Outcome.CORRECT if returned else Outcome.WRONG)
    if isinstance(returned, Verdict) and returned.outcome in (Outcome.CORRECT, Outcome.WRONG, Outcome.ABSTAINED):
        outcome, reason = Outcome(returned.outcome), str(returned.reason)
        return Verdict(outcome, reason, bool(returned.partial), returned.votes, bool(returned.unsure))
    raise _wrong_type("judge", returned, "True, False, or a Verdict of correct, wrong or abstained")


def _read_object(returned: object, fields: Mapping[str, Any], wants_structure: bool) -> object:
    """A Reply, or `returned` itself if it holds no answer."""
    api = next((api for field, api in _SDK_FORMATS.items() if {field, "usage", "model"} <= fields.keys()), None)
    if api and isinstance(reading := api.read(to_json_value(returned)), Reply | CaseError):
        if isinstance(reading, CaseError):
            raise CaseError(reading.cause, "Raise the limit in the app's call.")
        return reading
    if fields.get("error") and not wants_structure:
        raise CaseError("the app reported an error", one_line(str(fields["error"]), 500))
    answer, calls = first(fields, _ANSWER_KEYS), fields.get("tool_calls")
    if answer is None and (turn := last_turn(fields.get("messages"))):  # A graph's state.
        answer, calls = turn[-1].get("content"), calls or []
        answer = "" if answer is None and is_tool_call(turn[-1]) else answer
    calls = calls_in_response(fields) or calls
    text, reply = _text(answer), None
    is_typed_answer = not isinstance(returned, Mapping) and fields.keys().isdisjoint(_ANSWER_KEYS)
    if text is not None:
        reply = Reply(text, data=returned, reasoning=fields.get("reasoning"))
    elif isinstance(answer, list) or fields_of(answer) is not None:
        reply = _json_reply(answer) if wants_structure or not isinstance(answer, list | Mapping) else None
    elif wants_structure or is_typed_answer:
        reply = _json_reply(returned)
    elif answer is None:
        reply = Reply("", data=returned) if calls else None
    else:
        reply = Reply(str(answer), data=returned) if isinstance(answer, int | float) else None
    return dataclasses.replace(reply, sources=fields.get("sources"), tool_calls=calls) if reply else returned


def _text(content: object) -> str | None:
    """A string, or the text of a message's content blocks."""
    blocks = [fields_of(block) or {} for block in content] if isinstance(content, list) else []
    if blocks and all(map(_is_block, blocks)):
        return "".join(block["text"] for block in blocks if block.get("type") in _TEXT_TYPES)
    return content if isinstance(content, str) else None


def _is_block(block: Mapping[str, Any]) -> bool:
    return block.get("type") in (*_TEXT_TYPES, "thinking", "redacted_thinking", "reasoning") or is_tool_call(block)


def _json_reply(value: object) -> Reply:
    data = to_json_value(value)
    if not isinstance(data, dict):
        return Reply(json.dumps(data, ensure_ascii=False, default=str), data=data)
    shown = {name: each for name, each in data.items() if name not in ("reasoning", "sources", "tool_calls")}
    return Reply(json.dumps(shown, ensure_ascii=False, default=str), data=data, reasoning=data.get("reasoning"))


def _passage(entry: object, strings_are_ids: bool) -> Passage:
    text: object = None
    page: object = None
    if strings_are_ids and isinstance(entry, str | int):
        text, page = "", entry
    elif isinstance(entry, str):
        text = entry
    elif isinstance(entry, Passage):
        text, page = entry.text, entry.id
    elif (fields := fields_of(entry)) is not None:
        # A framework's document has a chunk's id as its own, and the page's id in its metadata.
        from_metadata = first(fields_of(fields.get("metadata")) or {}, ("source", "url"))
        text, own = first(fields, _TEXT_KEYS), first(fields, _ID_KEYS)
        page = own if from_metadata is None or (own is not None and isinstance(entry, Mapping)) else from_metadata
        text = "" if text is None and page is not None and strings_are_ids else text
    if not isinstance(text, str):
        who = "app" if strings_are_ids else "retriever"
        raise _wrong_type(who, entry, "each passage as a string, a Passage(text, id) or a dict of 'text' and 'id'")
    return Passage(text, None if page is None else str(page))


def _wrong_type(who: str, returned: object, wanted: str) -> CaseError:
    return CaseError(f"the {who} returned the wrong type", f"It gave {repr(returned)[:200]}; return {wanted}.")
