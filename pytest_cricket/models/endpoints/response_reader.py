"""Reading an endpoint's response, whole or streamed."""

import json
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from pytest_cricket.core.errors import CaseError
from pytest_cricket.core.records.messages import Reply
from pytest_cricket.core.text import is_too_deep, one_line
from pytest_cricket.models.costs.usage import merged
from pytest_cricket.models.endpoints.paths import Path, flattened
from pytest_cricket.models.formats.streams import Event, join_pieces, json_lines, server_sent_events
from pytest_cricket.models.formats.tool_calls import calls_in_response, join_fragments
from pytest_cricket.models.formats.values import MAX_DEPTH
from pytest_cricket.models.replies import to_reply
from pytest_cricket.settings.schema import NamedModel

_JSON_LINES = re.compile(r"nd-?json|jsonl|json-lines|stream\+json")
#: The names of events whose plain text is part of the answer, unlike `status` or `end`.
_TEXT_EVENTS = ("", "message", "data", "token", "delta", "text", "chunk", "content", "answer")
_THINKING, _CALLING = re.compile("reason|think", re.IGNORECASE), re.compile("tool|function", re.IGNORECASE)
_FAILURES = ("error", "response.failed", "response.incomplete", "response.cancelled", "RUN_ERROR")
_REASON_KEYS = ("finish_reason", "stop_reason")
_DONE = "[DONE]"
#: A shorter last piece may repeat the earlier ones by chance, as in "2", "2", "22".
_MIN_REPEAT_LENGTH = 16
_Find = Callable[[Any, Path], Any]


class ParsedResponse(NamedTuple):
    reply: Reply
    #: The `usage` and `model` that it reports, laid out as in a model API's response.
    usage_fields: dict[str, Any]
    #: For a stream, how many bytes it took to get the first piece of the answer.
    first_piece_bytes: int | None = None


