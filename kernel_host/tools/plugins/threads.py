"""Runs a plugin's code off the host's event loop, on daemon threads, so that it can freeze neither chat nor exit.

A plugin has one home thread with its own event loop, where it is imported, built and called: what it keeps between
calls, such as a SQLite connection or an HTTP client, stays usable. A call moves to a spare thread only while the
home thread is blocked.
"""

import asyncio
import contextvars
import math
import sys
import threading
import time
from collections import deque
from collections.abc import Awaitable, Callable, Coroutine
from concurrent.futures import Future, InvalidStateError, ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple, TextIO, TypeVar
from weakref import WeakSet

from kernel_host.errors import ToolError

T = TypeVar("T")

MAX_SPARE_THREADS = 64
MAX_SPARE_LOOPS = 16  # Fewer, as an event loop holds three file descriptors.
_MOMENT_SECONDS = 0.02
_SYNC_PATIENCE_SECONDS = 0.1
_ASYNC_PATIENCE_SECONDS = 1.0  # Longer, as a coroutine may hold objects that belong to the home loop.
_CLEAN_UP_SECONDS = 0.5


class Clock(NamedTuple):
    """A call's time-out, which does not run while the call waits for a thread."""

    seconds: float
    stopped_for: Callable[[Coroutine[Any, Any, None]], Awaitable[None]]


