"""What banks/ipl-hard.jsonl promises."""

import gc
import re
from collections import Counter, defaultdict
from pathlib import Path

import pytest

from pytest_cricket.banks.corpus import split_pages
from pytest_cricket.banks.reading import read_bank
from pytest_cricket.core.measuring.metrics import guess_rate
from pytest_cricket.core.records.result import Outcome
from pytest_cricket.judges.rules.judge import RulesJudge
from pytest_cricket.tools.cricsheet.hard import HARD_TYPES
from tests.tools.cricsheet.oracle import KNOWN_AS, Oracle


@pytest.fixture(scope="module")
def questions():
    bank = read_bank(Path(__file__).parents[3] / "banks" / "ipl-hard.jsonl")
    assert not bank.warnings
    return bank.questions


@pytest.mark.slow
def test_a_second_computation_agrees_with_every_answer(questions, reference_data):
    gc.disable()  # It would go over half a million events again and again.
    try:
        oracle = Oracle(reference_data / "cricsheet" / "ipl_json.zip")
    finally:
        gc.enable()
    for question in questions:
        facts = sorted(((fact.label, fact.about, fact.value) for fact in question.facts), key=str)
        assert oracle.facts(question.question) == (facts, question.meta["sample_size"]), question.id


def test_guessing_scores_under_a_tenth(questions):
    assert guess_rate(questions) < 0.1


def test_tiers_are_balanced_and_every_family_is_there(questions):
    assert Counter(question.tier for question in questions) == dict.fromkeys(HARD_TYPES, 250)
    assert {question.type for question in questions} == {name for each in HARD_TYPES.values() for name in each}
    asked = " ".join(question.question for question in questions)
    assert "Bumrah's economy rate in the death overs (overs 16 to 20) evolve from 2022 to 2025" in asked
    assert "Anrich Nortje or Jasprit Bumrah: who has been harder to score off in the death overs" in asked


def test_a_core_figure_cannot_be_copied_from_the_context(questions):
    def is_worked_out(question):
        printed = set(map(float, re.findall(r"\d+(?:\.\d+)?", question.context)))
        return any(fact.core and isinstance(fact.value, float) and fact.value not in printed for fact in question.facts)

    assert sum(map(is_worked_out, questions)) >= 980


def test_every_source_is_in_the_context_and_has_one_text(questions):
    texts = {}
    for question in questions:
        pages = split_pages(question.context) or {question.source: question.context}
        assert tuple(pages) == question.sources
        assert all(texts.setdefault(source, page.strip()) == page.strip() for source, page in pages.items())
        assert len(question.context) < 1500
    assert all(len(question.sources) > 1 for question in questions if question.tier == "T3")


def test_no_rate_rests_on_little_and_a_win_rate_needs_its_matches(questions):
    for question in questions:
        labels = {fact.label: fact for fact in question.facts}
        assert question.meta["sample_size"] >= (10 if "win rate" in labels else 60)
        assert "wins" not in labels or (labels["wins"].core and labels["matches"].core)


def test_neither_wording_nor_position_gives_a_verdict_away(questions):
    verdicts, first_named = defaultdict(list), []
    for question in (question for question in questions if question.tier == "T6"):
        verdict = question.facts[0].value
        if verdict in ("yes", "no"):
            verdicts[bool(re.search("faster|harder|more often", question.question))].append(verdict == "yes")
        else:
            first_named.append(question.question.startswith(verdict))
    assert all(0.35 < sum(each) / len(each) < 0.65 for each in (*verdicts.values(), first_named))


def test_grounds_and_players_have_the_names_that_followers_use(questions):
    asked = " ".join(question.question for question in questions)
    assert " at Mohali" in asked
    assert not re.search("Association|International|Chandigarh", asked)
    for listed, full in KNOWN_AS["players"].items():
        initials, surname = listed.split(" ", 1)
        known_otherwise = listed in ("CV Varun", "PWH de Silva", "P Simran Singh")
        assert known_otherwise or full == surname or (full[0] in initials and full.endswith(f" {surname}")), listed


def test_the_rules_accept_each_answer_and_no_other_of_its_type(questions):
    judge, by_type = RulesJudge(), defaultdict(list)
    for question in questions:
        by_type[question.type].append(question)
    for alike in by_type.values():
        for question, other in zip(alike[::5], alike[1::5], strict=False):
            assert judge(question, question.answer).outcome is Outcome.CORRECT, question.id
            same = [fact.value for fact in other.facts] == [fact.value for fact in question.facts]
            assert same or judge(question, other.answer).outcome is Outcome.WRONG, question.id


def test_the_rules_reject_the_opposite_verdict_with_the_right_figures(questions):
    judge, opposite = RulesJudge(), {"Yes, it does": "No, it does not", "No, it does not": "Yes, it does"}
    for question in [question for question in questions if question.type.startswith("claim")][::10]:
        verdict, _, figures = question.answer.partition(".")
        assert judge(question, f"{opposite[verdict]}.{figures}").outcome is Outcome.WRONG, question.id
