"""Sparing the garbage collector its searches through thousands of cases, which would take a fifth of a replay.

It is tuned only where none of the project's code runs, so the project's own tests see it as Python set it.
"""

import atexit
import gc
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import pytest

#: How many new objects start a search. Python's default is 700.
_THRESHOLD = 50_000
#: Undoes the tuning. It is closed after pytest's own last searches for garbage.
UNDO = pytest.StashKey[ExitStack]()


@contextmanager
def collecting_rarely() -> Iterator[None]:
    before = gc.get_threshold()
    gc.set_threshold(before[0] and _THRESHOLD, *before[1:])
    try:
        yield
    finally:
        gc.set_threshold(*before)


class GarbageTuner:
    """For a run whose every test only waits for a provider. What exists now lasts to the end, and is not searched."""

    def __init__(self, config: pytest.Config) -> None:
        config.stash[UNDO].enter_context(collecting_rarely())
        config.stash[UNDO].callback(gc.unfreeze)
        atexit.register(gc.freeze)
        gc.freeze()

    def pytest_sessionfinish(self) -> None:
        gc.freeze()
