"""What defines a kind of gate: its unit, its input and its finding. The helpers that gates share are here too."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from functools import cached_property, partial
from typing import TYPE_CHECKING, NamedTuple

from pytest_cricket.core.measuring.groups import trials_of
from pytest_cricket.core.measuring.measures import applicable, rate, value_of
from pytest_cricket.core.percentages import digits_to_distinguish, exactly, format_limit, parse_rate, percent, span
from pytest_cricket.core.records.result import Measure, Planned, Ref, Result, measure_of, repeats
from pytest_cricket.core.statistics import Interval
from pytest_cricket.core.text import one_line

# Every start of pytest imports the gates for their options, and the classes of a run are slow to define.
if TYPE_CHECKING:
    from pytest_cricket.core.records.run import Comparison, Run, Status, Threshold


class Unit(NamedTuple):
    """How a gate's limit is read from an option and shown in a report."""

    metavar: str
    #: Raises ValueError, with what to write instead.
    parse: Callable[[object], float]
    show: Callable[[float], str]


def _count(value: object) -> int:
    # TOML can write a whole number as 5.0.
    text = str(value).strip().removesuffix(".0")
    if not text.isdecimal() or len(text) > 15:
        raise ValueError(f"{text!r} is not a count. Write it like 0 or 5.")
    return int(text)


def _seconds(value: object) -> float:
    return _non_negative(str(value).strip(), "s", "a time. Write it in seconds, like 2.5")


def _increase(value: object) -> float:
    """An increase of over 100% needs its percent sign, since a bare 2 might mean 2% or twice as much."""
    text = str(value).strip()
    if not text.endswith("%"):
        return parse_rate(text)
    return float(Decimal(repr(_non_negative(text, "%", "an increase. Write it like 0.2 or 20%"))) / 100)


def _non_negative(text: str, suffix: str, description: str) -> float:
    try:
        number = float(text.removesuffix(suffix))
    except ValueError:
        number = math.nan
    if not 0 <= number < math.inf:
        raise ValueError(f"{text!r} is not {description}.")
    return number


RATE = Unit("RATE", parse_rate, lambda limit: f"{format_limit(limit)}%")
POINTS = Unit("RATE", parse_rate, lambda limit: f"{format_limit(limit)} points")
SIGNED_POINTS = POINTS._replace(parse=partial(parse_rate, signed=True))
INCREASE = RATE._replace(parse=_increase)
COUNT = Unit("N", _count, lambda limit: f"{limit:.0f}")
SECONDS = Unit("SECONDS", _seconds, lambda limit: f"{limit:g} s")


class Finding(NamedTuple):
    status: Status
    detail: str
    observed: float | None = None
    interval: Interval | None = None
    #: The cases that count against the gate.
    against: Iterable[Planned] = ()


class CaseChange(NamedTuple):
    """How much one case changed since the baseline. For a break, `standing` says how certain it is."""

    result: Result
    size: float
    standing: str = "unconfirmed"
    #: The baseline had it right in every trial.
    steady: bool = True
    #: The comparison lists it under `broke`, which it may do with a size of 0.
    listed_as_broke: bool = False

    @property
    def fell(self) -> bool:
        return self.size < 0 or self.listed_as_broke


@dataclass
class GateInput:
    """The results of one model and mode within a gate's scope. A gate may treat them as a complete run."""

    run: Run
    results: Sequence[Result]
    #: The same model's cases with no context.
    raw: Sequence[Result]
    #: The comparisons with the baseline, by the name of what they measure.
    comparisons: Mapping[str, Comparison]
    #: The questions whose results stand for a best or a worst case, and are not real.
    assumed: Collection[Ref]

    @cached_property
    def trials(self) -> list[Result]:
        return trials_of(self.results)

    @cached_property
    def measure(self) -> Measure:
        return measure_of(self.results)

    @property
    def headline(self) -> Comparison | None:
        """The comparison of accuracy or, where no reply is graded, of recall."""
        return self.comparisons.get("accuracy" if self.measure == "accuracy" else "recall")

    def moves(self, of: Comparison) -> list[CaseChange]:
        """The change in each paired case. It is read from the comparison, so that a saved run can be judged again."""
        changes = {
            (each.bank, each.id): (sign * each.size, each.standing, each.steady, sign < 0)
            for sign, side in ((-1, of.broke), (1, of.fixed))
            for each in side
        }
        unpaired = {*of.added, *of.reworded, *of.baseline_errors, *of.not_in_baseline, *of.inapplicable}
        moves = []
        for result in self.results:
            ref = result.ref
            if ref in self.assumed:
                stake = next((of.at_stake[name] for name in names_of(result) if name in of.at_stake), 0)
                moves += [CaseChange(result, stake)] if stake or applicable([result], of.measure) else []
            elif ref in changes:
                moves.append(CaseChange(result, *changes[ref]))
            elif not (unpaired and unpaired.intersection(names_of(result))) and applicable(repeats(result), of.measure):
                moves.append(CaseChange(result, 0))
        return moves

    def possible_breaks(self, of: Comparison) -> list[Result]:
        """The misses that may be breaks, because the baseline has the question but no verdict on it."""
        unknown = {*of.baseline_errors, *of.not_in_baseline}
        return [
            result
            for result in (self.results if unknown else ())
            if not unknown.isdisjoint(names_of(result)) and not any(value_of(t, of.measure) for t in repeats(result))
        ]


