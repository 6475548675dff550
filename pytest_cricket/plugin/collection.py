"""Parametrizing tests over the cases of banks, and handing the plan to the scoreboard."""

import os
from collections.abc import Generator, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

import pytest

from pytest_cricket.core.errors import UsageError
from pytest_cricket.core.records.result import Key
from pytest_cricket.engine.answering import Answered
from pytest_cricket.engine.cases import Case, CaseId, cases_of
from pytest_cricket.engine.channel import Board
from pytest_cricket.engine.fixtures import RETRIEVER_FIXTURE
from pytest_cricket.engine.forecast import describe, forecast, preflight
from pytest_cricket.engine.plan import Plan, make_plan
from pytest_cricket.engine.progress import OVERLAP
from pytest_cricket.engine.resources import Resources
from pytest_cricket.engine.selection import Selection, Selections
from pytest_cricket.engine.subjects import Subjects
from pytest_cricket.plugin.commands import RerunCommands
from pytest_cricket.plugin.finding import BankFinder
from pytest_cricket.plugin.garbage import GarbageTuner, collecting_rarely
from pytest_cricket.plugin.items import PARAMETER, BankFile, CaseParam, Markers, param_of, question_id, subject_id
from pytest_cricket.plugin.outcomes import orphaned_snapshots, usage_error
from pytest_cricket.plugin.overrides import CaseSetup, FixtureOverrides
from pytest_cricket.replay.storage.secrets import real_key

_CASE_FIXTURES = {"cricket_result", "cricket_model", "cricket_context"}
_SELECTING_OPTIONS = {"-k": "keyword", "-m": "markexpr", "--lf": "lf", "--deselect": "deselect", "--sw": "stepwise"}


