"""What an endpoint is sent, and how its JSON is read."""

import time
from urllib.parse import parse_qs, urlsplit
from uuid import UUID

import pytest

from pytest_cricket.core.errors import CaseError, UsageError
from pytest_cricket.core.records.messages import Prompt
from pytest_cricket.core.records.question import Question
from pytest_cricket.replay.calls.ledger import Ledger, using
from tests.support.provider import Raw, busy

HISTORY = [{"role": "user", "content": "Hello"}, {"role": "assistant", "content": "{inputs.seats}"}]
INPUTS = {"tenant": "a@b c", "seats": 3, "plan": {"paid": True}}
BODY = {
    "data": {"text": "Four.", "hits": [{"id": "a", "text": "x", "score": 1}, {"id": "b", "text": "y", "score": 0}]},
    "parts": [{"bit": "Fo"}, {"bit": "ur."}],
    "@odd key": "Four.",
}


@pytest.fixture
def bot(ask, server):
    def configure(lines="", body=None, path="/ask", top=""):
        server.reply = lambda seen: Raw(body={"answer": "Four."} if body is None else body)
        ask.configure(f'{top}\n[tool.cricket.models.bot]\nurl = "{server.url}{path}"\n{lines}')

    return configure


def test_inputs_and_history_keep_their_types_when_alone(ask, server, bot):
    bot(
        'headers = { X-Tenant = "{inputs.tenant}" }\n[tool.cricket.models.bot.request]\n'
        'messages = ["{history}", { role = "user", content = "{question} ({inputs.seats})" }]\n'
        'past = "{history}"\nseats = "{inputs.seats}"\npaid = "{{ inputs.plan.paid }}"\nall = "{inputs}"',
        path="/{inputs.tenant}",
    )
    ask("bot", question="Why?", inputs=INPUTS, history=HISTORY)
    (seen,) = server.seen
    messages = [*HISTORY, {"role": "user", "content": "Why? (3)"}]
    assert seen.body == {"messages": messages, "past": HISTORY, "seats": 3, "paid": True, "all": INPUTS}
    assert (seen.path, seen.headers["x-tenant"]) == ("/a%40b%20c", "a@b c")


def test_the_default_request_has_them_only_where_the_question_does(ask, server, bot):
    bot()
    ask("bot", question="Why?")
    ask("bot", question="Why?", inputs=INPUTS, history=HISTORY)
    expected = [{"question": "Why?"}, {"question": "Why?", "inputs": INPUTS, "history": HISTORY}]
    assert [seen.body for seen in server.seen] == expected


def test_a_query_holds_a_structure_as_json(ask, server, bot):
    bot('method = "GET"\nrequest = { q = "{question}", past = "{history}", among = "{options}" }')
    ask("bot", history=HISTORY[:1], options=("a", "b"))
    query = parse_qs(urlsplit(server.seen[0].path).query)
    assert (query["past"], query["among"]) == (['[{"role": "user", "content": "Hello"}]'], ["a", "b"])


def test_a_missing_input_is_named(ask, server, bot):
    bot('request = { q = "{question}", t = "{inputs.tennant}" }')
    with pytest.raises(CaseError, match=r"missing input.*\{inputs.tennant\}.*Did you mean 'tenant'"):
        ask("bot", inputs=INPUTS)
    assert not server.seen


@pytest.mark.parametrize(
    "path", ["data.text", "$.data.text", "$..text", "$['data']['text']", "parts[*].bit", "$..bit", "@odd key"]
)
def test_paths_to_the_answer(ask, bot, path):
    bot(f'answer = "{path}"', BODY)
    assert ask("bot").text == "Four."


