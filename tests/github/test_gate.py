import os
import re
from pathlib import Path

import pytest

from pytest_cricket.github.gate import main
from pytest_cricket.replay.storage.credentials import is_key_variable
from tests.support.github import BASE_COMMIT, zipped
from tests.support.runs import results, run

PASSED = run(results("cccc"), min_accuracy=0.5)
FAILED = run(results("cwww"), min_accuracy=0.5)
COMPARED = run(results("cccc"), baseline=PASSED)


@pytest.mark.parametrize(("code", "report"), [(0, PASSED), (1, FAILED)])
def test_it_publishes_the_summary_and_exits_as_pytest_did(github, canned, code, report):
    canned.ends(code, report)
    assert main([]) == code
    assert f"pytest-cricket: {report.status}" in github.summary
    assert [comment["body"] for comment in github.comments] == [f"<!-- pytest-cricket: cricket -->\n{github.summary}"]
    assert list(github.outputs) == ["reports"]
    assert Path(github.outputs["reports"], "run.json").exists()


def test_the_baseline_and_its_arguments_reach_pytest(github, canned):
    github.upload(zipped("the base's report"))
    canned.ends(0, COMPARED)
    assert main(["--args=-k 'a or $b'", "--baseline-args=--cricket-max-drop=3%"]) == 0
    baseline = Path(github.outputs["reports"], "baseline.json")
    assert {"--cricket", "-k", "a or $b", "--cricket-max-drop=3%"} <= set(canned.seen["arguments"])
    assert canned.values("baseline") == [str(baseline)]
    assert baseline.read_text() == "the base's report"
    assert "WARNING" not in github.summary


def test_the_first_run_says_that_regressions_were_not_checked(github, canned, capfd):
    canned.ends(0, PASSED)
    assert main(["--baseline-args=--cricket-max-drop=3%"]) == 0
    assert github.summary.startswith("> [!WARNING]\n> **Note:** Regressions were not checked")
    assert "::warning title=pytest-cricket::Regressions were not checked" in capfd.readouterr().out
    assert [canned.values(option) for option in ("baseline", "max-drop", "max-broken")] == [[""], [None], [None]]


@pytest.mark.parametrize("event", ["pull_request", "merge_group"])
@pytest.mark.parametrize("listed", [False, True])
def test_any_later_change_fails_without_a_baseline(github, canned, event, listed):
    github.start_job(event)
    github.workflows[BASE_COMMIT] = github.workflows["merge"]
    if listed:
        github.upload(zipped("report"), expired=True)
    canned.ends(0, PASSED)
    assert main(["--missing-baseline=warn"]) == 4
    assert re.search("has no baseline.*expired.*Run this workflow on main", github.summary)
    assert canned.seen is None


def test_a_project_with_a_committed_baseline_falls_back_on_it(github, canned):
    Path("pyproject.toml").write_text('[tool.cricket]\nbaseline = "main.json"')
    github.workflows[BASE_COMMIT] = github.workflows["merge"]
    canned.ends(0, COMPARED)
    assert main([]) == 0
    assert canned.values("baseline") == [None]


@pytest.mark.parametrize(
    ("settings", "args", "max_broken"),
    [("", "", "0"), ("max-broken = 2\nrepeats = 3", "", None), ("", "--cricket-max-broken=1 --cricket-repeats=3", "1")],
)
def test_a_pull_request_asks_once_and_may_break_nothing(github, canned, settings, args, max_broken):
    Path("pyproject.toml").write_text(f"[tool.cricket]\n{settings}")
    github.upload(zipped("report"))
    canned.ends(0, COMPARED)
    assert main([f"--args={args}"]) == 0
    assert (canned.values("repeats"), canned.values("max-broken")) == (["1"], [max_broken])


