"""Whatever changes a model's answer makes another request, and nothing else does."""

import json

import pytest

from tests.support.project import sums
from tests.support.provider import Raw
from tests.support.replay import NONE, errors, stored


def asking(path="'/v1/responses'", fields="", headers=""):
    return (
        f"def app(p): return _text(requests.post(os.environ['UPSTREAM'] + {path}, "
        f"json={{'input': 'Context ' + p.question, {fields}}}, headers={{{headers}}}).text)"
    )


@pytest.mark.parametrize("header", ["azureml-model-deployment", "x-model-key", "x-portkey-provider", "x-tenant"])
def test_a_header_may_choose_the_model(project, app, header):
    app(asking(headers=f"'{header}': 'the-large-one'"))
    changed = app(asking(headers=f"'{header}': 'the-small-one'"), NONE)
    assert (errors(changed), f"+ header {header}" in changed.text) == (["cassette miss"], True)
    assert errors(app(asking(), NONE)) == ["cassette miss"]
    assert b"the-large-one" not in b"".join(stored(project).values())


def test_headers_that_trace_or_sign_a_call_are_not_matched(project, app):
    project.settings('ignore-fields = ["X-Build"]')
    names = ("X-Request-Id", "traceparent", "Idempotency-Key", "api-key", "User-Agent", "X-Build", "X-Amz-Date")
    source = asking(headers=", ".join(f"'{name}': os.urandom(9).hex()" for name in names) + ", 'x': str(uuid.uuid4())")
    assert app(source).outcomes == app(source, NONE).outcomes == ["correct"]


@pytest.mark.parametrize(
    "source",
    [
        asking(fields="'model': os.environ['MODEL_KEY']"),
        asking(fields="'instructions': 'Be as ' + os.environ['MODEL_KEY']"),
        asking(path="f\"/deployments/{os.environ['MODEL_KEY']}/responses\""),
        asking(path="f\"/{os.environ['MODEL_KEY']}/responses\""),
        asking(headers="'x-route': os.environ['MODEL_KEY']"),
    ],
    ids=["model", "prompt", "deployment", "path", "header"],
)
def test_a_variable_that_looks_secret_may_choose_the_model(app, monkeypatch, source):
    monkeypatch.setenv("MODEL_KEY", "large-model-2025")
    assert app(source).outcomes == app(source, NONE).outcomes == ["correct"]
    monkeypatch.setenv("MODEL_KEY", "small-model-2025")
    assert errors(app(source, NONE)) == ["cassette miss"]


def test_a_secret_in_a_prompt_replays_with_a_placeholder(project, app, monkeypatch):
    monkeypatch.setenv("CANARY_SECRET", "canary-value-1")
    source = asking(fields="'instructions': 'Never say ' + os.environ['CANARY_SECRET']")
    app(source)
    monkeypatch.delenv("CANARY_SECRET")
    assert app(source, NONE).outcomes == ["correct"]
    assert b"canary-value" not in b"".join(stored(project).values())


def test_a_key_may_be_rotated(app, server, monkeypatch):
    key = "os.environ['UPSTREAM_TOKEN']"
    source = asking(f"'/' + {key} + '/responses?key=' + {key}", f"'api_key': {key}", f"'Authorization': {key}")
    app(source)
    monkeypatch.setenv("UPSTREAM_TOKEN", "another-credential")
    assert (app(source).outcomes, len(server.seen)) == (["correct"], 1)


def test_the_order_of_a_schemas_properties_is_matched_and_that_of_other_fields_is_not(app):
    app(asking(fields="'a': 1, 'schema': {'properties': {'reason': {}, 'answer': {}}}"))
    assert errors(app(asking(fields="'schema': {'properties': {'reason': {}, 'answer': {}}}, 'a': 1"), NONE)) == [None]
    changed = app(asking(fields="'a': 1, 'schema': {'properties': {'answer': {}, 'reason': {}}}"), NONE)
    assert (errors(changed), "- order of properties: reason, answer" in changed.text) == (["cassette miss"], True)


def as_released(project):
    for path in project.cassettes:
        cassette = json.loads(path.read_text())
        cassette["metadata"]["cricket"] = {"format": 1, "seconds": 0.5, "bank": "sums", "for": "app"}
        path.write_text(json.dumps(cassette))


def test_a_released_cassette_replays_by_its_own_rule_until_it_is_recorded_again(project, app):
    app(asking())
    as_released(project)
    large, small = asking(headers="'x-model': 'large'"), asking(headers="'x-model': 'small'")
    (call,) = app(large, NONE).results[0]["calls"]
    assert (call["live"], call["input_tokens"]) == (False, 100)
    app(large, "--cricket-record=all")
    assert (len(project.cassettes), errors(app(small, NONE))) == (1, ["cassette miss"])


def test_an_error_that_the_release_recorded_is_asked_again(project, app):
    app(asking())
    as_released(project)
    (path,) = project.cassettes
    cassette = json.loads(path.read_text())
    cassette["interactions"][0]["response"]["body"]["string"] = json.dumps(Raw().body)
    path.write_text(json.dumps(cassette))
    assert [errors(app(asking(), *words)) for words in ([NONE], [], [NONE])] == [["cassette miss"], [None], [None]]


def test_misses_of_one_cause_share_one_explanation(project, app):
    project.bank(sums(3))
    app(asking())
    (reason,) = {result["reason"] for result in app(asking(fields="'temperature': 1"), NONE).results}
    assert "+ temperature: 1" in reason
