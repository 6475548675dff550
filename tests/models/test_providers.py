"""Each wire format, through its real SDK."""

import json
import socket
from importlib.metadata import version

import pytest

from pytest_cricket.models.providers.access import find_access
from pytest_cricket.models.providers.services import SERVICES
from pytest_cricket.settings.schema import NamedModel
from tests.support.project import sums
from tests.support.provider import KEY, Raw, wire_body

PATHS = {
    "gpt-5": "/v1/responses",
    "openai-chat:local": "/v1/chat/completions",
    "claude-sonnet-5": "/v1/messages",
    "gemini-3.1-flash-lite": "/v1/chat/completions",
    "sonar-pro": "/v1/responses",
    "perplexity-chat:sonar": "/v1/chat/completions",
}
FORMATS = ["gpt-5", "openai-chat:local", "claude-sonnet-5"]


@pytest.mark.parametrize("model", PATHS)
def test_records_then_replays_with_no_server_key_or_socket(project, server, forget_keys, monkeypatch, model):
    project.bank(sums(2))
    live = project.run(f"--cricket-model={model}")
    assert {seen.path for seen in server.seen} == {PATHS[model]}
    assert KEY in str(server.seen[0].headers)
    assert "Python" in server.seen[0].headers["user-agent"]
    assert not {"temperature", "top_p"} & server.seen[0].body.keys()
    for cassette in project.cassettes:
        assert not {KEY, "loopback-cookie"} & set(
            cassette.read_text("ascii").replace('"', " ").replace("=", " ").split()
        )

    server.close()
    forget_keys()
    monkeypatch.setattr(socket.socket, "__init__", lambda *_, **__: pytest.fail("replay opened a socket"))
    replay = project.run(f"--cricket-model={model}")
    assert (replay.code, replay.outcomes) == (0, live.outcomes) == (0, ["correct", "wrong"] * 2)
    assert (replay.report["usage"]["live"], replay.report["usage"]["replayed"]) == (0, 4)
    assert replay.report["usage"]["cost"] == live.report["usage"]["cost"]
    assert replay.summary("raw")["versions"] == ["served-model-1"]


def test_openai_is_told_not_to_store(project, server):
    project.bank(sums(1))
    project.run("--cricket-model=gpt-5")
    assert server.seen[0].body["store"] is False


@pytest.mark.parametrize("model", FORMATS)
def test_a_reply_cut_off_by_the_token_limit_stays_an_error_and_is_paid_for_once(project, server, model):
    project.bank(sums(1))
    server.reply = lambda seen: Raw(body=wire_body(seen.path, '{"number": 0}', cut_off=True))
    for _ in range(2):
        ran = project.run(f"--cricket-model={model}", "--cricket-context=raw")
        assert (ran.code, ran.results[0]["error"]) == (1, "cut off by the token limit")
        assert (len(server.seen), ran.report["usage"]["output_tokens"]) == (1, 10)


@pytest.mark.parametrize(
    ("model", "body"),
    [
        ("gpt-5", {"output": [{"type": "message", "content": [{"type": "refusal", "refusal": "No."}]}]}),
        ("openai-chat:local", {"choices": [{"message": {"content": None, "refusal": "No."}}]}),
        ("claude-sonnet-5", {"content": [], "stop_reason": "refusal"}),
    ],
)
def test_a_refusal_is_an_abstention(project, server, model, body):
    project.bank(sums(1))
    server.reply = lambda seen: Raw(body=body)
    assert project.run(f"--cricket-model={model}", "--cricket-context=raw").outcomes == ["abstained"]


@pytest.mark.parametrize("model", FORMATS)
def test_search_turns_on_the_tool_and_reads_its_citations(project, server, model):
    project.bank(sums(1, source="https://example.org/sums"))
    server.reply = lambda seen: Raw(body=wire_body(seen.path, '{"number": 0}', urls=["https://example.org/sums"]))
    ran = project.run(f"--cricket-model={model}", "--cricket-context=search", "--cricket-cite")
    assert b"web_search" in server.seen[0].raw
    assert ran.results[0]["citations"]["canonical"] is True
    assert ran.report["provenance"]["models"][0]["searched"] == ["search"]


def test_sonar_is_marked_as_searching_even_raw_and_states_its_own_cost(project, server):
    project.bank(sums(1))
    server.reply = lambda seen: Raw(body={**wire_body(seen.path, "{}"), "usage": {"cost": {"total_cost": 0.25}}})
    ran = project.run("--cricket-model=sonar-pro")
    assert (server.seen[0].body["effort"], "model" in server.seen[0].body) == ("fast", False)
    assert (ran.report["provenance"]["models"][0]["searched"], ran.report["usage"]["cost"]) == (["raw", "bank"], 0.5)


def test_a_named_model_has_its_own_address_parameters_and_price(project, server):
    project.bank(sums(1))
    project.settings(
        f'model = "mine"\n[tool.cricket.models.mine]\nmodel = "llama"\nbase-url = "{server.url}/own"\n'
        "params = { temperature = 0 }\nprice = { input = 1, output = 10 }"
    )
    ran = project.run("--cricket", "--cricket-context=raw")
    (seen,) = server.seen
    assert (seen.path, seen.body["model"], seen.body["temperature"]) == ("/own/chat/completions", "llama", 0)
    assert KEY not in str(seen.headers), "OpenAI's key went to another server"
    assert ran.report["usage"]["cost"] == pytest.approx(200e-6)


def test_an_unknown_price_stays_unknown_and_refuses_a_budget(project, server):
    project.bank(sums(1))
    refused = project.run("--cricket-model=openai-chat:local", "--cricket-budget=1")
    assert (refused.code, server.seen) == (4, [])
    assert "the price of openai-chat:local is unknown" in refused.text
    assert project.run("--cricket-model=openai-chat:local").report["usage"]["cost"] is None


