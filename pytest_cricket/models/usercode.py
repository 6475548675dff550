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
from concurrent.futures import Future
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from pytest_cricket.core.errors import CaseError, RunStopped, UsageError
from pytest_cricket.models.clock import Clock, TimedOut, has_alarm
from pytest_cricket.models.pacing import Lane, Spent, Turnstile
from pytest_cricket.replay.recorder import APP_CALL_FAILED, Recorder

T = TypeVar("T")
_PACKAGE = str(Path(__file__).parent.parent)
_inside: contextvars.ContextVar[bool] = contextvars.ContextVar("cricket_user_code", default=False)


class UserCode:
    def __init__(self, recorder: Recorder, turnstile: Turnstile, limits: Lane | None = None) -> None:
        if limits and limits.rpm:
            recorder.pace = self.await_turn
        self._recorder = recorder
        self._turnstile = turnstile
        self._for_main: queue.SimpleQueue[tuple[Future[Any], Callable[[], Any]] | None] = queue.SimpleQueue()
        self._main = threading.current_thread()
        self._lock = threading.Lock()
        self._loop: Any = None
        self._closed = False
        self._clock = Clock()

    def call(self, role: str, lane: Lane, timeout: float, work: Callable[[], Any], read: Callable[[Any], T]) -> T:
        """Run `work`, await it if need be, and `read` what it returns. Any failure becomes the case's error."""
        if _inside.get():  # A fixture that wraps an app already has the turn and the clock.
            return read(self._resolve(work(), timeout))
        release = self._turnstile.enter(lane)
        try:
            job = partial(contextvars.copy_context().run, self._guarded, role, timeout, work, read)
            if lane.concurrency:
                return self._on_own_thread(job, role, timeout)
            # Where no alarm can interrupt the main thread, as on Windows, it hands the call on and waits.
            return self._on_main(job if has_alarm(self._main) else partial(self._on_own_thread, job, role, timeout))
        finally:
            release(Spent())

    def off_the_clock(self) -> AbstractContextManager[None]:
        """For a model that user code asks: it has its own time-out, retries and pace."""
        return self._clock.stopped() if _inside.get() else nullcontext()

    def await_turn(self) -> None:
        """Hold one of the app's own calls to the run's rate."""
        with self._clock.stopped():
            self._turnstile.enter(Lane("the app's calls"))(Spent())

    def serve_until(self, awaited: Future[Any]) -> None:
        """On the main thread: run the user code that other threads ask for, until `awaited` is done."""
        awaited.add_done_callback(lambda _: self._for_main.put(None))
        while not awaited.done():
            if asked := self._for_main.get():
                settle(*asked)

    def close(self) -> None:
        """The main thread will serve no more."""
        with self._lock:
            self._closed = True
        while not self._for_main.empty():
            if asked := self._for_main.get():
                asked[0].set_exception(RunStopped("the run has ended"))

    def shut_down(self) -> None:
        self.close()
        if self._loop:
            self._loop.call_soon_threadsafe(self._loop.stop)

    def _on_main(self, job: Callable[[], T]) -> T:
        if threading.current_thread() is self._main:
            return job()
        done: Future[T] = Future()
        with self._lock:
            if self._closed:
                raise RunStopped("the run has ended")
            self._for_main.put((done, job))
        return done.result()

    def _on_own_thread(self, job: Callable[[], T], role: str, timeout: float) -> T:
        done: Future[T] = Future()
        threading.Thread(target=settle, args=(done, job), daemon=True).start()
        try:
            self._clock.wait(done, timeout)
        except TimedOut:  # A thread cannot be stopped, so it is left behind.
            raise _timed_out(role, timeout) from None
        return done.result()

    def _guarded(self, role: str, timeout: float, work: Callable[[], Any], read: Callable[[Any], T]) -> T:
        _inside.set(True)
        with self._recorder.tape() as tape:
            try:
                with self._clock.alarm(timeout):
                    value = read(self._resolve(work(), timeout))
            except (KeyboardInterrupt, CaseError, UsageError, RunStopped):
                raise
            except TimedOut as error:
                raise _timed_out(role, timeout, format_traceback(error)) from None
            except BaseException as error:
                # An SDK wraps a cassette miss in its own connection error, which would hide the remedy.
                for fault in tape.faults.values():
                    if not isinstance(fault, CaseError) or fault.cause != APP_CALL_FAILED:
                        raise fault from None
                raise CaseError(f"the {role} raised {type(error).__name__}", format_traceback(error)) from None
            tape.check()
            return value

    def _resolve(self, returned: Any, timeout: float) -> Any:
        if not inspect.isawaitable(returned) and not isinstance(returned, AsyncIterator):
            return returned
        import asyncio

        with self._lock:
            if self._loop is None:  # One loop for the run, since async clients stay bound to their first.
                self._loop = asyncio.new_event_loop()
                threading.Thread(target=_run_loop, args=(self._loop,), daemon=True).start()
        running = asyncio.run_coroutine_threadsafe(_awaited(returned), self._loop)
        try:
            self._clock.wait(running, timeout)
        finally:
            running.cancel()
        value, error = running.result()
        if error:
            raise error
        return value


async def _awaited(returned: Any) -> tuple[Any, BaseException | None]:
    try:
        value = await returned if inspect.isawaitable(returned) else returned
        return iter([chunk async for chunk in value]) if isinstance(value, AsyncIterator) else value, None
    except SystemExit as error:  # It would end the loop.
        return None, error


def _run_loop(loop: Any) -> None:
    import asyncio

    with asyncio.Runner(loop_factory=lambda: loop) as runner:  # On leaving, it ends the tasks that timed out.
        runner.get_loop().run_forever()


def settle(future: Future[T], job: Callable[[], T]) -> None:
    try:
        future.set_result(job())
    except KeyboardInterrupt:
        future.set_exception(RunStopped("interrupted"))
        raise
    except BaseException as error:
        future.set_exception(error)


def format_traceback(error: BaseException) -> str:
    """From the user's first frame on."""
    frames = error.__traceback__
    while frames and frames.tb_frame.f_code.co_filename.startswith(_PACKAGE):
        frames = frames.tb_next
    return "".join(traceback.format_exception(type(error), error, frames)).rstrip()


def _timed_out(role: str, timeout: float, where: str = "") -> CaseError:
    return CaseError(f"the {role} timed out", f"No answer in {timeout:g} s. See --cricket-timeout.\n{where}".rstrip())
