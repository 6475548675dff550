"""Routing each HTTP library through the recorder.

vcrpy's own `use_cassette` patches globally for one cassette, and its stubs for requests, urllib3 and urllib unpatch
everything for a moment, so threaded calls land in the wrong cassette or escape. These patches stay for the whole run.
"""

import copy
import io
import json
from collections.abc import Callable, Iterable
from contextlib import aclosing, closing
from types import SimpleNamespace
from typing import Any

from msgspec.structs import replace

from pytest_cricket.replay.calls import aws
from pytest_cricket.replay.calls.exchange import open_exchange
from pytest_cricket.replay.calls.recorder import Recorder
from pytest_cricket.replay.calls.request import AppRequest, plain_headers
from pytest_cricket.replay.storage.codec import Response

Patch = Callable[[Any, str, Any], None]
_LENGTH_HEADERS = ("content-length", "transfer-encoding")


def patch_httpx(recorder: Recorder, patch: Patch, httpx: Any) -> None:
    """Patch httpx or httpx2, which have the same interface."""
    real, real_async = httpx.HTTPTransport.handle_request, httpx.AsyncHTTPTransport.handle_async_request

    def with_body(request: Any, body: bytes | None) -> Any:
        if body is None:
            return request
        headers = [(name, value) for name, value in request.headers.multi_items() if name not in _LENGTH_HEADERS]
        return httpx.Request(request.method, request.url, headers=headers, content=body, extensions=request.extensions)

    def received(live: Any, body: bytes) -> Response:
        return _to_response(live.status_code, live.reason_phrase, live.headers.multi_items(), body)

    def rebuilt(found: Response) -> Any:
        headers = [(name.encode(), value.encode()) for name, value in _header_pairs(found)]
        reason = {"reason_phrase": found.reason.encode()}
        return httpx.Response(found.status, headers=headers, stream=httpx.ByteStream(found.body), extensions=reason)

    def handle(transport: Any, request: Any) -> Any:
        if not (exchange := open_exchange(recorder, str(request.url), request.headers)):
            return real(transport, request)

        def fetch(body: bytes | None) -> Response:
            with closing(real(transport, with_body(request, body))) as live:
                return received(live, live.read())

        sent = AppRequest.of(request.method, request.url, request.headers, request.read())
        return rebuilt(exchange.send(sent, fetch))

    async def handle_async(transport: Any, request: Any) -> Any:
        if not (exchange := open_exchange(recorder, str(request.url), request.headers)):
            return await real_async(transport, request)

        async def fetch(body: bytes | None) -> Response:
            async with aclosing(await real_async(transport, with_body(request, body))) as live:
                return received(live, await live.aread())

        sent = AppRequest.of(request.method, request.url, request.headers, await request.aread())
        return rebuilt(await exchange.send_async(sent, fetch))

    patch(httpx.HTTPTransport, "handle_request", handle)
    patch(httpx.AsyncHTTPTransport, "handle_async_request", handle_async)


def patch_aiohttp(recorder: Recorder, patch: Patch, aiohttp: Any) -> None:
    """Use vcrpy's stub, with an empty cassette, to work out what aiohttp will send and to build its response."""
    real = aiohttp.ClientSession._request

    async def request(session: Any, method: str, url: Any, **options: Any) -> Any:
        url = session._build_url(url)
        if not (exchange := open_exchange(recorder, str(url), session._prepare_headers(options.get("headers")))):
            return await real(session, method, url, **options)
        from vcr.stubs.aiohttp_stubs import build_response, vcr_request

        seen: list[Any] = []

        async def send(*_: object, **options: Any) -> Any:
            async def fetch(body: bytes | None) -> Response:
                field = "json" if options.get("data") is None else "data"
                other = {} if body is None else {field: json.loads(body) if field == "json" else body}
                async with await real(session, method, url, **options | other) as live:
                    return _to_response(live.status, live.reason or "", live.headers.items(), await live.read())

            (asked,) = seen
            found = await exchange.send_async(AppRequest.of(method, asked.uri, asked.headers, asked.body_bytes), fetch)
            status, content = {"code": found.status, "message": found.reason}, {"string": found.body}
            return build_response(asked, {"status": status, "headers": found.headers, "body": content}, [])

        empty = SimpleNamespace(can_play_response_for=seen.append, write_protected=False)
        empty.filter_request = empty.append = lambda *_: None
        return await vcr_request(empty, send)(session, method, url, **options)

    patch(aiohttp.ClientSession, "_request", request)


def patch_requests(recorder: Recorder, patch: Patch, requests: Any) -> None:
    real = requests.adapters.HTTPAdapter.send

    def send(adapter: Any, request: Any, *arguments: Any, **options: Any) -> Any:
        if not (exchange := open_exchange(recorder, request.url, request.headers)):
            return real(adapter, request, *arguments, **options)
        from urllib3 import HTTPResponse

        request.body = _read_body(request.body)
        original = None

        def fetch(body: bytes | None) -> Response:
            nonlocal original
            asked = request.copy()
            if body is not None:
                asked.body, asked.headers["Content-Length"] = body, str(len(body))
            live = real(adapter, asked, *arguments, **options)
            original = getattr(live.raw, "_original_response", None)  # A session reads its cookies from this.
            return _to_response(live.status_code, live.reason or "", live.headers.items(), live.content)

        found = exchange.send(AppRequest.of(request.method, request.url, request.headers, request.body), fetch)
        raw = HTTPResponse(
            body=io.BytesIO(found.body),
            headers={name: ", ".join(values) for name, values in found.headers.items()},
            status=found.status,
            reason=found.reason,
            preload_content=False,
            original_response=original,
        )
        return adapter.build_response(request, raw)

    patch(requests.adapters.HTTPAdapter, "send", send)


