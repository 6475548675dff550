"""What is particular to calls to AWS: their signatures, and the binary format in which Bedrock streams."""

import base64
import json
import re
import struct
from collections.abc import Mapping
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

from pytest_cricket.core.text import parse_json
from pytest_cricket.replay.storage.credentials import HIDDEN
from pytest_cricket.replay.storage.secrets import Secrets
from pytest_cricket.replay.storage.streams import conceal_response

EVENT_STREAM = "application/vnd.amazon.eventstream"

_SIGNED_FOR = re.compile(r"/([\w-]+)/aws4_request")
_SECRET_SERVICES = ("sts", "secretsmanager", "ssm", "kms", "ecr")
#: These hand out credentials to unsigned requests.
_LOGIN_HOST = re.compile(r"169\.254\.[0-9.]+|fd00:ec2::\w+|(?:sts|portal\.sso|oidc|cognito-\w+)\..*amazonaws\.com")
#: A message starts with its own length, the length of its headers and a checksum, and ends with another checksum.
_PRELUDE = struct.Struct(">III")
_CHECKSUM_BYTES = 4
_EVENT_HEADER = b"\x0d:message-type\x07\x00\x05event"


def signed_service(headers: Mapping[str, str]) -> str | None:
    """The AWS service that a request is signed for, if any."""
    found = _SIGNED_FOR.search(headers.get("authorization", ""))
    return found[1] if found else None


def hands_out_secrets(url: str, headers: Mapping[str, str]) -> bool:
    """Whether the response is itself a secret, in a form that cannot be hidden. Such a call is never recorded."""
    return signed_service(headers) in _SECRET_SERVICES or bool(_LOGIN_HOST.fullmatch(urlsplit(url).hostname or ""))


def read_events(stream: bytes) -> list[Any] | None:
    """The JSON of each event of a stream, or None if the stream holds an error or was cut short."""
    events, start = [], 0
    while start + _PRELUDE.size <= len(stream):
        length, header_length, _ = _PRELUDE.unpack_from(stream, start)
        headers_start = start + _PRELUDE.size
        payload_start, end = headers_start + header_length, start + length
        if payload_start > end or _EVENT_HEADER not in stream[headers_start:payload_start]:
            return None
        events.append(_unwrap(parse_json(stream[payload_start : end - _CHECKSUM_BYTES])))
        start = end
    return events if start == len(stream) else None


def would_store_a_secret(stream: bytes, secrets: Secrets) -> bool:
    """Whether a stream holds a secret in base64 or across events, which their checksums keep from being rewritten."""
    held = conceal_response(json.dumps(read_events(stream)), secrets).count(HIDDEN)
    return held > secrets.conceal(stream.decode("latin-1")).count(HIDDEN)


def _unwrap(event: Any) -> Any:
    """InvokeModel wraps each of the model's own events in base64."""
    with suppress(KeyError, TypeError, ValueError):
        return parse_json(base64.b64decode(event["bytes"]))
    return event
