from dataclasses import replace

import pytest

from pytest_cricket.banks.locating import shipped_banks
from pytest_cricket.banks.reading import read_bank
from pytest_cricket.core.records.question import Fact, Question
from pytest_cricket.judges.agreement.probes import probes
from pytest_cricket.judges.rules.judge import RulesJudge
from tests.support.judging import CHASES, DEBATE, DUEL, TREND

judge = RulesJudge()
UNBEATEN = replace(DUEL, answer="150 runs, 0 dismissals.", facts=(Fact("runs", 150), Fact("dismissals", 0)))
RECORD = Question(
    "record",
    "How many matches did Mumbai Indians win at Eden Gardens, and out of how many?",
    "Mumbai Indians won 10 of 13 matches there.",
    facts=(Fact("wins", 10), Fact("matches", 13, core=False)),
)
TOSS = Question(
    "toss",
    "Did the toss matter in Kolkata in the IPL from 2008 to 2025? Say who did better, toss losers or toss winners.",
    "Toss winners did better in the IPL from 2008 to 2025, with a win rate of 61.5% (16 of 26 matches).",
    facts=(
        Fact("winner", "toss winners", aliases=("won the toss",), rivals=("toss losers", "lost the toss")),
        Fact("metric", "win rate", aliases=("won",)),
        Fact("window", "2008 to 2025", aliases=("2008-2025", "2008 and 2025")),
        Fact("win rate", 61.5),
    ),
)
DISCOUNTS = Question(
    "discounts",
    "What are the discounts?",
    "15% for students and 20% for seniors.",
    facts=(Fact("student discount", 15), Fact("senior discount", 20)),
)
RIGHT = [
    (DISCOUNTS, "A 15% student discount and a 20% senior discount."),
    (DUEL, "Kohli made 150 off 101 deliveries and Bumrah dismissed him twice."),
    (DUEL, "One hundred and fifty runs from one hundred and one balls, with two dismissals."),
    (DUEL, "- **Runs:** 150\n- **Balls:** 101\n- **Dismissals:** 2"),
    (DUEL, "Bumrah got him out 2 times in 101 balls, conceding 150 runs."),
    (DUEL, "150 runs, 101 balls, 2 dismissals (a strike rate of 148.5)."),
    (UNBEATEN, "He scored 150 runs and was never dismissed."),
    (UNBEATEN, "No dismissals in scoring 150 runs."),
    (UNBEATEN, "Kohli scored 150 without getting out."),
    (TREND, "In 2021 it was 9.24, up from 7.85 in 2020."),
    (TREND, "From 2020 to 2021 it rose to 9.24 from 7.85."),
    (TREND, "In 2020 and 2021 it was 7.9 and 9.2 respectively."),
    (TREND, "It went from 7.85 to 9.24."),
    (TREND, "| Year | Economy |\n|---|---|\n| 2019 | 8.01 |\n| 2020 | 7.85 |\n| 2021 | 9.24 |"),
    (TREND, "From 2020 to 2021 it worsened by 1.39. In 2021: 9.24. In 2020: 7.85."),
    (TREND, "7.852 in 2020, 9.238 in 2021.\nSources: players/bumrah-2019"),
    (CHASES, "About 58 percent: seven wins in twelve games."),
    (CHASES, "58.33% (7/12)"),
    (RECORD, "They won 10 matches out of 13."),
    (RECORD, "They played 13 matches and won 10."),
    (RECORD, "Out of 13 matches, 10 wins."),
    (DEBATE, "Jasprit Bumrah, with an economy of 7.85 in 2020 against Kagiso Rabada's 9.12."),
    (DEBATE, "In the death overs in 2020 Rabada's economy was 9.1 and Bumrah's 7.9, so Bumrah was harder to hit."),
    (DEBATE, "Economy in 2020:\nRabada: 9.12\nBumrah: 7.85\nBumrah was better."),
    (DEBATE, "Bumrah was better than Rabada in 2020: 7.85 runs per over to 9.12."),
    (DEBATE, "Rabada was easier to score off in 2020 (economy 9.12), while Bumrah went at 7.85."),
    (DEBATE, "Bumrah (7.85) was harder to score off than Rabada (9.12) by economy rate in 2020."),
    (TOSS, "Yes. Between 2008 and 2025 teams that won the toss won 61.5%, and toss losers 38.5%."),
    (TOSS, "Toss winners did better than toss losers, with a 62% win rate in 2008\u20132025."),
]
WRONG = [
    (DUEL, "Kohli scored 101 runs from 150 balls, with 2 dismissals."),
    (DUEL, "Kohli scored 2 runs from 101 balls, with 150 dismissals."),
    (DUEL, "Kohli scored 151 runs from 101 balls, with 2 dismissals."),
    (DUEL, "Kohli didn't score 150 runs, and there were 2 dismissals."),
    (DUEL, "149, 150 or 151 runs, with 2 dismissals."),
    (DUEL, "150 runs and 3 dismissals over 2 seasons."),
    (DUEL, "He scored 150 runs.\nSources: pairings/2"),
    (DUEL, "He scored 150 runs [2]."),
    (UNBEATEN, "150 runs with 1 dismissal, not out otherwise."),
    (TREND, "It fell from 9.24 in 2020 to 7.85 in 2021."),
    (TREND, "In 2021 it was 7.85 and in 2020 it was 9.24."),
    (TREND, "It went from 9.24 to 7.85."),
    (TREND, "In 2020 and 2021 it was 9.24 and 7.85 respectively."),
    (TREND, "It fell from 7.85 in 2020 to 9.24 in 2021."),
    (TREND, "It rose from 8 to 9."),
    (TREND, "It rose from 7.85 in 2019 to 9.24 in 2020."),
    (TREND, "2019: 7.85, 2020: 8.01, 2021: 9.24"),
    (TREND, "It did not go from 7.85 in 2020 to 9.24 in 2021."),
    (CHASES, "They won 7 of 12, a win rate of 41.7%."),
    (CHASES, "A 58.3% loss rate, 7 of 12."),
    (CHASES, "They lost 7 of 12 (58.3%)."),
    (DISCOUNTS, "A 20% student discount and a 15% senior discount."),
    (CHASES, "It was 50%, 58.3% or 60%."),
    (CHASES, "\n".join(f"| {2010 + wins} | {wins} of 12 ({wins / 12:.1%}) |" for wins in range(12))),
    (RECORD, "They won 13 of 10 matches."),
    (RECORD, "They won 3 of 10 matches."),
    (RECORD, "They won 3 and lost 10 of 13 matches."),
    (DEBATE, "JJ Bumrah."),
    (DEBATE, "Bumrah was harder to score off in 2020, by economy."),
    (DEBATE, "Bumrah was harder to score off, with an economy of 7.85 to 9.12."),
    (DEBATE, "Bumrah was harder to score off in 2020: 7.85 to 9.12."),
    (DEBATE, "Bumrah was harder to score off in 2020: an economy of 9.12 for Bumrah and 7.85 for Rabada."),
    (DEBATE, "In 2020 Bumrah's economy was 7.85 and Rabada's 9.12, so Rabada was harder to score off."),
    (DEBATE, "Bumrah was not harder to score off in 2020: his economy was 7.85, and Rabada's 9.12."),
    (DEBATE, "Either Bumrah or Rabada was better in 2020: economy 7.85 for Bumrah and 9.12 for Rabada."),
    (TOSS, "Toss losers did better than toss winners from 2008 to 2025, with a win rate of 61.5%."),
]


