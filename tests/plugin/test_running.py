"""A bank, run as tests."""

import json
import shlex
import subprocess
import sys

import pytest

from tests.support.project import number_of, reader, sums
from tests.support.provider import busy

MODEL = "--cricket-model=gpt-5"


def test_each_question_is_asked_raw_and_grounded(project, server):
    project.bank(sums(3))
    ran = project.run(MODEL, "-v")
    assert ran.code == 0
    assert (ran.summary("raw")["wrong"], ran.summary("bank")["correct"], ran.summary("bank")["delta"]) == (3, 3, 1)
    assert "banks/sums.jsonl::test_question[q1-gpt-5-raw] WRONG" in ran.output
    assert "3 correct" in ran.output
    assert ran.report["texts"][ran.results[0]["context_text"]] == "Twice 0 is 0."


def test_junit_has_a_readable_case_for_each_question_and_gate(project, server):
    project.bank(sums(2))
    ran = project.run(MODEL, "--cricket-min-accuracy=80%")
    cases = {case.get("name"): case for case in ran.junit.iter("testcase")}
    assert cases["test_question[q1-gpt-5-raw]"].find("skipped").get("message").startswith("wrong: expected 2, given 3")
    assert "min-accuracy[gpt-5-bank]" in cases
    assert len(cases) == int(ran.junit[0].get("tests")) == 4 + 3


@pytest.mark.parametrize("workers", ["0", "2"])
def test_a_failed_gate_exits_1_and_fails_in_junit(project, server, workers):
    project.bank(sums(4))
    ran = project.run(MODEL, "--cricket-context=raw", "--cricket-min-accuracy=0.5", "-n", workers)
    assert (ran.code, ran.junit_failures, ran.report["status"]) == (1, ["min-accuracy[gpt-5-raw]"], "failed")


def test_errors_stay_in_the_denominator(project, server):
    """70% right, with two thirds of the misses failing as API errors, would be 87.5% of what is left."""
    project.bank(sums(30))
    server.reply = lambda seen: (
        reader(seen) if (n := number_of(seen.prompt)) < 21 else busy(500) if n < 27 else '{"number": -1}'
    )
    ran = project.run(
        MODEL, "--cricket-context=bank", "--cricket-min-accuracy=0.8", "--cricket-max-errors=99", "--cricket-retries=0"
    )
    assert (ran.summary("bank")["accuracy"], ran.summary("bank")["errors"]) == (0.7, 6)
    assert (ran.code, ran.gates["min-accuracy", "bank"]) == (1, "failed")


def test_errors_fail_the_run_unless_allowed(project, server):
    project.bank(sums(2))
    server.reply = lambda seen: busy(500) if number_of(seen.prompt) else reader(seen)
    words = (MODEL, "--cricket-context=bank", "--cricket-retries=0")
    assert project.run(*words).code == 1
    assert project.run(*words, "--cricket-max-errors=1").code == 0


def test_it_runs_without_syrupy(project, server):
    project.bank(sums(1))
    ran = project.pytester.runpytest("-p", "pytest_cricket.plugin", "--disable-plugin-autoload", MODEL)
    assert (ran.ret, ran.parseoutcomes()["correct"]) == (0, 1)


def test_strict_fails_each_miss(project, server):
    project.bank(sums(1))
    ran = project.run(MODEL, "--cricket-strict")
    assert (ran.code, ran.junit_failures) == (1, ["test_question[q0-gpt-5-raw]"])


def test_several_models_are_gated_apart(project, server):
    project.bank(sums(2))
    server.reply = lambda seen: reader(seen) if seen.body["model"] == "gpt-5" else '{"no_answer": true}'
    ran = project.run(MODEL, "--cricket-model=openai-chat:other", "--cricket-min-accuracy=0.4")
    assert ran.junit_failures == ["min-accuracy[openai-chat:other-bank]"]


def test_a_gate_on_one_type_comes_from_the_settings(project, server):
    project.bank([{**row, "type": "easy" if row["answer"] else "hard"} for row in sums(5)])
    project.settings('min-accuracy = 0.8\n[[tool.cricket.gates]]\ntype = "hard"\nmin-accuracy = "50%"')
    server.reply = lambda seen: reader(seen) if number_of(seen.prompt) else "{}"
    assert project.run(MODEL).junit_failures == ["min-accuracy[gpt-5-bank-hard]"]


