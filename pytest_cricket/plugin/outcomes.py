"""How a case's outcome shows in pytest's reports.

Reports are rewritten rather than raised as failures: a miss is an ordinary finding, and pytest spends 15 ms on each
traceback.
"""

from collections.abc import Callable
from typing import Any

import pytest

from pytest_cricket.core.records.result import Outcome, Result
from pytest_cricket.core.text import printable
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
