"""What is measured on a case beside its outcome. Each scorer is a file here, or the user's own."""

from pytest_cricket.core.scores.checks import Checks
from pytest_cricket.core.scores.retrieval import Retrieval
from pytest_cricket.core.scores.scorer import Scorer

#: These scorers make no call, so they always run.
FREE: tuple[Scorer, ...] = (Retrieval(), Checks())
