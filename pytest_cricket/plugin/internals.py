"""Every use of another package's private parts, where it has no public way. A test covers each use."""

import inspect
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from operator import attrgetter
from types import ModuleType
from typing import Any

import pytest


def fixture_definitions(name: str, node: pytest.Item | pytest.Collector) -> Sequence["pytest.FixtureDef[Any]"]:
    """The definitions of a fixture that a node can see, the nearest last."""
    return node.session._fixturemanager.getfixturedefs(name, node) or ()


def request_of(item: pytest.Function) -> pytest.FixtureRequest:
    """The test's request, for getting fixtures that are not among its arguments."""
    return item._request


def forget_fixtures(item: Any) -> None:
    """Let a test that was torn down be set up again, as pytest does when a plugin reruns it."""
    item._initrequest()


class GeneratedModule(pytest.Module):
    """A test module that is made by `make_module`, and not imported from its path."""

    def make_module(self) -> ModuleType:
        raise NotImplementedError

    def _getobj(self) -> ModuleType:
        return self.make_module()


@contextmanager
def without_assert_rewriting(config: pytest.Config) -> Iterator[None]:
    """pytest would rewrite the asserts of this whole package, which takes half a second in every new environment."""
    hook: Any = config.pluginmanager.rewrite_hook
    if hook not in sys.meta_path:
        yield
        return
    place = sys.meta_path.index(hook)
    del sys.meta_path[place]
    try:
        yield
    finally:
        sys.meta_path.insert(place, hook)


def can_start_workers(config: pytest.Config) -> bool:
    """Whether this release of xdist still has the private parts that `start_workers` uses."""
    from xdist.scheduler import LoadScheduling

    session = config.pluginmanager.getplugin("dsession")
    try:
        attrgetter("sched", "report_line", "queue.put", "_active_nodes.update", "nodemanager.specs")(session)
        inspect.signature(session.nodemanager.setup_node).bind("spec", "putevent")
        return hasattr(LoadScheduling(config), "numnodes")
    except (AttributeError, TypeError):
        return False


def start_workers(config: pytest.Config, specs: Sequence[Any]) -> None:
    """Add workers to a run that has not scheduled its tests, as xdist adds one in place of a worker that crashed."""
    session: Any = config.pluginmanager.getplugin("dsession")
    session.sched.numnodes += len(specs)
    session.nodemanager.specs += specs
    session._active_nodes.update([session.nodemanager.setup_node(spec, session.queue.put) for spec in specs])


def make_thread_safe(channel: Any) -> Any:
    """execnet takes no lock, so on a busy socket the messages of two threads could interleave."""
    connection = channel.gateway._io
    write, lock = connection.write, threading.RLock()

    def locked(data: bytes) -> None:
        with lock:
            write(data)

    connection.write = locked
    return channel
