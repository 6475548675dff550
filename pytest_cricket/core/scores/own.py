"""Checking what a user's scorer returned."""

from numbers import Real

from pytest_cricket.core.errors import CaseError


def read_score(name: str, value: object) -> float | None:
    """A number from 0 to 1, a bool, or None for "does not apply". Anything else is the case's error."""
    if value is None:
        return None
    # NumPy's bool is no number, but it converts, as a Decimal does.
    if isinstance(value, Real) or (hasattr(value, "__float__") and getattr(value, "ndim", 0) == 0):
        score = float(value)
        # A cosine of two equal vectors can overshoot by a rounding error.
        if -1e-6 <= score <= 1 + 1e-6:
            return min(1.0, max(0.0, score))
        returned = str(score)
    else:
        returned = f"a {type(value).__name__}"
    raise CaseError(
        f"the scorer {name!r} returned no score",
        f'It returned {returned}. Return a number from 0 to 1, a bool, or None for "does not apply".',
    )
