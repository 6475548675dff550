"""Parametrizing tests over the cases of banks, and handing the plan to the scoreboard."""

from collections.abc import Generator, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pytest

from pytest_cricket.core.errors import UsageError
from pytest_cricket.core.result import Key
from pytest_cricket.engine.answering import Answered
from pytest_cricket.engine.cases import Case, CaseId, cases_of
from pytest_cricket.engine.fixtures import RETRIEVER_FIXTURE
from pytest_cricket.engine.forecast import describe, forecast
from pytest_cricket.engine.plan import make_plan
from pytest_cricket.engine.preflight import preflight
from pytest_cricket.engine.resources import Resources
from pytest_cricket.engine.scoreboard import Board
from pytest_cricket.engine.selection import Selection, Selections
from pytest_cricket.engine.subjects import Subjects
from pytest_cricket.plugin import naming, snapshots
from pytest_cricket.plugin.commands import Reruns
from pytest_cricket.plugin.finding import BankFinder
from pytest_cricket.plugin.items import PARAMETER, BankFile, Entry, entry_of
from pytest_cricket.plugin.outcomes import usage_error
from pytest_cricket.plugin.overrides import Overrides, Wiring

_NEED_A_CASE = {"cricket_result", "cricket_model", "cricket_context"}
_NARROWING = {"-k": "keyword", "-m": "markexpr", "--lf": "lf", "--deselect": "deselect", "--sw": "stepwise"}


