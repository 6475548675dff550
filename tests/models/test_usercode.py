"""No user code can hang a run, or fail a case that is not its own."""

import subprocess

import pytest

from tests.support.project import sums
from tests.support.provider import Raw

TIMED_OUT = "the app timed out"
#: Each stalls on the first question only.
APPS = """
import asyncio, os, threading, time, urllib.request
from concurrent.futures import ThreadPoolExecutor

def stall(p):
    if "0" in p.question:
        threading.Event().wait()
    return str(2 * int(p.question.split()[2]))

def retrying(p):
    while True:
        try:
            while True:
                try: return stall(p)
                except: continue
        except: pass

async def in_a_thread(p): return await asyncio.to_thread(stall, p)

async def blocking(p):
    await asyncio.sleep(0)
    return stall(p)

POOL = ThreadPoolExecutor(4)

def dripped(p):
    if "0" in p.question:
        POOL.submit(lambda: urllib.request.urlopen(os.environ["OPENAI_BASE_URL"]).read()).result()
    return stall(p)
"""


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("retrying", []),
        ("in_a_thread", []),
        ("blocking", []),
        ("blocking", ["--cricket-concurrency=3"]),
        ("dripped", []),
    ],
)
def test_a_stalled_case_times_out_alone_and_the_process_ends(project, server, name, words):
    server.reply = lambda seen: Raw(fault="drip")
    project.bank(sums(3))
    project.write("mine.py", APPS)
    process = project.start(f"--cricket-model=app:mine:{name}", "--cricket-judge=rules", "--cricket-timeout=1", *words)
    try:
        output, _ = process.communicate(timeout=120)
    except subprocess.TimeoutExpired:
        process.kill()
        raise
    assert (process.returncode, f"1 error: {TIMED_OUT}" in output, "2 of 3" in output) == (1, True, True), output


def test_code_that_was_left_behind_makes_no_more_calls(project, server):
    project.bank(sums(1))
    project.write(
        "mine.py",
        "import os, threading, urllib.request\ngo, done = threading.Event(), threading.Event()\n"
        "def app(p):\n    go.wait()\n"
        "    try: urllib.request.urlopen(os.environ['OPENAI_BASE_URL'])\n    finally: done.set()",
    )
    project.conftest("def pytest_sessionfinish():\n    import mine\n    mine.go.set()\n    assert mine.done.wait(60)")
    words = "--cricket-judge=rules", "--cricket-timeout=0.05", "--cricket-concurrency=2"
    assert (project.run("--cricket-model=app:mine:app", *words).results[0]["error"], server.seen) == (TIMED_OUT, [])


def test_pytest_timeout_ends_a_case_and_not_the_run(project):
    project.bank(sums(2))
    project.write("mine.py", APPS)
    words = "--cricket-judge=rules", "--cricket-timeout=60", "-p", "pytest_timeout", "--timeout=2"
    ran = project.run("--cricket-model=app:mine:retrying", *words)
    assert (ran.code, [result["error"] for result in ran.results]) == (1, [TIMED_OUT, None])
    assert "pytest-timeout" in ran.results[0]["reason"]
