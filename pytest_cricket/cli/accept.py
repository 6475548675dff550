"""`pytest-cricket accept`: overrule the judge on a reply, or say that a change against the baseline is meant."""

import argparse
import os
import secrets
import shlex
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import get_args

from pytest_cricket.cli.common import show
from pytest_cricket.core.comparison.accepting import why_not_overrulable
from pytest_cricket.core.errors import UsageError
from pytest_cricket.core.gates.kind import names_of
from pytest_cricket.core.records.accepted import ACCEPTED_FILE, AcceptedAs, Entry, expected_of, hash_of
from pytest_cricket.core.records.redaction import alias
from pytest_cricket.core.records.result import Planned, Result, as_planned, attempts, repeats
from pytest_cricket.core.records.run import Run
from pytest_cricket.core.text import one_line, printable, suggestion
from pytest_cricket.files import read_text, write_atomically
from pytest_cricket.reports.accepting import differs_from_baseline, reply_tag
from pytest_cricket.reports.json_report import read_run
from pytest_cricket.reports.last_run import LAST_RUN, current_commit, project_folder
from pytest_cricket.settings.accepted_file import update_entries

_USE_CI_REPORT = "To accept what another run showed, as in CI, give its JSON report with --run."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("ids", nargs="+", metavar="ID", help="a question's id, as the run printed it in the command to accept")
    meaning = "right or wrong overrules the judge on the reply; intended excuses a break, removal or changed answer"
    add("--as", dest="kind", required=True, choices=get_args(AcceptedAs), help=meaning)
    add("--run", type=Path, metavar="RUN.json", help="a run's JSON report (default: the last run in this project)")
    add("--note", metavar="TEXT", help="the reason, for the reviewer")


def run(arguments: argparse.Namespace) -> int:
    folder = project_folder()
    if not arguments.run and not (folder / LAST_RUN).exists():
        raise UsageError(f"There is no last run in {folder}. Run `pytest --cricket` to its end first. {_USE_CI_REPORT}")
    saved = read_run(arguments.run or folder / LAST_RUN)
    show(one_line(f"Reading {arguments.run or 'the last run'}, which started {_when(saved.provenance.date)}."))
    if not arguments.run and saved.provenance.commit != current_commit(folder):
        show("It was made at another commit than the one that is checked out, so it may be out of date.")
    entries = (replace(_entry(typed, arguments.kind, saved), note=arguments.note or None) for typed in arguments.ids)
    added = {_subject(entry): entry for entry in entries}
    spent = {entry.key for entry in saved.entries if entry.spent}
    dropped = update_entries(folder, list(added.values()), lambda entry: entry.key in spent or _subject(entry) in added)
    for entry in added.values():
        show(one_line(f"Accepted {entry.id} as {entry.kind}: {entry.reply or f'its {entry.change}'}", 2000))
    if cleared := [entry.id for entry in dropped if entry.key in spent]:
        show(f"Cleared what the baseline was made with, and so no longer needs: {', '.join(cleared)}.")
    if arguments.kind != "intended" and any(call.role == "judge" for each in saved.results for call in each.calls):
        show("A model judge is now shown this as an example, so its verdicts on the question must be recorded again.")
    changed = [os.path.relpath(folder / name) for name in (ACCEPTED_FILE, *_merge_by_union(folder))]
    show(f"Commit {' and '.join(changed)}, and run again.")
    return 0


def _when(date: str) -> str:
    """A report's date, in the reader's own time zone."""
    try:
        moment = datetime.fromisoformat(date).astimezone()
    except (ValueError, OverflowError):
        return f"at {date}"
    return f"on {moment.day} {moment:%B %Y at %H:%M}"


def _subject(entry: Entry) -> tuple[str | None, ...]:
    """A new entry replaces an earlier one that has the same subject."""
    return entry.bank, entry.id, entry.reply


