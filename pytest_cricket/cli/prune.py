"""`pytest-cricket prune`: list or remove the cassettes that the given runs did not use."""

import argparse
from pathlib import Path

from pytest_cricket.cli.common import show
from pytest_cricket.core.errors import UsageError
from pytest_cricket.core.text import plural
from pytest_cricket.replay.pruning import resolve_conflicts, unused_files, why_incomplete
from pytest_cricket.reports.json_report import read_run
from pytest_cricket.settings.loading import load_settings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("runs", nargs="*", type=Path, metavar="RUN.json", help="reports of the runs whose calls stay")
    parser.add_argument("--cassettes", metavar="DIR", help="the cassette folder (default: the configured one)")
    parser.add_argument("--delete", action="store_true", help="remove the files, rather than only list them")
    parser.add_argument("--conflicts", action="store_true", help="keep this branch's side of each merge conflict")


def run(arguments: argparse.Namespace) -> int:
    settings = load_settings({"cassettes": arguments.cassettes}, cwd=Path.cwd())
    root = settings.path("cassettes", settings.cassettes)
    if arguments.conflicts == bool(arguments.runs):
        raise UsageError("Give either the JSON report of a complete run, or --conflicts.")
    if arguments.conflicts:
        show(f"Resolved {plural(len(resolve_conflicts(root)), 'merge conflict')} in {root}.")
        return 0
    runs = [read_run(path) for path in arguments.runs]
    for path, each in zip(arguments.runs, runs, strict=True):
        if reason := why_incomplete(each):
            raise UsageError(f"{path} does not show every cassette in use: {reason}. Give a complete run's report.")
    unused = unused_files(root, runs)
    for path in unused if arguments.delete else ():
        try:
            path.unlink()
        except OSError as error:
            raise UsageError(f"Cannot remove {path}: {error.strerror}.") from error
    files = plural(len(unused), "unused file")
    ending = f"Removed {files}." if arguments.delete else f"{files}." + " Add --delete to remove them." * bool(unused)
    show(*(path.relative_to(root).as_posix() for path in unused), ending)
    return 0
