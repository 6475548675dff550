"""Moving a file's columns into a bank's fields, and remembering which went where."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from pytest_cricket.banks.formats.records import Record
from pytest_cricket.banks.names import ANSWER_INDEX, BANK_FIELDS, EXTRA_FIELDS, FIELD_OF, normal_name
from pytest_cricket.banks.problems import Problem, Problems
from pytest_cricket.banks.rows.choices import option_columns
from pytest_cricket.banks.values import is_blank, unpacked
from pytest_cricket.core.errors import UsageError
from pytest_cricket.core.text import suggestion

Row = dict[str, Any]
_FIELDS = (*BANK_FIELDS, *EXTRA_FIELDS, ANSWER_INDEX)


class FromColumns(NamedTuple):
    """The columns that a field is read from."""

    #: The first of these columns that is filled. A final `*` matches any ending.
    names: tuple[str, ...]
    #: Converts that column's value. It is given the whole row too.
    read: Callable[[Any, Row], Any] | None = None


class Table:
    """A file's rows, as they are brought into the form of a bank."""

    def __init__(self, records: list[Record]) -> None:
        self.records = records
        self.layouts: list[str] = []
        #: The fields whose column the user named.
        self.named_by_user: set[str] = set()
        self._spelled = {name: spelled for record in records for name, spelled in record.spelled.items()}
        #: For each column that the rows now have, the file's own columns from which it was made.
        self.columns = {name: [spelled] for name, spelled in self._spelled.items()}

    def has(self, *names: str) -> bool:
        return all(name in self.columns for name in names)

    def columns_for(self, field: str) -> list[str]:
        """The columns that are read as this field."""
        names = (*BANK_FIELDS["answer"], ANSWER_INDEX) if field == ANSWER_INDEX else BANK_FIELDS.get(field, (field,))
        return [name for name in names if name in self.columns]

    def values(self, *names: str) -> Iterator[Any]:
        present = [name for name in names if name in self.columns]
        return (value for name in present for row in self.records if not is_blank(value := row.fields.get(name)))

    def is_filled(self, name: str) -> bool:
        return next(self.values(name), None) is not None

    def matching(self, patterns: Iterable[str]) -> list[str]:
        return [name for pattern in patterns for name in self.columns if _matches(name, pattern)]

    def flatten(self, wrapper: str, only: str | None = None) -> None:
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

    def move(self, moves: Mapping[str, FromColumns], problems: Problems) -> None:
        """Fill each field from its column. Other columns that would be read as that field go to `meta`."""
        sources = {field: names for field, source in moves.items() if (names := self.matching(source.names))}
        used = {name for names in sources.values() for name in names}
        displaced = {name for field in sources for name in self.columns_for(field)} - used
        targets = {field: normal_name(field) for field in sources}
        self._spelled |= {name: field for field, name in targets.items()}
        records = []
        for record in self.records:
            row = record.fields
            fields = {f"meta.{name}" if name in displaced else name: row[name] for name in row if name not in used}
            try:
                for field, names in sources.items():
                    value = next((row[name] for name in names if not is_blank(row.get(name))), row.get(names[0]))
                    read = moves[field].read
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
        options = option_columns(self.columns) if not self.columns_for("options") else []
        for name, own in self.columns.items():
            field = "options" if name in options else FIELD_OF.get(name, name.partition(".")[0])
            is_shadowed = field not in (name, "question", "answer") and name in FIELD_OF and field in self.columns
            if field in _FIELDS and field != "meta" and not is_shadowed and self.is_filled(name):
                origins.setdefault(field, []).extend(own)
        return {field: origins[field] for field in _FIELDS if field in origins}


def _matches(name: str, pattern: str) -> bool:
    return name == pattern or (pattern.endswith("*") and name.startswith(pattern[:-1]))


def named_columns(columns: Mapping[str, str]) -> dict[str, str]:
    """Check the `column` setting, which says which column holds a field."""
    named = {}
    for spelled, column in columns.items():
        field = spelled.strip() if spelled.startswith(("inputs.", "meta.")) else normal_name(spelled)
        if field not in _FIELDS and not field.startswith(("inputs.", "meta.")):
            advice = suggestion(field, _FIELDS) or f" They are {', '.join(_FIELDS)}, inputs.NAME and meta.NAME."
            raise UsageError(f"column {spelled}={column}: {spelled!r} is not a field of a bank.{advice}")
        named[field] = normal_name(column)
    return named


def move_named_columns(table: Table, named: Mapping[str, str], problems: Problems) -> None:
    for field, column in named.items():
        if not table.has(column) and table.has(outer := column.partition(".")[0]):
            table.flatten(outer, only=column)
        if table.has(column):
            table.named_by_user.add("answer" if field == ANSWER_INDEX else field)
        elif table.records:
            problems.warn(Problem(field, "was to be read from the column {}, which this file lacks.", column))
    if named:
        table.move({field: FromColumns((column,)) for field, column in named.items()}, problems)
