"""Whether a passage holds the figures and identifiers of a claim."""

from functools import lru_cache

from pytest_cricket.core.records.question import Question
from pytest_cricket.judges.literals.identifiers import quoted_identifiers
from pytest_cricket.judges.reading.markup import plain
from pytest_cricket.judges.reading.prose import Prose
from pytest_cricket.judges.reading.quantities import Quantity, agrees, read_quantities


class Page:
    """A passage, with its words and figures read once for all the claims that are checked against it."""

    def __init__(self, text: str) -> None:
        self.prose = Prose(plain(text))
        self.words = frozenset(self.prose.words)
        self._figures = read_quantities(self.prose)

    def has(self, claimed: Quantity, about: set[str] | None = None) -> bool:
        """Whether the page has a figure and, if `about` is given, one of those words in its sentence or table cell."""
        # Figures of the same value come first, so that pint is loaded only if a unit really has to be converted.
        figures = sorted(self._figures, key=lambda figure: figure.value != claimed.value)
        same = (figure for figure in figures if _may_be(claimed, figure) and agrees(claimed, figure))
        around = (self.prose.sentences[self.prose.tokens[figure.start].sentence] for figure in same)
        return any(about is None or not about.isdisjoint(sentence) for sentence in around)


def _may_be(claimed: Quantity, figure: Quantity) -> bool:
    """Whether a figure has the same first digit, or a unit in which the claim could be converted."""
    same_digit = claimed.value.as_tuple().digits[0] == figure.value.as_tuple().digits[0]
    return same_digit or bool(claimed.unit and figure.unit and claimed.unit != figure.unit)


read_page = lru_cache(maxsize=256)(Page)


def literals_supported(question: Question, claim: str, passage: str) -> bool:
    """Whether each figure and identifier of a claim is in the passage or the question, or is the result of its sum."""
    identifiers = quoted_identifiers(claim)
    if not all(each.is_in(passage) or each.is_in(question.question) for each in identifiers):
        return False
    # With no digits, `one` and `two` are as often pronouns, or counts of what a text lists.
    if not any(map(str.isdigit, claim)):
        return True
    for each in identifiers:
        claim = each.pattern().sub(" ", claim)
    prose, page = Prose(plain(claim), question.question), read_page(passage)
    for figure in read_quantities(prose):
        digits = prose.words[figure.start]
        is_bare = not (figure.has_measure or figure.currency)
        if not (figure.result or digits in prose.asked or (is_bare and digits in page.words) or page.has(figure)):
            return False
    return True
