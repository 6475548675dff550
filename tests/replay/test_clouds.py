"""Apps on Bedrock and Vertex, through the real SDKs and a loopback server."""

import base64
import json
import os
import socket
import struct
import zlib
from urllib.parse import parse_qs

import pytest

from tests.support.project import sums
from tests.support.provider import Raw, wire_body
from tests.support.replay import NONE, errors, stored

pytest.importorskip("boto3")
pytest.importorskip("google.auth")

MODEL = "anthropic.claude-sonnet-4-5-20250929-v1:0"
KEYS = {"AWS_ACCESS_KEY_ID": "AKIANOTSTORED0000001", "AWS_SECRET_ACCESS_KEY": "secret-NOTSTORED-1"}
BEDROCK = f"""
import json, anthropic, boto3, botocore.config
def client(service="bedrock-runtime"):
    once = botocore.config.Config(retries={{"total_max_attempts": 1}})
    return boto3.Session().client(service, endpoint_url=os.environ["UPSTREAM"], config=once)
bedrock = client()
# The SDK keeps its credentials for each region as long as the process lives, and these runs share a process.
def claude(region=uuid.uuid4().hex): return anthropic.AnthropicBedrock(aws_region=region)
def turn(p): return dict(modelId="{MODEL}", messages=[{{"role": "user", "content": [{{"text": p.question}}]}}])
def body(p): return dict(modelId="{MODEL}", body=json.dumps({{"prompt": p.question}}))
def message(p): return dict(model="{MODEL}", max_tokens=9, messages=[{{"role": "user", "content": p.question}}])
def converse(p): return bedrock.converse(**turn(p))["output"]["message"]["content"][0]["text"]
def converse_stream(p): return [*bedrock.converse_stream(**turn(p))["stream"]][0]["contentBlockDelta"]["delta"]["text"]
def invoke(p): return json.load(bedrock.invoke_model(**body(p))["body"])["content"][1]["text"]
def invoke_stream(p):
    events = [*bedrock.invoke_model_with_response_stream(**body(p))["body"]]
    return json.loads(events[1]["chunk"]["bytes"])["delta"]["text"]
def sdk(p): return claude().messages.create(**message(p)).content[1].text
def sdk_stream(p): return [*claude().messages.create(**message(p), stream=True)][1].delta.text
"""
EVERY_WAY = (
    "ways = converse, converse_stream, invoke, invoke_stream, sdk, sdk_stream\n"
    "def app(p): return str(sum(int(way(p)) for way in ways))"
)
SWALLOWS = "def app(p):\n    try: return {}(p)\n    except Exception: return 'I do not know.'"


def frame(name, payload, kind="event"):
    fields = {":message-type": kind, f":{kind}-type": name, ":content-type": "application/json"}
    headers = b"".join(
        bytes([len(field)]) + field.encode() + struct.pack(">BH", 7, len(value)) + value.encode()
        for field, value in fields.items()
    )
    content = json.dumps(payload).encode()
    lengths = struct.pack(">II", 16 + len(headers) + len(content), len(headers))
    message = lengths + struct.pack(">I", zlib.crc32(lengths)) + headers + content
    return message + struct.pack(">I", zlib.crc32(message))


def stream(*frames):
    return Raw(body=iter(frames), headers={"Content-Type": "application/vnd.amazon.eventstream"})


TEXT = frame("contentBlockDelta", {"delta": {"text": "0"}, "contentBlockIndex": 0})


def bedrock(seen):
    usage = {"inputTokens": 100, "outputTokens": 10, "totalTokens": 110}
    if seen.path.endswith("/converse"):
        return Raw(body={"output": {"message": {"content": [{"text": "0"}]}}, "stopReason": "end_turn", "usage": usage})
    if seen.path.endswith("/converse-stream"):
        return stream(TEXT, frame("metadata", {"usage": usage}))
    if seen.path.endswith("/invoke"):
        counts = {"X-Amzn-Bedrock-Input-Token-Count": 100, "X-Amzn-Bedrock-Output-Token-Count": 10}
        return Raw(body={"content": wire_body("/messages", "0")["content"]}, headers=counts)
    events = [
        {"type": "message_start", "message": {"usage": {"input_tokens": 100, "output_tokens": 1}}},
        {"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": "0"}},
        {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": {"output_tokens": 10}},
    ]
    return stream(*(frame("chunk", {"bytes": base64.b64encode(json.dumps(each).encode()).decode()}) for each in events))


