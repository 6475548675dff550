"""Turning an app's HTTP call into what a cassette may hold and is matched on."""

import json
import re
from collections.abc import Collection, Mapping, Sequence
from typing import Any
from urllib.parse import parse_qsl, urlencode, urlsplit

from pytest_cricket.core.text import digest
from pytest_cricket.replay.cassettes import Request, Response, canonical
from pytest_cricket.replay.released import hide, hide_json_fields, hide_query_fields, issued_secrets

APP_FOLDER = "_app"
_KEPT_HEADERS = ("content-type", "content-encoding", "location", "etag")
_STREAMED_ERROR = re.compile(rb'^(?:event: ?error|data: ?\{\s*"error"\s*:\s*[{"])', re.MULTILINE)


def stored_request(sent: Any, secrets: Collection[str], ignored: Collection[str]) -> Request:
    """`sent` is a vcrpy request."""
    url = urlsplit(sent.uri)
    path, query = hide(url.path, secrets), _fields(url.query, secrets, ignored)
    content_type = str(sent.headers.get("content-type") or "")
    body = _body(sent.body_bytes, content_type, secrets, ignored)
    return Request(
        folder=APP_FOLDER,
        label=f"{sent.method.upper()} {path}",
        key=digest(sent.method.upper(), path, query, body),
        method=sent.method.upper(),
        uri=f"{url.scheme}://{url.netloc.rpartition('@')[2]}{path}{'?' if query else ''}{hide_query_fields(query)}",
        body=hide_query_fields(body) if body and "urlencoded" in content_type else body,
        content_type=content_type.partition(";")[0] or None,
    )


def stored_response(
    received: Mapping[str, Any], secrets: Collection[str], facts: Mapping[str, Any]
) -> tuple[Response, frozenset[str]]:
    """`received` is a response as vcrpy passes it around. Also returns the credentials that it hands out."""
    kept = {name.lower(): values for name, values in received["headers"].items() if name.lower() in _KEPT_HEADERS}
    text = (received["body"].get("string") or b"").decode(errors="surrogateescape")
    issued = issued_secrets(text, " ".join(kept.get("location", ())))
    secrets = issued.union(secrets)
    headers = {name: [hide_query_fields(hide(value, secrets), doubtful=False) for value in kept[name]] for name in kept}
    body = hide_json_fields(hide(text, secrets)).encode(errors="surrogateescape")
    code, reason = received["status"]["code"], received["status"]["message"] or ""
    return Response(status=code, reason=reason, headers=headers, body=body, facts=facts), issued


def disguised_failure(request: Request, response: Response) -> str | None:
    """What is wrong with a response whose status says that all is well."""
    content_type = "".join(response.headers.get("content-type", ()))
    if response.status != 200 or "content-encoding" in response.headers:
        return None
    if "text/html" in content_type and request.content_type == "application/json" and request.body:
        return None if _is_json(response.body) else "an HTML page"
    if "event-stream" in content_type and _STREAMED_ERROR.search(response.body):
        return "an error inside a stream"
    if "application/json" in content_type and response.body and not _is_json(response.body):
        # Some servers stream lines of JSON under this type.
        return None if _is_json(response.body.strip().rpartition(b"\n")[2]) else "incomplete JSON"
    return None


def _is_json(body: bytes) -> bool:
    try:
        json.loads(body)
    except ValueError:
        return False
    return True


def _body(body: object, content_type: str, secrets: Collection[str], ignored: Collection[str]) -> str | None:
    if not body:
        return None
    text = body.decode(errors="backslashreplace") if isinstance(body, bytes | bytearray) else canonical(body)
    if boundary := re.search('boundary="?([^";]+)', content_type):
        text = text.replace(boundary[1], "boundary")  # It is random.
    try:
        return hide_json_fields(hide(canonical(_without(json.loads(text), ignored)), secrets))
    except ValueError:
        return _fields(text, secrets, ignored) if "urlencoded" in content_type else hide(text, secrets)


def _fields(query: str, secrets: Collection[str], ignored: Collection[str]) -> str:
    pairs: Sequence[tuple[str, str]] = parse_qsl(query, keep_blank_values=True, errors="backslashreplace")
    kept = [(name, hide(value, secrets)) for name, value in pairs if name not in ignored]
    return hide_query_fields(urlencode(sorted(kept, key=lambda pair: pair[0])), doubtful=False)


def _without(value: object, ignored: Collection[str]) -> object:
    if ignored and isinstance(value, dict):
        return {name: _without(inner, ignored) for name, inner in value.items() if name not in ignored}
    if ignored and isinstance(value, list):
        return [_without(inner, ignored) for inner in value]
    return value
