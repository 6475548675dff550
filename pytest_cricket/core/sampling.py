"""Stratified samples of a bank. Consecutive rotations cover it with no overlap."""

from collections.abc import Sequence
from datetime import date

from pytest_cricket.core.records.question import Question
from pytest_cricket.core.text import digest

_FIRST_MONDAY = date(1969, 12, 29)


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
