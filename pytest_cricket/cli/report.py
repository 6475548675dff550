"""`pytest-cricket report`: render a saved run in any format, and judge its gates again without calling a model."""

import argparse
from pathlib import Path

from pytest_cricket.cli.saved_runs import add_gate_options, add_report_options, finish, judge
from pytest_cricket.reports.json_report import read_run


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("run", type=Path, metavar="RUN.json", help="a report written by --cricket-json")
    parser.add_argument("--baseline", type=Path, metavar="RUN.json", help="an earlier run to compare with")
    add_gate_options(parser)
    add_report_options(parser)


def run(arguments: argparse.Namespace) -> int:
    saved = read_run(arguments.run)
    baseline = read_run(arguments.baseline) if arguments.baseline else None
    return finish(judge(saved, baseline, arguments), arguments, [arguments.run, arguments.baseline])
