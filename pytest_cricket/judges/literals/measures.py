"""What each figure measures, from its unit, the label before it or its table's header."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise

from pytest_cricket.core.records.question import Fact
from pytest_cricket.judges.literals import cricket
from pytest_cricket.judges.reading.prose import Phrase, Prose
from pytest_cricket.judges.reading.quantities import Quantity, read_quantities
from pytest_cricket.judges.reading.tokens import FILLERS, is_year, words, wordset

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
#: How many words a label reaches over: fillers apart, and in all.
_MAX_DISTANCE, _MAX_WORDS = 4, 24
#: The end and the measure of each name, by its start.
_Names = Mapping[int, tuple[int, str]]


class Vocabulary:
    """The names of the measures that a reply to one question may use."""

    def __init__(self, facts: Sequence[Fact], is_cricket: bool) -> None:
        self.is_cricket = is_cricket
        facts = [fact for fact in facts if not isinstance(fact.value, str)]
        self.names = _named(_COUNTS, _RATES)
        self.names |= _named(cricket.COUNTS, cricket.RATES, {"": cricket.IDIOMS}) if is_cricket else {}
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


def _named(*tables: Mapping[str, str]) -> dict[Phrase, str]:
    pairs = ((name, measure) for table in tables for measure, names in table.items() for name in names.split(", "))
    return {words(name): measure for name, measure in pairs if name}


def read_figures(prose: Prose, known: Vocabulary) -> list[Quantity]:
    """The figures that a text itself puts forward, each with its measure."""
    names = {start: (end, measure) for start, end, measure in known.find(prose)}
    figures = [each for each in read_quantities(prose) if prose.asserts_number(each.start)]
    for figure in figures:
        figure.part = figure.whole = prose.before(figure.start, 1) == ("all",)
    for first, second in pairwise(figures):
        if _is_ratio(prose, first, second, known):
            first.part = second.whole = True
        elif known.is_cricket and not first.label and (pair := cricket.score(prose, first, second)):
            first.label, second.label = pair
    _label(prose, {figure.start: figure for figure in figures}, names, known.rates)
    return figures


def _is_ratio(prose: Prose, part: Quantity, whole: Quantity, known: Vocabulary) -> bool:
    """`6 of 10`, `6 times out of their 10` and, unless it is a score, `6/10`."""
    if whole.start - part.end > 6 or part.percent or whole.percent or part.date or whole.date or part.step != 1:
        return False
    gap = tuple(word for word in prose.words[part.end : whole.start] if word not in _BETWEEN_PARTS)
    if not gap:
        return prose.tokens[whole.start].marks == "/" and "matches" in known.measures.values()
    return gap[0] == "of" and len(gap) <= 3 and "and" not in gap


def _label(prose: Prose, figures: Mapping[int, Quantity], names: _Names, rates: set[str]) -> None:
    """Label each figure, from the name after it, the last unused name, or the rate that its sentence names."""
    label, label_end, rate, taken = None, 0, None, 0
    for at in range(len(prose.tokens)):
        if not prose.continues(at):
            label = rate = None
        if at in names and at >= taken:
            label_end, label = names[at]
            rate = label if label in rates else rate
        elif (figure := figures.get(at)) and not figure.date:
            lead = label if label and (figure.result or _reaches(prose, label_end, at)) else None
            unit_end, unit = _name_after(prose, figure, names, labelled=label_end == at)
            if figure.percent:  # A percentage is no count: `won 58%` is a rate of wins.
                unit = RATE_OF.get(unit or "") if unit in (*_COUNTS, *cricket.COUNTS) else unit
                lead = RATE_OF.get(lead or "", rate or lead)
            elif figure.step < 1:
                lead = rate or lead
            elif unit == "matches" and lead in RATE_OF:
                unit = unit if figure.whole and not figure.part else None  # `won 6 matches` counts wins.
            if figure.operand or (figure.whole and not figure.part):
                lead = None
            figure.label = figure.label or unit or lead
            taken = max(taken, unit_end)
            if not figure.operand:
                rate = RATE_OF.get(figure.label or "", rate) if figure.part else rate
                label = None


def _reaches(prose: Prose, end: int, figure: int) -> bool:
    """Whether a name that ends at `end` is near enough to a figure to label it."""
    between = prose.before(figure, min(figure - end, _MAX_WORDS))
    is_near = "and" not in between and sum(word not in FILLERS for word in between) < _MAX_DISTANCE
    return is_near and len(between) == figure - end


def _name_after(prose: Prose, figure: Quantity, names: _Names, labelled: bool) -> tuple[int, str | None]:
    """The name that follows a figure, after at most one other word, unless it labels the next: `Runs 30 Balls 31`."""
    for at in dict.fromkeys((figure.start + 1, figure.end - 1, figure.end)):
        if at in names and prose.tokens[at].clause == prose.tokens[figure.start].clause:
            end, measure = names[at]
            leads_on = prose.continues(end) and prose.tokens[end].marks in (("", ":", "=") if labelled else ("",))
            labels_next = leads_on and prose.asserts_number(end) and not is_year(prose.words[end])
            return (0, None) if labels_next else (end, measure)
    return 0, None
