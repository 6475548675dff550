"""Whether a page holds what a reply claims. This compares words and figures; it does not infer."""

from collections import defaultdict
from functools import lru_cache

from pytest_cricket.core.question import Question
from pytest_cricket.core.result import Outcome
from pytest_cricket.judges.json_text import json_objects
from pytest_cricket.judges.reading.markup import plain, readable
from pytest_cricket.judges.reading.prose import Prose
from pytest_cricket.judges.reading.quantities import Quantity, agrees, read_quantities
from pytest_cricket.judges.reading.refusal import asserts
from pytest_cricket.judges.reading.sentences import sentences
from pytest_cricket.judges.reading.tokens import FILLERS, wordset
from pytest_cricket.judges.rules.judge import read

_FRAMING = FILLERS | wordset(
    "according based page source context document provided given says states answer yes no figure number value"
)


class _Page:
    def __init__(self, text: str) -> None:
        self.prose = Prose(plain(text))
        self.words = frozenset(self.prose.words)
        self._figures: dict[str, list[Quantity]] = defaultdict(list)
        for figure in read_quantities(self.prose):
            self._figures[_leading_digit(figure)].append(figure)

    def has(self, claimed: Quantity, about: set[str] | None = None) -> bool:
        """Whether the page has a figure and, if `about` is given, one of those words in its sentence or table cell."""
        same = (figure for figure in self._figures[_leading_digit(claimed)] if agrees(claimed, figure))
        around = (self.prose.sentences[self.prose.tokens[figure.start].sentence] for figure in same)
        return any(about is None or not about.isdisjoint(sentence) for sentence in around)


def _leading_digit(figure: Quantity) -> str:
    return str(figure.value.as_tuple().digits[0])


_page = lru_cache(maxsize=256)(_Page)


def supports(question: Question, reply: str, page: str) -> bool | None:
    """None where the reply claims nothing."""
    claim = Prose(_answer_in(question, reply), question.question)
    said = set(claim.words) - _FRAMING
    if question.kind in ("choice", "number") or question.facts:
        # A page on the question's subject has the wrong candidates too, so holding one is not support for it.
        return read(question, claim.text).verdict.outcome is Outcome.CORRECT and _holds_answer(question, page)
    if not said:
        return None
    figures = [figure for figure in read_quantities(claim) if claim.asserts_number(figure.start)]
    about = {word for word in (said | claim.asked) - _FRAMING if word.isalpha()}
    new = said - claim.asked or said
    if figures:
        return all(_page(page).has(figure, about) for figure in figures if not figure.operand)
    return 2 * len(new & _page(page).words) >= len(new)


def claims_of(question: Question, reply: str) -> list[str]:
    """The sentences in which a reply claims something."""
    if any(form.get("no_answer") is True for form in json_objects(reply)):
        return []
    lines = (line for part in sentences(_answer_in(question, reply)) for line in part.splitlines())
    return list(dict.fromkeys(line for line in lines if asserts(line, question.question)))


def has_figures(question: Question, claim: str, text: str) -> bool:
    """Whether each figure of a claim is in the text or the question, or is the result of a sum that the claim shows."""
    prose = Prose(claim, question.question)
    # With no digits, `one` and `two` are as often pronouns, or counts of what a text lists.
    written = any(map(str.isdigit, claim))
    figures = (each for each in read_quantities(prose) if written and not each.result)
    own = (each for each in figures if prose.words[each.start] not in prose.asked)
    return all(_page(text).has(figure) or prose.words[figure.start] in _page(text).words for figure in own)


def _answer_in(question: Question, reply: str) -> str:
    given = [str(form[question.kind]) for form in json_objects(reply) if form.get(question.kind) is not None]
    return " or ".join(given) or readable(question, reply)


def _holds_answer(question: Question, text: str) -> bool:
    page = _page(text)
    if question.kind == "choice":
        return any(2 * len(page.words & (said := set(Prose(answer).words))) >= len(said) for answer in question.answers)
    values = [fact.value for fact in question.facts if fact.core and not isinstance(fact.value, str)]
    figures = [figure for value in values or question.answers for figure in read_quantities(Prose(str(value)))]
    context = _page(question.context) if question.context else None
    if context and not (figures and all(map(context.has, figures))):
        # The answer has to be worked out, and the bank's context is what it is worked out from.
        lines = {line for line in text.splitlines() if any(map(str.isdigit, line))}
        drawn_on = 2 * len(lines & set((question.context or "").splitlines())) > len(lines)
        return drawn_on or (bool(figures) and all(map(page.has, figures)))
    return all(map(page.has, figures))
