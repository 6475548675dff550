"""The figures of docs/judges.md, and the version that stands for these verdicts."""

import pytest

from benchmarks.judge_sets import REFUSAL, SETS, held_out
from pytest_cricket.core.text import digest
from pytest_cricket.judges.calibration import judge_all, measure
from pytest_cricket.judges.rules.judge import VERSION, RulesJudge
from tests.judges.rules.own_replies import OWN_SETS, chat_replies, support_replies

#: Add a line for each version, and never change one: baselines are regraded only when the version changes.
VERDICTS = {"rules-2": "29082ac4bb420e5f"}


def judged(rows):
    return list(judge_all(RulesJudge(), list(rows), threads=1))


@pytest.fixture(scope="module")
def tuning():
    in_sentences = [row for name in ("support-replies.jsonl", "report-replies.jsonl") for row in support_replies(name)]
    return judged([*chat_replies("chat-styles.json", each_type=1), *in_sentences])


def test_the_version_changes_with_the_verdicts(tuning):
    found = digest([(each.verdict.outcome, each.verdict.partial) for each in tuning])
    assert found == VERDICTS[VERSION], "Verdicts changed. Raise VERSION, and add its hash to VERDICTS."


def test_the_replies_that_the_rules_were_tuned_on_are_nearly_all_read(tuning):
    misjudged = [each.row.reply for each in tuning if not each.agrees]
    assert len(misjudged) <= 10, misjudged


@pytest.mark.parametrize(("name", "floor"), [("Shipped banks in chat styles", 0.96), ("Support answers", 0.81)])
def test_agreement_on_replies_that_they_were_not_tuned_on(name, floor):
    assert measure(judged(OWN_SETS[name]())).agreement.rate >= floor


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "floor", "false_accepts"), [("NQ301", 0.819, 0.07), ("EVOUNA", 0.961, 0.06), ("FinanceBench", 0.85, 0.08)]
)
def test_agreement_with_people(name, floor, false_accepts, reference_data):
    verdicts = judged(held_out(SETS[name](reference_data / "judge")))
    found = measure(verdicts)
    assert found.agreement.rate >= floor
    assert found.false_accepts.rate <= false_accepts
    refusals = [each.verdict.outcome == "abstained" for each in verdicts if each.row.change == REFUSAL]
    assert sum(refusals) >= 0.85 * len(refusals)
