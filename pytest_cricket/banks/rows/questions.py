"""One row of a bank as a question."""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from pytest_cricket.banks import values
from pytest_cricket.banks.formats.records import Record
from pytest_cricket.banks.names import CHECKS, FIELD_OF, UNGRADED, needs_no_answer
from pytest_cricket.banks.problems import Problem, Problems
from pytest_cricket.banks.rows import choices
from pytest_cricket.banks.rows.extra_fields import read_extra_fields
from pytest_cricket.banks.values import as_label, as_text, is_blank, is_null_word
from pytest_cricket.core.records.question import Kind, Question
from pytest_cricket.core.text import digest, printable, suggestion

_REQUIRED = ("question", "answer")
_KINDS = ("choice", "number", "text", "json", UNGRADED)
_FIGURE = re.compile(r"[0-9]+(?:[.,][0-9]+)*(?:[eE][-+]?[0-9]+)?")
_LOOKS_LIKE_SEVERAL = re.compile(r"[|\n]|^[^\s,;]+(?:[,;] [^\s,;]+)+$")


def to_question(record: Record, problems: Problems, *, foreign: bool = False) -> Question | None:
    """The row's question, or None if it has problems, which are added. The id is empty if the row gives none.

    `foreign` says that the row came from another tool's layout, where a missing answer is one that was not understood.
    """
    given, unknown, faults = _split_fields(record.fields)
    fields = read_extra_fields(record, "answer" in given, problems)
    for name, value in given.items():
        try:
            if name == "source":
                fields |= _sources(value, record, problems)
            else:
                fields[name] = _READERS[name](value)
        except Problem as problem:
            faults.append(problem)
    if fields.get("kind") == "json" and record.fields.get("answer") == []:
        given["answer"] = fields["answer"] = []
    if "unanswerable" in fields:
        given.pop("answer", None)
        fields["kind"], fields["answer"] = "text", ()
    if "question" not in given:
        faults.append(Problem("question", "is missing. Fill it in, or remove the row."))
    if fault := _answer_fault(given, fields, may_be_ungraded=not foreign and needs_no_answer(record.fields)):
        faults.append(fault)
    if fields.get("kind") == UNGRADED:
        fields["kind"] = "text"
    labels, fields["options"] = fields.get("options", ({}, ()))
    if "answer" in given and not any(fault.field in ("kind", "options") for fault in faults):
        try:
            fields["kind"], fields["answer"] = _kind_and_answer(fields, labels, record.delimiter)
        except Problem as problem:
            faults.append(problem)
    for fault in faults:
        problems.add(fault, record.line)
    if faults:
        return None
    fields["meta"] = _split_name_lists({**unknown, **fields.get("meta", {})})
    question = Question(fields.pop("id", ""), **fields)
    if question.tolerance and not _holds_one_figure(question):
        problems.warn(Problem("tolerance", "has no effect, since the answer is not one figure."), record.line)
        return replace(question, tolerance=None)
    return question


def _answer_fault(given: dict[str, Any], fields: dict[str, Any], *, may_be_ungraded: bool) -> Problem | None:
    """A row needs an answer or a check, unless it is plain that it is meant to have neither."""
    kind, checked = fields.get("kind", "text"), fields.keys() & {*CHECKS, "unanswerable"}
    if kind == UNGRADED and (checked or given.keys() & {"answer", "options", "facts"}):
        return Problem("kind", "is ungraded, but the row has an answer, options, facts or a check. Remove one of them.")
    if "answer" in given or (checked and kind == "text"):
        return None
    if kind != UNGRADED and not may_be_ungraded:
        return Problem("answer", "is missing. Fill it in or, if the row is meant to have none, set `kind` to ungraded.")
    if fields.get("critical") and "source" not in fields:
        return Problem("critical", "needs something to check. Give the row an `answer`, a check or a `source`.")
    return None


