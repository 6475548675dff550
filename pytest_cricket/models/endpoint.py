"""An app behind an HTTP endpoint. It is the thing under test, so by default it is never replayed."""

import json
import os
import re
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any
from urllib.parse import quote, urlsplit

from pytest_cricket.core.errors import CaseError, UsageError
from pytest_cricket.core.exchange import Prompt, Reply
from pytest_cricket.core.question import Question
from pytest_cricket.core.result import Call
from pytest_cricket.core.run import ModelInfo
from pytest_cricket.core.steps import Step
from pytest_cricket.core.text import digest, encodable, one_line, suggestion
from pytest_cricket.models.replies import to_passages
from pytest_cricket.models.retrying import Bill, Retrier, Transient, read_by, transport_fault
from pytest_cricket.models.source import Source, Traits
from pytest_cricket.replay.cassettes import Cassettes, Request, Response, canonical
from pytest_cricket.replay.ledger import current_ledger
from pytest_cricket.replay.names import folder_name
from pytest_cricket.replay.secrets import header_secrets, hide, hide_query_fields, real_key, secret_variables
from pytest_cricket.replay.tapes import unrecorded
from pytest_cricket.settings.models import NamedModel
from pytest_cricket.settings.schema import Settings

_FIELDS = ("question", "options", "mode", "context", "text")
_PLACEHOLDER = re.compile(r"\$\{(\w+)\}|\{\{ ?(\w+) ?\}\}|\{(\w+)\}")


@dataclass(eq=False)
class Endpoint(Source):
    name: str
    config: NamedModel
    settings: Settings
    cassettes: Cassettes
    retrier: Retrier
    is_live: Callable[[str, int], bool]

    def __post_init__(self) -> None:
        self.traits = Traits(retrieves=bool(self.config.sources))
        self.timeout = self.config.timeout or self.settings.timeout
        self._url = self.config.url or ""
        self._template = {"question": "{question}"} if self.config.request is None else self.config.request
        if self.config.request is None and "{" in self._url.replace("${", ""):
            self._template = {}
        found = _PLACEHOLDER.findall(" ".join([self._url, *self.config.headers.values(), *_strings(self._template)]))
        self._variables = sorted({variable for variable, *_ in found if variable})
        fields = {double or single for _, double, single in found} - {""}
        where = f"[tool.cricket.models.{self.name}]"
        for field in sorted(fields - set(_FIELDS)):
            raise UsageError(f"{where}: {{{field}}} is not one of {', '.join(_FIELDS)}.{suggestion(field, _FIELDS)}")
        if not fields & {"question", "text"}:
            raise UsageError(f"{where}: the request must hold {{question}} or {{text}}.")
        self.hash = digest(urlsplit(self._url).path, canonical(self._template))
        self.missing_key = " and ".join(name for name in self._variables if not real_key(name)) or None

    @property
    def address(self) -> tuple[str, int]:
        url = urlsplit(_PLACEHOLDER.sub(lambda found: os.environ.get(found[1] or "", ""), self._url))
        return url.hostname or "", url.port or (443 if url.scheme == "https" else 80)

    def prepare(self, prompt: Prompt, question: Question) -> Step[Reply]:
        return Step(partial(self, prompt), opaque=True)

    def info(self, modes: Sequence[str]) -> ModelInfo:
        return ModelInfo(name=self.name, provider="http", hash=self.hash)

    def problems(self) -> Iterator[str]:
        table, record = f"[tool.cricket.models.{self.name}]", self.settings.record
        replays = self.config.replay and record in ("missing", "none")
        if self.missing_key and not replays:
            yield f"{table} needs {self.missing_key}, which is not set."
        if record == "none" and not replays and not self.is_live(*self.address):
            yield (
                f"{self.name} is the app under test, so it is called live, and --cricket-record=none forbids that. "
                f'Add live-hosts = ["{self.address[0]}"] to [tool.cricket] to allow this one host.'
            )
        if (self.settings.budget, self.config.budget) != (None, None) and not self.config.price:
            yield f"A budget needs {self.name}'s price. Add price = {{ request = 0.01 }} to {table}."

    def __call__(self, prompt: Prompt) -> Reply:
        values = {field: getattr(prompt, field) for field in _FIELDS}
        request = self._stored(values)
        if self.config.replay and (recorded := self.cassettes.play(request)):
            self._note(recorded, request, live=False)
            return self._read(recorded.body)
        if self.config.replay and (self.missing_key or self.cassettes.mode == "none"):
            raise self.cassettes.miss(request, self.missing_key)
        return self.retrier.call(lambda bill: self._attempt(values, request, bill), self._price or 0)

    def close(self) -> None:
        if "_client" in vars(self):
            self._client.close()

    @cached_property
    def _client(self) -> Any:
        import httpx2

        return httpx2.Client(timeout=self.timeout, limits=httpx2.Limits(max_connections=None), follow_redirects=False)

    @property
    def _price(self) -> float | None:
        return self.config.price.request if self.config.price else None

    def _stored(self, values: Mapping[str, Any]) -> Request:
        url = urlsplit(_fill_url(self._url, values, {}))
        body = canonical(_fill(self._template, values, {}))
        return Request(
            folder=folder_name(self.name),
            label=current_ledger().label,
            key=digest(self.config.method, url.path, url.query, body),
            method=self.config.method,
            uri=hide_query_fields(url._replace(netloc=url.netloc.rpartition("@")[2]).geturl()),
            body=body,
        )

    def _attempt(self, values: Mapping[str, Any], request: Request, bill: Bill) -> Reply:
        status, headers, content, seconds = self._send(values)
        bill.cost = self._price
        said = f"{self.name} answered HTTP {status}: {one_line(content.decode(errors='replace'), 500)}"
        if status == 401:
            raise UsageError(f"{said}\nCheck the headers in [tool.cricket.models.{self.name}].")
        if status in (429, 502, 503, 504):
            raise Transient(f"HTTP {status}", said, status=status, headers=headers)
        facts = {"seconds": round(seconds, 3), "cost": self._price, "bank": current_ledger().bank}
        response = Response(body=content, facts=facts)
        self._note(response, request, live=True)
        if status >= 300:  # Retrying the app's own fault would hide it.
            raise CaseError(f"HTTP {status}", said)
        if "text/html" in headers.get("content-type", "") and content.lstrip().startswith(b"<"):
            raise CaseError("unreadable response", f"A web page is not an answer. {said}")
        reply = self._read(content)
        return self._read(self.cassettes.keep(request, response).body) if self.config.replay else reply

    def _send(self, values: Mapping[str, Any]) -> tuple[int, Mapping[str, str], bytes, float]:
        import httpx2

        environment = {name: real_key(name) or "" for name in self._variables}
        client, filled = self._client, _fill(self._template, values, environment)
        started = time.monotonic()
        try:
            url = httpx2.URL(_fill_url(self._url, values, environment))
            sent = client.build_request(
                self.config.method,
                url.copy_merge_params(filled) if self.config.method == "GET" else url,
                json=None if self.config.method == "GET" else filled,
                headers={name: _fill_url(value, values, environment) for name, value in self.config.headers.items()},
            )
            with unrecorded():
                response = client.send(sent, stream=True)
                content = read_by(started + self.timeout, response)
        except (httpx2.InvalidURL, httpx2.UnsupportedProtocol, httpx2.LocalProtocolError, UnicodeError) as error:
            problem = type(error).__name__  # Its message may quote a secret.
            raise UsageError(
                f"[tool.cricket.models.{self.name}]: its url or headers are not valid ({problem})."
            ) from None
        except httpx2.HTTPError as error:
            fault = transport_fault(error, "{} at {}:{}".format(self.name, *self.address), self.timeout)
            raise CaseError(fault.cause, fault.detail) from None
        # Not every variable is a secret: a tenant's name may well be part of a right answer.
        secrets = {*secret_variables(self.settings.secret_env).values(), *header_secrets(sent.headers)}
        hidden = environment.values() if response.status_code >= 300 else secrets.intersection(environment.values())
        text = hide(content.decode(response.encoding, errors="replace"), hidden)
        return response.status_code, response.headers, text.encode(), time.monotonic() - started

    def _note(self, response: Response, request: Request, *, live: bool) -> None:
        name = request.name if self.config.replay and self.cassettes.mode != "off" else None
        facts = response.facts
        call = Call(role="app", live=live, seconds=facts.get("seconds"), cost=facts.get("cost"), cassette=name)
        current_ledger().calls.append(call)

    def _read(self, content: bytes) -> Reply:
        text = content.decode()
        try:
            body = json.loads(text)
        except ValueError:
            if self.config.answer or text.lstrip().startswith(("{", "data:")):
                raise CaseError("unreadable response", f"{self.name} did not send JSON: {one_line(text)}") from None
            return Reply(text)
        path = self.config.answer or ("answer" if isinstance(body, dict | list) else "")
        answer = self._find(body, path, "answer")
        if answer is None or isinstance(answer, list):
            raise CaseError("unreadable response", f"{path!r} is not text in: {one_line(text)}")
        sources = self._find(body, self.config.sources, "sources") or () if self.config.sources else None
        passages = None if sources is None else to_passages(sources, strings_are_ids=True)
        return Reply(answer if isinstance(answer, str) else json.dumps(answer), passages)

    def _find(self, body: object, path: str, setting: str) -> Any:
        try:
            return _follow(body, re.findall(r"[^.\[\]]+", path.removeprefix("$")))
        except (LookupError, TypeError, ValueError):
            remedy = f"Set {setting!r} in [tool.cricket.models.{self.name}]."
            raise CaseError("unreadable response", f"No {path!r} in {one_line(json.dumps(body))}\n{remedy}") from None


