"""From results to the figures of each model and mode, and from a bank to the accuracy that guessing would get."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import fields
from statistics import median

from pytest_cricket.core.measuring import groups, measures
from pytest_cricket.core.measuring.groups import RawTrials, answerable, answered, graded, trials_of
from pytest_cricket.core.measuring.measures import rate
from pytest_cricket.core.records.question import Question
from pytest_cricket.core.records.result import OUTCOME_SCORES, RAW, Citations, Outcome, Result, calls_of, repeats
from pytest_cricket.core.records.run import (
    CitationScore,
    Mean,
    MissScore,
    RetrievalScore,
    Score,
    Steadiness,
    Summary,
    Usage,
)
from pytest_cricket.core.statistics import change_interval


def summarize(passes: groups.Groups) -> tuple[Summary, ...]:
    raw = {model: groups.raw_trials_by_key(results) for (model, mode), results in passes.items() if mode == RAW}
    return tuple(_summary(results, raw.get(model, {})) for (model, _), results in passes.items())


def usage(results: Sequence[Result]) -> Usage:
    """Calls and cost cover every trial, recheck and experiment. Latency covers only the planned trials."""
    calls = [call for result in results for call in calls_of(result)]
    live, trials = [call for call in calls if call.live], trials_of(results)
    latencies = [measures.seconds(trial) for trial in trials]
    return Usage(
        live=len(live),
        replayed=len(calls) - len(live),
        input_tokens=measures.tokens(calls, "input_tokens"),
        output_tokens=measures.tokens(calls, "output_tokens"),
        cached_tokens=measures.tokens(calls, "cached_tokens"),
        cost=measures.cost(calls),
        spent=measures.cost(live) if live else 0.0,
        latency_median=_median(latencies),
        latency_p95=measures.p95(latencies),
        first_piece_median=_median(trial.first_piece_seconds for trial in trials),
    )


def _summary(results: Sequence[Result], raw: RawTrials) -> Summary:
    trials = trials_of(results)
    overall = _outcome_rates(graded(trials), raw)
    scores = {name: _score_mean(trials, name) for name in measures.score_names(trials)}
    split = "unanswerable" in scores
    return Summary(
        **{field.name: getattr(overall, field.name) for field in fields(Score)},
        model=results[0].model,
        context=results[0].context,
        retrieval_only=results[0].retrieval_only,
        by_tier=_breakdown(trials, raw, lambda trial: trial.tier),
        by_type=_breakdown(trials, raw, lambda trial: trial.type),
        by_answerability=_breakdown(trials, raw, lambda trial: OUTCOME_SCORES[trial.unanswerable]) if split else {},
        usage=usage(results),
        misses=_misses(trials),
        retrieval=_retrieval(groups.recall_trials(trials), scores, raw) if "recall" in scores else None,
        citations=_citations(graded(trials)),
        versions=tuple(sorted({call.version for call in measures.answering_calls(trials) if call.version})),
        scores=scores,
        trials=_steadiness(graded(results)) if overall.n > len(graded(results)) else None,
        ungraded=len(trials) - overall.n,
    )


def _outcome_rates(trials: Sequence[Result], raw: RawTrials) -> Score:
    n, counts = len(trials), Counter(trial.outcome for trial in trials)
    accuracy = rate(trials, lambda trial: trial.correct) if n else None
    answers = rate(answerable(trials), answered) if n else None
    wrong = rate(claimed, lambda trial: not trial.correct) if (claimed := groups.claims(trials)) else None
    pairs = groups.paired_with_raw(trials, raw)
    changes = [(trial.cluster, trial.correct - before.correct) for trial, before in pairs]
    return Score(
        n=n,
        correct=counts[Outcome.CORRECT],
        wrong=counts[Outcome.WRONG],
        abstained=counts[Outcome.ABSTAINED],
        invalid=counts[Outcome.INVALID],
        errors=counts[Outcome.ERROR],
        accuracy=accuracy.mean if accuracy else None,
        accuracy_interval=accuracy.interval if accuracy else None,
        answer_rate=answers.mean if answers else None,
        answer_rate_interval=answers.interval if answers else None,
        accuracy_when_answered=(wrong.n - wrong.total) / wrong.n if wrong else None,
        hallucination_rate=wrong.mean if wrong else None,
        hallucination_interval=wrong.interval if wrong else None,
        wrong_per_100=100 * counts[Outcome.WRONG] / n if n else None,
        delta=_mean(change for _, change in changes),
        delta_interval=change_interval(changes, measures.count_questions(t for t, _ in pairs)) if pairs else None,
    )


def _breakdown(trials: Sequence[Result], raw: RawTrials, label: Callable[[Result], str | None]) -> dict[str, Score]:
    parts = defaultdict(list)
    for trial in graded(trials):
        if (name := label(trial)) is not None:
            parts[name].append(trial)
    return {name: _outcome_rates(parts[name], raw) for name in sorted(parts)}


def _score_mean(trials: Sequence[Result], name: str) -> Mean:
    scored = measures.applicable(trials, name)
    found = rate(scored, lambda trial: measures.value_of(trial, name) or 0)
    lost = sum(measures.lost_to_error(trial, name) for trial in scored)
    return Mean(n=found.n, mean=found.mean, interval=found.interval, errors=lost)


def _steadiness(results: Sequence[Result]) -> Steadiness:
    correct_by_question = {result.ref: [trial.correct for trial in repeats(result)] for result in results}
    return Steadiness(
        questions=len(correct_by_question),
        repeats=max(map(len, correct_by_question.values())),
        always_right=sum(map(all, correct_by_question.values())) / len(correct_by_question),
        ever_right=sum(map(any, correct_by_question.values())) / len(correct_by_question),
        flaky=tuple(ref for ref, right in correct_by_question.items() if any(right) and not all(right)),
    )


def _retrieval(trials: Sequence[Result], scores: dict[str, Mean], raw: RawTrials) -> RetrievalScore:
    misses = [trial for trial in trials if trial.missed]
    answers = [trial for trial in misses if trial.graded and not trial.errored]
    return RetrievalScore(
        n=len(trials),
        recall=scores["recall"].mean,
        recall_interval=scores["recall"].interval,
        mrr=scores["mrr"].mean,
        not_retrieved=sum(trial.rank == 0 for trial in misses),
        misread=sum(bool(trial.rank) and trial.evidence_retrieved is not False for trial in answers),
        wrong_chunk=sum(bool(trial.rank) and trial.evidence_retrieved is False for trial in answers),
        right_raw=sum(before.correct for _, before in groups.paired_with_raw(answers, raw)) if raw else None,
    )


def _citations(trials: Sequence[Result]) -> CitationScore | None:
    if not any(trial.citations for trial in trials):
        return None
    answers = [trial.citations or Citations() for trial in trials if answered(trial) and not trial.unanswerable]
    verified = rate(answerable(trials), measures.verifiable) if groups.has_checkable_citations(trials) else None
    return CitationScore(
        n=len(answers),
        cites=_mean(bool(answer.cited) for answer in answers),
        exists=_mean(answer.exists for answer in answers),
        canonical=_mean(answer.canonical for answer in answers),
        supports=_mean(answer.supports for answer in answers),
        trust=_mean(answer.trust for answer in answers),
        verifiable=verified.mean if verified else None,
        verifiable_interval=verified.interval if verified else None,
    )


def _misses(results: Sequence[Result]) -> MissScore:
    wrong = [result for result in results if result.outcome is Outcome.WRONG]
    numbers = [result.closeness for result in wrong if result.kind == "number" and result.closeness]
    names = [result.closeness for result in wrong if result.kind == "choice" and result.closeness]
    # A model can reply with a number of any length, and the report holds floats.
    distances = [min(abs(number.off_by), 10**300) for number in numbers if number.off_by is not None]
    return MissScore(
        wrong_numbers=sum(result.kind == "number" for result in wrong),
        median_off_by=_median(distances),
        near_share=_mean(number.near for number in numbers),
        wrong_names=sum(result.kind == "choice" for result in wrong),
        teammate_share=_mean(name.teammate for name in names),
        runner_up_share=_mean(name.runner_up for name in names),
        partial_share=_mean(result.partial for result in results if result.correct),
        split_votes=sum(len(set(result.votes.values())) > 1 for result in results if result.votes),
    )


def _mean(values: Iterable[float | None]) -> float | None:
    """The mean of the values that are not None."""
    known = [value for value in values if value is not None]
    return math.fsum(known) / len(known) if known else None


def _median(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return float(median(known)) if known else None


def guess_rate(questions: Iterable[Question]) -> float:
    """The accuracy of always giving the commonest answer of a type, or a random option where that does better."""
    by_type = guesses_by_type(questions).values()
    return sum(right for right, _ in by_type) / (sum(asked for _, asked in by_type) or 1)


def guesses_by_type(questions: Iterable[Question]) -> dict[str | None, tuple[float, int]]:
    """How many questions of each type a guess gets right, and how many there are."""
    by_type = defaultdict(list)
    for question in questions:
        by_type[question.type].append(question)
    return {name: (_best_guess_score(of_type), len(of_type)) for name, of_type in by_type.items()}


def _best_guess_score(questions: Sequence[Question]) -> float:
    uses = Counter(guess for question in questions for guess in _right_guesses(question))
    by_chance = sum(len(q.answers) / len(q.options) for q in questions if q.kind == "choice" and q.options)
    return max([by_chance, *uses.values()])


def _right_guesses(question: Question) -> set[Hashable]:
    if question.unanswerable:
        return {None}
    # A sentence is right if its core facts are, however it is worded.
    if core := tuple(fact.value for fact in question.facts if fact.core):
        return {core}
    return {answer.casefold() for answer in question.answers}
