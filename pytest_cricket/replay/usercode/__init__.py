"""Calling a user's app, retriever or judge: under a time-out, with its HTTP calls recorded.

Unless concurrency is set, the code runs on the main thread, one call at a time, as any test's code would. An SQLite
connection or a client that is not thread-safe then needs no care.
"""

import contextvars
import inspect
import queue
import threading
import traceback
from collections.abc import AsyncIterator, Callable
from concurrent.futures import Future, wait
from contextlib import AbstractContextManager, nullcontext, suppress
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

from pytest_cricket.core.errors import CaseError, RunStopped, UsageError
from pytest_cricket.core.records.result import Call
from pytest_cricket.replay.calls.exchange import APP_CALL_FAILED
from pytest_cricket.replay.calls.recorder import Recorder
from pytest_cricket.replay.calls.scopes import CallScope, Pace, current_scope
from pytest_cricket.replay.pacing import CallLimits, Pacing, Spent
from pytest_cricket.replay.usercode.alarm import TimedOut, alarm, has_alarm

if TYPE_CHECKING:
    from pytest_cricket.replay.usercode.loop import Loop

T = TypeVar("T")
_FRAMEWORK_MODULES = ("pytest_cricket.", "concurrent.futures.", "contextlib", "threading", "_pytest.", "pluggy.")
#: How often code is started in all, if each time another case's code blocks the event loop under it.
_MAX_STARTS = 4


class _LoopWasBlocked(CaseError):
    """The code timed out because another case's code blocked the event loop."""


class UserCode:
    def __init__(self, recorder: Recorder, pacing: Pacing, run_limits: CallLimits) -> None:
        self._recorder = recorder
        self._pacing = pacing
        self._run_limits = run_limits
        self._for_main: queue.SimpleQueue[tuple[Future[Any], Callable[[], Any]] | None] = queue.SimpleQueue()
        self._main = threading.current_thread()
        self._lock = threading.Lock()
        #: The event loops so far. A new one is started only when the last is blocked.
        self._loops: list[Loop] = []
        self._needs_loop = True
        self._closed = False
        recorder.pace = _pace_for(pacing, self._run_limits)

    def call(
        self, role: str, call_limits: CallLimits, timeout: float, work: Callable[[], Any], read: Callable[[Any], T]
    ) -> T:
        """Run `work`, await it if need be, and `read` what it returns. Any failure becomes the case's error."""
        if scope := _calling_scope():  # A fixture that wraps an app is already paced and timed.
            return read(self._resolve(work(), scope, []))
        release = self._pacing.enter(call_limits)
        try:
            attempt = partial(self._attempt, role, call_limits, timeout, work, read)
            job: Callable[[], T] = partial(contextvars.copy_context().run, _restart_if_blocked, attempt)
            return job() if call_limits.concurrency else self._on_main(job)
        finally:
            release(Spent())

    def off_the_clock(self) -> AbstractContextManager[None]:
        """Stop the caller's clock while it asks one of the plugin's models, which has its own time-out and timing."""
        return scope.clock.stopped() if (scope := _calling_scope()) else nullcontext()

    def serve_until(self, awaited: Future[Any]) -> None:
        """On the main thread: run the user code that other threads ask for, until `awaited` is done."""
        awaited.add_done_callback(lambda _: self._for_main.put(None))
        while not awaited.done():
            if asked := self._for_main.get():
                settle(*asked)

    def close(self) -> None:
        """Refuse all work that is waiting for the main thread, and any that comes later."""
        with self._lock:
            self._closed = True
        while not self._for_main.empty():
            if asked := self._for_main.get():
                asked[0].set_exception(RunStopped("the run has ended"))

    def shut_down(self) -> None:
        self.close()
        while self._loops:
            self._loops.pop().stop()

    def _on_main(self, job: Callable[[], T]) -> T:
        if threading.current_thread() is self._main:
            return job()
        done: Future[T] = Future()
        with self._lock:
            if self._closed:
                raise RunStopped("the run has ended")
            self._for_main.put((done, job))
        return done.result()

    def _attempt(
        self, role: str, call_limits: CallLimits, timeout: float, work: Callable[[], Any], read: Callable[[Any], T]
    ) -> T:
        loops: list[Loop] = []
        try:
            with self._recorder.recording(role=role) as scope:
                scope.pace = _pace_for(self._pacing, self._run_limits, call_limits)
                calls_before = len(scope.ledger.calls)

                def job() -> T:
                    return read(self._resolve(work(), scope, loops))

                # Where no alarm can interrupt the main thread, as on Windows, it hands the work on and waits.
                if call_limits.concurrency or not has_alarm():
                    value = _on_own_thread(job, scope, timeout)
                else:
                    with alarm(scope.clock, timeout):
                        value = job()
        except KeyboardInterrupt:
            scope.abandon()
            raise
        except (CaseError, UsageError, RunStopped):
            raise
        except TimedOut as error:
            scope.abandon()
            why = str(error) or f"No answer in {timeout:g} s. See --cricket-timeout."
            kind = _LoopWasBlocked if self._replace_blocked_loop(loops) not in (None, scope) else CaseError
            raise kind(f"the {role} timed out", f"{why}\n{format_traceback(error)}".rstrip()) from None
        except BaseException as error:
            # An SDK wraps a cassette miss in its own connection error, which would hide the remedy.
            for noted in list(scope.errors.values()):
                if not isinstance(noted, CaseError) or noted.cause != APP_CALL_FAILED:
                    raise noted from None
            raise CaseError(f"the {role} raised {type(error).__name__}", format_traceback(error)) from None
        scope.check()
        if not scope.grades:
            scope.ledger.add_seconds(scope.clock.elapsed() + scope.clock.replayed)
        if role == "app" and self._recorder.cassettes.mode == "none":
            scope.ledger.unseen = not scope.saw_calls and len(scope.ledger.calls) == calls_before
        return value

    def _resolve(self, returned: Any, scope: CallScope, used: list["Loop"]) -> Any:
        if not inspect.isawaitable(returned) and not isinstance(returned, AsyncIterator):
            return returned
        with scope.clock.stopped(), self._lock:
            if self._needs_loop:
                from pytest_cricket.replay.usercode.loop import Loop

                self._loops.append(Loop())
                self._needs_loop = False
            used.append(self._loops[-1])
        return used[-1].resolve(returned, scope)

    def _replace_blocked_loop(self, used: list["Loop"]) -> CallScope | None:
        """After a time-out, return the scope that blocks the event loop, if any. Later code gets a new loop."""
        culprit = used[-1].blocked_by() if used else None
        with self._lock:
            self._needs_loop |= bool(culprit) and self._loops[-1:] == used[-1:]
        return culprit


