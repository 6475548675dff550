"""Sending results to the scoreboard, with secrets scrubbed and a private bank's text redacted."""

from functools import lru_cache

from pytest_cricket.core.records.redaction import redact, scrubbed
from pytest_cricket.core.records.result import Result
from pytest_cricket.engine.answering import Answered
from pytest_cricket.engine.resources import Resources
from pytest_cricket.engine.scoreboard import Board


class Publisher:
    def __init__(self, resources: Resources, board: Board) -> None:
        self._scrub = resources.recorder.scrub
        self._scrub_context = lru_cache(maxsize=16)(self._scrub)  # One may be long, and shared by every case.
        self._redact = resources.settings.redact
        self._board = board

    def publish(self, answered: Answered) -> Result:
        results = [self.outgoing(result) for result in (answered.result, *answered.rechecks)]
        texts = {} if self._redact else {key: self._scrub_context(text) for key, text in answered.texts.items()}
        self._board.record(results, texts)
        return results[0]

    def outgoing(self, result: Result) -> Result:
        result = scrubbed(result, self._scrub)
        return redact(result) if self._redact else result
