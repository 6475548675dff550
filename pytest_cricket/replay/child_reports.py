"""What a child process did for a tape. It goes through a file, since the user's code owns every other channel."""

import contextlib
import json
import os
from dataclasses import asdict
from pathlib import Path

from pytest_cricket.core.errors import CaseError, RunStopped, UsageError
from pytest_cricket.core.result import Call
from pytest_cricket.core.text import parse_json
from pytest_cricket.replay.tapes import Tape

_FAULTS: dict[str, type[Exception]] = {kind.__name__: kind for kind in (CaseError, RunStopped, UsageError)}


def open_report(tape: Tape) -> str:
    import tempfile

    if tape.children is None:
        handle, tape.children = tempfile.mkstemp(prefix="cricket-")
        os.close(handle)
    return tape.children


def add_to_report(path: str, tape: Tape, cassettes: set[str], services: set[str]) -> None:
    if not (tape.saw_calls or tape.faults):
        return
    faults = {
        key: ["CaseError", fault.cause, fault.detail]
        if isinstance(fault, CaseError)
        else [type(fault).__name__, str(fault)]
        for key, fault in tape.faults.items()
    }
    line = {
        "faults": faults,
        "calls": [asdict(call) for call in tape.ledger.calls],
        "seconds": tape.clock.replayed,
        "services": [*tape.ledger.replayed_services, *services],
        "cassettes": list(cassettes),
    }
    with contextlib.suppress(OSError):  # The tape has ended.
        handle = os.open(path, os.O_WRONLY | os.O_APPEND)
        try:
            os.write(handle, f"{json.dumps(line)}\n".encode())
        finally:
            os.close(handle)


def read_report(tape: Tape, cassettes: set[str], services: set[str]) -> None:
    if tape.children is None:
        return
    path = Path(tape.children)
    for line in filter(None, map(parse_json, path.read_bytes().splitlines())):
        tape.saw_calls = True
        tape.faults |= {key: _FAULTS[kind](*words) for key, (kind, *words) in line["faults"].items()}
        tape.ledger.calls += (Call(**call) for call in line["calls"])
        tape.clock.add_replayed(line["seconds"], line["seconds"])
        (tape.ledger.replayed_services if tape.role else services).update(line["services"])
        cassettes.update(line["cassettes"])
    with contextlib.suppress(OSError):
        path.unlink()
