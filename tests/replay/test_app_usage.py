"""The trials, tokens, cost and time of the calls that an app makes."""

import json
import threading

import pytest

from pytest_cricket.cli import main
from pytest_cricket.core.records.result import attempts
from pytest_cricket.reports.json_report import read_run
from tests.support.project import sums
from tests.support.provider import Raw, wire_body
from tests.support.replay import NONE, errors, events

PRICE = "[tool.cricket.models.served-model-1]\nprovider = 'openai'\nprice = { input = 10000, output = 0 }"


def trials(ran):
    return [trial["reply"] for trial in ran.results[0]["trials"]]


def test_each_trial_has_its_own_recording_and_the_first_keeps_its_name(project, app, server):
    server.reply = lambda seen: f"reply {seen.repeat}"
    app("app = with_urllib")
    (first,) = project.cassettes
    short = app("app = with_urllib", "--cricket-repeats=3", NONE)
    assert [trial.get("error") for trial in short.results[0]["trials"]] == [None, "cassette miss", "cassette miss"]
    live = trials(app("app = with_urllib", "--cricket-repeats=3"))
    assert live == trials(app("app = with_urllib", "--cricket-repeats=3", NONE)) == ["reply 0", "reply 1", "reply 2"]
    assert {path.stem.removeprefix(first.stem) for path in project.cassettes} == {"", "-t2", "-t3"}


@pytest.mark.parametrize("model", ["app:own:app", "gpt-5"])
def test_prune_keeps_later_trials_until_a_report_speaks_for_them(project, app, model):
    def left_after(*words):
        project.run(
            f"--cricket-model={model}", "--cricket-judge=rules", *["--cricket-context=raw"] * (":" not in model), *words
        )
        assert main(["prune", "run.json", "--delete"]) == 0
        return len(project.cassettes)

    project.write("own.py", "from clients import with_urllib as app")
    project.bank(sums(2))
    assert [left_after("--cricket-repeats=3"), left_after(), left_after("--cricket-repeats=2")] == [6, 6, 4]
    project.bank(sums(1))
    assert left_after() == 2


def test_tokens_and_cost_are_read_and_replay(project, app):
    project.settings(PRICE)
    for words in ([], [NONE]):
        (call,) = app("app = with_urllib", *words).results[0]["calls"]
        assert (call["input_tokens"], call["output_tokens"], call["cost"]) == (100, 10, 1)


@pytest.mark.parametrize(("usage", "tokens"), [({"prompt_tokens": 7, "completion_tokens": 2}, 2), (None, None)])
def test_a_streams_tokens_are_read_or_are_null(app, server, usage, tokens):
    server.reply = lambda seen: events({"choices": [{"delta": {"content": "0"}}]}, {"choices": [], "usage": usage})
    ran = app("def app(p): return requests.post(os.environ['UPSTREAM'] + '/chat/completions', json={}).text and '0'")
    (call,) = ran.results[0]["calls"]
    assert (call["output_tokens"], call["cost"], ran.report["usage"]["output_tokens"]) == (tokens, None, tokens)


@pytest.mark.parametrize("usage", [None, {"prompt_tokens": 0, "completion_tokens": 0}], ids=["absent", "zeros"])
def test_a_stream_with_no_usage_beside_a_priced_call_is_not_free(project, app, server, usage):
    project.settings(PRICE)
    server.reply = lambda seen: events({"model": "served-model-1", "usage": usage}) if "chat" in seen.path else "0"
    app("app = with_urllib")
    (project.path / "run.json").rename(project.path / "baseline.json")
    source = "def app(p): return requests.post(os.environ['UPSTREAM'] + '/chat/completions').text and with_urllib(p)"
    for words in ([], [NONE]):
        ran = app(source, "--cricket-baseline=baseline.json", "--cricket-max-cost-increase=0.2", *words)
        assert (ran.code, ran.gates["max-cost-increase", "app"]) == (1, "failed")
        assert (ran.report["usage"]["cost"], ran.report["usage"]["input_tokens"]) == (None, None)
    assert "A budget cannot be kept" in app(source, "--cricket-budget=9", "--cricket-record=all").text


