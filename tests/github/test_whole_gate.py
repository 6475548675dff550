"""The gate around real pytest: a push to main, then pull requests."""

from pathlib import Path

import pytest

from pytest_cricket.github.gate import main
from tests.support.banks import save
from tests.support.github import zipped
from tests.support.provider import KEY, FakeProvider

CONFTEST = """
import pytest
from pytest_cricket import Passage

@pytest.fixture(scope="session")
def cricket_retriever():
    def retrieve(question):
        plan = {plan}
        return [Passage(f"Plan {{plan}} is teal.", f"plans/{{plan}}")]
    return retrieve
"""
JUDGE = """
@pytest.fixture(scope="session")
def cricket_judge():
    return lambda question, reply: question.answer in reply.lower()
"""


@pytest.mark.slow
def test_a_push_and_then_a_new_judge_a_broken_answer_and_a_retrieval_bug(github, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "banks").mkdir()
    save(
        tmp_path,
        "banks/b.csv",
        "question,answer,source\n" + "".join(f"Colour of {n},teal,plans/{n}\n" for n in range(9)),
    )
    save(tmp_path, "pyproject.toml", '[tool.cricket]\nmodel = "openai-chat:m"\ncontext = "retrieval"\njudge = "rules"')
    save(tmp_path, "conftest.py", CONFTEST.format(plan="question[-1]"))

    with FakeProvider(lambda seen: "Teal.") as provider:
        github.start_job("push", OPENAI_API_KEY=KEY, OPENAI_BASE_URL=provider.url)
        assert main([]) == 0
    assert len(provider.seen) == 9 * 5
    github.upload(zipped(Path(github.outputs["baseline"]).read_bytes()))

    # A new judge does not strand the baseline.
    save(tmp_path, "conftest.py", CONFTEST.format(plan="question[-1]") + JUDGE)
    github.start_job(fork=True, OPENAI_API_KEY="")
    assert main([]) == 0
    assert "Against the baseline" in github.summary

    with FakeProvider(lambda seen: "Red." if "Plan 3" in seen.prompt else "Teal.") as provider:
        github.start_job(OPENAI_API_KEY=KEY, OPENAI_BASE_URL=provider.url)
        assert main(["--args=--cricket-prompt=bold"]) == 1
    assert "5 of 5 trials before, 0 of" in github.comments[0]["body"]
    assert sum("Plan 3" not in seen.prompt for seen in provider.seen) == 8

    save(tmp_path, "conftest.py", CONFTEST.format(plan="int(question[-1]) + 1"))
    github.start_job(fork=True)
    assert main([]) == 1
    assert "Cause: probably retrieval" in github.summary
    reports = {path.name for path in Path(github.outputs["reports"]).iterdir()}
    assert reports == {"run.json", "report.html", "summary.md", "junit.xml", "baseline.json"}
