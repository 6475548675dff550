from decimal import Decimal

import numpy
import pytest

from pytest_cricket.core.errors import CaseError
from pytest_cricket.core.scores.scorer import read_score


@pytest.mark.parametrize(
    ("value", "score"),
    [(True, 1), (0, 0), (None, None), (Decimal("0.5"), 0.5), (numpy.True_, 1), (numpy.float32(1.0000001), 1)],
)
def test_a_score_is_a_plain_float_or_none(value, score):
    assert repr(read_score("tone", value)) == repr(None if score is None else float(score))


@pytest.mark.parametrize(
    "value",
    [4, -0.1, 10**400, float("nan"), "0.5", numpy.str_("x"), [1], numpy.ones(2), 1j],
    ids=lambda v: type(v).__name__,
)
def test_anything_else_is_the_cases_error(value):
    with pytest.raises(CaseError, match="the scorer 'tone' returned no score"):
        read_score("tone", value)
