"""Keeping keys out of cassettes, and standing in for them on replay."""

import os
import re
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

from pytest_cricket.files import write_atomically

HIDDEN = "cricket-hidden-secret"
#: Holds an empty file named after each variable that the app's recorded calls took a key from.
KEYS_FOLDER = "_app/keys"

_PLACEHOLDER = "cricket-placeholder-for-"
_VARIABLE = re.compile(r"(?:[A-Z0-9_]*_)?(?:(?:API)?KEY|TOKEN|SECRET|PASSWORD)", re.IGNORECASE)
_FIELD = r"(?:x-)?api[-_]?key|(?:access|refresh|id|auth|session)[-_]?token|client[-_]?secret|password"
_JSON_FIELD = re.compile(rf'("(?:{_FIELD})"\s*:\s*")(?:[^"\\]|\\.)*', re.IGNORECASE)
_QUERY_FIELD = re.compile(rf"((?:^|[?&])(?:{_FIELD}|sig|[a-z-]*signature)=)[^&\s]*", re.IGNORECASE)
# These may as well say what is asked for, so they are hidden from the reader but still matched on.
_DOUBTFUL_QUERY_FIELD = re.compile(r"((?:^|[?&])(?:key|token)=)([^&\s]*)", re.IGNORECASE)
# Under a vaguer name, only a value that looks random is a credential: a tokenizer has a `token` too.
_ISSUED = re.compile(
    rf"""(?:"|^|&)(?:{_FIELD}|token|jwt|(?:\w+_)?secret(?:[-_]?(?:access[-_]?)?key)?)(?:"\s*:\s*"|=)"""
    r"((?=[\w.+/=~%-]*[0-9])[\w.+/=~%-]{16,})",
    re.IGNORECASE,
)
_CREDENTIAL_HEADER = re.compile("authorization|key|token|secret", re.IGNORECASE)
# Hiding a value as short or as plain as `postgres` would rewrite ordinary text.
_ORDINARY = re.compile(r".{0,7}|[A-Z]?[a-z]{0,15}")


def real_key(variable: str) -> str | None:
    value = os.environ.get(variable, "").strip()
    return value if value and not value.startswith(_PLACEHOLDER) else None


def secret_variables(also: Iterable[str]) -> dict[str, str]:
    named = {*also, *filter(_VARIABLE.fullmatch, os.environ)}
    return {name: value for name in named if (value := os.environ.get(name))}


def header_secrets(headers: Mapping[str, str]) -> list[str]:
    return [str(value).rpartition(" ")[2] for name, value in headers.items() if _CREDENTIAL_HEADER.search(name)]


def carried(variables: Mapping[str, str], in_headers: Collection[str], text: str) -> list[str]:
    """The variables whose values a request holds."""
    return sorted(
        name for name, key in variables.items() if key in in_headers or (key in text and not _ORDINARY.fullmatch(key))
    )


def issued_secrets(body: str, location: str) -> frozenset[str]:
    """The credentials that a response hands out. The app will send them back, hidden if it got them from a replay."""
    return frozenset([*_ISSUED.findall(body), *(value for _, value in _DOUBTFUL_QUERY_FIELD.findall(location))])


def hide(text: str, secrets: Iterable[str]) -> str:
    for secret in sorted(secrets, key=len, reverse=True):
        if not _ORDINARY.fullmatch(secret):
            text = text.replace(secret, HIDDEN)
    return text


def hide_json_fields(text: str) -> str:
    return _JSON_FIELD.sub(rf"\g<1>{HIDDEN}", text)


def hide_query_fields(text: str, *, doubtful: bool = True) -> str:
    text = _QUERY_FIELD.sub(rf"\g<1>{HIDDEN}", text)
    return _DOUBTFUL_QUERY_FIELD.sub(rf"\g<1>{HIDDEN}", text) if doubtful else text


def remember_variables(cassettes: Path, names: Iterable[str]) -> None:
    for name in names:
        if _VARIABLE.fullmatch(name) and not (cassettes / KEYS_FOLDER / name).exists():
            write_atomically(cassettes / KEYS_FOLDER / name, "")


def placeholders(cassettes: Path, also: Iterable[str]) -> dict[str, str]:
    """A stand-in for each key that the recorded app used and that is not set now.

    Only those: an app that picks its provider by which key is set must pick the same one on replay.
    """
    remembered = (path.name for path in (cassettes / KEYS_FOLDER).glob("*") if _VARIABLE.fullmatch(path.name))
    return {name: _PLACEHOLDER + name for name in (*remembered, *also) if not os.environ.get(name)}
