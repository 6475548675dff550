"""Showing how a request differs from the one that was recorded."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import takewhile
from typing import Any

from pytest_cricket.core.text import digest, one_line, parse_shallow

_MAX_LINES = 4


class Explanations:
    """Misses in which the same words changed get the very same text, so that a report can give it once."""

    def __init__(self) -> None:
        self._by_change: dict[str, str] = {}

    def explain(
        self, body: str | None, details: Sequence[str], recorded: Mapping[str, tuple[str | None, Mapping[str, Any]]]
    ) -> str:
        """Describe the difference from the nearest of `recorded`, which gives each candidate's body and facts."""
        if not recorded:
            return "This request was never recorded."
        new = [*_lines(body or ""), *details]
        old = {name: [*_lines(was or ""), *facts.get("details", details)] for name, (was, facts) in recorded.items()}
        words = _words(new)
        changes = {name: (was - words, words - was) for name, lines in old.items() for was in [_words(lines)]}
        name = min(changes, key=lambda name: sum(side.total() for side in changes[name]))
        change = digest(*changes[name])
        if change not in self._by_change:
            heading = f"The request differs from its recording. The first with this change was {name}:"
            self._by_change.setdefault(change, "\n".join([heading, *_describe(old[name], new)]))
        return self._by_change[change]


def _words(lines: list[str]) -> Counter[str]:
    return Counter(" ".join(lines).split())


def _describe(old: list[str], new: list[str]) -> list[str]:
    in_old, in_new = set(old), set(new)
    removed, added = [line for line in old if line not in in_new], [line for line in new if line not in in_old]
    if not removed and not added:
        return ["  the same lines, in another order" if old != new else "  the same body, with another query or turn"]
    # Long lines start near their first difference, or it would be cut off.
    pairs = zip(removed[0], added[0], strict=False) if removed and added else ()
    skip = max(0, sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], pairs)) - 60)
    return [*_shown("-", removed, skip), *_shown("+", added, skip)]


def _shown(sign: str, lines: list[str], skip: int) -> Iterator[str]:
    for position, line in enumerate(lines[:_MAX_LINES]):
        yield f"  {sign} {one_line('...' + line[skip:] if skip and not position else line, 160)}"
    if len(lines) > _MAX_LINES:
        yield f"  {sign} and {len(lines) - _MAX_LINES} more lines"


def _lines(body: str) -> list[str]:
    document = parse_shallow(body)
    return body.splitlines() if document is None else list(_flatten(document, ""))


def _flatten(value: object, key: str) -> Iterator[str]:
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from _flatten(inner, name)
    elif isinstance(value, list):
        for inner in value:
            yield from _flatten(inner, key)
    else:
        yield from (f"{key}: {line}" for line in str(value).splitlines())
