"""From a model's SPEC to something that can be asked."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

from pytest_cricket.core.errors import UsageError
from pytest_cricket.core.text import suggestion
from pytest_cricket.models.function import open_function
from pytest_cricket.models.opening import Opening
from pytest_cricket.models.pacing import Pacing
from pytest_cricket.models.provider import Provider
from pytest_cricket.models.services import CURRENT_MODELS, SERVICES, infer_service
from pytest_cricket.models.source import Source
from pytest_cricket.models.usercode import UserCode
from pytest_cricket.replay.cassettes import Cassettes
from pytest_cricket.settings.models import NamedModel
from pytest_cricket.settings.schema import Settings


def _open_answers(opening: Opening) -> Source:
    from pytest_cricket.models.answers_file import AnswersFile

    return AnswersFile(opening)


def _open_endpoint(opening: Opening) -> Source:
    from pytest_cricket.models.endpoint import Endpoint

    return Endpoint(opening)


#: Every kind of source, by the prefix of its SPEC. An endpoint has no prefix: it is a table with a `url`.
OPENERS: dict[str, Callable[[Opening], Source]] = {
    **dict.fromkeys(SERVICES, Provider),
    "app": open_function,
    "answers": _open_answers,
}
_WELL_KNOWN = (*CURRENT_MODELS, "gpt-5", "claude-sonnet-5")


class UnknownModel(UsageError):
    """Nothing says which provider has a model of this name."""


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
        opening = self._opening(spec, "model")
        self._opened.append(source := (_open_endpoint if opening.config.url else OPENERS[opening.prefix])(opening))
        return source

    def judge(self, spec: str) -> Provider:
        return self.provider(spec, "judge")

    def provider(self, spec: str, role: Literal["model", "judge"] = "model") -> Provider:
        opening = self._opening(spec, role)
        if opening.prefix not in SERVICES and role == "judge":
            raise UsageError(
                f"The judge {spec!r} is neither a provider's model nor `rules`. "
                "To grade with your own code, define a cricket_judge fixture."
            )
        if opening.prefix not in SERVICES:
            raise UsageError(f"{spec!r} is not a provider's model, such as {CURRENT_MODELS[0]}.")
        self._opened.append(provider := Provider(opening, role))
        return provider

    def close(self) -> None:
        for opened in self._opened:
            opened.close()

    def _opening(self, spec: str, role: str) -> Opening:
        config, prefix, target = self._parse(spec, role)
        run = (self.settings, self.cassettes, self.pacer, self.user_code, self.is_live, self.workers)
        return Opening(spec, prefix, target, config, *run)

    def _parse(self, spec: str, role: str) -> tuple[NamedModel, str, str]:
        """A model's settings, its provider, and its id, function or file."""
        config = self.settings.models.get(spec) or NamedModel.model_construct()
        if config.url:
            return config, "http", config.url
        text = config.model or spec
        prefix, _, target = text.partition(":")
        if config.provider and config.provider not in OPENERS:
            hint = suggestion(config.provider, OPENERS) or f" Use one of {', '.join(OPENERS)}."
            raise UsageError(f"[tool.cricket.models.{spec}]: there is no provider {config.provider!r}.{hint}")
        if config.provider:
            return config, config.provider, text
        if prefix in OPENERS and target:
            return config, prefix, target
        if service := infer_service(text):
            return config, service.name, text
        if config.base_url:
            return config, "openai-chat", text
        known = [*self.settings.models, *_WELL_KNOWN, "rules" if role == "judge" else "none"]
        hint = suggestion(prefix, OPENERS) if target else suggestion(text, [*known, *self.cassettes.recorded_models()])
        raise UnknownModel(
            f"Cannot tell which provider has the {role} {text!r}.{'' if repr(text) in hint else hint}\n"
            f"Write it as PROVIDER:ID ({', '.join(OPENERS)}), or define [tool.cricket.models.NAME]."
        )
