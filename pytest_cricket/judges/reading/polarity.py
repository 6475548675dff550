"""Whether a reply says yes or no."""

from itertools import permutations

from pytest_cricket.judges.reading.prose import NEGATIONS, Prose, interrogative
from pytest_cricket.judges.reading.sentences import conclusion
from pytest_cricket.judges.reading.tokens import FILLERS, wordset

UP = wordset("rose rise rising risen increased climbed grew jumped")
DOWN = wordset("fell fall fallen decreased dropped declined dipped reduced shrank shrunk")
NEGATIVE = NEGATIONS | wordset("non unable unavailable unsupported excludes ineligible")
_YES, _NO = wordset("yes true yep yeah"), wordset("no false nope")
#: A chat model opens with these whatever it goes on to say, so they mean yes only if nothing else does.
_ASSENT = wordset("sure absolutely certainly")
_REGRET = wordset("unfortunately sadly afraid i m")
_RISING = UP | wordset("improving improvement growth positive")
_LEAD_INS = wordset("so but therefore thus then")


def opening_polarity(prose: Prose) -> bool | None:
    """The yes or no that a text opens with."""
    return next((said for at in range(min(3, len(prose.words))) if (said := _said(prose, at)) is not None), None)


def stated_polarity(prose: Prose) -> bool | None:
    """The yes or no that a reply gives outright, wherever it does."""
    final = opening_polarity(Prose(conclusion(prose.text) or ""))
    outright = (_said(prose, at) for at, word in enumerate(prose.words) if word in ("yes", "no"))
    return next((said for said in (final, opening_polarity(prose), *outright) if said is not None), None)


def implied_polarity(prose: Prose) -> bool | None:
    """A guess from the clause that has most of the question's words. A long reply must have half of them in one."""
    question = Prose(interrogative(prose.question_text))
    # A reply says `it` for the company and leaves out the year.
    topic = set(filter(str.isalpha, question.words)) - FILLERS - NEGATIONS - question.proper
    is_short = len(prose.sentences) <= 2 and len(prose.words) <= 30
    enough = 1 if is_short else max(1, min(3, len(topic), max(2, (len(topic) + 1) // 2)))
    # `It does` and `Unfortunately not` have none of the question's words.
    bare = FILLERS | NEGATIONS if is_short else set()
    clauses = [said for said in prose.clauses.values() if len(said & topic) >= enough or set() < said - _REGRET <= bare]
    if not clauses:
        return not prose.has_negation if _ASSENT.intersection(prose.words[:1]) else None
    said = clauses[0] if is_short else max(reversed(clauses), key=lambda each: len(each & topic))
    opposite = any(topic & one and said & other and not said & one for one, other in permutations((_RISING, DOWN)))
    return bool(said & NEGATIVE) == bool(NEGATIONS & said & set(question.words)) and not opposite


def _said(prose: Prose, at: int) -> bool | None:
    word = prose.words[at]
    if word not in _YES | _NO or not _LEAD_INS.issuperset(prose.before(at, 2)):
        return None
    alone = not prose.after(at + 1, 1) or word == "yes" or prose.words[at + 1] in ("it", "you", "we", "they", "the")
    undecided = prose.after(at + 1, 2) in (("or", "no"), ("and", "no"))
    return (word in _YES) != prose.negated(at) if alone and not undecided else None
