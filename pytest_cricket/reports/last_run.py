"""The run that was shown last, kept out of git for `pytest-cricket accept` to read."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from pytest_cricket.core.errors import UsageError
from pytest_cricket.core.records.run import Run
from pytest_cricket.files import write_atomically
from pytest_cricket.reports.json_report import write_run

LAST_RUN = Path(".cricket_cache", "last-run.json")


def project_folder() -> Path:
    """Where the last run and cricket-accepted.yaml are, for a command that is run in this folder or below it."""
    here = Path.cwd()
    marks = ("pyproject.toml", LAST_RUN.parent)
    return next((each for each in (here, *here.parents) if any((each / mark).exists() for mark in marks)), here)


def forget_last_run(folder: Path) -> None:
    """Done as a run starts, so that one which is killed does not leave an older one in its place."""
    with suppress(OSError):
        (folder / LAST_RUN).unlink()


def keep_last_run(run: Run, folder: Path) -> None:
    """A run does not fail because its project's folder is read-only."""
    forget_last_run(folder)
    with suppress(UsageError):
        write_atomically(folder / LAST_RUN.with_name(".gitignore"), "*\n", replace=False)
        write_run(replace(run, texts={}), folder / LAST_RUN)
