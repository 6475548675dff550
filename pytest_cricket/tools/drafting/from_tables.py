"""Questions about a table's cells. No model is asked, and each question fits exactly one row."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import combinations, islice
from pathlib import Path
from typing import NamedTuple

from pytest_cricket.banks.formats.records import scan_records
from pytest_cricket.banks.names import normal_name
from pytest_cricket.banks.problems import Problem, Problems
from pytest_cricket.banks.values import is_null_word
from pytest_cricket.core.errors import UsageError
from pytest_cricket.core.text import digest, one_line, suggestion
from pytest_cricket.tools.drafting.draft import Draft, Row, answer_fields, slug
from pytest_cricket.tools.drafting.passages import in_turns
from pytest_cricket.tools.drafting.vetting import LONGEST_ANSWER, locate

TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx")
Key = tuple[str, ...]
_FIGURE = re.compile(r"[-+\u2212(]?[$€£₹]? ?[0-9.,' ]+[%*)]?")
_KEY_NAME = re.compile(r"(?:^|_)(?:id|no\.?|number|code|key|sku|ref|year|season|quarter|month|week|date|#)$")
_TOTAL = re.compile(r"(?:grand )?totals?:?|sum", re.IGNORECASE)
_YEAR = re.compile(r"(?:18|19|20)[0-9]{2}(?:\.0)?")
_PLACEHOLDER = re.compile(r"\{([^{}]+)\}")


class Table:
    """A table of any subject, and which of its columns tell one row from another."""

    def __init__(self, path: Path) -> None:
        problems = Problems(path)
        records = list(scan_records(path, problems, frozenset()))
        problems.raise_any()
        if not records:
            problems.stop(Problem("", "has no rows under a header."))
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


class _Template(NamedTuple):
    #: The column that holds the answer.
    column: str
    #: Literal text and names of columns, alternating.
    pieces: list[str]

    @property
    def key(self) -> Key:
        return tuple(dict.fromkeys(self.pieces[1::2]))

    def fill(self, row: dict[str, str]) -> str:
        return "".join(row[piece] if at % 2 else piece for at, piece in enumerate(self.pieces))


def draft_from_tables(
    tables: Sequence[Table], *, keys: Sequence[str], templates: Sequence[str], count: int, seed: int
) -> Draft:
    if twice := [name for name, uses in Counter(slug(table.path.stem) for table in tables).items() if uses > 1]:
        raise UsageError(f"Two tables would both have their pages in {twice[0]}/. Rename one.")
    draft = Draft()
    by_table = [list(islice(_questions(table, keys, templates, seed, draft), count)) for table in tables]
    # One template, used on two tables, can word two questions alike.
    uses = Counter(row["question"] for rows in by_table for row in rows)
    for row in in_turns(by_table):
        if uses[row["question"]] > 1:
            draft.drop("it fits more than one row", row["question"])
        elif len(draft.rows) < count:
            draft.rows.append(row)
    draft.rows.sort(key=lambda row: row["id"])
    return draft


def _questions(table: Table, keys: Sequence[str], templates: Sequence[str], seed: int, draft: Draft) -> Iterator[Row]:
    """Each row is asked about once before any is asked about twice, and the columns take turns."""
    wordings = [wording for template in templates for wording in _parse(template, table)]
    key = tuple(map(table.column, keys)) or table.find_key() or (wordings[0].key if wordings else None)
    if not key:
        raise UsageError(f"{table.path}: no columns tell its rows apart. Name them with --key COLUMN, once for each.")
    draft.notes += [*table.warnings, f"{table.path}: a row is known by {' and '.join(key)}."]
    wordings = wordings or [_default(table, column, key) for column in _varying(table, key)]
    sources = _sources(table, key)
    pages = [_page(table, row, key) for row in table.rows]
    draft.pages.update(zip(sources, pages, strict=True))
    identified = {own: table.identified(own) for own in {wording.key for wording in wordings}}
    order = sorted(range(len(table.rows)), key=lambda at: digest(seed, sources[at]))
    for turn in range(len(wordings)):
        for place, at in enumerate(order):
            wording, row = wordings[(place + turn) % len(wordings)], table.rows[at]
            question, cell = wording.fill(row), row[wording.column]
            if fault := _fault(question, cell, identified[wording.key][at]):
                draft.drop(fault, f"line {table.lines[at]}, {wording.column}")
                continue
            yield {
                "id": f"{slug(sources[at])}-{slug(wording.column)}-{digest(sources[at], wording, length=6)}",
                "question": question,
                **answer_fields(cell, table.delimiter),
                "type": wording.column if re.search(r"[A-Za-z]", wording.column) else f"column {slug(wording.column)}",
                "source": sources[at],
                "context": pages[at],
            }


def _fault(question: str, cell: str, identified: bool) -> str | None:
    if not identified:
        return "its row is not the only one with that key, or has none"
    if not cell or is_null_word(cell) or re.fullmatch(r"#[A-Z/0]+[!?]", cell):
        return "the cell is empty, or holds an error"
    if re.fullmatch(r"-?[0-9](?:[.,][0-9]+)?E[-+][0-9]+", cell):
        return "the cell holds a number that a spreadsheet may have shortened"
    if len(cell.split()) > LONGEST_ANSWER:
        return f"the cell has more than {LONGEST_ANSWER} words"
    return "the question gives its answer away" if locate(cell, question) else None


def _varying(table: Table, key: Key) -> list[str]:
    """The columns worth asking about. One with the same value in every row could be answered without the row."""
    others = [column for column in table.columns if column not in key]
    return [column for column in others if len({row[column] for row in table.rows}) > 1] or others


def _default(table: Table, column: str, key: Key) -> _Template:
    opening = f"In the {_title(table)} table, what is the {column} where "
    pieces = [piece for at, name in enumerate(key) for piece in (f"{' and ' if at else opening}{name} is ", name)]
    return _Template(column, [*pieces, "?"])


def _parse(template: str, table: Table) -> list[_Template]:
    """`COLUMN=wording` asks about one column. A wording that has {column} asks about each that it does not name."""
    asked, equals, text = template.partition("=")
    is_general = "{column}" in template and not (equals and table.has(asked))
    if not (is_general or equals):
        raise UsageError(
            f"--template {template!r} does not say what it asks for. Start it with COLUMN=, or use {{column}}."
        )
    text = template if is_general else text.strip()
    key = tuple(table.column(name) for name in _PLACEHOLDER.findall(text) if name != "column")
    if not key:
        raise UsageError(f"--template {template!r} names no row. Put the key in braces, as in {{{table.columns[0]}}}.")
    wordings = []
    for column in _varying(table, key) if is_general else [table.column(asked)]:
        pieces = [""]
        for at, piece in enumerate(_PLACEHOLDER.split(text)):
            if at % 2 and piece != "column":
                pieces += [table.column(piece), ""]
            else:
                pieces[-1] += column if at % 2 else piece
        wordings.append(_Template(column, pieces))
    return wordings


def _title(table: Table) -> str:
    return " ".join(re.split(r"[_\s-]+", table.path.stem))


def _sources(table: Table, key: Key) -> list[str]:
    """A page id for each row. Rows whose keys would give the same id get a hash after it."""
    keys = [[row[column] for column in key] for row in table.rows]
    names = [slug(" ".join(own)) for own in keys]
    uses, repeats = Counter(names), Counter[str]()
    sources = []
    for name, own in zip(names, keys, strict=True):
        if uses[name] > 1:
            repeats[digest(own)] += 1
            name += f"-{digest(own, repeats[digest(own)], length=8)}"
        sources.append(f"{slug(table.path.stem)}/{name}")
    return sources


def _page(table: Table, row: dict[str, str], key: Key) -> str:
    cells = "".join(f"- {column}: {cell}\n" for column, cell in row.items() if cell)
    return f"# {_title(table)}: {', '.join(row[column] for column in key)}\n\n{cells}"
