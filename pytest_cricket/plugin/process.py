"""What changes in the process while cases are being asked. The project's other tests see plain Python."""

import os
import signal
import threading
from collections.abc import ItemsView, Iterator
from typing import Any

import pytest

from pytest_cricket.plugin.items import param_of

#: CI ends a job with SIGTERM, and a closed terminal sends SIGHUP.
_STOP_SIGNALS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
_Environ: Any = type(os.environ)
_forking = threading.local()


class _ThreadSafeEnviron(_Environ):  # type: ignore[misc]
    """pytest deletes PYTEST_CURRENT_TEST after each test, which would break a thread that has just listed it."""

    def __iter__(self) -> Iterator[str]:
        on_main_thread = threading.current_thread() is threading.main_thread()
        return (name for name in super().__iter__() if on_main_thread or name != "PYTEST_CURRENT_TEST")

    def items(self) -> ItemsView[str, str]:
        return {name: value for name in self if (value := self.get(name)) is not None}.items()


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_protocol(item: pytest.Item) -> None:
    param = param_of(item)
    set_guards(on=param is not None and param.case is not None)


def set_guards(*, on: bool) -> None:
    """Calls are made on threads, and those in flight are saved when the run is stopped by a signal."""
    if type(os.environ) in (_Environ, _ThreadSafeEnviron):
        os.environ.__class__ = _ThreadSafeEnviron if on else _Environ
    old, new = (signal.SIG_DFL, _interrupt) if on else (_interrupt, signal.SIG_DFL)
    if threading.current_thread() is threading.main_thread():
        for number in _STOP_SIGNALS:
            if signal.getsignal(number) is old:
                signal.signal(number, new)


def _interrupt(*_: object) -> None:
    raise KeyboardInterrupt


def _before_fork() -> None:
    """Python drops a signal that reaches a new child too early, so it is held until the child has lost our handler."""
    _forking.mask = signal.pthread_sigmask(signal.SIG_BLOCK, _STOP_SIGNALS)


def _after_fork() -> None:
    signal.pthread_sigmask(signal.SIG_SETMASK, _forking.mask)


def _after_fork_in_child() -> None:
    set_guards(on=False)
    _after_fork()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_before_fork, after_in_parent=_after_fork, after_in_child=_after_fork_in_child)
