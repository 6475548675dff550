"""How a prompt's fields become its text. That text is part of every cassette's key."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from pytest_cricket.core.text import encodable

PLACEHOLDER = re.compile(r"\{(context|question|format)\}")


@dataclass(frozen=True, slots=True)
class Layout:
    """The defaults are those of a prompt made by hand."""

    message: str = "{context}{question}"
    label: str = ""
    #: What is said in place of options, where there are none.
    hint: str = ""
    form: str = ""
    #: The context that every question of the run is given, if there is one.
    shared: str | None = None

    def fill(
        self, question: str, options: Sequence[str], inputs: Mapping[str, Any], context: str | None
    ) -> tuple[str, str]:
        asked = f"Inputs: {_json(dict(inputs))}\n" if inputs else ""
        asked += self.label + question + (f"\nOptions: {_json(options)}" if options else self.hint)
        before, _, after = self.message.partition("{context}")
        values = {"question": asked, "format": self.form}
        head, tail = before and _fill(before, values), _fill(after, values)
        if context is not None and context == self.shared and not PLACEHOLDER.search(before):
            return _shared_opening(head, context), tail
        return "", _opening(head, context) + tail


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)


def _fill(part: str, values: Mapping[str, str]) -> str:
    # One pass, so that braces in a question are never taken for a placeholder.
    return encodable(PLACEHOLDER.sub(lambda found: values[found[1]], part))


def _opening(head: str, context: str | None) -> str:
    return head if context is None else encodable(f"{head}Context:\n{context.strip()}\n\n")


_shared_opening = lru_cache(maxsize=16)(_opening)
