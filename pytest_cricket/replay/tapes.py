"""Which stretch of user code a call belongs to, and what that code has done so far."""

import itertools
import re
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, TypeVar
from urllib.parse import urlsplit

from pytest_cricket.core.result import Call
from pytest_cricket.core.text import digest
from pytest_cricket.replay.clock import Clock
from pytest_cricket.replay.codec import Request, Response
from pytest_cricket.replay.ledger import Ledger, current_ledger, using

T = TypeVar("T")
#: Waits until a call may start, given its address if it is paid for. What it returns is told how the call ended.
Pace = Callable[[str | None], Callable[[Call | None], None]]
_ISSUED_ID = re.compile(rb'"(?:\w+_id|[a-z]+Id|id)"\s*:\s*"?([\w.:-]+)')


class Turns:
    """Gives a request its key in its place among others.

    An app may sample one prompt twice, and gets both replies back. And what a conversation holds depends on what
    was posted to it, so a changed message makes reading it a miss too.
    """

    def __init__(self) -> None:
        #: The requests that are answered or in flight.
        self.taken: set[str] = set()
        #: The requests that have changed each thing that a server made, such as a conversation, by its id.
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
class Tape:
    """One stretch of user code: an answer, a retrieval, a verdict, a fixture, a test or an import."""

    ledger: Ledger
    #: What the code is to its case, such as `app` or `judge`. None outside a case.
    role: str | None = None
    #: The name of the fixture or the import, where it outlives a test.
    setup: str | None = None
    pace: Pace | None = None
    #: What went wrong, by request. An app that swallows these must not turn them into a score.
    faults: dict[str, Exception] = field(default_factory=dict)
    clock: Clock = field(default_factory=Clock)
    turns: Turns = field(default_factory=Turns)
    released_turns: Turns = field(default_factory=Turns)
    saw_calls: bool = False
    #: The file in which child processes report what they did.
    children: str | None = None
    #: The other threads that are working for it now.
    threads: list[threading.Thread] = field(default_factory=list)
    abandoned: bool = False
    on_abandon: list[Callable[[], object]] = field(default_factory=list)

    @property
    def grades(self) -> bool:
        """Its time and cost are not the app's, and it has no trials."""
        return self.role in ("judge", "scorer")

    def check(self) -> None:
        for fault in list(self.faults.values()):
            raise fault

    def abandon(self) -> None:
        """Its time is up. What is still running may make no more calls, and must not hold up the exit."""
        self.abandoned = True
        for undo in list(self.on_abandon):
            undo()
        # Python joins every executor's threads at exit, even daemons, and has no public way to let one go.
        joined = getattr(sys.modules.get("concurrent.futures.thread"), "_threads_queues", {})
        for thread in list(self.threads):
            joined.pop(thread, None)


#: None while the plugin makes a call of its own.
current_tape: ContextVar[Tape | None] = ContextVar("cricket_tape")
_job: ContextVar[object] = ContextVar("cricket_job", default=None)


@contextmanager
def on_tape(tape: Tape | None) -> Iterator[None]:
    token = current_tape.set(tape)
    try:
        yield
    finally:
        current_tape.reset(token)


def unrecorded() -> AbstractContextManager[None]:
    """For the plugin's own calls, which keep their own cassettes."""
    return on_tape(None)


def on_this_tape(work: Callable[..., T]) -> Callable[..., T]:
    """`work`, for another thread to run on behalf of the calling code."""
    if not (tape := current_tape.get(None)):
        return work
    ledger = current_ledger()

    def run(*arguments: Any, **options: Any) -> T:
        tape.threads.append(thread := threading.current_thread())
        _job.set(object())
        try:
            with on_tape(tape), using(ledger):
                return work(*arguments, **options)
        finally:
            tape.threads.remove(thread)

    return run


def current_strand() -> object:
    """The running task, or else the piece of work that this thread was given."""
    with suppress(KeyError, AttributeError, RuntimeError):
        return sys.modules["asyncio"].current_task()
    return _job.get()


def _path_parts(request: Request) -> list[str]:
    return urlsplit(request.uri).path.split("/")
