"""What is peculiar to one provider's requests and responses."""

import json
import time

import pytest

from pytest_cricket.core.errors import CaseError
from pytest_cricket.core.prompts import BUILT_IN, build_prompt
from pytest_cricket.core.records.messages import Passage
from pytest_cricket.core.records.question import Question
from pytest_cricket.core.text import digest
from pytest_cricket.replay.storage.cassettes import canonical
from pytest_cricket.replay.storage.codec import slug
from tests.support.provider import Raw, wire_body

CLAUDE, CHAT = "claude-sonnet-5", "openai-chat:local"
HISTORY = [{"role": "user", "content": "Hello"}, {"role": "assistant", "content": "Hi"}]


def text(words):
    return {"type": "text", "text": words}


def search(error=None):
    failure = {"type": "web_search_tool_result_error", "error_code": error}
    return {"type": "web_search_tool_result", "content": failure if error else []}


def claude(*blocks, stop="end_turn"):
    return Raw(body={"content": blocks, "stop_reason": stop, "usage": {"input_tokens": 5, "output_tokens": 1}})


def with_shared_context():
    passages = [Passage("A long shared text.\n" * 300)]
    return build_prompt(
        BUILT_IN["default"], Question("q", "Why?"), "file:x", passages, as_json=False, cite=False, shared=True
    )


@pytest.mark.parametrize("model", ["gpt-5", CHAT, CLAUDE])
def test_history_goes_as_earlier_messages_and_inputs_in_the_text(ask, server, model):
    server.reply = lambda seen: "Four."
    ask(model, history=HISTORY, inputs={"locale": "fr"})
    body = server.seen[0].body
    typed = [{"type": "message", **turn} for turn in HISTORY]
    assert body["input"][:-1] == typed if "input" in body else body["messages"][:-1] == HISTORY
    assert '"locale": "fr"' in server.seen[0].prompt
    ask(model, history=HISTORY[:1], inputs={"locale": "fr"})
    assert len(server.seen) == 2


def test_anthropic_gets_a_system_turn_in_its_system_prompt(ask, server):
    ask(CLAUDE, system="Be brief.", history=[{"role": "system", "content": "Be kind."}])
    assert (server.seen[0].body["system"], len(server.seen[0].body["messages"])) == ("Be brief.\n\nBe kind.", 1)


@pytest.mark.parametrize(
    ("model", "body"),
    [
        ("gpt-5", {"output": [{"type": "function_call", "name": "refund", "arguments": '{"order": 7}'}]}),
        ("gpt-5", {"output": [{"type": "custom_tool_call", "name": "refund", "input": '{"order": 7}'}]}),
        (CHAT, {"choices": [{"message": {"function_call": {"name": "refund", "arguments": '{"order": 7}'}}}]}),
        (
            CLAUDE,
            {"stop_reason": "tool_use", "content": [{"type": "tool_use", "name": "refund", "input": {"order": 7}}]},
        ),
        (
            CHAT,
            {
                "choices": [
                    {
                        "finish_reason": "tool_calls",
                        "message": {"tool_calls": [{"function": {"name": "refund", "arguments": '{"order": 7}'}}]},
                    }
                ]
            },
        ),
    ],
)
def test_tool_calls_are_read(ask, server, model, body):
    assert ask(model, record="off").tool_calls == ()
    server.reply = lambda seen: Raw(body=body)
    assert ask(model).tool_calls == ({"name": "refund", "arguments": {"order": 7}},)


@pytest.mark.parametrize(
    "response",
    [
        Raw(body={"choices": [{"finish_reason": "content_filter: PROHIBITED_CONTENT", "index": 0}]}),
        Raw(body={"choices": [{"finish_reason": "SAFETY", "message": None}]}),
        Raw(400, {"error": {"code": "content_filter", "param": "prompt", "message": "The response was filtered"}}),
        Raw(403, {"error": {"code": 403, "message": "flagged", "metadata": {"reasons": [], "flagged_input": "x"}}}),
        Raw(400, {"error": {"code": "invalid_prompt", "message": "Invalid prompt: your prompt was flagged."}}),
        Raw(200, {"status": "failed", "error": {"code": "bio_policy", "message": "No."}}),
        Raw(400, {"type": "error", "error": {"message": "Output blocked by content filtering policy"}}),
    ],
)
def test_a_content_filter_is_a_refusal_and_replays(ask, server, response):
    server.reply = lambda seen: response
    assert (ask(CHAT).refused, ask(CHAT, record="none").refused, len(server.seen)) == (True, True, 1)


@pytest.mark.parametrize(
    ("response", "error"),
    [
        (Raw(400, {"error": {"code": "invalid_prompt", "message": "Invalid Responses API request"}}), "HTTP 400"),
        (Raw(body={"status": "incomplete", "incomplete_details": {"reason": "max_messages"}}), "finish.*max_messages"),
        (Raw(500, headers={"x-should-retry": "false"}), "HTTP 500"),
    ],
)
def test_other_final_errors_are_named_and_neither_retried_nor_recorded(ask, server, response, error):
    server.reply = lambda seen: response
    with pytest.raises(CaseError, match=error):
        ask("gpt-5")
    assert (len(server.seen), ask.stored) == (1, [])


