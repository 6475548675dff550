"""Where something is in an endpoint's JSON."""

import re
from typing import Any

from pytest_cricket.core.errors import UsageError
from pytest_cricket.core.text import one_line

# What only JSONPath can say: a descent, a filter, a slice, a union or a quoted name.
_JSONPATH = re.compile(r"""\.\.|\[[^\]]*[?:,'"]""")


class Path:
    """A JSONPath, or plain steps such as `hits.id` and `choices.0.text`, which JSONPath would not find in a list."""

    def __init__(self, text: str, where: str) -> None:
        self.text = text
        self._steps = re.findall(r"[^.\[\]]+", text.removeprefix("$"))
        #: It asks for several values, rather than happening on a list.
        self.is_plural = "*" in text or bool(_JSONPATH.search(text))
        self._query: Any = None
        if _JSONPATH.search(text):
            import jsonpath

            try:
                self._query = jsonpath.compile(text)
            except jsonpath.JSONPathError as error:
                problem = one_line(str(error).partition("\n")[0])
                raise UsageError(f"{where}: {text!r} is not a JSONPath ({problem}).") from None

    def find(self, body: Any, *, nearest: bool = False) -> Any:
        """The value, or a list of the values that fit. `nearest` keeps the least nested. Raises LookupError."""
        if self._query is None:
            return _follow(body, self._steps)
        matches = list(self._query.finditer(body)) if isinstance(body, dict | list) else []
        if nearest:
            depth = min((len(match.parts) for match in matches), default=0)
            matches = [match for match in matches if len(match.parts) == depth]
        if nearest and not matches:
            raise LookupError(self.text)
        return matches[0].obj if len(matches) == 1 else [match.obj for match in matches]


def flattened(value: Any) -> list[Any]:
    if isinstance(value, list):
        return [each for inner in value for each in flattened(inner)]
    return [] if value is None else [value]


def _follow(value: Any, steps: list[str]) -> Any:
    if not steps:
        return value
    step, *rest = steps
    if isinstance(value, list) and re.fullmatch("-?[0-9]+", step):
        return _follow(value[int(step)], rest)
    if isinstance(value, list):
        return [_follow(entry, rest if step == "*" else steps) for entry in value]
    if not isinstance(value, dict):
        raise LookupError(step)
    return _follow(list(value.values()), steps) if step == "*" else _follow(value[step], rest)
