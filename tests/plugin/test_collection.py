"""Which banks and tests a run collects."""

import pytest

from pytest_cricket.cli import main
from tests.support.project import reader, sums
from tests.support.provider import busy

MODEL = "--cricket-model=gpt-5"


def banks_of(ran):
    return {result["bank"] for result in ran.results}


@pytest.fixture
def several(project, server):
    for name in ("banks/first.jsonl", "data/second.jsonl", "build/third.jsonl"):
        project.bank(sums(1), name)
    project.write("banks/more.yaml", "- question: What is 1 plus 1?\n  answer: 2\n")
    project.write("tests/test_plain.py", "def test_plain(): pass")
    project.write("tests/payload.json", "{}")
    project.write("pyproject.toml", '[tool.pytest.ini_options]\ntestpaths = ["tests"]\npython_functions = ["test_p*"]')
    return project


@pytest.mark.parametrize(
    ("words", "banks", "plain"),
    [
        ([], {"first", "more"}, True),
        (["tests"], {"first", "more"}, True),
        (["--ignore=banks/more.yaml"], {"first"}, True),
        (["data/second.jsonl"], {"second"}, False),
        (["data"], {"second"}, False),
        (["--cricket-bank=data/second.jsonl", "banks/more.yaml"], {"second", "more"}, False),
        (["--cricket-bank=build/third.jsonl", "."], {"third"}, True),
        (["--cricket-bank=t20i", "--cricket-sample=1", "--cricket-replies=json"], {"t20i"}, False),
    ],
)
def test_which_banks_run(several, words, banks, plain):
    ran = several.run(MODEL, "-v", *words)
    assert (banks_of(ran), "test_plain PASSED" in ran.output, ran.report["narrowed"]) == (banks, plain, None)


def test_configured_banks_replace_the_folder_and_are_found_from_a_subfolder(several, monkeypatch):
    several.settings('bank = ["data/second.jsonl"]')
    monkeypatch.chdir("tests")
    several.run(MODEL, "--cricket-json=../kept.json")
    assert '"bank": "second"' in (several.path / "kept.json").read_text()
    assert len(several.cassettes) == 2


def test_collect_only_needs_no_key(project):
    project.bank(sums(1, id="Ünï/code [1]"))
    ran = project.run(MODEL, "--collect-only", "-q")
    assert ran.code == 0
    assert "banks/sums.jsonl::test_question[_n_/code_1_-" in ran.output


def test_a_type_named_like_a_marker_does_not_act_as_one(project, server):
    project.bank([{**row, "type": name} for row, name in zip(sums(3), ["skip", "xfail", "How to"], strict=True)])
    strict = ("--strict-markers", "-Werror")
    assert project.run(MODEL, *strict).summary("bank")["correct"] == 3
    assert len(project.run(MODEL, "-m", "How_to or type_skip").results) == 4


def test_weekly_rotations_cover_the_bank(project, server, monkeypatch):
    project.bank(sums(8))
    asked = []
    for week in range(4):
        monkeypatch.setenv("SOURCE_DATE_EPOCH", str(1_797_800_000 + week * 7 * 86400))
        ran = project.run(MODEL, "--cricket-sample=2", "--cricket-rotation=week", "--cricket-context=raw")
        asked += [result["id"] for result in ran.results]
    assert sorted(asked) == [f"q{n}" for n in range(8)]


MARKED = """
import pytest

@pytest.mark.cricket(bank="qa.jsonl")
def test_own({arguments}):
    {body}
"""


def test_a_marked_test_counts_in_gates_and_shares_cassettes(project, server):
    project.bank(sums(2), "qa.jsonl")
    body = "assert cricket_model(cricket_question).text == cricket_result.reply and cricket_context in ('raw', 'bank')"
    arguments = "cricket_question, cricket_model, cricket_context, cricket_result"
    project.write("test_own.py", MARKED.format(arguments=arguments, body=body))
    ran = project.run(MODEL, "test_own.py", "qa.jsonl", "--cricket-min-delta=1")
    assert (ran.code, len(ran.results), len(server.seen), ran.gates["min-delta", "bank"]) == (0, 4, 4, "passed")


