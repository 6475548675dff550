"""Entering one call of user code in its case's ledger: its tokens, its cost, its time, and whether it was tested."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from msgspec.structs import asdict

from pytest_cricket.core.result import Call
from pytest_cricket.replay.codec import Response
from pytest_cricket.replay.recording import Recording
from pytest_cricket.replay.sent import Sent
from pytest_cricket.replay.servers import Server
from pytest_cricket.replay.tapes import Tape

_USAGE = ("input_tokens", "output_tokens", "cached_tokens", "cost", "version")


@dataclass
class Account:
    recording: Recording
    sent: Sent
    server: Server
    #: The tapes that the call may belong to, and the one that it is recorded for.
    tapes: Sequence[Tape]
    tape: Tape

    def facts(self, response: Response, started: float, ended: float) -> dict[str, Any]:
        """What to store with a live call. Only one that names its bank or its fixture is ever pruned."""
        tape = self.tape
        return {
            "seconds": round(ended - started, 3),
            "share": round(tape.clock.share(started, ended), 3),
            "bank": tape.ledger.bank,
            "for": tape.ledger.model,
            **({"setup": tape.setup} if tape.setup else {}),
            **({"stateful": True} if self.server.stateful else {}),
            **self.usage(response),
        }

    def usage(self, response: Response) -> Mapping[str, Any]:
        """The usage, unless the facts have it. Earlier releases did not always store it, so a replay may read it."""
        meter = self.recording.meter
        if not (meter and self.server.model) or response.facts.get("input_tokens"):
            return {}
        return asdict(meter(self.sent.url, self.sent.body, response.body, response.headers))

    def call(self, facts: Mapping[str, Any], cassette: str | None = None, *, live: bool) -> Call:
        usage = {name: facts.get(name) for name in _USAGE}
        role: Any = "judge" if self.tape.grades else "app"
        unmetered = self.server.billed and usage["input_tokens"] is None and usage["cost"] != 0
        return Call(role=role, live=live, seconds=facts.get("seconds"), cassette=cassette, unmetered=unmetered, **usage)

    def enter(self, facts: Mapping[str, Any], cassette: str | None, *, live: bool) -> None:
        recording, tape, seconds = self.recording, self.tape, facts.get("seconds") or 0
        with recording.lock:
            self.tapes[-1].ledger.calls.append(self.call(facts, cassette, live=live))
            if cassette and not self.tapes[-1].role:
                recording.setup_cassettes.add(cassette)
            if live:
                return
            tape.clock.add_replayed(seconds, facts.get("share", seconds))
            for each in self.tapes if self.server.doubtful else ():
                (each.ledger.replayed_services if each.role else recording.setup_services).add(self.server.name)
