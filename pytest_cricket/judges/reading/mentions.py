"""Finding candidates in prose under their usual names: JJ Bumrah, Jasprit Bumrah, Bumrah."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from pytest_cricket.judges.reading.prose import Phrase, Prose
from pytest_cricket.judges.reading.tokens import FILLERS, words, wordset

#: Each candidate, with every way to write it in full.
Names = Mapping[str, Sequence[str]]

_CONNECTORS = wordset("and or nor vs either maybe perhaps possibly else the both also percent")
#: Capitalised words before a surname that are not a first name.
_TITLES = FILLERS | wordset(
    "mr mrs ms dr sir captain skipper opener batter batsman bowler spinner pacer seamer keeper answer not maybe "
    "perhaps either both but while whereas against between overall yes no only since because however therefore "
    "despite although though winner verdict player ipl rate economy"
)


class Mention(NamedTuple):
    """The tokens from `start` up to `end` name `candidate`."""

    candidate: str
    start: int
    end: int


def find_mentions(prose: Prose, names: Names) -> list[Mention]:
    """Where each candidate is named. The longest form wins, and one that fits two candidates names neither."""
    full, short = defaultdict(set), defaultdict(set)
    for candidate, spellings in names.items():
        for name in spellings:
            full[words(name)].add(candidate)
            for form in _short_forms(name):
                short[form].add(candidate)
    lengths = sorted({len(form) for form in (*full, *short) if form}, reverse=True)
    initials = {candidate: _initials(spellings) for candidate, spellings in names.items()}
    found, start = [], 0
    while start < len(prose.words):
        forms = (prose.words[start : start + length] for length in lengths)
        form = next((form for form in forms if form in full or form in short), ())
        fitting = full.get(form) or _fitting(prose, start, short.get(form, set()), initials)
        # The option `A` is not the article.
        if form and len(fitting) == 1 and (not FILLERS.issuperset(form) or _is_capitalised(prose, start)):
            found.append(Mention(min(fitting), start, start + len(form)))
        start += len(form) or 1
    return found


def spans(name: str) -> list[str]:
    """Other ways to write `2008 to 2010`."""
    span = re.fullmatch(r"(\d{4}) to (\d\d)(\d\d)", name)
    return [span.expand(form) for form in (r"\1-\2\3", r"\1-\3", r"\1 and \2\3", r"\1 through \2\3")] if span else []


def _short_forms(name: str) -> Iterator[Phrase]:
    """`Bumrah` for `JJ Bumrah`; `Chennai` and `CSK` for `Chennai Super Kings`."""
    parts = name.split()
    if len(parts) < 2 or not (parts[0][0].isupper() and parts[-1][0].isupper()):
        return
    if len(parts) > 2:
        yield words("".join(part[0] for part in parts))
    for part in (parts[-1], parts[0]):
        if len(part) > 2 and not part.isupper():
            yield words(part)


def _initials(spellings: Iterable[str]) -> set[str]:
    parts = [part for name in spellings for part in name.split()[:-1]]
    return {letter for part in parts for letter in (part if part.isupper() else part[0]).casefold()}


def _is_capitalised(prose: Prose, index: int) -> bool:
    return not prose.proper or prose.words[index] in prose.proper


def _fitting(prose: Prose, start: int, candidates: set[str], initials: Mapping[str, set[str]]) -> set[str]:
    """Those whom a short form can mean. `Ishant Sharma` is I Sharma, and is not RG Sharma."""
    if not candidates or not _is_capitalised(prose, start):
        return set()
    first = "".join(prose.before(start, 1))
    if first in prose.proper and first not in _TITLES and first not in prose.asked and not first.endswith("ly"):
        return {candidate for candidate in candidates if first[0] in initials[candidate]}
    return candidates


def names_side_by_side(prose: Prose, last: Mention, mention: Mention) -> bool:
    """Whether two names are in one list, as in `Kohli or Pant` and `Kohli 82, Pant 40`."""
    if any(token.text not in _CONNECTORS and token.number is None for token in prose.tokens[last.end : mention.start]):
        return False
    same_sentence = prose.tokens[last.start].sentence == prose.tokens[mention.start].sentence
    return same_sentence or not any(word.isalpha() for word in prose.after(mention.end, 1))
