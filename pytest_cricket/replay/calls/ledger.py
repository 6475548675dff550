"""The calls made for one case, collected from wherever its code runs."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from pytest_cricket.core.records.result import Call
from pytest_cricket.core.text import digest
from pytest_cricket.replay.storage.codec import Request

#: The URL and the headers of a call to a model. The headers hold its key, so a route is only ever kept in memory.
Route = tuple[str, dict[str, str]]


class Completion(Struct, frozen=True):
    """A call in which a model wrote text."""

    #: A hash of where it went, and one of what a cassette matches it on.
    address: str
    key: str
    request: Mapping[str, Any]
    #: The body, or the text in it where that has been read already.
    response: bytes | str
    #: The server is known to be a model, which answers from the request alone.
    stateless: bool


class Ledger(Struct):
    #: The start of the file names of the case's cassettes.
    label: str = "prompt"
    bank: str | None = None
    model: str | None = None
    #: The question's text and the mode. The model is left out, so that a run of the retriever alone finds its calls.
    asked: tuple[str, str] | None = None
    trial: int = 1
    #: For a trial of an experiment, what tells its recordings from all others of the same request.
    experiment: str = ""
    calls: list[Call] = []
    completions: list[Completion] = []
    #: How long the answer took: replayed calls at their recorded time, and no judge or queueing.
    seconds: float | None = None
    first_piece_seconds: float | None = None
    #: The hosts whose recordings stood in for them.
    replayed_services: set[str] = set()
    #: Under `record=none`, the app made no call that could be seen.
    unseen: bool = False
    #: The session that this trial has with each endpoint, by the endpoint's name.
    sessions: dict[str, Any] = {}

    def add_seconds(self, seconds: float | None) -> None:
        if seconds is not None:
            self.seconds = (self.seconds or 0) + seconds

    def set_apart(self, request: Request) -> Request:
        """An experiment repeats the baseline's request, and must never be answered by the baseline's recording."""
        return replace(request.stricter(f"experiment {self.experiment}"), released=None) if self.experiment else request

    @property
    def owner(self) -> str:
        """A hash of the case, which keeps an app's calls for one case apart from its calls for another."""
        return digest(*self.asked, length=8) if self.asked else ""


_current: ContextVar[Ledger] = ContextVar("cricket_ledger")


def current_ledger() -> Ledger:
    return _current.get(None) or Ledger()


@contextmanager
def using(ledger: Ledger) -> Iterator[Ledger]:
    token = _current.set(ledger)
    try:
        yield ledger
    finally:
        _current.reset(token)
