"""`pytest-cricket leaderboard`: add runs to a history, and build its page and its table."""

import argparse
from datetime import UTC, datetime
from pathlib import Path

from pytest_cricket.cli.common import check_outputs, show
from pytest_cricket.core.errors import UsageError
from pytest_cricket.files import write_atomically
from pytest_cricket.reports.json_report import read_run
from pytest_cricket.reports.wording import log_safe
from pytest_cricket.tools.leaderboard.entries import Entry, entries_of, missing_run_entry, parse_date
from pytest_cricket.tools.leaderboard.history import History
from pytest_cricket.tools.leaderboard.standings import standings
from pytest_cricket.tools.leaderboard.views import leaderboard_html, leaderboard_markdown

_VIEWS = {"html": leaderboard_html, "markdown": leaderboard_markdown}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("runs", nargs="*", type=Path, metavar="RUN.json", help="reports to add; with none, only build")
    add("--history", type=Path, default="leaderboard/history.jsonl", metavar="PATH", help="default: %(default)s")
    add("--html", type=Path, metavar="PATH", help="write the page")
    add("--markdown", type=Path, metavar="PATH", help="write the table; with neither option, it is printed")
    add("--failed", action="append", default=[], metavar="MODEL", help="a model whose run left no report; repeatable")
    add("--date", help="of those failures, in ISO 8601; default: that of the newest run given, or else now")


def run(arguments: argparse.Namespace) -> int:
    outputs = {kind: path for kind in _VIEWS if (path := getattr(arguments, kind))}
    check_outputs({f"--{kind}": path for kind, path in outputs.items()}, [arguments.history, *arguments.runs])
    history = History(arguments.history)
    entries = [entry for path in arguments.runs for entry in _entries(path)]
    date = max((entry.date for entry in entries), default=datetime.now(UTC).replace(microsecond=0))
    if arguments.date:
        date = parse_date(arguments.date)
    entries += [missing_run_entry(model, date, [*history.entries, *entries]) for model in arguments.failed]
    added = history.add(entries)
    if not history.entries:
        raise UsageError(f"{history.path} has no results yet. Give a report written by --cricket-json, or --history.")
    for entry in entries:
        news = "Added" if any(entry is new for new in added) else "Already in the history:"
        show(log_safe(f"{news} {_describe(entry)}", 1000))
    tables = standings(history.entries)
    for kind, path in outputs.items():
        write_atomically(path, _VIEWS[kind](tables))
        show(log_safe(f"Wrote {path}", 1000))
    if not outputs:
        show("\n" * bool(entries) + leaderboard_markdown(tables).rstrip())
    return 0


def _entries(path: Path) -> list[Entry]:
    report = read_run(path)
    try:
        return entries_of(report)
    except UsageError as error:
        raise UsageError(f"{path} cannot be ranked, so nothing was added. {error}") from error


def _describe(entry: Entry) -> str:
    when = "replayed" if entry.conditions.replayed else entry.week
    return f"{entry.model.name}, {when}" + (f", as failed: {entry.failure}" if entry.failure else "")
