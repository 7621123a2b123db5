"""A router of one tenant's own, which follows that tenant's lessons."""

import asyncio
from collections.abc import Container
from contextlib import suppress
from typing import TYPE_CHECKING

from kernel_host.errors import KernelHostError
from kernel_host.serve.memory import Memory
from kernel_host.serve.store import Lesson
from kernel_host.serve.store.records import GATEWAY

if TYPE_CHECKING:
    from kernel_host.routing.router import Router


class Pupil:
    """Its router can decide while it learns. Only one `catch_up` may run at a time."""

    def __init__(self, router: "Router", memory: Memory, tools: Container[str]) -> None:
        self.router = router
        self.known: dict[str, Lesson] = {}
        self._memory, self._tools = memory, tools
        self._changes = -1

    @property
    def is_behind(self) -> bool:
        return self._changes != self._memory.changes

    async def catch_up(self) -> None:
        """Learn and forget until the router has the lessons that the memory had at the call."""
        self._changes = self._memory.changes
        wanted = {
            key: lesson
            for key, lesson in self._memory.by_key.items()
            if lesson.scope == GATEWAY and (lesson.tool is None or lesson.tool in self._tools)
        }
        if wanted != self.known:
            known, self.known = self.known, wanted
            await asyncio.to_thread(self._study, known, wanted)

    def _study(self, known: dict[str, Lesson], wanted: dict[str, Lesson]) -> None:
        with self.router.relearning():
            for key in known.keys() - wanted.keys():
                self.router.forget(known[key].text)
            for key, lesson in wanted.items():
                if (before := known.get(key)) is lesson:
                    continue
                is_repeat = before and (before.text, before.tool, before.arguments) == (
                    lesson.text,
                    lesson.tool,
                    lesson.arguments,
                )
                if before and not is_repeat:
                    self.router.forget(before.text)
                with suppress(KernelHostError):  # the tool has changed, so that the call no longer fits
                    for _ in range(lesson.times - (before.times if before and is_repeat else 0)):
                        self.router.learn(lesson.text, lesson.tool, lesson.arguments)
