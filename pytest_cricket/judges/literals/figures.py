"""Whether a reply gives each key fact that is a number, leaves it out, or gives another value in its place."""

from collections.abc import Sequence
from decimal import Decimal
from enum import IntEnum

from pytest_cricket.core.records.question import Fact
from pytest_cricket.judges.literals.measures import Figure, Vocabulary, read_figures
from pytest_cricket.judges.literals.owners import bind_owners, find_owners
from pytest_cricket.judges.reading.mentions import Names, find_mentions
from pytest_cricket.judges.reading.prose import Prose
from pytest_cricket.judges.reading.quantities import alternatives, rounds_to
from pytest_cricket.judges.reading.tokens import FILLERS, is_year, wordset

_DIGRESSING = wordset(
    "overall across career context comparison reference usually typically other elsewhere league previous earlier "
    "otherwise including example best highest"
)
_SUMMING = wordset("total altogether combined therefore thus so summary conclusion all")
_CONTRASTING = wordset("but while whereas however")
_CORRECTING = wordset("actually correction final")
_NONE = wordset("no not never without none")
_MAX_FIGURES = 20
WINNER = "winner"


class Prominence(IntEnum):
    """How directly a reply offers a figure as its answer."""

    ANOTHER_YEAR = 0
    DIGRESSION = 1
    PLAIN = 2
    CORRECTION = 3


