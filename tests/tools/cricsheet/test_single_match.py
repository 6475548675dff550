import pytest

from pytest_cricket.core.text import digest
from pytest_cricket.tools.cricsheet.omissions import Omissions
from pytest_cricket.tools.cricsheet.single import distinguishable
from pytest_cricket.tools.cricsheet.wording import shuffled
from tests.support.scorecards import ask, ball, card, innings, read

TOTALS = {"team_total", "total_match_runs"}


def answers(document):
    return {key: question.answer for key, question in ask(read(document))[0].items()}


def test_every_answer_of_a_plain_match():
    assert answers(card()) == {
        "toss_winner": ("Brent",),
        "toss_decision": ("field",),
        "match_winner": ("Avon",),
        "victory_margin_runs": 8,
        "team_total-avon": 15,
        "team_total-brent": 7,
        "top_scorer_name": ("Ash",),
        "top_scorer_runs": 10,
        "top_wicket_taker_name": ("Cole",),
        "top_wicket_taker_wickets": 2,
        "total_match_runs": 22,
    }


def test_a_question_names_its_match_and_carries_the_scorecard():
    question = ask(read(card(), "77.json"))[0]["team_total-brent"]
    assert question.question == (
        "How many runs did Brent score in the women's T20 match between Avon and Brent "
        "at Mill Field, Bath on 10 April 2021 (River Cup, match 1)?"
    )
    assert (question.id, question.source) == ("77-team_total-brent", "matches/77")
    assert question.meta == {"match": "77", "file": "77.json", "team": "Brent", "sample_size": 1}
    assert question.context.splitlines()[3:10] == [
        "Brent won the toss and chose to field first.",
        "Result: Avon won by 8 runs.",
        "",
        "## Avon innings: 15 runs for 1 wicket in 0.4 overs",
        "",
        "Batting (runs): Ash 10, Birch 4, extras 1.",
        "Brent bowling (wickets/runs): Zed 1/15.",
    ]


def test_name_choices_offer_everyone_and_know_the_near_misses():
    question = ask(read(card()))[0]["top_scorer_name"]
    assert sorted(question.options) == ["Ash", "Birch", "Cole", "Xu", "Young", "Zed"]
    assert (question.meta["teammates"], question.meta["runner_up"]) == (["Birch", "Cole"], ["Xu"])


def test_level_players_are_all_right():
    played = [
        innings("Avon", {1: [ball("Ash", "Zed", 4, wides=0, byes=8)]}),
        innings("Brent", {1: [ball("Xu", "Cole", 4)]}),
    ]
    questions, withheld = ask(read(card(played)))
    assert questions["top_scorer_name"].answer == ("Ash", "Xu")
    assert "name any one" in questions["top_scorer_name"].question
    assert set(withheld) == {"top_wicket_taker_name", "top_wicket_taker_wickets"}


def test_namesakes_on_opposite_sides_are_not_added_together():
    played = [
        innings("Avon", {1: [ball("Lee", "Zed", 4), ball("Ash", "Zed", 6), ball("Birch", "Zed", 2)]}),
        innings("Brent", {1: [ball("Lee", "Cole", 4)]}),
    ]
    question = ask(read(card(played)))[0]["top_scorer_name"]
    assert question.answer == ("Ash",)
    assert question.options.count("Lee") == 1


@pytest.mark.parametrize(
    ("kind", "falls", "credited"),
    [
        *((kind, 1, 1) for kind in ("bowled", "caught", "caught and bowled", "lbw", "stumped", "hit wicket")),
        *(
            (kind, 1, 0)
            for kind in ("run out", "retired out", "timed out", "obstructing the field", "handled the ball")
        ),
        ("retired hurt", 0, 0),
        ("retired not out", 0, 0),
    ],
)
def test_which_dismissals_count(kind, falls, credited):
    [played] = read(card([innings("Avon", {1: [ball("Ash", "Zed", out=[kind])]})])).innings
    assert (played.wickets, played.taken["Zed"]) == (falls, credited)


def test_penalty_runs_count_and_super_overs_do_not():
    document = card(outcome={"result": "tie", "eliminator": "Brent"})
    document["innings"][1]["penalty_runs"] = {"pre": 5, "post": 3}
    document["innings"].append(innings("Brent", {1: [ball("Xu", "Cole", 6)] * 6}, super_over=True))
    questions, withheld = ask(read(document))
    assert [questions[key].answer for key in ("team_total-brent", "total_match_runs", "top_scorer_runs")] == [
        15,
        30,
        10,
    ]
    assert questions["total_match_runs"].question.endswith("Do not count super overs.")
    assert set(withheld) == {"match_winner"}


