"""A table of any subject, and which of its columns tell one row from another."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from itertools import combinations
from pathlib import Path

from pytest_cricket.banks.formats.records import scan_records
from pytest_cricket.banks.names import normal_name
from pytest_cricket.banks.problems import Problem, Problems
from pytest_cricket.core.errors import UsageError
from pytest_cricket.core.text import one_line, suggestion

SUFFIXES = (".csv", ".tsv", ".xlsx")
Key = tuple[str, ...]
_FIGURE = re.compile(r"[-+\u2212(]?[$€£₹]? ?[0-9.,' ]+[%*)]?")
_KEY_NAME = re.compile(r"(?:^|_)(?:id|no\.?|number|code|key|sku|ref|year|season|quarter|month|week|date|#)$")
_TOTAL = re.compile(r"(?:grand )?totals?:?|sum", re.IGNORECASE)
_YEAR = re.compile(r"(?:18|19|20)[0-9]{2}(?:\.0)?")


class Table:
    def __init__(self, path: Path) -> None:
        problems = Problems(path)
        records = list(scan_records(path, problems, frozenset()))
        if not records:
            problems.raise_any()
            problems.add(Problem("", "has no rows under a header."))
        problems.raise_any()
        self.path = path
        self.warnings = problems.warnings
        self.delimiter = records[0].delimiter
        self._by_name = {name: " ".join(spelled.split()) for name, spelled in records[0].spelled.items()}
        self.columns = list(self._by_name.values())
        if len(records) > 2 and _TOTAL.fullmatch(next(filter(None, map(str.strip, records[-1].fields.values())))):
            self.warnings += (f"{path}: line {records.pop().line} is taken for a row of totals, and left out.",)
        self.lines = [record.line for record in records]
        self.rows = [
            {column: _tidy(record.fields[name]) for name, column in self._by_name.items()} for record in records
        ]

    def has(self, name: str) -> bool:
        return normal_name(name) in self._by_name

    def column(self, name: str) -> str:
        if not self.has(name):
            advice = suggestion(name, self.columns) or f" It has {one_line(', '.join(self.columns), 300)}."
            raise UsageError(f"{self.path} has no column {name!r}.{advice}")
        return self._by_name[normal_name(name)]

    def identified(self, key: Key) -> list[bool]:
        """Whether each row is the only one with its values in these columns."""
        values = self._values(key)
        uses = Counter(values)
        return [all(own) and uses[own] == 1 for own in values]

    def find_key(self) -> Key | None:
        """The leftmost columns, up to four, that tell the rows apart. Measurements are never used as a key."""
        names = [column for column in self.columns if self._could_be_key(column)][:8]
        keys = [key for size in range(1, min(5, len(self.columns))) for key in combinations(names, size)]
        best, most = None, len(self.rows) // 2
        for key in sorted(keys, key=lambda key: (names.index(key[-1]), len(key))):
            filled = [own for own in self._values(key) if all(own)]
            alone = sum(count == 1 for count in Counter(filled).values())
            # A row of totals, or a footnote, may leave the key empty.
            if alone == len(filled) > 0.75 * len(self.rows):
                return key
            if alone > most:
                best, most = key, alone
        return best

    def _values(self, key: Key) -> list[tuple[str, ...]]:
        return list(zip(*([row[column].casefold() for row in self.rows] for column in key), strict=True))

    def _could_be_key(self, column: str) -> bool:
        cells: Sequence[str] = [row[column] for row in self.rows if row[column]]
        if not cells or max(map(len, cells)) > 100:
            return False
        is_measure = sum(bool(_FIGURE.fullmatch(cell)) for cell in cells) > len(cells) / 2
        return not is_measure or bool(_KEY_NAME.search(normal_name(column))) or all(map(_YEAR.fullmatch, cells))


def _tidy(cell: str) -> str:
    return " ".join(unicodedata.normalize("NFC", cell).split())
