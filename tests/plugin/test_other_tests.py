"""The project's other tests see plain Python, before and after the cases."""

import gc
import sys

import pytest

from tests.support.project import sums

OTHER_TESTS = """
import gc, inspect, multiprocessing, os, signal, subprocess, time, weakref
from unittest import mock

class Cycle:
    def __init__(self):
        self.me = self

made_on_import = [Cycle()]

def test_environment():
    assert type(os.environ) is os._Environ
    with mock.patch.dict(os.environ, {"A": "1"}, clear=True):
        assert dict(os.environ) == {"A": "1"}

def test_signals():
    assert signal.getsignal(signal.SIGTERM) == signal.SIG_DFL

def test_garbage():
    cycle = weakref.ref(made_on_import.pop())
    gc.collect()
    assert cycle() is None and gc.get_threshold()[0] < 5000

def test_signatures():
    assert "shell" in inspect.signature(subprocess.Popen).parameters
"""
APP = """
import multiprocessing, os, threading, time
from unittest import mock

listed = []

def app(prompt):
    with mock.patch.dict(os.environ, {"A": "1"}):
        pass
    thread = threading.Thread(target=lambda: listed.extend(os.environ))
    thread.start()
    thread.join()
    child = multiprocessing.get_context("fork").Process(target=time.sleep, args=[30])
    child.start()
    child.terminate()
    child.join()
    return str(child.exitcode)
"""


@pytest.mark.skipif(sys.platform == "win32", reason="POSIX signals")
def test_other_tests_and_an_apps_children_are_left_alone_and_threads_can_read_the_environment(project):
    project.bank(sums(2))
    project.write("mine.py", APP)
    project.write("a_test.py", OTHER_TESTS)
    project.write("z_test.py", OTHER_TESTS)
    project.conftest("import mine, os\ndef pytest_runtest_logfinish(): [os.environ[name] for name in mine.listed]")
    project.settings("judge = 'rules'")
    ran = project.run("--cricket-model=app:mine:app", "a_test.py", "banks", "z_test.py", process=True)
    assert (ran.code, ran.replies) == (0, ["-15", "-15"]), ran.output
    assert ran.output.count("_test.py ....") == 2


def test_the_run_says_when_other_tests_see_a_placeholder_key(project, server):
    project.bank(sums(1))
    project.settings("secret-env = ['SHOP_TOKEN']")
    assert "placeholder that replay" not in project.run("--cricket-model=gpt-5").text
    project.write("test_own.py", "def test_own(): pass")
    assert "placeholder that replay put in SHOP_TOKEN" in project.run("--cricket-model=gpt-5").text


def test_the_garbage_collector_is_tuned_only_while_a_run_of_banks_alone_lasts(project, server):
    project.bank(sums(1))
    project.conftest("import gc\ndef pytest_runtest_logfinish(): print('frozen', gc.get_freeze_count() > 0)")
    before = gc.get_threshold()
    assert "frozen True" in project.run("--cricket-model=gpt-5", "-s").text
    assert (gc.get_threshold(), gc.get_freeze_count()) == (before, 0)
    project.write("test_own.py", "def test_own(): pass")
    assert "frozen True" not in project.run("--cricket-model=gpt-5", "-s").text
