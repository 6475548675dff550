"""An endpoint that streams its answer."""

import json
import time

import pytest

from pytest_cricket.core.errors import CaseError
from tests.support.provider import Raw

LINES = {"Content-Type": "application/x-ndjson"}
OPENAI = 'answer = "choices[0].delta.content"\ntool-calls = "choices[0].delta.tool_calls"'
WHOLE = "Refunds take 30 days."


def sse(*events):
    return "".join(f"data: {json.dumps(each) if isinstance(each, dict) else each}\n\n" for each in events).encode()


def chunk(finish=None, **delta):
    return {"choices": [{"delta": delta, "finish_reason": finish}]}


@pytest.fixture
def stream(ask, server):
    def read(body, lines="", **response):
        # A byte at a time, so that every event, line ending and character is split.
        chunks = body if callable(body) else lambda: (bytes([byte]) for byte in body)
        server.reply = lambda seen: Raw(body=chunks(), **response)
        ask.configure(f'[tool.cricket.models.bot]\nurl = "{server.url}"\n{lines}')
        return ask("bot")

    return read


@pytest.mark.parametrize(
    ("body", "lines", "text"),
    [
        (sse({"answer": "Café "}, {"status": "busy"}, {"answer": "30"}), "", "Café 30"),
        (sse("It is", " 3", "0", "[1]", "[DONE]"), "", "It is 30[1]"),
        (sse('"It is"', '" 30\\n"'), "", "It is 30\n"),
        (b"\xef\xbb\xbf: ping\r\n\r\nevent: status\r\ndata: busy\r\n\r\ndata: a\r\ndata:b\r\n\r\n", "", "a\nb"),
        (sse(chunk(role="assistant"), chunk(content="3"), chunk(content="0"), chunk("stop"), "[DONE]"), OPENAI, "30"),
        (sse({"answer": "<thi"}, {"answer": "nk>5?</think>"}, {"answer": "4"}), "", "4"),
        (sse({"answer": WHOLE[:9]}, {"answer": WHOLE[9:]}, {"answer": WHOLE}), "", WHOLE),
        (sse({"answer": WHOLE[:3]}, {"answer": WHOLE[:9]}, {"answer": WHOLE}), "", WHOLE),
        (sse({"type": "reasoning-delta", "answer": "5?"}, {"type": "text-delta", "answer": "4"}), "", "4"),
        (sse({"type": "tool_result", "answer": "It is 5."}, {"answer": "4"}), "", "4"),
        (sse({"is": "news", "t": "Busy"}, {"is": "bit", "t": "4"}), "answer = \"$[?@.is == 'bit'].t\"", "4"),
        (sse({"answer": "Go \ud83c"}, {"answer": "\udfcf"}, {"answer": "!"}), "", "Go \U0001f3cf!"),
        (sse('{"', 'a": 1}'), "", '{"a": 1}'),
        (sse({"answer": "2"}, {"answer": "2"}), "", "22"),
        (b'data: {"answer": "4"}', "", "4"),
    ],
)
def test_the_pieces_are_joined(stream, body, lines, text):
    assert stream(body, lines).text == text


def test_lines_of_json_give_their_sources_and_tokens(ask, stream):
    events = [{"hits": ["a", "b"]}, {"t": "3"}, {"t": "0", "hits": ["b", "c"]}, {"usage": {"output_tokens": 2}}]
    reply = stream("\n".join(map(json.dumps, events)).encode(), 'answer = "t"\nsources = "hits"', headers=LINES)
    assert (reply.text, [page.id for page in reply.sources]) == ("30", ["a", "b", "c"])
    assert ask.ledger.calls[0].output_tokens == 2


