"""Hard questions on a small league that is not the IPL."""

import pytest

from pytest_cricket.banks.reading import read_bank
from pytest_cricket.cli import main
from pytest_cricket.tools.cricsheet.hard import HARD_TYPES
from tests.support.scorecards import ball, card, innings, write


def match(year, day):
    """Ash scores 2 a ball off Zed, and 1 in 2021. Xu chases at 1 a ball off Cole. Avon lose only in 2021."""

    def overs(batter, bowler, runs):
        return {over: [ball(batter, bowler, runs)] * 6 for over in (1, 2, 7, 16, 17)}

    poor = year == 2021
    return card(
        [innings("Avon", overs("Ash", "Zed", 2 - poor)), innings("Brent", overs("Xu", "Cole", 1 + poor))],
        dates=[f"{year}-04-{day:02}"],
        event={"name": "River Cup", **({"stage": "Final"} if day == 6 else {"match_number": day})},
        outcome={"winner": "Brent" if poor else "Avon"},
    )


@pytest.fixture(scope="module")
def league(tmp_path_factory):
    cards = {f"_{year}{day}": match(year, day) for year in range(2018, 2024) for day in range(1, 7)}
    return write(tmp_path_factory.mktemp("league"), **cards)


def generate(league, folder, *arguments):
    assert main(["generate", str(league), "-o", str(folder / "bank.jsonl"), *arguments]) == 0
    questions = read_bank(folder / "bank.jsonl").questions
    return {question.id.removeprefix("womens-river-cup-"): question for question in questions}


def test_answers_are_worked_out_from_the_pages(league, tmp_path):
    asked = generate(league, tmp_path, "--hard", "--corpus", str(tmp_path / "pages"))
    trend = asked["economy_trend-zed-death-overs-2019-2022"]
    assert trend.answer == "The economy rate was 12.00 in 2019, 12.00 in 2020, 6.00 in 2021 and 12.00 in 2022."
    assert "| 2021 | 72 | 72 |" in trend.context
    assert "in which she batted (2018 to 2020)" in asked["career_stages-ash-batting"].question
    assert "at Mill Field, Bath" in asked["player_at_ground-ash-batting-mill-field-batting-first"].question

    joined = asked["team_v_play_off_teams-avon-results-2020-2021"]
    assert joined.answer == "They won 6 of 12 matches, a win rate of 50.0%."
    assert len(joined.sources) == 4
    for source in joined.sources:
        heading, _, body = (tmp_path / "pages" / f"{source}.md").read_text().partition("\n")
        assert f"{heading}\nSource: {source}\n{body.rstrip()}" in joined.context


@pytest.mark.parametrize(
    ("arguments", "types"),
    [
        (["--hard", "--tiers", "T4"], set(HARD_TYPES["T4"])),
        (["--types", "team_eras", "--hard"], {"team_eras"}),
        (["--types", "team_eras,powerplay_change"], {"team_eras", "powerplay_change"}),
        (["--tiers", "T4"], {"death_economy_change", "strike_rate_change", "powerplay_change"}),
    ],
)
def test_hard_types_come_only_when_asked_for(league, tmp_path, arguments, types):
    assert {question.type for question in generate(league, tmp_path, *arguments).values()} == types
