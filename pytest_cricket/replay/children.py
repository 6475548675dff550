"""Following user code into the Python processes that it starts, whether they are forked or spawned."""

import os
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass, field
from typing import Any, ClassVar

from pytest_cricket.replay.cassettes import Cassettes
from pytest_cricket.replay.child_reports import add_to_report, open_report
from pytest_cricket.replay.clients import Patch
from pytest_cricket.replay.ledger import Ledger, using
from pytest_cricket.replay.recorder import Recorder
from pytest_cricket.replay.tapes import on_tape, on_this_tape

Intercept = Callable[[Recorder], AbstractContextManager[None]]
_POOL_METHODS = ("apply_async", "map", "map_async", "starmap", "starmap_async", "imap", "imap_unordered")


@dataclass
class Sender:
    """Wraps work that is bound for another process."""

    #: Each process's own. A forked one finds its parent's here.
    by_process: ClassVar[dict[int, "Sender"]] = {}

    recorder: Recorder
    intercept: Intercept
    #: Keeps a child's patches in place for as long as it lives.
    patches: ExitStack = field(default_factory=ExitStack)

    def __post_init__(self) -> None:
        self.by_process[os.getpid()] = self

    def __call__(self, work: Callable[..., Any]) -> Callable[..., Any]:
        recorder = self.recorder
        if not (tapes := recorder.open_tapes()):
            return work
        tape, cassettes = tapes[-1], recorder.cassettes
        with recorder.lock:
            report = open_report(tape)
        settings = {
            "live_hosts": recorder.servers.live_hosts,
            "replay_hosts": recorder.servers.replay_hosts,
            "ignored_fields": recorder.ignored_fields,
            "secret_variables": cassettes.secrets.declared,
            "provider_variables": recorder.provider_variables,
            "meter": recorder.meter,
        }
        case = tape.ledger.label, tape.ledger.bank, tape.ledger.model, tape.ledger.asked, tape.ledger.trial
        folder = cassettes.root, cassettes.mode, cassettes.record_command, cassettes.run_id
        return _InChild(work, self.intercept, folder, settings, case, tape.role, tape.setup, report)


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
        with on_tape(None), using(Ledger(*self.case)), recorder.tape(role=self.role, setup=self.setup) as tape:
            try:
                return self.work(*arguments, **options)
            finally:
                add_to_report(self.report, tape, recorder.setup_cassettes, recorder.setup_services)

    def _recorder(self) -> Recorder:
        if os.getpid() not in Sender.by_process:
            for inherited in Sender.by_process.values():  # Its locks may have been held at the fork.
                inherited.recorder.retire()
            patches = ExitStack()
            patches.enter_context(self.intercept(Recorder(Cassettes(*self.folder), **self.settings)))
            Sender.by_process[os.getpid()].patches = patches
        return Sender.by_process[os.getpid()].recorder


def patch_executor(send: Sender, patch: Patch, module: Any) -> None:
    real = module.ProcessPoolExecutor.submit

    def submit(pool: Any, work: Callable[..., Any], /, *arguments: Any, **options: Any) -> Any:
        return real(pool, send(work), *arguments, **options)

    patch(module.ProcessPoolExecutor, "submit", submit)


def patch_pool(send: Sender, patch: Patch, module: Any) -> None:
    def following(real: Callable[..., Any]) -> Callable[..., Any]:
        def method(pool: Any, func: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
            wrap = on_this_tape if isinstance(pool, module.ThreadPool) else send
            return real(pool, wrap(func), *arguments, **options)

        return method

    for name in _POOL_METHODS:
        patch(module.Pool, name, following(getattr(module.Pool, name)))


def patch_process(send: Sender, patch: Patch, module: Any) -> None:
    real = module.BaseProcess.start

    def start(process: Any) -> None:
        if send.recorder.open_tapes():
            vars(process)["run"] = send(process.run)
        real(process)

    patch(module.BaseProcess, "start", start)


PATCHERS: dict[str, Callable[[Sender, Patch, Any], None]] = {
    "concurrent.futures.process": patch_executor,
    "multiprocessing.pool": patch_pool,
    "multiprocessing.process": patch_process,
}
