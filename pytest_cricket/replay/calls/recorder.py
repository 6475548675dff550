"""The state of one run's recording: its cassettes and settings, and which user code is being recorded right now."""

import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from pytest_cricket.replay.calls.ledger import Ledger, Route, current_ledger
from pytest_cricket.replay.calls.scopes import CallScope, Pace, current_scope, in_scope
from pytest_cricket.replay.calls.servers import Servers
from pytest_cricket.replay.storage.cassettes import Cassettes

#: Given a call's address, request body, response body and response headers, it returns a Struct of the call's usage.
Meter = Callable[[str, bytes, bytes, Mapping[str, list[str]]], Any]


class Recorder:
    def __init__(
        self,
        cassettes: Cassettes,
        *,
        live_hosts: Sequence[str] = (),
        replay_hosts: Sequence[str] = (),
        ignored_fields: Sequence[str] = (),
        secret_variables: Sequence[str] = (),
        provider_variables: Sequence[str] = (),
        meter: Meter | None = None,
    ) -> None:
        cassettes.secrets.declare(secret_variables)
        self.cassettes = cassettes
        self.servers = Servers(live_hosts, replay_hosts)
        self.ignored_fields = ignored_fields
        self.provider_variables = provider_variables
        self.meter = meter
        #: The rate limit and budget for calls whose scope has none of its own.
        self.pace: Pace | None = None
        self.lock = threading.Lock()
        #: The cassettes that no result names: those of imports, fixtures, tests and batches of embeddings.
        self.setup_cassettes: set[str] = set()
        #: The services that were replayed for imports, fixtures and tests.
        self.setup_services: set[str] = set()
        #: How the app reached each model, by `Completion.address`, so that an experiment can reach it too.
        self.routes: dict[str, Route] = {}
        #: The scopes of imports and of fixtures that outlive a test. A failure there is the error of every later case.
        self._setup: dict[object, CallScope] = {}
        self._open: tuple[CallScope, ...] = ()
        #: A forked process sets this on the recorder that it inherited, which then records nothing more.
        self.disabled = False

    @contextmanager
    def recording(self, *, role: str | None = None, setup: object = None) -> Iterator[CallScope]:
        """Record the calls of the code inside. Code that outlives a test gives its name or fixture as `setup`."""
        name = None if setup is None else str(getattr(setup, "argname", setup))
        scope, enclosing = CallScope(Ledger() if name else current_ledger(), role, name), current_scope.get(None)
        with self.lock:
            self._open += (scope,)
            if name:
                self._setup[setup] = scope
        try:
            with in_scope(scope):
                yield scope
        finally:
            with self.lock:
                self._open = tuple(other for other in self._open if other is not scope)
            for callback in scope.on_close:
                callback()
            if not role:
                self.cassettes.secrets.read_environment()  # A fixture or an import may have loaded keys.
                if enclosing and enclosing in self._open:
                    enclosing.errors |= scope.errors

    def open_scopes(self) -> tuple[CallScope, ...]:
        """The scopes that the calling code may belong to. There are none if its calls are not to be recorded."""
        scopes = self._open
        if self.disabled:
            return ()
        try:
            own = current_scope.get()
        except LookupError:
            pass  # This thread started outside any scope, so it may be working for any of the open ones.
        else:
            if own is None or own in scopes or own.abandoned:
                return () if own is None else (own,)
        return tuple(scope for scope in scopes if scope.role) or scopes[-1:]

    def check_setup(self) -> None:
        """Raise the first failed call of an import, of a fixture that outlives a test, or of the calling code."""
        own = current_scope.get(None)
        for scope in (*self._setup.values(), *([own] if own and own in self._open else ())):
            scope.check()

    def scrub(self, text: str) -> str:
        """Hide secrets in text that leaves the run, since a reply or a traceback may quote a key."""
        return self.cassettes.secrets.scrub(text)
