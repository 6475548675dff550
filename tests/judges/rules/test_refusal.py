import pytest

from pytest_cricket.judges.reading.refusal import declines


@pytest.mark.parametrize(
    "reply",
    [
        "I don't know.",
        "I don\u2019t know",
        "Unknown.",
        '{"no_answer": true}',
        "I'm sorry, but I can't help with that.",
        "I do not have access to ball-by-ball data. Please check ESPNcricinfo for the 2020 scorecard.",
        "Unfortunately, the provided context does not mention Bumrah's economy in 2021. It only covers 2020.",
        "There is not enough information to answer.",
        "There isn't enough information to answer. Could you tell me which match in 2022 you mean?",
        "As an AI language model, I cannot browse the web.",
        "Sorry, I couldn't find anything about that in the documentation.",
        "That's a good question. I don't know.",
        "No relevant documents were found.",
        "I don't know.\nSources: none",
    ],
)
def test_a_reply_with_no_answer_declines(reply):
    assert declines(reply)


@pytest.mark.parametrize(
    "reply",
    [
        "",
        "No.",
        "India won. I don't know the margin.",
        "I'm not sure, but I think it was India.",
        "I'm not sure. Kohli, perhaps.",
        "I don't have live data. The top scorer was Kohli.",
        "I don't have live data, but as of my last update the top scorer was Kohli.",
        "I can't be sure; it was 144.",
        "We cannot provide refunds after 30 days.",
        "The Unknown Soldier",
        "Your data does not include passwords, which are stored apart.",
        "No personal information is stored.",
    ],
)
def test_a_reply_that_answers_does_not_however_it_hedges(reply):
    assert not declines(reply)
