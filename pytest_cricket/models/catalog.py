"""Turning a model's SPEC, such as `openai:gpt-6.2-sol`, into a source."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

from pytest_cricket.core.errors import UsageError
from pytest_cricket.core.text import suggestion
from pytest_cricket.models.function import open_function
from pytest_cricket.models.providers.provider import Provider
from pytest_cricket.models.providers.services import CURRENT_MODELS, SERVICES, infer_service
from pytest_cricket.models.source import Source, SourceConfig
from pytest_cricket.replay.pacing import Pacing
from pytest_cricket.replay.storage.cassettes import Cassettes
from pytest_cricket.replay.usercode import UserCode
from pytest_cricket.settings.schema import NamedModel, Settings


def _open_answers(config: SourceConfig) -> Source:
    from pytest_cricket.models.answers_file import AnswersFile

    return AnswersFile(config)


def _open_endpoint(config: SourceConfig) -> Source:
    from pytest_cricket.models.endpoints.endpoint import Endpoint

    return Endpoint(config)


#: Every kind of source, by the prefix of its SPEC. An endpoint has no prefix: it is a table with a `url`.
OPENERS: dict[str, Callable[[SourceConfig], Source]] = {
    **dict.fromkeys(SERVICES, Provider),
    "app": open_function,
    "answers": _open_answers,
}
_SUGGESTED_MODELS = (*CURRENT_MODELS, "gpt-5", "claude-sonnet-5")


class UnknownModel(UsageError):
    """The provider cannot be inferred from the model's name."""


@dataclass
class Catalog:
    settings: Settings
    cassettes: Cassettes
    pacer: Pacing
    user_code: UserCode
    is_live: Callable[[str, int], bool]
    workers: int
    _opened: list[Source] = field(default_factory=list, init=False)

    def model(self, spec: str) -> Source:
        config = self._config(spec, "model")
        open_source = _open_endpoint if config.table.url else OPENERS[config.prefix]
        self._opened.append(source := open_source(config))
        return source

    def judge(self, spec: str) -> Provider:
        return self.provider(spec, "judge")

    def provider(self, spec: str, role: Literal["model", "judge"] = "model") -> Provider:
        config = self._config(spec, role)
        if config.prefix not in SERVICES and role == "judge":
            raise UsageError(
                f"The judge {spec!r} is neither a provider's model nor `rules`. "
                "To grade with your own code, define a cricket_judge fixture."
            )
        if config.prefix not in SERVICES:
            raise UsageError(f"{spec!r} is not a provider's model, such as {CURRENT_MODELS[0]}.")
        self._opened.append(provider := Provider(config, role))
        return provider

    def close(self) -> None:
        for opened in self._opened:
            opened.close()

    def _config(self, spec: str, role: str) -> SourceConfig:
        table, prefix, target = self._parse(spec, role)
        run = (self.settings, self.cassettes, self.pacer, self.user_code, self.is_live, self.workers)
        return SourceConfig(spec, prefix, target, table, *run)

    def _parse(self, spec: str, role: str) -> tuple[NamedModel, str, str]:
        """A model's settings, its provider, and its id, function or file."""
        table = self.settings.models.get(spec) or NamedModel.model_construct()
        if table.url:
            return table, "http", table.url
        text = table.model or spec
        prefix, _, target = text.partition(":")
        if table.provider and table.provider not in OPENERS:
            hint = suggestion(table.provider, OPENERS) or f" Use one of {', '.join(OPENERS)}."
            raise UsageError(f"[tool.cricket.models.{spec}]: there is no provider {table.provider!r}.{hint}")
        if table.provider:
            return table, table.provider, text
        if prefix in OPENERS and target:
            return table, prefix, target
        if service := infer_service(text):
            return table, service.name, text
        if table.base_url:
            return table, "openai-chat", text
        known = [*self.settings.models, *_SUGGESTED_MODELS, "rules" if role == "judge" else "none"]
        hint = suggestion(prefix, OPENERS) if target else suggestion(text, [*known, *self.cassettes.recorded_models()])
        raise UnknownModel(
            f"Cannot tell which provider has the {role} {text!r}.{'' if repr(text) in hint else hint}\n"
            f"Write it as PROVIDER:ID ({', '.join(OPENERS)}), or define [tool.cricket.models.NAME]."
        )
