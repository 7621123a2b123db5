"""Turns work that reports through a callback into a stream."""

import asyncio
from collections.abc import AsyncIterator, Coroutine
from typing import Any, Generic, TypeVar

T = TypeVar("T")


class Relay(Generic[T]):
    def __init__(self) -> None:
        self._reported: list[T] = []
        self._woken = asyncio.Event()

    def report(self, item: T) -> None:
        self._reported.append(item)
        self._woken.set()

    def run(self, work: Coroutine[Any, Any, None]) -> AsyncIterator[list[T]]:
        """Start the work, and yield what it has reported since last time; then raise what it raised.

        The work is cancelled when the calling task ends, as that of a request does when its caller hangs up.
        """
        task = asyncio.create_task(work)
        task.add_done_callback(lambda _: self._woken.set())
        # Not in the generator's `finally`, which an abandoned generator reaches only when it is collected.
        if request := asyncio.current_task():
            request.add_done_callback(lambda _: task.cancel())
        return self._batches(task)

    async def _batches(self, task: asyncio.Task[None]) -> AsyncIterator[list[T]]:
        while self._reported or not task.done():
            if self._reported:
                batch, self._reported = self._reported, []
                yield batch
            else:
                self._woken.clear()
                await self._woken.wait()
        task.result()
