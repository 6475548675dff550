"""Choosing `--count` questions, evenly over tiers and types, and from as many pages as possible."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice

from pytest_cricket.core.question import Question
from pytest_cricket.core.text import digest


def select(questions: Iterable[Question], count: int, seed: int) -> list[Question]:
    """Tiers and single-match types take turns, as do the types within a tier. The result is sorted by id."""
    groups: dict[str, dict[str, list[Question]]] = defaultdict(lambda: defaultdict(list))
    for question in questions:
        groups[str(question.tier or question.type)][str(question.type)].append(question)
    uses: Counter[str | None] = Counter()
    turns = _in_turn(
        [
            _in_turn([_least_used_first(types[name], uses, seed) for name in sorted(types)])
            for _, types in sorted(groups.items())
        ]
    )
    return sorted(islice(turns, count), key=lambda question: question.id)


def _in_turn(waiting: list[Iterator[Question]]) -> Iterator[Question]:
    while waiting:
        stream = waiting.pop(0)
        if question := next(stream, None):
            yield question
            waiting.append(stream)


def _least_used_first(questions: list[Question], uses: Counter[str | None], seed: int) -> Iterator[Question]:
    """Questions on one page fail together, so a page is used again only when this type has no fresher one.

    Ranking by a hash of the id, not by a shuffle, keeps most of a selection when matches are added.
    """
    heap = [(0, digest(seed, question.id), index) for index, question in enumerate(questions)]
    heapq.heapify(heap)
    while heap:
        used, rank, index = heapq.heappop(heap)
        source = questions[index].source
        if used < uses[source]:
            heapq.heappush(heap, (uses[source], rank, index))
        else:
            uses[source] += 1
            yield questions[index]
