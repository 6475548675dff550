"""A limit on how much dearer a case is than in the baseline."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pytest_cricket.core.gates.kind import (
    Facts,
    Finding,
    GateKind,
    met,
    ratio,
    uncompared,
    unmeasured,
)
from pytest_cricket.core.gates.units import INCREASE
from pytest_cricket.core.rates import digits_to_tell, exactly, points

if TYPE_CHECKING:
    from pytest_cricket.core.run import Threshold


def _judge(facts: Facts, threshold: Threshold) -> Finding:
    if facts.headline is None and (facts.measure != "scores" or not facts.comparisons):
        return uncompared(facts.run)
    cost = next((each.cost for each in facts.comparisons.values() if each.cost), None)
    if cost is None or cost.after is None:
        return unmeasured(
            "a call to a model gave neither its price nor its tokens, or no such call was seen. "
            "A stream must ask for its tokens, as with stream_options.include_usage"
        )
    if not cost.before:
        return Finding("inconclusive", "not judged: the cost of the baseline is unknown")
    increase, limit = ratio(cost.after / cost.before - 1, 1), exactly(threshold.limit)
    before, after = (f"${each:.3g}" if cost.unit == "dollars" else f"{each:,.0f}" for each in (cost.before, cost.after))
    unit = " tokens" if cost.unit == "tokens" else ""
    detail = f"{points(float(increase), digits_to_tell(increase, limit))}% ({before} to {after}{unit} a case)"
    # What is not known of the other cases cannot be supposed, so only the whole run can fail.
    if facts.run.narrowed:
        return Finding("inconclusive", detail, float(increase))
    return Finding(met(increase <= limit), detail, float(increase))


MAX_COST_INCREASE = GateKind(
    "max-cost-increase",
    "how much dearer a case may be than in the baseline; in tokens where there is no price",
    "Cost up by at most {limit}",
    _judge,
    option="max-cost-increase",
    unit=INCREASE,
    measure="cost",
    scopable=False,
    needs_baseline=True,
    needs_answers=True,
)