@pytest.mark.parametrize(("question", "reply"), RIGHT)
def test_the_key_facts_count_however_they_are_put(question, reply):
    verdict = judge(question, reply)
    assert (verdict.outcome, verdict.partial) == ("correct", False), verdict.reason


@pytest.mark.parametrize(("question", "reply"), WRONG)
def test_a_changed_denied_swapped_or_hedged_fact_is_wrong(question, reply):
    assert judge(question, reply).outcome == "wrong"


def test_a_choice_between_two_values_of_one_fact_is_unsure():
    assert judge(DUEL, "He scored 150 runs, with 2 dismissals. Actually, it was 140 runs.").unsure
    assert not judge(DUEL, "He scored 150 runs, with 2 dismissals.").unsure


def test_the_core_facts_alone_are_partial_and_the_reason_names_the_rest():
    verdict = judge(CHASES, "58.3%")
    assert (verdict.outcome, verdict.partial) == ("correct", True)
    assert "wins: 7; matches: 12" in verdict.reason


@pytest.mark.parametrize("name", ["quickstart", "ipl"])
def test_shipped_questions_accept_their_answer_and_reject_its_corruptions(name):
    questions = [question for question in read_bank(shipped_banks()[name]).questions if question.tier]
    cases = [probe for question in questions[:: len(questions) // 100 or 1] for probe in probes(question)]
    assert {case.question.tier for case in cases} == {"T3", "T4", "T5", "T6"}
    misjudged = [case for case in cases if (judge(case.question, case.reply).outcome == "correct") != case.correct]
    assert misjudged == []
    # With a word added, the answer has to be read by its facts and not found equal.
    verdicts = [judge(question, f"Well. {question.answer}") for question in questions]
    assert {(verdict.outcome, verdict.partial) for verdict in verdicts} == {("correct", False)}


def test_a_name_after_the_period_is_an_answer_and_not_a_quotation():
    question = replace(DEBATE, question="Who was harder to score off in the IPL in 2020: JJ Bumrah or K Rabada?")
    reply = "In the IPL in 2020, JJ Bumrah was harder to score off: the economy rate was 7.85 for him, and {}."
    assert judge(question, reply.format("K Rabada had 9.12")).outcome == "correct"