def patch_urllib3(recorder: Recorder, patch: Patch, urllib3: Any) -> None:
    """For boto3 and the other clients that use urllib3 directly. A call through requests is caught before this."""
    real = urllib3.HTTPConnectionPool.urlopen

    def urlopen(
        pool: Any, method: str, url: str, body: Any = None, headers: Any = None, *rest: Any, **options: Any
    ) -> Any:
        address, sent_headers = _full_url(pool, url), plain_headers(pool.headers if headers is None else headers)
        if aws.hands_out_secrets(address, sent_headers) or not (
            exchange := open_exchange(recorder, address, sent_headers)
        ):
            return real(pool, method, url, body, headers, *rest, **options)
        body = _read_body(body)
        decodes, is_head = options.get("decode_content", True), method.upper() == "HEAD"

        def fetch(other_body: bytes | None) -> Response:
            unframed = {name: value for name, value in sent_headers.items() if name not in _LENGTH_HEADERS}
            request = (body, headers) if other_body is None else (other_body, unframed)
            live = real(pool, method, url, *request, *rest, **options | {"preload_content": True, "release_conn": True})
            received = _to_response(
                live.status, live.reason or "", live.headers.items(), live.data or b"", decoded=decodes
            )
            # S3 gives an object's size as the length of a response that has no body.
            size = {"content-length": live.headers.getlist("content-length")} if is_head else {}
            return replace(received, headers={**received.headers, **size})

        found = exchange.send(AppRequest.of(method, address, sent_headers, body), fetch)
        return urllib3.HTTPResponse(
            body=io.BytesIO(found.body),
            headers=_header_pairs(found) + ([] if is_head else [("content-length", str(len(found.body)))]),
            status=found.status,
            reason=found.reason,
            preload_content=options.get("preload_content", True),
            decode_content=decodes,
            request_method=method,
            request_url=url,
        )

    patch(urllib3.HTTPConnectionPool, "urlopen", urlopen)


def patch_urllib(recorder: Recorder, patch: Patch, urllib_request: Any) -> None:
    real = urllib_request.AbstractHTTPHandler.do_open

    def do_open(handler: Any, connection: Any, request: Any, **options: Any) -> Any:
        headers = dict(request.header_items())
        if not (exchange := open_exchange(recorder, request.full_url, headers)):
            return real(handler, connection, request, **options)

        def fetch(body: bytes | None) -> Response:
            asked = request
            if body is not None:
                asked = copy.copy(request)
                asked.headers, asked.unredirected_hdrs = dict(request.headers), dict(request.unredirected_hdrs)
                asked.data = body
                asked.add_unredirected_header("Content-length", str(len(body)))
            with real(handler, connection, asked, **options) as live:
                return _to_response(live.status, live.reason, live.headers.items(), live.read(), decoded=False)

        if (data := _read_body(request.data)) is not request.data:
            request.data = data
        method = request.get_method()
        found = exchange.send(AppRequest.of(method, request.full_url, headers, data), fetch)
        return _urllib_response(found, method, request.full_url)

    patch(urllib_request.AbstractHTTPHandler, "do_open", do_open)


PATCHERS: dict[str, Callable[[Recorder, Patch, Any], None]] = {
    "httpx": patch_httpx,
    "httpx2": patch_httpx,
    "aiohttp": patch_aiohttp,
    "requests": patch_requests,
    "urllib3": patch_urllib3,
    "urllib.request": patch_urllib,
}


def _full_url(pool: Any, target: str) -> str:
    """urllib3 is given only the path, unless the call goes to a proxy."""
    host = f"[{pool.host}]" if ":" in pool.host else pool.host
    port = "" if pool.port in (None, 443 if pool.scheme == "https" else 80) else f":{pool.port}"
    return f"{pool.scheme}://{host}{port}{target}" if target.startswith("/") else target


def _read_body(body: Any) -> Any:
    """Read a file or an iterator into bytes, since both the cassette and the server need the body."""
    if body is None or isinstance(body, str | bytes | bytearray):
        return body
    chunks = [body.read()] if hasattr(body, "read") else body
    return b"".join(chunk.encode() if isinstance(chunk, str) else chunk for chunk in chunks)


def _to_response(
    status: int, reason: str, headers: Iterable[tuple[str, str]], body: bytes, *, decoded: bool = True
) -> Response:
    grouped: dict[str, list[str]] = {}
    for name, value in headers:
        if (name := name.lower()) not in _LENGTH_HEADERS and not (decoded and name == "content-encoding"):
            grouped.setdefault(name, []).append(value)
    return Response(status=status, reason=reason, headers=grouped, body=body)


def _header_pairs(found: Response) -> list[tuple[str, str]]:
    return [(name, value) for name, values in found.headers.items() for value in values]


def _urllib_response(found: Response, method: str, url: str) -> Any:
    from http.client import HTTPResponse

    body = found.body
    lines = [
        f"HTTP/1.1 {found.status} {found.reason}",
        *(f"{name}: {value}" for name, value in _header_pairs(found)),
        f"Content-Length: {len(body)}\r\n\r\n",
    ]
    stream = io.BufferedReader(io.BytesIO("\r\n".join(lines).encode("latin-1", "replace") + body))
    connection: Any = SimpleNamespace(makefile=lambda *_: stream)
    response: Any = HTTPResponse(connection, method=method)
    response.begin()
    response.url, response.msg = url, response.reason
    return response
