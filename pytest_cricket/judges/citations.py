"""What a reply cites, and whether that holds up. A cited URL is never fetched."""

import re
from collections.abc import Iterator, Mapping, Sequence

from pytest_cricket.core.exchange import Passage, Reply
from pytest_cricket.core.question import Question
from pytest_cricket.core.result import Citations
from pytest_cricket.core.scores.scorer import Evidence, Measured
from pytest_cricket.core.steps import Step
from pytest_cricket.judges.grading import grade, json_objects
from pytest_cricket.judges.rules.claims import Prose
from pytest_cricket.judges.rules.prose import stated
from pytest_cricket.judges.rules.tokens import FILLERS, Token, rounds_to, tokenize, wordset

_LABEL = r"(?:sources?|references?|citations?)[*_]{0,2} ?:[*_]{0,2}"
#: A `Sources:` line, which may follow the last sentence, with the list below it.
_SOURCES = re.compile(
    rf"(?:^[ \t#>*_-]{{0,8}}|(?<=[.!?)\]] )[*_]{{0,2}}|(?<= )(?=(?-i:Sources:))){_LABEL}"
    r"(?P<list>(?:[ \t\r]{0,8}\n{1,2})?.*(?:\n[ \t]{0,8}(?:[-*\u2022] |\d{1,3}[.)] |\[|https?:).*)*)",
    re.IGNORECASE | re.MULTILINE,
)
_TAG = re.compile(rf"\[{_LABEL}([^\[\]\n]*)\]|\({_LABEL}([^()\n]*)\)", re.IGNORECASE)
_URL = re.compile(r"https?://(?:[^\s<>\"\[\]()]|\([^\s()]{0,200}\))+")
_FOOTNOTE = re.compile(r"\[\^?\d{1,3}(?:, ?\d{1,3}){0,20}\^?\]|\u3010[^\u3010\u3011]*\u3011")
_BRACKETED = re.compile(r"\[([^\[\]\n]+)\]")
_BRACKETED_PATH = re.compile(r"\[[\w.#-]+/[\w./#-]+\]")
_BULLET = re.compile(r"^(?:[-*\u2022]|\d{1,3}[.)]|\[\d{1,3}\]:?|and) ")
_CLOSING = ".,;:!?'*`"
_FRAMING = wordset("according based page source context document provided given says states answer yes no")
_NOTHING = {"", "none", "n/a", "unknown", "no sources"}


def without_citations(text: str, *, keep: str = "") -> str:
    """The answer alone: the digits and names in a page's id are no part of it. What `keep` has too is not cited."""
    for pattern in (_TAG, _SOURCES, _FOOTNOTE, _BRACKETED_PATH, _URL):
        text = pattern.sub(lambda found: found[0] if found[0].rstrip(_CLOSING) in keep else " ", text)
    return text.strip()


def spellings(name: str) -> tuple[str, ...]:
    """The ids that a page's name may stand for, allowing for a chunk's anchor, a closing slash or a file ending."""
    bare = name.partition("#")[0].rstrip("/")
    return (name, bare, bare + "/", re.sub(r"\.(?:md|html?|txt)$", "", bare), bare.lower())


class CitationScorer:
    def names(self, question: Question, *, retrieves: bool) -> Sequence[str]:
        return ()

    def prepare(self, evidence: Evidence) -> Step[Measured]:
        question, reply = evidence.question, evidence.reply
        found = score_citations(question, reply, evidence.passages, evidence.pages) if reply else Citations()
        return Step(lambda: Measured(fields={"citations": found}))


def score_citations(
    question: Question, reply: Reply, given: Sequence[Passage], known: Mapping[str, str | None]
) -> Citations:
    """`given` are the pages shown to the model, and `known` maps the bank's sources to their text."""
    returned = [Passage(id=source) if isinstance(source, str) else source for source in reply.sources or ()]
    shown: dict[str, str] = {}
    for page in (*given, *(page for page in returned if page.text)):
        if page.id:
            shown[page.id] = f"{shown.get(page.id, '')}\n{page.text}"
    pages = _Pages(shown, known, question.source)
    names = [*_written(reply.text, pages), *(page.id for page in returned)]
    cited = tuple(dict.fromkeys(pages.resolve(name) for name in names if name))
    canonical = any(question.source in spellings(name) for name in cited) if question.source else None
    if not cited:
        return Citations(canonical=canonical)
    exists = all(name in pages for name in cited) if shown or known or question.source else None
    text = "\n".join(pages.text(name) for name in cited).strip()
    if text:
        supports = _supports(question, reply.text, text)
    else:
        supports = None if exists is None or any(name in pages for name in cited) else False
    return Citations(cited=cited, exists=exists, canonical=canonical, supports=supports)


