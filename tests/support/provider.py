"""A loopback server that speaks the three wire formats, and misbehaves when told to."""

import gzip
import itertools
import json
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

KEY = "loopback-test-credential"


@dataclass
class Seen:
    """A request that arrived."""

    method: str
    path: str
    headers: dict
    raw: bytes
    time: float
    #: How many identical requests came before it.
    repeat: int

    @property
    def body(self):
        return json.loads(self.raw or "{}")

    @property
    def prompt(self):
        turns = self.body.get("input") or self.body["messages"]
        content = turns if isinstance(turns, str) else turns[-1]["content"]
        return content if isinstance(content, str) else "".join(block["text"] for block in content)

    @property
    def judging(self):
        return b"Expected answer" in self.raw


@dataclass
class Raw:
    """A response given exactly, in place of a model's reply."""

    status: int = 200
    #: Bytes, an iterator of bytes to stream, or anything else as JSON.
    body: object = field(default_factory=lambda: {"error": {"message": "it went wrong"}})
    headers: dict = field(default_factory=dict)
    #: "drop" closes without a word, "half" sends half of the body, "hang" never answers, "drip" never finishes
    #: its body, and "drip headers" never its headers.
    fault: str | None = None


def busy(status):
    return Raw(status, headers={"Retry-After": "0"})


def wire_body(path, text, model="served-model-1", *, cut_off=False, urls=()):
    if path.endswith("/responses"):
        notes = [{"type": "url_citation", "url": url} for url in urls]
        message = {"type": "message", "content": [{"type": "output_text", "text": text, "annotations": notes}]}
        return {
            "model": model,
            "status": "incomplete" if cut_off else "completed",
            "incomplete_details": {"reason": "max_output_tokens"} if cut_off else None,
            "output": [{"type": "reasoning", "summary": []}, message],
            "usage": {"input_tokens": 100, "output_tokens": 10},
        }
    if path.endswith(("/messages", ":rawPredict")):
        cited = [{"type": "web_search_result_location", "url": url} for url in urls]
        return {
            "model": model,
            "content": [{"type": "thinking", "thinking": "{}"}, {"type": "text", "text": text, "citations": cited}],
            "stop_reason": "max_tokens" if cut_off else "end_turn",
            "usage": {"input_tokens": 100, "output_tokens": 10},
        }
    notes = [{"type": "url_citation", "url_citation": {"url": url}} for url in urls]
    message = {"role": "assistant", "content": text, "annotations": notes}
    return {
        "model": model,
        "choices": [{"index": 0, "message": message, "finish_reason": "length" if cut_off else "stop"}],
        "usage": {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110},
    }


class FakeProvider:
    """`reply` is a function from a Seen to a model's text or a Raw."""

    def __init__(self, reply=lambda seen: '{"no_answer": true}', delay=0):
        self.reply = reply
        self.delay = delay
        self.seen = []
        self.in_flight = self.peak = 0
        self.lock = threading.Lock()
        self.closing = threading.Event()
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.provider = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    @property
    def environment(self):
        """The variables that point every built-in provider here."""
        names = ("OPENAI", "ANTHROPIC", "GEMINI", "PERPLEXITY")
        urls = {f"{name}_BASE_URL": self.url + ("" if name == "ANTHROPIC" else "/v1") for name in names}
        return {**urls, **{f"{name}_API_KEY": KEY for name in names}}

    def close(self):
        if not self.closing.is_set():
            self.closing.set()
            self._server.shutdown()
            self._server.server_close()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()


class _Server(ThreadingHTTPServer):
    request_queue_size = 512

    def handle_error(self, request, client_address):
        pass  # Clients hang up on purpose here.


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        provider = self.server.provider
        raw = self.rfile.read(int(self.headers.get("Content-Length") or 0))
        headers = {name.lower(): value for name, value in self.headers.items()}
        with provider.lock:
            repeat = sum(earlier.raw == raw and earlier.path == self.path for earlier in provider.seen)
            seen = Seen(self.command, self.path, headers, raw, time.monotonic(), repeat)
            provider.seen.append(seen)
            provider.in_flight += 1
            provider.peak = max(provider.peak, provider.in_flight)
        try:
            time.sleep(provider.delay)
            reply = provider.reply(seen)
        finally:
            with provider.lock:
                provider.in_flight -= 1
        self._send(
            reply if isinstance(reply, Raw) else Raw(body=wire_body(self.path.partition("?")[0], reply)), provider
        )

    do_GET = do_POST

    def _send(self, reply, provider):
        self.close_connection = self.close_connection or bool(reply.fault) or provider.closing.is_set()
        if reply.fault == "hang":
            provider.closing.wait()
        if reply.fault in ("drop", "hang") or provider.closing.is_set():
            return
        if reply.fault == "drip headers":
            self.wfile.write(b"HTTP/1.1 200 OK\r\nX-Slow: ")
            return self._drip(provider)
        if isinstance(reply.body, Iterator):
            return self._stream(reply)
        body = reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode()
        headers = {"Content-Type": "application/json", "Set-Cookie": "session=loopback-cookie", **reply.headers}
        if "gzip" in self.headers.get("Accept-Encoding", "") and not reply.fault:
            body, headers["Content-Encoding"] = gzip.compress(body), "gzip"
        self.send_response(reply.status)
        for name, value in {**headers, "Content-Length": 10**6 if reply.fault else len(body)}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body[: len(body) // 2] if reply.fault else body)
        if reply.fault == "drip":
            self._drip(provider)

    def _drip(self, provider):
        while not provider.closing.wait(0.02):
            self.wfile.write(b" ")

    def _stream(self, reply):
        self.send_response(reply.status)
        for name, value in {
            "Content-Type": "text/event-stream",
            "Transfer-Encoding": "chunked",
            **reply.headers,
        }.items():
            self.send_header(name, value)
        self.end_headers()
        for chunk in [*reply.body] if reply.fault else itertools.chain(reply.body, [b""]):
            self.wfile.write(b"%x\r\n%s\r\n" % (len(chunk), chunk))

    def log_message(self, *_):
        pass
