"""What the owner of a retrieval app sees of a run through real pytest, and how little of it there is."""

import re

import pytest

GOODS = ("bike", "lock", "pump", "lamp", "rack", "trailer", "helmet", "basket")
THINGS = [f"{kind} {thing}" for kind in ("small", "large", "folding", "electric", "used") for thing in GOODS]
BANK = [
    {"id": name, "question": f"How long is the guarantee on a {thing}?", "answer": f"{n + 10} months", "source": name}
    for n, thing in enumerate(THINGS)
    for name in [thing.replace(" ", "-")]
]
APP = """
import os, requests
from pytest_cricket import Passage, Reply

PAGES = {{t.replace(" ", "-"): f"The guarantee on a {{t}} lasts {{n + 10}} months." for n, t in enumerate({things})}}
PAGES.pop({lost!r}, None)

def ask(prompt):
    words = set(prompt.question.rstrip("?").split())
    found = sorted(PAGES, key=lambda page: -len(words & set(page.split("-"))))[:2]
    text = "\\n".join(["Answer from these pages.", *(PAGES[page] for page in found), prompt.question])
    request = {{"model": "gpt-5", "messages": [{{"role": "user", "content": text}}]}}
    response = requests.post(os.environ["OPENAI_BASE_URL"] + "/chat/completions", json=request).json()
    return Reply(response["choices"][0]["message"]["content"], sources=[Passage(PAGES[page], page) for page in found])
"""


def first_passage(seen):
    """A model that answers from the first passage, in other words each time."""
    months = re.search(r"(\d+) months", seen.prompt)[1]
    opening = ("Thanks for asking!", "Good news:", "Happy to help.")[seen.repeat % 3]
    return f"{opening} Our guarantee covers it for {months} months from the day of delivery, for parts and for labour."


@pytest.fixture
def shop(project, server, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.delenv("CI", raising=False)
    server.reply = first_passage
    project.bank(BANK, "banks/shop.jsonl")
    project.settings('model = "app:shop:ask"\njudge = "rules"\nreplay-hosts = ["127.0.0.1"]\nmin-accuracy = 0.9')

    def run(*words, lost=None):
        project.write("shop.py", APP.format(things=THINGS, lost=lost))
        ran = project.run("--cricket", "--cricket-markdown=comment.md", *words)
        ran.comment = (project.path / "comment.md").read_text().partition("<details>")[0]
        # The line about JUnit is there only because the test asks for that file.
        shown = re.sub(r"(?s).*?\ncollected [^\n]*\n|-* generated xml file[^\n]*\n", "", ran.output).rstrip()
        ran.lines = re.sub(r"=+ (.*) in [\d.]+s.* =+$", r"=== \1 ===", shown).splitlines()
        return ran

    return run


def test_a_green_run_and_one_break_are_read_at_a_glance(shop, project, snapshot):
    first = shop("--cricket-repeats=3")
    (project.path / "run.json").rename(project.path / "main.json")
    gated = ("--cricket-baseline=main.json", "--cricket-max-broken=0")
    green, red = shop(*gated), shop(*gated, lost="used-pump")
    assert (first.code, green.code, red.code) == (0, 0, 1)
    assert max(len(first.lines), len(green.lines)) <= 12
    assert len(red.lines) <= 30
    assert max(len(each.comment.split()) for each in (green, red)) <= 200
    for name, ran in (("green", green), ("one break", red)):
        assert "\n".join(ran.lines) == snapshot(name=f"{name} in the terminal")
        assert ran.comment == snapshot(name=f"{name} in the comment")


def test_a_question_that_is_run_alone_is_shown_in_full_and_other_failures_keep_their_traceback(shop, project):
    project.write("test_broken.py", "raise ImportError('no such widget')")
    ran = shop("-k", "used-pump", "--continue-on-collection-errors", "test_broken.py", "banks/shop.jsonl")
    assert "E ImportError: no such widget" in ran.text
    assert all(words in ran.text for words in ("for parts and for labour.", "reason", "a used pump lasts 44 months"))
    assert "interval" not in ran.text + ran.comment
