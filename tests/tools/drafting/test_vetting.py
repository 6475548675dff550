import pytest

from pytest_cricket.tools.drafting.prompts import read_proposals
from pytest_cricket.tools.drafting.vetting import (
    Deduplicator,
    Proposal,
    answer_fault,
    locate,
    question_fault,
    whole_sentences,
)


@pytest.mark.parametrize(
    ("question", "stands"),
    [
        ("How long does it take to charge a battery?", True),
        ("Can I put the bike on the table?", True),
        ("What do the text messages cost?", True),
        ("How long does it take?", False),
        ("What do they accept?", False),
        ("According to the passage, what is the fee?", False),
        ("What fee does this page give?", False),
        ("Which cards are mentioned above?", False),
        ("The late fee in euros", False),
    ],
)
def test_standing_alone(question, stands):
    assert (question_fault(question) is None) == stands


@pytest.mark.parametrize(
    ("question", "answer", "fault"),
    [
        ("What is the late fee?", "8.50 euros", None),
        ("What is the late fee?", "8", "the quote does not hold the answer"),
        ("What is the late fee?", "", "the quote does not hold the answer"),
        ("How long is the 30-day wait?", "30 days", "the question gives its answer away"),
        ("Which fee is due when I am late?", "the late fee", "the question gives its answer away"),
    ],
)
def test_answers(question, answer, fault):
    assert answer_fault(Proposal(question, answer), "After 30 days the late fee is 8.50 euros.") == fault


def test_a_quote_is_given_in_the_pages_own_whole_sentences():
    page = "Fees\nPay soon. We don\u2019t take cash, e.g. coins. Cards are fine."
    assert whole_sentences(locate("DON'T  take", page), page) == "We don\u2019t take cash, e.g. coins."


def test_near_duplicates():
    seen = Deduplicator()
    proposals = [
        Proposal("What is the range of the City bike?", "70 km", "a"),
        Proposal("What is the range of the Cargo bike?", "45 km", "b"),
        Proposal("What is the City bike's full range?", "70 km", "c"),
        Proposal("How far can I ride?", "45 km", "b"),
    ]
    assert [seen.add_if_new(proposal) for proposal in proposals] == [True, True, False, False]


def test_a_reply_that_is_wrapped_and_breaks_off():
    reply = 'Here:\n```json\n{"items": [{"Question": "a {b}?", "answer": 8.50, "quote": "c"}, {"question": "d'
    assert read_proposals(reply) == [Proposal("a {b}?", "8.50", "c")]
