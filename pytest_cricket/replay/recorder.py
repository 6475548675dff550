"""Recording and replaying the HTTP calls of a user's code, while that code really runs."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import urlsplit

from pytest_cricket.replay.cassettes import Cassettes
from pytest_cricket.replay.child_reports import read_report
from pytest_cricket.replay.exchange import Exchange
from pytest_cricket.replay.ledger import Ledger, current_ledger
from pytest_cricket.replay.matching import header_secrets
from pytest_cricket.replay.recording import Recording
from pytest_cricket.replay.sent import plain_headers
from pytest_cricket.replay.tapes import Tape, current_tape, on_tape


class Recorder(Recording):
    def __init__(self, cassettes: Cassettes, **settings: Any) -> None:
        super().__init__(cassettes, **settings)
        #: The tapes of imports, and of fixtures that outlive a test. What failed there spoils every case after it.
        self._setup: dict[object, Tape] = {}
        self._open: tuple[Tape, ...] = ()
        self._retired = False

    @contextmanager
    def tape(self, *, role: str | None = None, setup: object = None) -> Iterator[Tape]:
        """Record what the code inside does. `setup` is a name or a fixture's definition, if it outlives a test."""
        name = None if setup is None else str(getattr(setup, "argname", setup))
        tape, enclosing = Tape(Ledger() if name else current_ledger(), role, name), current_tape.get(None)
        with self.lock:
            self._open += (tape,)
            if name:
                self._setup[setup] = tape
        try:
            with on_tape(tape):
                yield tape
        finally:
            with self.lock:
                self._open = tuple(other for other in self._open if other is not tape)
            read_report(tape, self.setup_cassettes, self.setup_services)
            if not role:
                self.cassettes.secrets.read_environment()  # A fixture or an import may have loaded keys.
                if enclosing in self._open and enclosing:
                    enclosing.faults |= tape.faults

    def open_tapes(self) -> tuple[Tape, ...]:
        """The tapes that the calling code may belong to; none if it is not to be recorded."""
        tapes = self._open
        if self._retired:
            return ()
        try:
            own = current_tape.get()
        except LookupError:
            pass  # A thread that was there before the code began.
        else:
            if own is None or own in tapes or own.abandoned:
                return () if own is None else (own,)
        return tuple(tape for tape in tapes if tape.role) or tapes[-1:]

    def check_setup(self) -> None:
        """Raise what failed in imports, in lasting fixtures, and so far in the calling code."""
        own = current_tape.get(None)
        for tape in (*self._setup.values(), *([own] if own and own in self._open else ())):
            tape.check()

    def retire(self) -> None:
        """In a forked process, which has a recorder of its own."""
        self._retired = True

    def scrub(self, text: str) -> str:
        """For anything that leaves the run, since a reply or a traceback may quote a key."""
        return self.cassettes.secrets.scrub(text)

    def is_live(self, host: str, port: int | None) -> bool:
        return self.servers.is_live(host, port)

    def exchange(self, url: str, headers: Any) -> Exchange | None:
        """What to pass a call through, or None to leave it alone."""
        if not (tapes := self.open_tapes()):
            return None
        self.cassettes.secrets.learn(*header_secrets(plain_headers(headers)))
        for tape in tapes:
            tape.saw_calls = True
        return None if self.servers.is_left_alone(urlsplit(url)) else Exchange(self, tapes)
