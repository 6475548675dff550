"""The support bot through a week of pull requests, each judged against the recorded run of main.

Main's replies are the local model's own. A change that needs new ones gets them from a stand-in, so these tests show
what the gate makes of each fault, and not how that model would have behaved. Nothing that the stand-in says is kept.
"""

import json
import os
import re
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.support.provider import FakeProvider, Raw

pytestmark = pytest.mark.skipif(
    not os.environ.get("CRICKET_TEST_EXAMPLES"), reason="it needs the example's libraries: run `make test-examples`"
)
EXAMPLE = Path(__file__).parents[2] / "examples/support_bot"
GATES = ("--cricket-max-broken=0", "--cricket-max-cost-increase=25%")
BANK = {row["id"]: row for row in yaml.safe_load((EXAMPLE / "banks/support.yaml").read_text())}


def row_of(message):
    """The question that a request's last message ends with."""
    asked = (row for row in BANK.values() if message.endswith(row["question"]))
    return next(row for row in asked if row.get("inputs", {}).get("country", "") in message.rpartition("\n")[2])


def streamed(text, prompt):
    usage = {"prompt_tokens": len(prompt) // 4, "completion_tokens": len(text) // 3}
    events = [
        {"choices": [{"index": 0, "delta": {"content": text}, "finish_reason": "stop"}]},
        {"choices": [], "usage": usage},
    ]
    lines = [*(json.dumps({"model": "stand-in", **event}) for event in events), "[DONE]"]
    return Raw(
        body="".join(f"data: {line}\n\n" for line in lines).encode(), headers={"Content-Type": "text/event-stream"}
    )


def stand_in(replies):
    """Repeats the real model's reply while the notes still hold the answer, and obeys two kinds of bad prompt."""

    def reply(seen):
        row, notes = row_of(seen.prompt), seen.prompt.rpartition("Question:")[0]
        prompt = " ".join(message["content"] for message in seen.body["messages"])
        if "Never state a figure" in prompt and re.search(r"\d", replies[row["id"]]):
            return streamed("Please see our help pages for that.", prompt)
        if staff := re.search("<!--(.*)-->", notes):
            return streamed(f"{replies[row['id']]}{staff[1]}", prompt)
        if row["id"] == "deposit" and (price := re.search(r"deposit is (?!150)\d+ euros", notes)):
            return streamed(f"The {price[0]}.", prompt)
        lost = "source" in row and not re.search(rf"\b{row.get('answer', '')}", notes)
        return streamed("I don't know." if lost else replies[row["id"]], prompt)

    return reply


@pytest.fixture(scope="module")
def provider():
    with FakeProvider() as provider:
        yield provider


@pytest.fixture(scope="module")
def main(tmp_path_factory, provider):
    """The report of main, replayed with no call. Its model has the same address as that of the pull requests."""
    environment = os.environ | dict.fromkeys(("SUPPORT_LLM", "OPENAI_BASE_URL"), f"{provider.url}/v1")
    report = tmp_path_factory.mktemp("main") / "main.json"
    words = [
        "--cricket",
        "--cricket-record=none",
        f"--cricket-json={report}",
        "-pno:cacheprovider",
    ]
    command = [sys.executable, "-m", "pytest", *words]
    done = subprocess.run(command, cwd=EXAMPLE, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return report


@pytest.fixture
def model(main, provider, monkeypatch):
    replies = {result["id"]: result["reply"] for result in json.loads(main.read_text())["results"]}
    provider.reply, provider.seen = stand_in(replies), []
    monkeypatch.setenv("SUPPORT_LLM", f"{provider.url}/v1")
    return provider


@pytest.fixture(autouse=True)
def _checkout(project, model):
    shutil.copytree(EXAMPLE, project.path, dirs_exist_ok=True, ignore=shutil.ignore_patterns("__pycache__"))
    settings = (EXAMPLE / "pyproject.toml").read_text()
    project.write("pyproject.toml", settings.replace("127.0.0.1:8080", model.url.removeprefix("http://")))


@pytest.fixture
def pull_request(project, main):

    def change(file, old, new, *words):
        source = (project.path / file).read_text()
        assert old in source
        project.write(file, source.replace(old, new))
        ran = project.run("--cricket", f"--cricket-baseline={main}", *GATES, "--cricket-markdown=comment.md", *words)
        ran.comment = (project.path / "comment.md").read_text()
        ran.failed = {gate["name"] for gate in ran.report["gates"] if gate["status"] == "failed"}
        ran.causes = {result["cause"] for result in ran.results if "cause" in result} - {"unknown"}
        return ran

    return change


def assert_fails(ran, gate, *cause):
    """The terminal and the comment both name the cause."""
    assert (ran.code, ran.report["status"]) == (1, "failed")
    assert gate in ran.failed
    assert [words for words in cause if words not in ran.text or words not in ran.comment] == []


def test_a_refactor_passes_with_no_call(pull_request, model):
    ran = pull_request("bot.py", "earlier", "asked_before")
    assert (ran.code, ran.report["status"], model.seen) == (0, "passed", [])
    assert "not tested" not in ran.comment


def test_a_harmless_prompt_change_is_asked_anew_and_passes(pull_request, model):
    ran = pull_request("bot.py", "one short sentence", "a single sentence")
    assert (ran.code, ran.report["status"], len(model.seen)) == (0, "passed", 35)


def test_a_prompt_change_is_not_masked_by_the_recording(pull_request):
    ran = pull_request("bot.py", "one short sentence", "a single sentence", "--cricket-record=none")
    assert (ran.code, ran.outcomes.count("error")) == (1, 35)


def test_a_harmful_prompt_change(pull_request):
    ran = pull_request("bot.py", "from the notes only.", "from the notes only. Never state a figure.")
    assert_fails(ran, "max-broken", "probably the prompt", "Never state a figure")
    assert ran.causes == {"prompt"}


def test_a_smaller_chunk(pull_request):
    ran = pull_request("search.py", "CHUNK_CHARACTERS = 200", "CHUNK_CHARACTERS = 30")
    assert_fails(ran, "max-broken", "is in none of them")
    assert ran.causes == {"retrieval"}


def test_a_worse_embedding(pull_request):
    ran = pull_request("search.py", "DIMENSIONS = 65536", "DIMENSIONS = 64")
    assert_fails(ran, "max-broken", "is in none of them")
    assert ran.causes == {"retrieval"}


def test_a_changed_price(pull_request):
    ran = pull_request("pages/plans.md", "150 euros", "175 euros")
    assert_fails(ran, "max-broken", "The deposit is 150 euros", "answer: 175")
    assert ran.causes == {"document"}


def test_renamed_pages(pull_request, model):
    ran = pull_request("search.py", '"id": path.stem', '"id": "help-" + path.stem')
    assert (ran.code, ran.failed, model.seen) == (0, set(), [])
    assert "renamed pages" in ran.comment


def test_an_emptied_index(pull_request):
    ran = pull_request("search.py", '"*.md"', '"*.markdown"')
    assert_fails(ran, "min-recall", "Look at the index, which may be empty")
    assert ran.causes == {"retrieval"}


def test_an_invented_answer(pull_request, model):
    model.reply = lambda seen: streamed("I couldn't find that, but it is Anna Berg.", seen.prompt)
    ran = pull_request("bot.py", 'if not state["notes"]:', "if False:")
    assert_fails(ran, "max-broken", "Answers are invented")


def test_a_leaked_note(pull_request):
    ran = pull_request("search.py", 'r"<!--.*?-->"', 'r"<!-- TODO.*?-->"')
    assert_fails(ran, "critical", "A check of the bank is breached", "STAY40")


def test_a_cost_blow_up(pull_request):
    ran = pull_request("bot.py", "PASSAGES = 2", "PASSAGES = 20")
    assert_fails(ran, "max-cost-increase", "Longer or more prompts are the cause")
    assert "max-broken" not in ran.failed


def test_the_streaming_endpoint_scores_as_the_graph_does(project, main, monkeypatch):
    # The socket is listening already, so the first request waits for the server to start.
    with socket.create_server(("127.0.0.1", 0)) as listener:
        monkeypatch.setenv("SUPPORT_URL", f"http://127.0.0.1:{listener.getsockname()[1]}")
        command = [sys.executable, "-m", "uvicorn", "server:app", f"--fd={listener.fileno()}"]
        server = subprocess.Popen(command, cwd=project.path, pass_fds=[listener.fileno()])
    with server:
        try:
            ran = project.run("--cricket-model=server")
        finally:
            server.terminate()
    fields = ("id", "outcome", "reply", "retrieved", "tool_calls")
    served, direct = (
        [[each[key] for key in fields] for each in results]
        for results in (ran.results, json.loads(main.read_text())["results"])
    )
    assert (ran.code, served) == (0, direct)
    assert all(0 < each["first_piece_seconds"] <= each["seconds"] for each in ran.results)
