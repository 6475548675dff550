"""A floor on what grounding adds to accuracy."""

from __future__ import annotations

from fractions import Fraction
from typing import TYPE_CHECKING

from pytest_cricket.core.gates.kind import (
    Facts,
    Finding,
    GateKind,
    Outlook,
    met,
    owed_to_errors,
    unmeasured,
)
from pytest_cricket.core.gates.units import SIGNED_POINTS
from pytest_cricket.core.groups import errors, raw_pass, with_raw
from pytest_cricket.core.measures import count_questions
from pytest_cricket.core.rates import digits_to_tell, exactly, points, span
from pytest_cricket.core.result import RAW
from pytest_cricket.core.statistics import change_interval
from pytest_cricket.core.text import plural

if TYPE_CHECKING:
    from pytest_cricket.core.run import Threshold


def _judge(facts: Facts, threshold: Threshold) -> Finding:
    pairs, limit = with_raw(facts.trials, raw_pass(facts.raw)), exactly(threshold.limit)
    if not pairs:
        return unmeasured("no question was asked both raw and grounded")
    changes = [(after.cluster, after.correct - before.correct) for after, before in pairs]
    gain = Fraction(sum(change for _, change in changes), len(pairs))
    interval = change_interval(changes, count_questions(after for after, _ in pairs))
    detail = f"{points(float(gain), digits_to_tell(gain, limit))} points (95% interval {span(interval, signed=True)})"
    finding = Finding(
        met(gain >= limit), detail, float(gain), interval, (each for each, _ in pairs if not each.correct)
    )
    failed = errors(before for _, before in pairs)
    worst = gain - Fraction(len(failed), len(pairs))
    if finding.status == "passed" and worst < limit:
        how = f"{plural(len(failed), 'error')} in the raw pass could make it {points(float(worst))}"
        return owed_to_errors(finding, how, failed)
    return finding


def _problem(outlook: Outlook, threshold: Threshold) -> str | None:
    raw = {case.ref for case in outlook.of_model if case.context == RAW}
    if any(case.context != RAW and case.ref in raw for case in outlook.cases):
        return None
    modes = ", ".join(dict.fromkeys(case.context for case in outlook.of_model))
    model = outlook.cases[0].model
    return f"needs a raw and a grounded pass, and {model} has only {modes}. Add one with --cricket-context."


MIN_DELTA = GateKind(
    "min-delta",
    "the least that grounding must add to raw accuracy",
    "Grounding adds at least {limit}",
    _judge,
    option="min-delta",
    unit=SIGNED_POINTS,
    problem=_problem,
    needs_answers=True,
)
