import pytest

from pytest_cricket.tools.cricsheet.cross_match import cross_match_questions
from pytest_cricket.tools.cricsheet.lookup import LOOKUP_TYPES
from pytest_cricket.tools.cricsheet.names import ground_key
from pytest_cricket.tools.cricsheet.omissions import Omissions
from pytest_cricket.tools.cricsheet.rates import rounded
from pytest_cricket.tools.cricsheet.records import records_by_competition
from tests.support.scorecards import ball, card, innings, read

ALL = [name for types in LOOKUP_TYPES.values() for name in types]


def generate(cards, first_id=0):
    """The questions by id, less the competition's prefix, and why each other was left out."""
    omitted = Omissions()
    competitions = records_by_competition([read(each, f"{n}.json") for n, each in enumerate(cards, first_id)], omitted)
    questions = [question for records in competitions for question in cross_match_questions(records, ALL, omitted)]
    reasons = {what: why for why, whats in omitted.by_reason.items() for what in whats}
    return tuple(
        {key.removeprefix("womens-river-cup-"): value for key, value in found.items()}
        for found in ({question.id: question for question in questions}, reasons)
    )


def values(question):
    return [fact.value for fact in question.facts]


def spell(bowler, runs, balls=6, batter="Ash"):
    return [ball(batter, bowler, runs)] * balls


def season(year, overs, **info):
    """A match in which only Avon bat."""
    info = {"event": {"name": "River Cup", "stage": "Final"}, "outcome": {"result": "no result"}, **info}
    return card([innings("Avon", overs)], dates=[f"{year}-05-01"], **info)


def chase(day, total, *, won, collapse=0, **outcome):
    """Brent win the toss, field, and chase `total`."""
    second = [*[ball("Xu", "Cole", out=["run out"])] * collapse, ball("Xu", "Cole", total + (1 if won else -1))]
    played = [innings("Avon", {1: [ball("Ash", "Zed", total)]}), innings("Brent", {6: second})]
    return card(played, dates=[f"2021-04-{day:02}"], outcome={"winner": "Brent" if won else "Avon", **outcome})


def test_a_duel_follows_the_rules_of_scoring():
    odd = [
        ball("Ash", "Zed", wides=1, out=["stumped"]),
        ball("Ash", "Zed", 4, noballs=1),
        ball("Ash", "Zed", legbyes=2, out=["run out"]),
    ]
    match = season(2020, {1: spell("Zed", 1, 28) + odd, 2: spell("Young", 1, 29)})
    match["innings"].append(innings("Avon", {1: spell("Zed", 6)}, super_over=True))
    questions, withheld = generate([match])
    duel = questions["batter_v_bowler-ash-zed"]
    assert duel.answer == "Ash scored 32 runs from 30 balls off Zed, with 1 dismissal."
    assert (duel.tier, duel.meta, values(duel)) == ("T3", {"sample_size": 30}, [32, 30, 1])
    assert "| All | 32 | 30 | 1 | 106.7 |" in duel.context
    assert withheld["batter_v_bowler-ash-young"] == "too few balls (under 30)"


def test_death_economy_is_overs_16_to_20_and_charges_wides_but_not_byes():
    extras = [ball("Ash", "Zed", wides=3), ball("Ash", "Zed", byes=4)]
    questions, withheld = generate(
        [
            season(2019, {15: spell("Zed", 6), 16: spell("Zed", 1, 17) + extras}),
            season(2020, {20: spell("Zed", 2, 15)}),
            season(2021, {20: spell("Zed", 2, 18)}),
            season(2022, {20: spell("Zed", 1, 14)}),
        ]
    )
    change = questions["death_economy_change-zed-2019-2020"]
    assert change.answer == "The economy rate rose from 6.67 in 2019 to 12.00 in 2020."
    assert [(fact.about, fact.value) for fact in change.facts] == [("2019", 6.67), ("2020", 12.0)]
    assert "overs 16 to 20" in change.question
    assert "too close to call" in withheld["death_economy_change-zed-2020-2021"]
    assert withheld["death_economy_change-zed-2021-2022"] == "too few balls (under 15)"


def test_a_debate_gives_winner_metric_window_and_evidence():
    overs = {17: spell("Zed", 2, 18), 18: spell("Young", 1, 18)}
    debate = generate([season(2019, overs), season(2020, overs)])[0]["better_death_bowler-young-zed-all"]
    assert values(debate) == ["Young", "economy rate", "2019 to 2020", 6.0, 12.0]
    assert debate.facts[0].rivals == ("Zed",)
    assert [fact.about for fact in debate.facts[3:]] == ["Young", "Zed"]
    assert all(fact.core for fact in debate.facts)


def test_conditions_isolate_their_matches():
    tie = chase(7, 190, won=True)
    tie["info"]["outcome"] = {"result": "tie", "eliminator": "Brent"}
    matches = [
        chase(1, 180, won=True, collapse=3),
        chase(2, 200, won=False, collapse=4),
        chase(3, 185, won=False, collapse=3),
        chase(4, 179, won=True, collapse=2),
        chase(5, 210, won=True, method="D/L"),
        tie,
    ]
    questions, withheld = generate(matches)
    assert values(questions["win_rate_chasing-brent-180-2021"]) == [33.3, 1, 3]
    assert values(questions["win_rate_after_collapse-brent-3-2021"]) == [33.3, 1, 3]
    assert values(questions["win_rate_fielding-brent-mill-field"]) == [60.0, 3, 5]
    assert values(questions["team_at_venue-avon-mill-field"]) == [2, 5]
    assert values(questions["toss_at_venue-mill-field-2021"]) == [6, 6]
    assert withheld["win_rate_chasing-brent-200-2021"] == "too few matches (under 3)"


