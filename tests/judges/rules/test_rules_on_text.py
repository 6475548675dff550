"""Banks with no key facts: short answers, and the whole sentences of a support FAQ."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pytest_cricket.core.records.question import Question
from pytest_cricket.judges.rules.judge import RulesJudge
from tests.support.judging import DEBATE, DUEL, TOTAL, WINNER, code_verdict

judge = RulesJudge()
CAPITAL = ("What is the capital of Australia?", "Canberra")
AUTHOR = ("Who wrote Middlemarch?", ("George Eliot", "Mary Ann Evans"))
LANDING = ("When was the first Moon landing?", "1969-07-20")
RETURNS = ("What is the returns policy?", "You can return unused items within 30 days of delivery for a full refund.")
SHIPPING = ("How long does shipping take?", "Standard shipping takes 5 days and express shipping takes 2 days.")
ABROAD = ("Do you ship abroad?", "No, we only ship within the United Kingdom.")
GIFTS = ("What about gift cards?", "Gift cards cannot be refunded.")
RESET = ("How do I reset my password?", "Open Settings, choose Security and click Reset password.")
HOURS = ("When is support open?", "Support is open Monday to Friday, from 9am to 5pm.")
FEE = ("What does Pro cost?", "The Pro plan costs $20 a month. It starts with a free trial of 14 days.")
DEAL = ("What happened in 2012?", "Facebook bought Instagram.")
OLDER = ("Which is older, Oxford or Cambridge?", "Oxford")

RIGHT = [
    (CAPITAL, "The capital of Australia is **canberra**."),
    (CAPITAL, "It is Canberra, not Sydney."),
    (CAPITAL, "I'm not sure, but I think it is Canberra."),
    (CAPITAL, "Canberra, which lies between Sydney and Melbourne."),
    (AUTHOR, "Eliot wrote it."),
    (AUTHOR, "Mary Anne Evans"),
    (LANDING, "On July 20th, 1969."),
    (LANDING, "the twentieth of July 1969"),
    (LANDING, "20/07/1969"),
    (LANDING, "In July 1969."),
    (("How many are there?", "twenty-one"), "There are 21."),
    (("What did it cost?", "$1.5 million"), "It cost $1,500,000."),
    (("Who painted it?", "Joan Mir\u00f3"), "Joan Miro"),
    (("Who investigates?", "Federal Bureau of Investigation"), "The FBI does."),
    (("\u65e5\u672c\u306e\u9996\u90fd\u306f?", "\u6771\u4eac"), "\u9996\u90fd\u306f\u6771\u4eac\u3067\u3059\u3002"),
    (("How do I complain?", "Send an email to help@example.com."), "Write to Help@example.com!"),
    (("Where do I sign in?", "https://example.com/login"), "Use [this page](https://example.com/login)."),
    (("Who won?", "Timothy Smith"), "Tim Smith"),
    (("Is it free?", "Yes"), "Yes, it is free for everyone."),
    (("Is it free?", "No"), "It is not free."),
    (("Who is the CFO?", "The documents do not say."), "I don't have that information."),
    (RETURNS, "Unused products may be sent back within thirty days and you'll get a full refund."),
    (RETURNS, "Within 30 days."),
    (SHIPPING, "Express takes 2 days, while standard takes 5 days."),
    (ABROAD, "Sorry, we don't ship abroad."),
    (GIFTS, "We don't refund gift cards."),
    (RESET, "Go to Settings > Security and hit Reset password."),
    (HOURS, "From 9 am to 5 pm, Monday through Friday."),
    (FEE, "Pro costs $20 a month and comes with 5 seats."),
    (DEAL, "Instagram was bought by Facebook."),
    (OLDER, "Oxford is older than Cambridge."),
]
WRONG = [
    (CAPITAL, "Sydney."),
    (CAPITAL, "The capital is not Canberra."),
    (CAPITAL, "Canberra isn't the capital; Sydney is."),
    (CAPITAL, "Sydney, Canberra, Melbourne"),
    (CAPITAL, "The capital of Australia could be Sydney or Canberra."),
    (CAPITAL, "The capital of Australia is one of Sydney, Melbourne, Canberra and Perth."),
    (CAPITAL, "Sydney.\nSources: cities/Canberra"),
    (CAPITAL, "Sydney (https://example.com/Canberra)."),
    (AUTHOR, "George Orwell"),
    (AUTHOR, "Thomas Eliot"),
    (LANDING, "21 July 1969"),
    (LANDING, "08/20/1969"),
    (LANDING, "20 June 1969"),
    (LANDING, "20 July 1968"),
    (("Which country?", "Austria"), "Australia"),
    (("Which country?", "Niger"), "Nigeria"),
    (("Which state?", "New York"), "New Jersey"),
    (("Which version?", "1.10"), "Version 1.1"),
    (("Which version?", "3.11"), "Version 3.1"),
    (("What does it cost?", "$4.99"), "It costs $5.49."),
    (("What is the low?", "-5 degrees"), "5 degrees"),
    (("Which vitamin?", "Vitamin A"), "Vitamin C"),
    (("Which code means a jam?", "The printer shows error E104."), "The printer shows error E105."),
    (("How do I complain?", "Send an email to help@example.com."), "Send an email to sales@example.com."),
    (("Where do I sign in?", "https://example.com/login"), "At https://example.com/home."),
    (("Where is the head office?", "The head office is located in Berlin."), "It is located in Munich."),
    (("Who won?", "John Smith"), "Joan Smith"),
    (("Which language?", "C++"), "C#"),
    (("Is it free?", "Yes"), "No."),
    (("Is it free?", "Yes"), "It isn't free."),
    (("Is it free?", "Yes"), "Bananas are yellow."),
    (("Is it free?", "No"), "Yes, there is no charge."),
    (("Who is the CFO?", "The documents do not say."), "Jane Doe."),
    (RETURNS, "You can return unused items within 60 days of delivery for a full refund."),
    (RETURNS, "You can return unused items within 30 weeks of delivery for a full refund."),
    (RETURNS, "You cannot return unused items within 30 days of delivery for a full refund."),
    (RETURNS, "Our returns policy is generous."),
    (ABROAD, "Yes, we ship outside the United Kingdom."),
    (GIFTS, "Gift cards can be refunded."),
    (RESET, "Call us to reset your password."),
    (FEE, "Pro costs $20 a month, with a trial of 7 days."),
    (OLDER, "Cambridge is older than Oxford."),
]


@pytest.mark.parametrize(("asked", "reply"), RIGHT)
def test_the_answer_counts_in_other_words(asked, reply):
    verdict = judge(Question("q", *asked), reply)
    assert verdict.outcome == "correct", verdict.reason


@pytest.mark.parametrize(("asked", "reply"), WRONG)
def test_shared_words_do_not_make_a_different_answer_right(asked, reply):
    assert judge(Question("q", *asked), reply).outcome == "wrong"


@pytest.mark.parametrize(
    ("asked", "reply"),
    [
        (SHIPPING, "Standard shipping takes 2 days and express shipping takes 5 days."),
        (HOURS, "Support is open Monday to Saturday, from 9am to 5pm."),
        (AUTHOR, "T. S. Eliot"),
        (DEAL, "Instagram bought Facebook."),
        (("In which episode is the otter?", "Season 2, Episode 2"), "Season 5, Episode 2"),
        (RESET, "Go to Settings > Security and hit Reset password."),
        (("Is it free?", "No"), "It is not free."),
        (("What does a return cost?", "free of charge"), "It costs nothing."),
    ],
)
def test_a_verdict_that_rests_on_shared_words_is_unsure(asked, reply):
    question = Question("q", *asked)
    assert judge(question, reply).unsure
    assert code_verdict(question, reply) is None


@pytest.mark.parametrize(
    ("asked", "reply", "outcome"),
    [
        (CAPITAL, "The capital is **Canberra**.", "correct"),
        (CAPITAL, "It is Sydney.", "wrong"),
        (CAPITAL, "I don't know.", "abstained"),
        (LANDING, "On 20 July 1969.", "correct"),
        (LANDING, "On 20 June 1969.", "wrong"),
        (("Is it free?", "Yes"), "Yes, for everyone.", "correct"),
        (ABROAD, "Yes, we ship everywhere.", "wrong"),
        (RETURNS, "Send it back within two months.", "wrong"),
    ],
)
def test_a_short_fact_and_a_changed_figure_get_a_sure_verdict(asked, reply, outcome):
    verdict = judge(Question("q", *asked), reply)
    assert (verdict.outcome, verdict.unsure) == (outcome, False)


@pytest.mark.parametrize(
    ("answer", "reply"),
    [
        ("Hello and welcome! Parcels go by rail.", "Hello and welcome!"),
        ("Thanks for asking. Parcels go by rail.", "Thanks for asking. They fly."),
        ("Since 2024 all of our parcels have gone by rail.", "In 2024 we opened a shop."),
    ],
)
def test_a_greeting_or_a_year_in_common_is_not_agreement(answer, reply):
    assert judge(Question("q", "How do you deliver?", answer), reply).outcome == "wrong"


def test_only_the_core_of_a_sentence_is_partial():
    assert judge(Question("q", *RETURNS), "Within 30 days.").partial
    assert not judge(Question("q", *RETURNS), f"Sure. {RETURNS[1]}").partial


PIECES = [
    "not",
    "India",
    "Bumrah",
    "144",
    "7.85",
    "2020",
    "of",
    "or",
    "hundred",
    "/",
    "-",
    "(",
    ".",
    "\n",
    "\ud800",
    "I",
]


@pytest.mark.slow
@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=4), max_size=12).map(" ".join), st.text(min_size=1))
def test_any_text_gets_a_verdict(reply, answer):
    for question in (DEBATE, DUEL, TOTAL, WINNER, Question("q", "What?", answer), Question("q", "What?", f"x {reply}")):
        assert judge(question, reply).outcome in ("correct", "wrong", "abstained")
