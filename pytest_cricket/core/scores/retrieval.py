"""Recall, precision, MRR and nDCG, each over however many passages were returned."""

import math
import re
from collections.abc import Sequence
from functools import partial

from pytest_cricket.core.records.messages import Passage
from pytest_cricket.core.records.question import Question
from pytest_cricket.core.records.result import RETRIEVAL_SCORES
from pytest_cricket.core.scores.scorer import Measured, ScorerInput
from pytest_cricket.core.steps import Step
from pytest_cricket.core.text import digest, holds

_FILE_ENDING = re.compile(r"\.(?:mdx?|markdown|rst|adoc|html?|txt|pdf|docx)$", re.IGNORECASE)


class Retrieval:
    def names(self, question: Question, *, retrieves: bool) -> Sequence[str]:
        return RETRIEVAL_SCORES if retrieves and question.sources else ()

    def prepare(self, evidence: ScorerInput) -> Step[Measured]:
        return Step(partial(_measure, evidence))


def spellings(name: str) -> tuple[str, ...]:
    """The ids that a page's name may stand for, allowing for a chunk's anchor, a closing slash or a file ending."""
    bare = name.partition("#")[0].replace("\\", "/").rstrip("/")
    return (name, bare, bare + "/", _FILE_ENDING.sub("", bare), bare.lower())


def same_page(source: str, page: str) -> bool:
    """Whether two ids name one page. Either may have an anchor or a file ending that the other lacks."""
    source, page = source.replace("\\", "/"), page.replace("\\", "/")
    return source in spellings(page) or page in spellings(source)


def rank_scores(ids: Sequence[str], sources: Sequence[str]) -> tuple[int, dict[str, float]]:
    """The rank of the first source, or 0, and the scores."""
    sources_at_rank = [{source for source in sources if same_page(source, page)} for page in ids]
    # A second chunk of a page counts towards precision, but only a source's first rank counts in the other scores.
    first_ranks = {source: place for place, found in reversed(list(enumerate(sources_at_rank, 1))) for source in found}
    rank = min(first_ranks.values(), default=0)
    ideal = _dcg(range(1, min(len(set(sources)), len(ids)) + 1))
    return rank, {
        "recall": float(bool(rank)),
        "sources-found": len(first_ranks) / len(set(sources)),
        "precision": sum(map(bool, sources_at_rank)) / len(ids) if rank else 0.0,
        "mrr": 1 / rank if rank else 0.0,
        "ndcg": _dcg(sorted(set(first_ranks.values()))) / ideal if rank else 0.0,
    }


def passage_hash(passage: Passage) -> str:
    return digest(passage.text, length=8)


def _measure(evidence: ScorerInput) -> Measured:
    passages, question = evidence.retrieved, evidence.question
    if passages is None:
        return Measured()
    ids, texts = tuple(each.id for each in passages if each.id is not None), [each.text for each in passages]
    fields: dict[str, object] = {"passage_hashes": tuple(map(passage_hash, passages)) if any(texts) else None}
    if question.quote and any(texts):
        fields["evidence_retrieved"] = holds(texts, (question.quote, *question.answers))
    if passages and not ids:
        return Measured(fields=fields)
    if not question.sources:
        return Measured(fields={**fields, "retrieved": ids})
    rank, scores = rank_scores(ids, question.sources)
    return Measured(scores, fields={**fields, "retrieved": ids, "rank": rank})


def _dcg(places: Sequence[int]) -> float:
    return math.fsum(1 / math.log2(place + 1) for place in places)
