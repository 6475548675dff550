"""The history file: JSON Lines that only ever grow at the end.

A line is an entry, or a set of questions that entries name by its hash. No line depends on its place, so two
branches' histories merge by keeping the lines of both.
"""

import json
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from pytest_cricket.core.errors import UsageError
from pytest_cricket.core.records.result import RAW
from pytest_cricket.core.text import digest
from pytest_cricket.files import read_text, write_atomically
from pytest_cricket.tools.leaderboard.entries import LETTERS, NOT_ASKED, Entry, QuestionKey

SCHEMA = 1
_CONFLICT = ("<<<<<<<", "|||||||", "=======", ">>>>>>>")
_ENTRY = TypeAdapter(Entry)
_QUESTIONS = TypeAdapter(tuple[QuestionKey, ...])


class History:
    """The entries of one file, which need not exist yet."""

    def __init__(self, path: Path) -> None:
        self.path = path
        text = read_text(path) if path.exists() else ""
        self._lines = text.rstrip("\n").split("\n") if text else []
        self._sets: dict[str, tuple[QuestionKey, ...]] = {}
        self._entries: dict[str, Entry] = {}
        records = [(number, self._parse(number, line)) for number, line in enumerate(self._lines, 1) if line.strip()]
        for number, record in sorted(records, key=lambda numbered: "entry" in numbered[1]):
            try:
                self._load(record)
            except ValidationError as error:
                first = error.errors()[0]
                raise self._damaged(number, f"{'.'.join(map(str, first['loc']))}: {first['msg']}") from error
            except ValueError as error:
                raise self._damaged(number, str(error)) from error

    @property
    def entries(self) -> list[Entry]:
        return list(self._entries.values())

    def add(self, entries: Iterable[Entry]) -> list[Entry]:
        """Append the entries that are new, all or none, and return them."""
        new = []
        for entry in entries:
            if entry.key not in self._entries:
                self._append(entry)
                new.append(entry)
        if new:
            write_atomically(self.path, (f"{line}\n" for line in self._lines))
        return new

    def _append(self, entry: Entry) -> None:
        name = digest(entry.questions) if entry.questions else None
        if name and name not in self._sets:
            self._sets[name] = entry.questions
            self._lines.append(_line(set=name, questions=entry.questions))
        self._entries[entry.key] = entry
        self._lines.append(_line(entry=_ENTRY.dump_python(entry, mode="json", exclude={"questions"}), set=name))

    def _parse(self, number: int, line: str) -> dict[str, Any]:
        if line.startswith(_CONFLICT):
            raise UsageError(
                f"{self.path}:{number}: a merge conflict is unresolved. "
                "Delete the marker lines and keep the lines of both sides; their order does not matter."
            )
        try:
            record = json.loads(line)
        except (ValueError, RecursionError) as error:
            raise self._damaged(number, "it is not JSON") from error
        if not isinstance(record, dict) or not isinstance(record.get("schema"), int):
            raise self._damaged(number, "it has no schema number")
        if record["schema"] != SCHEMA:
            raise UsageError(
                f"{self.path}:{number}: this line has schema {record['schema']}, and this release reads {SCHEMA}. "
                "Upgrade pytest-cricket."
            )
        return record

    def _load(self, record: dict[str, Any]) -> None:
        name = str(record.get("set"))
        if "entry" not in record:
            if "questions" not in record:
                raise ValueError("it holds neither an entry nor questions")
            self._sets[name] = _QUESTIONS.validate_python(record["questions"])
            if digest(self._sets[name]) != name:
                raise ValueError("its questions do not match their hash")
            return
        entry = replace(_ENTRY.validate_python(record["entry"]), questions=self._sets.get(name, ()))
        _check(entry, name)
        self._entries.setdefault(entry.key, entry)

    def _damaged(self, number: int, cause: str) -> UsageError:
        return UsageError(
            f"{self.path}:{number}: not a line of a leaderboard history: {cause}. "
            "Restore the line from git, or delete it. The file was not changed."
        )


def _line(**fields: object) -> str:
    return json.dumps({"schema": SCHEMA, **fields}, separators=(",", ":"))


def _check(entry: Entry, name: str) -> None:
    if entry.date.tzinfo is None:
        raise ValueError("its date has no time zone")
    if entry.failure:
        return
    if not entry.questions:
        raise ValueError(f"its set of questions, {name}, is not in the file")
    for mode, letters in (each for trial in entry.trials for each in trial.items()):
        if len(letters) != len(entry.questions) or not set(letters) <= {*LETTERS.values(), NOT_ASKED}:
            raise ValueError(f"the outcomes of {mode} do not fit its {len(entry.questions)} questions")
    if not any(letters.strip(NOT_ASKED) for mode, letters in entry.outcomes.items() if mode != RAW):
        raise ValueError("it has neither a grounded pass nor a failure")
