"""The controller's part under xdist: a channel to each worker, and a scheduler that lets workers fetch ahead."""

import json
import os
from collections.abc import Callable, Generator, Sequence
from typing import Any

import pytest
from xdist.scheduler import LoadScheduling

from pytest_cricket.core.errors import UsageError
from pytest_cricket.engine.channel import WorkerLink
from pytest_cricket.engine.scoreboard import ENDED, Scoreboard
from pytest_cricket.plugin.internals import can_start_workers, make_thread_safe, start_workers
from pytest_cricket.plugin.outcomes import usage_error


class ShareScheduling(LoadScheduling):  # type: ignore[misc]
    """Sends tests k, k+n, ... to worker k at the start, since a worker must know its tests to fetch ahead."""

    def __init__(
        self, config: pytest.Config, log: Any, board: Scoreboard, announce: Callable[[Any, Sequence[int]], None]
    ) -> None:
        super().__init__(config, log)
        self._board = board
        self._announce = announce
        self.collection: list[str] | None = None

    def schedule(self) -> None:
        if self.collection is None and self._check_nodes_have_same_collection():
            self.collection = next(iter(self.node2collection.values()))
            self.pending[:] = () if self._board.stopped else range(len(self.collection or ()))
        self.check_schedule(None)

    def check_schedule(self, node: Any, duration: float = 0) -> None:
        """Items are pending at the start, and again when a worker crashes."""
        ready = [each for each in self.nodes if each in self.node2collection and not each.shutting_down]
        if not self.pending or not ready:
            return
        plan = self._board.plan
        # Tests of one case stay together, or it would be asked twice.
        first, waiting = (dict(plan.same_case), set(plan.only_waiting)) if plan else ({}, set())
        useful = _workers_worth_starting([each.gateway.spec for each in ready])
        order: dict[int, int] = {}
        shares: list[list[int]] = [[] for _ in ready]
        for item in self.pending:
            leader = first.get(item, item)
            shares[order.setdefault(leader, len(order)) % (useful if leader in waiting else len(ready))].append(item)
        for worker, share in zip(ready, shares, strict=True):
            if share:
                self.node2pending[worker] += share
                self._announce(worker, share)
                worker.send_runtest_some(share)
        self.pending.clear()


class Distribution:
    def __init__(self, config: pytest.Config, board: Scoreboard, run_id: str) -> None:
        if config.option.dist == "each":
            raise UsageError("--dist=each would ask every question on every worker. Use -n, or --dist=load.")
        self._config = config
        self._board = board
        self._run_id = run_id
        self._links: dict[Any, WorkerLink] = {}
        self._failures = 0
        self._workers = 0
        #: The specs of the workers that have not been started yet.
        self._reserve: list[Any] = []

    @pytest.hookimpl(tryfirst=True)
    def pytest_xdist_setupnodes(self, config: pytest.Config, specs: list[Any]) -> None:
        """Starting a worker takes a second of a core, so those that may get no tests wait for the plan."""
        self._workers, option = len(specs), config.option
        is_default_mode = option.numprocesses and option.dist == "load" and not config.getoption("ramp", None)
        if is_default_mode and self._board.settings.model and can_start_workers(config):
            useful = option.numprocesses = _workers_worth_starting(specs)  # syrupy expects a report from this many.
            specs[:], self._reserve = specs[:useful], specs[useful:]

    def pytest_configure_node(self, node: Any) -> None:
        node.workerinput["workercount"] = self._workers
        channel = make_thread_safe(node.gateway.newchannel())
        self._links[node] = WorkerLink(channel, self._board)
        node.workerinput["cricket"] = {
            "channel": channel,
            "now": self._board.now.isoformat(),
            "run_id": self._run_id,
            "critical": json.dumps(list(self._board.critical_in_baseline)),  # xdist cannot carry a lone surrogate.
        }

    def pytest_xdist_make_scheduler(self, config: pytest.Config, log: Any) -> ShareScheduling | None:
        if config.option.dist != "load":
            return None
        scheduler = ShareScheduling(config, log, self._board, lambda node, each: self._links[node].send("share", each))
        scheduler.numnodes -= len(self._reserve)
        return scheduler

    def pytest_xdist_node_collection_finished(self, node: Any, ids: Sequence[str]) -> None:
        try:
            self._links[node].accept_plan()
        except UsageError as error:
            if self._config.option.dist != "load":
                raise usage_error(error) from None
            self._board.stop(error)  # The workers then get no tests, and exit normally.
        if self._reserve and self._board.plan and not self._board.stopped:
            self._start_reserve(busy_tests=len(ids) - len(self._board.plan.only_waiting))

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        # xdist lets a worker finish the tests that it was sent, which here would be the whole run.
        self._failures += report.failed
        if self._board.stopped or self._failures >= (self._config.option.maxfail or float("inf")):
            self._stop_workers()

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtestloop(self) -> Generator[None, object, object]:
        try:
            result = yield
        finally:
            self._stop_workers()
        if self._board.stopped and not self._board.plan:
            raise usage_error(self._board.stopped)
        return result

    def _start_reserve(self, busy_tests: int) -> None:
        reserve, self._reserve = self._reserve, []
        wanted = reserve[: max(0, busy_tests - (self._workers - len(reserve)))]
        start_workers(self._config, wanted)
        self._config.option.numprocesses += len(wanted)
        if idle := len(reserve) - len(wanted):
            self._config.pluginmanager.getplugin("dsession").report_line(
                f"cricket: {self._workers - idle} of {self._workers} workers are enough to reach the concurrency"
            )

    def _stop_workers(self) -> None:
        for link in self._links.values():
            link.send_stop(self._board.stopped or ENDED)


def _workers_worth_starting(specs: Sequence[Any]) -> int:
    """One worker keeps every call in flight, so more than there are cores would only load more copies of an SDK."""
    return min(len(specs), os.cpu_count() or 1) if all(spec.popen for spec in specs) else len(specs)
