"""An app's credentials reach no cassette and no report."""

import re

import pytest

from pytest_cricket.replay.storage.cassettes import HIDDEN_VALUE
from tests.support.provider import KEY, Raw, wire_body
from tests.support.replay import NONE, errors, stored


def test_a_field_named_key_still_tells_requests_apart(project, app, server):
    server.reply = lambda seen: Raw(body=str(len(seen.path)))
    source = "def app(p): return requests.get(os.environ['UPSTREAM'] + '/?key=typed-value').text"
    app(source)
    assert "typed-value" not in project.cassettes[0].read_text()
    assert app(source.replace("typed-value", "another"), NONE).results[0]["error"] == "cassette miss"


@pytest.mark.parametrize("field", ["token", "jwt", "secret_key"])
def test_a_credential_that_a_server_issues_is_not_stored_and_replays(project, app, server, field):
    issued = "issued-1234-for-this-test"
    server.reply = lambda seen: Raw(body={field: issued} if seen.path == "/login" else {"token": "0"})
    source = (
        "def app(p):\n"
        f"    issued = requests.post(os.environ['UPSTREAM'] + '/login').json()['{field}']\n"
        "    return requests.get(os.environ['UPSTREAM'], params={'token': issued}).json()['token']"
    )
    assert app(source).outcomes == app(source, NONE).outcomes == ["correct"]
    assert not [path for path in project.cassettes if issued in path.read_text()]


def test_a_password_that_is_a_plain_word_does_not_rewrite_replies(app, server, monkeypatch):
    monkeypatch.setenv("DATABASE_PASSWORD", "postgres")
    server.reply = lambda seen: "Use postgres."
    assert app("app = with_urllib").replies == app("app = with_urllib", NONE).replies == ["Use postgres."]


@pytest.mark.parametrize("indent", ["", "def app(p): "])
def test_a_traceback_holds_no_key(app, indent):
    ran = app(indent + "raise ValueError('refused ' + os.environ['UPSTREAM_TOKEN'])")
    assert "refused cricket-hidden-secret" in ran.text
    assert KEY not in f"{ran.output}{ran.report}"


def test_secrets_in_urls_bodies_and_responses_are_not_stored(project, app, server, monkeypatch):
    server.reply = lambda seen: Raw(body={**wire_body("/responses", "0"), "echo": KEY, "access_token": "issued-value"})
    source = (
        "key = os.environ['UPSTREAM_TOKEN']\n"
        "def app(p): return _text(requests.post(f\"{os.environ['UPSTREAM']}/{key}/responses?api_key=typed-value\", "
        "json={'auth': key, 'password': 'typed-value'}).text)"
    )
    app(source)
    kept = "".join(f"{path} {path.read_text()}" for path in project.cassettes)
    assert not [secret for secret in (KEY, "typed-value", "issued-value") if secret in kept]
    monkeypatch.delenv("UPSTREAM_TOKEN")
    assert app(source, NONE).outcomes == ["correct"]


def everything(project, ran):
    return f"{stored(project)} {ran.output} {ran.report}"


def test_the_values_of_variables_and_fields_that_hold_secrets_are_not_stored(project, app, server, monkeypatch):
    variables = {
        "OPENAI_API_KEY_2": "second-NOT-STORED",
        "GITHUB_PAT": "personal-NOT-STORED",
        "DATABASE_URL": "postgresql://app:pw-NOT-STORED@db/app",
        "SLACK_WEBHOOK_URL": f"{server.url}/services/T0/NOT-STORED",
    }
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    names = ("secret_key", "token", "authorization", "subscription-key")
    issued = {name: f"issued-NOT-STORED-{name}" for name in names}
    server.reply = lambda seen: Raw(body={"echo": seen.raw.decode(), **issued})
    source = (
        f"fields = {{name: 'typed-NOT-STORED' for name in {names}}}\n"
        "def app(p):\n"
        f"    note = ' '.join(os.environ[name] for name in {list(variables)})\n"
        "    requests.post(os.environ['SLACK_WEBHOOK_URL'], params=fields, "
        "json={'note': note, 'in': fields, **fields})\n"
        "    return '0'"
    )
    ran = app(source)
    assert (ran.outcomes, len(project.cassettes)) == (["correct"], 1)
    assert "NOT-STORED" not in everything(project, ran).upper()
    assert app(source, NONE).outcomes == ["correct"]


@pytest.mark.parametrize(
    "body",
    [
        "sent = requests.get(os.environ['UPSTREAM'], headers={'X-Api-Key': 'typed-' + 'NOT-SHOWN'}).request\n"
        "    raise ValueError('refused ' + sent.headers['X-Api-Key'])",
        "raise OSError('cannot reach http://user:NOT-' + 'SHOWN@db.invalid/app')",
        "return 'The key is ' + os.environ['OTHER_API_KEY']",
        "return 'The key is sk-proj-NOT-SHOWN' + '0123456789abcdefgh'",
    ],
    ids=["header", "address", "reply", "reply with an unknown key"],
)
def test_a_key_reaches_no_report(project, app, server, monkeypatch, body):
    monkeypatch.setenv("OTHER_API_KEY", "other-NOT-SHOWN")
    server.reply = lambda seen: Raw(body={})
    ran = app(f"def app(p):\n    {body}", "--cricket-markdown=comment.md")
    shown = everything(project, ran) + (project.path / "comment.md").read_text()
    assert ("cricket-hidden-secret" in shown, "NOT-SHOWN" in shown) == (True, False)


