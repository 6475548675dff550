import json

import pytest

from pytest_cricket import Passage, Question, Reply
from pytest_cricket.banks.answers import read_answers
from pytest_cricket.banks.reading import read_bank
from pytest_cricket.core.errors import CaseError
from tests.support.banks import problems, save

FEE = Question("fee", "What is the fee?", 5, source="fees")


def answers(folder, content, name="a.jsonl"):
    return read_answers(save(folder, name, content))


@pytest.mark.parametrize("column", ["reply", "Response", "output", "model_raw"])
def test_the_reply_has_several_names(tmp_path, column):
    assert answers(tmp_path, f"Run 7\nID;{column}\nfee;Five\n", "a.csv").find(FEE, "app") == Reply("Five")


def test_rows_join_on_id_or_else_on_text(tmp_path):
    assert answers(tmp_path, [{"id": "fee", "prompt": "Be brief. Fee?", "reply": "a"}]).find(FEE, "app") == Reply("a")
    assert answers(tmp_path, [{"id": 9, "prompt": " What is\xa0the  fee?", "reply": "b"}]).find(FEE, "app") == Reply(
        "b"
    )


@pytest.mark.parametrize(
    "row", [{"id": "other", "reply": "a"}, {"id": "fee", "reply": None}, {"id": "fee", "reply": ""}]
)
def test_a_missing_or_empty_reply_is_not_found(tmp_path, row):
    assert answers(tmp_path, [row]).find(FEE, "app") is None


@pytest.mark.parametrize(("value", "text"), [(0, "0"), (False, "false"), ({"number": 5}, '{"number": 5}')])
def test_a_reply_that_is_not_text(tmp_path, value, text):
    assert answers(tmp_path, [{"id": "fee", "reply": value}]).find(FEE, "app") == Reply(text)


def test_rows_may_name_their_mode(tmp_path):
    rows = [{"context": "Raw"}, {"context": "The fee is 5.", "mode": "bank"}, {"mode": "file:llms.txt"}]
    found = answers(tmp_path, [{"id": "fee", "reply": n} | row for n, row in enumerate(rows)])
    assert found.modes == ("raw", "bank", "file:llms.txt")
    assert [found.find(FEE, mode) for mode in (*found.modes, "search")] == [Reply("0"), Reply("1"), Reply("2"), None]


def test_other_uses_of_those_names_are_not_modes(tmp_path):
    found = answers(tmp_path, [{"id": "fee", "mode": "number", "context": ["The fee is 5."], "reply": "5"}])
    assert (found.modes, found.find(FEE, "raw")) == ((), Reply("5"))


def test_one_wording_twice_is_told_apart_by_source(tmp_path):
    found = answers(tmp_path, [{"question": FEE.question, "source": s, "reply": s} for s in ("old", "fees", "fees")])
    assert found.find(FEE, "app") == Reply("fees")
    with pytest.raises(CaseError, match="lines 1 and 2"):
        found.find(Question("x", FEE.question, 5), "app")


def test_a_twins_reply_is_not_borrowed(tmp_path):
    rows = [{"id": "old-fee", "question": FEE.question, "source": "old", "reply": "4"}]
    assert answers(tmp_path, rows).find(FEE, "app") is None


def test_id_and_text_that_point_at_different_rows_are_an_error(tmp_path):
    found = answers(tmp_path, f"id,question,reply\nfee,Who?,Sam\nwho,{FEE.question},5\n", "a.csv")
    with pytest.raises(CaseError, match="lines 2 and 3"):
        found.find(FEE, "app")


@pytest.mark.parametrize(
    ("listed", "sources"),
    [("a | b", ("a", "b")), (["a", {"id": "b", "text": "B"}], ("a", Passage("B", "b"))), ([], ()), (None, ())],
)
def test_sources(tmp_path, listed, sources):
    assert answers(tmp_path, [{"id": "fee", "reply": "5", "sources": listed}]).find(FEE, "app").sources == sources


@pytest.mark.parametrize(
    ("fields", "calls"),
    [
        ({}, None),
        ({"tool_calls": None}, []),
        ({"tool_calls": "find | pay"}, [("find", {}), ("pay", {})]),
        ({"tool_calls": [{"id": "1", "function": {"name": "pay", "arguments": '{"Sum": 5}'}}]}, [("pay", {"Sum": 5})]),
        ({"tool_calls": 3}, None),
    ],
)
def test_tool_calls(tmp_path, fields, calls):
    found = answers(tmp_path, [{"id": "fee", "reply": "5"} | fields]).find(FEE, "app").tool_calls
    assert found == (calls if calls is None else tuple({"name": name, "arguments": given} for name, given in calls))


def test_a_reply_may_be_only_a_tool_call(tmp_path):
    assert answers(tmp_path, "id,reply,tool_calls\nfee,,pay", "a.csv").find(FEE, "app").text == ""


def test_one_wording_twice_is_told_apart_by_inputs(tmp_path):
    found = answers(tmp_path, f"question,inputs.plan,reply\n{FEE.question},team,5\n{FEE.question},,0", "a.csv")
    asked = [Question("x", FEE.question, 5, inputs=inputs) for inputs in ({"plan": "team"}, {}, {"plan": "solo"})]
    assert [found.find(question, "app") for question in asked] == [Reply("5"), Reply("0"), None]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("id,reply\nfee,5\nfee,6", "a.csv:3: reply: line 2 has another reply"),
        ("question,reply\nFee?,5\nFee?,6", "a.csv:3: reply: line 2 has another reply"),
        ("id,mode,reply\nfee,raw,5\nfee,grounded,6", "a.csv:3: context: names no mode, though line 2 does"),
        ("id,reply\nfee,5\n,6", "a.csv:3: question: is missing, and so is `id`"),
        ("id,reply,output\nfee,5,6", "a.csv:2: reply: `reply` and `output` disagree"),
        ("id,answer\nfee,5", "a.csv: reply: no row has this field; they have 'id', 'answer'"),
        ("id,reply", "a.csv: is empty"),
    ],
)
def test_bad_files(tmp_path, table, message):
    (problem,) = problems(tmp_path, "a.csv", table, read_answers)
    assert problem.startswith(message)


@pytest.mark.parametrize("name", ["gpt-5.jsonl", "gpt-4o-search-preview.jsonl"])
def test_the_published_replies_find_their_questions(reference_data, name):
    path = reference_data / "paper" / name
    found, bank = read_answers(path), read_bank(path.with_name("t20_qa_sample.jsonl"))
    assert found.modes == ()
    assert [found.find(question, "app").text for question in bank.questions] == [
        json.loads(line)["model_raw"].strip() for line in path.read_text().splitlines()
    ]
