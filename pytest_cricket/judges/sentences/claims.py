"""Splitting a reply into the claims that faithfulness counts."""

import re

from pytest_cricket.core.json_text import json_objects
from pytest_cricket.core.records.question import Question
from pytest_cricket.judges.grading import given_in_json
from pytest_cricket.judges.reading.markup import readable
from pytest_cricket.judges.reading.refusal import asserts
from pytest_cricket.judges.reading.sentences import sentences

#: A Markdown heading, or a few bold words above a list. One that has a figure states something, and is kept.
_HEADING = re.compile(r"^(?:#{1,6} [^\d\n]*$|\*\*[^\d\n*.!]{1,40}\*\*(?= *\n+ *(?:[-*+]|\d+\.) ))", re.MULTILINE)
_NAME = r"(?-i:[A-Z]\w*)"
#: A whole sentence that only greets or takes leave.
_COURTESY = re.compile(
    rf"(?:(?:hi|hello|hey|dear|good (?:morning|afternoon|evening)|welcome)(?: there| again)?(?:,? {_NAME}){{0,2}}"
    r"|no (?:problem|worries)|you(?:'re| are) (?:all set|welcome)|that's (?:it|all)|good (?:luck|news)|take care"
    r"|(?:enjoy|have an? (?:nice|good|great|lovely|wonderful|safe)|happy|hope)(?: [a-z]+){0,3})\W*",
    re.IGNORECASE,
)
#: The closing of a letter, and the signature under it.
_SIGNATURE = re.compile(
    r"^(?:(?:best|kind|warm) (?:regards|wishes)|regards|best|cheers|sincerely|thanks),?(?:\n+[^\d\n.]{1,40})?\s*\Z",
    re.IGNORECASE | re.MULTILINE,
)


def statements(question: Question, reply: str) -> list[str]:
    """Each sentence, list item, table cell or line of code that claims something."""
    if any(found.get("no_answer") is True for found in json_objects(reply)):
        return []
    text = given_in_json(reply, question.kind) or _SIGNATURE.sub("", readable(question, _HEADING.sub("", reply)))
    lines = dict.fromkeys(line.strip() for sentence in sentences(text) for line in sentence.splitlines())
    return [line for line in lines if asserts(line, question.question) and not is_courtesy(line)]


def is_courtesy(sentence: str) -> bool:
    return bool(_COURTESY.fullmatch(sentence.replace("\u2019", "'")))
