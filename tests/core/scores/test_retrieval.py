import random

import pytest

from pytest_cricket import Passage, Question
from pytest_cricket.core.scores.retrieval import Retrieval
from pytest_cricket.core.scores.scorer import ScorerInput


def measure(sources, ids):
    question = Question("q", "?", source=next(iter(sources), None), other_sources=tuple(sources[1:]))
    passages = None if ids is None else [Passage(f"text of {each}", each) for each in ids]
    return Retrieval().prepare(ScorerInput(question=question, retrieved=passages)).run()


def test_the_scores_are_trec_evals_at_the_depth_returned():
    pytrec_eval = pytest.importorskip("pytrec_eval")
    rng, pages = random.Random(0), [f"page{n}" for n in range(12)]
    for _ in range(200):
        sources, ids = rng.sample(pages, rng.randint(1, 5)), rng.sample(pages, k := rng.randint(1, 8))
        names = {"recall": f"success_{k}", "sources-found": f"recall_{k}", "precision": f"P_{k}"}
        names |= {"mrr": "recip_rank", "ndcg": f"ndcg_cut_{k}"}
        evaluator = pytrec_eval.RelevanceEvaluator({"q": dict.fromkeys(sources, 1)}, set(names.values()))
        expected = evaluator.evaluate({"q": {page: float(k - place) for place, page in enumerate(ids)}})["q"]
        assert measure(sources, ids).scores == pytest.approx({ours: expected[theirs] for ours, theirs in names.items()})


def test_a_second_chunk_of_a_page_is_relevant_but_finds_nothing_new():
    found = measure(["a", "b"], ["a.md#1", "a.md#2"])
    assert found.scores == pytest.approx(
        {"recall": 1, "sources-found": 0.5, "precision": 1, "mrr": 1, "ndcg": 0.6131}, abs=1e-4
    )
    assert (found.fields["rank"], len(set(found.fields["passage_hashes"]))) == (1, 2)


def test_nothing_retrieved_scores_nothing():
    found = measure(["a"], [])
    assert (set(found.scores.values()), found.fields["rank"]) == ({0}, 0)


@pytest.mark.parametrize(("sources", "ids"), [([], ["a"]), (["a"], None), (["a"], [None])])
def test_without_a_source_or_ids_there_is_no_score(sources, ids):
    found = measure(sources, ids)
    assert (found.scores, found.fields.get("rank")) == ({}, None)
