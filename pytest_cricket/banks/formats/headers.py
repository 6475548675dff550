"""What CSV files and workbooks have in common: finding the header, and naming the cells below it."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from pytest_cricket.banks.formats.documents import DictWithLine
from pytest_cricket.banks.names import FIELD_OF, normal_name
from pytest_cricket.banks.problems import Problem, Problems

#: The header must be within this many rows of the top.
HEADER_WITHIN = 50
#: A row's line and its cells.
Cells = tuple[int, list[str]]
#: MMLU is published as a question, four options and a letter, with no header.
_HEADERLESS = ["question", "A", "B", "C", "D", "answer_key"]


class Header(NamedTuple):
    #: Of two candidates in one file, the one with the greater likelihood is the header.
    likelihood: tuple[int, ...]
    names: list[str]
    #: The header's last line; the rows follow it.
    line: int


def find_header(top: Sequence[Cells], known: frozenset[str]) -> Header:
    """The first row with two known names. Failing that, the row under which the others line up best."""
    rows = [cells for _, cells in top if any(cells)]
    is_lettered = rows and all(len(cells) == 6 and cells[5].strip() in tuple("ABCD") for cells in rows)
    if is_lettered and "question" in known and known.isdisjoint(map(normal_name, rows[0][:1])):
        return Header((3,), _HEADERLESS, 0)
    candidates = [
        Header(_likelihood(line, cells, [below for _, below in top[at + 1 :]], known), cells, line)
        for at, (line, cells) in enumerate(top)
    ]
    return max(candidates, key=lambda header: header.likelihood, default=Header((), [], 0))


def named_rows(header: Header, rows: Iterable[Cells], problems: Problems, advice: str) -> Iterator[DictWithLine]:
    """`advice` is for a cell that stands under no name."""
    names = list(map(normal_name, header.names))
    named = {at: header.names[at].strip() for at, name in enumerate(names) if name}
    if len({names[at] for at in named}) < len(named):
        twice = next(name for name in names if name and names.count(name) > 1)
        raise Problem("", "two columns are called {}. Rename one.", twice, line=header.line)
    # Unnamed columns on the left are a margin, or the row numbers that pandas and R write.
    first = min(named, default=0)
    for line, cells in rows:
        if cells and names and normal_name(cells[0][:80]) == names[0] and list(map(normal_name, cells)) == names:
            continue  # Files that were joined end to end repeat their header.
        if stray := [at for at in range(first, len(cells)) if at not in named and cells[at].strip()]:
            problems.add(Problem("", f"column {stray[0] + 1} has a value but no header. {advice}"), line)
            continue
        row = DictWithLine((name, cells[at] if at < len(cells) else "") for at, name in named.items())
        row.line = line
        yield row


def _likelihood(line: int, cells: list[str], below: list[list[str]], known: frozenset[str]) -> tuple[int, ...]:
    filled = _filled(cells)
    if filled < 2:
        return 0, False, 0, -line if filled else -(10**9)
    names = known.intersection(normal_name(cell[:80]) for cell in cells)
    if (recognised := len(names)) > 1:
        # A title such as "Tools, History" has two known names too, so the basic fields count for more.
        return 2, True, len(names & FIELD_OF.keys()) > 1, -line, filled
    covered = sum(len(row) == len(cells) and 0 < _filled(row) <= filled + (not cells[0].strip()) for row in below)
    return recognised, True, covered, -line, filled


def _filled(cells: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)
