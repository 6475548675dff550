"""Running a case as its test runs, while the cases after it are fetched."""

from collections.abc import Generator, Iterator
from contextlib import contextmanager
from functools import cached_property, lru_cache, partial
from typing import Any, Literal
from warnings import WarningMessage

import pytest

from pytest_cricket.core.errors import CaseError, RunStopped, UsageError
from pytest_cricket.core.records.messages import Judge, Prompt, Reply
from pytest_cricket.core.records.question import Question
from pytest_cricket.core.records.redaction import redact, scrubbed
from pytest_cricket.core.records.result import Outcome, Result
from pytest_cricket.engine.answering import Answered, ask
from pytest_cricket.engine.cases import Case
from pytest_cricket.engine.channel import Board
from pytest_cricket.engine.fetching import Fetcher
from pytest_cricket.engine.fixtures import RETRIEVER_FIXTURE, Fixtures, checked_fixtures
from pytest_cricket.engine.resources import Resources
from pytest_cricket.plugin import outcomes
from pytest_cricket.plugin.collection import Collection
from pytest_cricket.plugin.internals import forget_fixtures, request_of
from pytest_cricket.plugin.items import FURTHER_TRIAL, BankFile, CaseParam, param_of
from pytest_cricket.plugin.overrides import CaseSetup
from pytest_cricket.replay.calls.ledger import Ledger, using
from pytest_cricket.replay.usercode import format_traceback

_RESULT = pytest.StashKey[Result]()
_HAS_RUN = pytest.StashKey[bool]()


