"""Asking a case several times, and asking a new miss again."""

import json
import threading

import pytest

from pytest_cricket.cli import main
from tests.support.project import number_of, reader, sums

ASK = ("--cricket-model=gpt-5", "--cricket-context=bank")
FLOOR = "--cricket-min-score=always-right=0.6"
WRONG = '{"number": -1}'


def outcomes(result):
    return "".join(trial["outcome"][0] for trial in result["trials"])


def keep_as_baseline(project):
    (project.path / "run.json").rename("main.json")


def test_each_trial_is_a_test_with_its_own_cassette_and_the_first_keeps_its_names(project, server):
    project.bank(sums(2))
    project.run(*ASK)
    first = project.cassettes
    server.reply = lambda seen: WRONG if number_of(seen.prompt) and seen.repeat == 2 else reader(seen)
    ran = project.run(*ASK, "--cricket-repeats=3", "--cricket-concurrency=1", "-v")
    assert [outcomes(result) for result in ran.results] == ["ccc", "ccw"]
    assert ran.summary("bank")["accuracy"] == 5 / 6
    assert "[q1-gpt-5-bank] CORRECT" in ran.output
    assert "[q1-gpt-5-bank-trial3] WRONG" in ran.output
    assert (len(server.seen), len(project.cassettes), set(first) < set(project.cassettes)) == (6, 6, True)
    again = project.run(*ASK, "--cricket-repeats=3", "--cricket-record=none", "-n", "2", FLOOR)
    assert (again.code, again.summary("bank")["scores"]["always-right"]["mean"]) == (1, 0.5)
    assert "--cricket-repeats" in project.run(*ASK, FLOOR).output
    assert [outcomes(result) for result in again.results] == ["ccc", "ccw"]


def test_dry_runs_shards_snapshots_and_budgets_count_trials(project, server):
    project.bank(sums(2))
    words = (*ASK, "--cricket-repeats=3")
    assert "gpt-5: 6 live calls" in project.run(*words, "--cricket-dry-run").text
    project.settings("[tool.cricket.models.gpt-5]\nprice = { request = 0.01 }")
    stopped = project.run(*words, "--cricket-budget=0.04")
    assert (stopped.code, len(server.seen)) == (2, 4)
    for k in (1, 2):
        project.run(*words, f"--cricket-shard={k}/2", f"--cricket-json={k}.json")
    assert main(["merge", "1.json", "2.json", "--json=all.json"]) == 0
    assert [outcomes(result) for result in json.loads((project.path / "all.json").read_text())["results"]] == [
        "ccc"
    ] * 2
    assert project.run(*words, "--cricket-snapshot", "--snapshot-update").code == 0
    assert project.run(*ASK, "--cricket-snapshot", "--snapshot-update").code == 0
    assert (project.path / "banks/__snapshots__/sums.ambr").read_text().count("'correct'") == 6


@pytest.fixture
def steady(project, server):
    """A baseline in which each of 8 questions was right five times. The prompt has changed since."""
    project.bank(sums(8))
    project.run(*ASK, "--cricket-repeats=5", "--cricket-record=off")
    keep_as_baseline(project)
    server.seen.clear()
    return (*ASK, "--cricket-baseline=main.json", "--cricket-max-broken=0", "--cricket-prompt=bold")


@pytest.mark.parametrize("extra", ["-n0", "-n2"])
def test_only_a_steady_question_that_misses_is_asked_again(project, server, steady, extra):
    server.reply = lambda seen: (
        WRONG if (n := number_of(seen.prompt)) == 3 or (n == 5 and seen.repeat < 1) else reader(seen)
    )
    ran = project.run(*steady, extra)
    asked = {result["id"]: outcomes(result) for result in ran.results if result["trials"]}
    assert (ran.code, ran.gates["max-broken", "bank"], asked.pop("q5"), set(asked)) == (1, "failed", "wccc", {"q3"})
    experiments = 5  # The baseline's request is sent again, to find the cause.
    assert (set(asked["q3"]), len(server.seen)) == ({"w"}, 8 + 3 + len(asked["q3"]) - 1 + experiments)
    assert ran.summary("bank")["accuracy"] == 6 / 8


def test_a_flaky_miss_passes_and_replays_but_is_broken_where_it_cannot_be_asked_again(
    project, server, steady, forget_keys
):
    server.reply = lambda seen: WRONG if number_of(seen.prompt) == 5 and not seen.repeat else reader(seen)
    project.run(*ASK, "--cricket-prompt=bold")
    with pytest.MonkeyPatch.context() as keyless:
        keyless.delenv("OPENAI_API_KEY")
        for mode in ("none", "missing"):
            fork = project.run(*steady, f"--cricket-record={mode}")
            assert (fork.code, fork.gates["max-broken", "bank"]) == (1, "failed")
    assert project.run(*steady).code == 0
    forget_keys()
    assert project.run(*steady, "--cricket-record=none").code == 0


def test_a_redacted_run_asks_again_too(project, server):
    project.bank(sums(8))
    project.run(*ASK, "--cricket-repeats=5", "--cricket-record=off", "--cricket-redact")
    keep_as_baseline(project)
    server.reply = lambda seen: WRONG if number_of(seen.prompt) == 5 and seen.repeat == 5 else reader(seen)
    ran = project.run(*ASK, "--cricket-baseline=main.json", "--cricket-max-broken=0", "--cricket-redact")
    assert (ran.code, sorted(map(outcomes, ran.results))[-1]) == (0, "wccc")


