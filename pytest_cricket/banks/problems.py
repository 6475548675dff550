"""Collecting everything that is wrong with a file, so that one pass of editing mends it."""

from pathlib import Path

from pytest_cricket.core.errors import UsageError
from pytest_cricket.core.text import one_line

_SHOWN = 20
_COLLECTED = 1000


class Problem(Exception):
    """One fault. Text from the file goes in `quoted` and fills each `{}`, so that a private bank can withhold it."""

    def __init__(self, field: str, message: str, *quoted: object, line: int = 0) -> None:
        super().__init__(message)
        self.field = field
        self.message = message
        self.quoted = quoted
        self.line = line


class BadFile(UsageError):
    """A file's problems. The message shows the first few; `problems` has them all."""

    def __init__(self, problems: list[str]) -> None:
        lines = problems[:_SHOWN]
        if len(problems) > _SHOWN:
            lines.append(f"... and {len(problems) - _SHOWN:,} more. `pytest-cricket validate` lists them.")
        super().__init__("\n".join(lines))
        self.problems = problems


class Problems:
    """The faults found so far in one file."""

    def __init__(self, path: Path, *, redact: bool = False) -> None:
        self._path = path
        self._redact = redact
        self._found: list[tuple[int, str]] = []
        self.warnings: list[str] = []

    def add(self, problem: Problem, line: int = 0) -> None:
        line = problem.line or line
        message = problem.message
        if problem.quoted:
            message = message.format(*(self._quote(value) for value in problem.quoted))
        place = f"{self._path}:{line}" if line else str(self._path)
        self._found.append((line, ": ".join(part for part in (place, problem.field, message) if part)))
        if len(self._found) == _COLLECTED:
            raise BadFile([*self._in_order(), f"{self._path}: stopped looking after {_COLLECTED:,} problems."])

    def raise_any(self) -> None:
        if self._found:
            raise BadFile(self._in_order())

    def _in_order(self) -> list[str]:
        return [text for _, text in sorted(self._found, key=lambda found: found[0])]

    def _quote(self, value: object) -> str:
        if self._redact:
            return "(redacted)"
        values = value if isinstance(value, list | tuple) else [value]
        return one_line(", ".join(f"'{one_line(str(each), 80)}'" for each in values[:30]), 300)
