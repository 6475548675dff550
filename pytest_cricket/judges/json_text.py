"""Finding JSON objects in prose, in time that grows with its length and no faster."""

import json
import re
from typing import Any

_OBJECT_START = re.compile(r'\{\s*"')
_PIECE = re.compile(r'"(?:[^"\\]|\\.)*+"|[{}]|[^"\\{}]+', re.DOTALL)
#: An object with more levels is searched for those inside it.
_DEEPEST = 32


class Conflict(list[Any]):
    """The values of a key that one object gives more than once. No reader takes it for an answer."""


def _keep_conflicts(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        found[key] = Conflict([None]) if key in found and found[key] != value else value
    return found


_DECODER = json.JSONDecoder(object_pairs_hook=_keep_conflicts, strict=False)


def json_objects(text: str) -> list[dict[str, Any]]:
    """The outermost JSON objects in a text, whatever prose or code fences surround them."""
    objects = []
    ends: dict[int, int | None] = {}
    position = 0
    while found := _OBJECT_START.search(text, position):
        start = found.start()
        position = start + 1
        if start not in ends:
            _match_braces(text, start, ends)
        if end := ends[start]:
            try:
                objects.append(_DECODER.decode(text[start:end]))
            except (ValueError, RecursionError):
                continue
            position = end
    return objects


def _match_braces(text: str, position: int, ends: dict[int, int | None]) -> None:
    """Note where the object that starts here ends, and each one inside it, so that none is scanned again."""
    opened: list[tuple[int, int]] = []
    while piece := _PIECE.match(text, position):
        position = piece.end()
        if piece[0] == "{":
            if piece.start() in ends:
                return
            ends[piece.start()] = None
            opened.append((piece.start(), 1))
        elif piece[0] == "}":
            start, levels = opened.pop()
            ends[start] = position if levels <= _DEEPEST else None
            if not opened:
                return
            opened[-1] = (opened[-1][0], max(opened[-1][1], levels + 1))