def test_a_stored_reply_is_no_further_trial(project):
    project.bank(sums(1))
    project.write("replies.jsonl", json.dumps({"id": "q0", "reply": '{"number": 0}'}))
    ran = project.run("--cricket-model=answers:replies.jsonl", "--cricket-repeats=5")
    assert (ran.code, ran.results[0]["trials"], "was read once" in ran.text) == (0, [], True)


def test_one_miss_of_a_critical_question_fails_the_run(project, server):
    project.bank([*sums(2), {**sums(3)[2], "critical": True}])
    assert project.run(*ASK, "--cricket-repeats=2", "--cricket-record=off").code == 0
    server.reply = lambda seen: WRONG if number_of(seen.prompt) == 2 and seen.repeat == 3 else reader(seen)
    assert project.run(*ASK, "--cricket-repeats=2", "--cricket-record=off").code == 1


CHAINED_APP = """
import openai
def app(prompt):
    def ask(text):
        return openai.OpenAI().responses.create(model="gpt-5", input=text).output_text
    return ask(f"Context: {ask('Plan: ' + prompt.question)} {prompt.question}")
"""


@pytest.mark.parametrize("model", [ASK, ("--cricket-model=app:mine:app",)])
def test_later_trials_do_not_outlive_the_recording_of_their_first(project, server, model):
    project.bank(sums(2))
    project.write("mine.py", CHAINED_APP)

    def replying(broken):
        def reply(seen):
            if seen.prompt.startswith("Plan"):  # So the app's second request differs from trial to trial.
                return f"plan {seen.repeat}"
            return WRONG if broken and number_of(seen.prompt) == 1 else reader(seen)

        server.seen.clear()
        server.reply = reply

    replying(broken=False)
    project.run(*model, "--cricket-repeats=5")
    keep_as_baseline(project)
    replying(broken=True)
    project.run(*model, "--cricket-record=all")
    for mode in ("none", "missing", "none"):
        ran = project.run(*model, "--cricket-baseline=main.json", "--cricket-max-broken=0", f"--cricket-record={mode}")
        assert (ran.code, "c" in outcomes(ran.results[1])) == (1, False)
    assert set(outcomes(ran.results[1])) == {"w"}


FORGETFUL_BOT = """
import json, os, pytest

@pytest.fixture(scope="session")
def index():
    open("setups.log", "a").write("index ")

@pytest.fixture
def cricket_model(index, tmp_path, cricket_question):
    turns = []
    def bot(prompt):
        turns.append(prompt)
        print("a reply that pytest captures")
        broken = os.environ["BROKEN"] == cricket_question.id and len(turns) == 1
        return json.dumps({"number": -1 if broken else int(cricket_question.answer)})
    yield bot
    open("setups.log", "a").write(f"{len(turns)} ")
"""
OWN_TEST = "import pytest\n@pytest.mark.cricket\ndef test_own(cricket_result):\n    open('bodies.log', 'a').write('x')"


@pytest.mark.parametrize("words", [("banks",), ("test_own.py", "-n1")])
def test_each_recheck_has_fresh_function_scoped_fixtures(project, monkeypatch, words):
    project.bank(sums(2))
    project.conftest(FORGETFUL_BOT)
    project.write("test_own.py", OWN_TEST)
    monkeypatch.setenv("BROKEN", "")
    project.run("--cricket", "banks", "--cricket-repeats=5")
    keep_as_baseline(project)
    monkeypatch.setenv("BROKEN", "q1")
    log = project.write("setups.log", "")
    ran = project.run("--cricket", *words, "--cricket-baseline=main.json", "--cricket-max-broken=0")
    asked = outcomes(ran.results[1])
    assert (ran.code, set(asked), "1 confirmed" in ran.text) == (1, {"w"}, True), ran.output
    assert log.read_text().split() == ["index", "1", *"1" * len(asked)]
    assert "pytest captures" not in ran.output
    assert len(list(ran.junit.iter("testcase"))) == 2 + len(ran.gates)
    assert words == ("banks",) or (project.path / "bodies.log").read_text() == "xx"


@pytest.mark.parametrize("fault", ["assert count < 3\n    yield", "yield\n    assert count != 1"])
def test_a_fixture_that_fails_between_rechecks_fails_the_run(project, monkeypatch, fault):
    project.bank(sums(1))
    project.conftest(FORGETFUL_BOT)
    monkeypatch.setenv("BROKEN", "")
    project.run("--cricket", "--cricket-repeats=5")
    keep_as_baseline(project)
    monkeypatch.setenv("BROKEN", "q0")
    fixture = "@pytest.fixture(autouse=True)\ndef frail(counts=[]):\n    counts.append(count := len(counts) + 1)"
    project.conftest(f"{FORGETFUL_BOT}\n{fixture}\n    {fault}")
    ran = project.run("--cricket", "--cricket-baseline=main.json", "--cricket-max-broken=0")
    assert (ran.code, ran.report["stopped"]) == (1, None)
    assert outcomes(ran.results[0]) == "wwee" if fault.startswith("assert") else ran.report["failed_tests"] == 1


def test_the_trials_of_a_wave_are_in_flight_together(project, server, steady):
    together = threading.Barrier(3, timeout=30)

    def reply(seen):
        if number_of(seen.prompt) == 3 and seen.repeat:
            together.wait()
        return WRONG if number_of(seen.prompt) == 3 and not seen.repeat else reader(seen)

    server.reply = reply
    assert outcomes(project.run(*steady, "--cricket-retries=0").results[3]) == "wccc"
