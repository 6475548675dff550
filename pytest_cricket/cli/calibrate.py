"""`pytest-cricket calibrate`: measure a judge on labelled replies or on a bank, or draw replies to label."""

import argparse
import sys
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain
from pathlib import Path

from tqdm import tqdm

from pytest_cricket.banks.locating import banks_in, banks_under, find_bank, shipped_banks
from pytest_cricket.banks.reading import read_bank
from pytest_cricket.cli.common import CALL_SETTINGS, add_call_options, positive, show
from pytest_cricket.core.errors import UsageError
from pytest_cricket.core.gates.kind import list_ids
from pytest_cricket.core.percentages import percent, span
from pytest_cricket.core.records.accepted import ACCEPTED_FILE
from pytest_cricket.core.records.question import Question
from pytest_cricket.core.text import plural, printable
from pytest_cricket.engine.resources import open_resources
from pytest_cricket.files import write_atomically
from pytest_cricket.judges.agreement.calibration import Calibration, Judged, Share, judge_all, measure, share
from pytest_cricket.judges.agreement.labels import DRAWN_COLUMNS, Labelled, drawn_row, read_labels, sampled
from pytest_cricket.judges.agreement.probes import probes
from pytest_cricket.reports.csv_report import safe_cell, spreadsheet
from pytest_cricket.reports.json_report import read_run
from pytest_cricket.reports.last_run import project_folder
from pytest_cricket.reports.wording import log_safe
from pytest_cricket.settings.accepted_file import read_entries
from pytest_cricket.settings.loading import load_settings

_SETTINGS = ("judge", "rubric", *CALL_SETTINGS)
_DEFAULT_DRAWN = 100
_MAX_LISTED = 20
_THREADS = 32


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    labels = f"rows with a question, expected answer, reply and label (default: {ACCEPTED_FILE})"
    add("labels", type=Path, nargs="?", metavar="LABELS", help=labels)
    add("--bank", action="append", metavar="PATH|NAME", help="has the labels' questions; alone, builds test replies")
    add("--draw", type=Path, metavar="RUN.json", help="write judged replies from this run for you to label")
    add("-o", "--output", type=Path, metavar="LABELS.csv", help="where --draw writes")
    add("--sample", type=positive, metavar="N", help=f"use N replies (default: all, or {_DEFAULT_DRAWN} with --draw)")
    add("--seed", type=int, default=0, metavar="S", help="chooses the sample")
    add("-v", "--verbose", action="store_true", help="list every disagreement, in full")
    add = parser.add_argument_group(
        "the judge", "As the --cricket- options, with [tool.cricket] as defaults."
    ).add_argument
    add("--judge", action="append", metavar="SPEC|rules|local", help="what grades free text; several judges vote")
    add("--rubric", metavar="PATH")
    add_call_options(add)


def run(arguments: argparse.Namespace) -> int:
    if arguments.draw or arguments.output:
        return _draw(arguments)
    banks = [read_bank(find_bank(name, Path())) for name in arguments.bank or ()]
    questions = [question for bank in banks for question in bank.questions]
    if arguments.labels and arguments.labels.name == ACCEPTED_FILE:
        if not (rows := _accepted(arguments.labels.parent, questions)):
            raise UsageError(f"{arguments.labels} has no reply that is accepted as right or wrong and still holds.")
    elif arguments.labels:
        rows = _labelled(arguments.labels, questions)
    elif questions:
        if not (rows := [probe for question in questions for probe in probes(question)]):
            raise UsageError(
                "No question of this bank has an answer for a judge to grade, so there is nothing to test."
            )
    elif not (rows := _accepted(project_folder(), questions)):
        raise UsageError("Give a file of labels, or --bank to test without labels, or --draw to make a file to label.")
    rows = sampled(rows, arguments.sample, arguments.seed, lambda row: (row.question.question, row.reply))
    try:
        with open_resources({name: getattr(arguments, name) for name in _SETTINGS}) as resources:
            judge = resources.judge
            if problems := [problem for billed_model in judge.billed_models for problem in billed_model.problems()]:
                raise UsageError(problems[0])
            verdicts = judge_all(judge, rows, arguments.concurrency or _THREADS)
            judged = list(tqdm(verdicts, total=len(rows), unit="reply", delay=2, disable=None, leave=False))
    except UsageError as error:  # This command has the same options as pytest, without the prefix.
        raise UsageError(str(error).replace("--cricket-", "--")) from None
    show(*_render(judge.identity.name, judged, verbose=arguments.verbose))
    return int(any(each.failed for each in judged))


def _labelled(path: Path, questions: list[Question]) -> list[Labelled]:
    labels = read_labels(path, (lambda _: questions) if questions else partial(_bank_named, beside=path.parent))
    if lines := labels.unlabelled:
        _note(f"left out {plural(len(lines), 'row')} with no label, the first at {path}:{lines[0]}.")
    return labels.rows


