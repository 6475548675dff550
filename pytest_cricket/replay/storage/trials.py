"""Storing a later trial as its difference from the first, so that a request is stored once.

Trials finish in any order and in any process, so each is written whole, and packed when the run ends.
"""

import base64
import contextlib
import json
import os
import shutil
import tempfile
import zlib
from pathlib import Path
from typing import Any

from pytest_cricket.core.errors import UsageError
from pytest_cricket.core.text import digest
from pytest_cricket.files import write_atomically
from pytest_cricket.replay.storage.codec import first_trial, read_name


def pack(whole: bytes, first: bytes) -> str:
    """The response and facts of a trial, compressed with those of its first trial as the dictionary."""
    base = _answer(json.loads(first))
    packer = zlib.compressobj(9, wbits=-15, zdict=base)
    packed = packer.compress(_answer(json.loads(whole))) + packer.flush()
    return json.dumps({"of": digest(base.decode(), length=8), "zlib": base64.b64encode(packed).decode()}) + "\n"


def unpack(stored: bytes, first: bytes | None) -> bytes | None:
    """The whole cassette, or None if the first trial that it was packed with has gone. Raises ValueError if damaged."""
    packed = json.loads(stored)
    if not first:
        return None
    try:
        cassette = json.loads(first)
        base = _answer(cassette)
        if packed["of"] != digest(base.decode(), length=8):
            return None
        answer = zlib.decompressobj(-15, zdict=base).decompress(base64.b64decode(packed["zlib"]))
    except (LookupError, TypeError, zlib.error) as error:
        raise ValueError(error) from None
    cassette["metadata"], cassette["interactions"][0]["response"] = json.loads(answer)
    return json.dumps(cassette).encode()


def _answer(cassette: Any) -> bytes:
    """It is written anew, so that a formatter or a checkout with other line ends does not change it."""
    return json.dumps([cassette["metadata"], cassette["interactions"][0]["response"]], sort_keys=True).encode()


class Journal:
    """What the processes of one run recorded, kept in a temporary folder until the run ends."""

    def __init__(self, run_id: str) -> None:
        self._folder = Path(tempfile.gettempdir(), f"cricket-{run_id}")

    def note(self, name: str, whole: str, *, written: bool) -> None:
        """`written` is False if the file was left as it was, because it held the same answer."""
        with contextlib.suppress(OSError):  # The trial is then not packed.
            self._folder.mkdir(mode=0o700, exist_ok=True)
            (self._folder / digest(name)).write_text(json.dumps([name, written, whole]))

    def settle(self, root: Path, *, drop_older_trials: bool) -> None:
        """Pack the later trials. With `drop_older_trials`, remove those that were not asked again with their first."""
        entries = []
        for path in self._folder.glob("*"):
            with contextlib.suppress(ValueError):  # A process was killed while it wrote this entry.
                entries.append(json.loads(path.read_text()))
        shutil.rmtree(self._folder, ignore_errors=True)
        changed = {_case(name) for name, written, _ in entries if written and name == first_trial(name)}
        for name, written, whole in entries:
            # A trial that gave the same answer must still follow a first trial that did not.
            if name != first_trial(name) and (written or _case(name) in changed):
                with contextlib.suppress(OSError, ValueError, LookupError, TypeError):  # It has no first trial.
                    whole = pack(whole.encode(), (root / first_trial(name)).read_bytes())
                with contextlib.suppress(UsageError):  # The file that is there is intact.
                    write_atomically(root / name, whole)
        if drop_older_trials:
            _drop_trials_not_in({name for name, _, _ in entries}, root)


def _drop_trials_not_in(asked: set[str], root: Path) -> None:
    """They may come from an older model, and a first trial that gave the same answer again would not show it."""
    cases = {_case(name) for name in asked if name == first_trial(name)}
    for folder in set(map(os.path.dirname, asked)):
        names = {f"{folder}/{path.name}" for path in (root / folder).glob("*.json")}
        for name in names - asked:
            if first_trial(name) in asked or (first_trial(name) not in names and _case(name) in cases):
                (root / name).unlink(missing_ok=True)


def _case(name: str) -> str:
    """What a call's trials have in common. An app's later requests follow from its earlier replies, and so differ."""
    named = read_name(os.path.basename(name))
    return named.owner if named and named.owner else first_trial(name)
