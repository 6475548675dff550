"""Finding the person, team or year that each figure belongs to, so that swapped figures are noticed."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby

from pytest_cricket.judges.reading.mentions import Mention, find_mentions, spans
from pytest_cricket.judges.reading.prose import Prose
from pytest_cricket.judges.reading.quantities import Quantity
from pytest_cricket.judges.reading.tokens import is_year, wordset

_ATTACHING = wordset("in for by at when while during from over")
_THE_REST = ("other", "the rest", "elsewhere", "everyone else", "everywhere else", "league average")
_COMPARING = wordset("against vs")
_DETACHING = wordset("and but whereas to than compared with")


def find_owners(prose: Prose, names: Sequence[str]) -> list[Mention]:
    """Where each owner is named. If the owners are years, any other year counts as one too."""
    spellings = {name: [name, *spans(name), *(_THE_REST if name.startswith("other ") else ())] for name in names}
    if any(map(is_year, names)):
        spellings |= {word: [word] for word in set(prose.words) if is_year(word)}
    return find_mentions(prose, spellings)


def bind_owners(
    prose: Prose, figures: Sequence[Quantity], mentions: Sequence[Mention], order: Sequence[str]
) -> dict[int, str]:
    """Map each figure's token to its owner, where that is clear. `order` is used if the reply names nobody."""
    sentences: dict[int, list[Quantity | Mention]] = defaultdict(list)
    items: list[Quantity | Mention] = [*figures, *mentions]
    for item in sorted(items, key=lambda item: item.start):
        sentences[prose.tokens[item.start].sentence].append(item)
    owners: dict[int, str] = {}
    heading = list(order)
    for items in sentences.values():
        if named := [item.candidate for item in items if isinstance(item, Mention)]:
            heading = list(dict.fromkeys(named))
        if len(named) < len(items):
            owners |= _in_sentence(prose, items, [] if named else heading, order)
            heading = []
    return owners


def _in_sentence(
    prose: Prose, items: Sequence[Quantity | Mention], heading: Sequence[str], order: Sequence[str]
) -> Iterator[tuple[int, str]]:
    runs = [list(run) for _, run in groupby(items, key=type)]
    before: list[Mention] = []
    for at, run in enumerate(runs):
        figures = [item for item in run if isinstance(item, Quantity)]
        if not figures:
            before = before if at else [item for item in run if isinstance(item, Mention)]
            continue
        after = [item for each in runs[at + 1 : at + 2] for item in each if isinstance(item, Mention)]
        if after and _attaches(prose, figures[-1], after[0]):
            if len(after) == len(figures) > 1 and at + 2 == len(runs) and _is_list(prose, after):
                yield from _in_order(prose, figures, [mention.candidate for mention in after])
                return
            yield figures.pop().start, after[0].candidate
            before = [mention for mention in before if mention.candidate != after[0].candidate]
            after = after[1:]
        if figures:
            yield from _owners_first(prose, figures, before, heading, order)
        before = after


def _attaches(prose: Prose, figure: Quantity, owner: Mention) -> bool:
    """Whether an owner follows its figure: `7.85 in 2020`, `132.1 (243 off 184) for de Kock` and `139.2 (2023)`."""
    if owner.start - figure.end > 12:
        return False
    inside = prose.tokens[figure.start].bracketed
    gap = prose.tokens[figure.start + 1 : owner.start + 1]
    if gap[-1].bracketed != inside:
        opened = not inside and "(" in "".join(token.marks for token in gap[-3:]) and len(gap) <= 5
        return opened and not _leads_a_figure(prose, owner.end)
    gap = [token for token in gap if token.bracketed == inside]
    said = {token.text for token in gap[:-1]}
    if said & _DETACHING or any(mark in token.marks for token in gap for mark in ",;:|") or len(gap) > 8:
        return False
    return (bool(said & _ATTACHING) and not said & _COMPARING) or not _leads_a_figure(prose, owner.end)


def _leads_a_figure(prose: Prose, end: int) -> bool:
    """Whether a figure follows a name: `Rabada's 9.12`, `Rabada (9.12)` and `Rabada at 9.12`."""
    at = end + (prose.after(end, 1) in (("at",), ("on",), ("with",)))
    return prose.continues(at) and prose.tokens[at].number is not None and prose.tokens[at].marks in ("", ":", "(")


def _is_list(prose: Prose, mentions: Sequence[Mention]) -> bool:
    return mentions[-1].start - mentions[-2].end <= 3 and "and" in prose.words[mentions[-2].end : mentions[-1].start]


def _owners_first(
    prose: Prose, figures: Sequence[Quantity], before: Sequence[Mention], heading: Sequence[str], order: Sequence[str]
) -> Iterator[tuple[int, str]]:
    """Figures that come after their owners: `A had 1`, or `A and B had 1 and 2`."""
    named = [mention.candidate for mention in before] or list(heading)
    if len(figures) > 1 and "respectively" in prose.sentences[prose.tokens[figures[0].start].sentence]:
        named = named[-len(figures) :]
    elif len(before) == 2 and "," in _marks(prose, before[0].end, before[1].start) and not named[0][:4].isdigit():
        named = named[1:]  # Each has a clause of its own.
    if len(figures) == len(named) == len(set(named)):
        yield from _in_order(prose, figures, named)
    elif len(figures) == len(order) and all(name[:4].isdigit() for name in order):
        yield from _in_order(prose, figures, order)
    elif before and (len(set(named)) == 1 or figures[0].start - before[-1].end <= 5):
        compared = "than" in prose.before(before[-1].start, 3) and "," in _marks(
            prose, before[-1].end, figures[0].start
        )
        if len(set(named)) == 1 or not compared:
            yield figures[0].start, named[-1]


def _marks(prose: Prose, first: int, last: int) -> str:
    return "".join(token.marks for token in prose.tokens[first : last + 1])


def _in_order(prose: Prose, figures: Sequence[Quantity], names: Sequence[str]) -> Iterator[tuple[int, str]]:
    starts = [figure.start for figure in figures]
    origins = [at for at in starts if "from" in prose.before(at, 2)]
    if origins and all(name[:4].isdigit() for name in names):  # `It fell to 7 from 8` gives the later figure first.
        starts, names = sorted(starts, key=lambda at: at != origins[0]), sorted(names)
    return zip(starts, names, strict=True)
