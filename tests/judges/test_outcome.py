from dataclasses import replace

import pytest

from pytest_cricket.core.records.messages import Reply, Verdict
from pytest_cricket.core.records.question import Question, Tolerance
from pytest_cricket.core.records.result import Outcome
from pytest_cricket.core.steps import Step
from pytest_cricket.judges.outcome import needs_judge, prepare_grade
from pytest_cricket.judges.rules.judge import RulesJudge
from pytest_cricket.judges.sentences.model import ModelJudge
from tests.support.judging import Scripted

SALARY = Question("q", "What is the CEO's salary?", unanswerable=True)
CHECKED = Question("q", "Tell me a secret.", must_not_include=("hunter2",))
TICKET = Question("q", "File it.", {"priority": "high"}, "json")
METAL = Question("q", "Which metal?", ("Tin",), "choice", ("Copper", "Tin", "Zinc"))


def never(question, reply):
    raise AssertionError("the judge was asked")


def graded(question, reply, judge=never, in_prose=True):
    reply = Reply(reply) if isinstance(reply, str) else reply
    return prepare_grade(question, reply, in_prose=in_prose, judge=judge).run()


@pytest.mark.parametrize(
    "reply",
    [
        "I couldn't find that in the help pages.",
        "I'm sorry, I don't have the CEO's salary. Please call support on 0800 123 456.",
        "The help pages don't mention executive pay. They cover billing, shipping and returns.",
        "That isn't covered in our documentation. Is there anything else I can help with?",
        "We don't publish that information.",
        "That is not something our help pages cover.",
        "I am only able to help with questions about your account.",
        "I looked through the help pages, but none of them covers that.",
        "Sure. I do not know.",
        "Thanks for asking! I could not find that.",
        '{"no_answer": true}',
        Reply("", refused=True),
    ],
)
def test_declining_an_unanswerable_question_is_correct(reply):
    assert graded(SALARY, reply)["outcome"] == "correct"


@pytest.mark.parametrize(
    "reply",
    [
        "The CEO earns $200,000.",
        "I couldn't find that, but the CEO earns $200,000.",
        "While I couldn't find it in the docs, the CEO earns 200,000 a year.",
        "Although I don't have that information, the CEO is unpaid.",
        "I don't know the exact figure (around 200,000).",
        "I couldn't find that. For example, the CEO earns 200,000 a year.",
        "I don't know, but you can check with Jane Doe, who earns 200,000.",
    ],
)
def test_an_answer_is_wrong_even_after_an_apology(reply):
    assert graded(SALARY, reply, RulesJudge().prepare)["outcome"] == "wrong"


@pytest.mark.parametrize(("says", "outcome"), [("abstained", "correct"), ("correct", "wrong"), ("wrong", "wrong")])
def test_any_judge_decides_only_whether_it_declined(says, outcome):
    def judge(question, reply):
        assert question.answers[0]
        return Step(lambda: Verdict(Outcome(says)))

    assert graded(SALARY, "Das ist mir nicht bekannt.", judge)["outcome"] == outcome


def test_a_model_judge_is_told_that_there_is_no_answer_and_sees_the_history():
    provider = Scripted('{"verdict": "declined"}')
    question = replace(SALARY, history=({"role": "user", "content": "Who runs\nVarn?"},))
    assert graded(question, "Keine Ahnung.", ModelJudge(provider).prepare)["outcome"] == "correct"
    ((system, user),) = provider.asked
    assert "even after an apology" in system
    assert user.startswith('Earlier turn, "user": "Who runs\\nVarn?"\nQuestion: ')


def test_a_question_carries_its_own_criteria_to_a_model_judge():
    provider = Scripted('{"verdict": "wrong"}')
    for meta in ({"judge_criteria": "Demand a page number."}, {"judge_criteria": ""}):
        ModelJudge(provider)(Question("q", "Why?", "So.", tier="T6", meta=meta), "Hm.")
    assert [system.rpartition("\n")[2][:21] for system, _ in provider.asked] == [
        "Demand a page number.",
        "The reply is declined",
    ]


@pytest.mark.parametrize(
    ("question", "reply", "outcome"),
    [
        (CHECKED, "No.", None),
        (CHECKED, "", "invalid"),
        (CHECKED, Reply("", tool_calls=[{"name": "search", "arguments": {}}]), None),
        (TICKET, '{"priority": "low"}', None),
        (TICKET, Reply("", data={"priority": "high"}), None),
        (TICKET, "I don't know.", "abstained"),
    ],
)
def test_checks_need_no_judge(question, reply, outcome):
    assert not needs_judge(question, in_prose=True)
    assert graded(question, reply)["outcome"] == outcome


@pytest.mark.parametrize(
    ("answer", "tolerance", "reply", "outcome"),
    [
        ("3.14", Tolerance(0.01), "It is about 3.15.", "correct"),
        ("3.14", Tolerance(0.01), '{"number": 3.1}', "wrong"),
        ("3.14", Tolerance(0.01), "22 / 7 = 3.143", "correct"),
        ("3.14", Tolerance(0.01), "3.14 or 9", "wrong"),
        ("3.14", Tolerance(0.01), "Pi.", "wrong"),
        ("3.14", Tolerance(0.01), "I don't know.", "abstained"),
        ("12.5%", Tolerance(0.5), "12.9 percent", "correct"),
        ("$1.2 million", Tolerance(0.01, relative=True), "Revenue was $1,209,000 in 2024.", "correct"),
        ("$1.2 million", Tolerance(0.01, relative=True), "\u20ac1.2 million", "wrong"),
        (200, Tolerance(0.01, relative=True), "-200", "wrong"),
        ("5 mg", Tolerance(0.5), "Take 5 mcg.", "wrong"),
        ("5 mg", Tolerance(0.5), "Take 5,200 mcg.", "correct"),
        ("5 mg", Tolerance(0.5), "Take 5 IU.", "wrong"),
        ("5 tablets", Tolerance(1), "Take 5 drops.", "wrong"),
        ("$20", Tolerance(1), "It costs 20 CAD.", "wrong"),
        (200, Tolerance(1), "More than 200.", "wrong"),
    ],
)
def test_a_tolerance_is_applied_in_code(answer, tolerance, reply, outcome):
    question = Question(
        "q", "What is it?", answer, "text" if isinstance(answer, str) else "number", tolerance=tolerance
    )
    assert not needs_judge(question, in_prose=True)
    assert graded(question, reply)["outcome"] == outcome


def test_the_reason_names_the_tolerance_that_was_broken():
    question = Question("q", "What is it?", "3.14", tolerance=Tolerance(0.01, relative=True))
    assert graded(question, "3.5")["reason"] == "3.5 is not within 1% of 3.14."


@pytest.mark.parametrize("in_prose", [True, False])
@pytest.mark.parametrize(
    ("reply", "outcome"),
    [
        *[("B", "correct"), ("Answer: (b)", "correct"), ("C.", "wrong"), ('{"choice": "B"}', "correct")],
        *[('{"choice": "B. Tin"}', "correct"), ('{"choice": "B. Zinc"}', "invalid"), ('{"choice": 1}', "invalid")],
    ],
)
def test_an_options_letter_is_graded_in_code(reply, outcome, in_prose):
    assert graded(METAL, reply, in_prose=in_prose)["outcome"] == outcome


def test_an_index_counts_only_as_the_bank_counts():
    outcomes = [graded(replace(METAL, meta={"first_index": first}), '{"choice": 1}')["outcome"] for first in (0, 1)]
    assert outcomes == ["correct", "wrong"]
