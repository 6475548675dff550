"""Checking a reply against a question's key facts."""

from pytest_cricket.core.records.question import Fact, Question
from pytest_cricket.core.records.result import Outcome
from pytest_cricket.judges.literals.choices import stated_names
from pytest_cricket.judges.literals.cricket import is_cricket
from pytest_cricket.judges.literals.figures import WINNER, Figures
from pytest_cricket.judges.literals.finding import Basis, Finding
from pytest_cricket.judges.literals.measures import RATE_OF, Vocabulary
from pytest_cricket.judges.reading.mentions import Names, find_mentions, spans
from pytest_cricket.judges.reading.polarity import DOWN, UP, implied_polarity, stated_polarity
from pytest_cricket.judges.reading.prose import Prose
from pytest_cricket.judges.reading.tokens import words

_POLARITIES = {"yes": True, "no": False}


def by_facts(question: Question, reply: Prose) -> Finding:
    known = Vocabulary(question.facts, is_cricket(question.question))
    figures = Figures(reply, known, next((_spellings(fact) for fact in question.facts if fact.rivals), {}))
    missing = [
        fact
        for fact in question.facts
        if not (_names(fact, reply, known) if isinstance(fact.value, str) else figures.gives(fact))
    ]
    doubted = any(figures.is_in_doubt(fact) for fact in question.facts if not isinstance(fact.value, str))
    doubted |= stated_polarity(reply) is None and any(str(fact.value).lower() in _POLARITIES for fact in question.facts)
    basis = Basis.GUESS if doubted else Basis.READ
    for fact in missing:
        if not isinstance(fact.value, str) and (other := figures.in_place_of(fact)):
            return Finding(Outcome.WRONG, f"It gives {other} in place of {_described([fact])}.", basis)
    if core := [fact for fact in missing if fact.core]:
        return Finding(Outcome.WRONG, f"It does not give {_described(core)}.", basis)
    if _reverses_trend(set(words(question.answers[0])) - reply.asked, reply, figures.sentences):
        return Finding(Outcome.WRONG, "It gives the opposite direction of change.")
    if missing:
        return Finding(Outcome.CORRECT, f"It gives the core facts, but not {_described(missing)}.", basis, partial=True)
    return Finding(Outcome.CORRECT, "It gives every key fact.", basis)


def _described(facts: list[Fact]) -> str:
    return "; ".join(f"{fact.label}{f' ({fact.about})' if fact.about else ''}: {fact.value}" for fact in facts)


def _spellings(fact: Fact) -> Names:
    return {WINNER: (str(fact.value), *fact.aliases, *spans(str(fact.value))), "rival": fact.rivals}


def _names(fact: Fact, reply: Prose, known: Vocabulary) -> bool:
    value = str(fact.value)
    if value.lower() in _POLARITIES:
        said = stated_polarity(reply)
        return (implied_polarity(reply) if said is None else said) is _POLARITIES[value.lower()]
    names = _spellings(fact)
    if fact.rivals:
        return stated_names(reply, names) == {WINNER}
    measure = known.names.get(words(value))
    if measure in known.rates and any(measure in (found, RATE_OF.get(found)) for _, _, found in known.find(reply)):
        return True
    return any(not reply.negated(mention.start) for mention in find_mentions(reply, names))


def _reverses_trend(answer: set[str], reply: Prose, with_facts: set[int]) -> bool:
    """The sentences that hold the facts say which way they went, or else the rest does."""
    said = {word for sentence in with_facts for word in reply.sentences[sentence]} & (UP | DOWN) or set(reply.words)
    expected, given = ((bool(UP & each), bool(DOWN & each)) for each in (answer, said))
    return expected[0] != expected[1] and given == expected[::-1]
