"""A bank file as checked questions."""

import hashlib
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from pytest_cricket.banks.names import BANK_FIELDS
from pytest_cricket.banks.problems import Problem, Problems
from pytest_cricket.banks.records import Record, require_fields, scan_records
from pytest_cricket.banks.rows import REQUIRED, derived_id, to_question
from pytest_cricket.core.question import Question
from pytest_cricket.core.text import digest


@dataclass(frozen=True, slots=True)
class Bank:
    name: str
    path: Path
    questions: tuple[Question, ...] = field(repr=False)
    #: The line on which each question starts, by id.
    lines: dict[str, int] = field(repr=False, hash=False)
    #: Of everything that is asked and graded. The file's format, the order of its rows and `meta` do not count.
    hash: str
    #: What was read in a way that its author may not have meant. Each names the file.
    warnings: tuple[str, ...] = ()


def read_bank(path: Path, *, redact: bool = False, columns: Mapping[str, str] | None = None) -> Bank:
    """Read a bank, or raise a UsageError with all its problems. With `redact`, that quotes nothing from the bank."""
    problems = Problems(path, redact=redact)
    records = _with_shared_contexts(path, problems)
    require_fields(records, {name: BANK_FIELDS[name] for name in REQUIRED}, problems)
    rows = [(record.line, question) for record in records if (question := to_question(record, problems))]
    questions, lines = _identified(rows, problems)
    problems.raise_any()
    questions = _spelled_alike(_spelled_alike(_with_numbered_tiers(questions), "tier"), "type")
    return Bank(path.stem, path, questions, lines, _content_hash(questions), tuple(problems.warnings))


def _with_shared_contexts(path: Path, problems: Problems) -> list[Record]:
    """Equal contexts become one string as they are read, so that a long one is held once."""
    contexts: dict[str, str] = {}
    records = []
    for record in scan_records(path, problems):
        for name in BANK_FIELDS["context"]:
            if isinstance(context := record.fields.get(name), str):
                context = context.strip()
                record.fields[name] = contexts.setdefault(context, context)
        records.append(record)
    return records


def _identified(rows: list[tuple[int, Question]], problems: Problems) -> tuple[tuple[Question, ...], dict[str, int]]:
    derived = [None if question.id else derived_id(question.question) for _, question in rows]
    uses = Counter(derived)
    questions = []
    lines: dict[str, int] = {}
    for (line, question), id_ in zip(rows, derived, strict=True):
        if id_:
            if uses[id_] > 1:
                id_ += "-" + digest(sorted(question.options), question.context, question.source, length=6)
            question = replace(question, id=id_)
        if (first := lines.get(question.id)) is None:
            lines[question.id] = line
            questions.append(question)
        elif id_:
            problems.add(Problem("question", f"repeats line {first}. Remove one, or give each an `id`."), line)
        else:
            problems.add(Problem("id", f"{{}} is also on line {first}. Give each row its own.", question.id), line)
    return tuple(questions), lines


def _with_numbered_tiers(questions: tuple[Question, ...]) -> tuple[Question, ...]:
    """Stored ids and samples know `3` and `Tier 3` as T3, in a bank whose tiers all lie from 3 to 6."""
    tiers = {question.tier for question in questions if question.tier}
    short = {tier: "T" + tier.upper().removeprefix("TIER").removeprefix("T").strip() for tier in tiers}
    return _relabelled(questions, "tier", short) if {*short.values()} <= {"T3", "T4", "T5", "T6"} else questions


def _spelled_alike(questions: tuple[Question, ...], group: str) -> tuple[Question, ...]:
    """A stray `Billing` joins `billing`, or a gate on that group would pass it over. The commoner spelling wins."""
    uses = Counter(label for question in questions if (label := getattr(question, group)))
    usual = {label.casefold(): label for label in sorted(uses, key=lambda label: (uses[label], label))}
    return _relabelled(questions, group, {label: usual[label.casefold()] for label in uses})


def _relabelled(questions: tuple[Question, ...], group: str, labels: dict[str, str]) -> tuple[Question, ...]:
    changes: dict[str, Any] = {old: {group: new} for old, new in labels.items() if new != old}
    return tuple(replace(q, **changes[old]) if (old := getattr(q, group)) in changes else q for q in questions)


def _content_hash(questions: Sequence[Question]) -> str:
    contexts = {
        text: hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()
        for text in {question.context or "" for question in questions}
    }
    return digest(
        [
            [
                *(q.id, q.question, q.kind, q.answer, q.options, q.type, q.tier, q.source, contexts[q.context or ""]),
                [(fact.label, fact.value, fact.about, fact.aliases, fact.rivals, fact.core) for fact in q.facts],
            ]
            for q in sorted(questions, key=lambda question: question.id)
        ]
    )
