"""Taking secrets out of a result."""

from collections.abc import Callable
from dataclasses import replace
from operator import attrgetter
from typing import Any

from pytest_cricket.core.result import Citations, Result

#: What an app, a model, a judge or the environment can put text in.
_OPEN_FIELDS = (
    *("reply", "given", "reason", "reasoning", "retrieved", "citations", "tool_calls", "score_notes"),
    *("inputs", "history", "replayed_services", "trials"),
)
_open_values = attrgetter(*_OPEN_FIELDS)


def scrubbed(result: Result, scrub: Callable[[str], str]) -> Result:
    values = zip(_OPEN_FIELDS, _open_values(result), strict=True)
    changed = {name: clean for name, value in values if value and (clean := _clean(value, scrub)) != value}
    return replace(result, **changed) if changed else result


def _clean(value: Any, scrub: Callable[[str], str]) -> Any:
    match value:
        case str():
            return scrub(value)
        case tuple() | list():
            return type(value)(_clean(each, scrub) for each in value)
        case dict():
            return {key: _clean(each, scrub) for key, each in value.items()}
        case Citations():
            return replace(value, cited=_clean(value.cited, scrub))
        case Result():
            return scrubbed(value, scrub)
    return value
