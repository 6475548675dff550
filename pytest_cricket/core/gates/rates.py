"""Limits on the share of cases with some outcome."""

from __future__ import annotations

from fractions import Fraction
from typing import TYPE_CHECKING

from pytest_cricket.core.gates.kind import (
    Facts,
    Finding,
    GateKind,
    Outlook,
    limit_rate,
    owed_to_errors,
    unmeasured,
)
from pytest_cricket.core.groups import answerable, answered, citable, claims, errors
from pytest_cricket.core.measures import verifiable
from pytest_cricket.core.rates import exactly, percent
from pytest_cricket.core.text import plural

if TYPE_CHECKING:
    from pytest_cricket.core.run import Threshold


def _accuracy(facts: Facts, threshold: Threshold) -> Finding:
    return limit_rate(facts.trials, lambda trial: trial.correct, threshold.limit)


def _answer_rate(facts: Facts, threshold: Threshold) -> Finding:
    return limit_rate(answerable(facts.trials), answered, threshold.limit)


def _hallucination(facts: Facts, threshold: Threshold) -> Finding:
    if not (answers := claims(facts.trials)):
        return unmeasured("nothing was answered")
    finding = limit_rate(answers, lambda trial: not trial.correct, threshold.limit, ceiling=True)
    failed = errors(facts.trials)
    worst = Fraction(sum(not trial.correct for trial in answers) + len(failed), len(answers) + len(failed))
    if finding.status == "passed" and worst > exactly(threshold.limit):
        return owed_to_errors(finding, f"{plural(len(failed), 'error')} could make it {percent(float(worst))}", failed)
    return finding


def _verifiable(facts: Facts, threshold: Threshold) -> Finding:
    if not citable(facts.trials):
        return unmeasured("no citation could be checked against a source")
    return limit_rate(answerable(facts.trials), verifiable, threshold.limit)


def _uncited(outlook: Outlook, threshold: Threshold) -> str | None:
    cites = outlook.scores is None or any(name.startswith("citation") for name in outlook.scores)
    if cites and any(case.source for case in outlook.cases):
        return None
    return "has no citations to check. It needs --cricket-cite and questions with a `source`."


MIN_ACCURACY = GateKind(
    "min-accuracy",
    "the lowest share of correct answers",
    "Accuracy at least {limit}",
    _accuracy,
    option="min-accuracy",
    needs_answers=True,
)
MIN_ANSWER_RATE = GateKind(
    "min-answer-rate",
    "the lowest share of questions answered",
    "Answer rate at least {limit}",
    _answer_rate,
    option="min-answer-rate",
    needs_answers=True,
)
MAX_HALLUCINATION = GateKind(
    "max-hallucination",
    "the highest share of answers that are wrong",
    "Hallucination rate at most {limit}",
    _hallucination,
    option="max-hallucination",
    needs_answers=True,
)
MIN_VERIFIABLE = GateKind(
    "min-verifiable",
    "the lowest share answered correctly with the source cited",
    "Verifiable answers at least {limit}",
    _verifiable,
    option="min-verifiable",
    problem=_uncited,
    needs_answers=True,
)
