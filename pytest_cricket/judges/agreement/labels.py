"""Files of labelled replies: reading them, and drawing one from a run for a person to fill in."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from pytest_cricket.banks.formats.records import Record, require_fields, scan_records
from pytest_cricket.banks.names import BANK_FIELDS, REPLY_NAMES
from pytest_cricket.banks.problems import Problem, Problems
from pytest_cricket.banks.rows.questions import to_question
from pytest_cricket.banks.values import as_label, as_text, is_blank, unpacked
from pytest_cricket.core.records.question import Question
from pytest_cricket.core.records.result import Result
from pytest_cricket.core.text import digest

T = TypeVar("T")
#: Questions by id and wording, either of which may be None.
_Index = dict[tuple[str | None, str | None], Question]

DRAWN_COLUMNS = ("question", "expected", "reply", "label", "bank", "id", "tier", "kind", "exact")
_REPLY = (*REPLY_NAMES, "model_answer", "prediction")
_LABEL = ("label", "human_label", "human", "correct", "correct?", "acceptable", "acceptable?", "verdict")
_RIGHT = ("correct", "right", "yes", "y", "true", "1", "pass", "partial")
_WRONG = ("wrong", "incorrect", "no", "n", "false", "0", "fail", "declined", "abstained")


@dataclass(frozen=True, slots=True)
class Labelled:
    question: Question
    reply: str
    correct: bool
    #: A file and line, or a question's id.
    origin: str
    #: For a reply that was built from a bank, what was done to the expected answer.
    change: str | None = None


@dataclass(frozen=True, slots=True)
class Labels:
    rows: list[Labelled]
    #: The lines whose label is still empty.
    unlabelled: list[int]


def read_labels(path: Path, bank_for: Callable[[str | None], Sequence[Question]]) -> Labels:
    """`bank_for` gives the questions to look a row up in, from the name in its `bank` column if it has one."""
    problems = Problems(path)
    records = list(scan_records(path, problems))
    fields = {"question": BANK_FIELDS["question"] + BANK_FIELDS["id"], "reply": _REPLY, "label": _LABEL}
    require_fields(records, fields, problems)
    if len(columns := [name for name in _LABEL if any(name in record.fields for record in records)]) > 1:
        # One of them may be a judge's own verdict, and measuring against that would inflate its agreement.
        problems.add(Problem("label", "could be any of {}. Keep the one that people wrote.", columns))
        problems.raise_any()
    indexes: dict[str | None, _Index] = {}
    labels = Labels([], [])
    for record in records:
        try:
            row = _with_exact_cells(record)
            if (correct := _is_right(row.fields)) is None:
                labels.unlabelled.append(row.line)
                continue
            if (bank := _text(row.fields, ("bank",))) not in indexes:
                indexes[bank] = _index(bank_for(bank))
            reply = _first(row.fields, _REPLY) or ""
            if question := _question(row, indexes[bank], problems):
                labels.rows.append(Labelled(question, reply, correct, f"{path}:{row.line}"))
        except Problem as problem:
            problems.add(problem, record.line)
    if len(labels.unlabelled) == len(records):
        problems.add(Problem("label", "is empty in every row. Write correct or wrong beside each reply."))
    problems.raise_any()
    return labels


def _with_exact_cells(record: Record) -> Record:
    if is_blank(exact := record.fields.get("exact")):
        return record
    if not isinstance(cells := unpacked(exact), dict):
        raise Problem("exact", "is no longer the JSON that was drawn. Restore the cell, or empty it.")
    return record._replace(fields={**record.fields, **cells})


def _first(fields: dict[str, Any], names: Sequence[str]) -> str | None:
    value = next((fields[name] for name in names if not is_blank(fields.get(name))), None)
    return value if value is None or isinstance(value, str) else as_text(names[0], value)


def _text(fields: dict[str, Any], names: Sequence[str]) -> str | None:
    return None if (value := _first(fields, names)) is None else as_label(names[0], value)


def _is_right(fields: dict[str, Any]) -> bool | None:
    if (label := _text(fields, _LABEL)) is None:
        return None
    word = label.lower()
    if word not in _RIGHT + _WRONG:
        advice = "Write correct or wrong (or yes or no, true or false, 1 or 0)."
        raise Problem("label", f"{{}} is not a label. {advice}", label)
    return word in _RIGHT


def _comparable(text: str | None) -> str | None:
    return text and " ".join(text.casefold().split()).rstrip("? ")


def _index(bank: Sequence[Question]) -> _Index:
    """Questions by id and wording, and by either alone where it is unique."""
    index: dict[tuple[str | None, str | None], list[Question]] = {}
    for question in (each for each in bank if each.answers or each.unanswerable):
        text = _comparable(question.question)
        for key in ((question.id, text), (question.id, None), (None, text)):
            index.setdefault(key, []).append(question)
    return {key: same[0] for key, same in index.items() if len({question.answers for question in same}) == 1}


def _question(row: Record, index: _Index, problems: Problems) -> Question | None:
    """The bank's question if it is there, since that has the options and key facts, and else the row's own."""
    id_, text = _text(row.fields, BANK_FIELDS["id"]), _comparable(_first(row.fields, BANK_FIELDS["question"]))
    if question := index.get((id_, text)) or index.get((None, text)):
        return question
    if all(is_blank(row.fields.get(name)) for name in BANK_FIELDS["answer"]):
        advice = "Its question is not in the bank either." if index else "Fill it in, or name a bank with --bank."
        raise Problem("expected", f"is missing. {advice}")
    own = {name: value for name, value in row.fields.items() if name not in (*_REPLY, *_LABEL, "exact")}
    if own.get("kind") == "choice" and not any(name in own for name in BANK_FIELDS["options"]):
        raise Problem("options", "are only in the bank that this row came from. Name it with --bank.")
    return to_question(row._replace(fields=own), problems)


def drawn_row(result: Result, guard: Callable[[str], str]) -> dict[str, str]:
    """A case to label, without the judge's verdict. `exact` keeps what `guard` or a spreadsheet would alter."""
    expected = result.expected[0] if len(result.expected) == 1 else json.dumps(result.expected, ensure_ascii=False)
    cells = {"question": result.question or "", "expected": expected, "reply": result.reply or ""}
    cells |= {"bank": result.bank, "id": result.id}
    altered = {name: text for name, text in cells.items() if guard(text) != text or _spreadsheet_alters(text)}
    exact = json.dumps(altered).replace(";", "\\u003b") if altered else ""
    return {**cells, "tier": result.tier or "", "kind": result.kind, "exact": exact}


def _spreadsheet_alters(text: str) -> bool:
    """A spreadsheet reads `007`, `144/8`, `May 5` and `true` as values, and saves them its own way."""
    value = sum(map(str.isalpha, text)) <= 9 and any(map(str.isdigit, text))
    return value or text != text.strip() or text.lower() in ("true", "false")


def sampled(items: Sequence[T], size: int | None, seed: int, key: Callable[[T], object]) -> list[T]:
    """A uniform sample, in the items' order. A larger sample contains a smaller one, so they share cassettes."""
    chosen = sorted(range(len(items)), key=lambda at: digest(seed, key(items[at])))[:size]
    return [items[at] for at in sorted(chosen)]
