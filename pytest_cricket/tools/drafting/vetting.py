"""Whether a question that a model drafted is fit to keep, as far as code can tell."""

import re
from typing import NamedTuple

LONGEST_ANSWER = 12
# Each character maps to exactly one, so that a match keeps its position in the page.
_TYPOGRAPHY = str.maketrans("\u2018\u2019\u201c\u201d\u2010\u2013\u2014", "''\"\"---")
SENTENCE_END = re.compile(r"(?<=[.!?]) (?=[^a-z0-9])|\n|(?<=\u3002)")
#: Wording that makes sense only beside the document, such as "in this passage" or a pronoun with no referent.
_NEEDS_CONTEXT = re.compile(
    r"\b(?:th(?:is|e|at)(?: given| provided)? (?:passage|text|excerpt|paragraph|author|quote|context)\b(?! \w+s\b)"
    r"|th(?:is|at) (?:page|document|article|section|table|guide|list)"
    r"|(?:in|on|to|does) the (?:page|document|article|section)(?=[,?]| say| state| mention)"
    r"|(?:the|mentioned|described|listed|shown|stated) (?:above|below|here)|mentioned in|aforementioned)\b"
    r"|^(?:and|but|what about)\b"
    r"|^(?:\w+ ){1,3}(?:he|she|they|them|their|its|these|those|this)\b"
    r"|^(?:\w+ ){1,3}it\b(?!.* (?:to|for|if|when|that) )",
    re.IGNORECASE,
)
_STOP_WORDS = re.compile(
    r"\b(?:an?|the|is|are|was|were|be|do|does|did|can|will|of|to|in|on|at|for|by|with|and|or|it|i|my|you|your|we|our|"
    r"whats?|which|who|when|where|how|many|much|s)\b"
)
_WORD = re.compile(r"[0-9]+(?:[.,][0-9]+)*|[^\W\d]+")


class Proposal(NamedTuple):
    question: str
    answer: str = ""
    quote: str = ""


def locate(text: str, page: str) -> re.Match[str] | None:
    """Find these whole words in the page, ignoring case, spacing and curly quotes. 8 is not found in 8.50."""
    if not (words := text.translate(_TYPOGRAPHY).strip(" \n.\"'").split()):
        return None
    pattern = r"\s+".join(map(re.escape, words))
    whole = rf"(?<![a-z0-9])(?<![0-9][.,]){pattern}(?![a-z0-9]|(?<=[0-9])[.,][0-9])"
    return re.search(whole, page.translate(_TYPOGRAPHY), re.IGNORECASE)


def folded(text: str) -> str:
    """The text in a form for a quick substring search, before the slower `locate`."""
    return " ".join(text.translate(_TYPOGRAPHY).casefold().split())


def whole_sentences(found: re.Match[str], page: str) -> str:
    """The whole sentences around a match, so that a reviewer sees what it is about."""
    ends = (end.end() for end in SENTENCE_END.finditer(page, 0, found.start() + 1))
    start = max((end for end in ends if end <= found.start()), default=0)
    after = SENTENCE_END.search(page, found.end())
    return " ".join(page[start : after.start() if after else None].split())


def key_words(text: str) -> frozenset[str]:
    return frozenset(word.removesuffix("s") for word in _WORD.findall(_STOP_WORDS.sub(" ", text.casefold())))


def question_fault(question: str) -> str | None:
    if len(question) < 10 or not any(mark in question for mark in "?\uff1f\u061f"):
        return "it is not a question"
    return "it does not stand alone" if needs_context(question) else None


def needs_context(question: str) -> bool:
    return bool(_NEEDS_CONTEXT.search(question))


def answer_fault(proposal: Proposal, quote: str) -> str | None:
    if len(proposal.answer.split()) > LONGEST_ANSWER:
        return f"the answer has more than {LONGEST_ANSWER} words"
    if not locate(proposal.answer, quote):
        return "the quote does not hold the answer"
    given, asked = key_words(proposal.answer), key_words(proposal.question)
    figures = {word for word in given if word[:1].isdigit()}
    if locate(proposal.answer, proposal.question) or ((figures or given) and (figures or given) <= asked):
        return "the question gives its answer away"
    return None


class Deduplicator:
    """The questions kept so far."""

    def __init__(self) -> None:
        self._questions: set[frozenset[str]] = set()
        self._by_answer: dict[frozenset[str], list[tuple[frozenset[str], str]]] = {}

    def add_if_new(self, proposal: Proposal) -> bool:
        """A duplicate has the same key words, or the same answer with a similar question or the same quote."""
        words = key_words(proposal.question)
        alike = self._by_answer.setdefault(key_words(proposal.answer), [])
        if words in self._questions or any(
            len(words & other) >= 0.6 * len(words | other) or (quote and quote == proposal.quote)
            for other, quote in alike
        ):
            return False
        self._questions.add(words)
        alike.append((words, proposal.quote))
        return True
