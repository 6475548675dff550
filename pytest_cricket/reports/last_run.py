"""The run that was shown last, kept out of git for `pytest-cricket accept` to read."""

import subprocess
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import msgspec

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


def current_commit(folder: Path) -> str | None:
    try:
        found = subprocess.run(["git", "rev-parse", "HEAD"], cwd=folder, capture_output=True, text=True, check=True)
    except (OSError, subprocess.SubprocessError):
        return None
    return found.stdout.strip()


def forget_last_run(folder: Path) -> None:
    """Done as a run starts, so that one which is killed does not leave an older one in its place."""
    with suppress(OSError):
        (folder / LAST_RUN).unlink()


def keep_last_run(run: Run, folder: Path) -> None:
    """A run does not fail because its project's folder is read-only."""
    forget_last_run(folder)
    with suppress(UsageError):
        write_atomically(folder / LAST_RUN.with_name(".gitignore"), "*\n", replace=False)
        try:  # Every run pays for this, and msgspec takes a fifth of the time that the JSON report does.
            write_atomically(folder / LAST_RUN, msgspec.json.encode(replace(run, texts={}), enc_hook=str))
        except (UnicodeEncodeError, TypeError):  # A lone surrogate, or a tool's argument with odd keys.
            write_run(run, folder / LAST_RUN)
