"""The value of a measure in a trial, and its mean over many. A measure is `accuracy` or the name of a score."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from pytest_cricket.core.records.result import OUTCOME_SCORES, RETRIEVAL_SCORES, Call, Result
from pytest_cricket.core.statistics import Interval, rate_interval

#: The roles of the calls that produce the answer, as opposed to the judge's.
_ANSWERING_ROLES = ("model", "app")


class Rate(NamedTuple):
    total: float
    n: int
    interval: Interval

    @property
    def mean(self) -> float:
        return self.total / self.n


def rate(trials: Sequence[Result], value: Callable[[Result], float]) -> Rate:
    observations = [(trial.cluster, value(trial)) for trial in trials]
    return Rate(
        math.fsum([each for _, each in observations]), len(trials), rate_interval(observations, count_questions(trials))
    )


def count_questions(trials: Iterable[Result]) -> int:
    return len({(trial.bank, trial.id) for trial in trials})


def score_names(trials: Sequence[Result]) -> list[str]:
    """The scores that were measured on any of these trials, the built-in ones first."""
    names = {name for trial in trials for name, value in trial.scores.items() if value is not None}
    if any(trial.rank is not None for trial in trials):
        names.update(("recall", "mrr"))
    if any(trial.unanswerable for trial in trials):
        names.update(OUTCOME_SCORES[trial.unanswerable] for trial in trials if trial.graded)
    built_in = [name for name in (*OUTCOME_SCORES, *RETRIEVAL_SCORES) if name in names]
    return [*built_in, *sorted(names.difference(built_in))]


def value_of(trial: Result, measure: str) -> float | None:
    """From 0 to 1, or None where the measure does not apply. It is 0 if an error prevented measuring it."""
    if measure == "accuracy":
        return trial.correct if trial.graded else None
    if measure in OUTCOME_SCORES:
        return trial.correct if trial.graded and measure == OUTCOME_SCORES[trial.unanswerable] else None
    if measure not in RETRIEVAL_SCORES:
        return trial.scores.get(measure, 0.0 if trial.errored else None)
    if not trial.rank:
        return None if trial.rank is None and trial.source is None else 0.0
    # These two come from the rank, because reports of the first release have no `scores`.
    if measure == "recall":
        return 1.0
    return 1 / trial.rank if measure == "mrr" else trial.scores.get(measure)


def lost_to_error(trial: Result, measure: str) -> bool:
    """Whether the trial ended in an error before this measure was taken."""
    if not trial.errored:
        return False
    return trial.rank is None if measure in RETRIEVAL_SCORES else measure not in trial.scores


def usable(trials: Iterable[Result], measure: str) -> list[Result]:
    return [trial for trial in trials if not lost_to_error(trial, measure)]


def applicable(trials: Iterable[Result], measure: str) -> list[Result]:
    return [trial for trial in trials if value_of(trial, measure) is not None]


def verifiable(trial: Result) -> bool:
    """The answer is correct and cites its source, and at least half of the cited pages are relevant."""
    cited = trial.citations
    return bool(trial.correct and cited and cited.canonical and (cited.precision is None or cited.precision >= 0.5))


def seconds(trial: Result) -> float | None:
    """How long the answer took, without the judge's time."""
    if trial.seconds is not None:
        return trial.seconds
    times = [call.seconds for call in trial.calls if call.role in _ANSWERING_ROLES and call.seconds is not None]
    return sum(times) if times else None


def p95(values: Iterable[float | None]) -> float | None:
    known = sorted(value for value in values if value is not None)
    return known[math.ceil(len(known) * 95 / 100) - 1] if known else None


def answering_calls(trials: Iterable[Result]) -> list[Call]:
    return [call for trial in trials for call in trial.calls if call.role in _ANSWERING_ROLES]


def cost(calls: Iterable[Call]) -> float | None:
    """Unknown if any model's call has no price. An app's calls to other services are taken to be free."""
    prices = [call.cost for call in calls if not _is_to_a_service(call)]
    return math.fsum(price or 0.0 for price in prices) if prices and None not in prices else None


def tokens(calls: Sequence[Call], *fields: str) -> int | None:
    """The sum of these token counts. It is unknown if any model's call did not give its tokens."""
    counted = [call for call in calls if (call.input_tokens, call.output_tokens) != (None, None)]
    if not counted or any(call.unmetered for call in calls):
        return None
    return sum(getattr(call, field) or 0 for call in counted for field in fields)


def _is_to_a_service(call: Call) -> bool:
    return call.role == "app" and not call.unmetered and (call.cost, call.input_tokens) == (None, None)