@pytest.mark.parametrize(
    ("path", "ids"),
    [
        *((path, ["a", "b"]) for path in ("data.hits", "data.hits.id", "data.hits.*.id", "$..id", "$..hits")),
        *((path, ["b"]) for path in ("data.hits.1.id", "data.hits[-1]", "$.data.hits[?@.score < 1]")),
        ("$.data.hits[?@.score > 1]", []),
    ],
)
def test_paths_to_the_sources(ask, bot, path, ids):
    bot(f'answer = "data.text"\nsources = "{path}"', BODY)
    assert [passage.id for passage in ask("bot").sources] == ids


@pytest.mark.parametrize(
    "lines", ['answer = "$..nothing"', 'answer = "data.hits"', 'answer = "$..text"\nsources = "x"']
)
def test_a_path_that_finds_nothing_is_an_error(ask, bot, lines):
    bot(lines, BODY)
    with pytest.raises(CaseError, match="unreadable response"):
        ask("bot")


def test_a_path_that_is_not_one_is_refused(ask, bot):
    bot('answer = "$.a[?"')
    with pytest.raises(UsageError, match=r"'answer' in .* is not a JSONPath"):
        ask("bot")


def test_an_answer_beside_an_error_is_an_error(ask, bot):
    bot(body={"answer": "I do not know.", "error": "the model timed out"})
    with pytest.raises(CaseError, match="the app reported an error"):
        ask("bot")


@pytest.mark.parametrize("body", [{"priority": "high"}, {"answer": {"priority": "high"}}])
def test_a_structure_is_the_replys_data(ask, bot, body):
    bot(body=body)
    assert ask("bot", kind="json").data == {"priority": "high"}


def test_tool_calls_have_a_path_and_may_be_absent(ask, bot):
    bot('tool-calls = "calls"', {"answer": None, "calls": [{"name": "refund", "args": {"order": 7}}]})
    assert ask("bot").tool_calls == ({"name": "refund", "arguments": {"order": 7}},)
    bot('tool-calls = "calls"')
    assert ask("bot").tool_calls == ()
    bot()
    assert ask("bot").tool_calls is None


@pytest.mark.parametrize(("line", "holder"), [("", "usage"), ('usage = "spent"', "spent")])
def test_stated_tokens_are_counted_and_priced(ask, bot, line, holder):
    body = {"answer": "Four.", holder: {"input_tokens": 1000, "output_tokens": 100}}
    bot(f"price = {{ input = 1, output = 10 }}\n{line}", body)
    ask("bot")
    (call,) = ask.ledger.calls
    assert (call.input_tokens, call.output_tokens, call.cost) == (1000, 100, 0.002)


def test_a_budget_in_tokens_needs_them_stated(ask, bot):
    bot("price = { input = 1 }\nbudget = 1")
    with pytest.raises(UsageError, match="states no tokens"):
        ask("bot")


@pytest.mark.parametrize("response", [Raw(fault="drip headers"), Raw(500, fault="drip"), Raw(fault="drip")])
def test_a_dripped_response_obeys_the_time_out(ask, server, bot, response):
    bot(top="timeout = 0.2")
    server.reply = lambda seen: response
    with pytest.raises(CaseError, match="timed out"):
        ask("bot")


def test_a_replay_is_named_as_untested_and_matches_its_headers(ask, server, bot):
    for model, replayed in (("large", False), ("small", False), ("large", True)):
        bot(f'replay = true\nheaders = {{ X-Model = "{model}" }}')
        ask("bot")
        assert ask.ledger.replayed_services == ({server.url.removeprefix("http://")} if replayed else set())


BLOCKS = [
    {"type": "thinking", "thinking": "Five?"},
    {"type": "reasoning", "text": "Six?"},
    {"type": "text", "text": "Four."},
    {"type": "tool_use", "name": "refund", "input": {"order": 7}, "text": None},
]


@pytest.mark.parametrize("path", ["$.content[*].text", "content.*.text", "$..text", "content.2.text"])
def test_a_path_passes_over_blocks_that_are_not_the_answer(ask, bot, path):
    bot(f'answer = "{path}"', {"content": BLOCKS})
    assert ask("bot").text == "Four."


