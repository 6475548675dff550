"""Workbooks (.xlsx). A cell is read as it is shown, as far as `number_formats` can follow its format."""

import datetime
import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import Any

from pytest_cricket.banks.formats import limits
from pytest_cricket.banks.formats.documents import DictWithLine
from pytest_cricket.banks.formats.headers import HEADER_WITHIN, Cells, find_header, named_rows
from pytest_cricket.banks.formats.number_formats import plain_time, shown_number, shown_time
from pytest_cricket.banks.problems import BadFile, Problem, Problems

_FORMULA = rb'<c r="([A-Z]+[0-9]+)"(?![^>]*t="str")[^>]*><f[^<]*(?:</f>)?(?:<v ?/>|<v>%b</v>)?</c>'


def workbook_rows(path: Path, known: frozenset[str], problems: Problems) -> Iterator[DictWithLine]:
    """The rows of the first visible sheet that has a header."""
    try:
        merges = _scan_archive(path, problems)
        from openpyxl import load_workbook

        with warnings.catch_warnings(action="ignore"):  # They are about styles and extensions, which are not read.
            book = load_workbook(path, read_only=not merges, data_only=True)
        with closing(book):
            sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
            headers = {sheet: find_header(list(islice(_cells(sheet), HEADER_WITHIN)), known) for sheet in sheets}
            best = max(header.likelihood[:2] for header in headers.values())
            sheet, *others = [sheet for sheet, header in headers.items() if header.likelihood[:2] == best]
            if others and any(best):
                message = "only the sheet {} is read, and not {}. Give each a file of its own."
                problems.warn(Problem("", message, sheet.title, [other.title for other in others]))
            below = islice(_cells(sheet, problems), headers[sheet].line, None)
            filled = (row for row in below if any(row[1]))
            yield from named_rows(headers[sheet], filled, problems, "Give the column a name, or clear it.")
    except (Problem, BadFile, FileNotFoundError, PermissionError):
        raise
    except Exception as error:  # A damaged file fails in zipfile, zlib, the XML parser or openpyxl, each its own way.
        raise Problem("", "is not a workbook, is damaged or has a password. Save it again as .xlsx.") from error


def _scan_archive(path: Path, problems: Problems) -> bool:
    """Check the limits before the slow parse, and return whether there are merged cells, which need a full load."""
    merges = False
    with zipfile.ZipFile(path) as archive:
        limits.check_bytes(sum(member.file_size for member in archive.infolist()))
        # XlsxWriter, and so pandas, saves 0 as each formula's result, and asks for them all to be computed on opening.
        is_stale = any(b'fullCalcOnLoad="1"' in archive.read(n) for n in archive.namelist() if n == "xl/workbook.xml")
        uncomputed = re.compile(_FORMULA % (b"0?" * is_stale))
        for name in archive.namelist():
            if not name.startswith("xl/worksheets/") or not name.endswith(".xml"):
                continue
            with archive.open(name) as sheet:
                count, rest = 0, b""
                while chunk := sheet.read(2**20):
                    *rows, rest = (rest + chunk).split(b"row>")  # Some writers put a prefix before each tag.
                    count += sum(b"v>" in row or b"is>" in row for row in rows)
                    limits.check_rows(count - 1)
                    if b"<f" in chunk and (cell := uncomputed.search(b"".join(rows))):
                        message = "a formula, as in {}, has no result saved. Open and save the file in a spreadsheet."
                        problems.warn(Problem("", message, cell[1].decode()), may_explain_errors=True)
                merges = merges or b"mergeCell " in rest
    return merges


def _cells(sheet: Any, problems: Problems | None = None) -> Iterator[Cells]:
    if hasattr(sheet, "reset_dimensions"):
        sheet.reset_dimensions()  # Some writers state a wrong size.
    # A cell that is merged down holds for each of its rows.
    spans = getattr(getattr(sheet, "merged_cells", None), "ranges", ())
    tops = {
        (line, span.min_col): sheet.cell(span.min_row, span.min_col)
        for span in spans
        if span.min_col == span.max_col
        for line in range(span.min_row, span.max_row + 1)
    }
    width = 0
    for line, row in enumerate(sheet.iter_rows(min_row=1, min_col=1), 1):
        cells = [_shown(tops.get((line, column), cell), problems) for column, cell in enumerate(row, 1)]
        width = max(width, len(cells))
        yield line, cells + [""] * (width - len(cells))


def _shown(cell: Any, problems: Problems | None) -> str:
    value = cell.value
    if value is None or isinstance(value, str):
        return (value or "").replace("_x000D_", "\r").replace("\r\n", "\n").replace("\r", "\n")
    if isinstance(value, bool):
        return "true" if value else "false"
    form = cell.number_format or ""
    if (text := (shown_number if isinstance(value, int | float) else shown_time)(value, form)) is None:
        text = plain_time(value) if isinstance(value, datetime.datetime) else str(value)
        if problems:
            message = "the cell format {} is not understood, so {} is read as {}. If that is wrong, type it as text."
            problems.warn(Problem("", message, form, cell.coordinate, text), cell.row)
    return text
