import pytest

from pytest_cricket.core.errors import CaseError, RunStopped
from pytest_cricket.core.records.messages import Verdict
from pytest_cricket.core.records.result import Outcome
from pytest_cricket.core.steps import Step
from pytest_cricket.judges.panel import Panel
from pytest_cricket.judges.rules.judge import RulesJudge
from pytest_cricket.judges.sentences.model import ModelJudge
from tests.support.judging import DUEL, Scripted

SAYS = {
    "c": Verdict(Outcome.CORRECT, "Same."),
    "p": Verdict(Outcome.CORRECT, "Some.", partial=True),
    "w": Verdict(Outcome.WRONG, "Other."),
    "a": Verdict(Outcome.ABSTAINED, "None."),
    "e": CaseError("unreadable verdict", "the judge said ''"),
    "s": RunStopped("the budget is spent"),
}


class Member(RulesJudge):
    def __init__(self, says):
        self.says = says

    def prepare(self, question, reply):
        return Step(self.vote)

    def vote(self):
        if isinstance(self.says, Exception):
            raise self.says
        return self.says


def vote(letters):
    return Panel({f"j{n}": Member(SAYS[letter]) for n, letter in enumerate(letters)})(DUEL, "The reply.")


@pytest.mark.parametrize(
    ("letters", "outcome"),
    [
        *[("ccw", "correct"), ("cww", "wrong"), ("aac", "abstained")],
        *[("cw", "wrong"), ("ca", "abstained"), ("wa", "wrong"), ("cwa", "wrong"), ("ccww", "wrong")],
        *[("cce", "correct"), ("wwe", "wrong"), ("we", "wrong")],
    ],
)
def test_correct_needs_more_than_half_of_all_members(letters, outcome):
    assert vote(letters).outcome == outcome


@pytest.mark.parametrize("letters", ["ce", "cwe", "cee", "ee"])
def test_a_missing_vote_that_could_matter_is_an_error(letters):
    with pytest.raises(CaseError, match="unreadable verdict: the panel is undecided without j"):
        vote(letters)


def test_every_vote_and_reason_is_kept():
    verdict = vote("cpe")
    assert verdict.votes == {"j0": "correct", "j1": "correct", "j2": "error"}
    assert verdict.reason == "j0 (correct): Same. j1 (correct): Some. j2 (error): unreadable verdict."
    assert not verdict.partial
    assert vote("ppc").partial


def test_a_stopped_run_is_not_outvoted():
    with pytest.raises(RunStopped):
        vote("ccs")


def test_the_identity_follows_the_members_and_not_their_order():
    rules, one, other = RulesJudge(), ModelJudge(Scripted("", "1")), ModelJudge(Scripted("", "2"))
    assert Panel({"r": rules, "m": one}).identity == Panel({"m": one, "r": rules}).identity
    assert Panel({"r": rules, "m": one}).identity.hash != Panel({"r": rules, "m": other}).identity.hash
