"""What an app may return."""

import json
from dataclasses import dataclass, field
from enum import Enum

import pytest
from pydantic import BaseModel

from pytest_cricket.core.errors import CaseError
from pytest_cricket.core.records.messages import Passage, Reply
from pytest_cricket.models.replies import to_passages, to_reply

REFUND = ({"name": "refund", "arguments": {"order": 7}},)


class Priority(Enum):
    HIGH = "high"


class Ticket(BaseModel):
    priority: Priority = Priority.HIGH
    reasoning: str = "It may be low."


class Message(BaseModel):
    type: str = "ai"
    content: str | list = ""
    tool_calls: list = []


class Document(BaseModel):
    page_content: str
    id: str = "chunk-1"
    metadata: dict


@dataclass
class Run:
    output: object
    sources: list = field(default_factory=list)


@pytest.mark.parametrize(
    ("given", "text", "reasoning"),
    [
        ("<think>\nIs it 5?\n</think>\n\n4", "4", "Is it 5?"),
        ("Is it 5?</think>4", "4", "Is it 5?"),
        ("<think>Is it 4? Or", "", "Is it 4? Or"),
        ("<think></think> 4", "4", None),
        ("[THINK]5?[/THINK]4", "4", "5?"),
        ("<thinking>a</thinking>It is <reasoning>b</reasoning>4", "It is 4", "a\n\nb"),
        (" Wrap it in `<think>` and `</think>`. ", " Wrap it in `<think>` and `</think>`. ", None),
        ("The <think> tag opens it. ", "The <think> tag opens it. ", None),
    ],
)
def test_reasoning_is_kept_apart(given, text, reasoning):
    reply = to_reply(given)
    assert (reply.text, reply.reasoning) == (text, reasoning)
    assert to_reply(reply) == reply


def test_an_answers_file_has_its_reasoning_kept_apart(ask):
    (ask.folder / "replies.jsonl").write_text('{"id": "q", "reply": "<think>5?</think>4"}')
    assert ask("answers:replies.jsonl").text == "4"


@pytest.mark.parametrize("returned", [Ticket(), Run(Ticket())])
def test_a_model_or_a_dataclass_gives_its_data(returned):
    reply = to_reply(returned)
    assert (reply.text, reply.data["priority"], reply.reasoning) == ('{"priority": "high"}', "high", "It may be low.")


@pytest.mark.parametrize("returned", [{"priority": "high"}, ["a", "b"], {"result": 3, "unit": "kg"}])
def test_plain_json_is_the_answer_where_the_question_asks_for_it(returned):
    assert to_reply(returned, wants_structure=True).data == returned


@pytest.mark.parametrize("returned", [{"context": "It is 4."}, {"answer": None}, Run(None), ["4"], None, 4, Reply(4)])
def test_otherwise_what_has_no_text_is_an_error(returned):
    with pytest.raises(CaseError, match="wrong type"):
        to_reply(returned)


def test_an_answer_beside_an_error_is_an_error():
    assert to_reply({"answer": "4", "error": None}).text == "4"
    with pytest.raises(CaseError, match="the app reported an error: no index"):
        to_reply({"answer": "I do not know.", "error": "no index"})


@pytest.mark.parametrize(
    "call",
    [
        {"type": "function", "function": {"name": "refund", "arguments": '{"order": 7}'}},
        {"type": "tool_use", "name": "refund", "input": {"order": 7}},
        {"name": "refund", "args": {"order": 7}, "id": "1"},
        {"functionCall": {"name": "refund", "args": {"order": 7}}},
        {"type": "custom", "custom": {"name": "refund", "input": '{"order": 7}'}},
    ],
)
def test_each_shape_of_tool_call_is_read(call):
    for returned in (Reply("", tool_calls=[call]), {"tool_calls": [call]}, Message(tool_calls=[call])):
        assert to_reply(returned).tool_calls == REFUND


