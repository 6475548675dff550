"""A provider that misbehaves."""

import itertools
import json
import threading

import pytest

from pytest_cricket.core.errors import CaseError, RunStopped, UsageError
from pytest_cricket.models import retrying
from pytest_cricket.models.providers import errors
from pytest_cricket.models.providers.access import Access
from pytest_cricket.replay.pacing import CallLimits, Pacer, Spent, wait_for
from tests.support.project import reader, sums
from tests.support.provider import KEY, Raw

MODEL = "--cricket-model=gpt-5"
FAULTS = {
    "429": Raw(429),
    "500": Raw(500),
    "529": Raw(529),
    "dropped": Raw(fault="drop"),
    "hang": Raw(fault="hang"),
    "drip": Raw(fault="drip"),
    "dripped headers": Raw(fault="drip headers"),
    "dripped error": Raw(500, fault="drip"),
    "half a body": Raw(fault="half"),
    "html": Raw(body=b"<html>Sign in</html>", headers={"Content-Type": "text/html"}),
    "half of the JSON": Raw(body=b'{"output": [{"ty'),
    "an error under 200": Raw(body={"error": {"message": "overloaded"}}),
}


@pytest.fixture
def impatient(ask, fault):
    ask.configure(f"timeout = {0.4 if fault.startswith(('hang', 'drip')) else 60}")
    return lambda: ask("claude-sonnet-5" if fault == "529" else "gpt-5")


@pytest.mark.parametrize("fault", FAULTS)
def test_a_retry_gets_the_healthy_reply(ask, server, impatient, fault):
    server.reply = lambda seen: "Four." if seen.repeat else FAULTS[fault]
    assert (impatient().text, len(ask.stored)) == ("Four.", 1)


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_that_lasts_is_an_error_and_is_not_recorded(ask, server, impatient, fault):
    server.reply = lambda seen: FAULTS[fault]
    with pytest.raises(CaseError, match="timed out" if fault.startswith(("hang", "drip")) else "tried 2 times"):
        impatient()
    assert (ask.stored, len(server.seen)) == ([], 2)


def test_such_an_error_fails_the_run(project, server):
    project.bank(sums(1))
    server.reply = lambda seen: Raw(500)
    ran = project.run(MODEL, "--cricket-retries=1")
    assert (ran.code, ran.outcomes, project.cassettes) == (1, ["error"] * 2, [])


def test_retry_after_is_honoured(project, server):
    project.bank(sums(1))
    server.reply = lambda seen: reader(seen) if seen.repeat else Raw(429, headers={"Retry-After": "0.3"})
    project.run(MODEL, "--cricket-context=raw")
    assert server.seen[1].time - server.seen[0].time >= 0.3


def test_it_slows_down_to_what_the_server_bears(project, server):
    project.bank(sums(40))
    server.delay = 0.02
    server.reply = lambda seen: Raw(429) if server.in_flight > 3 else reader(seen)
    ran = project.run(MODEL, "--cricket-concurrency=32", "--cricket-retries=20")
    assert (ran.code, ran.summary("bank")["correct"]) == (0, 40)
    assert len(server.seen) < 2 * 80


@pytest.mark.parametrize(
    ("status", "error", "code", "message"),
    [
        (401, {"message": f"Incorrect API key: {KEY}"}, 4, "refused the key in OPENAI_API_KEY"),
        (404, {"message": "gone", "code": "model_not_found"}, 4, "does not serve gpt-5."),
        (400, {"message": "temperature", "code": "unsupported_parameter"}, 4, "does not accept its params"),
        (429, {"message": "quota", "code": "insufficient_quota"}, 2, "quota or credit for gpt-5 is spent"),
    ],
)
def test_a_final_refusal_stops_the_run_with_one_message(project, server, status, error, code, message):
    project.bank(sums(200))
    server.reply = lambda seen: Raw(status, {"error": error})
    ran = project.run(MODEL)
    assert (ran.code, ran.text.count(message), ran.report["status"]) == (code, 1, "failed")
    assert len(server.seen) <= 2
    assert KEY not in ran.output + str(ran.report)
    assert "Traceback" not in ran.output


