"""The judge that needs no model: code decides what it can, and shared words give a guess at the rest."""

from pytest_cricket.core.records.messages import Verdict
from pytest_cricket.core.records.question import Question
from pytest_cricket.core.records.run import Identity
from pytest_cricket.core.steps import Step
from pytest_cricket.core.text import digest
from pytest_cricket.judges.base import BuiltInJudge
from pytest_cricket.judges.literals.verdicts import VERSION, examine
from pytest_cricket.judges.rules.overlap import guess_by_overlap


class RulesJudge(BuiltInJudge):
    identity = Identity(name="rules", hash=digest(VERSION))

    def prepare(self, question: Question, reply: str) -> Step[Verdict]:
        return Step(lambda: examine(question, reply, guess_by_overlap).verdict)
