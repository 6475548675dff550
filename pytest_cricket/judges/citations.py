"""Whether what a reply cites holds up. A cited URL is never fetched."""

from collections.abc import Mapping, Sequence
from functools import lru_cache, partial

from pytest_cricket.banks.corpus import split_pages
from pytest_cricket.core.json_text import json_objects
from pytest_cricket.core.records.messages import APP, SEARCH, Passage, Reply
from pytest_cricket.core.records.question import Question
from pytest_cricket.core.records.result import Citations, Outcome
from pytest_cricket.core.scores.retrieval import spellings
from pytest_cricket.core.scores.scorer import Measured, ScorerInput
from pytest_cricket.core.steps import Step
from pytest_cricket.judges.reading.citations import footnotes, named_in_json, named_in_prose
from pytest_cricket.judges.rules.support import supports

PRECISION, TRUST = NAMES = "citation-precision", "citation-trust"
#: A fixed context is the same long text in every case.
_split = lru_cache(maxsize=16)(split_pages)


class CitationScorer:
    def names(self, question: Question, *, retrieves: bool) -> Sequence[str]:
        return () if question.unanswerable else NAMES

    def prepare(self, evidence: ScorerInput) -> Step[Measured]:
        return Step(partial(_measure, evidence))


def _measure(evidence: ScorerInput) -> Measured:
    question, reply = evidence.question, evidence.reply
    if reply is None or question.unanswerable:
        return Measured(fields={"citations": Citations()})
    pages = _Pages(evidence, reply)
    cited = _cited(evidence, reply, pages)
    canonical = any(map(pages.is_source, cited)) if question.sources else None
    found, notes = Citations(cited=cited, canonical=canonical), ["It cites nothing."]
    if cited and pages.checkable:
        found, notes = _checked(evidence, reply, pages, cited, canonical)
    if not pages.checkable or evidence.outcome not in (Outcome.CORRECT, Outcome.WRONG, None):
        return Measured(dict.fromkeys(NAMES), fields={"citations": found})
    scores = {PRECISION: found.precision, TRUST: found.trust}
    return Measured(scores, {TRUST: tuple(notes)} if notes else {}, fields={"citations": found})


class _Pages:
    """The pages of one case: those that it could name, and among them those that its model could have read."""

    def __init__(self, evidence: ScorerInput, reply: Reply) -> None:
        question, self._mode, self._known = evidence.question, evidence.mode, evidence.pages
        returned = [Passage(id=source) if isinstance(source, str) else source for source in reply.sources or ()]
        self.returned = [page.id or "" for page in returned]
        self._reported = {name for page in self.returned for name in spellings(page)}
        self._says_what_it_used = reply.sources is not None
        self._given = list(dict.fromkeys(page for page in (*evidence.passages, *returned) if page.text))
        context = question.context or ""
        self._own = {source: _split(context).get(source, context) for source in question.sources}
        self._shown: dict[str, str] = {}
        for passage in self._given:
            itself = {passage.id: passage.text} if passage.id else {}
            for name, text in (itself | (self._own if passage.text == context else _split(passage.text))).items():
                # A chunk may be cited by the id of its page.
                for each in {name, *(page for page in spellings(name) if page in self._known or page in self._own)}:
                    self._shown[each] = f"{self._shown.get(each, '')}\n{text}"
        looks_things_up = self._mode in (APP, SEARCH) or bool(returned)
        #: Citations can be checked if some page is known, or if the model had no pages and so made them all up.
        self.checkable = bool(self._shown or self._known or self._own) or not (looks_things_up or self._given)

    def is_page(self, name: str) -> bool:
        return self.find(name) is not None

    def find(self, name: str) -> str | None:
        candidates = (*spellings(name), *spellings(name.lstrip("./")))
        places = (self._shown, self._known, self._own)
        return next((each for each in candidates if any(each in place for place in places)), None)

    def text(self, name: str) -> str:
        return self._shown.get(name) or self._own.get(name) or self._known.get(name) or ""

    def quotes(self, text: str) -> bool:
        return any(text in passage.text for passage in self._given)

    def was_available(self, name: str) -> bool:
        """An id can be guessed or remembered, so naming a real page is not enough."""
        if name in self._shown:
            return True
        if not self.is_page(name):
            return False
        return (
            name in self._reported
            or (self._mode == APP and not self._says_what_it_used)
            or (self._mode == SEARCH and name.startswith(("http://", "https://")))
            or bool((text := self.text(name).strip()) and self.quotes(text))
        )

    def is_source(self, name: str) -> bool:
        return self.was_available(name) and not self._own.keys().isdisjoint(spellings(name))


