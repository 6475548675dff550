"""Reading any supported file as rows of named fields, each with its line."""

from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from types import MappingProxyType
from typing import Any, NamedTuple

from pytest_cricket.banks.formats import limits
from pytest_cricket.banks.formats.documents import DictWithLine, check_depth
from pytest_cricket.banks.formats.json_file import json_rows
from pytest_cricket.banks.names import KNOWN_NAMES, missing_column, normal_name
from pytest_cricket.banks.problems import BadFile, Problem, Problems
from pytest_cricket.banks.values import is_blank
from pytest_cricket.core.errors import UsageError
from pytest_cricket.files import decode

SUFFIXES = (".jsonl", ".json", ".yaml", ".yml", ".csv", ".tsv", ".ndjson", ".xlsx")


class Record(NamedTuple):
    line: int
    #: Names are in lower case with underscores. In a table every value is text, and an empty cell is "".
    fields: dict[str, Any]
    #: A table's delimiter, which for a workbook is a tab; empty for JSON and YAML.
    delimiter: str = ""
    #: How the file spells each name.
    spelled: Mapping[str, str] = MappingProxyType({})


def scan_records(path: Path, problems: Problems, known: frozenset[str] = KNOWN_NAMES) -> Iterator[Record]:
    """The rows that can be read. What is wrong with the others is added to `problems`.

    A table's header is the row that holds `known` names.
    """
    try:
        rows, delimiter = _rows(path, problems, known)
        for count, row in enumerate(rows, 1):
            limits.check_rows(count)
            if all(map(is_blank, row.values())):
                continue
            try:
                check_depth(row)
                spelled = _spellings(tuple(row))
                yield Record(row.line, dict(zip(spelled, row.values(), strict=True)), delimiter, spelled)
            except Problem as problem:
                problems.add(problem, row.line)
    except Problem as problem:
        problems.add(problem)
    except OSError as error:
        problems.add(Problem("", f"cannot be read: {error.strerror}. Check the path."))


@lru_cache(maxsize=256)
def _spellings(names: tuple[str, ...]) -> Mapping[str, str]:
    spelled = {normal_name(name): name for name in names}
    if len(spelled) < len(names):
        raise Problem("", "two of the keys {} differ only in case or spacing. Keep one.", names)
    return spelled


def require_fields(
    records: list[Record],
    fields: Mapping[str, Sequence[str]],
    problems: Problems,
    remedy: str = "",
    listed: Sequence[Mapping[str, Any]] = (),
) -> None:
    """Stop at a file with no rows, or in which no row has one of `fields` under any of its names.

    The message names the columns of `listed`, or else of the records.
    """
    if not records:
        problems.raise_any()
        problems.stop(Problem("", f"is empty. Add rows that have {' and '.join(f'`{field}`' for field in fields)}."))
    rows = [record.fields for record in records]
    if absent := [field for field, names in fields.items() if all(row.keys().isdisjoint(names) for row in rows)]:
        problems.stop(*(missing_column(field, fields[field], listed or rows, remedy) for field in absent))


def _rows(path: Path, problems: Problems, known: frozenset[str]) -> tuple[Iterator[DictWithLine], str]:
    suffix = path.suffix.lower()
    if suffix not in SUFFIXES:
        raise Problem("", f"the name should end in one of {', '.join(SUFFIXES)}. Save a spreadsheet as .xlsx or CSV.")
    limits.check_bytes(path.stat().st_size)
    if suffix == ".xlsx":
        from pytest_cricket.banks.formats.workbook_file import workbook_rows

        return workbook_rows(path, known, problems), "\t"
    text = _read_text(path, problems)
    if suffix in (".csv", ".tsv"):
        from pytest_cricket.banks.formats.csv_file import csv_rows

        return csv_rows(text, known, problems)
    limits.check_json(text)
    if suffix in (".yaml", ".yml"):
        from pytest_cricket.banks.formats.yaml_file import yaml_rows

        limits.check_yaml(text)
        return yaml_rows(text, problems), ""
    return json_rows(text, problems), ""


def _read_text(path: Path, problems: Problems) -> str:
    try:
        text, warning = decode(path.read_bytes(), path)
    except UsageError as error:
        raise BadFile([str(error)]) from None
    if warning:
        problems.warn(Problem("", warning))
    if (nul := text.find("\0")) >= 0:
        raise Problem("", "has a NUL byte. Remove it, or save the file as UTF-8.", line=text.count("\n", 0, nul) + 1)
    if text.startswith("version https://git-lfs"):
        raise Problem("", "is a Git LFS pointer, not the file itself. Run `git lfs pull`.")
    return text
