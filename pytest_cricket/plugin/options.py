"""The command-line options. Each is the setting of the same name, and is checked with the settings."""

import argparse

import pytest

from pytest_cricket.core.gates import KINDS
from pytest_cricket.core.gates.kind import GateKind

PREFIX = "--cricket-"
_FLAG = ""


def _gate_option(kind: GateKind) -> tuple[str, str]:
    return "NAME=" * kind.per_score + kind.unit.metavar, f"gate: {kind.help}".replace("%", "%%")


#: The metavar and the help of each option, by its setting's name.
OPTIONS = {
    "model": ("SPEC", "a model to ask (repeatable); wakes the plugin. `none` tests the retriever alone"),
    "bank": ("PATH|NAME", "a bank's file, or quickstart, t20i, ipl or ipl-hard (repeatable)"),
    "column": ("FIELD=NAME", "which column of a bank holds a field (repeatable)"),
    "context": ("MODE", "raw, bank, file:PATH, retrieval, search or app (repeatable)"),
    "judge": ("SPEC|rules|local", "what grades free text; repeat it for a panel. Default: Claude Haiku"),
    "rubric": ("PATH", "your own criteria for the model judge"),
    "prompt": ("NAME|PATH", "default, cautious, bold, or your own template"),
    "replies": ("json|prose", "the form of replies. Default: json for models and answer files, prose for apps"),
    "cite": (_FLAG, "ask for sources and score them"),
    "record": ("MODE", "missing (default), none, all or off"),
    "cassettes": ("DIR", "where calls are recorded. Default: cassettes"),
    "sample": ("N", "ask a stratified sample of N questions from each bank"),
    "rotation": ("K|week", "which sample, counted from 0"),
    "seed": ("S", "the seed of the samples"),
    "shard": ("K/N", "run the Kth of N parts"),
    "concurrency": ("N", "calls in flight for the whole run. Default: 16, and 1 for your own code"),
    "rpm": ("N", "requests a minute for the whole run"),
    "budget": ("USD", "stop before the run's live calls cost more"),
    "timeout": ("SECONDS", "for each call. Default: 120"),
    "retries": ("N", "further attempts after a passing fault. Default: 5"),
    "dry-run": (_FLAG, "print what would be replayed and called, and the estimated cost"),
    "repeats": ("K", "ask each case K times"),
    "score": ("NAME", "measure a score that costs calls, such as faithfulness (repeatable)"),
    "baseline": ("RUN.json", "the report to compare with, question by question. Empty turns a configured one off"),
    **{kind.option: _gate_option(kind) for kind in KINDS.values() if kind.option},
    "inconclusive": ("pass|fail", "what a gate that cannot be decided does to the exit code. Default: pass"),
    "snapshot": (_FLAG, "pin each outcome with syrupy; accept changes with --snapshot-update"),
    "strict": (_FLAG, "fail each case that is not correct, and each inconclusive gate"),
    "redact": (_FLAG, "keep the bank's text out of all output"),
    "json": ("PATH", "write the JSON report"),
    "html": ("PATH", "write the HTML report"),
    "markdown": ("PATH", "write a summary that fits a pull request's comment"),
    "csv": ("PATH", "write the cases as CSV"),
}
_REPEATABLE = {
    "model",
    "bank",
    "context",
    "judge",
    "score",
    "column",
    *(k.option for k in KINDS.values() if k.per_score),
}
#: The options that ask for something to be checked.
CHECKS = {"bank", "baseline", "snapshot", "strict", *(kind.option for kind in KINDS.values())} - {"tolerance"}


def add_options(parser: pytest.Parser) -> None:
    group = parser.getgroup("cricket", "question banks as tests of LLM apps (asleep without --cricket or a model)")
    group.addoption("--cricket", action="store_true", help="wake with the configured models or your own fixtures")
    for name, (value, purpose) in OPTIONS.items():
        if value == _FLAG:
            group.addoption(PREFIX + name, action="store_true", default=None, help=purpose)
        else:
            action = "append" if name in _REPEATABLE else "store"
            group.addoption(PREFIX + name, action=action, metavar=value, help=purpose)


def given(namespace: argparse.Namespace) -> dict[str, object]:
    values = {name: getattr(namespace, f"cricket_{name.replace('-', '_')}", None) for name in OPTIONS}
    return {name: value for name, value in values.items() if value is not None}


def is_enabled(namespace: argparse.Namespace) -> bool:
    return bool(getattr(namespace, "cricket", False) or getattr(namespace, "cricket_model", None))
