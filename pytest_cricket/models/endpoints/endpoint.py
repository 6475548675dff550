"""An app behind an HTTP endpoint. It is the thing under test, so by default it is never replayed."""

import threading
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from functools import partial
from http.cookiejar import CookieJar, DefaultCookiePolicy
from typing import Any, NamedTuple
from urllib.parse import urlsplit
from uuid import uuid4

from msgspec.structs import replace

from pytest_cricket.core.errors import CaseError, UsageError
from pytest_cricket.core.records.messages import Prompt, Reply
from pytest_cricket.core.records.question import Question
from pytest_cricket.core.records.run import ModelInfo
from pytest_cricket.core.steps import Step
from pytest_cricket.core.text import digest, one_line, plural
from pytest_cricket.models.costs import usage
from pytest_cricket.models.endpoints.response_reader import ParsedResponse, ResponseReader
from pytest_cricket.models.endpoints.templates import Template, as_json, as_text
from pytest_cricket.models.providers.access import expand, header_details, hide
from pytest_cricket.models.retrying import (
    HOOKS,
    Attempt,
    TransientError,
    failed_seconds,
    may_retry,
    retry_after,
    timed_call,
    transport_error,
)
from pytest_cricket.models.source import Source, SourceConfig, Traits
from pytest_cricket.replay.calls.ledger import current_ledger
from pytest_cricket.replay.storage.cassettes import Miss, Request, Response, canonical, schema_order
from pytest_cricket.replay.storage.codec import folder_name
from pytest_cricket.replay.storage.credentials import header_credentials
from pytest_cricket.replay.storage.secrets import real_key

_MAX_MEGABYTES = 32


class _Session(NamedTuple):
    """What lets an app tell one conversation from another. Each trial of each case has its own."""

    id: str
    cookies: CookieJar


class _Received(NamedTuple):
    status: int
    headers: Mapping[str, str]
    content: bytes
    #: For each chunk, the bytes received so far and the seconds that had passed.
    arrivals: list[tuple[int, float]]


