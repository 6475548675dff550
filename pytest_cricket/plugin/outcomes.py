"""How a case's outcome shows in pytest's reports, and how it is pinned as a syrupy snapshot.

Reports are rewritten rather than raised as failures: a miss is an ordinary finding, and pytest spends 15 ms on each
traceback.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import pytest

from pytest_cricket.core.records.result import Outcome, Result
from pytest_cricket.core.text import printable
from pytest_cricket.files import read_text
from pytest_cricket.plugin.items import param_of, subject_id
from pytest_cricket.reports.cases import outcome_word
from pytest_cricket.reports.wording import expected_and_given, log_safe
from pytest_cricket.settings.schema import Settings

#: The attribute of a report that holds its label. xdist carries it to the controller.
LABEL = "cricket_label"
#: For a report that belongs in JUnit but not in the terminal.
SILENT = "silent"
REDACTED = "details are hidden by --cricket-redact"
_STYLES = {
    "correct": (".", "green"),
    "retrieved": (".", "green"),
    "ungraded": (".", "green"),
    "wrong": ("w", "yellow"),
    "missed": ("m", "yellow"),
    "abstained": ("a", "yellow"),
    "invalid": ("i", "yellow"),
    "errored": ("E", "red"),
    "inconclusive": ("?", "yellow"),
}
#: pytest counts the tests of each label, and a label is one word.
_LABELS = {"error": "errored", "not retrieved": "missed"}
_PIN = re.compile(rf"^# name: (.*\])\n  '(?:{'|'.join(Outcome)})'$", re.MULTILINE)


def apply_outcome(report: pytest.TestReport, result: Result, settings: Settings, *, own_test: bool) -> None:
    """Give a passing report the outcome of its case. A user's own test keeps its own, unless the run is strict."""
    if own_test and (not result.missed or not settings.strict):
        return
    error = result.outcome is Outcome.ERROR
    word = outcome_word(result)
    label = _LABELS.get(word, word)
    setattr(report, LABEL, "failed" if settings.strict and result.missed and not error else label)
    if not result.missed:
        return
    if settings.strict or (error and not settings.allows_errors):
        report.outcome, report.longrepr = "failed", _failure_text(result, label)
    else:
        path, line, _ = report.location
        report.outcome, report.longrepr = "skipped", (path, (line or 0) + 1, _failure_text(result, label))


def status(report: pytest.TestReport | pytest.CollectReport) -> tuple[str, str, Any] | None:
    label = getattr(report, LABEL, None)
    if label == SILENT:
        return "", "", ""
    if label not in _STYLES or report.outcome not in ("passed", "failed", "skipped"):
        return None
    letter, colour = _STYLES[label]
    return label, letter, (label.upper(), {colour: True})


def usage_error(error: Exception) -> pytest.UsageError:
    return pytest.UsageError(printable(str(error)))


def scrub_report(report: pytest.TestReport, scrub: Callable[[str], str], *, redact: bool) -> None:
    """A traceback, a log or a print from the user's code could quote a secret, or the bank."""
    if report.sections:
        report.sections = [] if redact else [(title, scrub(text)) for title, text in report.sections]
    if report.longrepr is None or hasattr(report, LABEL):
        return
    if isinstance(report.longrepr, tuple):
        report.longrepr = (*report.longrepr[:2], REDACTED if redact else scrub(report.longrepr[2]))
    elif (text := REDACTED if redact else scrub(report.longreprtext)) != report.longreprtext:
        report.longrepr = text


def _failure_text(result: Result, label: str) -> str:
    expected, given = expected_and_given(result)
    finding = result.error or (f"expected {expected}, given {given}" if expected else "")
    lines = [f"{label}: {finding}" if finding else label]
    lines += [f"Question: {result.question}"] if result.question else []
    lines += (result.reason or "").splitlines()
    return "\n".join(log_safe(line, 600) for line in lines)


def check_snapshot(outcome: Outcome, snapshot: Any) -> None:
    if snapshot != outcome.value:
        pinned = snapshot.executions[snapshot.num_executions - 1].recalled_data
        was = f"the snapshot has {pinned}" if pinned else "it has no snapshot"
        pytest.fail(f"The outcome is '{outcome}' and {was}. Accept it with --snapshot-update.", pytrace=False)


def orphaned_snapshots(config: pytest.Config, items: Sequence[pytest.Item]) -> dict[str, list[str]]:
    """Each snapshot file beside these tests, with the snapshots of this run's models whose question was removed."""
    names, tests = defaultdict(set), defaultdict(set)
    for item in items:
        if (param := param_of(item)) and (case := param.case):
            names[item.path].add(item.name)
            suffix = f"-{subject_id(case.subject.name, case.mode, case.trial)}]"
            tests[item.path].add((item.name.partition("[")[0] + "[", suffix))
    found: dict[str, list[str]] = {}
    for path in {item.path for item in items}:
        for file in (path.parent / getattr(config.option, "snapshot_dirname", "")).glob("*.ambr"):
            if str(file) not in found or file.stem == path.stem:
                pins = _PIN.findall(read_text(file))
                ours = tests[path] if file.stem == path.stem else ()
                unused = (pin for pin in pins if pin not in names[path])
                gone = [pin for pin in unused if any(pin.startswith(test) and pin.endswith(end) for test, end in ours)]
                found |= {str(file): gone} if pins else {}
    return found


@contextmanager
def without_unused_check(config: pytest.Config, pins: Mapping[str, Sequence[str]]) -> Iterator[None]:
    """syrupy would fail the run over other models' pins, or delete them, so it is kept from looking for unused ones."""
    before = getattr(config.option, "disable_unused_snapshots", False)
    config.option.disable_unused_snapshots = before or bool(pins)
    yield
    config.option.disable_unused_snapshots = before
    for file, names in pins.items():
        if names:
            from syrupy.extensions.amber import AmberSnapshotExtension

            AmberSnapshotExtension().delete_snapshots(snapshot_location=file, snapshot_names=set(names))
