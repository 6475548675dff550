"""`pytest-cricket validate`: list every problem of each bank, or describe it."""

import argparse
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from pytest_cricket.banks.doubts import doubts
from pytest_cricket.banks.locating import banks_under, find_bank
from pytest_cricket.banks.problems import BadFile
from pytest_cricket.banks.reading import Bank, read_bank
from pytest_cricket.cli.output import show
from pytest_cricket.core.errors import UsageError
from pytest_cricket.core.text import one_line, plural, printable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "banks",
        nargs="*",
        default=["banks"],
        metavar="BANK",
        help="a file, a folder or a shipped bank (default: banks)",
    )


def run(arguments: argparse.Namespace) -> int:
    """Exit with 4 if any bank has a problem. Warnings alone leave it at 0."""
    status = 0
    for path in [path for name in arguments.banks for path in _paths(name)]:
        try:
            lines = list(_describe(read_bank(path)))
        except BadFile as error:
            lines = [*error.problems, f"{path}: {plural(len(error.problems), 'problem')}"]
            status = 4
        show(printable("\n".join(lines)))
    return status


def _paths(name: str) -> list[Path]:
    if not Path(name).is_dir():
        return [find_bank(name, Path())]
    if paths := banks_under(Path(name)):
        return paths
    raise UsageError(f"There are no banks in {name}. Name a YAML, JSON Lines, JSON or CSV file.")


def _describe(bank: Bank) -> Iterator[str]:
    questions = bank.questions
    facts = sum(bool(question.facts) for question in questions)
    rows = {
        "kinds": _tally(question.kind for question in questions),
        "tiers": _tally(question.tier for question in questions),
        "types": _tally(question.type for question in questions),
        "contexts": _coverage([question.context for question in questions]),
        "sources": _coverage([question.source for question in questions]),
        "facts": f"on {plural(facts, 'question')}" if facts else "",
        "meta": ", ".join(sorted({key for question in questions for key in question.meta})),
    }
    yield f"{bank.path}: {plural(len(questions), 'question')}, no problems (hash {bank.hash})"
    yield from (f"  {name:<9} {one_line(text, 1000)}" for name, text in rows.items() if text)
    yield from (f"  warning: {doubt}" for doubt in (*bank.warnings, *doubts(bank)))


def _tally(values: Iterable[str | None]) -> str:
    counts = Counter(values)
    without = counts.pop(None, 0)
    parts = [f"{name} {count:,}" for name, count in sorted(counts.items())]
    return ", ".join([*parts, f"(none) {without:,}"] if parts and without else parts)


def _coverage(values: list[str | None]) -> str:
    present = [value for value in values if value]
    return f"on {plural(len(present), 'question')}, {len(set(present)):,} distinct" if present else ""
