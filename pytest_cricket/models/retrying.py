"""Making an HTTP call: each attempt waits for its turn from the pacer, has a deadline, and is retried with backoff."""

import random
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from time import monotonic, sleep, time
from typing import Any, TypeVar

from msgspec import Struct

from pytest_cricket.core.errors import CaseError, RunStopped, UsageError
from pytest_cricket.replay.calls.scopes import unrecorded
from pytest_cricket.replay.pacing import CallLimits, Pacing, Spent

T = TypeVar("T")
UNREACHABLE = "cannot connect"
_FIRST_WAIT = 0.5
_MAX_WAIT = 30
_MAX_RETRY_AFTER = 300
# Plugins such as pytest-randomly give the global generator the same seed in every worker, so it is not used.
_jitter = random.Random()
_deadline: ContextVar[float] = ContextVar("cricket_deadline")


class TransientError(CaseError):
    """A failure that another attempt may cure."""

    def __init__(self, cause: str, detail: str = "", *, throttles: bool = False, retry_after: float | None = None):
        super().__init__(cause, detail)
        #: The server is rate-limiting, so the model's other calls must wait too.
        self.throttles = throttles
        self.retry_after = retry_after


class Attempt(Struct):
    """One try at a call. Its time and cost are filled in as soon as they are known, since it may still fail."""

    #: The `seconds` and `cost` of each attempt that failed before this one.
    earlier: list[dict[str, Any]]
    seconds: float = 0
    cost: float | None = None

    def facts(self) -> dict[str, Any]:
        """What a cassette stores, so that a replay takes as long and costs as much."""
        own = {"seconds": round(self.seconds, 3), "cost": self.cost}
        return {**own, "failed_attempts": self.earlier} if self.earlier else own


class Retrier(Struct, frozen=True):
    pacer: Pacing
    limits: CallLimits
    retries: int

    def call(self, send: Callable[[Attempt], T], estimate: float = 0) -> T:
        failed: list[dict[str, Any]] = []
        while True:
            release, attempt, throttled = self.pacer.enter(self.limits, estimate), Attempt(failed), None
            try:
                return send(attempt)
            except (UsageError, RunStopped) as fatal:
                self.pacer.stop(fatal)
                raise
            except TransientError as error:
                failed.append({"seconds": round(attempt.seconds, 3), "cost": attempt.cost})
                throttled = self._throttle(error)
                if len(failed) > self.retries:
                    tries = f" (tried {len(failed)} times)" if len(failed) > 1 else ""
                    raise CaseError(error.cause, error.detail + tries) from None
                wait = _backoff(error, len(failed))
            finally:
                release(Spent(attempt.cost, throttled))
            sleep(wait)

    def _throttle(self, error: TransientError) -> float | None:
        if (error.retry_after or 0) > _MAX_RETRY_AFTER:
            stop = RunStopped(f"{self.limits.name} asks for a wait of {error.retry_after:.0f} s. Run again after that.")
            self.pacer.stop(stop)
            raise stop
        return (error.retry_after or 0) if error.throttles else None


def _backoff(error: TransientError, failures: int) -> float:
    if error.retry_after is not None:
        return error.retry_after + _jitter.uniform(0, 0.05 * failures)
    doublings = failures if error.throttles else failures - 1
    return min(_MAX_WAIT, _FIRST_WAIT * 2.0**doublings) * _jitter.uniform(0.5, 1)


def failed_seconds(facts: Mapping[str, Any]) -> float:
    """How long the failed attempts of a call took. The waits between them are the plugin's own, and do not count."""
    return float(sum(failed["seconds"] for failed in facts.get("failed_attempts", ())))


def may_retry(headers: Mapping[str, str]) -> bool:
    return headers.get("x-should-retry") != "false"


def retry_after(headers: Mapping[str, str]) -> float | None:
    from email.utils import parsedate_to_datetime

    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        value = headers.get(name, "").strip()
        if value.replace(".", "", 1).isdecimal():
            return float(value) * unit
    try:
        return max(0, parsedate_to_datetime(headers.get("retry-after", "")).timestamp() - time())
    except (ValueError, OverflowError):
        return None


@contextmanager
def timed_call(timeout: float, attempt: Attempt) -> Iterator[None]:
    """Time a call that the plugin itself makes, and hold it to a deadline. Its client must be built with `HOOKS`.

    The time-outs of httpx and httpx2 start again with every byte, so a very slow response would never hit one.
    """
    started = monotonic()
    token = _deadline.set(started + timeout)
    try:
        with unrecorded():
            yield
    finally:
        _deadline.reset(token)
        attempt.seconds = monotonic() - started


def transport_error(error: BaseException, where: str, timeout: float) -> TransientError:
    kinds = {kind.__name__ for kind in type(error).__mro__}
    if kinds & {"ConnectError", "ConnectTimeout"}:
        return TransientError(UNREACHABLE, f"{where}: {error}")
    if kinds & {"TimeoutException", "TimeoutError"}:
        return TransientError("timed out", f"{where} did not answer in {timeout:g} s. See --cricket-timeout.")
    return TransientError("connection lost", f"{where}: {type(error).__name__}")  # Its message may quote a header.


def _watch_connection(event: str, info: dict[str, Any]) -> None:
    if event.endswith(("connect_tcp.complete", "start_tls.complete")):
        stream = info["return_value"]
        stream.read, stream.write = partial(_before_deadline, stream.read), partial(_before_deadline, stream.write)


def _before_deadline(operation: Callable[[Any, float], Any], argument: Any, timeout: float | None = None) -> Any:
    if (left := _deadline.get() - monotonic()) <= 0:
        raise TimeoutError
    return operation(argument, left)


HOOKS: dict[str, list[Callable[..., Any]]] = {
    "request": [lambda request: request.extensions.update(trace=_watch_connection)]
}
