import pytest

from pytest_cricket import Outcome


@pytest.mark.cricket(bank="banks/shop.csv")
def test_result(cricket_question, cricket_context, cricket_result):
    assert cricket_question.source.startswith("help/")
    assert cricket_context == cricket_result.context
    assert cricket_result.correct == (cricket_result.outcome == Outcome.CORRECT == "correct")
    if cricket_question.source == "help/returns":
        assert cricket_question.meta == {"history": "added in March", "tolerance": "strict"}
