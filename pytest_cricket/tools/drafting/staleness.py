"""Whether a bank is still true to its documents, for `pytest-cricket validate --docs`."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from heapq import nlargest

from pytest_cricket.core.records.question import Question
from pytest_cricket.core.scores.retrieval import same_page, spellings
from pytest_cricket.core.text import one_line, suggestion
from pytest_cricket.tools.drafting.documents import Page
from pytest_cricket.tools.drafting.readers import from_markdown, from_rst
from pytest_cricket.tools.drafting.vetting import SENTENCE_END, key_words

_TOKEN = re.compile(r"((?:(?<![\w-])-)?\d+(?:[.,]\d+)*)|([^\W\d_]+|[%$\xa3\u20ac\u2713\u2717])")


class Documents:
    def __init__(self, pages: Sequence[Page]) -> None:
        self._pages = pages
        self._texts = {page.id: _comparable(page.text) for page in pages}
        self._covered: set[str] = set()
        self._by_spelling = defaultdict(list)
        for page in pages:
            for spelling in set(spellings(page.id)):
                self._by_spelling[spelling].append(page)

    @property
    def uncovered(self) -> list[str]:
        """The pages that none of the questions checked so far has as a source, or quotes."""
        return [page.id for page in self._pages if page.id not in self._covered]

    def problems(self, question: Question) -> Iterator[str]:
        named = {source: self._named(source) for source in question.sources}
        own = [page for pages in named.values() for page in pages]
        holders = self._holding(question.quote, own) if question.quote else []
        elsewhere = self._holding(question.quote, self._pages) if question.quote and not holders else []
        self._covered.update(page.id for page in own or elsewhere)
        moved = f" The quote is now on {elsewhere[0].id!r}: update `source`." if elsewhere else ""
        for source in (source for source, pages in named.items() if not pages):
            yield f"source: there is no page {source!r}.{moved or suggestion(source, self._texts)}"
        if question.quote and not holders and not elsewhere:
            page, text = _nearest(question.quote, own or self._pages)
            yield f'quote: no page says "{one_line(question.quote)}"\n  The nearest text, on {page}: "{one_line(text)}"'
        elif elsewhere and named and all(named.values()):
            yield f"quote: is no longer on {question.source!r}.{moved}"

    def _named(self, source: str) -> list[Page]:
        found = {page.id: page for spelling in spellings(source) for page in self._by_spelling.get(spelling, ())}
        return [page for page in found.values() if same_page(source, page.id)]

    def _holding(self, quote: str, pages: Sequence[Page]) -> list[Page]:
        """A quote may have been copied from a page's source, with its markup, and may skip words with `...`."""
        for read in (lambda text: ("", text), from_markdown, from_rst) if pages else ():
            pieces = [_comparable(piece) for piece in re.split(r"\.\.\.|\u2026", read(quote)[1])]
            found = [page for page in pages if all(piece in self._texts[page.id] for piece in pieces)]
            # In a PDF, a sentence may run on from one page to the next.
            runs_on = len(pages) > 1 and "".join(pieces) in "".join(self._texts[page.id] for page in pages)
            if any(pieces) and (found or (runs_on and pages is not self._pages)):
                return found or list(pages)
        return []


def _comparable(text: str) -> str:
    """Only the letters, figures and signs of money. A figure is in brackets, so that 30 is not found in 130."""
    plain = text.casefold().replace("\N{MINUS SIGN}", "-")
    return "".join(word or f"<{figure}>" for figure, word in _TOKEN.findall(plain))


def _nearest(quote: str, pages: Sequence[Page]) -> tuple[str, str]:
    words = key_words(quote)
    sentences = ((page.id, sentence) for page in pages for sentence in SENTENCE_END.split(page.text))
    likely = nlargest(5, sentences, key=lambda each: len(words & key_words(each[1])))
    return max(likely, key=lambda each: SequenceMatcher(None, quote[:500], each[1][:500]).ratio())
