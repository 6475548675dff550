"""Turning an app's HTTP call into what a cassette may hold and is matched on.

A secret that only opens the door, in a header, an address or a field named for it, is not matched on, so keys can
rotate. Anywhere else it may be what is asked, and its mark is matched on.
"""

import re
from collections.abc import Collection, Mapping
from typing import Any
from urllib.parse import parse_qsl, unquote, urlencode

from msgspec.structs import replace

from pytest_cricket.core.text import digest
from pytest_cricket.replay import aws, credentials
from pytest_cricket.replay.cassettes import APP_FOLDER, Request, Response, canonical, schema_order
from pytest_cricket.replay.credentials import (
    HIDDEN,
    JSON_FIELD,
    QUERY_FIELD,
    SIGNED_TOKEN,
    SURE_FIELD,
    can_hide,
    lasting_claims,
)
from pytest_cricket.replay.secrets import MARK, PLACEHOLDER_KEY, Secrets
from pytest_cricket.replay.sent import Sent, without

_KEPT_HEADERS = ("content-type", "content-encoding", "location", "etag")
_KEPT_HEADERS += ("content-length", "content-range", "x-amzn-errortype")
_KEPT_HEADERS += ("x-amzn-bedrock-input-token-count", "x-amzn-bedrock-output-token-count")
#: AWS says in these headers which operation, or which part of an object, is asked for.
_AWS_OPERATION = ("x-amz-target", "range")
_CHOOSES_MODEL = re.compile("model|deployment")
# Any other header may choose the model or change what it does.
_NOISE_HEADER = re.compile(
    r"^(?:accept|content-|host$|connection$|transfer-|cache-control|cookie|expect$|te$|origin$|x-stainless|x-fern"
    r"|x-amzn?-(?:sdk|content)|amz-|x-b3|b3$|sentry|baggage|x-datadog|langsmith|helicone-|x-forwarded|x-title"
    r"|openai-(?:organization|project)|x-goog-(?:api-client|user-project)|x-client-|x-server-timeout)"
    r"|agent|referer|trace|span|request[-_]?id|correlation|idempotency|session|nonce|signature|date$|time|retry"
)
_UUID = re.compile("[0-9a-f]{8}(?:-?[0-9a-f]{4}){3}-?[0-9a-f]{12}", re.IGNORECASE)
_MODEL_IN_PATH = re.compile(r"/(?:models?|deployments|engines)/([^/:]+)")
_VAGUE_VARIABLE = re.compile(r"(?!.*(?:API|SECRET|ACCESS|SUBSCRIPTION|TOKEN)).*KEY", re.IGNORECASE)


def header_details(headers: Mapping[str, str], ignored: Collection[str] = ()) -> tuple[str, ...]:
    """For `Request.stricter`: the headers that may change a model's answer. Their values are hashed."""
    ignored = {name.lower() for name in ignored}
    return tuple(
        f"header {name}: #{digest(value, length=8)}"
        for name, value in sorted((name.lower(), value) for name, value in headers.items())
        if name not in ignored and not credentials.is_credential_header(name)
        if _CHOOSES_MODEL.search(name) or not (_NOISE_HEADER.search(name) or _UUID.search(value))
    )


def header_secrets(headers: Mapping[str, str]) -> list[str]:
    named = (value for name, value in headers.items() if credentials.is_credential_header(name))
    return [secret for value in named for secret in credentials.in_header(value)]


def model_names(sent: Sent) -> list[str]:
    """Where a request names its model, which is no secret whatever variable it came from."""
    named = [sent.fields.get("model"), *map(unquote, _MODEL_IN_PATH.findall(sent.parts.path))]
    choosing = (name for name in sent.headers if _CHOOSES_MODEL.search(name))
    named += (sent.headers[name] for name in choosing if not credentials.is_credential_header(name))
    return [name for name in named if isinstance(name, str)]


def carried_variables(sent: Sent, secrets: Secrets) -> list[str]:
    """The variables whose keys a request holds."""
    in_headers, elsewhere = header_secrets(sent.headers), [unquote(sent.url), sent.text, *sent.headers.values()]
    carried = {
        name
        for name, key in secrets.keys.items()
        if key in in_headers or (can_hide(key) and any(key in text for text in elsewhere))
    }
    # A stand-in for a cloud login is in no variable, but it names one.
    return sorted(carried.union(PLACEHOLDER_KEY.findall(sent.headers.get("authorization", ""))))


def stored_request(sent: Sent, secrets: Secrets, ignored: Collection[str], *, strictly: bool) -> Request:
    """`strictly` is for a call that replays although it could be made."""
    hiding = _Hiding(sent, secrets, ignored, to_service=not strictly)
    path, query = hiding.in_address(sent.parts.path), hiding.fields(sent.parts.query)
    is_form = "urlencoded" in sent.content_type
    if not sent.body:
        body = None
    elif sent.json is not None:
        body = hiding.json(sent.json)
    else:
        body = hiding.fields(sent.text) if is_form else hiding.in_text(sent.text)
    address = f"{sent.parts.scheme}://{sent.parts.netloc.rpartition('@')[2]}{path}"
    request = Request(
        folder=APP_FOLDER,
        label=f"{sent.method} {path}",
        key=digest(sent.method, path, query, body),
        method=sent.method,
        uri=f"{address}?{_hide_fields(query)}" if query else address,
        body=_hide_fields(body) if body and is_form else body,
        content_type=sent.content_type.partition(";")[0] or None,
    )
    if not strictly:
        operation = {name: sent.headers[name] for name in _AWS_OPERATION if name in sent.headers}
        return request.stricter(*header_details(operation)) if aws.signed_service(sent.headers) else request
    headers = {name: hiding.in_address(value) for name, value in sent.headers.items()}
    order = schema_order(without(sent.json, ignored)) if '"properties"' in sent.text else ()
    return request.stricter(*header_details(headers, ignored), *map(hiding.in_text, order))


