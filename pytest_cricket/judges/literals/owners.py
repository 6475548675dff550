"""Finding the person, team or year that each figure belongs to, so that swapped figures are noticed."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby, zip_longest

from pytest_cricket.judges.reading.mentions import Mention, find_mentions, spans
from pytest_cricket.judges.reading.prose import Prose
from pytest_cricket.judges.reading.quantities import Quantity
from pytest_cricket.judges.reading.tokens import is_year, wordset

_ATTACHING = wordset("in for by at when while during from over")
_THE_REST = ("other", "the rest", "elsewhere", "everyone else", "everywhere else", "league average")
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
            owners |= _in_sentence(prose, items, [] if named else heading)
            heading = []
    return owners


def _in_sentence(
    prose: Prose, items: Sequence[Quantity | Mention], heading: Sequence[str]
) -> Iterator[tuple[int, str]]:
    """A figure belongs to an owner that follows it closely. The others are shared out among those that came before."""
    runs = [list(run) for _, run in groupby(items, key=type)]
    before = list(heading)
    for run, following in zip_longest(runs, runs[1:], fillvalue=list[Quantity | Mention]()):
        figures = [item for item in run if isinstance(item, Quantity)]
        after = [item for item in following if isinstance(item, Mention)]
        if not figures:
            before = _subjects(prose, run) if run is runs[0] else before
            continue
        if after and _attaches(prose, figures[-1], after[0]):
            if len(after) == len(figures) and following is runs[-1]:  # `7 and 8 in 2020 and 2021`
                yield from _in_order(prose, figures, [mention.candidate for mention in after])
                return
            owner = after.pop(0).candidate
            yield figures.pop().start, owner
            before = [name for name in before if name != owner]
        if len(figures) == len(before) == len(set(before)):
            yield from _in_order(prose, figures, before)
        elif figures and len(set(before)) == 1:
            yield figures[0].start, before[0]
        before = _subjects(prose, after)


def _subjects(prose: Prose, items: Sequence[Quantity | Mention]) -> list[str]:
    """The owners of the figures that come next. In `Although A took more, B went at 7`, that is only B."""
    named = [item for item in items if isinstance(item, Mention)]
    between = prose.tokens[named[0].end : named[1].start + 1] if len(named) == 2 else ()
    apart = any("," in token.marks for token in between) and not named[0].candidate[:4].isdigit()
    return [mention.candidate for mention in (named[1:] if apart else named)]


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
    if said & _DETACHING or any(mark in token.marks for token in gap for mark in ",;:|"):
        return False
    return (bool(said & _ATTACHING) and not said & {"against", "vs"}) or not _leads_a_figure(prose, owner.end)


def _leads_a_figure(prose: Prose, end: int) -> bool:
    """Whether a figure follows a name: `Rabada's 9.12`, `Rabada (9.12)` and `Rabada at 9.12`."""
    at = end + (prose.after(end, 1) in (("at",), ("on",), ("with",)))
    return prose.continues(at) and prose.tokens[at].number is not None and prose.tokens[at].marks in ("", ":", "(")


def _in_order(prose: Prose, figures: Sequence[Quantity], names: Sequence[str]) -> Iterator[tuple[int, str]]:
    starts = [figure.start for figure in figures]
    origins = [at for at in starts if "from" in prose.before(at, 2)]
    if origins and all(name[:4].isdigit() for name in names):  # `It fell to 7 from 8` gives the later figure first.
        starts, names = sorted(starts, key=lambda at: at != origins[0]), sorted(names)
    return zip(starts, names, strict=True)
