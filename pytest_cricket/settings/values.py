"""The kinds of value that settings take."""

from typing import Annotated

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from pytest_cricket.core.rates import parse_rate


def _listed(value: object) -> object:
    return [value] if isinstance(value, str) else value


def _not_a_flag(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("must be a number")
    return value


Names = Annotated[tuple[str, ...], BeforeValidator(_listed)]
Rate = Annotated[float, BeforeValidator(lambda value: parse_rate(value))]
SignedRate = Annotated[float, BeforeValidator(lambda value: parse_rate(value, signed=True))]
Count = Annotated[int, Field(ge=0), BeforeValidator(_not_a_flag)]
Size = Annotated[int, Field(ge=1), BeforeValidator(_not_a_flag)]
Amount = Annotated[float, Field(ge=0, allow_inf_nan=False), BeforeValidator(_not_a_flag)]
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False), BeforeValidator(_not_a_flag)]
Url = Annotated[str, Field(pattern=r"^https?://[^/\s]|^\$\{")]


class Table(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, defer_build=True, alias_generator=lambda name: name.replace("_", "-")
    )
