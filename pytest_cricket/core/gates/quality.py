"""Gates on the quality of this run alone: the rates of outcomes, the gain from grounding, and the scores."""

from __future__ import annotations

from fractions import Fraction
from typing import TYPE_CHECKING

from pytest_cricket.core.gates.kind import (
    SIGNED_POINTS,
    Finding,
    GateInput,
    GateKind,
    PlannedCases,
    failed_by_errors,
    limit_rate,
    not_answered,
    not_measured,
    status_of,
)
from pytest_cricket.core.measuring import groups
from pytest_cricket.core.measuring.measures import applicable, count_questions, score_names, value_of, verifiable
from pytest_cricket.core.percentages import digits_to_distinguish, exactly, percent, points, span
from pytest_cricket.core.records.result import ALWAYS_RIGHT, OUTCOME_SCORES, RAW, RETRIEVAL_SCORES
from pytest_cricket.core.statistics import change_interval
from pytest_cricket.core.text import plural, suggestion

if TYPE_CHECKING:
    from pytest_cricket.core.records.run import Threshold


def _accuracy(data: GateInput, threshold: Threshold) -> Finding:
    return limit_rate(data.trials, lambda trial: trial.correct, threshold.limit)


def _answer_rate(data: GateInput, threshold: Threshold) -> Finding:
    return limit_rate(groups.answerable(data.trials), groups.answered, threshold.limit)


def _hallucination(data: GateInput, threshold: Threshold) -> Finding:
    if not (answers := groups.claims(data.trials)):
        return not_measured("nothing was answered")
    finding = limit_rate(answers, lambda trial: not trial.correct, threshold.limit, ceiling=True)
    failed = groups.errors(data.trials)
    worst = Fraction(sum(not trial.correct for trial in answers) + len(failed), len(answers) + len(failed))
    if finding.status == "passed" and worst > exactly(threshold.limit):
        how = f"{plural(len(failed), 'error')} could make it {percent(float(worst))}"
        return failed_by_errors(finding, how, failed)
    return finding


def _verifiable(data: GateInput, threshold: Threshold) -> Finding:
    if not groups.has_checkable_citations(data.trials):
        return not_measured("no citation could be checked against a source")
    return limit_rate(groups.answerable(data.trials), verifiable, threshold.limit)


def _why_no_citations(plan: PlannedCases, threshold: Threshold) -> str | None:
    cites = plan.scores is None or any(name.startswith("citation") for name in plan.scores)
    if cites and any(case.source for case in plan.cases):
        return None
    return "has no citations to check. It needs --cricket-cite and questions with a `source`."


MIN_ACCURACY = GateKind(
    "min-accuracy", "the lowest share of correct answers", "Accuracy at least {limit}", _accuracy, needs_answers=True
)
MIN_ANSWER_RATE = GateKind(
    "min-answer-rate",
    "the lowest share of questions answered",
    "Answer rate at least {limit}",
    _answer_rate,
    needs_answers=True,
)
MAX_HALLUCINATION = GateKind(
    "max-hallucination",
    "the highest share of answers that are wrong",
    "Hallucination rate at most {limit}",
    _hallucination,
    needs_answers=True,
)
MIN_VERIFIABLE = GateKind(
    "min-verifiable",
    "the lowest share answered correctly with the source cited",
    "Verifiable answers at least {limit}",
    _verifiable,
    problem=_why_no_citations,
    needs_answers=True,
)


def _delta(data: GateInput, threshold: Threshold) -> Finding:
    pairs, limit = groups.paired_with_raw(data.trials, groups.raw_trials_by_key(data.raw)), exactly(threshold.limit)
    if not pairs:
        return not_measured("no question was asked both with and without context")
    changes = [(after.cluster, after.correct - before.correct) for after, before in pairs]
    gain = Fraction(sum(change for _, change in changes), len(pairs))
    interval = change_interval(changes, count_questions(after for after, _ in pairs))
    shown = points(float(gain), digits_to_distinguish(gain, limit))
    detail = f"{shown} points (95% interval {span(interval, signed=True)})"
    misses = (after for after, _ in pairs if not after.correct)
    finding = Finding(status_of(gain >= limit), detail, float(gain), interval, misses)
    failed = groups.errors(before for _, before in pairs)
    worst = gain - Fraction(len(failed), len(pairs))
    if finding.status == "passed" and worst < limit:
        how = f"{plural(len(failed), 'error')} in the raw mode could make it {points(float(worst))}"
        return failed_by_errors(finding, how, failed)
    return finding


def _why_no_delta(plan: PlannedCases, threshold: Threshold) -> str | None:
    raw = {case.ref for case in plan.of_model if case.context == RAW}
    if any(case.context != RAW and case.ref in raw for case in plan.cases):
        return None
    modes = ", ".join(dict.fromkeys(case.context for case in plan.of_model))
    model = plan.cases[0].model
    return f"needs the raw mode and one with context, and {model} has only {modes}. Add one with --cricket-context."


MIN_DELTA = GateKind(
    "min-delta",
    "the least that context must add to the accuracy without it",
    "Context adds at least {limit}",
    _delta,
    unit=SIGNED_POINTS,
    problem=_why_no_delta,
    needs_answers=True,
)


def _score(data: GateInput, threshold: Threshold) -> Finding:
    name = threshold.score or "recall"
    if name in score_names(data.trials):
        return limit_rate(applicable(data.trials, name), lambda trial: value_of(trial, name) or 0, threshold.limit)
    if name in RETRIEVAL_SCORES:
        return not_measured("no ids of retrieved sources came back")
    return not_answered(data.run) if data.measure == "recall" else not_measured(f"no case has a score for {name}")


def _why_no_score(plan: PlannedCases, threshold: Threshold) -> str | None:
    name = threshold.score or "recall"
    if name in OUTCOME_SCORES:
        if {True, name == "unanswerable"} <= {case.unanswerable for case in plan.cases}:
            return None
        return "does not have both kinds of question. Mark some `unanswerable: true`, or gate on min-accuracy."
    if plan.scores is None or name in plan.scores:
        return None
    if name in RETRIEVAL_SCORES:
        return (
            "retrieves nothing that can be checked. It needs a `source` on the questions, "
            "and a cricket_retriever fixture or an app that returns its sources."
        )
    if name == ALWAYS_RIGHT:
        return f"has no score {name!r} unless each question is asked several times. Add --cricket-repeats=5."
    known = f" Its scores are {', '.join(sorted(plan.scores))}." if plan.scores else ""
    return f"has no score {name!r}.{suggestion(name, [*plan.scores, *OUTCOME_SCORES]) or known}"


MIN_SCORE = GateKind(
    "min-score",
    "the lowest mean of a score, such as faithfulness=0.9",
    "Mean {score} at least {limit}",
    _score,
    measure="score",
    problem=_why_no_score,
    per_score=True,
)
MIN_RECALL = GateKind(
    "min-recall",
    "the lowest share of questions whose source is retrieved",
    "Recall at least {limit}",
    _score,
    measure="recall",
    problem=_why_no_score,
)
