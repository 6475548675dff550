"""User code beside pytest: running ahead changes no result, and the verdict agrees with the exit code."""

import pytest

from tests.support.project import number_of, reader, sums
from tests.support.provider import busy

APP = ("--cricket-model=app:mine:app", "--cricket-judge=rules", "--cricket-concurrency=8")
SNAPSHOT = "# serializer version: 1\n# name: test_plain\n  1\n# ---\n"
READS_VARIABLE = "import os, time\ndef app(prompt):\n    time.sleep(0.002)\n    return os.environ['ANSWER']"


@pytest.mark.parametrize(
    ("conftest", "cause"),
    [
        (
            "@pytest.fixture(autouse=True)\n"
            "def tenant(cricket_question, monkeypatch): monkeypatch.setenv('ANSWER', str(cricket_question.answer))",
            "the function-scoped fixture tenant",
        ),
        (
            "def pytest_runtest_setup(item): os.environ['ANSWER'] = str(2 * int(re.search('q([0-9]+)', item.name)[1]))",
            "the hook pytest_runtest_setup",
        ),
    ],
)
def test_cases_wait_their_turn_where_each_test_sets_the_scene(project, monkeypatch, conftest, cause):
    monkeypatch.setenv("ANSWER", "")
    project.bank(sums(20))
    project.write("mine.py", READS_VARIABLE)
    project.conftest(f"import os, pytest, re\n{conftest}")
    ran = project.run(*APP)
    assert (ran.outcomes, f"one at a time, because {cause}" in ran.text) == (["correct"] * 20, True)


def test_an_endpoints_variable_is_read_in_its_own_test(project, server, monkeypatch):
    monkeypatch.setenv("TENANT", "first")
    project.bank(sums(12))
    project.settings(
        f'judge = "rules"\nconcurrency = 8\n[tool.cricket.models.bot]\nurl = "{server.url}/ask"\n'
        'answer = "choices[0].message.content"\nrequest = { input = "{question}", tenant = "${TENANT}" }'
    )
    project.conftest(
        "import pytest\n@pytest.fixture(autouse=True)\n"
        "def tenant(cricket_question, monkeypatch): monkeypatch.setenv('TENANT', str(cricket_question.answer))"
    )
    server.reply = lambda seen: f"It is {seen.body['tenant']}."
    assert project.run("--cricket-model=bot").outcomes == ["correct"] * 12


@pytest.mark.parametrize(
    ("name", "source"),
    [
        ("conftest.py", "def pytest_sessionfinish(session): session.exitstatus = 1"),
        ("__snapshots__/test_plain.ambr", f"{SNAPSHOT}# name: test_unused\n  1\n# ---\n"),
    ],
)
def test_a_run_that_something_else_fails_does_not_say_passed(project, server, name, source):
    project.bank(sums(1))
    project.write("test_plain.py", "def test_plain(snapshot): assert snapshot == 1")
    project.write("__snapshots__/test_plain.ambr", SNAPSHOT)
    project.write(name, source)
    ran = project.run("--cricket-model=gpt-5", "--cricket-min-accuracy=0.5")
    assert (ran.code, ran.report["status"], "PASSED:" in ran.output) == (1, "failed", False)
    assert "1 failed" in ran.output.strip().splitlines()[-1]


def test_last_failed_fails_a_gate_that_the_banks_it_skips_could_not_save(project, server):
    project.bank(sums(8), "banks/a.jsonl")
    project.bank(sums(1, question="What is 99 plus 99?"), "banks/b.jsonl")
    server.reply = lambda seen: '{"number": -1}' if seen.repeat or number_of(seen.prompt) == 99 else busy(500)
    words = ("--cricket-model=gpt-5", "--cricket-context=bank", "--cricket-retries=0")
    assert project.run(*words).code == 1
    ran = project.run(*words, "--lf", "--cricket-min-accuracy=0.5")
    assert (ran.code, ran.report["narrowed"], len(ran.results), len(ran.report["unasked"])) == (1, "--lf", 8, 1)


def test_inconclusive_can_be_made_to_fail(project, server):
    project.bank(sums(2))
    words = ("--cricket-model=gpt-5", "--cricket-min-accuracy=0.9", "-k", "q0")
    assert (project.run(*words).code, project.run(*words, "--cricket-inconclusive=fail").code) == (0, 1)


def test_a_key_in_a_reply_a_passage_a_print_or_a_traceback_is_in_no_report(project, monkeypatch):
    key = "k3y-" + "0123456789abcdef"
    monkeypatch.setenv("SHOP_API_KEY", key)
    project.bank(sums(2))
    project.write(
        "mine.py",
        "import os\nfrom pytest_cricket import Passage, Reply\nKEY = os.environ['SHOP_API_KEY']\n"
        "def app(p):\n    print(KEY)\n    assert '0' in p.question, KEY\n    return Reply(KEY, [Passage(KEY, KEY)])",
    )
    project.write(
        "test_own.py",
        "import pytest\n@pytest.mark.cricket\ndef test_own(cricket_result): assert not cricket_result.reply",
    )
    reports = [f"--cricket-{kind}=out/report.{kind}" for kind in ("html", "markdown", "csv")]
    ran = project.run(*APP[:2], *reports, "-vv", "-rA", "-ojunit_logging=all")
    written = [*project.path.glob("out/*"), project.path / "run.json", project.path / "junit.xml"]
    assert (ran.outcomes[1], len(written)) == ("error", 5)
    assert [text for text in [ran.output, *(path.read_text() for path in written)] if key in text] == []


def test_deleting_the_questions_that_broke_does_not_pass_but_a_sample_removes_none(project, server):
    project.bank(sums(20))
    words = ("--cricket-model=gpt-5", "--cricket-context=bank")
    project.run(*words, "--cricket-json=main.json")
    gate = (*words, "--cricket-baseline=main.json", "--cricket-max-drop=0")
    assert project.run(*gate).report["status"] == project.run(*gate, "--cricket-sample=10").report["status"] == "passed"
    project.bank(sums(10))
    assert project.run(*gate).report["status"] == "passed"
    server.reply = lambda seen: reader(seen) if number_of(seen.prompt) < 10 else '{"number": -1}'
    assert project.run(*gate, "--cricket-record=all").report["status"] == "failed"


def test_an_app_that_stops_returning_its_sources_does_not_pass(project):
    project.bank(sums(8))
    app = "def app(p):\n    n = int(p.question.split()[2])\n    return {'text': str(2 * n), 'sources': [f'pages/{n}']}"
    project.write("mine.py", app)
    project.run(*APP, "--cricket-json=main.json")
    project.write("mine.py", app.replace("'sources'", "'pages'"))
    ran = project.run(*APP, "--cricket-baseline=main.json")
    assert (ran.report["status"], ran.gates["recall-regression", "app"]) == ("inconclusive", "inconclusive")
