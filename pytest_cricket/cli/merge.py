"""`pytest-cricket merge`: join the reports of shards, and judge the gates on the whole run."""

import argparse
from pathlib import Path

from pytest_cricket.cli.saved_runs import add_gate_options, add_report_options, finish, judge
from pytest_cricket.reports.json_report import read_run
from pytest_cricket.reports.merging import merge


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("shards", nargs="+", type=Path, metavar="SHARD.json", help="the report of every shard")
    parser.add_argument("--baseline", type=Path, metavar="RUN.json", help="an earlier whole run to compare with")
    add_gate_options(parser)
    add_report_options(parser)


def run(arguments: argparse.Namespace) -> int:
    whole = merge([(path, read_run(path)) for path in arguments.shards])
    baseline = read_run(arguments.baseline) if arguments.baseline else None
    return finish(judge(whole, baseline, arguments), arguments, [*arguments.shards, arguments.baseline])
