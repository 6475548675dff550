"""Gates on how the calls went: errors, latency and cost."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from pytest_cricket.core.gates.kind import (
    COUNT,
    INCREASE,
    SECONDS,
    Finding,
    GateInput,
    GateKind,
    exact_mean,
    failed_by_errors,
    in_scope,
    not_answered,
    not_compared,
    not_measured,
    status_of,
)
from pytest_cricket.core.measuring.groups import errors, trials_of
from pytest_cricket.core.measuring.measures import answering_calls, p95, seconds
from pytest_cricket.core.percentages import digits_to_distinguish, exactly, points
from pytest_cricket.core.text import plural

if TYPE_CHECKING:
    from pytest_cricket.core.records.run import Threshold


def _errors(data: GateInput, threshold: Threshold) -> Finding:
    """The limit is on the whole run. When it is exceeded, each model and mode that had an error fails."""
    own = errors(data.trials)
    total = len(errors(trials_of(result for result in data.run.results if in_scope(threshold, result))))
    detail = plural(len(own), "error") + (f", of {total:,} in the run" if total != len(own) else "")
    return Finding(status_of(not own or total <= threshold.limit), detail, float(len(own)), against=own)


MAX_ERRORS = GateKind(
    "max-errors",
    "the most cases that may end in an error",
    "Errors at most {limit}",
    _errors,
    unit=COUNT,
    measure="errors",
    default=0,
    scopable=False,
    whole_run=True,
)


def _latency(data: GateInput, threshold: Threshold) -> Finding:
    if data.measure == "recall" and data.run.answers_set_aside:
        return not_answered(data.run)
    trials, limit = data.trials, threshold.limit
    if (observed := p95(map(seconds, trials))) is None:
        return not_measured("no case was timed")
    replayed = any(not call.live for call in answering_calls(trials))
    detail = f"{observed:.3g} s at the 95th percentile"
    if replayed:
        detail += ", with replayed calls at their recorded time"
    finding = Finding(
        status_of(observed <= limit), detail, observed, against=(t for t in trials if (seconds(t) or 0) > limit)
    )
    # An error may have been quick only because it failed, so the gate must pass even if every error had been slow.
    failed = errors(trials)
    worst = p95(math.inf if trial.errored else seconds(trial) for trial in trials) or 0
    if finding.status == "passed" and worst > limit:
        return failed_by_errors(finding, f"{plural(len(failed), 'error')} could put it over the limit", failed)
    return finding


MAX_LATENCY = GateKind(
    "max-latency",
    "the time within which 95% of the answers must come",
    "95% of answers within {limit}",
    _latency,
    unit=SECONDS,
    measure="latency",
)


def _cost_increase(data: GateInput, threshold: Threshold) -> Finding:
    if data.headline is None and (data.measure != "scores" or not data.comparisons):
        return not_compared(data.run)
    cost = next((each.cost for each in data.comparisons.values() if each.cost), None)
    if cost is None or cost.after is None:
        return not_measured(
            "a call to a model gave neither its price nor its tokens, or no such call was seen. "
            "A stream must ask for its tokens, as with stream_options.include_usage"
        )
    if not cost.before:
        return Finding("inconclusive", "not judged: the cost of the baseline is unknown")
    increase, limit = exact_mean(cost.after / cost.before - 1, 1), exactly(threshold.limit)
    before, after = (f"${each:.3g}" if cost.unit == "dollars" else f"{each:,.0f}" for each in (cost.before, cost.after))
    unit = " tokens" if cost.unit == "tokens" else ""
    detail = f"{points(float(increase), digits_to_distinguish(increase, limit))}% ({before} to {after}{unit} a case)"
    # The cost of the cases that were left out has no known bound, so a narrowed run cannot decide this gate.
    if data.run.narrowed:
        return Finding("inconclusive", detail, float(increase))
    return Finding(status_of(increase <= limit), detail, float(increase))


MAX_COST_INCREASE = GateKind(
    "max-cost-increase",
    "how much more a question may cost than in the baseline; in tokens if there is no price",
    "Cost up by at most {limit}",
    _cost_increase,
    unit=INCREASE,
    measure="cost",
    scopable=False,
    needs_baseline=True,
    needs_answers=True,
)
