"""Timing one stretch of user code."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager


class Clock:
    """It stands still while the plugin keeps user code waiting, as for a rate limit, which is not that code's fault."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._holds = 0
        #: The moment that counts as zero, and the reading at which it stands, if it does. One value, read with no lock.
        self._state: tuple[float, float | None] = (time.monotonic(), None)
        self._calls: list[tuple[float, float]] = []
        self._replayed: list[tuple[float, float]] = []
        #: The threads and tasks that made calls.
        self.strands: set[object] = set()

    @property
    def replayed(self) -> float:
        """The recorded time of replayed calls. Unless one strand made them all, they overlap as when recorded."""
        return sum(share if len(self.strands) > 1 else seconds for seconds, share in self._replayed)

    def add_replayed(self, seconds: float, share: float) -> None:
        self._replayed.append((seconds, share))

    def elapsed(self) -> float:
        zero, standing = self._state
        return time.monotonic() - zero if standing is None else standing

    @contextmanager
    def stopped(self) -> Iterator[None]:
        with self._lock:
            self._holds += 1
            self._state = (0, self.elapsed())
        try:
            yield
        finally:
            with self._lock:
                self._holds -= 1
                if not self._holds:
                    self._state = (time.monotonic() - self.elapsed(), None)

    def share(self, start: float, end: float) -> float:
        """Of a call that has just ended, the time that it did not spend beside calls that ended before it."""
        with self._lock:
            covered, first = 0.0, start
            while self._calls and self._calls[-1][1] > start:
                began, ended = self._calls.pop()
                covered, first = covered + min(ended, end) - max(began, start), min(first, began)
            self._calls.append((first, end))
        return max(0, end - start - covered)
