"""A reply that follows the expected sentence, but for a word or its reach."""

from collections.abc import Mapping, Sequence

from pytest_cricket.judges.reading.prose import Prose
from pytest_cricket.judges.reading.tokens import FILLERS, wordset
from pytest_cricket.judges.rules.lexicon import OPPOSITES, SYNONYMS

#: For each key token of the expected answer, where the reply has it.
Found = Mapping[int, Sequence[int]]

_ONLY = wordset("only solely exclusively")
_EVERY = wordset("any all every everyone anyone both always")
_SENTENCE = range(5, 60)
_GAP = 3


def at_length(answer: Prose, reply: Prose) -> bool:
    """Whether a reply says so much more than the answer that one word of it shows nothing."""
    return len(reply.words) > min(2 * len(answer.words), 60) + 30


def substitutes(answer: Prose, reply: Prose, keys: Sequence[int], found: Found) -> bool:
    """Whether the reply has a word of its own between the very words that one of the answer's stands between."""
    if len(answer.words) not in _SENTENCE or at_length(answer, reply):
        return False
    said = set(reply.words)
    missing = [key for key in keys if key not in found and answer.words[key] not in ("yes", "no")]
    nearly_copied = 3 * len(missing) <= max(3, len(keys)) or set(answer.words[: min(missing, default=0)]) <= said
    for key, word in enumerate(answer.words):
        if word not in said and word in OPPOSITES and not OPPOSITES[word].isdisjoint(_in_place(answer, reply, key)):
            return True
    if not nearly_copied:
        return False
    ours = {*answer.words, *FILLERS, *reply.asked}
    for key in missing:
        others = _in_place(answer, reply, key) - ours - SYNONYMS.get(answer.words[key], frozenset())
        if others and not answer.tokens[key].literal:
            return True
    return False


def _in_place(answer: Prose, reply: Prose, key: int) -> set[str]:
    """What the reply has after the two words before a token, as far as the word after it."""
    before, after = answer.words[max(0, key - 2) : key], answer.words[key + 1 : key + 3]
    ends = not answer.after(key + 1, 1)
    found: set[str] = set()
    for start in range(len(before), len(reply.words) if before else 1):
        if reply.words[start - len(before) : start] != before:
            continue
        for end in range(start + 1, min(start + _GAP, len(reply.words)) + 1):
            follows = reply.words[end : end + len(after)]
            closes = (
                not reply.after(end, 1) if ends else follows == after or (len(before) > 1 and follows[:1] == after[:1])
            )
            if closes:
                found.update(reply.words[start:end])
    return found


def changes_scope(answer: Prose, reply: Prose, keys: Sequence[int], found: Found) -> bool:
    """`Only owners` against `any member`, and `Business and Enterprise` against `only Enterprise`."""
    expected, said = set(answer.words), set(reply.words) - reply.asked
    if len(answer.words) not in _SENTENCE or at_length(answer, reply):
        return False
    if expected & _ONLY:
        widened = any(
            (word in _EVERY - expected and not reply.negated(at)) or reply.words[at : at + 2] == ("not", "only")
            for at, word in enumerate(reply.words)
        )
        return widened and (not said & _ONLY or " not only " in f" {reply.text.lower()}")
    listed = [key for key in keys if "and" in answer.words[max(0, key - 1) : key + 2]]
    return bool(said & _ONLY) and any(key not in found and answer.words[key] in answer.proper for key in listed)
