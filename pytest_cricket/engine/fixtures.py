"""The functions that a project's own fixtures give, and how each is called."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from functools import partial
from typing import Any, TypeVar

from msgspec import Struct

from pytest_cricket.core.errors import UsageError
from pytest_cricket.core.records.messages import Passage, Verdict
from pytest_cricket.core.records.question import Question
from pytest_cricket.core.records.result import RESERVED_SCORES
from pytest_cricket.core.scores.scorer import Measured, ScorerInput, read_score
from pytest_cricket.core.steps import Step
from pytest_cricket.core.text import suggestion
from pytest_cricket.engine.resources import Resources
from pytest_cricket.models.replies import to_passages, to_verdict

T = TypeVar("T")
MODEL_FIXTURE, RETRIEVER_FIXTURE = "cricket_model", "cricket_retriever"
JUDGE_FIXTURE, SCORERS_FIXTURE = "cricket_judge", "cricket_scorers"
OVERRIDABLE = (MODEL_FIXTURE, RETRIEVER_FIXTURE, JUDGE_FIXTURE, SCORERS_FIXTURE)
Function = Callable[..., Any]


class Fixtures(Struct, frozen=True):
    model: Function | None = None
    retriever: Function | None = None
    judge: Function | None = None
    scorers: Mapping[str, Function] = {}


def checked_fixtures(values: Mapping[str, Any], resources: Resources) -> Fixtures:
    """`values` are by the fixture's name."""
    for name, value in values.items():
        if name != SCORERS_FIXTURE and not callable(value):
            raise UsageError(f"The {name} fixture must return a function, not {type(value).__name__}.")
    scorers = values.get(SCORERS_FIXTURE, {})
    if not isinstance(scorers, Mapping) or not all(isinstance(k, str) and callable(v) for k, v in scorers.items()):
        raise UsageError(f"The {SCORERS_FIXTURE} fixture must return a dict from each score's name to its function.")
    for name in scorers.keys() & RESERVED_SCORES:
        raise UsageError(f"The {SCORERS_FIXTURE} fixture gives {name!r}, which is a built-in score. Rename it.")
    if SCORERS_FIXTURE in values:
        check_wanted_scores({*RESERVED_SCORES, *scorers}, resources.settings.wanted_scores)
    return Fixtures(values.get(MODEL_FIXTURE), values.get(RETRIEVER_FIXTURE), values.get(JUDGE_FIXTURE), scorers)


def check_wanted_scores(known: set[str], wanted: Sequence[str]) -> None:
    for name in (name for name in wanted if name not in known):
        hint = suggestion(name, {*known, *RESERVED_SCORES}) or f" It has: {', '.join(sorted(known)) or 'none'}."
        raise UsageError(f"This run cannot measure a score named {name!r}.{hint}")


def retrieve(retriever: Function, question: Question, resources: Resources) -> Step[tuple[Passage, ...]]:
    """A retriever gets `inputs` and `history` if it has parameters of those names."""
    offered = {"inputs": dict(question.inputs), "history": list(question.history)}
    try:
        wanted = offered.keys() & inspect.signature(retriever).parameters
    except ValueError:  # Some built-in functions have no signature.
        wanted = set()
    work = partial(retriever, question.question, **{name: deepcopy(offered[name]) for name in wanted})
    return _call("retriever", work, to_passages, resources)


def own_verdict(judge: Function, resources: Resources, question: Question, reply: str) -> Step[Verdict]:
    return _call("judge", partial(judge, question, reply), to_verdict, resources)


class OwnScorer(Struct, frozen=True):
    name: str
    function: Function
    resources: Resources

    def names(self, question: Question, *, retrieves: bool) -> Sequence[str]:
        return (self.name,)

    def prepare(self, evidence: ScorerInput) -> Step[Measured]:
        if evidence.reply is None:
            return Step(Measured)
        work = partial(self.function, evidence.question, evidence.reply, list(evidence.passages))
        return _call("scorer", work, lambda value: Measured({self.name: read_score(self.name, value)}), self.resources)


def _call(role: str, work: Callable[[], Any], read: Callable[[Any], T], resources: Resources) -> Step[T]:
    call_limits, timeout = resources.fixture_limits(role), resources.settings.timeout
    return Step(partial(resources.user_code.call, role, call_limits, timeout, work, read), cost_unknown=True)
