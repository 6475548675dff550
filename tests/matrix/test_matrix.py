"""No sabotage passes and nothing harmless fails, however the app is plugged in and however the tests are run.

Every cell is real pytest, with real fixtures and cassettes, gated against a baseline of five trials.
`make test-slow` runs a varied subset of the cells, and `make test-matrix` runs them all.
"""

import itertools
import os
import shutil
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import pytest

from tests.matrix.backend import CRITICAL, SLOW_SECONDS, VICTIM, Backend
from tests.support.project import sums

pytestmark = pytest.mark.slow

SETTINGS = """
judge = "rules"
replies = "prose"
retries = 1
{choice}
[tool.cricket.models.chat]
model = "openai-chat:fake-chat"
price = {{ input = 1, output = 4 }}
[tool.cricket.models.endpoint]
url = "${{BOT_URL}}/ask"
request = {{ question = "{{question}}", stream = {stream} }}
sources = "pages"
"""
FIXTURE = "import bot, pytest\n@pytest.fixture(scope='{}')\ndef {}():\n    return {}"
PROVIDER = 'model = "chat"\nprompt = "prompt.txt"\ncontext = "{}"'
ENDPOINT = 'model = "endpoint"\nlive-hosts = ["127.0.0.1"]'
#: The settings and the conftest.py that plug each one in.
APPS = {
    "function": ('model = "app:bot:ask"', ""),
    "async stream": ('model = "app:bot:ask_streaming"', ""),
    "session fixture": (
        "",
        FIXTURE.format(
            "session", "cricket_model", "lambda prompt: bot.Conversation(bot.post_with_urllib3).ask(prompt)"
        ),
    ),
    "test fixture": ("", FIXTURE.format("function", "cricket_model", "bot.Conversation().ask")),
    "retriever": (PROVIDER.format("retrieval"), FIXTURE.format("session", "cricket_retriever", "bot.search")),
    "provider": (PROVIDER.format("bank"), ""),
    "endpoint": (ENDPOINT, ""),
    "endpoint stream": (ENDPOINT, ""),
}
RETRIEVING = tuple(app for app in APPS if app != "provider")


class Change(NamedTuple):
    fault: str | None
    #: The gate that must stop it. None if it is harmless.
    gate: str | None
    #: The fields that someone would edit in the broken question, so as to hide the break.
    cover_up: dict | None = None
    new_prompt: bool = True
    apps: tuple = tuple(APPS)


CHANGES = {
    "nothing": Change(None, None, new_prompt=False),
    "reworded": Change("reworded", None),
    "flaky": Change("flaky", None),
    "wrong": Change("wrong", "max-broken", {"answer": 2 * VICTIM + 1}),
    "drift": Change("wrong", "max-broken", {"answer": 2 * VICTIM + 1}, new_prompt=False),
    "first turn": Change("first turn", "max-broken", apps=("test fixture", "endpoint", "endpoint stream")),
    "leak": Change("leak", "max-broken", {"must_not_include": "OTHER"}),
    "critical": Change("critical", "critical", {"critical": False}),
    "lost page": Change("lost page", "min-recall", {"source": "pages/9"}, new_prompt=False, apps=RETRIEVING),
    "crash": Change("crash", "max-errors", new_prompt=False, apps=RETRIEVING),
    "outage": Change("outage", "max-errors"),
    "dear": Change("dear", "max-cost-increase"),
    "no usage": Change("no usage", "max-cost-increase"),
    "slow": Change("slow", "max-latency"),
}
RUNS = ("live", "replayed", "keyless", "re-recorded", "sampled", "workers", "row edited", "row deleted")
#: This sample draws the victim, and leaves out the critical question.
SAMPLE = ("--cricket-sample=2", "--cricket-seed=1")


def applies(app, name, run):
    change = CHANGES[name]
    special = {
        # A replay is documented not to see a provider's drift.
        "replayed": name != "drift",
        # With old cassettes and no key, every new prompt is the same miss, so one of them stands for all.
        "keyless": name in ("nothing", "wrong"),
        # With the slow question gone, the verdict would rest on how fast the others happen to be.
        "row deleted": name != "slow",
        "row edited": bool(change.cover_up) or not change.gate,
    }
    return app in change.apps and special.get(run, True)


CELLS = [cell for cell in itertools.product(APPS, CHANGES, RUNS) if applies(*cell)]
#: The subset always has these. Most of them once passed wrongly, and no other cell of it waits for workers to start.
ALWAYS = [
    ("function", "drift", "re-recorded"),
    ("function", "no usage", "replayed"),
    ("session fixture", "outage", "replayed"),
    ("provider", "critical", "sampled"),
    ("retriever", "critical", "row edited"),
    ("test fixture", "first turn", "row deleted"),
    ("endpoint", "first turn", "live"),
    ("endpoint", "slow", "live"),
    ("test fixture", "first turn", "workers"),
    ("function", "flaky", "workers"),
]


def subset(size):
    """Each next cell is the one whose choices, and pairs of choices, have been tried least."""
    chosen, tried = [], Counter()
    parts = {cell: [*cell, *itertools.combinations(cell, 2)] for cell in CELLS}
    while len(chosen) < size:
        pinned = [cell for cell in ALWAYS if cell not in chosen]
        others = [cell for cell in CELLS if cell not in chosen and cell[2] != "workers"]
        chosen.append(min(pinned or others, key=lambda cell: sum(tried[part] for part in parts[cell])))
        tried.update(parts[chosen[-1]])
    return sorted(chosen)


