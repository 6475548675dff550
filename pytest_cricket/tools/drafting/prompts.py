"""What the drafting model is asked, and reading its replies. The wording is part of each cassette's key."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

from pytest_cricket.judges.reading.refusal import declines
from pytest_cricket.tools.drafting.passages import Part
from pytest_cricket.tools.drafting.vetting import Proposal

SYSTEM = "You write test questions for an assistant that answers from documents. Reply in JSON and nothing else."
_ANSWERABLE = """\
Write questions that a user might ask, and that the document answers.
- "quote" is one sentence, copied exactly from the document.
- "question" names what it is about, so that it is clear without the document, and does not give the answer away.
- "answer" is a few words, copied exactly from the quote.

An example, from another document:
[{{"quote": "The museum closes at 6 pm on Sundays.", "question": "When does the museum close on Sundays?", \
"answer": "6 pm"}}]

{document}

Write a JSON list of {count} such objects, each about a different fact of this document."""
_UNANSWERABLE = """\
Write questions that a user might ask on the subject of the document, but that it does NOT answer. Each asks for one \
specific fact that is missing, and is clear without the document.

An example, for a document that gives only a museum's opening hours:
[{{"question": "How much does parking at the museum cost?"}}]

{document}

Write a JSON list of 2 such objects, on facts that this document does not give."""
_LOOKUP = """\
{documents}

Question: {question}

If the documents answer the question, reply {{"answer": "<a few words copied from them>"}}. If they do not, reply \
{{"answer": null}}."""
_ASKED = """\
{documents}

{earlier}Question: {question}

If the documents answer the question, reply {{"quote": "<the one sentence that answers it, copied exactly>", "answer": \
"<a few words copied from that sentence>"}}. If they do not, reply {{"answer": null}}."""
# The innermost objects, so that a list which is wrapped, or breaks off, still gives those that are whole.
_FLAT_OBJECT = re.compile(r'\{(?:[^{}"]++|"(?:[^"\\]++|\\.)*+")*+\}')


def for_answerable(part: Part) -> str:
    return _ANSWERABLE.format(document=_document(part), count=part.questions)


def for_unanswerable(part: Part) -> str:
    return _UNANSWERABLE.format(document=_document(part))


def for_lookup(question: str, parts: Sequence[Part]) -> str:
    return _LOOKUP.format(documents="\n\n".join(map(_document, parts)), question=question)


def for_asked(turns: Sequence[str], parts: Sequence[Part]) -> str:
    earlier = "".join(f"The customer said earlier: {turn}\n" for turn in turns[:-1])
    return _ASKED.format(documents="\n\n".join(map(_document, parts)), earlier=earlier, question=turns[-1])


def read_proposals(reply: str) -> list[Proposal]:
    return [
        Proposal(*(_text(found.get(name)) for name in Proposal._fields))
        for found in _objects(reply)
        if "question" in found
    ]


def read_answer_and_quote(reply: str) -> tuple[str, str]:
    found = next((found for found in _objects(reply) if "answer" in found), {})
    return _text(found.get("answer")), _text(found.get("quote"))


def found_no_answer(reply: str) -> bool:
    """A reply that cannot be read is not taken to say that there is no answer."""
    answer = next((_text(found["answer"]) for found in _objects(reply) if "answer" in found), None)
    return answer == "" or declines(answer or reply)


def _document(part: Part) -> str:
    return f"<document title={json.dumps(part.page.title, ensure_ascii=False)}>\n{part.text}\n</document>"


def _objects(reply: str) -> Iterator[dict[str, Any]]:
    for found in _FLAT_OBJECT.finditer(reply):
        try:
            yield {key.lower(): value for key, value in json.loads(found[0], strict=False, parse_float=str).items()}
        except (ValueError, RecursionError):
            continue


def _text(value: object) -> str:
    return "" if value is None else " ".join(str(value).split())