class Collection:
    def __init__(self, config: pytest.Config, resources: Resources, selections: Selections, board: Board) -> None:
        self.config = config
        self.finder = BankFinder(config, resources.settings)
        #: The answers that preflight has already replayed, so that they are not replayed twice.
        self.replayed: dict[CaseId, Answered] = {}
        self._resources = resources
        self._settings = resources.settings
        self._selections = selections
        self._board = board
        runs_tests_here = not (hasattr(config, "workerinput") or config.option.collectonly)
        self._overrides = FixtureOverrides(Subjects(resources, warm_up=runs_tests_here), resources.settings)
        self._markers = Markers(config)
        self._problems: list[str] = []
        self._collected = self._unopened_tests = False
        self._files: set[Path] = set()
        self._cases: dict[CaseId, tuple[Case, CaseSetup]] = {}

    @pytest.hookimpl(wrapper=True)
    def pytest_collection(self) -> Generator[None, object, object]:
        with self._gathering_problems():
            self.config.args = self.finder.arguments()
        with self._resources.recorder.recording(setup="collection"):
            return (yield)

    def pytest_collect_file(self, file_path: Path, parent: pytest.Collector) -> BankFile | None:
        if self._problems or file_path.suffix == ".py" or file_path.resolve() not in self.finder.chosen:
            return None
        self._files.add(file_path.resolve())
        return BankFile.from_parent(parent, path=file_path, bank=file_path.resolve())

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        # Under --lf, pytest does not even open the files that had no failure.
        self._unopened_tests |= self.config.getoption("lf", False) and report.fspath[-3:] == ".py" and not report.result

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> Generator[None, Any, pytest.CollectReport]:
        with collecting_rarely() if isinstance(collector, BankFile) else nullcontext():
            report: pytest.CollectReport = yield
        if isinstance(collector, BankFile) and report.passed and not report.result:
            collector.collect()  # --lf skipped this file, but the plan must still list its cases as not asked.
        return report

    @pytest.hookimpl(wrapper=True)
    def pytest_collection_modifyitems(
        self, session: pytest.Session, items: list[pytest.Item]
    ) -> Generator[None, object, object]:
        for bank in [] if self._problems else [path for path in self.finder.chosen if path not in self._files]:
            # This bank is shipped or outside the collected folders. Placing it at the root keeps its test ids portable.
            items += session.genitems(BankFile.from_parent(session, path=self.config.rootpath / bank.name, bank=bank))
        if others := {item: None for item in items if (param := param_of(item)) and not self._in_shard(param.position)}:
            items[:] = [item for item in items if item not in others]
            self.config.hook.pytest_deselected(items=list(others))
        self._collected = True
        return (yield)

    def pytest_generate_tests(self, metafunc: pytest.Metafunc) -> None:
        if not (marker := metafunc.definition.get_closest_marker("cricket")):
            return
        parameters = []
        with self._gathering_problems():
            banks = [self._selections.open(path) for path in self.finder.marked(marker, metafunc.definition.path)]
            parameters = [self._parameter(param) for each in banks for param in self._params(each, metafunc)]
        metafunc.fixturenames.append(PARAMETER)
        metafunc.parametrize(PARAMETER, parameters or [pytest.param(None, marks=pytest.mark.skip("no case to ask"))])

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_finish(self, session: pytest.Session) -> None:
        if not self._collected:  # pytest is already exiting with an error of its own.
            return
        if self._cases:
            self._problems += self._overrides.out_of_reach(self.config)
        if session.testsfailed and not self.config.option.continue_on_collection_errors:
            if hasattr(self.config, "workerinput"):
                session.items.clear()  # xdist goes on after a collection error, and would ask cases with no plan.
        elif not self._problems:
            with self._gathering_problems():
                self._submit(session.items)
        if self._problems:
            session.items.clear()
            try:
                self._board.refuse("\n".join(dict.fromkeys(self._problems)))
            except UsageError as error:
                raise usage_error(error) from None

    def _submit(self, items: list[pytest.Item]) -> None:
        resources, settings, opened = self._resources, self._settings, self._selections.opened
        if not opened and not self._unopened_tests:
            raise UsageError(
                f"There is no bank to run. Name one as a path or with --cricket-bank, put it in "
                f"{settings.root / 'banks'}, or start with `pytest-cricket init`."
                + "".join(f"\n{sentence}" for sentence in self.finder.unread)
            )
        places = {place: param.case for place, item in enumerate(items) if (param := param_of(item)) and param.case}
        only_waiting = [at for at in places if _only_waits(items[at])]
        if len(only_waiting) == len(items):
            self.config.pluginmanager.register(GarbageTuner(self.config), "cricket-garbage")
        reruns = RerunCommands(self.config, self.finder)
        for at, case in places.items():  # Several tests may share a case, and any of them may be the one to ask it.
            case.rerun = self._cases[case.id][0].rerun = reruns.command(items[at])
        cases = {case: setup.overrides for case, setup in self._cases.values()}
        selected = {case: cases[case] for case in (self._cases[each.id][0] for each in places.values())}
        plan = make_plan(opened.values(), cases, selected, self._narrowed(len(selected)), resources)
        first: dict[Key, int] = {}
        plan.same_case = [(at, first[case.key]) for at, case in places.items() if first.setdefault(case.key, at) != at]
        plan.only_waiting = only_waiting
        plan.omissions += self.finder.unread
        self._explain_series(plan)
        plan.notices += _placeholder_notices(items)
        is_whole = not (plan.narrowed or settings.sample)
        prunes = is_whole and settings.snapshot and self.config.getoption("update_snapshots", False)
        plan.pins = {file: gone if prunes else [] for file, gone in orphaned_snapshots(self.config, items).items()}
        if settings.dry_run:
            plan.forecast = describe(forecast(selected, resources), settings.record)
        elif not self.config.option.collectonly:
            self.replayed = preflight(selected, resources)
        self._board.submit(plan)
        self._cases.clear()  # The items hold what is still needed.

    def _params(self, selection: Selection, metafunc: pytest.Metafunc) -> list[CaseParam]:
        node = metafunc.definition
        own_test = not isinstance(node.parent, BankFile)
        if own_test and _CASE_FIXTURES.isdisjoint(metafunc.fixturenames):
            return [CaseParam(question, position) for position, question in enumerate(selection.questions)]
        setup = self._overrides.setup_for(metafunc, own_test=own_test)
        has_retriever = RETRIEVER_FIXTURE in setup.overrides
        cases = cases_of(selection, setup.subjects, self._resources, has_retriever=has_retriever)
        for case in cases:
            if self._cases.setdefault(case.id, (case, setup))[1].overrides != setup.overrides:
                raise UsageError(
                    f"{node.nodeid} asks the bank {selection.bank.name} through other cricket fixtures than another "
                    "test does, so one case would have two results. Run the two separately."
                )
        return [CaseParam(case.question, case.position, case, setup) for case in cases]

    def _parameter(self, param: CaseParam) -> Any:
        name = question_id(param.question, redact=self._settings.redact)
        if case := param.case:
            name += "-" + subject_id(case.subject.name, case.mode, case.trial)
        return pytest.param(param, id=name, marks=self._markers.of(param.question))

    def _in_shard(self, position: int) -> bool:
        shard = self._settings.shard
        return not shard or position % shard[1] == shard[0] - 1

    def _narrowed(self, selected: int) -> str | None:
        """Why only some cases run, if any were left out. A `-k` that matches every case does not count."""
        reasons = ["shard {}/{}".format(*self._settings.shard)] if self._settings.shard else []
        if self._unopened_tests or selected < sum(self._in_shard(case.position) for case, _ in self._cases.values()):
            flags = [flag for flag, name in _SELECTING_OPTIONS.items() if self.config.getoption(name, None)]
            reasons += flags or ["a choice of tests"]
        return ", ".join(reasons) or None

    def _explain_series(self, plan: Plan) -> None:
        """Say why cases are asked one at a time although the user set a concurrency, or else how to overlap them."""
        settings, setups = self._settings, {setup for _, setup in self._cases.values() if setup.stateful}
        causes = " and ".join(sorted({each.serial_reason for each in setups if each.serial_reason}))
        if settings.concurrency or any(each.concurrency for each in settings.models.values()):
            if causes:
                plan.notices.append(f"Cases were asked one at a time, because {causes} could change their answers.")
        elif causes:
            plan.how_to_overlap = f"Each case needs a setup of its own for {causes}, so run pytest with -n {OVERLAP}"
        elif setups:
            plan.how_to_overlap = f"If your app is thread-safe, set `concurrency = {OVERLAP}` in [tool.cricket]"

    @contextmanager
    def _gathering_problems(self) -> Iterator[None]:
        """Problems are gathered and raised together, with no traceback, once collection ends."""
        try:
            yield
        except UsageError as error:
            self._problems.append(self._resources.recorder.scrub(str(error)))


def _placeholder_notices(items: list[pytest.Item]) -> list[str]:
    """Placeholder keys are set before any import, so a test that is skipped for want of a key would now run."""
    names = sorted(name for name, value in os.environ.items() if value.strip() and not real_key(name))
    if not names or all(map(param_of, items)):
        return []
    return [
        f"Your other tests also see the placeholder that replay put in {', '.join(names)}. "
        "Run those that need a real key in a separate command."
    ]


def _only_waits(item: pytest.Item) -> bool:
    """Whether a test runs none of the project's code, and only waits for a provider."""
    setup = param.setup if (param := param_of(item)) else None
    return setup is not None and not (setup.stateful or setup.serial_reason)
