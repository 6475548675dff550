"""Any supported file as rows of named fields, each with its line."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from pytest_cricket.banks.documents import Located, check_depth
from pytest_cricket.banks.json_rows import json_rows
from pytest_cricket.banks.locating import BANK_SUFFIXES
from pytest_cricket.banks.names import missing_column, normal_name
from pytest_cricket.banks.problems import BadFile, Problem, Problems
from pytest_cricket.banks.scalars import is_blank
from pytest_cricket.core.errors import UsageError
from pytest_cricket.files import decode

MAX_BYTES = 256_000_000
MAX_ROWS = 500_000


class Record(NamedTuple):
    line: int
    #: Names are in lower case with underscores. In a table every value is text, and an empty cell is "".
    fields: dict[str, Any]
    #: A table's delimiter; empty for JSON and YAML.
    delimiter: str = ""


def scan_records(path: Path, problems: Problems) -> Iterator[Record]:
    """The rows that can be read. What is wrong with the others is added to `problems`."""
    try:
        rows, delimiter = _rows(path, problems)
        for count, row in enumerate(rows, 1):
            if count > MAX_ROWS:
                raise Problem("", f"has more than {MAX_ROWS:,} rows. Split it.")
            if all(map(is_blank, row.values())):
                continue
            try:
                yield Record(row.line, _fields(row), delimiter)
            except Problem as problem:
                problems.add(problem, row.line)
    except Problem as problem:
        problems.add(problem)


def require_fields(records: list[Record], fields: Mapping[str, Sequence[str]], problems: Problems) -> None:
    """Stop at a file with no rows, or in which no row has one of `fields` under any of its names."""
    if records:
        rows = [record.fields for record in records]
        absent = [problem for field, names in fields.items() if (problem := missing_column(field, names, rows))]
    else:
        problems.raise_any()
        absent = [Problem("", f"is empty. Add rows that have {' and '.join(f'`{field}`' for field in fields)}.")]
    for problem in absent:
        problems.add(problem)
    if absent:
        problems.raise_any()


def _rows(path: Path, problems: Problems) -> tuple[Iterator[Located], str]:
    suffix = path.suffix.lower()
    if suffix not in BANK_SUFFIXES:
        raise Problem("", f"the name should end in one of {', '.join(BANK_SUFFIXES)}. Save a spreadsheet as CSV.")
    text = _read_text(path, problems)
    if suffix in (".yaml", ".yml"):
        from pytest_cricket.banks.yaml_rows import yaml_rows

        return yaml_rows(text, problems), ""
    if suffix in (".csv", ".tsv"):
        from pytest_cricket.banks.table_rows import find_header, table_rows

        header = find_header(text)
        return table_rows(text, header, problems), header.delimiter
    return json_rows(text, problems), ""


def _fields(row: Located) -> dict[str, Any]:
    check_depth(row)
    fields = dict(zip(map(normal_name, row), row.values(), strict=True))
    if len(fields) < len(row):
        raise Problem("", "two of the keys {} differ only in case or spacing. Keep one.", list(row))
    return fields


def _read_text(path: Path, problems: Problems) -> str:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise Problem("", f"is larger than {MAX_BYTES // 10**6} MB. Split it.")
        text, warning = decode(path.read_bytes(), path)
    except OSError as error:
        raise Problem("", f"cannot be read: {error.strerror}. Check the path.") from None
    except UsageError as error:
        raise BadFile([str(error)]) from None
    if warning:
        problems.warnings.append(warning)
    if (nul := text.find("\0")) >= 0:
        raise Problem("", "has a NUL byte. Remove it, or save the file as UTF-8.", line=text.count("\n", 0, nul) + 1)
    if text.startswith("version https://git-lfs"):
        raise Problem("", "is a Git LFS pointer, not the file itself. Run `git lfs pull`.")
    return text
