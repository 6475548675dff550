"""What a request is matched on and stored as, checked without running pytest."""

import base64
import json
import os

import pytest

from pytest_cricket.replay.calls.matching import carried_variables, model_names, stored_request, stored_response
from pytest_cricket.replay.calls.request import AppRequest
from pytest_cricket.replay.storage.codec import Response
from pytest_cricket.replay.storage.credentials import HIDDEN
from pytest_cricket.replay.storage.secrets import MARK, Secrets, placeholder_key, placeholders, real_key

ONE, TWO = "first-value-0001", "other-value-0002"
FORM = {"Content-Type": "application/x-www-form-urlencoded"}
AWS = {"Authorization": "AWS4-HMAC-SHA256 Credential=id/20260101/us-east-1/s3/aws4_request, Signature=abcdef012345"}


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Start a run in which these are the only variables. It gives that run's secrets."""

    def start(**variables):
        for name in [name for name in os.environ if "KEY" in name or "TOKEN" in name or "URL" in name]:
            monkeypatch.delenv(name)
        for name, value in variables.items():
            monkeypatch.setenv(name, value)
        secrets = Secrets(tmp_path)
        secrets.read_environment()
        return secrets

    return start


def sent(path="/v1", body=None, headers=None, method="POST", host="host"):
    return AppRequest.of(method, f"https://{host}{path}", headers or {}, body)


def store(secrets, request, ignored=("stamp", "X-Build"), *, strictly=True):
    return stored_request(request, secrets, ignored, strictly=strictly)


def signed(**claims):
    parts = (json.dumps(part).encode() for part in ({"alg": "RS256"}, claims, ["signature", claims]))
    return ".".join(base64.urlsafe_b64encode(part).decode().rstrip("=") for part in parts)


MATCHED = {
    "method": lambda v: sent(method=v),
    "path": lambda v: sent(f"/{v}"),
    "query": lambda v: sent(f"/?q={v}"),
    "query field with no value": lambda v: sent(f"/?{v}="),
    "order of a repeated query field": lambda v: sent(f"/?q={v}&q={ONE if v == TWO else TWO}"),
    "query that is not UTF-8": lambda v: sent(f"/?q=%f{v[-1]}"),
    "text": lambda v: sent(body=v),
    "json": lambda v: sent(body={"q": v}),
    "json list": lambda v: sent(body=[v]),
    "form": lambda v: sent(body=f"q={v}", headers=FORM),
    "header": lambda v: sent(headers={"X-Tenant": v}),
    "model header that looks like noise": lambda v: sent(headers={"X-Agent-Model": v}),
    "schema order": lambda v: sent(body={"properties": {"b": 1, "a": 1} if v == ONE else {"a": 1, "b": 1}}),
    "assertion outside a grant": lambda v: sent(body={"assertion": v}),
    "sentence in an inner credential field": lambda v: sent(body={"in": {"authorization": f"ask {v} first"}}),
    "signed token in a prompt": lambda v: sent(body={"q": signed(sub="a", iat=v)}),
}
MATCHED_BUT_HIDDEN = {
    "key in a query": lambda v: sent(f"/?key={v}"),
    "token in a form": lambda v: sent(body=f"token={v}", headers=FORM),
    "token": lambda v: sent(body={"token": v}),
    "inner password": lambda v: sent(body={"in": {"password": v}}),
    "short inner password": lambda v: sent(body={"in": {"password": v[:5]}}),
}
NOT_MATCHED = {
    "login in the address": lambda v: sent(host=f"user:{v}@host"),
    "credential header": lambda v: sent(headers={"X-Api-Key": v}),
    "trace header": lambda v: sent(headers={"traceparent": v}),
    "uuid header": lambda v: sent(headers={"x": v[-1] * 32}),
    "ignored header": lambda v: sent(headers={"x-build": v}),
    "ignored query field": lambda v: sent(f"/?stamp={v}"),
    "ignored json field": lambda v: sent(body={"in": [{"stamp": v, "properties": {}}]}),
    "schema in an ignored field": lambda v: sent(body={"stamp": {"properties": {v: 1, "a": 1}}}),
    "order of a query": lambda v: sent("/?a=2&b=1" if v == ONE else "/?b=1&a=2"),
    "api_key in a query": lambda v: sent(f"/?api_key={v}"),
    "signature": lambda v: sent(f"/?X-Amz-Signature={v}&sig={v}"),
    "password": lambda v: sent(body={"Password": v}),
    "inner authorization": lambda v: sent(body={"in": {"authorization": f"Bearer {v}"}}),
    "assertion": lambda v: sent(body=f"grant_type=saml&assertion={v}", headers=FORM),
    "client_assertion": lambda v: sent(body=f"client_assertion={v}", headers=FORM),
    "subject_token": lambda v: sent(body={"subject_token": v}),
    "header's key in the path": lambda v: sent(f"/{v}/x", headers={"Authorization": f"Bearer {v}"}),
    "header's key in a field": lambda v: sent(f"/?token={v}", {"Auth": v}, {"Authorization": f"Bearer {v}"}),
}


