"""`pytest-cricket draft`: a first bank from documents, with a model, or from tables, with none."""

import argparse
import shlex
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from pytest_cricket.banks.corpus import write_corpus
from pytest_cricket.banks.locating import banks_under, find_bank
from pytest_cricket.banks.reading import read_bank
from pytest_cricket.cli.common import CALL_SETTINGS, add_call_options, positive, show
from pytest_cricket.core.errors import UsageError
from pytest_cricket.core.percentages import parse_rate
from pytest_cricket.core.text import one_line, plural
from pytest_cricket.engine.forecast import Forecast, describe
from pytest_cricket.engine.resources import open_resources
from pytest_cricket.files import check_writable, read_text
from pytest_cricket.settings.schema import Settings
from pytest_cricket.tools.drafting import chat_log
from pytest_cricket.tools.drafting.documents import SUFFIXES, Page, files_under, read_pages
from pytest_cricket.tools.drafting.draft import Draft, check_output, write_bank
from pytest_cricket.tools.drafting.from_documents import DocumentDrafter, DraftCaller
from pytest_cricket.tools.drafting.from_questions import QuestionDrafter
from pytest_cricket.tools.drafting.from_tables import TABLE_SUFFIXES, Table, draft_from_tables

_SUMMARY = "Pages written by pytest-cricket draft."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("sources", type=Path, nargs="+", metavar="SOURCE", help="documents, a folder, an llms.txt, or tables")
    add("-o", "--output", type=Path, required=True, metavar="BANK", help="a new .yaml, .csv or .jsonl file")
    add("--count", type=positive, default=40, metavar="N", help="keep at most N questions (default: 40)")
    add("--seed", type=int, default=0, metavar="S", help="chooses the passages or the rows")
    add("--corpus", type=Path, metavar="DIR", help="write each page there, with llms.txt and llms-full.txt")
    add("--dry-run", action="store_true", help="say what it would take, and call and write nothing")
    add("-v", "--verbose", action="store_true", help="list everything that was dropped")
    add = parser.add_argument_group("tables", "CSV, TSV or .xlsx. No model is asked.").add_argument
    add("--key", action="append", default=[], metavar="COLUMN", help="a column that tells rows apart; repeatable")
    add("--template", action="append", default=[], metavar="COLUMN=TEXT", help="as in 'Price=What does {Item} cost?'")
    add = parser.add_argument_group("documents", "From --record on, as the --cricket- options.").add_argument
    add("--model", metavar="SPEC", help="the provider's model that drafts (default: the `model` setting)")
    add("--questions", type=Path, metavar="FILE", help="take the questions from a chat log, a ticket export or a list")
    add("--bank", action="append", default=[], help="with --questions, add only what it lacks (default: your banks)")
    add("--unanswerable", type=_share, default=0.0, metavar="RATE", help="the share that no page answers, as in 10%%")
    add_call_options(add)


def _share(text: str) -> float:
    with suppress(ValueError):
        if (share := parse_rate(text)) <= 0.5:
            return share
    raise argparse.ArgumentTypeError(f"{text!r} is not a share from 0 to 50%")


def run(arguments: argparse.Namespace) -> int:
    """Exit with 1 if no question was kept, or a call failed."""
    for source in (*arguments.sources, arguments.questions):
        if source and not source.exists():
            raise UsageError(f"{source} does not exist. Name files or folders on this computer.")
    check_output(arguments.output)
    if arguments.corpus:
        _check_corpus(arguments.corpus, arguments.sources)
    if not arguments.dry_run:
        check_writable(arguments.output)
    paths = _tables(arguments.sources)
    for option in ("model", "unanswerable", "questions") if paths else ("key", "template"):
        if getattr(arguments, option):
            raise UsageError(f"--{option} is for {'documents, and a table needs no model' if paths else 'tables'}.")
    if arguments.unanswerable if arguments.questions else arguments.bank:
        raise UsageError("--bank works only with --questions, and --unanswerable only without it.")
    if not paths:
        try:
            return _from_documents(arguments)
        except UsageError as error:  # Its advice names pytest's options, which have no prefix here.
            raise UsageError(str(error).replace("--cricket-", "--")) from None
    read = [Table(path) for path in paths]
    draft = draft_from_tables(
        read, keys=arguments.key, templates=arguments.template, count=arguments.count, seed=arguments.seed
    )
    return _finish(draft, arguments, f"Drafted from {', '.join(path.name for path in paths)}, with no model.")


def _tables(sources: Sequence[Path]) -> list[Path]:
    """The tables among the sources, or none if they are documents. A folder with any document counts as documents."""
    found = {source: files_under(source) if source.is_dir() else [source] for source in sources}
    paths = {
        source: [path for path in files if path.suffix.lower() in TABLE_SUFFIXES]
        for source, files in found.items()
        if not any(path.suffix.lower() in SUFFIXES for path in files)
    }
    if any(paths.values()) and sum(map(bool, paths.values())) < len(found):
        raise UsageError("Draft from tables and from documents apart, each into a bank of its own.")
    return [path for own in paths.values() for path in own]


