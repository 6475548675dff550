"""Every setting, its type and its default."""

import re
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PrivateAttr,
    create_model,
    model_validator,
)

from pytest_cricket.core.gates import KINDS
from pytest_cricket.core.gates.kind import GateKind
from pytest_cricket.core.records.run import Threshold

DEFAULT_CONCURRENCY = 16


def _as_list(value: object) -> object:
    return [value] if isinstance(value, str) else value


def _as_table(value: object) -> object:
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


class Price(Table):
    """US dollars for a million tokens, and for one request."""

    input: Amount = 0
    output: Amount = 0
    cached_input: Amount | None = None
    request: Amount = 0


class NamedModel(Table):
    """A `[tool.cricket.models.NAME]` table."""

    provider: str | None = None
    model: str | None = None
    base_url: Url | None = None
    key_env: str | None = None
    headers: dict[str, str] = Field(default_factory=dict)
    params: dict[str, Any] = Field(default_factory=dict)
    concurrency: Size | None = None
    rpm: Positive | None = None
    budget: Amount | None = None
    timeout: Positive | None = None
    price: Price | None = None
    # An app behind an HTTP endpoint.
    url: Url | None = None
    method: Literal["GET", "POST", "PUT"] = "POST"
    request: dict[str, Any] | None = None
    answer: str | None = None
    sources: str | None = None
    tool_calls: str | None = None
    usage: str | None = None
    replay: bool = False

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        for_endpoints = {"method", "request", "answer", "sources", "tool_calls", "usage", "replay"}
        misplaced = self.model_fields_set & ({"model", "base_url", "key_env", "params"} if self.url else for_endpoints)
        if misplaced:
            key = min(misplaced).replace("_", "-")
            raise ValueError(f"{key!r} does not apply to an endpoint" if self.url else f"{key!r} needs a 'url'")
        if self.provider is not None and (self.provider == "http") != bool(self.url):
            raise ValueError("'url' is for an app's endpoint (provider 'http'); a provider's address is 'base-url'")
        return self


def _parse_shard(value: object) -> tuple[int, int]:
    found = re.fullmatch(r"([0-9]+)/([0-9]+)", str(value))
    if not found or not 1 <= int(found[1]) <= int(found[2]):
        raise ValueError("must be K/N with K from 1 to N, such as 1/4")
    return int(found[1]), int(found[2])


def _parse_rotation(value: object) -> int | str:
    if not re.fullmatch("[0-9]+|week", str(value)):
        raise ValueError("must be a whole number from 0, or 'week'")
    return "week" if value == "week" else int(str(value))


def _gate_field(kind: GateKind) -> tuple[Any, Any]:
    """The type and default of a gate's setting."""
    limit = Annotated[float, BeforeValidator(kind.unit.parse)]
    if kind.per_score:
        return Annotated[dict[str, limit], BeforeValidator(_as_table)], {}
    return limit | None, kind.default


class _Gates(Table):
    def limits(self, **scope: Any) -> list[Threshold]:
        values = ((kind, getattr(self, name, None)) for name, kind in _GATE_FIELDS.items())
        return [
            Threshold(name=kind.name, limit=limit, score=score, **scope)
            for kind, value in values
            for score, limit in (value if isinstance(value, dict) else {None: value}).items()
            if limit is not None
        ]


_GATE_FIELDS = {kind.option.replace("-", "_"): kind for kind in KINDS.values() if kind.option}
if TYPE_CHECKING:
    _AllGates = _Gates
    _ScopableGates = _Gates
else:
    _AllGates = create_model(
        "Gates", __base__=_Gates, **{name: _gate_field(kind) for name, kind in _GATE_FIELDS.items()}
    )
    _ScopableGates = create_model(
        "Gates", __base__=_Gates, **{name: _gate_field(kind) for name, kind in _GATE_FIELDS.items() if kind.scopable}
    )


