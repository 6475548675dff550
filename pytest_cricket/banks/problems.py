"""Collecting everything that is wrong with a file, so that one pass of editing mends it."""

from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from pytest_cricket.core.errors import UsageError
from pytest_cricket.core.text import one_line

_MAX_SHOWN = 20
_MAX_COLLECTED = 1000


class Problem(Exception):
    """One fault. Text from the file goes in `quoted` and fills each `{}`, so that a private bank can withhold it."""

    def __init__(self, field: str, message: str, *quoted: object, line: int = 0, in_yaml: str = "") -> None:
        super().__init__(message)
        self.field = field
        self.message = message
        self.quoted = quoted
        self.line = line
        #: Advice that holds only for a YAML file.
        self.in_yaml = in_yaml


class BadFile(UsageError):
    """A file's problems. The message shows the first few; `problems` has them all."""

    def __init__(self, problems: list[str]) -> None:
        lines = problems[:_MAX_SHOWN]
        if len(problems) > _MAX_SHOWN:
            lines.append(f"... and {len(problems) - _MAX_SHOWN:,} more. `pytest-cricket validate` lists them.")
        super().__init__("\n".join(lines))
        self.problems = problems


class Problems:
    """The errors and warnings found so far in one file."""

    def __init__(self, path: Path, *, redact: bool = False, strict: bool = False) -> None:
        self.path = path
        self.strict = strict
        self._redact = redact
        self._found: list[tuple[int, str]] = []
        self._warnings: dict[tuple[str, str], tuple[Problem, list[int]]] = {}
        self._explanations: list[str] = []

    def add(self, problem: Problem, line: int = 0) -> None:
        line = problem.line or line
        place = f"{self.path}:{line}" if line else str(self.path)
        self._found.append((line, f"{place}: {self._format(problem)}"))
        if len(self._found) == _MAX_COLLECTED:
            raise BadFile([*self._in_order(), f"{self.path}: stopped looking after {_MAX_COLLECTED:,} problems."])

    def warn(self, problem: Problem, line: int = 0, *, may_explain_errors: bool = False) -> None:
        """The same warning on many lines is given once, and quotes the first of them."""
        if may_explain_errors:
            self._explanations.append(f"{self.path}: {self._format(problem)}")
        key = (problem.field, problem.message if line else self._format(problem) + repr(problem.quoted))
        _, lines = self._warnings.setdefault(key, (problem, []))
        if line and line not in lines[-1:]:
            lines.append(line)

    @property
    def warnings(self) -> tuple[str, ...]:
        return tuple(
            ": ".join(filter(None, (str(self.path), name_lines(lines), self._format(problem))))
            for problem, lines in self._warnings.values()
        )

    def raise_any(self) -> None:
        if self._found:
            self.stop()

    def stop(self, *fatal: Problem) -> NoReturn:
        """Raise these problems, after which reading cannot go on, with those found so far."""
        for problem in fatal:
            self.add(problem)
        raise BadFile([*self._explanations[:1], *self._in_order()])

    def _in_order(self) -> list[str]:
        return [text for _, text in sorted(self._found, key=lambda found: found[0])]

    def _format(self, problem: Problem) -> str:
        message = problem.message.format(*map(self._quote, problem.quoted)) if problem.quoted else problem.message
        if problem.in_yaml and self.path.suffix.lower() in (".yaml", ".yml"):
            message += f" {problem.in_yaml}"
        return f"{problem.field}: {message}" if problem.field else message

    def _quote(self, value: object) -> str:
        if self._redact:
            return "(redacted)"
        values = value if isinstance(value, list | tuple) else [value]
        return one_line(", ".join(f"'{one_line(str(each), 80)}'" for each in values[:30]), 300)


def name_lines(lines: Sequence[int]) -> str:
    more = f" and {len(lines) - 5:,} more" if len(lines) > 5 else ""
    return f"line{'s' * (len(lines) > 1)} {', '.join(map(str, lines[:5]))}{more}" if lines else ""
