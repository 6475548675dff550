"""The cases of a run as CSV that is safe to open in a spreadsheet."""

import csv
import io
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields

from pytest_cricket.core.measuring.measures import cost
from pytest_cricket.core.records.result import Result, attempts
from pytest_cricket.core.records.run import Run
from pytest_cricket.core.text import printable
from pytest_cricket.reports.cases import Case, cases_of, value

#: Users' spreadsheets refer to these by position, so they keep their order.
_FIRST_COLUMNS = (
    *("bank", "id", "model", "context", "outcome", "tier", "type", "question", "expected", "given", "reply"),
    *("reason", "error", "partial", "source", "retrieved", "rank", "cited", "live", "cost", "seconds", "rerun"),
    *("trial", "recheck", "critical", "unanswerable", "options", "sources", "inputs", "history", "checks"),
    *("tool_calls", "reasoning", "latency", "first_piece_seconds", "replayed_services", "unseen"),
    *("change", "baseline_reply", "score_notes"),
)
#: Fields of a result that are hashes, or that other columns or rows stand for.
_LEFT_OUT = (
    *("kind", "fingerprint", "answer_hash", "grading_hash", "retrieval_only", "graded", "votes", "closeness"),
    *("context_text", "citations", "calls", "question_details", "passage_hashes", "scores", "regraded", "trials"),
    *("renamed", "model_call", "experiments"),
)
COLUMNS = (*_FIRST_COLUMNS, *(each.name for each in fields(Result) if each.name not in (*_FIRST_COLUMNS, *_LEFT_OUT)))
_STRUCTURES = ("inputs", "history", "checks")
# Excel holds 32,767 UTF-16 units in a cell and spills the rest into new ones. A character takes up to two.
_LONGEST_CELL = 16_000
_SIGNS = "=+\\-@\uff1d\uff0b\uff0d\uff20"
_FORMULA = re.compile(rf"\s*[{_SIGNS}]|\t")
_NEGATIVE_NUMBER = re.compile(r"-[0-9]+(\.[0-9]+)?")
# Where the list separator is not a comma, a spreadsheet ignores our quotes and starts a new cell here.
_INNER_FORMULA = re.compile(rf'(?<=[;\t\n])(?="*[{_SIGNS}])')


def safe_cell(text: str) -> str:
    """Text that a spreadsheet shows and never evaluates."""
    text = _INNER_FORMULA.sub(" ", printable(text.replace("\r\n", "\n")))
    if len(text) > _LONGEST_CELL:
        text = f"{text[:_LONGEST_CELL]} [{len(text) - _LONGEST_CELL:,} more characters]"
    return f"'{text}" if _FORMULA.match(text) and not _NEGATIVE_NUMBER.fullmatch(text) else text


def spreadsheet(columns: Sequence[str], rows: Iterable[Mapping[str, object]]) -> str:
    """CSV with every text cell made safe. Excel needs the leading byte order mark to read it as UTF-8."""
    out = io.StringIO()
    writer = csv.DictWriter(out, columns)
    writer.writeheader()
    for row in rows:
        writer.writerow({name: safe_cell(cell) if isinstance(cell, str) else cell for name, cell in row.items()})
    return "\ufeff" + out.getvalue()


def render_csv(run: Run) -> str:
    """One row for each time that a case was asked. An empty cell means not measured, or not known."""
    cases = cases_of(run).values()
    scores = sorted({name for case in cases for trial in attempts(case.result) for name in trial.scores})
    rows = (_row(case, trial) for case in cases for trial in attempts(case.result))
    return spreadsheet([*COLUMNS, *map(_score_column, scores)], rows)


def _score_column(name: str) -> str:
    return safe_cell(f"score:{name}")


def _row(case: Case, result: Result) -> dict[str, object]:
    lists = ("expected", "retrieved", "options", "sources", "replayed_services")
    derived: dict[str, object] = {name: " | ".join(getattr(result, name) or ()) for name in lists}
    derived |= {name: value(given) if (given := getattr(result, name)) else None for name in _STRUCTURES}
    derived |= {
        "cited": " | ".join(result.citations.cited) if result.citations else None,
        "live": any(call.live for call in result.calls) if result.calls else None,
        "cost": _total([cost(result.calls)]),
        "seconds": _total([call.seconds for call in result.calls]),
        "latency": result.seconds,
        "tool_calls": None if result.tool_calls is None else value(result.tool_calls),
        "change": " | ".join(filter(None, [*case.changes, case.standing, case.edit])),
        "baseline_reply": case.earlier and case.earlier.reply,
        "score_notes": " | ".join(f"{name}: {note}" for name, notes in result.score_notes.items() for note in notes),
    }
    row = {name: derived[name] if name in derived else getattr(result, name) for name in COLUMNS}
    return row | {_score_column(name): score for name, score in result.scores.items()}


def _total(parts: list[float | None]) -> float | None:
    known = [part for part in parts if part is not None]
    return round(sum(known), 9) if known and len(known) == len(parts) else None
