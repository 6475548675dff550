"""Showing how a request differs from the one that was recorded."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import takewhile
from urllib.parse import parse_qsl, urlsplit

from pytest_cricket.core.text import digest, one_line, parse_shallow
from pytest_cricket.replay.storage.codec import Request
from pytest_cricket.replay.storage.ignoring import suggested_settings, without_text

_MAX_LINES = 4
_ADVICE = (
    "Only a date, a time or a random id differs. "
    "If it does not affect the answer, add this to [tool.cricket], and record once more:"
)


class Explanations:
    """Misses in which the same words changed get the very same text, so that a report can give it once."""

    def __init__(self, ignored_text: Sequence[str]) -> None:
        self._ignored_text = ignored_text
        self._by_change: dict[str, str] = {}

    def explain(self, request: Request, recorded: Mapping[str, Request]) -> str:
        """Describe the difference from the nearest of the requests that are `recorded`."""
        if not recorded:
            return "This request was never recorded."
        new, old = self._fields(request), {name: self._fields(each) for name, each in recorded.items()}
        words = _words(_lines(new))
        changes = {name: (was - words, words - was) for name in old for was in [_words(_lines(old[name]))]}
        settings = {name: suggested_settings(old[name], new) for name in old}
        name = min(changes, key=lambda name: (not settings[name], sum(side.total() for side in changes[name])))
        change = digest(settings[name] or changes[name])
        if change not in self._by_change:
            heading = f"The request differs from its recording. The first with this change was {name}:"
            advice = [_ADVICE, *(f"  {line}" for line in settings[name])] if settings[name] else []
            lines = [heading, *_describe(_lines(old[name]), _lines(new)), *advice]
            self._by_change.setdefault(change, "\n".join(lines))
        return self._by_change[change]

    def _fields(self, request: Request) -> list[tuple[str, str]]:
        """Each line of the request, with the name of its field."""
        body = without_text(request.body or "", self._ignored_text)
        is_form = "urlencoded" in (request.content_type or "")
        document = [{name: value} for name, value in parse_qsl(body)] if is_form else parse_shallow(body)
        lines = _flatten([body if document is None else document, *request.details], "")
        return [*lines, *parse_qsl(urlsplit(request.uri).query)]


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


def _lines(fields: list[tuple[str, str]]) -> list[str]:
    return [f"{name}: {line}" if name else line for name, line in fields]


def _flatten(value: object, key: str) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from _flatten(inner, name)
    elif isinstance(value, list):
        for inner in value:
            yield from _flatten(inner, key)
    else:
        yield from ((key, line) for line in str(value).splitlines())
