"""The banks in banks/: what they hold, and that the commands in their README remake them."""

import json
import re
import shlex
from collections import Counter
from functools import cache
from pathlib import Path

import pytest

from pytest_cricket.banks.reading import read_bank
from pytest_cricket.cli import generate, main
from pytest_cricket.tools.cricsheet.lookup import LOOKUP_TYPES
from pytest_cricket.tools.cricsheet.omissions import Omissions
from pytest_cricket.tools.cricsheet.rates import BATTING, DEATH, ECONOMY, Count, added
from pytest_cricket.tools.cricsheet.reading import read_matches
from pytest_cricket.tools.cricsheet.records import records_by_competition, total
from pytest_cricket.tools.cricsheet.sides import CHOSE_TO_FIELD, wins
from pytest_cricket.tools.cricsheet.single import TYPES

BANKS = Path(__file__).parents[3] / "banks"


@cache
def bank(name):
    return read_bank(BANKS / f"{name}.jsonl").questions


@pytest.mark.parametrize(("name", "size"), [("t20i", 1000), ("quickstart", 60)])
def test_single_match_questions_are_balanced_and_one_a_match(name, size):
    questions = [question for question in bank(name) if not question.tier]
    counts = Counter(question.type for question in questions)
    assert len(questions) == len({question.source for question in questions}) == size
    assert set(counts) == set(TYPES)
    assert max(counts.values()) - min(counts.values()) <= 1


def test_tiers_are_balanced_and_every_family_is_there():
    assert Counter(question.tier for question in bank("ipl")) == dict.fromkeys(LOOKUP_TYPES, 250)
    assert Counter(question.tier for question in bank("quickstart") if question.tier) == dict.fromkeys(LOOKUP_TYPES, 3)
    assert {question.type for question in bank("ipl")} == {name for each in LOOKUP_TYPES.values() for name in each}
    assert all(question.type.isidentifier() and "2026" not in question.question for question in bank("ipl"))


def test_a_source_has_one_page_and_a_question_one_answer():
    pages, answers = {}, {}
    for question in (*bank("t20i"), *bank("ipl"), *bank("quickstart")):
        assert pages.setdefault(question.source, question.context) == question.context
        assert answers.setdefault(question.question, question.answer) == question.answer


def test_every_fact_is_in_the_answer_and_every_figure_on_the_page():
    def figures(text):
        return set(map(float, re.findall(r"\d+(?:\.\d+)?", text)))

    for question in bank("ipl"):
        assert any(fact.core for fact in question.facts)
        stated = figures(question.answer) & figures(question.context)
        for fact in question.facts:
            found = (
                fact.value.lower() in question.answer.lower() if isinstance(fact.value, str) else fact.value in stated
            )
            assert found, (question.id, fact)


def test_position_gives_no_answer_away():
    pairs = [question for question in bank("t20i") if len(question.options) == 2]
    assert 0.4 < sum(question.options[0] in question.answer for question in pairs) / len(pairs) < 0.6
    teams = [question for question in pairs if question.type != "toss_decision"]
    assert 0.4 < sum(f"between {question.answer[0]} and" in question.question for question in teams) / len(teams) < 0.6
    debates = [question for question in bank("ipl") if question.tier == "T6"]
    assert 0.4 < sum(f"{question.facts[0].value} or " in question.question for question in debates) / len(debates) < 0.6


@pytest.fixture(scope="module")
def real_matches(reference_data):
    """Each large zip is read once."""

    @cache
    def read(name):
        return read_matches([reference_data / "cricsheet" / name], Omissions(), keep_balls=name.startswith("ipl"))

    return read


@pytest.mark.slow
def test_the_readme_commands_remake_the_banks(real_matches, tmp_path, monkeypatch):
    monkeypatch.setattr(generate, "read_matches", lambda paths, *_, **__: real_matches(paths[0].name))
    # Every command that needs records reads the same matches.
    competitions = records_by_competition(
        [each for each in real_matches("ipl_json.zip") if each.dates[0].year <= 2025], Omissions()
    )
    monkeypatch.setattr(
        generate, "records_by_competition", lambda matches, _: competitions if len(matches) == 1169 else []
    )
    monkeypatch.chdir(tmp_path)
    for command in re.findall(r"^pytest-cricket (.*)", (BANKS / "README.md").read_text().replace("\\\n", ""), re.M):
        assert main(shlex.split(command)) == 0
    Path("banks/quickstart.jsonl").write_bytes(
        Path("out/single.jsonl").read_bytes() + Path("out/text.jsonl").read_bytes()
    )
    for name in ("t20i", "ipl", "ipl-hard", "quickstart"):
        same = Path(f"banks/{name}.jsonl").read_bytes() == (BANKS / f"{name}.jsonl").read_bytes()
        assert same, f"banks/{name}.jsonl is stale"


@pytest.mark.parametrize(("window", "last_year"), [("to_2025", 2025), ("to_2026_05_27", 2026)])
def test_the_expected_ipl_aggregates_agree(real_matches, reference_data, window, last_year):
    everything = json.loads((reference_data / "cricsheet" / "expected_ipl.json").read_text())
    expected = everything[window]
    matches = [match for match in real_matches("ipl_json.zip") if match.dates[0].year <= last_year]
    [records] = records_by_competition(matches, Omissions())
    key = {name: person for match in matches for name, person in match.registry.items()}

    duel = expected["gill_v_chahal"]
    entries = records.entries(BATTING, key["Shubman Gill"], "bowler", key["YS Chahal"])
    assert total(entries) == Count(duel["runs"], duel["balls_faced"], duel["dismissals"])

    tosses = expected["rcb_toss_won_fielded_chinnaswamy"]
    sides = [side for side in records.sides_at["M Chinnaswamy Stadium"] if CHOSE_TO_FIELD.holds(side)]
    sides = [side for side in sides if side.team == "Royal Challengers Bengaluru"]
    assert len(sides) == tosses["matches"]
    assert wins(sides) == Count(tosses["results"]["won"], tosses["results"]["won"] + tosses["results"]["lost"])

    for name, overall in expected["death"].items():
        seasons = {
            int(year): each for year, each in everything["death_by_season"][name].items() if int(year) <= last_year
        }
        assert records.years_played(ECONOMY, key[name], DEATH) == list(seasons)
        for year, wanted in {None: overall, **seasons}.items():
            count = records.count(ECONOMY, key[name], year, DEATH)
            assert count == death_count(wanted["16-20"])
            if count.whole >= ECONOMY.minimum:
                assert ECONOMY.of(count) == pytest.approx(wanted["16-20"]["economy"], abs=0.00501)
        assert last_four_overs(matches, name) == death_count(overall["17-20"])

    assert records.years == list(range(2008, last_year + 1))
    assert len(records.sides_of) == 15
    assert records.people.is_shared(key["Harmeet Singh"])
    assert key["NA Saini"] == key["Navdeep Saini"]


def death_count(figures):
    return Count(figures["runs"], figures["legal_balls"], figures["wickets"])


def last_four_overs(matches, bowler):
    balls = (ball for match in matches for innings in match.innings for ball in innings.balls)
    return added(Count(b.conceded, b.legal, b.credited) for b in balls if b.bowler == bowler and b.over >= 17)
