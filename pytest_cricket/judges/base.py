"""The base class of the built-in judges."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Sequence
from typing import Any, TypeVar

from pytest_cricket.core.exchange import Verdict
from pytest_cricket.core.question import Question
from pytest_cricket.core.run import Identity
from pytest_cricket.core.steps import Payee, Step

T = TypeVar("T")


class BuiltInJudge(ABC):
    identity: Identity
    #: The models whose calls it is billed for.
    payees: Sequence[Payee] = ()

    @property
    def voters(self) -> Collection["BuiltInJudge"]:
        """The members of a panel, or else this judge alone."""
        return (self,)

    @abstractmethod
    def prepare(self, question: Question, reply: str) -> Step[Verdict]: ...

    def __call__(self, question: Question, reply: str) -> Verdict:
        return self.prepare(question, reply).run()


def combined(steps: Collection[Step[Any]], run: Callable[[], T]) -> Step[T]:
    """A step whose `run` runs these steps, and which therefore needs every call that they need."""
    return Step(run, tuple(need for step in steps for need in step.needs), any(step.opaque for step in steps))
