"""Which passages came, went or moved since the baseline."""

from collections import defaultdict, deque
from typing import NamedTuple

from pytest_cricket.core.records.result import Result
from pytest_cricket.core.records.run import Earlier
from pytest_cricket.reports.wording import first_names

_MAX_LISTED = 4


class Move(NamedTuple):
    """A passage's rank in each run, or None where it was not retrieved."""

    id: str
    before: int | None
    after: int | None
    new_text: bool = False

    @property
    def changed(self) -> bool:
        return self.before != self.after or self.new_text


def ids(side: Earlier | Result) -> tuple[str, ...] | None:
    """The ids of the retrieved passages. Passages that have no id are named by the hash of their text."""
    if side.retrieved is None and side.passage_hashes is not None:
        return tuple(f"text {each}" for each in side.passage_hashes)
    return side.retrieved


def moves(earlier: Earlier | None, now: Result) -> list[Move] | None:
    """This run's passages in order, then those that went. None unless both runs say what they retrieved."""
    if earlier is None or (old := ids(earlier)) is None or (new := ids(now)) is None:
        return None
    old_texts, new_texts = earlier.passage_hashes or (), now.passage_hashes or ()
    if (len(old_texts), len(new_texts)) != (len(old), len(new)):
        old_texts, new_texts = old, new
    gone = dict(enumerate(zip(old, old_texts, strict=True), 1))
    came = dict(enumerate(zip(new, new_texts, strict=True), 1))
    found = {}
    # The chunks of a page share its id, so passages pair by id and text before any pair by id alone.
    for size in (2, 1):
        ranks = defaultdict[tuple[str, ...], deque[int]](deque)
        for rank, passage in gone.items():
            ranks[passage[:size]].append(rank)
        for rank, passage in list(came.items()):
            if ranks[passage[:size]]:
                before = ranks[passage[:size]].popleft()
                found[rank] = Move(passage[0], before, rank, new_text=gone.pop(before) != came.pop(rank))
    found |= {rank: Move(id, None, rank) for rank, (id, _) in came.items()}
    return [found[rank] for rank in sorted(found)] + [Move(id, rank, None) for rank, (id, _) in gone.items()]


def describe_moves(moved: list[Move]) -> str:
    kinds = {
        "went": [f"{move.id} (was {move.before})" for move in moved if not move.after],
        "came": [f"{move.id} (at {move.after})" for move in moved if not move.before],
        "moved": [f"{id} ({old} to {new})" for id, old, new, _ in moved if old and new and old != new],
        "text changed": list(dict.fromkeys(move.id for move in moved if move.new_text)),
    }
    said = [f"{kind}: {first_names(names, _MAX_LISTED)}" for kind, names in kinds.items() if names]
    return "; ".join(said) or "the same pages, in the same order"
