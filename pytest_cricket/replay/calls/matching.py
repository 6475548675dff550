"""Turning an app's HTTP call into what a cassette may hold and is matched on.

A secret that only authenticates the call, in a header, an address or a field named for it, is not matched on, so that
keys can be rotated. Anywhere else a secret may be part of what is asked, so its fingerprint is matched on.
"""

import re
import zlib
from collections.abc import Collection, Mapping, Sequence
from typing import Any
from urllib.parse import parse_qsl, unquote, urlencode

from msgspec.structs import replace

from pytest_cricket.core.text import digest
from pytest_cricket.replay.calls import aws
from pytest_cricket.replay.calls.request import AppRequest
from pytest_cricket.replay.storage import credentials
from pytest_cricket.replay.storage.cassettes import APP_FOLDER, Request, Response, canonical, schema_order
from pytest_cricket.replay.storage.credentials import CREDENTIAL_FIELD, HIDDEN, JSON_FIELD, QUERY_FIELD, SIGNED_TOKEN
from pytest_cricket.replay.storage.ignoring import without, without_text
from pytest_cricket.replay.storage.secrets import MARK, PLACEHOLDER_KEY, Secrets
from pytest_cricket.replay.storage.streams import conceal_response

_GZIP_OR_DEFLATE = zlib.MAX_WBITS | 32
_KEPT_HEADERS = (
    *("content-type", "content-encoding", "content-length", "content-range", "location", "etag"),
    *("x-amzn-errortype", "x-amzn-bedrock-input-token-count", "x-amzn-bedrock-output-token-count"),
)
#: AWS says in these headers which operation, or which part of an object, is asked for.
_AWS_OPERATION = ("x-amz-target", "range")
_CHOOSES_MODEL = re.compile("model|deployment")
#: Headers that do not change an answer. Any other header may choose the model or change what it does.
_NOISE_HEADER = re.compile(
    r"^(?:accept|content-|host$|connection$|transfer-|cache-control|cookie|expect$|te$|origin$|x-stainless|x-fern"
    r"|x-amzn?-(?:sdk|content)|amz-|x-b3|b3$|sentry|baggage|x-datadog|langsmith|helicone-|x-forwarded|x-title"
    r"|openai-(?:organization|project)|x-goog-(?:api-client|user-project)|x-client-|x-server-timeout)"
    r"|agent|referer|trace|span|request[-_]?id|correlation|idempotency|session|nonce|signature|date$|time|retry"
)
_UUID = re.compile("[0-9a-f]{8}(?:-?[0-9a-f]{4}){3}-?[0-9a-f]{12}", re.IGNORECASE)
_MODEL_IN_PATH = re.compile(r"/(?:models?|deployments|engines)/([^/:]+)")
_AMBIGUOUS_VARIABLE = re.compile(r"(?!.*(?:API|SECRET|ACCESS|SUBSCRIPTION|TOKEN)).*KEY", re.IGNORECASE)


def header_details(headers: Mapping[str, str], ignored: Collection[str] = ()) -> tuple[str, ...]:
    """For `Request.stricter`: the headers that may change a model's answer. Their values are hashed."""
    ignored = {name.lower() for name in ignored}
    return tuple(
        f"header {name}: #{digest(value, length=8)}"
        for name, value in sorted((name.lower(), value) for name, value in headers.items())
        if name not in ignored and not credentials.is_credential_header(name)
        if _CHOOSES_MODEL.search(name) or not (_NOISE_HEADER.search(name) or _UUID.search(value))
    )


def model_names(sent: AppRequest) -> list[str]:
    """The names that a request gives for its model. They are not secret, whatever variable they came from."""
    named = [sent.fields.get("model"), *map(unquote, _MODEL_IN_PATH.findall(sent.parts.path))]
    choosing = (name for name in sent.headers if _CHOOSES_MODEL.search(name))
    named += (sent.headers[name] for name in choosing if not credentials.is_credential_header(name))
    return [name for name in named if isinstance(name, str)]