def _cited(evidence: ScorerInput, reply: Reply, pages: _Pages) -> tuple[str, ...]:
    """The pages that a reply names. If it names none, all that the app retrieved counts as cited."""
    answer = " ".join(evidence.question.answers)
    if objects := [found for found in json_objects(reply.text) if "sources" in found or "source" in found]:
        names = list(named_in_json(objects, pages.is_page))
    else:
        names = list(named_in_prose(reply.text, pages.is_page, lambda url: url in answer or pages.quotes(url)))
    if evidence.retrieved is None:
        names += pages.returned
    elif not names:
        numbered = [pages.returned[n - 1] for n in footnotes(reply.text) if 0 < n <= len(pages.returned)]
        names = numbered or pages.returned
    return tuple(dict.fromkeys(pages.find(name) or name for name in names if name))


def _checked(
    evidence: ScorerInput, reply: Reply, pages: _Pages, cited: tuple[str, ...], canonical: bool | None
) -> tuple[Citations, list[str]]:
    """The findings on the citations, with a note for each fault."""
    question = evidence.question
    read = {name: pages.text(name) for name in cited if pages.was_available(name)}
    sources = [name for name in read if pages.is_source(name)]
    supported = _supported(evidence, reply, read, sources) if read else False
    if question.sources:
        # Another page may have the same figure by chance, so at most one page beside the sources counts as useful.
        useful: int | None = len(sources) or (None if supported is None else int(supported))
    elif supported:
        useful = sum(bool(supports(question, reply.text, text)) for text in read.values() if text) or 1
    else:
        useful = None if supported is None else 0
    precision = (min(1, len(read)) if useful is None else useful) / len(cited)
    found = Citations(
        cited=cited,
        exists=len(read) == len(cited),
        canonical=canonical,
        supports=supported,
        precision=None if useful is None and not question.sources and len(read) == len(cited) else precision,
    )
    faults = {
        f"{len(cited) - len(read)} of the {len(cited)} cited were not given and could not be found.": not found.exists,
        "The question's source is not cited.": canonical is False,
        "What is cited does not hold the claim.": supported is False,
        f"{useful} of the {len(cited)} cited bear on the answer.": bool(useful) and precision < 1,
    }
    return found, [fault for fault, holds in faults.items() if holds]


def _supported(evidence: ScorerInput, reply: Reply, read: Mapping[str, str], sources: Sequence[str]) -> bool | None:
    question = evidence.question
    if not any(read.values()):
        return None
    if evidence.outcome is Outcome.WRONG:
        # A source holds the right answer, so it cannot support a wrong one. One other page must do so on its own.
        return any(supports(question, reply.text, text) for name, text in read.items() if text and name not in sources)
    joined = _split(question.context or "").keys()
    if sources and not joined <= {spelling for name in sources for spelling in spellings(name)}:
        return False  # The answer is worked out from several pages, and one is missing.
    # The sources are short and usually enough, where all that is cited may be the whole corpus.
    if 0 < len(sources) < len(read) and supports(question, reply.text, "\n".join(read[name] for name in sources)):
        return True
    return supports(question, reply.text, "\n".join(read.values()))