def test_a_shared_context_is_cached_by_the_provider_and_stored_once(project, server):
    project.bank(sums(5))
    project.write("llms.txt", 'A "line" of the site, ünïcode and all.\n' * 1300)
    ran = project.run("--cricket-model=claude-sonnet-5", "--cricket-context=file:llms.txt")
    opening = server.seen[0].body["messages"][0]["content"][0]
    assert opening["cache_control"] == {"type": "ephemeral"}
    assert len(opening["text"]) > 50_000
    assert sum(path.stat().st_size for path in (project.path / "cassettes").rglob("*.*")) < 100_000
    assert len(ran.report["texts"]) == 1


@pytest.mark.parametrize(("name", "answered", "correct"), [("gpt-5", 35, 27), ("gpt-4o-search-preview", 98, 89)])
def test_the_published_replies_score_as_their_authors_scored_them(project, reference_data, name, answered, correct):
    bank, replies = reference_data / "paper/t20_qa_sample.jsonl", reference_data / f"paper/{name}.jsonl"
    ran = project.run(f"--cricket-bank={bank}", f"--cricket-model=answers:{replies}")
    ours = {result["id"]: result["outcome"] for result in ran.results}
    rows = zip(*(map(json.loads, path.read_text().splitlines()) for path in (bank, replies)), strict=True)
    for question, theirs in rows:
        outcome = ours[question["id"]]
        assert (outcome in ("correct", "wrong"), outcome == "correct") == (theirs["answered"], theirs["correct"])
    summary = ran.summary("app")
    assert (summary["correct"] + summary["wrong"], summary["correct"]) == (answered, correct)


def test_a_question_missing_from_an_answers_file_is_an_error(project):
    project.bank(sums(2))
    project.write("replies.csv", 'id,reply\nq1,"{""number"": 2}"\n')
    ran = project.run("--cricket-model=answers:replies.csv")
    assert (ran.code, ran.outcomes) == (1, ["error", "correct"])


@pytest.mark.parametrize("model", PATHS)
def test_requests_and_cassette_names_never_change(project, server, snapshot, model):
    """If this snapshot must change, users' recordings are about to be orphaned."""
    project.bank(sums(1))
    project.write("llms.txt", "A long shared text.\n" * 300)
    modes = ["bank", "file:llms.txt", *([] if "gemini" in model else ["search"])]
    project.run(f"--cricket-model={model}", *(f"--cricket-context={mode}" for mode in modes))
    assert [path.relative_to(project.path).as_posix() for path in project.cassettes] == snapshot


@pytest.mark.parametrize(("reason", "outcome"), [("abort", "error"), ("tool_calls", "error"), ("eos", "correct")])
def test_only_a_finished_chat_reply_is_graded(project, server, reason, outcome):
    project.bank(sums(1))
    body = wire_body("/chat/completions", '{"number": 0}')
    body["choices"][0]["finish_reason"] = reason
    server.reply = lambda seen: Raw(body=body)
    assert project.run("--cricket-model=openai-chat:local", "--cricket-context=raw").outcomes == [outcome]


def test_search_is_added_to_configured_tools(project, server):
    project.bank(sums(1))
    project.settings('[tool.cricket.models.gpt-5]\nparams = { tools = [{ type = "code_interpreter" }] }')
    project.run("--cricket-model=gpt-5", "--cricket-context=search")
    assert [tool["type"] for tool in server.seen[0].body["tools"]] == ["code_interpreter", "web_search"]


def test_a_base_url_may_come_from_a_variable_that_replay_does_not_need(project, server, monkeypatch):
    project.bank(sums(1))
    project.settings('model = "own"\n[tool.cricket.models.own]\nbase-url = "${OWN_SERVER}/v1"')
    assert "needs OWN_SERVER" in project.run("--cricket").text
    monkeypatch.setenv("OWN_SERVER", server.url)
    assert project.run("--cricket").code == 0
    monkeypatch.delenv("OWN_SERVER")
    assert (project.run("--cricket").code, len(server.seen)) == (0, 2)


@pytest.mark.parametrize(("url", "key"), [("https://api.anthropic.com/", KEY), ("https://api.anthropic.com.x", None)])
def test_a_providers_key_is_for_its_own_host_alone(server, url, key):
    config = NamedModel.model_validate({"base-url": url})
    assert find_access("claude", SERVICES["anthropic"], config).key == key


@pytest.mark.parametrize("model", FORMATS)
def test_a_long_shared_context_reaches_the_server_whole(project, server, model):
    text = 'Caf\u00e9 "\U0001f3cf" \\n <_shared/x.txt>\n' * 400 + "End."
    project.bank(sums(1))
    project.write("llms.txt", text)
    assert project.run(f"--cricket-model={model}", "--cricket-context=file:llms.txt").outcomes == ["correct"]
    assert text in server.seen[0].prompt
    assert "transfer-encoding" not in server.seen[0].headers


@pytest.mark.skipif(int(version("openai").split(".")[0]) < 3, reason="an older SDK gives no dates")
def test_a_dry_run_says_which_models_are_retired(project, server):
    project.bank(sums(1))
    models = ("o1-mini", "gpt-6.2-sol", "claude-opus-4-5", "perplexity-chat:sonar")
    text = project.run(*(f"--cricket-model={model}" for model in models), "--cricket-dry-run").text
    assert "OpenAI retired o1-mini on 27 October 2025" in text
    assert "claude-opus-4-5 on 22 January 2027" in text
    assert "for new calls, write perplexity:ID" in text
    assert text.count("still replay") == 3
