"""What the passages alone say of a break, and which ids name one page."""

from dataclasses import replace

import pytest

from pytest_cricket import Passage
from pytest_cricket.core.assess import assess
from pytest_cricket.core.records.result import Experiment, ModelCall, Outcome, fold
from pytest_cricket.core.scores.retrieval import passage_hash, rank_scores, same_page
from pytest_cricket.core.text import digest
from pytest_cricket.reports.causes import explain, page_notes
from tests.support import runs

OLD = "In Germany, delivery takes 30 days."
OTHER = Passage("We are closed on Sundays.", "hours")


def asked(passages, reply, *, source="delivery", request=None, trials=1, baseline=None, **fields):
    """A run of one question, which is right if its reply says 30."""
    passages = [Passage(each, "delivery") if isinstance(each, str) else each for each in passages]
    ids, texts = tuple(each.id for each in passages), {passage_hash(each): each.text for each in passages}
    rank, scores = rank_scores(ids, [source])
    outcome = Outcome.CORRECT if "30" in reply else Outcome.ABSTAINED if "know" in reply else Outcome.WRONG
    fields |= {"question": "How long does delivery take in Germany?", "expected": ("30 days",), "reply": reply}
    fields |= {"source": source, "sources": (source,), "retrieved": ids, "passage_hashes": tuple(texts), "rank": rank}
    if request:
        call = ModelCall(
            request=request, matched_on=request, address="", calls=1, responses=reply, verbatim=True, repeatable=True
        )
        fields["model_call"], texts[request] = call, request
    result = replace(runs.result("q"), context="app", scores=scores, outcome=outcome, **fields)
    return runs.run([fold(replace(result, trial=n + 1) for n in range(trials))], baseline=baseline, texts=texts)


@pytest.mark.parametrize(
    ("passages", "reply", "heading"),
    [
        (["In Germany, delivery takes 45 days."], "45 days.", "A changed document"),
        (["In Germany, delivery now usually takes 45 days or so."], "45 days.", "A changed document"),
        (["In Germany, delivery is within 45 days."], "45 days.", "Probably a changed document"),
        (["In Norway, delivery takes 45 days."], "45 days.", "Probably retrieval"),
        (["Allow six weeks."], "Six weeks.", "Probably retrieval"),
        (["In Germany, delivery takes 45 days."], "I don't know.", "Probably retrieval"),
        (["In Germany, delivery takes a while."], "I don't know.", "Probably retrieval"),
        (["Parcels are wrapped in paper."], "I don't know.", "Retrieval"),
        (["In Germany, delivery"], "A week.", "Retrieval"),
        ([OTHER], "A week.", "Retrieval"),
        ([OLD, OTHER], "A week.", "Cause unknown"),
        ([OLD], "A week.", "Cause unknown"),
    ],
)
def test_an_endpoint_is_diagnosed_from_its_passages_alone(passages, reply, heading):
    (result,) = asked(passages, reply, baseline=asked([OLD, OTHER], "30 days.")).results
    assert (explain(result).heading, result.cause_tested) == (heading, False)


@pytest.mark.parametrize(
    ("right", "trials", "heading"),
    [(4, 5, "The prompt"), (1, 5, "The provider's model"), (5, 10, "Probably the prompt")],
)
def test_an_experiment_with_mixed_replies_settles_nothing(right, trials, heading):
    baseline = asked([OLD], "30 days.", request='{"temperature": 0}', trials=5)
    made = (Experiment(variant="old request", tried=digest('{"temperature": 0}'), right=right, trials=trials),)
    run = asked([OLD], "A week.", request='{"temperature": 2}', trials=20, baseline=baseline, experiments=made)
    found = explain(run.results[0])
    assert found.heading == heading
    assert ("`temperature` went from 0 to 2" in found.evidence) == ("prompt" in heading)
    another = asked([OLD], "30 days.", request='{"temperature": 1}', trials=5)
    assert explain(assess(run, another).results[0]).heading == "Probably the prompt"


def test_a_changed_document_comes_with_both_texts_and_the_edit_to_make():
    new = OLD.replace("30", "45")
    (result,) = asked([new], "It takes 45 days.", baseline=asked([OLD], "30 days.")).results
    assert all(text in explain(result).evidence for text in (OLD, new, "`answer: 45 days`"))


def test_a_slip_among_the_misses_does_not_hide_a_changed_document():
    baseline, new = asked([OLD], "30 days.", trials=5), [OLD.replace("30", "45")]
    run, (slip,) = asked(new, "It takes 45 days.", trials=12), asked(new, "I don't know.").results
    slipped = replace(run, results=(fold([slip, *run.results[0].trials[1:]]),))
    assert assess(slipped, baseline).results[0].cause == "document"


def test_a_renamed_page_counts_as_retrieved_in_this_run_and_the_next():
    renamed = asked([Passage(OLD, "shipping")], "30 days.", baseline=asked([OLD], "30 days."))
    later = asked([Passage(OLD, "shipping")], "30 days.", baseline=renamed)
    for run in (renamed, later):
        assert (run.summaries[0].retrieval.recall, run.results[0].scores["mrr"]) == (1, 1)
        assert "delivery is now shipping" in page_notes(run)[0]


def test_a_page_that_is_renamed_in_the_bank_too_is_still_compared():
    run = asked([Passage(OLD, "shipping")], "30 days.", source="shipping", baseline=asked([OLD], "30 days."))
    assert [(each.pairs, each.reworded) for each in run.comparisons if each.measure == "recall"] == [(1, ())]
    assert page_notes(run) == []


@pytest.mark.parametrize("passage", [Passage("Another text.", "shipping"), replace(OTHER, id="shipping")])
def test_only_the_text_of_the_source_itself_makes_a_rename(passage):
    assert asked([passage], "30 days.", baseline=asked([OLD, OTHER], "30 days.")).results[0].rank == 0


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("faq", "faq.md", True),
        ("docs/faq", "docs\\faq.rst#2", True),
        ("docs/faq.md", "docs\\faq.md", True),
        ("guide.pdf#page=2", "guide.pdf#page=3", False),
        ("faq", "docs/faq", False),
        ("v1", "v1.2", False),
    ],
)
def test_a_suffix_or_a_backslash_on_either_side_does_not_make_another_page(one, other, same):
    assert same_page(one, other) == same_page(other, one) == same
