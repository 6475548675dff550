"""Reading the one figure that a reply in prose gives as its answer."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import lru_cache
from itertools import pairwise, takewhile

from pytest_cricket.core.question import Question
from pytest_cricket.judges.literals.choices import Group, foremost
from pytest_cricket.judges.literals.cricket import ANALYSIS, WICKETS, is_cricket
from pytest_cricket.judges.literals.measures import Figure, Vocabulary, read_figures
from pytest_cricket.judges.reading.agreement import agrees, converted, counts_another_thing
from pytest_cricket.judges.reading.conclusion import conclusion
from pytest_cricket.judges.reading.mentions import Mention
from pytest_cricket.judges.reading.prose import Prose, interrogative
from pytest_cricket.judges.reading.quantities import CURRENCIES, Quantity, alternatives, read_quantities
from pytest_cricket.judges.reading.tokens import FILLERS, SCALES, stem, words, wordset
from pytest_cricket.judges.reading.units import PERIODS, is_everyday

_TOTALS = wordset("total combined altogether aggregate together")
_SUMMING = _TOTALS | wordset("all making sum overall between")
_CONCLUDING = wordset("therefore thus hence so summary conclusion actually leaving leaves finally")
_QUALIFIERS = wordset("about around approximately roughly every per each only just exactly within")
_LIMITING = wordset("up more less over under above below least most after before maximum max minimum min limit")
#: A question with one of these words asks what is allowed or needed, so a limit can be its answer.
_ASKS_FOR_LIMIT = _LIMITING | wordset("can may must need allowed largest smallest threshold")
_SCALES = {stem(word + "s"): size for word, size in SCALES.items()}
_WEIGHT = 720
_ROUNDING = wordset("round nearest roughly approximately")


@dataclass(frozen=True, slots=True)
class Expected:
    """An answer that is one figure, with the unit and scale that its question gives it."""

    quantity: Quantity
    #: The scale that the question asks for, and that figures may therefore leave unsaid.
    scale: int
    #: It is a count or a version, of which there is no more exact value.
    exact: bool
    #: `More than 48` can be the answer, because the question asks for a limit or the answer is one.
    is_limit: bool

    def scaled(self, given: Quantity) -> Quantity:
        if given.scale > 1 or self.scale == 1 or abs(given.value) > abs(self.quantity.value) / 30:
            return given
        return replace(given, value=given.value * self.scale, step=given.step * self.scale, scale=self.scale)

    def met_by(self, given: Quantity) -> bool:
        return agrees(self.scaled(given), self.quantity, exact=self.exact)

    def counts_another_thing(self, given: Quantity, question: str) -> bool:
        """A reply may have its own word for what the question counts, but not for a unit that only the answer names."""
        return self.quantity.unit not in words(question) and counts_another_thing(given, self.quantity)


@lru_cache(maxsize=1024)
def expected_figure(question: str, answer: str, *, counted: bool) -> Expected | None:
    """None unless all that an answer adds to its question is one figure, which is no date or code unless `counted`."""
    prose = Prose(answer, question)
    if not (figure := _only_figure(prose)):
        return None
    rest = {*prose.words[: figure.start], *prose.words[figure.end :]}
    rest -= {*FILLERS, *_QUALIFIERS, *_LIMITING, *prose.asked, *CURRENCIES, *(PERIODS if figure.period else ())}
    is_code = prose.words[figure.start].startswith("0") and figure.value >= 1
    expected = main_figure(question, answer)
    dated = expected and expected.quantity.date
    return None if not counted and (rest or is_code or dated) else expected


def _only_figure(answer: Prose) -> Quantity | None:
    figures = read_quantities(answer)
    figures = [each for each in figures if answer.words[each.start] not in answer.asked] or figures
    return figures[0] if len(figures) == 1 else None


def main_figure(question: str, answer: str) -> Expected | None:
    prose = Prose(answer, question)
    if not (figure := _only_figure(prose)):
        return None
    named = [
        word
        for at, word in enumerate(prose.question)
        if {"in", "many"} & set(prose.question[max(0, at - 2) : at]) and not prose.question[at - 1][-1].isdigit()
    ]
    scale = next((_SCALES[word] for word in named if word in _SCALES), 1)
    if figure.scale == 1 and scale > 1:
        step = figure.step if figure.fractional else Decimal(1)
        figure = replace(figure, value=figure.value * scale, step=step * scale, scale=scale)
    if not (figure.unit or figure.currency):
        units = (Prose(question).spelling(word) for word in named if len(word) > 1 and word != "percent")
        written = next(filter(is_everyday, units), "")
        figure = replace(figure, unit=stem(written.casefold()) or _counted(prose.question), written_unit=written)
        figure.currency = next((CURRENCIES[word] for word in named if word in CURRENCIES), None)
    figure.date = figure.date and scale == 1 and not (_counted(prose.question) or "much" in prose.asked)
    whole = figure.step == 1 and figure.scale == 1 and not figure.percent
    is_limit = not _ASKS_FOR_LIMIT.isdisjoint((*words(interrogative(question)), *prose.words))
    return Expected(figure, scale, whole and _ROUNDING.isdisjoint(prose.asked), is_limit and not is_cricket(question))


def stated_figures(question: Question, text: str, expected: Expected | None) -> list[Quantity]:
    """The figures that a reply puts forward. More than one is a list, a range or a contradiction."""
    final = conclusion(text)
    return (final and _foremost_figures(question, final, expected)) or _foremost_figures(question, text, expected)


def _foremost_figures(question: Question, text: str, expected: Expected | None) -> list[Quantity]:
    cricket = is_cricket(question.question)
    prose = Prose(ANALYSIS.sub(r"\2/\1", text) if cricket else text, question.question)
    unit = _counted(prose.question) or (expected.quantity.unit if expected else None)
    if cricket and (unit := unit or next((word for word in prose.question if word in ("run", "wicket")), None)):
        figures = _counting(prose, unit)
    else:
        figures = [each for each in read_quantities(prose) if _is_asserted(prose, each)]
    figures = [each for each in figures if not (each.operand or each.unit == "decimal")]
    dated = bool(expected and expected.quantity.date) and not unit
    if not (cricket or dated) and all(each.date for each in figures):  # A rank may be the answer, where no amount is.
        ranks = (each for each in read_quantities(prose, ordinals=True) if not prose.echoes(each.start))
        figures = [each for each in ranks if not each.date and not prose.negated(each.start)] or figures
    figures = [each for each in figures if each.date == dated] or figures
    if expected:
        figures = [each for each in figures if converted(each, expected.quantity)] or figures
        if abs(expected.quantity.value) < 1000:
            figures = [each for each in figures if each.scale == 1] or figures
    if not (expected and expected.is_limit):
        figures = [each for each in figures if not each.limit] or figures
    by_start = {str(each.start): each for each in figures}
    groups = [[Mention(str(each.start), each.start, each.end) for each in run] for run in alternatives(prose, figures)]
    ranking = _Ranking(question, prose, figures, unit, cricket=cricket)
    chosen = foremost(prose, groups, lambda group: ranking.rank(group, by_start[group[-1].candidate]))
    return [by_start[start] for start in sorted(chosen, key=int)]


def _is_asserted(prose: Prose, figure: Quantity) -> bool:
    """A negation does not deny a limit: `no more than 4`."""
    return not prose.echoes(figure.start) if figure.limit else prose.asserts_number(figure.start)


def _counting(prose: Prose, unit: str) -> list[Quantity]:
    """The figures of a cricket reply that may count what the question does."""
    known = Vocabulary((), is_cricket=True)
    measure = known.names.get((unit,))
    figures = [each for each in read_figures(prose, known) if _may_count(each, measure)]
    figures = [each for each in figures if measure != "wickets" or each.measure or each.quantity.value <= WICKETS]
    return [replace(each.quantity, unit=unit if each.measure == measure else each.quantity.unit) for each in figures]


def _may_count(figure: Figure, measure: str | None) -> bool:
    """`The match aggregate was 350` and `won by 5` name a match or a win without counting any."""
    about_the_match = figure.measure in ("wins", "losses", "matches") and not figure.quantity.unit
    return not measure or figure.measure in (None, measure) or about_the_match


def _counted(question: Sequence[str]) -> str | None:
    counted = [word for before, word in pairwise(question) if before == "many"]
    return counted[0] if counted and counted[0] not in _TOTALS else None


class _Ranking:
    """How squarely the words around a figure answer the question."""

    def __init__(
        self, question: Question, prose: Prose, figures: Sequence[Quantity], unit: str | None, *, cricket: bool
    ) -> None:
        self._prose, self._unit, self._cricket = prose, unit, cricket
        self._subject = set(words(str(question.meta.get("player") or question.meta.get("team") or ""))) - FILLERS
        self._margin = prose.question[:2] == ("by", "how") or (cricket and "margin" in prose.asked)
        self._beside = Counter(word for each in figures for word in prose.around(each.start, each.start + 1))
        self._results = [each for each in figures if each.result and not prose.tokens[each.start].bracketed]

    def rank(self, group: Group, figure: Quantity) -> tuple[int, ...]:
        prose, start = self._prose, group[0].start
        near, leading = prose.around(start, start + 1), prose.leading(start)
        in_kind = bool({"by", "margin"} & set(leading[: 3 if self._margin else 1]) or self._is_margin(figure))
        in_kind = in_kind == self._margin or not (self._cricket or self._margin)
        since_a_figure = list(takewhile(lambda word: not word[-1].isdigit(), leading))
        own = self._subject.intersection(since_a_figure)
        subject = bool(own) + bool(near & self._subject)
        total = bool(prose.asked & _TOTALS) and bool(near & _SUMMING)
        opens = start == 0 and not prose.continues(figure.end)
        worked = bool(self._results) and figure.value == self._results[-1].value
        concludes = not self._cricket and not _CONCLUDING.isdisjoint(prose.opening(start) | set(leading[:3]))
        counts = self._unit is not None and (
            figure.unit == self._unit or (figure.has_measure and is_everyday(self._unit))
        )
        off_unit = self._unit is not None and figure.unit not in (None, self._unit) and not figure.has_measure
        # A word of the question tells the more, the fewer figures it stands beside.
        shared = sum(_WEIGHT // self._beside[word] for word in (near & prose.asked) - FILLERS if self._beside[word])
        if opens or self._cricket:
            return opens, in_kind, subject, total, worked, not off_unit, counts and not self._subject, shared
        last = prose.tokens[start].sentence if concludes else 0
        return False, in_kind, subject, concludes, worked, last, not off_unit, total, counts, shared

    def _is_margin(self, figure: Quantity) -> bool:
        return self._margin and bool({"win", "victory", "margin"} & set(self._prose.after(figure.end, 1)))
