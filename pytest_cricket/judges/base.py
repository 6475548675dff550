"""The base class of the built-in judges."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any, TypeVar

from pytest_cricket.core.records.messages import Verdict
from pytest_cricket.core.records.question import Question
from pytest_cricket.core.records.run import Identity
from pytest_cricket.core.steps import BilledModel, Step

T = TypeVar("T")


class BuiltInJudge(ABC):
    identity: Identity
    #: The models whose calls it is billed for.
    billed_models: Sequence[BilledModel] = ()

    @property
    def voters(self) -> Collection["BuiltInJudge"]:
        """The members of a panel, or else this judge alone."""
        return (self,)

    def problems(self, questions: Iterable[Question]) -> list[str]:
        """Why it could not grade replies to these questions, as far as can be told before any call."""
        return []

    @abstractmethod
    def prepare(self, question: Question, reply: str) -> Step[Verdict]: ...

    def __call__(self, question: Question, reply: str) -> Verdict:
        return self.prepare(question, reply).run()


def combined(steps: Collection[Step[Any]], run: Callable[[], T]) -> Step[T]:
    """A step whose `run` runs these steps, and which therefore needs every call that they need."""
    return Step(run, tuple(need for step in steps for need in step.needs), any(step.cost_unknown for step in steps))
