import datetime

import pytest

from pytest_cricket.banks.reading import read_bank
from tests.support.banks import problems, questions, save, warnings, workbook

SHOWN = [
    *[(12, "General", 12), (1200.0, "$#,##0.00", 1200), (0.1 + 0.2, "General", "0.3"), (1.1, "0.00", "1.10")],
    *[(0.15, "0%", "15%"), (0.125, "0.0%", "12.5%"), (7, "000", "007"), (True, "General", "true")],
    *[(datetime.date(2024, 1, 2), "d-mmm-yy", "2024-01-02"), (datetime.time(3, 30), "h:mm", "3:30")],
    *[(datetime.datetime(2024, 1, 2, 10), "yyyy-mm-dd h:mm", "2024-01-02 10:00"), (2.5, '0.0" %"', "2.5")],
]


def test_cells_are_read_as_they_are_shown(tmp_path):
    def format_cells(sheet):
        for line, (_, form, _) in enumerate(SHOWN, 2):
            sheet.cell(line, 2).number_format = form

    content = workbook([["question", "answer"], *([n, row[0]] for n, row in enumerate(SHOWN))], format_cells)
    assert [question.answer for question in questions(tmp_path, "b.xlsx", content)] == [row[2] for row in SHOWN]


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
