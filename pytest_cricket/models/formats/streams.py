"""The events of a streamed response: server-sent events, or lines of JSON."""

import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from pytest_cricket.core.text import parse_json

_LINE = re.compile(rb"([^\r\n]*)(\r\n|\r|\n|$)")
_BYTE_ORDER_MARK = b"\xef\xbb\xbf"


class Event(NamedTuple):
    name: str
    text: str
    #: The offset in the stream at which it ends, in bytes.
    end: int
    #: False if the stream stopped in the middle of it.
    whole: bool = True

    def json(self) -> Any:
        """Its object or array, or None if it holds neither."""
        return parse_json(self.text) if self.text.lstrip().startswith(("{", "[")) else None


def server_sent_events(body: bytes) -> Iterator[Event]:
    name, data, whole = "", [], True
    for line in _LINE.finditer(body, len(_BYTE_ORDER_MARK) * body.startswith(_BYTE_ORDER_MARK)):
        field, _, value = line[1].decode(errors="replace").partition(":")
        if field == "data":
            data.append(value.removeprefix(" "))
        elif field == "event":
            name = value.strip()
        if line[1]:
            whole = bool(line[2])
        elif name or data:
            yield Event(name, "\n".join(data), line.end(), whole)
            name, data = "", []


def json_lines(body: bytes) -> Iterator[Event]:
    for line in _LINE.finditer(body):
        if line[1].strip():
            text = line[1].decode("utf-8-sig", errors="replace")
            yield Event("", text, line.end(), whole=bool(line[2]) or parse_json(text) is not None)


def join_pieces(pieces: Iterable[str]) -> str:
    """JSON writes an emoji as two UTF-16 escapes, and a stream may send them in separate events."""
    return "".join(pieces).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
