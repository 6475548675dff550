"""Reaching a model: addresses, keys and headers, and what of them is matched and stored."""

import re
from pathlib import Path

import pytest

from pytest_cricket.core.errors import CaseError, UsageError
from pytest_cricket.models.providers import connection
from tests.support.provider import KEY, Raw

SECRET = "s3cr3t-0123456789"
PROJECT = "/v1/projects/my-project/locations/global"


@pytest.fixture
def table(ask, server, monkeypatch):
    def write(lines, path="/v1"):
        ask.configure(f'[tool.cricket.models.own]\nbase-url = "{server.url}{path}"\n{lines}')

    monkeypatch.setenv("GATE", SECRET)
    return write


@pytest.mark.parametrize(("provider", "path"), [("openai-chat", "/chat/completions"), ("anthropic", "/v1/messages")])
def test_an_address_keeps_its_query_and_a_key_may_go_in_any_header(ask, server, table, provider, path):
    table(
        f'provider = "{provider}"\nheaders = {{ api-key = "${{GATE}}", X-Team = "qa" }}', "/d/?api-version=2024-10-21"
    )
    ask("own")
    (seen,) = server.seen
    assert (seen.path, seen.headers["api-key"], seen.headers["x-team"]) == (
        f"/d{path}?api-version=2024-10-21",
        SECRET,
        "qa",
    )
    assert not {"authorization", "x-api-key"} & seen.headers.keys()


@pytest.mark.parametrize("provider", ["openai", "anthropic"])
def test_an_authorization_header_replaces_the_sdks_own(ask, server, table, provider):
    table(f'provider = "{provider}"\nheaders = {{ authorization = "Bearer ${{GATE}}" }}')
    ask("own")
    assert (server.seen[0].headers["authorization"], "x-api-key" in server.seen[0].headers) == (
        f"Bearer {SECRET}",
        False,
    )


def recipe(name):
    page = (Path(__file__).parents[2] / "docs/models.md").read_text()
    return re.search(rf"^\[tool.cricket.models.{name}\]\n(.+\n)+", page.replace("```", ""), re.MULTILINE)[0]


@pytest.mark.parametrize(
    ("name", "path", "model"),
    [
        ("azure", "/openai/v1/responses", "my-deployment"),
        ("bedrock", "/anthropic/v1/messages", "anthropic.claude-sonnet-5-5"),
        ("vertex", f"{PROJECT}/endpoints/openapi/chat/completions", "google/gemini-3.8-flash"),
        ("vertex-claude", f"{PROJECT}/publishers/anthropic/models/claude-sonnet-5-5:rawPredict", None),
        ("openrouter", "/api/v1/chat/completions", "openai/gpt-6.2-sol"),
        ("ollama", "/v1/chat/completions", "qwen3:8b"),
    ],
)
def test_the_manuals_lines_for_each_host(ask, server, monkeypatch, name, path, model):
    table = recipe(name)
    ask.configure(re.sub("https?://[^/]+", server.url, table))
    for variable in re.findall('key-env = "(.*)"', table):
        monkeypatch.setenv(variable, SECRET)
    server.reply = lambda seen: "Four."
    assert ask(name).text == "Four."
    (seen,) = server.seen
    assert (seen.path, seen.body.get("model"), SECRET in str(seen.headers)) == (path, model, name != "ollama")
    assert name != "vertex-claude" or seen.headers["authorization"] == f"Bearer {SECRET}"


def test_no_credential_in_the_environment_goes_to_another_host(ask, server, table, monkeypatch):
    for name in ("ANTHROPIC_AUTH_TOKEN", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"):
        monkeypatch.setenv(name, KEY)
    for provider in ("anthropic", "openai"):
        table(f'provider = "{provider}"\nkey-env = "GATE"')
        ask("own")
        assert (SECRET in str(server.seen[-1].headers), KEY in str(server.seen[-1].headers)) == (True, False)


def test_a_variable_in_the_address_is_never_stored_or_shown(ask, server, table):
    table("", "/${GATE}/v1")
    ask("own")
    assert (server.seen[0].path, SECRET in ask.stored[0]) == (f"/{SECRET}/v1/chat/completions", False)
    server.reply = lambda seen: Raw(404, f"Cannot POST {seen.path}".encode())
    with pytest.raises(UsageError, match="Cannot POST") as refused:
        ask("own", record="off")
    assert SECRET not in str(refused.value)


def test_a_headers_key_is_not_echoed(ask, server, table, monkeypatch):
    table('headers = { X-Gate = "${GATE}" }')
    server.reply = lambda seen: Raw(500, {"error": {"message": f"I got {seen.headers['x-gate']}"}})
    with pytest.raises(CaseError, match="I got") as failed:
        ask("own")
    monkeypatch.setenv("GATE", f"{SECRET}\nmore")
    with pytest.raises(UsageError, match="'X-Gate'") as refused:
        ask("own")
    assert SECRET not in f"{failed.value} {refused.value}"


@pytest.mark.parametrize(
    ("lines", "path"),
    [
        ('headers = {{ azureml-model-deployment = "{}" }}', "/v1"),
        ('headers = {{ X-Route = "${{MODEL_KEY}}" }}', "/v1"),
        ("", "/openai/deployments/{}"),
    ],
)
def test_whatever_chooses_the_model_is_matched(ask, server, table, monkeypatch, lines, path):
    for model in ("large", "small", "large"):
        monkeypatch.setenv("MODEL_KEY", model)
        table(lines.format(model), path.format(model))
        ask("own")
    assert len(server.seen) == 2


def test_a_new_key_replays_and_so_does_none(ask, server, table, monkeypatch):
    table('headers = { api-key = "${GATE}", X-Team = "${GATE}" }')
    ask("own")
    monkeypatch.setenv("GATE", "another-0123456789")
    ask("own")
    monkeypatch.delenv("GATE")
    assert (ask("own").text, len(server.seen)) == ('{"number": 5}', 1)


def test_reordered_properties_of_a_schema_are_another_request(ask, server, table):
    for properties in ("a = {}, b = {}", "b = {}, a = {}", "a = {}, b = {}", "b = {}, a = {}"):
        table(f"params = {{ response_format = {{ properties = {{ {properties} }} }} }}")
        ask("own")
    assert [list(seen.body["response_format"]["properties"]) for seen in server.seen] == [["a", "b"], ["b", "a"]]


def test_the_sdk_is_loaded_early_only_where_a_call_is_likely(ask, server, monkeypatch, forget_keys):
    def loads(record):
        loaded = []
        monkeypatch.setattr(connection.Connection, "warm_up", lambda _: loaded.append(True))
        with ask.catalog(record) as catalog:
            catalog.model("gpt-5").warm_up()
        return bool(loaded)

    assert (loads("missing"), loads("none")) == (True, False)
    ask("gpt-5")
    assert (loads("missing"), loads("all")) == (False, True)
    forget_keys()
    assert not loads("all")


@pytest.mark.parametrize(
    ("name", "host"), [("bedrock", "aws"), ("vertex", "google"), ("vertex-claude", "google"), ("openrouter", "openai")]
)
def test_the_manuals_hosts_have_a_price(ask, name, host):
    from genai_prices import Usage, calc_price

    ask.configure(recipe(name))
    with ask.catalog("none") as catalog:
        provider = catalog.provider(name)
    usage = Usage(input_tokens=1000, output_tokens=150)
    listed = calc_price(usage, provider.model.rpartition("/")[2], provider_id=host).total_price
    assert provider.price(1000) == pytest.approx(float(listed))
