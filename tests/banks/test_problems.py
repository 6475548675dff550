import contextlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pytest_cricket.banks.answers import read_answers
from pytest_cricket.banks.formats import limits
from pytest_cricket.banks.formats.records import scan_records
from pytest_cricket.banks.names import BANK_FIELDS, FIELD_OF, KNOWN_NAMES
from pytest_cricket.banks.problems import Problems
from pytest_cricket.banks.reading import read_bank
from pytest_cricket.core.errors import UsageError
from tests.support.banks import problems, questions, save, workbook

GOOD = '{"question": "fine", "answer": 1}\n'
BAD_FILES = [
    ("b.jsonl", "\n", "b.jsonl: is empty"),
    ("b.csv", "question,answer\n", "b.csv: is empty"),
    ("b.yaml", "questions: []", "b.yaml: is empty"),
    ("b.xlsx", "PK", "is not a workbook"),
    ("b.ods", "PK", "Save a spreadsheet as .xlsx or CSV"),
    ("b.csv", "question,answer\n東京、大阪,1\n".encode("shift_jis"), "Save it as UTF-8"),
    ("b.csv", "question,answer\nq,a\0", "b.csv:2: has a NUL byte"),
    ("b.csv", "version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
    ("b.csv", "Question,Anwser\na,1\nb,2\n", "answer: no row has this field. If 'anwser' is meant"),
    ("b.csv", "Question,Wanted\na,1\n", "they have 'question', 'wanted'"),
    ("b.csv", "question,answer,Answer\na,1,2\n", "b.csv:1: two columns are called 'answer'"),
    ("b.csv", "question,answer\nHow many?,1,234\n", "b.csv:2: column 3 has a value but no header"),
    ("b.csv", 'question,answer\na,1\nb,"open\nc,3\n', "b.csv:3: a quoted cell is not closed"),
    ("b.csv", "question,answer\na,#REF!\n", "b.csv:2: answer: '#REF!' is a spreadsheet's error"),
    ("b.csv", "question;answer\na;1,234\n", "b.csv:2: answer: '1,234' could have thousands or decimals"),
    ("b.csv", "question,answer\na,1.000\n", "b.csv:2: answer: '1.000' could have thousands or decimals"),
    ("b.csv", "question,answer,options\na,x,x; y\n", "options: 'x; y' is a single option"),
    ("b.csv", "question,answer\na,1\na,1\n", "b.csv:3: question: repeats line 2"),
    ("b.jsonl", GOOD + '{"question": "a", "answer": 1, "answer": 2}', "b.jsonl:2: the key 'answer' is given twice"),
    ("b.jsonl", GOOD + '{"question": "a", "answer": 1, "Answer": 2}', "b.jsonl:2: two of the keys"),
    ("b.jsonl", GOOD + '"text"', "b.jsonl:2: this should be a mapping"),
    ("b.jsonl", GOOD + '{"answer": ' + "9" * 5000 + "}", "b.jsonl:2: a number has too many digits"),
    ("b.jsonl", GOOD + "{'question': 'a'}", "Use straight double quotes"),
    ("b.json", f"[\n{GOOD},\n]", "Remove the comma after the last item"),
    ("b.json", f"// Quiz\n[\n{GOOD}]", "b.json:1: not valid JSON at column 1: Expecting value. Remove the comment"),
    ("b.json", "[" * 100_000, "nested more than 32 levels"),
    ("b.jsonl", GOOD + '{"meta": ' + "[" * 40 + "]" * 40 + "}", "b.jsonl:2: this row is nested more than 32 levels"),
    ("b.yaml", "[" * 100_000, "nest"),
    ("b.yaml", "[" * 40 + "]" * 40, "b.yaml:1: this is nested more than 32 levels"),
    ("b.yaml", "- question: Note: this\n  answer: 1", "b.yaml:1: not valid YAML"),
    ("b.yaml", "- question: a\n  answer: 1\n  answer: 2", "b.yaml:3: the key 'answer' is given twice"),
    ("b.yaml", "- question: a\n  answer: !important rule", "b.yaml:2: '!important' is read as a YAML tag"),
    ("b.yaml", "- question: é # Fine\n  answer: Café #12", "b.yaml:2: the # after 'Café' starts a comment"),
    ("b.yaml", "- question: a\n  answer: \x1b", "b.yaml:2: YAML does not allow the character U+001B"),
    ("b.yaml", "- &row {question: a, answer: 1, meta: *row}", "the alias 'row' has no finished anchor"),
    ("b.yaml", "context: page\nquestions:\n- {question: a, answer: 1}", "context: stands outside the rows"),
]
BAD_FIELDS = [
    ({"answer": None}, "answer: is missing"),
    ({"question": " "}, "question: is missing"),
    ({"question": ["secret"]}, "question: should be text, but holds a list"),
    ({"answer": {"secret": 1}}, "answer: should be text, but holds a mapping"),
    ({"expected": "secret 2"}, "answer: `answer` and `expected` disagree"),
    ({"options": ["secret a", "b"]}, "answer: 'secret' is not among the options 'secret a', 'b'"),
    ({"options": ["secret", "secret"]}, "options: 'secret' is listed twice"),
    ({"options": ["secret", None]}, "options: has an empty item"),
    ({"kind": "choice"}, "options: are missing"),
    ({"kind": "number"}, "answer: 'secret' is not one whole number"),
    ({"kind": "numbr"}, "kind: 'numbr' is not choice, number, text, json or ungraded. Did you mean 'number'?"),
    ({"type": "???"}, "type: '???' has no letter or digit"),
    ({"id": "secret\x1b"}, "id: 'secret\\x1b' cannot name a test"),
    ({"id": "secret-1"}, "id: 'secret-1' is also on line 1"),
    ({"meta": "secret"}, "meta: should be a mapping"),
    ({"facts": ["secret"]}, "facts: should be a list of mappings"),
    ({"facts": [{"label": "secret"}]}, "facts: each fact needs a `label` and a `value`"),
    ({"facts": [{"secret": 1}]}, "facts: 'secret' is not one of label"),
    ({"facts": [{"label": "a", "value": 1, "core": "secret"}]}, "facts: `core` should be true or false"),
]


@pytest.mark.parametrize(("name", "content", "message"), BAD_FILES, ids=[case[2] for case in BAD_FILES])
def test_a_bad_file_gets_one_message_with_the_cause(tmp_path, name, content, message):
    (problem,) = problems(tmp_path, name, content)
    assert message in problem


@pytest.mark.parametrize(("fields", "message"), BAD_FIELDS, ids=[case[1] for case in BAD_FIELDS])
def test_a_bad_field_is_named_and_its_text_can_be_withheld(tmp_path, fields, message):
    rows = [{"id": "secret-1", "question": "a", "answer": 1}, {"question": "secret?", "answer": "secret"} | fields]
    (problem,) = problems(tmp_path, "b.jsonl", rows)
    assert problem.startswith(f"b.jsonl:2: {message}")
    (redacted,) = problems(tmp_path, "b.jsonl", rows, redact=True)
    assert redacted.startswith(f"b.jsonl:2: {message.partition(':')[0]}:")
    assert "secret" not in redacted


@pytest.mark.parametrize(
    ("name", "text"), [("b.csv", "secret?,secret\na,b"), ("b.yaml", "- *secret"), ("b.yaml", "secret: 1")]
)
def test_redaction_covers_what_is_mistaken_for_a_name(tmp_path, name, text):
    assert "secret" not in " ".join(problems(tmp_path, name, text, redact=True))


def test_all_problems_come_at_once_in_order(tmp_path):
    text = '{"question": "a", "tier": [9], "answer": ""}\n{"question": "torn\n' + GOOD + GOOD
    places = [problem.split(": ")[:2] for problem in problems(tmp_path, "b.jsonl", text)]
    assert places == [
        ["b.jsonl:1", "tier"],
        ["b.jsonl:1", "answer"],
        ["b.jsonl:2", "not valid JSON at column 14"],
        ["b.jsonl:4", "question"],
    ]


def test_a_flood_of_problems_is_capped(tmp_path):
    with pytest.raises(UsageError, match="981 more") as caught:
        read_bank(save(tmp_path, "b.jsonl", "oops\n" * 5000))
    assert len(str(caught.value).splitlines()) == 21
    assert "stopped looking after 1,000" in caught.value.problems[-1]


def test_a_missing_file(tmp_path):
    with pytest.raises(UsageError, match=r"b\.csv: cannot be read: No such file"):
        read_bank(tmp_path / "b.csv")


@pytest.mark.parametrize(("limit", "message"), [("MAX_BYTES", "is larger than"), ("MAX_ROWS", "more than 1 rows")])
def test_size_limits(tmp_path, monkeypatch, limit, message):
    monkeypatch.setattr(limits, limit, 1)
    assert message in problems(tmp_path, "b.jsonl", GOOD * 2)[0]


ROW = '{"question": "q", "answer": 1, "facts": [{"label": "a", "value": NaN}, {}, {}, {}]}'
YAML_ROW = "- question: q\n  facts:\n" + "  - label: a\n" * 4


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("b.jsonl", lambda rows: f"{ROW}\n" * rows),
        ("b.json", lambda rows: f"[{', '.join([ROW] * rows)}]"),
        ("b.json", lambda rows: f'{{"title": "t", "questions": [{", ".join([ROW] * rows)}]}}'),
        ("b.yaml", lambda rows: "questions:\n" + YAML_ROW * rows),
        ("b.csv", lambda rows: "question,answer\n" + '"q\nq",1\n' * rows),
        ("b.xlsx", lambda rows: workbook([["question", "answer"], *[["q", 1]] * rows])),
    ],
)
def test_too_many_rows_are_refused_before_any_is_built(tmp_path, monkeypatch, name, content):
    monkeypatch.setattr(limits, "MAX_ROWS", 3)
    path = save(tmp_path, name, content(3))
    assert len(list(scan_records(path, Problems(path)))) == 3
    found = Problems(save(tmp_path, name, content(4)))
    assert list(scan_records(path, found)) == []
    with pytest.raises(UsageError, match="has more than 3 rows"):
        found.raise_any()


