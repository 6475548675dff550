"""The secrets that a run knows of: keeping them out of cassettes and reports, and standing in for them on replay.

In a cassette, a secret is replaced by a mark: `cricket-hidden-secret` and a short fingerprint of the value. Two values
therefore make two requests, and a replay can put back a value that it knows.
"""

import hashlib
import json
import os
import re
import threading
from collections.abc import Collection, Iterable
from functools import lru_cache
from pathlib import Path
from urllib.parse import quote

from pytest_cricket.files import write_atomically
from pytest_cricket.replay.storage.credentials import (
    HIDDEN,
    SIGNED_TOKEN,
    can_hide,
    hide_by_shape,
    is_key_variable,
    secrets_in_address,
)

#: Holds a file for each variable that the app's recorded calls took a key from: empty, or with its value's mark.
KEYS_FOLDER = "_app/keys"
MARK = re.compile(rf"{HIDDEN}-[0-9a-f]{{8}}")

AWS_KEY_ID, AWS_SECRET_KEY = "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"

_PLACEHOLDER = "cricket-placeholder-for-"
PLACEHOLDER_KEY = re.compile(rf"{_PLACEHOLDER}(\w+)")
#: Some clients sign every request anew. Only the latest values are kept, since every text is searched for each.
_MAX_LEARNED = 256


def real_key(variable: str) -> str | None:
    value = os.environ.get(variable, "").strip()
    return value if value and not value.startswith(_PLACEHOLDER) else None


def placeholder_key(variable: str) -> str:
    return _PLACEHOLDER + variable


def placeholders(cassettes: Path, also: Iterable[str]) -> dict[str, str]:
    """A stand-in for each key that the recorded app used and that is not set now.

    No other key gets one, because an app may pick its provider by which key is set.
    """
    remembered = (path.name for path in (cassettes / KEYS_FOLDER).glob("*") if is_key_variable(path.name))
    names = {*remembered, *also}
    # AWS's variables only work as a set, and its secret key signs a request without being in it.
    if os.environ.get(AWS_KEY_ID):
        names.discard("AWS_SESSION_TOKEN")
    elif AWS_KEY_ID in names:
        names.add(AWS_SECRET_KEY)
    return {name: placeholder_key(name) for name in names if not os.environ.get(name)}


