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
    "model": ("SPEC", "a model or app to ask (repeatable), which enables the plugin. `none` tests only retrieval"),
    "bank": ("PATH|NAME", "a bank (a file of questions), or quickstart, t20i, ipl or ipl-hard (repeatable)"),
    "column": ("FIELD=NAME", "which column of a bank holds a field, as in answer=truth (repeatable)"),
    "context": (
        "MODE",
        "what the model is given: raw (nothing), bank, file:PATH, retrieval, search or app (repeatable)",
    ),
    "judge": ("SPEC|rules|local", "what grades free text; several judges vote. Default: Claude Haiku"),
    "rubric": ("PATH", "your own criteria for the model judge"),
    "prompt": ("NAME|PATH", "the prompt for a provider's model: default, cautious, bold, or your own template"),
    "replies": ("json|prose", "the form of replies. Default: json for models and answer files, prose for apps"),
    "cite": (_FLAG, "ask the model to cite its sources, and score the citations"),
    "record": ("MODE", "which calls to make live and record: missing (default), none, all, or off for no cassettes"),
    "cassettes": ("DIR", "where calls are recorded. Default: cassettes"),
    "sample": ("N", "ask only N questions of each bank, spread over its tiers and types"),
    "rotation": ("K|week", "which of the successive samples to ask, counted from 0"),
    "seed": ("S", "the random seed that chooses the samples"),
    "shard": ("K/N", "split the questions into N parts, and run the Kth"),
    "concurrency": ("N", "how many questions are asked at once. Default: 16, and 1 for your own code"),
    "rpm": ("N", "the most requests a minute, over the whole run"),
    "budget": ("USD", "stop before the run's live calls cost more than this"),
    "timeout": ("SECONDS", "how long to wait for each call. Default: 120"),
    "retries": ("N", "how often to retry after a temporary failure, such as HTTP 429. Default: 5"),
    "dry-run": (_FLAG, "print what would be replayed and called, and the estimated cost"),
    "repeats": ("K", "ask each question K times, so that a flaky one can be told from a broken one"),
    "score": ("NAME", "measure a score that costs calls, such as faithfulness (repeatable)"),
    "baseline": ("RUN.json", "an earlier JSON report to compare with. An empty value ignores a configured one"),
    **{kind.option: _gate_option(kind) for kind in KINDS.values() if kind.option},
    "inconclusive": ("pass|fail", "whether a gate that cannot be judged fails the run. Default: pass"),
    "snapshot": (_FLAG, "pin each outcome with syrupy; accept changes with --snapshot-update"),
    "strict": (_FLAG, "fail each case that is not correct, and each inconclusive gate"),
    "redact": (_FLAG, "keep the bank's text out of all output"),
    "json": ("PATH", "write the JSON report"),
    "html": ("PATH", "write the HTML report"),
    "markdown": ("PATH", "write a summary that fits a pull request's comment"),
    "csv": ("PATH", "write the cases as CSV"),
}
_REPEATABLE = {"model", "bank", "context", "judge", "score", "column"}
_REPEATABLE |= {kind.option for kind in KINDS.values() if kind.option and kind.per_score}
#: The options that ask for something to be checked.
CHECKS = {"bank", "baseline", "snapshot", "strict", *(kind.option for kind in KINDS.values())} - {"tolerance"}


def add_options(parser: pytest.Parser) -> None:
    group = parser.getgroup("cricket", "regression tests for LLM apps (enabled by --cricket or --cricket-model)")
    group.addoption("--cricket", action="store_true", help="ask the configured model or app the bank's questions")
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
