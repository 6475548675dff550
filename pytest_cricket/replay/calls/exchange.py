"""One HTTP call of user code: it is replayed, or made and recorded, and then entered in its case's ledger."""

import contextlib
import json
import os
import time
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from typing import Any
from urllib.parse import urlsplit

from msgspec.structs import asdict, replace

from pytest_cricket.core.errors import CaseError, RunStopped, UsageError
from pytest_cricket.core.records.result import Call
from pytest_cricket.core.text import digest
from pytest_cricket.replay.calls import matching
from pytest_cricket.replay.calls.embeddings import Batch
from pytest_cricket.replay.calls.failures import failure, is_unreachable
from pytest_cricket.replay.calls.ledger import Completion, Ledger
from pytest_cricket.replay.calls.legacy_matching import legacy_request
from pytest_cricket.replay.calls.recorder import Recorder
from pytest_cricket.replay.calls.request import AppRequest, plain_headers
from pytest_cricket.replay.calls.scopes import CallScope, current_task_id, unrecorded
from pytest_cricket.replay.calls.servers import may_write
from pytest_cricket.replay.storage.cassettes import APP_FOLDER, MISS, Miss, Response, canonical
from pytest_cricket.replay.storage.codec import readable
from pytest_cricket.replay.storage.credentials import header_credentials
from pytest_cricket.replay.storage.secrets import real_key

APP_CALL_FAILED = "a call made by the app failed"
#: Code that has timed out waits this long before each call is refused, since it may be retrying in a tight loop.
_REFUSAL_SECONDS = 1
_USAGE_FIELDS = ("input_tokens", "output_tokens", "cached_tokens", "cost", "version")


def open_exchange(recorder: Recorder, url: str, headers: Any) -> "Exchange | None":
    """The exchange to pass a call through, or None if the call is to be left alone."""
    if not (scopes := recorder.open_scopes()):
        return None
    recorder.cassettes.secrets.learn(*header_credentials(plain_headers(headers)))
    for scope in scopes:
        scope.saw_calls = True
    return None if recorder.servers.is_left_alone(urlsplit(url)) else Exchange(recorder, scopes)


