"""Looking into values whose shape an app chose: dicts, dataclasses and pydantic models."""

import dataclasses
from collections.abc import Iterable, Mapping
from typing import Any

from pydantic import BaseModel
from pydantic_core import to_jsonable_python

#: Deeper JSON is refused, because the code that scrubs, compares and stores it is recursive.
MAX_DEPTH = 64


def fields_of(value: object) -> Mapping[str, Any] | None:
    if isinstance(value, BaseModel):
        return dict(value)
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    return value if isinstance(value, Mapping) else None


def first(fields: Mapping[Any, Any], keys: Iterable[str]) -> Any:
    """The value of the first of these keys that has one."""
    return next((fields[key] for key in keys if fields.get(key) is not None), None)


def to_json_value(value: object) -> Any:
    try:
        return value if value is None else to_jsonable_python(value, by_alias=False, fallback=_dict_or_text)
    except (ValueError, TypeError, RuntimeError):  # It contains itself, or bytes that are not text.
        return value


def _dict_or_text(value: object) -> object:
    return dict(value) if isinstance(value, Mapping) else str(value)