def _restart_if_blocked(attempt: Callable[[], T]) -> T:
    for _ in range(_MAX_STARTS - 1):
        with suppress(_LoopWasBlocked):
            return attempt()
    return attempt()


def _calling_scope() -> CallScope | None:
    scope = current_scope.get(None)
    return scope if scope and scope.role else None


def _on_own_thread(job: Callable[[], T], scope: CallScope, timeout: float) -> T:
    done: Future[T] = Future()
    threading.Thread(target=contextvars.copy_context().run, args=(settle, done, job), daemon=True).start()
    while not wait([done], max(0.01, timeout - scope.clock.elapsed())).done:
        if scope.clock.elapsed() >= timeout:  # A thread cannot be stopped, so it is left behind.
            raise TimedOut
    return done.result()


def settle(future: Future[T], job: Callable[[], T]) -> None:
    try:
        future.set_result(job())
    except KeyboardInterrupt:
        future.set_exception(RunStopped("interrupted"))
        raise
    except BaseException as error:
        future.set_exception(error)


def format_traceback(error: BaseException) -> str:
    """The traceback from the user's first frame on."""
    frames = error.__traceback__
    while frames and frames.tb_frame.f_globals.get("__name__", "").startswith(_FRAMEWORK_MODULES):
        frames = frames.tb_next
    if isinstance(error, TimedOut):
        return "".join(traceback.format_tb(frames)).rstrip()
    return "".join(traceback.format_exception(type(error), error, frames)).rstrip()


def _pace_for(pacing: Pacing, run: CallLimits, app: CallLimits | None = None) -> Pace | None:
    """What holds each call of user code to the rate limit and the budgets, or None if there are none."""
    own_budget = None if app is None else app.budget
    budgeted = own_budget is not None or run.budget is not None

    def pace(model: str | None) -> Callable[[Call | None], None]:
        if not (model and budgeted):
            if run.rpm:
                pacing.enter(CallLimits("the app's calls"))(Spent())
            return lambda _: None
        # The pacer reserves the highest cost seen under a name, so cheap embeddings get a name of their own.
        call_limits = (
            CallLimits(f"the calls of {app.name}", budget=own_budget)
            if app and own_budget is not None
            else CallLimits(model)
        )
        return partial(_charge, pacing, pacing.enter(call_limits), model)

    return pace if budgeted or run.rpm else None


def _charge(pacing: Pacing, release: Callable[[Spent], None], address: str, call: Call | None) -> None:
    if call and call.cost is None:
        if call.input_tokens is None:
            why = "its response gives no tokens. For a stream, ask for them, as with stream_options.include_usage."
        else:
            why = (
                f"the price of {call.version or 'its model'} is unknown. Define it under [tool.cricket.models.NAME] "
                "with price = { input = 1.0, output = 4.0 }, in dollars a million tokens."
            )
        pacing.stop(stop := UsageError(f"A budget cannot be kept. The app called {address}, and {why}"))
        release(Spent())
        raise stop
    release(Spent(call.cost if call else None))