TOOL_USE = {"type": "tool_use", "name": "refund", "input": {"order": 7}}
DONE = {"role": "assistant", "content": [{"type": "text", "text": "Done"}]}


@pytest.mark.parametrize(
    "steps",
    [
        [{"role": "assistant", "content": [TOOL_USE]}, {"role": "user", "content": [{"type": "tool_result"}]}],
        [{"role": "assistant", "content": [{"toolUse": TOOL_USE}]}, {"role": "user", "content": [{"toolResult": {}}]}],
        [
            {"role": "model", "parts": [{"function_call": TOOL_USE}]},
            {"role": "user", "parts": [{"functionResponse": {}}]},
        ],
        [{"type": "function_call", "name": "refund", "arguments": '{"order": 7}'}, {"type": "function_call_output"}],
        [{"role": "assistant", "function_call": {"name": "refund", "arguments": '{"order": 7}'}}],
        [{"role": "assistant", "content": [{"type": "tool-call", "toolName": "refund", "input": {"order": 7}}]}],
        [{"type": "ai", "tool_calls": [], "invalid_tool_calls": [{"name": "refund", "args": '{"order": 7}'}]}],
        [Message(content=[TOOL_USE], tool_calls=[TOOL_USE])],
    ],
)
def test_a_call_is_found_once_in_each_shape_of_conversation(steps):
    question = {"role": "user", "content": "Refund it."}
    reply = to_reply({"messages": [question, *steps, DONE]})
    assert (reply.text, reply.tool_calls) == ("Done", REFUND)
    assert to_reply({"answer": "Done", "tool_calls": [], "messages": steps}).tool_calls == REFUND
    assert to_reply({"messages": [*steps, question, DONE]}).tool_calls == ()


def test_a_call_among_the_blocks_of_one_message_is_found():
    reply = to_reply(Message(content=[*DONE["content"], TOOL_USE]))
    assert (reply.text, reply.tool_calls) == ("Done", REFUND)


def test_arguments_that_are_nested_too_deep_are_an_error():
    text, loop = '{"a": ' * 700 + "1" + "}" * 700, {}
    loop["a"] = loop["b"] = loop
    for arguments in (text, json.loads(text), loop):
        with pytest.raises(CaseError, match="nested more than 64 levels"):
            to_reply({"text": "4", "tool_calls": [{"name": "refund", "arguments": arguments}]})


def test_a_character_may_be_split_between_two_chunks():
    assert to_reply(iter(["Go \ud83c", "\udfcf"])).text == "Go \U0001f3cf"


def test_tool_calls_are_unknown_until_stated():
    assert (to_reply("4").tool_calls, to_reply({"text": "4", "tool_calls": []}).tool_calls) == (None, ())
    with pytest.raises(CaseError, match="unreadable tool call"):
        to_reply({"text": "4", "tool_calls": [{"args": {}}]})


def test_a_graphs_state_gives_its_last_message_and_the_calls_of_its_last_turn():
    earlier = [Message(type="human"), Message(tool_calls=["search"]), Message(type="human")]
    last = [Message(tool_calls=list(REFUND)), Message(type="tool"), Message(content=[{"type": "text", "text": "Done"}])]
    reply = to_reply({"messages": earlier + last})
    assert (reply.text, reply.tool_calls) == ("Done", REFUND)


def test_an_sdks_response_is_read_as_its_providers_would_be():
    from openai.types.chat import ChatCompletion

    def completion(reason):
        choice = {"index": 0, "finish_reason": reason, "message": {"role": "assistant", "content": "4"}}
        return ChatCompletion(id="1", created=0, model="m", object="chat.completion", choices=[choice])

    assert to_reply(completion("stop")).text == "4"
    with pytest.raises(CaseError, match="cut off"):
        to_reply(completion("length"))


def test_a_frameworks_document_is_a_passage_of_its_page():
    document = Document(page_content="Four.", metadata={"source": "sums.md"})
    assert to_passages([document]) == to_reply(Run("4", [document])).sources == (Passage("Four.", "sums.md"),)