GATHERS = "import asyncio\nasync def app(p): return (await asyncio.gather(with_aiohttp(p), with_aiohttp(p)))[0]"


@pytest.mark.parametrize(
    ("source", "settings"),
    [("app = with_urllib", "budget = 3.5\nconcurrency = 4"), (GATHERS, "budget = 3.5")],
    ids=["threads", "tasks"],
)
def test_the_budget_covers_an_apps_calls(project, app, server, source, settings):
    project.bank(sums(8))
    project.settings(f"{settings}\n{PRICE}")
    ran = app(source)
    assert (ran.code, len(server.seen), "The budget of $3.5" in ran.text) == (2, 3, True)


def test_a_budget_with_no_price_stops_the_run_after_one_call_which_is_kept(project, app, server):
    project.bank(sums(3))
    ran = app("app = with_urllib", "--cricket-budget=1")
    assert (ran.code, len(server.seen), len(project.cassettes)) == (4, 1, 1)
    assert "the price of served-model-1 is unknown" in ran.text


def test_an_app_is_timed_with_no_call(app):
    assert app("import time\ndef app(p): return time.sleep(0.05) or '0'").results[0]["seconds"] >= 0.05


@pytest.mark.parametrize(
    ("body", "seconds"),
    [
        ("return with_urllib(p) and with_urllib(p)", 200),
        ("return [*ThreadPoolExecutor(2).map(with_urllib, [p, p])][0]", 100),
    ],
    ids=["in turn", "side by side"],
)
def test_replayed_calls_count_at_their_recorded_time(project, app, server, body, seconds):
    both = threading.Barrier(2 if "map" in body else 1)
    server.delay, server.reply = 0.1, lambda seen: both.wait() * "" + "0"
    app(f"def app(p): {body}")
    recorded = [json.loads(path.read_text()) for path in project.cassettes]
    shares = sorted(each["metadata"]["cricket"]["share"] / each["metadata"]["cricket"]["seconds"] for each in recorded)
    assert (shares[0] < 0.99) == ("map" in body)
    for share, path, cassette in zip((100, seconds - 100), project.cassettes, recorded, strict=True):
        cassette["metadata"]["cricket"] |= {"seconds": 100, "share": share}
        path.write_text(json.dumps(cassette))
    assert seconds <= app(f"def app(p): {body}", NONE).results[0]["seconds"] < seconds + 50


def test_the_calls_of_a_judge_fixture_are_the_judges(project, app, server):
    project.bank([{"question": "Capital of France?", "answer": "Paris"}])
    project.conftest(
        "import pytest, clients\n@pytest.fixture(scope='session')\n"
        "def cricket_judge(): return lambda question, reply: reply in clients.with_urllib(question)"
    )
    project.write("own.py", "def app(p): return 'Paris'")
    ran = project.run("--cricket-model=app:own:app", "--cricket-repeats=2")
    roles = [call.role for trial in attempts(read_run(project.path / "run.json").results[0]) for call in trial.calls]
    assert (ran.outcomes, roles, len(project.cassettes)) == (["correct"], ["judge", "judge"], 1)


def test_calls_that_a_wrapper_makes_from_a_thread_pool_are_counted(project, server):
    project.bank(sums(2))
    project.conftest(
        "import pytest\nfrom concurrent.futures import ThreadPoolExecutor\n@pytest.fixture\n"
        "def cricket_model(cricket_model):\n"
        "    with ThreadPoolExecutor(2) as pool: yield lambda p: pool.submit(cricket_model, p).result()"
    )
    ran = project.run("--cricket-model=gpt-5", "--cricket-context=bank")
    assert [[call["cassette"].split("/")[1][:2] for call in each["calls"]] for each in ran.results] == [["q0"], ["q1"]]


def test_a_reply_that_was_cut_off_is_paid_for_once(project, server):
    project.bank(sums(1))
    server.reply = lambda seen: Raw(body=wire_body(seen.path, "", cut_off=True))
    first, second = (errors(project.run("--cricket-model=gpt-5", "--cricket-context=raw")) for _ in range(2))
    assert (first, None in first, len(server.seen)) == (second, False, 1)
