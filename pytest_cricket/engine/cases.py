"""Which cases a bank gives: each question, asked of each model in each of its context modes, in each trial."""

from collections.abc import Sequence
from typing import Any, Literal

from msgspec import Struct

from pytest_cricket.banks.reading import Bank
from pytest_cricket.core.errors import UsageError
from pytest_cricket.core.records.messages import APP, BANK, RETRIEVAL, SEARCH
from pytest_cricket.core.records.question import Question
from pytest_cricket.core.records.result import RAW, Key, Measure, Outcome, Planned, Result
from pytest_cricket.core.text import suggestion
from pytest_cricket.engine.resources import Resources
from pytest_cricket.engine.selection import Selection
from pytest_cricket.engine.subjects import Subject
from pytest_cricket.judges.outcome import needs_judge
from pytest_cricket.settings.schema import Settings

#: A case's key, its trial, and whether it is `former`.
CaseId = tuple[Key, int, bool]
_MODES = (RAW, BANK, RETRIEVAL, SEARCH, APP)


class Case(Struct, eq=False):
    """One trial of one question, for one subject in one context mode."""

    selection: Selection
    question: Question
    subject: Subject
    mode: str
    #: The question's index among those asked. Shards are split by it, so that a question's cases stay together.
    position: int
    trial: int = 1
    #: The shell command that runs it alone, once its test has been collected.
    rerun: str | None = None
    #: Why it is asked, if it is a further trial and not a planned one. A further trial counts in no rate.
    reason: Literal["recheck", "removed"] | None = None
    #: The question is the baseline's, and the bank no longer has it. It has no test of its own.
    former: bool = False

    @property
    def key(self) -> Key:
        return (self.selection.bank.name, self.question.id, self.subject.name, self.mode)

    @property
    def id(self) -> CaseId:
        return self.key, self.trial, self.former

    @property
    def in_sample(self) -> bool:
        return self.position < len(self.selection.questions)

    @property
    def label(self) -> str:
        return f"{self.question.id} {'file' if self.mode.startswith('file:') else self.mode}"

    @property
    def measure(self) -> Measure:
        return "recall" if self.subject.source is None else "accuracy" if self.question.graded else "scores"

    @property
    def uses_retriever(self) -> bool:
        return self.mode == RETRIEVAL and self.subject.traits.takes_context

    def in_prose(self, settings: Settings) -> bool:
        """Whether the reply is expected in plain words, and not as JSON."""
        as_json = settings.replies == "json" if settings.replies else self.subject.traits.replies_in_json
        return self.question.kind == "text" or not (as_json or self.question.kind == "json")

    def may_need_judge(self, settings: Settings) -> bool:
        return self.measure == "accuracy" and needs_judge(self.question, in_prose=self.in_prose(settings))

    def planned(self) -> Planned:
        return Planned(**self._planned_fields())

    def result(self, outcome: Outcome, **found: Any) -> Result:
        return Result(
            **self._planned_fields(),
            **self.selection.result_fields(self.question),
            trial=self.trial,
            recheck=self.reason == "recheck",
            former=self.former,
            rerun=self.rerun,
            outcome=outcome,
            **found,
        )

    def _planned_fields(self) -> dict[str, Any]:
        return self.selection.planned_fields(self.question) | {
            "model": self.subject.name,
            "context": self.mode,
            "bank": self.selection.bank.name,
            "retrieval_only": self.measure == "recall",
            "graded": self.measure != "scores",
        }


def cases_of(
    selection: Selection, subjects: Sequence[Subject], resources: Resources, *, has_retriever: bool
) -> list[Case]:
    passes = [(each, mode) for each in subjects for mode in _modes(each, selection.bank, resources, has_retriever)]
    grounded = {subject for subject, mode in passes if mode != RAW}
    cases = [
        Case(selection, question, subject, mode, position, trial)
        for position, question in enumerate([*selection.questions, *selection.outside_sample])
        for subject, mode in passes
        if _can_ask(question, subject, mode)
        # A raw pass is there to compare accuracy with, which an ungraded question does not have.
        if question.graded or mode != RAW or subject not in grounded
        for trial in range(1, resources.settings.repeats + 1 if subject.traits.gives_new_replies else 2)
    ]
    # Outside the sample only the `critical` gate looks, and it has no use for a raw case beside one with a context.
    has_context = {(case.subject, case.position) for case in cases if case.mode != RAW}
    return [
        case for case in cases if case.in_sample or case.mode != RAW or (case.subject, case.position) not in has_context
    ]


def _can_ask(question: Question, subject: Subject, mode: str) -> bool:
    if subject.source is None:
        return question.source is not None and not question.unanswerable
    return mode != BANK or question.context is not None or not subject.traits.takes_context


def _modes(subject: Subject, bank: Bank, resources: Resources, has_retriever: bool) -> Sequence[str]:
    source, settings = subject.source, resources.settings
    if source is None:
        if not any(question.source for question in bank.questions):
            raise UsageError(f"{bank.path}: recall needs each question's `source`, and none has one.")
        return [RETRIEVAL]
    has_contexts = any(question.context is not None for question in bank.questions)
    missing_input = {
        BANK: not has_contexts and f"mode 'bank' gives each question its `context`, and {bank.path} has none.",
        RETRIEVAL: not has_retriever
        and "mode 'retrieval' needs a cricket_retriever fixture in a conftest.py beside or above the bank.",
    }
    for mode in settings.context:
        problem = source.refuses(mode) or (source.traits.takes_context and missing_input.get(mode))
        if mode not in _MODES and not mode.startswith("file:"):
            problem = f"{mode!r} is not one of {', '.join(_MODES)} or file:PATH.{suggestion(mode, _MODES)}"
        if problem:
            raise UsageError(f"{settings.origin('context')}: {problem}")
        if mode.startswith("file:") and source.traits.takes_context:
            resources.file_context(mode)
    grounded = RETRIEVAL if has_retriever else BANK if has_contexts else None
    return list(dict.fromkeys(settings.context)) or source.default_modes(grounded)
