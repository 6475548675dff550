"""What code can be sure of when the expected answer is a name, a date or a sentence."""

from pytest_cricket.judges.literals.finding import Finding, quote, right, wrong
from pytest_cricket.judges.literals.phrases import Match
from pytest_cricket.judges.reading.agreement import converted, counts_another_thing
from pytest_cricket.judges.reading.polarity import opening_polarity
from pytest_cricket.judges.reading.quantities import Quantity
from pytest_cricket.judges.reading.tokens import MONTHS, wordset

_FEW_FIGURES = 4
_MONTHS = wordset(" ".join(MONTHS))


def by_phrase(match: Match, accepted: frozenset[str], said: bool | None) -> Finding | None:
    """`said` is the yes or no that the reply opens with. The result is None if it depends on what the words mean."""
    answer = match.answer
    wanted = opening_polarity(answer)
    if wanted is not None and said is not None and (said != wanted or len(answer.words) == 1):
        return (right if said == wanted else wrong)(answer.text, f"says {'yes' if said else 'no'}")
    if replaced := _replaced_figure(match):
        return replaced
    other_months = _MONTHS & match.new_words() - ({"may"} - match.reply.proper)
    if match.is_short and other_months and any(answer.words[key] in _MONTHS for key in match.missing):
        return wrong(answer.text, f"gives the month {quote(*map(match.reply.spelling, sorted(other_months)))}")
    whole = match.is_short and wanted is None and match.is_in_one_piece()
    if whole and not match.differs_by_negation() and not match.is_one_of_a_list(accepted):
        return right(answer.text, "has it in full")
    return None


def _replaced_figure(match: Match) -> Finding | None:
    """A reply may leave out one of an answer's figures, but may not give another of the same kind in its place."""
    reply = match.reply
    own = [
        given
        for given in match.given_figures
        if not reply.echoes(given.start)
        and not any(match.agrees(given, expected) for expected in match.expected_figures)
    ]
    new = [given for given in own if reply.words[given.start] not in (*match.answer.words, *reply.asked)]
    # Where either text has many figures, only the answer's first can be told to have been replaced.
    many = match.reply_is_long or len(match.expected_figures) > _FEW_FIGURES
    missing = [each for each in match.expected_figures[: 1 if many else None] if each.start in match.missing]
    for expected in missing:
        other_unit = [given for given in own if given.value == expected.value]
        rivals = [given for given in new if _same_kind(match, given, expected)]
        # More rivals than that are the reply's own evidence, such as the two ends of a change.
        if other_unit or (rivals and (match.is_short or len({each.value for each in rivals}) <= len(missing))):
            return wrong(match.answer.text, f"gives {quote(*other_unit or rivals)} in place of {quote(expected)}")
    return None


def _same_kind(match: Match, given: Quantity, expected: Quantity) -> bool:
    if given.operand or _is_year(given) != _is_year(expected):
        return False
    if match.is_short or given.date != expected.date:
        return match.is_short
    if expected.date or not (expected.currency or expected.unit):  # Only the word before it says what it is.
        return match.answer.before(expected.start, 1) == match.reply.before(given.start, 1)
    kinds = {(bool(each.currency), bool(each.unit), each.scale > 1) for each in (given, expected)}
    return len(kinds) == 1 and bool(converted(given, expected)) and not counts_another_thing(given, expected)


def _is_year(figure: Quantity) -> bool:
    return figure.date and figure.value > 31
