"""Finding JSON in prose, in time that grows with its length and no faster."""

import json
import re
from collections.abc import Iterator
from typing import Any

_OBJECT_START = re.compile(r'\{\s*"')
_STRUCTURE_START = re.compile(r'\{\s*["}]|\[\s*(?:[-0-9"{\[\]]|true|false|null)')
_BEFORE_MEMBER = re.compile(r'(?:"\s*:|[\[,])\s*\Z')
_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*+"|[{}\[\]]|[^"\\{}\[\]]+', re.DOTALL)
#: A value with more levels is not parsed, and is searched for the values inside it.
_MAX_DEPTH = 64


class Conflict(list[Any]):
    """The values of a key that one object gives more than once. No reader takes it for an answer."""


def _keep_conflicts(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        found[key] = Conflict([None]) if key in found and found[key] != value else value
    return found


_DECODER = json.JSONDecoder(object_pairs_hook=_keep_conflicts, strict=False)


def json_objects(text: str) -> list[dict[str, Any]]:
    """The outermost JSON objects in a text, whatever surrounds them: prose, code fences or broken JSON."""
    return [value for value, _ in _values(text, _OBJECT_START)]


def json_structures(text: str) -> list[Any]:
    """The outermost objects and lists in a text. A member of a broken structure does not count."""
    return [value for value, is_member in _values(text, _STRUCTURE_START) if not is_member]


def _values(text: str, opening: re.Pattern[str]) -> Iterator[tuple[Any, bool]]:
    """Each value that parses, and whether it is a member of an outer one that does not."""
    ends: dict[int, int | None] = {}
    position = 0
    while found := opening.search(text, position):
        start = found.start()
        position = start + 1
        if not (is_nested := start in ends):
            _match_brackets(text, start, ends)
        if end := ends[start]:
            try:
                value = _DECODER.decode(text[start:end])
            except (ValueError, RecursionError):
                continue
            yield value, is_nested and bool(_BEFORE_MEMBER.search(text, max(0, start - 200), start))
            position = end


def _match_brackets(text: str, position: int, ends: dict[int, int | None]) -> None:
    """Note where the value that starts here ends, and each one inside it, so that none is scanned again."""
    opened: list[tuple[int, int]] = []
    while token := _TOKEN.match(text, position):
        position = token.end()
        if token[0] in ("{", "["):
            if token.start() in ends:
                return
            ends[token.start()] = None
            opened.append((token.start(), 1))
        elif token[0] in ("}", "]"):
            start, depth = opened.pop()
            ends[start] = position if depth <= _MAX_DEPTH else None
            if not opened:
                return
            opened[-1] = (opened[-1][0], max(opened[-1][1], depth + 1))