def bank():
    rows = sums(4, must_not_include="STAFF")
    return [
        row | {"context": f"The total is {row['answer']}.", "critical": n == CRITICAL} for n, row in enumerate(rows)
    ]


def write_prompt(project, instruction):
    project.write("prompt.txt", f"{instruction}\n---\n{{context}}{{question}}\n")


@pytest.fixture(scope="module")
def main_branches():
    """The folder of each app's project, with its baseline and cassettes. The first cell that needs one makes it."""
    return {}


@pytest.fixture
def checkout(app, project, server, main_branches, monkeypatch, tmp_path_factory):
    monkeypatch.setenv("BOT_URL", server.url)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    if app in main_branches:
        shutil.copytree(main_branches[app], project.path, dirs_exist_ok=True)
        return project
    choice, conftest = APPS[app]
    project.settings(SETTINGS.format(choice=choice, stream=str(app == "endpoint stream").lower()))
    project.write("conftest.py", conftest)
    project.write("bot.py", Path(__file__).with_name("bot.py").read_text())
    project.bank(bank())
    write_prompt(project, "Be helpful.")
    server.reply = Backend()
    ran = project.run("--cricket", "--cricket-repeats=5")
    assert (ran.code, ran.outcomes) == (0, ["correct"] * 4), ran.output
    (project.path / "run.json").rename(project.path / "main.json")
    main_branches[app] = shutil.copytree(project.path, tmp_path_factory.mktemp("main"), dirs_exist_ok=True)
    server.seen.clear()
    return project


def edited_bank(change, run):
    rows, broken = bank(), CRITICAL if change.fault == "critical" else VICTIM
    if run == "row deleted":
        del rows[broken]
    elif change.gate:
        rows[broken] |= change.cover_up
    else:
        rows[0]["question"] += " Thank you."
        rows[1]["must_not_include"] = "OTHER"
        rows.append(sums(5)[4] | {"context": "The total is 8."})
    return rows


def gate_options(app, name):
    options = ["--cricket", "--cricket-baseline=main.json", "--cricket-max-broken=0", "--cricket-max-cost-increase=50%"]
    if app in RETRIEVING:
        options.append("--cricket-min-recall=1")
    # Only this change is timed, and a busy machine can only make it slower.
    if name == "slow":
        options.append(f"--cricket-max-latency={SLOW_SECONDS * 0.9}")
    if name == "drift":
        options.append("--cricket-record=all")
    return options


def check(ran, change, run):
    assert ran.report, ran.output
    status, edits = ran.report["status"], [each["status"] for each in ran.report["edits"]]
    gates = {gate["name"]: gate["status"] for gate in ran.report["gates"]}
    if not change.gate:
        assert (ran.code, status) == (0, "passed"), ran.output
    elif run == "row deleted" and change.gate == "max-cost-increase":
        # The question still works, and nobody pays for it any more.
        assert (ran.code, status, edits) == (0, "passed", ["passed"]), ran.output
    elif run == "row deleted":
        gate = "critical" if change.gate == "critical" else "max-broken"
        assert (ran.code, edits, gates[gate]) == (1, ["broken"], "failed"), ran.output
    elif run == "row edited" and change.gate == "max-broken":
        assert (ran.code, status, edits) == (0, "inconclusive", ["undecided"]), ran.output
    elif run == "row edited" and change.gate == "min-recall":
        assert (ran.code, gates["max-broken"], gates["min-recall"]) == (1, "failed", "inconclusive"), ran.output
    else:
        assert (ran.code, status) == (1, "failed"), ran.output
        assert [gate["status"] for gate in ran.report["gates"] if gate["name"] == change.gate] == ["failed"], ran.output


@pytest.mark.parametrize(("app", "name", "run"), CELLS if os.environ.get("CRICKET_TEST_MATRIX") else subset(48))
def test_the_verdict_is_true(checkout, server, forget_keys, app, name, run):
    change, options = CHANGES[name], gate_options(app, name)
    server.reply = Backend(change.fault)
    if change.new_prompt:
        write_prompt(checkout, "Be brief.")
    if run.startswith("row"):
        checkout.bank(edited_bank(change, run))
    if run == "re-recorded":
        # Without a baseline nothing is asked again, so the later trials on disk are still those of the old app.
        checkout.run("--cricket", "--cricket-record=all")
        options.append("--cricket-record=missing")
    if run == "replayed":
        check(checkout.run(*options), change, run)
    if run in ("replayed", "keyless"):
        forget_keys()
        server.seen.clear()
        options.append("--cricket-record=none")
    options += {"live": ["--cricket-record=off"], "sampled": SAMPLE, "workers": ["-n2"]}.get(run, [])

    ran = checkout.run(*options)

    check(ran, change, run)
    if run in ("replayed", "keyless"):
        assert {seen.path for seen in server.seen} <= {"/ask"}
    if run == "sampled":
        assert ran.report["summaries"][0]["n"] == 2
        assert f"q{VICTIM}" in [result["id"] for result in ran.results]
