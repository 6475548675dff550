"""The `pytest-cricket` command: everything that is not a test run.

Each command is a module here with `add_arguments(parser)` and `run(arguments) -> exit code`.
"""

import argparse
import io
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from pytest_cricket.core.errors import RunStopped, UsageError
from pytest_cricket.core.text import printable, suggestion

COMMANDS = {
    "demo": "make a small app, break it with a one-line change, and see the break caught",
    "init": "set up a project with settings and a workflow, for your app or a starter bank",
    "draft": "draft a bank from documents or from a table",
    "generate": "make a question bank from Cricsheet scorecards",
    "validate": "check banks and describe them",
    "accept": "overrule the judge on a reply, or say that a break or a bank edit is intended",
    "compare": "compare two runs, or two models, question by question",
    "merge": "join the reports of shards and judge the gates on the whole",
    "report": "render a saved run in any format, or judge it by new thresholds",
    "leaderboard": "add runs to a history and build its page",
    "calibrate": "measure a judge against labelled answers",
    "prune": "list or remove the cassettes that a complete run no longer uses",
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message}\nSee `{self.prog} --help`.")


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command. Exit codes are pytest's: 1 a gate failed, 2 interrupted, 4 bad usage."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # A bank can hold characters that the console's encoding lacks.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        return _dispatch(list(sys.argv[1:] if argv is None else argv))
    except (UsageError, RunStopped) as error:
        print(f"error: {printable(str(error))}", file=sys.stderr)
        return 4 if isinstance(error, UsageError) else 2
    except KeyboardInterrupt:
        print("interrupted", file=sys.stderr)
        return 2


def _dispatch(words: list[str]) -> int:
    parser = _Parser(prog="pytest-cricket", description="Tools around pytest-cricket runs.")
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    parsers = {name: commands.add_parser(name, help=purpose, description=purpose) for name, purpose in COMMANDS.items()}
    name = words[0] if words else "--help"
    if name not in COMMANDS:
        if name.startswith("-"):
            parser.parse_args([name])
        parser.error(f"{name!r} is not a command.{suggestion(name, COMMANDS)}")
    command = import_module(f"{__name__}.{name}")
    command.add_arguments(parsers[name])
    return int(command.run(parsers[name].parse_args(words[1:])))