@pytest.fixture(autouse=True)
def _only_loopback(monkeypatch, project, server):
    """No library may look for a developer's own login, or try a metadata service."""
    for name in [name for name in os.environ if name.startswith(("AWS_", "GOOGLE_", "GCE_"))]:
        monkeypatch.delenv(name)
    loopback = server.url.removeprefix("http://")
    environment = {
        "AWS_EC2_METADATA_DISABLED": "true",
        "NO_GCE_CHECK": "true",
        **dict.fromkeys(["GCE_METADATA_HOST", "GCE_METADATA_IP"], loopback),
        **dict.fromkeys(["ANTHROPIC_BEDROCK_BASE_URL", "ANTHROPIC_VERTEX_BASE_URL"], server.url),
        "AWS_DEFAULT_REGION": "us-east-1",
        "CLOUD_ML_REGION": "us-east5",
        "AWS_SHARED_CREDENTIALS_FILE": project.path / "profile",
        "AWS_CONFIG_FILE": project.path / "no-config",
        "CLOUDSDK_CONFIG": project.path / "no-gcloud",
    }
    for name, value in environment.items():
        monkeypatch.setenv(name, str(value))
    real = socket.getaddrinfo

    def lookup(host, *arguments, **options):
        assert host == "127.0.0.1"
        return real(host, *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", lookup)
    server.reply = bedrock


def with_profile(project, key="AKIANOTSTORED0000002"):
    return project.write("profile", f"[default]\naws_access_key_id={key}\naws_secret_access_key=NOTSTORED-2")


def with_variables(monkeypatch):
    for name, value in KEYS.items():
        monkeypatch.setenv(name, value)


def tokens(ran):
    return [(call["input_tokens"], call["output_tokens"]) for call in ran.results[0]["calls"]]


@pytest.mark.parametrize("login", ["variables", "profile"])
def test_bedrock_replays_with_no_keys_and_reports_tokens(project, app, server, monkeypatch, login):
    with monkeypatch.context() as logged_in:
        with_variables(logged_in) if login == "variables" else with_profile(project)
        live = app(BEDROCK + EVERY_WAY)
    (project.path / "profile").unlink(missing_ok=True)
    replayed = app(BEDROCK + EVERY_WAY, NONE)
    assert live.outcomes == replayed.outcomes == ["correct"], replayed.text
    assert tokens(live) == tokens(replayed) == [(100, 10)] * 6
    assert (len(server.seen), "NOTSTORED" in str(stored(project))) == (6, False)


@pytest.mark.parametrize(
    ("pieces", "error"), [(["NOT-STORED-1"], None), (["NOT-", "STORED-1"], "a secret cannot be hidden")]
)
def test_a_binary_stream_is_not_stored_with_a_secret_in_it(project, app, server, monkeypatch, pieces, error):
    with_variables(monkeypatch)
    monkeypatch.setenv("DOOR_KEY", "NOT-STORED-1")
    frames = [frame("contentBlockDelta", {"delta": {"text": piece}, "contentBlockIndex": 0}) for piece in pieces]
    server.reply = lambda seen: stream(*frames)
    assert errors(app(BEDROCK + SWALLOWS.format("converse_stream"))) == [error]
    assert len(project.cassettes) == (error is None)


def test_a_miss_with_no_login_names_the_key_and_a_placeholder_does_not_shadow_a_profile(
    project, app, server, monkeypatch
):
    with monkeypatch.context() as logged_in:
        with_variables(logged_in)
        app(BEDROCK + "app = converse")
    project.bank(sums(2))
    keyless = app(BEDROCK + "app = converse")
    assert (errors(keyless), "set AWS_ACCESS_KEY_ID" in keyless.text) == ([None, "cassette miss"], True)
    with_profile(project, "AKIAFROMTHEPROFILE01")
    assert errors(app(BEDROCK + "app = converse")) == [None, None]
    assert "AKIAFROMTHEPROFILE01" in server.seen[-1].headers["authorization"]


@pytest.mark.parametrize(
    ("way", "reply"),
    [
        ("converse", lambda: Raw(429, {"message": "Slow down."}, {"x-amzn-ErrorType": "ThrottlingException"})),
        ("converse_stream", lambda: stream(TEXT, frame("throttlingException", {"message": "No."}, "exception"))),
        ("converse_stream", lambda: stream(TEXT, TEXT[:20])),
    ],
    ids=["429", "inside a stream", "stream cut short"],
)
def test_a_failure_that_the_app_swallows_is_an_error(project, app, server, way, reply):
    with_profile(project)
    server.reply = lambda seen: reply()
    assert (errors(app(BEDROCK + SWALLOWS.format(way))), project.cassettes) == (["a call made by the app failed"], [])


def test_the_budget_holds(project, app, server):
    with_profile(project)
    project.bank(sums(8))
    price = "price = { input = 10000, output = 0 }"
    project.settings(f"budget = 3.5\n[tool.cricket.models.claude]\nprovider = 'anthropic'\nmodel = '{MODEL}'\n{price}")
    ran = app(BEDROCK + "app = converse_stream")
    assert (ran.code, len(server.seen), "The budget of $3.5" in ran.text) == (2, 3, True)


def test_a_secret_store_and_the_projects_other_tests_are_not_recorded(project, app, server):
    with_profile(project)
    server.reply = lambda seen: Raw(body={"SecretString": "0"}) if seen.path == "/" else bedrock(seen)
    project.write(
        "test_other.py", "import own, types\ndef test_it(): own.converse(types.SimpleNamespace(question='?'))"
    )
    ran = app(BEDROCK + "def app(p): return client('secretsmanager').get_secret_value(SecretId='a')['SecretString']")
    assert (ran.code, len(server.seen), project.cassettes) == (0, 2, [])


def test_parts_of_an_object_are_told_apart(project, app, server):
    with_profile(project)
    server.reply = lambda seen: Raw(body=seen.headers["range"][-1].encode())
    source = (
        "def app(p): return client('s3').get_object(Bucket='b', Key='k', Range='bytes=0-0')['Body'].read().decode()"
    )
    assert app(BEDROCK + source).outcomes == app(BEDROCK + source, NONE).outcomes == ["correct"]
    assert errors(app(BEDROCK + source.replace("0-0", "0-1"), NONE)) == ["cassette miss"]


def test_an_object_can_be_downloaded(project, app, server, monkeypatch):
    with_profile(project)
    monkeypatch.setattr("tests.support.provider._Handler.do_HEAD", lambda handler: handler.do_GET(), raising=False)
    server.reply = lambda seen: Raw(body=b"0", headers={"Connection": "close", "Content-Type": "text/plain"})
    source = BEDROCK + (
        "import io\ndef app(p):\n    client('s3').download_fileobj('b', 'k', into := io.BytesIO())\n"
        "    return into.getvalue().decode()"
    )
    assert app(source).outcomes == app(source, NONE).outcomes == ["correct"]


VERTEX = (
    "import anthropic, google.auth\n"
    "def app(p): return anthropic.AnthropicVertex(project_id=google.auth.default()[1]).messages.create(\n"
    "    model='claude', max_tokens=9, messages=[{'role': 'user', 'content': p.question}]).content[1].text"
)


def test_vertex_replays_with_or_without_its_service_account_and_stores_no_token(project, app, server, monkeypatch):
    from cryptography.hazmat.primitives import serialization
    from cryptography.hazmat.primitives.asymmetric import rsa

    pem = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    account = {
        "type": "service_account",
        "project_id": "our-project",
        "client_email": "app@our-project.invalid",
        "private_key": rsa.generate_private_key(65537, 2048).private_bytes(*pem).decode(),
        "token_uri": f"{server.url}/token",
    }
    path = project.write("account.json", json.dumps(account))
    monkeypatch.setenv("GOOGLE_APPLICATION_CREDENTIALS", str(path))
    token = Raw(body={"access_token": "ya29.NOTSTORED-3", "expires_in": 3600})
    server.reply = lambda seen: token if seen.path == "/token" else "0"
    assert app(VERTEX).outcomes == ["correct"]
    (assertion,) = parse_qs(server.seen[0].raw.decode())["assertion"]
    assert [part for part in [*assertion.split("."), "NOTSTORED"] if part in str(stored(project))] == []

    path.write_text(json.dumps({**account, "client_email": "another@our-project.invalid"}))
    assert app(VERTEX, NONE).outcomes == ["correct"]
    monkeypatch.delenv("GOOGLE_APPLICATION_CREDENTIALS")
    assert (app(VERTEX, NONE).outcomes, len(server.seen)) == (["correct"], 2)
    assert "set GOOGLE_APPLICATION_CREDENTIALS" in app(VERTEX.replace("=9", "=8")).text
