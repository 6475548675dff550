"""Sending a request by way of its provider's SDK, which is imported only when a call is really made.

The SDK composes the address and the headers once, and each call then goes straight to the SDK's HTTP client.
Composing them anew for every call would take a third of a live run's processor time.
"""

import threading
from dataclasses import dataclass, field
from functools import cached_property
from importlib import import_module
from typing import Any
from urllib.parse import parse_qsl

from pytest_cricket.models.formats.api import ApiFormat
from pytest_cricket.models.providers.access import Access
from pytest_cricket.models.retrying import HOOKS, Attempt, timed_call, transport_error
from pytest_cricket.replay.calls.scopes import unrecorded


@dataclass
class Connection:
    api: ApiFormat
    access: Access
    timeout: float
    _request_template: Any = field(default=None, repr=False)
    _idle: list[Any] = field(default_factory=list, repr=False)
    _building: threading.Lock = field(default_factory=threading.Lock, repr=False)

    def post(self, pieces: list[bytes], attempt: Attempt) -> Any:
        """The HTTP library's response, whatever its status. Raises TransientError if none comes."""
        client, template = self._take_client(), self._request_template
        body = self._stream_type(pieces)
        request = self._http.Request(
            "POST", template.url, headers=template.headers, stream=body, extensions=template.extensions
        )
        request.headers["Content-Length"] = str(sum(map(len, pieces)))
        try:
            with timed_call(self.timeout, attempt):
                return client.send(request)
        except (self._http.HTTPError, OSError) as error:
            raise transport_error(error, self.access.safe_url, self.timeout) from None
        finally:
            self._idle.append(client)

    def warm_up(self) -> None:
        self._idle.append(self._take_client())

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()

    def _take_client(self) -> Any:
        # One client for each call in flight: a shared connection pool rescans every connection on every request.
        with self._building:
            self._request_template = self._request_template or self._build_template()
            if self._idle:
                return self._idle.pop()
            return self._sdk.DefaultHttpxClient(verify=self._trusted_certificates, event_hooks=HOOKS)

    def _build_template(self) -> Any:
        """The request that the SDK would send, caught by a mock transport, for its address and headers."""
        sdk, http, access = self._sdk, self._http, self.access
        base, _, query = access.url.partition("?")
        unsent = http.Client(transport=http.MockTransport(lambda _: http.Response(200)))
        on_vertex = self.api.path.endswith(":rawPredict")
        is_token = self.api.sdk == "anthropic" and (on_vertex or access.variable == "ANTHROPIC_AUTH_TOKEN")
        options = {
            "auth_token" if is_token else "api_key": access.key or "none",
            "base_url": base,
            "default_query": dict(parse_qsl(query, keep_blank_values=True)),
            "timeout": self.timeout,
        }
        with unrecorded(), sdk.Client(**options, http_client=unsent) as client:
            if self.api.sdk == "anthropic":  # Older SDKs would send the other credential to any host.
                setattr(client, "api_key" if is_token else "auth_token", None)
            request = client.post(self.api.path, body={}, cast_to=http.Response).request
        # The SDK would send the OpenAI account's ids to any host, and our dummy key beside a key in the headers.
        unwanted = [] if access.variable == "OPENAI_API_KEY" else ["OpenAI-Organization", "OpenAI-Project"]
        unwanted += ["X-Api-Key", "Authorization"] if access.credentials and not access.key else []
        for name in unwanted:
            request.headers.pop(name, None)
        request.headers.update(access.headers)
        return request

    @cached_property
    def _sdk(self) -> Any:
        return import_module(self.api.sdk)

    @cached_property
    def _http(self) -> Any:
        """The HTTP library that the SDK uses: httpx2, or httpx in an older release."""
        (client,) = (kind for kind in self._sdk.DefaultHttpxClient.__mro__ if kind.__name__ == "Client")
        return import_module(client.__module__.partition(".")[0])

    @cached_property
    def _stream_type(self) -> type:
        """A request body that is sent without joining its pieces, and that can be sent again after a redirect."""
        return type("Pieces", (list, self._http.SyncByteStream), {})

    @cached_property
    def _trusted_certificates(self) -> Any:
        return self._http.create_ssl_context()
