"""Which piece of user code a call belongs to, and what that code has done so far."""

import itertools
import re
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, TypeVar
from urllib.parse import urlsplit

from pytest_cricket.core.records.result import Call
from pytest_cricket.core.text import digest
from pytest_cricket.replay.calls.ledger import Ledger, current_ledger, using
from pytest_cricket.replay.storage.codec import Request, Response

T = TypeVar("T")
#: Waits until a call may start. It is given the address of a call to a model, and None for any other call.
#: It returns a function, which must be called afterwards with the finished call, or with None if that failed.
Pace = Callable[[str | None], Callable[[Call | None], None]]
_ISSUED_ID = re.compile(rb'"(?:\w+_id|[a-z]+Id|id)"\s*:\s*"?([\w.:-]+)')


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


class RequestKeys:
    """Gives each request a key that depends on the requests before it.

    An app that sends one prompt twice gets two keys, and so replays both replies. A request that reads a conversation
    depends on what was posted to it, so a changed message makes that read a miss too.
    """

    def __init__(self) -> None:
        #: The keys of the requests that are answered or in flight.
        self.taken: set[str] = set()
        #: For each id that a server issued, such as a conversation's, the keys of the requests that wrote to it.
        self._writes: dict[str, set[str]] = {}

    def take(self, request: Request) -> str:
        history = sorted(key for part in _path_parts(request) for key in self._writes.get(part, ()))
        keys = (digest(request.key, history, turn) if history or turn else request.key for turn in itertools.count())
        key = next(key for key in keys if key not in self.taken)
        self.taken.add(key)
        return key

    def note(self, request: Request, response: Response) -> None:
        if request.method in ("GET", "HEAD"):
            return
        issued = (found.decode() for found in _ISSUED_ID.findall(response.body[:4096]))
        for changed in {*issued, *(self._writes.keys() & _path_parts(request))}:
            self._writes.setdefault(changed, set()).add(request.key)


@dataclass(eq=False)
class CallScope:
    """One piece of user code: an answer, a retrieval, a verdict, a fixture, a test or an import."""

    ledger: Ledger
    #: The code's role in its case, such as `app` or `judge`. It is None outside a case.
    role: str | None = None
    #: The name of the fixture or the import, where it outlives a test.
    setup: str | None = None
    pace: Pace | None = None
    #: The error of each failed request, by its key. They are kept because the app may swallow them.
    errors: dict[str, Exception] = field(default_factory=dict)
    clock: Clock = field(default_factory=Clock)
    keys: RequestKeys = field(default_factory=RequestKeys)
    legacy_keys: RequestKeys = field(default_factory=RequestKeys)
    saw_calls: bool = False
    #: The file in which child processes report what they did.
    children: str | None = None
    #: The other threads that are working for it now.
    threads: list[threading.Thread] = field(default_factory=list)
    abandoned: bool = False
    on_abandon: list[Callable[[], object]] = field(default_factory=list)
    on_close: list[Callable[[], object]] = field(default_factory=list)

    @property
    def grades(self) -> bool:
        """Whether the code grades a reply. If so, its time and cost are not the app's, and it has no trials."""
        return self.role in ("judge", "scorer")

    def check(self) -> None:
        for error in list(self.errors.values()):
            raise error

    def abandon(self) -> None:
        """Give up on code that has timed out. It may make no more calls, and must not hold up the exit."""
        self.abandoned = True
        for undo in list(self.on_abandon):
            undo()
        # Python joins every executor's threads at exit, even daemons, and has no public way to let one go.
        joined = getattr(sys.modules.get("concurrent.futures.thread"), "_threads_queues", {})
        for thread in list(self.threads):
            joined.pop(thread, None)


#: It is None where calls are not to be recorded.
current_scope: ContextVar[CallScope | None] = ContextVar("cricket_scope")
_job: ContextVar[object] = ContextVar("cricket_job", default=None)


@contextmanager
def in_scope(scope: CallScope | None) -> Iterator[None]:
    token = current_scope.set(scope)
    try:
        yield
    finally:
        current_scope.reset(token)


def unrecorded() -> AbstractContextManager[None]:
    """Leave the calls of the code inside alone, as for the plugin's own calls, which keep their own cassettes."""
    return in_scope(None)


def bind_to_scope(work: Callable[..., T]) -> Callable[..., T]:
    """Wrap `work` so that its calls belong to the calling code, even when another thread runs it."""
    if not (scope := current_scope.get(None)):
        return work
    ledger = current_ledger()

    def run(*arguments: Any, **options: Any) -> T:
        scope.threads.append(thread := threading.current_thread())
        _job.set(object())
        try:
            with in_scope(scope), using(ledger):
                return work(*arguments, **options)
        finally:
            scope.threads.remove(thread)

    return run


def current_task_id() -> object:
    """Identify the running asyncio task, or else the piece of work that this thread was given."""
    with suppress(KeyError, AttributeError, RuntimeError):
        return sys.modules["asyncio"].current_task()
    return _job.get()


def _path_parts(request: Request) -> list[str]:
    return urlsplit(request.uri).path.split("/")
