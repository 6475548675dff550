"""OpenAI's Responses API, which Perplexity's Agent API follows."""

from pytest_cricket.core.errors import CaseError
from pytest_cricket.core.records.messages import Reply
from pytest_cricket.models.formats.api import (
    ApiFormat,
    Body,
    Message,
    TokenLimitError,
    make_reply,
    openai_content,
    search_failed,
)
from pytest_cricket.models.formats.tool_calls import is_tool_call


def _write_request(message: Message) -> Body:
    content = openai_content(message, "input_text")
    alone = isinstance(content, str) and not message.history
    turns: list[Body] = [*message.history, {"role": "user", "content": content}]
    given = content if alone else [{"type": "message", **turn} for turn in turns]  # llama.cpp needs the type.
    return {"input": given, "store": False, **({"instructions": message.system} if message.system else {})}


def _read_response(body: Body) -> Reply | TokenLimitError:
    reason = (body.get("incomplete_details") or {}).get("reason")
    if reason == "content_filter":
        return Reply("", refused=True, tool_calls=())
    if body.get("status") == "incomplete":
        if reason in ("max_output_tokens", "max_tokens"):
            return TokenLimitError("max_output_tokens")
        raise CaseError("the model did not finish", f"Its response is incomplete: {reason or 'no reason is given'}.")
    if body.get("status") not in (None, "completed"):
        raise LookupError(f"status {body['status']}")
    items: dict[str, list[Body]] = {}
    for item in body["output"]:
        # Commentary is what the model says before it answers, so it is kept with the reasoning.
        items.setdefault("reasoning" if item.get("phase") == "commentary" else item["type"], []).append(item)
    searches = [call for call in items.get("web_search_call", ()) if (call.get("action") or {}).get("url") is None]
    if searches and searches[-1].get("status") == "failed":
        raise search_failed("failed")
    parts = [part for item in items.get("message", ()) for part in item["content"]]
    refusals = [part["refusal"] for part in parts if part["type"] == "refusal"]
    text = "".join([part["text"] for part in parts if part["type"] == "output_text"] + refusals)
    annotated = [note["url"] for part in parts for note in part.get("annotations") or () if note.get("url")]
    pages = [page for item in items.get("search_results", ()) for page in item["results"]]
    found = {str(page.get("id", position)): page["url"] for position, page in enumerate(pages, 1) if page.get("url")}
    thoughts = (
        part.get("text") or ""
        for item in items.get("reasoning", ())
        for part in item.get("content") or item.get("summary") or ()
    )
    calls = [item for item in body["output"] if is_tool_call(item)]
    return make_reply(text, annotated, found, thoughts, calls, refused=bool(refusals))


RESPONSES = ApiFormat("openai", "/responses", _write_request, _read_response, {"tools": [{"type": "web_search"}]})
