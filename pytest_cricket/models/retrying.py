"""Making one HTTP call succeed: a deadline, retries with backoff, and a turn from the pacer for each attempt."""

import random
from collections.abc import Callable, Mapping
from time import sleep, time
from typing import TypeVar

from msgspec import Struct

from pytest_cricket.core.errors import CaseError, RunStopped, UsageError
from pytest_cricket.models.pacing import Lane, Pacing, Spent

T = TypeVar("T")
UNREACHABLE = "cannot connect"
_FIRST_WAIT = 0.5
_LONGEST_WAIT = 30
_LONGEST_RETRY_AFTER = 300
# Its own generator, because plugins such as pytest-randomly seed the global one alike in every worker.
_jitter = random.Random()


class Transient(CaseError):
    """A failure that another attempt may cure."""

    def __init__(self, cause: str, detail: str = "", *, throttles: bool = False, retry_after: float | None = None):
        super().__init__(cause, detail)
        #: It says that too much is being asked at once, so it holds back the model's other calls as well.
        self.throttles = throttles
        self.retry_after = retry_after


class Bill(Struct):
    """An attempt writes its cost here as soon as it is known, since a reply can be billed and yet unusable."""

    cost: float | None = None


class Retrier(Struct, frozen=True):
    pacer: Pacing
    lane: Lane
    retries: int

    def call(self, attempt: Callable[[Bill], T], estimate: float = 0) -> T:
        failures = 0
        while True:
            release, bill, throttled = self.pacer.enter(self.lane, estimate), Bill(), None
            try:
                return attempt(bill)
            except (UsageError, RunStopped) as fatal:
                self.pacer.stop(fatal)
                raise
            except Transient as fault:
                failures += 1
                throttled = self._throttle(fault)
                if failures > self.retries:
                    tries = f" (tried {failures} times)" if failures > 1 else ""
                    raise CaseError(fault.cause, fault.detail + tries) from None
                wait = _wait(fault, failures)
            finally:
                release(Spent(bill.cost, throttled))
            sleep(wait)

    def _throttle(self, fault: Transient) -> float | None:
        if (fault.retry_after or 0) > _LONGEST_RETRY_AFTER:
            stop = RunStopped(f"{self.lane.name} asks for a wait of {fault.retry_after:.0f} s. Run again after that.")
            self.pacer.stop(stop)
            raise stop
        return (fault.retry_after or 0) if fault.throttles else None


def _wait(fault: Transient, failures: int) -> float:
    if fault.retry_after is not None:
        return fault.retry_after + _jitter.uniform(0, 0.05 * failures)
    doublings = failures if fault.throttles else failures - 1
    return min(_LONGEST_WAIT, _FIRST_WAIT * 2.0**doublings) * _jitter.uniform(0.5, 1)


def retry_after(headers: Mapping[str, str]) -> float | None:
    from email.utils import parsedate_to_datetime

    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        value = headers.get(name, "").strip()
        if value.replace(".", "", 1).isdecimal():
            return float(value) * unit
    try:
        return max(0, parsedate_to_datetime(headers.get("retry-after", "")).timestamp() - time())
    except ValueError:
        return None