class Endpoint(Source):
    def __init__(self, config: SourceConfig) -> None:
        self.name, self.table, self.cassettes = config.name, config.table, config.cassettes
        self._is_live, self._timeout, self._has_budget = config.is_live, config.timeout, config.has_budget
        # A development server may not cope with more than one call at a time from each worker.
        self._retrier = config.retrier(config.settings.concurrency or config.workers)
        self.traits = Traits(retrieves=bool(self.table.sources))
        self._where = f"[tool.cricket.models.{self.name}]"
        self._template = Template(self.table, self._where)
        self._reader = ResponseReader(self.name, self.table, self._where)
        self._missing = " and ".join(name for name in self._template.variables if not real_key(name)) or None
        self._client: Any = None
        self._building = threading.Lock()

    def prepare(self, prompt: Prompt, question: Question) -> Step[Reply]:
        return Step(partial(self._ask, prompt, question.kind == "json"), cost_unknown=True)

    def info(self, modes: Sequence[str]) -> ModelInfo:
        asked = digest(urlsplit(self.table.url or "").path, canonical(self._template.request))
        return ModelInfo(name=self.name, provider="http", hash=asked)

    def problems(self) -> Iterator[str]:
        record = self.cassettes.mode
        replays = self.table.replay and record in ("missing", "none")
        if self._missing and not replays:
            yield f"{self._where} needs {self._missing}, which is not set."
        if record == "none" and not replays and not self._is_live(*self._address):
            yield (
                f"{self.name} is the app under test, so it is called live, and --cricket-record=none forbids that. "
                f'Add live-hosts = ["{self._address[0]}"] to [tool.cricket] to allow this one host.'
            )
        if self._has_budget and not self.table.price:
            yield f"A budget needs {self.name}'s price. Add price = {{ request = 0.01 }} to {self._where}."

    def warnings(self, questions: Iterable[Question]) -> Iterator[str]:
        questions = list(questions)
        for field in self._template.unsent:
            if count := sum(bool(getattr(question, field)) for question in questions):
                yield (
                    f"{self.name} is not sent the `{field}` of {plural(count, 'question')}. "
                    f"Put {{{field}}} in the request of {self._where}."
                )

    def close(self) -> None:
        if self._client:
            self._client.close()

    @property
    def _address(self) -> tuple[str, int]:
        try:
            url = urlsplit(expand(self.table.url or ""))
            return url.hostname or "", url.port or (443 if url.scheme == "https" else 80)
        except ValueError:
            return "", 0

    def _ask(self, prompt: Prompt, wants_structure: bool) -> Reply:
        request = self._cassette_request(prompt)
        decision = self.cassettes.decide(request, self._missing) if self.table.replay else None
        if isinstance(decision, Miss):
            raise decision.error()
        if decision:
            host, port = self._address
            current_ledger().replayed_services.add(f"{host}:{port}" if host and "$" not in host else self.name)
            parsed = self._read(decision, wants_structure)
            for failed in decision.facts.get("failed_attempts", ()):
                self._record_call(failed, live=False)
            self._record_call(decision.facts, parsed, decision.cassette, live=False)
            return parsed.reply
        estimate = self.table.price.request if self.table.price else 0
        return self._retrier.call(partial(self._attempt, prompt, request, wants_structure), estimate)

    def _cassette_request(self, prompt: Prompt) -> Request:
        """Variables and the session stay as placeholders, so that any run can find the recording."""
        filled, ledger = self._template.fill(prompt, {}, "{session}"), current_ledger()
        url, body = urlsplit(filled.url), canonical(filled.fields)
        return Request(
            folder=folder_name(self.name),
            label=ledger.label,
            key=digest(self.table.method, url.path, url.query, body),
            trial=ledger.trial,
            method=self.table.method,
            uri=url._replace(netloc=url.netloc.rpartition("@")[2]).geturl(),
            body=body,
        ).stricter(*schema_order(filled.fields), *header_details(filled.headers))

    def _attempt(self, prompt: Prompt, request: Request, wants_structure: bool, attempt: Attempt) -> Reply:
        ledger = current_ledger()
        session = ledger.sessions.get(self.name) or _Session(str(uuid4()), CookieJar())
        try:
            received = self._send(prompt, session, attempt)
            attempt.cost = self.table.price.request if self.table.price else None
            self._check_status(received)
            headers = {"content-type": [received.headers.get("content-type", "")]}
            response = Response(headers=headers, body=received.content)
            parsed = self._read(response, wants_structure)
        except CaseError:
            self._record_call(attempt.facts(), live=True)
            raise
        # Only now is the session kept, so that the retry of a first turn is a first turn too.
        ledger.sessions[self.name] = session
        attempt.cost = self._cost(parsed)
        facts = {**attempt.facts(), "bank": ledger.bank}
        if parsed.first_piece_bytes is not None:
            moments = (seconds for size, seconds in received.arrivals if size >= parsed.first_piece_bytes)
            facts["first_piece_seconds"] = round(next(moments, attempt.seconds), 3)
        response = replace(response, facts=facts)
        kept = self.cassettes.keep(request, response) if self.table.replay else response
        parsed = parsed if kept.body == response.body else self._read(kept, wants_structure)
        self._record_call(facts, parsed, kept.cassette, live=True)
        return parsed.reply

    def _check_status(self, received: _Received) -> None:
        status, headers, content, _ = received
        if status < 300:
            return
        detail = f"{self.name} answered HTTP {status}: {one_line(content[:2000].decode(errors='replace'), 500)}"
        if status == 401:
            raise UsageError(f"{self.cassettes.secrets.scrub(detail)}\nCheck the headers in {self._where}.")
        if status in (429, 502, 503, 504) and may_retry(headers):
            raise TransientError(f"HTTP {status}", detail, throttles=status == 429, retry_after=retry_after(headers))
        raise CaseError(f"HTTP {status}", detail)  # Retrying the app's own error would hide it.

    def _send(self, prompt: Prompt, session: _Session, attempt: Attempt) -> _Received:
        import httpx2

        with self._building:
            self._client = self._client or httpx2.Client(
                timeout=self._timeout,
                limits=httpx2.Limits(max_connections=None),
                event_hooks=HOOKS,
                cookies=CookieJar(DefaultCookiePolicy(allowed_domains=[])),  # Cookies belong to a session.
            )
        environment = {name: real_key(name) or "" for name in self._template.variables}
        url, headers, fields = self._template.fill(prompt, environment, session.id)
        secrets = self.cassettes.secrets
        credentials = [value for value in header_credentials(headers) if session.id not in value]
        secrets.learn(*credentials)
        sent: dict[str, Any]
        try:
            if self.table.method == "GET":
                sent = {"url": httpx2.URL(url).copy_merge_params(_query(fields)), "headers": headers}
            else:
                sent = {"url": url, "content": as_json(fields).encode(), "headers": httpx2.Headers(headers)}
                sent["headers"].setdefault("Content-Type", "application/json")
            request, cookies = self._client.build_request(self.table.method, **sent), httpx2.Cookies(session.cookies)
            cookies.set_cookie_header(request)
            started = time.monotonic()
            with timed_call(self._timeout, attempt), closing(self._client.send(request, stream=True)) as response:
                content, arrivals = self._read_body(response.iter_bytes(), started)
        except (httpx2.InvalidURL, httpx2.UnsupportedProtocol, httpx2.LocalProtocolError, UnicodeError) as error:
            problem = type(error).__name__  # Its message may quote a secret.
            raise UsageError(f"{self._where}: its url or headers are not valid ({problem}).") from None
        except (httpx2.HTTPError, OSError) as error:
            failure = transport_error(error, "{} at {}:{}".format(self.name, *self._address), self._timeout)
            raise CaseError(failure.cause, failure.detail) from None
        cookies.extract_cookies(response)
        # Not every variable is a secret: a tenant's name may well be part of a right answer.
        known = {*secrets.variables.values(), *credentials}
        hidden = [value for value in environment.values() if value in known or response.status_code >= 300]
        text = hide(content.decode(response.encoding, errors="replace"), hidden, secrets)
        return _Received(response.status_code, response.headers, text.encode(), arrivals)

    def _read_body(self, chunks: Iterable[bytes], started: float) -> tuple[bytearray, list[tuple[int, float]]]:
        content, arrivals = bytearray(), []
        for chunk in chunks:
            content += chunk
            arrivals.append((len(content), time.monotonic() - started))
            if len(content) > _MAX_MEGABYTES << 20:
                raise CaseError("unreadable response", f"{self.name} sent more than {_MAX_MEGABYTES} MB.")
        return content, arrivals

    def _read(self, response: Response, wants_structure: bool) -> ParsedResponse:
        content_type = "".join(response.headers.get("content-type", ())).lower()
        return self._reader.read(response.body, content_type, wants_structure=wants_structure)

    def _cost(self, parsed: ParsedResponse) -> float | None:
        if not (self.table.price or parsed.usage_fields.get("usage")):
            return None
        cost = usage.measure(parsed.usage_fields, "", "", self.table.price).cost
        if cost is None and self._has_budget:
            raise UsageError(f"A budget cannot be kept: {self.name} states no tokens. Set 'usage' in {self._where}.")
        return cost

    def _record_call(
        self, facts: Mapping[str, Any], parsed: ParsedResponse | None = None, cassette: str | None = None, *, live: bool
    ) -> None:
        """Count one attempt as a call of the current case. `parsed` is None if it failed."""
        ledger, first_piece = current_ledger(), facts.get("first_piece_seconds")
        used = replace(usage.count(parsed.usage_fields if parsed else {}), cost=facts.get("cost"))
        ledger.calls.append(used.as_call("app", live, facts.get("seconds"), cassette, failed=parsed is None))
        ledger.add_seconds(facts.get("seconds"))
        ledger.first_piece_seconds = None if first_piece is None else first_piece + failed_seconds(facts)


def _query(fields: Mapping[str, Any]) -> dict[str, Any]:
    """In a query, a list of plain values repeats its parameter. Any other structure is sent as JSON."""

    def is_nested(value: Any) -> bool:
        return isinstance(value, dict) or (isinstance(value, list) and any(map(is_nested, value)))

    return {name: as_text(value) if is_nested(value) else value for name, value in fields.items()}