@pytest.mark.parametrize("path", ["content[*].name", "content.name", "$.content[?@.type == 'tool_use']", "tool_calls"])
def test_a_tool_call_among_other_blocks_is_found(ask, bot, path):
    bot(f'answer = "content[*].text"\ntool-calls = "{path}"', {"content": BLOCKS})
    assert [call["name"] for call in ask("bot").tool_calls] == ["refund"]


@pytest.mark.parametrize("path", ["hits", "hits.id", "hits[*].id", "by.007.id", "by.*.id"])
def test_an_empty_list_of_sources_is_told_from_a_wrong_path(ask, bot, path):
    bot(f'sources = "{path}"', {"answer": "Four.", "hits": [], "by": {"007": []}})
    assert ask("bot").sources == ()
    bot(f'sources = "{path}.x"', {"answer": "Four.", "hits": [{"id": "a"}], "by": {"007": [{"id": "a"}]}})
    with pytest.raises(CaseError, match="Set 'sources'"):
        ask("bot")


def test_a_plain_name_applies_to_a_list_of_objects_and_to_a_lone_one_alike(ask, bot):
    bot('sources = "steps.hits.id"', {"answer": "Four.", "steps": [{"hits": [{"id": "a"}]}, {"hits": {"id": "b"}}]})
    assert [passage.id for passage in ask("bot").sources] == ["a", "b"]


def test_json_that_is_nested_too_deep_is_an_error(ask, bot):
    bot('answer = "$..answer"', b'{"answer": "Four.", "trace": ' + b"[" * 500 + b"]" * 500 + b"}")
    with pytest.raises(CaseError, match="nested more than 64 levels"):
        ask("bot")


def test_a_session_and_its_cookies_last_for_one_trial(ask, server, bot):
    bot(path="/{session}")
    with ask.catalog("off") as catalog:
        source = catalog.model("bot")
        for trial in (1, 2):
            with using(Ledger("q", trial=trial)):
                for _ in range(2):
                    source.prepare(Prompt(question="Why?"), Question("q", "Why?")).run()
    assert [seen.headers.get("cookie") for seen in server.seen] == [None, "session=loopback-cookie"] * 2
    first, same, second, _ = (UUID(seen.path[1:]) for seen in server.seen)
    assert first == same != second


def test_a_session_is_new_in_each_run_and_for_a_retry_and_yet_replays(ask, server, bot):
    lines = 'request = { q = "{question}", id = "{session}" }\nheaders = { X-Thread = "{session}" }\nreplay = true'
    bot(lines, path="/{session}")
    server.reply = lambda seen: Raw(body={"answer": "Four."}) if len(server.seen) > 1 else busy(504)
    assert [ask("bot", record=record).text for record in ("missing", "all", "none")] == ["Four."] * 3
    assert (len(server.seen), len({seen.body["id"] for seen in server.seen}), len(ask.stored)) == (3, 3, 1)
    assert all(seen.body["id"] == seen.headers["x-thread"] and "cookie" not in seen.headers for seen in server.seen)


def test_a_failed_attempt_counts_as_a_call_and_in_the_latency_live_and_replayed(ask, server, bot):
    bot("replay = true\nprice = { request = 0.5 }")
    server.reply = lambda seen: Raw(body={"answer": "Four."}) if seen.repeat else time.sleep(0.1) or busy(504)
    for live in (True, False):
        ask("bot")
        failed, answered = ask.ledger.calls
        assert (failed.live, failed.cost, failed.seconds >= 0.1) == (live, 0.5, True)
        assert ask.ledger.seconds == failed.seconds + answered.seconds


@pytest.mark.parametrize("response", [Raw(503, headers={"x-should-retry": "false"}), Raw(fault="drop")])
def test_a_call_that_is_not_retried_still_counts(ask, server, bot, response):
    bot()
    server.reply = lambda seen: response
    with pytest.raises(CaseError):
        ask("bot")
    assert len(server.seen) == len(ask.ledger.calls) == 1