def _check_corpus(folder: Path, sources: Sequence[Path]) -> None:
    if any(source.resolve().is_relative_to(folder.resolve()) for source in sources):
        raise UsageError(f"--corpus {folder} holds what is drafted from. Choose another folder.")
    is_ours = (index := folder / "llms.txt").is_file() and _SUMMARY in read_text(index)
    if folder.is_file() or (folder.is_dir() and any(folder.iterdir()) and not is_ours):
        raise UsageError(f"--corpus {folder} holds other files, which could be overwritten. Choose a new folder.")


def _from_documents(arguments: argparse.Namespace) -> int:
    draft = Draft()
    with open_resources({name: getattr(arguments, name) for name in CALL_SETTINGS}) as resources:
        settings = resources.settings
        if not arguments.model and len(settings.model) != 1:
            raise UsageError("Drafting from documents needs a provider's model. Name one with --model.")
        caller = DraftCaller(
            resources.catalog.provider(arguments.model or settings.model[0]), settings.total_concurrency
        )
        pages = read_pages(arguments.sources, draft.notes)
        drafter = _drafter(arguments, pages, settings, draft)
        if arguments.dry_run:
            show(*draft.notes, *_forecast(drafter, caller, settings.record))
            return 0
        for problem in caller.model.problems():
            raise UsageError(problem)
        drafter.fill(draft, caller)
    draft.rows = [row | {"drafted_by": caller.model.name} for row in draft.rows]
    draft.pages = {page.id: page.markdown for page in pages}
    live = [call for call in caller.calls if call.live]
    cost = "unknown" if any(call.cost is None for call in live) else f"${sum(call.cost or 0 for call in live):.4f}"
    calls = f"{plural(len(live), 'live call')}, {len(caller.calls) - len(live):,} replayed"
    show(f"Read {plural(len(pages), 'page')}. {calls}; cost {cost}.")
    draft.notes += [f"error: {page}: {one_line(str(error), 300)}" for page, error in sorted(caller.errors.items())]
    heading = (
        f"Drafted by a model, {caller.model.name}. Each quote is on its page and holds its answer.\n"
        "Whether it answers the question is for you to check, before you gate on this bank."
    )
    return _finish(draft, arguments, heading) or int(bool(caller.errors))


def _drafter(
    arguments: argparse.Namespace, pages: Sequence[Page], settings: Settings, draft: Draft
) -> DocumentDrafter | QuestionDrafter:
    if not arguments.questions:
        return DocumentDrafter(pages, arguments.count, arguments.unanswerable, arguments.seed)
    asked = chat_log.read_questions(arguments.questions, "\n".join(page.text for page in pages), draft)
    banks = [find_bank(name, Path()) for name in arguments.bank]
    banks = banks or [find_bank(name, settings.root) for name in settings.bank] or banks_under(settings.root / "banks")
    banks = [path for path in banks if not path.samefile(arguments.questions)]
    known = [question for path in banks for question in read_bank(path, columns=settings.column).questions]
    total = plural(sum(each.times for each in asked), "question")
    draft.notes += [f"{arguments.questions} has {total}, {len(asked):,} of them distinct.", chat_log.MASKED]
    draft.notes += [f"Only what {path.name} lacks is kept." for path in banks]
    return QuestionDrafter(pages, asked, known, arguments.count, draft)


def _forecast(drafter: DocumentDrafter | QuestionDrafter, caller: DraftCaller, mode: str) -> Iterator[str]:
    requests = drafter.requests
    tokens = [need.input_tokens for request in requests for need in caller.prepare(request).needs]
    forecast = Forecast()
    if tokens:
        forecast.calls[caller.model] = tokens
    if drafter.lookup_tokens:
        forecast.possible[caller.model] = list(drafter.lookup_tokens)
    yield f"{plural(len(requests) - len(tokens), 'call')} would replay."
    yield from describe(forecast, mode)[1:]  # Its first line counts a run's cases.


def _finish(draft: Draft, arguments: argparse.Namespace, heading: str) -> int:
    show(*draft.notes)
    for reason, dropped in sorted(draft.dropped.items(), key=lambda each: -len(each[1])):
        show(f"Dropped {len(dropped):,}: {reason}.")
        show(*(f"  {one_line(what, 116)}" for what in (dropped if arguments.verbose else dropped[:1])))
    if not (rows := draft.rows):
        show(f"No question was kept, so {arguments.output} was not written.")
        return 1
    if not arguments.dry_run:
        write_bank(arguments.output, rows, heading)
        if arguments.corpus:
            write_corpus(arguments.corpus, draft.pages, title=arguments.output.stem, summary=_SUMMARY)
    wrote = "Would write" if arguments.dry_run else "Wrote"
    sources = {row["source"][0] if type(row["source"]) is list else row["source"] for row in rows if "source" in row}
    short = f" That is fewer than the {arguments.count:,} of --count." if len(rows) < arguments.count else ""
    show(f"{wrote} {plural(len(rows), 'question')} on {plural(len(sources), 'page')} to {arguments.output}.{short}")
    show(f"  {one_line(rows[0]['question'], 116)}")
    if flagged := sum("review" in row for row in rows):
        show(f"Unanswerable, and flagged with `review`: {flagged:,}.")
    if arguments.corpus:
        show(f"{wrote} {plural(len(draft.pages), 'page')}, llms.txt and llms-full.txt to {arguments.corpus}.")
    if not arguments.dry_run:
        show(f"Read the questions, then run: pytest --cricket --cricket-bank={shlex.quote(str(arguments.output))}")
    return 0
