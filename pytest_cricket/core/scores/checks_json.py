"""Comparing a JSON reply, or tool calls, with what the bank expects. Extra fields are allowed."""

import json
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from pytest_cricket.core.json_text import Conflict, json_structures
from pytest_cricket.core.records.messages import Reply
from pytest_cricket.core.records.question import Tolerance, ToolCall
from pytest_cricket.core.text import one_line, plural


def json_breaches(expected: Any, reply: Reply, tolerance: Tolerance | None) -> Iterator[str]:
    """Every structure that looks like an answer must be right, so that offering several gains nothing."""
    found = [reply.data] if _resembles(expected, reply.data) else json_structures(reply.text)
    if not found and reply.data is None:
        yield "json: the reply holds no JSON"
        return
    for given in [each for each in found if _resembles(expected, each)] or found[-1:] or [reply.data]:
        yield from (f"json: {difference}" for difference in _differences(expected, given, "", tolerance))


def tool_breaches(expected: Sequence[ToolCall], made: Sequence[ToolCall]) -> Iterator[str]:
    """In any order, each expected call is made, and each call made fits an expected one."""
    fitting = [[at for at, call in enumerate(made) if not _mismatch(wanted, call)] for wanted in expected]
    unexpected = [call for at, call in enumerate(made) if not any(at in calls for calls in fitting)]
    taken: dict[int, int] = {}
    for position, wanted in enumerate(expected):
        if _assign(position, fitting, taken, set()):
            continue
        if near := next((call for call in unexpected if call["name"] == wanted["name"]), None):
            unexpected.remove(near)
            yield f"tools: in the call of {_name(wanted)}, {_mismatch(wanted, near)}"
        else:
            yield f"tools: {_name(wanted)} was {'called too few times' if fitting[position] else 'not called'}"
    for call in unexpected:
        yield f"tools: {_name(call)} was called with {_shown(call.get('arguments') or {})}, which is not expected"


def _assign(position: int, fitting: list[list[int]], taken: dict[int, int], tried: set[int]) -> bool:
    """Match an expected call to a call of its own, rematching the others if needed (bipartite matching)."""
    for at in fitting[position]:
        if at not in tried:
            tried.add(at)
            if at not in taken or _assign(taken[at], fitting, taken, tried):
                taken[at] = position
                return True
    return False


def _mismatch(wanted: ToolCall, call: ToolCall) -> str | None:
    if wanted["name"] != call["name"]:
        return "the name differs"
    arguments = call.get("arguments")
    given = arguments if isinstance(arguments, Mapping) else {}
    return next(_differences(wanted.get("arguments") or {}, given, "", None), None)


def _resembles(expected: Any, given: Any) -> bool:
    if isinstance(expected, Mapping):
        return isinstance(given, Mapping) and not expected.keys().isdisjoint(given)
    # A citation such as [1] is not an attempt at a list of names.
    return isinstance(given, list | tuple) and not (
        given and expected and _is_figure(given[0]) > _is_figure(expected[0])
    )


def _differences(expected: Any, given: Any, path: str, tolerance: Tolerance | None) -> Iterator[str]:
    place = one_line(path.lstrip("."), 80) or "the reply"
    if isinstance(given, Conflict):
        yield f"{place} is given twice, with different values"
    elif isinstance(expected, Mapping) and isinstance(given, Mapping):
        for key, value in expected.items():
            if key in given:
                yield from _differences(value, given[key], f"{path}.{key}", tolerance)
            else:
                yield f"{one_line(f'{path}.{key}'.lstrip('.'), 80)} is missing"
    elif isinstance(expected, list) and isinstance(given, list | tuple):
        if len(given) != len(expected):
            yield f"{place} has {plural(len(given), 'item')}, not {len(expected):,}"
        else:
            for at, (wanted, item) in enumerate(zip(expected, given, strict=True)):
                yield from _differences(wanted, item, f"{path}[{at}]", tolerance)
    elif tolerance and _is_figure(expected) and _is_figure(given):
        if not tolerance.allows(given, expected):
            yield f"{place} is {given}, not within {tolerance} of {expected}"
    elif _composed(expected) != _composed(given) or isinstance(expected, bool) != isinstance(given, bool):
        yield f"{place} is {_shown(given)}, not {_shown(expected)}"


def _composed(value: object) -> object:
    """An accent may be typed as part of its letter or after it."""
    return unicodedata.normalize("NFC", value) if isinstance(value, str) else value


def _is_figure(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _name(call: ToolCall) -> str:
    return one_line(str(call["name"]), 80)


def _shown(value: object) -> str:
    return one_line(json.dumps(value, ensure_ascii=False, default=str), 80)
