import csv
import io
import json
import re
from dataclasses import replace
from pathlib import Path

import pytest
import yaml

from pytest_cricket import Question
from pytest_cricket.banks.reading import read_bank
from pytest_cricket.core.records.question import Tolerance
from tests.support.banks import problems, questions, save, warnings, workbook

TURNS = [{"role": "user", "content": "Hello"}, {"role": "assistant", "content": "Hi"}]
PAY = {"name": "pay", "arguments": {"orderId": 7}}
ROWS = [
    {"id": "a", "question": "q", "answer": "x", "source": ["p/1", "p/2"], "inputs.shopRegion": "NA", "history": TURNS},
    {"id": "b", "question": "q", "unanswerable": True, "critical": True},
    {"id": "c", "question": "q", "must_include": ["30 days", 5], "must_not_include": "x", "must_match": "a|[12]"},
    {"id": "d", "question": "q", "tools": ["find", PAY], "inputs": {"seats": 5}},
    {"id": "e", "question": "q", "answer": "3.14", "tolerance": "1%", "tools": [], "critical": False},
    {"id": "f", "question": "q", "answer": {"Total": 1.5, "items": []}, "kind": "json", "tolerance": 0.01},
]
EXPECTED = [
    Question("a", "q", "x", source="p/1", other_sources=("p/2",), inputs={"shopRegion": "NA"}, history=tuple(TURNS)),
    Question("b", "q", unanswerable=True, critical=True),
    Question("c", "q", must_include=("30 days", "5"), must_not_include=("x",), must_match=("a|[12]",)),
    Question("d", "q", tools=({"name": "find", "arguments": {}}, PAY), inputs={"seats": 5}),
    Question("e", "q", "3.14", tolerance=Tolerance(0.01, relative=True), tools=()),
    Question("f", "q", {"Total": 1.5, "items": []}, "json", tolerance=Tolerance(0.01)),
]
NAMES = list({name: None for row in ROWS for name in row})
CELLS = [
    NAMES,
    *([json.dumps(v) if isinstance(v := row.get(name), list | dict) else v for name in NAMES] for row in ROWS),
]


def table(delimiter):
    csv.writer(text := io.StringIO(), delimiter=delimiter).writerows(CELLS)
    return text.getvalue()


FILES = {
    "b.jsonl": lambda: ROWS,
    "b.json": lambda: json.dumps({"questions": ROWS}, indent=1),
    "b.yaml": lambda: yaml.safe_dump(ROWS),
    "b.csv": lambda: table(","),
    "b.tsv": lambda: table("\t"),
    "b.xlsx": lambda: workbook(CELLS),
}


@pytest.mark.parametrize("name", FILES)
def test_every_field_in_every_format(tmp_path, name):
    bank = read_bank(save(tmp_path, name, FILES[name]()))
    assert [replace(question, meta={}) for question in bank.questions] == EXPECTED
    assert bank.warnings == ()
    assert bank.hash == read_bank(save(tmp_path, "clean.jsonl", ROWS)).hash


def test_lists_as_people_type_them_in_cells(tmp_path):
    (found,) = questions(tmp_path, "b.csv", 'question,source,must_include,tools,critical\nq,a | b,x | y,"f, g",Yes')
    assert (found.sources, found.must_include, found.critical) == (("a", "b"), ("x", "y"), True)
    assert [call["name"] for call in found.tools] == ["f", "g"]


def test_a_title_with_a_bar_is_one_source(tmp_path):
    bank = read_bank(save(tmp_path, "b.csv", "question,answer,source\nq,1,Prices | Acme Help"))
    assert bank.questions[0].sources == ("Prices | Acme Help",)
    assert "is read as one page" in bank.warnings[0]


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *[("history", "secret, since May"), ("inputs", ["secret"]), ("critical", "secret"), ("tolerance", "secret")],
        *[("tools", "a secret hammer"), ("tools", [{"name": "f", "parameters": {"secret": 1}}])],
        *[("must_include", True), ("unanswerable", True), ("tolerance", 2)],
    ],
)
def test_a_stored_banks_own_column_is_a_warning_and_changes_nothing(tmp_path, name, value):
    row = {"question": "q", "answer": "a"}
    plain = read_bank(save(tmp_path, "b.jsonl", [row]))
    bank = read_bank(save(tmp_path, "b.jsonl", [row | {name: value}]), redact=True)
    assert (bank.hash, bank.questions) == (plain.hash, (replace(plain.questions[0], meta={name: value}),))
    (warning,) = bank.warnings
    assert f"line 1: {name}: " in warning
    assert "no effect" in warning
    assert "secret" not in warning.removeprefix(str(tmp_path))


@pytest.mark.parametrize(
    ("second_row", "may_be_notes"),
    [
        ({"answer": "b", "tools": ["saw", "Drill"]}, True),
        ({"answer": "b", "tools": []}, True),
        ({"answer": "b", "tools": "find_order"}, False),
        ({"answer": "b", "tools": [{"name": "saw", "arguments": {}}]}, False),
        ({"answer": "b", "must_not_include": "c"}, False),
        ({"tools": "saw"}, False),
    ],
)
def test_ordinary_words_under_tools_may_be_notes(tmp_path, second_row, may_be_notes):
    rows = [{"question": "q", "answer": "a", "tools": "hammer"}, {"question": "r"} | second_row]
    bank = read_bank(save(tmp_path, "b.jsonl", rows))
    assert bank.questions[0].tools == ({"name": "hammer", "arguments": {}},)
    assert bank.questions[0].tools_may_be_notes is may_be_notes
    assert ["'hammer' could be a note" in warning for warning in bank.warnings] == [True] * may_be_notes