@pytest.mark.parametrize("name", [*MATCHED, *MATCHED_BUT_HIDDEN, *NOT_MATCHED])
def test_a_change_makes_another_request_only_if_it_may_change_the_answer(run, name):
    request = (MATCHED | MATCHED_BUT_HIDDEN | NOT_MATCHED)[name]
    one, two = (store(run(), request(value)) for value in (ONE, TWO))
    assert (one.key == two.key) == (name in NOT_MATCHED)
    assert name in MATCHED or ONE[:5] not in repr(one)


def test_a_stored_request_stays_as_released_cassettes_have_it(run):
    headers = {"Content-Type": "application/json; charset=utf-8", "X-Tenant": "a"}
    stored = store(run(), sent("/v1?b=1&a=2", {"z": {"token": "the"}, "key": 1}, headers, host="me:pw@host:1"))
    assert (stored.method, stored.uri, stored.content_type) == ("POST", "https://host:1/v1?a=2&b=1", "application/json")
    assert (stored.body, stored.name) == (
        '{"key": 1, "z": {"token": "the"}}',
        "_app/post-v1-eb840f-93d23baa3c95e7e6.json",
    )
    bare = store(run(), sent(method="GET"))
    assert (bare.method, bare.uri, bare.body, bare.content_type) == ("GET", "https://host/v1", None, None)
    assert store(run(), sent(body="token=b c&a")).body == "token=b c&a"
    assert store(run(), sent(body={"in": {"jwt": "a"}})).body == json.dumps({"in": {"jwt": HIDDEN}})


@pytest.mark.parametrize(
    ("variable", "request_with", "matched"),
    [
        ("MY_API_KEY", lambda v: sent(f"/{v}", {"secret": v}, {"X-Route": v}), False),
        ("MY_API_KEY", lambda v: sent(f"/?token=x{v}"), False),
        ("MY_API_KEY", lambda v: sent(body={"prompt": f"Never say {v}"}), True),
        ("MY_API_KEY", lambda v: sent(f"/?q={v}"), True),
        ("INDEX_KEY", lambda v: sent(f"/{v}"), True),
        ("INDEX_KEY", lambda v: sent(f"/{v}", headers={"api-key": v}), False),
    ],
)
def test_a_variable_is_never_stored_and_is_matched_where_it_may_be_what_is_asked(run, variable, request_with, matched):
    one, two = (store(run(**{variable: value}), request_with(value)) for value in (ONE, TWO))
    assert (one.key != two.key, ONE in repr(one)) == (matched, False)


def test_a_service_is_matched_on_a_tokens_lasting_claims_and_on_no_header_but_those_of_aws(run):
    def key(token="", headers=None):
        return store(run(), sent(body={"proof": token}, headers=headers), strictly=False).key

    assert key(signed(sub="a", iat=1, exp=2)) == key(signed(sub="a", iat=3, exp=4)) != key(signed(sub="b", iat=1))
    assert key(headers={"Range": "1"}) == key(headers={"Range": "2"})
    assert key(headers={**AWS, "Range": "1"}) != key(headers={**AWS, "Range": "2"})


def test_a_requests_models_and_variables_are_found(run):
    headers = {"X-Model": "c", "X-Model-Token": "no", "api-key": "short", "X-Other": "in-a-header-1"}
    request = sent("/deployments/b%20b/x?k=a%2Fquery-1", {"model": "a", "q": f"{ONE} plain"}, headers)
    assert model_names(request) == ["a", "b b", "c"]
    secrets = run(A_KEY=ONE, B_KEY="short", C_KEY="a/query-1", D_KEY="in-a-header-1", E_KEY="plain", F_KEY=TWO)
    assert carried_variables(request, secrets) == ["A_KEY", "B_KEY", "C_KEY", "D_KEY"]
    assert carried_variables(sent(headers={"Authorization": placeholder_key("LOGIN")}), secrets) == ["LOGIN"]