class Threads:
    """The threads of one plugin. They start on demand."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._home: _Worker | None = None
        self._spare_threads = _Spares(name, MAX_SPARE_THREADS)
        self._spare_loops = _Spares(name, MAX_SPARE_LOOPS)
        self._late: WeakSet[_Job] = WeakSet()
        self._queue_moved_at = 0.0
        self._is_closed = False

    async def run(self, work: Callable[[], T], clock: Clock | None = None) -> T:
        """Call a function. Once it has started, cancelling only abandons it."""
        result: T = await self._see_through(_Job(work, is_async=False), clock)
        return result

    async def run_async(self, work: Callable[[], Awaitable[T]], clock: Clock | None = None) -> T:
        result: T = await self._see_through(_Job(work, is_async=True), clock)
        return result

    async def close(self) -> None:
        """Cancel what still runs or waits, and give it a moment to clean up."""
        self._is_closed = True
        for job in self._late:
            job.cancel()
        home, self._home = self._home, None
        if home:
            home.loop.call_soon_threadsafe(home.finish)
            with suppress(TimeoutError):
                await asyncio.wait_for(asyncio.wrap_future(home.done), _CLEAN_UP_SECONDS)

    async def _see_through(self, job: "_Job", clock: Clock | None) -> Any:
        if self._is_closed:
            raise ToolError(f"{self._name} is being reloaded. Try again.")
        if not isinstance(sys.stdout, _Stdout) and sys.stdout is not None:
            sys.stdout = _Stdout(sys.stdout)
        self._home = self._home or _Worker(self._name)
        job.offer(self._home.loop)
        try:
            await asyncio.wait([job.outcome], timeout=_MOMENT_SECONDS)
            if not job.started.done():
                await (clock.stopped_for(self._queue(job, clock.seconds)) if clock else self._queue(job, math.inf))
            return await job.outcome
        except BaseException:
            job.outcome.cancel()
            job.cancel()
            raise

    async def _queue(self, job: "_Job", seconds: float) -> None:
        """Wait until some thread starts the job. Give up if no waiting job at all has started for `seconds`."""
        self._late.add(job)
        since, started = time.monotonic(), asyncio.wrap_future(job.started)
        await asyncio.wait([started], timeout=_ASYNC_PATIENCE_SECONDS if job.is_async else _SYNC_PATIENCE_SECONDS)
        if not started.done():
            (self._spare_loops if job.is_async else self._spare_threads).add(job.run_alone)
            since = time.monotonic()
        while not started.done():
            left = max(since, self._queue_moved_at) + seconds - time.monotonic()
            if left <= 0 and job.started.cancel():
                raise ToolError(f"The call was not run: earlier calls have kept {self._name} busy for {seconds:g} s.")
            await asyncio.wait([started], timeout=min(max(left, _MOMENT_SECONDS), threading.TIMEOUT_MAX))
        if started.cancelled():
            raise ToolError(f"The call was not run: {self._name} is being reloaded. Try again.")
        self._queue_moved_at = time.monotonic()


class _Spares:
    """Threads that take work over from a blocked home thread. Each ends as soon as nothing is waiting."""

    def __init__(self, name: str, limit: int) -> None:
        self._name = name
        self._free = limit
        self._waiting: deque[Callable[[], None]] = deque()
        self._lock = threading.Lock()

    def add(self, work: Callable[[], None]) -> None:
        with self._lock:
            self._waiting.append(work)
            if self._free:
                with suppress(RuntimeError):  # The system has no thread left, so the work waits for one of ours.
                    in_daemon_thread(f"plugin {self._name}, spare", self._serve)
                    self._free -= 1

    def _serve(self) -> None:
        while work := self._next():
            work()

    def _next(self) -> Callable[[], None] | None:
        with self._lock:
            if self._waiting:
                return self._waiting.popleft()
            self._free += 1
            return None


def restore_stdout() -> None:
    if isinstance(sys.stdout, _Stdout):
        sys.stdout = sys.stdout.original


class _Job:
    """Runs once, on the first thread that gets to it."""

    def __init__(self, work: Callable[[], Any], *, is_async: bool) -> None:
        self.loop = asyncio.get_running_loop()
        self.outcome: asyncio.Future[Any] = self.loop.create_future()
        self.started: Future[None] = Future()
        """Done once a thread has claimed the job. If it is cancelled first, none will."""
        self.is_async = is_async
        self._work = work
        self._context = contextvars.copy_context()
        self._task: asyncio.Task[None] | None = None

    def offer(self, home: asyncio.AbstractEventLoop) -> None:
        home.call_soon_threadsafe(self._start, home)

    def run_alone(self) -> None:
        """Run on a thread that has no event loop."""
        if not self.is_async:
            self._call()
        elif not self.started.done():
            # With no descriptors left for a loop, the job stays for the home thread.
            with suppress(OSError, SystemExit, KeyboardInterrupt, asyncio.CancelledError), asyncio.Runner() as runner:
                runner.get_loop().set_default_executor(_DaemonExecutor())
                runner.run(self._await_with_offspring(), context=self._context.copy())

    def cancel(self) -> None:
        if not self.started.cancel() and self._task:
            with suppress(RuntimeError):  # its loop is closed
                self._task.get_loop().call_soon_threadsafe(self._task.cancel)

    def _claim(self) -> bool:
        try:
            self.started.set_result(None)
        except InvalidStateError:
            return False
        return True

    def _start(self, home: asyncio.AbstractEventLoop) -> None:
        if self.is_async:
            # The task claims the job when it really starts: one that was made just before it may block the loop.
            home.create_task(self._await(), context=self._context.copy())
            return
        asyncio._set_running_loop(None)  # so that the function may use asyncio.run, as plain code does
        try:
            self._call()
        finally:
            asyncio._set_running_loop(home)

    def _call(self) -> None:
        try:
            if self._claim():
                self._report(self._context.run(self._work), None)
        except BaseException as error:
            self._report(None, error)

    async def _await(self) -> None:
        try:
            if self._claim():
                self._task = asyncio.current_task()
                if not self.outcome.cancelled():
                    self._report(await self._work(), None)
        except BaseException as error:
            self._report(None, error)

    async def _await_with_offspring(self) -> None:
        """Tasks that the plugin has left running would end with this loop."""
        await self._await()
        while others := asyncio.all_tasks() - {asyncio.current_task()}:
            await asyncio.wait(others)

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
