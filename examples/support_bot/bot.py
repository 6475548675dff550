"""A support bot on LangGraph. It answers from the help pages, looks up an order, or sorts a ticket."""

import json
import os
import re
from functools import cache
from typing import TypedDict

import openai
from langgraph.config import get_stream_writer
from langgraph.graph import START, StateGraph
from search import Index

PASSAGES = 2
INSTRUCTIONS = "Answer in one short sentence, from the notes only. If they do not say, reply: I don't know."
DECLINE = "I don't know. Please write to our team."
SORTING = "Sort this ticket. Priority is high if someone is in danger, else low."
TICKET = {
    "type": "object",
    "properties": {"team": {"enum": ["billing", "repairs"]}, "priority": {"enum": ["low", "high"]}},
    "required": ["team", "priority"],
}
ORDER_NUMBER = re.compile(r"FW-\d+")
ORDERS = {"FW-1042": "has been shipped and arrives on Friday", "FW-2077": "is waiting for payment"}


class State(TypedDict, total=False):
    question: str
    history: list[dict[str, str]]
    #: What the site knows: the customer's `country`, and the `channel` that they wrote through.
    inputs: dict[str, str]
    notes: list[str]
    sources: list[dict[str, str]]
    tool_calls: list[dict]
    answer: str
    ticket: dict[str, str]


@cache
def index() -> Index:
    return Index()


@cache
def client() -> openai.OpenAI:
    return openai.OpenAI(base_url=os.environ.get("SUPPORT_LLM", "http://127.0.0.1:8080/v1"), api_key="none")


def complete(messages: list[dict[str, str]], **options: object) -> str:
    """The model's reply, each piece of which goes to whoever is streaming the graph."""
    write, pieces = get_stream_writer(), []
    options |= {"temperature": 0, "max_tokens": 80, "stream_options": {"include_usage": True}}
    for chunk in client().chat.completions.create(model="smollm2-1.7b", messages=messages, stream=True, **options):
        if chunk.choices and (piece := chunk.choices[0].delta.content):
            write(piece)
            pieces.append(piece)
    return "".join(pieces)


def route(state: State) -> str:
    if state["inputs"].get("channel") == "ticket":
        return "sort_ticket"
    return "look_up_order" if ORDER_NUMBER.search(state["question"]) else "retrieve"


def sort_ticket(state: State) -> State:
    messages = [{"role": "system", "content": SORTING}, {"role": "user", "content": state["question"]}]
    text = complete(messages, response_format={"type": "json_schema", "json_schema": {"name": "t", "schema": TICKET}})
    return {"answer": text, "ticket": json.loads(text), "sources": [], "tool_calls": []}


def look_up_order(state: State) -> State:
    number = ORDER_NUMBER.search(state["question"])[0]
    note = f"Order {number} {ORDERS.get(number, 'does not exist')}."
    return {"notes": [note], "sources": [], "tool_calls": [{"name": "order_status", "arguments": {"order": number}}]}


def retrieve(state: State) -> State:
    earlier = [turn["content"] for turn in state["history"] if turn["role"] == "user"]
    query = " ".join([*earlier[-1:], state["question"], state["inputs"].get("country", "")])
    found = index().search(query, PASSAGES)
    return {"notes": [passage["text"] for passage in found], "sources": found, "tool_calls": []}


def answer(state: State) -> State:
    if not state["notes"]:
        get_stream_writer()(DECLINE)
        return {"answer": DECLINE}
    notes = "\n".join(state["notes"])
    where = f"I am in {country}. " if (country := state["inputs"].get("country")) else ""
    asked = {"role": "user", "content": f"Notes:\n{notes}\n\nQuestion: {where}{state['question']}"}
    return {"answer": complete([{"role": "system", "content": INSTRUCTIONS}, *state["history"], asked])}


builder = StateGraph(State)
for node in (sort_ticket, look_up_order, retrieve, answer):
    builder.add_node(node)
builder.add_conditional_edges(START, route)
builder.add_edge("look_up_order", "answer")
builder.add_edge("retrieve", "answer")
graph = builder.compile()
