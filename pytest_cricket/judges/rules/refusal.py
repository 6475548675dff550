"""Telling a reply that declines from one that answers."""

import re

_NOT = r"(?: not|n't| never)"
_ADVERBS = r"(?: (?:really|actually|currently|unfortunately|quite|entirely|completely|exactly|reliably|accurately))*"
_MATERIAL = (
    r"(?:context|text|passages?|documents?|documentation|docs|sources?|pages?|scorecard|data|information|results)"
    r"(?: (?:you )?(?:provided|given|supplied|retrieved|above|available|i have))?"
)
_DECLINES = re.compile(
    "|".join(
        [
            rf"\bi{_ADVERBS} (?:do|did){_NOT}{_ADVERBS} (?:know|recall|remember|understand|have|see|find)\b",
            rf"\bi(?:'m| am| was){_ADVERBS}{_NOT}{_ADVERBS} (?:sure|certain|aware|familiar|able|confident)\b",
            rf"\bi(?:'m| am| was){_ADVERBS} (?:unable|unsure|uncertain|unaware)\b",
            rf"\bi{_ADVERBS} (?:cannot|can't|can not|could{_NOT}|won't|will not){_ADVERBS} (?:answer|determine|find|say"
            r"|tell|confirm|verify|help|assist|know|recall|provide|give|access|browse|comply|locate|be sure)\b",
            r"\bi have no (?:idea|information|data|records?|way|knowledge|access)\b",
            rf"(?<!your )\b{_MATERIAL} (?:does|do|did){_NOT} (?:\w+ly )?(?:say|mention|contain|include|provide"
            r"|specify|state|give|show|cover|answer|indicate|have)\b",
            r"(?:(?:\bnot|n't) (?:enough|sufficient)|\binsufficient) (?:information|context|data)\b",
            rf"\bno (?:relevant|matching) {_MATERIAL}|\b(?:is|have|found|contains) no information\b",
            r"^\W*no (?:information|answer|results?) (?:(?:was|were|is) )?(?:found|available)\b",
            r"\b(?:cannot|can't|can not) be (?:determined|answered)\b",
            r"\b(?:impossible|not possible|unable) to (?:say|tell|determine|know|answer)\b",
            r"(?:\bnot|n't) (?:mentioned|specified|stated|provided|given|found|available) in the (?:\w+ )?" + _MATERIAL,
            r"^\W*(?:the answer is )?(?:unknown|unsure|not sure|no idea|no[ _]answer|n/a|don't know)(?:\W+true)?\W*$",
        ]
    )
)
_PIECES = re.compile(
    r"(?<=[.!?;])\s|\n|\b(?:but|however|although|though)\b|,(?= (?:so )?(?:it|my|i think|i'd)\b)", re.I
)
_GUESSES = re.compile(
    r"\b(?:i think|i believe|i'd say|i would say|guess|probably|most likely|perhaps|maybe|the answer is)\b|"
    r"\bas of my\b.*\b(?:is|was|are|were)\b"
)
#: Apologies, advice and remarks on the model or its sources, which may name things without answering.
_ASIDES = re.compile(
    r"\b(?:sorry|apolog\w+|please|recommend\w*|suggest|consult\w*|check\w*|refer|contact\w*|visit\w*|try|if you|as an? "
    r"(?:ai|language)|my (?:knowledge|training|last)|cut-?off|only|context|provided|let me know|question"
    r"|look\w* (?:it )?up)\b|\?\W*$|^\W*sources?:"
)
_SPECIFICS = re.compile(r"\d|\w\W+(?!I\b)[A-Z]|^\W*(?:[Ii]t|[Tt]hat|[Tt]hey) (?:is|was|are|were)\b")


def declines(text: str) -> bool:
    """Whether a reply says, in English, that it has no answer, and does not go on to give one."""
    declined = False
    for piece in _PIECES.split(text.replace("\u2019", "'")):
        words = " ".join(piece.lower().split())
        if _DECLINES.search(words):
            declined = True
        elif _GUESSES.search(words) or _answers(piece, words, opening=not declined):
            return False
    return declined


def _answers(piece: str, words: str, *, opening: bool) -> bool:
    if not any(map(str.isalnum, words)) or _ASIDES.search(words) or words.strip(" ,.") == "unfortunately":
        return False
    # After a refusal, only something specific takes it back.
    return opening or bool(_SPECIFICS.search(" ".join(piece.split())))
