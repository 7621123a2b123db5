"""Runs a plugin's code off the host's event loop, on daemon threads, so that it can freeze neither chat nor exit.

A plugin has one home thread with its own event loop, where it is imported, built and called: what it keeps between
calls, such as a SQLite connection or an HTTP client, stays usable. A call moves to a spare thread only while the
home thread is blocked.
"""

import asyncio
import contextvars
import sys
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import Any, TextIO, TypeVar

from kernel_host.errors import ToolError

T = TypeVar("T")

MAX_SPARE_THREADS = 64
_SYNC_PATIENCE_SECONDS = 0.1
_ASYNC_PATIENCE_SECONDS = 1.0  # Longer, as a coroutine may hold objects that belong to the home loop.
_CLEAN_UP_SECONDS = 0.5


class Threads:
    """The threads of one plugin. They start on demand."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._all: list[_Worker] = []
        self._idle: list[_Worker] = []
        self._is_closed = False

    async def run(self, work: Callable[[], T]) -> T:
        """Call a function. Once it has started, cancelling only abandons it."""
        result: T = await self._see_through(_Job(work, is_async=False), _SYNC_PATIENCE_SECONDS)
        return result

    async def run_async(self, work: Callable[[], Awaitable[T]]) -> T:
        result: T = await self._see_through(_Job(work, is_async=True), _ASYNC_PATIENCE_SECONDS)
        return result

    async def close(self) -> None:
        """Cancel what still runs, and give it a moment to clean up."""
        self._is_closed = True
        workers, self._all = self._all, []
        for worker in workers:
            worker.loop.call_soon_threadsafe(worker.finish)
        with suppress(TimeoutError):
            async with asyncio.timeout(_CLEAN_UP_SECONDS):
                for worker in workers:
                    await asyncio.wrap_future(worker.done)

    async def _see_through(self, job: "_Job", patience: float) -> Any:
        if self._is_closed:
            raise ToolError(f"{self._name} is being reloaded. Try again.")
        if not isinstance(sys.stdout, _Stdout) and sys.stdout is not None:
            sys.stdout = _Stdout(sys.stdout)
        job.offer(self._all[0] if self._all else self._hire())
        overdue = job.loop.call_later(patience, self._offer_to_spare, job)
        try:
            return await job.outcome
        except asyncio.CancelledError:
            job.cancel()
            raise
        finally:
            overdue.cancel()

    def _offer_to_spare(self, job: "_Job") -> None:
        if not job.claim.locked() and not self._is_closed and (self._idle or len(self._all) <= MAX_SPARE_THREADS):
            spare = self._idle.pop() if self._idle else self._hire()
            job.offer(spare, when_free=partial(self._idle.append, spare))

    def _hire(self) -> "_Worker":
        self._all.append(_Worker(self._name))
        return self._all[-1]


def restore_stdout() -> None:
    if isinstance(sys.stdout, _Stdout):
        sys.stdout = sys.stdout.original


class _Job:
    """Runs once, on the first of the workers that it is offered to."""

    def __init__(self, work: Callable[[], Any], *, is_async: bool) -> None:
        self.loop = asyncio.get_running_loop()
        self.outcome: asyncio.Future[Any] = self.loop.create_future()
        self.claim = threading.Lock()
        self._work = work
        self._is_async = is_async
        self._context = contextvars.copy_context()
        self._task: asyncio.Task[None] | None = None

    def offer(self, worker: "_Worker", when_free: Callable[[], None] = lambda: None) -> None:
        worker.loop.call_soon_threadsafe(self._start, worker.loop, when_free)

    def cancel(self) -> None:
        if not self.claim.acquire(blocking=False) and self._task:
            with suppress(RuntimeError):  # its loop is closed
                self._task.get_loop().call_soon_threadsafe(self._task.cancel)

    def _start(self, loop: asyncio.AbstractEventLoop, when_free: Callable[[], None]) -> None:
        if self._is_async:
            # The task claims the job when it really starts: one that was made just before it may block the loop.
            loop.create_task(self._await(when_free), context=self._context.copy())
        elif not self.claim.acquire(blocking=False):
            when_free()
        else:
            asyncio._set_running_loop(None)  # so that the function may use asyncio.run, as plain code does
            try:
                self._report(self._context.run(self._work), None)
            except BaseException as error:
                self._report(None, error)
            finally:
                asyncio._set_running_loop(loop)
                when_free()

    async def _await(self, when_free: Callable[[], None]) -> None:
        try:
            if self.claim.acquire(blocking=False):
                self._task = asyncio.current_task()
                if not self.outcome.cancelled():
                    self._report(await self._work(), None)
        except BaseException as error:
            self._report(None, error)
        finally:
            when_free()

    def _report(self, value: Any, error: BaseException | None) -> None:
        with suppress(RuntimeError):  # the host's loop is closed
            self.loop.call_soon_threadsafe(self._settle, value, error)

    def _settle(self, value: Any, error: BaseException | None) -> None:
        if self.outcome.done():
            return
        if error is None:
            self.outcome.set_result(value)
        else:
            self.outcome.set_exception(contained(error))


def contained(error: BaseException) -> Exception:
    """The error as one that fails a call, where it would end the host or a task."""
    if isinstance(error, Exception) and not isinstance(error, StopIteration):
        return error
    what = f"called sys.exit({error.code!r})" if isinstance(error, SystemExit) else f"raised {type(error).__name__}"
    return ToolError(f"The plugin {what}.").with_traceback(error.__traceback__)


def in_daemon_thread(name: str, work: Callable[[], T]) -> Future[T]:
    """Run `work` in a thread that Python does not wait for at exit, and whose `print` goes to stderr."""
    future: Future[T] = Future()

    def run() -> None:
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(work())
            except BaseException as error:
                future.set_exception(error)

    _AsideThread(name=name, target=run, daemon=True).start()
    return future


class _AsideThread(threading.Thread):
    """One that must keep off stdout, which belongs to the host's output."""


class _Worker:
    def __init__(self, name: str) -> None:
        self.loop = asyncio.new_event_loop()
        self.loop.set_default_executor(_DaemonExecutor())
        self._is_finished = False
        self.done = in_daemon_thread(f"plugin {name}", self._serve)

    def finish(self) -> None:
        tasks = asyncio.all_tasks(self.loop)
        for task in tasks:
            task.cancel()
        asyncio.gather(*tasks, return_exceptions=True).add_done_callback(self._stop)

    def _stop(self, _: object) -> None:
        self._is_finished = True
        self.loop.stop()

    def _serve(self) -> None:
        while not self._is_finished:
            with suppress(SystemExit, KeyboardInterrupt):  # raised in a task that the plugin made
                self.loop.run_forever()
        self.loop.close()


class _DaemonExecutor(ThreadPoolExecutor):
    """For a plugin's `asyncio.to_thread`. Python waits at exit for the threads of an ordinary pool."""

    def submit(self, fn: Callable[..., T], /, *args: Any, **kwargs: Any) -> Future[T]:
        return in_daemon_thread("plugin helper", partial(fn, *args, **kwargs))


class _Stdout:
    def __init__(self, original: TextIO) -> None:
        self.original = original

    def __getattr__(self, name: str) -> Any:
        return getattr(sys.stderr if isinstance(threading.current_thread(), _AsideThread) else self.original, name)
