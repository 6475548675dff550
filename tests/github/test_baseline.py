from contextlib import closing

import pytest

from pytest_cricket.core.errors import UsageError
from pytest_cricket.github.api import Api
from pytest_cricket.github.baseline import fetch_baseline, introduces_gate
from pytest_cricket.github.job import read_job
from tests.support.github import BASE_COMMIT, GATE_STEP, zipped


def fetch(github):
    job = read_job()
    with closing(Api(job)) as api:
        return fetch_baseline(api, job, "cricket", github.folder)


def test_it_takes_the_report_of_the_commit_that_was_merged_onto(github):
    for commit in ("old", "older", BASE_COMMIT, "newer"):
        github.upload(zipped(commit), commit=commit)
    assert fetch(github).path.read_text() == BASE_COMMIT


def test_else_the_latest_that_has_not_expired(github):
    for commit in ("old", "latest", "gone"):
        github.upload(zipped(commit), commit=commit, expired=commit == "gone")
    baseline = fetch(github)
    assert (baseline.path.read_text(), baseline.commit, baseline.base_commit) == ("latest", "latest", BASE_COMMIT)


@pytest.mark.parametrize("other", [{"fork": True}, {"branch": "feature"}, {"name": "other-baseline"}])
def test_only_the_base_branchs_own_report_counts(github, other):
    github.upload(zipped("not it"), **other)
    assert fetch(github) is None


def test_passing_faults_are_retried(github):
    github.upload(zipped("report"))
    github.faults = {"artifacts": [502, 429], "blob": [0]}
    assert fetch(github).path.read_text() == "report"


@pytest.mark.parametrize(
    ("faults", "message"),
    [
        ({"artifacts": [403]}, "403 Forbidden.*actions: read"),
        ({"artifacts": [404]}, "404"),
        ({"artifacts": [200]}, "not JSON"),
        ({"commits": [500] * 3}, "500"),
        ({"zip": [410]}, "410 Gone"),
        ({"blob": [0] * 3}, "connection to GitHub failed"),
        ({"blob": [200]}, "damaged"),
    ],
)
def test_a_failed_download_is_never_taken_for_no_baseline(github, faults, message):
    github.upload(zipped("report"))
    github.faults = faults
    with pytest.raises(UsageError, match=message) as caught:
        fetch(github)
    assert "signed" not in str(caught.value)


def test_nor_is_an_unusable_artifact(github):
    github.upload(zipped("x", "other.json"))
    with pytest.raises(UsageError, match=r"holds no run.*Run this workflow on main"):
        fetch(github)


ACTION_STEP = "- uses: ./.github/actions/gate\n  with: {name: bot}"


@pytest.mark.parametrize(
    ("name", "before", "after", "introduced"),
    [
        ("cricket", {}, {"a.yml": GATE_STEP}, True),
        ("cricket", {"ci.yml": f"- run: make\n# {GATE_STEP}", "a.md": GATE_STEP}, {"ci.yml": GATE_STEP}, True),
        ("bot", {"a.yml": GATE_STEP}, {"a.yml": GATE_STEP, "b.yaml": ACTION_STEP}, True),
        ("cricket", {"a.yml": GATE_STEP}, {"a.yml": GATE_STEP}, False),
        ("cricket", {"a.yml": GATE_STEP}, {"renamed.yml": GATE_STEP}, False),
        ("bot", {"a.yml": f"{GATE_STEP} --name=bot"}, {"a.yml": ACTION_STEP}, False),
        ("cricket", {"a.yml": "- run: make gate"}, {"a.yml": "- run: make gate"}, False),
    ],
)
def test_the_workflows_say_whether_a_change_introduces_the_gate(github, name, before, after, introduced):
    github.workflows = {BASE_COMMIT: before, "merge": after}
    with closing(Api(job := read_job())) as api:
        assert introduces_gate(api, job, name) == introduced


def test_workflows_that_cannot_be_read_are_not_taken_for_none(github):
    github.faults = {"contents": [403]}
    with closing(Api(job := read_job())) as api, pytest.raises(UsageError, match="403"):
        introduces_gate(api, job, "cricket")


def test_a_missing_token_is_named(github):
    github.start_job(CRICKET_GITHUB_TOKEN="")
    with pytest.raises(UsageError, match="CRICKET_GITHUB_TOKEN is not set"):
        fetch(github)
