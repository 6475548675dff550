"""Several workers, several machines, and runs that are killed."""

import itertools
import json
import signal
import socket
import subprocess
import sys
import threading

import pytest
from xdist.workermanage import NodeManager

from pytest_cricket.cli import main
from tests.support.project import reader, sums
from tests.support.provider import Raw

MODEL = "--cricket-model=gpt-5"


def test_workers_give_the_serial_runs_report(project, server, monkeypatch):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "1798000000")
    project.bank([*sums(6), {"question": "Capital of France?", "answer": "Paris", "context": "Paris."}])
    words = (MODEL, "--cricket-judge=rules", "--cricket-min-accuracy=0.9", "--cricket-cite")
    project.run(*words)
    assert project.run(*words).report == project.run(*words, "-n", "3").report


def test_workers_keep_the_whole_concurrency_in_flight_and_no_more(project, server):
    project.bank(sums(40))
    together, order = threading.Barrier(12, timeout=30), itertools.count()

    def reply(seen):
        if 30 <= next(order) < 42:
            together.wait()
        return reader(seen)

    server.reply = reply
    ran = project.run(MODEL, "--cricket-concurrency=12", "--cricket-retries=0", "-n", "2")
    assert (ran.code, server.peak, len(server.seen)) == (0, 12, 80)


def test_workers_that_would_be_dealt_nothing_are_not_started(project, server, monkeypatch):
    monkeypatch.setattr("os.cpu_count", lambda: 1)
    project.bank(sums(4))
    project.conftest(
        "def pytest_configure(config):\n    open(f'{hasattr(config, \"workerinput\")}.log', 'a').write('x')"
    )
    ran = project.run(MODEL, "-n", "8")
    assert (ran.code, len(ran.results), (project.path / "True.log").read_text()) == (0, 8, "x")
    assert "1 of 8 workers are enough" in ran.text
    assert "syrupy: received" not in ran.text


def test_every_worker_starts_at_once_if_xdists_private_parts_have_moved(project, server, monkeypatch):
    monkeypatch.setattr("os.cpu_count", lambda: 1)
    real = NodeManager.setup_node
    monkeypatch.setattr(NodeManager, "setup_node", lambda self, spec, put, new: real(self, spec, put))
    monkeypatch.setattr(NodeManager, "setup_nodes", lambda self, putevent: start_all(self, putevent))

    def start_all(manager, put):
        manager.config.hook.pytest_xdist_setupnodes(config=manager.config, specs=manager.specs)
        return [real(manager, spec, put) for spec in manager.specs]

    project.bank(sums(1))
    project.write("test_own.py", "def test_one(): pass\ndef test_two(): pass")
    ran = project.run(MODEL, "-n", "2")
    assert (ran.code, len(ran.results), "2 workers [4 items]" in ran.text) == (0, 2, True)


def test_the_projects_own_tests_get_every_worker_that_was_asked_for(project, server, monkeypatch):
    monkeypatch.setattr("os.cpu_count", lambda: 1)
    project.bank(sums(2))
    source = """
import os, pytest
@pytest.mark.parametrize("n", range(3))
def test_own(n, worker_id):
    open(f"{worker_id}-of-{os.environ['PYTEST_XDIST_WORKER_COUNT']}.log", "w")
"""
    project.write("test_own.py", source)
    ran = project.run(MODEL, "-n", "3")
    assert (ran.code, len(ran.results), "are enough" in ran.text) == (0, 4, False)
    assert sorted(each.stem for each in project.path.glob("gw*.log")) == ["gw0-of-3", "gw1-of-3", "gw2-of-3"]


def test_holding_workers_back_hides_no_unused_snapshot(project, server, monkeypatch):
    monkeypatch.setattr("os.cpu_count", lambda: 1)
    project.bank(sums(1))
    project.write("test_own.py", "def test_own(snapshot):\n    assert 1 == snapshot\n    assert 2 == snapshot")
    project.run(MODEL, "--snapshot-update")
    project.write("test_own.py", "def test_own(snapshot):\n    assert 1 == snapshot")
    one, held_back = (project.run(MODEL, "-n", workers) for workers in "14")
    assert (held_back.code, "1 snapshot unused" in held_back.text) == (one.code, "1 snapshot unused" in one.text)


def test_the_budget_holds_across_workers(project, server):
    project.bank(sums(30))
    project.settings("[tool.cricket.models.gpt-5]\nprice = { request = 0.01 }")
    ran = project.run(MODEL, "--cricket-budget=0.1", "-n", "2")
    assert (ran.code, len(server.seen), len(project.cassettes)) == (2, 10, 10)
    assert "The budget of $0.1" in ran.report["stopped"]