@pytest.mark.parametrize("name", ["b.json", "b.yaml"])
def test_advice_about_yaml_is_for_yaml(tmp_path, name):
    (problem,) = problems(tmp_path, name, [{"question": ["a"], "answer": 1}])
    assert ("Quote text" in problem) == (name == "b.yaml")


@pytest.mark.parametrize("column", ["incorrect_answers", "reference_contexts", "reference_answer_by"])
def test_only_a_slip_is_offered_as_the_missing_column(tmp_path, column):
    (problem,) = problems(tmp_path, "b.csv", f"question,{column}\na,b")
    assert "rename it" not in problem
    assert "rename" not in problem
    assert ("--cricket-column=answer='NAME'" in problem) == (column != "reference_answer_by")


def test_a_missing_header_is_named(tmp_path):
    assert "the header is missing" in problems(tmp_path, "b.csv", "Who?,Sam\nWhen?,May")[0]


def test_aliases_that_multiply_are_refused(tmp_path):
    levels = [f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]" for n in range(1, 12)]
    assert "aliases expand to more than" in problems(tmp_path, "b.yaml", "\n".join(["a0: &a0 [x]", *levels]))[0]


def test_a_long_context_may_be_shared_by_alias(tmp_path):
    rows = [f"- {{question: q{n}, answer: 1, context: *page}}" for n in range(300)]
    assert len(questions(tmp_path, "b.yaml", "\n".join([f"page: &page {'x' * 200_000}", "questions:", *rows]))) == 300


NAMES = st.sampled_from(
    [
        *BANK_FIELDS,
        *sorted(KNOWN_NAMES - FIELD_OF.keys()),
        "text",
        "content",
        "role",
        "name",
        "assert",
        "sources",
        "label",
        "value",
    ]
)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text("a1.,|[]{}'\" \n\ud800", max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(NAMES, inner, max_size=3),
    max_leaves=4,
)


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(fields=st.dictionaries(NAMES, VALUES, max_size=3), name=st.sampled_from(["b.jsonl", "b.yaml", "b.csv"]))
def test_any_row_is_read_or_refused_but_never_crashes(tmp_path_factory, fields, name):
    path = save(tmp_path_factory.getbasetemp(), name, [{"question": "q", "answer": "a", "reply": "r"} | fields])
    with contextlib.suppress(UsageError):
        assert all(question.id and (question.answers or question.checks) for question in read_bank(path).questions)
    with contextlib.suppress(UsageError):
        assert read_answers(path).modes == ()