class ScopedGate(_ScopableGates):
    tier: str | None = None
    type: str | None = None
    unanswerable: bool | None = None

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if not (self.tier or self.type or self.unanswerable is not None) or not self.limits():
            raise ValueError("needs a 'tier', a 'type' or 'unanswerable', and a limit such as 'min-accuracy'")
        return self


class Settings(_AllGates):
    model: Names = ()
    bank: Names = ()
    context: Names = ()
    judge: Names = ()
    rubric: str | None = None
    prompt: str = "default"
    replies: Literal["json", "prose"] | None = None
    cite: bool = False
    record: Literal["missing", "none", "all", "off"] = "missing"
    cassettes: str = "cassettes"
    sample: Size | None = None
    rotation: Annotated[int | Literal["week"], BeforeValidator(_parse_rotation)] | None = None
    seed: int = 0
    shard: Annotated[tuple[int, int], BeforeValidator(_parse_shard)] | None = None
    concurrency: Size | None = None
    rpm: Positive | None = None
    budget: Amount | None = None
    timeout: Positive = 120
    retries: Count = 5
    dry_run: bool = False
    baseline: str | None = None
    inconclusive: Literal["pass", "fail"] = "pass"
    score: Names = ()
    snapshot: bool = False
    strict: bool = False
    redact: bool = False
    # A trailing underscore would change the key, and `json` is taken by pydantic.
    json_report: str | None = Field(None, alias="json")
    html: str | None = None
    markdown: str | None = None
    csv: str | None = None
    models: dict[str, NamedModel] = Field(default_factory=dict)
    gates: tuple[ScopedGate, ...] = ()
    live_hosts: Names = ()
    replay_hosts: Names = ()
    column: Annotated[dict[str, str], BeforeValidator(_as_table)] = Field(default_factory=dict)
    repeats: Size = 1
    ignore_fields: Names = ()
    ignore_text: Patterns = ()
    secret_env: Names = ()

    _root: Path = PrivateAttr()
    _cwd: Path = PrivateAttr()
    _from_cli: frozenset[str] = PrivateAttr()

    @property
    def root(self) -> Path:
        """The project's folder."""
        return self._root

    def given_on_cli(self, key: str) -> bool:
        """Whether the command line gave this setting."""
        return key in self._from_cli

    def base(self, key: str) -> Path:
        """The folder that a setting's relative paths start from."""
        return self._cwd if key in self._from_cli else self._root

    def path(self, key: str, value: str) -> Path:
        return self.base(key) / Path(value).expanduser()

    def origin(self, key: str) -> str:
        """Where a setting was given, for an error message."""
        return f"--cricket-{key}" if key in self._from_cli else f"{key!r} in [tool.cricket]"

    @property
    def reports(self) -> dict[str, Path]:
        asked = {"json": self.json_report, "html": self.html, "markdown": self.markdown, "csv": self.csv}
        return {kind: self.path(kind, path) for kind, path in asked.items() if path}

    @property
    def total_concurrency(self) -> int:
        return self.concurrency or max([DEFAULT_CONCURRENCY, *(m.concurrency or 0 for m in self.models.values())])

    @property
    def thresholds(self) -> tuple[Threshold, ...]:
        asked = self.limits()
        for gate in self.gates:
            asked += gate.limits(tier=gate.tier, type=gate.type, unanswerable=gate.unanswerable)
        return tuple(each for each in asked if self.baseline or not self._off_without_baseline(KINDS[each.name]))

    @cached_property
    def wanted_scores(self) -> tuple[str, ...]:
        return (*self.score, *(threshold.score for threshold in self.thresholds if threshold.score))

    @cached_property
    def allows_errors(self) -> bool:
        return any(threshold.name == "max-errors" and threshold.limit for threshold in self.thresholds)

    def _off_without_baseline(self, kind: GateKind) -> bool:
        """Whether a gate is dropped, and not refused, if there is no baseline. `--cricket-baseline=` asks for that."""
        turned_off = self.given_on_cli("baseline") and not self.given_on_cli(kind.option or "")
        return kind.needs_baseline and (kind.default is not None or turned_off)
