"""What each figure measures, from its unit, the label before it or its table's header."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise

from pytest_cricket.core.records.question import Fact
from pytest_cricket.judges.literals import cricket
from pytest_cricket.judges.reading.prose import Phrase, Prose
from pytest_cricket.judges.reading.quantities import Quantity, read_quantities
from pytest_cricket.judges.reading.tokens import FILLERS, words, wordset

_COUNTS = {
    "wins": "wins, won, winning, victories, matches won, games won",
    "losses": "losses, lost, defeats, matches lost, games lost",
    "matches": "matches, games, played, matches played, games played, fixtures, attempts",
    "ties": "ties, draws",
    "seasons": "seasons",
}
_RATES = {
    "win rate": "win rate, win percentage, win percent, win ratio, success rate",
    "loss rate": "loss rate, loss percentage, loss percent",
}
RATE_OF = {"wins": "win rate", "losses": "loss rate"}
_BETWEEN_PARTS = wordset("out their the those these its his her a total just only last")
_CHANGES = wordset("by difference gap increase decrease rise drop fall jump change improvement up down margin")
#: How many words the label of a count, and of a rate, reaches over.
_MAX_DISTANCE, _MAX_RATE_DISTANCE = 4, 24


class Vocabulary:
    """The names of the measures that a reply to one question may use."""

    def __init__(self, facts: Sequence[Fact], is_cricket: bool) -> None:
        self.is_cricket = is_cricket
        facts = [fact for fact in facts if not isinstance(fact.value, str)]
        self.names = dict(_usual_names(is_cricket))
        self.rates = {*_RATES, *(cricket.RATES if is_cricket else ())}
        if is_cricket and any(words(fact.label)[-1:] in _named(cricket.DECISIONS) for fact in facts):
            self.names |= _named(cricket.DECISIONS)
        self.measures = {fact: self._learn(fact, facts) for fact in facts}
        self._openers = {name[0] for name in self.names}
        self._longest = max(map(len, self.names))

    def _learn(self, fact: Fact, facts: Sequence[Fact]) -> str:
        label = tuple(word for word in words(fact.label) if word not in FILLERS) or ("",)
        endings = [label[at:] for at in range(len(label))]
        known = next((self.names[ending] for ending in endings if self.names.get(ending)), None)
        if known and (self.is_cricket or label in self.names):
            return known
        # `gross margin` is also `margin` and `gross`, unless another fact's label has the word.
        others = {word for other in facts if other.label != fact.label for word in words(other.label)}
        for name in (label, words(fact.label), *((word,) for word in label if word not in others)):
            if name and (name not in self.names or not self.is_cricket) and name != ("percent",):
                self.names[name] = fact.label
        if isinstance(fact.value, float):
            self.rates.add(fact.label)
        return fact.label

    def find(self, prose: Prose) -> Iterator[tuple[int, int, str]]:
        """The start, end and measure of each name in a text."""
        end = 0
        for start, word in enumerate(prose.words):
            if start >= end and word in self._openers:
                ahead = (word, *prose.after(start + 1, self._longest + 1))
                length = next((n for n in range(len(ahead), 0, -1) if ahead[:n] in self.names), 0)
                if len(word) == 2 and ahead[1:] and ahead[1].isalpha() and ahead[1] not in FILLERS and length == 1:
                    continue  # These are the initials of `RR Pant`, and not the label of `RR 8.4`.
                end = start + length
                if length and (measure := self.names[ahead[:length]]) and ahead[length - 1 :][:2] != ("out", "of"):
                    yield start, end, measure


@cache
def _usual_names(is_cricket: bool) -> dict[Phrase, str]:
    return _named(_COUNTS, _RATES, *([cricket.COUNTS, cricket.RATES, {"": cricket.IDIOMS}] if is_cricket else []))


def _named(*tables: Mapping[str, str]) -> dict[Phrase, str]:
    pairs = ((name, measure) for table in tables for measure, names in table.items() for name in names.split(", "))
    return {words(name): measure for name, measure in pairs if name}


@dataclass(slots=True)
class Figure:
    quantity: Quantity
    #: None where the text does not say.
    measure: str | None = None
    #: The 10 of `6 out of 10`, and the 3 of `all 3`.
    whole: bool = False
    #: The 6 of `6 out of 10`, and the 3 of `all 3`.
    part: bool = False
    #: It is a change or a difference, and no value.
    change: bool = False


def read_figures(prose: Prose, known: Vocabulary) -> list[Figure]:
    """The figures that a text itself puts forward, each with its measure."""
    names = {start: (end, measure) for start, end, measure in known.find(prose)}
    figures = [Figure(each) for each in read_quantities(prose) if prose.asserts_number(each.start)]
    for figure in figures:
        figure.part = figure.whole = prose.before(figure.quantity.start, 1) == ("all",)
        figure.change = not _CHANGES.isdisjoint(prose.before(figure.quantity.start, 1))
    for first, second in pairwise(figures):
        if _is_ratio(prose, first.quantity, second.quantity, known):
            first.part = second.whole = True
        elif known.is_cricket and not first.measure and (pair := cricket.score(prose, first.quantity, second.quantity)):
            first.measure, second.measure = pair
    _label(prose, {figure.quantity.start: figure for figure in figures}, names, known)
    return figures


def _is_ratio(prose: Prose, part: Quantity, whole: Quantity, known: Vocabulary) -> bool:
    """`6 of 10`, `6 times out of their 10` and, unless it is a score, `6/10`."""
    if whole.start - part.end > 6 or part.percent or whole.percent or part.date or whole.date or part.step != 1:
        return False
    gap = tuple(word for word in prose.words[part.end : whole.start] if word not in _BETWEEN_PARTS)
    if not gap:
        return prose.tokens[whole.start].marks == "/" and "matches" in known.measures.values()
    return gap[0] == "of" and len(gap) <= 3 and "and" not in gap


def _label(
    prose: Prose, figures: Mapping[int, Figure], names: Mapping[int, tuple[int, str]], known: Vocabulary
) -> None:
    """Set each figure's measure, from the name after it, the last unused label, or the rate that its sentence names."""
    label, label_end, rate, taken = None, 0, None, 0
    for at in range(len(prose.tokens)):
        if not prose.continues(at):
            label = rate = None
        if at in names and at >= taken:
            label_end, label = names[at]
            rate = label if label in known.rates else rate
        elif (figure := figures.get(at)) and not figure.quantity.date:
            quantity = figure.quantity
            lead = label if label and (quantity.result or _reaches(prose, label, label_end, at, known)) else None
            unit_end, unit = _unit(prose, quantity, names, figures, led=label_end == at)
            if quantity.percent or quantity.fractional or (quantity.step < 1 and rate):
                unit = RATE_OF.get(unit or "", unit) if quantity.percent else unit
                unit = unit if unit in known.rates or not quantity.percent else None
                lead = (RATE_OF.get(lead or "") if quantity.percent else None) or rate
                lead = None if quantity.percent and lead in cricket.RATES else lead
                lead = lead or (label if label not in (*cricket.COUNTS, *_COUNTS) else None)
            elif unit == "matches" and lead in RATE_OF:
                unit = unit if figure.whole and not figure.part else None  # `won 6 matches` counts wins.
            if quantity.operand or (figure.whole and not figure.part):
                lead = None
            figure.measure = figure.measure or unit or lead
            taken = max(taken, unit_end)
            if not quantity.operand:
                rate = RATE_OF.get(figure.measure or "", rate) if figure.part else rate
                label = None


def _reaches(prose: Prose, label: str, end: int, figure: int, known: Vocabulary) -> bool:
    if figure - end > _MAX_RATE_DISTANCE:
        return False
    between = prose.words[end:figure]
    if label in known.rates:
        return not prose.tokens[figure].bracketed or prose.tokens[end - 1].bracketed
    same_clause = prose.tokens[end - 1].clause == prose.tokens[figure].clause or end == figure
    return same_clause and "and" not in between and sum(word not in FILLERS for word in between) < _MAX_DISTANCE


def _unit(
    prose: Prose, quantity: Quantity, names: Mapping[int, tuple[int, str]], figures: Mapping[int, Figure], *, led: bool
) -> tuple[int, str | None]:
    """The name that follows a figure, after at most one other word, unless it labels the next: `Runs 30 Balls 31`."""
    for at in dict.fromkeys((quantity.start + 1, quantity.end - 1, quantity.end)):
        if at in names and prose.tokens[at].clause == prose.tokens[quantity.start].clause:
            end, measure = names[at]
            labels_next = end in figures and prose.tokens[end].marks in (("", ":", "=") if led else ("",))
            return (0, None) if labels_next and not figures[end].quantity.date else (end, measure)
    return 0, None
