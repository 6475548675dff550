"""Moving a file's columns into a bank's fields, by a shape or by the user's word, and remembering what went where."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from pytest_cricket.banks.names import BANK_FIELDS, DEMANDS, FIELD_OF, INDEX, normal_name
from pytest_cricket.banks.problems import Problem, Problems
from pytest_cricket.banks.records import Record
from pytest_cricket.banks.rows import option_columns
from pytest_cricket.banks.scalars import is_blank
from pytest_cricket.banks.values import unpacked
from pytest_cricket.core.errors import UsageError
from pytest_cricket.core.text import suggestion

Row = dict[str, Any]
_FIELDS = (*BANK_FIELDS, *DEMANDS, INDEX)


class Take(NamedTuple):
    """Where a field comes from."""

    #: The first of these columns that is filled. `*` stands for anything.
    names: tuple[str, ...]
    #: Makes the field's value of that column's, given the whole row too.
    read: Callable[[Any, Row], Any] | None = None


class Table:
    """A file's rows, as they are brought into the form of a bank."""

    def __init__(self, records: list[Record]) -> None:
        self.records = records
        self.shapes: list[str] = []
        #: The fields whose column the user named.
        self.settled: set[str] = set()
        self._spelled = {name: spelled for record in records for name, spelled in record.spelled.items()}
        #: For each column that the rows now have, the file's own columns from which it was made.
        self.columns = {name: [spelled] for name, spelled in self._spelled.items()}

    def has(self, *names: str) -> bool:
        return all(name in self.columns for name in names)

    def holders(self, field: str) -> list[str]:
        """The columns that are read as this field."""
        names = (*BANK_FIELDS["answer"], INDEX) if field == INDEX else BANK_FIELDS.get(field, (field,))
        return [name for name in names if name in self.columns]

    def values(self, *names: str) -> Iterator[Any]:
        present = [name for name in names if name in self.columns]
        return (value for name in present for row in self.records if not is_blank(value := row.fields.get(name)))

    def is_filled(self, name: str) -> bool:
        return next(self.values(name), None) is not None

    def matching(self, patterns: Iterable[str]) -> list[str]:
        return [
            name
            for pattern in patterns
            for name in self.columns
            if name == pattern or (pattern.endswith("*") and fnmatchcase(name, pattern))
        ]

    def lift(self, wrapper: str, only: str | None = None) -> None:
        """Replace a column of mappings by a column for each key, or else add one column, `only`, as in `vars.city`."""
        for record in self.records:
            if isinstance(inner := unpacked(record.fields.get(wrapper)), dict):
                if not only:
                    del record.fields[wrapper]
                for key, value in inner.items():
                    if only in (None, f"{wrapper}.{normal_name(key)}"):
                        record.fields.setdefault(name := only or normal_name(key), value)
                        self.columns.setdefault(name, [f"{wrapper}.{key}" if only else key])
        if not only:
            del self.columns[wrapper]

    def take(self, takes: Mapping[str, Take], problems: Problems) -> None:
        """Fill each field from its column. Other columns that would be read as that field go to `meta`."""
        sources = {field: names for field, take in takes.items() if (names := self.matching(take.names))}
        used = {name for names in sources.values() for name in names}
        displaced = {name for field in sources for name in self.holders(field)} - used
        targets = {field: normal_name(field) for field in sources}
        self._spelled |= {name: field for field, name in targets.items()}
        records = []
        for record in self.records:
            row = record.fields
            fields = {f"meta.{name}" if name in displaced else name: row[name] for name in row if name not in used}
            try:
                for field, names in sources.items():
                    value = next((row[name] for name in names if not is_blank(row.get(name))), row.get(names[0]))
                    read = takes[field].read
                    fields[targets[field]] = read(value, row) if read and not is_blank(value) else value
            except Problem as problem:
                problems.add(problem, record.line)
            else:
                records.append(Record(record.line, fields, record.delimiter, self._spelled))
        made = {
            targets[field]: [own for name in names for own in self.columns[name]] for field, names in sources.items()
        }
        kept = {f"meta.{name}" if name in displaced else name: own for name, own in self.columns.items()}
        self.records, self.columns = records, {name: own for name, own in kept.items() if name not in used} | made

    def origins(self) -> dict[str, list[str]]:
        """The file's own columns from which each field is read."""
        origins: dict[str, list[str]] = {}
        options = option_columns(self.columns) if not self.holders("options") else []
        for name, own in self.columns.items():
            field = "options" if name in options else FIELD_OF.get(name, name.partition(".")[0])
            is_shadowed = field not in (name, "question", "answer") and name in FIELD_OF and field in self.columns
            if field in _FIELDS and field != "meta" and not is_shadowed and self.is_filled(name):
                origins.setdefault(field, []).extend(own)
        return {field: origins[field] for field in _FIELDS if field in origins}


def named_columns(columns: Mapping[str, str]) -> dict[str, str]:
    """The user's word on which column holds a field, checked."""
    named = {}
    for spelled, column in columns.items():
        field = spelled.strip() if spelled.startswith(("inputs.", "meta.")) else normal_name(spelled)
        if field not in _FIELDS and not field.startswith(("inputs.", "meta.")):
            advice = suggestion(field, _FIELDS) or f" They are {', '.join(_FIELDS)}, inputs.NAME and meta.NAME."
            raise UsageError(f"column {spelled}={column}: {spelled!r} is not a field of a bank.{advice}")
        named[field] = normal_name(column)
    return named


def take_named(table: Table, named: Mapping[str, str], problems: Problems) -> None:
    for field, column in named.items():
        if not table.has(column) and table.has(outer := column.partition(".")[0]):
            table.lift(outer, only=column)
        if table.has(column):
            table.settled.add("answer" if field == INDEX else field)
        elif table.records:
            problems.warn(Problem(field, "was to be read from the column {}, which this file lacks.", column))
    if named:
        table.take({field: Take((column,)) for field, column in named.items()}, problems)
