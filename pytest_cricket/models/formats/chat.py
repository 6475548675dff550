"""Chat Completions, as OpenAI and the many servers that imitate it speak it."""

from typing import Any

from pytest_cricket.core.errors import CaseError
from pytest_cricket.core.records.messages import Reply
from pytest_cricket.models.formats.api import ApiFormat, Body, Message, TokenLimitError, make_reply, openai_content
from pytest_cricket.models.formats.tool_calls import calls_in_message

# Other servers have their own finish reasons for a normal end, and Gemini has its own for its filters.
_FINISHED = ("stop", "eos", "eos_token", "end_turn", "stop_sequence", "complete", "completed")
_FILTERED = ("content_filter", "safety", "recitation", "blocklist", "prohibited_content", "spii", "refusal")


def _write_request(message: Message) -> Body:
    system = [{"role": "system", "content": message.system}] if message.system else []
    return {"messages": [*system, *message.history, {"role": "user", "content": openai_content(message, "text")}]}


def _read_response(body: Body) -> Reply | TokenLimitError:
    choice = body["choices"][0]
    finish = (choice.get("finish_reason") or "stop").lower()
    if finish in ("length", "model_length", "max_tokens"):
        return TokenLimitError("max_completion_tokens or max_tokens")
    if finish == "error":
        raise LookupError("finish_reason error")
    filtered = finish.startswith(_FILTERED)
    message = (choice.get("message") or {}) if filtered else choice["message"]
    calls = calls_in_message(message)
    if not (finish in _FINISHED or filtered or (finish in ("tool_calls", "function_call") and calls)):
        raise CaseError("the model did not finish", f"Its finish reason is {finish}.")
    content = message.get("content") or message.get("refusal") or ""
    text = content if isinstance(content, str) else "".join(part.get("text", "") for part in content)
    thoughts = [_reasoning_text(part.get("thinking")) for part in content] if isinstance(content, list) else []
    thoughts.append(_reasoning_text(message.get("reasoning_content") or message.get("reasoning")))
    annotated = [note["url_citation"]["url"] for note in message.get("annotations") or () if "url_citation" in note]
    found = {str(position): url for position, url in enumerate(body.get("citations") or (), 1) if isinstance(url, str)}
    refused = bool(message.get("refusal")) or filtered
    return make_reply(text, annotated, found, thoughts, calls, refused)


def _reasoning_text(value: Any) -> str:
    """Reasoning has no standard shape, and an unknown shape must not spoil the reply."""
    if isinstance(value, list):
        return "".join(map(_reasoning_text, value))
    return _reasoning_text(value.get("text")) if isinstance(value, dict) else str(value or "")


CHAT = ApiFormat("openai", "/chat/completions", _write_request, _read_response, {"web_search_options": {}})