def response(secrets, body, headers=None, *, from_model=False):
    content = body if isinstance(body, bytes) else json.dumps(body).encode()
    return stored_response(Response(body=content, headers=headers or {}), secrets, from_model=from_model)


@pytest.mark.parametrize(
    ("body", "headers"),
    [
        ({"access_token": f"Bearer {ONE}"}, {}),
        ({"password": ONE}, {}),
        ({"anything": signed(sub=ONE)}, {}),
        (f"access_token={ONE}&a=1".encode(), {}),
        (f"a=1&token={ONE}".encode(), {"content-type": [FORM["Content-Type"]]}),
        (b"\xff", {"location": [f"/next?token={ONE}"], "set-cookie": [ONE]}),
    ],
)
def test_what_a_service_hands_out_is_not_stored(run, body, headers):
    stored = repr(response(run(), body, headers))
    assert (HIDDEN in stored, ONE in stored, "eyJ" in stored) == (True, False, False)


def test_the_rest_of_a_response_is_kept(run):
    assert response(run(), f"access_token={ONE}&a=1".encode()).body == f"access_token={HIDDEN}&a=1".encode()
    assert response(run(A_KEY=ONE), [ONE]).body == json.dumps([ONE]).encode()  # It is hidden later, when written.
    assert response(run(), [signed(sub="a")]).body != response(run(), [signed(sub="b")]).body
    for body, from_model in [({"password": ONE}, True), ({"password": "Ask at the desk", "token": "the"}, False)]:
        secrets = run()
        assert json.loads(secrets.conceal(response(secrets, body, from_model=from_model).body.decode())) == body
    kept = response(run(A_KEY=ONE), b"\xff", {"etag": ["1"], "date": ["2"], "location": [f"/{ONE}"]})
    assert (kept.body, kept.headers["etag"], "date" in kept.headers, ONE in repr(kept)) == (
        b"\xff",
        ["1"],
        False,
        False,
    )


@pytest.mark.parametrize(("field", "matched"), [("access_token", False), ("password", True)])
def test_a_new_token_is_the_same_request_and_a_new_password_is_not(run, field, matched):
    def key(value):
        response(secrets := run(), {field: value})
        return store(secrets, sent(body={"q": value})).key

    assert (key(ONE) != key(TWO)) == matched


def test_credentials_that_pass_through_are_hidden_from_then_on(run):
    secrets = run()
    store(secrets, sent(body={"authorization": "Token for sent-value"}))
    response(secrets, {"access_token": "model-value"}, from_model=True)
    response(secrets, {"token": "sixteen-chars-01", "secret": "fifteen-chars-1", "password": "long-but-with-no-digit"})
    assert secrets.scrub("sent-value model-value sixteen-chars-01") == " ".join([HIDDEN] * 3)
    assert HIDDEN not in secrets.scrub("fifteen-chars-1 long-but-with-no-digit")


def test_a_secret_is_concealed_in_each_encoding_and_revealed_only_where_it_is_known(run):
    value, text = 'a/b"c-0001', 'a/b"c-0001 a%2Fb%22c-0001 a/b\\"c-0001 a/b"c-0001-longer'
    secrets = run(A_KEY=value, B_KEY=f"{value}-longer")
    stored = secrets.conceal(text)
    assert (MARK.sub("", stored), len(set(stored.split()))) == ("   ", 4)
    assert (secrets.reveal(stored.encode()), secrets.scrub(stored)) == (text.encode(), " ".join([HIDDEN] * 4))
    assert run().reveal(stored.encode()) == stored.encode()
    assert run(A_KEY=ONE).conceal(ONE) == "cricket-hidden-secret-feff6701"


def test_a_signed_token_is_hidden_by_its_shape_and_put_back_from_the_request(run):
    text = f"line\\n{signed(sub='a')}"
    stored = run().conceal(text)
    assert (MARK.sub("", stored), run().scrub(text)) == ("line\\n", f"line\\n{HIDDEN}")
    assert run().reveal(stored.encode(), text) == text.encode()