@pytest.mark.parametrize(
    ("settings", "args", "repeats"),
    [
        ("", "", ["1", "5"]),
        ("repeats = 3", "", ["1", None]),
        ("", "--cricket-repeats=8", ["1", "8"]),
        ("repeats = 1", "", ["1"]),
        ("repeats = 3", "--cricket-repeats 1", ["1"]),
    ],
)
def test_a_branch_is_asked_again_for_its_baseline(github, canned, settings, args, repeats):
    Path("pyproject.toml").write_text(f"[tool.cricket]\n{settings}")
    github.start_job("push")
    canned.ends(0, PASSED, repeated=FAILED)
    assert main([f"--args={args}"]) == 0
    assert canned.values("repeats") == repeats
    assert github.outputs["baseline"] == canned.values("json")[-1]
    assert "WARNING" not in github.summary


@pytest.mark.parametrize("repeated", [None, run(results("ceee"))])
def test_a_branch_that_cannot_be_asked_again_keeps_one_trial(github, canned, repeated):
    github.start_job("push")
    canned.ends(0, PASSED, repeated)
    assert main([]) == 0
    assert github.outputs["baseline"] == canned.values("json")[0]
    assert "the baseline has one trial" in github.summary


def test_no_secret_is_published(github, canned):
    secrets = {"OPENAI_API_KEY_2": "sk_live_9f8e7d6c5b", "TENANT": "tenant_4a3b2c1d"}
    Path("pyproject.toml").write_text('[tool.cricket]\nsecret-env = ["TENANT"]')
    github.start_job(**secrets)
    github.upload(zipped("report"))
    said = f"{' '.join(secrets.values())} http://bot:hunter2hunter2@db"
    canned.ends(1, run(results("wwwe", reply=said, reason=said), baseline=run(results("cccc", reply=said))))
    assert main([]) == 1
    assert "@db" in github.summary
    assert not re.search("9f8e7d6c5b|4a3b2c1d|hunter2", github.summary + github.comments[0]["body"])


def test_a_missing_baseline_can_be_made_to_fail(github, canned):
    canned.ends(0, PASSED)
    assert main(["--missing-baseline=fail"]) == 4
    assert "has no baseline" in github.summary


def test_another_commits_baseline_is_pointed_out(github, canned):
    github.upload(zipped("report"), commit="a" * 40)
    canned.ends(0, COMPARED)
    assert main([]) == 0
    assert "`bbbbbbb` of main has no report, so the baseline is that of `aaaaaaa`" in github.summary


def test_a_failed_download_fails_before_pytest_and_replaces_a_green_comment(github, canned):
    github.add_comment("<!-- pytest-cricket: cricket -->\npassed")
    github.faults = {"artifacts": [403]}
    canned.ends(0, PASSED)
    assert main([]) == 4
    assert canned.seen is None
    assert "not judged" in github.comments[0]["body"]


@pytest.mark.parametrize(("code", "expected"), [(4, 4), (2, 2), (0, 4)])
def test_no_report_is_never_green(github, canned, code, expected):
    canned.ends(code)
    assert main([]) == expected
    assert f"exited with code {code} and wrote no report" in github.comments[0]["body"]


def test_a_passing_report_does_not_hide_a_failing_pytest(github, canned):
    canned.ends(3, PASSED)
    assert main([]) == 3
    assert "No gate failed, but pytest exited with code 3" in github.summary


def test_it_rewrites_only_its_own_comment(github, canned):
    others = [("<!-- pytest-cricket: cricket -->", "sam"), ("<!-- pytest-cricket: other -->",), ("Coverage",)]
    for other in others:
        github.add_comment(*other)
    for code, report in [(0, PASSED), (1, FAILED)]:
        canned.ends(code, report)
        main([])
    *before, own = (comment["body"] for comment in github.comments)
    assert before == [other[0] for other in others]
    assert "pytest-cricket: failed" in own


