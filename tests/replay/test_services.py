"""A server with state is called whenever it can be, and named when its recordings stand in for it."""

import pytest

from tests.support.project import number_of, reader, sums
from tests.support.provider import FakeProvider, Raw
from tests.support.replay import NONE, Store, errors, stored

RETRIEVER = """
import os, pytest, requests

def upload():
    chunks = {f"pages/{n}": f"Twice {n} is {2 * n}."[:SIZE] for n in range(3)}
    requests.post(os.environ["STORE"] + "/points", json={"chunks": chunks})

def search(question):
    return requests.post(os.environ["STORE"] + "/search", json={"query": question}).json()["hits"]
"""
IN_A_FIXTURE = "@pytest.fixture(scope='session')\ndef cricket_retriever():\n    upload()\n    return search\n"
ELSEWHERE = "@pytest.fixture(scope='session')\ndef cricket_retriever(): return search\n"
ON_FIRST_USE = """
@pytest.fixture(scope='session')
def cricket_retriever():
    pending = [upload]
    return lambda question: (pending and pending.pop()()) or search(question)
"""
ASKS = "def app(p): return requests.post(os.environ['OTHER'] + '/ask', json={'q': p.question}).json()['answer']"
ASKS_AS_OPENAI = (
    "def app(p):\n"
    "    body = {'model': 'bot', 'messages': [{'role': 'user', 'content': 'Context ' + p.question}]}\n"
    "    reply = requests.post(os.environ['OTHER'] + '/v1/chat/completions', json=body)\n"
    "    return reply.json()['choices'][0]['message']['content']\n"
)


@pytest.fixture
def other(monkeypatch):
    with FakeProvider(Store()) as service:
        monkeypatch.setenv("STORE", service.url)
        monkeypatch.setenv("OTHER", service.url)
        service.name = service.url.removeprefix("http://")
        yield service


@pytest.fixture
def retrieve(project, other):
    project.bank(sums(3))

    def run(fixture, size, *words):
        project.conftest(f"SIZE = {size}\n{RETRIEVER}\n{fixture}")
        return project.run("--cricket", "--cricket-min-recall=1", *words)

    return run


def untested(ran):
    return {host for result in ran.results for host in result.get("replayed_services", ())}


def test_chunks_cut_short_fail_although_the_searches_are_recorded(retrieve):
    assert retrieve(IN_A_FIXTURE, 99).code == 0
    cut = retrieve(IN_A_FIXTURE, 5)
    assert (cut.code, cut.outcomes) == (1, ["wrong"] * 3)


def test_an_index_that_something_else_emptied_fails(retrieve, other):
    retrieve(IN_A_FIXTURE, 99)
    other.reply.chunks = {}
    assert retrieve(ELSEWHERE, 99).outcomes == ["wrong"] * 3


def test_a_recording_is_rewritten_only_when_the_answer_changes(project, retrieve, other):
    retrieve(IN_A_FIXTURE, 99)
    before = stored(project)
    again = retrieve(IN_A_FIXTURE, 99)
    assert (stored(project), len(other.seen), untested(again)) == (before, 8, set())
    retrieve(IN_A_FIXTURE, 5)
    assert retrieve(IN_A_FIXTURE, 5, NONE).outcomes == ["wrong"] * 3


@pytest.mark.parametrize("words", [[NONE], []], ids=["none", "unreachable"])
def test_a_service_that_cannot_be_called_replays_and_is_named(retrieve, other, words):
    retrieve(IN_A_FIXTURE, 99)
    other.close()
    ran = retrieve(IN_A_FIXTURE, 99, *words)
    assert (ran.code, untested(ran)) == (0, {other.name})
    assert other.name in ran.text


@pytest.mark.parametrize("fixture", [IN_A_FIXTURE, ON_FIRST_USE], ids=["in a fixture", "on first use"])
def test_once_a_write_misses_every_read_is_an_error(retrieve, fixture):
    retrieve(fixture, 99)
    assert retrieve(fixture, 5, NONE).outcomes == ["error"] * 3


def test_a_service_that_dies_during_the_run_is_not_replayed(project, app, other):
    project.bank(sums(3))
    other.reply = lambda seen: Raw(body={"answer": str(2 * number_of(seen.body["q"]))})
    app(ASKS)
    other.reply = lambda seen: other.close()
    assert app(ASKS).outcomes == ["error"] * 3


