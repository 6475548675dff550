"""Comparing a reply with an expected answer that is only text: a name, a figure, a date or a few sentences."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from string import ascii_lowercase
from typing import NamedTuple

from pytest_cricket.core.exchange import Verdict
from pytest_cricket.core.question import Question
from pytest_cricket.core.result import Outcome
from pytest_cricket.judges.literals.choices import stated_names
from pytest_cricket.judges.reading.polarity import DOWN, opening_polarity, stated_polarity
from pytest_cricket.judges.reading.prose import NEGATIONS, Prose, interrogative
from pytest_cricket.judges.reading.quantities import agrees, read_quantities
from pytest_cricket.judges.reading.sentences import focus
from pytest_cricket.judges.reading.tokens import FILLERS, Token, is_year, words, wordset
from pytest_cricket.judges.rules.contradictions import plain_contradiction, seeming_contradiction
from pytest_cricket.judges.rules.lexicon import SYNONYMS
from pytest_cricket.judges.rules.substitutions import at_length

_EMPTY = FILLERS | NEGATIONS
_ENDINGS = ("e", "n", "an", "ian", "al", "ic", "ly", "er", "ion", "ing", "ment")
_NAME = r"[A-Z][\w.'-]*(?: [A-Z][\w.'-]*){0,4}"
_EITHER = re.compile(rf"\b({_NAME}),? or (?:the )?({_NAME})")
#: Figures of the expected answer past this many must be written alike.
_FIGURES = 20
_NAME_WORDS = 4
_TITLES = wordset("mr mrs ms dr sir dame lord lady king queen prince princess president general captain professor")
_NAMING = wordset("which who why where drove caused")
_MEASURING = wordset("how when year date day number code version address email link")
_LONE_LETTER = {
    letter: re.compile(rf"\w\W{{1,9}}{letter.upper()}\b|^\W{{0,9}}{letter.upper()}(?! [a-z])\b") for letter in "ais"
}
_ASIDE = re.compile(r"\([^()]*\)")


class Reading(NamedTuple):
    verdict: Verdict
    #: The answers on which the verdict rests on shared words alone, so that a reader of meaning may overrule it.
    doubtful: Sequence[str] = ()


def by_answers(question: Question, answers: Sequence[str], text: str) -> Reading:
    """Correct if the reply gives any one of the accepted answers."""
    expected = [Prose(form, question.question) for answer in answers for form in _forms(answer)]
    whole = Prose(text, question.question)
    if verdict := _by_alternatives(question, whole):
        return Reading(verdict)
    said = stated_polarity(whole) if any(opening_polarity(answer) is not None for answer in expected) else None
    reply = focus(whole, expected)
    places: dict[str, list[int]] = defaultdict(list)
    for index, word in enumerate(reply.words):
        places[word].append(index)
    accepted = frozenset(word for answer in expected for word in answer.words)
    readings = [_compare(answer, reply, places, accepted, said) for answer in expected]
    best = min(readings, key=lambda each: (each.verdict.outcome is not Outcome.CORRECT, each.verdict.partial))
    alike = [each for each in readings if each.verdict.outcome is best.verdict.outcome]
    if best.verdict.outcome is Outcome.CORRECT and not all(each.doubtful for each in alike):
        return Reading(best.verdict)
    return Reading(best.verdict, [answer for each in alike for answer in each.doubtful])


def _by_alternatives(question: Question, reply: Prose) -> Verdict | None:
    """A question that asks `A or B?` is a choice, and a reply is likely to name both."""
    either = _EITHER.search(question.question)
    answers = {words(answer) for answer in question.answers}
    right = {name for name in either.groups() if words(name) in answers} if either else set()
    if not either or len(right) != 1:
        return None
    if stated_names(reply, {name: [name] for name in either.groups()}) == right:
        return Verdict(Outcome.CORRECT, "It picks the expected one of the two.")
    return Verdict(Outcome.WRONG, "It does not pick the expected one of the two.")


def _forms(answer: str) -> Iterator[str]:
    yield answer
    if (bare := _ASIDE.sub(" ", answer)) != answer and bare.strip():
        yield bare


def _compare(
    answer: Prose, reply: Prose, places: dict[str, list[int]], accepted: frozenset[str], said: bool | None
) -> Reading:
    """`said` is the yes or no of the whole reply."""
    keys = _keys(answer)
    # A name has no synonym, and neither has a short answer's word, since it is the whole answer.
    named = {key: len(answer.words) <= 3 or (key > 0 and answer.words[key] in answer.proper) for key in keys}
    found = {key: at for key in keys if (at := _find(answer.tokens[key], reply, places, named=named[key]))}
    found |= _run_together(answer, keys, reply, places)
    found |= _converted(answer, keys, reply, found)
    wanted = opening_polarity(answer)
    if wanted is not None and said != wanted and (said is not None or len(keys) == 1):
        return Reading(Verdict(Outcome.WRONG, "It does not give the expected yes or no."))
    backing = _asks_for_name(answer) and at_length(answer, reply)
    essential = [key for key in keys if not (backing and answer.tokens[key].literal)]
    if fault := plain_contradiction(answer, reply, essential, found, accepted):
        return Reading(Verdict(Outcome.WRONG, fault))
    # Figures are for code alone to judge, and so is a name that is there in full.
    lacks_figure = wanted is None and any(answer.tokens[key].literal and key not in found for key in keys)
    doubtful = () if lacks_figure else (answer.text,)
    if fault := seeming_contradiction(answer, reply, keys, found):
        return Reading(Verdict(Outcome.WRONG, fault), doubtful)
    if keys and len(found) == len(keys):
        verdict = Verdict(Outcome.CORRECT, "It gives the expected answer.")
        return Reading(verdict, doubtful if len(answer.words) > _NAME_WORDS else ())
    if wanted is not None and said == wanted:
        verdict = Verdict(Outcome.CORRECT, "It gives the expected yes or no.", partial=2 * len(found) < len(keys))
    elif _has_core(answer, reply, keys, found):
        verdict = Verdict(Outcome.CORRECT, "It gives the core of the expected answer.", partial=True)
    else:
        return Reading(Verdict(Outcome.WRONG, "It does not give the expected answer."), doubtful)
    return Reading(verdict, (answer.text,))


def _keys(answer: Prose) -> list[int]:
    """The tokens that carry the answer: not fillers, nor words that the question already holds."""
    everything = list(range(len(answer.words)))
    content = [index for index in everything if _is_content(answer, index)]
    return [index for index in content if answer.words[index] not in answer.asked] or content or everything


def _is_content(answer: Prose, index: int) -> bool:
    """A capital letter counts at the end of `Vitamin A`, but not as an initial."""
    word = answer.words[index]
    if len(word) == 1 and word in ascii_lowercase and word in answer.proper:
        return not answer.after(index + 1, 1)
    return word not in _EMPTY


def _find(token: Token, reply: Prose, places: dict[str, list[int]], *, named: bool) -> list[int]:
    if token.number is not None and "version" in reply.asked:  # 1.10 is not 1.1.
        return [at for at in places.get(token.text, ()) if str(reply.tokens[at].number) == str(token.number)]
    if token.text in FILLERS and len(token.text) == 1 and reply.proper:  # The grade A is not the article.
        return places.get(token.text, []) if _LONE_LETTER[token.text].search(reply.text) else []
    if token.text in places or token.literal:
        return places.get(token.text, [])
    if not named and (same := [at for word in sorted(SYNONYMS.get(token.text, ())) for at in places.get(word, ())]):
        return same
    return next((at for word, at in places.items() if word not in reply.asked and _alike(token.text, word)), [])


def _converted(answer: Prose, keys: Sequence[int], reply: Prose, found: dict[int, list[int]]) -> dict[int, list[int]]:
    """`14 days` for `2 weeks`, and `12.43%` for `12.4%`: where the reply has each such figure, and its unit."""
    lacking = [each for each in read_quantities(answer) if each.start in keys and each.start not in found]
    lacking = [each for each in lacking if not each.date and "version" not in reply.asked][:_FIGURES]
    given = read_quantities(reply) if lacking else []
    more: dict[int, list[int]] = {}
    for expected in lacking:
        exact = expected.step == 1 and expected.scale == 1 and not expected.percent
        like = (each for each in given if reply.tokens[each.start].text != answer.words[expected.start].lstrip("0"))
        fall = not DOWN.isdisjoint(answer.before(expected.start, 3))  # It fell by 2%, or changed by -2%.
        like = (replace(each, value=abs(each.value)) if fall else each for each in like)
        if same := [each.start for each in like if agrees(each, expected, exact=exact)]:
            more |= {key: same for key in range(expected.start, expected.end) if key in keys}
    return more


def _alike(one: str, other: str) -> bool:
    """Two spellings or forms of a long word: `colour` and `color`, `Egypt` and `Egyptian`."""
    short, long = sorted((one, other), key=len)
    if len(short) < 5 or short[0] != long[0] or not (short + long).isalpha():
        return False
    if long.startswith(short):
        return long.removeprefix(short) in _ENDINGS or long == short + short[-1]
    same = next(index for index, letter in enumerate(short) if letter != long[index])
    return len(long) >= 6 and long[same + 1 :] in (short[same:], short[same + 1 :])


def _run_together(
    answer: Prose, keys: Sequence[int], reply: Prose, places: dict[str, list[int]]
) -> dict[int, list[int]]:
    """`Spider Man` for `Spiderman`, and `FBI` for `Federal Bureau of Investigation`, either way round."""
    if not keys or any(token.number is not None for token in answer.tokens):
        return {}
    content = [word for word in answer.words if word not in FILLERS]
    initials = "".join(word[0] for word in content)
    if len(initials) > 1 and initials in places and initials.upper() in reply.text and initials not in reply.asked:
        return dict.fromkeys(keys, places[initials])
    if len(answer.words) > 1 and (joined := "".join(answer.words)) in places:
        return dict.fromkeys(keys, places[joined])
    if 1 < len(answer.words) <= _NAME_WORDS:
        pairs = {_joined(reply, start): start for start in range(len(reply.words) - 1)}
        split = (key for key in keys if answer.words[key] in pairs and answer.words[key] not in places)
        return {key: [pairs[answer.words[key]], pairs[answer.words[key]] + 1] for key in split}
    if len(answer.words) == 1:
        word = answer.words[0]
        for start in (at for at, each in enumerate(reply.words[:-1]) if each[0] == word[0]):
            if word in (_joined(reply, start), _initials(reply, start, len(word)) if answer.text.isupper() else ""):
                return {0: [start]}
    return {}


def _joined(reply: Prose, start: int) -> str:
    return "".join(reply.words[start : start + 2])


def _initials(reply: Prose, start: int, count: int) -> str:
    parts = [word for word in reply.words[start : start + 8] if len(word) == 1 or word not in FILLERS][:count]
    return "".join(word[0] for word in parts) if count > 1 and reply.proper.issuperset(parts) else ""


def _asks_for_name(answer: Prose) -> bool:
    """Whether the figures of an answer in a sentence only back up the thing or the cause that was asked for."""
    asked = words(interrogative(answer.question_text))
    return len(answer.words) > _NAME_WORDS + 1 and not _NAMING.isdisjoint(asked) and _MEASURING.isdisjoint(asked)


def _has_core(answer: Prose, reply: Prose, keys: Sequence[int], found: dict[int, list[int]]) -> bool:
    """Whether enough of the answer is there, given that nothing contradicts it."""
    if not found:
        return False
    keys = [key for key in keys if key or opening_polarity(answer) is None] or keys
    opening = [key for key in keys if answer.tokens[key].sentence == answer.tokens[keys[0]].sentence]
    numbers = [key for key in opening if answer.tokens[key].literal]
    said = set(reply.words) - FILLERS - reply.asked - _TITLES
    within = said <= {reply.words[index] for at in found.values() for index in at}
    if numbers and _asks_for_name(answer):
        opening = [key for key in opening if key not in numbers]
    elif numbers:
        years = [key for key in numbers if is_year(answer.words[key])]
        return all(key in found for key in years or numbers[:1]) or (within and len(found) > 1)
    names = {key for key in opening if key and answer.words[key] in answer.proper}
    if names and names.isdisjoint(found) and not within:
        return False
    share = len(found.keys() & opening) / max(1, len(opening))
    needed = 0.4 if len(opening) >= 10 else 0.5  # A long sentence has more words that a paraphrase drops.
    return within or (len(names) > 1 and names <= found.keys()) or share >= needed
