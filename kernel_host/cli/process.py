"""Runs one command so that every way of ending it unwinds the command first, which shuts its servers down.

Ctrl-C cancels the innermost `interruptible` step, or else the command. SIGTERM, SIGHUP and a closed pipe cancel the
command. The exit code is then the shell's: 128 plus the signal's number.
"""

import asyncio
import os
import signal
import sys
from collections.abc import Callable, Coroutine
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import Any, NoReturn, ParamSpec, TypeVar

from kernel_host.tools.plugins.threads import in_daemon_thread

P = ParamSpec("P")
T = TypeVar("T")

STDIN, STDOUT, STDERR = 0, 1, 2
INTERRUPTED = 128 + signal.SIGINT
PIPE_CLOSED = 141
# A command that has not unwound after this long is cancelled again, so that a stuck clean-up cannot hold it forever.
SHUTDOWN_SECONDS = 10


class Cancelled(Exception):
    """The user pressed Ctrl-C during an `interruptible` step."""


class Process:
    def __init__(self) -> None:
        self.stopped_with: int | None = None
        """The exit code, if something other than the command ended it."""
        self.is_closing = False
        """Set this once the command is cleaning up by itself: a signal then gives it time to finish."""
        _fill_closed_descriptors()
        self._loop = asyncio.new_event_loop()
        self._threads = _AbandonableThreads()
        self._loop.set_default_executor(self._threads)
        self._tasks: list[asyncio.Task[Any]] = []

    def run(self, command: Coroutine[Any, Any, int]) -> int:
        task = self._loop.create_task(command)
        self._tasks.append(task)
        for name in ("SIGINT", "SIGTERM", "SIGHUP"):
            number = getattr(signal, name, None)
            if number and signal.getsignal(number) is not signal.SIG_IGN:  # nohup ignores SIGHUP on purpose
                signal.signal(number, self._on_signal)
        try:
            code = self._loop.run_until_complete(task)
        except asyncio.CancelledError:
            code = INTERRUPTED
        return code if self.stopped_with is None else self.stopped_with

    def exit(self, code: int) -> NoReturn:
        if self.stopped_with is not None or self._threads.running:
            # Python would wait for any thread pool that abandoned work has filled, such as an index build's.
            os._exit(code)
        sys.exit(code)

    async def interruptible(self, step: Coroutine[Any, Any, T]) -> T:
        """Run a step that Ctrl-C cancels alone. Raises `Cancelled` if it did."""
        task = asyncio.create_task(step)
        self._tasks.append(task)
        try:
            return await task
        except asyncio.CancelledError:
            if self.stopped_with is not None:
                raise
            raise Cancelled from None
        finally:
            self._tasks.remove(task)

    def interrupt(self) -> None:
        """Do what Ctrl-C does."""
        if len(self._tasks) > 1:
            self._tasks[-1].cancel()
        else:
            self.stop(INTERRUPTED)

    def stop(self, code: int) -> None:
        """End the command, from any thread. Asking again does not cut its clean-up short."""
        if self.stopped_with is None:
            self.stopped_with = code
            self._loop.call_soon_threadsafe(self._cancel_command)

    def _cancel_command(self) -> None:
        if not self.is_closing:
            self._tasks[0].cancel()
        self._loop.call_later(SHUTDOWN_SECONDS, self._tasks[0].cancel)

    def _on_signal(self, number: int, frame: object) -> None:
        if number == signal.SIGINT:
            self._loop.call_soon_threadsafe(self.interrupt)
        else:
            self.stop(128 + number)


def _fill_closed_descriptors() -> None:
    """A service manager may start us with a standard stream closed; the next file opened would then take its place."""
    while (descriptor := os.open(os.devnull, os.O_RDWR)) <= STDERR:
        pass
    os.close(descriptor)


class _AbandonableThreads(ThreadPoolExecutor):
    """Daemon threads, so that leaving never waits for a read, a download or an index build that nobody wants."""

    def __init__(self) -> None:
        super().__init__()
        self.running: set[Future[Any]] = set()

    def submit(self, fn: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> Future[T]:
        future = in_daemon_thread("kernel-host helper", partial(fn, *args, **kwargs))
        self.running.add(future)
        future.add_done_callback(self.running.discard)
        return future
