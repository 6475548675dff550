"""Banks as test files, and what each test stands for."""

from pathlib import Path
from types import ModuleType
from typing import Any

import pytest
from msgspec import Struct

from pytest_cricket.core.records.question import Question
from pytest_cricket.engine.cases import Case
from pytest_cricket.plugin.internals import GeneratedModule
from pytest_cricket.plugin.overrides import CaseSetup

PARAMETER = "_cricket_entry"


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

        test_question.__test__ = True  # type: ignore[attr-defined]  # FixtureOverrides `python_functions`.
        module = ModuleType(self.path.stem)
        vars(module)["test_question"] = test_question
        return module
