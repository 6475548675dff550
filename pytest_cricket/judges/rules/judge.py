"""The judge that needs no model: code decides what it can, and shared words give a guess at the rest."""

import re
from collections.abc import Iterator

from pytest_cricket.core.records.messages import Verdict
from pytest_cricket.core.records.question import Question
from pytest_cricket.core.records.result import Outcome
from pytest_cricket.core.records.run import Identity
from pytest_cricket.core.steps import Step
from pytest_cricket.core.text import digest
from pytest_cricket.judges.base import BuiltInJudge
from pytest_cricket.judges.literals.choices import stated_names, stated_options
from pytest_cricket.judges.literals.facts import by_facts
from pytest_cricket.judges.literals.finding import Basis, Finding, quote, right, wrong
from pytest_cricket.judges.literals.identifiers import by_identifier, expected_identifiers
from pytest_cricket.judges.literals.numbers import by_figure, expected_figure
from pytest_cricket.judges.literals.phrases import Match, by_phrase
from pytest_cricket.judges.reading.citations import without_citations
from pytest_cricket.judges.reading.markup import readable
from pytest_cricket.judges.reading.polarity import opening_polarity
from pytest_cricket.judges.reading.prose import Prose
from pytest_cricket.judges.reading.refusal import before_declining, declines
from pytest_cricket.judges.reading.sentences import relevant_part
from pytest_cricket.judges.reading.tokens import words
from pytest_cricket.judges.rules.overlap import guess_by_overlap
from pytest_cricket.models.formats.reasoning import split_reasoning

#: Raise it with any change that can alter a verdict of code or of the rules, so that baselines are regraded.
VERSION = "rules-5"
_DECLINED = Finding(Outcome.ABSTAINED, "It declines to answer.")
_NAME = r"[A-Z][\w.'-]*(?: [A-Z][\w.'-]*){0,4}"
_EITHER = re.compile(rf"\b({_NAME}),? or (?:the )?({_NAME})")
_IN_A_LINK = re.compile(r"/[a-z]|\w@\w|\w\.[a-z]{2}|^\d+$")
_BRACKETS = re.compile(r"\([^()]*\)")


class RulesJudge(BuiltInJudge):
    identity = Identity(name="rules", hash=digest(VERSION))

    def prepare(self, question: Question, reply: str) -> Step[Verdict]:
        return Step(lambda: examine(question, reply).verdict)


def is_sentence(question: Question) -> bool:
    """Whether code cannot be sure even of a reply that repeats the expected answer."""
    in_words = question.kind == "text" and question.answers and not (question.facts or question.tolerance)
    return bool(in_words) and all(examine(question, f"{each} .").basis < Basis.READ for each in question.answers)


def examine(question: Question, reply: str) -> Finding:
    """The rules' finding. Its basis tells the other judges whether to ask their model."""
    expected = {answer.strip() for answer in question.answers}
    if reply.strip() in expected or (text := readable(question, reply)) in expected:
        return _DECLINED if question.unanswerable else Finding(Outcome.CORRECT, "It is the expected answer.")
    marked_up = _with_markup(question, reply)
    if not (text or marked_up.startswith(("http://", "https://"))):
        return Finding(Outcome.ABSTAINED, "It gives no answer.")
    declined = declines(text, question.question, strictly=question.unanswerable)
    if question.unanswerable or not question.answers:
        return _DECLINED if declined else Finding(Outcome.WRONG, "It does not decline.")
    if not declined:
        return _compare(question, text, marked_up)
    if any(map(declines, question.answers)):
        return Finding(Outcome.CORRECT, "It declines, as the expected answer does.")
    # A long reply may answer, and then say what else it could not find.
    finding = _compare(question, opening, opening) if (opening := before_declining(text)) else _DECLINED
    return finding._replace(basis=min(finding.basis, Basis.READ)) if finding.correct else _DECLINED


def _with_markup(question: Question, reply: str) -> str:
    """A reply without its reasoning and citations. A link stays if it may be an expected address, path or port."""
    text = split_reasoning(reply)[0]
    if any(_IN_A_LINK.search(answer) for answer in question.answers):
        return text
    return without_citations(text, keep=" ".join(question.answers))


def _compare(question: Question, text: str, marked_up: str) -> Finding:
    if question.kind == "choice":
        return _by_options(question.answers, stated_options(question, text))
    reply = Prose(text, question.question)
    if question.facts and question.kind == "text":
        return by_facts(question, reply)
    if either := _EITHER.search(question.question):
        # A question that asks `A or B?` is a choice, and a reply is likely to name both.
        answers = tuple(name for name in either.groups() if words(name) in map(words, question.answers))
        if len(answers) == 1:
            return _by_options(answers, stated_names(reply, {name: [name] for name in either.groups()}))
    findings = list(_by_each_answer(question, reply, marked_up))
    if correct := [each for each in findings if each.correct]:
        return max(correct, key=lambda each: (each.basis, not each.partial))
    return min(findings, key=lambda each: each.basis)


def _by_options(answers: tuple[str, ...], given: set[str]) -> Finding:
    expected = " or ".join(answers)
    if not given:
        return wrong(expected, "puts none of the options forward")
    return (right if given <= set(answers) else wrong)(expected, f"gives {quote(*sorted(given))}")


def _by_each_answer(question: Question, reply: Prose, marked_up: str) -> Iterator[Finding]:
    phrases: list[Prose] = []
    for answer in question.answers:
        if finding := by_identifier(question.question, answer, marked_up):
            yield finding
            continue
        figure = expected_figure(question.question, answer, counted=question.kind == "number")
        if figure and not expected_identifiers(question.question, answer, marked_up):
            yield by_figure(question, answer, figure, reply.text)
        else:
            forms = dict.fromkeys([answer, _BRACKETS.sub(" ", answer)])
            phrases += [Prose(form, question.question) for form in forms if form == answer or form.strip()]
    if phrases:
        part, said = relevant_part(reply, phrases), opening_polarity(reply)
        accepted = frozenset(word for phrase in phrases for word in phrase.words)
        for match in (Match(phrase, part) for phrase in phrases):
            yield by_phrase(match, accepted, said) or guess_by_overlap(match, reply, accepted)
