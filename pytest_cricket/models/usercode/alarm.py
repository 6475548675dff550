"""Interrupting user code on the main thread when its time is up."""

import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any

from pytest_cricket.replay.clock import Clock

_RING_AGAIN = 0.2
#: Another plugin's alarm would otherwise ring while the case is reported, which pytest takes for a crash.
_TIME_TO_REPORT = 2


class TimedOut(BaseException):
    """Not an Exception, so that the code being timed is unlikely to swallow it."""


def has_alarm(thread: threading.Thread) -> bool:
    return hasattr(signal, "setitimer") and thread is threading.main_thread()


@contextmanager
def alarm(clock: Clock, timeout: float) -> Iterator[None]:
    """pytest-timeout uses the same timer. Whichever of the two is due first ends the code."""
    rung: list[TimedOut] = []
    eviction, tracer = _Eviction(), sys.gettrace()
    outer_left, _ = signal.setitimer(signal.ITIMER_REAL, 0)
    outer_due = time.monotonic() + (outer_left or float("inf"))

    def ring(number: int, frame: FrameType | None) -> None:
        nonlocal outer_due
        why = ""
        if time.monotonic() >= outer_due and callable(outer_handler):
            outer_due = float("inf")
            try:
                outer_handler(number, frame)
            except BaseException as stop:
                why = str(stop) or type(stop).__name__
        due = why or rung or clock.elapsed() >= timeout
        left = 0 if due else min(timeout - clock.elapsed(), outer_due - time.monotonic())
        signal.setitimer(signal.ITIMER_REAL, max(left, _RING_AGAIN))
        if due and not (rung and frame and frame.f_globals.get("__name__") == __name__):
            eviction.evict_swallowers(frame)
            rung.append(TimedOut(why))
            eviction.raised.append(rung[-1])
            raise rung[-1]

    outer_handler = signal.signal(signal.SIGALRM, ring)
    signal.setitimer(signal.ITIMER_REAL, min(timeout, outer_left or timeout))
    try:
        yield
    except TimedOut:
        pass  # The first ring shows where the code was stuck.
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, outer_handler)
        if eviction.frames:
            eviction.frames.clear()
            sys.settrace(tracer)
        if outer_due < float("inf"):
            signal.setitimer(signal.ITIMER_REAL, max(_TIME_TO_REPORT, outer_due - time.monotonic()))
    if rung:
        raise rung[0]


class _Eviction:
    """Ends a retry loop with a bare `except`, by raising on every line of each function that swallowed the alarm."""

    def __init__(self) -> None:
        self.frames: set[FrameType] = set()
        self.raised: list[TimedOut] = []

    def evict_swallowers(self, running: FrameType | None) -> None:
        caught_in = {each.__traceback__.tb_frame for each in self.raised if each.__traceback__}
        self.raised.clear()
        while running:
            if running in caught_in:
                self.frames.add(running)
                self.trace(running)
            running = running.f_back

    def trace(self, frame: FrameType) -> None:
        if frame in self.frames:
            frame.f_trace = _Tripwire(self, frame)
            sys.settrace(_trace_no_new_frame)


class _Tripwire:
    def __init__(self, eviction: _Eviction, frame: FrameType) -> None:
        self._eviction, self._frame, self._tripped = eviction, frame, False

    def __call__(self, _frame: FrameType, event: str, _argument: object) -> Any:
        if event == "line" and self._frame in self._eviction.frames:
            self._tripped = True
            raised = self._eviction.raised
            raised.append(TimedOut())
            del self  # The traceback would keep it alive.
            raise raised[-1]

    def __del__(self) -> None:
        # Python drops a trace function that raises, and an outer `except` may swallow that too.
        if self._tripped:
            self._eviction.trace(self._frame)


def _trace_no_new_frame(*_: object) -> None:
    return None
