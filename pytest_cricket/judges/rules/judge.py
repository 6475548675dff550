"""A judge that needs no model: it reads the reply by fixed rules."""

from pytest_cricket.core.exchange import Verdict
from pytest_cricket.core.question import Question
from pytest_cricket.core.result import Outcome
from pytest_cricket.core.run import Identity
from pytest_cricket.core.steps import Step
from pytest_cricket.core.text import digest
from pytest_cricket.judges.base import BuiltInJudge
from pytest_cricket.judges.citations import without_citations
from pytest_cricket.judges.rules.answers import by_answers
from pytest_cricket.judges.rules.claims import Prose
from pytest_cricket.judges.rules.facts import by_facts
from pytest_cricket.judges.rules.prose import stated
from pytest_cricket.judges.rules.refusal import declines


class RulesJudge(BuiltInJudge):
    #: Raise the version with any change that can alter a verdict, so that runs graded differently are not compared.
    identity = Identity(name="rules", hash=digest("rules-1"))

    def prepare(self, question: Question, reply: str) -> Step[Verdict]:
        return Step(lambda: self._read(question, reply))

    def _read(self, question: Question, reply: str) -> Verdict:
        text = without_citations(reply, keep=" ".join(question.answers))
        if text.casefold() in (answer.strip().casefold() for answer in question.answers):
            return Verdict(Outcome.CORRECT, "It is the expected answer.")
        if not text:
            return Verdict(Outcome.ABSTAINED, "It gives no answer.")
        if declines(text):
            if any(map(declines, question.answers)):
                return Verdict(Outcome.CORRECT, "It declines, as the expected answer does.")
            return Verdict(Outcome.ABSTAINED, "It declines to answer.")
        if question.kind != "text":
            return _by_statement(question, text)
        prose = Prose(text, question.question)
        return by_facts(question, prose) if question.facts else by_answers(question, prose)


def _by_statement(question: Question, text: str) -> Verdict:
    given = stated(question, text)
    if not given:
        return Verdict(Outcome.WRONG, f"It asserts no {'option' if question.options else 'number'} as its answer.")
    named = ", ".join(sorted(given)[:5]) + (" and more" if len(given) > 5 else "")
    return Verdict(Outcome.CORRECT if given <= set(question.answers) else Outcome.WRONG, f"It gives {named}.")
