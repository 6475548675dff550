"""Checking what a user's scorer returned."""

from contextlib import suppress
from typing import SupportsFloat

from pytest_cricket.core.errors import CaseError


def read_score(name: str, value: object) -> float | None:
    """A number from 0 to 1, a bool, or None for "does not apply". Anything else is the case's error."""
    if value is None:
        return None
    returned = f"a {type(value).__name__}"
    with suppress(TypeError, ValueError, OverflowError):
        # NumPy's bool is no number, but it converts, as a Decimal does.
        if isinstance(value, SupportsFloat):
            score = float(value)
            # A cosine of two equal vectors can overshoot by a rounding error.
            if -1e-6 <= score <= 1 + 1e-6:
                return min(1.0, max(0.0, score))
            returned = str(score)
    raise CaseError(
        f"the scorer {name!r} returned no score",
        f'It returned {returned}. Return a number from 0 to 1, a bool, or None for "does not apply".',
    )
