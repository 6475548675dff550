"""Choosing `--count` questions, and writing them as a bank file and their pages as a corpus."""

import heapq
import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict
from itertools import islice
from pathlib import Path
from typing import Any

from pytest_cricket.banks.corpus import split_pages, write_corpus
from pytest_cricket.core.records.question import Question
from pytest_cricket.core.text import digest
from pytest_cricket.files import write_atomically

CREDIT = (
    "Derived from ball-by-ball data published by Cricsheet (https://cricsheet.org). "
    "See its site for the terms, and keep this credit."
)
#: In the order in which they are written.
_FIELDS = ("id", "type", "tier", "question", "options", "answer", "facts", "source", "meta", "context")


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


def write_bank(questions: Iterable[Question], path: Path) -> None:
    write_atomically(path, (json.dumps(_row(question)) + "\n" for question in questions))


def _row(question: Question) -> dict[str, Any]:
    row = {name: getattr(question, name) for name in _FIELDS}
    row["facts"] = tuple(_filled(asdict(fact)) for fact in question.facts)
    row["source"] = question.sources if question.other_sources else question.source
    return _filled(row)


def _filled(row: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in row.items() if value not in (None, ())}


def write_pages(questions: Iterable[Question], folder: Path) -> set[Path]:
    """Returns the paths of the pages."""
    pages: dict[str, str] = {}
    for question in questions:
        if question.source and question.context:
            pages |= split_pages(question.context) if question.other_sources else {question.source: question.context}
    return write_corpus(folder, pages, title="Cricket scorecards and records", summary=CREDIT)
