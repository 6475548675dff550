"""The JSON report: the one stored form of a run, from which every other report can be made."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

import msgspec

from pytest_cricket.core.errors import UsageError
from pytest_cricket.core.gates import KINDS
from pytest_cricket.core.records.result import Outcome, Planned, Result
from pytest_cricket.core.records.run import Run
from pytest_cricket.core.text import one_line
from pytest_cricket.files import decode, write_atomically

SCHEMA_VERSION = 1
_REMEDY = "Give a file written by --cricket-json."
_DEFAULTS = msgspec.to_builtins(Result(id="", model="", context="", outcome=Outcome.ERROR))
_REQUIRED = frozenset(("id", "model", "context", "outcome"))
#: Every result has these keys. The others are left out where they have their defaults.
_RESULT_KEYS = _REQUIRED.union(
    ("bank", "question", "expected", "kind", "type", "tier", "source", "fingerprint", "reply", "given", "reason"),
    ("error", "partial", "votes", "closeness", "context_text", "retrieved", "rank", "citations", "calls", "rerun"),
    ("scores", "trials"),
)
#: A trial has these keys, and of the others, those in which it differs from its result.
_TRIAL_KEYS = _REQUIRED | {"trial", "reply", "scores"}
_dumps = json.JSONEncoder(allow_nan=False, check_circular=False).encode


def write_run(run: Run, path: Path) -> None:
    """Write ASCII, one result a line, a line at a time."""
    write_atomically(path, _lines(run))


def read_run(path: Path) -> Run:
    """Read and check a saved run. Keys that a later release added are ignored."""
    document = _document(path)
    try:
        for result in msgspec.convert(document["results"], list[Any]):
            _fill_trials(result)
        run = msgspec.convert(document, Run)
    except (msgspec.ValidationError, UnicodeError, RecursionError) as error:
        raise UsageError(f"{path} is not a valid report: {one_line(str(error))}. {_REMEDY}") from error
    for (_, name, model, context), count in Counter(result.key for result in run.results).most_common(1):
        if count > 1:
            raise UsageError(f"{path} holds the case {name!r} of {model} ({context}) more than once. {_REMEDY}")
    if unknown := {each.name for each in run.thresholds}.union(each.name for each in run.gates) - KINDS.keys():
        raise UsageError(f"{path} has a gate that this release lacks, {min(unknown)!r}. Upgrade pytest-cricket.")
    return _with_retrieval_marked(run)


def _encode(value: object) -> str:
    # msgspec's own JSON is not ASCII, and cannot hold a lone surrogate.
    plain = msgspec.to_builtins(value, enc_hook=str)
    if isinstance(value, Planned):
        plain = _without_defaults(plain, _RESULT_KEYS if isinstance(value, Result) else _REQUIRED, _DEFAULTS)
    try:
        return _dumps(plain)
    except ValueError:  # A NaN among an app's inputs or a tool's arguments, which JSON has no number for.
        return _dumps(json.loads(json.dumps(plain), parse_constant=str))


def _without_defaults(case: dict[str, Any], always: frozenset[str], implied: dict[str, Any]) -> dict[str, Any]:
    brief = {name: value for name, value in case.items() if name in always or value != implied[name]}
    if case.get("trials"):
        brief["trials"] = [_without_defaults(trial, _TRIAL_KEYS, case | {"trials": ()}) for trial in case["trials"]]
    return brief


def _fill_trials(result: Any) -> None:
    """Give each trial the keys that it shares with its result. Validation reports anything malformed later."""
    if isinstance(result, dict) and isinstance(trials := result.get("trials"), list):
        result["trials"] = [result | {"trials": ()} | trial if isinstance(trial, dict) else trial for trial in trials]


def _with_retrieval_marked(run: Run) -> Run:
    """Reports from the first release lack `retrieval_only`, so derive it from the model's provider."""
    if not any(model.provider == "retriever" for model in run.provenance.models):
        return run
    parts = ("results", "skipped", "summaries", "gates", "comparisons")
    marked: dict[str, Any] = {n: tuple(replace(each, retrieval_only=True) for each in getattr(run, n)) for n in parts}
    return replace(run, **marked)


def _lines(run: Run) -> Iterator[str]:
    for position, field in enumerate(fields(run)):
        value = getattr(run, field.name)
        yield f'{"," if position else "{"}\n "{field.name}": '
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
