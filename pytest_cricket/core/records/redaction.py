"""Taking secrets, and a private bank's text, out of a result.

Every text in a result is scrubbed of secrets, and dropped under `--cricket-redact`, unless its field's type says
otherwise. So a new field is safe without a change here.
"""

import re
from collections.abc import Callable
from dataclasses import MISSING, Field, fields, is_dataclass, replace
from enum import Enum, auto
from functools import cache
from typing import TYPE_CHECKING, Annotated, Any, TypeVar, cast

from pytest_cricket.core.text import digest

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

T = TypeVar("T")
Record = TypeVar("Record", bound="DataclassInstance")
#: How the text that takes the place of a secret begins.
HIDDEN = "cricket-hidden-secret"


class _Mark(Enum):
    NOT_SCRUBBED = auto()
    NOT_REDACTED = auto()
    ALIASED = auto()


#: A hash, or a label that gates and baselines match on. It is published as it is.
Safe = Annotated[T, _Mark.NOT_SCRUBBED, _Mark.NOT_REDACTED]
#: It quotes no bank and no reply, so a redacted run keeps it. It is still scrubbed.
Public = Annotated[T, _Mark.NOT_REDACTED]
#: It names a file, which must still be found, so it is not scrubbed. A redacted run drops it.
FileName = Annotated[T, _Mark.NOT_SCRUBBED]
#: An id from the bank. Baselines match on it, so it is not scrubbed. A redacted run has an alias in its place.
BankId = Annotated[T, _Mark.NOT_SCRUBBED, _Mark.ALIASED]
#: The ids of pages that an app or a model gave. They are scrubbed, and a redacted run has aliases in their place.
PageIds = Annotated[T, _Mark.ALIASED]


def alias(text: str) -> str:
    """A stand-in for an id or a source. It is stable, so redacted runs can be compared with each other."""
    return digest("redacted", text, length=12)


def without_http_error_body(message: str) -> str:
    """Cut an HTTP error's message after its status, since a server that refuses a request may quote it."""
    return re.sub(r"(HTTP [0-9]{3}): .*", r"\1.", message)


def scrubbed(record: Record, scrub: Callable[[str], str]) -> Record:
    """A result, or one of its parts, with `scrub` applied to every text. An unchanged record is not copied."""
    changed = {}
    for field in _fields_without(cast(type, type(record)), _Mark.NOT_SCRUBBED):
        if (value := getattr(record, field.name)) and (clean := _scrub_value(value, scrub)) != value:
            changed[field.name] = clean
    return replace(record, **changed) if changed else record


def redact(record: Record) -> Record:
    """A result, or one of its parts, with only its figures, flags, aliases and public fields."""
    private = _fields_without(cast(type, type(record)), _Mark.NOT_REDACTED)
    return replace(record, **{field.name: _redact_value(getattr(record, field.name), field) for field in private})


def _scrub_value(value: Any, scrub: Callable[[str], str]) -> Any:
    match value:
        case None | int() | float() | Enum():
            return value
        case str():
            return scrub(value)
        case list():
            return [_scrub_value(each, scrub) for each in value]
        case tuple():
            return tuple(_scrub_value(each, scrub) for each in value)
        case dict():
            return {_scrub_value(key, scrub): _scrub_value(each, scrub) for key, each in value.items()}
    if is_dataclass(value) and not isinstance(value, type):
        return scrubbed(value, scrub)
    # A tool's argument can be any object, and the report holds it as text.
    text = str(value)
    return value if (clean := scrub(text)) == text else clean


def _redact_value(value: Any, field: Field[Any]) -> Any:
    if not value or isinstance(value, int | float):
        return value
    if _Mark.ALIASED in _marks(field):
        return alias(value) if isinstance(value, str) else tuple(map(alias, value))
    if is_dataclass(value) and not isinstance(value, type):
        return redact(value)
    if isinstance(value, tuple) and all(map(is_dataclass, value)):
        return tuple(map(redact, value))
    return field.default if field.default_factory is MISSING else field.default_factory()


def _marks(field: Field[Any]) -> tuple[object, ...]:
    return getattr(field.type, "__metadata__", ())


@cache
def _fields_without(kind: Any, mark: _Mark) -> list[Field[Any]]:
    return [field for field in fields(kind) if mark not in _marks(field)]
