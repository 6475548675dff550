"""What a piece of prose asserts, as against what it denies, lists or repeats from the question."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cached_property, lru_cache
from itertools import pairwise, takewhile
from typing import TypeVar

from pytest_cricket.judges.reading.notation import in_plain_notation
from pytest_cricket.judges.reading.tokens import FILLERS, MONTH_WORDS, Token, is_year, stem, tokenize, words, wordset

T = TypeVar("T")
Phrase = tuple[str, ...]

NEGATIONS = wordset("not never no neither nor none without")
_INSTEAD = wordset("rather instead unlike except")
_IDIOMS = {("not", "out"), ("not", "only"), ("not", "just"), ("no", "doubt"), ("no", "ball"), ("no", "result")}
_ENDS_NEGATION = wordset("and sure certain")
_AUXILIARIES = wordset("is are was were do does did has have had can could will would")
_FALSE = wordset("wrong incorrect false untrue")
_DENIALS = {words(phrase) for phrase in ("not true that", "is false that", "is untrue that", "not the case")}
_CONJUNCTIONS = wordset("and against chasing reply after")
#: How many words a negation reaches over.
_MAX_DISTANCE = 6


class Prose:
    """A text, read beside its question. Each method looks only near its token, so reading stays linear."""

    def __init__(self, text: str, question: str = "") -> None:
        self.text = text
        self.tokens = tokenize(in_plain_notation(text))
        self.words = tuple(token.text for token in self.tokens)
        self.question_text = question
        self.question, self.asked, self._asked_phrases = _asked(question)
        self.sentences: dict[int, set[str]] = defaultdict(set)
        self.clauses: dict[int, set[str]] = defaultdict(set)
        for token in self.tokens:
            self.clauses[token.clause].add(token.text)
            self.sentences[token.sentence].add(token.text)
        #: Where `it is not true that` starts, in each sentence that has it.
        self._denials = {self.tokens[at].sentence: at for at, run in enumerate(_triples(self.words)) if run in _DENIALS}

    @cached_property
    def proper(self) -> frozenset[str]:
        """The words that are written with a capital."""
        return frozenset(words(" ; ".join({word: 0 for word in re.findall(r"\w+", self.text) if word[0].isupper()})))

    @cached_property
    def _spellings(self) -> dict[str, str]:
        text = unicodedata.normalize("NFKC", self.text)
        # A word after a digit takes precedence, so that the unit of `5 A` is not taken for the article.
        written = re.findall(r"\d[ -]?([^\W\d_]+)", text) + re.findall(r"[^\W_]+", text)
        return {stem(word.casefold()): word for word in reversed(written)}

    @cached_property
    def has_negation(self) -> bool:
        return not (NEGATIONS | _INSTEAD).isdisjoint(self.words)

    def spelling(self, word: str) -> str:
        """One of `words` as the text wrote it, with its capitals and its ending."""
        return self._spellings.get(word, word)

    def before(self, start: int, count: int) -> Phrase:
        """Up to `count` words of the same clause before a token, nearest first."""
        return self._within(start, reversed(self.tokens[max(0, start - count) : start]))

    def after(self, end: int, count: int) -> Phrase:
        return self._within(end - 1, self.tokens[end : end + count])

    def _within(self, index: int, tokens: Iterable[Token]) -> Phrase:
        clause = self.tokens[index].clause
        return tuple(token.text for token in tokens if token.clause == clause)

    def around(self, start: int, end: int) -> set[str]:
        """The words that belong with some tokens: their clause, as far as an `and`, and what introduces it."""
        return {*self.leading(start), *takewhile(_continues, self.after(end, 12))}

    def leading(self, start: int) -> Phrase:
        """The words that lead up to a token, nearest first. They reach back over the `:` of `Winner: India`."""
        near = self.before(start, 20)
        first = start - len(near)
        introduced = len(near) <= 2 and self.tokens[first].marks[-1:] in (":", "(")
        if self.continues(first) and (introduced or self.words[first] == "who"):
            earlier = (self.words[first - 1], *self.before(first - 1, 20 if ":" in self.tokens[first].marks else 2))
            # A label that already has a figure introduces a breakdown, and does not label the parts.
            near += () if any(_is_amount(word) for word in (*earlier, *near[1:])) else earlier
        return tuple(takewhile(_continues, near))

    def continues(self, index: int) -> bool:
        """Whether a token is in the same sentence as the one before it."""
        return 0 < index < len(self.tokens) and self.tokens[index - 1].sentence == self.tokens[index].sentence

    def negated(self, start: int) -> bool:
        """Whether a negation, other than one repeated from the question, stands before a token."""
        if self._denials.get(self.tokens[start].sentence, start) < start:
            return True
        for back, word in enumerate(self.before(start, _MAX_DISTANCE), 1):
            pair = (word, self.words[start - back + 1])
            if word in _ENDS_NEGATION:
                return False
            if word in _INSTEAD or word in NEGATIONS:
                # `No` and `without` deny only the noun that follows: `no dismissals in 30 balls`.
                reaches = back <= 2 or pair == ("no", "longer") or word not in ("no", "without")
                return reaches and pair not in _IDIOMS and pair not in self._asked_phrases
        return False

    def denied(self, start: int, end: int) -> bool:
        """Whether some tokens are denied, as in `not Kohli`, `Kohli did not` and `Kohli is wrong`."""
        verb, word, rest = (*self.after(end, 3), "", "", "")[:3]
        if verb in _AUXILIARIES and (word in _FALSE or (word in ("not", "never") and (word, rest) not in _IDIOMS)):
            return not self.asked & NEGATIONS or (word, rest) not in self._asked_phrases
        return self.negated(start)

    def echoes(self, index: int) -> bool:
        """Whether a number is only repeated from the question, as its neighbours show."""
        if self.words[index] not in self.asked:
            return False
        near = self.words[max(0, index - 2) : index + 3]
        # A range or a date may be reworded: `16-20` for `16 to 20`, and `May 2` for `2 May`.
        beside = {*self.before(index, 1), *self.after(index + 1, 1)} & self.asked
        reworded = any(word.isdigit() or word in MONTH_WORDS for word in beside)
        return reworded or self.repeats_question(index) or not self._asked_phrases.isdisjoint(_triples(near))

    def repeats_question(self, index: int) -> bool:
        """Whether a word has a neighbour, other than a filler, that it also has in the question."""
        pairs = (self.words[max(0, index - 1) : index + 1], self.words[index : index + 2])
        return any(pair in self._asked_phrases and FILLERS.isdisjoint(pair) for pair in pairs)

    def quotes(self, start: int, end: int) -> bool:
        """Whether a name is part of a passage repeated from the question, as in `India tour of Australia`."""
        if "or" in self.words[max(0, start - 1) : end + 1]:
            return False  # The question's own alternatives, offered back, are a list of candidates.
        # A passage does not reach back over a comma: `In 2024, Jaiswal was faster` is not `in 2024: Jaiswal or`.
        spans = [(start - 1, end + 1), (start - 2, end)] if self.before(start, 1) else [(start, end + 3)]
        passages = (self.words[a:b] for a, b in spans if a >= 0 and b <= len(self.words))
        return any(f" {' '.join(passage)} " in f" {' '.join(self.question)} " for passage in passages)

    def asserts_number(self, index: int) -> bool:
        """Whether a token is a quantity that the text itself puts forward."""
        token = self.tokens[index]
        return token.number is not None and not (token.ordinal or self.echoes(index) or self.denied(index, index + 1))


def as_lists(candidates: Iterable[T], side_by_side: Callable[[T, T], bool]) -> list[list[T]]:
    """Group the names or figures that a text offers together, as in `Kohli, Sharma or Pant` and `44 or 45 runs`."""
    lists: list[list[T]] = []
    for each in candidates:
        if not (lists and side_by_side(lists[-1][-1], each)):
            lists.append([])
        lists[-1].append(each)
    return lists


def interrogative(question: str) -> str:
    """The sentence that asks, without the setting before it or the instructions after it."""
    return question.partition("?")[0].rpartition(". ")[2].strip() if "?" in question else question


@lru_cache(maxsize=64)
def _asked(question: str) -> tuple[Phrase, frozenset[str], frozenset[Phrase]]:
    """The question's words in order and as a set, and its runs of two and three words."""
    said = words(in_plain_notation(question))
    return said, frozenset(said), frozenset((*pairwise(said), *_triples(said)))


def _is_amount(word: str) -> bool:
    return len(word) > 2 and word[-1].isdigit() and not is_year(word)


def _continues(word: str) -> bool:
    return word not in _CONJUNCTIONS


def _triples(sequence: Phrase) -> Iterable[Phrase]:
    return zip(sequence, sequence[1:], sequence[2:], strict=False)
