"""Reading a bank file as checked questions."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from pytest_cricket.banks.formats.records import Record, require_fields, scan_records
from pytest_cricket.banks.layouts.known import apply_layouts
from pytest_cricket.banks.layouts.positions import resolve_positions
from pytest_cricket.banks.layouts.table import FromColumns, Row, Table, move_named_columns, named_columns
from pytest_cricket.banks.likely_mistakes import warn_of_misread_cells, warn_of_unused_columns
from pytest_cricket.banks.names import (
    ANSWER_INDEX,
    BANK_FIELDS,
    CHECKS,
    KNOWN_NAMES,
    OTHER_NAMES,
    UNGRADED,
    needs_no_answer,
)
from pytest_cricket.banks.problems import Problem, Problems
from pytest_cricket.banks.rows.own_columns import allow_for_own_columns
from pytest_cricket.banks.rows.questions import derived_id, to_question
from pytest_cricket.banks.values import read_sources
from pytest_cricket.core.records.question import Question
from pytest_cricket.core.text import digest


@dataclass(frozen=True, slots=True)
class Bank:
    name: str
    path: Path
    questions: tuple[Question, ...] = field(repr=False)
    #: The line on which each question starts, by id.
    lines: dict[str, int] = field(repr=False, hash=False)
    #: It covers everything that is asked and graded, and not the file's format, the order of its rows or `meta`.
    hash: str
    #: What was read in a way that its author may not have meant. Each names the file.
    warnings: tuple[str, ...] = ()
    #: The columns, as the file spells them, from which each field was read.
    columns: Mapping[str, Sequence[str]] = field(default_factory=dict, repr=False, hash=False)
    #: The other tools' layouts that were recognised in it.
    layouts: tuple[str, ...] = ()


def read_bank(
    path: Path, *, redact: bool = False, columns: Mapping[str, str] | None = None, strict: bool = False
) -> Bank:
    """Read a bank, or raise a UsageError with all its problems. With `redact`, that quotes nothing from the bank.

    `columns` says which column holds a field. With `strict`, a bad pattern is a problem and not just a warning.
    """
    problems = Problems(path, redact=redact, strict=strict)
    named = named_columns(columns or {})
    table = Table(_read_records(path, named.values(), problems))
    warn_of_misread_cells(table.records, problems)
    move_named_columns(table, named, problems)
    # A refusal lists the columns that --column can name, and layouts rename them.
    first_rows = [dict(record.fields) for record in table.records[:100]]
    apply_layouts(table, problems)
    _require_columns(table, first_rows, problems)
    resolve_positions(table, problems)
    read = ((record.line, to_question(record, problems, foreign=bool(table.layouts))) for record in table.records)
    rows = [(line, question) for line, question in read if question]
    questions, lines = _assign_ids(_without_repeats(rows, problems) if table.layouts else rows, problems)
    problems.raise_any()
    questions = _with_uniform_labels(allow_for_own_columns(questions, problems))
    content = _content_hash(questions)
    questions = _with_expected_sources(questions, table, problems)
    warn_of_unused_columns(table, problems)
    return Bank(path.stem, path, questions, lines, content, problems.warnings, table.origins(), tuple(table.layouts))


def _require_columns(table: Table, first_rows: Sequence[Row], problems: Problems) -> None:
    remedy = ", or say which it is, as in --cricket-column={field}={{}} (for `validate`, --column)"
    answers = (*BANK_FIELDS["answer"], *CHECKS, "unanswerable", ANSWER_INDEX)
    required = {"question": BANK_FIELDS["question"], "answer": answers}
    if table.columns_for("question"):
        remedy += ". If the bank has no answers, put `meta.` before the name of each column of your own"
        if UNGRADED in table.values("kind") or (needs_no_answer(table.columns) and not table.layouts):
            del required["answer"]
    require_fields(table.records, required, problems, remedy, first_rows)


def _with_expected_sources(questions: tuple[Question, ...], table: Table, problems: Problems) -> tuple[Question, ...]:
    """Read a column such as `expected_source`. It stays in `meta`, and out of the ids and hash that reports store."""
    column = next(filter(table.has, OTHER_NAMES["source"]), None)
    if not column or table.has("source"):
        return questions
    try:
        found = [read_sources(question.meta.get(column), bool(table.records[0].delimiter)) for question in questions]
    except Problem:
        return questions  # It holds no ids, and so gets the warning of a column that has no effect.
    table.move({"source": FromColumns((column,))}, problems)
    pairs = zip(questions, found, strict=True)
    return tuple(replace(q, source=ids[0], other_sources=ids[1:]) if ids else q for q, ids in pairs)


def _read_records(path: Path, names: Iterable[str], problems: Problems) -> list[Record]:
    """Read the file's records. Equal contexts share one string, so that a long one is in memory only once."""
    contexts: dict[str, str] = {}
    records = []
    for record in scan_records(path, problems, KNOWN_NAMES.union(names, *OTHER_NAMES.values())):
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
        key = (q.id, *q.question.split(), frozenset(q.options), q.context, q.sources, digest(*_app_inputs(q)))
        if (first := kept.setdefault(key, (line, q))[1]) is not q:
            differs = (first.answers, first.checks) != (q.answers, q.checks)
            message = f"repeats an earlier row{' with another answer' * differs}, and is left out."
            problems.warn(Problem("", message), line)
    return list(kept.values())


