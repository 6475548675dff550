"""Whether a page holds what a reply claims. This compares words and figures; it does not infer."""

from collections.abc import Sequence

from pytest_cricket.core.question import Question
from pytest_cricket.judges.citations import without_citations
from pytest_cricket.judges.grading import grade
from pytest_cricket.judges.rules.claims import Prose
from pytest_cricket.judges.rules.prose import stated
from pytest_cricket.judges.rules.tokens import FILLERS, Token, rounds_to, tokenize, wordset

_FRAMING = wordset("according based page source context document provided given says states answer yes no")


def supports(question: Question, reply: str, page: str) -> bool | None:
    """None where the reply claims nothing."""
    on_page = tokenize(page)
    answer = without_citations(reply, keep=" ".join(question.answers))
    if question.kind != "text":
        given = grade(question, reply).given
        claims = {given} if given is not None else stated(question, answer)
        if not claims or not claims <= set(question.answers):
            return False
        return _holds(on_page, tokenize(" ".join(claims)))
    prose = Prose(answer, question.question)
    said = [token for token in prose.tokens if token.text not in FILLERS | _FRAMING]
    new = [token for token in said if token.text not in prose.asked]
    return _holds(on_page, new or said) if said else None


def _holds(page: Sequence[Token], claim: Sequence[Token]) -> bool:
    page_words = {token.text for token in page}
    numbers = {token.number for token in claim if token.number is not None}
    if numbers:
        page_numbers = {token.number for token in page if token.number is not None}
        return all(number in page_numbers or any(rounds_to(number, n) for n in page_numbers) for number in numbers)
    return 2 * sum(token.text in page_words for token in claim) >= len(claim)
