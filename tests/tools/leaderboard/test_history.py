import json
import re
from pathlib import Path

import pytest

from pytest_cricket.core.errors import UsageError
from pytest_cricket.tools.leaderboard.entries import entries_of
from pytest_cricket.tools.leaderboard.history import History
from pytest_cricket.tools.leaderboard.standings import standings
from tests.support.reports import WRONG, bot
from tests.support.runs import provenance, run
from tests.support.weeks import weekly_run

#: Written by the first release. Never regenerate it: every later release must read it as it is.
VERSION_1 = Path(__file__).with_name("history-v1.jsonl")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "history.jsonl"


def add(path, *runs):
    return History(path).add(entry for run in runs for entry in entries_of(run))


def test_a_version_1_history_opens_and_ranks_as_it_did():
    live, replayed = standings(History(VERSION_1).entries)
    assert live.weeks == ["2026-W51", "2026-W52", "2026-W53", "2027-W01"]
    first, second, absent = live.rows
    assert (first.entry.model.name, first.grounded.correct, first.raw.correct, first.entry.cost) == ("a", 23, 5, 0.05)
    assert (first.full_bank.score.correct, first.rank_range, first.grounded.by_tier["T3"].n) == (86, (1, 1), 6)
    assert (second.searched, second.grounded.invalid, second.trend["2026-W53"]) == (True, 5, None)
    assert absent.entry.failure == "the run ended without a report"
    assert replayed.rows[0].grounded.accuracy == 0.5


def test_a_run_that_version_1_stored_is_still_recognised(path):
    path.write_bytes(VERSION_1.read_bytes())
    assert add(path, weekly_run("a", "c" * 20 + "w" * 5, raw="cwaaa" * 5)) == []


def test_adding_a_run_twice_changes_nothing(path):
    runs = [weekly_run("a", "ccwa"), weekly_run("b", "eeee")]
    assert len(add(path, *runs, *runs)) == 2
    before = path.read_bytes()
    assert add(path, *reversed(runs)) == []
    assert path.read_bytes() == before


def test_replaying_on_another_day_adds_nothing(path):
    add(path, weekly_run("m", "ccwa", live=False))
    assert add(path, weekly_run("m", "ccwa", live=False, made={"date": "2027-03-01T00:00:00Z"})) == []


def test_the_file_only_grows_and_holds_each_set_of_questions_once(path):
    add(path, weekly_run("a", "c" * 25))
    before = path.read_text()
    add(path, weekly_run("b", "w" * 25), weekly_run("a", "c" * 25, week=4))
    assert path.read_text().startswith(before)
    assert ["entry" in json.loads(line) for line in path.read_text().splitlines()] == [False, True, True, True]


def test_every_planned_trial_is_kept_and_no_recheck(path):
    judged = run(
        bot(lambda n, trial: n < 3 and trial > 1 and WRONG, repeats=3, rechecks=2), provenance=provenance(models=())
    )
    add(path, judged)
    ((row,),) = (table.rows for table in standings(History(path).entries))
    (summary,) = judged.summaries
    assert (row.grounded.correct, row.grounded.n, row.full_bank.covered) == (30, 36, 12)
    assert row.grounded.accuracy_interval == pytest.approx(summary.accuracy_interval)


def test_the_file_holds_no_question_id_or_reply(path):
    add(path, weekly_run("m", "ccwa"), weekly_run("n", "", planned=8, stopped="a provider's words"))
    assert not re.search("Question|q000|know|provider's", path.read_text())


def test_lines_may_be_repeated_reordered_or_saved_on_windows(path):
    lines = VERSION_1.read_text().splitlines()
    path.write_bytes("\r\n".join([*reversed(lines), "", *lines]).encode("utf-8-sig"))
    assert standings(History(path).entries) == standings(History(VERSION_1).entries)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: f"{text}<<<<<<< HEAD\n=======\n>>>>>>> main\n", ":3: a merge conflict .* keep the lines of both"),
        (lambda text: text[:-40], ":2: .* not JSON"),
        (lambda text: f"{text}[1]\n", ":3: .* no schema"),
        (lambda text: f'{text}{{"schema":1,"results":[]}}\n', ":3: .* neither an entry nor questions"),
        (lambda text: text.replace('"schema":1', '"schema":2'), ":1: .* schema 2.* Upgrade"),
        (lambda text: text.split("\n", 1)[1], ":1: .* set of questions, .* is not in the file"),
        (lambda text: text.replace("T3", "T9"), ":1: .* do not match their hash"),
        (lambda text: text.replace('"aaaa"', '"aaa"'), ":2: .* outcomes of raw do not fit its 4 questions"),
        (lambda text: text.replace('"aaaa"', '"aaax"'), ":2: .* outcomes of raw do not fit"),
        (lambda text: text.replace('"cccc"', '"----"'), ":2: .* neither a grounded pass nor a failure"),
        (lambda text: text.replace("2026-12-14", "Monday"), ":2: .* date: "),
    ],
)
def test_damage_is_named_by_line_and_nothing_is_lost(path, damage, message):
    add(path, weekly_run("m", "cccc"))
    path.write_text(damaged := damage(path.read_text()))
    with pytest.raises(UsageError, match=f"history.jsonl{message}"):
        add(path, weekly_run("m", "cccc", week=1))
    assert path.read_text() == damaged