class ResponseReader:
    def __init__(self, name: str, table: NamedModel, where: str) -> None:
        self._name, self._where = name, where
        settings = {"answer": table.answer, "sources": table.sources, "tool-calls": table.tool_calls}
        settings["usage"] = table.usage
        self._paths = {key: Path(text, f"{key!r} in {where}") for key, text in settings.items() if text}
        self._answer = self._paths.get("answer") or Path("answer", where)

    def read(self, content: bytes, content_type: str, *, wants_structure: bool) -> ParsedResponse:
        if "event-stream" in content_type:
            return self._read_stream(list(server_sent_events(content)))
        if _JSON_LINES.search(content_type):
            return self._read_stream(list(json_lines(content)))
        text = content.decode("utf-8-sig")
        if "text/html" in content_type and text.lstrip().startswith("<"):
            raise _unreadable(f"A web page is not an answer. {self._name} sent: {one_line(text)}")
        try:
            body = json.loads(text)
        except (ValueError, RecursionError):
            if "answer" in self._paths or text.lstrip().startswith(("{", "data:")):
                advice = "If it streams, its content type must be text/event-stream or application/x-ndjson."
                raise _unreadable(f"{self._name} did not send JSON: {one_line(text)}\n{advice}") from None
            return ParsedResponse(to_reply(text), {})
        self._check_depth(body)
        return self._read_json(body, wants_structure)

    def _read_json(self, body: Any, wants_structure: bool) -> ParsedResponse:
        bare = not isinstance(body, dict | list) or (wants_structure and "answer" not in body)
        answer = body if bare and "answer" not in self._paths else self._find(body, self._answer)
        if answer is not body or not wants_structure:
            self._check_for_error(body)
        calls = self._collect([body], "tool-calls", self._find)
        if calls == [] and isinstance(body, dict):  # A path that looks in the wrong place must not hide a call.
            calls = calls_in_response(body)
        if not wants_structure and isinstance(answer, list):
            parts = flattened(answer)
            answer = join_pieces(parts) if self._is_text_in_parts(parts) else None
        if answer is None and calls:
            answer = ""
        if answer is None:
            raise self._missing_error("answer", self._answer, body)
        if (sources := self._paths.get("sources")) and self._find(body, sources, absent=sources) is sources:
            raise self._missing_error("sources", sources, body)
        text = answer if isinstance(answer, str) else json.dumps(answer)
        data = answer if isinstance(answer, dict | list) else None
        reply = Reply(text, self._collect([body], "sources", self._find), data=data, tool_calls=calls)
        return ParsedResponse(to_reply(reply), self._usage_fields([body], self._find))

    def _read_stream(self, events: Sequence[Event]) -> ParsedResponse:
        documents = [event.json() for event in events]
        self._check_depth(documents)
        self._check_stream(events, documents)
        pieces, thoughts = [], []
        for event, document in zip(events, documents, strict=True):
            kind = f"{event.name} {_event_type(document)}"
            found = flattened(self._find_in_event(document, self._answer))
            texts = [str(each) for each in found if isinstance(each, str | int | float) and not isinstance(each, bool)]
            if _THINKING.search(kind):
                thoughts += texts
            elif not _CALLING.search(kind):
                pieces += [(event, text) for text in texts]
        pieces = pieces or ([] if "answer" in self._paths else _plain_pieces(events))
        calls, sources = (self._collect(documents, each, self._find_in_event) for each in ("tool-calls", "sources"))
        if not pieces and not calls:
            raise self._missing_error("answer", self._answer, [event.text for event in events[:20]])
        reply = Reply(
            _join_without_repeats([piece for _, piece in pieces]),
            sources and list({json.dumps(source): source for source in sources}.values()),
            tool_calls=calls and join_fragments(calls),
            reasoning=join_pieces(thoughts),
        )
        first = next((event.end for event, piece in pieces if piece), None)
        return ParsedResponse(to_reply(reply), self._usage_fields(documents, self._find_in_event), first)

    def _check_stream(self, events: Sequence[Event], documents: Sequence[Any]) -> None:
        objects = [document for document in documents if isinstance(document, dict)]
        for event, document in zip(events, documents, strict=True):
            if event.name == "error":
                raise self._app_error(event.text)
            self._check_for_error(document)
            partial = not event.whole or (objects and event.text.startswith("{"))
            if document is None and partial and event.text != _DONE:
                raise CaseError("broken stream", f"{self._name} sent only part of an event: {one_line(event.text)}")
        # If the events have a `finish_reason`, `stop_reason` or `done` field, one of them must set it.
        parts = flattened([found.get(key) for found in objects for key in ("choices", "message", "delta")])
        reasons = [part[key] for part in parts if isinstance(part, dict) for key in _REASON_KEYS if key in part]
        flags = reasons + [found["done"] for found in objects if "done" in found]
        if "length" in reasons or "max_tokens" in reasons:
            raise CaseError("cut off by the token limit", f"{self._name} says that this is why it stopped.")
        if flags and not any(flags) and all(event.text != _DONE for event in events):
            raise CaseError("broken stream", f"{self._name} stopped before its last event.")

    def _check_for_error(self, document: Any) -> None:
        if _event_type(document) in _FAILURES or (isinstance(document, dict) and document.get("error")):
            raise self._app_error(json.dumps(document, ensure_ascii=False))

    def _check_depth(self, document: Any) -> None:
        if is_too_deep(document, MAX_DEPTH):
            raise _unreadable(f"{self._name} sent JSON that is nested more than {MAX_DEPTH} levels deep.")

    def _is_text_in_parts(self, parts: list[Any]) -> bool:
        return bool(parts and self._answer.is_plural) and all(isinstance(part, str) for part in parts)

    def _find(self, document: Any, path: Path, absent: Any = None) -> Any:
        try:
            return path.find(document, is_answer=path is self._answer)
        except LookupError:
            return absent

    def _find_in_event(self, document: Any, path: Path) -> Any:
        """A filter at the root, as in `$[?@.type == 'token'].text`, chooses among the events."""
        chooses = path.text.startswith("$[?") and isinstance(document, dict)
        return None if document is None else self._find([document] if chooses else document, path)

    def _collect(self, documents: Sequence[Any], setting: str, find: _Find) -> list[Any] | None:
        path = self._paths.get(setting)
        return None if path is None else flattened([find(document, path) for document in documents])

    def _usage_fields(self, documents: Sequence[Any], find: _Find) -> dict[str, Any]:
        whole, counts = merged(documents), self._collect(documents, "usage", find)
        usage_fields = whole if counts is None else merged({"usage": each} for each in counts)
        return {"usage": usage_fields.get("usage"), "model": whole.get("model")}

    def _missing_error(self, setting: str, path: Path, body: Any) -> CaseError:
        what = "text at " if setting == "answer" else ""
        return _unreadable(f"No {what}{path.text!r} in {one_line(json.dumps(body))}\nSet {setting!r} in {self._where}.")

    def _app_error(self, error: str) -> CaseError:
        return CaseError("the app reported an error", f"{self._name} sent: {one_line(error, 500)}")


def _event_type(document: Any) -> str:
    return str(document.get("type") or document.get("event") or "") if isinstance(document, dict) else ""


def _plain_pieces(events: Sequence[Event]) -> list[tuple[Event, str]]:
    texts = [each for each in events if each.name in _TEXT_EVENTS and each.text != _DONE]
    texts = [each for each in texts if not isinstance(each.json(), dict)]
    with suppress(ValueError):
        quoted = [(event, json.loads(event.text)) for event in texts]
        if all(isinstance(piece, str) for _, piece in quoted):
            return quoted
    return [(event, event.text) for event in texts]


def _join_without_repeats(pieces: list[str]) -> str:
    """Some apps end with the whole answer, and some send all of it so far each time."""
    *earlier, last = [piece for piece in pieces if piece] or [""]
    repeats = join_pieces(earlier).strip() == last.strip() or (len(earlier) > 1 and all(map(last.startswith, earlier)))
    return last if repeats and len(last) > _MIN_REPEAT_LENGTH else join_pieces(pieces)


def _unreadable(detail: str) -> CaseError:
    return CaseError("unreadable response", detail)
