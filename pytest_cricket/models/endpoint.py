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
from pytest_cricket.core.exchange import Prompt, Reply
from pytest_cricket.core.question import Question
from pytest_cricket.core.run import ModelInfo
from pytest_cricket.core.steps import Step
from pytest_cricket.core.text import digest, one_line, plural
from pytest_cricket.models import usage
from pytest_cricket.models.access import expand, header_credentials, header_details, hide
from pytest_cricket.models.endpoint_replies import Reader, Reading
from pytest_cricket.models.opening import Opening
from pytest_cricket.models.retrying import Attempt, Transient, failed_seconds, may_retry, retry_after
from pytest_cricket.models.source import Source, Traits
from pytest_cricket.models.templates import Template, as_json, as_text
from pytest_cricket.models.transport import HOOKS, timed_call, transport_fault
from pytest_cricket.replay.cassettes import Miss, Request, Response, canonical, schema_order
from pytest_cricket.replay.ledger import current_ledger
from pytest_cricket.replay.names import folder_name
from pytest_cricket.replay.secrets import real_key

_MOST_MEGABYTES = 32


class _Session(NamedTuple):
    """What lets an app tell one conversation from another. Each trial of each case has its own."""

    id: str
    cookies: CookieJar


class _Received(NamedTuple):
    status: int
    headers: Mapping[str, str]
    content: bytes
    #: How many bytes had come, and after how many seconds.
    arrivals: list[tuple[int, float]]


