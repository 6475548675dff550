"""Answering cases ahead of the test that is running, so that many calls are in flight from one process."""

import queue
import threading
from collections.abc import Mapping, Sequence
from concurrent.futures import Future, wait
from functools import partial

from pytest_cricket.core.records.result import Outcome, Result
from pytest_cricket.core.steps import Step
from pytest_cricket.engine.answering import Answered, Steps, answering, finish, take
from pytest_cricket.engine.bank_edits import answer_former, grade_as_before, next_former_trials
from pytest_cricket.engine.cases import Case, CaseId
from pytest_cricket.engine.channel import Board
from pytest_cricket.engine.fixtures import Fixtures
from pytest_cricket.engine.follow_ups import FollowUp, next_trials, regrade_baseline
from pytest_cricket.engine.resources import Resources
from pytest_cricket.engine.selection import reported_id
from pytest_cricket.replay.usercode import settle

#: How long an interrupted run waits for calls that are already paid for.
GRACE_SECONDS = 10


class Fetcher:
    def __init__(self, resources: Resources, replayed: Mapping[CaseId, Answered], board: Board) -> None:
        self._resources = resources
        self._replayed = replayed
        self._board = board
        self._concurrency = resources.settings.total_concurrency
        #: Each case that was started: its answer, or a future until a test has taken it.
        self._answers: dict[CaseId, Answered | Future[Answered]] = {}
        self._jobs: queue.SimpleQueue[tuple[Future[Answered], Steps[Answered]] | None] = queue.SimpleQueue()
        self._threads = 0
        self._taken = 0

    def window(self, *, may_stop_early: bool) -> int:
        """How far to look ahead. It starts small by default, so that a refused key or `-x` wastes few calls."""
        first, growth = (2, 6) if may_stop_early else (self._resources.settings.concurrency or 2, 4 * self._concurrency)
        return min(first + growth * self._taken, 16 * self._concurrency)

    def start(self, case: Case, fixtures: Fixtures, *, reuse_fixtures: bool = True) -> None:
        """With `reuse_fixtures`, its further trials are asked too. Without, they are left to the caller."""
        if (case_id := case.id) in self._answers:
            return
        steps = self._steps(case, fixtures, reuse_fixtures)
        # A replay is quicker here than on a thread. Behind a full queue, a case is left unstarted to save memory.
        try:
            if self._jobs.qsize() < self._concurrency:
                next(steps)
        except StopIteration as done:
            self._answers[case_id] = done.value
            return
        future = self._answers[case_id] = Future()
        self._jobs.put((future, steps))
        if self._threads < self._concurrency:
            self._threads += 1
            # Daemons, because an executor's threads would hold up the exit for as long as a call hangs.
            threading.Thread(target=self._work, name="cricket-fetch", daemon=True).start()

    def take(self, case: Case) -> Answered:
        """Wait for a case that was started. Raises what stopped the run, if that came first."""
        answered = self._answers[case.id]
        if isinstance(answered, Future):
            if not answered.done():
                self._resources.user_code.serve_until(answered)
            answered = self._answers[case.id] = answered.result()
        self._taken += 1
        return answered

    def forget_error(self, case: Case) -> None:
        """Let a case that failed be attempted again."""
        answered = self._answers.get(case.id)
        if isinstance(answered, Answered) and answered.result.outcome is Outcome.ERROR:
            del self._answers[case.id]

    def close(self) -> list[Answered]:
        """Cancel queued cases, and wait for calls in flight. Returns the answers that no test has taken."""
        futures = [each for each in self._answers.values() if isinstance(each, Future)]
        running = [future for future in futures if not future.cancel()]
        self._answers.clear()  # Free the memory before the reports are written.
        for _ in range(self._threads):
            self._jobs.put(None)
        self._resources.user_code.close()
        wait(running, GRACE_SECONDS if self._resources.settings.record != "off" else 0)
        return [future.result() for future in running if future.done() and not future.exception()]

    def next_trials(self, case: Case, results: Sequence[Result]) -> list[Case]:
        if case.trial > 1 or case.reason or not (follow_up := self._follow_up(case)):
            return []
        planned, own = self._resources.settings.repeats, [each for each in results if not each.former]
        return [*next_trials(case, own, follow_up, planned), *next_former_trials(case, results, follow_up, planned)]

    def _follow_up(self, case: Case) -> FollowUp | None:
        bank, name, model, mode = case.key
        key = bank, reported_id(name, self._resources.settings), model, mode
        return self._board.follow_ups.get(key) if not case.former else None

    def _answering(self, case: Case, fixtures: Fixtures, follow_up: FollowUp | None) -> Steps[Answered]:
        answer = answer_former if case.former else answering
        answered = self._replayed.get(case.id) or (yield from answer(case, fixtures, self._resources))
        if follow_up and follow_up.changed:
            return (yield from grade_as_before(case, answered, follow_up.changed, fixtures, self._resources))
        return answered

    def _steps(self, case: Case, fixtures: Fixtures, reuse_fixtures: bool) -> Steps[Answered]:
        answered = yield from self._answering(case, fixtures, follow_up := self._follow_up(case))
        if not follow_up or case.trial > 1:
            return answered
        answered = yield from regrade_baseline(case, answered, follow_up, fixtures, self._resources)
        results, texts = [answered.result], dict(answered.texts)
        while reuse_fixtures and (trials := self.next_trials(case, results)):
            # As a step, it is left to a thread, and the main thread stays free to run the user's code.
            for further in (yield from take(Step(partial(self._ask_together, trials, fixtures), cost_unknown=True))):
                results.append(further.result)
                texts |= further.texts
        return Answered(results[0], texts, tuple(results[1:]))

    def _ask_together(self, cases: Sequence[Case], fixtures: Fixtures) -> list[Answered]:
        """Each gets its own thread, since the pool's threads may all be waiting here. The pacer limits calls."""
        futures: list[Future[Answered]] = [Future() for _ in cases]
        for case, future in zip(cases, futures, strict=True):
            job = partial(finish, self._answering(case, fixtures, self._follow_up(case)))
            threading.Thread(target=settle, args=(future, job), name="cricket-fetch", daemon=True).start()
        return [future.result() for future in futures]

    def _work(self) -> None:
        while job := self._jobs.get():
            future, steps = job
            if future.set_running_or_notify_cancel():
                settle(future, partial(finish, steps))
