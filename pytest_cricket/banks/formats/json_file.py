"""JSON and JSON Lines. The text decides which it is, because each is often saved under the other's suffix."""

import json
import re
from collections.abc import Iterator
from typing import Any

from pytest_cricket.banks.formats.documents import TOO_DEEP, DictWithLine, rows_of
from pytest_cricket.banks.problems import Problem, Problems
from pytest_cricket.banks.values import float_as_written

# This skips comments and code fences above the data, so that they cause one error and not one for every line.
_SPREAD_OVER_LINES = re.compile(r'\s*+(?:[/#`][^\n]*+\s*+)*+(\[|\{[ \t]*\n|\{[^\n]*[\[,][ \t]*\n(?!\{"))')
_BRACE_OR_STRING = re.compile(r'[{}]|"(?:[^"\\]++|\\.)*+"')
_SPACE = re.compile(r"\s*")


def json_rows(text: str, problems: Problems) -> Iterator[DictWithLine]:
    parser = _Parser()
    if _SPREAD_OVER_LINES.match(text):
        for line, document in parser.documents(text, 1):
            yield from rows_of(document, line, problems)
        return
    for line, part in enumerate(text.split("\n"), 1):
        try:
            # Files that were joined end to end keep their byte-order marks.
            for _, document in parser.documents(part.lstrip("\ufeff"), line):
                yield from rows_of(document, line, problems)
        except Problem as problem:
            problems.add(problem, line)


class _Parser:
    def __init__(self) -> None:
        self._closed: list[DictWithLine] = []
        self._repeated: list[tuple[DictWithLine, str]] = []
        self._decoder = json.JSONDecoder(
            object_pairs_hook=self._mapping,
            parse_float=float_as_written,
            # pandas writes NaN for an empty cell.
            parse_constant=lambda word: None if word == "NaN" else word,
        )

    def documents(self, text: str, line: int) -> Iterator[tuple[int, object]]:
        """Each top-level value of `text`, which starts on `line`."""
        end = 0
        while (start := _after_space(text, end)) < len(text):
            line += text.count("\n", end, start)
            document, end = self._decode(text, start, line)
            last_line = self._locate(text, start, end, line)
            for mapping, key in self._repeated:
                raise Problem("", "the key {} is given twice. Keep one.", key, line=mapping.line)
            yield line, document
            line = last_line

    def _decode(self, text: str, start: int, line: int) -> tuple[object, int]:
        self._closed, self._repeated = [], []
        try:
            return self._decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            cause = f"not valid JSON at column {error.colno}: {error.msg.removesuffix(' at')}."
            line += text.count("\n", start, error.pos)
            raise Problem("", f"{cause} {_advice(text, error.pos)}", line=line) from None
        except RecursionError:
            raise Problem("", f"this {TOO_DEEP}", line=line) from None
        except ValueError:
            raise Problem("", "a number has too many digits. Put it in quotes.", line=line) from None

    def _mapping(self, pairs: list[tuple[str, Any]]) -> DictWithLine:
        mapping = DictWithLine(pairs)
        if len(mapping) < len(pairs):
            keys = sorted(key for key, _ in pairs)
            self._repeated.append((mapping, next(key for at, key in enumerate(keys) if key == keys[at + 1])))
        self._closed.append(mapping)
        return mapping

    def _locate(self, text: str, start: int, end: int, line: int) -> int:
        """Give each mapping its line, and return the last. The decoder made them in the order of their `}`."""
        if text.find("\n", start, end) < 0:
            for mapping in self._closed:
                mapping.line = line
            return line
        closed, opened = iter(self._closed), []
        for token in _BRACE_OR_STRING.finditer(text, start, end):
            if token[0] == "{":
                line += text.count("\n", start, token.start())
                start = token.start()
                opened.append(line)
            elif token[0] == "}":
                next(closed).line = opened.pop()
        return line + text.count("\n", start, end)


def _advice(text: str, position: int) -> str:
    if text.startswith(("//", "/*", "#", "```"), position):
        return "Remove the comment or code fence."
    # Python 3.13 and later point at the comma, and earlier ones at the bracket.
    bracket = _after_space(text, position + 1) if text.startswith(",", position) else position
    if text.startswith(("]", "}"), bracket) and text[:bracket].rstrip().endswith(","):
        return "Remove the comma after the last item."
    if text.startswith(("'", "\u201c"), position):
        return "Use straight double quotes."
    return "Look for a missing or extra quote, comma or bracket."


def _after_space(text: str, position: int) -> int:
    space = _SPACE.match(text, position)
    return space.end() if space else position
