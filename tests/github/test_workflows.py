import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from pytest_cricket.cli import main
from tests.support.github import TOKEN, zipped
from tests.support.runs import results, run

ROOT = Path(__file__).parents[2]
ACTION = ROOT / ".github/actions/gate/action.yml"
SHIPPED = ROOT / "pytest_cricket/shipped/workflow.yml"
RENEWAL = ROOT / "pytest_cricket/shipped/renew.yml"
OWN = sorted(ROOT.glob(".github/workflows/*.yml"))
WORKFLOWS = [*OWN, SHIPPED, RENEWAL]


def load(path):
    return yaml.load(path.read_text(encoding="utf-8"), yaml.BaseLoader)


def steps(path):
    document = load(path)
    jobs = document["jobs"].values() if "jobs" in document else [document["runs"]]
    return [step for job in jobs for step in job.get("steps", [])]


@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not on PATH")
def test_actionlint_finds_nothing(tmp_path):
    """The shipped files are checked where `init` puts them, since one calls the other."""
    (tmp_path / ".git").mkdir()
    assert main(["init", str(tmp_path)]) == 0
    assert len(list(tmp_path.glob(".github/workflows/*"))) == 2
    for folder in (ROOT, tmp_path):
        done = subprocess.run(["actionlint"], cwd=folder, capture_output=True, text=True, check=False)
        assert (done.returncode, done.stdout) == (0, "")


@pytest.mark.parametrize("path", WORKFLOWS, ids=lambda path: path.name)
def test_a_check_serves_a_merge_queue_and_has_no_schedule_that_could_get_it_disabled(path):
    triggers = load(path)["on"]
    assert ("pull_request" in triggers) == ("merge_group" in triggers)
    assert not {"pull_request", "schedule"} <= set(triggers)


@pytest.mark.parametrize("path", [ACTION, *WORKFLOWS], ids=lambda path: path.name)
def test_no_expression_is_pasted_into_a_shell(path):
    assert [step["run"] for step in steps(path) if "${{" in step.get("run", "")] == []


@pytest.mark.parametrize("path", WORKFLOWS, ids=lambda path: path.name)
def test_permissions_are_stated_and_forks_get_none_of_ours(path):
    workflow = load(path)
    assert "permissions" in workflow
    assert "pull_request_target" not in workflow["on"]


def test_the_shipped_workflow_uploads_as_the_action_does():
    with_default_name = yaml.dump(steps(ACTION)[-2:]).replace("${{ inputs.name }}", "cricket")
    assert steps(SHIPPED)[-2:] == yaml.safe_load(with_default_name)


@pytest.mark.skipif(os.name != "posix", reason="needs bash")
def test_the_actions_own_script_passes_its_inputs_on_unexpanded(github, canned):
    """actionlint does not look at a composite action's steps, so this runs the script."""
    values = {f"inputs.{name}": each["default"] for name, each in load(ACTION)["inputs"].items()}
    values |= {"github.token": TOKEN, "inputs.name": "app", "inputs.args": "-k '$(echo a); \"b\"' *"}
    step = steps(ACTION)[0]
    variables = {name: values[re.fullmatch(r"\${{ (\S+) }}", value)[1]] for name, value in step["env"].items()}
    variables["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    github.upload(zipped("report"), name="app-baseline")
    canned.ends(1, run(results("w"), min_accuracy=0.5))
    assert subprocess.run(["bash", "-ec", step["run"]], env=os.environ | variables, check=False).returncode == 1
    assert canned.seen["arguments"][2:5] == ["-k", '$(echo a); "b"', "*"]
    assert canned.values("baseline")[0].endswith("baseline.json")
    assert github.comments[0]["body"].startswith("<!-- pytest-cricket: app -->")
