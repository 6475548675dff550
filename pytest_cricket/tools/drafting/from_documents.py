"""Questions about documents: a model proposes them, and code keeps those that it can verify."""

import math
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

from tqdm import tqdm

from pytest_cricket.core.errors import CaseError
from pytest_cricket.core.records.result import Call
from pytest_cricket.core.steps import Step
from pytest_cricket.core.text import digest, plural
from pytest_cricket.models.providers.provider import Provider
from pytest_cricket.replay.calls.ledger import Ledger, using
from pytest_cricket.tools.drafting import prompts
from pytest_cricket.tools.drafting.documents import Page
from pytest_cricket.tools.drafting.draft import Draft, Row, answer_fields, slug
from pytest_cricket.tools.drafting.passages import NEAREST, Part, PartIndex, choose_parts, in_turns
from pytest_cricket.tools.drafting.vetting import (
    Deduplicator,
    Proposal,
    answer_fault,
    folded,
    locate,
    question_fault,
    whole_sentences,
)

#: The id of the page that a call is about, and its message.
Request = tuple[str, str]
_REVIEW = "A model found no answer in the nearest pages. Check that none has one, then delete this note."


class DraftCaller:
    """Makes the calls several at a time, with progress, and through cassettes, pacing and the budget."""

    def __init__(self, model: Provider, threads: int) -> None:
        self.model = model
        self.calls: list[Call] = []
        #: Why a call failed, by the id of its page.
        self.errors: dict[str, CaseError] = {}
        self._threads = threads

    def prepare(self, request: Request) -> Step[str]:
        # Even a useless reply is recorded, so that a page which has not changed is not paid for twice.
        page, message = request
        label = f"draft-{slug(page)}"
        return self.model.prepare_completion(prompts.SYSTEM, message, label=label, read=lambda reply: reply.text)

    def complete(self, requests: Sequence[Request], progress_label: str) -> list[str | None]:
        """The replies in order, with None for a call that failed."""
        pool = ThreadPoolExecutor(self._threads)
        try:
            replies = pool.map(self._complete_one, requests)
            return list(tqdm(replies, progress_label, len(requests), unit="call", delay=2, mininterval=1, leave=False))
        finally:
            pool.shutdown(cancel_futures=True)

    def _complete_one(self, request: Request) -> str | None:
        with using(Ledger("draft", model=self.model.name)) as ledger:
            try:
                return self.prepare(request).run()
            except CaseError as error:
                self.errors[request[0]] = error
                return None
            finally:
                self.calls.extend(ledger.calls)


class RowMaker:
    def __init__(self, pages: Sequence[Page]) -> None:
        self._folded = [(page, folded(page.text)) for page in pages]

    def answerable(self, page: Page, proposal: Proposal) -> Row:
        """Every other page that holds the quote is a source too."""
        quote = folded(proposal.quote)
        holders = (other for other, text in self._folded if quote in text)
        others = [other.id for other in holders if other is not page and locate(proposal.quote, other.text)]
        return {
            "id": f"{slug(page.id)}-{digest(proposal.question, length=6)}",
            "question": proposal.question,
            **answer_fields(proposal.answer),
            "source": [page.id, *others] if others else page.id,
            "quote": proposal.quote,
        }

    def unanswerable(self, question: str) -> Row:
        id_ = f"unanswerable-{digest(question, length=6)}"
        return {"id": id_, "question": question, "unanswerable": True, "review": _REVIEW}


def verified(proposal: Proposal, part: Part, draft: Draft) -> Proposal | None:
    """Drop a proposal unless its quote is on the page and holds the answer. Widen the quote to whole sentences."""
    found = locate(proposal.quote, part.text)
    fault = answer_fault(proposal, found[0]) if found else "the quote is not on the page"
    if found and not fault:
        return Proposal(proposal.question, proposal.answer.rstrip("."), whole_sentences(found, part.text))
    draft.drop(fault or "", proposal.question)
    return None


