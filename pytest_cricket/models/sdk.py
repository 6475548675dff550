"""Sending a request through its provider's SDK, which is imported only when a call is really made."""

import inspect
import threading
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from importlib import import_module
from typing import Any, NamedTuple
from urllib.parse import parse_qsl

from pytest_cricket.models.access import Access
from pytest_cricket.models.transport import HOOKS, own_call, transport_fault
from pytest_cricket.models.wires.wire import Wire


class Received(NamedTuple):
    status: int
    headers: Mapping[str, str]
    text: str
    seconds: float


@dataclass
class Connection:
    wire: Wire
    access: Access
    timeout: float
    _idle: list[Any] = field(default_factory=list, repr=False)
    _building: threading.Lock = field(default_factory=threading.Lock, repr=False)

    def post(self, pieces: list[bytes]) -> Received:
        """The response, whatever its status. Raises Transient if none comes."""
        client = self._take_client()
        sdk, http, started = self._sdk, self._http, time.monotonic()
        try:
            with own_call(self.timeout):
                response = client.post(self.wire.path, **self._arguments(pieces), cast_to=http.Response)
        except sdk.APIStatusError as error:
            response = error.response
        except (sdk.APIConnectionError, http.HTTPError, OSError) as error:
            cause = (error.__cause__ or error) if isinstance(error, sdk.APIConnectionError) else error
            raise transport_fault(cause, self.access.shown, self.timeout) from None
        finally:
            self._idle.append(client)
        text = response.content.decode(errors="replace")
        return Received(response.status_code, response.headers, text, time.monotonic() - started)

    def warm_up(self) -> None:
        self._idle.append(self._take_client())

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()

    def _take_client(self) -> Any:
        # One client for each call in flight: a shared connection pool rescans every connection on every request.
        with self._building:
            return self._idle.pop() if self._idle else self._build_client()

    def _build_client(self) -> Any:
        sdk, access = self._sdk, self.access
        base, _, query = access.url.partition("?")
        options = {
            "base_url": base,
            "default_query": dict(parse_qsl(query, keep_blank_values=True)),
            "timeout": self.timeout,
            "max_retries": 0,
            "http_client": sdk.DefaultHttpxClient(verify=self._trusted_certificates, event_hooks=HOOKS),
        }
        if self.wire.sdk == "openai":
            return sdk.OpenAI(api_key=access.key or "none", **options)
        is_token = access.variable == "ANTHROPIC_AUTH_TOKEN"
        given, other = ("auth_token", "api_key") if is_token else ("api_key", "auth_token")
        client = sdk.Anthropic(**{given: access.key or "none"}, **options)
        setattr(client, other, None)  # Older releases take it from the environment, and would send it to any host.
        return client

    def _arguments(self, pieces: list[bytes]) -> dict[str, Any]:
        if not self._takes_pieces:
            return {"body": b"".join(pieces), "options": {"headers": self._headers}}
        # Without a length, pieces would go chunked, which not every server takes.
        headers = {**self._headers, "Content-Length": str(sum(map(len, pieces)))}
        return {"content": pieces if len(pieces) > 1 else pieces[0], "options": {"headers": headers}}

    @cached_property
    def _headers(self) -> dict[str, Any]:
        """Without the OpenAI account's ids, unless its key is used, and without a stand-in key beside a real one."""
        access = self.access
        unwanted = [] if access.variable == "OPENAI_API_KEY" else ["OpenAI-Organization", "OpenAI-Project"]
        if access.credentials and not access.key:
            unwanted += ["X-Api-Key", "Authorization"]
        spelled = {name.lower(): name for name in ("X-Api-Key", "Authorization", *unwanted)}
        configured = {spelled.get(name.lower(), name): value for name, value in access.headers.items()}
        return dict.fromkeys(unwanted, self._sdk.omit) | configured

    @cached_property
    def _sdk(self) -> Any:
        return import_module(self.wire.sdk)

    @cached_property
    def _http(self) -> Any:
        """httpx2, or httpx under an older SDK."""
        (client,) = (kind for kind in self._sdk.DefaultHttpxClient.__mro__ if kind.__name__ == "Client")
        return import_module(client.__module__.partition(".")[0])

    @cached_property
    def _takes_pieces(self) -> bool:
        return "content" in inspect.signature(self._sdk.Client.post).parameters

    @cached_property
    def _trusted_certificates(self) -> Any:
        return self._http.create_ssl_context()
