"""What is allowed in a bank but is probably a mistake.

Every run gives the warnings about columns. Only `validate` lists the doubtful rows.
"""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import pairwise

from pytest_cricket.banks.formats.records import Record
from pytest_cricket.banks.layouts.table import Table
from pytest_cricket.banks.names import BANK_FIELDS, EXTRA_FIELDS, FIELD_OF, hinted_field, looks_like_check, meant_field
from pytest_cricket.banks.problems import Problem, Problems, name_lines
from pytest_cricket.banks.values import is_null_word
from pytest_cricket.core.records.question import Question
from pytest_cricket.core.text import digest

_EXPONENT = re.compile(r"[0-9](\.[0-9]+)?E\+[0-9]+")
# What UTF-8 looks like once it has been read as Windows-1252, and what is left of a character that was lost.
_GARBLED = re.compile("\ufffd|\xc3[\xa0-\xbf]|\xe2\u20ac")
_NUMPY_LIST = re.compile(r"""\[(['"])(?:\\.|(?!\1).)*+\1\s+['"]""")
_BEFORE_COMMA = re.compile(r"-?[$€£₹]?[1-9][0-9]{0,2}")
_AFTER_COMMA = re.compile(r"[0-9]{3}(?:\.[0-9]+)?(?: \w+)?")


def warn_of_misread_cells(records: Sequence[Record], problems: Problems) -> None:
    if records and records[0].delimiter:
        _warn_of_numpy_lists(records, problems)
    if records and records[0].delimiter == ",":
        _warn_of_split_numbers(records, problems)


def _warn_of_numpy_lists(records: Sequence[Record], problems: Problems) -> None:
    """numpy prints ['a' 'b'] with no commas, which Python reads as ['ab']."""
    for record in records:
        for name, cell in record.fields.items():
            if cell.startswith("[") and _NUMPY_LIST.match(cell):
                message = "{} has a list with no commas, as numpy prints, so its items run together. Write it as JSON."
                problems.warn(Problem("", message, name), record.line, may_explain_errors=True)


def _warn_of_split_numbers(records: Sequence[Record], problems: Problems) -> None:
    """Without quotes, 1,200 is an answer of 1 and a note of 200, unless the next column is one of numbers."""
    for name, following in pairwise(records[0].fields):
        if name not in BANK_FIELDS["answer"]:
            continue
        numeric = [record for record in records if record.fields[following][:1].isdigit()]
        split = [
            r
            for r in numeric
            if _BEFORE_COMMA.fullmatch(r.fields[name]) and _AFTER_COMMA.fullmatch(r.fields[following])
        ]
        if len(split) * 2 > len(numeric) and (len(split) < len(records) or len(records) < 3):
            for record in split:
                whole = f"{record.fields[name]},{record.fields[following]}"
                message = "may mean {}, which its comma splits over two columns. If so, put it in quotes."
                problems.warn(Problem("answer", message, whole), record.line)


def warn_of_unused_columns(table: Table, problems: Problems) -> None:
    for name, own in table.columns.items():
        is_used = name in FIELD_OF or name in EXTRA_FIELDS or name.startswith(("meta.", "inputs."))
        if is_used or not table.is_filled(name):
            continue
        meant, hinted = meant_field(name), hinted_field(name)
        if meant in EXTRA_FIELDS or (name == "sources" and not table.has("source")):
            message = f"the column {{}} has no effect. Did you mean `{meant}`?"
        elif hinted and hinted not in table.named_by_user and (hinted == "answer" or not table.columns_for(hinted)):
            message = f"the column {{0}} has no effect. If it is the {hinted}, say --cricket-column={hinted}={{0}}."
        elif looks_like_check(name):
            advice = "Name its field with --cricket-column=FIELD=NAME or, if it is a note, put `meta.` before its name."
            message = f"the column {{}} looks like a check, but has no effect. {advice}"
        else:
            continue
        problems.warn(Problem("", message, own[0]))


def doubtful_rows(questions: Sequence[Question], lines: Mapping[str, int]) -> Iterator[str]:
    first: dict[object, Question] = {}
    repeats = [
        (q, first.setdefault((q.question, frozenset(q.options), digest(q.inputs, q.history)), q)) for q in questions
    ]
    has_contexts = any(question.context for question in questions)
    findings = {
        "an earlier row asks the same with another answer, so a model with no context cannot get both right": [
            q for q, earlier in repeats if set(q.answers) != set(earlier.answers)
        ],
        "an earlier row asks the same, so it counts twice": [
            q for q, earlier in repeats if q is not earlier and set(q.answers) == set(earlier.answers)
        ],
        "no context, though other questions have one": [
            q for q in questions if has_contexts and not (q.context or q.unanswerable)
        ],
        "every option is right": [q for q in questions if q.kind == "choice" and len(q.answers) == len(q.options)],
        "the answer breaks the row's own `must_not_include`": [
            q
            for q in questions
            if any(no.casefold() in yes.casefold() for no in q.must_not_include for yes in q.answers)
        ],
        "the answer looks like an empty cell or a number that a spreadsheet shortened": [
            q for q in questions if is_null_word(q.answer) or any(map(_EXPONENT.fullmatch, q.answers[:1]))
        ],
        "the text looks garbled by a wrong encoding": [
            q for q in questions if _GARBLED.search(" ".join((q.question, *q.answers)))
        ],
    }
    for finding, found in findings.items():
        if found:
            yield f"{name_lines([lines[question.id] for question in found])}: {finding}."
    choices = [question for question in questions if question.kind == "choice"]
    if len(choices) >= 10 and all(question.options[0] in question.answers for question in choices):
        yield "the first option is always right, and options are shown in their order. Shuffle them."


def misspelt_fields(questions: Sequence[Question], fields_read: Collection[str]) -> Iterator[str]:
    for key in sorted({key for question in questions for key in question.meta} - {*FIELD_OF, *EXTRA_FIELDS}):
        # warn_of_unused_columns has already named a misspelt extra field.
        if (meant := meant_field(key)) and meant not in EXTRA_FIELDS and meant not in fields_read:
            yield f"{key!r} is kept in `meta`, where it has no effect. Did you mean `{meant}`?"
