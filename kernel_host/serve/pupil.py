"""A router of one tenant's own, which follows that tenant's lessons."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING

from kernel_host.errors import KernelHostError
from kernel_host.serve.memory import Memory
from kernel_host.serve.store import Lesson

if TYPE_CHECKING:
    from kernel_host.routing.router import Router


class Pupil:
    def __init__(
        self, router: "Router", memory: Memory, scope: str, wants: Callable[[Lesson], bool] = lambda lesson: True
    ) -> None:
        self.router = router
        self.lock = asyncio.Lock()
        """Held while the router learns."""
        self.known: dict[str, Lesson] = {}
        self._memory, self._scope, self._wants = memory, scope, wants
        self._changes = -1

    @property
    def is_behind(self) -> bool:
        return self._changes != self._memory.changes

    async def catch_up(self) -> None:
        """Learn and forget until the router has the lessons that the memory had at the call."""
        if self.is_behind:
            await asyncio.shield(self._catch_up())  # the thread goes on in any case, and must keep the lock

    async def _catch_up(self) -> None:
        async with self.lock:
            changes, lessons = self._memory.changes, self._memory.by_key
            new = {
                key: lesson
                for key, lesson in lessons.items()
                if self.known.get(key) is not lesson and lesson.scope == self._scope and self._wants(lesson)
            }
            outdated = [key for key, lesson in self.known.items() if lessons.get(key) is not lesson]
            if new or outdated:
                await asyncio.to_thread(self._study, new, outdated)
            self._changes = changes

    def _study(self, new: dict[str, Lesson], outdated: list[str]) -> None:
        for key in outdated:
            self.router.forget(self.known.pop(key).text)
        for key, lesson in new.items():
            self.known[key] = lesson
            with suppress(KernelHostError):  # the tool is gone, or has changed so that the call no longer fits
                if lesson.rejected and lesson.tool:
                    self.router.reject(lesson.text, lesson.tool)
                else:
                    for _ in range(lesson.times):
                        self.router.learn(lesson.text, lesson.tool, lesson.arguments)
