"""Building a provider's request, both as it is sent and as it is stored in a cassette."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

from msgspec.structs import replace

from pytest_cricket.core.text import digest
from pytest_cricket.models.formats.api import Body, Message
from pytest_cricket.models.providers.access import deployment_details, header_details
from pytest_cricket.models.providers.services import Service, always_searches, legacy_model_fields, model_fields
from pytest_cricket.replay.storage.cassettes import Request, canonical, placeholder, schema_order
from pytest_cricket.replay.storage.ignoring import without_text
from pytest_cricket.settings.schema import NamedModel


@dataclass(frozen=True)
class RequestBuilder:
    service: Service
    model: str
    table: NamedModel
    folder: str
    uri: str
    ignored_text: Sequence[str] = ()

    def stored(self, message: Message, label: str, trial: int) -> Request:
        """The request as a cassette's key. A cache breakpoint changes only the price, so it is left out."""
        fields, released = model_fields(self.service, self.model), legacy_model_fields(self.service, self.model)
        request = self._request(self._body(message, fields), label, trial)
        if released != fields:
            request = replace(request, released=self._request(self._body(message, released), label, trial))
        request = request.stricter(*self._details)
        # Early builds of 0.1.0 sent no headers, so none of their recordings matches a request that has some.
        return replace(request, released=None) if self.header_details else request

    def sent(self, message: Message, *, breakpoint: bool) -> list[bytes]:
        """The JSON body in pieces, so that all the calls in flight share one copy of a long context."""
        body = self._body(replace(message, breakpoint=breakpoint), model_fields(self.service, self.model))
        encoded, marker = _encode(body), placeholder(message.shared)
        if marker == message.shared:
            return [encoded]
        before, _, after = encoded.partition(marker.encode())
        return [before, _encode_shared(message.shared), after]

    @cached_property
    def header_details(self) -> list[str]:
        return header_details(self.table.headers)

    @cached_property
    def _details(self) -> list[str]:
        table = self.table
        return [*schema_order(table.params), *deployment_details(table.base_url or ""), *self.header_details]

    def _request(self, body: Body, label: str, trial: int) -> Request:
        text = canonical(body)
        key = digest("POST", self.service.api.path, without_text(text, self.ignored_text))
        return Request(folder=self.folder, label=label, key=key, trial=trial, uri=self.uri, body=text)

    def _body(self, message: Message, fields: dict[str, Any]) -> Body:
        api, params = self.service.api, self.table.params
        tools = api.search if message.search and not always_searches(self.model) else {}
        if "tools" in tools and "tools" in params and "web_search" not in canonical(params["tools"]):
            params = {**params, "tools": [*params["tools"], *tools["tools"]]}
        if (marker := placeholder(message.shared)) != message.shared:
            message = replace(message, shared=marker)
        return {**fields, **api.write(message), **tools, **params}


def _encode(value: object) -> bytes:
    return json.dumps(value, ensure_ascii=False, default=str).encode(errors="replace")


@lru_cache(maxsize=16)
def _encode_shared(text: str) -> bytes:
    return _encode(text)[1:-1]
