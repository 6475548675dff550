"""Whether a reply says yes or no."""

from itertools import permutations

from pytest_cricket.judges.reading.prose import NEGATIONS, Prose, interrogative
from pytest_cricket.judges.reading.sentences import conclusion
from pytest_cricket.judges.reading.tokens import FILLERS, wordset

UP = wordset("rose rise rising risen increased climbed grew jumped")
DOWN = wordset("fell fall fallen decreased dropped declined dipped reduced shrank shrunk")
NEGATIVE = NEGATIONS | wordset("non unable unavailable unsupported excludes ineligible")
_YES, _NO = wordset("yes true yep yeah sure absolutely certainly"), wordset("no false nope")
_ANSWERS = _YES | _NO
_LEAD_INS = wordset("so but therefore thus then")
_SETTING = wordset("based data information according provided company")
_RISING, _FALLING = UP | wordset("improving improvement growth positive"), DOWN | wordset("worsened negative")
_CLAIM = wordset("claim record data numbers figures statement commentator evidence")
_UPHOLDS = wordset("support supported holds backs backed bears borne confirms true correct right accurate")
_REFUTES = wordset("contradicts refutes unsupported false wrong incorrect mistaken")
_CONCLUDING = wordset("therefore thus hence so summary conclusion overall")
_REGRETS = wordset("unfortunately sadly afraid m")
_AUXILIARIES = wordset("is was are were do does did can has have will")
_UNDECIDED = wordset("whether here if")


def opening_polarity(prose: Prose) -> bool | None:
    """The yes or no that a text opens with."""
    return next((said for at in range(min(3, len(prose.words))) if (said := _said(prose, at)) is not None), None)


def stated_polarity(prose: Prose) -> bool | None:
    """The yes or no that a reply gives outright or, failing that, by asserting or denying what was asked."""
    if prose.words[:3] in (("yes", "or", "no"), ("yes", "and", "no")):
        return None
    final = conclusion(prose.text)
    if final and (said := opening_polarity(Prose(final))) is not None:
        return said
    outright = (said for at in range(len(prose.words)) if (said := _said(prose, at, anywhere=True)) is not None)
    for said in (opening_polarity(prose), next(outright, None), _bare(prose), _verdict_on_claim(prose)):
        if said is not None:
            return said
    return _implied(prose) if prose.words else None


def _said(prose: Prose, at: int, *, anywhere: bool = False) -> bool | None:
    word = prose.words[at]
    if (
        word not in _ANSWERS
        or (anywhere and word not in ("yes", "no"))
        or not _LEAD_INS.issuperset(prose.before(at, 2))
    ):
        return None
    alone = not prose.after(at + 1, 1) or word == "yes" or prose.words[at + 1] in ("it", "you", "we", "they", "the")
    cell = ":" in prose.tokens[at].marks and not prose.continues(at + 1)
    if anywhere and cell and not prose.opening(at) & (_CLAIM | _UPHOLDS | _CONCLUDING):
        return None
    return (word in _YES) != prose.negated(at) if alone else None


def _verdict_on_claim(prose: Prose) -> bool | None:
    if "claim" not in prose.asked:
        return None
    for said in prose.clauses.values():
        if said & _CLAIM and said & (_UPHOLDS | _REFUTES) and not said & _UNDECIDED:
            return bool(said & _REFUTES) == bool(said & NEGATIONS)
    return None


def _bare(prose: Prose) -> bool | None:
    """`It does`, `We don't` or `Unfortunately not`, as a reply's first clause."""
    first = prose.clauses[prose.tokens[0].clause] if prose.tokens else set()
    short = first - _REGRETS <= FILLERS | NEGATIONS and bool(first & (NEGATIONS | _AUXILIARIES))
    return not first & NEGATIONS if short and ":" not in prose.text[:30] else None


def _implied(prose: Prose) -> bool | None:
    """A guess from the clause that has most of the question's words. A long reply must have half of them in one."""
    question = Prose(interrogative(prose.question_text))
    topic = set(question.words) - FILLERS - NEGATIONS - _SETTING
    # A reply says `it` for the company and leaves out the year.
    topic = {word for word in topic if word.isalpha() and word != "fy"} - question.proper or topic
    is_short = len(prose.sentences) <= 2 and len(prose.words) <= 30
    enough = 1 if is_short else max(1, min(3, len(topic), max(2, (len(topic) + 1) // 2)))
    clauses = [said for said in prose.clauses.values() if len(said & topic) >= enough and not said & _UNDECIDED]
    if not clauses:
        return None
    said = clauses[0] if is_short else max(reversed(clauses), key=lambda each: len(each & topic))
    opposite = any(topic & one and said & other and not said & one for one, other in permutations((_RISING, _FALLING)))
    negative = bool(said & NEGATIVE) and " not only " not in prose.text
    return negative == bool(NEGATIONS & said & set(question.words)) and not opposite
