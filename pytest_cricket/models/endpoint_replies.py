"""Reading an endpoint's response, whole or streamed."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from pytest_cricket.core.errors import CaseError
from pytest_cricket.core.exchange import Reply
from pytest_cricket.core.text import one_line
from pytest_cricket.models.paths import Path, flattened
from pytest_cricket.models.replies import to_reply
from pytest_cricket.models.streams import Event, json_lines, server_sent_events
from pytest_cricket.models.tool_calls import join_fragments
from pytest_cricket.models.usage import merged
from pytest_cricket.settings.models import NamedModel

_JSON_LINES = re.compile(r"nd-?json|jsonl|json-lines|stream\+json")
#: Plain text under any other name, such as `status` or `end`, is no part of the answer.
_TEXT_EVENTS = ("", "message", "data", "token", "delta", "text", "chunk", "content", "answer")
_DONE = "[DONE]"
#: A shorter piece may repeat what came before it by chance, as in "2", "2", "22".
_SURELY_A_REPEAT = 16


class Reading(NamedTuple):
    reply: Reply
    #: What it says that it used, as a model API would.
    stated: dict[str, Any]
    #: For a stream, how many bytes it took to get the first piece of the answer.
    first_piece: int | None = None


class Reader:
    def __init__(self, name: str, config: NamedModel, table: str) -> None:
        self._name, self._table = name, table
        settings = {"answer": config.answer, "sources": config.sources, "tool-calls": config.tool_calls}
        settings["usage"] = config.usage
        self._paths = {key: Path(text, f"{key!r} in {table}") for key, text in settings.items() if text}
        self._answer = self._paths.get("answer") or Path("answer", table)

    def read(self, content: bytes, content_type: str, *, wants_structure: bool) -> Reading:
        if "event-stream" in content_type:
            return self._read_stream(list(server_sent_events(content)))
        if _JSON_LINES.search(content_type):
            return self._read_stream(list(json_lines(content)))
        text = content.decode()
        if "text/html" in content_type and text.lstrip().startswith("<"):
            raise _unreadable(f"A web page is not an answer. {self._name} sent: {one_line(text)}")
        try:
            body = json.loads(text)
        except (ValueError, RecursionError):
            if "answer" in self._paths or text.lstrip().startswith(("{", "data:")):
                advice = "If it streams, its content type must be text/event-stream or application/x-ndjson."
                raise _unreadable(f"{self._name} did not send JSON: {one_line(text)}\n{advice}") from None
            return Reading(to_reply(text), {})
        return self._read_json(body, wants_structure)

    def _read_json(self, body: Any, wants_structure: bool) -> Reading:
        bare = not isinstance(body, dict | list) or (wants_structure and "answer" not in body)
        answer = body if bare and "answer" not in self._paths else self._found(body, self._answer)
        if answer is not body or not wants_structure:
            self._check(body)
        calls = self._gathered([body], "tool-calls")
        if answer is None and calls:
            answer = ""
        if not wants_structure and isinstance(answer, list):
            answer = "".join(answer) if self._joins(answer) else None
        if answer is None:
            raise self._lacks("answer", self._answer, body)
        if (sources := self._paths.get("sources")) and self._found(body, sources, absent=sources) is sources:
            raise self._lacks("sources", sources, body)
        text = answer if isinstance(answer, str) else json.dumps(answer)
        data = answer if isinstance(answer, dict | list) else None
        reply = Reply(text, self._gathered([body], "sources"), data=data, tool_calls=calls)
        return Reading(to_reply(reply), self._stated([body]))

    def _read_stream(self, events: Sequence[Event]) -> Reading:
        documents = [event.json() for event in events]
        in_json = any(isinstance(document, dict) for document in documents)
        for event, document in zip(events, documents, strict=True):
            if event.name == "error":
                raise self._reported(event.text)
            self._check(document)
            partial = not event.whole or (in_json and event.text.startswith("{"))
            if document is None and partial and event.text != _DONE:
                raise CaseError("broken stream", f"{self._name} sent only part of an event: {one_line(event.text)}")
        self._check_finished(documents, any(event.text == _DONE for event in events))
        pieces = [
            (event, piece)
            for event, document in zip(events, documents, strict=True)
            if isinstance(document, dict | list)
            for piece in flattened(self._found(document, self._answer))
            if isinstance(piece, str | int | float) and piece is not False
        ] or ([] if "answer" in self._paths else _plain_pieces(events))
        calls = self._gathered(documents, "tool-calls")
        if not pieces and not calls:
            raise self._lacks("answer", self._answer, [event.text for event in events[:20]])
        sources = self._gathered(documents, "sources")
        distinct = None if sources is None else list({json.dumps(source): source for source in sources}.values())
        reply = Reply(
            _joined([str(piece) for _, piece in pieces]), distinct, tool_calls=calls and join_fragments(calls)
        )
        first = next((event.end for event, piece in pieces if piece != ""), None)
        return Reading(to_reply(reply), self._stated(documents), first)

    def _check(self, document: Any) -> None:
        if isinstance(document, dict):
            kind = str(document.get("type") or document.get("event") or "")
            if document.get("error") or kind in ("error", "response.failed", "RUN_ERROR"):
                raise self._reported(json.dumps(document, ensure_ascii=False))

    def _check_finished(self, documents: Sequence[Any], done: bool) -> None:
        """A stream that says as it goes that it has not finished must say in the end that it has."""
        objects = [document for document in documents if isinstance(document, dict)]
        choices = [
            each for document in objects for each in flattened(document.get("choices")) if isinstance(each, dict)
        ]
        reasons = [choice["finish_reason"] for choice in choices if "finish_reason" in choice]
        flags = reasons + [document["done"] for document in objects if "done" in document]
        if "length" in reasons:
            raise CaseError("cut off by the token limit", f"{self._name} says so in its finish_reason.")
        if flags and not any(flags) and not done:
            raise CaseError("broken stream", f"{self._name} stopped before its last event.")

    def _joins(self, parts: list[Any]) -> bool:
        return bool(parts and self._answer.is_plural) and all(isinstance(part, str) for part in parts)

    def _found(self, document: Any, path: Path, absent: Any = None) -> Any:
        try:
            return path.find(document, nearest=path is self._answer)
        except LookupError:
            return absent

    def _gathered(self, documents: Sequence[Any], setting: str) -> list[Any] | None:
        path = self._paths.get(setting)
        return None if path is None else flattened([self._found(document, path) for document in documents])

    def _stated(self, documents: Sequence[Any]) -> dict[str, Any]:
        whole, counts = merged(documents), self._gathered(documents, "usage")
        stated = whole if counts is None else merged({"usage": each} for each in counts)
        return {"usage": stated.get("usage"), "model": whole.get("model")}

    def _lacks(self, setting: str, path: Path, body: Any) -> CaseError:
        what = "text at " if setting == "answer" else ""
        return _unreadable(f"No {what}{path.text!r} in {one_line(json.dumps(body))}\nSet {setting!r} in {self._table}.")

    def _reported(self, error: str) -> CaseError:
        return CaseError("the app reported an error", f"{self._name} sent: {one_line(error, 500)}")


def _plain_pieces(events: Sequence[Event]) -> list[tuple[Event, Any]]:
    texts = [each for each in events if each.name in _TEXT_EVENTS and each.text != _DONE]
    texts = [each for each in texts if not isinstance(each.json(), dict)]
    with suppress(ValueError):
        quoted = [(event, json.loads(event.text)) for event in texts]
        if all(isinstance(piece, str) for _, piece in quoted):
            return quoted
    return [(event, event.text) for event in texts]


def _joined(pieces: list[str]) -> str:
    """Some apps end with the whole answer, and some send all of it so far each time."""
    *earlier, last = [piece for piece in pieces if piece] or [""]
    before = "".join(earlier)
    repeats = before.strip() == last.strip() or (len(earlier) > 1 and all(map(last.startswith, earlier)))
    return last if repeats and len(last) > _SURELY_A_REPEAT else before + last


def _unreadable(detail: str) -> CaseError:
    return CaseError("unreadable response", detail)
