"""The end of a run: judge the gates, report each as a test, and write the reports."""

import os
import traceback
from collections.abc import Generator
from contextlib import suppress
from dataclasses import replace
from typing import Any

import pytest

from pytest_cricket.core.assess import assess, other_failures
from pytest_cricket.core.errors import RunStopped, UsageError
from pytest_cricket.core.gates import title
from pytest_cricket.core.records.run import Gate, Run
from pytest_cricket.core.text import printable
from pytest_cricket.engine.progress import Progress
from pytest_cricket.engine.resources import Resources
from pytest_cricket.engine.scoreboard import Scoreboard
from pytest_cricket.plugin import outcomes
from pytest_cricket.plugin.items import subject_id
from pytest_cricket.reports.last_run import forget_last_run, keep_last_run
from pytest_cricket.reports.terminal import render_terminal
from pytest_cricket.reports.wording import log_safe, subject
from pytest_cricket.reports.writing import write_reports

_GATES = "cricket-gates"
_CASSETTE_WARNING = "cricket: output is redacted, but cassettes hold the questions and replies. Do not publish them."
_OUTCOMES: dict[str, Any] = {"passed": "passed", "failed": "failed", "inconclusive": "skipped"}


class Reporter:
    def __init__(self, config: pytest.Config, board: Scoreboard, resources: Resources) -> None:
        self._config = config
        self._board = board
        self._resources = resources
        self._settings = board.settings
        self._progress = Progress(board)
        self._failed_tests: set[str] = set()
        self._crashed = False
        self._run: Run | None = None

    def pytest_report_header(self) -> list[str]:
        settings = self._settings
        lines = [f"cricket: record={settings.record}, cassettes in {settings.cassettes}"]
        if settings.redact and settings.record != "off":
            lines.append(_CASSETTE_WARNING)
        return lines

    @pytest.hookimpl(tryfirst=True)
    def pytest_report_teststatus(self, report: pytest.TestReport) -> tuple[str, str, Any] | None:
        return outcomes.status(report)

    @pytest.hookimpl(trylast=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.failed and not hasattr(report, outcomes.LABEL):
            self._failed_tests.add(report.nodeid)
            self._crashed |= report.when not in ("setup", "call", "teardown")

    @pytest.hookimpl(trylast=True)
    def pytest_runtest_logfinish(self) -> None:
        line, terminal = self._progress.line_if_due(), self._config.pluginmanager.get_plugin("terminalreporter")
        if line and terminal:
            is_mid_line = self._config.get_terminal_writer().width_of_current_line and not terminal.currentfspath
            terminal.write("\n" if is_mid_line else "")
            terminal.write_line(line)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtestloop(self, session: pytest.Session) -> Generator[None, object, object]:
        option = self._config.option
        if self._settings.dry_run:
            session.items.clear()
        if option.collectonly or option.setuponly or self._settings.dry_run:
            return (yield)
        forget_last_run(self._settings.root)
        try:
            result = yield
        except BaseException as error:
            why = str(error) or ("interrupted" if isinstance(error, KeyboardInterrupt) else type(error).__name__)
            self._finish_run(session, self._board.stopped or RunStopped(why))
            # A signal can land on an instruction that has no line, and pytest then crashes as it prints the place.
            if any(line is None for _, line in traceback.walk_tb(error.__traceback__)):
                raise error.with_traceback(None) from None
            raise
        self._finish_run(session, self._board.stopped or (RunStopped("a worker crashed") if self._crashed else None))
        return result

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> Generator[None, object, object]:
        """Other plugins set the exit code too, and the verdict must agree with it."""
        with outcomes.without_unused_check(self._config, self._board.plan.pins if self._board.plan else {}):
            result = yield
        run, codes = self._run, pytest.ExitCode
        # With more machines than questions, a shard is rightly empty.
        if run and self._settings.shard and session.exitstatus == codes.NO_TESTS_COLLECTED:
            session.exitstatus = codes.OK
        if run and run.status == "failed" and session.exitstatus == codes.OK:
            session.exitstatus = codes.INTERRUPTED if run.cut_short else codes.TESTS_FAILED
        elif run and run.status != "failed" and session.exitstatus != codes.OK:
            reason = f"pytest exits with code {int(session.exitstatus)}, for a reason outside the gates"
            self._run = assess(replace(run, failed_elsewhere=reason))
            self._report(f"{_GATES}::complete", "failed", reason, None)
            write_reports(self._run, self._settings.reports)
        return result

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> Generator[None, object, object]:
        option, verbose = self._config.option, self._config.get_verbosity() > 0
        failures = [*terminalreporter.stats.get("failed", ()), *terminalreporter.stats.get("error", ())]
        only_gates = all(report.nodeid.startswith(_GATES) for report in failures)
        if self._run and only_gates and not verbose and option.reportchars == "fE":
            # pytest's two lists of failures would only repeat the report below.
            option.tbstyle, terminalreporter.reportchars = "no", ""
        result = yield
        plan, write = self._board.plan, terminalreporter.write_line
        if plan and plan.forecast:
            terminalreporter.section("cricket dry run")
            for line in plan.forecast:
                write(printable(line))
        if plan and self._run:
            terminalreporter.write_sep("=", "cricket")
            notices = [*plan.notices, *self._progress.advice()]
            if self._settings.redact and self._settings.record != "off" and not terminalreporter.showheader:
                notices.append(_CASSETTE_WARNING)
            width = self._config.get_terminal_writer().fullwidth
            here = self._config.invocation_params.dir
            files = [str(path).removeprefix(f"{here}{os.sep}") for path in self._settings.reports.values()]
            report = render_terminal(self._run, verbose=verbose, width=width, files=files)
            for line, colour in [*report, *((printable(notice), None) for notice in notices)]:
                write(line, **({colour: True} if colour else {}))
        return result

    def _finish_run(self, session: pytest.Session, stop: UsageError | RunStopped | None) -> None:
        plan = self._board.plan
        if plan is None or not (plan.models or plan.narrowed or self._settings.reports):
            return
        stopped = str(stop).partition("\n")[0] if stop else None
        try:
            run = self._board.finish(plan, stopped=stopped, failed_tests=len(self._failed_tests))
            with suppress(KeyboardInterrupt):  # The verdict is known, so an interrupt only skips the experiments.
                run = self._board.explain(run, self._resources)
            try:  # The files come first, since after SIGHUP there may be no terminal to write to.
                keep_last_run(run, self._settings.root)
                write_reports(run, self._settings.reports)
            finally:
                self._report_gates(session, run)
        except UsageError as error:
            stop = stop if isinstance(stop, UsageError) else error
        if isinstance(stop, UsageError):
            raise outcomes.usage_error(stop) from None
        self._run = run
        if stop and stop is self._board.stopped:
            raise session.Interrupted("cricket stopped the run") from None

    def _report_gates(self, session: pytest.Session, run: Run) -> None:
        """Report the gates as tests, so that JUnit shows them and they set the exit code."""
        findings = [(_gate_name(gate), gate.status, _finding(gate)) for gate in run.gates]
        failure_is_shown = session.testsfailed or any(gate.status == "failed" for gate in run.gates)
        if run.cut_short or (run.status == "failed" and not failure_is_shown):
            findings.append(("complete", "failed", log_safe("; ".join(other_failures(run)), 600)))
        # Beside a failure, pytest's count of inconclusive gates would only distract from it.
        uncounted = "inconclusive" if run.status == "failed" else None
        session.testscollected += sum(status != uncounted for _, status, _ in findings)
        for name, status, finding in findings:
            label = outcomes.SILENT if run.cut_short or status == uncounted else None if status == "passed" else status
            self._report(f"{_GATES}::{name}", _OUTCOMES[status], finding, label)

    def _report(self, nodeid: str, outcome: Any, finding: str, label: str | None) -> None:
        hook, location = self._config.hook, (_GATES, None, nodeid.partition("::")[2])
        longrepr = {"passed": None, "failed": finding, "skipped": (_GATES, 1, finding)}[outcome]
        labelled: dict[str, Any] = {outcomes.LABEL: label}
        hook.pytest_runtest_logstart(nodeid=nodeid, location=location)
        for report in (
            pytest.TestReport(nodeid, location, {}, "passed", None, "setup"),
            pytest.TestReport(nodeid, location, {}, outcome, longrepr, "call", **labelled),
            pytest.TestReport(nodeid, location, {}, "passed", None, "teardown", user_properties=[("finding", finding)]),
        ):
            hook.pytest_runtest_logreport(report=report)
        hook.pytest_runtest_logfinish(nodeid=nodeid, location=location)


def _gate_name(gate: Gate) -> str:
    answerability = {None: None, True: "unanswerable", False: "answerable"}[gate.unanswerable]
    scope = "-".join(filter(None, [gate.context, gate.tier, gate.type, answerability, gate.score]))
    return f"{gate.name}[{subject_id(gate.model, scope)}]"


def _finding(gate: Gate) -> str:
    return log_safe(f"{title(gate)} for {subject(gate)}: {gate.detail}", 1000)