class Exchange:
    """The caller passes `fetch`, which makes the real call and reads the whole response.

    `fetch` is given another body to send when only some of a batch of embeddings is missing, and otherwise None.
    """

    def __init__(self, recorder: Recorder, scopes: Sequence[CallScope]) -> None:
        self._recorder = recorder
        self._cassettes = recorder.cassettes
        self._secrets = recorder.cassettes.secrets
        self._scopes = scopes
        self._batch: Batch | None = None
        self._finish_pacing: Callable[[Call | None], None] | None = None
        self._succeeded = self._recorded_a_failure = False

    def send(self, sent: AppRequest, fetch: Callable[[bytes | None], Response]) -> Response:
        if self._scopes[0].abandoned:
            time.sleep(_REFUSAL_SECONDS)
        with self._tracking(sent):
            if recorded := self._look_up():
                return recorded
            self._await_pace()
            try:
                with unrecorded():  # One patched library may call another, as requests calls urllib3.
                    received = fetch(self._batch.remainder() if self._batch else None)
            except BaseException as error:
                return self._on_connection_error(error)
            return self._receive(received)

    async def send_async(self, sent: AppRequest, fetch: Callable[[bytes | None], Awaitable[Response]]) -> Response:
        import asyncio

        if self._scopes[0].abandoned:
            await asyncio.sleep(_REFUSAL_SECONDS)
        with self._tracking(sent):
            if recorded := self._look_up():
                return recorded
            if self._pace:  # Wait on a thread, since another task of this loop may have to finish first.
                await asyncio.to_thread(self._await_pace)
            self._started = time.monotonic()
            try:
                received = await fetch(self._batch.remainder() if self._batch else None)
            except BaseException as error:
                return self._on_connection_error(error)
            return self._receive(received)

    @contextlib.contextmanager
    def _tracking(self, sent: AppRequest) -> Iterator[None]:
        """Give the request its key, and note any error of the code inside as the error of its case."""
        if self._scopes[0].abandoned:
            raise CaseError("timed out", "This case's time is up, so its calls are refused.")
        recorder, secrets, ignored = self._recorder, self._secrets, self._recorder.ignored_fields
        self._sent, self._server = sent, recorder.servers.of(sent)
        secrets.read_environment()
        released = legacy_request(sent, secrets, ignored)
        for name in matching.model_names(sent) if self._server.model else ():
            secrets.make_public(name)
        # A judge's verdict on one date does not hold for another.
        ignored_text = () if any(scope.grades for scope in self._scopes) else self._cassettes.ignored_text
        request = matching.stored_request(sent, secrets, ignored, ignored_text, strictly=not self._server.stateful)
        self._base_request = request
        with recorder.lock:
            scope = self._scope = self._choose_scope(request.key)
            # Two cases that each open a conversation send the same request, and must not share the reply.
            released = replace(released, key=scope.legacy_keys.take(released), owner=scope.ledger.owner)
            trial, key = 1 if scope.grades else scope.ledger.trial, scope.keys.take(request)
            scope.clock.tasks.add(current_task_id())
        case = released.owner and readable(scope.ledger.label)
        self._request = replace(request, key=key, owner=released.owner, case=case, trial=trial, released=released)
        self._request = scope.ledger.set_apart(self._request) if not scope.grades else self._request
        self._pace = scope.pace or recorder.pace
        self._ended = False
        try:
            yield
        except (CaseError, UsageError, RunStopped) as error:
            self._note_error(error)
            raise
        finally:
            self._ended = True
            self._end_pace(None)
            if not self._succeeded:  # Free the key, so that a retry gets the same one.
                scope.keys.taken.discard(key)
                scope.legacy_keys.taken.discard(released.key)

    def _choose_scope(self, key: str) -> CallScope:
        """Choose the call's scope. If its thread serves several cases, look for each case's question in the body."""
        if len(self._scopes) > 1:
            body = canonical(self._sent.json)
            asking = [
                scope for scope in self._scopes if scope.ledger.asked and canonical(scope.ledger.asked[0])[1:-1] in body
            ]
            if len({scope.ledger.owner for scope in asking}) != 1:
                return CallScope(Ledger())
            self._scopes = [min(asking, key=lambda scope: (key in scope.keys.taken, scope.ledger.trial))]
        return self._scopes[0]

    def _look_up(self, *, reachable: bool = True) -> Response | None:
        """The recording to replay, or None to make the call."""
        request, server, cassettes = self._request, self._server, self._cassettes
        if server.live:
            return None
        self._key_variables = matching.carried_variables(self._sent, self._secrets)
        missing_key = " and ".join(name for name in self._key_variables if not real_key(name))
        with self._scope.clock.stopped():
            decision = cassettes.decide(
                request, missing_key, stateful=server.stateful, reachable=reachable, usable=self._is_usable
            )
            if isinstance(decision, Response):
                if write := self._recorder.servers.missed_writes.get(server.name):
                    raise CaseError(MISS, f"What {server.name} answered once no longer holds. {write}")
                self._enter({**decision.facts, **self._read_usage(decision)}, decision.cassette, live=False)
                return self._done(decision)
            batch = self._batch = None if server.stateful else Batch.of(self._sent, self._base_request, cassettes)
            if batch and not batch.missing:
                return self._done(self._from_batch(batch))
        if server.download:  # Only a recording from an earlier release replays.
            return None
        if isinstance(decision, Miss):
            miss = cassettes.unrecorded(batch.describe_miss(), missing_key) if batch else decision.error()
            down = "" if reachable else f", but {server.name} cannot be reached"
            detail = f"The app called {request.method} {request.uri}{down}. {miss.detail}"
            if request.method == "GET":
                detail += (
                    "\nIf it is a download that was already cached when you recorded, recording again will not help. "
                    f"Add {server.name} to live-hosts in [tool.cricket]."
                )
            if server.stateful and not server.model and may_write(self._sent):
                self._recorder.servers.missed_writes.setdefault(server.name, detail)
            raise CaseError(miss.cause, detail)
        if not server.stateful:
            cassettes.prepare(APP_FOLDER)
        return None

    def _is_usable(self, recorded: Response) -> bool:
        """A recorded failure is not replayed. Only early builds of 0.1.0 recorded any."""
        failed = "details" not in recorded.facts and failure(self._request, recorded, from_model=self._server.model)
        self._recorded_a_failure |= bool(failed)
        return not failed

    def _await_pace(self) -> None:
        if self._pace:
            with self._scope.clock.stopped():
                self._finish_pacing = self._pace(self._request.uri.partition("?")[0] if self._server.model else None)
            self._scope.on_abandon.append(lambda: self._end_pace(None))
            if self._ended:  # The task was cancelled while it waited.
                self._end_pace(None)
        self._started = time.monotonic()

    def _end_pace(self, call: Call | None) -> None:
        with self._recorder.lock:
            settle, self._finish_pacing = self._finish_pacing, None
        if settle:
            settle(call)

    def _on_connection_error(self, error: BaseException) -> Response:
        server, reached = self._server, self._recorder.servers.reached
        if not is_unreachable(error):
            reached.add(server.name)
        if server.stateful and not server.own and server.name not in reached and self._cassettes.mode == "missing":
            try:
                if recorded := self._look_up(reachable=False):
                    return recorded
            except CaseError as miss:
                self._note_error(CaseError(APP_CALL_FAILED, miss.detail))
            raise error  # The app gets the library's own error, since it may be waiting for its server to start.
        if not isinstance(error, CaseError | UsageError | RunStopped):
            self._note_error(self._failed(type(error).__name__))
        raise error

    def _receive(self, received: Response) -> Response:
        request, server, scope, ended = self._request, self._server, self._scope, time.monotonic()
        self._recorder.servers.reached.add(server.name)
        self._recorder.servers.missed_writes.pop(server.name, None)
        with scope.clock.stopped():
            response = matching.stored_response(received, self._secrets, from_model=server.model)
            if how := failure(request, response, from_model=server.model):
                self._note_error(self._failed(how, self._secrets.scrub(response.body[:300].decode(errors="replace"))))
                return received
            if server.download:
                return self._done(received)
            response = replace(response, facts=self._facts(response, ended))
            try:
                answer, cassette = self._keep(response, received)
                self._enter(response.facts, cassette, live=True)
            finally:
                self._end_pace(self._call(response.facts, live=True))
            return self._done(answer)

    def _keep(self, response: Response, received: Response) -> tuple[Response, str | None]:
        """Store the response. Return what the app is given, which is what will replay, and its cassette's name."""
        request, cassettes, batch = self._request, self._cassettes, self._batch
        if cassettes.mode == "off" or self._server.live:
            return received, None
        if matching.has_unhideable_secret(response, self._secrets, from_model=self._server.model):
            raise CaseError(
                "a secret cannot be hidden",
                f"The response from {request.uri} holds a secret in binary or compressed form, so it was not recorded. "
                f"Add {self._server.name} to live-hosts or, if that is the value of a variable that is not secret, "
                "give the variable a name with no KEY, TOKEN or SECRET in it.",
            )
        # Remember every provider's key that is set: a client needs its key to be built, even if it is never called.
        built = filter(os.environ.get, self._recorder.provider_variables)
        self._secrets.remember([*self._key_variables, *built], f"{request.uri} {request.body} {self._sent.headers}")
        if batch and batch.keep(response):
            return self._from_batch(batch, received), batch.missing[0] if len(batch.missing) == 1 else None
        if batch and batch.remainder():
            raise self._failed("not a vector for each text")
        if not self._server.stateful:
            kept = cassettes.keep(request, response, overwrite=self._recorded_a_failure)
            # Another thread or run may have recorded the same request first.
            return received if kept.body == response.body else kept, kept.cassette
        kept = cassettes.keep(request, response, overwrite=True, ignored_fields=self._recorder.ignored_fields)
        return received, kept.cassette

    def _from_batch(self, batch: Batch, received: Response | None = None) -> Response:
        if facts := batch.recorded_facts:
            self._enter(facts, batch.names[0] if len(batch.names) == 1 else None, live=False)
        if len(batch.names) > 1:  # A Call can name only one cassette, and `prune` must spare them all.
            self._recorder.setup_cassettes.update(batch.names)
        return batch.response(received)

    def _done(self, response: Response) -> Response:
        self._succeeded = True
        with self._recorder.lock:
            self._scope.keys.note(self._request, response)
            self._scope.legacy_keys.note(self._request.released or self._request, response)
            for scope in self._scopes:
                scope.errors.pop(self._request.key, None)
            if self._server.writes_text and not self._scope.grades:
                self._note_completion(response)
        return response

    def _note_completion(self, response: Response) -> None:
        request, sent, stateless = self._base_request, self._sent, not self._server.warn_on_replay
        address = digest(request.uri, [detail for detail in request.details if detail.startswith("header")])
        self._recorder.routes[address] = sent.url, dict(sent.headers)
        # The report keeps this request, so it must hide what a service handed to the app, as the cassette does.
        secrets = self._secrets
        fields = json.loads(secrets.conceal(json.dumps(sent.fields), secrets.issued)) if secrets.issued else sent.fields
        self._scope.ledger.completions.append(Completion(address, request.key, fields, response.body, stateless))

    def _facts(self, response: Response, ended: float) -> dict[str, Any]:
        """What to store with a live call. `prune` removes only cassettes that name their bank or their fixture."""
        scope = self._scope
        return {
            "seconds": round(ended - self._started, 3),
            "share": round(scope.clock.share(self._started, ended), 3),
            "bank": scope.ledger.bank,
            "for": scope.ledger.model,
            **({"setup": scope.setup} if scope.setup else {}),
            **({"stateful": True} if self._server.stateful else {}),
            **self._read_usage(response),
        }

    def _read_usage(self, response: Response) -> Mapping[str, Any]:
        """A model's usage, unless it is already among the facts. Earlier releases did not always store it."""
        meter = self._recorder.meter
        if not (meter and self._server.model) or response.facts.get("input_tokens"):
            return {}
        return asdict(meter(self._sent.url, self._sent.body, response.body, response.headers))

    def _call(self, facts: Mapping[str, Any], cassette: str | None = None, *, live: bool) -> Call:
        usage = {name: facts.get(name) for name in _USAGE_FIELDS}
        role: Any = "judge" if self._scope.grades else "app"
        unmetered = self._server.billed and usage["input_tokens"] is None and usage["cost"] != 0
        return Call(role=role, live=live, seconds=facts.get("seconds"), cassette=cassette, unmetered=unmetered, **usage)

    def _enter(self, facts: Mapping[str, Any], cassette: str | None, *, live: bool) -> None:
        """Add the call to its case's ledger. A replay also adds its recorded time, and names an untested server."""
        recorder, seconds = self._recorder, facts.get("seconds") or 0
        with recorder.lock:
            self._scopes[-1].ledger.calls.append(self._call(facts, cassette, live=live))
            if cassette and not self._scopes[-1].role:
                recorder.setup_cassettes.add(cassette)
            if live:
                return
            self._scope.clock.add_replayed(seconds, facts.get("share", seconds))
            for scope in self._scopes if self._server.warn_on_replay else ():
                (scope.ledger.replayed_services if scope.role else recorder.setup_services).add(self._server.name)

    def _failed(self, how: str, said: str = "") -> CaseError:
        request = self._request
        detail = f"{request.method} {request.uri}: {how}, and no retry of it succeeded.\n{said}"
        return CaseError(APP_CALL_FAILED, detail.strip())

    def _note_error(self, error: Exception) -> None:
        for scope in self._scopes:
            scope.errors[self._request.key] = error
