"""The run as it would be if the cases that it lacks had all gone badly, or all gone well."""

from collections.abc import Collection
from dataclasses import fields
from typing import Any

from pytest_cricket.core.result import Citations, Outcome, Planned, Result, fold


def at_worst(case: Planned, repeats: int) -> Result:
    """As an error, which every gate already counts as the outcome that suits it least."""
    return _supposed(case, repeats, outcome=Outcome.ERROR)


def at_best(case: Planned, repeats: int, scores: Collection[str], *, gated: bool) -> Result:
    """Right in every way. A raw pass that is not gated is there to be beaten, so it does best by being wrong."""
    if not gated:
        return _supposed(case, repeats, outcome=Outcome.WRONG)
    return _supposed(
        case,
        repeats,
        outcome=Outcome.CORRECT,
        rank=1 if case.source else None,
        citations=Citations(canonical=True),
        scores=dict.fromkeys(scores, 1.0),
        seconds=0.0,
    )


def _supposed(case: Planned, repeats: int, **found: Any) -> Result:
    known = {each.name: getattr(case, each.name) for each in fields(Planned)}
    return fold(Result(**known, **found, trial=number + 1) for number in range(repeats))
