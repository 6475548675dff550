"""Running a test's setup again, so that a further trial of its case gets fixtures of its own."""

from functools import partial
from typing import Any, Literal

import pytest

from pytest_cricket.plugin.internals import forget_fixtures


def tear_down(item: pytest.Item) -> pytest.TestReport:
    """Tear down the function-scoped fixtures. pytest keeps those that it shares with `nextitem`, here all the rest."""
    return _run_phase(item, "teardown", nextitem=item.parent)


def start_again(item: pytest.Item) -> None:
    forget_fixtures(item)
    if _run_phase(item, "setup").passed:
        _run_phase(item, "call")


def _run_phase(item: pytest.Item, when: Literal["setup", "call", "teardown"], **arguments: Any) -> pytest.TestReport:
    """The report is made, because fixtures such as tmp_path depend on it. It is not logged, so it counts as no test."""
    run = partial(getattr(item.ihook, f"pytest_runtest_{when}"), item=item, **arguments)
    call = pytest.CallInfo.from_call(run, when, reraise=(pytest.exit.Exception, KeyboardInterrupt))
    report: pytest.TestReport = item.ihook.pytest_runtest_makereport(item=item, call=call)
    return report
