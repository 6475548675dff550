"""`pytest-cricket compare`: the regression gate between two saved runs, or two models."""

import argparse
from dataclasses import replace
from pathlib import Path

from pytest_cricket.cli.saved_runs import add_gate_options, add_report_options, finish, judge
from pytest_cricket.core.errors import UsageError
from pytest_cricket.core.gates import KINDS
from pytest_cricket.core.records.run import Run
from pytest_cricket.reports.json_report import read_run

_GATES = {name: kind for name, kind in KINDS.items() if kind.needs_baseline or kind.whole_run}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("before", type=Path, metavar="BEFORE.json", help="the baseline")
    parser.add_argument("after", type=Path, nargs="?", metavar="AFTER.json", help="the run to judge against it")
    parser.add_argument(
        "--models", nargs=2, metavar=("BEFORE", "AFTER"), help="compare these two; with one report, both are in it"
    )
    add_gate_options(parser, _GATES.values())
    add_report_options(parser)


def run(arguments: argparse.Namespace) -> int:
    before = read_run(arguments.before)
    after = read_run(arguments.after) if arguments.after else before
    if arguments.models:
        before = _for_one_model(arguments.models[0], before, arguments.before)
        after = _for_one_model(arguments.models[1], after, arguments.after or arguments.before)
    elif not arguments.after:
        raise UsageError(f"Give a second report, or two models with --models. {_list_models(before, arguments.before)}")
    # Only whether AFTER is worse matters here, so its minimum scores and its other failed tests are ignored.
    thresholds = tuple(threshold for threshold in after.thresholds if threshold.name in _GATES)
    after = replace(after, thresholds=thresholds, strict=False, failed_tests=0, failed_elsewhere=None)
    return finish(judge(after, before, arguments), arguments, [arguments.before, arguments.after])


def _for_one_model(model: str, saved: Run, path: Path) -> Run:
    results = tuple(result for result in saved.results if result.model == model)
    if not results:
        raise UsageError(f"There is no model {model!r} to compare. {_list_models(saved, path)}")
    provenance = replace(saved.provenance, models=tuple(each for each in saved.provenance.models if each.name == model))
    unasked = tuple(case for case in saved.unasked if case.model == model)
    saved = replace(saved, stopped=saved.cut_short, planned=len(results))
    return replace(saved, provenance=provenance, results=results, unasked=unasked, skipped=())


def _list_models(saved: Run, path: Path) -> str:
    return f"{path} holds {', '.join(sorted({result.model for result in saved.results})) or 'no results'}."