READS_A_RECORD = (
    "from dataclasses import replace\n"
    "def app(p):\n"
    "    record = requests.get(os.environ['UPSTREAM'] + '/records/wifi').json()\n"
    "    return with_requests(replace(p, question=f\"{record['password']} {p.question}\"))"
)


@pytest.mark.parametrize("password", ["Sunshine-2024", "guest", "Ask at the desk."])
def test_a_field_named_password_neither_spoils_a_replay_nor_hides_a_change(app, server, password):
    record = {"password": password}
    server.reply = lambda seen: Raw(body=record) if "records" in seen.path else seen.prompt
    live = app(READS_A_RECORD)
    replayed = app(READS_A_RECORD, NONE)
    assert (errors(replayed), replayed.replies) == ([None], live.replies)
    record["password"] = password + "-new"
    assert [call["live"] for call in app(READS_A_RECORD).results[0]["calls"]] == [True, True]


def test_a_password_in_a_response_is_not_stored(project, app, server):
    server.reply = lambda seen: Raw(body={"password": "Sunshine-2024"}) if "records" in seen.path else "0"
    assert "Sunshine" not in everything(project, app(READS_A_RECORD))


def test_an_answer_that_quotes_a_hidden_field_is_not_graded(app, server):
    server.reply = lambda seen: Raw(body={"password": "Sunshine-2024"})
    source = "def app(p): return requests.get(os.environ['UPSTREAM'] + '/records/wifi').json()['password']"
    assert [errors(app(source, *words)) for words in ([], [NONE])] == [[None], [HIDDEN_VALUE]]


@pytest.mark.parametrize("model", ["app:own:app", "gpt-5"])
def test_a_reply_that_holds_a_variables_value_is_an_error_where_that_is_unknown(
    project, app, server, monkeypatch, model
):
    project.bank([{"question": "Which field sorts?", "answer": "created_at", "context": "None."}])
    project.write("own.py", "from clients import with_urllib as app")
    server.reply = lambda seen: '{"answer": "created_at"}' if model == "gpt-5" else "created_at"
    words = [f"--cricket-model={model}", "--cricket-judge=rules", *["--cricket-context=bank"] * (model == "gpt-5")]
    monkeypatch.setenv("SORT_KEY", "created_at")
    assert project.run(*words).outcomes == project.run(*words, NONE).outcomes == ["correct"]
    monkeypatch.delenv("SORT_KEY")
    elsewhere = project.run(*words, NONE)
    assert (errors(elsewhere), "the value of SORT_KEY" in elsewhere.text) == ([HIDDEN_VALUE], True)


def test_a_replay_gives_the_app_a_secret_that_it_knows(project, app, server):
    server.reply = lambda seen: KEY
    source = "def app(p): return str(int(with_urllib(p) != os.environ['UPSTREAM_TOKEN']))"
    assert app(source).outcomes == app(source, NONE).outcomes == ["correct"]
    assert KEY.encode() not in b"".join(stored(project).values())


@pytest.mark.parametrize(
    ("event", "read"),
    [
        ('data: {{"id": "a", "choices": [{{"delta": {{"content": "{}"}}}}]}}\n\n', 'content": "(.*?)"'),
        ('{{"message":{{"role":"assistant","content":"{}"}}}}\n', 'content":"(.*?)"'),
        ("data: {}\r\n\r\n", "data: (.*)\r"),
        ('0:"{}"\n', '0:"(.*)"'),
    ],
    ids=["events", "lines of JSON", "plain events", "Vercel"],
)
def test_a_secret_that_a_stream_sends_in_pieces_is_not_stored(project, app, server, monkeypatch, event, read):
    pieces = ["Use NOT", "-STO", "RED", "-1 or NOT-S", "TORED-1", " now."]
    body = "".join(map(event.format, pieces)).encode()
    server.reply = lambda seen: Raw(body=body, headers={"Content-Type": "text/event-stream"})
    source = (
        "import re\n"
        "def app(p):\n"
        "    stream = requests.post(os.environ['UPSTREAM'] + '/v1/chat/completions', json={}).text\n"
        f"    return ''.join(re.findall({read!r}, stream))[::-1]"
    )
    monkeypatch.setenv("DOOR_KEY", "NOT-STORED-1")
    assert app(source).replies == app(source, NONE).replies == ["".join(pieces)[::-1]]
    before = stored(project)
    assert not re.search("NOT|STO|RED", project.cassettes[0].read_text())
    app(source, "--cricket-record=all")
    assert stored(project) == before
    monkeypatch.delenv("DOOR_KEY")
    assert errors(app(source, NONE)) == [HIDDEN_VALUE]


@pytest.mark.parametrize(
    ("body", "error"),
    [
        ({"text": "nothing to hide"}, None),
        ({"access_token": "issued-1234-for-this-test"}, "a secret cannot be hidden"),
        ({"text": f"Your key is {KEY}."}, "a secret cannot be hidden"),
    ],
)
def test_a_body_that_the_app_decompresses_is_not_stored_with_a_secret_in_it(project, app, server, body, error):
    server.reply = lambda seen: Raw(body=body)
    source = (
        "import gzip, urllib.request as web\n"
        "def app(p):\n"
        "    asked = web.Request(os.environ['UPSTREAM'], headers={'Accept-Encoding': 'gzip'})\n"
        "    return str(len(gzip.decompress(web.urlopen(asked).read())))"
    )
    assert (errors(app(source)), len(project.cassettes)) == ([error], error is None)