def _derived_ids(questions: Sequence[Question]) -> list[str | None]:
    """An id for each row that has none. A suffix is added only where rows would share one, so stored ids stay."""
    ids = [None if question.id else derived_id(question.question) for question in questions]
    for describe in (_options_and_pages, _app_inputs):
        uses = Counter(ids)
        ids = [
            f"{id_}-{digest(*parts, length=6)}" if id_ and uses[id_] > 1 and (parts := describe(question)) else id_
            for id_, question in zip(ids, questions, strict=True)
        ]
    return ids


def _options_and_pages(question: Question) -> tuple[object, ...]:
    return sorted(question.options), question.context, _sources(question)


def _app_inputs(question: Question) -> tuple[object, ...]:
    return (question.inputs, question.history) if question.inputs or question.history else ()


def _sources(question: Question) -> str | None:
    """The sources joined as in a table's cell, which is the form that stored ids and hashes were made from."""
    return " | ".join(question.sources) or None


def _assign_ids(rows: list[tuple[int, Question]], problems: Problems) -> tuple[tuple[Question, ...], dict[str, int]]:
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


def _with_uniform_labels(questions: tuple[Question, ...]) -> tuple[Question, ...]:
    """Spell each tier and type in one way, or a gate on `billing` would miss the rows that say `Billing`."""
    tiers = [question.tier for question in questions if question.tier]
    numbered = {tier: "T" + tier.upper().removeprefix("TIER").removeprefix("T").strip() for tier in set(tiers)}
    # Stored ids and samples have `3` and `Tier 3` as T3, in a bank whose tiers all lie from 3 to 6.
    tier_of = numbered if {*numbered.values()} <= {"T3", "T4", "T5", "T6"} else _commonest_spellings(tiers)
    type_of = _commonest_spellings(question.type for question in questions if question.type)
    if all(old == new for old, new in [*tier_of.items(), *type_of.items()]):
        return questions
    return tuple(replace(q, tier=q.tier and tier_of[q.tier], type=q.type and type_of[q.type]) for q in questions)


def _commonest_spellings(labels: Iterable[str]) -> dict[str, str]:
    uses = Counter(labels)
    commonest = {label.casefold(): label for label in sorted(uses, key=lambda label: (uses[label], label))}
    return {label: commonest[label.casefold()] for label in uses}


def _content_hash(questions: Sequence[Question]) -> str:
    """Stored reports hold this hash, so a field is added to it only for the rows that use that field."""
    contexts = {question.context or "" for question in questions}
    hashes = {text: hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest() for text in contexts}
    rows = []
    for q in sorted(questions, key=lambda question: question.id):
        basics = (q.id, q.question, q.kind, q.answer, q.options, q.type, q.tier, _sources(q), hashes[q.context or ""])
        facts = [(fact.label, fact.value, fact.about, fact.aliases, fact.rivals, fact.core) for fact in q.facts]
        extras = (q.checks, q.critical, _app_inputs(q))
        rows.append([*basics, facts, *(extras if any(extras) else ())])
    return digest(rows)
