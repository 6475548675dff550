"""The run as it would be if the cases that it lacks had all gone badly, or all gone well."""

from collections.abc import Collection
from dataclasses import fields
from typing import Any

from pytest_cricket.core.result import Citations, Outcome, Planned, Result, fold, repeats


def at_worst(case: Planned, trials: int) -> Result:
    """As an error, which every gate already counts as the outcome that suits it least."""
    return fold(_supposed(case, trials, outcome=Outcome.ERROR).values())


def at_best(case: Planned, trials: int, scores: Collection[str], *, gated: bool) -> Result:
    """Right in every way, in each trial that it lacks. A raw pass that is there to be beaten does best by missing."""
    supposed = _supposed(
        case,
        trials,
        outcome=Outcome.CORRECT if gated else Outcome.WRONG,
        rank=1 if case.source else None,
        citations=Citations(canonical=True),
        scores=dict.fromkeys(scores, 1.0),
        seconds=0.0,
    )
    asked = {trial.trial: trial for trial in repeats(case)} if isinstance(case, Result) else {}
    return fold((supposed | asked).values())


def _supposed(case: Planned, trials: int, **found: Any) -> dict[int, Result]:
    known = {each.name: getattr(case, each.name) for each in fields(Planned)}
    return {number: Result(**known, **found, trial=number) for number in range(1, trials + 1)}
