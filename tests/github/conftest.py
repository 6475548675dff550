import json
from pathlib import Path

import pytest

from pytest_cricket.github import api
from pytest_cricket.reports.json_report import write_run
from tests.support.github import FakeGitHub

STAND_IN = """
import json, os, shutil, sys
print(json.dumps({{"arguments": sys.argv[1:], "variables": list(os.environ)}}), file=open("seen.jsonl", "a"))
canned = "repeated.json" if "--cricket-repeats=1" not in sys.argv else "canned.json"
print("::error::printed by the app", file=sys.stderr, end="")
for argument in sys.argv:
    if argument.startswith("--cricket-json=") and os.path.exists(canned):
        os.makedirs(os.path.dirname(argument.partition("=")[2]), exist_ok=True)
        shutil.copy(canned, argument.partition("=")[2])
sys.exit({code})
"""


@pytest.fixture
def github(tmp_path, monkeypatch):
    """A job for a pull request has started."""
    monkeypatch.setattr(api, "PAUSES", (0, 0))
    (tmp_path / "runner").mkdir()
    fake = FakeGitHub(tmp_path / "runner", monkeypatch)
    fake.start_job()
    yield fake
    fake.close()


class CannedPytest:
    """`python -m pytest` finds a pytest.py in the working folder first, and that one starts in milliseconds."""

    def ends(self, code, run=None, repeated=None):
        Path("pytest.py").write_text(STAND_IN.format(code=code))
        for path, report in ((Path("canned.json"), run), (Path("repeated.json"), repeated)):
            path.unlink(missing_ok=True)
            if report:
                write_run(report, path)

    @property
    def runs(self):
        path = Path("seen.jsonl")
        return list(map(json.loads, path.read_text().splitlines())) if path.exists() else []

    def values(self, option):
        """What each run was last told for an option, which is what pytest obeys."""
        told = (dict(word.partition("=")[::2] for word in run["arguments"]) for run in self.runs)
        return [each.get(f"--cricket-{option}") for each in told]

    @property
    def seen(self):
        return self.runs[-1] if self.runs else None


@pytest.fixture
def canned(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    return CannedPytest()