@pytest.mark.parametrize(
    ("fragments", "orders"),
    [
        ([("a", "refund", ""), (None, None, '{"ord'), (None, None, 'er": 7}')], [7]),
        ([("a", "refund", '{"order": '), ("a", "refund", '{"id": 7}'), (None, "refund", "}")], [{"id": 7}]),
        ([(None, "refund", '{"order": "\ud83c'), (None, "refund", '\udfcf"}')], ["\U0001f3cf"]),
        ([(None, "refund", '{"order": 7}'), (None, "refund", '{"order": 8}')], [7, 8]),
        ([("a", "refund", {"order": 7}), ("b", "refund", ""), (None, None, '{"order": 7}')], [7, 7]),
    ],
)
def test_tool_calls_are_put_together_from_their_fragments(stream, fragments, orders):
    calls = [{"index": 0, "id": id, "function": {"name": name, "arguments": piece}} for id, name, piece in fragments]
    body = sse(*(chunk(tool_calls=[call]) for call in calls), chunk("tool_calls"))
    assert stream(body, OPENAI).tool_calls == tuple({"name": "refund", "arguments": {"order": n}} for n in orders)


@pytest.mark.parametrize(
    ("body", "lines", "response", "error"),
    [
        (sse("4") + b"event: error\ndata: it broke\n\n", "", {}, "the app reported an error"),
        (sse({"answer": "4"}, {"error": {"message": "it broke"}}), "", {}, "the app reported an error"),
        (sse({"answer": "4"}, {"type": "error"}), "", {}, "the app reported an error"),
        (sse({"answer": "4"}, {"type": "response.incomplete"}), "", {}, "the app reported an error"),
        (sse({"answer": "4"}), "", {"fault": "half"}, "connection lost"),
        (sse({"answer": "4"}) + b'data: {"answ', "", {}, "broken stream"),
        (sse("It is") + b"data: 4", "", {}, "broken stream"),
        (sse(chunk(content="4")), OPENAI, {}, "broken stream"),
        (sse(chunk(content="4"), chunk("length"), "[DONE]"), OPENAI, {}, "cut off"),
        (b'{"answer": "4"}\n{"answ', "", {"headers": LINES}, "broken stream"),
        (b'{"answer": "4", "done": false}\n', "", {"headers": LINES}, "broken stream"),
        (sse({"token": "4"}), "", {}, "Set 'answer'"),
        (b"", "", {}, "Set 'answer'"),
    ],
)
def test_an_error_event_or_a_broken_stream_is_an_error(ask, stream, body, lines, response, error):
    with pytest.raises(CaseError, match=error):
        stream(body, f"replay = true\n{lines}", **response)
    assert not ask.stored


def test_the_first_piece_is_timed_and_a_replay_keeps_that_time(ask, server, stream):
    def slowly():
        yield sse({"status": "searching", "answer": ""})
        time.sleep(0.05)
        yield sse({"answer": "3"})
        time.sleep(0.3)
        yield sse({"answer": "0"})

    times = []
    for _ in range(2):
        assert stream(slowly, "replay = true").text == "30"
        times.append((ask.ledger.first_piece_seconds, ask.ledger.seconds))
    assert (times[0], len(server.seen)) == (times[1], 1)
    assert 0.05 <= times[0][0] < times[0][1]


@pytest.mark.parametrize(("stop", "cause"), [("max_tokens", "cut off by the token limit"), (None, "broken stream")])
def test_an_unfinished_stream_in_anthropics_shape_is_an_error(stop, cause, stream):
    def events(reason):
        start, piece = {"type": "message_start", "message": {"stop_reason": None}}, {"delta": {"text": "30"}}
        return sse(start, piece, *[{"type": "message_delta", "delta": {"stop_reason": reason}}] * bool(reason))

    assert stream(events("end_turn"), 'answer = "delta.text"').text == "30"
    with pytest.raises(CaseError, match=cause):
        stream(events(stop), 'answer = "delta.text"')


def test_json_after_a_byte_order_mark_is_not_graded_as_plain_text(stream):
    body = b'\xef\xbb\xbf{"answer": "14", "page": "30 days"}'
    assert stream(body, headers={"Content-Type": "application/json"}).text == "14"
