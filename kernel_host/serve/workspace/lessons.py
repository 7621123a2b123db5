"""Keeps what a tenant's conversations teach in that tenant's memory, where every replica finds it."""

import asyncio
from collections.abc import Coroutine
from typing import Any, TypeVar

from kernel_host.learning.lessons import Lesson
from kernel_host.serve import store
from kernel_host.serve.memory import Memory
from kernel_host.serve.store.records import WORKSPACE

T = TypeVar("T")


def unpacked(kept: store.Lesson) -> Lesson:
    """A conversation's lesson knows more than one call, so all but its text and tool travel in `arguments`."""
    return Lesson(kept.text, kept.tool, **kept.arguments)


class TenantLessons:
    """A store for `Host.private_lessons`. Make it on the event loop; its methods are called from threads."""

    def __init__(self, memory: Memory) -> None:
        self._memory = memory
        self._loop = asyncio.get_running_loop()

    def load(self) -> list[Lesson]:
        async def read() -> list[store.Lesson]:
            return self._memory.lessons(WORKSPACE)

        return [unpacked(kept) for kept in self._on_loop(read())]

    def put(self, lesson: Lesson) -> None:
        rest = {"arguments": lesson.arguments, "rejected": lesson.rejected, "repeated": lesson.repeated}
        self._loop.call_soon_threadsafe(self._memory.teach, store.Lesson(WORKSPACE, lesson.text, lesson.tool, rest))

    def delete(self, text: str | None) -> int:
        texts = [lesson.text for lesson in self.load()] if text is None else [text]
        return sum(self._on_loop(self._memory.forget(one, WORKSPACE)) for one in texts)

    def _on_loop(self, work: Coroutine[Any, Any, T]) -> T:
        return asyncio.run_coroutine_threadsafe(work, self._loop).result()
