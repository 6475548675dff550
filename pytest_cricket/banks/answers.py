"""Answer files: replies that were made elsewhere, and matching each to its question."""

import json
import unicodedata
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from pytest_cricket.banks.formats.records import Record, require_fields, scan_records
from pytest_cricket.banks.names import BANK_FIELDS, REPLY_NAMES
from pytest_cricket.banks.problems import Problem, Problems
from pytest_cricket.banks.rows.extra_fields import read_calls, read_extra_fields
from pytest_cricket.banks.values import as_label, as_list, as_text, is_blank, is_empty_cell, read_sources
from pytest_cricket.core.errors import CaseError
from pytest_cricket.core.records.messages import Passage, Reply
from pytest_cricket.core.records.question import Question, ToolCall
from pytest_cricket.core.text import digest

_MODES = ("raw", "bank", "retrieval", "search", "app")
_QUESTION = (*BANK_FIELDS["question"], "user_input", "problem")
_CALLS = ("tool_calls", "tools_called")


class _Row(NamedTuple):
    line: int
    mode: str | None
    id: str | None
    text: str | None
    source: str | None
    #: A digest of its `inputs` and `history`, if it has either.
    inputs: str | None
    #: None where the cell was left empty.
    reply: Reply | None


class Answers:
    """The replies in one file."""

    def __init__(self, path: Path, rows: list[_Row], warnings: tuple[str, ...]) -> None:
        self._path = path
        self.warnings = warnings
        #: The context modes that the rows name, in the file's order.
        self.modes = tuple(dict.fromkeys(row.mode for row in rows if row.mode))
        self._by_id = {(row.mode, row.id): row for row in rows if row.id}
        self._by_text: dict[tuple[str | None, str | None], list[_Row]] = {}
        for row in rows:
            self._by_text.setdefault((row.mode, row.text), []).append(row)

    def find(self, question: Question, mode: str) -> Reply | None:
        """The reply with the question's id, or else its text. A CaseError where rows with different replies fit."""
        named = mode if self.modes else None
        text = _comparable(question.question)
        same_text = self._by_text.get((named, text), [])
        inputs = _inputs_digest(question.inputs, question.history)
        if any(row.inputs for row in same_text) and (inputs or not all(row.inputs for row in same_text)):
            same_text = [row for row in same_text if row.inputs == inputs]
        if row := self._by_id.get((named, question.id)):
            # Check the text too, since row numbers that serve as ids change when either file is sorted.
            return row.reply if row.text in (None, text) else self._only_reply([row, *same_text])
        same_source = [row for row in same_text if row.source == question.source]
        # A row with an id and a source of its own belongs to another question with the same wording.
        return self._only_reply(
            same_source or [row for row in same_text if not (row.id and row.source and question.source)]
        )

    def _only_reply(self, rows: list[_Row]) -> Reply | None:
        if other := next((row for row in rows if row.reply != rows[0].reply), None):
            raise CaseError(
                "ambiguous answers file",
                f"lines {rows[0].line} and {other.line} of {self._path} both fit this question, and they differ. "
                "Give each row the id that its question has in the bank.",
            )
        return rows[0].reply if rows else None


def read_answers(path: Path, *, redact: bool = False) -> Answers:
    """Read an answers file, or raise a UsageError with all its problems."""
    problems = Problems(path, redact=redact)
    records = list(scan_records(path, problems))
    require_fields(
        records,
        {"reply": (*REPLY_NAMES, "actual_output", *_CALLS), "question": _QUESTION + BANK_FIELDS["id"]},
        problems,
    )
    rows = []
    for record in records:
        try:
            rows.append(_row(record, problems))
        except Problem as problem:
            problems.add(problem, record.line)
    _check_consistent(rows, problems)
    problems.raise_any()
    return Answers(path, rows, problems.warnings)


