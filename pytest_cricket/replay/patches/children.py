"""Recording user code in the Python processes that it starts, whether they are forked or spawned.

A child reports its calls through a file, since every other channel to it belongs to the user's code.
"""

import contextlib
import json
import os
import tempfile
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack
from dataclasses import asdict, dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, ClassVar

from pytest_cricket.core.errors import CaseError, RunStopped, UsageError
from pytest_cricket.core.records.result import Call
from pytest_cricket.core.text import parse_json
from pytest_cricket.replay.calls.ledger import Ledger, using
from pytest_cricket.replay.calls.recorder import Recorder
from pytest_cricket.replay.calls.scopes import CallScope, bind_to_scope, in_scope
from pytest_cricket.replay.patches.clients import Patch
from pytest_cricket.replay.storage.cassettes import Cassettes

Intercept = Callable[[Recorder], AbstractContextManager[None]]
_ERROR_TYPES: dict[str, type[Exception]] = {kind.__name__: kind for kind in (CaseError, RunStopped, UsageError)}
_POOL_METHODS = ("apply_async", "map", "map_async", "starmap", "starmap_async", "imap", "imap_unordered")


@dataclass
class ChildWrapper:
    """Wraps work that will run in another process, so that its calls are recorded there."""

    #: The wrapper of each process, by its id. A forked process finds its parent's here too.
    by_process: ClassVar[dict[int, "ChildWrapper"]] = {}

    recorder: Recorder
    intercept: Intercept
    #: Keeps a child's patches in place for as long as it lives.
    patches: ExitStack = field(default_factory=ExitStack)

    def __post_init__(self) -> None:
        self.by_process[os.getpid()] = self

    def __call__(self, work: Callable[..., Any]) -> Callable[..., Any]:
        recorder = self.recorder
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
        return _InChild(work, self.intercept, folder, settings, case, scope.role, scope.setup, scope.children)


@dataclass
class _InChild:
    work: Callable[..., Any]
    intercept: Intercept
    folder: tuple[Any, ...]
    settings: dict[str, Any]
    case: tuple[Any, ...]
    role: str | None
    setup: str | None
    report: str

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        recorder = self._recorder()
        with in_scope(None), using(Ledger(*self.case)), recorder.recording(role=self.role, setup=self.setup) as scope:
            try:
                return self.work(*arguments, **options)
            finally:
                _add_to_report(self.report, scope, recorder)

    def _recorder(self) -> Recorder:
        if os.getpid() not in ChildWrapper.by_process:
            for inherited in ChildWrapper.by_process.values():  # Its locks may have been held at the fork.
                inherited.recorder.disabled = True
            patches = ExitStack()
            patches.enter_context(self.intercept(Recorder(Cassettes(*self.folder), **self.settings)))
            ChildWrapper.by_process[os.getpid()].patches = patches
        return ChildWrapper.by_process[os.getpid()].recorder


def _add_to_report(path: str, scope: CallScope, recorder: Recorder) -> None:
    if not (scope.saw_calls or scope.errors):
        return
    errors = {
        key: ["CaseError", error.cause, error.detail]
        if isinstance(error, CaseError)
        else [type(error).__name__, str(error)]
        for key, error in scope.errors.items()
    }
    line = {
        "errors": errors,
        "calls": [asdict(call) for call in scope.ledger.calls],
        "seconds": scope.clock.replayed,
        "services": [*scope.ledger.replayed_services, *recorder.setup_services],
        "cassettes": list(recorder.setup_cassettes),
    }
    # The file is gone if the scope has already ended, and must not be made again.
    with contextlib.suppress(OSError), open(os.open(path, os.O_WRONLY | os.O_APPEND), "wb", buffering=0) as file:
        file.write(f"{json.dumps(line)}\n".encode())


def _read_report(path: Path, scope: CallScope, recorder: Recorder) -> None:
    for line in filter(None, map(parse_json, path.read_bytes().splitlines())):
        scope.saw_calls = True
        scope.errors |= {key: _ERROR_TYPES[kind](*words) for key, (kind, *words) in line["errors"].items()}
        scope.ledger.calls += (Call(**call) for call in line["calls"])
        scope.clock.add_replayed(line["seconds"], line["seconds"])
        (scope.ledger.replayed_services if scope.role else recorder.setup_services).update(line["services"])
        recorder.setup_cassettes.update(line["cassettes"])
    with contextlib.suppress(OSError):
        path.unlink()


def patch_executor(wrap: ChildWrapper, patch: Patch, module: Any) -> None:
    real = module.ProcessPoolExecutor.submit

    def submit(pool: Any, work: Callable[..., Any], /, *arguments: Any, **options: Any) -> Any:
        return real(pool, wrap(work), *arguments, **options)

    patch(module.ProcessPoolExecutor, "submit", submit)


def patch_pool(wrap: ChildWrapper, patch: Patch, module: Any) -> None:
    def following(real: Callable[..., Any]) -> Callable[..., Any]:
        def method(pool: Any, func: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
            wrapper = bind_to_scope if isinstance(pool, module.ThreadPool) else wrap
            return real(pool, wrapper(func), *arguments, **options)

        return method

    for name in _POOL_METHODS:
        patch(module.Pool, name, following(getattr(module.Pool, name)))


def patch_process(wrap: ChildWrapper, patch: Patch, module: Any) -> None:
    real = module.BaseProcess.start

    def start(process: Any) -> None:
        if wrap.recorder.open_scopes():
            vars(process)["run"] = wrap(process.run)
        real(process)

    patch(module.BaseProcess, "start", start)


PATCHERS: dict[str, Callable[[ChildWrapper, Patch, Any], None]] = {
    "concurrent.futures.process": patch_executor,
    "multiprocessing.pool": patch_pool,
    "multiprocessing.process": patch_process,
}