class Collection:
    def __init__(self, config: pytest.Config, resources: Resources, selections: Selections, board: Board) -> None:
        self.config = config
        self.finder = BankFinder(config, resources.settings)
        #: What the check before the run has replayed already.
        self.replayed: dict[CaseId, Answered] = {}
        self._resources = resources
        self._settings = resources.settings
        self._selections = selections
        self._board = board
        alone = not (hasattr(config, "workerinput") or config.option.collectonly)
        self._overrides = Overrides(Subjects(resources, warm_up=alone), resources.settings)
        self._markers = naming.Markers(config)
        self._problems: list[str] = []
        self._collected = self._unopened_tests = False
        self._files: set[Path] = set()
        self._cases: dict[CaseId, tuple[Case, Wiring]] = {}

    @pytest.hookimpl(wrapper=True)
    def pytest_collection(self) -> Generator[None, object, object]:
        with self._noting_problems():
            self.config.args = self.finder.arguments()
        with self._resources.recorder.tape(setup="collection"):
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
        report: pytest.CollectReport = yield
        if isinstance(collector, BankFile) and report.passed and not report.result:
            collector.collect()  # --lf passed it over. Its cases still count as not asked.
        return report

    @pytest.hookimpl(wrapper=True)
    def pytest_collection_modifyitems(
        self, session: pytest.Session, items: list[pytest.Item]
    ) -> Generator[None, object, object]:
        for bank in [] if self._problems else [path for path in self.finder.chosen if path not in self._files]:
            # Shipped, or out of pytest's way. It joins the project at its root, under a name with no machine's path.
            items += session.genitems(BankFile.from_parent(session, path=self.config.rootpath / bank.name, bank=bank))
        if others := {item: None for item in items if (entry := entry_of(item)) and not self._in_shard(entry.position)}:
            items[:] = [item for item in items if item not in others]
            self.config.hook.pytest_deselected(items=list(others))
        self._collected = True
        return (yield)

    def pytest_generate_tests(self, metafunc: pytest.Metafunc) -> None:
        if not (marker := metafunc.definition.get_closest_marker("cricket")):
            return
        parameters = []
        with self._noting_problems():
            banks = [self._selections.open(path) for path in self.finder.marked(marker, metafunc.definition.path)]
            parameters = [self._parameter(entry) for each in banks for entry in self._entries(each, metafunc)]
        metafunc.fixturenames.append(PARAMETER)
        metafunc.parametrize(PARAMETER, parameters or [pytest.param(None, marks=pytest.mark.skip("no case to ask"))])

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_finish(self, session: pytest.Session) -> None:
        if not self._collected:  # pytest is on its way out with an error of its own.
            return
        if self._cases:
            self._problems += self._overrides.unseen(self.config)
        if session.testsfailed and not self.config.option.continue_on_collection_errors:
            if hasattr(self.config, "workerinput"):
                session.items.clear()  # A serial run stops here. xdist would go on, past the checks below.
        elif not self._problems:
            with self._noting_problems():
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
        places = {place: entry.case for place, item in enumerate(items) if (entry := entry_of(item)) and entry.case}
        reruns = Reruns(self.config, self.finder)
        for at, case in places.items():  # Several tests may share a case, and any of them may be the one to ask it.
            case.rerun = self._cases[case.id][0].rerun = reruns.command(items[at])
        cases = {case: wiring.overrides for case, wiring in self._cases.values()}
        selected = {case: cases[case] for case in (self._cases[each.id][0] for each in places.values())}
        plan = make_plan(opened.values(), cases, selected, self._narrowed(len(selected)), resources)
        first: dict[Key, int] = {}
        plan.same_case = [(at, first[case.key]) for at, case in places.items() if first.setdefault(case.key, at) != at]
        plan.mostly_waiting = [at for at in places if _mostly_waits(items[at])]
        plan.omissions += self.finder.unread
        plan.notices += self._in_turn()
        whole = not (plan.narrowed or settings.sample)
        tidies = whole and settings.snapshot and self.config.getoption("update_snapshots", False)
        plan.pins = {file: gone if tidies else [] for file, gone in snapshots.left_over(self.config, items).items()}
        if settings.dry_run:
            plan.forecast = describe(forecast(selected, resources), settings.record)
        elif not self.config.option.collectonly:
            self.replayed = preflight(selected, resources)
        self._board.submit(plan)
        self._cases.clear()  # The items hold what is still needed.

    def _entries(self, selection: Selection, metafunc: pytest.Metafunc) -> list[Entry]:
        node = metafunc.definition
        own_test = not isinstance(node.parent, BankFile)
        if own_test and _NEED_A_CASE.isdisjoint(metafunc.fixturenames):
            return [Entry(question, position) for position, question in enumerate(selection.questions)]
        wiring = self._overrides.wiring(metafunc, own_test=own_test)
        has_retriever = RETRIEVER_FIXTURE in wiring.overrides
        cases = cases_of(selection, wiring.subjects, self._resources, has_retriever=has_retriever)
        for case in cases:
            if self._cases.setdefault(case.id, (case, wiring))[1].overrides != wiring.overrides:
                raise UsageError(
                    f"{node.nodeid} asks the bank {selection.bank.name} through other cricket fixtures than another "
                    "test does, so one case would have two results. Run the two separately."
                )
        return [Entry(case.question, case.position, case, wiring) for case in cases]

    def _parameter(self, entry: Entry) -> Any:
        name = naming.question_id(entry.question, redact=self._settings.redact)
        if case := entry.case:
            name += "-" + naming.subject_id(case.subject.name, case.mode, case.trial)
        return pytest.param(entry, id=name, marks=self._markers.of(entry.question))

    def _in_shard(self, position: int) -> bool:
        shard = self._settings.shard
        return not shard or position % shard[1] == shard[0] - 1

    def _narrowed(self, selected: int) -> str | None:
        """By what was really left out: a `-k` that matches every case narrows nothing."""
        reasons = ["shard {}/{}".format(*self._settings.shard)] if self._settings.shard else []
        if self._unopened_tests or selected < sum(self._in_shard(case.position) for case, _ in self._cases.values()):
            flags = [flag for flag, name in _NARROWING.items() if self.config.getoption(name, None)]
            reasons += flags or ["a choice of tests"]
        return ", ".join(reasons) or None

    def _in_turn(self) -> list[str]:
        """Say so where a concurrency was asked for and cannot be had."""
        settings, wirings = self._settings, {wiring for _, wiring in self._cases.values()}
        wanted = settings.concurrency or any(each.concurrency for each in settings.models.values())
        causes = sorted({each.disturbance for each in wirings if each.stateful and each.disturbance and wanted})
        return [f"Cases were asked one at a time, because {cause} could change their answers." for cause in causes]

    @contextmanager
    def _noting_problems(self) -> Iterator[None]:
        """Problems are gathered and raised together, with no traceback, once collection ends."""
        try:
            yield
        except UsageError as error:
            self._problems.append(self._resources.recorder.scrub(str(error)))


def _mostly_waits(item: pytest.Item) -> bool:
    wiring = entry.wiring if (entry := entry_of(item)) else None
    return wiring is not None and not (wiring.stateful or wiring.disturbance)