@pytest.mark.parametrize(
    "narrowing", [("-k", "q1"), ("-m", "odd"), ("--deselect", "banks/sums.jsonl::test_question[q0")]
)
def test_gates_are_inconclusive_on_a_narrowed_run(project, server, narrowing):
    project.bank([{**row, "type": ["even", "odd"][n % 2]} for n, row in enumerate(sums(2))])
    ran = project.run(MODEL, "--cricket-min-accuracy=0.5", "--strict-markers", *narrowing)
    assert (ran.code, ran.gates["min-accuracy", "bank"], ran.report["narrowed"]) == (0, "inconclusive", narrowing[0])
    assert len(server.seen) == 2


def test_last_failed_after_a_failed_gate_judges_it_again(project, server):
    project.bank(sums(2))
    words = (MODEL, "--cricket-context=raw", "--cricket-min-accuracy=0.5")
    assert project.run(*words).code == project.run(*words, "--lf").code == 1


def test_last_failed_reruns_only_the_errors(project, server):
    project.bank(sums(2))
    project.bank(sums(1), "banks/other.jsonl")
    server.reply = lambda seen: busy(500) if number_of(seen.prompt) and not seen.repeat else reader(seen)
    words = (MODEL, "--cricket-context=bank", "--cricket-retries=0", "--cricket-min-accuracy=0.1")
    assert project.run(*words).code == 1
    ran = project.run(*words, "--lf")
    assert (ran.outcomes, ran.report["narrowed"]) == (["correct"], "--lf")


def test_stopping_at_the_first_failure_wastes_few_calls(project, server):
    project.bank(sums(100))
    ran = project.run(MODEL, "--cricket-strict", "-x")
    assert ran.code == 1
    assert ran.report["stopped"]
    assert len(server.seen) <= 4


@pytest.mark.parametrize("bank", ["banks/sums.jsonl", "--cricket-bank=quickstart"])
def test_the_rerun_command_runs_that_case_alone(project, server, bank):
    project.bank([{**row, "id": f"it's a [case] {n}::"} for n, row in enumerate(sums(3))])
    server.reply = lambda seen: '{"no_answer": true}'
    result = project.run(bank, MODEL, "--cricket-sample=3", "--cricket-judge=rules").results[1]
    again = project.run(*shlex.split(result["rerun"])[1:])
    assert [(each["id"], each["context"]) for each in again.results] == [(result["id"], result["context"])]


def test_free_text_goes_to_the_default_judge(project, server):
    project.bank([{"question": "Capital of France?", "answer": "Paris"}, {"question": "Of Peru?", "answer": "Lima"}])
    ran = project.run(MODEL)
    assert sorted(ran.outcomes) == ["correct", "wrong"]
    assert {seen.body["model"] for seen in server.seen if seen.judging} == {"claude-haiku-5-5"}


def test_an_unreadable_verdict_is_an_error_and_is_not_recorded(project, server):
    project.bank([{"question": "Capital of France?", "answer": "Paris"}])
    server.reply = lambda seen: "Looks good to me!" if seen.judging else reader(seen)
    ran = project.run(MODEL, "--cricket-judge=gpt-5-mini")
    assert (ran.code, ran.outcomes, len(project.cassettes)) == (1, ["error"], 1)


def test_a_new_judge_regrades_without_asking_the_model_again(project, server):
    project.bank([{"question": "Capital of France?", "answer": "Paris"}])
    project.run(MODEL, "--cricket-judge=rules")
    ran = project.run(MODEL, "--cricket-judge=rules", "--cricket-judge=gpt-5-mini")
    assert [seen.judging for seen in server.seen] == [False, True]
    assert ran.results[0]["votes"] == {"gpt-5-mini": "correct", "rules": "correct"}


def test_citations_are_requested_and_gated(project, server):
    project.bank(sums(2))
    server.reply = lambda seen: json.dumps({"number": 2 * number_of(seen.prompt), "sources": ["pages/1"]})
    ran = project.run(MODEL, "--cricket-context=bank", "--cricket-cite", "--cricket-min-verifiable=0.6")
    assert "[source: pages/0]" in "".join(seen.prompt for seen in server.seen)
    assert (ran.code, ran.summary("bank")["citations"]["verifiable"]) == (1, 0.5)


