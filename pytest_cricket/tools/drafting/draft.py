"""A drafted bank, and writing it out for a person to review."""

import json
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from pytest_cricket.banks.problems import Problem
from pytest_cricket.banks.values import open_answer
from pytest_cricket.core.errors import UsageError
from pytest_cricket.core.text import digest, printable
from pytest_cricket.files import write_atomically
from pytest_cricket.reports.csv_report import safe_cell, spreadsheet

Row = dict[str, Any]
_SUFFIXES = (".yaml", ".yml", ".csv", ".jsonl")
_COLUMNS = (
    *("id", "question", "history", "answer", "kind", "unanswerable", "type", "source", "quote", "context"),
    *("times_asked", "review", "drafted_by"),
)


@dataclass
class Draft:
    rows: list[Row] = field(default_factory=list)
    #: Markdown by id, each opening with a heading.
    pages: dict[str, str] = field(default_factory=dict)
    #: What was left out, grouped by the reason.
    dropped: dict[str, list[str]] = field(default_factory=dict)
    #: What else the user should know.
    notes: list[str] = field(default_factory=list)

    def drop(self, reason: str, what: str) -> None:
        self.dropped.setdefault(reason, []).append(what)


def answer_fields(text: str, delimiter: str = ",") -> Row:
    """An answer, with its kind where a bank would otherwise take it for another."""
    try:
        kind, answer = open_answer(text, None, delimiter)
        if kind == "number" or open_answer(text, None, ",") == ("text", text):
            return {"answer": answer}
    except Problem:
        pass
    return {"answer": text, "kind": "text"}


def slug(text: str) -> str:
    """The text in a form that is safe in a file's name and in an id."""
    plain = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode().lower()
    return "-".join(re.findall("[a-z0-9]+", plain))[:60].rstrip("-") or digest(text, length=6)


def check_output(path: Path) -> None:
    if path.suffix.lower() not in _SUFFIXES:
        raise UsageError(f"The bank's name should end in one of {', '.join(_SUFFIXES)}, unlike {path}.")
    if path.exists():
        raise UsageError(f"{path} exists, and may hold your edits. Choose another name, or remove it.")


def write_bank(path: Path, rows: Sequence[Row], heading: str) -> None:
    names = [name for name in _COLUMNS if any(name in row for row in rows)]
    rows = [{name: row[name] for name in names if name in row} for row in rows]
    if path.suffix.lower() == ".csv":
        text = spreadsheet(names, [{name: _cell(name, value) for name, value in row.items()} for row in rows])
    elif path.suffix.lower() == ".jsonl":
        text = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
    else:
        items = (yaml.dump([row], Dumper=_Dumper, allow_unicode=True, sort_keys=False, width=120) for row in rows)
        text = "\n".join(["".join(f"# {line}\n" for line in printable(heading).splitlines()), *items])
    if not write_atomically(path, text, replace=False):
        check_output(path)


def _cell(name: str, value: Any) -> object:
    """Write an answer such as +44 as a JSON list, since a spreadsheet would take the bare text for a formula."""
    is_fragile = isinstance(value, str) and (safe_cell(value) != value or value.startswith("[") or "|" in value)
    if isinstance(value, list) or (is_fragile and name in ("answer", "source")):
        return json.dumps(value if isinstance(value, list) else [value], ensure_ascii=False).replace(";", "\\u003b")
    return "true" if value is True else value


class _Dumper(yaml.SafeDumper):
    def represent_text(self, text: str) -> yaml.ScalarNode:
        return self.represent_scalar("tag:yaml.org,2002:str", text, style="|" if "\n" in text else None)


_Dumper.add_representer(str, _Dumper.represent_text)
