"""The fixtures. A conftest.py may override the model, the retriever, the judge and the scorers."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

import pytest

from pytest_cricket.core.records.messages import Judge, Prompt, Reply
from pytest_cricket.core.records.question import Question
from pytest_cricket.core.records.result import Result

if TYPE_CHECKING:
    from pytest_cricket.plugin.running import Runner

DISABLED_MESSAGE = "pytest-cricket is not enabled: add --cricket or --cricket-model=SPEC"
RUNNER = "cricket-runner"


def _runner(request: pytest.FixtureRequest) -> "Runner":
    runner: Runner | None = request.config.pluginmanager.get_plugin(RUNNER)
    if runner is None:
        pytest.skip(DISABLED_MESSAGE)
    return runner


@pytest.fixture
def cricket_question(request: pytest.FixtureRequest) -> Question:
    """The question that this test is about."""
    return _runner(request).question(request.node)


@pytest.fixture
def cricket_context(request: pytest.FixtureRequest) -> str:
    """This case's context mode, such as `raw` or `retrieval`."""
    return _runner(request).mode(request.node)


@pytest.fixture
def cricket_model(request: pytest.FixtureRequest) -> Callable[[Prompt | Question | str], Reply]:
    """This case's model, with its cassettes. Override it with a function from a prompt to a reply."""
    return partial(_runner(request).ask, request)


@pytest.fixture(scope="session")
def cricket_retriever() -> None:
    """Override it with a function from a question's text to passages, best first."""


@pytest.fixture(scope="session")
def cricket_judge(request: pytest.FixtureRequest) -> Judge:
    """The judge of free text. Override it with a function from a question and a reply to a Verdict or a bool."""
    return _runner(request).judge


@pytest.fixture(scope="session")
def cricket_scorers() -> dict[str, Callable[..., float | None]]:
    """Override it with a dict from a score's name to a function of the question, the reply and the passages."""
    return {}


@pytest.fixture
def cricket_result(request: pytest.FixtureRequest) -> Result:
    """This case, asked and graded."""
    return _runner(request).result(request)
