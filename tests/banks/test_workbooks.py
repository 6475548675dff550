import datetime
import io
import zipfile
from pathlib import Path

import pytest

from pytest_cricket.banks.reading import read_bank
from tests.support.banks import problems, questions, save, warnings, workbook

SHOWN = [
    *[(12, "General", 12), (1200.0, "$#,##0.00", 1200), (0.1 + 0.2, "General", "0.3"), (1.1, "0.00", "1.10")],
    *[(0.15, "0%", "15%"), (0.125, "0.0%", "12.5%"), (7, "000", "007"), (True, "General", "true")],
    *[(datetime.date(2024, 1, 2), "d-mmm-yy", "2024-01-02"), (datetime.time(3, 30), "h:mm", "3:30")],
    *[(datetime.datetime(2024, 1, 2, 10), "yyyy-mm-dd h:mm", "2024-01-02 10:00"), (2.5, '0.0" %"', "2.5")],
    *[(1.5, "# ?/?", "1 1/2"), (0.5, "# ?/8", "4/8"), (-0.3333, "?/?", "-1/3"), (2, "# ??/??", 2), (5, '"CHF "0', 5)],
    *[
        (21341234, "00000-0000", "02134-1234"),
        (2134, "00000", "02134"),
        (5551234567, "(###) ###-####", "(555) 123-4567"),
    ],
    *[(12345, "00", 12345), (12, '0" kg"', 12), (1200, "0.00E+00", 1200), (datetime.time(0, 3, 5), "mm:ss", "03:05")],
    *[(datetime.datetime(2024, 1, 2, 10), "mm-dd-yy", "2024-01-02"), (datetime.date(2024, 1, 2), "m/d", "1/2")],
    *[
        (datetime.timedelta(minutes=90), '[m]" min"', "90 min"),
        (datetime.time(0, 5), "[$-409]h:mm AM/PM;@", "12:05 AM"),
    ],
]


def test_cells_are_read_as_they_are_shown(tmp_path):
    def format_cells(sheet):
        for line, (_, form, _) in enumerate(SHOWN, 2):
            sheet.cell(line, 2).number_format = form

    content = workbook([["question", "answer"], *([n, row[0]] for n, row in enumerate(SHOWN))], format_cells)
    assert [question.answer for question in questions(tmp_path, "b.xlsx", content)] == [row[2] for row in SHOWN]


def test_parts_of_dates_durations_and_codes():
    bank = read_bank(Path(__file__).parent / "cases/times.xlsx")
    answers = ["March 2024", "25 December", "Wednesday", "36:00", "5:30 PM", "SKU-0042"]
    assert ([question.answer for question in bank.questions], bank.warnings) == (answers, ())


@pytest.mark.parametrize(
    ("value", "form", "read"),
    [
        (12000, '#,##0,"K"', "12000"),
        (1, '"Yes";;"No"', "1"),
        (5551234, "[<=9999999]###-####;(###) ###-####", "5551234"),
        (datetime.date(2024, 3, 1), "[$-407]mmmm", "2024-03-01"),
        (datetime.time(0, 1, 2), "mm:ss.0", "00:01:02"),
    ],
)
def test_a_format_that_is_not_understood_is_named(tmp_path, value, form, read):
    content = workbook(
        [["question", "answer"], ["a", value]], lambda sheet: setattr(sheet["B2"], "number_format", form)
    )
    (found,) = warnings(tmp_path, "b.xlsx", content)
    assert found.startswith(f"line 2: the cell format '{form}' is not understood, so 'B2' is read as '{read}'")


def test_an_answer_that_is_an_uncomputed_formula_says_so(tmp_path):
    content = workbook([["question", "answer"], ["a", "=1+1"]])
    assert "a formula, as in 'B2', has no result" in problems(tmp_path, "b.xlsx", content)[0]
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(with_zero := io.BytesIO(), "w") as new:
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(b"<v />", b"<v></v>").replace(b"<v></v>", b"<v>0</v>"))
    assert "a formula, as in 'B2'" in warnings(tmp_path, "b.xlsx", with_zero.getvalue())[0]


def test_a_cover_sheet_a_title_a_margin_and_merged_cells(tmp_path):
    def arrange(sheet):
        sheet.merge_cells("D4:D5")
        sheet.parent.create_sheet("Cover", 0).append(["Made for", "Support"])

    rows = [["Quiz"], [], [None, "Question", "Answer", "Type"], [None, "a", 1, "fees"], [None, "b", 2]]
    bank = read_bank(save(tmp_path, "b.xlsx", workbook(rows, arrange)))
    assert [(q.question, q.type, bank.lines[q.id]) for q in bank.questions] == [("a", "fees", 4), ("b", "fees", 5)]
    assert bank.warnings == ()


@pytest.mark.parametrize(
    ("change", "warning"),
    [
        (lambda sheet: sheet.parent.copy_worksheet(sheet), "only the sheet 'Sheet' is read, and not 'Sheet Copy'"),
        (lambda sheet: sheet.cell(2, 3, "=A2"), "a formula, as in 'C2', has no result"),
    ],
)
def test_what_is_not_read_is_named(tmp_path, change, warning):
    (found,) = warnings(tmp_path, "b.xlsx", workbook([["question", "answer", "must_include"], ["a", 1]], change))
    assert found.startswith(warning)


def test_a_spreadsheets_error_is_no_answer(tmp_path):
    assert (
        "b.xlsx:2: answer: '#REF!'"
        in problems(tmp_path, "b.xlsx", workbook([["question", "answer"], ["a", "#REF!"]]))[0]
    )
