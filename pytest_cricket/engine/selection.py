"""The questions of a bank that a run asks: all, or a stratified sample whose rotations cover it with no overlap."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import Any

from pytest_cricket.banks.reading import Bank, read_bank
from pytest_cricket.core.errors import UsageError
from pytest_cricket.core.records.question import Question
from pytest_cricket.core.records.redaction import alias
from pytest_cricket.core.records.result import Ref
from pytest_cricket.core.records.run import Sample
from pytest_cricket.core.records.stored_question import planned_fields, result_fields
from pytest_cricket.core.text import digest
from pytest_cricket.settings.schema import Settings

_FIRST_MONDAY = date(1969, 12, 29)


def reported_id(question_id: str, settings: Settings) -> str:
    """The id that reports, and so baselines, know a question by."""
    return alias(question_id) if settings.redact else question_id


def sample_of(settings: Settings, today: date) -> Sample | None:
    if settings.sample is None:
        return None
    rotation = week_rotation(today) if settings.rotation == "week" else settings.rotation or 0
    return Sample(size=settings.sample, rotation=rotation, seed=settings.seed)


@dataclass(frozen=True, eq=False)
class Selection:
    """A bank, and the questions that this run's sample draws from it."""

    bank: Bank
    questions: Sequence[Question]
    #: The critical questions that the sample did not draw. They are asked too, for the `critical` gate alone.
    outside_sample: Sequence[Question] = ()
    _planned: dict[str, dict[str, Any]] = field(default_factory=dict)
    _stored: dict[str, dict[str, Any]] = field(default_factory=dict)

    def planned_fields(self, question: Question) -> dict[str, Any]:
        """Cached, because they include hashes and a question has a case for each model, mode and trial."""
        if question.id not in self._planned:
            self._planned[question.id] = planned_fields(question)
        return self._planned[question.id]

    def result_fields(self, question: Question) -> dict[str, Any]:
        """Cached, so that all of a question's results share one copy."""
        if question.id not in self._stored:
            self._stored[question.id] = result_fields(question)
        return self._stored[question.id]

    @cached_property
    def pages(self) -> dict[str, str | None]:
        """Each source in the whole bank. Its text is the context of a question that has no other source, if any."""
        questions = self.bank.questions
        texts = {each.source: each.context for each in questions if each.context and len(each.sources) == 1}
        return {source: texts.get(source) for question in questions for source in question.sources}


class Selections:
    """Each bank of a run, read once."""

    def __init__(self, settings: Settings, today: date, critical_in_baseline: Collection[Ref] = ()) -> None:
        self._critical_in_baseline = critical_in_baseline
        self._settings = settings
        self._sample = sample_of(settings, today)
        self.opened: dict[Path, Selection] = {}

    def open(self, path: Path) -> Selection:
        path = path.resolve()
        if path not in self.opened:
            bank, drawn = read_bank(path, redact=self._settings.redact, columns=self._settings.column), self._sample
            for other in self.opened.values():
                if other.bank.name == bank.name:
                    raise UsageError(f"{other.bank.path} and {path} are both named {bank.name!r}. Rename one.")
            questions = sample(bank.questions, drawn.size, drawn.rotation, drawn.seed) if drawn else bank.questions
            self.opened[path] = Selection(bank, questions, self._critical_outside(bank, questions))
        return self.opened[path]

    def _critical_outside(self, bank: Bank, drawn: Sequence[Question]) -> list[Question]:
        drawn_ids = {question.id for question in drawn}
        return [
            question
            for question in bank.questions
            if question.id not in drawn_ids
            if question.critical or (bank.name, reported_id(question.id, self._settings)) in self._critical_in_baseline
        ]


def sample(questions: Sequence[Question], size: int, rotation: int, seed: int) -> list[Question]:
    """One rotation of a bank, in the bank's order. Any ceil(n / size) consecutive rotations hold each question once."""
    if size >= len(questions):
        return list(questions)
    sizes = _rotation_sizes(len(questions), size)
    # Sorting by hashes gives the same shuffle on every Python, and keeps each tier and each type together.
    shuffled = sorted(questions, key=lambda q: (digest(seed, q.tier), digest(seed, q.type), digest(seed, q.id)))
    # Each rotation takes evenly spaced positions in that order, so it gets its share of every tier and type.
    positions = sorted(((index + 0.5) / count, owner) for owner, count in enumerate(sizes) for index in range(count))
    drawn = {q.id for q, (_, owner) in zip(shuffled, positions, strict=True) if owner == rotation % len(sizes)}
    return [question for question in questions if question.id in drawn]


def week_rotation(day: date) -> int:
    """Weeks since 1970. The ISO week number would repeat or skip a rotation after a 53-week year."""
    return (day.toordinal() - _FIRST_MONDAY.toordinal()) // 7


def _rotation_sizes(total: int, size: int) -> list[int]:
    full, left = divmod(total, size)
    if not left:
        return [size] * full
    if full == 1:
        return [size, left]
    # The last two share the shortfall, or a bank of 1,001 would have a week of one question.
    half = (size + left) // 2
    return [size] * (full - 1) + [size + left - half, half]
