"""How well a judge agrees with labels."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from pytest_cricket.core.errors import CaseError
from pytest_cricket.core.records.messages import Judge, Reply, Verdict
from pytest_cricket.core.records.result import Outcome
from pytest_cricket.core.statistics import Interval, rate_interval
from pytest_cricket.core.steps import Step
from pytest_cricket.judges.agreement.labels import Labelled
from pytest_cricket.judges.outcome import prepare_grade

#: How many replies have each pair of label and verdict.
_Table = Counter[tuple[bool, bool]]


class Judged(NamedTuple):
    row: Labelled
    verdict: Verdict

    @property
    def failed(self) -> bool:
        return self.verdict.outcome is Outcome.ERROR

    @property
    def accepted(self) -> bool:
        return self.verdict.outcome is Outcome.CORRECT

    @property
    def agrees(self) -> bool:
        return not self.failed and self.accepted == self.row.correct


@dataclass(frozen=True, slots=True)
class Share:
    cases: int
    of: int
    rate: float | None
    interval: Interval | None


@dataclass(frozen=True, slots=True)
class Calibration:
    #: A share of all replies. A reply on which the judge failed counts as a disagreement.
    agreement: Share
    #: The other figures leave such replies out. Kappa is None when labels and verdicts are all the same.
    kappa: float | None
    kappa_interval: Interval | None
    #: A share of the replies labelled wrong.
    false_accepts: Share
    #: A share of the replies labelled correct.
    false_rejects: Share
    errors: int


def judge_all(judge: Judge, rows: Sequence[Labelled], threads: int) -> Iterator[Judged]:
    def one(row: Labelled) -> Judged:
        try:
            return Judged(row, _verdict(judge, row))
        except CaseError as error:
            return Judged(row, Verdict(Outcome.ERROR, str(error)))

    # The first reply is judged alone, so that a refused key or an unknown model costs one call.
    yield from map(one, rows[:1])
    pool = ThreadPoolExecutor(threads)
    try:
        yield from pool.map(one, rows[1:])
    finally:
        pool.shutdown(cancel_futures=True)


def _verdict(judge: Judge, row: Labelled) -> Verdict:
    if not row.question.unanswerable:
        return judge(row.question, row.reply)
    # Here a refusal is the correct reply, so the verdict is turned into an outcome just as in a run.
    step = prepare_grade(
        row.question, Reply(row.reply), in_prose=True, judge=lambda *asked: Step(partial(judge, *asked))
    )
    graded = step.run()
    return Verdict(graded["outcome"], graded["reason"])


def measure(judged: Sequence[Judged]) -> Calibration:
    """Replies to one question tend to be misjudged together, so every interval counts them as one cluster."""
    decided = [each for each in judged if not each.failed]
    tables: dict[str, _Table] = {}
    for each in decided:
        tables.setdefault(each.row.question.question, Counter())[each.row.correct, each.accepted] += 1
    whole = sum(tables.values(), _Table())
    return Calibration(
        agreement=share((each, each.agrees) for each in judged),
        kappa=_kappa(whole),
        kappa_interval=_jackknife(whole, list(tables.values())),
        false_accepts=share((each, each.accepted) for each in decided if not each.row.correct),
        false_rejects=share((each, not each.accepted) for each in decided if each.row.correct),
        errors=len(judged) - len(decided),
    )


def share(cases: Iterable[tuple[Judged, bool]]) -> Share:
    observations = [(each.row.question.question, int(counts)) for each, counts in cases]
    if not observations:
        return Share(0, 0, None, None)
    count = sum(value for _, value in observations)
    return Share(count, len(observations), count / len(observations), rate_interval(observations))


def _kappa(table: _Table) -> float | None:
    """Cohen's kappa."""
    both, neither = table[True, True], table[False, False]
    label_only, judge_only = table[True, False], table[False, True]
    denominator = (both + label_only) * (label_only + neither) + (both + judge_only) * (judge_only + neither)
    return 2 * (both * neither - label_only * judge_only) / denominator if denominator else None


def _jackknife(whole: _Table, clusters: Sequence[_Table]) -> Interval | None:
    """Kappa's 95% interval, from how far it moves as each question is left out. None with too little data."""
    kappa = _kappa(whole)
    others = [value for cluster in clusters if (value := _kappa(whole - cluster)) is not None]
    if kappa is None or len(others) < max(10, len(clusters)) or len(set(others)) == 1:
        return None
    mean = sum(others) / len(others)
    margin = 1.96 * math.sqrt((len(others) - 1) / len(others) * sum((value - mean) ** 2 for value in others))
    return max(-1.0, kappa - margin), min(1.0, kappa + margin)
