"""What a kind of gate is, what it is shown and what it finds."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from pytest_cricket.core.gates.units import RATE, Unit
from pytest_cricket.core.groups import trials_of
from pytest_cricket.core.measures import applicable, rate, value_of
from pytest_cricket.core.rates import digits_to_tell, exactly, percent, span
from pytest_cricket.core.result import Measure, Planned, Ref, Result, measure_of, repeats
from pytest_cricket.core.statistics import Interval

# Every start of pytest imports the kinds for their options, and the report's classes are slow to build.
if TYPE_CHECKING:
    from pytest_cricket.core.run import Comparison, Run, Status, Threshold


class Finding(NamedTuple):
    status: Status
    detail: str
    observed: float | None = None
    interval: Interval | None = None
    #: The cases that count against the gate.
    against: Iterable[Planned] = ()


class Move(NamedTuple):
    """How far a paired case went from the baseline, and of a break, how sure it is."""

    result: Result
    size: float
    standing: str = "unconfirmed"
    #: The baseline had it right in every trial.
    steady: bool = True


class Facts:
    """One model and mode, within a gate's scope. A gate takes them to be the whole of a finished run."""

    def __init__(
        self,
        run: Run,
        results: Sequence[Result],
        raw: Sequence[Result],
        comparisons: Mapping[str, Comparison],
        supposed: Collection[Ref] = (),
    ) -> None:
        self.run = run
        self.results = results
        #: The same model's cases with no context.
        self.raw = raw
        #: By measure.
        self.comparisons = comparisons
        self._supposed = supposed

    @cached_property
    def trials(self) -> list[Result]:
        return trials_of(self.results)

    @cached_property
    def measure(self) -> Measure:
        return measure_of(self.results)

    @property
    def headline(self) -> Comparison | None:
        """The comparison of answers or, where no reply is graded, of recall."""
        return self.comparisons.get("accuracy" if self.measure == "accuracy" else "recall")

    def moves(self, of: Comparison) -> list[Move]:
        """Every paired case. They are read from the comparison, so that a saved run can be judged again."""
        changes = {
            (each.bank, each.id): (sign * each.size, each.standing, each.steady)
            for sign, side in ((-1, of.broke), (1, of.fixed))
            for each in side
        }
        unpaired = {*of.added, *of.reworded, *of.baseline_errors, *of.not_in_baseline, *of.inapplicable}
        moves = []
        for result in self.results:
            ref = result.ref
            if ref in self._supposed:
                stake = next((of.at_stake[name] for name in names_of(result) if name in of.at_stake), 0)
                moves += [Move(result, stake)] if stake or applicable([result], of.measure) else []
            elif ref in changes:
                moves.append(Move(result, *changes[ref]))
            elif not (unpaired and unpaired.intersection(names_of(result))) and applicable(repeats(result), of.measure):
                moves.append(Move(result, 0))
        return moves

    def unexplained(self, of: Comparison) -> list[Result]:
        """Misses that may be breaks for all we know: the baseline had the question, but has no verdict on it."""
        unknown = {*of.baseline_errors, *of.not_in_baseline}
        return [
            result
            for result in (self.results if unknown else ())
            if not unknown.isdisjoint(names_of(result)) and not any(value_of(t, of.measure) for t in repeats(result))
        ]


class Outlook(NamedTuple):
    """One model and mode within a gate's scope, before any call."""

    cases: Sequence[Planned]
    #: The scores that any of them can get. None if the project has scorers of its own.
    scores: Collection[str] | None
    #: The same model's cases in every mode.
    of_model: Sequence[Planned]


class Implied(NamedTuple):
    """A threshold that nobody had to ask for."""

    limit: float
    score: str | None = None


class GateKind(NamedTuple):
    """Options, settings, command flags and titles are all derived from this."""

    name: str
    help: str
    #: What it asks for in plain words, with `{limit}` and `{score}`.
    demand: str
    #: None if it has nothing to say of these facts.
    judge: Callable[[Facts, Threshold], Finding | None]
    #: The name of its option and setting. None if it is `implied`.
    option: str | None
    unit: Unit = RATE
    #: What it looks at: `accuracy`, `recall`, `score`, `cost`, `latency` or `errors`.
    measure: str = "accuracy"
    #: With this, it applies without being asked for.
    default: float | None = None
    #: The thresholds of this kind that a run's other thresholds or its questions call for.
    implied: Callable[[Run], Iterable[Implied]] = lambda run: ()
    #: Why no outcome could decide it, to follow the name of the model and mode.
    problem: Callable[[Outlook, Threshold], str | None] = lambda outlook, threshold: None
    #: It is set for each score by name.
    per_score: bool = False
    #: It can cover one tier or type, or the unanswerable questions.
    scopable: bool = True
    needs_baseline: bool = False
    needs_answers: bool = False
    #: It counts what has happened in every mode, so it is judged on any part of a run.
    whole_run: bool = False
    #: Its title gives its limit.
    shows_limit: bool = True
    named_first: bool = False

    @property
    def needs_grades(self) -> bool:
        """It is a rate of outcomes, so it covers only the questions that are graded."""
        return self.needs_answers and self.measure == "accuracy"


def names_of(case: Planned) -> tuple[str, str]:
    """What a comparison may call a question: its id, or with several banks, its bank too."""
    return f"{case.bank}:{case.id}", case.id


def within(threshold: Threshold, case: Planned) -> bool:
    return (
        threshold.tier in (None, case.tier)
        and threshold.type in (None, case.type)
        and threshold.unanswerable in (None, case.unanswerable)
    )


def met(passed: bool) -> Status:
    return "passed" if passed else "failed"


def unmeasured(reason: str) -> Finding:
    """A figure that could not be measured has not met its limit."""
    return Finding("failed", f"not measured: {reason}")


def unanswered(run: Run) -> Finding:
    return Finding("inconclusive" if run.answers_set_aside else "failed", "not judged: no model answered")


def uncompared(run: Run) -> Finding:
    if not run.comparisons:
        return unmeasured("nothing could be paired with a baseline")
    return Finding("inconclusive", "not judged: the baseline has no answers to pair with this model and mode")


def owed_to_errors(finding: Finding, how: str, errors: Iterable[Result]) -> Finding:
    return finding._replace(status="failed", detail=f"{finding.detail}, but {how}", against=errors)


def ratio(total: float, n: int) -> Fraction:
    """A mean without the rounding error of its sum, so that ten scores of 0.7 meet a floor of 0.7."""
    return Fraction(total / n).limit_denominator(10**7) if total % 1 else Fraction(int(total), n)


def limit_rate(
    trials: Sequence[Result], value: Callable[[Result], float], limit: float, *, ceiling: bool = False
) -> Finding:
    """Hold the mean of a value to a floor, or to a ceiling."""
    found, bound = rate(trials, value), exactly(limit)
    mean, counted = ratio(found.total, found.n), all(value(trial) in (0, 1) for trial in trials)
    count = f"{found.total:,.0f} of {found.n:,}" if counted else f"mean of {found.n:,}"
    detail = f"{percent(found.mean, digits_to_tell(mean, bound))} ({count}; 95% interval {span(found.interval)})"
    against = (trial for trial in trials if (value(trial) > limit if ceiling else value(trial) < limit))
    return Finding(met(mean <= bound if ceiling else mean >= bound), detail, found.mean, found.interval, against)
