"""The JSON report: the one stored form of a run, from which every other report can be made."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import fields, replace
from functools import cache
from pathlib import Path
from typing import Any

from pytest_cricket.core.errors import UsageError
from pytest_cricket.core.gates import KINDS
from pytest_cricket.core.result import Result
from pytest_cricket.core.run import Run
from pytest_cricket.core.text import one_line
from pytest_cricket.files import decode, write_atomically

SCHEMA_VERSION = 1
_REMEDY = "Give a file written by --cricket-json."


def write_run(run: Run, path: Path) -> None:
    """Write ASCII, one result a line, a line at a time."""
    write_atomically(path, _lines(run))


def read_run(path: Path) -> Run:
    """Read and check a saved run. Keys that a later release added are ignored."""
    from pydantic import TypeAdapter, ValidationError

    try:
        run = TypeAdapter(Run).validate_python(_document(path))
    except ValidationError as error:
        first = error.errors()[0]
        place = one_line(".".join(map(str, first["loc"])))
        raise UsageError(f"{path} is not a valid report: {place}: {first['msg']}. {_REMEDY}") from error
    for (_, name, model, context), count in Counter(result.key for result in run.results).most_common(1):
        if count > 1:
            raise UsageError(f"{path} holds the case {name!r} of {model} ({context}) more than once. {_REMEDY}")
    if unknown := {each.name for each in run.thresholds}.union(each.name for each in run.gates) - KINDS.keys():
        raise UsageError(f"{path} has a gate that this release lacks, {min(unknown)!r}. Upgrade pytest-cricket.")
    return _with_retrieval_marked(run)


def result_to_json(result: Result) -> str:
    return _encode(result)


def result_from_json(text: str) -> Result:
    import msgspec

    return msgspec.convert(json.loads(text), Result)


def _with_retrieval_marked(run: Run) -> Run:
    """The first release told a run that only retrieves by its model's provider alone."""
    if not any(model.provider == "retriever" for model in run.provenance.models):
        return run
    parts = ("results", "skipped", "summaries", "gates", "comparisons")
    marked: dict[str, Any] = {n: tuple(replace(each, retrieval_only=True) for each in getattr(run, n)) for n in parts}
    return replace(run, **marked)


@cache
def _field_names(kind: type) -> tuple[str, ...]:
    return tuple(field.name for field in fields(kind))


def _as_object(value: object) -> dict[str, Any]:
    kind: type = type(value)
    return {name: getattr(value, name) for name in _field_names(kind)}


_encode = json.JSONEncoder(default=_as_object, allow_nan=False, check_circular=False).encode


def _lines(run: Run) -> Iterator[str]:
    for position, (name, value) in enumerate(_as_object(run).items()):
        yield f'{"," if position else "{"}\n "{name}": '
        if isinstance(value, tuple) and value:
            yield from _one_a_line("[", map(_encode, value), "]")
        elif isinstance(value, dict) and value:
            yield from _one_a_line("{", (f"{_encode(key)}: {_encode(value[key])}" for key in sorted(value)), "}")
        else:
            yield _encode(value)
    yield "\n}\n"


def _one_a_line(opening: str, items: Iterable[str], closing: str) -> Iterator[str]:
    for position, item in enumerate(items):
        yield f"{',' if position else opening}\n  {item}"
    yield f"\n {closing}"


def _document(path: Path) -> dict[str, Any]:
    try:
        document = json.loads(decode(path.read_bytes(), path).text, parse_constant=_refuse_constant)
    except OSError as error:
        raise UsageError(f"Cannot read the report {path}: {error.strerror}. {_REMEDY}") from error
    except json.JSONDecodeError as error:
        raise UsageError(f"{path}, line {error.lineno}: not a JSON report ({error.msg}). {_REMEDY}") from error
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{path} is not a JSON report ({one_line(str(error))}). {_REMEDY}") from error
    version = document.get("schema") if isinstance(document, dict) else None
    if isinstance(version, int) and version > SCHEMA_VERSION:
        raise UsageError(
            f"{path} has schema {version}, and this release reads {SCHEMA_VERSION}. Upgrade pytest-cricket."
        )
    if version is None or "results" not in document:
        raise UsageError(f"{path} is JSON, but not a pytest-cricket report: it lacks `schema` or `results`. {_REMEDY}")
    return dict(document)


def _refuse_constant(name: str) -> None:
    raise ValueError(f"{name} is not a number")