@pytest.mark.parametrize(("wins", "verdict"), [(3, "toss losers"), (7, "toss winners"), (6, None)])
def test_a_ground_gets_a_verdict_only_on_a_clear_lead(wins, verdict):
    questions, withheld = generate([chase(day + 1, 150, won=day < wins) for day in range(10)])
    if verdict:
        assert values(questions["toss_advantage-mill-field"]) == [verdict, "win rate", "2021", 70.0]
    else:
        assert "too close to call" in withheld["toss_advantage-mill-field"]


def test_one_person_under_two_names_is_merged():
    def named(year, name, runs):
        people = {"Ash": "ash", name: "p1"}
        players = {"Avon": ["Ash"], "Brent": [name]}
        return season(year, {20: spell(name, runs, 18)}, players=players, registry={"people": people})

    change = generate([named(2019, "NA Saini", 1), named(2020, "Navdeep Saini", 2)])[0][
        "death_economy_change-p1-2019-2020"
    ]
    assert "Navdeep Saini" in change.question
    assert "Also listed as NA Saini." in change.context


def test_two_people_under_one_name_are_neither_merged_nor_asked_about():
    matches = [season(year, {1: spell("Zed", 1, 30)}) for year in (2019, 2020)]
    matches[1]["info"]["registry"]["people"]["Zed"] = "other"
    withheld = generate(matches)[1]
    assert withheld["batter_v_bowler-ash-zed"] == withheld["batter_v_bowler-ash-other"]
    assert "several players" in withheld["batter_v_bowler-ash-zed"]


def test_one_id_on_both_sides_is_not_asked_about():
    match = season(2019, {1: spell("Zed", 1, 30)}, players={"Avon": ["Ash", "Zed"], "Brent": ["Zed"]})
    assert generate([match])[1]["batter_v_bowler-ash-zed"] == "one registry id stands for two players"


def test_renamed_teams_and_grounds_are_merged_and_both_names_given():
    def renamed(day, year, team, venue):
        text = str(chase(day, 150, won=True)).replace("Brent", team).replace("Mill Field", venue)
        return text.replace("2021", year).replace("'", '"').encode()

    question = generate(
        [
            renamed(1, "2018", "Delhi Daredevils", "Feroz Shah Kotla"),
            renamed(2, "2019", "Delhi Capitals", "Arun Jaitley Stadium"),
            renamed(3, "2019", "Delhi Capitals", "Arun Jaitley Stadium, Delhi"),
        ]
    )[0]["team_at_venue-delhi-capitals-arun-jaitley-stadium"]
    assert values(question) == [3, 3]
    assert "Delhi Capitals (formerly Delhi Daredevils) win at Arun Jaitley Stadium (formerly Feroz" in question.question


def test_grounds_that_only_share_a_name_stay_apart():
    assert ground_key("County Ground", "Bristol") == ground_key("County Ground, Bristol", None)
    assert ground_key("County Ground", "Bristol") != ground_key("County Ground", "Taunton")


def test_a_voided_match_counts_for_nothing_and_the_question_says_so():
    questions, withheld = generate([season(2025, {1: spell("Zed", runs, 30)}) for runs in (6, 1)], first_id=1473495)
    assert values(questions["batter_v_bowler-ash-zed"]) == [30, 30, 0]
    assert "The voided match of 1 May 2025 is not counted." in questions["batter_v_bowler-ash-zed"].question
    assert "voided" in withheld["1473495"]


@pytest.mark.parametrize(
    ("info", "caveat"),
    [
        ({"event": {"name": "River Cup", "match_number": 9}}, "Matches after 1 May 2026 are not counted."),
        ({"team_type": "international", "gender": "male"}, "Afghanistan's matches are not counted."),
    ],
)
def test_an_incomplete_record_is_stated(info, caveat):
    questions = generate([season(2026, {1: spell("Zed", 1, 30)}, **info)])[0]
    assert questions
    assert all(caveat in each.question and caveat in each.context for each in questions.values())


def test_competitions_are_never_pooled():
    overs = {1: spell("Zed", 1, 20)}
    questions, withheld = generate([season(2020, overs), season(2021, overs, gender="male")])
    assert not questions
    assert {"batter_v_bowler-ash-zed", "river-cup-batter_v_bowler-ash-zed"} <= set(withheld)


@pytest.mark.parametrize(
    ("info", "reason"),
    [
        ({"match_type": "ODI"}, "T20 only"),
        ({"balls_per_over": 5}, "T20 only"),
        ({"registry": None}, "registry"),
        ({"event": {}}, "name of the competition"),
    ],
)
def test_a_match_that_cannot_be_pooled_is_named(info, reason):
    assert reason in generate([card(**info)])[1]["0"]


def test_halves_round_up():
    assert (rounded(65, 8, 2), rounded(1, 3, 1)) == (8.13, 0.3)
