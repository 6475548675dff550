"""How early builds of 0.1.0 matched an app's call. This rule finds their cassettes, so it must never change."""

import re
from collections.abc import Collection, Iterable, Mapping
from urllib.parse import parse_qsl, urlencode

from pytest_cricket.core.text import digest
from pytest_cricket.replay.calls.request import AppRequest
from pytest_cricket.replay.storage.cassettes import APP_FOLDER, Request, canonical
from pytest_cricket.replay.storage.credentials import HIDDEN, can_hide
from pytest_cricket.replay.storage.ignoring import without
from pytest_cricket.replay.storage.secrets import Secrets

_VARIABLE = re.compile(r"(?:[A-Z0-9_]*_)?(?:(?:API)?KEY|TOKEN|SECRET|PASSWORD)", re.IGNORECASE)
_FIELD = r"(?:x-)?api[-_]?key|(?:access|refresh|id|auth|session)[-_]?token|client[-_]?secret|password"
_JSON_FIELD = re.compile(rf'("(?:{_FIELD})"\s*:\s*")(?:[^"\\]|\\.)*', re.IGNORECASE)
_QUERY_FIELD = re.compile(rf"((?:^|[?&])(?:{_FIELD}|sig|[a-z-]*signature)=)[^&\s]*", re.IGNORECASE)
_DOUBTFUL_QUERY_FIELD = re.compile(r"((?:^|[?&])(?:key|token)=)[^&\s]*", re.IGNORECASE)
_CREDENTIAL_HEADER = re.compile("authorization|key|token|secret", re.IGNORECASE)
_ISSUED = re.compile(r"(?=.*[0-9])[\w.+/=~%-]{16,}")


def legacy_request(sent: AppRequest, secrets: Secrets, ignored: Collection[str]) -> Request:
    hidden = _hidden_values(sent.headers, secrets)
    path, query = _hide(sent.parts.path, hidden), _fields(sent.parts.query, hidden, ignored)
    is_form = "urlencoded" in sent.content_type
    if sent.json is not None:
        body = _JSON_FIELD.sub(rf"\g<1>{HIDDEN}", _hide(canonical(without(sent.json, ignored)), hidden))
    else:
        body = _fields(sent.text, hidden, ignored) if is_form else _hide(sent.text, hidden)
    stored = _DOUBTFUL_QUERY_FIELD.sub(rf"\g<1>{HIDDEN}", body) if is_form else body
    return Request(
        folder=APP_FOLDER,
        label=f"{sent.method} {path}",
        key=digest(sent.method, path, query, body if sent.body else None),
        method=sent.method,
        uri=path,
        body=stored if sent.body else None,
    )


def _hidden_values(headers: Mapping[str, str], secrets: Secrets) -> list[str]:
    values = {
        *(value for name, value in secrets.variables.items() if name in secrets.declared or _VARIABLE.fullmatch(name)),
        *(value.rpartition(" ")[2] for name, value in headers.items() if _CREDENTIAL_HEADER.search(name)),
        *filter(_ISSUED.fullmatch, secrets.issued),
    }
    return sorted(filter(can_hide, values), key=len, reverse=True)


def _hide(text: str, values: Iterable[str]) -> str:
    for value in values:
        text = text.replace(value, HIDDEN)
    return text


def _fields(query: str, hidden: Iterable[str], ignored: Collection[str]) -> str:
    pairs = parse_qsl(query, keep_blank_values=True, errors="backslashreplace")
    kept = [(name, _hide(value, hidden)) for name, value in pairs if name not in ignored]
    return _QUERY_FIELD.sub(rf"\g<1>{HIDDEN}", urlencode(sorted(kept, key=lambda pair: pair[0])))
