from dataclasses import replace

import pytest

from pytest_cricket.core.records.result import Call
from pytest_cricket.core.records.run import BankInfo, Identity
from pytest_cricket.tools.leaderboard.timeline import Timeline
from pytest_cricket.tools.leaderboard.views import leaderboard_markdown
from tests.support.runs import HOSTILE
from tests.support.weeks import tables_of, weekly_run


def score(correct, size=25):
    return "c" * correct + "w" * (size - correct)


def ranks(*runs):
    (table,) = tables_of(*runs)
    return [(row.entry.model.name, row.rank, row.rank_range) for row in table.rows]


def only_row(*runs):
    ((row,),) = (table.rows for table in tables_of(*runs))
    return row


def test_ranks_are_by_grounded_accuracy_and_close_ones_are_left_open():
    runs = [weekly_run("a", score(5), raw=score(25)), weekly_run("b", score(24)), weekly_run("c", score(22))]
    assert ranks(*runs) == [("b", 1, (1, 2)), ("c", 2, (1, 2)), ("a", 3, (3, 3))]


def test_equal_scores_share_a_rank():
    assert ranks(weekly_run("a", score(9)), weekly_run("b", score(9))) == [("a", 1, (1, 2)), ("b", 1, (1, 2))]


def test_pairing_tells_apart_what_intervals_cannot():
    # Six changes, all one way: p = 2/64. Five would give 2/32, which is above 0.05.
    leader = weekly_run("a", score(18))
    assert ranks(leader, weekly_run("b", score(12)))[0] == ("a", 1, (1, 1))
    assert ranks(leader, weekly_run("b", score(13)))[0] == ("a", 1, (1, 2))
    assert ranks(leader, weekly_run("b", score(12), week=1))[0] == ("a", 1, (1, 2))
    assert ranks(leader, weekly_run("b", score(2), week=1))[0] == ("a", 1, (1, 1))


@pytest.mark.parametrize(
    "difference",
    [
        {"banks": (BankInfo(name="quiz", hash="edited", questions=100),)},
        {"judge": Identity(name="rules", hash="another")},
        {"prompt": Identity(name="bold", hash="another")},
        {"redacted": True},
    ],
)
def test_runs_under_different_conditions_are_not_ranked_together(difference):
    tables = tables_of(weekly_run("old", score(25)), weekly_run("new", score(5), week=1, made=difference))
    assert [[(row.entry.model.name, row.rank) for row in table.rows] for table in tables] == [
        [("new", 1)],
        [("old", 1)],
    ]


def test_four_rotations_add_up_to_the_full_bank_and_the_fifth_replaces_the_first():
    runs = [weekly_run("m", score(correct), week=week) for week, correct in enumerate([10, 20, 15, 25, 13])]
    three, four, five = (only_row(*runs[:weeks]).full_bank for weeks in (3, 4, 5))
    assert (three.covered, three.score) == (75, None)
    assert (four.score.correct, four.score.n, four.since) == (70, 100, "2026-W51")
    assert (five.score.correct, five.score.n, five.since) == (73, 100, "2026-W52")


@pytest.mark.parametrize("change", [{"version": "v2"}, {"info": {"hash": "other parameters"}}])
def test_the_full_bank_figure_never_mixes_two_versions_of_a_model(change):
    runs = [weekly_run("m", score(20), week=week) for week in range(3)]
    assert only_row(*runs, weekly_run("m", score(20), week=3, **change)).full_bank.covered == 25


def test_weeks_follow_iso_over_a_year_of_53():
    sunday = weekly_run("late", score(9), made={"date": "2027-01-04T01:00:00+05:30"})
    (table,) = tables_of(sunday, *(weekly_run("m", score(20), week=week) for week in (4, 2, 0, 1, 3)))
    assert table.weeks == ["2026-W51", "2026-W52", "2026-W53", "2027-W01", "2027-W02"]
    assert [row.entry.week for row in table.rows] == ["2027-W02", "2026-W53"]


@pytest.mark.parametrize(
    ("broken", "why"),
    [
        ({"grounded": "e" * 25}, "25 of 50 cases ended in an error (timed out)"),
        ({"grounded": score(25), "raw": "e" * 25}, "25 of 50 cases ended in an error (timed out)"),
        ({"grounded": score(25), "planned": 500}, "the run was cut short after 50 of 500 cases"),
        (
            {"grounded": "", "planned": 500, "stopped": "a provider's words"},
            "the run was cut short after 0 of 500 cases",
        ),
    ],
)
def test_a_failed_week_has_no_score_and_does_not_borrow_the_last_one(broken, why):
    row = only_row(weekly_run("m", score(20)), weekly_run("m", week=1, **broken))
    assert (row.entry.failure, row.grounded, row.rank) == (why, None, None)
    assert [week and week.correct for week in row.trend.values()] == [20, None]


