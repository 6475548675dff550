"""Whether a reply gives each key fact that is a number, leaves it out, or gives another value in its place."""

from collections.abc import Sequence
from decimal import Decimal
from functools import partial

from pytest_cricket.core.records.question import Fact
from pytest_cricket.judges.literals.measures import Vocabulary, read_figures
from pytest_cricket.judges.literals.owners import bind_owners, find_owners
from pytest_cricket.judges.reading.mentions import Names, find_mentions
from pytest_cricket.judges.reading.prose import Prose, as_lists
from pytest_cricket.judges.reading.quantities import Quantity, figures_side_by_side, rounds_to
from pytest_cricket.judges.reading.tokens import FILLERS, wordset

#: A figure after one of these words is background, and yields to one that is not.
_ASIDES = wordset("overall career usually")
#: A figure after one of these words is a difference, and no value.
_CHANGES = wordset("by difference gap increase decrease rise drop fall jump change improvement up down margin")
_NONE = wordset("no not never without none")
_MAX_FIGURES = 20
WINNER = "winner"


class Figures:
    """The figures that a reply asserts, matched with the facts that are numbers."""

    def __init__(self, reply: Prose, known: Vocabulary, sides: Names) -> None:
        """`sides` has the names of the `WINNER` and of its rivals. A figure about nobody else is the winner's."""
        self._reply, self._known = reply, known
        self._facts = list(known.measures)
        figures = [each for each in read_figures(reply, known) if not each.date or self._expected(each)]
        self._hedged = self._alternatives(figures)
        self._figures = [figure for figure in figures if not figure.limit]
        self._names = list(dict.fromkeys(fact.about for fact in self._facts if fact.about))
        self._mentions = find_owners(reply, self._names) if self._names else find_mentions(reply, sides)
        self._owners: dict[tuple[str, bool], dict[int, str]] = {}
        #: The sentences in which a fact was found.
        self.sentences: set[int] = set()

    def gives(self, fact: Fact) -> bool:
        matches, rivals = self._matches(fact), self._rivals(fact)
        standing = [match for match in matches if not any(self._displaces(rival, match, fact) for rival in rivals)]
        self.sentences |= {self._reply.tokens[match.start].sentence for match in standing}
        return bool(standing) or (fact.value == 0 and not rivals and self._says_none(fact))

    def is_in_doubt(self, fact: Fact) -> bool:
        """Whether the reply has both the right value and another, so that the choice between them is a guess."""
        return bool(self._rivals(fact) and self._matches(fact))

    def in_place_of(self, fact: Fact) -> str | None:
        """The value that the reply gives under this fact's label, if it is another."""
        return next((self._reply.words[rival.start] for rival in self._rivals(fact)), None)

    def _matches(self, fact: Fact) -> list[Quantity]:
        fitting = (figure for figure in self._figures if self._equals(figure, fact) and self._fits(figure, fact))
        own = (figure for figure in fitting if self._owner(figure, fact) in (None, fact.about))
        return [figure for figure in own if figure.start not in self._hedged][:_MAX_FIGURES]

    def _rivals(self, fact: Fact) -> list[Quantity]:
        """Other values that the reply offers for the same measure and owner."""
        measure = self._known.measures[fact]
        same = [other for other in self._facts if self._known.measures[other] == measure]
        same = [other for other in same if other.about == fact.about]
        rivals = [
            figure
            for figure in self._figures
            if self._offered_as(figure, fact)
            and self._owner(figure, fact) == fact.about
            and not any(self._equals(figure, other) for other in (same if figure.label else self._facts))
        ]
        return rivals[:_MAX_FIGURES]

    def _equals(self, figure: Quantity, fact: Fact) -> bool:
        value = Decimal(str(fact.value))
        if isinstance(fact.value, int) or (figure.currency and figure.scale == 1):
            return value in (figure.value, figure.value / figure.scale)
        step = Decimal(1).scaleb(int(value.as_tuple().exponent))
        return any(rounds_to(figure.value / by, figure.step / by, value, step) for by in {1, figure.scale})

    def _expected(self, figure: Quantity) -> bool:
        return any(self._equals(figure, fact) for fact in self._facts)

    def _fits(self, figure: Quantity, fact: Fact) -> bool:
        """Whether nothing says that a figure measures something else."""
        measure = self._known.measures[fact]
        if figure.whole and self._is_whole(fact):
            return figure.label in (None, measure) or figure.part
        if figure.label:
            return figure.label == measure
        if isinstance(fact.value, float) and figure.step >= 1 and (figure.part or figure.operand):
            return False
        if _CHANGES.intersection(self._reply.before(figure.start, 1)):
            return measure == fact.label
        return figure.part != self._is_whole(fact) if figure.part else not figure.whole

    def _is_whole(self, fact: Fact) -> bool:
        """Of the facts that are counts, only the largest can be what the others are out of."""
        counts = [other for other in reversed(self._facts) if isinstance(other.value, int)]
        counts = [other for other in counts if other.about == fact.about]
        return len(counts) > 1 and fact is max(counts, key=lambda other: other.value)

    def _offered_as(self, figure: Quantity, fact: Fact) -> bool:
        """Whether a figure has the fact's label or, if it has no label, the same form, such as a percentage."""
        measure = self._known.measures[fact]
        if figure.operand or _CHANGES.intersection(self._reply.before(figure.start, 1)) or not self._fits(figure, fact):
            return False
        if figure.label or isinstance(fact.value, int):
            return bool(figure.label) or (figure.whole and measure == "matches") or (figure.part and fact.core)
        return figure.percent if measure.endswith("win rate") else figure.step < 1 or figure.percent

    def _owner(self, figure: Quantity, fact: Fact) -> str | None:
        if not fact.about and (self._names or not self._mentions):
            return None
        key = self._known.measures[fact], self._is_whole(fact)
        if key not in self._owners:
            alike = [other for other in self._facts if self._known.measures[other] == key[0]]
            offered = [
                each
                for each in self._figures
                if self._offered_as(each, fact)
                or (not each.operand and self._fits(each, fact) and any(self._equals(each, f) for f in alike))
            ]
            self._owners[key] = bind_owners(self._reply, offered, self._mentions, self._names)
        owner = self._owners[key].get(figure.start)
        return None if owner == WINNER and not fact.about else owner

    def _displaces(self, rival: Quantity, match: Quantity, fact: Fact) -> bool:
        """Whether another value is put in the same words as the right one, or comes first where it was asked for."""
        if rival.label and self._wording(rival) == self._wording(match):
            return True
        # A rate, or else the first count, is what was asked for. Other counts only support it.
        is_main = isinstance(fact.value, float) or fact is self._facts[0]
        weaker = match.label and not rival.label
        ours, theirs = (_ASIDES.isdisjoint(self._reply.before(each.start, 8)) for each in (match, rival))
        return is_main and not weaker and (theirs, -rival.start) > (ours, -match.start)

    def _wording(self, figure: Quantity) -> set[str]:
        near = self._reply.around(figure.start, figure.start + 1)
        return {word for word in near - FILLERS - {"also"} if word.isalpha()}

    def _alternatives(self, figures: Sequence[Quantity]) -> set[int]:
        """Figures offered beside others that are no fact: `44, 45 or 46 runs`."""
        unexpected = {figure.start for figure in figures if not self._expected(figure)}
        groups = as_lists(figures, partial(figures_side_by_side, self._reply))
        lists = (group for group in groups if "or" in self._reply.words[group[0].start : group[-1].start])
        starts = [{each.start for each in group} for group in lists]
        return {start for group in starts if group & unexpected for start in group}

    def _says_none(self, fact: Fact) -> bool:
        """`never dismissed`, `no wins`, `won none`."""
        reply, measure = self._reply, self._known.measures[fact]
        named = ((start, end) for start, end, found in self._known.find(reply) if found == measure)
        return any(_NONE & {*reply.before(start, 4), *reply.words[end : end + 1]} for start, end in named)
