"""A limit on how many questions broke outright. Fixes do not offset them."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pytest_cricket.core.gates.kind import (
    Facts,
    Finding,
    GateKind,
    met,
    uncompared,
    unmeasured,
)
from pytest_cricket.core.gates.units import COUNT
from pytest_cricket.core.text import plural

if TYPE_CHECKING:
    from pytest_cricket.core.run import Threshold


def _judge(facts: Facts, threshold: Threshold) -> Finding:
    comparison, baseline = facts.headline, facts.run.baseline
    if comparison is None or baseline is None:
        return uncompared(facts.run)
    moves = facts.moves(comparison)
    if facts.measure == "accuracy" and (recall := facts.comparisons.get("recall")):
        # A question with no expected answer breaks by losing its source.
        moves += [move for move in facts.moves(recall) if not move.result.graded]
    if not moves:
        return unmeasured("none of these questions is in the baseline")
    fell = [move for move in moves if move.size < 0]
    broken = [move.result for move in fell if move.standing != "flaky"]
    confirmed, flaky = sum(move.standing == "confirmed" for move in fell), len(fell) - len(broken)
    detail = f"{plural(len(broken), 'question')} broke" if broken else "no question broke"
    if broken and baseline.repeats == 1:
        detail += ", by a plain count: record the baseline with --cricket-repeats=5 to tell a break from a flaky answer"
    elif broken:
        counts = {"confirmed": confirmed, "could not be asked again": len(broken) - confirmed}
        detail += f" ({', '.join(f'{count:,} {what}' for what, count in counts.items() if count)})"
        detail += ", though two trials in the baseline are weak evidence: record five" * (baseline.repeats == 2)
    if flaky:
        detail += f"; {plural(flaky, 'flaky one')} missed"
    unknown = facts.unexplained(comparison)
    if len(broken) <= threshold.limit < len(broken) + len(unknown):
        detail += f", but {len(unknown):,} more missed on which the baseline has no verdict"
        return Finding("inconclusive", detail, float(len(broken)), against=[*broken, *unknown])
    return Finding(met(len(broken) <= threshold.limit), detail, float(len(broken)), against=broken)


MAX_BROKEN = GateKind(
    "max-broken",
    "the most questions that were right in the baseline and may be confirmed broken",
    "At most {limit} broken",
    _judge,
    option="max-broken",
    unit=COUNT,
    needs_baseline=True,
)
