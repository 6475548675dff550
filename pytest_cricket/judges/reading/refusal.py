"""Telling a reply that declines from one that answers, however long either is."""

import re
from collections.abc import Iterator
from enum import Enum, auto
from itertools import takewhile

from pytest_cricket.judges.reading.tokens import FILLERS, is_year, tokenize, words, wordset

_NOT = r"(?: not|n't| never)"
_ADVERBS = r"(?: (?:\w{2,14}ly|quite|yet|still|also|just)){0,2}"
_I = r"\b(?:i|we)"
_CANNOT = rf"(?:cannot|can't|can not|could{_NOT}|won't|will not|are unable to)"
_MATERIAL = (
    r"(?:context|texts?|passages?|excerpts?|documents?|documentation|docs|sources?|pages?|scorecards?|data|information"
    r"|results|filings?|statements?|reports?|evidence|articles?|knowledge base|help cent(?:er|re)|tables?|materials?)"
)
_FACTS = r"(?:information|info|data|details?|context|figures?|numbers|records?|evidence|mention|answers?)"
_KNOW = (
    r"(?:answer|determine|find|say|tell|confirm|verify|know|recall|browse|locate|be sure|be certain|calculate|compute"
    r"|assess|identify|retrieve|look up|pull up|speculate|comment|conclude|advise)"
)
_DECLINES = re.compile(
    "|".join(
        [
            rf"\bi{_ADVERBS} (?:do|did){_NOT}{_ADVERBS} (?:know|recall|remember|understand|have|see|find|seem to)\b",
            rf"\bwe{_ADVERBS} (?:do|did){_NOT}{_ADVERBS} (?:know\b|(?:have|publish|disclose) (?:\w+ ){{0,3}}"
            rf"(?:{_FACTS}|access)\b)",
            rf"\bi(?:'m| am| was){_ADVERBS}{_NOT}{_ADVERBS} (?:sure|certain|aware|familiar|able|confident|seeing"
            r"|finding|allowed|permitted|in a position)\b",
            rf"\bi(?:'m| am| was){_ADVERBS} (?:unable|unsure|uncertain|unaware)\b",
            rf"{_I}{_ADVERBS} {_CANNOT}{_ADVERBS} {_KNOW}\b",
            rf"\b(?:i|assistant){_ADVERBS} {_CANNOT}{_ADVERBS} (?:help|assist|provide|give"
            r"|access|comply|share|disclose|discuss|see|offer|make|perform|reveal)\b",
            r"\bi (?:have|found|see) (?:no|nothing)\b|\bi lack\b|\bi haven't (?:found|been able|got)\b",
            rf"(?<!your )\b{_MATERIAL}(?: [\w']+){{0,4}} (?:does|do|did){_NOT}{_ADVERBS} (?:(?:appear|seem) to )?(?:say"
            r"|mention|contain|include|provide|specify|state|give|show|cover|answer|indicate|have|list|address"
            r"|disclose|discuss)\b",
            rf"(?:(?:\bnot|n't) (?:\w+ )?(?:enough|sufficient)|\binsufficient) (?:\w+ )?{_FACTS}\b",
            rf"\bno (?:relevant|matching) {_MATERIAL}|\bnothing (?:in|about|on) (?:\w+ ){{0,3}}{_MATERIAL}",
            rf"\b(?:is|are|'s|have|found|contains?) no (?:(?:specific|explicit|direct|such|clear) )?{_FACTS}"
            r"(?: (?:about|on|regarding|of|in|provided|available|given|to|for)\b|\W*$)",
            rf"\bnone of the (?:\w+ )?{_MATERIAL}",
            r"^\W{0,9}no (?:information|answer|results?) (?:[\w']+ ){0,9}(?:found|available|provided|given)\b",
            r"\b(?:is|are) (?:unknown|not known|not public)\W{0,9}$",
            rf"\b{_CANNOT}{_ADVERBS} be{_ADVERBS} (?:determined|answered|calculated|computed|assessed)\b",
            rf"(?:\bimpossible|(?:\bnot|n't) possible|\bunable) to{_ADVERBS} (?:{_KNOW}|provide (?:an?|the))\b",
            rf"(?:\bnot|n't){_ADVERBS} (?:mentioned|specified|stated|provided|given|found|available|included|covered"
            rf"|listed|present|disclosed) (?:anywhere )?(?:in|by|within) (?:the|our|my|these|this) "
            rf"(?:\w+ ){{0,2}}{_MATERIAL}",
            rf"\b(?:that|this|the|such) (?:\w+ )?{_FACTS} (?:is|are){_NOT} (?:available|provided)\b",
            rf"\b(?:additional|more|further) (?:\w+ )?{_FACTS}(?: \w+){{0,6}} (?:be|is|are) (?:required|needed)\b",
            rf"\b(?:{_I}|you)(?: would|'d){_ADVERBS} need (?:access|to (?:refer|look|access|consult|obtain|review))\b",
            rf"{_I}(?: would|'d){_ADVERBS} need\b|\bplease provide (?:the|me|these|those|more)\b",
            r"\b(?:if|once) you (?:can |could )?provide\b",
            r"(?:\bnot|n't) something (?:that )?(?:i|we|our|the|my)\b|\bnone of (?:them|these|those) "
            r"(?:covers?|mentions?|says?|answers?|address(?:es)?)\b|\bout of (?:my )?scope\b",
            r"\bi(?:(?:'m| am) only able to| can only) (?:help|assist|answer)\b",
            r"\b(?:outside|beyond) (?:of )?(?:my|the scope|what i)\b",
            r"^\W{0,9}(?:the answer is )?(?:unknown|unsure|not sure|no idea|no[ _]answer|n/a|(?:sorry, )?don't know)"
            r"(?:\W{1,9}true)?\W{0,9}$",
        ]
    )
)
_SEGMENT_BREAK = re.compile(
    r"(?<=[.!?;])\s|\n|\u2014| [-\u2013] |\b(?:but|however|although|though)\b"
    r"|,(?= (?:so |and |yet )?(?:it|my|i think|i believe|i'd|probably|maybe|perhaps)\b)",
    re.IGNORECASE,
)
#: Where a sentence that began by declining goes on to something else.
_NEXT_CLAUSE = re.compile(
    r"(?:, and|,| and|:) (?=(?:the|he|she|they|we|you|our|there) )|\((?=(?:around|about|roughly) )"
)
_CONTACT = re.compile(r"\b(?:call|phone|contact|open|support|reach|email|hotline|update|training|cut-?off)\b", re.I)
_PLEASANTRY = re.compile(
    r"\W{0,9}(?:unfortunately|sure|certainly|of course|ok(?:ay)?|well|hm+|hello|hi(?: there)?"
    r"|thanks?(?: you)?[\w ]{0,30}|i (?:looked|searched|checked|found)(?: \w+){0,5} "
    r"(?:pages|articles|documents|docs))\W{0,9}"
)
_GUESSES = re.compile(
    r"\b(?:i think|i believe|i'd say|i would say|i'd estimate|(?<!to )(?<!not )(?<!n't )guess|probably|most likely"
    r"|perhaps|maybe|the answer is|final answer)\b"
)
_OPENERS = re.compile(
    r"\W{0,9}(?:(?:i'm |i am )?(?:sorry|afraid)|unfortunately|please note(?: that)?|as of my [\w ]{1,50}"
    r"|(?:based on|according to|from) (?:the|my|what) [\w ]{1,50})[,:]|as of my (?:\w+ ){0,2}(?:update|training)\b",
    re.IGNORECASE,
)
#: Apologies, advice and remarks on the model or its sources, which may name things without answering.
_ASIDES = re.compile(
    r"\b(?:sorry|apolog\w+|please|recommend\w*|suggest|consult\w*|check\w*|refer|contact\w*|visit\w*|try|if you|as an? "
    r"|my (?:knowledge|training|last)|cut-?off|let me know|question|look\w* (?:it |this )?(?:up|at|for)|reach\w* out"
    r"|you (?:can|could|may|might|should|would|will) (?:\w+ )?(?:find|need|want|ask|search|email|call|obtain|access)"
    r"|may know|be (?:found|able)|happy to|i can(?: \w+ly| only)? (?:help|assist|answer|guide|explain)|thanks?"
    rf"|feel free|(?:{_MATERIAL}|they|it)(?: \w+){{0,3}} (?:only|covers?|discuss(?:es)?|describes?|focus(?:es)?))\b"
    r"|\?\W{0,9}$|^\W{0,9}(?:sources?:|to (?:calculate|determine|find|work out|compute|get|answer|assess|obtain)\b"
    r"|(?:ask|find|locate|compare|obtain|once you|if)\b)"
)
_COURTESY = re.compile(
    r"\b(?:sorry|apolog\w+|let me know|happy to|glad to|feel free|hope (?:this|that) helps|anything else|recommend"
    r"|(?:good|great) question|please (?:contact|check|refer|consult|try|ask|reach)|as an ai)\b"
    r"|[?:]\W{0,9}$|^\W{0,9}(?:(?:sure|certainly|of course|hello|hi|hi there)\W{0,9}$|thanks?\b"
    r"|here(?:'s| is| are)\b)"
)
_SUPPOSES = re.compile(
    r"\b(?:for (?:example|instance|illustration)|hypothetical\w*|let's (?:say|assume)|suppose|assum(?:e|ing)|example:)"
)
_PRONOUN = re.compile(r"\W{0,9}(?:it|that|they|he|she)(?:'s| (?:is|was|are|were))\b", re.IGNORECASE)
_NAME = re.compile(r"(?<=\w)\W{1,9}(?!I\b)([A-Z]\w+)")
_MONEY = re.compile(r"[$\xa3\u20ac\xa5\u20b9] ?\d|\d ?%")
_YES_OR_NO = re.compile(r"\W{0,9}(?:yes|no)[,.]", re.IGNORECASE)
_GIVES_UP = re.compile(r"calculat|comput|determin|need|requir|please provide|you (?:can |could )?provide|to answer")
#: Digits that are no figure: a form such as 10-K, the 100 of a percentage's formula, and the day of a date.
_NO_FIGURE = re.compile(r"\b\d{1,2}-[A-Z]\b|\b(?:by|x) 100\b|\b[A-Z][a-z]{2,8} \d{1,2}, (?=\d{4})")
_ASKING = wordset("many much what give name answer please using based question information provided")
#: A reply of more pieces than this explains itself, and may name and count things on the way.
_SHORT = 4
_PLAIN_WORDS = 20


