"""A baseline's replies are graded by today's judge, so that both sides are graded alike."""

import pytest

from tests.support.project import reader
from tests.support.provider import Raw

APP = "--cricket-model=app:mine:app"
GATE = ("--cricket-baseline=main.json", "--cricket-max-broken=0")
JUDGE = (
    "import pytest, words\n@pytest.fixture\ndef cricket_judge(): return lambda question, reply: words.RIGHT in reply"
)


@pytest.fixture
def app(project):
    project.bank([{"id": "q", "question": "Capital of France?", "answer": "Paris"}])
    return lambda reply: project.write("mine.py", f"def app(prompt): return {reply!r}")


@pytest.mark.parametrize("workers", ["0", "1"])
def test_a_judge_fixture_whose_import_changed_grades_both_sides(project, app, workers):
    project.conftest(JUDGE)
    project.write("words.py", "RIGHT = 'Lyon'")
    app("It is Paris.")
    assert project.run(APP, "--cricket-json=main.json").code == 0
    project.write("words.py", "RIGHT = 'Paris'")
    app("It is Nice.")
    ran = project.run(APP, *GATE, "-n", workers)
    assert (ran.code, ran.gates["max-broken", "app"]) == (1, "failed")


def test_a_stricter_judge_breaks_nothing_in_an_unchanged_app(project, app):
    project.conftest(JUDGE)
    project.write("words.py", "RIGHT = 'Paris'")
    app("It is Paris.")
    project.run(APP, "--cricket-json=main.json")
    project.write("words.py", "RIGHT = 'Paris, France'")
    project.conftest(f"# A new comment.\n{JUDGE}")
    ran = project.run(APP, *GATE)
    assert (ran.code, ran.outcomes, ran.report["comparisons"][0]["before"]) == (0, ["wrong"], 0)


def test_a_new_model_judge_regrades_and_its_failure_is_an_error(project, app, server):
    app("It is Paris.")
    project.run(APP, "--cricket-judge=rules", "--cricket-json=main.json")
    app("Paris, of course.")
    server.reply = lambda seen: Raw(400) if "It is Paris" in seen.prompt else reader(seen)
    failed = project.run(APP, "--cricket-judge=gpt-5-mini", *GATE)
    assert (failed.code, failed.outcomes, "could not be graded again" in failed.text) == (1, ["error"], True)
    server.reply = reader
    assert project.run(APP, "--cricket-judge=gpt-5-mini", *GATE).report["status"] == "passed"
