"""What `compare`, `merge` and `report` share: their gate and report options, and checking and reporting a run."""

import argparse
import shutil
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from pytest_cricket.cli.common import check_outputs, show
from pytest_cricket.core.assess import assess
from pytest_cricket.core.gates import KINDS
from pytest_cricket.core.gates.kind import GateKind
from pytest_cricket.core.gates.validation import check_saved
from pytest_cricket.core.records.redaction import redact
from pytest_cricket.core.records.run import Run, Threshold
from pytest_cricket.reports.last_run import keep_last_run, project_folder
from pytest_cricket.reports.terminal import render_terminal
from pytest_cricket.reports.wording import log_safe
from pytest_cricket.reports.writing import FORMATS, write_reports
from pytest_cricket.settings.accepted_file import read_entries


def add_gate_options(parser: argparse.ArgumentParser, kinds: Iterable[GateKind] = KINDS.values()) -> None:
    group = parser.add_argument_group("gates", "Each replaces the saved gate of its name. A rate is 0.8 or 80%.")
    add = group.add_argument
    for kind in (each for each in kinds if each.option):
        metavar, read = "NAME=" * kind.per_score + kind.unit.metavar, partial(_threshold, kind)
        add(f"--{kind.option}", dest="gates", action="append", type=read, metavar=metavar, help=kind.help)
    add("--inconclusive", choices=("pass", "fail"), help="whether a gate that cannot be judged fails the run")


def add_report_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("reports")
    for kind in FORMATS:
        short = ["-o"] if kind == "json" else []
        name = kind.title() if kind == "markdown" else kind.upper()
        group.add_argument(*short, f"--{kind}", type=Path, metavar="PATH", help=f"write the {name} report")
    group.add_argument("-v", "--verbose", action="store_true", help="show every miss, gate and score")


def judge(run: Run, baseline: Run | None, arguments: argparse.Namespace) -> Run:
    """Assess a saved run by its own thresholds and those on the command line."""
    # What was accepted since the run was made counts too. A redacted run has no replies for a new verdict to match.
    if baseline:
        entries = (redact(each) if run.provenance.redacted else each for each in read_entries(project_folder()))
        run = replace(run, entries=(*run.entries, *entries))
    given = {replace(each, limit=0): each for each in arguments.gates or ()}
    new, kept = tuple(given.values()), tuple(each for each in run.thresholds if replace(each, limit=0) not in given)
    # A saved gate that cannot be measured fails the run. One that lacks a baseline is a usage error of this command.
    lack_baseline = () if baseline or run.baseline else tuple(each for each in kept if KINDS[each.name].needs_baseline)
    check_saved(replace(run, thresholds=new + lack_baseline), baseline)
    return assess(
        replace(run, thresholds=new + kept, inconclusive=arguments.inconclusive or run.inconclusive), baseline
    )


def finish(run: Run, arguments: argparse.Namespace, inputs: Sequence[Path | None]) -> int:
    """Write the reports, print the summary, and give the exit code."""
    paths = {kind: path for kind in FORMATS if (path := getattr(arguments, kind))}
    check_outputs({f"--{kind}": path for kind, path in paths.items()}, inputs)
    keep_last_run(run, project_folder())
    write_reports(run, paths)
    if paths:
        show(*(f"Wrote {log_safe(str(path), 1000)}" for path in paths.values()), "")
    for line, colour in render_terminal(run, verbose=arguments.verbose, width=shutil.get_terminal_size().columns):
        show(line, colour=colour)
    return 1 if run.status == "failed" else 0


def _threshold(kind: GateKind, text: str) -> Threshold:
    score, _, limit = text.rpartition("=") if kind.per_score else ("", "", text)
    try:
        if kind.per_score and not score.strip():
            raise ValueError(f"{text!r} names no score. Write it like mrr=0.8.")
        return Threshold(name=kind.name, limit=kind.unit.parse(limit), score=score.strip() or None)
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from error