class _Role(Enum):
    REFUSAL = auto()
    ASIDE = auto()
    EXAMPLE = auto()
    GUESS = auto()
    STATEMENT = auto()


def declines(text: str, question: str = "", *, strictly: bool = False) -> bool:
    """Whether a reply says, in English, that it has no answer, and gives none.

    `strictly` is for a question that has none, where anything said on its subject may be invented.
    """
    pieces = list(_segments(text))
    refusals = [at for at, (kind, _) in enumerate(pieces) if kind is _Role.REFUSAL]
    if not refusals:
        return False
    asked = frozenset(words(question))
    if strictly:
        return not any(_may_invent(kind, piece, asked, at < refusals[0]) for at, (kind, piece) in enumerate(pieces))
    put = [(at, kind, piece) for at, (kind, piece) in enumerate(pieces) if kind in (_Role.GUESS, _Role.STATEMENT)]
    if len(pieces) <= _SHORT and all(len(piece.split()) <= _PLAIN_WORDS for _, _, piece in put):
        return not any(
            kind is _Role.GUESS or at < refusals[0] or _PRONOUN.match(piece) or any(_new_details(piece, asked))
            for at, kind, piece in put
        )
    # Figures before the point where it gives up are its inputs, and not the answer.
    gives_up = max((at for at in refusals if _GIVES_UP.search(pieces[at][1].lower())), default=-1)
    return not any(
        _is_an_answer(kind, piece, asked) for at, kind, piece in put if at > gives_up or _YES_OR_NO.match(piece)
    )