@pytest.mark.parametrize("name", ["must_include", "must_match"])
def test_a_column_of_yes_and_no_is_a_check_only_if_the_answers_say_so(tmp_path, name):
    flags = read_bank(save(tmp_path, "b.csv", f"question,answer,{name}\nq,Norway,no\nr,12,Y"))
    assert [question.checks for question in flags.questions] == [{}, {}]
    assert "has no effect" in flags.warnings[0]
    (found,) = questions(tmp_path, "b.csv", f"question,answer,{name}\nq,No. It is closed.,No")
    assert found.checks == {name: ("No",)}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("b.csv", "Tools,History\nquestion,answer\nq,a"),
        ("b.yaml", "problem: Tickets are slow\nquestions: [{question: q, answer: a}]"),
        ("b.yaml", "changes: [{item: Added q}]\ncases: [{question: q, answer: a}]"),
        ("b.yaml", "- {question: q, answer: a, truth: {checked: May}}"),
        ("b.csv", "question,answer,truth\nq,a,\nr,a,disputed"),
    ],
)
def test_other_tools_names_do_not_hide_a_banks_own_rows(tmp_path, name, text):
    assert {question.answer for question in questions(tmp_path, name, text)} == {"a"}


def test_any_column_can_be_declared_a_note(tmp_path):
    row = {"question": "q", "answer": 1, "critical": True, "inputs": {"a": 1}, "tools": "hex_key", "truth": "half"}
    notes = ["critical", "inputs", "tools", "truth"]
    bank = read_bank(save(tmp_path, "b.jsonl", [row]), columns={f"meta.{name}": name for name in notes})
    (plain,) = questions(tmp_path, "b.jsonl", [{"question": "q", "answer": 1}])
    assert (bank.questions, bank.warnings) == ((replace(plain, meta={name: row[name] for name in notes}),), ())


@pytest.mark.parametrize("name", ["mustnotinclude", "must_include.1", "tool", "must_not_contain"])
def test_a_mistyped_check_is_named(tmp_path, name):
    (warning,) = warnings(tmp_path, "b.csv", f"question,answer,{name}\nq,a,b")
    assert f"'{name}'" in warning


def test_a_value_that_fits_stays_in_meta_too(tmp_path):
    (found,) = questions(tmp_path, "b.csv", "question,answer,critical\nq,a,yes")
    assert (found.critical, found.meta) == (True, {"critical": "yes"})


def test_stored_ids_and_hashes_hold(tmp_path):
    bank = read_bank(save(tmp_path, "b.csv", "question,answer,source,tier\nq,1,a | b,3\nq,2,c,tier 4"))
    assert ([question.id for question in bank.questions], bank.hash) == (
        ["q-15dcbe98-8f60ac", "q-15dcbe98-7decc3"],
        "8328ae94cd8e1911",
    )


def test_rows_that_differ_only_in_inputs_or_history_have_ids_of_their_own(tmp_path):
    settings = [{}, {"inputs": {"locale": "de"}}, {"inputs": {"locale": "fr"}}, {"history": TURNS}]
    rows = [{"question": "q", "answer": 1} | setting for setting in settings]
    ids = [question.id for question in questions(tmp_path, "b.jsonl", rows)]
    assert len(set(ids)) == 4
    assert [question.id for question in questions(tmp_path, "b.jsonl", rows[:0:-1])] == ids[:0:-1]


@pytest.mark.parametrize(
    "change", [{"must_include": "x"}, {"tools": []}, {"critical": True}, {"inputs": {"a": 1}}, {"source": ["a", "b"]}]
)
def test_the_hash_follows_each_field(tmp_path, change):
    row = {"question": "q", "answer": 1, "source": "a"}
    assert len({read_bank(save(tmp_path, "b.jsonl", [each])).hash for each in (row, row | change)}) == 2


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"must_match": "(x"}, "must_match: '(x' is not a regular expression"),
        ({"must_match": "((a{999}){999}){999}"}, "more than 100,000 repeats"),
        ({"kind": "json", "answer": "high"}, "answer: 'high' is not a list, or a mapping"),
        ({"kind": "json", "answer": {}}, "answer: '{}' is not a list, or a mapping"),
        ({"unanswerable": False}, "answer: is missing"),
        ({"must_include": []}, "answer: is missing"),
    ],
)
def test_a_row_that_nothing_could_grade_is_refused(tmp_path, fields, message):
    (problem,) = problems(tmp_path, "b.jsonl", [{"question": "q"} | fields])
    assert message in problem


def test_without_an_answer_a_value_that_does_not_fit_is_a_problem(tmp_path):
    (problem,) = problems(tmp_path, "b.jsonl", [{"question": "q", "must_include": "x", "tools": "a hammer"}])
    assert "tools: 'a hammer' should be a tool's name" in problem


def test_a_demand_above_the_rows_is_not_passed_over(tmp_path):
    (warning,) = warnings(tmp_path, "b.yaml", "must_not_include: [x]\nquestions:\n- {question: a, answer: 1}")
    assert warning.startswith("line 1: must_not_include: stands outside the rows")


def test_the_manuals_examples(tmp_path):
    manual = (Path(__file__).parents[2] / "docs" / "banks.md").read_text(encoding="utf-8")
    first, checks = re.findall(r"```yaml\n(.*?)```", manual, re.DOTALL)
    assert [each.kind for each in questions(tmp_path, "b.yaml", first)] == ["number", "choice", "text", "text"]
    assert warnings(tmp_path, "b.yaml", checks) == []