def carried_variables(sent: AppRequest, secrets: Secrets) -> list[str]:
    """The names of the variables whose values a request holds."""
    in_headers = credentials.header_credentials(sent.headers)
    elsewhere = [unquote(sent.url), sent.text, *sent.headers.values()]
    carried = {
        name
        for name, key in secrets.keys.items()
        if key in in_headers or (credentials.can_hide(key) and any(key in text for text in elsewhere))
    }
    # A stand-in for a cloud login is in no variable, but it names one.
    return sorted(carried.union(PLACEHOLDER_KEY.findall(sent.headers.get("authorization", ""))))


def stored_request(
    sent: AppRequest, secrets: Secrets, ignored: Collection[str], ignored_text: Sequence[str] = (), *, strictly: bool
) -> Request:
    """The request as it is stored and matched.

    A call that replays even when it could be made is matched `strictly`: on its headers and schema order too.
    """
    concealer = _Concealer(sent, secrets, ignored, ignored_text, to_service=not strictly)
    path, query = concealer.in_address(sent.parts.path), concealer.fields(sent.parts.query)
    is_form = "urlencoded" in sent.content_type
    if not sent.body:
        body = None
    elif sent.json is not None:
        body = concealer.json(sent.json)
    else:
        body = concealer.fields(sent.text) if is_form else concealer.in_text(sent.text)
    address = f"{sent.parts.scheme}://{sent.parts.netloc.rpartition('@')[2]}{path}"
    request = Request(
        folder=APP_FOLDER,
        label=f"{sent.method} {path}",
        key=digest(sent.method, path, query, body and without_text(body, ignored_text)),
        method=sent.method,
        uri=f"{address}?{_hide_fields(query)}" if query else address,
        body=_hide_fields(body) if body and is_form else body,
        content_type=sent.content_type.partition(";")[0] or None,
    )
    if not strictly:
        operation = {name: sent.headers[name] for name in _AWS_OPERATION if name in sent.headers}
        return request.stricter(*header_details(operation)) if aws.signed_service(sent.headers) else request
    headers = {name: concealer.in_address(value) for name, value in sent.headers.items()}
    order = schema_order(without(sent.json, ignored)) if '"properties"' in sent.text else ()
    return request.stricter(*header_details(headers, ignored), *map(concealer.in_text, order))


def stored_response(received: Response, secrets: Secrets, *, from_model: bool) -> Response:
    """The response without the credentials that it hands out. A model's `token` or `password` is left as it is."""

    def issue(name: str, value: str) -> str:
        value = value.removeprefix("Bearer ")
        is_credential = bool(CREDENTIAL_FIELD.fullmatch(name))
        if (
            (is_credential or not from_model)
            and credentials.can_hide(value)
            and " " not in value
            and not value.startswith(HIDDEN)
        ):
            return secrets.issue(value, is_credential=is_credential)
        return value

    def in_query(text: str) -> str:
        return QUERY_FIELD.sub(lambda found: f"{found[1]}={issue(found[1], found[2])}", text)

    headers = {
        name: [in_query(each) for each in received.headers[name]] for name in received.headers.keys() & _KEPT_HEADERS
    }
    headers = {name: [secrets.conceal(each) for each in headers[name]] for name in sorted(headers)}
    text = received.body.decode(errors="surrogateescape")
    if "urlencoded" in received.content_type or QUERY_FIELD.match(text):
        text = in_query(text)
    for found in JSON_FIELD.finditer(text):
        issue(found[1], found[3])
    if not from_model:
        for found in SIGNED_TOKEN.finditer(text):
            secrets.issue(found[0], is_credential=False)
        text = secrets.conceal(text, secrets.issued)
    return replace(received, headers=headers, body=text.encode(errors="surrogateescape"))


