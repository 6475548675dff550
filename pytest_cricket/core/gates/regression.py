"""Gates against the baseline: the paired test, the number of broken questions, and the observed drop."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

from pytest_cricket.core.gates.kind import (
    COUNT,
    POINTS,
    CaseChange,
    Finding,
    GateInput,
    GateKind,
    ImpliedThreshold,
    exact_mean,
    names_of,
    not_compared,
    not_measured,
    status_of,
)
from pytest_cricket.core.measuring.measures import lost_to_error
from pytest_cricket.core.percentages import digits_to_distinguish, exactly, format_limit, percent, points, span
from pytest_cricket.core.records.result import OUTCOME_SCORES, RETRIEVAL_SCORES
from pytest_cricket.core.statistics import MIN_CLUSTERS, SIGNIFICANCE, change_interval, drop_p_value
from pytest_cricket.core.text import plural

if TYPE_CHECKING:
    from pytest_cricket.core.records.run import Comparison, Run, Status, Threshold


#: The drop that a pass must rule out, unless the user sets another.
TOLERANCE = 0.05
#: With repeats on both sides, false alarms come close to the level, so it is lowered to leave room for other gates.
_REPEATED_SIGNIFICANCE = 0.008
#: This level is divided among the scores of a run.
_SCORE_SIGNIFICANCE = 0.001
#: A score also fails if its whole interval shows a larger drop than this, which needs fewer clusters than the test.
_SCORE_LARGE_DROP = 0.2
#: Flaky misses with a p-value this low may be a small, widespread drop, so they are not passed as noise.
_SUSPICIOUS_P_VALUE = 0.1


def _accuracy_regression(data: GateInput, threshold: Threshold) -> Finding | None:
    if data.measure == "recall":
        return None
    if data.measure == "scores":
        tested = data.comparisons.keys() & {"recall", *_gated_scores(data.run)}
        return None if tested else Finding("inconclusive", "not judged: no score can be compared with the baseline's")
    return _paired_test(data, data.headline, threshold.limit) if data.headline else not_compared(data.run)


def _recall_regression(data: GateInput, threshold: Threshold) -> Finding | None:
    if "recall" in data.comparisons:
        return _paired_test(data, data.comparisons["recall"], threshold.limit)
    if data.measure == "recall":
        return not_compared(data.run)
    if (data.results[0].model, data.results[0].context) in data.run.lost_recall:
        return Finding("inconclusive", "not judged: the baseline measured recall, and this run has none to compare")
    return None


def _score_regression(data: GateInput, threshold: Threshold) -> Finding | None:
    """Report only a proven drop, since a noisy score in a small bank would otherwise always be inconclusive."""
    comparison = data.comparisons.get(threshold.score or "")
    if comparison is None or not (moves := data.moves(comparison)):
        return None
    if data.measure == "scores" and data.headline is None:  # No other gate compares this run with its baseline.
        return _paired_test(data, comparison, threshold.limit)
    significance = _SCORE_SIGNIFICANCE / len(_gated_scores(data.run))
    finding = _test_for_drop(comparison, moves, significance, max(threshold.limit, _SCORE_LARGE_DROP))
    return finding if finding.status == "failed" and -(finding.observed or 0) > threshold.limit else None


def _paired_test(data: GateInput, comparison: Comparison, tolerance: float) -> Finding:
    """Fails on a drop that chance does not explain. Passes if nothing broke, or a drop of `tolerance` is ruled out."""
    if not (moves := data.moves(comparison)):
        return not_compared(data.run)
    repeated = any(move.size % 1 for move in moves)
    # Below 5 points, the interval alone would raise a false alarm in up to one run in forty.
    finding = _test_for_drop(
        comparison, moves, _REPEATED_SIGNIFICANCE if repeated else SIGNIFICANCE, max(tolerance, TOLERANCE)
    )
    if finding.status == "failed" or finding.interval is None:
        return finding
    margin = f"a {format_limit(tolerance)}-point drop"
    ruled_out = comparison.clusters >= MIN_CLUSTERS and finding.interval[0] > -tolerance
    status: Status = "inconclusive"
    if _only_flaky_misses(moves) and not data.possible_breaks(comparison):
        status, verdict = "passed", "no question broke" + (f", and {margin} is ruled out" if ruled_out else "")
    elif ruled_out:
        status, verdict = "passed", f"{margin} is ruled out"
    elif comparison.clusters < MIN_CLUSTERS:
        verdict = (
            f"too few sources to detect an overall drop: the questions come from "
            f"{plural(comparison.clusters, 'source')} and the test needs {MIN_CLUSTERS}"
        )
    elif comparison.detectable is None:
        verdict = f"too few sources to detect an overall drop: the baseline got under {MIN_CLUSTERS} of them right"
    else:
        smallest = plural(max(1, round(comparison.detectable * 100)), "point")
        verdict = f"{comparison.pairs:,} questions are too few to detect a small overall drop (under about {smallest})"
    return finding._replace(status=status, detail=f"{verdict}; {finding.detail}")


def _only_flaky_misses(moves: Sequence[CaseChange]) -> bool:
    """Whether every miss is of a flaky question, and the misses are too few to suggest a small, widespread drop."""
    fell = [move for move in moves if move.fell]
    if any(move.standing != "flaky" for move in fell):
        return False
    if math.fsum(move.size for move in moves) >= 0:
        return True
    # Clusters are ignored here, since a bank with only a few sources could otherwise never reach this p-value.
    chance = drop_p_value([(str(place), move.size) for place, move in enumerate(moves)])
    return chance > _SUSPICIOUS_P_VALUE and sum(move.steady for move in fell) <= 1


def _test_for_drop(
    comparison: Comparison, moves: Sequence[CaseChange], significance: float, large_drop: float
) -> Finding:
    """Fail if the drop is significant, or its whole interval exceeds `large_drop`. Otherwise return the figures."""
    changes = [(move.result.cluster, move.size) for move in moves]
    chance, interval = drop_p_value(changes), change_interval(changes)
    fell = [move for move in moves if move.fell]
    flaky, fixed = sum(move.standing == "flaky" for move in fell), sum(move.size > 0 for move in moves)
    counts = f"{len(fell) - flaky:,} broke, " + (f"{flaky:,} flaky missed, " if flaky else "") + f"{fixed:,} fixed"
    if comparison.measure not in ("accuracy", "recall"):
        counts = f"{len(fell):,} fell, {fixed:,} rose"
    detail = f"{percent(comparison.before)} to {percent(comparison.after)}, {counts}"
    observed = float(exact_mean(math.fsum(move.size for move in moves), len(moves)))
    finding = Finding("inconclusive", detail, observed, interval, [move.result for move in fell])
    if chance <= significance:
        proof = "p < 0.0001" if chance < 0.0001 else f"p = {chance:.4f}"
    elif interval[1] < -large_drop:
        proof = f"95% interval {span(interval, signed=True)} points"
    else:
        return finding
    only_errors = all(lost_to_error(move.result, comparison.measure) for move in fell)
    what = "errors count as a drop" if only_errors else "a real drop"
    return finding._replace(status="failed", detail=f"{what} ({proof}); {detail}")


def _gated_scores(run: Run) -> list[str]:
    """The scores whose drop can fail a run.

    A retrieval score counts only if it has a floor, since asking for more passages lowers precision and harms nothing.
    After a change of judge, only the scores that follow from regraded outcomes can be compared.
    """
    floors = {each.score for each in run.thresholds}
    same_judge = run.baseline is not None and run.baseline.judge == run.provenance.judge
    names = dict.fromkeys(each.measure for each in run.score_comparisons)
    return [
        name for name in names if (name in floors if name in RETRIEVAL_SCORES else same_judge or name in OUTCOME_SCORES)
    ]


def _thresholds_at_tolerance(run: Run, scores: Sequence[str | None]) -> list[ImpliedThreshold]:
    return [
        ImpliedThreshold(each.limit, score)
        for each in run.thresholds
        if each.name == REGRESSION.name
        for score in scores
    ]


REGRESSION = GateKind(
    "regression",
    "the overall drop in accuracy that the regression gate must rule out to pass. Default: 5%",
    "No real drop in accuracy",
    _accuracy_regression,
    option_name="tolerance",
    unit=POINTS,
    default=TOLERANCE,
    scopable=False,
    needs_baseline=True,
    shows_limit=False,
)
RECALL_REGRESSION = REGRESSION._replace(
    name="recall-regression",
    demand="No real drop in recall",
    judge=_recall_regression,
    measure="recall",
    default=None,
    implied=lambda run: _thresholds_at_tolerance(run, [None]),
)
SCORE_REGRESSION = RECALL_REGRESSION._replace(
    name="score-regression",
    demand="No real drop in {score}",
    judge=_score_regression,
    measure="score",
    implied=lambda run: _thresholds_at_tolerance(run, _gated_scores(run)),
)


def _broken(data: GateInput, threshold: Threshold) -> Finding:
    comparison, baseline = data.headline, data.run.baseline
    if comparison is None or baseline is None:
        return not_compared(data.run)
    moves = data.moves(comparison)
    guarded = _guarded(moves, comparison)
    if data.measure == "accuracy" and (recall := data.comparisons.get("recall")):
        # A question with no expected answer breaks by losing its source.
        ungraded = [move for move in data.moves(recall) if not move.result.graded]
        moves, guarded = moves + ungraded, guarded + _guarded(ungraded, recall)
    if not moves:
        return not_measured("none of these questions is in the baseline")
    fell = [move for move in moves if move.fell]
    broken = [move.result for move in fell if move.standing != "flaky"]
    confirmed, flaky = sum(move.standing == "confirmed" for move in fell), len(fell) - len(broken)
    detail = f"{plural(len(broken), 'question')} broke" if broken else "no question broke"
    if broken and all(result.errored for result in broken):
        detail = f"{plural(len(broken), 'question')} ended in an error, which counts as a break"
    elif broken and baseline.repeats == 1:
        detail += ", unconfirmed: make the baseline with --cricket-repeats=5 to tell a break from a flaky answer"
    elif broken:
        counts = {"confirmed": confirmed, "could not be asked again": len(broken) - confirmed}
        detail += f" ({', '.join(f'{count:,} {what}' for what, count in counts.items() if count)})"
        if baseline.repeats == 2:
            detail += ", though two trials in the baseline are weak evidence: record five"
    if flaky:
        detail += f"; {plural(flaky, 'flaky one')} missed"
    if comparison.unguarded is not None:
        detail += f"; it guards {guarded:,} of {len(data.results):,}"
    unknown = data.possible_breaks(comparison)
    if len(broken) <= threshold.limit < len(broken) + len(unknown):
        detail += f"; {len(unknown):,} more missed that the baseline did not ask, or got an error on"
        return Finding("inconclusive", detail, float(len(broken)), against=[*broken, *unknown])
    return Finding(status_of(len(broken) <= threshold.limit), detail, float(len(broken)), against=broken)


def _guarded(moves: Sequence[CaseChange], comparison: Comparison) -> int:
    unguarded = set(comparison.unguarded or ())
    return sum(unguarded.isdisjoint(names_of(move.result)) for move in moves)


MAX_BROKEN = GateKind(
    "max-broken",
    "how many questions that were correct in the baseline may break",
    "At most {limit} broken",
    _broken,
    unit=COUNT,
    needs_baseline=True,
)


def _drop(data: GateInput, threshold: Threshold) -> Finding:
    """Here `observed` is the drop, so a gain is negative."""
    if data.headline is None:
        return not_compared(data.run)
    if not (moves := data.moves(data.headline)):
        return not_measured("none of these questions is in the baseline")
    lost, limit = -exact_mean(math.fsum(move.size for move in moves), len(moves)), exactly(threshold.limit)
    low, high = change_interval([(move.result.cluster, move.size) for move in moves])
    shown = points(float(-lost), digits_to_distinguish(lost, limit))
    detail = f"{shown} points (95% interval {span((low, high), signed=True)})"
    return Finding(
        status_of(lost <= limit), detail, float(lost), (-high, -low), (m.result for m in moves if m.size < 0)
    )


MAX_DROP = GateKind(
    "max-drop",
    "how far accuracy may fall below the baseline's, chance or not",
    "A drop of at most {limit}",
    _drop,
    unit=POINTS,
    needs_baseline=True,
)