def _follow(value: Any, steps: list[str]) -> Any:
    if not steps:
        return value
    step, *rest = steps
    if isinstance(value, list) and not step.lstrip("-").isdigit():
        return [_follow(entry, rest if step == "*" else steps) for entry in value]
    return _follow(value[int(step) if isinstance(value, list) else step], rest)


def _strings(template: object) -> Iterator[str]:
    if isinstance(template, str):
        yield template
    elif isinstance(template, dict | list):
        for inner in template.values() if isinstance(template, dict) else template:
            yield from _strings(inner)


def _fill(template: Any, values: Mapping[str, Any], environment: Mapping[str, str]) -> Any:
    """Fill in the parsed template, never its JSON text, so that no question can break out of its string."""
    if isinstance(template, dict):
        return {name: _fill(inner, values, environment) for name, inner in template.items()}
    if isinstance(template, list):
        return [_fill(inner, values, environment) for inner in template]
    if template == "{options}":
        return list(values["options"])
    if isinstance(template, str):
        return _PLACEHOLDER.sub(lambda found: _value(found, values, environment), template)
    return template


def _fill_url(template: str, values: Mapping[str, Any], environment: Mapping[str, str]) -> str:
    def value(found: re.Match[str]) -> str:
        text = _value(found, values, environment)
        return text if found[1] else quote(text, safe="")

    return _PLACEHOLDER.sub(value, template)


def _value(found: re.Match[str], values: Mapping[str, Any], environment: Mapping[str, str]) -> str:
    if found[1]:
        return environment.get(found[1], found[0])
    value = values[found[2] or found[3]]
    return encodable(", ".join(value) if isinstance(value, tuple) else value or "")