def test_a_stray_error_counts_against_the_score_and_is_shown():
    tables = tables_of(weekly_run("m", "c" * 49 + "e"))
    assert "| m (1 error) | **98.0%** of 50 |" in leaderboard_markdown(tables)
    assert only_row(weekly_run("m", "c" * 48 + "e")).grounded is None


@pytest.mark.parametrize("hours", [("05", "07"), ("07", "05")])
def test_a_week_with_one_good_run_is_not_a_failure(hours):
    good, bad = ({"date": f"2026-12-14T{hour}:00:00Z"} for hour in hours)
    assert only_row(weekly_run("m", score(20), made=good), weekly_run("m", "e" * 25, made=bad)).grounded.correct == 20


@pytest.mark.parametrize("how", [{"live": False}, {"info": {"provider": "answers"}}, {"made": {"record": "none"}}])
def test_a_replay_is_not_a_new_week(how):
    live, replayed = tables_of(weekly_run("m", score(10)), weekly_run("m", score(25), week=1, **how))
    assert (live.weeks, live.rows[0].grounded.correct) == (["2026-W51"], 10)
    assert (replayed.weeks, replayed.rows[0].grounded.correct) == ([], 25)


@pytest.mark.parametrize(("role", "replayed"), [("model", True), ("app", True), ("judge", False)])
def test_one_replayed_reply_is_enough_but_a_replayed_verdict_is_not(role, replayed):
    run = weekly_run("m", score(10))
    first = replace(run.results[0], calls=(Call(role=role, live=False),))
    (table,) = tables_of(replace(run, results=(first, *run.results[1:])))
    assert table.conditions.replayed is replayed


def test_each_grounded_mode_has_its_own_row_and_only_the_searching_one_is_marked():
    run = weekly_run("m", score(10), info={"searched": ("search",)})
    searching = [replace(case, context="search") for case in weekly_run("m", score(25)).results if case.correct]
    (table,) = tables_of(replace(run, results=(*run.results, *searching)))
    assert [(row.mode, row.searched) for row in table.rows] == [("search", True), ("bank", False)]


def test_a_model_keeps_its_colour_when_its_rank_changes_or_another_joins():
    first = [weekly_run("m", score(20)), weekly_run("z", score(5))]
    (table,) = tables_of(*first, weekly_run("z", score(25), week=1), weekly_run("a", score(22), week=1))
    assert [(row.entry.model.name, row.series) for row in table.rows] == [("z", 1), ("a", 2), ("m", 0)]


def test_weeks_with_no_run_take_room_and_break_the_line():
    (table,) = tables_of(*(weekly_run("m", score(20), week=week) for week in (0, 1, 3, 40)))
    axes = Timeline(table.weeks, table.rows)
    assert [gap.weeks for gap in axes.gaps] == [1, 36]
    assert [round(axes.x(week) * 9 - 0.5) for week in table.weeks] == [0, 1, 3, 8]
    assert len(list(axes.lines(table.rows[0]))) == 1


def test_the_biggest_lift_need_not_be_the_leader():
    tables = tables_of(weekly_run("knows", score(25), raw=score(24)), weekly_run("reads", score(20)))
    assert "**Biggest lift:** reads, +80.0 points" in leaderboard_markdown(tables)


@pytest.mark.parametrize(("bank", "explained"), [("ipl-hard", True), ("support", False)])
def test_only_the_shipped_banks_have_their_tiers_explained(bank, explained):
    run = weekly_run("m", score(9), made={"banks": (BankInfo(name=bank, hash="b", questions=25),)})
    assert ("T6 settles a debate" in leaderboard_markdown(tables_of(run))) is explained


def test_the_markdown_table(snapshot):
    runs = [weekly_run("steady", score(22 + week % 2), raw="cwaaa" * 5, week=week) for week in range(4)]
    runs += [weekly_run("browsing", score(21), week=3, cost=None, info={"searched": ("raw", "bank")})]
    runs += [weekly_run("retired", score(3)), weekly_run("down", "e" * 25, week=3), weekly_run("old", "cw", live=False)]
    assert leaderboard_markdown(tables_of(*runs)) == snapshot


def test_a_hostile_name_cannot_leave_its_cell():
    plain, attacked = (leaderboard_markdown(tables_of(weekly_run(name, "cw"))) for name in ("m", HOSTILE))
    assert attacked.count("\n") == plain.count("\n")
    assert attacked.replace("\\|", "").count("|") == plain.count("|")
    assert "`@octocat`" in attacked
