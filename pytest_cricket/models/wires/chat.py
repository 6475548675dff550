"""Chat Completions, as OpenAI and the many servers that imitate it speak it."""

from typing import Any

from pytest_cricket.core.errors import CaseError
from pytest_cricket.core.exchange import Reply
from pytest_cricket.models.tool_calls import calls_in_message
from pytest_cricket.models.wires.wire import Body, CutOff, Message, Wire, marked_urls, openai_content, reply

# Those servers have their own words for a natural end, and Gemini for its filters.
_FINISHED = ("stop", "eos", "eos_token", "end_turn", "stop_sequence", "complete", "completed")
_FILTERED = ("content_filter", "safety", "recitation", "blocklist", "prohibited_content", "spii", "refusal")


def _write(message: Message) -> Body:
    opening = [{"role": "system", "content": message.system}] if message.system else []
    return {"messages": [*opening, *message.history, {"role": "user", "content": openai_content(message, "text")}]}


def _read(body: Body) -> Reply | CutOff:
    choice = body["choices"][0]
    finish = (choice.get("finish_reason") or "stop").lower()
    if finish in ("length", "model_length", "max_tokens"):
        return CutOff("max_completion_tokens or max_tokens")
    if finish == "error":
        raise LookupError("finish_reason error")
    filtered = finish.startswith(_FILTERED)
    message = (choice.get("message") or {}) if filtered else choice["message"]
    calls = calls_in_message(message)
    if not (finish in _FINISHED or filtered or (finish in ("tool_calls", "function_call") and calls)):
        raise CaseError("the model did not finish", f"Its finish reason is {finish}.")
    content = message.get("content") or message.get("refusal") or ""
    text = content if isinstance(content, str) else "".join(part.get("text", "") for part in content)
    thoughts = [_thought(part.get("thinking")) for part in content] if isinstance(content, list) else []
    thoughts.append(_thought(message.get("reasoning_content") or message.get("reasoning")))
    noted = [note["url_citation"]["url"] for note in message.get("annotations") or () if "url_citation" in note]
    found = {str(place): url for place, url in enumerate(body.get("citations") or (), 1) if isinstance(url, str)}
    refused = bool(message.get("refusal")) or filtered
    return reply(text, noted or marked_urls(text, found), thoughts, calls, refused=refused)


def _thought(value: Any) -> str:
    """No standard says what shape it has, and a strange one must not spoil the reply."""
    if isinstance(value, list):
        return "".join(map(_thought, value))
    return _thought(value.get("text")) if isinstance(value, dict) else str(value or "")


CHAT = Wire("openai", "/chat/completions", _write, _read, {"web_search_options": {}})
