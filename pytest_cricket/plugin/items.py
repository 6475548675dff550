"""Banks as test files: what each test stands for, its id and its markers."""

import re
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

import pytest
from msgspec import Struct

from pytest_cricket.core.records.question import Question
from pytest_cricket.core.records.redaction import alias
from pytest_cricket.core.text import digest
from pytest_cricket.engine.cases import Case
from pytest_cricket.plugin.internals import GeneratedModule
from pytest_cricket.plugin.overrides import CaseSetup

PARAMETER = "_cricket_entry"
# Matches what `-k` does not accept, and the `::` that separates the parts of a node id.
_UNSAFE = re.compile(r"[^A-Za-z0-9_.+:/-]+|:{2,}")
_LONGEST_ID = 100
# A marker with one of these names would skip its questions, or trigger another plugin.
_RESERVED = frozenset(
    "anyio asyncio block_network cricket default_cassette filterwarnings flaky order parametrize skip skipif "  # noqa: SIM905
    "timeout trio usefixtures vcr xdist_group xfail".split()
)


class CaseParam(Struct, frozen=True):
    """The parameter of one test. A test that uses only `cricket_question` has no case."""

    question: Question
    position: int
    case: Case | None = None
    setup: CaseSetup | None = None


#: What a test stands for while it is being run again for a further trial.
FURTHER_TRIAL = pytest.StashKey[CaseParam]()


def param_of(item: pytest.Item) -> CaseParam | None:
    if FURTHER_TRIAL in item.stash:
        return item.stash[FURTHER_TRIAL]
    callspec = getattr(item, "callspec", None)
    param = callspec.params.get(PARAMETER) if callspec else None
    return param if isinstance(param, CaseParam) else None


class BankFile(GeneratedModule):
    """A bank as a module with one marked test, so that it sees the same fixtures as any test beside it."""

    def __init__(self, *, bank: Path, **arguments: Any) -> None:
        super().__init__(**arguments)
        self.bank = bank
        #: Whether its node id leads back to the file.
        self.in_project = self.path.resolve() == bank and self.path.is_relative_to(self.config.rootpath)

    def make_module(self) -> ModuleType:
        @pytest.mark.cricket(bank=self.bank)
        def test_question() -> None:
            """The runner asks and grades the case, and its outcome becomes this test's."""

        test_question.__test__ = True  # type: ignore[attr-defined]  # Whatever `python_functions` is.
        module = ModuleType(self.path.stem)
        vars(module)["test_question"] = test_question
        return module


def question_id(question: Question, *, redact: bool) -> str:
    if redact:
        return alias(question.id)
    safe = _UNSAFE.sub("_", question.id)[:_LONGEST_ID]
    return safe if safe == question.id else f"{safe}-{digest(question.id, length=6)}"


@cache
def subject_id(model: str, mode: str, trial: int = 1) -> str:
    return _UNSAFE.sub("_", f"{model}-{mode}") + (f"-trial{trial}" if trial > 1 else "")


class Markers:
    """A marker for each tier and type, registered on first use so that --strict-markers accepts it."""

    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._made: dict[str, pytest.MarkDecorator] = {}

    def of(self, question: Question) -> list[pytest.MarkDecorator]:
        return [self._marker(label) for label in (question.tier, question.type) if label]

    def _marker(self, label: str) -> pytest.MarkDecorator:
        if label not in self._made:
            name = re.sub(r"[^\w-]+", "_", label).strip("_")
            name = f"type_{name}" if name in _RESERVED or not name else name
            self._config.addinivalue_line("markers", f"{name}: questions of this tier or type")
            self._made[label] = getattr(pytest.mark, name)
        return self._made[label]
