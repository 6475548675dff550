"""Recall, precision, MRR and nDCG, each over however many passages were returned."""

import math
import re
from collections.abc import Sequence
from functools import partial

from pytest_cricket.core.records.question import Question
from pytest_cricket.core.records.result import RETRIEVAL_SCORES
from pytest_cricket.core.scores.scorer import Measured, ScorerInput
from pytest_cricket.core.steps import Step
from pytest_cricket.core.text import digest


class Retrieval:
    def names(self, question: Question, *, retrieves: bool) -> Sequence[str]:
        return RETRIEVAL_SCORES if retrieves and question.sources else ()

    def prepare(self, evidence: ScorerInput) -> Step[Measured]:
        return Step(partial(_measure, evidence))


def spellings(name: str) -> tuple[str, ...]:
    """The ids that a page's name may stand for, allowing for a chunk's anchor, a closing slash or a file ending."""
    bare = name.partition("#")[0].rstrip("/")
    return (name, bare, bare + "/", re.sub(r"\.(?:md|html?|txt)$", "", bare), bare.lower())


def _measure(evidence: ScorerInput) -> Measured:
    passages, sources = evidence.retrieved, set(evidence.question.sources)
    if passages is None:
        return Measured()
    ids = tuple(passage.id for passage in passages if passage.id is not None)
    has_text = any(passage.text for passage in passages)
    fields = {"passage_hashes": tuple(digest(passage.text, length=8) for passage in passages) if has_text else None}
    if passages and not ids:
        return Measured(fields=fields)
    if not sources:
        return Measured(fields={**fields, "retrieved": ids})
    sources_at_rank = [sources.intersection(spellings(page)) for page in ids]
    # A second chunk of a page counts towards precision, but only a source's first rank counts in the other scores.
    first_ranks = {source: place for place, found in reversed(list(enumerate(sources_at_rank, 1))) for source in found}
    rank = min(first_ranks.values(), default=0)
    ideal = _dcg(range(1, min(len(sources), len(ids)) + 1))
    scores = {
        "recall": float(bool(rank)),
        "sources-found": len(first_ranks) / len(sources),
        "precision": sum(map(bool, sources_at_rank)) / len(ids) if rank else 0.0,
        "mrr": 1 / rank if rank else 0.0,
        "ndcg": _dcg(sorted(set(first_ranks.values()))) / ideal if rank else 0.0,
    }
    return Measured(scores, fields={**fields, "retrieved": ids, "rank": rank})


def _dcg(places: Sequence[int]) -> float:
    return math.fsum(1 / math.log2(place + 1) for place in places)
