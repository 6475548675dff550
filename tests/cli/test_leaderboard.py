from pathlib import Path

import pytest

from pytest_cricket.cli import main
from pytest_cricket.core.records.run import ModelInfo
from pytest_cricket.reports.json_report import write_run
from tests.support.runs import provenance, results, run
from tests.support.weeks import weekly_run

HISTORY = Path("leaderboard/history.jsonl")


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_run(weekly_run("steady", "cccw"), Path("good.json"))


def test_a_run_is_added_once_and_the_table_is_printed(capsys):
    assert main(["leaderboard", "good.json", "good.json"]) == 0
    out = capsys.readouterr().out
    assert out.startswith("Added steady, 2026-W51\nAlready in the history: steady, 2026-W51\n")
    assert "| 1 | steady | **75.0%** of 4 |" in out


def test_the_pages_are_built_from_the_history_alone():
    main(["leaderboard", "good.json", "--html=first.html"])
    assert main(["leaderboard", "--html=site/index.html", "--markdown=board.md"]) == 0
    assert Path("site/index.html").read_bytes() == Path("first.html").read_bytes()
    assert "**75.0%**" in Path("board.md").read_text(encoding="utf-8")


def test_a_model_without_a_report_is_failed_in_the_same_table_and_week(capsys):
    main(["leaderboard", "good.json", "--failed=gone"])
    out = capsys.readouterr().out
    assert "Added gone, 2026-W51, as failed" in out
    assert out.count("## Leaderboard") == 1
    assert "| gone | failed |" in out


def test_a_week_in_which_every_model_failed_is_still_a_week(capsys):
    main(["leaderboard", "good.json", "--html=page.html"])
    main(["leaderboard", "--failed=steady", "--date=2027-01-03"])
    out = capsys.readouterr().out
    assert "quiz, 2026-W53" in out
    assert "| steady | failed |" in out


def test_a_first_failure_needs_no_earlier_result(capsys):
    assert main(["leaderboard", "--failed=gone", "--html=page.html", "--markdown=board.md"]) == 0
    assert "| gone | failed |" in Path("board.md").read_text(encoding="utf-8")


RETRIEVING = provenance(models=(ModelInfo(name="retriever", provider="retriever"),))


@pytest.mark.parametrize(
    ("unfair", "reason"),
    [
        (weekly_run("m", "cc", narrowed="-k toss"), "only some questions (-k toss)"),
        (weekly_run("m", "cc", narrowed="shard 1/4", made={"shard": (1, 4)}), "pytest-cricket merge"),
        (weekly_run("m", "cc", made={"date": "Monday"}), "'Monday' is not a date"),
        (run(results("cc", context="raw")), "only a raw pass"),
        (run(results("cc", model="retriever", context="retrieval", rank=1), provenance=RETRIEVING), "asked no model"),
    ],
)
def test_a_run_that_cannot_be_ranked_is_refused_with_the_rest(capsys, unfair, reason):
    write_run(unfair, Path("unfair.json"))
    assert main(["leaderboard", "good.json", "unfair.json"]) == 4
    error = capsys.readouterr().err
    assert "unfair.json cannot be ranked" in error
    assert reason in error
    assert not HISTORY.exists()


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        ([], "has no results yet"),
        (["missing.json"], "missing.json"),
        (["good.json", f"--html={HISTORY}"], "would overwrite"),
        (["good.json", "--history=good.json"], "not a line of a leaderboard history"),
        (["good.json", "--history=."], "Cannot read ."),
        (["--failed=m", "--date=soon"], "'soon' is not a date"),
    ],
)
def test_bad_usage_says_what_is_wrong_and_writes_nothing(capsys, words, reason):
    before = Path("good.json").read_bytes()
    assert main(["leaderboard", *words]) == 4
    assert reason in capsys.readouterr().err
    assert (list(Path().iterdir()), Path("good.json").read_bytes()) == ([Path("good.json")], before)
