"""A plain limit on the observed drop from the baseline."""

from __future__ import annotations

import math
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
from pytest_cricket.core.gates.units import POINTS
from pytest_cricket.core.rates import digits_to_tell, exactly, points, span
from pytest_cricket.core.statistics import change_interval

if TYPE_CHECKING:
    from pytest_cricket.core.run import Threshold


def _judge(facts: Facts, threshold: Threshold) -> Finding:
    """Here `observed` is the drop, so a gain is negative."""
    if facts.headline is None:
        return uncompared(facts.run)
    if not (moves := facts.moves(facts.headline)):
        return unmeasured("none of these questions is in the baseline")
    lost, limit = -ratio(math.fsum(move.size for move in moves), len(moves)), exactly(threshold.limit)
    low, high = change_interval([(move.result.cluster, move.size) for move in moves])
    shown = points(float(-lost), digits_to_tell(lost, limit))
    detail = f"{shown} points (95% interval {span((low, high), signed=True)})"
    return Finding(met(lost <= limit), detail, float(lost), (-high, -low), (m.result for m in moves if m.size < 0))


MAX_DROP = GateKind(
    "max-drop",
    "the largest observed drop from the baseline",
    "A drop of at most {limit}",
    _judge,
    option="max-drop",
    unit=POINTS,
    needs_baseline=True,
)
