"""A `[tool.cricket.models.NAME]` table."""

from typing import Any, Literal, Self

from pydantic import Field, model_validator

from pytest_cricket.settings.values import Amount, Positive, Size, Table, Url


class Price(Table):
    """US dollars for a million tokens, and for one request."""

    input: Amount = 0
    output: Amount = 0
    cached_input: Amount | None = None
    request: Amount = 0


class NamedModel(Table):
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
