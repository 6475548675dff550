"""Files as teams keep them for other tools, and columns as people name them. The content is invented."""

from pathlib import Path

import pytest

from pytest_cricket.banks.reading import read_bank
from tests.support.banks import problems, questions, save, warnings

CASES = Path(__file__).parent / "cases"
TURNS = [{"role": "user", "content": "Hello"}, {"role": "assistant", "content": "Hi"}]


@pytest.mark.parametrize(
    ("name", "fields"),
    [
        ("promptfooconfig.yaml", {"must_include": ("Fjordpost",)}),
        ("ragas-0.1.csv", {"answer": "Fjordpost", "context": "Fjordpost ships to Oslo.", "source": "help/shipping.md"}),
        ("mlflow.jsonl", {"answer": "Fjordpost", "inputs": {}}),
        ("langsmith.jsonl", {"answer": "Fjordpost", "inputs": {}}),
        ("pydantic-evals.yaml", {"answer": "Fjordpost", "id": "oslo"}),
        ("sources-only.csv", {"answer": (), "source": "help/shipping"}),
    ],
)
def test_other_tools_files(name, fields):
    bank = read_bank(CASES / name)
    (question,) = bank.questions
    assert (question.question, bank.warnings) == ("Which carrier ships to Oslo?", ())
    assert {field: getattr(question, field) for field in fields} == fields


def test_giskard_keeps_its_conversation():
    (question,) = read_bank(CASES / "giskard.jsonl").questions
    assert [turn["role"] for turn in question.history] == ["user", "assistant"]
    assert (question.context, question.answer) == ("The kettle warranty lasts 24 months.", "24 months")


@pytest.mark.parametrize(
    "inputs",
    [{"query": "Why?", "chat_history": TURNS}, {"messages": [*TURNS, {"role": "user", "content": "Why?"}]}],
)
def test_earlier_turns_and_other_inputs_are_taken_from_inputs(tmp_path, inputs):
    (question,) = questions(tmp_path, "b.jsonl", [{"inputs": inputs | {"plan": "Team"}, "outputs": {"text": "Rain"}}])
    assert (question.question, question.answer, question.inputs) == ("Why?", "Rain", {"plan": "Team"})
    assert list(question.history) == TURNS


def test_mlflows_outputs_are_old_replies_and_its_facts_are_checks(tmp_path):
    wanted = {"expected_facts": ["It rains"], "expected_retrieved_context": [{"doc_uri": "weather"}]}
    (question,) = questions(tmp_path, "b.jsonl", [{"inputs": {"q": "Why?"}, "outputs": "Sun", "expectations": wanted}])
    assert (question.answer, question.must_satisfy, question.source) == ((), ("states that: It rains",), "weather")


def test_a_config_whose_tests_are_elsewhere_says_so(tmp_path):
    assert "give that file" in problems(tmp_path, "b.yaml", "prompts: [a]\ntests: file://tests.csv\n")[0]


def test_columns_as_people_name_them(tmp_path):
    bank = read_bank(save(tmp_path, "b.csv", "User Question,Ideal Answer,Expected Source\nWhy?,Rain,a | b\n"))
    assert [(q.question, q.answer, q.sources) for q in bank.questions] == [("Why?", "Rain", ("a", "b"))]
    assert (bank.warnings, bank.columns["source"]) == ((), ["Expected Source"])
    assert questions(tmp_path, "b.csv", "question,expected_source\nWhy?,a\n")[0].source == "a"


def test_those_names_leave_a_stored_banks_ids_hash_and_notes_alone(tmp_path):
    row = {"question": "Why?", "must_include": "Rain"}
    notes = {"expected_source": "weather", "ideal_answer": "Clouds", "request": "from Ann", "outputs": "Sun"}
    plain, noted = (read_bank(save(tmp_path, "b.jsonl", [each])) for each in (row, row | notes))
    assert (noted.hash, noted.lines, noted.questions[0].answer) == (plain.hash, plain.lines, ())
    assert noted.questions[0].meta.items() >= notes.items()


