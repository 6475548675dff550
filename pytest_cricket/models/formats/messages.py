"""Anthropic's Messages API."""

from pytest_cricket.core.errors import CaseError
from pytest_cricket.core.records.messages import Reply
from pytest_cricket.models.formats.api import (
    ApiFormat,
    Body,
    Message,
    PausedTurn,
    TokenLimitError,
    make_reply,
    search_failed,
)
from pytest_cricket.models.formats.tool_calls import calls_in_message

_OUTPUT_LIMIT = 8192  # The API requires one, and thinking counts against it.
_OUTAGES = ("unavailable", "too_many_requests")


def _write_request(message: Message) -> Body:
    cached = {"type": "text", "text": message.shared, "cache_control": {"type": "ephemeral"}}
    content = [cached, {"type": "text", "text": message.rest}] if message.shared else message.rest
    turns: list[Body] = [turn for turn in message.history if turn["role"] != "system"]
    turns.append({"role": "user", "content": content})
    if message.paused_content:
        turns.append({"role": "assistant", "content": list(message.paused_content)})
    instructions = [message.system, *(turn["content"] for turn in message.history if turn["role"] == "system")]
    system = "\n\n".join(filter(None, instructions))
    return {"max_tokens": _OUTPUT_LIMIT, "messages": turns, **({"system": system} if system else {})}


def _read_response(body: Body) -> Reply | TokenLimitError | PausedTurn:
    stop, blocks = body.get("stop_reason"), body["content"]
    calls = calls_in_message(body)
    if stop in ("max_tokens", "model_context_window_exceeded"):
        return TokenLimitError("max_tokens")
    _check_searches([block["content"] for block in blocks if block["type"] == "web_search_tool_result"])
    if stop == "pause_turn":
        return PausedTurn(blocks)
    if stop not in (None, "end_turn", "stop_sequence", "refusal") and not (stop == "tool_use" and calls):
        raise CaseError("the model did not finish", f"Its stop reason is {stop}.")
    # Text before the last search, such as "Let me look", is not part of the answer.
    start = max(
        (position + 1 for position, block in enumerate(blocks) if block["type"].endswith("_tool_result")), default=0
    )
    answer = [block for block in blocks[start:] if block["type"] == "text"]
    thoughts = [block.get("thinking") or "" for block in blocks] + [block.get("text", "") for block in blocks[:start]]
    urls = [cited["url"] for block in answer for cited in block.get("citations") or () if cited.get("url")]
    return make_reply("".join(block["text"] for block in answer), urls, {}, thoughts, calls, refused=stop == "refusal")


def _check_searches(results: list[Body | list[Body]]) -> None:
    """A failed search comes with HTTP 200. It is harmless if another search worked, or it only hit `max_uses`."""
    codes = [result.get("error_code") if isinstance(result, dict) else None for result in results]
    codes = [code for code in codes if code != "max_uses_exceeded"]
    if codes and (codes[-1] in _OUTAGES or None not in codes):
        raise search_failed(str(codes[-1]))


_SEARCH = {"tools": [{"type": "web_search_20250305", "name": "web_search", "max_uses": 5}]}
MESSAGES = ApiFormat("anthropic", "/v1/messages", _write_request, _read_response, _SEARCH)
