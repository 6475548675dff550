"""The verdicts that code can give."""

from pytest_cricket.core.exchange import Verdict
from pytest_cricket.core.question import Question
from pytest_cricket.judges.rules.judge import VERSION, read

__all__ = ["VERSION", "code_verdict", "exact_verdict"]


def code_verdict(question: Question, reply: str) -> Verdict | None:
    """The verdict if code is sure of it, and None if it depends on what a sentence means."""
    verdict, doubtful = read(question, reply)
    return None if doubtful else verdict


def exact_verdict(question: Question, reply: str) -> Verdict | None:
    """The verdict if it takes no reading at all, so that even a language model has nothing to add."""
    return code_verdict(question, reply) if reply.strip() in question.answers else None
