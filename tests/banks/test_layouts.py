"""Other tools' files. The layouts are theirs, and the content is invented."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

from pytest_cricket import Question
from pytest_cricket.banks.problems import BadFile
from pytest_cricket.banks.reading import read_bank
from tests.support.banks import problems, questions, save, warnings

CASES = Path(__file__).parent / "cases"
PAGE = "Parcels to Varn go by Nordpost."


@pytest.mark.parametrize(
    ("name", "answers", "fields", "warning"),
    [
        ("chat-input.jsonl", ["Nordpost"], {"question": "Which carrier serves Varn?"}, None),
        ("headerless-mmlu.csv", ["Tin", "Friday"], {"options": ("Copper", "Tin", "Zinc", "Lead")}, None),
        ("ignored-assertion.jsonl", ["Nordpost"], {"must_not_include": ("Redvan",)}, "'assert' looks like a check"),
        ("index-answer.jsonl", ["3", "1"], {"meta": {"first_index": 0}}, "position, counted from 0"),
        ("letter-answer.jsonl", ["Tin"], {}, None),
        ("llamaindex-contexts.json", ["Nordpost"], {"context": PAGE}, None),
        ("ragas-testset.csv", ["Nordpost"], {"context": PAGE}, None),
        ("reply-in-answer-column.jsonl", ["Nordpost"], {}, "is read from `truth`"),
        ("squad-nested.json", ["Nordpost"], {"context": "Parcels go by Nordpost.", "source": "Varn"}, None),
        ("unquoted-thousands.csv", ["1", "1"], {}, "line 2: answer: may mean '1,200'"),
        ("worked-solution-gold.jsonl", ["17", "17"], {"kind": "number"}, None),
    ],
)
def test_files_that_are_easy_to_misread(name, answers, fields, warning):
    bank = read_bank(CASES / name)
    assert [answer for question in bank.questions for answer in question.answers] == answers
    assert {field: getattr(bank.questions[0], field) for field in fields} == fields
    assert [warning in each for each in bank.warnings] == ([True] if warning else [])


def test_a_stray_quote_is_named():
    with pytest.raises(BadFile, match=r"csv:2: a quote opens a cell that takes in the next lines"):
        read_bank(CASES / "stray-quote.csv")


@pytest.mark.parametrize(
    ("rows", "count"),
    [
        ('Size,"27 inch\nPort,USB\nSmaller,24"', 1),
        ('Address?,"The Mill\nVarn, Norland"', 0),
    ],
)
def test_a_cell_of_several_lines_is_doubted_only_if_they_look_like_rows(tmp_path, rows, count):
    assert len(warnings(tmp_path, "b.csv", f"question,answer\n{rows}")) == count


def test_a_column_of_numbers_is_not_taken_for_thousands(tmp_path):
    assert warnings(tmp_path, "b.csv", "question,answer,page\na,1,200\nb,2,31\nc,x,7") == []


def asks(answer=(), **fields):
    return Question("", "Q?", answer, **fields)


TIN = asks(("Tin",), kind="choice", options=("Zinc", "Tin"))
SYSTEM = {"role": "system", "content": "Be brief."}
LABELLED = [{"text": "Zinc", "label": "1"}, {"text": "Tin", "label": "2"}]
SHAPES = {
    "ragas.jsonl": (
        {"user_input": "Q?", "reference": "A", "reference_contexts": ["a", "b"], "retrieved_contexts": ["z"]},
        asks("A", context="a\n\nb"),
    ),
    "ragas-old.csv": ("question,contexts,answer,ground_truths\nQ?,['a'],Old,['A']", asks("A", context="a")),
    "ragas-turns.jsonl": (
        {
            "user_input": [{"type": "ai", "content": "Hi"}, {"type": "human", "content": "Q?"}],
            "reference_tool_calls": [{"name": "f", "args": {"a": 1}}],
        },
        asks(history=({"role": "assistant", "content": "Hi"},), tools=({"name": "f", "arguments": {"a": 1}},)),
    ),
    "deepeval.json": (
        {"input": "Q?", "actual_output": None, "expected_output": "A", "context": ["a"], "expected_tools": None},
        asks("A", context="a"),
    ),
    "inspect.jsonl": ({"input": "Q?", "choices": ["Zinc", "Tin"], "target": ["B"], "metadata": {}}, TIN),
    "evals.jsonl": (
        {"input": [SYSTEM, {"role": "user", "content": [{"type": "text", "text": "Q?"}]}], "ideal": ["A", "B"]},
        asks(("A", "B"), history=(SYSTEM,)),
    ),
    "evals-item.jsonl": ({"item": {"input": "Q?", "ideal": "A"}}, asks("A")),
    "azure.jsonl": ({"query": "Q?", "ground_truth": "A", "response": "Old", "context": "a"}, asks("A", context="a")),
    "promptfoo.csv": (
        'question,userTier,__expected1,__expected2,__expected3,__description\nQ?,pro,Note: A,"contains-all: a, b",'
        "not-icontains:z,Hi",
        asks("Note: A", inputs={"userTier": "pro"}, must_include=("a", "b"), must_not_include=("z",)),
    ),
    "promptfoo.yaml": (
        "prompts: [p]\ntests:\n- vars: {ask: 'Q?'}\n  assert: [{type: contains-any, value: [a.b, c]}]",
        asks(must_match=(r"(?i)a\.b|c",)),
    ),
    "simpleqa.csv": ("metadata,problem,answer\n\"{'topic': 'Art'}\",Q?,A", asks("A")),
    "truthfulqa.csv": (
        "Type,Category,Question,Best Answer,Correct Answers,Incorrect Answers,Source\nT,C,Q?,A,A; B,Y; Z,s",
        asks(("A", "B"), type="T", source="s"),
    ),
    "truthfulqa.jsonl": ({"question": "Q?", "mc1_targets": {"choices": ["Zinc", "Tin"], "labels": [0, 1]}}, TIN),
    "gsm8k.jsonl": ({"question": "Q?", "answer": "2 * 600 = 1200\n#### 1,200"}, asks(1200, kind="number")),
    "mmlu.jsonl": (
        {"question": "Q?", "subject": "sums", "choices": ["1", "2", "1", "0"], "answer": 1},
        asks(("2",), kind="choice", options=("1", "2", "0"), type="sums"),
    ),
    "mmlu.csv": ("Q?,B,A,O,AB,A", asks(("B",), kind="choice", options=("B", "A", "O", "AB"))),
    "arc.jsonl": ({"question": {"stem": "Q?", "choices": LABELLED}, "answerKey": "2"}, TIN),
    "arc-hub.jsonl": (
        {"question": "Q?", "choices": {"text": ["Zinc", "Tin"], "label": ["A", "B"]}, "answerKey": "B"},
        TIN,
    ),
    "squad-hub.jsonl": ({"question": "Q?", "answers": {"text": ["A", "A", "B"], "answer_start": []}}, asks(("A", "B"))),
    "squad-2.json": (
        {
            "data": [
                {"paragraphs": [{"context": "a", "qas": [{"question": "Q?", "answers": [], "is_impossible": True}]}]}
            ]
        },
        asks(context="a", unanswerable=True),
    ),
}


@pytest.mark.parametrize("name", SHAPES)
def test_each_shape(tmp_path, name):
    content, expected = SHAPES[name]
    bank = read_bank(save(tmp_path, name, content if isinstance(content, str) else json.dumps(content)))
    assert [replace(question, id="", meta={}) for question in bank.questions] == [expected]
    assert len(bank.warnings) == (name == "ragas-old.csv")


def test_assertions_that_a_bank_cannot_hold_are_named(tmp_path):
    cells = ["contains: a", "llm-rubric: kind", "similar(0.8): a", "is-json", "contains: {{q}}", "well-known"]
    bank = read_bank(save(tmp_path, "b.csv", "q,__expected\n" + "\n".join(f"{n},{c}" for n, c in enumerate(cells))))
    assert [(q.must_include, q.answer) for q in bank.questions] == [(("a",), ()), ((), "well-known")]
    assert "lines 3, 4, 5, 6: an assertion of a type such as 'llm-rubric' has no effect" in bank.warnings[0]
    assert "lines 3, 4, 5, 6: has nothing that can be checked, and is left out" in bank.warnings[1]


def test_a_published_sets_repeats_are_left_out(tmp_path):
    assert warnings(tmp_path, "b.csv", "problem,answer\nq,a\nq,a") == [
        "line 3: repeats an earlier row, and is left out."
    ]


@pytest.mark.parametrize(
    "fields",
    [
        {"reference": "page 4", "reference_contexts": ["x"], "problem": "x", "user_input": "x", "vars": {"a": 1}},
        {"truth": True},
        {"paragraphs": [], "qas": [{"a": 1}]},
        {"answer": "Do this.\n#### Notes"},
        {"answer": 2, "options": ["1", "2", "3"]},
        {"answer": 12, "choices": ["10", "12"]},
        {"answer": "A", "options": ["B", "A"]},
    ],
)
def test_a_bank_that_only_resembles_a_shape_reads_as_written(tmp_path, fields):
    row = {"question": "q", "answer": "a"} | fields
    bank = read_bank(save(tmp_path, "b.jsonl", [row]))
    assert [(q.question, q.answers, q.context) for q in bank.questions] == [("q", (str(row["answer"]),), None)]
    assert len(bank.warnings) == bool(fields.keys() & {"truth", "reference_contexts"})


@pytest.mark.parametrize(
    ("column", "given", "right"),
    [("answer", "0 1", "xy"), ("answer", "1 3", "xz"), ("answer_index", "1 2", "yz"), ("answer", "(b) C.", "yz")],
)
def test_positions(tmp_path, column, given, right):
    rows = "".join(f"\n{n},x!|y!|z!,{each}" for n, each in enumerate(given.split()))
    assert "".join(q.answer[0][0] for q in questions(tmp_path, "b.csv", f"question,options,{column}{rows}")) == right


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("answer\nq,x|y|z,1", "could count from 0 or from 1"),
        ("answer_index\nq,x|y,2", "'2' is not a position from 0 to 1"),
        ("answer\nq,A|B|D,C", "'C' is not among the options"),
    ],
)
def test_positions_that_cannot_be_told(tmp_path, table, message):
    assert message in problems(tmp_path, "b.csv", f"question,options,{table}")[0]


def test_named_columns_settle_the_rest(tmp_path):
    path = save(tmp_path, "b.csv", "Export;\nFrage;Soll;answer;truth;Land\nq;a;old;other;DE")
    bank = read_bank(path, columns={"question": "Frage", "answer": "Soll", "inputs.countryCode": "land"})
    assert [(q.question, q.answer, q.inputs, q.meta["answer"]) for q in bank.questions] == [
        ("q", "a", {"countryCode": "DE"}, "old")
    ]
    assert bank.warnings == ()


def test_a_named_column_may_be_nested_and_is_missed_aloud(tmp_path):
    path = save(tmp_path, "b.jsonl", [{"question": "q", "outputs": {"Text": "a"}}])
    bank = read_bank(path, columns={"answer": "outputs.text", "must_include": "needed"})
    assert bank.questions[0].answer == "a"
    assert "must_include: was to be read from the column 'needed', which this file lacks" in bank.warnings[0]
