"""Each use of another package's private parts does what it is there for. The rest of these tests need the others."""

import sys
import threading
import time

import execnet

from pytest_cricket.plugin.internals import make_thread_safe, without_assert_rewriting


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
        make_thread_safe(channel)
        threads = [threading.Thread(target=channel.send, args=(n,)) for n in range(8)]
        for thread in threads:
            thread.start()
        assert (channel.receive(60), max(most)) == (list(range(8)), 1)
    finally:
        gateway.exit()


def test_the_package_is_imported_past_the_rewriting_of_asserts(request):
    hook, before = request.config.pluginmanager.rewrite_hook, list(sys.meta_path)
    with without_assert_rewriting(request.config):
        assert hook in before
        assert hook not in sys.meta_path
    assert sys.meta_path == before
