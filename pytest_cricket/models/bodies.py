"""What a provider's model is sent for a message, and what that request's cassette is found by."""

import json
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

from msgspec.structs import replace

from pytest_cricket.core.text import digest
from pytest_cricket.models.access import deployment_details, header_details
from pytest_cricket.models.services import Service, always_searches, naming_fields, released_naming_fields
from pytest_cricket.models.wires.wire import Body, Message
from pytest_cricket.replay.cassettes import Request, canonical, placeholder, schema_order
from pytest_cricket.settings.models import NamedModel


@dataclass(frozen=True)
class Requests:
    service: Service
    model: str
    config: NamedModel
    folder: str
    uri: str

    def stored(self, message: Message, label: str, trial: int) -> Request:
        """A breakpoint changes the price and not the answer, so it is left out."""
        naming, released = naming_fields(self.service, self.model), released_naming_fields(self.service, self.model)
        request = self._request(self._body(message, naming), label, trial)
        if released != naming:
            request = replace(request, released=self._request(self._body(message, released), label, trial))
        request = request.stricter(*self._details)
        # Version 0.1.0 sent no headers, so none of its recordings can answer for one.
        return replace(request, released=None) if self.header_details else request

    def sent(self, message: Message, *, breakpoint: bool) -> list[bytes]:
        """Its JSON, in pieces. Every call in flight sends the same copy of the shared text."""
        body = self._body(replace(message, breakpoint=breakpoint), naming_fields(self.service, self.model))
        encoded, stand_in = _encode(body), placeholder(message.shared)
        if stand_in == message.shared:
            return [encoded]
        before, _, after = encoded.partition(stand_in.encode())
        return [before, _encode_shared(message.shared), after]

    @cached_property
    def header_details(self) -> list[str]:
        return header_details(self.config.headers)

    @cached_property
    def _details(self) -> list[str]:
        config = self.config
        return [*schema_order(config.params), *deployment_details(config.base_url or ""), *self.header_details]

    def _request(self, body: Body, label: str, trial: int) -> Request:
        text = canonical(body)
        key = digest("POST", self.service.wire.path, text)
        return Request(folder=self.folder, label=label, key=key, trial=trial, uri=self.uri, body=text)

    def _body(self, message: Message, naming: dict[str, Any]) -> Body:
        wire, params = self.service.wire, self.config.params
        tools = wire.search if message.search and not always_searches(self.model) else {}
        if "tools" in tools and "tools" in params and "web_search" not in canonical(params["tools"]):
            params = {**params, "tools": [*params["tools"], *tools["tools"]]}
        if (stand_in := placeholder(message.shared)) != message.shared:
            message = replace(message, shared=stand_in)
        return {**naming, **wire.write(message), **tools, **params}


def _encode(value: object) -> bytes:
    return json.dumps(value, ensure_ascii=False, default=str).encode(errors="replace")


@lru_cache(maxsize=16)
def _encode_shared(text: str) -> bytes:
    return _encode(text)[1:-1]
