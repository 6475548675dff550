"""Recording and replaying the HTTP calls of a user's code, while that code really runs."""

import os
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from fnmatch import fnmatch
from types import TracebackType
from typing import Any
from urllib.parse import urlsplit

from pytest_cricket.core.errors import CaseError, RunStopped, UsageError
from pytest_cricket.core.result import Call
from pytest_cricket.replay import released as secrets
from pytest_cricket.replay.cassettes import Cassettes, Request, Response
from pytest_cricket.replay.ledger import Ledger, current_ledger
from pytest_cricket.replay.matching import APP_FOLDER, disguised_failure, stored_request, stored_response
from pytest_cricket.replay.tapes import Tape, current_tape, on_tape

APP_CALL_FAILED = "a call made by the app failed"
# Other client errors are answers that an app may rely on, such as "no such collection".
_FAULTS = (401, 402, 403, 408, 429)


class Recorder:
    def __init__(
        self,
        cassettes: Cassettes,
        *,
        live_hosts: Sequence[str] = (),
        replay_hosts: Sequence[str] = (),
        meter: Callable[..., Any] | None = None,
        ignored_fields: Sequence[str] = (),
        secret_variables: Sequence[str] = (),
        provider_variables: Sequence[str] = (),
    ) -> None:
        self.cassettes = cassettes
        self.live_hosts = live_hosts
        self.replay_hosts = replay_hosts
        self.meter = meter
        self.setup_cassettes: set[str] = set()
        self.setup_services: set[str] = set()
        cassettes.secrets.declare(secret_variables)
        self.ignored_fields = ignored_fields
        self.secret_variables = secret_variables
        self.provider_variables = provider_variables
        #: Called before each live call; it may wait.
        self.pace: Callable[[], None] = lambda: None
        self.lock = threading.Lock()
        #: Credentials that servers have handed out during this run.
        self.issued: frozenset[str] = frozenset()
        #: The tapes of imports, and of fixtures that outlive a test. What failed there spoils every case after it.
        self.groundwork: dict[object, Tape] = {}
        self._open: tuple[Tape, ...] = ()

    @contextmanager
    def tape(self, groundwork: object = None, *, setup: object = None) -> Iterator[Tape]:
        groundwork = groundwork or setup
        tape = Tape(current_ledger())
        with self.lock:
            self._open += (tape,)
            if groundwork is not None:
                self.groundwork[groundwork] = tape
        try:
            with on_tape(tape):
                yield tape
        finally:
            with self.lock:
                self._open = tuple(other for other in self._open if other is not tape)

    def check_setup(self) -> None:
        """Raise what failed in imports and fixtures."""
        for tape in (*self.groundwork.values(), *self.open_tapes()):
            tape.check()

    def suspects(self) -> tuple[Tape, ...]:
        return self.open_tapes()

    def open_tapes(self) -> tuple[Tape, ...]:
        """The tapes that the calling code may belong to; none if it is not to be recorded."""
        tapes = self._open
        try:
            own = current_tape.get()
        except LookupError:
            pass  # A thread that was there before the code began.
        else:
            if own is None or own in tapes:
                return () if own is None else (own,)
        return tuple(tape for tape in tapes if tape.ledger.bank) or tapes[-1:]

    def scrub(self, text: str) -> str:
        """For a traceback or a message, which may quote a key."""
        return self.cassettes.secrets.scrub(text)

    def is_live(self, host: str, port: int | None) -> bool:
        return any(fnmatch(name, pattern.lower()) for pattern in self.live_hosts for name in (host, f"{host}:{port}"))

    def exchange(self, url: str) -> "Exchange | None":
        """What to pass a call through, or None to leave it alone."""
        parts = urlsplit(url)
        port = parts.port or (443 if parts.scheme == "https" else 80)
        tapes = self.suspects()
        return Exchange(self, tapes) if tapes and not self.is_live(parts.hostname or "", port) else None


