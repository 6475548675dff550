"""The figures of docs/judges.md, and the version that stands for these verdicts."""

import pytest

from benchmarks.judge_sets import REFUSAL, SETS, held_out
from pytest_cricket.core.text import digest
from pytest_cricket.judges.agreement.calibration import judge_all, measure
from pytest_cricket.judges.rules.judge import VERSION, RulesJudge
from tests.judges.rules.own_replies import chat_replies, support_replies

#: Add a line for each version, and never change one: baselines are regraded only when the version changes.
VERDICTS = {
    "rules-2": "29082ac4bb420e5f",
    "rules-3": "7752deebf29dde37",
    "rules-4": "392f03c850ecc305",
    "rules-5": "91b943bad2c2b135",
}


def judged(rows):
    return list(judge_all(RulesJudge(), list(rows), threads=1))


@pytest.fixture(scope="module")
def tuning():
    names = ("support-replies.jsonl", "report-replies.jsonl", "literal-replies.jsonl")
    written = [row for name in names for row in support_replies(name)]
    return judged([*chat_replies("chat-styles.json", each_type=1), *written])


def test_the_version_changes_with_the_verdicts(tuning):
    found = digest([(each.verdict.outcome, each.verdict.partial, each.verdict.unsure) for each in tuning])
    assert found == VERDICTS[VERSION], "Verdicts changed. Raise VERSION, and add its hash to VERDICTS."


def test_nearly_every_mistake_on_the_tuning_replies_is_marked_unsure(tuning):
    misjudged = [each.row.reply for each in tuning if not each.agrees and not each.verdict.unsure]
    assert len(misjudged) <= 11, misjudged


def test_agreement_on_chat_styles_that_they_were_not_tuned_on():
    assert measure(judged(chat_replies("chat-styles-held-out.json", each_type=2))).agreement.rate >= 0.96


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "floor", "false_accepts"), [("NQ301", 0.82, 0.06), ("EVOUNA", 0.95, 0.07), ("FinanceBench", 0.84, 0.08)]
)
def test_agreement_with_people(name, floor, false_accepts, reference_data):
    verdicts = judged(held_out(SETS[name](reference_data / "judge")))
    found = measure(verdicts)
    assert found.agreement.rate >= floor
    assert found.false_accepts.rate <= false_accepts
    refusals = [each.verdict.outcome == "abstained" for each in verdicts if each.row.change == REFUSAL]
    assert sum(refusals) >= 0.85 * len(refusals)
