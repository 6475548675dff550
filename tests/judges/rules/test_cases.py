"""Small replies, each of a kind that is easy to misread. They are model-written and model-labelled."""

import pytest

from pytest_cricket.core.records.question import Question
from pytest_cricket.judges.rules.judge import RulesJudge
from tests.judges.rules.own_replies import rows
from tests.support.judging import shipped_question

judge = RulesJudge()


def question_of(row):
    answer, options = row["answer"], tuple(row.get("options", ()))
    kind = "choice" if options else "number" if isinstance(answer, int) else "text"
    return Question(row["id"], row["question"], (answer,) if options else answer, kind, options)


@pytest.mark.parametrize("row", rows("replies.jsonl"), ids=lambda row: row["id"])
def test_a_reply_gets_its_right_outcome(row):
    verdict = judge(question_of(row), row["reply"])
    assert verdict.outcome == row["want"], verdict.reason


@pytest.mark.parametrize("row", rows("cricket-replies.jsonl"), ids=lambda row: row["id"])
def test_a_chat_reply_to_a_shipped_question_is_read(row):
    verdict = judge(shipped_question(row["bank"], row["id"]), row["reply"])
    assert verdict.outcome == ("correct" if row["right"] else "wrong"), verdict.reason
