"""One case from start to finish: find its context, ask, and grade the reply."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any, NamedTuple, TypeVar

from pytest_cricket.banks.answers import Answers
from pytest_cricket.core.errors import CaseError
from pytest_cricket.core.exchange import BANK, Passage, Prompt, Reply, Verdict
from pytest_cricket.core.prompts import build_prompt, join_passages
from pytest_cricket.core.result import Citations, Outcome, Result
from pytest_cricket.core.text import digest
from pytest_cricket.engine.cases import Case
from pytest_cricket.engine.toolkit import Toolkit
from pytest_cricket.judges.citations import score_citations, spellings
from pytest_cricket.judges.closeness import closeness
from pytest_cricket.judges.grading import grade, holds_reply_form
from pytest_cricket.models.catalog import App
from pytest_cricket.models.provider import Provider
from pytest_cricket.models.replies import to_passages, to_reply, to_verdict
from pytest_cricket.replay.ledger import Ledger, using

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Fixtures:
    """The project's own model, retriever and judge, where it has them."""

    model: Callable[..., Any] | None = None
    retriever: Callable[..., Any] | None = None
    judge: Callable[..., Any] | None = None


class Answered(NamedTuple):
    result: Result
    #: The text that `result.context_text` is the key of.
    context: str | None = None


def answer(case: Case, fixtures: Fixtures, toolkit: Toolkit, *, offline: bool = False) -> Answered:
    """A failure keeps what was found before it, so retrieval is measured even when no model can be asked."""
    found: dict[str, Any] = {}
    context = None
    if toolkit.settings.cite and not case.subject.retrieves_only:
        found["citations"] = Citations()
    with using(_ledger(case, offline)) as ledger:
        try:
            passages = context_for(case, fixtures, toolkit)
            if case.uses_retriever:
                found |= _ranking(case, passages)
            if case.subject.retrieves_only:
                context = join_passages(passages, labelled=True)
                found["outcome"] = _retrieval_outcome(found.get("rank"))
            else:
                prompt = prompt_for(case, passages, toolkit)
                context = prompt.context
                reply = _ask(case, prompt, fixtures, toolkit)
                found |= _read_off(case, reply, passages, toolkit)
                found |= _grade(case, reply, fixtures, toolkit)
        except CaseError as error:
            found |= {"outcome": Outcome.ERROR, "error": error.cause, "reason": error.detail or None}
    key = _text_key(context) if context else None
    return Answered(case.result(**found, context_text=key, calls=tuple(ledger.calls)), context)


def context_for(case: Case, fixtures: Fixtures, toolkit: Toolkit) -> Sequence[Passage]:
    question = case.question
    if case.uses_retriever and fixtures.retriever:
        return _call_fixture("retriever", partial(fixtures.retriever, question.question), to_passages, toolkit)
    if case.mode == BANK and question.context is not None:
        return [Passage(question.context, question.source)]
    if case.mode.startswith("file:") and not isinstance(case.subject.source, Answers):
        return toolkit.file_context(case.mode)
    return []


def prompt_for(case: Case, passages: Sequence[Passage], toolkit: Toolkit) -> Prompt:
    settings = toolkit.settings
    as_json = case.question.kind != "text" and case.subject.replies_in_json(settings)
    shared = case.mode.startswith("file:")
    return build_prompt(
        toolkit.template, case.question, case.mode, passages, as_json=as_json, cite=settings.cite, shared=shared
    )


def ask_source(case: Case, prompt: Prompt, toolkit: Toolkit) -> Reply:
    """Ask the model that the SPEC names, whether or not a fixture wraps it."""
    source = case.subject.source
    if source is None:
        raise CaseError("no model", "This run only retrieves. Name a model with --cricket-model.")
    if isinstance(source, App):
        return toolkit.user_code.call("app", source.lane, source.timeout, partial(source.function, prompt), to_reply)
    if not isinstance(source, Answers):
        with toolkit.user_code.off_the_clock():
            return source(prompt)
    if reply := source.find(case.question, case.mode):
        return reply
    raise CaseError("no reply in the answers file", "No row with a reply has this question's id or text.")


def _ledger(case: Case, offline: bool) -> Ledger:
    asked = case.question.question, case.mode.partition(":")[0]
    return Ledger(case.label, case.asked.bank.name, case.subject.name, asked, offline)


def _ask(case: Case, prompt: Prompt, fixtures: Fixtures, toolkit: Toolkit) -> Reply:
    if case.subject.through_fixture and fixtures.model:
        return _call_fixture("app", partial(fixtures.model, prompt), to_reply, toolkit)
    return ask_source(case, prompt, toolkit)


def _call_fixture(role: str, work: Callable[[], Any], read: Callable[[Any], T], toolkit: Toolkit) -> T:
    return toolkit.user_code.call(role, toolkit.fixture_lane(role), toolkit.settings.timeout, work, read)


def _read_off(case: Case, reply: Reply, passages: Sequence[Passage], toolkit: Toolkit) -> dict[str, Any]:
    """What a reply shows without being graded."""
    found: dict[str, Any] = {"reply": reply.text}
    if reply.sources is not None and not case.uses_retriever and not isinstance(case.subject.source, Provider):
        found |= _ranking(case, to_passages(reply.sources, strings_are_ids=True))
    if toolkit.settings.cite:
        found["citations"] = score_citations(case.question, reply, passages, case.asked.pages)
    return found


def _ranking(case: Case, passages: Sequence[Passage]) -> dict[str, Any]:
    ids = tuple(passage.id for passage in passages if passage.id is not None)
    if passages and not ids:
        return {}
    source = case.question.source
    places = (place for place, page in enumerate(ids, 1) if source in spellings(page))
    return {"retrieved": ids, "rank": None if source is None else next(places, 0)}


def _retrieval_outcome(rank: int | None) -> Outcome:
    if rank is None:
        raise CaseError("passages have no ids", "To measure recall, return Passage(text, id) from the retriever.")
    return Outcome.CORRECT if rank else Outcome.WRONG


def _grade(case: Case, reply: Reply, fixtures: Fixtures, toolkit: Toolkit) -> dict[str, Any]:
    question, text = case.question, reply.text
    if reply.refused:
        return {"outcome": Outcome.ABSTAINED, "reason": "the model refused"}
    if not text.strip():
        return {"outcome": Outcome.INVALID, "reason": "the reply is empty"}
    if not case.may_need_judge(toolkit.settings) or holds_reply_form(question, text):
        graded = grade(question, text)
        found: dict[str, Any] = {"outcome": graded.outcome, "given": graded.given, "reason": graded.reason}
    else:
        verdict = _judge(case, text, fixtures, toolkit)
        found = {"outcome": verdict.outcome, "reason": verdict.reason, "partial": verdict.partial}
        found["votes"] = verdict.votes
    if found["outcome"] is Outcome.WRONG and question.kind != "text":
        found["closeness"] = closeness(question, found.get("given") or text)
    return found


def _judge(case: Case, text: str, fixtures: Fixtures, toolkit: Toolkit) -> Verdict:
    if fixtures.judge:
        return _call_fixture("judge", partial(fixtures.judge, case.question, text), to_verdict, toolkit)
    return toolkit.judge(case.question, text)


@lru_cache(maxsize=16)
def _text_key(text: str) -> str:
    return digest(text)
