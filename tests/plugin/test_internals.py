"""Each use of another package's private parts does what it is there for. The rest of these tests need the others."""

import sys
import threading
import time

import execnet
import pytest

from pytest_cricket.plugin.internals import plain_imports, shared_by_threads
from tests.support.project import sums

MODEL = "--cricket-model=gpt-5"


def test_two_threads_never_write_to_a_worker_at_once():
    gateway = execnet.makegateway("popen")
    try:
        channel = gateway.remote_exec("channel.send(sorted(channel.receive() for _ in range(8)))")
        inside, most, connection = [], [], gateway._io
        write = connection.write

        def slowly(data):  # As a socket does when it is full.
            inside.append(data)
            time.sleep(0.01)
            most.append(len(inside))
            write(data)
            inside.pop()

        connection.write = slowly
        shared_by_threads(channel)
        threads = [threading.Thread(target=channel.send, args=(n,)) for n in range(8)]
        for thread in threads:
            thread.start()
        assert (channel.receive(60), max(most)) == (list(range(8)), 1)
    finally:
        gateway.exit()


def test_the_package_is_imported_past_the_rewriting_of_asserts(request):
    hook, before = request.config.pluginmanager.rewrite_hook, list(sys.meta_path)
    with plain_imports(request.config):
        assert hook in before
        assert hook not in sys.meta_path
    assert sys.meta_path == before


def test_only_a_banks_tests_go_without_syrupys_fixture(project, server):
    project.bank(sums(1))
    assert "_syrupy_apply_ide_patches\n" not in project.run(MODEL, "--setup-show").output.replace(" (", "\n")
    project.write("test_own.py", "def test_own(): pass")
    assert "SETUP    S _syrupy_apply_ide_patches" in project.run(MODEL, "--setup-show").output


@pytest.mark.parametrize(("words", "kept"), [([], 0), (["--durations=0"], 4), (["-oconsole_output_style=times"], 4)])
def test_blank_reports_are_kept_only_where_the_terminal_shows_their_time(project, server, words, kept):
    project.bank(sums(1))
    project.conftest(
        """
        def pytest_terminal_summary(terminalreporter):
            print("kept", sum("test_question" in each.nodeid for each in terminalreporter.stats[""]))
        """
    )
    assert f"kept {kept}" in project.run(MODEL, *words).output


def test_what_a_teardown_prints_is_still_shown(project, server):
    project.bank(sums(1))
    project.conftest("import pytest\n@pytest.fixture(autouse=True)\ndef noisy():\n    yield\n    print('tidied', 'up')")
    assert "tidied up" in project.run(MODEL, "--cricket-strict").output
