from collections import Counter
from datetime import date, timedelta

import pytest

from pytest_cricket import Question
from pytest_cricket.engine.selection import sample, week_rotation

TIERS = ["T3"] * 4 + ["T4"] * 3 + ["T5"] * 2 + ["T6"]
BANK = [Question(f"q{n}", "?", 1, tier=TIERS[n % 10], type=f"{TIERS[n % 10]}_{n % 7 // 2}") for n in range(1000)]


@pytest.mark.parametrize("first", [0, 3, 2971])
@pytest.mark.parametrize(
    ("size", "sizes"), [(250, [250] * 4), (300, [300, 300, 200, 200]), (333, [333, 333, 167, 167]), (600, [600, 400])]
)
def test_consecutive_rotations_ask_each_question_once(first, size, sizes):
    drawn = [sample(BANK, size, first + step, 0) for step in range(len(sizes))]
    assert sorted(map(len, drawn), reverse=True) == sizes
    assert Counter(question.id for each in drawn for question in each) == Counter(question.id for question in BANK)


@pytest.mark.parametrize("size", [10, 70, 250, 300])
@pytest.mark.parametrize("field", ["tier", "type"])
def test_each_tier_and_type_gets_its_share(size, field):
    for rotation in range(4):
        drawn = Counter(getattr(question, field) for question in sample(BANK, size, rotation, 1))
        for name, count in Counter(getattr(question, field) for question in BANK).items():
            assert abs(drawn[name] - count * drawn.total() / len(BANK)) < 1.5


def test_the_seed_matters_and_the_order_of_rows_does_not():
    assert sample(BANK[::-1], 50, 2, 7)[::-1] == sample(BANK, 50, 2, 7) != sample(BANK, 50, 2, 8)


def test_a_sample_is_the_same_everywhere():
    """Users' cassettes and baselines depend on which questions are drawn."""
    assert [question.id for question in sample(BANK, 5, 0, 0)] == ["q276", "q311", "q434", "q473", "q898"]


@pytest.mark.parametrize("size", [1000, 5000])
def test_a_size_at_or_above_the_banks_gives_all_of_it(size):
    assert sample(BANK, size, 3, 0) == BANK


def test_the_week_advances_by_one_each_monday_through_a_53_week_year():
    for day in (date(2025, 12, 1) + timedelta(days) for days in range(450)):
        assert week_rotation(day) - week_rotation(day - timedelta(1)) == (day.weekday() == 0)
    assert week_rotation(date(1970, 1, 1)) == 0
