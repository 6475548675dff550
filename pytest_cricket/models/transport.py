"""Holding an HTTP call to a deadline, and naming what went wrong with it. This works on httpx and httpx2 alike.

Their own time-outs start again with every byte, so a server that sends its response very slowly would never hit one.
"""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from typing import Any

from pytest_cricket.models.retrying import UNREACHABLE, Attempt, TransientError
from pytest_cricket.replay.tapes import unrecorded

_deadline: ContextVar[float] = ContextVar("cricket_deadline")


@contextmanager
def timed_call(timeout: float, attempt: Attempt) -> Iterator[None]:
    """Time a call that the plugin itself makes, and hold it to a deadline. Its client must be built with `HOOKS`."""
    started = time.monotonic()
    token = _deadline.set(started + timeout)
    try:
        with unrecorded():
            yield
    finally:
        _deadline.reset(token)
        attempt.seconds = time.monotonic() - started


def transport_error(error: BaseException, where: str, timeout: float) -> TransientError:
    kinds = {kind.__name__ for kind in type(error).__mro__}
    if kinds & {"ConnectError", "ConnectTimeout"}:
        return TransientError(UNREACHABLE, f"{where}: {error}")
    if kinds & {"TimeoutException", "TimeoutError"}:
        return TransientError("timed out", f"{where} did not answer in {timeout:g} s. See --cricket-timeout.")
    return TransientError("connection lost", f"{where}: {type(error).__name__}")  # Its message may quote a header.


def _trace(event: str, info: dict[str, Any]) -> None:
    if event.endswith(("connect_tcp.complete", "start_tls.complete")):
        stream = info["return_value"]
        stream.read, stream.write = partial(_in_time, stream.read), partial(_in_time, stream.write)


def _in_time(operation: Callable[[Any, float], Any], argument: Any, timeout: float | None = None) -> Any:
    if (left := _deadline.get() - time.monotonic()) <= 0:
        raise TimeoutError
    return operation(argument, left)


HOOKS: dict[str, list[Callable[..., Any]]] = {"request": [lambda request: request.extensions.update(trace=_trace)]}