def test_a_failed_attempts_time_counts_in_the_latency_live_and_replayed(ask, server):
    server.reply = lambda seen: "Four." if seen.repeat else time.sleep(0.1) or Raw(504)
    for record in ("missing", "none"):
        ask(CHAT, record=record)
        assert ask.ledger.seconds - ask.ledger.calls[-1].seconds > 0.09


@pytest.mark.parametrize("errors", [["unavailable"], [None, "too_many_requests"], ["query_too_long"]])
def test_a_failed_search_is_an_error_and_is_not_recorded(ask, server, errors):
    server.reply = lambda seen: claude(*map(search, errors), text("I could not search."))
    with pytest.raises(CaseError, match="the web search failed"):
        ask(CLAUDE, mode="search")
    assert (ask.stored, len(server.seen), len(ask.ledger.calls)) == ([], 2, 2)


@pytest.mark.parametrize("errors", [["unavailable", None], [None, "max_uses_exceeded"]])
def test_a_search_that_was_made_up_for_is_no_error(ask, server, errors):
    server.reply = lambda seen: claude(text("Let me look."), *map(search, errors), text("Four."))
    assert ask(CLAUDE, mode="search").text == "Four."


def test_a_paused_turn_is_continued_and_replays(ask, server):
    paused = [text("Let me look."), search()]
    server.reply = lambda seen: claude(text("Four.")) if len(server.seen) > 2 else claude(*paused, stop="pause_turn")
    assert [ask(CLAUDE, record=record).text for record in ("missing", "none")] == ["Four."] * 2
    assert (len(server.seen), len(ask.ledger.calls)) == (3, 3)
    assert server.seen[2].body["messages"][1:] == [{"role": "assistant", "content": paused * 2}]


def test_a_turn_that_pauses_for_ever_is_an_error(ask, server):
    server.reply = lambda seen: claude(search(), stop="pause_turn")
    with pytest.raises(CaseError, match="paused its turn 6 times"):
        ask(CLAUDE)


def test_perplexity_cites_only_what_the_text_points_to(ask, server):
    body = wire_body("/responses", "Four [web:2], surely [1, 9].")
    body["output"].append({"type": "search_results", "results": [{"id": n, "url": f"u{n}"} for n in (1, 2, 3)]})
    server.reply = lambda seen: Raw(body=body)
    assert ask("sonar").sources == ("u2", "u1")
    assert server.seen[0].body["tool_choice"] == "required"


def test_a_recording_made_with_perplexitys_preset_still_replays(ask):
    body = canonical({"model": "perplexity/sonar", "preset": "fast", "input": "What is 2 plus 2?", "store": False})
    answer = {"string": json.dumps(wire_body("/responses", "Four."))}
    response = {"status": {"code": 200, "message": "OK"}, "headers": {}, "body": answer}
    path = ask.folder / f"cassettes/sonar-pro/{slug('q')}-{digest('POST', '/responses', body)}.json"
    path.parent.mkdir(parents=True)
    path.write_text(json.dumps({"interactions": [{"request": {"body": body}, "response": response}]}))
    assert ask("sonar-pro").text == "Four."


def test_only_openais_own_tracking_is_taken_off_a_citation(ask, server):
    urls = ["a?utm_source=openai", "b?x=1&utm_source=openai#top", "c?utm_source=openai&x=1", "d?utm_source=feed"]
    server.reply = lambda seen: Raw(body=wire_body(seen.path, "Four.", urls=urls))
    assert ask("gpt-5").sources == ("a", "b?x=1#top", "c?x=1", "d?utm_source=feed")


@pytest.mark.parametrize(
    ("model", "marked"),
    [("gpt-5.6-sol", True), ("openai-chat:gpt-6-luna", True), ("gpt-5.5", False), ("openai-chat:gpt-35-turbo", False)],
)
def test_a_shared_context_ends_at_a_cache_breakpoint_from_gpt_5_6_on(ask, server, model, marked):
    prompt = with_shared_context()
    ask(model, prompt)
    assert (b"prompt_cache_breakpoint" in server.seen[0].raw, server.seen[0].prompt) == (marked, prompt.text)
    assert "breakpoint" not in ask.stored[0], "recordings made without one would be orphaned"


def test_a_host_that_refuses_the_breakpoint_is_asked_without_it(ask, server):
    refusal = Raw(400, {"error": {"message": "Unknown parameter: 'input[0].content[0].prompt_cache_breakpoint'."}})
    server.reply = lambda seen: refusal if b"breakpoint" in seen.raw else "Four."
    assert ask("gpt-6-luna", with_shared_context()).text == "Four."


def test_a_prompt_that_ollama_truncated_is_an_error(ask, server):
    body = {**wire_body("/chat/completions", "Four."), "system_fingerprint": "fp_ollama"}
    server.reply = lambda seen: Raw(body={**body, "usage": {"prompt_tokens": 4096, "completion_tokens": 1}})
    with pytest.raises(CaseError, match="OLLAMA_CONTEXT_LENGTH"):
        ask(CHAT, context="word " * 5000)
    assert (ask.stored, ask(CHAT, context="word " * 3000).text) == ([], "Four.")


def test_each_trial_has_its_own_recording_and_keeps_its_time(ask, server):
    server.reply, server.delay = lambda seen: f"Reply {seen.repeat}", 0.01
    assert [ask(CHAT, trial=trial).text for trial in (1, 2, 1, 2)] == ["Reply 0", "Reply 1"] * 2
    assert ask.ledger.seconds == ask.ledger.calls[0].seconds >= 0.01
