"""One case from start to finish: find its context, ask, grade the reply and score it.

The work is a generator that yields before each step that would make a call. Its caller can then finish a replayed case
at once, hand a live one to a thread or, in a dry run, note the call's cost and stop.
"""

import dataclasses
from collections.abc import Generator, Sequence
from contextlib import nullcontext
from functools import lru_cache, partial
from typing import Any, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from pytest_cricket.core.errors import CaseError
from pytest_cricket.core.prompts import build_prompt, join_passages
from pytest_cricket.core.records.messages import BANK, Passage, Prompt, Reply
from pytest_cricket.core.records.question import Question
from pytest_cricket.core.records.result import Outcome, Result
from pytest_cricket.core.scores.retrieval import passage_hash
from pytest_cricket.core.scores.scorer import ScorerInput
from pytest_cricket.core.steps import Step
from pytest_cricket.core.text import digest
from pytest_cricket.engine.cases import Case
from pytest_cricket.engine.fixtures import Fixtures, OwnScorer, own_verdict, retrieve
from pytest_cricket.engine.model_calls import describe_calls
from pytest_cricket.engine.resources import Resources
from pytest_cricket.judges.criteria import with_examples
from pytest_cricket.judges.outcome import prepare_grade
from pytest_cricket.judges.sentences.must_satisfy import prepare_criteria
from pytest_cricket.models.function import Function
from pytest_cricket.models.replies import to_passages
from pytest_cricket.replay.calls.ledger import Ledger, using

T = TypeVar("T")
Steps = Generator[Step[Any], None, T]


class Answered(Struct, frozen=True):
    result: Result
    #: Each context, passage and request, under the key that a result holds for it.
    texts: dict[str, str] = {}
    rechecks: tuple[Result, ...] = ()


def take(step: Step[T]) -> Steps[T]:
    """Run a step, first yielding it to the caller if it would make a call."""
    if not step.instant:
        yield step
    return step.run()


def finish(steps: Steps[T]) -> T:
    """Run all the remaining steps on this thread."""
    while True:
        try:
            next(steps)
        except StopIteration as done:
            return done.value  # type: ignore[no-any-return]


def under(ledger: Ledger, steps: Steps[T]) -> Steps[T]:
    """Enter the steps' calls in `ledger`. It is set again after each yield, since the thread may have changed."""
    while True:
        with using(ledger):
            try:
                step = next(steps)
            except StopIteration as done:
                return done.value  # type: ignore[no-any-return]
        yield step


def ledger_of(case: Case) -> Ledger:
    question = case.question
    extra = [digest(dict(question.inputs), question.history)] if question.inputs or question.history else []
    asked = ("".join([question.question, *extra]), case.mode.partition(":")[0])
    return Ledger(case.label, case.selection.bank.name, case.subject.name, asked, trial=case.trial)


def answering(case: Case, fixtures: Fixtures, resources: Resources) -> Steps[Answered]:
    ledger, trial = ledger_of(case), _Trial(case, fixtures, resources)
    yield from under(ledger, trial.steps())
    replayed_in_setup = resources.recorder.setup_services if case.subject.is_user_code or case.uses_retriever else ()
    texts = {_text_key(trial.context): trial.context} if trial.context else {}
    texts |= {
        passage_hash(passage): passage.text for passage in trial.retrieved or () if trial.fields.get("passage_hashes")
    }
    # A plain benchmark of models, which may have thousands of cases, is spared the size of its requests.
    is_gated = resources.settings.baseline or resources.settings.repeats > 1 or case.subject.is_user_code
    if ledger.completions and (is_gated or case.uses_retriever):
        trial.fields["model_call"], request = describe_calls(ledger.completions, trial.fields.get("reply", ""))
        texts |= request
    result = case.result(
        **trial.fields,
        context_text=_text_key(trial.context) if trial.context else None,
        calls=tuple(ledger.calls),
        seconds=ledger.seconds,
        first_piece_seconds=ledger.first_piece_seconds,
        replayed_services=tuple(sorted({*ledger.replayed_services, *replayed_in_setup})),
        unseen=ledger.unseen,
    )
    return Answered(result, texts)


def ask(case: Case, asked: Prompt | Question | str, fixtures: Fixtures, resources: Resources) -> Reply:
    """Ask the model that the SPEC names, on behalf of a test or of a fixture that wraps it."""
    if (source := case.subject.source) is None:
        raise CaseError("no model", "This run only retrieves. Name a model with --cricket-model.")
    if isinstance(asked, Question):
        case = replace(case, question=asked)
        asked = _prompt(case, finish(_find_passages(case, fixtures, resources)), resources)
    with nullcontext() if source.traits.user_code else resources.user_code.off_the_clock():
        return source.prepare(Prompt(question=asked) if isinstance(asked, str) else asked, case.question).run()


def _find_passages(case: Case, fixtures: Fixtures, resources: Resources) -> Steps[Sequence[Passage]]:
    question = case.question
    if case.uses_retriever and fixtures.retriever:
        return (yield from take(retrieve(fixtures.retriever, question, resources)))
    if case.mode == BANK and question.context is not None:
        return [Passage(question.context, question.source)]
    return (
        resources.file_context(case.mode) if case.mode.startswith("file:") and case.subject.traits.takes_context else []
    )


