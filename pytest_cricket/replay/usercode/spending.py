"""Holding the calls that user code makes to the run's rate and budget."""

from collections.abc import Callable
from functools import partial

from pytest_cricket.core.errors import UsageError
from pytest_cricket.core.records.result import Call
from pytest_cricket.replay.calls.scopes import Pace
from pytest_cricket.replay.pacing import CallLimits, Pacing, Spent


def pace_for(pacing: Pacing, run: CallLimits, app: CallLimits | None = None) -> Pace | None:
    """What holds each call of user code to the rate limit and the budgets, or None if there are none."""
    own_budget = None if app is None else app.budget
    budgeted = own_budget is not None or run.budget is not None

    def pace(model: str | None) -> Callable[[Call | None], None]:
        if not (model and budgeted):
            if run.rpm:
                pacing.enter(CallLimits("the app's calls"))(Spent())
            return lambda _: None
        # The pacer reserves the highest cost seen under a name, so cheap embeddings get a name of their own.
        call_limits = (
            CallLimits(f"the calls of {app.name}", budget=own_budget)
            if app and own_budget is not None
            else CallLimits(model)
        )
        return partial(_charge, pacing, pacing.enter(call_limits), model)

    return pace if budgeted or run.rpm else None


def _charge(pacing: Pacing, release: Callable[[Spent], None], address: str, call: Call | None) -> None:
    if call and call.cost is None:
        if call.input_tokens is None:
            why = "its response gives no tokens. For a stream, ask for them, as with stream_options.include_usage."
        else:
            why = (
                f"the price of {call.version or 'its model'} is unknown. Define it under [tool.cricket.models.NAME] "
                "with price = { input = 1.0, output = 4.0 }, in dollars a million tokens."
            )
        pacing.stop(stop := UsageError(f"A budget cannot be kept. The app called {address}, and {why}"))
        release(Spent())
        raise stop
    release(Spent(call.cost if call else None))
