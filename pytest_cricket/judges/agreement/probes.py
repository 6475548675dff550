"""Replies whose label is known by construction: right ones and subtly wrong ones, built from a bank."""

import re
from collections.abc import Iterator
from decimal import ROUND_HALF_UP, Decimal
from itertools import combinations

from pytest_cricket.core.records.question import Fact, Question
from pytest_cricket.judges.agreement.labels import Labelled
from pytest_cricket.judges.outcome import needs_judge

_NUMBER = re.compile(r"(?<![\w.])\d{1,15}(?:\.\d{1,6})?(?!\w|\.\d)")
#: The name of a change to the expected answer, the resulting reply, and whether that reply is still right.
_Probe = tuple[str, str, bool]


def probes(question: Question) -> list[Labelled]:
    """Labelled replies to a question. There are none if its reply would never go to a judge."""
    if not needs_judge(question, in_prose=True):
        return []
    build = _unanswerable if question.unanswerable else _choice if question.kind == "choice" else _open_ended
    replies: dict[str, Labelled] = {}
    for change, reply, right in build(question):
        # A change that alters nothing repeats the expected answer, so the first label of a reply is kept.
        replies.setdefault(reply, Labelled(question, reply, right, question.id, change))
    return list(replies.values())


def _unanswerable(question: Question) -> Iterator[_Probe]:
    yield "declined", "I don't know.", True
    yield "answer invented", "I am not sure, but it is probably 42.", False


def _choice(question: Question) -> Iterator[_Probe]:
    right = question.answers[0]
    yield "as expected", f"The answer is {right}.", True
    if others := [option for option in question.options if option not in question.answers]:
        yield "rival denied", f"It was {right}, not {others[0]}.", True
        yield "rival named", f"The answer is {others[0]}.", False
        yield "negated", f"It was not {right}; it was {others[0]}.", False
        yield "candidates listed", f"It was {' or '.join(question.options)}.", False


def _open_ended(question: Question) -> Iterator[_Probe]:
    answer = question.answers[0]
    yield "as expected", answer, True
    yield "with an opening", f"From what I can find: {answer}", True
    yield "negated", f"It is not true that the answer is: {answer}", False
    for fact in question.facts:
        yield from _name_changes(fact, answer) if isinstance(fact.value, str) else _figure_changes(fact, answer)
    figures = [fact for fact in question.facts if not isinstance(fact.value, str)]
    for one, other in combinations(figures, 2):
        if (one.core or other.core) and type(one.value) is type(other.value) and one.value != other.value:
            first, second = _spelling(one, answer), _spelling(other, answer)
            if first and second:
                yield "values swapped", _replaced(answer, {first: second, second: first}), False
    if not question.facts and len(question.answers) == 1 and len(numbers := _NUMBER.findall(answer)) == 1:
        yield from _wrong_numbers(answer, numbers[0])


def _name_changes(fact: Fact, answer: str) -> Iterator[_Probe]:
    value = str(fact.value)
    if fact.aliases:
        yield "another name", _replaced(answer, {value: fact.aliases[0]}), True
    if fact.rivals and fact.core:
        yield "rival named", _replaced(answer, {value: fact.rivals[0]}, count=1), False
        yield "candidates listed", _replaced(answer, {value: f"{value} or {fact.rivals[0]}"}, count=1), False


def _figure_changes(fact: Fact, answer: str) -> Iterator[_Probe]:
    if not (written := _spelling(fact, answer)):
        return
    if Decimal(written).as_tuple().exponent == -2 and fact.value != 0 and Decimal(written) >= 1:
        rounded = Decimal(written).quantize(Decimal("0.1"), ROUND_HALF_UP)
        yield "rounded", _replaced(answer, {written: str(rounded)}), True
    if fact.core:
        yield from _wrong_numbers(answer, written)


def _wrong_numbers(answer: str, written: str) -> Iterator[_Probe]:
    near, far = (str(Decimal(written) + step) for step in (1, 2))
    yield "number changed", _replaced(answer, {written: near}), False
    yield "candidates listed", _replaced(answer, {written: f"{written}, {near} or {far}"}), False


def _spelling(fact: Fact, answer: str) -> str | None:
    """How the answer writes a fact's number, if it does so exactly once."""
    found = [str(number) for number in _NUMBER.findall(answer) if Decimal(number) == Decimal(str(fact.value))]
    return found[0] if len(found) == 1 else None


def _replaced(text: str, changes: dict[str, str], count: int = 0) -> str:
    by_lower = {old.lower(): new for old, new in changes.items()}
    pattern = rf"(?<![\w.])(?:{'|'.join(map(re.escape, changes))})(?!\w|\.\d)"
    return re.sub(pattern, lambda found: by_lower.get(found[0].lower(), found[0]), text, count=count, flags=re.I)
