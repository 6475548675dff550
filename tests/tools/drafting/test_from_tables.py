import csv
import io
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pytest_cricket.banks.reading import read_bank
from pytest_cricket.core.errors import UsageError
from pytest_cricket.tools.drafting.draft import write_bank
from pytest_cricket.tools.drafting.from_tables import Table, draft_from_tables
from tests.support.banks import save, workbook

BATTING = """Batting, by season
Player,Season,Runs,Average,Notes,League
Asha,2023,410,41.50,injured,North
Asha,2024,388,,rested,North
Ben,2023,"1,200",30.25,captain,North
Ben,2024,2024,#DIV/0!,keeper,North
Total,8094,4022,,,
"""


def drafted(path, **options):
    return draft_from_tables([Table(path)], **{"keys": [], "templates": [], "count": 99, "seed": 0} | options)


def asked(draft):
    return {row["question"]: row["answer"] for row in draft.rows}


@pytest.mark.parametrize("name", ["batting.csv", "batting.xlsx"])
def test_it_finds_the_key_and_asks_about_each_other_cell(tmp_path, name):
    content = BATTING if name.endswith("csv") else workbook(csv.reader(io.StringIO(BATTING)))
    draft = drafted(save(tmp_path, name, content))
    assert asked(draft)["In the batting table, what is the Runs where Player is Ben and Season is 2023?"] == 1200
    assert sorted(map(str, asked(draft).values())) == [
        *("1200", "30.25", "388", "41.50", "410", "captain", "injured", "keeper", "rested")
    ]
    assert {reason: len(cells) for reason, cells in draft.dropped.items()} == {
        "the cell is empty, or holds an error": 2,
        "the question gives its answer away": 1,
    }
    assert draft.pages["batting/asha-2024"].startswith("# batting: Asha, 2024\n\n- Player: Asha\n")


def test_a_small_count_is_spread_over_rows_and_columns(tmp_path):
    path = save(tmp_path, "t.csv", "Name,a,b\n" + "".join(f"row{n},{n + 50},{n + 70}\n" for n in range(10)))
    rows = drafted(path, count=4).rows
    assert (len({row["source"] for row in rows}), sorted(row["type"] for row in rows)) == (4, [*"aabb"])
    assert rows == drafted(path, count=4).rows != drafted(path, count=4, seed=1).rows


def test_a_template_is_used_only_where_it_fits_one_row(tmp_path):
    path = save(tmp_path, "t.csv", "Item,Size,Price\nCap,S,5\nCap,L,6\nMug,L,7\n")
    assert asked(drafted(path, templates=["price=What does a {item} cost?"])) == {"What does a Mug cost?": 7}
    assert asked(drafted(path, templates=["{column} of a {Size} {Item}?"]))["Price of a S Cap?"] == 5


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "no columns tell its rows apart"),
        ({"keys": ["Lengt"]}, "has no column 'Lengt'. Did you mean 'Length'"),
        ({"templates": ["How long is {Width}?"]}, "does not say what it asks for"),
        ({"templates": ["Length=How long?"]}, "names no row"),
    ],
)
def test_what_it_must_be_told(tmp_path, options, message):
    with pytest.raises(UsageError, match=message):
        drafted(save(tmp_path, "t.csv", "Length,Width\n1.5,2\n2.5,3\n"), **options)


NAMES = st.sampled_from(["Asha", "asha", "Ben", "C++", "C#", "../x", "東京", "{Team}", ""])
CELLS = st.sampled_from(["", "7", "007", "1.10", "1.000", "No", "true", "=1+1", "+44", "a|b", '["a"]', "a;=b", "x: #y"])


@settings(max_examples=40, derandomize=True, deadline=None, database=None)
@given(
    rows=st.lists(st.tuples(NAMES, NAMES, CELLS, CELLS), min_size=1, max_size=6),
    suffix=st.sampled_from([".yaml", ".csv", ".jsonl"]),
)
def test_each_question_fits_exactly_one_row_and_expects_its_cell(tmp_path_factory, rows, suffix):
    folder, header = tmp_path_factory.mktemp("table"), ("Name", "Team", "p", "q")
    csv.writer(text := io.StringIO()).writerows([header, ("Zed", "Z", "1", "2"), *rows])
    draft = drafted(save(folder, "t.csv", text.getvalue()), keys=["Name", "Team"])
    write_bank(folder / f"bank{suffix}", draft.rows, "Drafted.")
    questions = read_bank(folder / f"bank{suffix}").questions
    assert len(questions) == len(draft.rows)
    for question in questions:
        column, *key = re.fullmatch(r".* the (.) where Name is (.*) and Team is (.*)\?", question.question).groups()
        (row,) = [r for r in [("Zed", "Z", "1", "2"), *rows] if [*map(str.lower, r[:2])] == [*map(str.lower, key)]]
        assert question.answers == (row[header.index(column)],)
        assert f"- {column}: {question.answers[0]}\n" in draft.pages[question.source]
        assert re.fullmatch("t/[a-z0-9-]+", question.source)
    if suffix == ".csv":
        cells = [cell for row in csv.reader(io.StringIO((folder / "bank.csv").read_text("utf-8"))) for cell in row]
        assert not any(cell.startswith(("=", "+")) for cell in cells)
