"""Real scorecards against values that were worked out without this code."""

import json
import zipfile
from dataclasses import replace
from functools import cache

import pytest

from pytest_cricket.tools.cricsheet.match import leaders
from pytest_cricket.tools.cricsheet.omissions import Omissions
from pytest_cricket.tools.cricsheet.reading import read_matches
from tests.support.scorecards import ask, read, rows


@pytest.fixture(scope="module")
def member(reference_data):
    archive = cache(lambda name: zipfile.ZipFile(reference_data / "cricsheet" / name))
    opened = set()

    def load(location):
        name, path = location.split(":")
        opened.add(archive(name))
        return read(archive(name).read(path), path.rpartition("/")[2])

    yield load
    for each in opened:
        each.close()


@pytest.fixture(scope="module")
def expected(reference_data):
    return json.loads((reference_data / "cricsheet" / "expected_matches.json").read_text())


def summary(match):
    def totals(played):
        return [(each.team, each.runs, each.wickets, each.legal_balls) for each in played]

    def best(figures):
        value, players = leaders(figures)
        return {"value": value, "players": [player.name for player in players]}

    return {
        "teams": list(match.teams),
        "dates": [str(day) for day in match.dates],
        "venue": match.venue,
        "toss": {"decision": match.toss.decision, "winner": match.toss.winner},
        "innings": totals(match.innings),
        "super_overs": totals(match.super_overs),
        "total_match_runs": match.total_runs,
        "top_scorer": best(match.runs_by_player()),
        "top_wicket_taker": best(match.wickets_by_player()),
        "winner": match.outcome.winner,
        "tiebreak_winner": match.outcome.tiebreak_winner,
        "result": match.outcome.result,
        "method": match.outcome.method,
        "margin": match.outcome.margin or None,
    }


def numbers(match):
    """Everything but the spelling of players' names, which changes between editions."""
    played = [
        (each.team, each.runs, list(each.batting.values()), [ball[:1] + ball[3:] for ball in each.balls])
        for each in (*match.innings, *match.super_overs)
    ]
    return played, len(match.super_overs), match.outcome, match.toss, match.dates


def test_all_the_awkward_matches_agree(member, expected):
    assert len(expected) == 38
    for wanted in expected.values():
        wanted = dict(wanted)
        why, location = wanted.pop("why"), wanted.pop("file")
        for key in ("innings", "super_overs"):
            wanted[key] = [(each["team"], each["runs"], each["wickets"], each["legal_balls"]) for each in wanted[key]]
        assert summary(member(location)) == wanted, why


def test_of_the_awkward_matches_only_two_contradict_themselves(member, expected):
    reasons = {key: ask(member(wanted["file"]))[1] for key, wanted in expected.items()}
    contradicted = {key: {name for name, why in each.items() if "contradicts" in why} for key, each in reasons.items()}
    assert {key: names for key, names in contradicted.items() if names} == {
        "1495657": {"victory_margin_runs", "team_total", "total_match_runs"},
        "1491604": {"victory_margin_wkts"},
    }


def test_json_and_yaml_of_one_match_give_the_same_numbers(member, expected):
    awkward = [key for key, wanted in expected.items() if wanted["file"].startswith("t20s_male_json")]
    pairs = [
        *(
            (f"t20s_male_json.zip:{key}.json", f"t20s_male_yaml.zip:{key}.yaml")
            for key in (*awkward, "1075508", "1431121", "1322004")
        ),
        *(
            (f"varied.zip:womens_t20/{key}.json", f"varied.zip:womens_t20/{key}.yaml")
            for key in ("1043989", "1138202", "1147733", "1150537", "1318383", "1483765")
        ),
        *(
            (f"t20s_male_json.zip:{key}.json", f"varied.zip:yaml_{version}/{key}.yaml")
            for version in ("0.6", "0.7", "0.9", "0.91")
            for key in ("211028", "287862", "366707")
        ),
        ("ipl_json.zip:1216517.json", "varied.zip:yaml_0.9/1216517.yaml"),
    ]
    for as_json, as_yaml in pairs:
        assert numbers(member(as_yaml)) == numbers(member(as_json)), as_yaml


def test_the_published_gold_values_are_reproduced(member, reference_data):
    published = rows(reference_data / "paper" / "t20_qa_sample.jsonl")
    assert len(published) == 100
    for row in published:
        match = member(f"t20s_male_yaml.zip:{row['source'].rpartition('/')[2]}")
        questions = [question for question in ask(match)[0].values() if question.type == row["type"]]
        # Its team totals name "1st innings" or "2nd innings" where ours name the team.
        question = questions[1] if "2nd innings" in row["prompt"] else questions[0]
        gold = row["gold"] if row["mode"] == "number" else tuple(sorted(row.get("gold_set") or [row["gold"]]))
        assert question.answer == gold, row["id"]


def test_a_real_double_header_gets_two_different_questions(member):
    first, second = (member(f"t20s_male_json.zip:{key}.json") for key in (1432194, 1432195))
    assert (first.dates, first.venue, set(first.teams)) == (second.dates, second.venue, set(second.teams))
    assert ask(replace(second, id=first.id))[0]["match_winner"].question != ask(first)[0]["match_winner"].question


def test_every_format_is_read_or_accounted_for(reference_data):
    omitted = Omissions()
    matches = read_matches([reference_data / "cricsheet" / "varied.zip"], omitted)
    assert (len(matches), sorted(map(len, omitted.by_reason.values()))) == (34, [3, 17])
    assert {match.format for match in matches} == {"T20", "ODI", "Test", "MDM"}
    assert all("toss_winner" in ask(match)[0] for match in matches)
