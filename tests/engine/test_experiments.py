"""The cause of a break, found through the real engine. The baseline is only a report: its cassettes are deleted."""

import json
import re
import shutil

import pytest

from pytest_cricket.engine.model_calls import describe_calls, response_text
from pytest_cricket.replay.calls.ledger import Completion
from tests.support.provider import KEY, Raw, wire_body

APP = """
import json, os, pathlib
import httpx2, pytest
from pytest_cricket import Passage, Reply

@pytest.fixture(scope="session")
def cricket_model():
    client = httpx2.Client(headers={"Authorization": "Bearer " + os.environ["OPENAI_API_KEY"]})
    app = json.loads(pathlib.Path("app.json").read_text())

    def ask(prompt):
        name = prompt.question.split()[-1].strip("?")
        own = app.get(name, {})
        passages = [Passage(f"The fee for {name} is {own.get('fee', 30)} euros.", name)]
        passages += [Passage(text, "other") for text in own.get("extra", [])]
        notes = "\\n".join(passage.text for passage in passages)
        system = {"role": "system", "content": own.get("system", "Be brief.")}
        body = {"model": "gpt-5", "messages": [system, {"role": "user", "content": f"{notes}\\n{prompt.question}"}]}
        answer = client.post(os.environ["OPENAI_BASE_URL"] + "/chat/completions", json=body).json()
        return Reply(answer["choices"][0]["message"]["content"][: own.get("cut")], sources=passages)

    return ask
"""
GATE = ("--cricket", "--cricket-baseline=main.json", "--cricket-max-broken=0")
BAD_PROMPT = {"system": "Be brief. Give no figure."}


def model(seen):
    if b"no figure" in seen.raw:
        return "I don't know."
    return f"It is {re.findall(r'[0-9]+', seen.prompt)[-1]} euros."


@pytest.fixture
def baseline(project, server):
    def make(*names, words=()):
        server.reply = model
        project.conftest(APP)
        project.settings('judge = "rules"\n[tool.cricket.models.gpt-5]\nprice = { input = 1000.0, output = 0.0 }')
        project.bank({"id": n, "question": f"What is the fee for {n}?", "answer": 30, "source": n} for n in names)
        project.write("app.json", "{}")
        assert project.run("--cricket", "--cricket-repeats=5", *words).code == 0
        (project.path / "run.json").rename(project.path / "main.json")
        shutil.copytree(project.path / "cassettes", project.path / "recorded")
        shutil.rmtree(project.path / "cassettes")
        server.seen.clear()

    return make


def causes(ran):
    return {each["id"]: (each.get("cause"), each.get("cause_tested", False)) for each in ran.results}


def test_each_cause_is_told_from_a_harmless_change_beside_it(project, server, baseline, forget_keys):
    baseline("app", "document", "prompt", "provider", "retrieval", "untouched")
    harmless = {"system": "Be short.", "extra": ["We are closed on Sundays."]}
    changes = {"app": {"cut": 4}, "document": {"fee": 45}, "prompt": BAD_PROMPT, "provider": {}}
    changes["retrieval"] = {"extra": ["The fine is 99 euros."]}
    project.write("app.json", json.dumps({name: harmless | change for name, change in changes.items()}))
    updated = Raw(body=wire_body("", "I don't know.", "served-model-2"))
    server.reply = lambda seen: updated if "provider" in seen.prompt else model(seen)

    ran = project.run(*GATE)
    expected = {name: (name, name != "document") for name in changes} | {"untouched": (None, False)}
    assert (ran.code, causes(ran)) == (1, expected)
    assert "probably" not in ran.text.lower()
    evidence = " ".join(each.get("cause_evidence", "") for each in ran.results)
    assert all(words in evidence for words in ("is 45 euros", "Give no figure", "served-model-1 to served-model-2"))
    assert ran.report["usage"]["live"] == len(server.seen)
    assert ran.summary("app")["n"] == 6
    assert all(seen.headers["authorization"] == f"Bearer {KEY}" for seen in server.seen)
    assert not any(KEY in path.read_text() for path in project.path.rglob("*.json"))

    server.seen.clear()
    forget_keys()
    assert (causes(project.run(*GATE, "--cricket-record=none")), server.seen) == (expected, [])

    # The baseline's own recordings of the same requests must not stand in for the experiments.
    for each in ran.results:
        for call in (call for experiment in each.get("experiments", ()) for call in experiment["calls"]):
            (project.path / "cassettes" / call["cassette"]).unlink()
    shutil.copytree(project.path / "recorded", project.path / "cassettes", dirs_exist_ok=True)
    unrecorded = project.run(*GATE, "--cricket-record=none")
    assert causes(unrecorded)["provider"] == causes(unrecorded)["prompt"] == ("unknown", False)
    assert "no experiment is recorded" in unrecorded.text


