"""A floor on the mean of a score. Recall has a gate by its own name too."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pytest_cricket.core.gates.kind import (
    Facts,
    Finding,
    GateKind,
    Outlook,
    limit_rate,
    unanswered,
    unmeasured,
)
from pytest_cricket.core.measures import applicable, score_names, value_of
from pytest_cricket.core.result import OUTCOME_SCORES, RETRIEVAL_SCORES
from pytest_cricket.core.text import suggestion

if TYPE_CHECKING:
    from pytest_cricket.core.run import Threshold


def _judge(facts: Facts, threshold: Threshold) -> Finding:
    name = threshold.score or "recall"
    if name in score_names(facts.trials):
        return limit_rate(applicable(facts.trials, name), lambda trial: value_of(trial, name) or 0, threshold.limit)
    if name in RETRIEVAL_SCORES:
        return unmeasured("no ids of retrieved sources came back")
    return unanswered(facts.run) if facts.measure == "recall" else unmeasured(f"no case has a score for {name}")


def _problem(outlook: Outlook, threshold: Threshold) -> str | None:
    name = threshold.score or "recall"
    if name in OUTCOME_SCORES:
        if {True, name == "unanswerable"} <= {case.unanswerable for case in outlook.cases}:
            return None
        return "does not have both kinds of question. Mark some `unanswerable: true`, or gate on min-accuracy."
    if outlook.scores is None or name in outlook.scores:
        return None
    if name in RETRIEVAL_SCORES:
        return (
            "retrieves nothing that can be checked. It needs a `source` on the questions, "
            "and a cricket_retriever fixture or an app that returns its sources."
        )
    known = f" Its scores are {', '.join(sorted(outlook.scores))}." if outlook.scores else ""
    return f"has no score {name!r}.{suggestion(name, [*outlook.scores, *OUTCOME_SCORES]) or known}"


MIN_SCORE = GateKind(
    "min-score",
    "the lowest mean of a score, which it also turns on",
    "Mean {score} at least {limit}",
    _judge,
    option="min-score",
    measure="score",
    problem=_problem,
    per_score=True,
)
MIN_RECALL = GateKind(
    "min-recall",
    "the lowest share of questions whose source is retrieved",
    "Recall at least {limit}",
    _judge,
    option="min-recall",
    measure="recall",
    problem=_problem,
)