def stored_response(received: Response, secrets: Secrets, *, from_model: bool) -> Response:
    """Without the credentials that it hands out. A model's `token` or `password` is part of its answer."""

    def issue(name: str, value: str) -> str:
        value = value.removeprefix("Bearer ")
        surely = bool(SURE_FIELD.fullmatch(name))
        if (surely or not from_model) and can_hide(value) and " " not in value and not value.startswith(HIDDEN):
            return secrets.issue(value, surely=surely)
        return value

    def in_query(text: str) -> str:
        return QUERY_FIELD.sub(lambda found: f"{found[1]}={issue(found[1], found[2])}", text)

    headers = {
        name: [in_query(each) for each in received.headers[name]] for name in received.headers.keys() & _KEPT_HEADERS
    }
    headers = {name: [secrets.conceal(each) for each in headers[name]] for name in sorted(headers)}
    text = received.body.decode(errors="surrogateescape")
    if "urlencoded" in "".join(headers.get("content-type", ())) or QUERY_FIELD.match(text):
        text = in_query(text)
    for found in JSON_FIELD.finditer(text):
        issue(found[1], found[3])
    if not from_model:
        for found in SIGNED_TOKEN.finditer(text):
            secrets.issue(found[0], surely=False)
        text = secrets.conceal(text, secrets.issued)
    return replace(received, headers=headers, body=text.encode(errors="surrogateescape"))


class _Hiding:
    """The secrets that one request may hold. They depend on nothing that other cases sent, so nor does its key."""

    def __init__(self, sent: Sent, secrets: Secrets, ignored: Collection[str], *, to_service: bool) -> None:
        self._secrets, self._ignored, self._to_service = secrets, ignored, to_service
        # Outside an OAuth grant, a field named `assertion` is more likely a sentence than a credential.
        self._is_grant = "grant_type" in sent.text
        in_headers = header_secrets(sent.headers)
        self._keys = frozenset([*secrets.keys.values(), *secrets.in_addresses, *in_headers])
        self._values = self._keys.union(secrets.issued)
        # A variable such as INDEX_KEY may name a thing, even in an address.
        self._vague = {key for name, key in secrets.keys.items() if _VAGUE_VARIABLE.fullmatch(name)}
        self._vague.difference_update(in_headers)

    def in_text(self, text: str) -> str:
        text = self._secrets.conceal(text, self._values)
        # An app may sign a new token for each call to a service. In a prompt, a token is part of what is asked.
        return SIGNED_TOKEN.sub(lambda found: lasting_claims(found[0]), text) if self._to_service else text

    def in_address(self, text: str) -> str:
        kept = {self._secrets.mark(key) for key in self._vague if key in text}
        return MARK.sub(lambda found: found[0] if found[0] in kept else HIDDEN, self.in_text(text))

    def fields(self, query: str) -> str:
        pairs = parse_qsl(query, keep_blank_values=True, errors="backslashreplace")
        kept = [(name, self._field(name, value)) for name, value in pairs if name not in self._ignored]
        return urlencode(sorted(kept, key=lambda pair: pair[0]))

    def json(self, body: Any) -> str:
        body = without(body, self._ignored)
        if isinstance(body, dict):
            body = {name: HIDDEN if self._opens_the_door(name, value) else value for name, value in body.items()}
        return JSON_FIELD.sub(self._inner_field, self.in_text(canonical(body)))

    def _field(self, name: str, value: str) -> str:
        if self._opens_the_door(name, value) or name.lower().endswith(("sig", "signature")):
            return HIDDEN
        return self.in_address(value) if QUERY_FIELD.match(f"{name}=") else self.in_text(value)

    def _opens_the_door(self, name: str, value: object) -> bool:
        if not isinstance(value, str):
            return False
        named_vaguely = name.lower() in ("key", "token", "secret", "auth")
        named_surely = bool(SURE_FIELD.fullmatch(name)) or name.lower() == "password"
        named_surely |= self._is_grant and name == "assertion"
        if named_surely:
            self._secrets.learn(value.rpartition(" ")[2])  # A response may echo it.
        return named_surely or (named_vaguely and value in self._keys)

    def _inner_field(self, found: re.Match[str]) -> str:
        name, colon, value = found.groups()
        if SURE_FIELD.fullmatch(name) and value.count(" ") <= 1:
            value = HIDDEN
        elif can_hide(value) or name.lower() != "token":  # A tokenizer has a `token` too.
            value = self._secrets.mark(value)
        return f'"{name}"{colon}"{value}"'


def _hide_fields(query: str) -> str:
    """A `key` or a `token` may as well say what is asked for, so it is matched on, though no reader sees it."""
    return QUERY_FIELD.sub(rf"\g<1>={HIDDEN}", query)
