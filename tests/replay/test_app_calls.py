"""The HTTP calls of an app are recorded and replayed while its code really runs."""

import json

import pytest

from tests.support.project import number_of, sums
from tests.support.provider import KEY, Raw
from tests.support.replay import NONE


@pytest.mark.parametrize(
    "client",
    [
        "with_httpx",
        "with_httpx2_streamed",
        "with_httpx2_async",
        "with_requests",
        "with_aiohttp",
        "with_urllib",
        "with_urllib3",
        "from_its_own_thread",
    ],
)
def test_many_cases_on_32_threads(project, server, app, monkeypatch, client):
    count = 256 if client == "with_requests" else 64
    project.bank(sums(count))
    live = app(f"app = {client}", "--cricket-concurrency=32", "-q")
    assert (live.summary("app")["correct"], len(server.seen), len(project.cassettes)) == (count,) * 3
    for cassette in project.cassettes:
        text = cassette.read_text("ascii")
        (interaction,) = json.loads(text)["interactions"]
        reply = json.loads(interaction["response"]["body"]["string"])["output"][1]["content"][0]["text"]
        assert json.loads(reply) == {"number": 2 * number_of(interaction["request"]["body"])}
        assert KEY not in text
        assert "loopback-cookie" not in text

    monkeypatch.delenv("UPSTREAM_TOKEN")
    replay = app(f"app = {client}", "--cricket-concurrency=32", NONE, "-q")
    assert (replay.summary("app")["correct"], replay.report["usage"]["replayed"], len(server.seen)) == (count,) * 3


def test_a_code_change_is_tested_and_not_masked(app):
    assert app("app = with_requests").outcomes == ["correct"]
    assert app("def app(p): return with_requests(p).replace('0', '1')", NONE).outcomes == ["wrong"]


def test_an_sdk_client_built_on_import_replays_with_no_key(app, server, forget_keys):
    source = (
        "import openai\nclient = openai.OpenAI(max_retries=0)\n"
        "def app(p): return client.responses.create(model='m', input='Context ' + p.question).output_text"
    )
    app(source)
    forget_keys()
    assert (app(source).outcomes, len(server.seen)) == (["correct"], 1)
    changed = app(source.replace("Context ", "Context! "))
    assert (changed.results[0]["error"], len(server.seen)) == ("cassette miss", 1)
    assert "set OPENAI_API_KEY" in changed.text
    assert "+ input: Context!" in changed.text


def test_the_same_request_twice_replays_both_replies(app, server):
    server.reply = lambda seen: f"reply {seen.repeat}"
    source = "def app(p): return with_urllib(p) + ', ' + with_urllib(p)"
    assert app(source).results[0]["reply"] == app(source, NONE).results[0]["reply"] == "reply 0, reply 1"


def test_the_same_request_twice_at_once_replays_both_replies(app, server):
    server.delay, server.reply = 0.05, lambda seen: f"reply {seen.repeat}"
    source = "def app(p):\n    with ThreadPoolExecutor(2) as pool: return str(sorted(pool.map(with_urllib, [p, p])))"
    assert app(source).replies == app(source, NONE).replies == ["['reply 0', 'reply 1']"]


def test_cases_that_send_the_same_request_each_get_their_own_reply(project, app, server):
    project.bank(sums(12))
    server.reply = lambda seen: f"reply {seen.repeat}"
    source = "from dataclasses import replace\ndef app(p): return with_urllib(replace(p, question='same'))"
    live = app(source, "--cricket-concurrency=8").replies
    assert (app(source, NONE).replies, len(set(live))) == (live, 12)


def test_a_call_made_on_first_use_replays_whichever_case_is_first(project, app, server):
    project.bank(sums(2))
    server.reply = lambda seen: Raw(body=b"2")
    source = "from functools import cache\nload = cache(lambda: requests.get(os.environ['UPSTREAM']).text)\n"
    source += "def app(p): return load()"
    app(source)
    assert (app(source, NONE, "-k", "q1").outcomes, len(server.seen)) == (["correct"], 1)


def test_a_changed_message_does_not_replay_the_old_conversation(app, server):
    posted = []

    def conversations(seen):
        if seen.path == "/threads":
            return Raw(body={"id": "t1"})
        posted.extend(seen.body.values())
        return Raw(body={"last": posted[-1]})

    server.reply = conversations
    source = (
        "def app(p):\n"
        "    url = os.environ['UPSTREAM'] + '/threads'\n"
        "    url += '/' + requests.post(url).json()['id']\n"
        "    requests.post(url + '/messages', json={'text': 'old'})\n"
        "    return requests.get(url + '/messages').json()['last']"
    )
    assert app(source).replies == ["old"]
    assert app(source.replace("old", "newer")).replies == ["newer"]
    assert app(source, NONE).replies == ["old"]


def test_fields_that_change_on_every_call_can_be_ignored(project, app):
    source = (
        "def app(p): return _text(requests.post(os.environ['UPSTREAM'] + '/responses?at=' + uuid.uuid4().hex, "
        "json={'input': 'Context ' + p.question, 'meta': {'trace': uuid.uuid4().hex}}).text)"
    )
    project.settings('ignore-fields = ["trace", "at"]')
    assert app(source).outcomes == app(source, NONE).outcomes == ["correct"]


def test_a_binary_response_replays_byte_for_byte(app, server):
    server.reply = lambda seen: Raw(body=bytes(range(256)), headers={"Content-Type": "application/octet-stream"})
    source = "def app(p): return requests.get(os.environ['UPSTREAM']).content.hex()"
    assert app(source).results[0]["reply"] == app(source, NONE).results[0]["reply"] == bytes(range(256)).hex()


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
def test_an_exempt_host_is_always_live(project, app, server, monkeypatch, host):
    monkeypatch.setenv("UPSTREAM", server.url.replace("127.0.0.1", host))
    project.settings(f'live-hosts = ["{host}"]')
    assert (app("app = with_requests", NONE).outcomes, len(server.seen), project.cassettes) == (["correct"], 1, [])


def test_a_fixtures_calls_are_recorded_and_other_tests_are_left_alone(project, app, server):
    project.conftest(
        """
        import os, pytest, requests

        @pytest.fixture(scope="session")
        def cricket_retriever():
            requests.get(os.environ["UPSTREAM"] + "/index")
            return lambda question: [{"id": "pages/0", "text": "Twice 0 is 0."}]
        """
    )
    project.write(
        "test_other.py", "import os, requests\ndef test_other(): requests.get(os.environ['UPSTREAM'] + '/own')"
    )
    server.reply = lambda seen: Raw(body={})
    assert project.run("--cricket").code == project.run("--cricket", NONE).code == 0
    assert sorted(seen.path for seen in server.seen) == ["/index", "/own", "/own"]
