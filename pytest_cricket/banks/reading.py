"""A bank file as checked questions."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from pytest_cricket.banks.misreadings import warn_of_idle_columns, warn_of_split_numbers
from pytest_cricket.banks.names import BANK_FIELDS, CHECKS, INDEX, KNOWN, UNGRADED, needs_no_answer
from pytest_cricket.banks.own_columns import allow_for_own_columns
from pytest_cricket.banks.positions import resolve_positions
from pytest_cricket.banks.problems import Problem, Problems
from pytest_cricket.banks.records import Record, require_fields, scan_records
from pytest_cricket.banks.reshaping import Table, named_columns
from pytest_cricket.banks.rows import derived_id, to_question
from pytest_cricket.banks.shapes import reshape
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
    #: The columns, as the file spells them, from which each field was read.
    columns: Mapping[str, Sequence[str]] = field(default_factory=dict, repr=False, hash=False)
    #: The other tools' layouts that were recognised in it.
    shapes: tuple[str, ...] = ()


def read_bank(
    path: Path, *, redact: bool = False, columns: Mapping[str, str] | None = None, strict: bool = False
) -> Bank:
    """Read a bank, or raise a UsageError with all its problems. With `redact`, that quotes nothing from the bank.

    `columns` says which column holds a field. With `strict`, a bad pattern is a problem and not just a warning.
    """
    problems = Problems(path, redact=redact, strict=strict)
    named = named_columns(columns or {})
    table = Table(_with_shared_contexts(path, named.values(), problems))
    warn_of_split_numbers(table.records, problems)
    reshape(table, named, problems)
    _require_columns(table, problems)
    resolve_positions(table, problems)
    read = ((record.line, to_question(record, problems, foreign=bool(table.shapes))) for record in table.records)
    rows = [(line, question) for line, question in read if question]
    questions, lines = _identified(_without_repeats(rows, problems) if table.shapes else rows, problems)
    problems.raise_any()
    warn_of_idle_columns(table, problems)
    questions = allow_for_own_columns(questions, problems)
    questions = _spelled_alike(_spelled_alike(_with_numbered_tiers(questions), "tier"), "type")
    content = _content_hash(questions)
    return Bank(path.stem, path, questions, lines, content, problems.warnings, table.origins(), tuple(table.shapes))


def _require_columns(table: Table, problems: Problems) -> None:
    remedy = ", or say which it is with --cricket-column={field}=NAME"
    required = {"question": BANK_FIELDS["question"], "answer": (*BANK_FIELDS["answer"], *CHECKS, "unanswerable", INDEX)}
    if table.holders("question"):
        remedy += ". If the bank has no answers, put `meta.` before the name of each column of your own"
        if UNGRADED in table.values("kind") or (needs_no_answer(table.columns) and not table.shapes):
            del required["answer"]
    require_fields(table.records, required, problems, remedy)


def _with_shared_contexts(path: Path, names: Iterable[str], problems: Problems) -> list[Record]:
    """Equal contexts become one string as they are read, so that a long one is held once."""
    contexts: dict[str, str] = {}
    records = []
    for record in scan_records(path, problems, KNOWN.union(names)):
        for name in BANK_FIELDS["context"]:
            if isinstance(context := record.fields.get(name), str):
                context = context.strip()
                record.fields[name] = contexts.setdefault(context, context)
        records.append(record)
    return records


def _without_repeats(rows: list[tuple[int, Question]], problems: Problems) -> list[tuple[int, Question]]:
    """Published sets repeat a few questions, and whoever downloaded one should not have to edit it."""
    kept: dict[object, tuple[int, Question]] = {}
    for line, q in rows:
        key = (q.id, *q.question.split(), frozenset(q.options), q.context, q.sources, digest(*_setting(q)))
        if (first := kept.setdefault(key, (line, q))[1]) is not q:
            differs = (first.answers, first.checks) != (q.answers, q.checks)
            problems.warn(
                Problem("", f"repeats an earlier row{' with another answer' * differs}, and is left out."), line
            )
    return list(kept.values())


def _derived_ids(questions: Sequence[Question]) -> list[str | None]:
    """Only rows that would share an id get a further part, so that a new field moves no stored id."""
    ids = [None if question.id else derived_id(question.question) for question in questions]
    for telling in (_material, _setting):
        uses = Counter(ids)
        ids = [
            f"{id_}-{digest(*parts, length=6)}" if id_ and uses[id_] > 1 and (parts := telling(question)) else id_
            for id_, question in zip(ids, questions, strict=True)
        ]
    return ids


def _material(question: Question) -> tuple[object, ...]:
    return sorted(question.options), question.context, _sources(question)


def _setting(question: Question) -> tuple[object, ...]:
    return (question.inputs, question.history) if question.inputs or question.history else ()


def _sources(question: Question) -> str | None:
    """As a cell lists them, which is how stored ids and hashes know such a cell."""
    return " | ".join(question.sources) or None


def _identified(rows: list[tuple[int, Question]], problems: Problems) -> tuple[tuple[Question, ...], dict[str, int]]:
    questions = []
    lines: dict[str, int] = {}
    for (line, question), id_ in zip(rows, _derived_ids([question for _, question in rows]), strict=True):
        if id_:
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
                *(
                    q.id,
                    q.question,
                    q.kind,
                    q.answer,
                    q.options,
                    q.type,
                    q.tier,
                    _sources(q),
                    contexts[q.context or ""],
                ),
                [(fact.label, fact.value, fact.about, fact.aliases, fact.rivals, fact.core) for fact in q.facts],
                *(demands if any(demands := (q.checks, q.critical, _setting(q))) else ()),
            ]
            for q in sorted(questions, key=lambda question: question.id)
        ]
    )
