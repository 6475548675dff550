import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pytest_cricket.core.records.run import Earlier
from pytest_cricket.reports.passages import describe_moves, moves
from pytest_cricket.reports.word_diff import excerpt, mark_differences
from tests.support.runs import result


@pytest.mark.parametrize(
    ("before", "after", "went", "came"),
    [
        ("It costs $1,200.50 a year.", "It costs $1,200.75 a year.", ["1,200.50"], ["1,200.75"]),
        ("You can return it.", "You can not return it.", [], ["not"]),
        ("The same\nwords.", "The  same words. ", [], []),
        ("返金は三十日です", "返金は十四日です", ["三十"], ["十四"]),
        ("", "Yes", [], ["Yes"]),
    ],
)
def test_only_the_words_that_differ_are_marked(before, after, went, came):
    assert [parts[1::2] for parts in mark_differences(before, after)] == [went, came]


TEXTS = st.text(st.sampled_from("ab1., \n'é返"), max_size=40)


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(TEXTS, TEXTS)
def test_marking_loses_nothing(before, after):
    assert ["".join(parts) for parts in mark_differences(before, after)] == [before, after]


def test_one_change_in_a_long_reply_is_found_and_the_excerpt_starts_near_it():
    padding = "and so on " * 5000
    _, after = mark_differences(f"{padding}30 {padding}", f"{padding}14 {padding}")
    short = excerpt(after, 60)
    assert (short[0][:3], short[1], short[2][-3:]) == ("...", "14", "...")
    assert len("".join(short)) <= 60


@pytest.mark.parametrize(
    ("before", "after", "said"),
    [
        ("a1 b1", "a1 b1", "the same pages, in the same order"),
        ("a1 b1 c1", "b1 a1 d1", "went: c (was 3); came: d (at 3); moved: b (2 to 1), a (1 to 2)"),
        ("a1 a2", "a3 a2", "text changed: a"),
        ("a1 a2", "a2", "went: a (was 1); moved: a (2 to 1)"),
    ],
)
def test_passages_come_go_and_move(before, after, said):
    old, new = (
        {"retrieved": tuple(each[0] for each in side.split()), "passage_hashes": tuple(side.split())}
        for side in (before, after)
    )
    assert describe_moves(moves(Earlier(**old), result(**new))) == said