def _check_consistent(rows: list[_Row], problems: Problems) -> None:
    with_mode = next((row for row in rows if row.mode), None)
    seen: dict[tuple[str | None, ...], _Row] = {}
    for row in rows:
        first = seen.setdefault((row.mode, row.id) if row.id else (row.mode, row.text, row.source, row.inputs), row)
        if with_mode and not row.mode:
            advice = f"Use {', '.join(_MODES)} or file:PATH."
            problems.add(Problem("context", f"names no mode, though line {with_mode.line} does. {advice}"), row.line)
        elif first.reply != row.reply:
            advice = "Keep one, or tell them apart by `id` or `context`."
            problems.add(Problem("reply", f"line {first.line} has another reply to this question. {advice}"), row.line)


def _row(record: Record, problems: Problems) -> _Row:
    fields = record.fields
    id_, text, source = (_first(fields, names) for names in (BANK_FIELDS["id"], _QUESTION, ("source",)))
    if id_ is None and text is None:
        raise Problem("question", "is missing, and so is `id`. Fill one in, or remove the row.")
    asked = {name: value for name, value in fields.items() if name.partition(".")[0] in ("inputs", "history")}
    extras = read_extra_fields(record._replace(fields=asked), True, problems)
    is_list = isinstance(source, list) and all(isinstance(each, str) for each in source)
    sources = read_sources(source, bool(record.delimiter)) if is_list or not isinstance(source, list | dict) else ()
    return _Row(
        record.line,
        _mode(fields.get("context")) or _mode(fields.get("mode")),
        None if id_ is None else as_label("id", id_),
        # A log may keep the whole list of messages as its `prompt`, and still join on id.
        None if text is None or (id_ is not None and isinstance(text, list | dict)) else _comparable(text),
        sources[0] if sources else None,
        _inputs_digest(extras.get("inputs", {}), extras.get("history", ())),
        _reply(fields, _calls(record, problems)),
    )


def _inputs_digest(inputs: object, history: object) -> str | None:
    return digest(inputs, history) if inputs or history else None


def _calls(record: Record, problems: Problems) -> tuple[ToolCall, ...] | None:
    """An empty value means that no tool was called; no column means that the file does not say."""
    if not (names := [name for name in _CALLS if name in record.fields]):
        return None
    try:
        return () if (listed := _first(record.fields, names)) is None else read_calls(names[0], listed)
    except Problem as problem:
        problems.warn(problem, record.line)
        return None


def _first(fields: dict[str, Any], names: Iterable[str]) -> Any:
    return next((value for name in names if not is_empty_cell(value := fields.get(name))), None)


def _comparable(text: Any) -> str:
    return " ".join(unicodedata.normalize("NFC", as_text("question", text)).split())


def _mode(value: Any) -> str | None:
    """The context mode that a cell names, if any. Other tools keep a passage or a label in such a column."""
    if not isinstance(value, str):
        return None
    word = value.strip()
    if word.startswith("file:") and not word.startswith("file://") and "\n" not in word:
        return word
    return word.lower() if word.lower() in _MODES else None


def _reply(fields: dict[str, Any], calls: tuple[ToolCall, ...] | None) -> Reply | None:
    texts = {
        name: json.dumps(value, ensure_ascii=False) if isinstance(value, list | dict) else as_text(name, value)
        for name in (REPLY_NAMES if fields.keys() & REPLY_NAMES else ("actual_output",))
        if not is_blank(value := fields.get(name))
    }
    if len(set(texts.values())) > 1:
        raise Problem("reply", f"`{'` and `'.join(texts)}` disagree. Keep one, or rename the other.")
    if not texts and not calls:
        return None
    return Reply(next(iter(texts.values()), ""), _sources(fields), tool_calls=calls)


def _sources(fields: dict[str, Any]) -> tuple[str | Passage, ...] | None:
    """An empty cell means that nothing was retrieved, which counts against recall; no column means not measured."""
    names = [name for name in ("sources", "citations") if name in fields]
    if not names:
        return None
    listed = _first(fields, names)
    return () if listed is None else tuple(map(_source, as_list(listed)))


def _source(value: Any) -> str | Passage:
    if not isinstance(value, dict):
        return as_label("sources", value)
    if (id_ := _first(value, ("id", "source", "url"))) is None:
        raise Problem("sources", "each should be a page id, a URL, or a mapping with an `id` and perhaps a `text`.")
    return Passage(as_text("sources", value.get("text") or ""), as_label("sources", id_))
