"""The example app, changed as pull requests would change it. No key is set and no model is running."""

import re
import shutil
from pathlib import Path

import pytest

EXAMPLE = Path(__file__).parents[2] / "examples/retrieval_app"


@pytest.fixture
def pull_request(project):
    shutil.copytree(EXAMPLE, project.path, dirs_exist_ok=True, ignore=shutil.ignore_patterns("__pycache__"))
    main = project.run("--cricket", "--cricket-record=none")
    assert (main.code, main.report["status"], main.report["usage"]["replayed"]) == (0, "passed", 40)
    (project.path / "run.json").rename("main.json")

    def change(old, new, *words):
        source = (project.path / "scorebook.py").read_text()
        assert old in source
        project.write("scorebook.py", source.replace(old, new))
        reports = ("--cricket-baseline=main.json", "--cricket-markdown=summary.md")
        ran = project.run("--cricket", "--cricket-record=none", *reports, *words)
        return ran, (project.path / "summary.md").read_text()

    return change


def test_a_harmless_refactor_passes(pull_request):
    ran, _ = pull_request('re.findall(r"\\w+", question)', 'filter(None, re.split(r"\\W+", question.lower()))')
    assert (ran.code, ran.gates["regression", "retrieval"]) == (0, "passed")


@pytest.mark.parametrize("words", [[], ["--cricket-model=none"]])
def test_a_retrieval_bug_fails_and_is_named(pull_request, words):
    """FTS5's scores are negative, so sorting them downwards puts the worst match first."""
    ran, summary = pull_request("bm25(pages, 0, 3, 1), id", "bm25(pages, 0, 3, 1) DESC, id", *words)
    assert (ran.code, ran.gates["min-recall", "retrieval"]) == (1, "failed")
    assert re.search("Cause: (probably )?retrieval", summary)


def test_a_changed_prompt_is_not_masked_by_the_recording(pull_request):
    ran, summary = pull_request("in one short sentence", "at length")
    assert (ran.code, {result["error"] for result in ran.results}) == (1, {"cassette miss"})
    assert not re.search("Cause: (probably )?retrieval", summary)
