import csv
import io

import pytest

from pytest_cricket.core.records.result import Call, Outcome, Result
from pytest_cricket.core.records.run import Provenance, Run
from pytest_cricket.reports.csv_report import render_csv, safe_cell


def rendered(**fields):
    case = Result(**{"id": "q1", "model": "m", "context": "bank", "outcome": Outcome.WRONG, **fields})
    return render_csv(Run(provenance=Provenance(date="2026-01-05T06:00:00Z"), planned=1, results=(case,)))


def row(**fields):
    (only,) = csv.DictReader(io.StringIO(rendered(**fields).encode().decode("utf-8-sig"), newline=""))
    return only


def test_a_case_reads_back_as_it_was():
    case = row(question='Who, "exactly"?\nSay it.', expected=("Müller", "धोनी"), reply="-12", rank=0)
    assert case["question"] == 'Who, "exactly"?\nSay it.'
    assert (case["expected"], case["reply"], case["outcome"], case["rank"]) == ("Müller | धोनी", "-12", "wrong", "0")


@pytest.mark.parametrize("formula", ["=1+1", "+1+1", "-1+1", "@SUM(A1)", "  =1+1", "\uff1d1+1"])
def test_a_formula_becomes_text_in_every_column(formula):
    case = row(id=formula, model=formula, question=formula, expected=(formula,), reply=formula, source=formula)
    assert {case[name] for name in ("id", "model", "question", "expected", "reply", "source")} == {f"'{formula}"}


@pytest.mark.parametrize("separator", [";", "\t"])
def test_no_formula_appears_when_a_spreadsheet_splits_on_another_separator(separator):
    text = rendered(reply='a;=1+1;b\t=2+2\n=3+3;"=4+4')
    cells = [cell for line in csv.reader(io.StringIO(text, newline=""), delimiter=separator) for cell in line]
    assert any("=1+1" in cell for cell in cells)
    assert not [cell for cell in cells if cell.lstrip('"').startswith("=")]


def test_control_characters_are_spelled_out():
    assert row(reply="\x1b[31m\x00\ud800\r=1")["reply"] == r"\x1b[31m\x00\ud800\r=1"


def test_a_reply_too_long_for_a_cell_says_how_much_is_missing():
    assert safe_cell("x" * 40_000) == "x" * 16_000 + " [24,000 more characters]"


def test_an_unknown_cost_is_empty_and_never_zero():
    priced = Call(role="model", live=False, cost=0.25, seconds=1.5)
    assert row(calls=(priced, priced))["cost"] == "0.5"
    assert row(calls=(priced, Call(role="judge", live=True)))["cost"] == ""
    assert row()["cost"] == ""
