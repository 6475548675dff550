"""Checking a reply against a question's key facts."""

from itertools import combinations

from pytest_cricket.core.exchange import Verdict
from pytest_cricket.core.question import Fact, Question
from pytest_cricket.core.result import Outcome
from pytest_cricket.judges.rules.claims import Prose
from pytest_cricket.judges.rules.figures import Figures
from pytest_cricket.judges.rules.mentions import find_mentions
from pytest_cricket.judges.rules.prose import stated_names
from pytest_cricket.judges.rules.tokens import words, wordset

_UP = wordset("rose rise rising risen increased climbed grew jumped")
_DOWN = wordset("fell fall fallen decreased dropped declined dipped")


def by_facts(question: Question, reply: Prose) -> Verdict:
    figures = Figures(question.facts, reply)
    missing = [fact for fact in question.facts if not (_names(fact, reply) or figures.gives(fact))]
    if core := [fact for fact in missing if fact.core]:
        return Verdict(Outcome.WRONG, f"It does not give {_described(core)}.")
    for one, other in combinations([fact for fact in question.facts if fact not in missing], 2):
        if figures.swaps(one, other):
            return Verdict(Outcome.WRONG, f"It swaps the figures for {one.about} and {other.about}.")
    if _reverses_trend(words(question.answers[0]), reply):
        return Verdict(Outcome.WRONG, "It gives the opposite direction of change.")
    if missing:
        return Verdict(Outcome.CORRECT, f"It gives the core facts, but not {_described(missing)}.", partial=True)
    return Verdict(Outcome.CORRECT, "It gives every key fact.")


def _described(facts: list[Fact]) -> str:
    return "; ".join(f"{fact.label}{f' ({fact.about})' if fact.about else ''}: {fact.value}" for fact in facts)


def _names(fact: Fact, reply: Prose) -> bool:
    if not isinstance(fact.value, str):
        return False
    names = {"value": (fact.value, *fact.aliases), "rival": fact.rivals}
    if fact.rivals:
        return stated_names(reply, names) == {"value"}
    return any(not reply.negated(mention.start) for mention in find_mentions(reply, names))


def _reverses_trend(answer: tuple[str, ...], reply: Prose) -> bool:
    expected, given = ((not _UP.isdisjoint(said), not _DOWN.isdisjoint(said)) for said in (answer, reply.words))
    return expected[0] != expected[1] and given == expected[::-1]
