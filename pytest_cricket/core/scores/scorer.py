"""The protocol that built-in scorers and users' own scorers follow."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, Protocol, SupportsFloat

from msgspec import Struct

from pytest_cricket.core.errors import CaseError
from pytest_cricket.core.records.messages import Passage, Reply
from pytest_cricket.core.records.question import Question
from pytest_cricket.core.records.result import Outcome
from pytest_cricket.core.steps import Step


class ScorerInput(Struct, frozen=True, kw_only=True):
    """What a scorer is given about one case."""

    question: Question
    #: None where no model answered: the run only retrieves, or the call failed.
    reply: Reply | None = None
    #: The reply's grade. None if there is no reply, or if only the bank's checks decide the outcome.
    outcome: Outcome | None = None
    #: What the answer was to be drawn from: the passages that the model was given, or else those that the app returned.
    passages: Sequence[Passage] = ()
    #: What the retriever or the app retrieved, best first. None where nothing reports on retrieval.
    retrieved: Sequence[Passage] | None = None
    #: The text, where it is known, of each page that the bank names as a source.
    pages: Mapping[str, str | None] = {}
    #: The case's context mode, which says what the model could have found for itself.
    mode: str = "raw"


class Measured(Struct, frozen=True):
    """What a scorer returns for one case."""

    #: By name: 0 to 1, or None for "does not apply".
    scores: Mapping[str, float | None] = {}
    #: By name: why it fell short, a line for each cause.
    notes: Mapping[str, tuple[str, ...]] = {}
    #: A rule that the reply broke. It makes the case wrong, with this as the reason.
    breach: str | None = None
    #: Fields of the result that hold the evidence, such as `rank`.
    fields: Mapping[str, Any] = {}


class Scorer(Protocol):
    """It is run on every case, even one whose model failed. A CaseError from it makes the case an error."""

    def names(self, question: Question, *, retrieves: bool) -> Sequence[str]:
        """The scores that it can give this question. `retrieves` says whether the case may report on retrieval."""

    def prepare(self, evidence: ScorerInput) -> Step[Measured]: ...


def read_score(name: str, value: object) -> float | None:
    """Check what a user's scorer returned: a number from 0 to 1, a bool, or None for "does not apply"."""
    if value is None:
        return None
    returned = f"a {type(value).__name__}"
    with suppress(TypeError, ValueError, OverflowError):
        # SupportsFloat also covers NumPy's bool and Decimal, which are not `numbers.Real`.
        if isinstance(value, SupportsFloat):
            score = float(value)
            # A cosine of two equal vectors can overshoot by a rounding error.
            if -1e-6 <= score <= 1 + 1e-6:
                return min(1.0, max(0.0, score))
            returned = str(score)
    raise CaseError(
        f"the scorer {name!r} returned no score",
        f'It returned {returned}. Return a number from 0 to 1, a bool, or None for "does not apply".',
    )