def has_unhideable_secret(response: Response, secrets: Secrets, *, from_model: bool) -> bool:
    """Whether a secret is in a body that cannot be rewritten: a binary stream, or one that the app decompresses."""
    if aws.EVENT_STREAM in response.content_type:
        return aws.would_store_a_secret(response.body, secrets)
    try:
        plain = zlib.decompress(response.body, _GZIP_OR_DEFLATE) if "content-encoding" in response.headers else b""
    except zlib.error:
        return False
    stored = stored_response(replace(response, body=plain), secrets, from_model=from_model).body if plain else b""
    return conceal_response(stored.decode(errors="replace"), secrets) != plain.decode(errors="replace")


class _Concealer:
    """Hides the secrets of one request. It ignores what other cases sent, so that the key is the same in any order."""

    def __init__(
        self,
        sent: AppRequest,
        secrets: Secrets,
        ignored: Collection[str],
        ignored_text: Sequence[str],
        *,
        to_service: bool,
    ) -> None:
        self._ignored_text = ignored_text
        self._secrets, self._ignored, self._to_service = secrets, ignored, to_service
        # Outside an OAuth grant, a field named `assertion` is more likely a sentence than a credential.
        self._is_grant = "grant_type" in sent.text
        in_headers = credentials.header_credentials(sent.headers)
        self._keys = frozenset([*secrets.keys.values(), *secrets.in_addresses, *in_headers])
        self._values = self._keys.union(secrets.issued)
        # A variable such as INDEX_KEY may hold a name and not a credential, so it is matched on even in an address.
        self._ambiguous = {key for name, key in secrets.keys.items() if _AMBIGUOUS_VARIABLE.fullmatch(name)}
        self._ambiguous.difference_update(in_headers)

    def in_text(self, text: str) -> str:
        text = self._secrets.conceal(text, self._values)
        # An app may sign a new token for each call to a service. In a prompt, a token is part of what is asked.
        return SIGNED_TOKEN.sub(lambda found: credentials.lasting_claims(found[0]), text) if self._to_service else text

    def in_address(self, text: str) -> str:
        kept = {self._secrets.mark(key) for key in self._ambiguous if key in text}
        return MARK.sub(lambda found: found[0] if found[0] in kept else HIDDEN, self.in_text(text))

    def fields(self, query: str) -> str:
        pairs = parse_qsl(query, keep_blank_values=True, errors="backslashreplace")
        kept = [(name, self._field(name, value)) for name, value in pairs if name not in self._ignored]
        return urlencode(sorted(kept, key=lambda pair: pair[0]))

    def json(self, body: Any) -> str:
        body = without(body, self._ignored)
        if isinstance(body, dict):
            body = {name: HIDDEN if self._is_credential(name, value) else value for name, value in body.items()}
        return JSON_FIELD.sub(self._inner_field, self.in_text(canonical(body)))

    def _field(self, name: str, value: str) -> str:
        if self._is_credential(name, value) or name.lower().endswith(("sig", "signature")):
            return HIDDEN
        value = self.in_address(value) if QUERY_FIELD.match(f"{name}=") else self.in_text(value)
        return without_text(value, self._ignored_text)

    def _is_credential(self, name: str, value: object) -> bool:
        if not isinstance(value, str):
            return False
        named_ambiguously = name.lower() in ("key", "token", "secret", "auth")
        credential_name = bool(CREDENTIAL_FIELD.fullmatch(name)) or name.lower() == "password"
        credential_name |= self._is_grant and name == "assertion"
        if credential_name:
            self._secrets.learn(value.rpartition(" ")[2])  # A response may echo it.
        return credential_name or (named_ambiguously and value in self._keys)

    def _inner_field(self, found: re.Match[str]) -> str:
        name, colon, value = found.groups()
        if CREDENTIAL_FIELD.fullmatch(name) and value.count(" ") <= 1:
            value = HIDDEN
        elif credentials.can_hide(value) or name.lower() != "token":  # A tokenizer has a `token` too.
            value = self._secrets.mark(value)
        return f'"{name}"{colon}"{value}"'


def _hide_fields(query: str) -> str:
    """Hide fields such as `key` and `token` in what is stored. They may be data, so they are still matched."""
    return QUERY_FIELD.sub(rf"\g<1>={HIDDEN}", query)
