"""Five weeks of the weekly workflow, through its own commands, against a loopback provider and a local remote."""

import json
import os
import shutil
import subprocess
import sys
from datetime import timedelta
from pathlib import Path

import pytest
import yaml

from pytest_cricket.banks.locating import find_bank
from pytest_cricket.tools.leaderboard.history import History
from pytest_cricket.tools.leaderboard.standings import standings
from tests.support.provider import KEY, Raw
from tests.support.weeks import FIRST_MONDAY

pytestmark = pytest.mark.skipif(os.name != "posix" or not shutil.which("git"), reason="needs bash and git")

ROOT = Path(__file__).parents[2]
JOBS = yaml.load((ROOT / ".github/workflows/weekly.yml").read_text(encoding="utf-8"), yaml.BaseLoader)["jobs"]
QUESTIONS = [
    {"question": f"Who won final {n}?", "answer": "Chennai", "context": "Chennai won.", "tier": f"T{3 + n % 4}"}
    for n in range(8)
]


class Runner:
    """A checkout in which the workflow's steps run as GitHub would run them."""

    def __init__(self, folder):
        self.work, self.temporary = folder / "work", folder
        for name in (".github/scripts/weekly.py", "leaderboard/.gitattributes"):
            (self.work / name).parent.mkdir(parents=True)
            shutil.copy(ROOT / name, self.work / name)
        (self.work / "finals.jsonl").write_text("".join(f"{json.dumps(row)}\n" for row in QUESTIONS))
        self.shell(
            "git init -q --bare -b main ../remote.git; git init -q -b main; git add .;"
            "git -c user.name=test -c user.email=test@example.com commit -qm Start; git push -qu ../remote.git main"
        )

    def shell(self, script, **variables):
        own = {
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
            "GIT_CONFIG_GLOBAL": os.devnull,
        }
        environment = os.environ | own | variables
        done = subprocess.run(["bash", "-ec", script], cwd=self.work, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def step(self, job, **variables):
        (step,) = (step for step in JOBS[job]["steps"] if step.get("id") == job)
        # GitHub makes an unset secret an empty variable.
        written = {name: "" if "secrets." in value else value for name, value in step.get("env", {}).items()}
        return self.shell(step["run"], **written | variables)

    def week(self, number, *providers, **variables):
        """Runs the jobs that would run, and returns the first one's outputs and summary."""
        files = {name: self.temporary / name for name in ("GITHUB_OUTPUT", "GITHUB_STEP_SUMMARY")}
        for name, path in files.items():
            path.write_text("")
            variables[name] = str(path)
        variables |= {f"{provider}_API_KEY": KEY for provider in providers}
        variables["SOURCE_DATE_EPOCH"] = f"{(FIRST_MONDAY + timedelta(weeks=number)).timestamp():.0f}"
        variables["PYTEST_ADDOPTS"] = "-p no:hypothesispytest --assert=plain"  # Both only slow each start.
        self.step("ask", BANK="finals.jsonl", SAMPLE="2", **variables)
        outputs = dict(line.split("=", 1) for line in files["GITHUB_OUTPUT"].read_text().splitlines())
        if outputs.get("ran"):
            self.step("commit")
        return outputs, files["GITHUB_STEP_SUMMARY"].read_text(encoding="utf-8")


def reply(seen):
    if "gemini" in seen.body["model"]:
        return Raw(401)
    return "Chennai." if "Chennai won." in seen.prompt and "final 7?" not in seen.prompt else "I don't know."


def test_it_asks_the_hard_bank():
    (step,) = (step for step in JOBS["ask"]["steps"] if step.get("id") == "ask")
    assert find_bank(step["env"]["BANK"], ROOT).name == "ipl-hard.jsonl"


def test_without_a_key_it_says_so_and_does_nothing(tmp_path, server):
    runner = Runner(tmp_path)
    outputs, summary = runner.week(0)
    assert "No key is set" in summary
    assert (outputs, server.seen, runner.shell("git status --porcelain")) == ({}, [], "")


@pytest.mark.slow
def test_five_weeks_over_new_year(tmp_path, server):
    runner, server.reply = Runner(tmp_path), reply
    for number in range(4):
        assert runner.week(number, "OPENAI")[0] == {"ran": "true", "failed": ""}
    asked = [seen.prompt for seen in server.seen]
    assert len(asked) == len(set(asked)) == 2 * len(QUESTIONS)

    outputs, summary = runner.week(4, "OPENAI", "GEMINI")
    assert outputs == {"ran": "true", "failed": "gemini-3.1-flash-lite"}
    assert "the rules judge grades every model" in summary
    assert "`gemini-3.1-flash-lite` | failed |" in summary
    assert "finals, 2027-W02" in (runner.work / "out/weekly/site/index.html").read_text(encoding="utf-8")
    assert not (runner.work / "cassettes").exists()

    runner.shell("git clone -q ../remote.git ../clone")
    (table,) = standings(History(tmp_path / "clone/leaderboard/history.jsonl").entries)
    scored, refused = table.rows
    assert list(scored.trend) == ["2026-W51", "2026-W52", "2026-W53", "2027-W01", "2027-W02"]
    assert (scored.full_bank.score.correct, scored.full_bank.score.n, scored.raw.abstained) == (7, 8, 2)
    assert scored.entry.cost > 0
    assert (refused.grounded, refused.entry.week) == (None, "2027-W02")
