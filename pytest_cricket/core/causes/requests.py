"""Taking the passages out of a model's request, and saying how two requests differ. A request is its JSON text."""

import json
from collections.abc import Sequence
from itertools import takewhile
from operator import eq
from typing import Any, NamedTuple

from pytest_cricket.core.records.messages import Passage
from pytest_cricket.core.text import one_line, parse_shallow


class Parts(NamedTuple):
    before: str
    #: From the start of the first passage to the end of the last, with whatever the app puts between them.
    passages: str
    after: str

    def around(self, passages: str) -> str:
        return self.before + passages + self.after


def split_request(request: str, passages: Sequence[Passage]) -> Parts | None:
    """None unless each passage is in the request word for word."""
    texts = [json.dumps(passage.text.strip(), ensure_ascii=False)[1:-1] for passage in passages]
    starts = [request.find(text) for text in texts]
    if not texts or -1 in starts:
        return None
    start, end = min(starts), max(start + len(text) for start, text in zip(starts, texts, strict=True))
    parts = Parts(request[:start], request[start:end], request[end:])
    return parts if parse_shallow(parts.around("")) else None


def differences(old_request: str, new_request: str) -> list[str]:
    """A phrase for each field that differs: the model, a parameter or the text."""
    old, new = parse_shallow(old_request) or {}, parse_shallow(new_request) or {}
    return [
        _difference(name, old.get(name), new.get(name)) for name in {**old, **new} if old.get(name) != new.get(name)
    ]


def _difference(name: str, old: Any, new: Any) -> str:
    if name == "model" or not any(isinstance(value, str | list | dict) for value in (old, new)):
        return f"`{name}` went from {'unset' if old is None else old} to {'unset' if new is None else new}"
    sides = [_words(old), _words(new)]
    for _ in ("start", "end"):  # Drop the words that both begin with, and then those that both end with.
        shared = len(list(takewhile(bool, map(eq, *sides))))
        sides = [side[shared:][::-1] for side in sides]
    gone, came = (f'"{one_line(" ".join(side), 120).rstrip(".")}"' if side else "" for side in sides)
    if gone and came:
        return f"`{name}` has {came} in place of {gone}"
    return f"`{name}` gained {came}" if came else f"`{name}` lost {gone}" if gone else f"`{name}` changed"


def _words(value: Any) -> list[str]:
    if isinstance(value, dict | list):
        return [word for inner in (value.values() if isinstance(value, dict) else value) for word in _words(inner)]
    return [] if value is None else str(value).split()
