"""Recognising a credential by its name or its shape, without knowing its value."""

import base64
import contextlib
import json
import re
from collections.abc import Mapping
from functools import lru_cache
from urllib.parse import unquote

from pytest_cricket.core.records.redaction import HIDDEN as HIDDEN
from pytest_cricket.core.text import digest

_CREDENTIAL_NAMES = (
    r"(?:x-)?api[-_]?key|(?:access|refresh|id|auth|session|bearer|api|subject|actor)[-_]?token"
    r"|jwt|authorization|client[-_]?assertion"
    r"|[a-z]{1,20}[-_]?secret|(?:[a-z-]{1,20}[-_])?(?:secret|secret[-_]?access|subscription|private)[-_]?key"
)
#: A field that holds nothing but a credential.
CREDENTIAL_FIELD = re.compile(_CREDENTIAL_NAMES, re.IGNORECASE)
#: Fields of these names may hold data and not a credential, so a change to one must still be noticed.
_AMBIGUOUS_NAMES = "password|passwd|secret|token"
JSON_FIELD = re.compile(rf'"({_CREDENTIAL_NAMES}|{_AMBIGUOUS_NAMES})"(\s*:\s*)"((?:[^"\\]|\\.)*)"', re.IGNORECASE)
QUERY_FIELD = re.compile(
    rf"(?:^|(?<=[?&]))({_CREDENTIAL_NAMES}|{_AMBIGUOUS_NAMES}|key|sig|[a-z-]{{0,20}}signature)=([^&\s'\"]*)", re.I
)

#: A JSON Web Token: a header and claims, each a JSON object in base64, and a signature.
SIGNED_TOKEN = re.compile(r"eyJ[\w-]{8,4000}\.(eyJ[\w-]{8,})\.[\w-]{16,}", re.ASCII)
_CLAIMS_THAT_CHANGE = ("iat", "exp", "nbf", "jti")

_VARIABLE = re.compile(
    r"(?:^|_)(?:API_?KEY|ACCESS_KEY|TOKEN|SECRET|PASSWORD|PASSWD|PAT)[0-9]*(?:_|$)|(?:^|_)KEY_?[0-9]*$|_(?:PASS|PWD)$",
    re.IGNORECASE,
)
_DESCRIBES_A_KEY = re.compile(
    r"_(?:UR[LI]|ENDPOINT|FILE|PATH|DIR|NAME|HEADER|FIELD|TYPE|LIMIT|BUDGET|COUNT|MODEL|VERSION|PREFIX|ENV)$", re.I
)
_ADDRESS_VARIABLE = re.compile(r"WEBHOOK|(?:^|_)(?:DSN|(?:DATABASE|DB)_UR[LI]|CONNECTION_STRING)(?:_|$)", re.I)
_ADDRESS = re.compile(r"[\w+.-]+://(?:[^/@:\s]*:(?P<password>[^/\s]*)@)?[^/\s]*/?(?P<path>[^?\s]*)\S*")
_HEADER = re.compile(r"(?:^|[-_])(?:auth\w*|(?:api|access)?(?:key|token)|secret|password|credentials?)(?:$|[-_])", re.I)
_NOT_A_CREDENTIAL_HEADER = re.compile(r"idempotency|(?:model|deployment|cache|partition|routing)[-_]key", re.I)
# Hiding a value as short or as plain as `postgres` would rewrite ordinary text.
_COMMON_TEXT = re.compile(r".{0,7}|[A-Z]?[a-z]{0,15}", re.DOTALL)

_USERINFO = re.compile(r"(://[^/@:\s]{0,200}:)[^/\s]{1,500}@")
_ECHOED_HEADER = re.compile(
    rf"""(["'](?:{_CREDENTIAL_NAMES})["'][:,] ?b?["'](?:\w+ )?)([^"'\s]+)(?=["'])""", re.IGNORECASE
)
#: How each name of a credential ends. Looking back for one from a `=` or a quote is far quicker than finding a name.
_NAME_ENDS = ("key", "token", "secret", "jwt", "authorization", "assertion", "password", "passwd", "sig", "signature")
_AFTER_A_NAME = re.compile(f"""[='"](?:{"|".join(f"(?<={end}.)" for end in _NAME_ENDS)})""", re.IGNORECASE)
_KEY_PREFIXES = ("sk-", "ghp_", "gho_", "ghs_", "github_pat_", "xoxb-", "xoxp-", "AIza", "pplx-", "gsk_", "hf_")
_KEY_SHAPE = re.compile(rf"(?<![\w-])(?:{'|'.join(_KEY_PREFIXES)})(?=[\w-]*[A-Z])(?=[\w-]*[0-9])[\w-]{{24,}}")


def can_hide(value: str) -> bool:
    """Whether a value is unusual enough to be replaced wherever it appears."""
    return not _COMMON_TEXT.fullmatch(value)


@lru_cache(maxsize=1024)
def is_key_variable(name: str) -> bool:
    return bool(_VARIABLE.search(name)) and not _DESCRIBES_A_KEY.search(name)


@lru_cache(maxsize=256)
def is_credential_header(name: str) -> bool:
    return bool(_HEADER.search(name)) and not _NOT_A_CREDENTIAL_HEADER.search(name)


@lru_cache(maxsize=1024)
def secrets_in_address(name: str, value: str) -> tuple[str, ...]:
    """The secrets in a variable such as DATABASE_URL or SLACK_WEBHOOK_URL: its value, and its password or path."""
    address = _ADDRESS.fullmatch(value)
    if address and address["password"]:
        return value, address["password"], unquote(address["password"])
    if not _ADDRESS_VARIABLE.search(name):
        return ()
    return (value, address["path"]) if address and "WEBHOOK" in name.upper() else (value,)


def header_credentials(headers: Mapping[str, str]) -> list[str]:
    found = []
    for name in filter(is_credential_header, headers):
        scheme, _, credential = headers[name].strip().rpartition(" ")
        found.append(credential)
        if scheme.lower() == "basic":
            with contextlib.suppress(ValueError):
                found.append(base64.b64decode(credential).decode().partition(":")[2])
    return found


def lasting_claims(token: str) -> str:
    """What a signed token says, less the claims that change each time it is signed. Other text is returned as it is."""
    if found := SIGNED_TOKEN.fullmatch(token):
        with contextlib.suppress(ValueError, RecursionError):
            claims = json.loads(base64.urlsafe_b64decode(found[1] + "=="))
            return f"{HIDDEN}:{digest({name: claims[name] for name in claims if name not in _CLAIMS_THAT_CHANGE})}"
    return token


def hide_by_shape(text: str) -> str:
    """Hide whatever looks like a credential in text that is shown. Each `if` only avoids a slower search."""
    if "@" in text:
        text = _USERINFO.sub(rf"\g<1>{HIDDEN}@", text)
    if "=" in text and _AFTER_A_NAME.search(text):
        text = QUERY_FIELD.sub(lambda found: f"{found[1]}={HIDDEN}" if can_hide(found[2]) else found[0], text)
    if ("':" in text or '":' in text or "'," in text) and _AFTER_A_NAME.search(text):
        text = _ECHOED_HEADER.sub(lambda found: found[1] + HIDDEN if can_hide(found[2]) else found[0], text)
    if "eyJ" in text:
        text = SIGNED_TOKEN.sub(HIDDEN, text)
    if ("-" in text or "_" in text or "AIza" in text) and any(prefix in text for prefix in _KEY_PREFIXES):
        text = _KEY_SHAPE.sub(HIDDEN, text)
    return text
