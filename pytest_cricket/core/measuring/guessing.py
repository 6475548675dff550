"""The accuracy that guessing would get on a bank, without reading its questions."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence

from pytest_cricket.core.records.question import Question


def guess_rate(questions: Iterable[Question]) -> float:
    """The accuracy of always giving the commonest answer of a type, or a random option where that does better."""
    by_type = guesses_by_type(questions).values()
    return sum(right for right, _ in by_type) / (sum(asked for _, asked in by_type) or 1)


def guesses_by_type(questions: Iterable[Question]) -> dict[str | None, tuple[float, int]]:
    """How many questions of each type a guess gets right, and how many there are."""
    by_type = defaultdict(list)
    for question in questions:
        by_type[question.type].append(question)
    return {name: (_best_guess_score(of_type), len(of_type)) for name, of_type in by_type.items()}


def _best_guess_score(questions: Sequence[Question]) -> float:
    uses = Counter(guess for question in questions for guess in _right_guesses(question))
    by_chance = sum(len(q.answers) / len(q.options) for q in questions if q.kind == "choice" and q.options)
    return max([by_chance, *uses.values()])


def _right_guesses(question: Question) -> set[Hashable]:
    if question.unanswerable:
        return {None}
    # A sentence is right if its core facts are, however it is worded.
    if core := tuple(fact.value for fact in question.facts if fact.core):
        return {core}
    return {answer.casefold() for answer in question.answers}
