"""The kinds of value that settings take."""

import re
from typing import Annotated

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field


def _as_list(value: object) -> object:
    return [value] if isinstance(value, str) else value


def as_table(value: object) -> object:
    """A table, which the command line gives as NAME=VALUE, once for each entry."""
    if not isinstance(entries := _as_list(value), list):
        return value
    pairs = [str(entry).partition("=") for entry in entries]
    if not all(name.strip() and text.strip() for name, _, text in pairs):
        raise ValueError("must be a name, `=` and a value")
    return {name.strip(): text.strip() for name, _, text in pairs}


def _not_a_bool(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("must be a number")
    return value


def _check_patterns(patterns: tuple[str, ...]) -> tuple[str, ...]:
    for pattern in patterns:
        try:
            if re.fullmatch(pattern, ""):
                raise ValueError(f"must not match an empty text, as '{pattern}' does")
        except re.error as error:
            raise ValueError(f"must be regular expressions, and '{pattern}' is not one: {error}") from None
    return patterns


Names = Annotated[tuple[str, ...], BeforeValidator(_as_list)]
Patterns = Annotated[Names, AfterValidator(_check_patterns)]
Count = Annotated[int, Field(ge=0), BeforeValidator(_not_a_bool)]
Size = Annotated[int, Field(ge=1), BeforeValidator(_not_a_bool)]
Amount = Annotated[float, Field(ge=0, allow_inf_nan=False), BeforeValidator(_not_a_bool)]
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False), BeforeValidator(_not_a_bool)]
Url = Annotated[str, Field(pattern=r"^https?://[^/\s]|^\$\{")]


class Table(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, defer_build=True, alias_generator=lambda name: name.replace("_", "-")
    )