class DocumentDrafter:
    def __init__(self, pages: Sequence[Page], count: int, unanswerable: float, seed: int) -> None:
        self._pages = pages
        self._count = count
        self._unanswerable_count = math.ceil(count * unanswerable - 1e-9)
        self._parts = choose_parts(pages, count, seed)
        self._unanswerable_parts = self._parts[: 2 * self._unanswerable_count]
        self._deduplicator = Deduplicator()

    @property
    def requests(self) -> list[Request]:
        return [
            *((part.page.id, prompts.for_answerable(part)) for part in self._parts),
            *((part.page.id, prompts.for_unanswerable(part)) for part in self._unanswerable_parts),
        ]

    @property
    def lookup_tokens(self) -> list[int]:
        """Estimated tokens of the later calls, which check that the unanswerable questions have no answer."""
        return [len(part.text) * (NEAREST + 1) // 3 for part in self._unanswerable_parts] * 2

    def fill(self, draft: Draft, caller: DraftCaller) -> None:
        replies = caller.complete(self.requests, "drafting")
        proposed = [
            _proposals(part, reply, draft)
            for part, reply in zip([*self._parts, *self._unanswerable_parts], replies, strict=True)
        ]
        by_page: dict[str, list[list[tuple[Part, Proposal]]]] = {}
        for part, proposals in zip(self._parts, proposed, strict=False):
            by_page.setdefault(part.page.id, []).append(
                [(part, each) for each in self._checked(part, proposals, draft)]
            )
        answerable = in_turns([in_turns(parts) for parts in by_page.values()])
        unanswerable = list(self._confirmed_unanswerable(proposed[len(self._parts) :], draft, caller))
        kept_unanswerable = unanswerable[: self._unanswerable_count]
        kept = answerable[: self._count - len(kept_unanswerable)]
        if spare := len(answerable) + len(unanswerable) - len(kept) - len(kept_unanswerable):
            draft.notes.append(f"{plural(spare, 'more question')} passed every check. A higher --count keeps them.")
        rows = RowMaker(self._pages)
        draft.rows = [rows.answerable(part.page, each) for part, each in sorted(kept, key=lambda each: each[0].page.id)]
        draft.rows += map(rows.unanswerable, kept_unanswerable)

    def _checked(self, part: Part, proposals: Sequence[Proposal], draft: Draft) -> Iterator[Proposal]:
        for proposal in proposals:
            if fault := question_fault(proposal.question):
                draft.drop(fault, proposal.question)
            elif checked := verified(proposal, part, draft):
                if self._deduplicator.add_if_new(checked):
                    yield checked
                else:
                    draft.drop("it nearly repeats another", proposal.question)

    def _confirmed_unanswerable(
        self, proposed: Sequence[Sequence[Proposal]], draft: Draft, caller: DraftCaller
    ) -> Iterator[str]:
        index = PartIndex(self._pages if proposed else ())
        candidates: list[tuple[str, list[Part]]] = []
        by_part = zip(self._unanswerable_parts, proposed, strict=True)
        for origin, question in in_turns([[(part, each.question) for each in own[:2]] for part, own in by_part]):
            if (fault := question_fault(question)) or not self._deduplicator.add_if_new(Proposal(question)):
                draft.drop(fault or "it nearly repeats another", question)
                continue
            candidates.append((question, list(dict.fromkeys([origin, *index.nearest(question)]))))
        requests = [(near[0].page.id, prompts.for_lookup(question, near)) for question, near in candidates]
        for (question, _), reply in zip(candidates, caller.complete(requests, "checking"), strict=True):
            if reply and prompts.found_no_answer(reply):
                yield question
            else:
                draft.drop("it was to be unanswerable, and the model did not confirm that", question)


def _proposals(part: Part, reply: str | None, draft: Draft) -> list[Proposal]:
    proposals = prompts.read_proposals(reply or "")
    if reply is not None and not proposals:
        draft.drop("the reply held no question in JSON", f"about {part.page.id}")
    return proposals