def _entry(typed: str, kind: AcceptedAs, saved: Run) -> Entry:
    cases, tag = _find(typed, saved)
    case = cases[0]
    entry = Entry(id=case.id, kind=kind, question=case.question, bank=case.bank, hash=hash_of(case))
    entry = replace(entry, expected=expected_of(case) or None)
    results = [each for each in cases if isinstance(each, Result)]
    if kind != "intended":
        return replace(entry, reply=_reply(typed, tag, kind, results))
    entry = replace(entry, key=secrets.token_hex(4))
    if not results:
        return replace(entry, change="removal")
    changed = [each for each in results if not saved.baseline or differs_from_baseline(saved, each)]
    if not changed:
        raise UsageError(f"{typed} has not broken or changed since the baseline, so there is nothing to excuse.")
    misses = [trial for each in changed for trial in repeats(each) if trial.missed or trial.rank == 0]
    if misses and all(trial.errored for trial in misses):
        raise UsageError(f"{typed} cannot be accepted, because {why_not_overrulable(misses[0])}.")
    if any(trial.critical and trial.missed for trial in misses):
        raise UsageError(f"{typed} is critical, so it must be right. To let it break, first unmark it in its bank.")
    return replace(entry, change="break" if misses else "edit")


def _find(typed: str, saved: Run) -> tuple[list[Planned], str]:
    """The cases of the question that `[BANK:]ID[@TAG]` names, and the tag."""
    asked, removed = {case.ref for case in saved.results}, map(as_planned, (*saved.removed, *saved.former))
    known = [*saved.results, *saved.outside_sample, *(case for case in removed if case.ref not in asked)]
    for name, tag in ((typed, ""), typed.rpartition("@")[::2]):
        cases = [each for each in known if each.id == alias(name) or name in map(printable, names_of(each))]
        if len(banks := sorted({names_of(case)[0] for case in cases})) > 1:
            raise UsageError(f"Several banks have {name}. Write one of: {shlex.join(banks)}")
        if cases:
            return cases, tag
    partial = f", which did not ask every question ({why})" if (why := saved.narrowed or saved.cut_short) else ""
    hint = suggestion(typed, {case.id for case in known})
    raise UsageError(f"There is no question {typed!r} in that run{partial}.{hint} {_USE_CI_REPORT}")


def _reply(typed: str, tag: str, kind: AcceptedAs, results: Sequence[Result]) -> str | None:
    """The one reply that is meant. Without a tag, it is the only one whose verdict would change, or the only one."""
    if not results:
        raise UsageError(f"{typed} was removed, so it has no reply. To accept its removal, use --as intended.")
    if tag:
        trials = [trial for each in results for trial in attempts(each) if reply_tag(trial) == tag]
    else:
        trials = [trial for each in results for trial in repeats(each)]
        trials = [trial for trial in trials if trial.correct != (kind == "right")] or trials
    if not trials:
        raise UsageError(f"That run does not have the reply {typed}. {_USE_CI_REPORT}")
    replies = {trial.reply: trial for trial in trials if not why_not_overrulable(trial)}
    if not replies:
        raise UsageError(f"{typed} cannot be accepted as {kind}, because {why_not_overrulable(trials[0])}.")
    if len(replies) > 1:
        lines = [f"{typed} has {len(replies)} different replies. Name each one that is {kind}:"]
        for reply, trial in replies.items():
            name = shlex.quote(f"{typed}@{reply_tag(trial)}")
            lines.append(f"  {name}  {trial.model} ({trial.context}): {one_line(reply or '', 400)}")
        raise UsageError("\n".join(lines))
    return replies.popitem()[0]


def _merge_by_union(folder: Path) -> list[str]:
    """Have git keep both sides' lines, even where both branches create the file. Returns the file to commit, if any."""
    path = folder / ".gitattributes"
    text = read_text(path) if path.exists() else ""
    if ACCEPTED_FILE in text:
        return []
    write_atomically(path, "\n".join([*text.splitlines(), f"{ACCEPTED_FILE} merge=union", ""]))
    return [path.name]
