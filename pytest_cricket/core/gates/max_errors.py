"""A limit on the cases that end in an error."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pytest_cricket.core.gates.kind import (
    Facts,
    Finding,
    GateKind,
    met,
    within,
)
from pytest_cricket.core.gates.units import COUNT
from pytest_cricket.core.groups import errors, trials_of
from pytest_cricket.core.text import plural

if TYPE_CHECKING:
    from pytest_cricket.core.run import Threshold


def _judge(facts: Facts, threshold: Threshold) -> Finding:
    """The limit is on the whole run. Each model and mode that added to too many fails."""
    own = errors(facts.trials)
    total = len(errors(trials_of(result for result in facts.run.results if within(threshold, result))))
    detail = plural(len(own), "error") + (f", of {total:,} in the run" if total != len(own) else "")
    return Finding(met(not own or total <= threshold.limit), detail, float(len(own)), against=own)


MAX_ERRORS = GateKind(
    "max-errors",
    "the most cases that may end in an error",
    "Errors at most {limit}",
    _judge,
    option="max-errors",
    unit=COUNT,
    measure="errors",
    default=0,
    scopable=False,
    whole_run=True,
)