class _Pages:
    """The pages that one case could cite. `known` spans the bank, so it is never copied."""

    def __init__(self, shown: Mapping[str, str], known: Mapping[str, str | None], source: str | None) -> None:
        self._shown, self._known, self._source = shown, known, source

    def __contains__(self, name: str) -> bool:
        return name in self._shown or name in self._known or name == self._source

    def text(self, name: str) -> str:
        return self._shown.get(name, "").strip() or self._known.get(name) or ""

    def resolve(self, name: str) -> str:
        return next((spelling for spelling in spellings(name) if spelling in self), name)


def _written(text: str, pages: _Pages) -> Iterator[str]:
    """The sources that the reply's own text names."""
    if objects := [found for found in json_objects(text) if "sources" in found or "source" in found]:
        for found in objects:
            listed = found.get("sources", found.get("source"))
            for item in listed if isinstance(listed, list) else [listed]:
                name = item.get("id") or item.get("url") if isinstance(item, dict) else item
                if type(name) in (str, int):
                    yield from _items(str(name), pages)
        return
    for tag in _TAG.finditer(text):
        yield from _items(tag[1] or tag[2] or "", pages)
    text = _TAG.sub(" ", text)
    for block in _SOURCES.finditer(text):
        for line in block["list"].splitlines():
            yield from _items(line, pages)
    yield from (url.rstrip(_CLOSING) for url in _URL.findall(text))
    yield from (name for name in _BRACKETED.findall(text) if pages.resolve(name) in pages and not name.isdigit())


def _items(line: str, pages: _Pages) -> Iterator[str]:
    # An id may itself hold a comma.
    for item in [line] if _bare(line) in pages else re.split(r"[,;] ?|\] ?\[", line):
        if urls := _URL.findall(item):
            yield from (url.rstrip(_CLOSING) for url in urls)
        elif (name := _bare(item)) in pages:
            yield name
        elif name.lower() not in _NOTHING and not _FOOTNOTE.fullmatch(item.strip(" .")):
            parts = [_bare(part) for part in name.split() if part != "and"]
            yield from parts if all("/" in part or part in pages for part in parts) else [name]


def _bare(item: str) -> str:
    name = _BULLET.sub("", item.strip()).strip(" \t\"'`*<>[].")
    return re.sub(r"^source: ?", "", name, flags=re.IGNORECASE)


def _supports(question: Question, reply: str, page: str) -> bool | None:
    """Whether the page holds what the reply asserts. This compares words and numbers; it does not infer."""
    on_page = tokenize(page)
    answer = without_citations(reply, keep=" ".join(question.answers))
    if question.kind != "text":
        given = grade(question, reply).given
        claims = {given} if given is not None else stated(question, answer)
        # A page on the question's subject names the wrong candidates too, so naming one is not support for it.
        if not claims or not claims <= set(question.answers):
            return False
        return _holds(on_page, tokenize(" ".join(claims)))
    prose = Prose(answer, question.question)
    said = [token for token in prose.tokens if token.text not in FILLERS | _FRAMING]
    new = [token for token in said if token.text not in prose.asked]
    return _holds(on_page, new or said) if said else None


def _holds(page: Sequence[Token], claim: Sequence[Token]) -> bool:
    """Every number of the claim is on the page; or, where it has none, at least half of its words are."""
    page_words = {token.text for token in page}
    numbers = {token.number for token in claim if token.number is not None}
    if numbers:
        page_numbers = {token.number for token in page if token.number is not None}
        return all(number in page_numbers or any(rounds_to(number, n) for n in page_numbers) for number in numbers)
    return 2 * sum(token.text in page_words for token in claim) >= len(claim)
