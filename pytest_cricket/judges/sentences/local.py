"""The judge that needs no key: code decides figures and literals, and an entailment model decides sentences."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import islice
from typing import NamedTuple

from pytest_cricket.core.records.messages import Verdict
from pytest_cricket.core.records.question import Question
from pytest_cricket.core.records.result import Outcome
from pytest_cricket.core.records.run import Identity
from pytest_cricket.core.steps import Step
from pytest_cricket.core.text import digest
from pytest_cricket.judges.base import BuiltInJudge, combined
from pytest_cricket.judges.literals.finding import Basis, quote
from pytest_cricket.judges.reading.markup import plain, readable
from pytest_cricket.judges.reading.refusal import asserts
from pytest_cricket.judges.reading.sentences import nearest_sentences
from pytest_cricket.judges.reading.tokens import FILLERS, words
from pytest_cricket.judges.rules.judge import VERSION, examine, is_sentence
from pytest_cricket.judges.sentences.claims import is_courtesy
from pytest_cricket.judges.sentences.entailment import INSTALL, MODEL, Entailment, Pair

#: The probability from which the model's finding counts, for entailment and for contradiction.
THRESHOLD = 0.5
#: From this probability of contradiction, a reply that does not imply the whole answer is rejected.
_DOUBT = 0.1
#: The model's time grows with the number of pairs and their length, so all three are limited.
_MAX_ANSWERS, _MAX_CLAUSES, _MAX_WORDS = 3, 4, 100
#: An answer of no more words than this, such as "Lima" or "You do", means nothing without its question.
_FRAGMENT_WORDS = 4
_CLAUSE_BREAK = re.compile(r"(?<=\w\w[.!?;])\s+|\n+|,\s+(?=(?:but|while|whereas|then|and|so|otherwise)\b)")


class _Finding(NamedTuple):
    #: An expected answer, or one clause of it.
    text: str
    entailment: float
    contradiction: float


class LocalJudge(BuiltInJudge):
    identity = Identity(name="local", hash=digest("local-2", VERSION, MODEL, THRESHOLD))

    def __init__(self, entailment: Entailment) -> None:
        self.entailment = entailment

    def problems(self, questions: Iterable[Question]) -> list[str]:
        # Code may decide every reply to a bank of short answers, so only sentences are sure to need the model.
        return [INSTALL] if self.entailment.is_unusable and any(map(is_sentence, questions)) else []

    def prepare(self, question: Question, reply: str) -> Step[Verdict]:
        by_rules = examine(question, reply)
        if by_rules.basis >= Basis.READ:
            return Step(lambda: by_rules.verdict)
        text = _as_sentences(readable(question, reply))
        said = set(words(text))
        nearest = sorted(question.answers, key=lambda answer: -len(said.intersection(words(answer))))
        groups = [[answer, *_clauses(answer)] for answer in nearest[:_MAX_ANSWERS]]
        pairs = [pair for group in groups for pair in _pairs(question, text, group)]
        step = self.entailment.prepare(pairs, question.id)

        def run() -> Verdict:
            found = iter(step.run())
            findings = [[_Finding(part, *next(found)) for part in group] for group in groups]
            # Any one of the expected answers makes a reply correct.
            verdicts = filter(None, (_verdict(each, text) for each in findings))
            best = min(verdicts, key=lambda each: (each.outcome is not Outcome.CORRECT, each.partial), default=None)
            return best or _by_shared_words(question, by_rules.verdict, findings, text)

        if self.entailment.only_old_recordings(pairs, question.id):
            return Step(partial(self._from_old_recordings, question, reply, by_rules.verdict, unrecorded=run))
        return combined([step], run)

    def _from_old_recordings(
        self, question: Question, reply: str, by_rules: Verdict, unrecorded: Callable[[], Verdict]
    ) -> Verdict:
        """Grade as version 0.1.0 did: by the rules, which its model overruled only when it was very sure."""
        text = readable(question, reply)
        answers = (form for answer in question.answers for form in (answer, re.sub(r"\([^()]*\)", " ", answer)))
        pairs = (_pairs(question, text, [answer])[0] for answer in answers)
        found = [finding for pair in pairs if (finding := self.entailment.old_finding(pair))]
        expected = f"Expected {quote(question.answers[0])}. The reply says {quote(text)}"
        if not found:
            # That version recorded nothing for a reply that the rules rejected outright. A pass needs a recording.
            return unrecorded() if by_rules.outcome is Outcome.CORRECT else by_rules
        if min(each.contradiction for each in found) >= 0.9:
            return Verdict(Outcome.WRONG, f"{expected}, which contradicts it (recorded from an earlier model).")
        if max(each.entailment for each in found) >= 0.6:
            return Verdict(Outcome.CORRECT, f"{expected}, which implies it (recorded from an earlier model).")
        return by_rules


def _as_sentences(text: str) -> str:
    """End each list item and table cell with a full stop, so that the model does not read them as one sentence."""
    lines = filter(None, map(str.strip, text.splitlines()))
    return "\n".join(line if line[-1] in ".!?:;," else f"{line}." for line in lines)


def _clauses(answer: str) -> list[str]:
    """The clauses that state something. A greeting in common is no agreement, so it is left out."""
    if len(answer.split()) <= _FRAGMENT_WORDS:
        return []
    clauses = (clause.strip() for clause in _CLAUSE_BREAK.split(plain(answer)))
    stating = (each for each in clauses if len(each.split()) > 2 and asserts(each) and not is_courtesy(each))
    return list(islice(stating, _MAX_CLAUSES))


def _pairs(question: Question, reply: str, group: Sequence[str]) -> list[Pair]:
    """A pair for an expected answer, which follows its question as the reply does, and one for each of its clauses."""
    answer, *clauses = group
    asked = question.question.partition("?")[0].strip() + "?"
    premise = f"{asked} {nearest_sentences(reply, f'{asked} {answer}', _MAX_WORDS)}"
    return [(premise, hypothesis) for hypothesis in (f"{asked} {answer}", *clauses)]


def _verdict(findings: Sequence[_Finding], reply: str) -> Verdict | None:
    """The verdict on one expected answer, or None if the reply neither implies nor contradicts it."""
    whole, *clauses = findings
    # A clause is a more exact thing to quote than the whole answer.
    for each in (*clauses, whole):
        if each.contradiction >= THRESHOLD:
            return Verdict(Outcome.WRONG, _reason(each.text, reply, "contradicts", each.contradiction))
    if whole.entailment >= THRESHOLD:
        return Verdict(Outcome.CORRECT, _reason(whole.text, reply, "implies", whole.entailment))
    if clauses and clauses[0].entailment >= THRESHOLD and clauses[0].contradiction < _DOUBT:
        reason = _reason(clauses[0].text, reply, "implies", clauses[0].entailment)
        missing = [each.text for each in clauses if each.entailment < THRESHOLD]
        more = f" It does not imply {quote(missing[0])}." if missing else ""
        return Verdict(Outcome.CORRECT, reason + more, partial=bool(missing))
    return None


def _by_shared_words(question: Question, by_rules: Verdict, findings: list[list[_Finding]], text: str) -> Verdict:
    """A right reply that leaves out a detail does not imply the answer, so the rules may still accept it, as unsure."""
    doubted = all(any(each.contradiction >= _DOUBT for each in group) for group in findings)
    # The rules accept a matching yes or no even when the rest of the reply is about something else.
    said = set(words(text)) - FILLERS - {"yes", "no", "not", *words(question.question)}
    on_topic = not said or any(said.intersection(words(answer)) for answer in question.answers)
    if on_topic and not doubted and by_rules.outcome is Outcome.CORRECT:
        return by_rules
    return Verdict(Outcome.WRONG, _reason(findings[0][0].text, text, "does not imply"))


def _reason(expected: str, reply: str, relation: str, probability: float | None = None) -> str:
    wanted, read = (quote(text.rstrip(".;")) for text in (expected, nearest_sentences(reply, expected, 20)))
    confidence = "" if probability is None else f", {probability:.0%}"
    return f"Expected {wanted}. The reply says {read}, which {relation} it (local model{confidence})."