def _prompt(case: Case, passages: Sequence[Passage], resources: Resources) -> Prompt:
    settings, shared = resources.settings, case.mode.startswith("file:")
    as_json = not case.in_prose(settings)
    return build_prompt(
        resources.template, case.question, case.mode, passages, as_json=as_json, cite=settings.cite, shared=shared
    )


def grading(case: Case, reply: Reply, fixtures: Fixtures, resources: Resources) -> Steps[dict[str, Any]]:
    question = case.question
    if resources.accepted:
        # The question may be the baseline's version of the one that was planned.
        entries = resources.accepted.holding(dataclasses.replace(case.planned(), grading_hash=question.grading_hash))
        text = resources.recorder.scrub(reply.text)  # An entry has the reply as a report gave it.
        if verdict := next((entry.verdict for entry in entries if entry.reply == text), None):
            return verdict
        question = question if fixtures.judge else with_examples(question, entries)
    judge = partial(own_verdict, fixtures.judge, resources) if fixtures.judge else resources.judge.prepare
    in_prose = case.in_prose(resources.settings)
    graded = yield from take(prepare_grade(question, reply, in_prose=in_prose, judge=judge))
    # A cricket_judge fixture may ignore `must_satisfy`, so the configured judge always checks it.
    return (yield from take(prepare_criteria(resources.judge, case.question, reply.text, graded)))


class _Trial:
    """One trial of a case. An error keeps what came before it, so recall is measured even if the model fails."""

    def __init__(self, case: Case, fixtures: Fixtures, resources: Resources) -> None:
        self._case, self._fixtures, self._resources = case, fixtures, resources
        self._passages: Sequence[Passage] = ()
        self.retrieved: Sequence[Passage] | None = None
        self._reply: Reply | None = None
        self._error: CaseError | None = None
        #: The fields of the result, as they become known.
        self.fields: dict[str, Any] = {"outcome": None, "scores": {}, "score_notes": {}}
        self.context: str | None = None

    def steps(self) -> Steps[None]:
        try:
            yield from self._answer()
        except CaseError as error:
            self._error = error
        breaches = yield from self._score()
        fields = self.fields
        if self._case.measure == "recall" and not self._error:
            self._grade_retrieval()
        if self._error:
            fields |= {"outcome": Outcome.ERROR, "error": self._error.cause, "reason": self._error.detail or None}
        elif breaches:
            fields |= {"outcome": Outcome.WRONG, "reason": " ".join(breaches), "partial": None, "unsure": False}
        elif fields["outcome"] is None:
            fields["outcome"] = Outcome.CORRECT

    def _answer(self) -> Steps[None]:
        case, resources, source = self._case, self._resources, self._case.subject.source
        self._passages = yield from _find_passages(case, self._fixtures, resources)
        self.retrieved = self._passages if case.uses_retriever else None
        if source is None:
            self.context = join_passages(self._passages, labelled=True)
            return
        prompt = _prompt(case, self._passages, resources)
        self.context = prompt.context
        if case.subject.through_fixture and self._fixtures.model:
            call_limits, timeout = resources.fixture_limits("app"), resources.settings.timeout
            source = Function(source.name, self._fixtures.model, call_limits, timeout, resources.user_code)
        reply = self._reply = yield from take(source.prepare(prompt, case.question))
        calls = None if reply.tool_calls is None else tuple(reply.tool_calls)
        self.fields |= {"reply": reply.text, "reasoning": reply.reasoning, "tool_calls": calls}
        if reply.sources is not None and self.retrieved is None and case.subject.traits.retrieves:
            self.retrieved = to_passages(reply.sources, strings_are_ids=True)
            if not self._passages:
                self._passages = self.retrieved
                self.context = join_passages([each for each in self.retrieved if each.text], labelled=True)
        if case.measure == "accuracy":
            self.fields |= yield from grading(case, reply, self._fixtures, resources)
        elif reply.text.strip() or reply.refused or reply.tool_calls or reply.data is not None:
            self.fields["outcome"] = Outcome.UNGRADED
        else:
            self.fields |= {"outcome": Outcome.INVALID, "reason": "the reply is empty"}

    def _score(self) -> Steps[list[str]]:
        case, resources, fields = self._case, self._resources, self.fields
        evidence = ScorerInput(
            question=case.question,
            reply=self._reply,
            outcome=fields["outcome"],
            passages=self._passages,
            retrieved=self.retrieved,
            pages=case.selection.pages,
            mode=case.mode,
        )
        own = (OwnScorer(name, function, resources) for name, function in self._fixtures.scorers.items())
        breaches = []
        for scorer in (*resources.scorers(case.measure), *own):
            try:
                measured = yield from take(scorer.prepare(evidence))
            except CaseError as error:
                self._error = self._error or error
                continue
            fields |= measured.fields
            fields["scores"] |= measured.scores
            fields["score_notes"] |= measured.notes
            breaches += [measured.breach] if measured.breach else []
        return breaches

    def _grade_retrieval(self) -> None:
        if (rank := self.fields.get("rank")) is None:
            remedy = "To measure recall, return Passage(text, id) from the retriever."
            self._error = CaseError("passages have no ids", remedy)
        self.fields["outcome"] = Outcome.CORRECT if rank else Outcome.WRONG


@lru_cache(maxsize=16)
def _text_key(text: str) -> str:
    return digest(text)
