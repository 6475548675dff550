"""The part of a long reply that bears on the expected answer."""

import re
from collections.abc import Sequence

from pytest_cricket.judges.rules.claims import Prose
from pytest_cricket.judges.rules.conclusion import conclusion
from pytest_cricket.judges.rules.tokens import FILLERS, tokenize

_SENTENCE_END = re.compile(r"(?<=[a-z\d)%][.!?])\s+(?=[A-Z])|(?<!:)\n")
_FINAL = re.compile(r"final answer|\n(?:the )?(?:answer|correction):", re.IGNORECASE)
#: A reply of more sentences than this names and counts things that are no part of its answer.
_SHORT = 4
_FEW_WORDS = 6


def sentences(text: str) -> list[str]:
    return [sentence.strip() for sentence in _SENTENCE_END.split(text) if sentence.strip()]


def focus(reply: Prose, answers: Sequence[Prose]) -> Prose:
    """A short answer is looked for in the reply's final answer. Any other, in the sentences that have its words."""
    final = conclusion(reply.text) if _FINAL.search(reply.text) else None
    if final and all(len(answer.words) <= _FEW_WORDS for answer in answers):
        return Prose(final, reply.question_text)
    parts = sentences(reply.text)
    wanted = {word for answer in answers for word in answer.words} - FILLERS - {"yes", "no"}
    if len(parts) <= _SHORT:
        return reply
    keys = wanted - reply.asked or wanted
    kept = [part for part in parts if any(token.text in keys for token in tokenize(part))]
    return Prose("\n".join(kept or parts[:1]), reply.question_text)
