import json

import pytest

from pytest_cricket.banks.reading import read_bank
from pytest_cricket.core.records.question import Fact
from tests.support.banks import questions, save


def spellings(folder, answer):
    """The answer as typed in YAML, in a cell and in a JSON string."""
    files = {
        "b.yaml": f"- question: q\n  answer: {answer}\n",
        "b.csv": f'question,answer\nq,"{answer}"\n',
        "b.jsonl": [{"question": "q", "answer": answer}],
    }
    return {(q.kind, q.answer) for name, content in files.items() for q in questions(folder, name, content)}


@pytest.mark.parametrize(
    "text", ["No", "off", "1.10", "007", "3:30", "2024-01-02", "0x1F", "1e3", "+44", "false", "True", "None", "1,23"]
)
def test_text_stays_as_it_was_typed(tmp_path, text):
    assert spellings(tmp_path, text) == {("text", text)}


@pytest.mark.parametrize(
    ("text", "number"),
    [
        *[("0", 0), ("12.0", 12), ("-3", -3), ("\u22123", -3), ("1,234", 1234), ("1,234,567.00", 1234567)],
        *[("1,00,000", 100000), ("12'000", 12000), ("12\u202f000", 12000)],
    ],
)
def test_whole_numbers(tmp_path, text, number):
    assert spellings(tmp_path, text) == {("number", number)}


@pytest.mark.parametrize(
    ("written", "answer"), [("0", 0), ("false", "false"), ("12.0", 12), ("1.10", "1.10"), ("[7]", 7)]
)
def test_json_values(tmp_path, written, answer):
    assert questions(tmp_path, "b.jsonl", f'{{"question": "q", "answer": {written}}}')[0].answer == answer


def test_a_file_with_semicolons_may_use_decimal_commas(tmp_path):
    found = questions(tmp_path, "b.csv", "question;answer\na;12,0\nb;1.234.567\nc;7,5\n")
    assert [q.answer for q in found] == [12, 1234567, "7,5"]


def test_kind_overrides(tmp_path):
    found = questions(
        tmp_path, "b.yaml", "- {question: a, answer: 2.0, kind: Text}\n- {question: b, answer: 7, kind: text}"
    )
    assert [(q.kind, q.answer) for q in found] == [("text", "2.0"), ("text", "7")]


def test_text_may_have_several_answers_and_may_look_like_a_list(tmp_path):
    found = questions(tmp_path, "b.csv", 'question,answer\na,"[""NYC"", ""New York""]"\nb,ls | wc\nc,"[1, 2]"\n')
    assert [q.answer for q in found] == [("NYC", "New York"), "ls | wc", "[1, 2]"]


@pytest.mark.parametrize(
    "table",
    [
        "options,answer\nq,red | green|blue,green",
        'options,answer\nq,"red\ngreen\nblue",Green',
        'options,answer\nq,"[""red"", ""green"", ""blue""]","[""green""]"',
        "options,answer\nq,\"['red', 'green', 'blue']\",['green']",
        "Option 1,Option 2,Option 3,Option 4,answer\nq,red,green,blue,,green",
        "A,B,C,answer\nq,red,green,blue,B",
    ],
)
def test_options_in_a_table(tmp_path, table):
    (question,) = questions(tmp_path, "b.csv", f"question,{table}")
    assert (question.options, question.answer, question.meta) == (("red", "green", "blue"), ("green",), {})


def test_ties_and_answers_that_a_spreadsheet_rewrote(tmp_path):
    table = "question,options,answer\na,x|y|z,x|z\nb,true|false,TRUE\nc,10|12,12.0\nd,None|All,None"
    assert [q.answer for q in questions(tmp_path, "b.csv", table)] == [("x", "z"), ("true",), ("12",), ("None",)]


