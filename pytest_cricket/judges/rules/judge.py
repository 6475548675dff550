"""A judge that needs no model. It reads a reply in stages: markup, conclusion, quantities, their labels, comparison."""

from pytest_cricket.core.exchange import Verdict
from pytest_cricket.core.question import Question
from pytest_cricket.core.result import Outcome
from pytest_cricket.core.run import Identity
from pytest_cricket.core.steps import Step
from pytest_cricket.core.text import digest
from pytest_cricket.judges.base import BuiltInJudge
from pytest_cricket.judges.literals.choices import stated_options
from pytest_cricket.judges.literals.facts import by_facts
from pytest_cricket.judges.literals.numbers import expected_figure, stated_figures
from pytest_cricket.judges.reading.markup import readable
from pytest_cricket.judges.reading.prose import Prose
from pytest_cricket.judges.reading.refusal import before_declining, declines
from pytest_cricket.judges.rules.answers import Reading, by_answers

#: Raise it with any change that can alter a verdict, so that baselines are regraded.
VERSION = "rules-2"
_DECLINED = Verdict(Outcome.ABSTAINED, "It declines to answer.")


class RulesJudge(BuiltInJudge):
    identity = Identity(name="rules", hash=digest(VERSION))

    def prepare(self, question: Question, reply: str) -> Step[Verdict]:
        return Step(lambda: read(question, reply).verdict)


def read(question: Question, reply: str) -> Reading:
    expected = {answer.strip().casefold() for answer in question.answers}
    if reply.strip().casefold() in expected or (text := readable(question, reply)).casefold() in expected:
        return Reading(_DECLINED if question.unanswerable else Verdict(Outcome.CORRECT, "It is the expected answer."))
    if not text:
        return Reading(Verdict(Outcome.ABSTAINED, "It gives no answer."))
    declined = declines(text, question.question, strictly=question.unanswerable)
    if question.unanswerable or not question.answers:
        return Reading(_DECLINED if declined else Verdict(Outcome.WRONG, "It does not decline."))
    if not declined:
        return _compare(question, text)
    if any(map(declines, question.answers)):
        return Reading(Verdict(Outcome.CORRECT, "It declines, as the expected answer does."))
    # A long reply may answer, and then say what else it could not find.
    reading = _compare(question, opening) if (opening := before_declining(text)) else Reading(_DECLINED)
    return reading if reading.verdict.outcome is Outcome.CORRECT else Reading(_DECLINED)


def _compare(question: Question, text: str) -> Reading:
    if question.kind == "choice":
        given = stated_options(question, text)
        return _on_given(sorted(given), "option", right=given <= set(question.answers))
    if question.facts and question.kind == "text":
        return Reading(by_facts(question, Prose(text, question.question)))
    readings, worded = [], []
    for answer in question.answers:
        if figure := expected_figure(question.question, answer, counted=question.kind == "number"):
            figures = stated_figures(question, text, figure)
            shown = [figure.shown(each) for each in figures]
            readings.append(_on_given(shown, "number", right=all(map(figure.met_by, figures))))
        else:
            worded.append(answer)
    if worded:
        readings.append(by_answers(question, worded, text))
    return min(readings, key=lambda reading: reading.verdict.outcome is not Outcome.CORRECT)


def _on_given(given: list[str], kind: str, *, right: bool) -> Reading:
    if not given:
        return Reading(Verdict(Outcome.WRONG, f"It asserts no {kind} as its answer."))
    given = list(dict.fromkeys(given))
    named = ", ".join(given[:5]) + (" and more" if len(given) > 5 else "")
    return Reading(Verdict(Outcome.CORRECT if right else Outcome.WRONG, f"It gives {named}."))
