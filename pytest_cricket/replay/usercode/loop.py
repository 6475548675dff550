"""The event loop for async user code: one for the run, since async clients stay bound to their first."""

import asyncio
import inspect
import threading
import weakref
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from pytest_cricket.replay.calls.scopes import CallScope, current_scope, unrecorded

#: A loop that runs nothing new for this long is blocked.
_BLOCKED_AFTER_SECONDS = 0.5
#: Threads are made only as they are needed. Those that are stuck must not use up the pool.
_MAX_THREADS = 1024


class Loop:
    def __init__(self) -> None:
        self._loop = asyncio.new_event_loop()
        self._loop.set_default_executor(ThreadPoolExecutor(_MAX_THREADS))
        self._loop.set_task_factory(self._create_task)
        self._scopes: weakref.WeakKeyDictionary[asyncio.Task[Any], CallScope | None] = weakref.WeakKeyDictionary()
        with unrecorded():
            threading.Thread(target=self._run, daemon=True).start()

    def resolve(self, returned: Any, scope: CallScope) -> Any:
        running = asyncio.run_coroutine_threadsafe(_awaited(returned), self._loop)
        scope.on_abandon.append(running.cancel)
        value, error = running.result()
        if error:
            raise error
        return value

    def blocked_by(self) -> CallScope | None:
        """The scope whose code is holding the loop without awaiting, if there is one."""
        answered = threading.Event()
        self._loop.call_soon_threadsafe(answered.set)
        task = None if answered.wait(_BLOCKED_AFTER_SECONDS) else asyncio.current_task(self._loop)
        return self._scopes.get(task) if task else None

    def stop(self) -> None:
        self._loop.call_soon_threadsafe(self._loop.stop)

    def _create_task(self, loop: Any, coroutine: Any, **options: Any) -> "asyncio.Task[Any]":
        task = asyncio.Task(coroutine, loop=loop, **options)
        self._scopes[task] = current_scope.get(None)
        return task

    def _run(self) -> None:
        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:  # On leaving, it ends the tasks that timed out.
            runner.get_loop().run_forever()


async def _awaited(returned: Any) -> tuple[Any, BaseException | None]:
    try:
        value = await returned if inspect.isawaitable(returned) else returned
        return iter([chunk async for chunk in value]) if isinstance(value, AsyncIterator) else value, None
    except SystemExit as error:  # It is returned, because raising it here would end the loop.
        return None, error
