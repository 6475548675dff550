"""The paired test against the baseline: of accuracy, of recall and of the other scores."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

from pytest_cricket.core.gates.kind import (
    Facts,
    Finding,
    GateKind,
    Implied,
    Move,
    ratio,
    uncompared,
)
from pytest_cricket.core.gates.units import POINTS
from pytest_cricket.core.rates import as_typed, percent, span
from pytest_cricket.core.result import OUTCOME_SCORES, RETRIEVAL_SCORES
from pytest_cricket.core.statistics import FEWEST_CLUSTERS, SIGNIFICANCE, change_interval, drop_p_value
from pytest_cricket.core.text import plural

if TYPE_CHECKING:
    from pytest_cricket.core.run import Comparison, Run, Status, Threshold


#: The drop that a pass must rule out, unless the user sets another.
TOLERANCE = 0.05
#: With repeats on both sides the test uses up its whole level, and would leave none for the other gates.
_REPEATED_SIGNIFICANCE = 0.008
#: Shared by all the scores of a run, with the drop that fails one where there are too few clusters for the test.
_SCORE_SIGNIFICANCE, _SCORE_COLLAPSE = 0.001, 0.2
#: A fall that is likelier than this by chance does not hint at a drop.
_UNREMARKABLE = 0.1


def _of_accuracy(facts: Facts, threshold: Threshold) -> Finding | None:
    if facts.measure == "recall":
        return None
    if facts.measure == "scores":
        tested = facts.comparisons.keys() & {"recall", *_watched(facts.run)}
        return None if tested else Finding("inconclusive", "not judged: no score can be compared with the baseline's")
    return _test(facts, facts.headline, threshold.limit) if facts.headline else uncompared(facts.run)


def _of_recall(facts: Facts, threshold: Threshold) -> Finding | None:
    if "recall" in facts.comparisons:
        return _test(facts, facts.comparisons["recall"], threshold.limit)
    if facts.measure == "recall":
        return uncompared(facts.run)
    if (facts.results[0].model, facts.results[0].context) in facts.run.lost_recall:
        return Finding("inconclusive", "not judged: the baseline measured recall, and this run has none to compare")
    return None


def _of_score(facts: Facts, threshold: Threshold) -> Finding | None:
    """It speaks only of a proven drop, since a noisy score in a small bank would otherwise never be decided."""
    comparison = facts.comparisons.get(threshold.score or "")
    if comparison is None or not (moves := facts.moves(comparison)):
        return None
    if facts.measure == "scores" and facts.headline is None:  # No other gate compares this run with its baseline.
        return _test(facts, comparison, threshold.limit)
    significance = _SCORE_SIGNIFICANCE / len(_watched(facts.run))
    finding = _proven(comparison, moves, significance, max(threshold.limit, _SCORE_COLLAPSE))
    return finding if finding.status == "failed" and -(finding.observed or 0) > threshold.limit else None


def _test(facts: Facts, comparison: Comparison, tolerance: float) -> Finding:
    """Fails on a drop that chance does not explain. Passes if nothing broke, or a drop of `tolerance` is ruled out."""
    if not (moves := facts.moves(comparison)):
        return uncompared(facts.run)
    repeated = any(move.size % 1 for move in moves)
    # Below 5 points, the interval alone would raise a false alarm in up to one run in forty.
    finding = _proven(
        comparison, moves, _REPEATED_SIGNIFICANCE if repeated else SIGNIFICANCE, max(tolerance, TOLERANCE)
    )
    if finding.status == "failed" or finding.interval is None:
        return finding
    margin = f"a {as_typed(tolerance)}-point drop"
    ruled_out = comparison.clusters >= FEWEST_CLUSTERS and finding.interval[0] > -tolerance
    status: Status = "inconclusive"
    if _only_noise(moves) and not facts.unexplained(comparison):
        status, verdict = "passed", "no question broke" + (f", and {margin} is ruled out" if ruled_out else "")
    elif ruled_out:
        status, verdict = "passed", f"{margin} is ruled out"
    elif comparison.clusters < FEWEST_CLUSTERS:
        verdict = (
            f"too few clusters to detect any drop short of a collapse: the questions come from "
            f"{plural(comparison.clusters, 'source')} and the test needs {FEWEST_CLUSTERS}"
        )
    elif comparison.detectable is None:
        verdict = f"too few clusters to detect any drop: the baseline got fewer than {FEWEST_CLUSTERS} sources right"
    else:
        verdict = (
            f"no drop is proven, but {margin} is not ruled out: "
            f"this bank can detect a drop of about {max(1, round(comparison.detectable * 100))} points"
        )
    return finding._replace(status=status, detail=f"{verdict}; {finding.detail}")


def _only_noise(moves: Sequence[Move]) -> bool:
    """Flaky questions miss now and then. That is no break, unless it looks like the start of a thin drop."""
    fell = [move for move in moves if move.size < 0]
    if any(move.standing != "flaky" for move in fell):
        return False
    if math.fsum(move.size for move in moves) >= 0:
        return True
    # Each question counts alone here, or a bank of three sources could never hint at anything.
    chance = drop_p_value([(str(place), move.size) for place, move in enumerate(moves)])
    return chance > _UNREMARKABLE and sum(move.steady for move in fell) <= 1


def _proven(comparison: Comparison, moves: Sequence[Move], significance: float, collapse: float) -> Finding:
    """Failed if the test finds a drop, or the whole interval lies below `collapse`. Otherwise only the figures."""
    changes = [(move.result.cluster, move.size) for move in moves]
    chance, interval = drop_p_value(changes), change_interval(changes)
    fell = [move for move in moves if move.size < 0]
    flaky, fixed = sum(move.standing == "flaky" for move in fell), sum(move.size > 0 for move in moves)
    counts = f"{len(fell) - flaky:,} broke, " + (f"{flaky:,} flaky missed, " if flaky else "") + f"{fixed:,} fixed"
    if comparison.measure not in ("accuracy", "recall"):
        counts = f"{len(fell):,} fell, {fixed:,} rose"
    detail = f"{percent(comparison.before)} to {percent(comparison.after)}, {counts}"
    observed = float(ratio(math.fsum(move.size for move in moves), len(moves)))
    finding = Finding("inconclusive", detail, observed, interval, [move.result for move in fell])
    if chance <= significance:
        proof = "p < 0.0001" if chance < 0.0001 else f"p = {chance:.4f}"
    elif interval[1] < -collapse:
        proof = f"95% interval {span(interval, signed=True)} points"
    else:
        return finding
    return finding._replace(status="failed", detail=f"a real drop ({proof}); {detail}")


def _watched(run: Run) -> list[str]:
    """The scores whose drop can fail a run.

    Those of retrieval need a floor, since asking for more passages lowers precision and harms nothing. After a change
    of judge, only scores that no judge gives are alike on both sides.
    """
    floors = {each.score for each in run.thresholds}
    same_judge = run.baseline is not None and run.baseline.judge == run.provenance.judge
    names = dict.fromkeys(each.measure for each in run.score_comparisons)
    return [
        name for name in names if (name in floors if name in RETRIEVAL_SCORES else same_judge or name in OUTCOME_SCORES)
    ]


def _at_tolerance(run: Run, scores: Sequence[str | None]) -> list[Implied]:
    return [Implied(each.limit, score) for each in run.thresholds if each.name == REGRESSION.name for score in scores]


REGRESSION = GateKind(
    "regression",
    "the drop that a pass of the regression gate must rule out",
    "No real drop in accuracy",
    _of_accuracy,
    option="tolerance",
    unit=POINTS,
    default=TOLERANCE,
    scopable=False,
    needs_baseline=True,
    shows_limit=False,
)
RECALL_REGRESSION = REGRESSION._replace(
    name="recall-regression",
    demand="No real drop in recall",
    judge=_of_recall,
    option=None,
    measure="recall",
    default=None,
    implied=lambda run: _at_tolerance(run, [None]),
)
SCORE_REGRESSION = RECALL_REGRESSION._replace(
    name="score-regression",
    demand="No real drop in {score}",
    judge=_of_score,
    measure="score",
    implied=lambda run: _at_tolerance(run, _watched(run)),
)
