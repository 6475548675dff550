"""Every use of another package's private parts, where it has no public way. Each has a test that needs it."""

import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from types import ModuleType
from typing import Any

import pytest


def fixture_definitions(name: str, node: pytest.Item | pytest.Collector) -> Sequence["pytest.FixtureDef[Any]"]:
    """The definitions of a fixture that a node can see, the nearest last."""
    return node.session._fixturemanager.getfixturedefs(name, node) or ()


def request_of(item: pytest.Function) -> pytest.FixtureRequest:
    """For the fixtures that a test needs although it does not name them."""
    return item._request


def spare_idle_fixtures(item: pytest.Item) -> None:
    """syrupy gives every test a fixture for an IDE's diffs. A bank's tests show none, and it takes a tenth of each."""
    if isinstance(item, pytest.Function) and item.funcargs is not None:
        item.funcargs.update(request=item._request, _syrupy_apply_ide_patches=None)


def forget_if_blank(config: pytest.Config, report: pytest.TestReport) -> None:
    """The terminal keeps the report of each passed setup and teardown, 1.4 KB a test, for its output and duration."""
    kept = getattr(config.pluginmanager.get_plugin("terminalreporter"), "stats", {}).get("")
    if kept and kept[-1] is report:
        timed = config.option.durations is not None or config.getini("console_output_style") == "times"
        if not (timed or report.sections):
            kept.pop()


class MadeModule(pytest.Module):
    """A test module that is made by `make_module`, and not imported from its path."""

    def make_module(self) -> ModuleType:
        raise NotImplementedError

    def _getobj(self) -> ModuleType:
        return self.make_module()


@contextmanager
def plain_imports(config: pytest.Config) -> Iterator[None]:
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


def start_workers(config: pytest.Config, specs: Sequence[Any]) -> None:
    """Add workers to a run that has yet to deal its tests, as xdist adds one in place of a worker that crashed."""
    session: Any = config.pluginmanager.getplugin("dsession")
    session.sched.numnodes += len(specs)
    session.nodemanager.specs += specs
    session._active_nodes.update([session.nodemanager.setup_node(spec, session.queue.put) for spec in specs])


def shared_by_threads(channel: Any) -> Any:
    """execnet takes no lock, so on a busy socket the messages of two threads could interleave."""
    connection = channel.gateway._io
    write, lock = connection.write, threading.RLock()

    def locked(data: bytes) -> None:
        with lock:
            write(data)

    connection.write = locked
    return channel