class Endpoint(Source):
    def __init__(self, opening: Opening) -> None:
        self.name, self.config, self.cassettes = opening.name, opening.config, opening.cassettes
        self._is_live, self._timeout, self._budgeted = opening.is_live, opening.timeout, opening.budgeted
        # A development server may not bear more than each worker asking one question at a time.
        self._retrier = opening.retrier(opening.settings.concurrency or opening.workers)
        self.traits = Traits(retrieves=bool(self.config.sources))
        self._table = f"[tool.cricket.models.{self.name}]"
        self._template = Template(self.config, self._table)
        self._reader = Reader(self.name, self.config, self._table)
        self._missing = " and ".join(name for name in self._template.variables if not real_key(name)) or None
        self._client: Any = None
        self._building = threading.Lock()

    def prepare(self, prompt: Prompt, question: Question) -> Step[Reply]:
        return Step(partial(self._ask, prompt, question.kind == "json"), opaque=True)

    def info(self, modes: Sequence[str]) -> ModelInfo:
        asked = digest(urlsplit(self.config.url or "").path, canonical(self._template.request))
        return ModelInfo(name=self.name, provider="http", hash=asked)

    def problems(self) -> Iterator[str]:
        record = self.cassettes.mode
        replays = self.config.replay and record in ("missing", "none")
        if self._missing and not replays:
            yield f"{self._table} needs {self._missing}, which is not set."
        if record == "none" and not replays and not self._is_live(*self._address):
            yield (
                f"{self.name} is the app under test, so it is called live, and --cricket-record=none forbids that. "
                f'Add live-hosts = ["{self._address[0]}"] to [tool.cricket] to allow this one host.'
            )
        if self._budgeted and not self.config.price:
            yield f"A budget needs {self.name}'s price. Add price = {{ request = 0.01 }} to {self._table}."

    def warnings(self, questions: Iterable[Question]) -> Iterator[str]:
        questions = list(questions)
        for field in self._template.unsent:
            if count := sum(bool(getattr(question, field)) for question in questions):
                yield (
                    f"{self.name} is not sent the `{field}` of {plural(count, 'question')}. "
                    f"Put {{{field}}} in the request of {self._table}."
                )

    def close(self) -> None:
        if self._client:
            self._client.close()

    @property
    def _address(self) -> tuple[str, int]:
        try:
            url = urlsplit(expand(self.config.url or ""))
            return url.hostname or "", url.port or (443 if url.scheme == "https" else 80)
        except ValueError:
            return "", 0

    def _ask(self, prompt: Prompt, wants_structure: bool) -> Reply:
        request = self._stored(prompt)
        decided = self.cassettes.decide(request, self._missing) if self.config.replay else None
        if isinstance(decided, Miss):
            raise decided.error()
        if decided:
            host, port = self._address
            current_ledger().replayed_services.add(f"{host}:{port}" if host and "$" not in host else self.name)
            reading = self._read(decided, wants_structure)
            for failed in decided.facts.get("failed_attempts", ()):
                self._note(failed, live=False)
            self._note(decided.facts, reading, decided.cassette, live=False)
            return reading.reply
        estimate = self.config.price.request if self.config.price else 0
        return self._retrier.call(partial(self._attempt, prompt, request, wants_structure), estimate)

    def _stored(self, prompt: Prompt) -> Request:
        """Variables and the session stay as placeholders, so that any run can find the recording."""
        filled, ledger = self._template.fill(prompt, {}, "{session}"), current_ledger()
        url, body = urlsplit(filled.url), canonical(filled.fields)
        return Request(
            folder=folder_name(self.name),
            label=ledger.label,
            key=digest(self.config.method, url.path, url.query, body),
            trial=ledger.trial,
            method=self.config.method,
            uri=url._replace(netloc=url.netloc.rpartition("@")[2]).geturl(),
            body=body,
        ).stricter(*schema_order(filled.fields), *header_details(filled.headers))

    def _attempt(self, prompt: Prompt, request: Request, wants_structure: bool, attempt: Attempt) -> Reply:
        ledger = current_ledger()
        session = ledger.sessions.get(self.name) or _Session(str(uuid4()), CookieJar())
        try:
            received = self._send(prompt, session, attempt)
            attempt.cost = self.config.price.request if self.config.price else None
            self._check_status(received)
            headers = {"content-type": [received.headers.get("content-type", "")]}
            response = Response(headers=headers, body=received.content)
            reading = self._read(response, wants_structure)
        except CaseError:
            self._note(attempt.facts(), live=True)
            raise
        # Only now is the session kept, so that the retry of a first turn is a first turn too.
        ledger.sessions[self.name] = session
        attempt.cost = self._cost(reading)
        facts = {**attempt.facts(), "bank": ledger.bank}
        if reading.first_piece is not None:
            moments = (seconds for size, seconds in received.arrivals if size >= reading.first_piece)
            facts["first_piece_seconds"] = round(next(moments, attempt.seconds), 3)
        response = replace(response, facts=facts)
        kept = self.cassettes.keep(request, response) if self.config.replay else response
        reading = reading if kept.body == response.body else self._read(kept, wants_structure)
        self._note(facts, reading, kept.cassette, live=True)
        return reading.reply

    def _check_status(self, received: _Received) -> None:
        status, headers, content, _ = received
        if status < 300:
            return
        said = f"{self.name} answered HTTP {status}: {one_line(content[:2000].decode(errors='replace'), 500)}"
        if status == 401:
            raise UsageError(f"{self.cassettes.secrets.scrub(said)}\nCheck the headers in {self._table}.")
        if status in (429, 502, 503, 504) and may_retry(headers):
            raise Transient(f"HTTP {status}", said, throttles=status == 429, retry_after=retry_after(headers))
        raise CaseError(f"HTTP {status}", said)  # Retrying the app's own fault would hide it.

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
            if self.config.method == "GET":
                sent = {"url": httpx2.URL(url).copy_merge_params(_query(fields)), "headers": headers}
            else:
                sent = {"url": url, "content": as_json(fields).encode(), "headers": httpx2.Headers(headers)}
                sent["headers"].setdefault("Content-Type", "application/json")
            request, cookies = self._client.build_request(self.config.method, **sent), httpx2.Cookies(session.cookies)
            cookies.set_cookie_header(request)
            started = time.monotonic()
            with timed_call(self._timeout, attempt), closing(self._client.send(request, stream=True)) as response:
                content, arrivals = self._take(response.iter_bytes(), started)
        except (httpx2.InvalidURL, httpx2.UnsupportedProtocol, httpx2.LocalProtocolError, UnicodeError) as error:
            problem = type(error).__name__  # Its message may quote a secret.
            raise UsageError(f"{self._table}: its url or headers are not valid ({problem}).") from None
        except (httpx2.HTTPError, OSError) as error:
            fault = transport_fault(error, "{} at {}:{}".format(self.name, *self._address), self._timeout)
            raise CaseError(fault.cause, fault.detail) from None
        cookies.extract_cookies(response)
        # Not every variable is a secret: a tenant's name may well be part of a right answer.
        known = {*secrets.variables.values(), *credentials}
        hidden = [value for value in environment.values() if value in known or response.status_code >= 300]
        text = hide(content.decode(response.encoding, errors="replace"), hidden, secrets)
        return _Received(response.status_code, response.headers, text.encode(), arrivals)

    def _take(self, chunks: Iterable[bytes], started: float) -> tuple[bytearray, list[tuple[int, float]]]:
        content, arrivals = bytearray(), []
        for chunk in chunks:
            content += chunk
            arrivals.append((len(content), time.monotonic() - started))
            if len(content) > _MOST_MEGABYTES << 20:
                raise CaseError("unreadable response", f"{self.name} sent more than {_MOST_MEGABYTES} MB.")
        return content, arrivals

    def _read(self, response: Response, wants_structure: bool) -> Reading:
        content_type = "".join(response.headers.get("content-type", ())).lower()
        return self._reader.read(response.body, content_type, wants_structure=wants_structure)

    def _cost(self, reading: Reading) -> float | None:
        if not (self.config.price or reading.stated.get("usage")):
            return None
        cost = usage.measure(reading.stated, "", "", self.config.price).cost
        if cost is None and self._budgeted:
            raise UsageError(f"A budget cannot be kept: {self.name} states no tokens. Set 'usage' in {self._table}.")
        return cost

    def _note(
        self, facts: Mapping[str, Any], reading: Reading | None = None, cassette: str | None = None, *, live: bool
    ) -> None:
        """Count one attempt as a call of the current case. One that failed has no reading."""
        ledger, first_piece = current_ledger(), facts.get("first_piece_seconds")
        used = replace(usage.count(reading.stated if reading else {}), cost=facts.get("cost"))
        ledger.calls.append(used.as_call("app", live, facts.get("seconds"), cassette, failed=reading is None))
        ledger.add_seconds(facts.get("seconds"))
        ledger.first_piece_seconds = None if first_piece is None else first_piece + failed_seconds(facts)


def _query(fields: Mapping[str, Any]) -> dict[str, Any]:
    """A list of plain values repeats its name. Any other structure goes as JSON."""

    def is_nested(value: Any) -> bool:
        return isinstance(value, dict) or (isinstance(value, list) and any(map(is_nested, value)))

    return {name: as_text(value) if is_nested(value) else value for name, value in fields.items()}
