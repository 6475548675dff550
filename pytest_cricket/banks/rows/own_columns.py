"""Columns that have the name of a check but may hold the author's own notes.

Banks are older than checks, so a stored bank may have a column `tools` that says "hammer". One cell cannot show which
meaning is intended, so the whole column is examined. Whatever is not enforced is named in a warning.
"""

import re
from dataclasses import replace
from typing import Any

from pytest_cricket.banks.names import CHECKS
from pytest_cricket.banks.problems import Problem, Problems
from pytest_cricket.core.records.question import Question

_OTHER_CHECKS = frozenset(CHECKS) - {"tools"}
_FLAGS = frozenset(("yes", "no", "y", "n"))
#: Code names a tool as in `find_order` or `findOrder`, and people do not.
_IDENTIFIER = re.compile(r"_|^[a-z]+[A-Z]")


def allow_for_own_columns(questions: tuple[Question, ...], problems: Problems) -> tuple[Question, ...]:
    """Relax the checks that may be notes. A row with no answer, or a JSON answer, shows that the bank uses checks."""
    if any(question.answer == () or question.kind == "json" for question in questions):
        return questions
    for field in ("must_include", "must_match", "must_satisfy"):
        if _holds_flags(questions, field, problems):
            cleared: dict[str, Any] = {field: ()}
            questions = tuple(replace(question, **cleared) for question in questions)
    if _tools_may_be_notes(questions, problems):
        questions = tuple(replace(question, tools_may_be_notes=True) for question in questions)
    return questions


def _holds_flags(questions: tuple[Question, ...], field: str, problems: Problems) -> bool:
    """Whether the column holds only words such as yes and no, which the rows' own answers do not even contain."""
    cells = [(text.lower(), question) for question in questions for text in getattr(question, field)]
    if not cells or any(text not in _FLAGS for text, _ in cells):
        return False
    if any(text in re.findall(r"\w+", " ".join(question.answers).lower()) for text, question in cells):
        return False
    advice = f"To require such a word, use `must_match` with \\b around it. If it is a note, name it `meta.{field}`."
    problems.warn(Problem(field, f"holds only yes or no, so it is read as a note and has no effect. {advice}"))
    return True


def _tools_may_be_notes(questions: tuple[Question, ...], problems: Problems) -> bool:
    """Whether `tools` holds only ordinary words, in a bank that has no other check."""
    calls = [call for question in questions for call in question.tools or ()]
    if not calls or any(call["arguments"] or _IDENTIFIER.search(call["name"]) for call in calls):
        return False
    if any(q.checks.keys() & _OTHER_CHECKS or "arguments" in str(q.meta.get("tools")) for q in questions):
        return False
    message = (
        "{} could be a note of your own, so it is checked only where the app reports its tool calls. To require the "
        'call, write one as [{{"name": "NAME", "arguments": {{}}}}]. If it is a note, name the column `meta.tools`.'
    )
    problems.warn(Problem("tools", message, calls[0]["name"]))
    return True
