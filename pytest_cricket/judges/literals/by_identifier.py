"""Comparing a reply with an expected answer that is an identifier, or that holds one."""

import re

from pytest_cricket.judges.literals.finding import Basis, Finding, quote, right, wrong
from pytest_cricket.judges.literals.identifiers import (
    Identifier,
    code_spans,
    expected_identifiers,
    quoted_identifiers,
    rivals_of,
    unquoted,
)
from pytest_cricket.judges.reading.prose import Prose
from pytest_cricket.judges.reading.tokens import FILLERS

#: An answer with no more words than this beside its identifiers is about them: `Set the DEBUG environment variable`.
_FRAMING_WORDS = 3
#: It takes the place of an identifier, so that the words around it can be read as prose.
_PLACEHOLDER = "theidentifier"


def by_identifier(question: str, answer: str, reply: str) -> Finding | None:
    """`reply` still has its markup. The result is None if the answer's other words decide."""
    expected = expected_identifiers(question, answer, reply)
    expected = [each for each in expected if not each.is_in(question)]
    if not expected:
        return _by_quoted_word(question, answer.strip().removesuffix("."), reply)
    framing = Prose(_replaced(expected, answer, " "), question)
    other_words = set(framing.words) - FILLERS - framing.asked
    known = f"{question}\n{answer}"
    rivals = {each: [rival.text for rival in rivals_of(each, reply) if not rival.is_in(known)] for each in expected}
    missing = [each for each in expected if not each.is_in(reply)]
    if len(other_words) > _FRAMING_WORDS or 0 < len(missing) < len(expected) or (missing and "(" in framing.text):
        # A sentence may be right without one of its identifiers, but not with another in its place.
        replaced = next((each for each in missing if rivals[each]), None)
        return wrong(replaced.text, f"gives {quote(*rivals[replaced])} in its place") if replaced else None
    if missing:
        instead = rivals[missing[0]] or [each.text for each in quoted_identifiers(reply)]
        # K2, H2O and part-time have other names in words, which only a model knows.
        basis = Basis.MISSING if missing[0].kind in ("code", "word") and not instead else Basis.EXACT
        return wrong(missing[0].text, f"gives {quote(*instead)}" if instead else "does not have it", basis)
    finding = _by_mention(question, expected, reply, [text for each in rivals.values() for text in each])
    lacking = [word for word in framing.words if word in other_words - set(Prose(reply).words)]
    if not (finding.correct and other_words):
        return finding
    if not lacking:
        return right(answer, f"has {quote(*(each.text for each in expected))} and its other words", Basis.GUESS)
    # `Set` and `flag` have many synonyms, but the value of `Set DEBUG to false` or `--port 80` has none.
    lacks_value = any(word[-1].isdigit() or f"to {word}" in " ".join(framing.words) for word in lacking)
    read = f"has {quote(*(each.text for each in expected))}, but lacks {quote(*map(framing.spelling, lacking))}"
    return (wrong if lacks_value else right)(answer, read, Basis.GUESS)


def _by_mention(question: str, expected: list[Identifier], reply: str, rivals: list[str]) -> Finding:
    """The verdict on a reply that has every identifier, which it may still deny, extend or list with others."""
    text = expected[0].text
    prose = Prose(_replaced(expected, reply, f" {_PLACEHOLDER} "), question)
    places = [at for at, word in enumerate(prose.words) if word == _PLACEHOLDER]
    if all(prose.denied(at, at + 1) and "if" not in prose.before(at, 3) for at in places):
        return wrong(text, "has it only beside a negation", Basis.GUESS)
    if rivals and any("instead" in said and not said & {"of", _PLACEHOLDER} for said in prose.clauses.values()):
        return wrong(text, f"has it, but seems to put {quote(*rivals)} forward instead", Basis.GUESS)
    if rivals and min(map(reply.find, rivals)) < reply.find(text):
        return right(text, f"has it, but only after {quote(*rivals)}", Basis.GUESS)
    if rivals and all("or" in (*prose.before(at, 1), *prose.after(at + 1, 1)) for at in places):
        return wrong(text, f"lists it with {quote(*rivals)} and does not choose", Basis.GUESS)
    if expected[0].kind == "command" and not text.split()[-1].startswith("-"):
        spans = [span for span in code_spans(reply) if expected[0].is_in(span)]
        if spans and all(re.search(rf"{expected[0].pattern().pattern} [\w-]", unquoted(span)) for span in spans):
            return wrong(text, f"gives the longer command {quote(*spans)}", Basis.GUESS)
    # With a rival or a negation anywhere, a language model can tell better which one the reply puts forward.
    return right(text, "has it exactly", Basis.READ if rivals or prose.has_negation else Basis.EXACT)


def _by_quoted_word(question: str, answer: str, reply: str) -> Finding | None:
    """An answer such as `http` or `session` is a value if the reply quotes a value as code."""
    if not re.fullmatch(r"[a-z][\w-]*", answer) or answer in ("yes", "no"):
        return None
    word, spans = Identifier(answer, "word"), code_spans(reply)
    others = [span for span in spans if not Identifier(span, "word").is_in(question) and " " not in span]
    if any(map(word.is_in, spans)):
        return _by_mention(question, [word], reply, [span for span in others if not word.is_in(span)])
    if not others:
        return None
    if not word.is_in(reply) or word.is_in(question):
        is_value = word.is_in(question) or any(answer in span for span in others)
        return wrong(answer, f"gives {quote(*others)}", Basis.EXACT if is_value else Basis.MISSING)
    if min(map(reply.find, others)) < reply.lower().find(answer):
        return wrong(answer, f"has that word, but first gives {quote(others[0])}", Basis.GUESS)
    return None


def _replaced(identifiers: list[Identifier], text: str, replacement: str) -> str:
    text = unquoted(text.replace("n't", " not"))
    for each in identifiers:
        text = each.pattern().sub(replacement, text)
    return text
