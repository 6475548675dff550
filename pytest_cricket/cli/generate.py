"""`pytest-cricket generate`: Cricsheet scorecards to a bank, and an account of what was left out."""

import argparse
from collections import Counter
from collections.abc import Collection, Sequence
from datetime import date
from pathlib import Path

from pytest_cricket.cli.common import show
from pytest_cricket.core.errors import UsageError
from pytest_cricket.core.records.question import Question
from pytest_cricket.core.text import plural, suggestion
from pytest_cricket.tools.cricsheet.cross_match import cross_match_questions
from pytest_cricket.tools.cricsheet.hard import HARD_TYPES
from pytest_cricket.tools.cricsheet.lookup import LOOKUP_TYPES
from pytest_cricket.tools.cricsheet.match import Match
from pytest_cricket.tools.cricsheet.omissions import Omissions
from pytest_cricket.tools.cricsheet.reading import read_matches
from pytest_cricket.tools.cricsheet.records import records_by_competition
from pytest_cricket.tools.cricsheet.single import TYPES, distinguishable, single_match_questions
from pytest_cricket.tools.cricsheet.writing import CREDIT, select, write_bank, write_pages

_CROSS_MATCH = [name for tier in LOOKUP_TYPES for name in (*LOOKUP_TYPES[tier], *HARD_TYPES[tier])]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = f"Single-match types: {', '.join(TYPES)}. " + " ".join(
        f"{tier}: {', '.join(LOOKUP_TYPES[tier])}; with --hard: {', '.join(HARD_TYPES[tier])}." for tier in LOOKUP_TYPES
    )
    add = parser.add_argument
    add("sources", nargs="+", metavar="SOURCE", help="a JSON or YAML scorecard, a folder, a zip or a URL")
    add("-o", "--output", required=True, type=Path, metavar="BANK.jsonl", help="the bank to write")
    add("--types", nargs="+", action="extend", default=[], metavar="TYPE", help="default: every single-match type")
    add("--tiers", nargs="+", action="extend", default=[], metavar="TIER", help="cross-match tiers, T3 to T6")
    add(
        "--hard",
        action="store_true",
        help="take the tiers' hard types, whose figures are on no page (default: all four)",
    )
    add("--count", type=int, metavar="N", help="choose N questions, evenly over tiers and types")
    add("--seed", type=int, default=0, metavar="S", help="changes which questions --count chooses (default: 0)")
    add("--until", type=int, metavar="YEAR", help="leave out matches played after this year")
    add("--corpus", type=Path, metavar="DIR", help="also write the questions' pages, llms.txt and llms-full.txt")
    add("--refresh", action="store_true", help="download URLs again instead of using the cached copies")
    add("-v", "--verbose", action="store_true", help="name everything that was left out, not just examples")


def run(arguments: argparse.Namespace) -> int:
    _check(arguments)
    types = _wanted_types(arguments.types, arguments.tiers, hard=arguments.hard)
    cross_match = not types.isdisjoint(_CROSS_MATCH)
    omitted = {"Files": Omissions(), "Matches": Omissions(), "Questions": Omissions()}
    paths = [_local_path(source, arguments.refresh) for source in arguments.sources]
    matches = read_matches(paths, omitted["Files"], keep_balls=cross_match)
    report = [f"Read {len(matches):,} of {plural(len(matches) + len(omitted['Files']), 'file')}."]
    matches = _until(matches, arguments.until, omitted["Matches"])
    questions: list[Question] = []
    if not types.isdisjoint(TYPES):
        questions += single_match_questions(distinguishable(matches, omitted["Matches"]), types, omitted["Questions"])
    for records in records_by_competition(matches, omitted["Matches"]) if cross_match else ():
        questions += cross_match_questions(records, types, omitted["Questions"])
        report.append(
            f"Matches counted {records.during(None)}: {len(records.matches):,}. "
            "Cross-match answers are true only if that is all of them."
        )
    for what, omissions in omitted.items():
        if omissions:
            report += [f"{what} left out:", *omissions.lines(everything=arguments.verbose)]
    if not questions:
        raise UsageError("\n".join(["No question could be made, so nothing was written.", *report]))
    report += _write(questions, arguments)
    show(*report, CREDIT)
    return 0


def _check(arguments: argparse.Namespace) -> None:
    if arguments.output.suffix != ".jsonl":
        raise UsageError(f"-o {arguments.output}: the bank is written as JSON Lines, so end its name with .jsonl.")
    if arguments.count is not None and arguments.count < 1:
        raise UsageError(f"--count {arguments.count}: give a number above zero.")
    if arguments.corpus and arguments.corpus.is_file():
        raise UsageError(f"--corpus {arguments.corpus}: that is a file. Give a folder.")


def _wanted_types(types: Sequence[str], tiers: Sequence[str], *, hard: bool) -> set[str]:
    named = _names("--types", types, [*TYPES, *_CROSS_MATCH])
    by_tier = HARD_TYPES if hard else LOOKUP_TYPES
    chosen = _names("--tiers", [tier.upper() for tier in tiers], by_tier)
    if hard and not chosen and not named:
        chosen = set(by_tier)
    for tier in chosen:
        named.update(by_tier[tier])
    return named or set(TYPES)


def _names(option: str, words: Sequence[str], known: Collection[str]) -> set[str]:
    names = [name.strip() for word in words for name in word.rstrip(",").split(",")]
    for name in names:
        if name not in known:
            raise UsageError(f"{option}: {name!r} is unknown.{suggestion(name, known)} Choose from {', '.join(known)}.")
    return set(names)


def _local_path(source: str, refresh: bool) -> Path:
    if not source.lower().startswith(("http://", "https://")):
        return Path(source)
    from pytest_cricket.tools.cricsheet.download import cached_path, download

    path = cached_path(source)
    if refresh or not path.exists():
        download(source, path)
    else:
        day = date.fromtimestamp(path.stat().st_mtime)
        show(f"Using the copy of {path.name} downloaded on {day}; --refresh fetches it again.")
    return path


def _until(matches: list[Match], year: int | None, omitted: Omissions) -> list[Match]:
    kept = []
    for match in matches:
        if year is not None and match.dates[0].year > year:
            omitted.add(f"played after {year}", match.id)
        else:
            kept.append(match)
    return kept


def _write(questions: list[Question], arguments: argparse.Namespace) -> list[str]:
    available, count = len(questions), arguments.count
    chosen = select(questions, count, arguments.seed) if count else sorted(questions, key=lambda each: each.id)
    write_bank(chosen, arguments.output)
    of = "" if not count else f" of {available:,}" if count <= available else f" (all there are, not {count:,})"
    groups = Counter(question.tier or question.type for question in chosen)
    report = [f"Wrote {plural(len(chosen), 'question')}{of} to {arguments.output}:"]
    report += [f"{groups[name]:>8,}  {name}" for name in (*TYPES, *LOOKUP_TYPES) if groups[name]]
    if arguments.corpus:
        pages = write_pages(chosen, arguments.corpus)
        report.append(
            f"Wrote {plural(len(pages), 'page')} and llms.txt to {arguments.corpus}, and all in llms-full.txt."
        )
        if others := set(arguments.corpus.rglob("*.md")) - pages:
            report.append(f"It also holds {plural(len(others), 'earlier page')}, which llms.txt does not list.")
    return report
