"""Whether a passage holds the figures and identifiers of a claim."""

from pytest_cricket.core.question import Question
from pytest_cricket.judges.rules.support import has_figures


def literals_supported(question: Question, claim: str, passage: str) -> bool:
    """Whether each figure and identifier of a claim is in the passage or the question."""
    return has_figures(question, claim, passage)
