"""Which parts of the pages a model is asked about. Editing one page changes no other page's parts."""

import heapq
import math
import re
import textwrap
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, zip_longest
from typing import NamedTuple, TypeVar

from pytest_cricket.core.text import digest
from pytest_cricket.tools.drafting.documents import Page
from pytest_cricket.tools.drafting.vetting import key_words

T = TypeVar("T")
MAX_PART_LENGTH = 2500
#: A question is looked up in this many parts.
NEAREST = 3
_MAX_QUESTIONS = 6
_SENTENCE = re.compile(r"[^.!?\n\u3002]{20,}")


class Part(NamedTuple):
    page: Page
    text: str

    @property
    def questions(self) -> int:
        """How many questions to ask the model for: about one a sentence."""
        return max(1, min(len(_SENTENCE.findall(self.text)), _MAX_QUESTIONS))


def parts_of(page: Page) -> Iterator[Part]:
    lines: list[str] = []
    size = 0
    for paragraph in page.text.split("\n"):
        for line in textwrap.wrap(paragraph, MAX_PART_LENGTH) if len(paragraph) > MAX_PART_LENGTH else [paragraph]:
            if size + len(line) > MAX_PART_LENGTH and lines:
                yield Part(page, "\n".join(lines))
                lines, size = [], 0
            lines.append(line)
            size += len(line) + 1
    yield Part(page, "\n".join(lines))


class PartIndex:
    """Finds the parts that share most words with a question. A rare word counts for more than a common one."""

    def __init__(self, pages: Sequence[Page]) -> None:
        self._parts = [(key_words(part.text), part) for page in pages for part in parts_of(page)]
        self._uses = Counter(word for words, _ in self._parts for word in words)

    def nearest(self, question: str) -> list[Part]:
        asked = key_words(question)
        best = heapq.nlargest(
            NEAREST, self._parts, key=lambda each: math.fsum(1 / self._uses[w] for w in asked & each[0])
        )
        return [part for _, part in best]


def choose_parts(pages: Sequence[Page], count: int, seed: int) -> list[Part]:
    """Enough for twice `count` questions, since many are dropped: a part of each page, then a second, and so on."""
    chosen = sorted(pages, key=lambda page: digest(seed, page.id))[: math.ceil(count * 1.25)]
    return in_turns([list(_parts_for(page, 2 * count / len(chosen), seed)) for page in chosen])


def in_turns(groups: Sequence[Sequence[T]]) -> list[T]:
    """The first of each group, then the second of each, and so on."""
    return [item for item in chain.from_iterable(zip_longest(*groups)) if item is not None]


def _parts_for(page: Page, wanted: float, seed: int) -> Iterator[Part]:
    for _, part in sorted(enumerate(parts_of(page)), key=lambda numbered: digest(seed, page.id, numbered[0])):
        yield part
        if (wanted := wanted - part.questions) <= 0:
            return
