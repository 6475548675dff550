"""One HTTP call of a user's code: replayed, or made and recorded, and entered in its case's ledger."""

import contextlib
import os
import time
from collections.abc import Awaitable, Callable, Iterator, Sequence

from msgspec.structs import replace

from pytest_cricket.core.errors import CaseError, RunStopped, UsageError
from pytest_cricket.core.result import Call
from pytest_cricket.replay import matching
from pytest_cricket.replay.account import Account
from pytest_cricket.replay.cassettes import APP_FOLDER, MISS, Miss, Response, canonical
from pytest_cricket.replay.embeddings import Batch
from pytest_cricket.replay.failures import failure, is_unreachable
from pytest_cricket.replay.ledger import Ledger
from pytest_cricket.replay.recording import Recording
from pytest_cricket.replay.released import released_request
from pytest_cricket.replay.secrets import real_key
from pytest_cricket.replay.sent import Sent, parse_shallow, without
from pytest_cricket.replay.servers import may_write
from pytest_cricket.replay.tapes import Tape, current_strand, unrecorded

APP_CALL_FAILED = "a call made by the app failed"
#: Fields at the top of a service's response that differ on every call, and are no reason to rewrite its recording.
_VOLATILE = ("time", "took", "took_ms", "processingTimeMs", "search_time_ms", "request_id", "requestId", "timestamp")
#: Code whose time is up waits this long for each refusal, since it may be retrying in a tight loop.
_REFUSAL_SECONDS = 1