@pytest.mark.slow
def test_a_refused_key_stops_every_worker_with_one_message(project, server):
    project.bank(sums(100))
    server.reply = lambda seen: Raw(401)
    ran = project.run(MODEL, "-n", "2")
    assert (ran.code, ran.text.count("refused the key")) == (4, 1)
    assert len(server.seen) <= 4


@pytest.mark.slow
def test_stopping_at_the_first_failure_stops_every_worker(project, server):
    project.bank(sums(300))
    server.delay = 0.3  # Long enough for a busy controller to stop the workers within a few rounds of calls.
    assert project.run(MODEL, "--cricket-strict", "-x", "-n", "2").code == 2
    assert len(server.seen) < 100


@pytest.mark.slow
def test_a_crashed_worker_fails_the_run_and_its_calls_are_kept(project, server):
    project.bank(sums(10))
    project.conftest("import os\ndef pytest_runtest_teardown(item):\n    if 'q4-gpt-5-raw' in item.name: os._exit(1)")
    ran = project.run(MODEL, "-n", "2")
    assert (ran.code != 0, ran.report["stopped"], len(project.cassettes)) == (True, "a worker crashed", 20)
    project.conftest("")
    server.seen.clear()
    assert (project.run(MODEL).code, server.seen) == (0, [])


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="POSIX signals")
@pytest.mark.parametrize(("name", "workers"), [("SIGINT", "0"), ("SIGHUP", "0"), ("SIGKILL", "0"), ("SIGTERM", "2")])
def test_a_killed_run_keeps_its_calls_and_the_rerun_pays_for_the_rest(project, server, name, workers):
    project.bank(sums(30))
    order, four_waiting, go_on = itertools.count(), threading.Barrier(5, timeout=60), threading.Event()

    def reply(seen):
        if 20 <= next(order) < 24:
            four_waiting.wait()
            go_on.wait()
        return reader(seen)

    server.reply = reply
    with project.start(MODEL, "--cricket-concurrency=4", "-n", workers) as process:
        four_waiting.wait()
        process.send_signal(getattr(signal, name))
        threading.Timer(0.3, go_on.set).start()
        output = process.communicate()[0]
    kept = len(project.cassettes)
    if name == "SIGKILL":
        assert kept == 20
    else:
        assert (process.returncode, kept) == (2, len(server.seen)), output
        assert json.loads((project.path / "run.json").read_text())["status"] == "failed"
    server.seen.clear()
    assert (project.run(MODEL).code, len(server.seen)) == (0, 60 - kept)


@pytest.mark.slow
def test_two_runs_can_share_a_cassette_folder(project, server):
    project.bank(sums(30))
    server.reply = lambda seen: json.dumps({"number": seen.repeat})
    runs = [project.start(MODEL, f"--cricket-json={name}.json") for name in "ab"]
    assert [(run.communicate(), run.returncode)[1] for run in runs] == [0, 0]
    replies = [result["reply"] for result in project.run(MODEL, "--cricket-record=none").results]
    for name in "ab":
        assert [
            result["reply"] for result in json.loads((project.path / f"{name}.json").read_text())["results"]
        ] == replies
    assert len(list(project.path.glob("cassettes/*/*"))) == 60


def test_shards_merge_into_the_whole_run(project, server):
    project.bank(sums(2))
    words = (MODEL, "--cricket-min-delta=0.5", "--cricket-min-answer-rate=1")
    for shard in (1, 2, 3):
        ran = project.run(*words, f"--cricket-shard={shard}/3")
        assert (ran.code, ran.report["status"]) == (0, "inconclusive")
        (project.path / "run.json").rename(f"{shard}.json")
    assert main(["merge", "1.json", "2.json", "--json=whole.json"]) == 4
    assert main(["merge", "1.json", "2.json", "3.json", "--json=whole.json"]) == 0
    whole = json.loads((project.path / "whole.json").read_text())
    assert (whole["status"], len(whole["results"]), len(server.seen)) == ("passed", 4, 4)


@pytest.mark.slow
def test_a_remote_worker_records_in_its_own_copy_of_the_project(project, server):
    project.bank(sums(3))
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    serve = [sys.executable, "-u", "-m", "execnet.script.socketserver", f"127.0.0.1:{port}"]
    with subprocess.Popen(serve, cwd=project.path, stdout=subprocess.PIPE) as remote:
        try:
            remote.stdout.readline()
            ran = project.run(
                MODEL, "--cricket-min-accuracy=1", "-d", f"--tx=socket=127.0.0.1:{port}//chdir={project.path}"
            )
        finally:
            remote.kill()
    assert (ran.code, ran.gates["min-accuracy", "bank"], len(project.cassettes)) == (0, "passed", 6)