@pytest.mark.parametrize(
    ("column", "advice"),
    [
        ("chat_history", "--cricket-column=history='chat_history'"),
        ("Previous Turns", "--cricket-column=history='Previous Turns'"),
        ("retrieval_context", "--cricket-column=context='retrieval_context'"),
        ("source_url", "--cricket-column=source='source_url'"),
        ("evaluators", "looks like a check"),
    ],
)
def test_a_column_that_looks_like_a_field_and_has_no_effect_is_named(tmp_path, column, advice):
    (found,) = warnings(tmp_path, "b.csv", f"question,answer,{column}\nWhy?,Rain,x\n")
    assert advice in found


def test_a_refusal_lists_nested_columns_and_its_advice_works(tmp_path):
    rows = [{"inputs": {"land": "DE", "frage": "Warum?"}, "answer": "Regen"}]
    (found,) = problems(tmp_path, "b.jsonl", rows)
    assert "'inputs.land', 'inputs.frage', 'answer'" in found
    assert "--cricket-column=question='inputs.frage'" in found
    bank = read_bank(tmp_path / "b.jsonl", columns={"question": "inputs.frage"})
    assert bank.questions[0].question == "Warum?"


def test_a_refusal_lists_the_files_own_columns_and_not_those_that_a_layout_made(tmp_path):
    rows = [{"vars": {"inquiry": "Why?", "name": "Ann"}, "assert": [{"type": "contains", "value": "Rain"}]}]
    (found,) = problems(tmp_path, "b.jsonl", rows)
    assert "they have 'vars.inquiry', 'vars.name', 'assert'." in found
    assert "--cricket-column=question='vars.inquiry'" in found
    assert read_bank(tmp_path / "b.jsonl", columns={"question": "vars.inquiry"}).questions[0].question == "Why?"


def test_the_order_of_nested_keys_does_not_choose_the_question_or_the_answer(tmp_path):
    inputs = {"prompt": "Be brief.", "query": "Why?"}
    outputs = {"query": "Why?", "response": "Sun", "expected_answer": "Rain", "must_include": ["wet"]}
    (question,) = questions(tmp_path, "b.jsonl", [{"inputs": inputs, "outputs": outputs}])
    assert (question.question, question.answer, question.inputs) == ("Why?", "Rain", {"prompt": "Be brief."})
    assert question.must_include == ("wet",)


@pytest.mark.parametrize(
    "message",
    [
        lambda role, text: [role, text],
        lambda role, text: {"type": role, "data": {"content": text}},
        lambda role, text: {"lc": 1, "type": "constructor", "kwargs": {"type": role, "content": text}},
    ],
)
def test_messages_as_langchain_saves_them(tmp_path, message):
    earlier, outputs = [message("human", "Hello"), message("ai", "Hi")], {"messages": [message("ai", "Rain")]}
    for inputs in ({"question": "Why?", "chat_history": earlier}, {"messages": [*earlier, message("human", "Why?")]}):
        (question,) = questions(tmp_path, "b.jsonl", [{"inputs": inputs, "outputs": outputs}])
        assert (question.question, question.answer, list(question.history)) == ("Why?", "Rain", TURNS)


def test_mlflows_requests_and_named_guidelines(tmp_path):
    request = {"messages": [*TURNS, {"role": "user", "content": "Why?"}]}
    (question,) = questions(tmp_path, "b.jsonl", [{"request": request, "expected_response": "Rain"}])
    assert (question.question, question.answer, list(question.history)) == ("Why?", "Rain", TURNS)
    row = {"inputs": {"q": "Why?"}, "expectations": {"guidelines": {"tone": ["Be polite"], "length": "Be brief"}}}
    assert questions(tmp_path, "b.jsonl", [row])[0].must_satisfy == ("Be polite", "Be brief")


def test_a_list_as_numpy_prints_it_is_named(tmp_path):
    (found,) = warnings(tmp_path, "b.csv", "question,answer\nWhy?,['Rain' 'Snow']\n")
    assert "line 2: 'answer' has a list with no commas" in found
    assert not warnings(tmp_path, "b.csv", "question,answer\nWhy?,\"['Rain', 'Snow']\"\n")
