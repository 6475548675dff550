"""Choosing what is under test: the models on the command line, else the `cricket_model` fixture, else the settings."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from pytest_cricket.core.errors import UsageError
from pytest_cricket.core.records.messages import APP, RETRIEVAL
from pytest_cricket.core.records.result import RAW, RETRIEVER
from pytest_cricket.core.records.run import ModelInfo
from pytest_cricket.engine.resources import Resources
from pytest_cricket.models.catalog import UnknownModel
from pytest_cricket.models.source import Source, Traits

NO_MODEL = "none"


class _FixtureSource(Source):
    """A placeholder for a `cricket_model` fixture, whose function exists only while a test runs."""

    name = APP
    traits = Traits(user_code=True)

    def info(self, modes: Sequence[str]) -> ModelInfo:
        return ModelInfo(name=APP, provider=APP)

    def default_modes(self, grounded: str | None) -> Sequence[str]:
        return [RAW, RETRIEVAL] if grounded == RETRIEVAL else [APP]


@dataclass(frozen=True, eq=False)
class Subject:
    """A model, an app or a retriever that is under test."""

    name: str
    #: None where the run only retrieves.
    source: Source | None
    #: The `cricket_model` fixture answers, on its own or by wrapping `source`.
    through_fixture: bool = False

    @property
    def traits(self) -> Traits:
        return self.source.traits if self.source else Traits()

    @property
    def is_user_code(self) -> bool:
        return self.through_fixture or self.traits.user_code

    def info(self, modes: Sequence[str]) -> ModelInfo:
        return self.source.info(modes) if self.source else ModelInfo(name=self.name, provider=RETRIEVER)


class Subjects:
    """Opens each subject once, however many banks it is asked."""

    def __init__(self, resources: Resources, *, warm_up: bool) -> None:
        self._warm_up = warm_up
        self._resources = resources
        self._fixture = Subject(APP, _FixtureSource(), through_fixture=True)
        self._retriever = Subject(RETRIEVER, None)
        self._named: dict[tuple[str, bool], Subject] = {}

    def choose(self, fixture: Literal["answers", "wraps"] | None, *, has_retriever: bool) -> tuple[Subject, ...]:
        """`fixture` is what the `cricket_model` fixture does, if the project has one."""
        settings = self._resources.settings
        specs = list(dict.fromkeys(settings.model))
        if fixture == "answers" and not settings.given_on_cli("model"):
            return (self._fixture,)
        if NO_MODEL in specs or not (specs or fixture):
            if len(specs) > 1:
                raise UsageError(f"{settings.origin('model')}: `none` cannot be given beside other models.")
            if not has_retriever:
                raise UsageError(
                    "There is nothing to test. Name a model with --cricket-model=SPEC or `model` in [tool.cricket], "
                    "or define a cricket_model or cricket_retriever fixture in the conftest.py at the project's root."
                )
            return (self._retriever,)
        if not specs:
            raise UsageError("The cricket_model fixture wraps a model, and none is named. Add --cricket-model=SPEC.")
        return tuple(self._subject(spec, fixture) for spec in specs)

    def _subject(self, spec: str, fixture: str | None) -> Subject:
        wrapped = fixture == "wraps"
        if (spec, wrapped) not in self._named:
            try:
                source = self._resources.catalog.model(spec)
            except UnknownModel:
                if (spec, fixture) != (APP, "answers"):
                    raise
                return self._fixture
            self._named[spec, wrapped] = Subject(spec, source, wrapped)
            if self._warm_up:  # Importing an SDK is slow, so do it while pytest collects the tests.
                threading.Thread(target=source.warm_up, name="cricket-warm-up", daemon=True).start()
        return self._named[spec, wrapped]
