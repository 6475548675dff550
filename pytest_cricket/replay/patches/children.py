"""Recording user code in the Python processes that it starts, whether they are forked or spawned.

A child reports its calls through a file, since every other channel to it belongs to the user's code.
"""

import os
import pickle
import tempfile
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from pytest_cricket.replay.calls.ledger import Ledger, using
from pytest_cricket.replay.calls.recorder import Recorder
from pytest_cricket.replay.calls.scopes import CallScope, bind_to_scope, in_scope
from pytest_cricket.replay.patches.clients import Patch
from pytest_cricket.replay.storage.cassettes import Cassettes

Intercept = Callable[[Recorder], AbstractContextManager[None]]
Work = Callable[..., Any]
_POOL_METHODS = ("apply_async", "map", "map_async", "starmap", "starmap_async", "imap", "imap_unordered")

#: The recorder of each process, by its id. A forked process finds its parent's here too.
_recorders: dict[int, Recorder] = {}
#: Keeps a child's patches in place for as long as it lives.
_child_patches = ExitStack()


def patchers(recorder: Recorder, intercept: Intercept) -> dict[str, Callable[[Patch, Any], None]]:
    """What patches each module that starts processes. A child calls `intercept` with a recorder of its own."""
    _recorders[os.getpid()] = recorder
    wrap = partial(_for_child, recorder, intercept)
    return {
        "concurrent.futures.process": partial(_patch_executor, wrap),
        "multiprocessing.pool": partial(_patch_pool, wrap),
        "multiprocessing.process": partial(_patch_process, recorder, wrap),
    }


def _for_child(recorder: Recorder, intercept: Intercept, work: Work) -> Work:
    """Wrap work that will run in another process, so that its calls are recorded there."""
    if not (scopes := recorder.open_scopes()):
        return work
    scope, cassettes = scopes[-1], recorder.cassettes
    with recorder.lock:
        if scope.children is None:
            handle, scope.children = tempfile.mkstemp(prefix="cricket-")
            os.close(handle)
            scope.on_close.append(partial(_read_report, Path(scope.children), scope, recorder))
    settings = {
        "live_hosts": recorder.servers.live_hosts,
        "replay_hosts": recorder.servers.replay_hosts,
        "ignored_fields": recorder.ignored_fields,
        "secret_variables": cassettes.secrets.declared,
        "provider_variables": recorder.provider_variables,
        "meter": recorder.meter,
    }
    case = scope.ledger.label, scope.ledger.bank, scope.ledger.model, scope.ledger.asked, scope.ledger.trial
    folder = cassettes.root, cassettes.mode, cassettes.record_command, cassettes.run_id, cassettes.ignored_text
    return _InChild(work, intercept, folder, settings, case, scope.role, scope.setup, scope.children)


@dataclass
class _InChild:
    work: Work
    intercept: Intercept
    folder: tuple[Any, ...]
    settings: dict[str, Any]
    case: tuple[Any, ...]
    role: str | None
    setup: str | None
    report: str

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        if os.getpid() not in _recorders:
            for inherited in _recorders.values():  # Its locks may have been held at the fork.
                inherited.disabled = True
            _child_patches.enter_context(self.intercept(Recorder(Cassettes(*self.folder), **self.settings)))
        recorder = _recorders[os.getpid()]
        with in_scope(None), using(Ledger(*self.case)), recorder.recording(role=self.role, setup=self.setup) as scope:
            try:
                return self.work(*arguments, **options)
            finally:
                _add_to_report(self.report, scope, recorder)


def _add_to_report(path: str, scope: CallScope, recorder: Recorder) -> None:
    if not (scope.saw_calls or scope.errors):
        return
    services = scope.ledger.replayed_services | recorder.setup_services
    entry = scope.errors, scope.ledger.calls, scope.clock.replayed, services, recorder.setup_cassettes
    # The file is gone if the scope has already ended, and must not be made again.
    with suppress(OSError), open(os.open(path, os.O_WRONLY | os.O_APPEND), "wb", buffering=0) as file:
        file.write(pickle.dumps(entry))


def _read_report(path: Path, scope: CallScope, recorder: Recorder) -> None:
    # Read to the end of the file, or to an entry whose child was killed while it wrote.
    with path.open("rb") as file, suppress(EOFError, pickle.UnpicklingError):
        while True:
            errors, calls, seconds, services, cassettes = pickle.load(file)
            scope.saw_calls = True
            scope.errors |= errors
            scope.ledger.calls += calls
            scope.clock.add_replayed(seconds, seconds)
            (scope.ledger.replayed_services if scope.role else recorder.setup_services).update(services)
            recorder.setup_cassettes.update(cassettes)
    with suppress(OSError):
        path.unlink()


def _patch_executor(wrap: Callable[[Work], Work], patch: Patch, module: Any) -> None:
    real = module.ProcessPoolExecutor.submit

    def submit(pool: Any, work: Work, /, *arguments: Any, **options: Any) -> Any:
        return real(pool, wrap(work), *arguments, **options)

    patch(module.ProcessPoolExecutor, "submit", submit)


def _patch_pool(wrap: Callable[[Work], Work], patch: Patch, module: Any) -> None:
    def following(real: Work) -> Work:
        def method(pool: Any, func: Work, *arguments: Any, **options: Any) -> Any:
            wrapper = bind_to_scope if isinstance(pool, module.ThreadPool) else wrap
            return real(pool, wrapper(func), *arguments, **options)

        return method

    for name in _POOL_METHODS:
        patch(module.Pool, name, following(getattr(module.Pool, name)))


def _patch_process(recorder: Recorder, wrap: Callable[[Work], Work], patch: Patch, module: Any) -> None:
    real = module.BaseProcess.start

    def start(process: Any) -> None:
        if recorder.open_scopes():
            vars(process)["run"] = wrap(process.run)
        real(process)

    patch(module.BaseProcess, "start", start)