def test_other_columns_go_to_meta(tmp_path):
    table = "input,target,type,category,Reviewed By,meta.team,teammates,empty\nq,1,fees,money,Sam,India,A|B,\n"
    (question,) = questions(tmp_path, "b.csv", table)
    assert question.type == "fees"
    assert question.meta == {"category": "money", "reviewed_by": "Sam", "team": "India", "teammates": ["A", "B"]}


def test_facts_in_json_and_in_a_cell(tmp_path):
    facts = [
        {"label": "economy", "value": 7.85, "about": 2020},
        {"label": "who", "value": "A", "rivals": ["B"], "core": False},
    ]
    expected = (Fact("economy", 7.85, "2020"), Fact("who", "A", rivals=("B",), core=False))
    assert questions(tmp_path, "b.jsonl", [{"question": "q", "answer": "a", "facts": facts}])[0].facts == expected
    assert questions(tmp_path, "b.tsv", f"question\tanswer\tfacts\nq\ta\t{json.dumps(facts)}")[0].facts == expected


def test_types_can_be_markers_and_one_spelling_wins(tmp_path):
    types = ["Billing & Refunds", "C++", "C#", "fees", "Fees", "fees", "\uff46ees", "गणित"]
    found = questions(tmp_path, "b.jsonl", [{"question": n, "answer": 1, "category": t} for n, t in enumerate(types)])
    assert [q.type for q in found] == ["Billing_Refunds", "C_plus_plus", "C_sharp", *["fees"] * 4, "गणित"]


def test_derived_ids_are_readable_and_stay_when_rows_are_added_or_moved(tmp_path):
    texts = ["What's the café's fee?", "首都は?", "long " * 30 + "one", "long " * 30 + "two"]
    rows = [{"question": text, "answer": 1} for text in texts]
    before = [q.id for q in questions(tmp_path, "b.jsonl", rows)]
    after = [q.id for q in questions(tmp_path, "b.jsonl", [{"question": "new", "answer": 2}, *reversed(rows)])]
    assert before == after[:0:-1]
    assert [id_[:-9] for id_ in before] == ["whats-the-cafes-fee", "q", *["-".join(["long"] * 9)] * 2]
    assert len(set(before)) == 4


def test_one_wording_with_different_options_gets_two_ids(tmp_path):
    rows = [{"question": "Which is odd?", "options": pair, "answer": pair[0]} for pair in (["1", "2"], ["3", "4"])]
    ids = [q.id for q in questions(tmp_path, "b.jsonl", rows)]
    assert ids[0] != ids[1]
    assert [q.id for q in questions(tmp_path, "b.jsonl", rows[::-1])] == ids[::-1]


def test_equal_contexts_are_one_object(tmp_path):
    first, second = questions(tmp_path, "b.jsonl", [{"question": q, "answer": 1, "context": "a page\n"} for q in "ab"])
    assert first.context is second.context


@pytest.mark.parametrize(
    "change",
    [
        {"question": "z"},
        {"answer": 2},
        {"context": "z"},
        {"source": "z"},
        {"type": "z"},
        {"tier": "T3"},
        {"kind": "text"},
    ],
)
def test_the_hash_follows_content_and_not_order_or_notes(tmp_path, change):
    a, b = ({"id": name, "question": name, "answer": 1} for name in "ab")
    first, moved, changed = (
        read_bank(save(tmp_path, "b.jsonl", rows)).hash for rows in ([a, b], [b, a | {"note": "x"}], [a | change, b])
    )
    assert first == moved != changed


@pytest.mark.parametrize(
    ("written", "tiers"),
    [
        ("3|t4|Tier 5", "T3|T4|T5"),
        ("1|2|3", "1|2|3"),
        ("very hard|Very  hard|very hard", "very hard|" * 2 + "very hard"),
    ],
)
def test_a_tier_is_any_label(tmp_path, written, tiers):
    rows = [{"question": n, "answer": 1, "tier": tier} for n, tier in enumerate(written.split("|"))]
    assert [q.tier for q in questions(tmp_path, "b.jsonl", rows)] == tiers.split("|")