def given_options(fields: dict[str, Any]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """A row's labels and options, from whichever columns hold them. Both are empty if they cannot be read."""
    try:
        return choices.listed_options(_split_fields(fields)[0].get("options", []))
    except Problem:
        return (), ()


def derived_id(text: str) -> str:
    """The first words of the question and a hash of all of them: readable, and independent of other rows."""
    words = unicodedata.normalize("NFC", text).split()
    plain = unicodedata.normalize("NFKD", " ".join(words).lower()).encode("ascii", "ignore").decode()
    slug = "-".join(re.findall(r"[a-z0-9]+", plain.replace("'", "")))
    if len(slug) > 48:
        slug = slug[:49].rpartition("-")[0]
    return f"{slug or 'q'}-{digest(words, length=8)}"


def _split_fields(fields: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any], list[Problem]]:
    """Split a row into the known fields, the columns for `meta`, and problems with columns that disagree."""
    given: dict[str, Any] = {}
    unknown: dict[str, Any] = {}
    faults = []
    for name, value in fields.items():
        field = FIELD_OF.get(name)
        if is_blank(value) or (
            field not in _REQUIRED and is_null_word(value) and not choices.is_option_column(name, fields)
        ):
            continue
        if field is None or (field != name and field not in _REQUIRED and not is_blank(fields.get(field))):
            unknown[name.removeprefix("meta.")] = value
        elif given.setdefault(field, value) != value:
            both = " and ".join(f"`{other}`" for other in fields if FIELD_OF.get(other) == field)
            faults.append(Problem(field, f"{both} disagree. Keep one, or rename the other."))
    if len(unknown) > 1 and "options" not in given and (columns := choices.option_columns(unknown, fields)):
        given["options"] = {choices.OPTION_COLUMN.sub(r"\1", name): unknown.pop(name) for name in columns}
    return given, unknown, faults


def _kind_and_answer(fields: dict[str, Any], labels: dict[str, str], delimiter: str) -> tuple[Kind, object]:
    kind = fields.get("kind") or ("choice" if fields["options"] else None)
    if kind == "json":
        return "json", values.structured_answer(fields["answer"])
    if kind != "choice":
        # With a tolerance, a number need not be whole.
        kind = None if kind == "number" and "tolerance" in fields else kind
        return values.open_answer(fields["answer"], kind, delimiter)
    if not fields["options"]:
        raise Problem("options", "are missing, and `kind` is choice. List them, or remove `kind`.")
    if not (right := choices.right_options(fields["answer"], fields["options"], labels)):
        raise Problem("answer", "names no option. Write the right option out in full.")
    return "choice", right


def _holds_one_figure(question: Question) -> bool:
    figures = [figure for answer in question.answers for figure in _FIGURE.findall(answer)]
    return bool(figures) if question.kind == "json" else len(figures) == 1 and question.kind != "choice"


def _sources(value: Any, record: Record, problems: Problems) -> dict[str, Any]:
    sources = values.read_sources(value, bool(record.delimiter))
    if isinstance(value, str) and len(sources) == 1 and _LOOKS_LIKE_SEVERAL.search(sources[0]):
        problems.warn(Problem("source", '{} is read as one page. For several, write ["a", "b"].', value), record.line)
    return {"source": sources[0], "other_sources": sources[1:]} if sources else {}


def _id(value: Any) -> str:
    label = as_label("id", value)
    if len(label) > 500 or "\n" in label or "\t" in label or printable(label) != label:
        raise Problem("id", "{} cannot name a test. Use one line of at most 500 printable characters.", label)
    return label


def _kind(value: Any) -> str:
    if (kind := as_text("kind", value).lower()) not in _KINDS:
        raise Problem("kind", f"{{}} is not choice, number, text, json or ungraded.{suggestion(kind, _KINDS)}", value)
    return kind


def _type(value: Any) -> str:
    """A type is also a pytest marker, so it must be an identifier. C++ and C# must not both become C."""
    text = as_label("type", value)
    spelled = unicodedata.normalize("NFKC", text).replace("+", " plus ").replace("#", " sharp ")
    words = "".join(letter if f"a{letter}".isidentifier() else " " for letter in spelled).split()
    if not (name := "_".join(words).lstrip("_")):
        raise Problem("type", "{} has no letter or digit. Give the type a name.", text)
    return name


def _context(value: Any) -> str:
    return "\n\n".join(values.as_texts("context", value)) if isinstance(value, list) else as_text("context", value)


def _meta(value: Any) -> dict[str, Any]:
    if not isinstance(meta := values.unpacked(value), dict):
        raise Problem("meta", "should be a mapping of names to values. Write it as JSON, or rename it.")
    return meta


def _split_name_lists(meta: dict[str, Any]) -> dict[str, Any]:
    """Generated banks keep two lists of players in `meta`, which become text if the bank is saved as a table."""
    for name in ("teammates", "runner_up"):
        if isinstance(meta.get(name), str):
            meta[name] = [each.strip() for each in map(str, values.as_list(meta[name]))]
    return meta


_READERS: dict[str, Callable[[Any], Any]] = {
    "id": _id,
    "question": lambda value: as_text("question", value),
    "answer": lambda value: value,
    "options": choices.read_options,
    "kind": _kind,
    "type": _type,
    "tier": lambda value: " ".join(as_label("tier", value).split()),
    "context": _context,
    "facts": values.read_facts,
    "meta": _meta,
}
