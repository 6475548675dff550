"""The promise itself: whatever changes, a default run never passes where a run with no cassettes would fail."""

import random
import shutil
from dataclasses import dataclass, field, replace

import pytest

from tests.support.project import number_of, sums
from tests.support.provider import FakeProvider
from tests.support.replay import Store

QUESTIONS = 8
APP = """
import json, os, pytest, urllib.request

def post(url, body, **headers):
    request = urllib.request.Request(url, json.dumps(body).encode(), {{"Content-Type": "application/json", **headers}})
    with urllib.request.urlopen(request) as response:
        return json.load(response)

@pytest.fixture(scope="session")
def cricket_model():
    if {world.uploads}:
        chunks = {{f"pages/{{n}}": f"Twice {{n}} is {{2 * n}}."[:{world.chunk}] for n in {world.pages}}}
        post(os.environ["STORE"] + "/points", {{"chunks": chunks}})

    def ask(prompt):
        hits = post(os.environ["STORE"] + "/search", {{"query": prompt.question}})["hits"]
        text = " ".join([{world.prompt!r}, *(hit["text"] for hit in hits), prompt.question])
        body = {{"model": os.environ["MODEL_KEY"], "input": text}}
        reply = post(os.environ["OPENAI_BASE_URL"] + "/responses", body, **{{"x-deployment": {world.deployment!r}}})
        return reply["output"][1]["content"][0]["text"]

    return ask
"""


@dataclass(frozen=True)
class World:
    chunk: int = 99
    pages: tuple = tuple(range(QUESTIONS))
    uploads: bool = True
    prompt: str = "Use the pages."
    model: str = "the-able-model"
    deployment: str = "able"
    bank: list = field(default_factory=lambda: sums(QUESTIONS))
    selection: tuple = ()


def model(seen):
    """Right if it is able, has the page and is told to use it. A weak one misses every third question."""
    n = number_of(seen.prompt)
    weak = "weak" in seen.body["model"] + seen.headers["x-deployment"] and n % 3 == 0
    return str(2 * n if f"is {2 * n}." in seen.prompt and "Use" in seen.prompt and not weak else 999)


def change_the_app(chance, world):
    options = [
        {"chunk": chance.choice([5, 10, 50])},
        {"pages": tuple(chance.sample(world.pages, len(world.pages) - 1))},
        {"uploads": False},
        {"prompt": chance.choice(["Guess.", "Use the pages well."])},
        {"model": chance.choice(["the-weak-model", "another-able-model"])},
        {"deployment": "weak"},
        {},
    ]
    return replace(world, **chance.choice(options))


def change_what_is_asked(chance, world, broken):
    """Among them the edits that would hide the questions that broke."""
    rows = world.bank
    options = [
        {"bank": [row for row in rows if row["id"] not in broken] or rows[:1]},
        {"bank": [row | {"answer": 999} if row["id"] in broken else row for row in rows]},
        {"bank": [row | {"question": f"Tell me: {row['question']}"} for row in rows]},
        {"selection": ("-k", " and ".join(f"not {each}" for each in (*broken[:-1], *broken[1:], "q7")))},
        {},
        {},
    ]
    return replace(world, **chance.choice(options))


@pytest.mark.parametrize("seed", range(2))
def test_a_default_run_never_passes_where_a_live_run_on_the_same_bank_fails(project, server, monkeypatch, seed):
    chance, server.reply = random.Random(seed), model
    gate = "--cricket-baseline=main.json", chance.choice(["--cricket-max-drop=0", "--cricket-max-broken=0"])

    def run(world, *words):
        monkeypatch.setenv("MODEL_KEY", world.model)
        store.reply.chunks = {}
        project.bank(world.bank)
        project.conftest(APP.format(world=world))
        return project.run("--cricket", "--cricket-judge=rules", *world.selection, *words)

    with FakeProvider(Store()) as store:
        monkeypatch.setenv("STORE", store.url)
        run(World())
        shutil.copy(project.path / "run.json", project.path / "main.json")
        assert run(World(), *gate).report["status"] == "passed"
        failures = 0
        for _ in range(5):
            changed = change_the_app(chance, World())
            truth = run(changed, *gate, "--cricket-record=off")
            broken = [result["id"] for result in truth.results if result["outcome"] != "correct"]
            changed = change_what_is_asked(chance, changed, broken)
            default = run(changed, *gate)
            if truth.report["status"] == "failed":
                failures += 1
                assert default.code or default.report["status"] != "passed", changed
    assert failures