def test_only_a_few_questions_are_tested_and_only_within_the_budget(project, server, baseline):
    baseline(*"abcd")
    project.write("app.json", json.dumps(dict.fromkeys("abcd", BAD_PROMPT)))
    ran = project.run(*GATE, "--cricket-record=off")
    assert list(causes(ran).values()) == [*[("prompt", True)] * 3, ("prompt", False)]
    assert "probably the prompt" in ran.text.lower()

    budget = (len(server.seen) - 15 + 2.5) * 0.1  # It covers the verdict, and two of the 15 calls of the experiments.
    poor = project.run(*GATE, "--cricket-record=off", f"--cricket-budget={budget}")
    assert (poor.code, poor.gates, poor.report["stopped"]) == (1, ran.gates, None)
    assert set(causes(poor).values()) == {("prompt", False)}
    assert poor.report["usage"]["spent"] <= budget
    assert "budget" in poor.results[0]["cause_doubt"]


@pytest.mark.slow
def test_a_worker_hands_the_controller_what_an_experiment_needs(project, server, baseline):
    baseline("a")
    project.write("app.json", json.dumps({"a": BAD_PROMPT}))
    assert causes(project.run(*GATE, "-n1")) == {"a": ("prompt", True)}
    assert server.seen[-1].headers["authorization"] == f"Bearer {KEY}"


def test_a_redacted_report_holds_no_request_and_says_probably(project, server, baseline):
    baseline("a", words=["--cricket-redact"])
    project.write("app.json", json.dumps({"a": BAD_PROMPT}))
    ran = project.run(*GATE, "--cricket-redact")
    assert list(causes(ran).values()) == [("prompt", False)]
    assert "redacted" in ran.results[0]["cause_doubt"]
    assert not re.search("figure|euros", json.dumps(ran.report))
    assert not any(b"figure" not in seen.raw for seen in server.seen)


def test_a_model_that_the_plugin_calls_is_tested_too(project, server):
    server.reply = model
    project.bank([{"id": "a", "question": "What is the fee?", "answer": "30 euros", "context": "It is 30 euros."}])
    project.settings('model = "openai:gpt-5"\njudge = "rules"\ncontext = ["bank"]\nprompt = "prompt.txt"')
    project.write("prompt.txt", "Be brief.\n{context}{question}")
    project.run("--cricket", "--cricket-repeats=5")
    (project.path / "run.json").rename(project.path / "main.json")
    project.write("prompt.txt", "Give no figure.\n{context}{question}")
    ran = project.run(*GATE)
    assert causes(ran) == {"a": ("prompt", True)}
    assert [call["live"] for call in ran.results[0]["experiments"][0]["calls"]] == [True] * 5


def events(*documents):
    return "".join(f"data: {json.dumps(each)}\n\n" for each in documents).encode()


@pytest.mark.parametrize(
    "body",
    [
        *(json.dumps(wire_body(path, "It is 30.")).encode() for path in ("/responses", "/messages", "/completions")),
        events(*({"choices": [{"delta": {"content": piece}}]} for piece in ("<think>No.</think>It is", " 30."))),
        events(
            {"type": "content_block_delta", "delta": {"type": "thinking_delta", "thinking": "No."}},
            {"type": "content_block_delta", "delta": {"type": "text_delta", "text": "It is 30."}},
        ),
        events(
            {"type": "response.output_text.delta", "delta": "It is 30."},
            {"type": "response.completed", "response": wire_body("/responses", "It is 30.")},
        ),
        b'{"candidates": [{"content": {"parts": [{"text": "No.", "thought": true}, {"text": "It is 30."}]}}]}',
        b'{"message": {"content": "It is"}}\n{"message": {"content": " 30."}, "done": true}\n',
    ],
)
def test_the_text_of_a_response_is_read_in_any_format(body):
    assert response_text(body) == "It is 30."


@pytest.mark.parametrize(
    ("fields", "repeatable"),
    [({"tools": [{"type": "function"}]}, True), ({"tools": [{"type": "mcp"}]}, False), ({"conversation": "c"}, False)],
)
def test_a_request_whose_provider_would_act_on_it_is_not_sent_again(fields, repeatable):
    calls = [Completion("a", "answer", fields, "It is 30.", True), Completion("a", "guard", {}, "safe", True)]
    call, _ = describe_calls(calls, "It is 30.")
    assert (call.matched_on, call.verbatim, call.repeatable) == ("answer", True, repeatable)
