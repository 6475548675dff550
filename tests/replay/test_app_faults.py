"""What goes wrong in an app's calls is an error, whatever the app makes of it."""

import pytest

from tests.support.project import reader, sums
from tests.support.provider import Raw, busy
from tests.support.replay import NONE

RULES = "--cricket-judge=rules"


SWALLOWS = "def app(p):\n    try: return with_requests(p)\n    except Exception: return 'I do not know.'"


def test_a_miss_that_the_app_swallows_is_still_an_error(app):
    assert app(SWALLOWS, NONE).results[0]["error"] == "cassette miss"


@pytest.mark.parametrize(
    "fault",
    [
        busy(500),
        Raw(400),
        Raw(404),
        Raw(200),
        Raw(body={"choices": [{"finish_reason": "error", "message": {"content": ""}}]}),
        Raw(body=b'{"response": "I"}\n{"error": "out of memory"}\n', headers={"Content-Type": "application/x-ndjson"}),
        Raw(fault="drop"),
        Raw(fault="half"),
        Raw(body=b'{"output": ['),
        Raw(body=b"<html>", headers={"Content-Type": "text/html"}),
        Raw(body=b'event: error\ndata: {"type": "error"}\n\n', headers={"Content-Type": "text/event-stream"}),
    ],
)
def test_a_failed_call_is_an_error_and_is_not_recorded(project, app, server, fault):
    server.reply = lambda seen: fault
    assert (app(SWALLOWS).results[0]["error"], project.cassettes) == ("a call made by the app failed", [])


def test_a_model_on_a_live_host_is_metered_and_may_not_fail_unnoticed(project, app, server):
    project.settings('live-hosts = ["127.0.0.1"]')
    assert [call["output_tokens"] for call in app(SWALLOWS, NONE).results[0]["calls"]] == [10]
    server.reply = lambda seen: Raw(400)
    assert (app(SWALLOWS, NONE).results[0]["error"], project.cassettes) == ("a call made by the app failed", [])


def test_a_call_that_the_app_gives_up_on_is_an_error(app, server):
    server.reply = lambda seen: Raw(fault="hang")
    source = (
        "import asyncio\nasync def app(p):\n"
        "    try: return await asyncio.wait_for(with_aiohttp(p), 0.1)\n"
        "    except TimeoutError: return 'I do not know.'"
    )
    assert app(source).results[0]["error"] == "a call made by the app failed"


def test_a_time_out_that_the_app_swallows_is_still_an_error(app):
    source = "import time\ndef app(p):\n    try: time.sleep(30)\n    except: return '0'"
    assert app(source, "--cricket-timeout=0.05").results[0]["error"] == "the app timed out"


QUIET_CALL = """
import os, queue, threading, pytest, requests

def call():
    try: return requests.get(os.environ["UPSTREAM"]).text
    except Exception: return "I do not know."

@pytest.fixture(scope="session")
def cricket_model():
    """


@pytest.mark.parametrize(
    "rest",
    [
        "return lambda p: LOADED\nLOADED = call()",
        "loaded = call(); return lambda p: loaded",
        "asked, told = queue.Queue(), queue.Queue()\n"
        "    threading.Thread(target=lambda: [told.put(call()) for _ in iter(asked.get, 0)], daemon=True).start()\n"
        "    yield lambda p: asked.put(p) or told.get()\n"
        "    asked.put(0)",
    ],
    ids=["on import", "in a fixture", "on a fixture's thread"],
)
def test_a_miss_swallowed_outside_a_case_is_each_cases_error(project, app, rest):
    project.bank(sums(3))
    project.conftest(QUIET_CALL + rest)
    assert [result["error"] for result in project.run("--cricket", RULES, NONE).results] == ["cassette miss"] * 3


def test_a_call_that_the_app_retries_replays_as_its_success(app, server):
    server.reply = lambda seen: reader(seen) if seen.repeat else busy(429)
    source = "def app(p):\n    try: return with_requests(p)\n    except Exception: return with_requests(p)"
    assert app(source).outcomes == app(source, NONE).outcomes == ["correct"]


def test_waiting_for_the_rate_limit_is_not_the_apps_time(app):
    source = "def app(p): return [with_urllib(p) for _ in range(3)][0]"
    assert app(source, "--cricket-rpm=60", "--cricket-timeout=1.5").outcomes == ["correct"]


UNPATCHED = (
    "import http.client, threading\n"
    "def call():\n"
    "    try: c = http.client.HTTPConnection(os.environ['UPSTREAM'][7:]); c.request('GET', '/'); c.getresponse(); c.close()\n"  # noqa: E501
    "    except Exception: pass\n"
    "def app(p):\n"
    "    thread = threading.Thread(target=call); thread.start(); thread.join()\n"
    "    return '0'"
)


def test_under_none_no_call_escapes_even_from_a_thread_and_another_library(app, server):
    assert (app(UNPATCHED, NONE).results[0]["error"], server.seen) == ("network blocked", [])


@pytest.mark.parametrize(
    ("method", "pool"),
    [
        ("fork", "ProcessPoolExecutor(1, context)"),
        ("spawn", "ProcessPoolExecutor(1, context)"),
        ("fork", "context.Pool(1)"),
    ],
)
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_calls_in_a_child_process_count_as_the_cases_own(project, app, server, method, pool):
    source = (
        "import multiprocessing\nfrom concurrent.futures import ProcessPoolExecutor\n"
        "def ask(p):\n    try: return with_urllib(p)\n    except Exception: return 'I do not know.'\n"
        f"def app(p):\n    context = multiprocessing.get_context('{method}')\n"
        f"    with {pool} as pool: return next(iter(pool.map(ask, [p])))"
    )
    assert (app(source, NONE).results[0]["error"], server.seen) == ("cassette miss", [])
    if method == "fork":
        for live in (True, False):
            (result,) = app(source).results
            assert (result["outcome"], [call["live"] for call in result["calls"]]) == ("correct", [live])


def test_a_stream_that_splits_a_character_and_nests_deeply_replays_byte_for_byte(project, app, server):
    project.settings('ignore-fields = ["request_id"]')
    deep = '{"a":' * 900 + "0" + "}" * 900
    pieces = [b'data: {"t": "\\ud83d"}\n\ndata: {"t": "\\ude00\xc3', b'\xa9"}\n\n', f"data: {deep}\n\n".encode()]
    server.reply = lambda seen: Raw(body=iter(pieces))
    source = (
        f"def app(p): return str(int(requests.post(os.environ['UPSTREAM'] + '/chat/completions', data={deep!r})"
        f".content != {b''.join(pieces)!r}))"
    )
    assert app(source).outcomes == app(source, NONE).outcomes == ["correct"]
    assert app(source.replace("0", "1", 1), NONE).results[0]["error"] == "cassette miss"
