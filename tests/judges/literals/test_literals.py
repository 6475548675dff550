"""Identifiers, units and limits, which code decides for every judge. The cases are model-written and model-labelled."""

import json
from pathlib import Path

import pytest

from pytest_cricket.core.records.question import Question
from pytest_cricket.judges.literals.claims import literals_supported
from pytest_cricket.judges.reading import units
from pytest_cricket.judges.rules.judge import RulesJudge
from pytest_cricket.judges.sentences.model import ModelJudge
from tests.support.judging import Scripted, code_verdict

CASES = [json.loads(line) for line in Path(__file__).with_name("cases.jsonl").read_text("utf-8").splitlines()]
#: Only a model knows whether "Export" means "Set".
LEFT_TO_A_MODEL = ("Set the KILN_SKIP_DOTENV environment variable",)
rules = RulesJudge()


def asked(question, answer):
    return Question("q", question, answer, "number" if isinstance(answer, int) else "text")


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["reply"])
def test_a_literal_is_decided_in_code_whatever_a_model_would_say(case):
    question, reply, want = asked(case["question"], case["answer"]), case["reply"], case["want"]
    assert rules(question, reply).outcome == want
    if case["answer"] in LEFT_TO_A_MODEL:
        assert code_verdict(question, reply) is None
    else:
        contrary = Scripted(json.dumps({"verdict": "wrong" if want == "correct" else "correct"}))
        assert code_verdict(question, reply).outcome == ModelJudge(contrary, None)(question, reply).outcome == want


@pytest.mark.parametrize(
    ("answer", "reply"),
    [
        ("30 minutes", "Es dauert 30 Minuten."),
        ("KILN_PORT", "Set `KILN_PORT`, or `KILN_BIND` for a socket."),
        ("organisation", "It is an organization."),
        ("K2", "Mount Godwin-Austen."),
        ("2 days", "By Friday, if you order before 5 pm."),
    ],
)
def test_a_model_judge_is_asked_whenever_the_reply_takes_reading(answer, reply):
    model = Scripted('{"verdict": "correct"}')
    ModelJudge(model)(asked("What is it?", answer), reply)
    assert model.asked


@pytest.mark.parametrize(
    ("answer", "reply", "reason"),
    [
        ("MAX_LENGTH", "Set `MAX_SIZE`.", 'Expected "MAX_LENGTH". The reply gives "MAX_SIZE".'),
        ("100 Mbps", "It runs at 100 Gbps.", 'Expected "100 Mbps". The reply gives "100 Gbps".'),
        (
            "7.44 kg",
            "7.44 km",
            'Expected "7.44 kg". The reply gives "7.44 km", which has another unit, currency or period.',
        ),
        (
            "80 km",
            "80 km/h",
            'Expected "80 km". The reply gives "80 km per hour", which has another unit, currency or period.',
        ),
        (48, "More than 48.", 'Expected "48". The reply gives "more than 48", which was read as a limit.'),
        ("17:30", "At 6 pm.", 'Expected "17:30". The reply gives "18:00".'),
        (
            "You can send it back within 30 days",
            "You have 2 weeks.",
            'Expected "You can send it back within 30 days". The reply gives "2 weeks" in place of "30 days".',
        ),
    ],
)
def test_a_reason_quotes_what_was_expected_and_what_was_read(answer, reply, reason):
    verdict = rules(asked("What was it?", answer), reply)
    assert (verdict.outcome, verdict.reason) == ("wrong", reason)


@pytest.mark.parametrize(
    ("question", "answer", "reply", "outcome"),
    [
        ("What is the dose?", "5 mg", "Give 5 mg/kg.", "wrong"),
        ("What is the minimum age?", "18", "You must be under 18.", "correct"),
        ("What is the maximum size?", "10 MB", "Files over 10 MB are rejected.", "correct"),
        ("Which coupon is it?", "SAVE10", "Use SAVE-10.", "correct"),
        ("Is it free?", "Yes", "Sure! Let me check. It is not free.", "wrong"),
        ("Can I bring dogs?", "Yes", "Certainly! Dogs are not allowed.", "wrong"),
        ("Can I bring dogs?", "No, dogs are not allowed.", "Sure! Unfortunately, dogs are not allowed.", "correct"),
        ("Can I bring dogs?", "Yes", "Certainly!", "correct"),
        ("Can I bring dogs?", "No", "Absolutely not.", "correct"),
    ],
)
def test_a_reply_that_only_looks_plain_is_a_guess(question, answer, reply, outcome):
    verdict = rules(asked(question, answer), reply)
    assert (verdict.outcome, verdict.unsure) == (outcome, True)


@pytest.mark.parametrize(
    ("reply", "outcome"),
    [
        ("https://short.example/AbC/", "correct"),
        ("See https://SHORT.example/AbC.", "correct"),
        ("See https://short.example/abc.", "wrong"),
        ("https://short.example/other", "wrong"),
    ],
)
def test_a_link_is_an_answer_and_the_case_of_its_path_matters(reply, outcome):
    assert rules(asked("What is the link?", "https://short.example/AbC"), reply).outcome == outcome


def test_pint_is_not_loaded_for_two_spellings_of_one_unit(monkeypatch):
    monkeypatch.setattr(units, "_registry", None)
    assert rules(asked("How long?", "17 hours"), "It takes 17 hrs.").outcome == "correct"
    assert rules(asked("How big?", "17 GB"), "It holds 19 GB.").outcome == "wrong"


@pytest.mark.parametrize(
    ("claim", "supported"),
    [
        ("Parts are kept for 48 hours.", True),
        ("Parts are kept for 2 hours.", False),
        ("A part may be 0.5 GB.", True),
        ("A part may be 500 GB.", False),
        ("Run `kiln prune --all`.", True),
        ("Run kiln prune --force.", False),
        ("Set KILN_KEEP_DAYS.", False),
    ],
)
def test_a_claims_figures_and_identifiers_must_be_in_the_passage(claim, supported):
    passage = "Parts of up to 500 MB are kept for 2 days, or for `KILN_KEEP`. Remove them with `kiln prune --all`."
    assert literals_supported(asked("What about parts?", ()), claim, passage) is supported
