"""Concurrency, request rate and budget, held for a whole run.

One pacer serves every thread. Under xdist it lives on the controller and serves every worker, so it never blocks:
it calls back.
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
class Lane:
    """The limits of one model, or of the whole run."""

    name: str
    concurrency: int | None = None
    rpm: float | None = None
    budget: float | None = None
    #: User code is outside the run's limits: it may itself call a model, and must not wait on its own turn.
    user_code: bool = False


class Spent(Struct, frozen=True):
    """How a call ended."""

    #: Null when the call was not billed, or its price is unknown.
    cost: float | None = None
    #: Seconds for which a 429 holds back the model's other calls.
    throttled: float | None = None


Release = Callable[[Spent], None]


class Pacing(Protocol):
    def enter(self, lane: Lane, estimate: float = 0) -> Release:
        """Wait until a call may start. Raises what stopped the run, if something has."""

    def stop(self, reason: Stop) -> None:
        """Refuse every further call. The first reason stands."""


@dataclass(slots=True)
class _Meter:
    lane: Lane
    in_flight: int = 0
    #: The concurrency that the server has shown it will take: halved by a 429, and regained slowly.
    window: float = math.inf
    halved_at: float = -math.inf
    not_before: float = 0
    spent: float = 0
    reserved: float = 0
    dearest: float | None = None
    waiting: deque[tuple[float, Callable[[Release | Stop], None]]] = field(default_factory=deque)

    @property
    def full(self) -> bool:
        return self.in_flight >= min(self.lane.concurrency or math.inf, int(min(self.window, 1e9)))


class Pacer:
    def __init__(self, total: Lane) -> None:
        self._total = _Meter(total)
        self._meters: dict[str, _Meter] = {}
        self._lock = threading.RLock()
        self._wake_at = math.inf
        self.stopped: Stop | None = None

    def enter(self, lane: Lane, estimate: float = 0) -> Release:
        return wait_for(lambda answer: self.request(lane, estimate, answer))

    def request(self, lane: Lane, estimate: float, answer: Callable[[Release | Stop], None]) -> None:
        with self._lock:
            if lane.name not in self._meters:
                self._meters[lane.name] = _Meter(lane)
            self._meters[lane.name].waiting.append((estimate, answer))
            self._dispatch()

    def stop(self, reason: Stop) -> None:
        with self._lock:
            self.stopped = self.stopped or reason
            self._dispatch()

    def _dispatch(self) -> None:
        # The least busy model goes first, so that none starves the others.
        for meter in sorted(self._meters.values(), key=lambda meter: meter.in_flight):
            while meter.waiting and not self.stopped and self._admit(meter):
                pass
        for meter in self._meters.values():
            while self.stopped and meter.waiting:
                meter.waiting.popleft()[1](self.stopped)

    def _admit(self, meter: _Meter) -> bool:
        meters = [meter] if meter.lane.user_code else [meter, self._total]
        # A call's cost is known only afterwards, so set aside as much as the dearest so far.
        reserve = max(meter.waiting[0][0], meter.dearest or 0)
        if any(each.full or not self._affordable(each, meter, reserve) for each in meters):
            return False
        now = time.monotonic()
        if (start := max(each.not_before for each in meters)) > now:
            self._wake(start)
            return False
        for each in meters:
            each.in_flight += 1
            each.reserved += reserve
            each.not_before = now + 60 / each.lane.rpm if each.lane.rpm else 0
        meter.waiting.popleft()[1](lambda spent: self._release(meters, now, reserve, spent))
        return True

    def _affordable(self, payer: _Meter, model: _Meter, reserve: float) -> bool:
        budget = payer.lane.budget
        if budget is None:
            return True
        if payer.spent + reserve > budget + 1e-12:
            if not payer.in_flight:
                self.stopped = RunStopped(
                    f"The budget of ${budget:g} for {payer.lane.name} does not cover another call "
                    f"(${payer.spent:.4f} spent). Raise it and run again; recorded calls are not paid for twice."
                )
            return False
        first_in_flight = model.dearest is None and model.in_flight
        return not first_in_flight and payer.spent + payer.reserved + reserve <= budget + 1e-12

    def _release(self, meters: list[_Meter], started: float, reserve: float, spent: Spent) -> None:
        with self._lock:
            meter, now = meters[0], time.monotonic()
            if spent.throttled is None:
                meter.window += 1 / meter.window
            else:
                meter.not_before = max(meter.not_before, now + spent.throttled)
                if started > meter.halved_at:  # One burst of refusals counts once.
                    meter.window, meter.halved_at = max(1, min(meter.window, meter.in_flight) / 2), now
            if spent.cost is not None:
                meter.dearest = max(meter.dearest or 0, spent.cost)
            for each in meters:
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
    """Turn a request that calls back into one that blocks."""
    answer: Future[Release | Stop] = Future()
    try:
        ask(answer.set_result)
        given = answer.result()
    except BaseException:  # A time-out or Ctrl-C. The turn will still come, and nobody else would end it.
        answer.add_done_callback(lambda _: give_back(answer.result()))
        raise
    if isinstance(given, UsageError | RunStopped):
        raise type(given)(str(given))
    return given


def give_back(given: Release | Stop) -> None:
    """End an unwanted turn, on a thread of its own since the one that granted it must never block."""
    if callable(given):
        threading.Thread(target=given, args=(Spent(),), daemon=True).start()
