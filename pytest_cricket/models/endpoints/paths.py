"""Finding a value in an endpoint's JSON, by JSONPath or by plain steps."""

import json
import re
from functools import lru_cache
from typing import Any

import jsonpath

from pytest_cricket.core.errors import UsageError
from pytest_cricket.core.text import one_line

# Plain steps cannot express a descent, a filter, a slice, a union or a quoted name.
_BEYOND_PLAIN_STEPS = re.compile(r"""\.\.|\[[^\]]*[?:,'"]""")
_INDEX = re.compile("-?[0-9]{1,9}")
_REASONING_TYPES = ("thinking", "reasoning", "reasoning_text")
_compile = lru_cache(maxsize=256)(jsonpath.compile)


class Path:
    """A JSONPath, or plain steps such as `hits.id` and `choices.0.text`, each of which is one selector."""

    def __init__(self, text: str, where: str) -> None:
        self.text = text
        self.is_plain = not _BEYOND_PLAIN_STEPS.search(text)
        #: It asks for several values, as `hits[*].id` does.
        self.is_plural = "*" in text or not self.is_plain
        self._steps = re.findall(r"[^.\[\]]+", text.removeprefix("$"))
        try:
            _compile("$" if self.is_plain else text)
        except jsonpath.JSONPathError as error:
            problem = one_line(str(error).partition("\n")[0])
            raise UsageError(f"{where}: {text!r} is not a JSONPath ({problem}).") from None

    def find(self, document: Any, *, is_answer: bool = False) -> Any:
        """The value, or a list of the values that match. Raises LookupError if the document has no such place."""
        if self.is_plain and not self._steps:
            return document
        if not isinstance(document, dict | list):  # The library would parse a string as JSON.
            raise LookupError(self.text)
        matches, is_list = (
            self._follow_steps(document) if self.is_plain else (list(_compile(self.text).finditer(document)), False)
        )
        if is_answer:
            matches = _answer_parts(matches, document)
        if is_answer and not matches and not self.is_plain:
            raise LookupError(self.text)
        values = [match.obj for match in matches]
        return values[0] if len(values) == 1 and not is_list else values

    def _follow_steps(self, document: Any) -> tuple[list[jsonpath.JSONPathMatch], bool]:
        """The matches, and whether the path went through a list. Unlike in JSONPath, a name applies to its items."""
        values, matches, is_list = [document], [], self.is_plural
        for step in self._steps:
            if step != "*" and not _INDEX.fullmatch(step) and any(isinstance(value, list) for value in values):
                values, is_list = flattened(values), True
            containers = [value for value in values if isinstance(value, dict | list)]
            matches = [match for value in containers for match in _selector(step, value).finditer(value)]
            # An empty list rightly gives no values. A name that nothing has is more likely a mistake.
            if values and not matches and not (step == "*" and containers):
                raise LookupError(self.text)
            values = [match.obj for match in matches]
        return matches, is_list


def _selector(step: str, container: Any) -> Any:
    if step == "*":
        return _compile("$[*]")
    return _compile(f"$[{int(step) if isinstance(container, list) else json.dumps(step, ensure_ascii=False)}]")


def _answer_parts(matches: list[jsonpath.JSONPathMatch], document: Any) -> list[jsonpath.JSONPathMatch]:
    """The least nested matches outside any block of reasoning, so that `$..text` leaves out the text of sources."""

    def is_reasoning(block: Any) -> bool:  # A whole event of reasoning is the stream reader's to handle.
        return block is not document and isinstance(block, dict) and block.get("type") in _REASONING_TYPES

    matches = [match for match in matches if not (match.parent and is_reasoning(match.parent.obj))]
    depth = min((len(match.parts) for match in matches), default=0)
    return [match for match in matches if len(match.parts) == depth]


def flattened(value: Any) -> list[Any]:
    if isinstance(value, list):
        return [each for inner in value for each in flattened(inner)]
    return [] if value is None else [value]