def test_the_app_under_test_is_called_on_every_run(app, other):
    other.reply = lambda seen: Raw(body={"answer": "0"})
    assert app(ASKS).outcomes == ["correct"]
    other.reply = lambda seen: Raw(body={"answer": "7"})
    assert app(ASKS).outcomes == ["wrong"]


def test_a_host_in_replay_hosts_replays_and_is_not_named(project, app, other):
    project.settings(f'replay-hosts = ["{other.name}"]')
    other.reply = lambda seen: Raw(body={"answer": "0"})
    app(ASKS)
    again = app(ASKS)
    assert (again.outcomes, len(other.seen), untested(again)) == (["correct"], 1, set())


def test_an_unknown_host_with_a_models_path_is_named_and_a_provider_is_not(app, other, server, monkeypatch):
    other.reply = reader
    app(ASKS_AS_OPENAI)
    assert (untested(app(ASKS_AS_OPENAI)), len(other.seen)) == ({other.name}, 1)
    monkeypatch.setenv("OTHER", server.url)
    assert untested(app(ASKS_AS_OPENAI)) == set()


@pytest.mark.parametrize("path", ["/rerank", "/embed"])
def test_a_reranker_or_an_embedder_on_an_unknown_host_is_named(app, other, path):
    other.reply = lambda seen: Raw(body=[[0]])
    source = (
        f"def app(p): return str(requests.post(os.environ['OTHER'] + '{path}', json={{'inputs': 'a'}}).json()[0][0])"
    )
    assert (untested(app(source)), untested(app(source))) == (set(), {other.name})


def test_a_vocabulary_that_was_cached_when_recording_is_fetched_under_none(project, app, other):
    other.reply = lambda seen: Raw(body=b"0")
    source = "def app(p): return requests.get(os.environ['OTHER'] + '/encodings/cl100k_base.tiktoken').text"
    for words in ([NONE], []):
        ran = app(source, *words)
        assert (ran.outcomes, ran.results[0]["calls"], project.cassettes) == (["correct"], [], [])
    unknown = app(source.replace("cl100k_base.tiktoken", "punkt.zip"), NONE)
    assert (errors(unknown), f"Add {other.name} to live-hosts" in unknown.text) == (["cassette miss"], True)


def test_an_app_that_the_project_serves_at_a_models_path_is_tested(project, app):
    serving = (
        "import pytest\nfrom tests.support.provider import FakeProvider\n"
        "@pytest.fixture(scope='session', autouse=True)\ndef served():\n"
        "    with FakeProvider(lambda seen: '{}') as bot, pytest.MonkeyPatch.context() as patch:\n"
        "        patch.setenv('OTHER', bot.url)\n        yield"
    )
    for reply, outcome in (("0", "correct"), ("7", "wrong")):
        project.conftest(serving.format(reply))
        assert app(ASKS_AS_OPENAI).outcomes == [outcome]


def test_a_model_that_searches_a_hosted_store_is_called_on_every_run(app, server):
    source = (
        "tools = [{'type': 'file_search', 'vector_store_ids': ['vs_1']}]\n"
        "def app(p): return _text(requests.post(os.environ['UPSTREAM'] + '/v1/responses', "
        "json={'input': 'Context ' + p.question, 'tools': tools}).text)"
    )
    assert (app(source).outcomes, app(source).outcomes, len(server.seen)) == (["correct"], ["correct"], 2)


def test_a_services_404_is_an_answer_and_replays(app, other):
    other.reply = lambda seen: Raw(404)
    source = "def app(p): return str(requests.get(os.environ['OTHER'] + '/collections/x').status_code - 404)"
    assert app(source).outcomes == app(source, NONE).outcomes == ["correct"]


def test_a_large_upload_is_matched_whole_but_not_stored(project, app, other):
    other.reply = lambda seen: Raw(body=b"0")
    source = "def app(p): return requests.post(os.environ['OTHER'] + '/points', data='x' * 10**6 + 'a').text"
    assert app(source).outcomes == app(source, NONE).outcomes == ["correct"]
    assert sum(map(len, stored(project).values())) < 10_000
    assert errors(app(source.replace("'a'", "'b'"), NONE)) == ["cassette miss"]


def test_an_app_that_makes_no_visible_call_under_none_is_marked(app):
    app("app = with_urllib")
    unseen = [
        app(source, NONE).results[0].get("unseen", False) for source in ("app = with_urllib", "def app(p): return '0'")
    ]
    assert unseen == [False, True]
