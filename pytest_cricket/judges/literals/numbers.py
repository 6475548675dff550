"""Comparing a reply in prose with an expected answer that is one figure."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import lru_cache, partial
from itertools import pairwise, takewhile

from pytest_cricket.core.records.question import Question
from pytest_cricket.judges.literals.choices import top_ranked
from pytest_cricket.judges.literals.cricket import ANALYSIS, WICKETS, is_cricket
from pytest_cricket.judges.literals.finding import Basis, Finding, quote, right, wrong
from pytest_cricket.judges.literals.measures import Vocabulary, read_figures
from pytest_cricket.judges.reading.prose import Prose, as_lists, interrogative
from pytest_cricket.judges.reading.quantities import (
    CURRENCIES,
    Quantity,
    agrees,
    converted,
    counts_another_thing,
    figures_side_by_side,
    read_quantities,
)
from pytest_cricket.judges.reading.sentences import conclusion
from pytest_cricket.judges.reading.tokens import FILLERS, SCALES, stem, words, wordset
from pytest_cricket.judges.reading.units import PERIODS, is_everyday, is_unit

_TOTALS = wordset("total combined altogether aggregate together")
_SUMMING = _TOTALS | wordset("all making sum overall between")
_CONCLUDING = wordset("therefore thus hence so summary conclusion actually leaving leaves finally")
_QUALIFIERS = wordset("about around approximately roughly every per each only just exactly within")
_LIMITING = wordset("up more less over under above below least most after before maximum max minimum min limit")
#: A question with one of these words asks what is allowed or needed, so a limit can be its answer.
_ASKS_FOR_LIMIT = _LIMITING | wordset("can may must need allowed largest smallest threshold")
_BOUNDS = {"minimum": 1, "maximum": -1, "max": -1}
_SCALES = {stem(word + "s"): size for word, size in SCALES.items()}
#: Small counts divide it evenly, so that ranks stay whole numbers.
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
    expected = main_figure(question, answer)
    if counted or not expected:
        return expected
    prose, figure = Prose(answer, question), expected.quantity
    rest = {*prose.words[: figure.start], *prose.words[figure.end :]}
    rest -= {*FILLERS, *_QUALIFIERS, *_LIMITING, *prose.asked, *CURRENCIES, *(PERIODS if figure.period else ())}
    is_code = re.match(r"0\d", prose.words[figure.start])
    return None if rest or is_code or figure.date else expected


def main_figure(question: str, answer: str) -> Expected | None:
    """None unless the answer has one figure, or one that its question does not."""
    prose = Prose(answer, question)
    figures = read_quantities(prose)
    figures = [each for each in figures if prose.words[each.start] not in prose.asked] or figures
    if len(figures) != 1:
        return None
    (figure,) = figures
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
    figure.date = figure.date and scale == 1 and prose.asked.isdisjoint(("many", "much"))
    whole = figure.step == 1 and figure.scale == 1 and not figure.percent
    is_limit = not _ASKS_FOR_LIMIT.isdisjoint((*words(interrogative(question)), *prose.words))
    return Expected(figure, scale, whole and _ROUNDING.isdisjoint(prose.asked), is_limit and not is_cricket(question))


def stated_figures(question: Question, text: str, expected: Expected | None) -> list[Quantity]:
    """The figures that a reply puts forward. More than one is a list, a range or a contradiction."""
    final = conclusion(text)
    return (final and _top_figures(question, final, expected)) or _top_figures(question, text, expected)


def _top_figures(question: Question, text: str, expected: Expected | None) -> list[Quantity]:
    cricket = is_cricket(question.question)
    prose = Prose(ANALYSIS.sub(r"\2/\1", text) if cricket else text, question.question)
    unit = _counted(prose.question) or (expected.quantity.unit if expected else None)
    if cricket and (unit := unit or next((word for word in prose.question if word in ("run", "wicket")), None)):
        figures = _counting(prose, unit)
    else:
        figures = [each for each in read_quantities(prose) if _is_asserted(prose, each)]
    figures = [each for each in figures if not (each.operand or each.unit == "decimal")]
    dated = bool(expected and expected.quantity.date) and not unit
    figures = [each for each in figures if each.date == dated] or figures
    if expected:
        figures = [each for each in figures if converted(each, expected.quantity)] or figures
        if expected.quantity.has_measure or expected.quantity.currency:  # The `one` of `a one-off fee` is no amount.
            figures = [each for each in figures if each.value != 1 or each.unit or each.currency] or figures
        elif _counted(prose.question) and not cricket:
            figures = [each for each in figures if not (each.has_measure or each.currency)] or figures
    if not (expected and expected.is_limit):
        figures = [each for each in figures if not each.limit] or figures
    groups = as_lists(figures, partial(figures_side_by_side, prose))
    return top_ranked(prose, groups, _ranking(question, prose, figures, unit))


def _is_asserted(prose: Prose, figure: Quantity) -> bool:
    """A negation does not deny a limit: `no more than 4`."""
    return not prose.echoes(figure.start) if figure.limit else prose.asserts_number(figure.start)


def _counting(prose: Prose, unit: str) -> list[Quantity]:
    """The figures of a cricket reply that may count what the question does."""
    known = Vocabulary((), is_cricket=True)
    measure = known.names.get((unit,))
    # `The match aggregate was 350` and `won by 5` name a match or a win without counting any.
    fitting = (None, measure, "wins", "losses", "matches")
    figures = [each for each in read_figures(prose, known) if not measure or each.label in fitting]
    figures = [each for each in figures if measure != "wickets" or each.label or each.value <= WICKETS]
    return [replace(each, unit=unit) if each.label == measure else each for each in figures]


def _counted(question: Sequence[str]) -> str | None:
    counted = [word for before, word in pairwise(question) if before == "many"]
    return counted[0] if counted and counted[0] not in _TOTALS else None


def _ranking(
    question: Question, prose: Prose, figures: Sequence[Quantity], unit: str | None
) -> Callable[[list[Quantity]], tuple[int, ...]]:
    """A sort key for how directly the words around a figure, or a list of them, answer the question."""
    cricket = is_cricket(question.question)
    about = set(words(str(question.meta.get("player") or question.meta.get("team") or ""))) - FILLERS
    margin = prose.question[:2] == ("by", "how") or (cricket and "margin" in prose.asked)
    beside = Counter(word for each in figures for word in prose.around(each.start, each.start + 1))
    results = [each.value for each in figures if each.result and not prose.tokens[each.start].bracketed]

    def rank(group: list[Quantity]) -> tuple[int, ...]:
        start, figure = group[0].start, group[-1]
        near, leading = prose.around(start, start + 1), prose.leading(start)
        opens = start == 0 and not prose.continues(figure.end)
        is_margin = bool({"by", "margin", "victory"} & {*leading[: 3 if margin else 1], *prose.after(figure.end, 1)})
        in_kind = is_margin == margin or not (cricket or margin)
        since_a_figure = takewhile(lambda word: not word[-1].isdigit(), leading)
        subject = bool(about.intersection(since_a_figure)) + bool(near & about)
        sentence = prose.tokens[start].sentence
        first = bisect_left(prose.tokens, sentence, key=lambda token: token.sentence)
        opening = prose.words[first : min(first + 4, start)]
        concludes = not cricket and not _CONCLUDING.isdisjoint((*opening, *leading[:3]))
        worked, last = [figure.value] == results[-1:], sentence if concludes else 0
        total = bool(prose.asked & _TOTALS and near & _SUMMING)
        counts = unit is not None and not about and (figure.unit == unit or (figure.has_measure and is_everyday(unit)))
        # A word of the question counts for less if it stands beside several figures.
        shared = sum(_WEIGHT // beside[word] for word in (near & prose.asked) - FILLERS if beside[word])
        return opens, in_kind, subject, concludes, worked, last, total, counts, shared

    return rank


def by_figure(question: Question, answer: str, expected: Expected, text: str) -> Finding:
    stated = stated_figures(question, text, expected)
    reply = Prose(text, question.question)
    figures = [each for each in read_quantities(reply) if not reply.echoes(each.start)]
    ranks = [token.number for token in reply.tokens if token.ordinal]
    if expected.quantity.value in ranks and all(each.date for each in stated):
        return right(answer, "seems to give it as a rank", Basis.GUESS)
    if not stated:
        read = f"has {quote(*figures)}, but does not put it forward" if figures else "gives no figure"
        return wrong(answer, read, Basis.MISSING)
    gives = f"gives {quote(*stated)}"
    if is_cricket(question.question):
        is_right = all(expected.met_by(each) and not each.limit for each in stated)
        return (right if is_right else wrong)(answer, gives)
    if not all(map(expected.met_by, stated)):
        return _on_other_figure(answer, expected, stated, figures, reply)
    given = stated[0]
    if given.direction * expected.quantity.direction < 0:
        return wrong(answer, f"{gives}, which is the opposite limit", Basis.GUESS)
    if any(given.direction * _BOUNDS.get(word, 0) < 0 for word in reply.asked):  # `Files over 10 MB are refused`.
        return right(answer, f"{gives}, where the question asks for the opposite limit", Basis.GUESS)
    if given.has_measure and given.period not in (None, expected.quantity.period, *PERIODS.values()):
        return wrong(answer, f"{gives}, which is a rate", Basis.GUESS)
    if given.limit and not expected.is_limit:
        asks_for_count = not reply.asked.isdisjoint(("many", "did", "was"))
        return (wrong if asks_for_count else right)(answer, f"{gives}, which was read as a limit", Basis.GUESS)
    if expected.counts_another_thing(given, question.question):
        # Any word after a figure is read as its unit, but only a plural is likely to be one.
        is_plural = given.written_unit.endswith("s") and not given.period
        return (wrong if is_plural else right)(answer, f"{gives}, with another word for what it counts", Basis.GUESS)
    # With one figure and no negation, there is nothing to choose between or to interpret.
    is_plain = len(figures) == 1 and (given.limit or not reply.has_negation)
    return right(answer, gives, Basis.EXACT if is_plain else Basis.READ)


def _on_other_figure(
    answer: str, expected: Expected, stated: list[Quantity], figures: list[Quantity], reply: Prose
) -> Finding:
    """The verdict on a reply that puts forward a figure other than the expected one. `figures` is all that it has."""
    given, wanted, gives = stated[0], expected.quantity, f"gives {quote(*stated)}"
    matching = [each for each in figures if expected.met_by(each) and reply.asserts_number(each.start)]
    if matching and (len(stated) == 1 or given.is_time_of_day):
        comes_first = matching[0] is figures[0] and len(reply.sentences) == 1 and not given.result
        is_right = (comes_first or given.is_time_of_day) and "or" not in reply.words and not conclusion(reply.text)
        return (right if is_right else wrong)(answer, f"has both {quote(matching[0])} and {quote(given)}", Basis.GUESS)
    found = converted(given, wanted)
    roughly = found and found[0] != given.value < 10 and abs(found[0] - wanted.value) * 20 <= wanted.value
    if roughly and len(stated) == 1 and not (given.fractional or given.is_time_of_day):
        return right(answer, f"{gives}, which is roughly the same", Basis.GUESS)  # A month is about 30 days.
    # A language model is overruled only where both units are known, since it also reads other languages' words.
    unusual = [each.written_unit for each in (given, wanted) if not (each.has_measure or each.currency)]
    known = not unusual or (given.unit != wanted.unit and all(unit and is_unit(unit) for unit in unusual))
    exact = known and len(figures) == 1 and (found or given.value == wanted.value)
    read = gives if found else f"{gives}, which has another unit, currency or period"
    return wrong(answer, read, Basis.EXACT if exact else Basis.READ)
