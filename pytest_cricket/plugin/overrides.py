"""Finding out, at collection, what a project's fixtures supply, and whether cases may be asked ahead of their tests."""

import inspect
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pytest

from pytest_cricket.core.errors import UsageError
from pytest_cricket.engine.fixtures import JUDGE_FIXTURE, MODEL_FIXTURE, OVERRIDABLE, RETRIEVER_FIXTURE
from pytest_cricket.engine.subjects import Subject, Subjects
from pytest_cricket.plugin.internals import fixture_definitions
from pytest_cricket.settings.schema import Settings

Node = pytest.Item | pytest.Collector
_OUR_FIXTURES = "pytest_cricket.plugin.fixtures"
_PER_TEST_HOOKS = ("pytest_runtest_protocol", "pytest_runtest_setup", "pytest_runtest_call")


@dataclass(frozen=True, eq=False)
class CaseSetup:
    """How the cases of one test function are answered."""

    subjects: tuple[Subject, ...]
    #: The nearest definition of each cricket fixture that the project overrides, and that is in use.
    overrides: "dict[str, pytest.FixtureDef[Any]]"
    #: What runs anew for each of these tests and could change its answer, such as a function-scoped fixture.
    serial_reason: str | None

    @cached_property
    def has_user_code(self) -> bool:
        return bool(self.overrides) or any(subject.is_user_code for subject in self.subjects)

    @cached_property
    def stateful(self) -> bool:
        return bool(self.overrides) or any(subject.traits.stateful for subject in self.subjects)

    @property
    def needs_own_setup(self) -> bool:
        """Each trial must be asked after a setup of its own, and so never ahead of its test."""
        return self.stateful and self.serial_reason is not None


class FixtureOverrides:
    def __init__(self, subjects: Subjects, settings: Settings) -> None:
        self._subjects = subjects
        self._settings = settings
        #: The fixtures that some test could see, used or not.
        self._seen: set[str] = set()

    def setup_for(self, metafunc: pytest.Metafunc, *, own_test: bool) -> CaseSetup:
        node = metafunc.definition
        found = {name: own for name in OVERRIDABLE if (own := _own_definitions(name, node))}
        self._seen.update(found)
        for name in found:
            _refuse_parametrized(name, name, node, set())
        # A fixture wraps the plugin's own by requesting the fixture of the same name.
        wraps = {name for name, own in found.items() if all(name in each.argnames for each in own)}
        subjects = self._subjects.choose(
            "wraps" if MODEL_FIXTURE in wraps else "answers" if MODEL_FIXTURE in found else None,
            has_retriever=RETRIEVER_FIXTURE in found,
        )
        if not any(subject.through_fixture for subject in subjects):
            found.pop(MODEL_FIXTURE, None)
        if self._settings.given_on_cli("judge") and JUDGE_FIXTURE not in wraps:
            found.pop(JUDGE_FIXTURE, None)
        overrides = {name: own[-1] for name, own in found.items()}
        serial_reason = _serial_reason([*overrides, *metafunc.fixturenames], node)
        return CaseSetup(subjects, overrides, serial_reason or (f"the test {node.name}" if own_test else None))

    def out_of_reach(self, config: pytest.Config) -> list[str]:
        """A problem for each override that no case can see. Ignoring one would test the wrong thing."""
        return [
            f"{path} defines {name}, which the banks cannot see from where they are. "
            f"Move the fixture to {config.rootpath / 'conftest.py'}, or the banks to a folder beneath it."
            for path, plugin in _conftests(config)
            for name in OVERRIDABLE
            if name not in self._seen and hasattr(plugin, name)
        ]


def _conftests(config: pytest.Config) -> list[tuple[Path, object]]:
    return [
        (Path(name), each) for name, each in config.pluginmanager.list_name_plugin() if name.endswith("conftest.py")
    ]


def _own_definitions(name: str, node: Node) -> "list[pytest.FixtureDef[Any]]":
    return [each for each in fixture_definitions(name, node) if each.func.__module__ != _OUR_FIXTURES]


def _serial_reason(names: list[str], node: Node) -> str | None:
    """Name a fixture or hook that runs for each test. An installed plugin's counts only if it uses our fixtures."""
    for name in names:
        for each in _own_definitions(name, node)[-1:]:
            installed = "site-packages" in Path(inspect.getfile(each.func)).parts
            knows_case = any(needed.startswith("cricket_") for needed in (name, *each.argnames))
            if each.scope == "function" and (knows_case or not installed):
                return f"the function-scoped fixture {name}"
    for path, plugin in _conftests(node.config):
        for hook in _PER_TEST_HOOKS if node.path.is_relative_to(path.parent) else ():
            if hasattr(plugin, hook):
                return f"the hook {hook} in {path.name}"
    return None


def _refuse_parametrized(root: str, name: str, node: Node, visited: set[str]) -> None:
    visited.add(name)
    for definition in fixture_definitions(name, node):
        if definition.params is not None:
            raise UsageError(
                f"{root} depends on the parametrized fixture {name}, so one case would have several results. "
                "Compare variants as separate runs, or as app:module:function models."
            )
        for needed in set(definition.argnames) - visited:
            _refuse_parametrized(root, needed, node, visited)
