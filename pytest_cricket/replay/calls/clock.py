"""Timing one piece of user code."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager


class Clock:
    """A stopwatch that is stopped while the plugin keeps user code waiting, as it does for a rate limit."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._stops = 0
        #: The start time, and the reading if the clock is stopped. A signal handler reads them together, with no lock.
        self._state: tuple[float, float | None] = (time.monotonic(), None)
        self._calls: list[tuple[float, float]] = []
        self._replayed: list[tuple[float, float]] = []
        #: The threads and tasks that made calls.
        self.tasks: set[object] = set()

    @property
    def replayed(self) -> float:
        """The recorded time of the replayed calls. If several tasks made them, they overlap as recorded."""
        return sum(share if len(self.tasks) > 1 else seconds for seconds, share in self._replayed)

    def add_replayed(self, seconds: float, share: float) -> None:
        self._replayed.append((seconds, share))

    def elapsed(self) -> float:
        zero, reading = self._state
        return time.monotonic() - zero if reading is None else reading

    @contextmanager
    def stopped(self) -> Iterator[None]:
        with self._lock:
            self._stops += 1
            self._state = (0, self.elapsed())
        try:
            yield
        finally:
            with self._lock:
                self._stops -= 1
                if not self._stops:
                    self._state = (time.monotonic() - self.elapsed(), None)

    def share(self, start: float, end: float) -> float:
        """The time of a call that has just ended, less its overlap with the calls that ended before it."""
        with self._lock:
            covered, first = 0.0, start
            while self._calls and self._calls[-1][1] > start:
                began, ended = self._calls.pop()
                covered, first = covered + min(ended, end) - max(began, start), min(first, began)
            self._calls.append((first, end))
        return max(0, end - start - covered)
