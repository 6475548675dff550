"""A bank of the questions that customers asked: a model finds each answer in the documents, and code verifies it."""

from collections.abc import Iterable, Sequence

from pytest_cricket.core.records.question import Question
from pytest_cricket.core.text import digest, one_line, plural
from pytest_cricket.tools.drafting import prompts
from pytest_cricket.tools.drafting.chat_log import Asked, identity
from pytest_cricket.tools.drafting.documents import Page
from pytest_cricket.tools.drafting.draft import Draft, Row
from pytest_cricket.tools.drafting.from_documents import DraftCaller, Request, RowMaker, verified
from pytest_cricket.tools.drafting.passages import Part, PartIndex
from pytest_cricket.tools.drafting.vetting import Deduplicator, Proposal, key_words, locate, needs_context

_KNOWN, _REPEAT = "a bank has it already", "it nearly repeats another"


class QuestionDrafter:
    #: No call depends on the reply to another.
    lookup_tokens: Sequence[int] = ()

    def __init__(
        self, pages: Sequence[Page], asked: Iterable[Asked], known: Sequence[Question], count: int, draft: Draft
    ) -> None:
        self._rows, self._count, self._known = RowMaker(pages), count, known
        in_banks = {identity(question.question, question.history) for question in known}
        new = []
        for each in asked:
            if identity(each.question, each.history) in in_banks:
                draft.drop(_KNOWN, each.question)
            elif needs_context(each.question) and not each.history:
                draft.drop("it does not stand alone", each.question)
            else:
                new.append(each)
        # Twice as many as are wanted, since some turn out to be repeats or to have no answer.
        for each in new[2 * count :]:
            draft.drop("others were asked more often. A higher --count keeps it", each.question)
        index = PartIndex(pages)
        self._lookups = [(each, index.nearest(" ".join(_customers_turns(each)))) for each in new[: 2 * count]]

    @property
    def requests(self) -> list[Request]:
        return [(near[0].page.id, prompts.for_asked(_customers_turns(each), near)) for each, near in self._lookups]

    def fill(self, draft: Draft, caller: DraftCaller) -> None:
        known = {_fact(answer, each.quote or "") for each in self._known for answer in each.answers}
        answered: dict[object, Row] = {}
        gaps, seen_gaps = list[Row](), Deduplicator()
        for question in (each for each in self._known if each.unanswerable):
            seen_gaps.add_if_new(Proposal(question.question))
        for (asked, near), reply in zip(self._lookups, caller.complete(self.requests, "drafting"), strict=True):
            extras = {"times_asked": asked.times} | ({"history": list(asked.history)} if asked.history else {})
            if reply is None:
                continue
            if prompts.found_no_answer(reply):
                if seen_gaps.add_if_new(Proposal(" ".join(identity(asked.question, asked.history)))):
                    gaps.append(self._rows.unanswerable(asked.question) | extras)
                else:
                    draft.drop(_REPEAT, asked.question)
            elif row := self._verified_row(asked, near, reply, draft):
                # Two questions that have the same answer in the same sentence are one question in other words.
                if (fact := _fact(str(row["answer"]), row["quote"])) in known or fact in answered:
                    draft.drop(_KNOWN if fact in known else _REPEAT, asked.question)
                    answered.get(fact, extras)["times_asked"] += asked.times
                else:
                    answered[fact] = row | extras
        rows = sorted(answered.values(), key=lambda row: -row["times_asked"])
        for row in rows[self._count :]:
            draft.drop("others were asked more often. A higher --count keeps it", row["question"])
        draft.rows = [*rows[: self._count], *gaps]
        for row in (row for row in draft.rows if "history" in row):  # One follow-up may come after several questions.
            row["id"] += f"-{digest(row['history'], length=4)}"
        if gaps:
            draft.notes.append(f"Gaps: the model found no answer in the documents to {plural(len(gaps), 'question')}.")
            draft.notes += [
                f"  {one_line(row['question'], 100)} ({plural(row['times_asked'], 'time')})" for row in gaps
            ]

    def _verified_row(self, asked: Asked, near: Sequence[Part], reply: str, draft: Draft) -> Row | None:
        proposal = Proposal(asked.question, *prompts.read_answer_and_quote(reply))
        part = next((part for part in near if locate(proposal.quote, part.text)), near[0])
        checked = verified(proposal, part, draft)
        return self._rows.answerable(part.page, checked) if checked else None


def _customers_turns(asked: Asked) -> list[str]:
    """The logged replies are left out, so that the model cannot take one for the truth."""
    earlier = [turn["content"] for turn in asked.history if turn["role"] == "user"]
    return [*earlier, asked.question]


def _fact(answer: str, quote: str) -> tuple[frozenset[str], frozenset[str]]:
    return key_words(answer), key_words(quote)
