"""An app answers choice and number questions in its own words."""

import pytest

from pytest_cricket.core.records.question import Fact, Question
from pytest_cricket.judges.rules.judge import RulesJudge
from tests.support.judging import MATCH, PLAYERS, TOTAL, WINNER, choice, number

judge = RulesJudge()
TOSS = choice("Which team won the toss in", ("Bangladesh",), ("Bangladesh", "India"))
TOUR = Question("q", "Who won in Perth (India tour of Australia)?", ("Australia",), "choice", ("Australia", "India"))
LOSER = choice("Which team lost", ("Bangladesh",), ("Bangladesh", "India"))
DECISION = choice(
    "What did the toss winner choose to do first in",
    ("field",),
    ("bat", "field"),
    facts=(Fact("decision", "field", aliases=("bowl",), rivals=("bat", "batted", "batting")),),
)
SCORER = choice("Who scored the most runs in", ("RG Sharma",), PLAYERS)
TIED = choice("Who took the most wickets in", ("HH Pandya", "Shakib Al Hasan"), PLAYERS)
LETTER = Question("q", "Which plan includes support?", ("B",), "choice", ("A", "B", "C"))
MARGIN = number("By how many wickets did the winner win", 2)
BOTH = number("How many runs did the two teams score in total in", 294)
WICKETS = number("How many wickets did the leading bowler take in", 3)
STAFF = Question("q", "How many employees does the firm have?", 1200, "number")
DAYS = Question("q", "How long is the refund window in days?", 30, "number")

RIGHT = [
    (WINNER, "India."),
    (WINNER, f"In {MATCH}, India won by 5 runs."),
    (WINNER, "India beat Bangladesh."),
    (WINNER, "Bangladesh lost to India."),
    (WINNER, "Bangladesh were beaten by India."),
    (WINNER, "Against Bangladesh, India won."),
    (WINNER, "Bangladesh v India: India won."),
    (WINNER, "Bangladesh won the toss, but India won by 5 runs."),
    (WINNER, "Not Bangladesh, India."),
    (WINNER, "Bangladesh made 144/8 and India won easily."),
    (WINNER, "India won.\n\nSources: matches/bangladesh"),
    (TOSS, "India won the match, though Bangladesh won the toss."),
    (TOUR, "In Perth (India tour of Australia), it was Australia."),
    (LOSER, "India beat Bangladesh."),
    (DECISION, "Bangladesh elected to bowl, so India batted first."),
    (DECISION, "They fielded first."),
    (SCORER, "Rohit Sharma top-scored with 82, ahead of Kohli and Pandya."),
    (SCORER, "Kohli made 40, but the top scorer was R. G. Sharma."),
    (TIED, "Hardik Pandya and Shakib both took two."),
    (TIED, "Pandya"),
    (LETTER, "That is B, a paid plan."),
    (TOTAL, "Bangladesh scored 144/8 in 20 overs"),
    (TOTAL, f"In {MATCH}, Bangladesh made 144 for 8."),
    (TOTAL, "India made 150/5 and Bangladesh 144/8."),
    (TOTAL, "Chasing 151, Bangladesh finished on 8/144."),
    (TOTAL, "Bangladesh lost by 6 runs after scoring 144."),
    (TOTAL, "One hundred and forty-four."),
    (TOTAL, "Not 150: it was 144 [1]."),
    (TOTAL, '{"number": 144}'),
    (MARGIN, "On 2 November India reached 150/8 to win by two wickets."),
    (MARGIN, "2"),
    (BOTH, "India scored 150 runs and Bangladesh 144 runs, a total of 294."),
    (BOTH, "150 + 144 = 294"),
    (BOTH, "294 runs (150 and 144)."),
    (WICKETS, "Pandya took 3/28 in 4 overs."),
    (STAFF, "It has 1,200 people."),
    (STAFF, "As of 2024 it has 1,200."),
    (DAYS, "You have 30 days, and the money arrives within 5 days."),
]
WRONG = [
    (WINNER, "Bangladesh beat India."),
    (WINNER, "India lost."),
    (WINNER, "India did not win."),
    (WINNER, f"It was {MATCH}."),
    (WINNER, "India or Bangladesh."),
    (WINNER, "It could be India. It could be Bangladesh."),
    (WINNER, "India won the toss, but Bangladesh won."),
    (WINNER, "Bangladesh won. Sources: teams/India"),
    (WINNER, "I don't think India won."),
    (TOUR, "That was on the India tour of Australia."),
    (LOSER, "Bangladesh beat India."),
    (DECISION, "They chose to bat rather than field."),
    (SCORER, "Ishant Sharma."),
    (SCORER, "Sharma."),
    (SCORER, "It was one of " + ", ".join(PLAYERS[1:] + PLAYERS[:1])),
    (SCORER, "- RG Sharma\n- V Kohli\n- HH Pandya"),
    (SCORER, "V Kohli scored the most, followed by RG Sharma."),
    (TIED, "Pandya and Kohli."),
    (TIED, "Krunal Pandya."),
    (TOTAL, "India scored 144 and Bangladesh 150."),
    (TOTAL, "Bangladesh scored 150, not 144."),
    (TOTAL, "143, 144 or 145 runs."),
    (TOTAL, "Between 144 and 150."),
    (TOTAL, "More than 144."),
    (TOTAL, "Bangladesh faced 144 balls."),
    (TOTAL, "Bangladesh scored 150.\nSources: matches/144"),
    (TOTAL, "Bangladesh scored 1440."),
    (TOTAL, "144.5"),
    (MARGIN, "On 2 November 2022 India won by 5 wickets."),
    (MARGIN, "India won by 2 runs."),
    (WICKETS, "Pandya took 2 for 28 in 3 overs."),
]


@pytest.mark.parametrize(("question", "reply"), RIGHT)
def test_the_answer_is_found_among_other_names_and_numbers(question, reply):
    verdict = judge(question, reply)
    assert verdict.outcome == "correct", verdict.reason


@pytest.mark.parametrize(("question", "reply"), WRONG)
def test_merely_holding_the_answer_is_not_enough(question, reply):
    assert judge(question, reply).outcome == "wrong"


@pytest.mark.parametrize("reply", ["", "I don't know whether India won.", "Sources: matches/1"])
def test_no_answer_is_an_abstention(reply):
    assert judge(WINNER, reply).outcome == "abstained"
