"""What the commands share: printing, checking the paths that they write to, and the options for calling a model."""

import argparse
import os
import sys
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

from pytest_cricket.core.errors import UsageError
from pytest_cricket.core.text import printable

CALL_SETTINGS = ("record", "cassettes", "concurrency", "rpm", "budget", "timeout")
_ANSI = {"red": 31, "green": 32, "yellow": 33, "bold": 1}


def check_outputs(paths: Mapping[str, Path], inputs: Iterable[Path | None]) -> None:
    """Refuse an output path that would overwrite an input, or that two options share."""
    taken = [path.resolve() for path in inputs if path]
    for option, path in paths.items():
        if path.resolve() in taken:
            raise UsageError(f"{option} would overwrite {path}, which this command also uses. Choose another path.")
        taken.append(path.resolve())


def show(*lines: str, colour: str | None = None) -> None:
    """Print lines, with any control characters from the user's files spelled out."""
    text = "".join(f"{printable(line)}\n" for line in lines)
    if colour and sys.stdout.isatty() and not os.environ.get("NO_COLOR"):
        text = f"\x1b[{_ANSI[colour]}m{text[:-1]}\x1b[0m\n"
    try:
        print(text, end="", flush=True)
    except BrokenPipeError:
        # The reader closed the pipe, as `head` does. If the flush at exit failed too, it would change the exit code.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def add_call_options(add: Callable[..., object]) -> None:
    """Each option overrides the setting of the same name."""
    add("--record", choices=("missing", "none", "all", "off"))
    add("--cassettes", metavar="DIR")
    add("--concurrency", type=positive, metavar="N")
    add("--rpm", type=positive, metavar="N")
    add("--budget", type=float, metavar="USD")
    add("--timeout", type=float, metavar="SECONDS")


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number of at least 1")
    return int(text)
