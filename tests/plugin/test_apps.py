"""Plugging in a retriever, an app or a judge."""

import pytest

from tests.support.project import sums

MODEL = "--cricket-model=gpt-5"
RULES = "--cricket-judge=rules"
RETRIEVER = """
import re, sqlite3, pytest
from pytest_cricket import Passage

@pytest.fixture(scope="{scope}")
def cricket_retriever():
    db = sqlite3.connect(":memory:")  # It refuses any other thread.
    def retrieve(question):
        (n,) = db.execute("select ?", [int(re.search("[0-9]+", question)[0])]).fetchone()
        return [Passage("Filler.", "pages/other")] + [Passage("The page.", f"pages/{{n}}#2")] * (n < {found})
    yield retrieve
    db.close()
"""


@pytest.mark.parametrize("scope", ["session", "function"])
def test_the_model_reads_what_the_retriever_returns(project, server, scope):
    project.bank(sums(4))
    project.conftest(RETRIEVER.format(scope=scope, found=3))
    ran = project.run(MODEL)
    retrieval = ran.summary("retrieval")["retrieval"]
    assert (ran.code, retrieval["recall"], retrieval["mrr"]) == (0, 0.75, 0.375)
    assert sum("Filler.\n\nThe page." in seen.prompt for seen in server.seen) == 3


def test_recall_is_gated_with_no_model_and_against_a_baseline(project):
    project.bank(sums(80))
    project.conftest(RETRIEVER.format(scope="session", found=80))
    assert project.run("--cricket", "--cricket-min-recall=0.9").code == 0
    (project.path / "run.json").rename("main.json")
    assert project.run("--cricket", "--cricket-baseline=main.json").report["status"] == "passed"
    project.conftest(RETRIEVER.format(scope="session", found=60))
    ran = project.run("--cricket", "--cricket-min-recall=0.9", "--cricket-baseline=main.json")
    assert (ran.code, len(ran.junit_failures)) == (1, 2)


def test_recall_cannot_pass_on_passages_with_no_ids(project, server):
    project.bank(sums(2))
    project.conftest("import pytest\n@pytest.fixture\ndef cricket_retriever(): return lambda q: ['text']")
    assert project.run(MODEL, "--cricket-min-recall=0").code == project.run("--cricket").code == 1


@pytest.mark.parametrize(
    "body",
    [
        "def app(prompt): return 'It comes to 2.'",
        "async def app(prompt): return Reply('It comes to 2.', ['pages/1'])",
        "def app(prompt): return {'answer': '{\"number\": 2}', 'sources': [{'id': 'pages/1.md'}]}",
        "def app(prompt): yield from ['It is ', '2.']",
        "async def app(prompt): yield 'Two.'",
    ],
)
def test_an_app_runs_once_and_may_reply_in_prose(project, body):
    project.bank(sums(2)[1:])
    project.write("pkg/mine.py", f"from pytest_cricket import Reply\n{body}")
    ran = project.run("--cricket-model=app:pkg.mine:app", RULES)
    (result,) = ran.results
    assert (result["context"], result["outcome"], result["rank"]) == ("app", "correct", 1 if "pages" in body else None)


def test_an_app_never_sees_the_answer(project):
    project.bank([{"question": "What is the word?", "answer": "swordfish", "context": "It is swordfish."}])
    project.write("mine.py", "import dataclasses\ndef app(prompt): return str(dataclasses.astuple(prompt))")
    assert "swordfish" not in project.run("--cricket-model=app:mine:app", RULES).results[0]["reply"]


def test_prose_can_be_held_to_json(project):
    project.bank(sums(1))
    project.write("mine.py", "def app(prompt): return 'It is 0.'")
    assert project.run("--cricket-model=app:mine:app", "--cricket-replies=json").outcomes == ["invalid"]