class PlannedCases(NamedTuple):
    """What is known before any call of one model and mode within a gate's scope."""

    cases: Sequence[Planned]
    #: The scores that any of them can get. None if the project has scorers of its own.
    scores: Collection[str] | None
    #: The same model's cases in every mode.
    of_model: Sequence[Planned]


class ImpliedThreshold(NamedTuple):
    """A threshold that applies without an option of its own."""

    limit: float
    score: str | None = None


class GateKind(NamedTuple):
    """The definition of a gate. Its option, setting, command flag and title are all derived from this."""

    name: str
    help: str
    #: What it asks for in plain words, with `{limit}` and `{score}`.
    demand: str
    #: Returns None if the gate does not apply to these results.
    judge: Callable[[GateInput, Threshold], Finding | None]
    unit: Unit = RATE
    #: What it looks at: `accuracy`, `recall`, `score`, `cost`, `latency` or `errors`.
    measure: str = "accuracy"
    #: A gate with a default limit applies without being asked for.
    default: float | None = None
    #: For a gate with no option, the thresholds that follow from a run's questions or its other gates.
    implied: Callable[[Run], Iterable[ImpliedThreshold]] | None = None
    #: The name of its option, where that is not the gate's own name.
    option_name: str | None = None
    #: Explains why the gate could never be judged. The text follows the name of the model and mode.
    problem: Callable[[PlannedCases, Threshold], str | None] = lambda plan, threshold: None
    #: It is set for each score by name.
    per_score: bool = False
    #: It can cover one tier or type, or the unanswerable questions.
    scopable: bool = True
    needs_baseline: bool = False
    needs_answers: bool = False
    #: It covers every mode, and can be judged on a partial run.
    whole_run: bool = False
    #: Its title gives its limit.
    shows_limit: bool = True
    listed_first: bool = False

    @property
    def option(self) -> str | None:
        """The name of its option and setting."""
        return None if self.implied else self.option_name or self.name

    @property
    def needs_grades(self) -> bool:
        """It is a rate of outcomes, so it covers only the questions that are graded."""
        return self.needs_answers and self.measure == "accuracy"


def names_of(case: Planned) -> tuple[str, str]:
    """The names that a comparison may use for a question: `bank:id` with several banks, and otherwise its id."""
    return f"{case.bank}:{case.id}", case.id


def list_ids(ids: Iterable[str]) -> str:
    names = [one_line(each, 60) for each in ids]
    return ", ".join(names[:3]) + (" and more" if names[3:] else "")


def in_scope(threshold: Threshold, case: Planned) -> bool:
    return (
        threshold.tier in (None, case.tier)
        and threshold.type in (None, case.type)
        and threshold.unanswerable in (None, case.unanswerable)
    )


def status_of(passed: bool) -> Status:
    return "passed" if passed else "failed"


def not_measured(reason: str) -> Finding:
    """A figure that could not be measured has not met its limit."""
    return Finding("failed", f"not measured: {reason}")


def not_answered(run: Run) -> Finding:
    return Finding("inconclusive" if run.answers_set_aside else "failed", "not judged: no model answered")


def not_compared(run: Run) -> Finding:
    if not run.comparisons:
        return not_measured("no question is in both this run and the baseline")
    return Finding("inconclusive", "not judged: the baseline has no answers from this model and mode")


def failed_by_errors(finding: Finding, how: str, errors: Iterable[Result]) -> Finding:
    """Fail a gate that passed only because some cases were errors."""
    return finding._replace(status="failed", detail=f"{finding.detail}, but {how}", against=errors)


def exact_mean(total: float, n: int) -> Fraction:
    """A mean without the rounding error of its sum, so that ten scores of 0.7 meet a floor of 0.7."""
    return Fraction(total / n).limit_denominator(10**7) if total % 1 else Fraction(int(total), n)


def limit_rate(
    trials: Sequence[Result], value: Callable[[Result], float], limit: float, *, ceiling: bool = False
) -> Finding:
    """Check that the mean of a value is at least the limit or, with `ceiling`, at most."""
    found, bound = rate(trials, value), exactly(limit)
    mean, counted = exact_mean(found.total, found.n), all(value(trial) in (0, 1) for trial in trials)
    count = f"{found.total:,.0f} of {found.n:,}" if counted else f"mean of {found.n:,}"
    detail = f"{percent(found.mean, digits_to_distinguish(mean, bound))} ({count}; 95% interval {span(found.interval)})"
    against = (trial for trial in trials if (value(trial) > limit if ceiling else value(trial) < limit))
    return Finding(status_of(mean <= bound if ceiling else mean >= bound), detail, found.mean, found.interval, against)
