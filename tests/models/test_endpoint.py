"""An app behind an HTTP endpoint."""

import json
from urllib.parse import parse_qs, urlsplit

import pytest

from tests.support.project import sums
from tests.support.provider import KEY, Raw, busy

ANSWER = {"data": {"text": "It is 0.", "hits": [{"doc": "pages/9"}, {"doc": "pages/0"}]}}
SETTINGS = """
model = "bot"
judge = "rules"
{top}
[tool.cricket.models.bot]
url = "{url}/ask"
headers = {{ Authorization = "Bearer ${{BOT_TOKEN}}" }}
request = {{ messages = [{{ content = "Q: {{question}}" }}], top_k = 3 }}
answer = "data.text"
sources = "data.hits[*].doc"
{more}
"""


@pytest.fixture
def configure(project, server, monkeypatch):
    def write(top="", more=""):
        project.settings(SETTINGS.format(url=server.url, top=top, more=more))

    monkeypatch.setenv("BOT_TOKEN", KEY)
    server.reply = lambda seen: Raw(body=ANSWER)
    project.bank(sums(1))
    write()
    return write


def test_it_fills_the_template_and_finds_the_answer_and_sources(project, server, configure):
    question = 'Is "${BOT_TOKEN}" {text}\n a secret?'
    project.bank(sums(1, question=question))
    (result,) = project.run("--cricket").results
    assert server.seen[0].body == {"messages": [{"content": f"Q: {question}"}], "top_k": 3}
    assert server.seen[0].headers["authorization"] == f"Bearer {KEY}"
    assert (result["context"], result["outcome"], result["rank"]) == ("app", "correct", 2)


def test_it_is_never_replayed_by_default(project, server, configure):
    project.run("--cricket")
    server.reply = lambda seen: Raw(body={"data": {"text": "It is 5.", "hits": []}})
    assert (project.run("--cricket").outcomes, project.cassettes) == (["wrong"], [])


def test_under_none_it_needs_an_exemption(project, server, configure):
    refused = project.run("--cricket", "--cricket-record=none")
    assert (refused.code, server.seen) == (4, [])
    assert 'live-hosts = ["127.0.0.1"]' in refused.text
    configure(top='live-hosts = ["127.0.0.1"]')
    assert project.run("--cricket", "--cricket-record=none").outcomes == ["correct"]


def test_it_can_be_replayed_on_request(project, server, configure, monkeypatch):
    configure(more="replay = true")
    project.run("--cricket")
    monkeypatch.delenv("BOT_TOKEN")
    assert (project.run("--cricket", "--cricket-record=none").outcomes, len(server.seen)) == (["correct"], 1)
    assert KEY not in project.cassettes[0].read_text()


def test_a_get_request_and_a_plain_text_answer(project, server):
    project.bank(sums(1, question="0 & 0 = ?#"))
    project.settings(
        f'judge = "rules"\n[tool.cricket.models.bot]\nurl = "{server.url}/?q={{question}}"\nmethod = "GET"'
    )
    server.reply = lambda seen: Raw(body=b"Zero.", headers={"Content-Type": "text/plain"})
    assert project.run("--cricket-model=bot").outcomes == ["correct"]
    assert parse_qs(urlsplit(server.seen[0].path).query) == {"q": ["0 & 0 = ?#"]}


@pytest.mark.parametrize(
    ("response", "error"),
    [
        (Raw(500), "HTTP 500"),
        (Raw(302, headers={"Location": "/login"}), "HTTP 302"),
        (Raw(body={"answer": "0"}), "unreadable response"),
        (Raw(body={"data": {"text": None, "hits": []}}), "unreadable response"),
        (Raw(body=b"<html>0</html>", headers={"Content-Type": "text/html"}), "unreadable response"),
        (Raw(fault="drop"), "connection lost"),
    ],
)
def test_its_failure_is_an_error_and_is_not_retried(project, server, configure, response, error):
    server.reply = lambda seen: response
    ran = project.run("--cricket")
    assert (ran.code, ran.results[0]["error"], len(server.seen)) == (1, error, 1)


def test_a_busy_endpoint_is_retried(project, server, configure):
    server.reply = lambda seen: Raw(body=ANSWER) if seen.repeat else busy(503)
    assert project.run("--cricket").outcomes == ["correct"]


def test_a_missing_variable_or_a_mistyped_field_is_found_before_any_call(project, server, configure, monkeypatch):
    monkeypatch.delenv("BOT_TOKEN")
    assert "needs BOT_TOKEN, which is not set" in project.run("--cricket").text
    project.settings(f'[tool.cricket.models.bot]\nurl = "{server.url}"\nrequest = {{ q = "{{questoin}}" }}')
    assert "Did you mean 'question'?" in project.run("--cricket-model=bot").text
    assert not server.seen


def test_only_secret_variables_are_hidden_in_an_answer(project, server, configure, monkeypatch):
    monkeypatch.setenv("TENANT", "acme-corp-7")
    project.write("pyproject.toml", (project.path / "pyproject.toml").read_text().replace("/ask", "/${TENANT}"))
    server.reply = lambda seen: Raw(body={"data": {"text": f"acme-corp-7 {KEY}", "hits": []}})
    assert project.run("--cricket").results[0]["reply"] == "acme-corp-7 cricket-hidden-secret"


def test_the_tokens_that_it_states_can_be_gated(project, server, configure):
    def run(tokens, *options):
        server.reply = lambda seen: Raw(body={**ANSWER, "usage": {"input_tokens": 10, "output_tokens": tokens}})
        return project.run("--cricket", *options)

    project.write("base.json", json.dumps(run(10).report))
    ran = run(500, "--cricket-baseline=base.json", "--cricket-max-cost-increase=50%")
    assert (ran.code, ran.gates["max-cost-increase", "app"]) == (1, "failed")


def test_a_history_that_is_not_sent_is_said(project, configure):
    project.bank(sums(1, history=[{"role": "user", "content": "Hello"}]))
    assert "bot is not sent the `history` of 1 question" in project.run("--cricket").text
