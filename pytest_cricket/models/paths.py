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
_compile = lru_cache(maxsize=256)(jsonpath.compile)


class Path:
    """A JSONPath, or plain steps such as `hits.id` and `choices.0.text`, which are translated to one."""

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
        if not isinstance(document, dict | list):  # The library would parse a string as JSON.
            if self._steps:
                raise LookupError(self.text)
            return document
        query = self._translate(document) if self.is_plain else self.text
        matches = list(_compile(query).finditer(document))
        if is_answer:
            matches = _answer_parts(matches)
        if is_answer and not matches and not self.is_plain:
            raise LookupError(self.text)
        values = [match.obj for match in matches]
        return values[0] if len(values) == 1 and not (self.is_plain and "[*]" in query) else values

    def _translate(self, document: Any) -> str:
        """The JSONPath for plain steps depends on the document: a name that meets a list applies to each item."""
        query, found = "$", [document]
        for step in self._steps:
            is_index = bool(_INDEX.fullmatch(step))
            while step != "*" and not is_index and any(isinstance(value, list) for value in found):
                query += "[*]"
                found = _compile(query).findall(document)
            if step == "*":
                query += "[*]"
            elif is_index and any(isinstance(value, list) for value in found):
                query += f"[{int(step)}]"
            else:
                query += f"[{json.dumps(step, ensure_ascii=False)}]"
            parents, found = found, _compile(query).findall(document)
            # An empty list rightly gives no values. A name that nothing has is more likely a mistake.
            if parents and not found and not (step == "*" and ([] in parents or {} in parents)):
                raise LookupError(self.text)
        return query


def _answer_parts(matches: list[jsonpath.JSONPathMatch]) -> list[jsonpath.JSONPathMatch]:
    """The least nested matches outside any block of reasoning, so that `$..text` leaves out the text of sources."""
    matches = [match for match in matches if not _is_reasoning_block(match.parent)]
    depth = min((len(match.parts) for match in matches), default=0)
    return [match for match in matches if len(match.parts) == depth]


def _is_reasoning_block(match: jsonpath.JSONPathMatch | None) -> bool:
    if match is None or len(match.parts) < 2:  # A whole event of reasoning is the stream reader's to handle.
        return False
    return isinstance(match.obj, dict) and match.obj.get("type") in ("thinking", "reasoning", "reasoning_text")


def flattened(value: Any) -> list[Any]:
    if isinstance(value, list):
        return [each for inner in value for each in flattened(inner)]
    return [] if value is None else [value]