class Secrets:
    def __init__(self, root: Path) -> None:
        self._keys = root / KEYS_FOLDER
        self._lock = threading.Lock()
        self.declared: frozenset[str] = frozenset()
        #: The variables that hold a key, and the secret parts of those that hold an address, as last read.
        self.variables: dict[str, str] = {}
        self.in_addresses: frozenset[str] = frozenset()
        #: What servers have handed out during this run, and the mark of each.
        self.issued: dict[str, str] = {}
        #: Every secret that the environment has held during this run.
        self._from_environment: set[str] = set()
        self._learned: dict[str, None] = {}
        self._public: set[str] = set()
        #: The values of variables that have been sent as a call's credential.
        self._sent_as_keys: set[str] = set()
        self._encodings: tuple[str, ...] = ()
        self._remembered: dict[str, str] = {}
        self._variable_count = -1

    @property
    def keys(self) -> dict[str, str]:
        return {name: value for name, value in self.variables.items() if value not in self._public}

    def declare(self, variables: Iterable[str]) -> None:
        self.declared = self.declared.union(variables)
        self._variable_count = -1

    def read_environment(self) -> None:
        variables, in_addresses = {}, set[str]()
        for name in list(os.environ):
            if value := os.environ.get(name, "").strip():
                if name in self.declared or is_key_variable(name):
                    variables[name] = value
                in_addresses.update(secrets_in_address(name, value))
        self.variables, self.in_addresses = variables, frozenset(in_addresses)
        if not self._from_environment.issuperset(values := [*variables.values(), *in_addresses]):
            with self._lock:
                self._from_environment.update(values)
                self._update_encodings()
        self._variable_count = len(os.environ)

    def learn(self, *values: str | None) -> None:
        """Hide these from now on, in every cassette and report."""
        self._sent_as_keys.update(value for value in values if value and value in self.variables.values())
        if new := [
            value for value in values if value and value not in self._learned and value not in self._from_environment
        ]:
            with self._lock:
                self._learned = dict.fromkeys([*self._learned, *new][-_MAX_LEARNED:])
                self._update_encodings()

    def issue(self, value: str, *, is_credential: bool) -> str:
        """Note a value that a server handed out, and return its mark.

        A value that may be data and not a credential is hidden only in the app's calls, unless it looks like a token.
        """
        if is_credential or (len(value) >= 16 and re.search("[0-9]", value)):
            self.learn(value)
        if value not in self.issued:
            with self._lock:
                # A new token on every run must not make a new request of each one that carries it.
                self.issued = {value: HIDDEN if is_credential else _fingerprinted(value), **self.issued}
        return self.issued[value]

    def make_public(self, value: str) -> None:
        """Stop hiding a value, as when a variable such as MODEL_KEY turns out to hold a model's name."""
        if value in self.keys.values() and not value.startswith(_PLACEHOLDER):
            with self._lock:
                self._public.add(value)
                self._update_encodings()

    def known(self) -> tuple[str, ...]:
        """Every secret that is to be hidden, in each form that a text may hold it."""
        if len(os.environ) != self._variable_count:
            self.read_environment()
        return self._encodings

    def mark(self, value: str) -> str:
        if value.startswith(_PLACEHOLDER):
            return self._recorded_mark(value.removeprefix(_PLACEHOLDER)) or HIDDEN
        return value if value.startswith(HIDDEN) else self.issued.get(value) or _fingerprinted(value)

    def conceal(self, text: str, values: Collection[str] | None = None) -> str:
        """Replace each secret with its mark, for a cassette. If `values` are given, only they are looked for."""
        for encoded in self.known() if values is None else _encodings(frozenset(values)):
            if encoded in text:
                text = text.replace(encoded, self.mark(encoded))
        return SIGNED_TOKEN.sub(lambda found: self.mark(found[0]), text) if values is None else text

    def hidden_variables(self, response: str, request: str) -> dict[str, str]:
        """By its mark, each variable whose value is concealed in a response, and which a replay therefore needs.

        A key that the server merely echoes is left out, so that a replay needs no key.
        """
        return {
            mark: name
            for name, value in self.keys.items()
            for mark in map(self.mark, _encodings(frozenset([value])))
            if mark != HIDDEN and mark in response and (value not in self._sent_as_keys or mark in request)
        }

    def real_marks(self) -> set[str]:
        """The marks of the secrets whose values this run knows. A placeholder is not the value."""
        values = (*self.known(), *self._public)
        return {self.mark(value) for value in values if not value.startswith(_PLACEHOLDER)}

    def reveal(self, stored: bytes, request: str | None = None) -> bytes:
        """Put back the secrets that this run knows, including any signed token that the request itself holds."""
        if HIDDEN.encode() not in stored:
            return stored
        tokens = [found[0] for found in SIGNED_TOKEN.finditer(request or "")]
        for encoded in (*self.known(), *self._public, *self.issued, *tokens):
            if (mark := self.mark(encoded)) != HIDDEN:
                stored = stored.replace(mark.encode(), encoded.encode(errors="surrogateescape"))
        return stored

    def scrub(self, text: str) -> str:
        """Hide each secret in text that is shown, such as a reply, a context, a traceback or an address."""
        if len(text) < 8:
            return text
        for encoded in self.known():
            if encoded in text:
                text = text.replace(encoded, HIDDEN)
        return hide_by_shape(MARK.sub(HIDDEN, text) if HIDDEN in text else text)

    def remember(self, names: Iterable[str], matched: str) -> None:
        """Note which variables a replay needs placeholders for. `matched` is the text that a request is found by."""
        for name in names:
            value = real_key(name)
            mark = self.mark(value) if value and f"{HIDDEN}-" in matched else ""
            mark = mark if mark in matched else ""
            if mark and mark != self._recorded_mark(name):
                write_atomically(self._keys / name, mark)
                self._remembered[name] = mark
            elif is_key_variable(name) and self._recorded_mark(name) is None:
                write_atomically(self._keys / name, "", replace=False)
                self._remembered[name] = ""

    def _recorded_mark(self, name: str) -> str | None:
        if name not in self._remembered and (self._keys / name).is_file():
            self._remembered[name] = (self._keys / name).read_text("latin-1").strip()
        return self._remembered.get(name)

    def _update_encodings(self) -> None:
        self._encodings = _encodings(frozenset(self._from_environment.union(self._learned) - self._public))


@lru_cache(maxsize=32)
def _encodings(values: frozenset[str]) -> tuple[str, ...]:
    """Each value as it is, URL-encoded and JSON-escaped. The longest come first, since one may contain another."""
    hidden = [value for value in values if can_hide(value) and not value.startswith(HIDDEN)]
    quoted = (quote(value, safe="", errors="replace") for value in hidden)
    return tuple(sorted({*hidden, *quoted, *(json.dumps(value)[1:-1] for value in hidden)}, key=len, reverse=True))


@lru_cache(maxsize=1024)
def _fingerprinted(value: str) -> str:
    """The value's mark. The hash is short and slow, so that it is of little use for guessing a password."""
    stretched = hashlib.pbkdf2_hmac("sha256", value.encode(errors="replace"), HIDDEN.encode(), 5000)
    return f"{HIDDEN}-{stretched[:4].hex()}"
