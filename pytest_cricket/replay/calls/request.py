"""An app's HTTP request, whichever library made it."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any
from urllib.parse import SplitResult, urlsplit

from pytest_cricket.core.text import parse_shallow


@dataclass
class AppRequest:
    method: str
    url: str
    headers: Mapping[str, str]
    body: bytes

    @classmethod
    def of(cls, method: str, url: object, headers: Any, body: object) -> "AppRequest":
        """Build one from a library's own values. aiohttp gives a JSON body before it is encoded."""
        if body and not isinstance(body, bytes | bytearray | str):
            body = json.dumps(body, default=str)
        content = body.encode(errors="backslashreplace") if isinstance(body, str) else bytes(body or b"")  # type: ignore[call-overload]
        return cls(method.upper(), str(url), plain_headers(headers), content)

    @cached_property
    def parts(self) -> SplitResult:
        return urlsplit(self.url)

    @property
    def content_type(self) -> str:
        return self.headers.get("content-type", "")

    @cached_property
    def text(self) -> str:
        text = self.body.decode(errors="backslashreplace")
        boundary = re.search('boundary="?([^";]+)', self.content_type)
        return text.replace(boundary[1], "boundary") if boundary else text  # A multipart boundary is random.

    @cached_property
    def json(self) -> Any:
        """The body's JSON, or None if it has none."""
        return parse_shallow(self.text)

    @property
    def fields(self) -> Mapping[str, Any]:
        return self.json if isinstance(self.json, dict) else {}


def plain_headers(headers: Any) -> dict[str, str]:
    def text(value: object) -> str:
        return value.decode("latin-1") if isinstance(value, bytes) else str(value)

    return {text(name).lower(): text(value) for name, value in headers.items()}
