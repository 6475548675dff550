"""Rows with no expected answer, and the mistakes that look like them."""

import re

import pytest

from tests.support.banks import problems, questions, workbook


@pytest.mark.parametrize(
    ("name", "content", "graded"),
    [
        ("b.csv", "question,source\nWho ships to Oslo?,help/shipping\n", [False]),
        ("b.csv", 'Question\r\nWho ships?\r\n"When, and where?"\r\n', [False, False]),
        ("b.csv", "question;category;meta.note;inputs.plan\nWho ships?;post;new;pro\n", [False]),
        ("b.csv", "question,answer,kind,note\nWho ships?,,ungraded,x\nHow many?,3,,y\n", [False, True]),
        ("b.xlsx", workbook([["Question"], ["Who ships?"]]), [False]),
        ("b.yaml", "- question: Who ships?\n- question: How many?\n  answer: 0\n", [False, True]),
        ("b.jsonl", [{"question": "Who ships?", "note": "x", "kind": "ungraded"}], [False]),
        ("b.jsonl", [{"question": "Who ships?", "source": "a", "critical": True}], [False]),
    ],
    ids=range(8),
)
def test_a_row_may_have_nothing_to_grade(tmp_path, name, content, graded):
    read = questions(tmp_path, name, content)
    assert [each.graded for each in read] == graded


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("b.csv", "question,solution\nWho?,Sam\n", "they have 'question', 'solution'.*put `meta.` before"),
        ("b.csv", "question,source,answr\nWho?,a,Sam\n", "If 'answr' is meant"),
        ("b.csv", "question,answer,source\nWho?,Sam,a\nWhen?,,a\n", "b.csv:3: answer: is missing.*ungraded"),
        ("b.csv", "question,answer\nWho?,Sam\nWhen?\n", "b.csv:3: answer: is missing"),
        ("b.csv", "question,must_satisfy\nWho?,names Sam\nWhen?,\n", "b.csv:3: answer: is missing"),
        ("b.xlsx", workbook([["question", "answer"], ["Who?", "Sam"], ["When?"]]), "3: answer: is missing"),
        ("b.yaml", "- question: Who?\n  answer: Sam\n- question: When?\n  answer:\n", "3: answer: is missing"),
        ("b.yaml", "- question: Who?\n  answer: Sam\n- question: When?\n  anwser: May\n", "3: answer: is missing"),
        ("b.jsonl", [{"question": "Who?", "answer": "Sam", "kind": "ungraded"}], "kind: is ungraded, but"),
        ("b.jsonl", [{"question": "Who?", "critical": True}], "critical: needs something to check"),
    ],
    ids=range(10),
)
def test_an_answer_that_is_blank_or_misnamed_is_refused(tmp_path, name, content, message):
    (problem,) = problems(tmp_path, name, content)
    assert re.search(message, problem), problem


@pytest.mark.parametrize(
    ("name", "content", "criteria"),
    [
        ("b.csv", 'question,must_satisfy\nWho?,"is kind, and brief"\n', ("is kind, and brief",)),
        ("b.csv", "question,Must satisfy\nWho?,is kind | is brief\n", ("is kind", "is brief")),
        ("b.yaml", "- question: Who?\n  must_satisfy: |\n    is kind,\n    and brief\n", ("is kind,\nand brief",)),
        ("b.jsonl", [{"question": "Who?", "answer": 3, "must_satisfy": ["a b", "c d"]}], ("a b", "c d")),
    ],
    ids=range(4),
)
def test_must_satisfy_is_a_criterion_or_a_list(tmp_path, name, content, criteria):
    (question,) = questions(tmp_path, name, content)
    assert (question.must_satisfy, question.graded) == (criteria, True)
