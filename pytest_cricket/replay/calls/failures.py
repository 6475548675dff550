"""Recognising that one of an app's calls failed, even if its status is 200."""

import errno
import re
import socket
from typing import Any

from pytest_cricket.core.text import parse_json
from pytest_cricket.replay.calls import aws
from pytest_cricket.replay.storage.codec import Request, Response

# A service's other client errors are answers that an app may rely on, such as "no such collection".
_REFUSALS = (401, 402, 403, 408, 429)
_STREAMED_ERROR = re.compile(
    rb"^(?:event: ?(?:error|response\.failed)|"
    rb'data: ?\{\s*"(?:error"\s*:\s*[{"]|type"\s*:\s*"(?:error|response\.failed)"))',
    re.MULTILINE,
)
_NO_ROUTE = (errno.ECONNREFUSED, errno.ENETUNREACH, errno.EHOSTUNREACH, errno.EADDRNOTAVAIL)
# On Windows, asyncio reports these with errno 22 (EINVAL), and only `winerror` tells them from a bad argument.
_NO_ROUTE_ON_WINDOWS = (1214, 1225, 1231, 1232)
_CONNECT_TIMEOUTS = ("ConnectTimeout", "ConnectTimeoutError", "ConnectionTimeoutError")


def failure(request: Request, response: Response, *, from_model: bool) -> str | None:
    """How the call failed, in a few words, or None if it did not."""
    status, body, content_type = response.status, response.body, response.content_type
    throttled = any("Throttl" in kind for kind in response.headers.get("x-amzn-errortype", ()))  # AWS may say 400.
    if status >= 500 or status in _REFUSALS or throttled or (from_model and status >= 400):
        return f"HTTP {status}"
    if status != 200 or "content-encoding" in response.headers:
        return None
    if "text/html" in content_type and request.content_type == "application/json" and request.body:
        return "an HTML page" if parse_json(body) is None else None
    if aws.EVENT_STREAM in content_type:
        return "an error inside a stream" if aws.read_events(body) is None else None
    if "event-stream" in content_type and _STREAMED_ERROR.search(body):
        return "an error inside a stream"
    if from_model and (b'"error"' in body) and any(map(_holds_error, _documents(body))):
        return "an error under HTTP 200"
    if "application/json" in content_type and body.strip() not in (b"", b"null") and parse_json(body) is None:
        # Some servers stream lines of JSON under this type.
        return "incomplete JSON" if parse_json(body.strip().rpartition(b"\n")[2]) is None else None
    return None


def is_unreachable(error: BaseException | None, depth: int = 8) -> bool:
    """Whether no connection was made at all. Each library wraps the socket's error in its own."""
    if error is None or not depth:
        return False
    if isinstance(error, socket.gaierror) or type(error).__name__ in _CONNECT_TIMEOUTS:
        return True
    if getattr(error, "errno", None) in _NO_ROUTE or getattr(error, "winerror", None) in _NO_ROUTE_ON_WINDOWS:
        return True
    inner = error.exceptions if isinstance(error, BaseExceptionGroup) else [error.__cause__ or error.__context__]
    return any(is_unreachable(each, depth - 1) for each in inner)


def _documents(body: bytes) -> list[Any]:
    if (whole := parse_json(body)) is not None:
        return whole if isinstance(whole, list) else [whole]
    return [parse_json(line.removeprefix(b"data:")) for line in body.splitlines() if b'"error"' in line]


def _holds_error(document: Any) -> bool:
    if not isinstance(document, dict):
        return False
    choices = document.get("choices")
    failed = document.get("error") or document.get("finish_reason") == "error"
    return bool(failed) or (isinstance(choices, list) and any(map(_holds_error, choices)))
