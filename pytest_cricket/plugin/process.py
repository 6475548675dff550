"""What a run changes in its process while it lasts: signals, the environment, and the garbage collector."""

import atexit
import gc
import os
import signal
import threading
from collections.abc import ItemsView
from functools import partial
from typing import Any

import pytest

_CURRENT_TEST = "PYTEST_CURRENT_TEST"
_OBJECTS_BETWEEN_SEARCHES = 20_000
_Environ: Any = type(os.environ)


class _SteadyEnviron(_Environ):  # type: ignore[misc]
    """Threads read the environment while tests come and go, and fail if a name that they have listed is then gone."""

    def __delitem__(self, name: str) -> None:
        if name == _CURRENT_TEST:  # pytest deletes it after every test.
            self[name] = ""
        else:
            super().__delitem__(name)

    def items(self) -> ItemsView[str, str]:
        return {name: value for name in self if (value := self.get(name)) is not None}.items()


def pytest_configure(config: pytest.Config) -> None:
    if type(os.environ) is _Environ:
        os.environ.__class__ = _SteadyEnviron
        config.add_cleanup(_restore_environ)
    # CI ends a job with SIGTERM, and a closed terminal sends SIGHUP. Calls in flight get the same care as on Ctrl-C.
    numbers = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    for number in numbers if threading.current_thread() is threading.main_thread() else ():
        if signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, signal.default_int_handler)
            config.add_cleanup(partial(signal.signal, number, signal.SIG_DFL))  # type: ignore[arg-type]


def calm_collector(config: pytest.Config) -> None:
    """Searches for garbage that find nothing would take a second of a run, most of it while modules are imported."""
    before = gc.get_threshold()
    gc.set_threshold(before[0] and max(before[0], _OBJECTS_BETWEEN_SEARCHES), *before[1:])
    config.add_cleanup(partial(gc.set_threshold, *before))
    config.add_cleanup(gc.unfreeze)
    atexit.register(gc.freeze)  # pytest has made its own last search by then.


def pytest_collection_finish() -> None:
    gc.freeze()  # Modules, banks and items last for the whole run.


def pytest_sessionfinish() -> None:
    gc.collect()
    gc.freeze()  # pytest searches five more times, through the results and the SDK too.


def _restore_environ() -> None:
    os.environ.__class__ = _Environ
    if os.environ.get(_CURRENT_TEST) == "":
        del os.environ[_CURRENT_TEST]