@pytest.mark.parametrize("concurrency", [[], ["--cricket-concurrency=2"]])
@pytest.mark.parametrize(
    ("body", "error"),
    [
        ("def app(p): return 1 / 0", "the app raised ZeroDivisionError"),
        ("async def app(p): raise SystemExit(0)", "the app raised SystemExit"),
        ("def app(p): return None", "the app returned the wrong type"),
        ("def app(p):\n    try: time.sleep(3)\n    except Exception: return '0'", "the app timed out"),
        ("async def app(p): await asyncio.sleep(30)", "the app timed out"),
    ],
)
def test_an_apps_failure_is_that_cases_error(project, body, error, concurrency):
    project.bank(sums(1))
    project.write("mine.py", f"import asyncio, time\n{body}")
    timeout = f"--cricket-timeout={0.1 if 'sleep' in body else 60}"
    ran = project.run("--cricket-model=app:mine:app", RULES, timeout, *concurrency)
    assert (ran.code, ran.results[0]["error"]) == (1, error)
    assert "raised" not in error or 'mine.py", line 2, in app' in ran.results[0]["reason"]


@pytest.mark.parametrize(("setting", "peak"), [("", "1"), ("concurrency = 3", "3")])
def test_user_code_runs_one_case_at_a_time_unless_concurrency_is_set(project, setting, peak):
    project.bank(sums(12))
    project.settings(setting)
    project.write(
        "mine.py",
        "import time\nrunning = []\n"
        "def app(p):\n    running.append(p); time.sleep(0.03); seen = len(running); running.pop(); return str(seen)",
    )
    assert max(result["reply"] for result in project.run("--cricket-model=app:mine:app", RULES).results) == peak


OWN_MODEL = "import pytest\n@pytest.fixture\ndef cricket_model(): return lambda prompt: 'It is 0.'"


def test_the_command_line_beats_a_fixture_and_a_fixture_beats_the_settings(project, server):
    project.bank(sums(1))
    project.settings('model = "claude-sonnet-5"\njudge = "rules"')
    project.conftest(OWN_MODEL)
    assert {result["model"] for result in project.run("--cricket").results} == {"app"}
    assert {result["model"] for result in project.run(MODEL).results} == {"gpt-5"}


def test_a_fixture_can_wrap_the_named_model(project, server):
    project.bank(sums(1))
    project.conftest(
        "import pytest\n@pytest.fixture\n"
        "def cricket_model(cricket_model): return lambda prompt: cricket_model(prompt).text.replace('1', '0')"
    )
    assert (project.run(MODEL).outcomes, len(project.cassettes)) == (["correct"] * 2, 2)


def test_a_judge_fixture_grades(project, server):
    project.bank([{"question": "Capital of Peru?", "answer": "Lima"}])
    judge = "import pytest\n@pytest.fixture\ndef cricket_judge(): return lambda question, reply: {}"
    project.conftest(judge.format("'Paris' in reply"))
    assert project.run(MODEL).outcomes == ["correct"]
    project.conftest(judge.format("'maybe'"))
    assert project.run(MODEL).results[0]["error"] == "the judge returned the wrong type"


@pytest.mark.parametrize("body", ["raise OSError('no index')", "pytest.skip('no index')"])
@pytest.mark.parametrize(
    "fixture", ["@pytest.fixture\ndef cricket_retriever():", "@pytest.fixture(autouse=True)\ndef a():"]
)
def test_a_fixture_that_fails_or_skips_cannot_make_a_green_run(project, server, fixture, body):
    project.bank(sums(1))
    project.conftest(f"import pytest\n{fixture} {body}")
    ran = project.run(MODEL)
    assert (ran.code, set(ran.outcomes)) == (1, {"error"})
    assert "no index" in ran.text


@pytest.mark.parametrize(
    ("place", "source", "message"),
    [
        ("tests/conftest.py", OWN_MODEL, "defines cricket_model, which the banks cannot see"),
        ("conftest.py", OWN_MODEL.replace("fixture", "fixture(params=[1, 2])"), "parametrized fixture"),
        ("conftest.py", "import pytest\n@pytest.fixture\ndef cricket_retriever(): return []", "must return a function"),
    ],
)
def test_an_override_that_would_not_work_is_refused(project, server, place, source, message):
    project.bank(sums(1))
    project.write(place, source)
    ran = project.run(MODEL)
    assert (ran.code, server.seen) == (4, [])
    assert message in ran.text