@pytest.mark.parametrize(
    ("status", "error", "headers", "kind"),
    [
        (402, {"message": "in-flight budget"}, {"retry-after": "2"}, retrying.TransientError),
        (402, {"message": "Insufficient credits"}, {}, RunStopped),
        (403, {"message": "Budget limit exceeded"}, {}, RunStopped),
        (403, {"message": "Forbidden"}, {}, UsageError),
        (400, {"message": "top_k: must be at least 0"}, {}, UsageError),
        (400, {"message": "top_k and the prompt exceed the context limit"}, {}, CaseError),
        (400, {"message": "Too big.", "param": "input", "code": "string_above_max_length"}, {}, CaseError),
        (400, {"message": "Too big.", "param": "max_tokens", "code": "context_length_exceeded"}, {}, CaseError),
        (400, {"message": "It ignored top_k.", "code": "json_validate_failed"}, {}, CaseError),
        (400, "nothing in particular", {}, CaseError),
    ],
)
def test_only_what_would_fail_every_call_stops_the_run(status, error, headers, kind):
    text = json.dumps({"error": error})
    assert type(errors.classify_error(status, headers, text, "m", Access("", ""), ["top_k"], "")) is kind


def test_a_server_that_is_not_there_stops_the_run(project, server):
    project.bank(sums(200))
    server.close()
    ran = project.run(MODEL, "--cricket-retries=0")
    assert ran.code == 2
    assert "gpt-5 cannot be reached" in ran.text


def test_the_budget_holds_and_a_rerun_pays_only_for_the_rest(project, server):
    project.bank(sums(10))
    project.settings("[tool.cricket.models.gpt-5]\nprice = { request = 0.01 }")
    ran = project.run(MODEL, "--cricket-budget=0.07", "--cricket-min-accuracy=0.1")
    assert (ran.code, len(server.seen), ran.gates["min-accuracy", "bank"] == "passed") == (2, 7, False)
    assert "The budget of $0.07" in ran.text
    assert ran.report["usage"]["spent"] == pytest.approx(0.07)
    assert (project.run(MODEL, "--cricket-budget=0.13").code, len(server.seen)) == (0, 20)


def test_a_budget_lets_one_call_go_first_to_learn_what_a_call_costs():
    pacer, call_limits, granted = Pacer(CallLimits("the run", budget=1)), CallLimits("model"), []
    for _ in range(10):
        pacer.request(call_limits, 0.001, granted.append)
    assert len(granted) == 1
    granted[0](Spent(cost=0.3))
    assert len(granted) == 3, "0.3 is spent, and 0.3 is set aside for each of two more calls"


def test_a_budget_that_does_not_cover_the_first_call_makes_none(ask, server):
    ask.configure("[tool.cricket.models.gpt-5]\nbudget = 0.01\nprice = { request = 0.02 }")
    with pytest.raises(RunStopped, match="does not cover another call"):
        ask("gpt-5")
    assert not server.seen


def test_requests_a_minute_are_spaced(project, server):
    project.bank(sums(4))
    project.run(MODEL, "--cricket-context=raw")
    project.run(MODEL, "--cricket-rpm=600", "--cricket-record=off")
    times = [seen.time for seen in server.seen[4:]]
    assert times[-1] - times[0] > 0.5


def test_concurrency_can_be_set_for_one_model(project, server):
    project.bank(sums(10))
    project.settings("[tool.cricket.models.gpt-5]\nconcurrency = 2")
    server.delay = 0.02
    project.run(MODEL)
    assert server.peak == 2


def test_judge_calls_overlap(project, server):
    project.bank([{"question": f"Capital number {n}?", "answer": "Paris"} for n in range(12)])
    together, order = threading.Barrier(4, timeout=20), itertools.count()

    def reply(seen):
        if seen.judging and 4 <= next(order) < 8:
            together.wait()
        return reader(seen)

    server.reply = reply
    assert project.run(MODEL, "--cricket-judge=gpt-5-mini", "--cricket-retries=0").code == 0


def test_a_turn_that_nobody_waits_for_any_longer_is_given_back():
    pacer, call_limits, granted = Pacer(CallLimits("the run", concurrency=1)), CallLimits("model"), threading.Event()
    release = pacer.enter(call_limits)

    def interrupted(answer):
        pacer.request(call_limits, 0, answer)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        wait_for(interrupted)
    pacer.request(call_limits, 0, lambda _: granted.set())
    release(Spent())
    assert granted.wait(30)


def test_a_redirected_request_is_sent_again_whole(ask, server):
    server.reply = lambda seen: "Four." if "moved" in seen.path else Raw(307, headers={"Location": "/moved/responses"})
    assert ask("gpt-5").text == "Four."
    assert [each.prompt for each in server.seen] == [server.seen[0].prompt] * 2


def test_an_impossible_date_to_retry_after_is_ignored():
    assert retrying.retry_after({"retry-after": "Wed, 09 Oct 99999999999 07:28:00 GMT"}) is None
