"""The gate around real pytest, with `inconclusive = "fail"`: honest changes pass, and breaks beside them do not."""

import json
import re
import shlex
from pathlib import Path

import pytest

from pytest_cricket.cli import main as cli
from pytest_cricket.github.gate import main as gate
from tests.support.github import zipped
from tests.support.project import PLUGINS
from tests.support.shop import SHOP, save


def push(github, *options):
    github.start_job("push")
    assert gate(options) == 0
    github.upload(zipped(Path(github.outputs["baseline"]).read_bytes()))


def pull_request(github):
    """The step's exit code, the questions that count against `max-broken`, and the comment."""
    github.start_job()
    code = gate([])
    report = json.loads(Path(github.outputs["reports"], "run.json").read_text())
    broken = [name for each in report["gates"] if each["name"] == "max-broken" for _, name in each["questions"]]
    return code, sorted(broken), github.comments[0]["body"]


def accept(github, comment, name, kind):
    """Run the command that the comment offers, on the report that the job uploaded."""
    command = re.search(rf"pytest-cricket (accept {name}\S* --as {kind})", comment)[1]
    assert cli([*shlex.split(command), f"--run={github.outputs['reports']}/run.json"]) == 0


@pytest.mark.slow
def test_a_new_price_a_retired_product_an_overruled_verdict_and_a_deleted_break(project, github, monkeypatch):
    monkeypatch.setenv("PYTEST_ADDOPTS", shlex.join(PLUGINS))
    project.settings('judge = "rules"\ninconclusive = "fail"')
    project.conftest(SHOP.format(scope="session"))
    save(project)
    push(github, "--args=--cricket-repeats=1")

    rows = {"lamp": {"answer": 25}, "sofa": None}
    pages = {"lamp": "The lamp costs 25 euros.", "sofa": "We no longer sell it."}
    replies = {"stool": "Three euros short of twenty."}
    save(project, rows, pages=pages, replies=replies)
    code, broken, comment = pull_request(github)
    assert (code, broken) == (1, ["sofa", "stool"]), "the new price needs no command"
    accept(github, comment, "sofa", "intended")
    accept(github, comment, "stool", "right")

    save(project, rows | {"rug": None}, pages=pages, replies=replies | dict.fromkeys(["rug", "mat"], "99 euros."))
    code, broken, comment = pull_request(github)
    assert (code, broken, "was removed, and is broken" in comment) == (1, ["mat", "rug"], True)

    # A break that is meant, with its question left in the bank, is excused until main has a baseline with it.
    accept(github, comment, "mat", "intended")
    save(project, rows, pages=pages, replies=replies | {"mat": "99 euros."})
    code, broken, comment = pull_request(github)
    assert (code, broken, "its removal is intended" in comment) == (0, [], True)

    save(project, rows, pages=pages, replies=replies)
    push(github)
    save(project, rows, pages=pages, replies=replies | {"mat": "99 euros."})
    assert pull_request(github)[:2] == (1, ["mat"])
