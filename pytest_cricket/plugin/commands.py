"""The shell commands that messages and reports offer to the user."""

import os
import shlex
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import pytest

from pytest_cricket.core.gates import KINDS
from pytest_cricket.plugin import options
from pytest_cricket.plugin.finding import BankFinder
from pytest_cricket.plugin.items import BankFile

#: The options that decide a case's prompt and grade.
_KEPT_ON_RERUN = (
    *("model", "context", "judge", "rubric", "prompt", "replies", "cite", "score", "min-score", "column"),
    *("repeats", "record", "cassettes", "redact"),
)
_DROPPED_TO_RECORD = {
    *(options.PREFIX + name for name in ("record", "baseline", "json", "html", "markdown", "csv")),
    *(options.PREFIX + kind.option for kind in KINDS.values() if kind.option and kind.needs_baseline),
    *("--junitxml", "--junit-xml"),
}


def record_command(config: pytest.Config) -> str:
    """This run's command, allowed to record, and without the files that may exist only in CI."""
    words = [str(word) for word in config.invocation_params.args]
    kept = [
        word
        for before, word in zip(["", *words], words, strict=False)
        if before not in _DROPPED_TO_RECORD and word.partition("=")[0] not in _DROPPED_TO_RECORD
    ]
    return shlex.join(["pytest", *kept, f"{options.PREFIX}record=missing"])


class RerunCommands:
    """Builds the command that runs one case alone."""

    def __init__(self, config: pytest.Config, finder: BankFinder) -> None:
        given = options.given(config.option)
        words = [word for name in _KEPT_ON_RERUN if name in given for word in _option_words(name, given[name])]
        self._options = shlex.join(words if "model" in given else ["--cricket", *words])
        self._start = config.invocation_params.dir
        self._finder = finder

    def command(self, item: pytest.Item) -> str:
        file = item.parent
        if isinstance(file, BankFile) and not file.in_project:
            bank = self._finder.chosen[file.bank]
            selecting = [f"--cricket-bank={bank}", "-k", item.name.removeprefix("test_question")]
        else:
            selecting = [f"{_relative(item.path, self._start)}::{item.nodeid.partition('::')[2]}"]
        return f"pytest {shlex.join(selecting)} {self._options}"


@cache
def _relative(path: Path, start: Path) -> str:
    try:
        return os.path.relpath(path, start).replace(os.sep, "/")
    except ValueError:  # On Windows, they are on different drives.
        return path.as_posix()


def _option_words(name: str, value: object) -> Iterator[str]:
    for each in value if isinstance(value, list) else [value]:
        yield options.PREFIX + name + ("" if each is True else f"={each}")
