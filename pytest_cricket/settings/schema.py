"""Every setting, its type and its default."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, PrivateAttr, model_validator

from pytest_cricket.core.run import GateName, Threshold
from pytest_cricket.settings.models import NamedModel as NamedModel
from pytest_cricket.settings.models import Price as Price
from pytest_cricket.settings.values import Amount, Count, Names, Positive, Rate, SignedRate, Size, Table

DEFAULT_CONCURRENCY = 16


def _shard(value: object) -> tuple[int, int]:
    found = re.fullmatch(r"([0-9]+)/([0-9]+)", str(value))
    if not found or not 1 <= int(found[1]) <= int(found[2]):
        raise ValueError("must be K/N with K from 1 to N, such as 1/4")
    return int(found[1]), int(found[2])


def _rotation(value: object) -> int | str:
    if not re.fullmatch("[0-9]+|week", str(value)):
        raise ValueError("must be a whole number from 0, or 'week'")
    return "week" if value == "week" else int(str(value))


class Floors(Table):
    min_accuracy: Rate | None = None
    min_delta: SignedRate | None = None
    min_answer_rate: Rate | None = None
    max_hallucination: Rate | None = None
    min_recall: Rate | None = None
    min_verifiable: Rate | None = None
    max_drop: Rate | None = None

    def limits(self) -> dict[GateName, float]:
        limits: dict[Any, Any] = {name.replace("_", "-"): getattr(self, name) for name in Floors.model_fields}
        return {name: limit for name, limit in limits.items() if limit is not None}


class ScopedGate(Floors):
    tier: str | None = None
    type: str | None = None

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if not (self.tier or self.type) or not self.limits():
            raise ValueError("needs a 'tier' or a 'type', and a limit such as 'min-accuracy'")
        return self


class Settings(Floors):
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
    rotation: Annotated[int | Literal["week"], BeforeValidator(_rotation)] | None = None
    seed: int = 0
    shard: Annotated[tuple[int, int], BeforeValidator(_shard)] | None = None
    concurrency: Size | None = None
    rpm: Positive | None = None
    budget: Amount | None = None
    timeout: Positive = 120
    retries: Count = 5
    dry_run: bool = False
    max_errors: Count = 0
    baseline: str | None = None
    tolerance: Rate = 0.05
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
    column: dict[str, str] = Field(default_factory=dict)
    repeats: Size = 1
    ignore_fields: Names = ()
    secret_env: Names = ()

    _root: Path = PrivateAttr()
    _cwd: Path = PrivateAttr()
    _typed: frozenset[str] = PrivateAttr()

    @property
    def root(self) -> Path:
        """The project's folder."""
        return self._root

    def typed(self, key: str) -> bool:
        """Whether the command line gave this setting."""
        return key in self._typed

    def base(self, key: str) -> Path:
        """The folder that a setting's relative paths start from."""
        return self._cwd if key in self._typed else self._root

    def path(self, key: str, value: str) -> Path:
        return self.base(key) / Path(value).expanduser()

    def origin(self, key: str) -> str:
        """Where a setting was given, for an error message."""
        return f"--cricket-{key}" if key in self._typed else f"{key!r} in [tool.cricket]"

    @property
    def reports(self) -> dict[str, Path]:
        asked = {"json": self.json_report, "html": self.html, "markdown": self.markdown, "csv": self.csv}
        return {kind: self.path(kind, path) for kind, path in asked.items() if path}

    @property
    def total_concurrency(self) -> int:
        return self.concurrency or max([DEFAULT_CONCURRENCY, *(m.concurrency or 0 for m in self.models.values())])

    @property
    def thresholds(self) -> tuple[Threshold, ...]:
        asked = [Threshold(name=name, limit=limit) for name, limit in self.limits().items()]
        for gate in self.gates:
            limits = gate.limits().items()
            asked += [Threshold(name=name, limit=limit, tier=gate.tier, type=gate.type) for name, limit in limits]
        if self.baseline:
            asked.append(Threshold(name="regression", limit=self.tolerance))
        return (*asked, Threshold(name="max-errors", limit=self.max_errors))
