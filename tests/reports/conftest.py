import pytest

from pytest_cricket.reports.json_report import read_run
from tests.support.shop import SHOP, asking, save

GATED = ("--cricket", "--cricket-baseline=main.json", "--cricket-max-broken=0")


@pytest.fixture
def edited_shop(project):
    """A real run with one plain break, and each kind of edit to the bank."""
    project.settings('judge = "rules"')
    project.conftest(SHOP.format(scope="session"))
    save(project)
    project.run("--cricket", "--cricket-repeats=5", "--cricket-json=main.json")
    chair = {"id": "chair", "question": asking("chair"), "answer": 5, "source": "chair"}
    save(
        project,
        {"lamp": {"answer": 25}, "sofa": None, "bed": None, "vase": {"must_not_include": None}, "chair": chair},
        pages={"lamp": "The lamp costs 25 euros.", "sofa": "We no longer sell it.", "chair": "6 euros"},
        replies={"stool": "Three euros short of twenty.", "vase": "16 euros STAFF"},
    )
    project.run(*GATED)
    return read_run(project.path / "run.json")
