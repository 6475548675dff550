"""From a model's SPEC to something that can be asked."""

from collections.abc import Callable
from typing import Literal, TypeVar

from pytest_cricket.banks.answers import read_answers
from pytest_cricket.core.errors import UsageError
from pytest_cricket.core.text import suggestion
from pytest_cricket.models.answers_file import AnswersFile
from pytest_cricket.models.endpoint import Endpoint
from pytest_cricket.models.function import Function, import_function
from pytest_cricket.models.pacing import Lane, Pacing
from pytest_cricket.models.provider import Provider
from pytest_cricket.models.retrying import Retrier
from pytest_cricket.models.services import CURRENT_MODELS, SERVICES, infer_service
from pytest_cricket.models.source import Source
from pytest_cricket.models.usercode import UserCode
from pytest_cricket.replay.cassettes import Cassettes
from pytest_cricket.settings.models import NamedModel
from pytest_cricket.settings.schema import Settings

S = TypeVar("S", bound=Source)
_PREFIXES = (*SERVICES, "app", "answers")


class UnknownModel(UsageError):
    """Nothing says which provider has a model of this name."""


class Catalog:
    def __init__(
        self,
        settings: Settings,
        cassettes: Cassettes,
        pacer: Pacing,
        user_code: UserCode,
        is_live: Callable[[str, int], bool],
        workers: int,
    ) -> None:
        self._settings = settings
        self._cassettes = cassettes
        self._pacer = pacer
        self._user_code = user_code
        self._is_live = is_live
        self._workers = workers
        self._opened: list[Source] = []

    def model(self, spec: str) -> Source:
        settings = self._settings
        config, provider, target = self._parse(spec, "model")
        timeout = config.timeout or settings.timeout
        key = "models" if spec in settings.models else "model"
        if provider == "answers":
            return AnswersFile(spec, read_answers(settings.path(key, target), redact=settings.redact))
        if provider == "app":
            lane = Lane(spec, config.concurrency or settings.concurrency, config.rpm, config.budget, user_code=True)
            function = import_function(target, [settings.base(key), settings.root])
            return Function(spec, function, lane, timeout, self._user_code)
        if provider != "http":
            return self.provider(spec)
        # A development server may not bear more than each worker asking one question at a time.
        lane = Lane(spec, config.concurrency or settings.concurrency or self._workers, config.rpm, config.budget)
        retrier = Retrier(self._pacer, lane, settings.retries)
        return self._open(Endpoint(spec, config, settings, self._cassettes, retrier, self._is_live))

    def judge(self, spec: str) -> Provider:
        return self.provider(spec, "judge")

    def provider(self, spec: str, role: Literal["model", "judge"] = "model") -> Provider:
        settings = self._settings
        config, provider, model = self._parse(spec, role)
        if provider not in SERVICES and role == "judge":
            raise UsageError(
                f"The judge {spec!r} is neither a provider's model nor `rules`. "
                "To grade with your own code, define a cricket_judge fixture."
            )
        if provider not in SERVICES:
            raise UsageError(f"{spec!r} is not a provider's model, such as {CURRENT_MODELS[0]}.")
        retrier = Retrier(self._pacer, Lane(spec, config.concurrency, config.rpm, config.budget), settings.retries)
        service = SERVICES[provider].serving(model)
        return self._open(Provider(spec, role, service, model, config, settings, self._cassettes, retrier))

    def close(self) -> None:
        for opened in self._opened:
            opened.close()

    def _parse(self, spec: str, role: str) -> tuple[NamedModel, str, str]:
        """A model's settings, its provider, and its id, function or file."""
        config = self._settings.models.get(spec) or NamedModel.model_construct()
        if config.url:
            return config, "http", config.url
        text = config.model or spec
        prefix, _, target = text.partition(":")
        if config.provider and config.provider not in _PREFIXES:
            hint = suggestion(config.provider, _PREFIXES) or f" Use one of {', '.join(_PREFIXES)}."
            raise UsageError(f"[tool.cricket.models.{spec}]: there is no provider {config.provider!r}.{hint}")
        if config.provider:
            return config, config.provider, text
        if prefix in _PREFIXES and target:
            return config, prefix, target
        if service := infer_service(text):
            return config, service.name, text
        if config.base_url:
            return config, "openai-chat", text
        known = [*self._settings.models, *CURRENT_MODELS, "rules" if role == "judge" else "none"]
        hint = (
            suggestion(prefix, _PREFIXES) if target else suggestion(text, [*known, *self._cassettes.recorded_models()])
        )
        raise UnknownModel(
            f"Cannot tell which provider has the {role} {text!r}.{'' if repr(text) in hint else hint}\n"
            f"Write it as PROVIDER:ID ({', '.join(_PREFIXES)}), or define [tool.cricket.models.NAME]."
        )

    def _open(self, source: S) -> S:
        self._opened.append(source)
        return source
