"""The rules, with an entailment model to overrule them on paraphrase and contradiction. Code decides figures."""

from pytest_cricket.core.exchange import Verdict
from pytest_cricket.core.question import Question
from pytest_cricket.core.result import Outcome
from pytest_cricket.core.run import Identity
from pytest_cricket.core.steps import Step
from pytest_cricket.core.text import digest
from pytest_cricket.judges.base import BuiltInJudge
from pytest_cricket.judges.entailment import MODEL, Entailment, Odds, Pair
from pytest_cricket.judges.reading.markup import readable
from pytest_cricket.judges.reading.sentences import nearest_sentences
from pytest_cricket.judges.rules.judge import VERSION, read

#: How sure the model must be to overrule the rules.
ENTAILED, CONTRADICTED = 0.6, 0.9
#: Each pair costs a pass of the model, whose time grows with its length.
_MOST_ANSWERS, _MOST_WORDS = 3, 100


class LocalJudge(BuiltInJudge):
    identity = Identity(name="local", hash=digest("local-1", VERSION, MODEL, ENTAILED, CONTRADICTED))

    def __init__(self, entailment: Entailment) -> None:
        self.entailment = entailment

    def prepare(self, question: Question, reply: str) -> Step[Verdict]:
        verdict, doubtful = read(question, reply)
        if not doubtful:
            return Step(lambda: verdict)
        text = readable(question, reply)
        step = self.entailment.prepare([_pair(question, text, each) for each in doubtful[:_MOST_ANSWERS]], question.id)
        return Step(lambda: _overruled(verdict, step.run()), opaque=step.opaque)


def _pair(question: Question, reply: str, answer: str) -> Pair:
    """Both sides start with the question, since `Lima` or `You do` says nothing alone."""
    asked = question.question.partition("?")[0].strip() + "?"
    return f"{asked} {nearest_sentences(reply, f'{asked} {answer}', _MOST_WORDS)}", f"{asked} {answer}"


def _overruled(verdict: Verdict, odds: list[Odds]) -> Verdict:
    if verdict.outcome is Outcome.CORRECT:
        if (against := min(each.contradiction for each in odds)) >= CONTRADICTED:
            return Verdict(Outcome.WRONG, f"It contradicts the expected answer (entailment model, {against:.0%}).")
    elif (support := max(each.entailment for each in odds)) >= ENTAILED:
        return Verdict(
            Outcome.CORRECT, f"It gives the expected answer in other words (entailment model, {support:.0%})."
        )
    return verdict
