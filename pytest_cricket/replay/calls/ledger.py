"""The calls made for one case, collected from wherever its code runs."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from msgspec import Struct

from pytest_cricket.core.records.result import Call
from pytest_cricket.core.text import digest


class Ledger(Struct):
    #: The start of the file names of the case's cassettes.
    label: str = "prompt"
    bank: str | None = None
    model: str | None = None
    #: The question's text and the mode. The model is left out, so that a run of the retriever alone finds its calls.
    asked: tuple[str, str] | None = None
    trial: int = 1
    calls: list[Call] = []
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
