"""Interrupting user code on the main thread when its time is up."""

import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any

from pytest_cricket.replay.calls.scopes import Clock

#: The alarm is repeated this often, in case the code swallows it.
_REPEAT_SECONDS = 0.2
#: Another plugin's alarm is put off this long. If it rang while the case was reported, pytest would crash.
_TIME_TO_REPORT = 2


class TimedOut(BaseException):
    """Not an Exception, so that the code being timed is unlikely to swallow it."""


def has_alarm() -> bool:
    return hasattr(signal, "setitimer") and threading.current_thread() is threading.main_thread()


@contextmanager
def alarm(clock: Clock, timeout: float) -> Iterator[None]:
    """Raise TimedOut in the code inside when its time is up, or when pytest-timeout's is, which uses the same timer."""
    timeouts: list[TimedOut] = []
    forced_exit, tracer = _ForcedExit(), sys.gettrace()
    outer_left, _ = signal.setitimer(signal.ITIMER_REAL, 0)
    outer_due = time.monotonic() + (outer_left or float("inf"))

    def on_alarm(number: int, frame: FrameType | None) -> None:
        nonlocal outer_due
        why = ""
        if time.monotonic() >= outer_due and callable(outer_handler):
            outer_due = float("inf")
            try:
                outer_handler(number, frame)
            except BaseException as stop:
                why = str(stop) or type(stop).__name__
        due = why or timeouts or clock.elapsed() >= timeout
        left = 0 if due else min(timeout - clock.elapsed(), outer_due - time.monotonic())
        signal.setitimer(signal.ITIMER_REAL, max(left, _REPEAT_SECONDS))
        if due and not (timeouts and frame and frame.f_globals.get("__name__") == __name__):
            forced_exit.trace_swallowers(frame)
            timeouts.append(TimedOut(why))
            forced_exit.raised.append(timeouts[-1])
            raise timeouts[-1]

    outer_handler = signal.signal(signal.SIGALRM, on_alarm)
    signal.setitimer(signal.ITIMER_REAL, min(timeout, outer_left or timeout))
    try:
        yield
    except TimedOut:
        pass  # The first time-out is raised below, since it shows where the code was stuck.
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, outer_handler)
        if forced_exit.frames:
            forced_exit.frames.clear()
            sys.settrace(tracer)
        if outer_due < float("inf"):
            signal.setitimer(signal.ITIMER_REAL, max(_TIME_TO_REPORT, outer_due - time.monotonic()))
    if timeouts:
        raise timeouts[0]


class _ForcedExit:
    """Ends a retry loop with a bare `except`, by raising on every line of each function that swallowed the alarm."""

    def __init__(self) -> None:
        self.frames: set[FrameType] = set()
        self.raised: list[TimedOut] = []

    def trace_swallowers(self, running: FrameType | None) -> None:
        caught_in = {each.__traceback__.tb_frame for each in self.raised if each.__traceback__}
        self.raised.clear()
        while running:
            if running in caught_in:
                self.frames.add(running)
                self.trace(running)
            running = running.f_back

    def trace(self, frame: FrameType) -> None:
        if frame in self.frames:
            frame.f_trace = _RaiseOnNextLine(self, frame)
            sys.settrace(lambda *_: None)  # This turns tracing on, for no new frame.


class _RaiseOnNextLine:
    def __init__(self, forced_exit: _ForcedExit, frame: FrameType) -> None:
        self._forced_exit, self._frame, self._raised = forced_exit, frame, False

    def __call__(self, _frame: FrameType, event: str, _argument: object) -> Any:
        if event == "line" and self._frame in self._forced_exit.frames:
            self._raised = True
            raised = self._forced_exit.raised
            raised.append(TimedOut())
            del self  # The traceback would keep it alive.
            raise raised[-1]

    def __del__(self) -> None:
        # Python drops a trace function that raises, and an outer `except` may swallow that too.
        if self._raised:
            self._forced_exit.trace(self._frame)