class Exchange:
    """One call. To vcrpy's stubs it looks like a cassette; leaving its `with` block stores the outcome."""

    write_protected = False

    def __init__(self, recorder: Recorder, tapes: Sequence[Tape]) -> None:
        self._recorder = recorder
        self._cassettes = recorder.cassettes
        self._tapes = tapes
        #: With several cases in flight, a stray thread's own tape cannot be known.
        self._own = tapes[0] if len(tapes) == 1 else Tape(Ledger())
        self._succeeded = False
        self._request: Request | None = None
        self._recorded: Response | None = None
        self._received: dict[str, Any] | None = None
        #: Another thread recorded the same request first. The caller must play that reply, since it is the one kept.
        self.superseded = False

    def can_play_response_for(self, sent: Any) -> bool:
        if self._request is None:
            self._look_up(sent)
        return self._recorded is not None

    def play_response(self, _sent: object) -> dict[str, Any]:
        assert self._recorded
        response = self._recorded
        status = {"code": response.status, "message": response.reason}
        return {"status": status, "headers": dict(response.headers), "body": {"string": response.body}}

    def filter_request(self, sent: object) -> object:
        return sent

    def append(self, _sent: object, received: dict[str, Any]) -> None:
        self._received = received  # Of a chain of redirects that the client follows itself, the last.

    def __enter__(self) -> "Exchange":
        return self

    def __exit__(self, _type: object, error: BaseException | None, _trace: TracebackType | None) -> None:
        if self._request is None or self._succeeded:
            return
        try:
            if self._received is not None:
                with self._blaming():
                    self._keep(self._request, self._received)
            elif error and not isinstance(error, CaseError | UsageError | RunStopped):
                self._blame(self._failed(self._request, type(error).__name__))
        finally:
            if not self._succeeded:
                self._own.taken.discard(self._content)  # A retry takes the same turn.

    def _look_up(self, sent: Any) -> None:
        recorder = self._recorder
        variables = secrets.secret_variables(recorder.secret_variables)
        in_headers = secrets.header_secrets(sent.headers)
        self._secrets = {*variables.values(), *in_headers, *recorder.issued}
        request = stored_request(sent, self._secrets, recorder.ignored_fields)
        with recorder.lock:
            self._content = self._own.take_turn(request)
        # Two cases that each open a conversation send the same request, and must not share the reply.
        self._request = request = replace(request, key=self._content, owner=self._own.ledger.owner)
        with self._blaming():
            if self._play(request):
                return
            self._keys = secrets.carried(variables, in_headers, f"{sent.uri} {sent.body_bytes!r}")
            missing = [name for name in self._keys if not secrets.real_key(name)]
            offline = missing or self._cassettes.mode == "none"
            # What an app does once, on first use, was recorded for whichever case came first that time.
            if (offline or not request.owner) and any(map(self._play, self._cassettes.of_other_owners(request))):
                return
            if offline:
                miss = self._cassettes.miss(request, " and ".join(missing))
                raise CaseError(miss.cause, f"The app called {request.method} {request.uri}. {miss.detail}")
            self._cassettes.prepare(APP_FOLDER)
            recorder.pace()
        self._started = time.monotonic()

    def _play(self, request: Request) -> bool:
        self._recorded = self._cassettes.play(request)
        if self._recorded:
            self._answered(request, self._recorded, live=False)
        return self._recorded is not None

    def _keep(self, request: Request, received: dict[str, Any]) -> None:
        # Only a call that surely belongs to a case names its bank, and only such a call is ever pruned.
        ledger = self._own.ledger
        facts = {"seconds": round(time.monotonic() - self._started, 3), "bank": ledger.bank, "for": ledger.model}
        response, issued = stored_response(received, self._secrets, facts)
        with self._recorder.lock:
            self._recorder.issued |= issued
        if response.status >= 500 or response.status in _FAULTS:
            self._blame(self._failed(request, f"HTTP {response.status}"))
        elif fault := disguised_failure(request, response):
            self._blame(self._failed(request, fault))
        elif response.status < 400:
            if self._cassettes.mode != "off":
                # A client may be built, and so need its key, without ever being called.
                built = filter(os.environ.get, self._recorder.provider_variables)
                secrets.remember_variables(self._cassettes.root, [*self._keys, *built])
            kept = self._cassettes.keep(request, response)
            if kept.body != response.body:
                self._recorded, self.superseded = kept, True
            self._answered(request, kept, live=True)

    def _answered(self, request: Request, response: Response, *, live: bool) -> None:
        name = None if self._cassettes.mode == "off" else request.name
        call = Call(role="app", live=live, seconds=response.facts.get("seconds"), cassette=name)
        self._succeeded = True
        with self._recorder.lock:
            self._tapes[-1].ledger.calls.append(call)
            self._own.note(request, response)
            for tape in self._tapes:
                tape.faults.pop(self._content, None)

    def _failed(self, request: Request, how: str) -> CaseError:
        return CaseError(APP_CALL_FAILED, f"{request.method} {request.uri}: {how}, and no retry of it succeeded.")

    def _blame(self, fault: Exception) -> None:
        for tape in self._tapes:
            tape.faults[self._content] = fault

    @contextmanager
    def _blaming(self) -> Iterator[None]:
        try:
            yield
        except (CaseError, UsageError, RunStopped) as fault:
            self._blame(fault)
            raise