def test_the_chasing_side_may_win_by_runs_after_rain():
    questions, withheld = ask(read(card(outcome={"winner": "Brent", "by": {"runs": 3}, "method": "D/L"})))
    assert (questions["victory_margin_runs"].answer, questions["match_winner"].answer) == (3, ("Brent",))
    assert "D/L" in questions["victory_margin_runs"].question
    assert not withheld


@pytest.mark.parametrize(
    ("info", "expected"),
    [
        ({"outcome": {"winner": "Avon", "by": {"runs": 9}}}, {"victory_margin_runs", *TOTALS}),
        ({"outcome": {"winner": "Avon", "by": {"wickets": 8}}}, {"victory_margin_wkts"}),
        ({"outcome": {"winner": "Brent", "by": {"wickets": 8}}}, {"victory_margin_wkts", "match_winner", *TOTALS}),
        ({"outcome": {"result": "tie"}}, {"match_winner", *TOTALS}),
        ({"toss": {"winner": "Brent", "decision": "bat"}}, {"toss_winner", "toss_decision"}),
        ({"toss": {"winner": "Brent", "decision": "field", "uncontested": True}}, {"toss_winner", "toss_decision"}),
    ],
)
def test_nothing_is_asked_that_the_file_contradicts(info, expected):
    questions, withheld = ask(read(card(**info)))
    assert set(withheld) == expected
    assert not {question.type for question in questions.values()} & expected


def test_a_contradicted_margin_stays_off_the_page():
    document = card()
    document["innings"][1]["target"] = {"runs": 18, "overs": 20}
    assert "Result: Avon won.\n" in ask(read(document))[0]["toss_winner"].context


def test_a_team_that_did_not_bat_is_not_asked_about():
    found = answers(card(card()["innings"][:1], outcome={"result": "no result"}))
    assert [key for key in found if "total" in key or key == "match_winner"] == ["team_total-avon"]


def test_two_innings_a_side_leave_only_the_toss_and_the_winner():
    questions, withheld = ask(read(card(card()["innings"] * 2, match_type="Test", dates=["2021-04-10", "2021-04-11"])))
    assert set(questions) == {"toss_winner", "toss_decision", "match_winner"}
    assert "starting on 10 April 2021" in questions["match_winner"].question
    assert all("two innings a side" in reason for reason in withheld.values())


@pytest.mark.parametrize(
    ("events", "kept"),
    [
        ([{"match_number": 1}, {"match_number": 2}], ["0", "1"]),
        ([{"match_number": 1}, {"stage": "Final"}], ["0", "1"]),
        ([{"match_number": 1}, {}], ["0"]),
        ([{"stage": "Group"}, {"stage": "Group"}], []),
    ],
)
def test_double_headers_are_told_apart_or_left_out(events, kept):
    omitted = Omissions()
    matches = list(distinguishable([read(card(event=event), f"{n}.json") for n, event in enumerate(events)], omitted))
    assert [match.id for match in matches] == kept
    assert len(omitted) == 2 - len(kept)
    assert len({ask(match)[0]["toss_winner"].question for match in matches}) == len(kept)


def test_no_order_gives_the_answer_away():
    """The same team always wins, so a fair order puts it first about half the time."""
    asked = [ask(read(card(), f"{n}.json"))[0] for n in range(200)]
    for key in ("match_winner", "toss_winner", "toss_decision"):
        assert 75 < sum(each[key].options[0] == each[key].answer[0] for each in asked) < 125
    assert 75 < sum("Avon and Brent" in each["match_winner"].question for each in asked) < 125
    assert len({each["top_scorer_name"].options.index("Ash") for each in asked}) == 6


def test_the_order_of_teams_in_the_file_changes_nothing():
    assert ask(read(card(teams=["Brent", "Avon"]))) == ask(read(card()))


def test_the_fast_shuffle_is_the_order_of_the_digest():
    names = ["Ash", "Zoë", 'a "b"', "Xu", "O'Dowd", "K\\L"]
    assert list(shuffled(names, "sält")) == sorted(names, key=lambda name: digest("sält", name))


def test_markup_in_a_name_stays_text_on_the_page():
    page = ask(read(card(venue="<img src=x> [a](b)\n# Oval")))[0]["toss_winner"].context
    assert r"at \<img src=x\> \[a\](b) \# Oval, Bath" in page
