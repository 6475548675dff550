"""From a reply to its outcome: in code where that is enough, and else by the judge."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from msgspec.structs import asdict

from pytest_cricket.core.records.messages import Reply, Verdict
from pytest_cricket.core.records.question import Question
from pytest_cricket.core.records.result import Outcome
from pytest_cricket.core.steps import Step
from pytest_cricket.judges.base import combined
from pytest_cricket.judges.closeness import closeness
from pytest_cricket.judges.grading import declines_in_prose, grade, holds_reply_form

#: Fields of a result. Its `outcome` is None where the bank's checks alone decide.
Fields = dict[str, Any]
PrepareVerdict = Callable[[Question, str], Step[Verdict]]

#: What a judge is shown as the answer to an unanswerable question, since users' judges expect one.
_NO_ANSWER = "I don't know."


def needs_judge(question: Question, *, in_prose: bool) -> bool:
    """Whether a reply to this question may go to the judge. `in_prose` says that it was not asked for as JSON."""
    if _checks_decide(question) or question.tolerance:
        return False
    return in_prose or question.kind == "text"


def prepare_grade(question: Question, reply: Reply, *, in_prose: bool, judge: PrepareVerdict) -> Step[Fields]:
    found = _in_code(question, reply, in_prose)
    if found is not None:
        return Step(lambda: _concluded(question, reply.text, found))
    step = judge(replace(question, answer=_NO_ANSWER) if question.unanswerable else question, reply.text)

    def run() -> Fields:
        verdict = step.run()
        fields = {name: getattr(verdict, name) for name in ("outcome", "reason", "partial", "votes", "unsure")}
        return _concluded(question, reply.text, fields)

    return combined([step], run)


def _checks_decide(question: Question) -> bool:
    return question.kind == "json" or not (question.answers or question.unanswerable)


def _in_code(question: Question, reply: Reply, in_prose: bool) -> Fields | None:
    text = reply.text
    if reply.refused and (question.answers or question.unanswerable):
        return {"outcome": Outcome.ABSTAINED, "reason": "the model refused"}
    acted = _checks_decide(question) and (reply.refused or reply.tool_calls or reply.data is not None)
    if not (text.strip() or acted):
        return {"outcome": Outcome.INVALID, "reason": "the reply is empty"}
    lacks_structure = question.kind == "json" and reply.data is None and not {"{", "["} & set(text)
    if lacks_structure and declines_in_prose(question, text):
        return {"outcome": Outcome.ABSTAINED, "reason": "declined in prose"}
    if _checks_decide(question):
        return {"outcome": None}
    if question.tolerance:
        from pytest_cricket.judges.tolerance import grade_within

        return asdict(grade_within(question, question.tolerance, text))
    if not needs_judge(question, in_prose=in_prose) or holds_reply_form(question, text):
        return asdict(grade(question, text))
    if question.unanswerable and declines_in_prose(question, text):
        return {"outcome": Outcome.ABSTAINED}
    return None


def _concluded(question: Question, text: str, found: Fields) -> Fields:
    if question.unanswerable and found["outcome"] is not Outcome.INVALID:
        if found["outcome"] is Outcome.ABSTAINED:
            return found | {"outcome": Outcome.CORRECT, "reason": "It declines, and the question has no answer."}
        return found | {"outcome": Outcome.WRONG, "reason": "It gives an answer to a question that has none."}
    if found["outcome"] is Outcome.WRONG and question.kind != "text":
        return found | {"closeness": closeness(question, found.get("given") or text)}
    return found
