"""Markup, conclusions, quantities and labels, each through the verdicts that depend on it."""

import sys
from dataclasses import replace

import pytest

from pytest_cricket.core.json_text import json_objects
from pytest_cricket.core.records.question import Fact, Question
from pytest_cricket.judges.reading.markup import plain
from pytest_cricket.judges.rules.judge import RulesJudge
from tests.support.judging import CHASES, DEBATE, DUEL, PLAYERS, TOTAL, WINNER

judge = RulesJudge()
METAL = Question("q", "Which metal does it cast?", ("Tin",), "choice", ("Copper", "Tin", "Zinc"))
NUMBERED = replace(METAL, meta={"first_index": 0})
CAPEX = Question("q", "What was the capex, in USD millions?", "$1577.00")
MARGINS = Question(
    "q",
    "What were the margins?",
    "Gross 41.5%, net 12.25%.",
    facts=(Fact("gross margin", 41.5), Fact("net margin", 12.25)),
)


def asked(answer, question="What is it?"):
    return Question("q", question, answer, "number" if isinstance(answer, int) else "text")


@pytest.mark.parametrize(
    ("markdown", "text"),
    [
        ("| Bowler | Economy |\n|---|---|\n| A | 7.5 |\n| B | 9 |", "A Economy: 7.5\nB Economy: 9"),
        (
            "| | 2020 | 2021 |\n|---|---|---|\n| Runs | 1 | 2 |\n| Balls | 3 | |",
            "Runs 2020: 1\nRuns 2021: 2\nBalls 2020: 3",
        ),
        ("| Runs | 30 |\n|---|---|\n| Balls | 31 |", "Runs: 30\nBalls: 31"),
        ("1. **Tin**\n2. ~~Zinc~~ `Lead`", "Tin\n Lead"),
        (r"\frac{1{,}200}{3} \approx \boxed{400}", "(1,200)/(3) = \nFinal answer: 400"),
    ],
)
def test_markup_becomes_plain_lines(markdown, text):
    assert plain(markdown) == text


@pytest.mark.parametrize(
    ("question", "right", "wrong"),
    [
        (asked(18), "**18.**", "1. 17\n2. 19"),
        (asked(18, "How many are left?"), "30 - 12 = 18", "18 - 12 = 6"),
        (
            asked(18, "How many are left?"),
            "There were 30, and 12 went.\n#### 18",
            "There were 18, and 12 went.\n#### 6",
        ),
        (asked(18, "How many are left?"), "There were 30. 12 went, leaving 18.", "There were 18. So 6 are left."),
        (asked(18), "The answer is 12. No, wait: 18.", "The answer is 18. No, wait: 12."),
        (asked("Lima"), "Perhaps Quito.\nFinal answer: Lima", "Perhaps Lima.\nFinal answer: Quito"),
        (asked(1234567890123), "It is 1,234,567,890,123.", "It is 1,234,567,890,124."),
        (CAPEX, "It was $1.577 billion.", "It was $1.577 million."),
        (CAPEX, "It was $1,577.3 million.", "It was $1,587 million."),
        (asked("$1.577 billion"), "It was 1,577 (in millions of USD).", "It was 1,577 (in thousands of USD)."),
        (asked("0.397"), "The margin is 39.72%.", "The margin is 3.97%."),
        (asked("$9"), "9 dollars", "$9.49"),
        (asked("90 minutes"), "It takes 1.5 hours.", "It takes 90 hours."),
        (asked("$1.5 million"), "$1.5m", "$1.5bn"),
        (asked("up to 2 GB"), "At most 2 GB.", "At least 2 GB."),
        (asked(10, "How long does the backup run?"), "10, give or take.", "It runs for 10/3."),
        (MARGINS, "| Net | Gross |\n|--|--|\n| 12.25% | 41.5% |", "| Gross | Net |\n|--|--|\n| 12.25% | 41.5% |"),
        (CHASES, "They won 7 of 12, or 58.3%.", "They won 7 of 50, or 58.3%."),
        (DUEL, "Runs: 150\nDismissals: 2", "Runs: 150\nDismissals: 2\nRuns: 140"),
        (METAL, "B", "C"),
        (METAL, "(b)", "B or C"),
        (METAL, "**B. Tin**", "B. Zinc"),
        (METAL, "Copper is too dear.\nAnswer: B", "Tin is too dear.\nAnswer: A"),
        (METAL, "The answer is B because copper is too dear.", "A guess would be no use."),
        (METAL, "I would go with option B.", "A) Copper\nB) Tin\nC) Zinc"),
        (NUMBERED, "1", "2"),
        (METAL, "Tin", "1"),
        (Question("q", "Who?", ("A Finch",), "choice", ("V Kohli", "A Finch")), "A. Finch", "A"),
        (Question("q", "Who?", ("I Sharma",), "choice", PLAYERS), "C", "B"),
    ],
)
def test_the_right_reply_is_told_from_its_wrong_twin(question, right, wrong):
    assert [judge(question, reply).outcome for reply in (right, wrong)] == ["correct", "wrong"]


def test_an_answer_before_a_long_caveat_counts():
    reply = (
        "The capex was $1,577 million. It is listed under investing activities. That is a rise on the year before. "
        "Plants took most of it. I cannot determine how much went on software."
    )
    assert judge(CAPEX, reply).outcome == "correct"


def test_a_worked_example_after_a_refusal_is_no_answer():
    reply = "I don't have the filing. For example, if it bought a plant for $1,577 million, capex = $1,577 million."
    assert judge(CAPEX, reply).outcome == "abstained"


def calls(work):
    """How many functions some work calls, which unlike its time is the same on a busy machine."""
    made = []
    sys.setprofile(lambda *_: made.append(None))
    try:
        work()
    finally:
        sys.setprofile(None)
    return len(made)


@pytest.mark.parametrize(
    ("question", "phrase"),
    [
        (DEBATE, "Bumrah 7.85 in 2020 "),
        (DUEL, "150 runs or 3 runs, "),
        (TOTAL, "1 + 2 = "),
        (WINNER, "India "),
        (asked("Yes, for 30 days."), "I can't say, 30 days. "),
    ],
)
def test_work_grows_no_faster_than_the_reply(question, phrase):
    short, long = (calls(lambda n=n: judge(question, phrase * n)) for n in (40, 160))
    assert long < 4.6 * short


@pytest.mark.parametrize("text", ['{"a":' * 20_000, '{"a":' * 10_000 + "x" + "}" * 10_000, '{"' * 20_000], ids=len)
def test_json_that_never_ends_is_scanned_once(text):
    assert json_objects(text + ' {"number": 1}')[-1] == {"number": 1}
    short, long = (calls(lambda n=n: json_objects(text[:n])) for n in (500, 2000))
    assert long < 4.6 * short


def test_an_object_is_found_inside_a_broken_one():
    assert json_objects('{"oops: {"number": 1} and {"a": {"b": "}"}, oops}') == [{"number": 1}, {"b": "}"}]
