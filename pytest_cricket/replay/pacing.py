"""Concurrency, request rate and budget, held for a whole run.

One pacer serves every thread. Under xdist it lives on the controller and serves every worker, so it never blocks:
it grants each call its turn through a callback.
"""

import math
import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Protocol

from msgspec import Struct

from pytest_cricket.core.errors import RunStopped, UsageError

Stop = UsageError | RunStopped


@dataclass(frozen=True, slots=True)
class CallLimits:
    """The limits of one model, or of the whole run."""

    name: str
    concurrency: int | None = None
    rpm: float | None = None
    budget: float | None = None
    #: User code is outside the run's limits: it may itself call a model, and must not wait on its own turn.
    user_code: bool = False


class Spent(Struct, frozen=True):
    """How a call ended, which the caller reports when it releases its turn."""

    #: None when the call was not billed, or its price is unknown.
    cost: float | None = None
    #: Seconds for which a 429 holds back the model's other calls.
    throttled: float | None = None


Release = Callable[[Spent], None]


class Pacing(Protocol):
    def enter(self, limits: CallLimits, estimate: float = 0) -> Release:
        """Wait until a call may start. Raises the error that stopped the run, if there is one."""

    def stop(self, reason: Stop) -> None:
        """Refuse every further call. The first reason given is the one that is kept."""


@dataclass(slots=True)
class _LimitState:
    limits: CallLimits
    in_flight: int = 0
    #: How many calls at once the server accepts. A 429 halves it, and each success raises it a little.
    window: float = math.inf
    halved_at: float = -math.inf
    not_before: float = 0
    spent: float = 0
    reserved: float = 0
    highest_cost: float | None = None
    waiting: deque[tuple[float, Callable[[Release | Stop], None]]] = field(default_factory=deque)

    @property
    def full(self) -> bool:
        return self.in_flight >= min(self.limits.concurrency or math.inf, int(min(self.window, 1e9)))


class Pacer:
    def __init__(self, total: CallLimits) -> None:
        self._total = _LimitState(total)
        self._states: dict[str, _LimitState] = {}
        self._lock = threading.RLock()
        self._wake_at = math.inf
        self.stopped: Stop | None = None

    def enter(self, limits: CallLimits, estimate: float = 0) -> Release:
        return wait_for(lambda callback: self.request(limits, estimate, callback))

    def request(self, limits: CallLimits, estimate: float, callback: Callable[[Release | Stop], None]) -> None:
        with self._lock:
            if limits.name not in self._states:
                self._states[limits.name] = _LimitState(limits)
            self._states[limits.name].waiting.append((estimate, callback))
            self._dispatch()

    def stop(self, reason: Stop) -> None:
        with self._lock:
            self.stopped = self.stopped or reason
            self._dispatch()

    def _dispatch(self) -> None:
        # The least busy model goes first, so that none starves the others.
        for state in sorted(self._states.values(), key=lambda state: state.in_flight):
            while state.waiting and not self.stopped and self._admit(state):
                pass
        for state in self._states.values():
            while self.stopped and state.waiting:
                state.waiting.popleft()[1](self.stopped)

    def _admit(self, state: _LimitState) -> bool:
        states = [state] if state.limits.user_code else [state, self._total]
        # A call's cost is known only afterwards, so reserve as much as the most expensive one so far.
        reserve = max(state.waiting[0][0], state.highest_cost or 0)
        if any(each.full or not self._affordable(each, state, reserve) for each in states):
            return False
        now = time.monotonic()
        if (start := max(each.not_before for each in states)) > now:
            self._wake(start)
            return False
        for each in states:
            each.in_flight += 1
            each.reserved += reserve
            each.not_before = now + 60 / each.limits.rpm if each.limits.rpm else 0
        state.waiting.popleft()[1](lambda spent: self._release(states, now, reserve, spent))
        return True

    def _affordable(self, budgeted: _LimitState, model: _LimitState, reserve: float) -> bool:
        budget = budgeted.limits.budget
        if budget is None:
            return True
        if budgeted.spent + reserve > budget + 1e-12:
            if not budgeted.in_flight:
                self.stopped = RunStopped(
                    f"The budget of ${budget:g} for {budgeted.limits.name} does not cover another call "
                    f"(${budgeted.spent:.4f} spent). Raise it and run again; recorded calls are not paid for twice."
                )
            return False
        # Until one call has shown what a call costs, the estimate cannot be trusted with several at once.
        awaits_first_cost = model.highest_cost is None and model.in_flight
        return not awaits_first_cost and budgeted.spent + budgeted.reserved + reserve <= budget + 1e-12

    def _release(self, states: list[_LimitState], started: float, reserve: float, spent: Spent) -> None:
        with self._lock:
            state, now = states[0], time.monotonic()
            if spent.throttled is None:
                state.window += 1 / state.window
            else:
                state.not_before = max(state.not_before, now + spent.throttled)
                if started > state.halved_at:  # Calls that were in flight together halve it only once.
                    state.window, state.halved_at = max(1, min(state.window, state.in_flight) / 2), now
            if spent.cost is not None:
                state.highest_cost = max(state.highest_cost or 0, spent.cost)
            for each in states:
                each.in_flight -= 1
                each.reserved = each.reserved - reserve if each.in_flight else 0
                each.spent += spent.cost or 0
            self._dispatch()

    def _wake(self, moment: float) -> None:
        def wake() -> None:
            with self._lock:
                self._wake_at = math.inf
                self._dispatch()

        if moment < self._wake_at:
            self._wake_at = moment
            timer = threading.Timer(moment - time.monotonic(), wake)
            timer.daemon = True
            timer.start()


def wait_for(ask: Callable[[Callable[[Release | Stop], None]], None]) -> Release:
    """Make a request for a turn, and block until its callback is called."""
    future: Future[Release | Stop] = Future()
    try:
        ask(future.set_result)
        result = future.result()
    except BaseException:  # After a time-out or Ctrl-C the turn is still granted, and must be released.
        future.add_done_callback(lambda _: release_unwanted(future.result()))
        raise
    if isinstance(result, UsageError | RunStopped):
        raise type(result)(str(result))
    return result


def release_unwanted(result: Release | Stop) -> None:
    """Release a turn that nobody waits for. That takes a new thread, since the one that granted it must not block."""
    if callable(result):
        threading.Thread(target=result, args=(Spent(),), daemon=True).start()
