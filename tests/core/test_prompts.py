"""Prompts are cassette keys. If a snapshot here must change, users' recordings are about to be orphaned."""

import pytest

from pytest_cricket import Passage, Prompt, Question
from pytest_cricket.core.prompts import BUILT_IN, build_prompt, parse_template

QUESTIONS = {
    "choice": Question("a", "Who won?", ("Nepal",), "choice", ("Oman", "Nepal")),
    "number": Question("b", "How many runs?", 144, "number"),
    "text": Question("c", "Who is better?", "Khan"),
}
PAGES = [Passage("Nepal won.", "matches/1"), Passage("A page with no id.")]


def shown(template, kind, passages=(), **options):
    options = {"as_json": kind != "text", "cite": False, **options}
    prompt = build_prompt(template, QUESTIONS[kind], "bank", passages, **options)
    return f"{prompt.system}\n---\n{prompt.text}"


@pytest.mark.parametrize("kind", QUESTIONS)
def test_the_default_prompt(kind, snapshot):
    template = BUILT_IN["default"]
    assert shown(template, kind) == snapshot(name="raw")
    assert shown(template, kind, PAGES) == snapshot(name="grounded")
    assert shown(template, kind, PAGES, cite=True) == snapshot(name="cited")


@pytest.mark.parametrize("name", ["cautious", "bold"])
def test_the_other_stances(name, snapshot):
    assert [BUILT_IN[name].json_system, BUILT_IN[name].prose_system] == snapshot


def test_sharing_a_context_does_not_change_the_text():
    template = BUILT_IN["default"]
    assert shown(template, "number", PAGES, shared=True) == shown(template, "number", PAGES)


def test_a_users_template_keeps_its_own_braces_and_the_questions():
    template = parse_template("mine", 'Be terse.\n---\n{question} {"x": 1}\n{context}')
    question = Question("a", "What is {format}?", "x")
    prompt = build_prompt(template, question, "bank", [Passage("{question}")], as_json=False, cite=False, shared=True)
    assert prompt.system == "Be terse."
    assert prompt.text.startswith('Question: What is {format}? {"x": 1}\nContext:\n{question}\n')
    assert prompt.text.endswith("Answer in plain words.")


def test_a_template_that_would_drop_the_context_is_refused():
    with pytest.raises(ValueError, match=r"\{context\}"):
        parse_template("mine", "{question}")


def test_the_text_of_a_prompt_made_by_hand_follows_its_fields():
    assert Prompt(question="Q").text == "Q"
    assert Prompt(question="Q", context="C", options=("a", "b")).text == 'Context:\nC\n\nQ\nOptions: ["a", "b"]'
    assert Prompt(question="Q", inputs={"locale": "nb"}).text == 'Inputs: {"locale": "nb"}\nQ'
