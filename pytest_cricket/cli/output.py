"""Printing a command's output, and checking the paths that it will write to."""

import os
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path

from pytest_cricket.core.errors import UsageError


def check_outputs(paths: Mapping[str, Path], inputs: Iterable[Path | None]) -> None:
    """Refuse an output path that would overwrite an input, or that two options share."""
    taken = [path.resolve() for path in inputs if path]
    for option, path in paths.items():
        if path.resolve() in taken:
            raise UsageError(f"{option} would overwrite {path}, which this command also uses. Choose another path.")
        taken.append(path.resolve())


def show(text: str) -> None:
    """Print text that is already safe to print."""
    try:
        print(text, flush=True)
    except BrokenPipeError:
        # The reader closed the pipe, as `head` does. If the flush at exit failed too, it would change the exit code.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
