"""Test ids and markers for cases."""

import re
from functools import cache

import pytest

from pytest_cricket.core.records.question import Question
from pytest_cricket.core.records.redaction import alias
from pytest_cricket.core.text import digest

# Matches what `-k` does not accept, and the `::` that separates the parts of a node id.
_UNSAFE = re.compile(r"[^A-Za-z0-9_.+:/-]+|:{2,}")
_LONGEST_ID = 100
# A marker with one of these names would skip its questions, or trigger another plugin.
_RESERVED = frozenset(
    "anyio asyncio block_network cricket default_cassette filterwarnings flaky order parametrize skip skipif "  # noqa: SIM905
    "timeout trio usefixtures vcr xdist_group xfail".split()
)


def question_id(question: Question, *, redact: bool) -> str:
    if redact:
        return alias(question.id)
    safe = _UNSAFE.sub("_", question.id)[:_LONGEST_ID]
    return safe if safe == question.id else f"{safe}-{digest(question.id, length=6)}"


@cache
def subject_id(model: str, mode: str, trial: int = 1) -> str:
    return _UNSAFE.sub("_", f"{model}-{mode}") + (f"-trial{trial}" if trial > 1 else "")


class Markers:
    """A marker for each tier and type, registered on first use so that --strict-markers accepts it."""

    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._made: dict[str, pytest.MarkDecorator] = {}

    def of(self, question: Question) -> list[pytest.MarkDecorator]:
        return [self._marker(label) for label in (question.tier, question.type) if label]

    def _marker(self, label: str) -> pytest.MarkDecorator:
        if label not in self._made:
            name = re.sub(r"[^\w-]+", "_", label).strip("_")
            name = f"type_{name}" if name in _RESERVED or not name else name
            self._config.addinivalue_line("markers", f"{name}: questions of this tier or type")
            self._made[label] = getattr(pytest.mark, name)
        return self._made[label]
