"""The kinds of gate. To add one, define a GateKind in this package and list it below."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pytest_cricket.core.gates import critical, operational, quality, regression
from pytest_cricket.core.gates.kind import GateKind

if TYPE_CHECKING:
    from pytest_cricket.core.records.run import Gate, Threshold

KINDS: dict[str, GateKind] = {
    kind.name: kind
    for kind in (
        critical.CRITICAL,
        quality.MIN_ACCURACY,
        quality.MIN_DELTA,
        quality.MIN_ANSWER_RATE,
        quality.MAX_HALLUCINATION,
        quality.MIN_RECALL,
        quality.MIN_VERIFIABLE,
        quality.MIN_SCORE,
        operational.MAX_LATENCY,
        regression.MAX_BROKEN,
        regression.MAX_DROP,
        operational.MAX_COST_INCREASE,
        regression.REGRESSION,
        regression.RECALL_REGRESSION,
        regression.SCORE_REGRESSION,
        operational.MAX_ERRORS,
    )
}


def title(gate: Threshold | Gate) -> str:
    """The gate as it was asked for, without its model and mode: `min-accuracy 80% on tier T3`."""
    kind = KINDS[gate.name]
    limit = kind.unit.show(gate.limit) if kind.shows_limit else None
    return " ".join(filter(None, [gate.name, gate.score, limit])) + scope(gate)


def demand(gate: Threshold | Gate) -> str:
    """What the gate requires, in plain words: `Accuracy at least 80% on tier T3`."""
    kind = KINDS[gate.name]
    return kind.demand.format(limit=kind.unit.show(gate.limit), score=gate.score) + scope(gate)


def scope(gate: Threshold | Gate) -> str:
    """The words that follow a gate's name when it covers only some questions."""
    parts = [f"{label} {value}" for label, value in (("tier", gate.tier), ("type", gate.type)) if value is not None]
    if gate.unanswerable is not None:
        parts.append(f"{'unanswerable' if gate.unanswerable else 'answerable'} questions")
    return f" on {' and '.join(parts)}" if parts else ""