class Runner:
    def __init__(self, collection: Collection, resources: Resources, board: Board) -> None:
        self._resources = resources
        self._settings = resources.settings
        self._collection = collection
        self._board = board
        self._scrub_text = lru_cache(maxsize=16)(resources.recorder.scrub)  # A long context may be in every case.
        #: Indexes into this process's share of the tests: the one that is running, and the next to fetch ahead.
        self._running = self._ahead = 0
        self._published: Result | None = None

    @property
    def judge(self) -> Judge:
        return self._resources.judge

    def question(self, item: pytest.Item) -> Question:
        return _param(item).question

    def mode(self, item: pytest.Item) -> str:
        return _case(item).mode

    def ask(self, request: pytest.FixtureRequest, asked: Prompt | Question | str) -> Reply:
        retriever = request.getfixturevalue(RETRIEVER_FIXTURE) if isinstance(asked, Question) else None
        return ask(_case(request.node), asked, Fixtures(retriever=retriever), self._resources)

    def result(self, request: pytest.FixtureRequest) -> Result:
        item = request.node
        if item.config.option.setuponly:
            pytest.skip("--setup-only asks no question")
        if _RESULT not in item.stash:
            try:
                self._keep(item, self._answer(request))
            except (UsageError, RunStopped) as reason:
                self._board.stop(reason)
                pytest.skip("the run was stopped")
        result: Result = item.stash[_RESULT]
        return result

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtestloop(self) -> Generator[None, object, object]:
        finished = False
        try:
            result = yield
            finished = not self._board.stopped
            return result
        finally:
            self._board.leave(self._resources.recorder.setup_cassettes, self._resources.recorder.routes)
            unreported = self._fetcher.close()
            for answered in () if finished else unreported:  # These were paid for, so they belong in the report.
                self._publish(answered)

    @pytest.hookimpl(wrapper=True)
    def pytest_fixture_setup(self, fixturedef: "pytest.FixtureDef[Any]") -> Generator[None, object, object]:
        """Record each fixture separately, so that a server thread which it starts is not tied to this one test."""
        recorder = self._resources.recorder
        if not recorder.open_scopes():
            return (yield)
        with recorder.recording(setup=None if fixturedef.scope == "function" else fixturedef):
            return (yield)

    @pytest.hookimpl(tryfirst=True)
    def pytest_warning_recorded(self, warning_message: WarningMessage, when: str) -> None:
        if self._settings.redact and when == "runtest":
            warning_message.message = outcomes.REDACTED

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, object, object]:
        param, file = param_of(item), item.parent
        if param and param.case and isinstance(file, BankFile):
            item.location = (file.nodeid, param.case.selection.bank.lines[param.question.id] - 1, item.name)
        with self._recording(item):
            result = yield
        self._running += 1
        if self._board.stopped:
            item.session.shouldstop = item.session.shouldstop or "cricket stopped the run"
        return result

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_call(self, item: pytest.Item) -> None:
        if (param := param_of(item)) and param.case and isinstance(item, pytest.Function):
            request = request_of(item)
            outcome = self.result(request).outcome
            if param.case.reason:
                pytest.skip("a further trial does not run the test's body")
            if self._settings.snapshot and outcome is not Outcome.ERROR:
                outcomes.check_snapshot(outcome, request.getfixturevalue("snapshot"))

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_teardown(self, item: pytest.Item) -> Generator[None, object, object]:
        try:
            teardowns = self._ask_further_trials(item)
        finally:
            result = yield
        for report in teardowns:
            if report.failed:
                pytest.fail(report.longreprtext, pytrace=False)
        return result

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self, item: pytest.Item) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if not (param := param_of(item)):
            return report
        if param.case and report.when != "teardown":
            if not report.passed and _RESULT not in item.stash and not self._board.stopped:
                self._report_unasked(item, param.case, report)
            if report.when == "call" and report.passed and _RESULT in item.stash and self._published:
                own_test = not isinstance(item.parent, BankFile)
                outcomes.apply_outcome(report, self._published, self._settings, own_test=own_test)
        elif _RESULT in item.stash:
            del item.stash[_RESULT]  # The item may be run again.
        outcomes.scrub_report(report, self._resources.recorder.scrub, redact=self._settings.redact)
        return report

    @cached_property
    def _fetcher(self) -> Fetcher:
        return Fetcher(self._resources, self._collection.replayed, self._board)

    @contextmanager
    def _recording(self, item: pytest.Item) -> Iterator[None]:
        """Record the calls of the user's own test and fixtures too."""
        param = param_of(item)
        if not param or (isinstance(item.parent, BankFile) and not (param.setup and param.setup.has_user_code)):
            yield
            return
        ledger = Ledger(param.case.label, trial=param.case.trial) if param.case else Ledger(param.question.id)
        with using(ledger), self._resources.recorder.recording():
            yield

    def _ask_further_trials(self, item: pytest.Item) -> list[pytest.TestReport]:
        """Set the test up anew for each further trial that needs it. Returns the reports of the teardowns between."""
        param = param_of(item)
        if not (param and param.case and param.setup and param.setup.needs_own_setup and _RESULT in item.stash):
            return []
        results, teardowns = [item.stash[_RESULT]], []
        while not self._board.stopped and (trials := self._fetcher.next_trials(param.case, results)):
            for case in trials:
                item.stash[FURTHER_TRIAL] = CaseParam(case.question, case.position, case, param.setup)
                try:
                    # pytest keeps the fixtures that `nextitem` shares, so only the function-scoped ones are torn down.
                    teardowns.append(_run_phase(item, "teardown", nextitem=item.parent))
                    with self._recording(item):
                        forget_fixtures(item)
                        if _run_phase(item, "setup").passed:
                            _run_phase(item, "call")
                finally:
                    del item.stash[FURTHER_TRIAL]
                if _RESULT in item.stash:  # It is absent if the run was stopped.
                    results.append(item.stash[_RESULT])
        return teardowns

    def _answer(self, request: pytest.FixtureRequest) -> Answered:
        item = request.node
        case, setup = _case(item), _param(item).setup
        assert setup
        try:
            fixtures = self._fixtures(request, case, setup)
        except CaseError as error:
            return Answered(case.result(Outcome.ERROR, error=error.cause, reason=error.detail))
        if item.stash.get(_HAS_RUN, False):  # A plugin is rerunning this test, so an error is tried again.
            self._fetcher.forget_error(case)
        item.stash[_HAS_RUN] = True
        self._fetcher.start(case, fixtures, reuse_fixtures=not setup.needs_own_setup)
        if not setup.needs_own_setup:
            self._look_ahead(item, setup, fixtures)
        return self._fetcher.take(case)

    def _fixtures(self, request: pytest.FixtureRequest, case: Case, setup: CaseSetup) -> Fixtures:
        if not setup.has_user_code:
            return Fixtures()
        values: dict[str, Any] = {}
        for name in setup.overrides:
            try:
                values[name] = request.getfixturevalue(name)
            except (UsageError, RunStopped, CaseError):
                raise
            except (Exception, pytest.skip.Exception, pytest.fail.Exception) as error:
                if isinstance(error.__cause__, CaseError):  # An SDK may wrap it as "Connection error."
                    raise error.__cause__ from None
                # A skip is an error too, since a gate must not pass when the app could not be set up.
                raise CaseError(f"the {name} fixture failed", format_traceback(error)) from None
        self._resources.recorder.check_setup()
        return checked_fixtures(values, self._resources)

    def _look_ahead(self, item: pytest.Item, setup: CaseSetup, fixtures: Fixtures) -> None:
        """Start the cases that come next, as far as they are sure to run with these same fixtures."""
        items = item.session.items
        share = range(len(items)) if self._board.share is None else self._board.share
        if self._running >= len(share) or items[share[self._running]] is not item:
            return
        self._ahead = max(self._ahead, self._running + 1)
        window = self._fetcher.window(may_stop_early=bool(item.config.option.maxfail))
        if self._ahead - self._running > window // 2 + 1:
            return  # Wait for a batch, in which cases take a third less time than one by one between tests.
        while self._ahead < min(len(share), self._running + window):
            upcoming = items[share[self._ahead]]
            param = param_of(upcoming)
            if not (param and param.case and param.setup) or _may_be_skipped(upcoming):
                return
            if param.setup is not setup and (param.setup.stateful or setup.stateful):
                return
            self._fetcher.start(param.case, fixtures)
            self._ahead += 1

    def _keep(self, item: pytest.Item, answered: Answered) -> None:
        item.stash[_RESULT] = answered.result
        self._published = self._publish(answered)

    def _publish(self, answered: Answered) -> Result:
        """Send a case to the scoreboard, with secrets scrubbed and a private bank's text redacted."""
        results = [self._outgoing(result) for result in (answered.result, *answered.rechecks)]
        texts = {} if self._settings.redact else {key: self._scrub_text(text) for key, text in answered.texts.items()}
        self._board.record(results, texts)
        return results[0]

    def _outgoing(self, result: Result) -> Result:
        result = scrubbed(result, self._resources.recorder.scrub)
        return redact(result) if self._settings.redact else result

    def _report_unasked(self, item: pytest.Item, case: Case, report: pytest.TestReport) -> None:
        if report.skipped and not isinstance(item.parent, BankFile) and not case.reason:
            self._board.skip(self._outgoing(case.result(Outcome.ERROR)))
        else:
            failure = "could not be set up" if report.when == "setup" else "was ended before its answer came"
            cause = f"the test {'was skipped' if report.skipped else failure}"
            self._keep(item, Answered(case.result(Outcome.ERROR, error=cause, reason=report.longreprtext)))


def _param(item: pytest.Item) -> CaseParam:
    param = param_of(item)
    if param is None:
        pytest.fail("This fixture needs a test marked with @pytest.mark.cricket(bank=...).", pytrace=False)
    return param


def _case(item: pytest.Item) -> Case:
    case = _param(item).case
    if case is None:
        pytest.fail("Name cricket_result, cricket_model or cricket_context among the test's arguments.", False)
    return case


def _may_be_skipped(item: pytest.Item) -> bool:
    return any(mark.name in ("skip", "skipif") for mark in item.iter_markers())


def _run_phase(item: pytest.Item, when: Literal["setup", "call", "teardown"], **arguments: Any) -> pytest.TestReport:
    """The report is made, because fixtures such as tmp_path depend on it. It is not logged, so it counts as no test."""
    run = partial(getattr(item.ihook, f"pytest_runtest_{when}"), item=item, **arguments)
    call = pytest.CallInfo.from_call(run, when, reraise=(pytest.exit.Exception, KeyboardInterrupt))
    report: pytest.TestReport = item.ihook.pytest_runtest_makereport(item=item, call=call)
    return report