def test_a_marked_test_that_fails_fails_the_run(project, server):
    project.bank(sums(1), "qa.jsonl")
    project.write("test_own.py", MARKED.format(arguments="cricket_result", body="assert cricket_result.correct"))
    ran = project.run(MODEL)
    assert (ran.code, ran.report["status"], ran.junit_failures) == (1, "failed", ["test_own[q0-gpt-5-raw]"])


def test_a_marked_test_of_questions_alone_needs_no_model(project):
    project.bank(sums(2), "qa.jsonl")
    body = "assert cricket_judge(cricket_question, f'It is {cricket_question.answer}.').outcome == 'correct'"
    project.write("test_own.py", MARKED.format(arguments="cricket_question, cricket_judge", body=body))
    ran = project.run("--cricket", "--cricket-judge=rules")
    assert ran.code == 0
    assert "2 passed" in ran.output
    assert project.run("--cricket", "--cricket-min-accuracy=0.5").code == 4


def test_a_skipped_marked_test_is_not_paid_for(project, server):
    project.bank(sums(2), "qa.jsonl")
    skipped = MARKED.format(arguments="cricket_result", body="pass").replace("def", "@pytest.mark.skip\ndef")
    project.write("test_own.py", skipped)
    project.bank(sums(1))
    ran = project.run(MODEL, "--cricket-min-accuracy=0.5")
    assert (ran.code, len(server.seen), ran.gates["min-accuracy", "bank"]) == (0, 2, "passed")
    assert "Not tested: 4 cases that the project's tests skipped" in ran.text
    assert project.run(MODEL, "--cricket-min-accuracy=0.5", "--cricket-context=raw").code == 1


def test_skipping_a_whole_mode_does_not_pass_its_gates(project, server):
    project.bank(sums(2), "qa.jsonl")
    skips = "@pytest.fixture(autouse=True)\ndef only_raw(cricket_context): cricket_context == 'raw' or pytest.skip()"
    project.write("test_own.py", MARKED.format(arguments="cricket_result", body="pass") + skips)
    ran = project.run(MODEL, "--cricket-min-answer-rate=0.5")
    assert (ran.code, ran.gates["min-answer-rate", "bank"]) == (1, "failed")
    for k in (1, 2):
        shard = (f"--cricket-shard={k}/2", f"--cricket-json={k}.json")
        assert project.run(MODEL, "--cricket-min-answer-rate=0.5", *shard).code == 0
    assert main(["merge", "1.json", "2.json"]) == 1


@pytest.mark.parametrize("workers", ["0", "2"])
def test_two_tests_of_one_case_share_one_attempt(project, server, workers):
    project.bank(sums(3), "qa.jsonl")
    project.write("test_own.py", MARKED.format(arguments="cricket_result", body="pass"))
    server.reply = lambda seen: reader(seen) if seen.repeat else busy(500)
    ran = project.run(MODEL, "qa.jsonl", "test_own.py", "--cricket-context=bank", "--cricket-retries=0", "-n", workers)
    assert (ran.outcomes, len(server.seen)) == (["error"] * 3, 3)


def test_setup_only_asks_nothing(project, server):
    project.bank(sums(1), "qa.jsonl")
    project.write("test_own.py", MARKED.format(arguments="cricket_result", body="pass"))
    assert (project.run(MODEL, "--setup-only").code, server.seen) == (0, [])


def test_banks_in_subfolders_run(project, server):
    for name in ("banks/top.jsonl", "banks/billing/inner.jsonl", "banks/_drafts/draft.jsonl"):
        project.bank(sums(1), name)
    assert banks_of(project.run(MODEL)) == banks_of(project.run(MODEL, "banks")) == {"top", "inner"}


def test_a_strict_run_that_selects_no_case_fails(several):
    words = (MODEL, "-k", "test_plain", "--cricket-min-accuracy=0.5")
    assert (several.run(*words).report["status"], several.run(*words, "--cricket-strict").code) == ("inconclusive", 1)


def test_a_collection_error_under_xdist_spends_nothing(several, server):
    several.write("tests/test_broken.py", "import nowhere")
    assert several.run(MODEL, "-n", "2").code != 0
    assert not server.seen
    assert several.run(MODEL, "--continue-on-collection-errors").gates["max-errors", "raw"] == "passed"
