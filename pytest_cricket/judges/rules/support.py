"""Whether a page holds what a reply claims. This compares words and figures; it does not infer."""

from pytest_cricket.core.records.question import Question
from pytest_cricket.judges.grading import given_in_json
from pytest_cricket.judges.literals.claims import read_page
from pytest_cricket.judges.reading.markup import readable
from pytest_cricket.judges.reading.prose import Prose
from pytest_cricket.judges.reading.quantities import read_quantities
from pytest_cricket.judges.reading.tokens import FILLERS, wordset
from pytest_cricket.judges.rules.judge import examine

_FRAMING = FILLERS | wordset(
    "according based page source context document provided given says states answer yes no figure number value"
)


def supports(question: Question, reply: str, page: str) -> bool | None:
    """None where the reply claims nothing."""
    claim = Prose(given_in_json(reply, question.kind) or readable(question, reply), question.question)
    said = set(claim.words) - _FRAMING
    if question.kind in ("choice", "number") or question.facts:
        # A page on the question's subject has the wrong candidates too, so holding one is not support for it.
        return examine(question, claim.text).correct and _holds_answer(question, page)
    if not said:
        return None
    figures = [figure for figure in read_quantities(claim) if claim.asserts_number(figure.start)]
    about = {word for word in (said | claim.asked) - _FRAMING if word.isalpha()}
    new = said - claim.asked or said
    if figures:
        return all(read_page(page).has(figure, about) for figure in figures if not figure.operand)
    return 2 * len(new & read_page(page).words) >= len(new)


def _holds_answer(question: Question, text: str) -> bool:
    page = read_page(text)
    if question.kind == "choice":
        return any(2 * len(page.words & (said := set(Prose(answer).words))) >= len(said) for answer in question.answers)
    values = [fact.value for fact in question.facts if fact.core and not isinstance(fact.value, str)]
    figures = [figure for value in values or question.answers for figure in read_quantities(Prose(str(value)))]
    context = read_page(question.context) if question.context else None
    if context and not (figures and all(map(context.has, figures))):
        # The answer has to be worked out, and the bank's context is what it is worked out from.
        lines = {line for line in text.splitlines() if any(map(str.isdigit, line))}
        drawn_on = 2 * len(lines & set((question.context or "").splitlines())) > len(lines)
        return drawn_on or (bool(figures) and all(map(page.has, figures)))
    return all(map(page.has, figures))