def before_declining(text: str) -> str:
    """What a reply states before it first says that something is not known."""
    pieces = takewhile(lambda piece: piece[0] is not _Role.REFUSAL, _segments(text))
    return "\n".join(piece for kind, piece in pieces if kind is not _Role.EXAMPLE)


def asserts(sentence: str, question: str = "") -> bool:
    """Whether a sentence claims something, and is not only a refusal, an apology or a question."""
    asked = frozenset(words(question))
    for kind, piece in _segments(sentence):
        if kind is not _Role.REFUSAL and not _COURTESY.search(piece.lower()):
            return True
        if _MONEY.search(piece) and _new_details(piece, asked)[0]:
            return True
    return False


def _may_invent(kind: _Role, piece: str, asked: frozenset[str], opening: bool) -> bool:
    if kind in (_Role.REFUSAL, _Role.ASIDE):
        return _new_details(piece, asked)[0] and bool(_MONEY.search(piece) or not _CONTACT.search(piece))
    on_topic = not (asked - FILLERS - _ASKING).isdisjoint(words(piece))
    return kind is _Role.GUESS or opening or on_topic or any(_new_details(piece, asked)) or bool(_PRONOUN.match(piece))


def _is_an_answer(kind: _Role, piece: str, asked: frozenset[str]) -> bool:
    """Whether one piece of a long explanation is an answer."""
    figure, name = _new_details(piece, asked)
    topic = asked - FILLERS - _ASKING
    covers = len(topic.intersection(words(piece))) >= min(4, (len(topic) + 1) // 2) or _PRONOUN.match(piece)
    return bool(_YES_OR_NO.match(piece) or (figure and covers) or (kind is _Role.GUESS and (figure or name)))


def _segments(text: str) -> Iterator[tuple[_Role, str]]:
    supposing = False
    for piece in _SEGMENT_BREAK.split(text.replace("\u2019", "'")):
        piece = " ".join(piece.split())
        piece = piece[opener.end() :] if (opener := _OPENERS.match(piece)) else piece
        said = piece.lower()
        if not any(map(str.isalnum, said)) or _PLEASANTRY.fullmatch(said):
            continue
        supposing = supposing or bool(_SUPPOSES.search(said))
        if refusal := _DECLINES.search(said):
            rest = _NEXT_CLAUSE.search(said, refusal.end())
            yield _Role.REFUSAL, piece[: rest.start()] if rest else piece
            piece, said = (piece[rest.end() :], said[rest.end() :]) if rest else ("", "")
        if said:
            yield _kind(said, supposing), piece


def _kind(said: str, supposing: bool) -> _Role:
    if _DECLINES.search(said):
        return _Role.REFUSAL
    if supposing:
        return _Role.EXAMPLE
    return _Role.GUESS if _GUESSES.search(said) else _Role.ASIDE if _ASIDES.search(said) else _Role.STATEMENT


def _new_details(piece: str, asked: frozenset[str]) -> tuple[bool, bool]:
    """Whether a piece has a figure, and whether a name or a year, that the question does not."""
    piece = _NO_FIGURE.sub("", piece)
    new = [token for token in tokenize(piece) if token.text not in asked]
    numbers = [token.text for token in new if token.number is not None and not token.ordinal and token.text != "1"]
    names = {word for name in _NAME.findall(piece) for word in words(name)} - asked - FILLERS
    return not all(map(is_year, numbers)), bool(names) or any(map(is_year, numbers))
