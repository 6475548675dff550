"""CSV and TSV as spreadsheets save them. The delimiter is the one that gives the likeliest header."""

import contextlib
import csv
import re
from collections.abc import Iterator
from itertools import islice
from typing import Literal

from pytest_cricket.banks.formats import limits
from pytest_cricket.banks.formats.documents import DictWithLine
from pytest_cricket.banks.formats.headers import HEADER_WITHIN, Cells, Header, find_header, named_rows
from pytest_cricket.banks.problems import Problem, Problems

_DELIMITERS = ",\t;|"
_LINE = re.compile(r"[^\n]*\n|[^\n]+")
_QUOTING = 'A cell that starts with " must end with one, and each " inside it is written twice.'


def csv_rows(text: str, known: frozenset[str], problems: Problems) -> tuple[Iterator[DictWithLine], str]:
    """The rows, and the delimiter."""
    # This limit is shared by the whole process, and its default is shorter than some contexts.
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    headers = {delimiter: find_header(_top(text, delimiter), known) for delimiter in _DELIMITERS}
    delimiter = max(headers, key=lambda each: headers[each].likelihood)
    header = headers[delimiter]
    if text.count("\n") >= limits.MAX_ROWS:
        with contextlib.suppress(csv.Error):
            rows = csv.reader(_lines(text, header.line), delimiter=delimiter, skipinitialspace=True)
            limits.check_rows(sum(1 for _ in islice(rows, limits.MAX_ROWS + 1)))
    advice = f"Put quotes around text that holds {delimiter!r}, or give the column a name."
    return named_rows(header, _cells(text, header, delimiter, problems), problems, advice), delimiter


def _lines(text: str, after: int = 0) -> Iterator[str]:
    return islice((line[0] for line in _LINE.finditer(text)), after, None)


def _top(text: str, delimiter: str) -> list[Cells]:
    reader = csv.reader(_lines(text[:200_000]), delimiter=delimiter, skipinitialspace=True)
    top = []
    with contextlib.suppress(csv.Error):
        for cells in islice(reader, HEADER_WITHIN):
            top.append((reader.line_num, cells))
    return top


def _cells(text: str, header: Header, delimiter: str, problems: Problems) -> Iterator[Cells]:
    lines = list(_lines(text, header.line))
    is_plain = delimiter == "\t" and _is_plain_tsv(lines, len(header.names))
    quoting: Literal[0, 3] = csv.QUOTE_NONE if is_plain else csv.QUOTE_MINIMAL
    reader = csv.reader(lines, delimiter=delimiter, quoting=quoting, skipinitialspace=True, strict=True)
    while True:
        start = reader.line_num
        line = header.line + start + 1
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error:
            problems.add(Problem("", f"a quoted cell is not closed properly. {_QUOTING}"), line)
            continue
        if reader.line_num > start + 1:
            _check_stray_quote(lines[start : reader.line_num], line, len(header.names), delimiter, problems)
        yield line, cells


def _check_stray_quote(lines: list[str], line: int, width: int, delimiter: str, problems: Problems) -> None:
    """Report a cell whose lines look like rows, since two stray quotes make one cell of all the rows between."""
    filled = [each for each in lines if each.strip()]
    like_rows = width > 1 and all(each.count(delimiter) == width - 1 for each in filled)
    inner = "".join(filled[1:])
    has_questions = re.search(rf"\?{re.escape(delimiter)}", inner)
    # In prose a space follows each comma, and between cells it does not.
    if has_questions or (like_rows and not re.search(rf"{re.escape(delimiter)}[ \n]", inner)):
        report = problems.add if has_questions and like_rows else problems.warn
        message = f"a quote opens a cell that takes in the next lines, which look like rows. {_QUOTING}"
        report(Problem("", message), line)


def _is_plain_tsv(lines: list[str], width: int) -> bool:
    """Spreadsheets quote cells in TSV and scripts do not. Quotes are text if they would break up whole rows."""
    if any(line.count("\t") != width - 1 for line in lines if line.strip()):
        return False
    try:
        return sum(1 for _ in csv.reader(lines, delimiter="\t", skipinitialspace=True, strict=True)) < len(lines)
    except csv.Error:
        return True
