"""Which of a reply's numbers stands for which key fact."""

from collections.abc import Sequence
from decimal import Decimal

from pytest_cricket.core.question import Fact
from pytest_cricket.judges.rules.claims import Prose
from pytest_cricket.judges.rules.mentions import Mention, find_mentions
from pytest_cricket.judges.rules.tokens import FILLERS, is_year, rounds_to, words, wordset

_SYNONYMS = [
    wordset(group)
    for group in ("wins won victories", "matches games played", "dismissals dismissed", "balls deliveries faced")
]
_PERCENT = wordset("percent percentage")
_ALTERNATIVES = wordset("or maybe perhaps possibly")
#: How many figures that are no fact a reply may hold before it is read as a table.
_CROWD = 10


class Figures:
    """The numbers that a reply asserts, matched with the facts that are numbers."""

    def __init__(self, facts: Sequence[Fact], reply: Prose) -> None:
        self._reply = reply
        self._values = {fact: Decimal(str(fact.value)) for fact in facts if not isinstance(fact.value, str)}
        self._cues = {fact: _cues(fact) for fact in self._values}
        self._all_cues = frozenset().union(*self._cues.values())
        asserted = [index for index in range(len(reply.words)) if reply.asserts_number(index)]
        hedged = self._hedged(asserted) | self._buried(asserted)
        self._labels = {index: self._label(index) for index in asserted if index not in hedged}
        self._places = {fact: self._find(fact) for fact in self._values}
        self._owners = find_mentions(reply, {fact.about: [fact.about] for fact in facts if fact.about})

    def gives(self, fact: Fact) -> bool:
        return bool(self._places.get(fact)) or (self._values.get(fact) == 0 and self._says_none(fact))

    def swaps(self, one: Fact, other: Fact) -> bool:
        """Whether two figures come in one order and their owners in the other, as in `A had b and B had a`."""
        if not (one.about and other.about) or one.about == other.about or one.label != other.label:
            return False
        places = self._places.get(one), self._places.get(other)
        if not places[0] or not places[1] or set(places[0]) & set(places[1]):
            return False
        (first, early), (last, late) = sorted([(places[0][0], one.about), (places[1][0], other.about)])
        return self._first_owner(first, last, early, late) != early

    def _find(self, fact: Fact) -> list[int]:
        cues = self._cues[fact]
        matching = [index for index in self._labels if self._equals(index, fact) and self._fits_ratio(index, fact)]
        if fact.about and is_year(fact.about):
            years = {None, *(other.about for other in self._values)}
            matching = [index for index in matching if self._year_beside(index) in years]
        labelled = [index for index in matching if self._labels[index] & cues]
        # A number with no label does not count where the fact's own label is on another.
        taken = any(label and label <= cues and not self._expected(index) for index, label in self._labels.items())
        unlabelled = [] if taken and not fact.about else [index for index in matching if not self._labels[index]]
        # Where 120 runs and a rate of 120.0 both fit, the one with decimals is the rate.
        return sorted(
            labelled + unlabelled, key=lambda index: ("." not in str(self._reply.tokens[index].number), index)
        )

    def _year_beside(self, index: int) -> str | None:
        tokens = self._reply.tokens
        near = [at for at in range(max(0, index - 4), min(len(tokens), index + 4)) if is_year(tokens[at].text)]
        near.sort(key=lambda at: (abs(tokens[at].clause - tokens[index].clause), abs(at - index)))
        return tokens[near[0]].text if near else None

    def _equals(self, index: int, fact: Fact) -> bool:
        given, value = self._reply.tokens[index].number or Decimal(0), self._values[fact]
        return given == value if isinstance(fact.value, int) else rounds_to(given, value)

    def _expected(self, index: int) -> bool:
        return any(self._equals(index, fact) for fact in self._values)

    def _label(self, index: int) -> set[str]:
        """The facts' own words that a number carries: its unit, and the nearest before it that is no other's unit."""
        reply = self._reply
        unit = set(reply.after(index + 1, 1)) & self._all_cues
        if unit & _PERCENT:
            return unit
        for at in range(index - 1, max(-1, index - (2 if unit else 5)), -1):
            if reply.tokens[at].number is not None or reply.words[at] == "and":
                break
            if reply.words[at] in self._all_cues and reply.tokens[at].sentence == reply.tokens[index].sentence:
                owned = at > 0 and reply.tokens[at - 1].number is not None and reply.before(at, 1)
                return unit if owned else unit | {reply.words[at]}
        return set() if self._ratio_part(index) == "part" else unit

    def _ratio_part(self, index: int) -> str | None:
        """`6 of 10`, `6 times out of 10` and `6/10` have a part and a whole."""
        tokens = self._reply.tokens
        for step, role in ((1, "part"), (-1, "whole")):
            for other in range(index + step, index + 6 * step, step):
                if 0 <= other < len(tokens) and tokens[other].number is not None:
                    first, last = sorted((index, other))
                    gap = [word for word in self._reply.words[first + 1 : last] if word not in ("their", "the", "out")]
                    ratio = gap[-1:] == ["of"] and len(gap) <= 2 and not _PERCENT & set(gap)
                    if (ratio or tokens[last].glue == "/") and tokens[first].clause == tokens[last].clause:
                        return role
                    break
        return None

    def _fits_ratio(self, index: int, fact: Fact) -> bool:
        """Of the facts that are counts, only the largest can be the whole."""
        counts = [other for other in reversed(self._values) if isinstance(other.value, int)]
        return self._ratio_part(index) != "whole" or fact is max(counts, key=self._values.__getitem__, default=None)

    def _hedged(self, asserted: Sequence[int]) -> set[int]:
        """Numbers offered beside others of their kind that are no fact: `44, 45 or 46 runs`."""
        reply = self._reply
        groups: list[list[int]] = []
        for index in (index for index in asserted if not is_year(reply.words[index])):
            gap = set(reply.words[groups[-1][-1] + 1 : index]) if groups else {""}
            if gap - set(reply.after(index + 1, 1)) <= _ALTERNATIVES and not reply.tokens[index].aside:
                groups[-1].append(index)
            else:
                groups.append([index])
        offered = [g for g in groups if len(g) > 2 or not _ALTERNATIVES.isdisjoint(reply.words[g[0] : g[-1]])]
        return {index for group in offered if not all(map(self._expected, group)) for index in group}

    def _buried(self, asserted: Sequence[int]) -> set[int]:
        """A pasted table holds every candidate. Among many figures, only a sentence that names a fact asserts one."""
        tokens = self._reply.tokens
        if sum(not (is_year(tokens[index].text) or self._expected(index)) for index in asserted) <= _CROWD:
            return set()
        owners = {word for fact in self._values for word in words(fact.about or "")}
        cues = (self._all_cues | owners) - _PERCENT
        naming = {token.sentence for token in tokens if token.text in cues}
        return {index for index in asserted if tokens[index].sentence not in naming}

    def _says_none(self, fact: Fact) -> bool:
        """`never dismissed`, `no wins`, `won none`."""
        reply, cues = self._reply, self._cues[fact] | {"out"}
        if any(label & cues and not self._expected(index) for index, label in self._labels.items()):
            return False
        cued = (index for index, word in enumerate(reply.words) if word in cues)
        return any(
            {"no", "not", "never", "without", "none"} & {*reply.before(i, 3), *reply.after(i + 1, 1)} for i in cued
        )

    def _first_owner(self, first: int, last: int, early: str, late: str) -> str:
        """Whose figure the reply gives first, of the two at `first` and `last`."""
        reply = self._reply
        nearest = {name: self._nearest(name, first, last) for name in (early, late)}
        named = sorted((mention.start, name) for name, mention in nearest.items() if mention)
        if len(named) == 1:
            start, name = named[0]
            return name if abs(start - first) <= abs(start - last) else {early: late, late: early}[name]
        if not named:
            asked = find_mentions(Prose(" ".join(reply.question)), {name: [name] for name in (early, late)})
            order = list(dict.fromkeys(mention.candidate for mention in asked))
            if len(order) < 2:
                return early
        else:
            order = [name for _, name in named]
        # `It fell to 7 from 8` gives the later figure first.
        backwards = reply.before(first, 1) == ("to",) and reply.before(last, 1) == ("from",)
        return order[backwards and not any(first < start < last for start, _ in named)]

    def _nearest(self, name: str, first: int, last: int) -> Mention | None:
        tokens = self._reply.tokens

        def distance(mention: Mention) -> tuple[int, int]:
            edge = min(max(mention.start, first), last)
            return abs(tokens[mention.start].clause - tokens[edge].clause), abs(mention.start - edge)

        return min((mention for mention in self._owners if mention.candidate == name), key=distance, default=None)


def _cues(fact: Fact) -> frozenset[str]:
    """The words that mark a number as this fact: the last of its label, and their like."""
    head = [word for word in words(fact.label) if word not in FILLERS][-1:]
    cues = frozenset(head).union(*(group for group in _SYNONYMS if not group.isdisjoint(head)))
    return cues | _PERCENT if isinstance(fact.value, float) else cues
