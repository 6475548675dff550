"""Columns that were read without fault, but perhaps not as their author meant. A run shows these warnings too."""

import re
from collections.abc import Sequence
from itertools import pairwise

from pytest_cricket.banks.names import BANK_FIELDS, DEMANDS, FIELD_OF, looks_like_check, meant_field
from pytest_cricket.banks.problems import Problem, Problems
from pytest_cricket.banks.records import Record
from pytest_cricket.banks.reshaping import Table

_LEADING = re.compile(r"-?[$€£₹]?[1-9][0-9]{0,2}")
_THOUSANDS = re.compile(r"[0-9]{3}(?:\.[0-9]+)?(?: \w+)?")
_RIVAL_ANSWERS = ("truth", "ground_truths", "ideal", "best_answer", "true_answer", "golden_answer")


def warn_of_split_numbers(records: Sequence[Record], problems: Problems) -> None:
    """Without quotes, 1,200 is an answer of 1 and a note of 200, unless the next column is one of numbers."""
    if not records or records[0].delimiter != ",":
        return
    for name, following in pairwise(records[0].fields):
        if name not in BANK_FIELDS["answer"]:
            continue
        numeric = [record for record in records if record.fields[following][:1].isdigit()]
        split = [r for r in numeric if _LEADING.fullmatch(r.fields[name]) and _THOUSANDS.fullmatch(r.fields[following])]
        if len(split) * 2 > len(numeric) and (len(split) < len(records) or len(records) < 3):
            for record in split:
                whole = f"{record.fields[name]},{record.fields[following]}"
                message = "may mean {}, which its comma splits over two columns. If so, put it in quotes."
                problems.warn(Problem("answer", message, whole), record.line)


def warn_of_idle_columns(table: Table, problems: Problems) -> None:
    for name, own in table.columns.items():
        if name in FIELD_OF or name in DEMANDS or name.startswith(("meta.", "inputs.")) or not table.is_filled(name):
            continue
        meant = meant_field(name)
        if meant in DEMANDS or (name == "sources" and not table.has("source")):
            message = f"the column {{}} has no effect. Did you mean `{meant}`?"
        elif name in _RIVAL_ANSWERS and "answer" not in table.settled:
            message = f"the column {{}} has no effect. If it is the answer, say --cricket-column=answer={name}."
        elif looks_like_check(name):
            advice = "Name its field with --cricket-column=FIELD=NAME or, if it is a note, put `meta.` before its name."
            message = f"the column {{}} looks like a check, but has no effect. {advice}"
        else:
            continue
        problems.warn(Problem("", message, own[0]))
