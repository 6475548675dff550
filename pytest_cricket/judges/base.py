"""What every built-in judge is."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from pytest_cricket.core.exchange import Verdict
from pytest_cricket.core.question import Question
from pytest_cricket.core.run import Identity
from pytest_cricket.core.steps import Payee, Step


class BuiltInJudge(ABC):
    identity: Identity
    #: The models that it pays for.
    payees: Sequence[Payee] = ()

    @abstractmethod
    def prepare(self, question: Question, reply: str) -> Step[Verdict]: ...

    def __call__(self, question: Question, reply: str) -> Verdict:
        return self.prepare(question, reply).run()
