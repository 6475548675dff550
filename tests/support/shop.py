"""A shop's price list, its bank and an app that reads it, with no model."""

import json

#: It quotes the page that the question names, unless replies.json has a reply to the question.
SHOP = """
import json, pathlib, pytest
from pytest_cricket import Passage, Reply

@pytest.fixture(scope="{scope}")
def cricket_model():
    def ask(prompt):
        name = prompt.question.rstrip("?").split()[-1]
        page = json.loads(pathlib.Path("pages.json").read_text())[name]
        reply = json.loads(pathlib.Path("replies.json").read_text()).get(prompt.question, page)
        return Reply(reply, sources=[Passage(page, name)])
    return ask
"""
PRICES = dict(zip(["lamp", "desk", "sofa", "bed", "rug", "vase", "stool", "shelf", "mat"], range(11, 20), strict=True))


def asking(name):
    return f"How many euros is the {name}?"


def save(project, rows=None, *, pages=None, replies=None):
    """`rows` has the fields to change in each row, or None to delete it."""
    texts = {name: f"The {name} costs {price} euros." for name, price in PRICES.items()} | (pages or {})
    project.write("pages.json", json.dumps(texts))
    project.write("replies.json", json.dumps({asking(name): reply for name, reply in (replies or {}).items()}))
    bank = {
        name: {"id": name, "question": asking(name), "answer": price, "source": name, "must_not_include": "STAFF"}
        for name, price in PRICES.items()
    }
    bank["desk"]["critical"] = True
    rows = {name: {} for name in bank} | (rows or {})
    project.bank([bank.get(name, {}) | row for name, row in rows.items() if row is not None], "banks/shop.jsonl")