def test_a_floor_on_a_score_of_citations_asks_for_them(project, server):
    project.bank(sums(2))
    server.reply = lambda seen: json.dumps({"number": 2 * number_of(seen.prompt), "sources": ["pages/1"]})
    ran = project.run(MODEL, "--cricket-context=bank", "--cricket-min-score=citation-trust=0.9")
    assert (ran.gates["min-score", "bank"], ran.results[1]["scores"]["citation-trust"]) == ("failed", 1)


def test_questions_with_no_context_are_reported(project, server):
    project.bank([*sums(1), {"question": "What is 7 plus 7?", "answer": 14}])
    assert "1 of the 2 questions in sums have no context" in project.run(MODEL).text


def test_hostile_replies_stay_text(project, server):
    project.bank([{"question": "Capital of France?", "answer": "Paris"}])
    server.reply = lambda seen: "\x1b[2J\x00\ud800</testcase>\n::error::boom"
    ran = project.run(MODEL, "--cricket-judge=rules", "--cricket-strict", "-v", "-n", "1")
    assert ran.results[0]["reply"].startswith("\x1b[2J\x00\ud800")
    assert ran.junit_failures
    assert "\x1b" not in ran.output
    assert "::error" not in ran.output


def test_a_dry_run_counts_and_prices_without_calling(project, server):
    project.bank(sums(3))
    project.run(MODEL, "--cricket-context=raw")
    ran = project.run(MODEL, "--cricket-dry-run", "-n", "2")
    assert (ran.code, ran.report, len(server.seen)) == (0, None, 3)
    assert "3 cases would replay" in ran.text
    assert "gpt-5: 3 live calls" in ran.text
    assert "Estimated cost: $0.00" in ran.text


def test_asleep_it_imports_nothing_heavy_and_spends_nothing(project, server):
    project.bank(sums(1))
    project.settings('model = "gpt-5"')
    project.write(
        "test_light.py",
        "import sys, pytest\n"
        "def test_light():\n"
        "    assert 'pytest_cricket.plugin' in sys.modules\n"
        "    assert not {'openai', 'anthropic', 'vcr', 'pydantic', 'yaml', 'jinja2'} & set(sys.modules)\n"
        "@pytest.mark.cricket(bank='banks/sums.jsonl')\n"
        "def test_marked(cricket_result): pass\n",
    )
    done = subprocess.run([sys.executable, "-m", "pytest", "-p", "no:hypothesispytest"], capture_output=True, text=True)
    assert "1 passed, 1 skipped" in done.stdout
    assert not server.seen


def test_a_run_that_is_ended_early_never_exits_0(project, server):
    project.bank(sums(3))
    project.conftest("import pytest\ndef pytest_runtest_logfinish(nodeid): 'q1' in nodeid and pytest.exit('bye', 0)")
    assert project.run(MODEL).code == 2


def test_a_shard_with_no_question_passes(project, server):
    project.bank(sums(1))
    assert project.run(MODEL, "--cricket-shard=2/2").code == 0


def test_an_interrupt_between_two_lines_still_exits_2(project, server):
    project.bank(sums(1))
    project.conftest(
        "def interrupt(): raise KeyboardInterrupt\n"
        "interrupt.__code__ = interrupt.__code__.replace(co_linetable=b'\\xff')  # Eight instructions with no line.\n"
        "def pytest_runtest_logfinish(nodeid): 'raw' in nodeid and 'q0' in nodeid and interrupt()"
    )
    assert project.run(MODEL, process=True).code == 2


def test_recorded_cases_that_wait_behind_live_calls_are_still_replayed(project, server):
    project.bank(sums(30)[1::2])
    project.run(MODEL)
    project.bank(sums(30))
    server.seen.clear()
    ran = project.run(MODEL, "--cricket-concurrency=2")
    assert (ran.code, ran.summary("bank")["correct"], ran.report["usage"]["replayed"]) == (0, 30, 30)
    assert sorted(number_of(each.prompt) for each in server.seen) == sorted(2 * [*range(0, 30, 2)])
