"""A limit on the 95th percentile of the time that an answer takes."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from pytest_cricket.core.gates.kind import (
    Facts,
    Finding,
    GateKind,
    met,
    owed_to_errors,
    unanswered,
    unmeasured,
)
from pytest_cricket.core.gates.units import SECONDS
from pytest_cricket.core.groups import errors
from pytest_cricket.core.measures import (
    own_calls,
    p95,
    seconds,
)
from pytest_cricket.core.text import plural

if TYPE_CHECKING:
    from pytest_cricket.core.run import Threshold


def _judge(facts: Facts, threshold: Threshold) -> Finding:
    if facts.measure == "recall" and facts.run.answers_set_aside:
        return unanswered(facts.run)
    trials, limit = facts.trials, threshold.limit
    if (observed := p95(map(seconds, trials))) is None:
        return unmeasured("no case was timed")
    replayed = any(not call.live for call in own_calls(trials))
    detail = f"{observed:.3g} s at the 95th percentile" + (", with replayed calls at their recorded time" * replayed)
    finding = Finding(
        met(observed <= limit), detail, observed, against=(t for t in trials if (seconds(t) or 0) > limit)
    )
    # Failing fast is not being fast.
    failed = errors(trials)
    worst = p95(math.inf if trial.failed else seconds(trial) for trial in trials) or 0
    if finding.status == "passed" and worst > limit:
        return owed_to_errors(finding, f"{plural(len(failed), 'error')} could put it over the limit", failed)
    return finding


MAX_LATENCY = GateKind(
    "max-latency",
    "the 95th percentile of a case's time, without the judge's",
    "95% of answers within {limit}",
    _judge,
    option="max-latency",
    unit=SECONDS,
    measure="latency",
)