def test_every_source_of_secrets_is_scrubbed_even_after_its_variable_changes(run, monkeypatch):
    secrets = run(A_KEY=" eight-01 ", MODEL_KEY="model-name-1", DATABASE_URL="db://me:pass-word-1@host", OURS=TWO)
    secrets.declare(["OURS"])
    assert secrets.scrub(TWO) == HIDDEN
    secrets.make_public("model-name-1")
    secrets.learn("learned-1", None)
    secrets.learn("learned-2")
    secrets.make_public("learned-1")
    monkeypatch.delenv("A_KEY")
    monkeypatch.setenv("LATE_KEY", ONE)
    monkeypatch.setenv("ANOTHER_KEY", "")
    assert {secrets.scrub(each) for each in ("eight-01", "pass-word-1", "learned-1", "learned-2", ONE)} == {HIDDEN}
    assert (secrets.scrub("model-name-1"), "MODEL_KEY" in secrets.keys) == ("model-name-1", False)


def test_a_placeholder_stands_for_the_value_that_was_recorded(run, tmp_path):
    secrets = run(CANARY_KEY=ONE, OTHER_KEY=TWO)
    recorded = secrets.conceal(f"Never say {ONE}")
    secrets.remember(["CANARY_KEY", "OTHER_KEY", "HOME"], recorded)
    secrets.remember(["CANARY_KEY"], "A later request.")
    assert sorted(path.name for path in tmp_path.rglob("*") if path.is_file()) == ["CANARY_KEY", "OTHER_KEY"]
    assert placeholders(tmp_path, []) == {}
    run().remember(["UNSET"], recorded)
    assert real_key("CANARY_KEY") is None
    stand_ins = placeholders(tmp_path, ["DECLARED"])
    assert stand_ins.keys() == {"CANARY_KEY", "OTHER_KEY", "DECLARED"}
    replay = run(**stand_ins)
    assert (replay.conceal(f"Never say {stand_ins['CANARY_KEY']}"), real_key("CANARY_KEY")) == (recorded, None)
    assert (replay.conceal(stand_ins["OTHER_KEY"]), replay.real_marks() & set(recorded.split())) == (HIDDEN, set())

    rotated = run(CANARY_KEY=TWO)
    rotated.remember(["CANARY_KEY"], mark := rotated.conceal(TWO))
    assert run(**stand_ins).conceal(stand_ins["CANARY_KEY"]) == mark


def test_the_variables_of_aws_get_placeholders_as_a_set(run, tmp_path):
    used = ["AWS_ACCESS_KEY_ID", "AWS_SESSION_TOKEN"]
    run()
    assert placeholders(tmp_path, used).keys() == {*used, "AWS_SECRET_ACCESS_KEY"}
    run(AWS_ACCESS_KEY_ID=ONE)
    assert placeholders(tmp_path, used) == {}


def test_a_replay_needs_the_variables_in_a_response_unless_a_key_was_only_echoed(run):
    secrets = run(SORT_KEY=ONE, API_KEY=TWO, UNUSED_KEY="unused-value-3")
    secrets.learn(TWO)
    sort, key = marks = secrets.conceal(f"{ONE} {TWO}").split()
    assert secrets.hidden_variables(f"{sort} {key}", "") == {sort: "SORT_KEY"}
    assert secrets.hidden_variables(key, key) == {key: "API_KEY"}
    assert secrets.real_marks() >= set(marks)


@pytest.mark.parametrize(
    "name", ["X-Api-Key", "id_token", "JWT", "Authorization", "client_assertion", "app_secret", "private_key"]
)
def test_a_credential_is_scrubbed_by_its_name(run, name):
    for text in (f"/path?a=1&{name}={ONE}", json.dumps({name: ONE}), repr([(name, f"Bearer {ONE}")])):
        assert run().scrub(text) == text.replace(ONE, HIDDEN)


@pytest.mark.parametrize("name", ["password", "passwd", "secret", "token", "key", "sig", "X-Amz-Signature"])
def test_a_field_that_may_be_a_credential_is_scrubbed_from_an_address(run, name):
    assert run().scrub(f"/path?{name}={ONE}") == f"/path?{name}={HIDDEN}"


@pytest.mark.parametrize("prefix", ["sk-", "ghp_", "AIza"])
def test_a_providers_key_is_scrubbed_by_its_shape(run, prefix):
    assert run().scrub(f"Use {prefix}{'A1' * 12}.") == f"Use {HIDDEN}."
