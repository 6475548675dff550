"""The account of what was left out, so that nothing is skipped silently."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager

from pytest_cricket.core.text import one_line

_EXAMPLES = 3


class LeftOut(Exception):
    """Says why a match cannot be used, or why a question would be unfair to ask."""


class Omissions:
    """Files, matches or questions, grouped by why they were left out."""

    def __init__(self) -> None:
        self.by_reason: dict[str, list[str]] = defaultdict(list)

    def add(self, reason: str, what: str) -> None:
        self.by_reason[reason].append(what)

    @contextmanager
    def noting(self, what: str) -> Iterator[None]:
        """If the block raises LeftOut, record its reason and carry on."""
        try:
            yield
        except LeftOut as reason:
            self.add(str(reason), what)

    def __len__(self) -> int:
        return sum(map(len, self.by_reason.values()))

    def lines(self, *, everything: bool = False) -> list[str]:
        """One for each reason, commonest first."""
        lines = []
        for reason, items in sorted(self.by_reason.items(), key=lambda entry: (-len(entry[1]), entry[0])):
            shown = items if everything else items[:_EXAMPLES]
            more = ", ..." if len(shown) < len(items) else ""
            lines.append(f"{len(items):>8,}  {one_line(reason, 300)}: {', '.join(map(one_line, shown))}{more}")
        return lines
