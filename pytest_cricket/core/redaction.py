"""Keeping a private bank's text out of a result. Only fields named here get through."""

import re
from dataclasses import replace
from typing import Any, overload

from pytest_cricket.core.result import Planned, Result
from pytest_cricket.core.text import digest

_OF_ANY_CASE = (
    "model", "context", "bank", "kind", "type", "tier", "fingerprint", "answer_hash", "critical", "unanswerable",
    "retrieval_only", "graded",
)  # fmt: skip
_OF_A_RESULT = (
    "outcome", "error", "partial", "votes", "closeness", "rank", "rerun", "passage_hashes", "scores", "seconds",
    "first_piece_seconds", "replayed_services", "unseen", "trial", "recheck", "unsure",
)  # fmt: skip


def alias(text: str) -> str:
    """Stands for an id or a source. It is stable, so redacted runs can be compared with each other."""
    return digest("redacted", text, length=12)


def without_servers_words(message: str) -> str:
    """A server that refuses a request may quote it."""
    return re.sub(r"(HTTP [0-9]{3}): .*", r"\1.", message)


@overload
def redact(case: Result) -> Result: ...
@overload
def redact(case: Planned) -> Planned: ...
def redact(case: Planned) -> Planned:
    kept: dict[str, Any] = {name: getattr(case, name) for name in _OF_ANY_CASE}
    kept |= {"id": alias(case.id), "source": case.source and alias(case.source)}
    if not isinstance(case, Result):
        return Planned(**kept)
    return Result(
        **kept,
        **{name: getattr(case, name) for name in _OF_A_RESULT},
        sources=tuple(map(alias, case.sources)),
        retrieved=case.retrieved and tuple(map(alias, case.retrieved)),
        citations=case.citations and replace(case.citations, cited=tuple(map(alias, case.citations.cited))),
        calls=tuple(replace(call, cassette=None) for call in case.calls),
        trials=tuple(redact(trial) for trial in case.trials),
    )
