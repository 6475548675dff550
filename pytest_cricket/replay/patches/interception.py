"""Patching the HTTP libraries, threads and sockets for a run, and undoing the patches afterwards."""

import re
import socket
import subprocess
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import partial, update_wrapper
from threading import Thread
from types import FunctionType, ModuleType
from typing import Any

from wrapt.importer import ImportHookFinder, register_post_import_hook  # type: ignore[import-untyped]

from pytest_cricket.core.errors import CaseError
from pytest_cricket.replay.calls.recorder import Recorder
from pytest_cricket.replay.calls.scopes import bind_to_scope, current_scope
from pytest_cricket.replay.patches import children, clients, logins
from pytest_cricket.replay.patches.clients import Patch


@contextmanager
def intercepting(recorder: Recorder) -> Iterator[None]:
    """Patch each library when it is imported, so that a run never imports a library that it does not use."""
    patchers = children.patchers(recorder, intercepting)
    patchers |= {name: partial(patcher, recorder) for name, patcher in (clients.PATCHERS | logins.PATCHERS).items()}
    with ExitStack() as undo:

        def patch(owner: Any, name: str, replacement: Any) -> None:
            if isinstance(replacement, FunctionType):  # The project's other tests may inspect or autospec it.
                update_wrapper(replacement, getattr(owner, name))
            if name in vars(owner):
                undo.callback(setattr, owner, name, getattr(owner, name))
            else:
                undo.callback(delattr, owner, name)
            setattr(owner, name, replacement)

        def on_import(module: ModuleType) -> None:
            if patcher := patchers.get(module.__name__):
                patcher(patch, module)

        undo.callback(patchers.clear)  # An import hook cannot be removed, so it is left with nothing to do.
        for name in list(patchers):
            register_post_import_hook(on_import, name)
        # wrapt adds its finder only once, and pytester removes it after each run in its own process.
        if not any(isinstance(finder, ImportHookFinder) for finder in sys.meta_path):
            sys.meta_path.insert(0, ImportHookFinder())
        _follow_threads(patch)
        _notice_own_servers(recorder, patch)
        if recorder.cassettes.mode == "none":
            _guard_sockets(recorder, patch)
        yield


def _follow_threads(patch: Patch) -> None:
    """A new thread inherits no context variable, so pass on the one that says which case a call belongs to."""
    real_start, real_submit = Thread.start, ThreadPoolExecutor.submit

    def start(thread: Thread) -> None:
        if scope := current_scope.get(None):
            # A thread that a case leaves stuck must not hold up the exit. Executors still join their own threads.
            if scope.role or sys._getframe(1).f_globals.get("__name__") == ThreadPoolExecutor.__module__:
                thread.daemon = True
            vars(thread)["run"] = bind_to_scope(thread.run)
        real_start(thread)

    def submit(pool: ThreadPoolExecutor, work: Callable[..., Any], /, *arguments: Any, **options: Any) -> Any:
        return real_submit(pool, bind_to_scope(work), *arguments, **options)

    patch(Thread, "start", start)
    patch(ThreadPoolExecutor, "submit", submit)


def _notice_own_servers(recorder: Recorder, patch: Patch) -> None:
    """Note the ports of servers that the project starts. They are under test, even if they have a model's paths."""
    real_bind, real_open = socket.socket.bind, subprocess.Popen.__init__
    ports = recorder.servers.own_ports

    def bind(server: socket.socket, address: Any) -> None:
        real_bind(server, address)
        if isinstance(address, tuple) and recorder.open_scopes():
            ports.add(server.getsockname()[1])

    def open_process(process: Any, args: Any, *arguments: Any, **options: Any) -> None:
        if recorder.open_scopes():
            ports.update(map(int, re.findall(r"\b[0-9]{4,5}\b", str(args))))
        real_open(process, args, *arguments, **options)

    patch(socket.socket, "bind", bind)
    patch(subprocess.Popen, "__init__", open_process)


def _guard_sockets(recorder: Recorder, patch: Patch) -> None:
    """Stop whatever gets past the patched libraries, such as http.client or a database driver."""
    exempt_addresses: set[tuple[str, int]] = set()
    real_lookup = socket.getaddrinfo

    def check(host: str, port: int | None) -> None:
        scopes = recorder.open_scopes()
        if scopes and not recorder.servers.is_live(host, port) and (host, port) not in exempt_addresses:
            error = CaseError(
                "network blocked",
                f"--cricket-record=none stopped a connection to {host}:{port} that cannot be replayed. "
                "To let it through, add the host to live-hosts in [tool.cricket].",
            )
            for scope in scopes:
                scope.errors[f"{host}:{port}"] = error
            raise error

    def lookup(host: Any, port: Any, *arguments: Any, **options: Any) -> Any:
        name = (host.decode() if isinstance(host, bytes) else host or "").lower()
        if name and port and name != "localhost" and not name.replace(".", "").isdigit():
            check(name, port)
        found = real_lookup(host, port, *arguments, **options)
        if recorder.servers.is_live(name, port):
            exempt_addresses.update((str(entry[4][0]), int(entry[4][1])) for entry in found)
        return found

    def guarded(real: Callable[..., Any]) -> Callable[..., Any]:
        def connect(connection: socket.socket, address: Any) -> Any:
            # On Windows every event loop connects to itself through `socketpair`.
            if isinstance(address, tuple) and not sys._getframe(1).f_code.co_name.endswith("socketpair"):
                try:
                    check(address[0], address[1])
                except CaseError:
                    connection.close()  # Callers clean up after an OSError only.
                    raise
            return real(connection, address)

        return connect

    patch(socket, "getaddrinfo", lookup)
    for name in ("connect", "connect_ex"):
        patch(socket.socket, name, guarded(getattr(socket.socket, name)))
