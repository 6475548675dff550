"""A reply's sentences, and those of them that bear on the expected answer."""

import re
from collections.abc import Sequence
from functools import lru_cache

from pytest_cricket.judges.reading.prose import Prose
from pytest_cricket.judges.reading.tokens import FILLERS, tokenize, words

_SENTENCE_END = re.compile(r"(?<=[a-z\d)%][.!?])\s+(?=[A-Z])|(?<!:)\n")
_FINAL = re.compile(r"final answer|\n(?:the )?(?:answer|correction):", re.IGNORECASE)
_FEW_WORDS = 6
_CANDIDATES = 12
_MARKER = re.compile(
    r"(?:(?:^|(?<=[.!?] ))(?:(?:the|my|short|correct) ){0,2}(?:answer|verdict|correction)(?: ?[:=]|$)"
    r"|\bfinal (?:answer|verdict)(?: is\b)?:?"
    r"|(?<!true that )\b(?:the|my) (?:(?:correct|right|best) )?(?:answer|option|choice) "
    r"(?:to [\w ]{1,20} )?(?:is|would be)\b:?"
    r"|\b(?:no,? wait|wait,? no|on second thoughts?|i mean|scratch that)\b[,:]?)",
    re.IGNORECASE | re.MULTILINE,
)


def sentences(text: str) -> list[str]:
    return [sentence.strip() for sentence in _SENTENCE_END.split(text) if sentence.strip()]


def nearest_sentences(text: str, wanted: str, most_words: int) -> str:
    """A short text whole. Of a long one, the sentences with most of another's words, in their order."""
    if len(text.split()) <= most_words:
        return " ".join(text.split())
    parts = _indexed(text)
    lacking = set(words(wanted)) - FILLERS
    sought, chosen, room = frozenset(lacking), [], most_words
    left = sorted(range(len(parts)), key=lambda at: -len(parts[at][1] & sought))[:_CANDIDATES]
    while left and room > 0:
        best = max(left, key=lambda at: 2 * len(parts[at][1] & lacking) + len(parts[at][1] & sought))
        left.remove(best)
        lacking -= parts[best][1]
        chosen.append((best, parts[best][0].split()[:most_words]))
        room -= len(chosen[-1][1])
    return " ".join(word for _, said in sorted(chosen) for word in said)


@lru_cache(maxsize=16)
def _indexed(text: str) -> list[tuple[str, frozenset[str]]]:
    return [(sentence, frozenset(token.text for token in tokenize(sentence))) for sentence in sentences(text)]


def relevant_part(reply: Prose, answers: Sequence[Prose]) -> Prose:
    """A short answer is looked for in the reply's final answer, if it has one."""
    final = conclusion(reply.text) if _FINAL.search(reply.text) else None
    is_short = all(len(answer.words) <= _FEW_WORDS for answer in answers)
    return Prose(final, reply.question_text) if final and is_short else reply


def conclusion(text: str) -> str | None:
    """What follows the last `Final answer:` or its like, to the end of its line."""
    starts = [marker.end() for marker in _MARKER.finditer(text)]
    return (text[starts[-1] :].strip().partition("\n")[0] or None) if starts else None
