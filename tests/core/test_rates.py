from fractions import Fraction

import pytest

from pytest_cricket.core.percentages import exactly, format_limit, parse_rate, percent, points


@pytest.mark.parametrize(
    ("typed", "rate"),
    [("0.8", 0.8), ("80%", 0.8), (" 80 % ", 0.8), (0.8, 0.8), (1, 1.0), ("0", 0.0), ("100%", 1.0), ("0.5%", 0.005)],
)
def test_rates_are_read_as_shares_or_percentages(typed, rate):
    assert parse_rate(typed) == rate


@pytest.mark.parametrize("typed", ["80", 80, 80.0])
def test_a_bare_percentage_is_refused_with_a_hint(typed):
    with pytest.raises(ValueError, match=r"Did you mean 80(\.0)?% or 0\.8\?"):
        parse_rate(typed)


@pytest.mark.parametrize(
    "typed", ["", "high", "nan", "sNaN", "inf", "0,8", True, None, [], "101%", "-0.1", "1e999999999"]
)
def test_anything_else_is_refused(typed):
    with pytest.raises(ValueError, match="rate"):
        parse_rate(typed)


def test_only_a_difference_may_be_negative():
    assert parse_rate("-5%", signed=True) == -0.05
    with pytest.raises(ValueError, match=r"-5% or -0\.05"):
        parse_rate("-5", signed=True)


def test_the_typed_decimal_survives_the_float():
    for tenths in range(1001):
        rate = parse_rate(f"{tenths / 10}%")
        assert exactly(rate) == Fraction(tenths, 1000)
        assert format_limit(rate) == f"{tenths / 10:g}"


def test_only_none_and_all_are_shown_as_0_and_100_percent():
    assert [percent(rate) for rate in (0, 1e-5, 0.99999, 1, None)] == ["0.0%", "0.1%", "99.9%", "100.0%", "n/a"]


def test_a_difference_has_a_sign_unless_it_is_zero():
    assert [points(change) for change in (0.123, -0.05, 0.0, -0.0)] == ["+12.3", "-5.0", "0.0", "0.0"]