def _accepted(folder: Path, questions: Sequence[Question]) -> list[Labelled]:
    """The accepted replies. The judge is not shown them as examples here, or it would be told the answers."""
    entries = [entry for entry in read_entries(folder) if entry.reply]
    if entries and not questions:
        settings = load_settings({}, cwd=folder.resolve())
        banks = [read_bank(find_bank(name, folder), columns=settings.column) for name in settings.bank]
        others = {entry.bank for entry in entries} - {bank.name for bank in banks}
        questions = [*chain(*(bank.questions for bank in banks), *(_bank_named(name, folder) for name in others))]
    by_hash = {each.grading_hash: each for each in questions if each.answers or each.unanswerable}
    if lapsed := [entry.id for entry in entries if entry.hash not in by_hash]:
        _note(f"left out {list_ids(lapsed)}: the bank has no such question with the answer that it had when accepted.")
    return [
        Labelled(by_hash[entry.hash], entry.reply or "", entry.kind == "right", f"{ACCEPTED_FILE} ({entry.id})")
        for entry in entries
        if entry.hash in by_hash
    ]


def _bank_named(name: str | None, beside: Path) -> tuple[Question, ...]:
    """Look for a bank in the usual places, because a drawn row has only its name."""
    if name is None:
        return ()
    paths = [*banks_under(Path("banks")), *banks_in(Path()), *banks_in(beside), *shipped_banks().values()]
    if path := next((path for path in paths if path.stem == name), None):
        return read_bank(path).questions
    _note(f"the bank {name!r} was not found, so its key facts are not used. Give its path with --bank.")
    return ()


def _note(text: str) -> None:
    print(f"note: {printable(text)}", file=sys.stderr)


def _draw(arguments: argparse.Namespace) -> int:
    source, output = arguments.draw, arguments.output
    if not (source and output and output.suffix.lower() == ".csv") or arguments.labels:
        raise UsageError("To draw replies, give a report and a CSV file: --draw RUN.json -o LABELS.csv")
    saved = read_run(source)
    if saved.provenance.redacted:
        raise UsageError(f"{source} is redacted, so it has no replies to label. Run again without --cricket-redact.")
    results = (each for each in saved.results if each.judged and (each.expected or each.unanswerable))
    judged = {(each.bank, each.id, each.reply): drawn_row(each, safe_cell) for each in results}
    if not judged:
        raise UsageError(f"No reply in {source} went to a judge. Only free text and replies in prose do.")
    fitting = [row for row in judged.values() if safe_cell(row["exact"]) == row["exact"]]
    if too_long := len(judged) - len(fitting):
        _note(f"left out {plural(too_long, 'case')} too long for a spreadsheet's cell.")
    rows = sampled(fitting, arguments.sample or _DEFAULT_DRAWN, arguments.seed, lambda row: row)
    if not write_atomically(output, spreadsheet(DRAWN_COLUMNS, rows), replace=False):
        raise UsageError(f"{output} exists and may hold labels. Choose another name, or remove it.")
    show(f"Wrote {len(rows):,} of the {len(judged):,} different judged replies to {output}.")
    show(f"Write correct or wrong in its label column, then run: pytest-cricket calibrate {output}")
    return 0


def _render(judge: str, judged: Sequence[Judged], *, verbose: bool) -> Iterator[str]:
    """The figures come after the disagreements, so that they stay on the screen."""
    from_bank = any(each.row.change for each in judged)
    disagreements = sorted(
        (each for each in judged if not each.agrees), key=lambda each: (not each.failed, not each.accepted)
    )
    for each in disagreements if verbose else disagreements[:_MAX_LISTED]:
        yield from _disagreement(each, verbose)
    if not verbose and len(disagreements) > _MAX_LISTED:
        yield f"... and {len(disagreements) - _MAX_LISTED:,} more, which --verbose lists.\n"
    kind = "replies built from the bank" if from_bank else "labelled replies"
    yield f"Judge {log_safe(judge, 80)} on {len(judged):,} {kind} (95% intervals)"
    yield from _figures(measure(judged))
    if from_bank:
        yield "\nAgreement by what was done to the expected answer"
        yield from _by_change(judged)


def _disagreement(each: Judged, verbose: bool) -> Iterator[str]:
    row, width = each.row, 10**9 if verbose else 160
    title = "judge error" if each.failed else "false accept" if each.accepted else "false reject"
    yield f"{title} at {log_safe(row.origin, width)}" + (f" ({row.change})" if row.change else "")
    parts = {
        "question": row.question.question,
        "expected": " | ".join(row.question.answers),
        "reply": row.reply,
        "judge": f"{each.verdict.outcome}: {each.verdict.reason}",
    }
    yield from (f"  {name:<9}{log_safe(text, width)}" for name, text in parts.items())
    yield ""


def _figures(found: Calibration) -> Iterator[str]:
    kappa = "n/a" if found.kappa is None else f"{found.kappa:.2f}"
    interval = "{:.2f} to {:.2f}".format(*found.kappa_interval) if found.kappa_interval else ""
    yield _line("agreement", found.agreement)
    yield f"  {'kappa':<18}{kappa:>7}  {interval}".rstrip()
    yield _line("false accepts", found.false_accepts, " labelled wrong")
    yield _line("false rejects", found.false_rejects, " labelled correct")
    counted = "  counted against agreement, and left out of the rest" if found.errors else ""
    yield f"  {'judge errors':<18}{found.errors:>7,}{counted}"


def _by_change(judged: Sequence[Judged]) -> Iterator[str]:
    for wrong, change in sorted({(not each.row.correct, each.row.change or "") for each in judged}):
        agreement = share((each, each.agrees) for each in judged if each.row.change == change)
        yield _line(change, agreement, " rejected" if wrong else " accepted")


def _line(name: str, found: Share, of: str = "") -> str:
    return f"  {name:<18}{percent(found.rate):>7}  {span(found.interval):<16}{found.cases:,} of {found.of:,}{of}"