@pytest.mark.parametrize("status", [403, 502])
def test_a_comment_that_fails_is_a_warning_and_is_not_sent_twice(github, canned, capfd, status):
    github.faults = {"POST": [status]}
    canned.ends(0, PASSED)
    assert main([]) == 0
    assert f"The comment was not updated: GitHub answered {status}" in capfd.readouterr().out
    assert github.comments == []


def test_the_comment_can_be_turned_off(github, canned):
    canned.ends(0, PASSED)
    assert main(["--comment=false"]) == 0
    assert github.summary
    assert github.comments == []


@pytest.mark.parametrize(("job", "comments"), [({"fork": True}, 0), ({"GITHUB_ACTOR": "dependabot[bot]"}, 1)])
def test_without_secrets_it_only_replays(github, canned, monkeypatch, job, comments):
    for name in filter(is_key_variable, list(os.environ)):
        monkeypatch.delenv(name)
    monkeypatch.setenv("OPENAI_API_KEY", "")  # What a workflow makes of a secret that it does not get.
    github.start_job(**job)
    canned.ends(1, run(results("ccee")))
    assert main([]) == 1
    assert "--cricket-record=none" in canned.seen["arguments"]
    assert "gets no secrets" in github.summary
    assert len(github.comments) == comments


@pytest.mark.parametrize("variable", ["OPENAI_API_KEY", "SHOP"])
def test_dependabot_may_record_when_it_has_a_key(github, canned, monkeypatch, variable):
    Path("pyproject.toml").write_text('[tool.cricket.models.shop]\nkey-env = "SHOP"')
    monkeypatch.setenv(variable, "a-key-of-dependabots-own")
    github.start_job(GITHUB_ACTOR="dependabot[bot]")
    canned.ends(1, run(results("ccee")))
    assert main([]) == 1
    assert (canned.values("record"), "gets no secrets" in github.summary) == ([None], False)


@pytest.mark.parametrize(
    ("job", "report", "kept"),
    [
        ({"event": "push"}, PASSED, True),
        ({"event": "schedule"}, FAILED, True),
        ({"event": "push"}, run(results("ccce")), False),
        ({"event": "push"}, run(results("cc"), planned=4), False),
        ({"event": "push", "GITHUB_REF_TYPE": "tag"}, PASSED, False),
    ],
)
def test_a_whole_run_of_a_branch_becomes_its_baseline(github, canned, job, report, kept):
    github.start_job(**job)
    canned.ends(0, report)
    main([])
    assert ("baseline" in github.outputs) == kept
    assert github.requests == []


def test_a_merge_queue_is_compared_but_has_no_comment(github, canned):
    github.start_job("merge_group")
    github.upload(zipped("report"))
    canned.ends(0, COMPARED)
    assert main([]) == 0
    assert canned.values("baseline")[0].endswith("baseline.json")
    assert (github.comments, list(github.outputs)) == ([], ["reports"])


def test_pytest_gets_no_token_and_its_output_gives_the_runner_no_commands(github, canned, capfd):
    canned.ends(0, PASSED)
    main([])
    assert "CRICKET_GITHUB_TOKEN" not in canned.seen["variables"]
    assert re.match(r"::stop-commands::(\w{32})\n.*\n::error::printed by the app\n::\1::\n", capfd.readouterr().out)


@pytest.mark.parametrize(
    ("job", "message"),
    [({"event": "pull_request_target"}, "does not run on pull_request_target"), ({"GITHUB_SHA": ""}, "is not set")],
)
def test_where_it_refuses_to_run(github, canned, capfd, job, message):
    github.start_job(**job)
    assert main([]) == 4
    assert message in capfd.readouterr().out


@pytest.mark.parametrize("option", ["--name=a --> b", "--args=-k 'open", "--comment=yes"])
def test_bad_inputs_are_refused(github, canned, capfd, option):
    with pytest.raises(SystemExit, match="2"):
        main([option])
    assert f"argument {option.partition('=')[0]}:" in capfd.readouterr().err