class Figures:
    """The figures that a reply asserts, matched with the facts that are numbers."""

    def __init__(self, reply: Prose, known: Vocabulary, sides: Names) -> None:
        """`sides` has the names of the `WINNER` and of its rivals. A figure about nobody else is the winner's."""
        self._reply, self._known = reply, known
        self._facts = list(known.measures)
        figures = [each for each in read_figures(reply, known) if not each.quantity.date or self._expected(each)]
        self._hedged = self._alternatives(figures)
        self._figures = [figure for figure in figures if not figure.quantity.limit]
        self._names = list(dict.fromkeys(fact.about for fact in self._facts if fact.about))
        self._mentions = find_owners(reply, self._names) if self._names else find_mentions(reply, sides)
        self._owners: dict[tuple[str, bool], dict[int, str]] = {}
        self._asked = Prose(reply.question_text)
        self._asked_years = set(_lone_years(self._asked).values())
        years = _lone_years(reply)
        self._first_year = min(years, default=0)
        self._years_by_sentence = {reply.tokens[at].sentence: year for at, year in years.items()}
        #: The sentences in which a fact was found.
        self.sentences: set[int] = set()

    def gives(self, fact: Fact) -> bool:
        matches, rivals = self._matches(fact), self._rivals(fact)
        standing = [match for match in matches if not any(self._displaces(rival, match, fact) for rival in rivals)]
        self.sentences |= {self._reply.tokens[match.quantity.start].sentence for match in standing}
        return bool(standing) or (fact.value == 0 and not self.in_place_of(fact) and self._says_none(fact))

    def in_place_of(self, fact: Fact) -> str | None:
        """The value that the reply gives under this fact's label, if it is another."""
        labelled = (rival for rival in self._rivals(fact) if rival.measure or rival.whole or fact.core)
        plain = (rival for rival in labelled if self._prominence(rival, fact) >= Prominence.PLAIN)
        return next((self._reply.words[rival.quantity.start] for rival in plain), None)

    def _matches(self, fact: Fact) -> list[Figure]:
        fitting = (figure for figure in self._figures if self._equals(figure, fact) and self._fits(figure, fact))
        own = (figure for figure in fitting if self._owner(figure, fact) in (None, fact.about))
        return [figure for figure in own if figure.quantity.start not in self._hedged][:_MAX_FIGURES]

    def _rivals(self, fact: Fact) -> list[Figure]:
        """Other values that the reply offers for the same measure and owner, the most prominent first."""
        measure = self._known.measures[fact]
        same = [other for other in self._facts if self._known.measures[other] == measure]
        same = [other for other in same if other.about == fact.about]
        rivals = [
            figure
            for figure in self._figures
            if self._offered_as(figure, fact)
            and self._owner(figure, fact) == fact.about
            and not any(self._equals(figure, other) for other in (same if figure.measure else self._facts))
        ]
        return sorted(rivals, key=lambda rival: -self._prominence(rival, fact))[:_MAX_FIGURES]

    def _equals(self, figure: Figure, fact: Fact) -> bool:
        quantity, value = figure.quantity, Decimal(str(fact.value))
        if isinstance(fact.value, int) or (quantity.currency and quantity.scale == 1):
            return value in (quantity.value, quantity.value / quantity.scale)
        step = Decimal(1).scaleb(int(value.as_tuple().exponent))
        return any(rounds_to(quantity.value / by, quantity.step / by, value, step) for by in {1, quantity.scale})

    def _expected(self, figure: Figure) -> bool:
        return any(self._equals(figure, fact) for fact in self._facts)

    def _fits(self, figure: Figure, fact: Fact) -> bool:
        """Whether nothing says that a figure measures something else."""
        measure = self._known.measures[fact]
        if figure.whole and self._is_whole(fact):
            return figure.measure in (None, measure) or figure.part
        if figure.whole and not figure.part and any(map(self._is_whole, self._facts)):
            return False
        if figure.measure:
            return figure.measure == measure
        if isinstance(fact.value, float) and figure.quantity.step >= 1 and (figure.part or figure.quantity.operand):
            return False
        if figure.change or (figure.quantity.percent and measure in ("wins", "matches", "runs", "wickets", "balls")):
            return figure.change and measure == fact.label
        return figure.part != self._is_whole(fact) if figure.part else not figure.whole

    def _is_whole(self, fact: Fact) -> bool:
        """Of the facts that are counts, only the largest can be what the others are out of."""
        counts = [other for other in reversed(self._facts) if isinstance(other.value, int)]
        counts = [other for other in counts if other.about == fact.about]
        return len(counts) > 1 and fact is max(counts, key=lambda other: other.value)

    def _offered_as(self, figure: Figure, fact: Fact) -> bool:
        """Whether a figure has the fact's label or, if it has no label, the same form, such as a percentage."""
        quantity, measure = figure.quantity, self._known.measures[fact]
        if figure.change or quantity.operand or not self._fits(figure, fact):
            return False
        if figure.measure or isinstance(fact.value, int):
            return bool(figure.measure) or (figure.whole and measure == "matches") or (figure.part and fact.core)
        return quantity.percent if measure.endswith("win rate") else quantity.step < 1 or quantity.percent

    def _owner(self, figure: Figure, fact: Fact) -> str | None:
        if not fact.about and (self._names or not self._mentions):
            return None
        key = self._known.measures[fact], self._is_whole(fact)
        if key not in self._owners:
            alike = [other for other in self._facts if self._known.measures[other] == key[0]]
            offered = [
                each.quantity
                for each in self._figures
                if self._offered_as(each, fact)
                or (not each.quantity.operand and self._fits(each, fact) and any(self._equals(each, f) for f in alike))
            ]
            self._owners[key] = bind_owners(self._reply, offered, self._mentions, self._order(alike))
        owner = self._owners[key].get(figure.quantity.start)
        return None if owner == WINNER and not fact.about else owner

    def _order(self, facts: Sequence[Fact]) -> list[str]:
        """Owners in the order that the question gives, or else the answer."""
        names = {fact.about: [fact.about] for fact in facts if fact.about}
        asked = find_mentions(self._asked, names)
        order = list(dict.fromkeys(mention.candidate for mention in asked))
        return order if len(order) == len(names) else list(names)

    def _prominence(self, figure: Figure, fact: Fact) -> Prominence:
        reply, token = self._reply, self._reply.tokens[figure.quantity.start]
        year = self._years_by_sentence.get(token.sentence)
        near = {*reply.before(figure.quantity.start, 20), *reply.after(figure.quantity.end, 3)}
        opening = set() if near & _CONTRASTING else reply.opening(figure.quantity.start)
        unasked = year and year not in self._asked_years and not (fact.about or "")[:4].isdigit()
        if unasked and (token.sentence or figure.quantity.start > self._first_year):
            return Prominence.ANOTHER_YEAR
        if (near | opening) & _CORRECTING - reply.asked:
            return Prominence.CORRECTION
        owned = fact.about and self._owner(figure, fact) == fact.about and fact.about.startswith("other ")
        return (
            Prominence.DIGRESSION if (near | opening) & (_DIGRESSING - reply.asked) and not owned else Prominence.PLAIN
        )

    def _displaces(self, rival: Figure, match: Figure, fact: Fact) -> bool:
        """Whether the reply's value for a fact is the rival, or is in doubt, although the right one is there too."""
        ours, theirs = self._prominence(match, fact), self._prominence(rival, fact)
        if ours != theirs:
            return theirs > ours and (theirs is Prominence.CORRECTION or self._is_main_fact(fact))
        bare = not (match.measure or match.part or match.whole or match.quantity.percent)
        if rival.measure and bare and (match.quantity.operand or self._is_main_fact(fact)):
            return True
        if ours is Prominence.ANOTHER_YEAR or (rival.measure and self._wording(rival) == self._wording(match)):
            return not self._sums_up(match) or self._sums_up(rival)
        weaker = match.measure and not rival.measure and not (rival.quantity.percent or rival.part)
        earlier = rival.quantity.start < match.quantity.start
        return earlier and self._is_main_fact(fact) and not weaker and not self._sums_up(match)

    def _is_main_fact(self, fact: Fact) -> bool:
        """Whether a fact is the one that was asked for: a rate, or the first count. Other counts only support it."""
        return isinstance(fact.value, float) or fact is self._facts[0]

    def _sums_up(self, figure: Figure) -> bool:
        return figure.quantity.result or bool(
            _SUMMING & (self._reply.opening(figure.quantity.start) | self._wording(figure))
        )

    def _wording(self, figure: Figure) -> set[str]:
        near = self._reply.around(figure.quantity.start, figure.quantity.start + 1)
        return {word for word in near - FILLERS - {"also"} if word.isalpha()}

    def _alternatives(self, figures: Sequence[Figure]) -> set[int]:
        """Figures offered beside others of their kind that are no fact: `44, 45 or 46 runs`."""
        by_start = {figure.quantity.start: figure for figure in figures}
        hedged: set[int] = set()
        for group in alternatives(self._reply, [figure.quantity for figure in figures if not figure.quantity.operand]):
            members = [by_start[each.start] for each in group]
            offered = "or" in self._reply.words[group[0].start : group[-1].start] or len(group) > 2
            kinds = {each.measure for each in members if each.measure}
            if offered and len(kinds) <= 1:
                hedged |= set() if all(map(self._expected, members)) else {each.start for each in group}
        return hedged

    def _says_none(self, fact: Fact) -> bool:
        """`never dismissed`, `no wins`, `won none`, `unbeaten`, `lost all 3`."""
        reply, measure = self._reply, self._known.measures[fact]
        lost_all = any(figure.measure == "losses" and figure.part and figure.whole for figure in self._figures)
        if measure == "wins" and (lost_all or "winless" in reply.words):
            return True
        if measure == "wickets" and any(word in ("unbeaten", "undismiss", "out") for word in reply.words):
            spots = [at for at, word in enumerate(reply.words) if word == "out"]
            if not spots or any(not _NONE.isdisjoint(reply.before(at, 4)) for at in spots):
                return True
        named = ((start, end) for start, end, found in self._known.find(reply) if found == measure)
        return any(_NONE & {*reply.before(start, 4), *reply.words[end : end + 1]} for start, end in named)


def _lone_years(prose: Prose) -> dict[int, str]:
    """The years that do not start or end a range of years, by the index of their tokens."""
    years = {at: word for at, word in enumerate(prose.words) if is_year(word)}
    spanning = {at for at in years if any(at + step in years for step in (-2, -1, 1, 2))}
    spanning |= {at for at in years if prose.before(at, 1) == ("sinc",) or _follows_dash(prose, at + 1)}
    return {at: year for at, year in years.items() if at not in spanning}


def _follows_dash(prose: Prose, at: int) -> bool:
    return at < len(prose.tokens) and prose.tokens[at].marks == "-"