class Exchange:
    """`fetch` makes the real call, with another body if it is given one, and reads the whole response."""

    def __init__(self, recording: Recording, tapes: Sequence[Tape]) -> None:
        self._recording = recording
        self._cassettes = recording.cassettes
        self._secrets = recording.cassettes.secrets
        self._tapes = tapes
        self._batch: Batch | None = None
        self._settle: Callable[[Call | None], None] | None = None
        self._succeeded = self._holds_a_failure = False

    def send(self, sent: Sent, fetch: Callable[[bytes | None], Response]) -> Response:
        if self._tapes[0].abandoned:
            time.sleep(_REFUSAL_SECONDS)
        with self._taking_a_turn(sent):
            if recorded := self._look_up():
                return recorded
            self._await_pace()
            try:
                with unrecorded():  # One patched library may call another, as requests calls urllib3.
                    received = fetch(self._batch.remainder() if self._batch else None)
            except BaseException as error:
                return self._without_an_answer(error)
            return self._receive(received)

    async def send_async(self, sent: Sent, fetch: Callable[[bytes | None], Awaitable[Response]]) -> Response:
        import asyncio

        if self._tapes[0].abandoned:
            await asyncio.sleep(_REFUSAL_SECONDS)
        with self._taking_a_turn(sent):
            if recorded := self._look_up():
                return recorded
            if self._pace:  # The turn may be held by another task of this loop.
                await asyncio.to_thread(self._await_pace)
            self._started = time.monotonic()
            try:
                received = await fetch(self._batch.remainder() if self._batch else None)
            except BaseException as error:
                return self._without_an_answer(error)
            return self._receive(received)

    @contextlib.contextmanager
    def _taking_a_turn(self, sent: Sent) -> Iterator[None]:
        if self._tapes[0].abandoned:
            raise CaseError("timed out", "This case's time is up, so its calls are refused.")
        recording, secrets, ignored = self._recording, self._secrets, self._recording.ignored_fields
        self._sent, self._server = sent, recording.servers.of(sent)
        secrets.read_environment()
        released = released_request(sent, secrets, ignored)
        for name in matching.model_names(sent) if self._server.model else ():
            secrets.make_public(name)
        request = matching.stored_request(sent, secrets, ignored, strictly=not self._server.stateful)
        self._unplaced = request
        with recording.lock:
            tape = self._tape = self._owner(request.key)
            # Two cases that each open a conversation send the same request, and must not share the reply.
            released = replace(released, key=tape.released_turns.take(released), owner=tape.ledger.owner)
            trial, key = 1 if tape.grades else tape.ledger.trial, tape.turns.take(request)
            tape.clock.strands.add(current_strand())
        self._request = replace(request, key=key, owner=released.owner, trial=trial, released=released)
        self._account = Account(recording, sent, self._server, self._tapes, tape)
        self._pace = tape.pace or recording.pace
        self._ended = False
        try:
            yield
        except (CaseError, UsageError, RunStopped) as fault:
            self._blame(fault)
            raise
        finally:
            self._ended = True
            self._end_pace(None)
            if not self._succeeded:  # A retry takes the same turn.
                tape.turns.taken.discard(key)
                tape.released_turns.taken.discard(released.key)

    def _owner(self, key: str) -> Tape:
        """A thread that serves several cases at once, as a server's does, shows whose call it is by the question."""
        if len(self._tapes) > 1:
            body = canonical(self._sent.json)
            asking = [
                tape for tape in self._tapes if tape.ledger.asked and canonical(tape.ledger.asked[0])[1:-1] in body
            ]
            if len({tape.ledger.owner for tape in asking}) != 1:
                return Tape(Ledger())
            self._tapes = [min(asking, key=lambda tape: (key in tape.turns.taken, tape.ledger.trial))]
        return self._tapes[0]

    def _look_up(self, *, reachable: bool = True) -> Response | None:
        """The recording to replay, or None to make the call."""
        request, server, cassettes = self._request, self._server, self._cassettes
        if server.live:
            return None
        self._keys = matching.carried_variables(self._sent, self._secrets)
        missing_key = " and ".join(name for name in self._keys if not real_key(name))
        with self._tape.clock.stopped():
            decision = cassettes.decide(
                request, missing_key, stateful=server.stateful, reachable=reachable, usable=self._is_usable
            )
            if isinstance(decision, Response):
                if write := self._recording.servers.diverged.get(server.name):
                    raise CaseError(MISS, f"What {server.name} answered once no longer holds. {write}")
                self._account.enter({**decision.facts, **self._account.usage(decision)}, decision.cassette, live=False)
                return self._done(decision)
            batch = self._batch = None if server.stateful else Batch.of(self._sent, self._unplaced, cassettes)
            if batch and not batch.missing:
                return self._done(self._from_batch(batch))
        if server.download:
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
                self._recording.servers.diverged.setdefault(server.name, detail)
            raise CaseError(miss.cause, detail)
        if not server.stateful:
            cassettes.prepare(APP_FOLDER)
        return None

    def _is_usable(self, recorded: Response) -> bool:
        """Version 0.1.0 recorded some failures."""
        failed = "details" not in recorded.facts and failure(self._request, recorded, from_model=self._server.model)
        self._holds_a_failure |= bool(failed)
        return not failed

    def _await_pace(self) -> None:
        if self._pace:
            with self._tape.clock.stopped():
                self._settle = self._pace(self._request.uri.partition("?")[0] if self._server.model else None)
            self._tape.on_abandon.append(lambda: self._end_pace(None))
            if self._ended:  # The task was cancelled while it waited.
                self._end_pace(None)
        self._started = time.monotonic()

    def _end_pace(self, call: Call | None) -> None:
        with self._recording.lock:
            settle, self._settle = self._settle, None
        if settle:
            settle(call)

    def _without_an_answer(self, error: BaseException) -> Response:
        server, reached = self._server, self._recording.servers.reached
        if not is_unreachable(error):
            reached.add(server.name)
        if server.stateful and not server.own and server.name not in reached and self._cassettes.mode == "missing":
            try:
                if recorded := self._look_up(reachable=False):
                    return recorded
            except CaseError as miss:
                self._blame(CaseError(APP_CALL_FAILED, miss.detail))
            raise error  # As it would be without us, since the app may be waiting for its server to start.
        if not isinstance(error, CaseError | UsageError | RunStopped):
            self._blame(self._failed(type(error).__name__))
        raise error

    def _receive(self, received: Response) -> Response:
        request, server, tape, ended = self._request, self._server, self._tape, time.monotonic()
        self._recording.servers.reached.add(server.name)
        self._recording.servers.diverged.pop(server.name, None)
        with tape.clock.stopped():
            response = matching.stored_response(received, self._secrets, from_model=server.model)
            if fault := failure(request, response, from_model=server.model):
                self._blame(self._failed(fault, self._secrets.scrub(response.body[:300].decode(errors="replace"))))
                return received
            if server.download:
                return self._done(received)
            response = replace(response, facts=self._account.facts(response, self._started, ended))
            try:
                answer, cassette = self._keep(response, received)
                self._account.enter(response.facts, cassette, live=True)
            finally:
                self._end_pace(self._account.call(response.facts, live=True))
            return self._done(answer)

    def _keep(self, response: Response, received: Response) -> tuple[Response, str | None]:
        """What the app is given, which is what will replay, and the cassette that holds it."""
        request, cassettes, batch = self._request, self._cassettes, self._batch
        if cassettes.mode == "off" or self._server.live:
            return received, None
        # A client may be built, and so need its key, without ever being called.
        built = filter(os.environ.get, self._recording.provider_variables)
        self._secrets.remember([*self._keys, *built], f"{request.uri} {request.body} {self._sent.headers}")
        if batch and batch.keep(response):
            return self._from_batch(batch, received), batch.missing[0] if len(batch.missing) == 1 else None
        if batch and batch.remainder():
            raise self._failed("not a vector for each text")
        if not self._server.stateful:
            kept = cassettes.keep(request, response, overwrite=self._holds_a_failure)
            # Another thread or run may have recorded the same request first.
            return received if kept.body == response.body else kept, kept.cassette
        with contextlib.suppress(CaseError):  # A damaged one is replaced.
            if (old := cassettes.play(request)) and self._answer_in(old) == self._answer_in(response):
                return received, old.cassette
        return received, cassettes.keep(request, response, overwrite=True).cassette

    def _answer_in(self, response: Response) -> object:
        body = self._secrets.conceal(response.body.decode(errors="replace"), self._secrets.issued)
        document = without(parse_shallow(body), self._recording.ignored_fields)
        if isinstance(document, dict):
            document = {name: value for name, value in document.items() if name not in _VOLATILE}
        return response.status, body if document is None else document

    def _from_batch(self, batch: Batch, received: Response | None = None) -> Response:
        if facts := batch.recorded_facts:
            self._account.enter(facts, batch.names[0] if len(batch.names) == 1 else None, live=False)
        if len(batch.names) > 1:  # A call names one cassette only.
            self._recording.setup_cassettes.update(batch.names)
        return batch.response(received)

    def _done(self, response: Response) -> Response:
        self._succeeded = True
        with self._recording.lock:
            self._tape.turns.note(self._request, response)
            self._tape.released_turns.note(self._request.released or self._request, response)
            for tape in self._tapes:
                tape.faults.pop(self._request.key, None)
        return response

    def _failed(self, how: str, said: str = "") -> CaseError:
        request = self._request
        detail = f"{request.method} {request.uri}: {how}, and no retry of it succeeded.\n{said}"
        return CaseError(APP_CALL_FAILED, detail.strip())

    def _blame(self, fault: Exception) -> None:
        for tape in self._tapes:
            tape.faults[self._request.key] = fault
