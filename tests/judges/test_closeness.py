from dataclasses import replace

import pytest

from pytest_cricket.core.records.result import Closeness
from pytest_cricket.judges.closeness import closeness
from tests.support.judging import DUEL, PLAYERS, TOTAL, choice

SCORER = choice(
    "Who scored the most runs in",
    ("RG Sharma",),
    PLAYERS,
    meta={"teammates": ["V Kohli", "HH Pandya"], "runner_up": ["Liton Das"]},
)


@pytest.mark.parametrize(
    ("expected", "given", "off_by", "near"),
    [(150, "165", 15, True), (150, "134", -16, False), (3, "4", 1, True), (3, "5", 2, False), (-20, "-22", -2, True)],
)
def test_a_near_miss_is_within_a_tenth_or_within_one(expected, given, off_by, near):
    assert closeness(replace(TOTAL, answer=expected), given) == Closeness(off_by=off_by, near=near)


def test_a_wrong_name_may_be_a_teammate_or_the_runner_up():
    assert closeness(SCORER, "V Kohli") == Closeness(teammate=True, runner_up=False)
    assert closeness(SCORER, "Liton Das") == Closeness(teammate=False, runner_up=True)


def test_prose_is_read_for_its_answer():
    assert closeness(TOTAL, "Bangladesh made 140/8.\nSources: matches/7").off_by == -4
    assert closeness(SCORER, "Virat Kohli top-scored.").teammate


def test_what_cannot_be_told_is_null_and_not_false():
    assert closeness(replace(SCORER, meta={}), "V Kohli") is None
    assert closeness(replace(SCORER, meta={"runner_up": "V Kohli"}), "V Kohli") == Closeness(runner_up=True)
    assert closeness(TOTAL, "140 or 150") is None
    assert closeness(DUEL, "151") is None
