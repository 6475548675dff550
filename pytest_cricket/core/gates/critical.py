"""Questions marked `critical` must be right every time."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pytest_cricket.core.gates.kind import (
    Facts,
    Finding,
    GateKind,
    Implied,
)
from pytest_cricket.core.result import repeats
from pytest_cricket.core.text import one_line

if TYPE_CHECKING:
    from pytest_cricket.core.run import Run, Threshold


def _judge(facts: Facts, threshold: Threshold) -> Finding | None:
    if not (critical := [result for result in facts.results if result.critical]):
        return None
    missed = [result for result in critical if not all(trial.succeeded for trial in repeats(result))]
    if not missed:
        return Finding("passed", f"{len(critical):,} of {len(critical):,} correct", 0.0)
    named = ", ".join(one_line(result.id, 60) for result in missed[:3]) + (" and more" if missed[3:] else "")
    return Finding(
        "failed", f"{len(missed):,} of {len(critical):,} missed: {named}", float(len(missed)), against=missed
    )


def _implied(run: Run) -> list[Implied]:
    return [Implied(0.0)] * any(case.critical for case in (*run.results, *run.unasked, *run.removed))


CRITICAL = GateKind(
    "critical",
    "every critical question must be right",
    "Every critical question right",
    _judge,
    option=None,
    implied=_implied,
    shows_limit=False,
    named_first=True,
)
