"""The scoreboard across processes: a worker's end of an execnet channel, and the controller's.

Each message is one string of ASCII JSON, since xdist's transport cannot carry a lone surrogate.
"""

import contextlib
import itertools
import json
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any

import msgspec

from pytest_cricket.core.errors import RunStopped, UsageError
from pytest_cricket.core.records.result import Key, Result
from pytest_cricket.engine.follow_ups import FollowUp
from pytest_cricket.engine.plan import Plan
from pytest_cricket.engine.scoreboard import ENDED, Scoreboard
from pytest_cricket.replay.calls.ledger import Route
from pytest_cricket.replay.pacing import CallLimits, Release, Spent, Stop, release_unwanted, wait_for


class _ChannelEnd:
    """Each message is a list: its name, and then its arguments."""

    def __init__(self, channel: Any) -> None:
        self._channel = channel
        channel.setcallback(lambda text: self._receive(json.loads(text)), endmarker='["closed"]')

    def send(self, *message: object) -> None:
        with contextlib.suppress(OSError):  # The other end is gone, and the message `closed` will say so.
            self._channel.send(_encode(message))

    def send_stop(self, reason: Stop) -> None:
        self.send("stop", isinstance(reason, UsageError), str(reason))

    def _receive(self, message: list[Any]) -> None:
        raise NotImplementedError


class RemoteBoard(_ChannelEnd):
    """A worker's end. It passes on to the scoreboard what a process that runs tests would ask of it."""

    def __init__(self, channel: Any) -> None:
        self.share: Sequence[int] | None = ()
        self.follow_ups: dict[Key, FollowUp] = {}
        self.stopped: Stop | None = None
        self._tickets = itertools.count()
        self._waiting: dict[int, Callable[[Release | Stop], None]] = {}
        self._sent_texts: set[str] = set()
        self._refusal: Stop | None = None
        self._lock = threading.Lock()
        super().__init__(channel)

    def enter(self, limits: CallLimits, estimate: float = 0) -> Release:
        def ask(answer: Callable[[Release | Stop], None]) -> None:
            with self._lock:
                if self._refusal:
                    return answer(self._refusal)
                ticket = next(self._tickets)
                self._waiting[ticket] = answer
            self.send("enter", ticket, limits, estimate)

        return wait_for(ask)

    def stop(self, reason: Stop) -> None:
        if not self.stopped:
            self.send_stop(reason)
        self._mark_stopped(reason)

    def submit(self, plan: Plan) -> None:
        self.send("plan", _encode(plan))  # Every worker's is the same, so only one is ever parsed.

    def refuse(self, problem: str) -> None:
        self.send("refuse", problem)

    def record(self, results: Sequence[Result], texts: Mapping[str, str]) -> None:
        self.send("record", results, {key: text for key, text in texts.items() if key not in self._sent_texts})
        self._sent_texts.update(texts)

    def skip(self, result: Result) -> None:
        self.send("skip", result)

    def leave(self, setup_cassettes: Iterable[str], routes: Mapping[str, Route]) -> None:
        self.send("leave", list(setup_cassettes), routes)
        self._refuse_calls(ENDED)

    def _receive(self, message: list[Any]) -> None:
        match message:
            case "follow_ups", follow_ups:
                self.follow_ups = {each.key: each for each in msgspec.convert(follow_ups, list[FollowUp])}
            case "share", places:
                self.share = [*(self.share or ()), *places]
            case "grant", ticket:
                with self._lock:
                    answer = self._waiting.pop(ticket, release_unwanted)
                answer(partial(self.send, "release", ticket))
            case "stop", usage, reason:
                self._mark_stopped(_decode_stop(usage, reason))
            case ["closed"]:
                self._mark_stopped(RunStopped("the controller has gone"))

    def _mark_stopped(self, reason: Stop) -> None:
        self.stopped = self.stopped or reason
        self._refuse_calls(self.stopped)

    def _refuse_calls(self, reason: Stop) -> None:
        with self._lock:
            self._refusal = self._refusal or reason
            waiting, self._waiting = self._waiting, {}
        for answer in waiting.values():
            answer(reason)


#: The scoreboard, as a process that runs tests sees it.
Board = Scoreboard | RemoteBoard


class WorkerLink(_ChannelEnd):
    """The controller's end, for one worker."""

    def __init__(self, channel: Any, board: Scoreboard) -> None:
        self._board = board
        self._problem: str | None = None
        self._plan: str | None = None
        self._held: dict[int, Release] = {}
        self._closed = False
        super().__init__(channel)

    def accept_plan(self) -> None:
        """Once the worker has collected its tests. Raises what is wrong with the run."""
        plan, self._plan = self._plan, None
        if self._problem:
            raise UsageError(self._problem)
        if plan and not self._board.plan:
            self._board.submit(msgspec.convert(json.loads(plan), Plan))
        self.send("follow_ups", list(self._board.follow_ups.values()))

    def _answer(self, ticket: int, given: Release | Stop) -> None:
        if isinstance(given, UsageError | RunStopped):
            self.send_stop(given)
        elif self._closed:
            given(Spent())
        else:
            self._held[ticket] = given
            self.send("grant", ticket)

    def _receive(self, message: list[Any]) -> None:
        match message:
            case "enter", ticket, limits, estimate:
                self._board.pacer.request(msgspec.convert(limits, CallLimits), estimate, partial(self._answer, ticket))
            case "release", ticket, spent:
                self._held.pop(ticket)(msgspec.convert(spent, Spent))
            case "stop", usage, reason:
                self._board.stop(_decode_stop(usage, reason))
            case "plan", plan:
                self._plan = plan
            case "refuse", problem:
                self._problem = problem
            case "record", results, texts:
                self._board.record(msgspec.convert(results, list[Result]), texts)
            case "skip", result:
                self._board.skip(msgspec.convert(result, Result))
            case "leave", setup_cassettes, routes:
                self._board.setup_cassettes.update(setup_cassettes)
                self._board.routes |= routes
            case ["closed"]:  # Release the call slots that a crashed worker held, so that the others can use them.
                self._closed = True
                while self._held:
                    self._held.popitem()[1](Spent())


def _encode(value: Any) -> str:
    return json.dumps(msgspec.to_builtins(value, enc_hook=str))


def _decode_stop(usage: bool, message: str) -> Stop:
    return UsageError(message) if usage else RunStopped(message)
