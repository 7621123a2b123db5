"""Keeps one person's stored lessons and their router in step.

Nothing that looks like a credential is learned, and a lesson that no longer fits its tool is kept but not used.
"""

import asyncio
import json
import shutil
from collections.abc import Mapping
from contextlib import nullcontext, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from kernel_host.errors import KernelHostError
from kernel_host.learning.examples import misfit
from kernel_host.learning.lessons import DAMAGED, Lesson, Store, key_of
from kernel_host.secrets import REDACTED, Secrets
from kernel_host.tools.records import Tool

if TYPE_CHECKING:
    from kernel_host.routing.router import Router

MAX_LESSONS_IN_USE = 5_000
MAX_LESSON_CHARS = 500


@dataclass(frozen=True)
class Routing:
    """A router, and the tools that it was built for."""

    router: "Router"
    tools: Mapping[str, Tool]


class Learner:
    def __init__(
        self, store: Store, secrets: Secrets, *, recalls: bool, learns: bool, vectors: Path | None = None
    ) -> None:
        """`vectors` is a folder for the lessons' vectors, which spares the next start from embedding them."""
        self.learns = learns
        self.routing: Routing | None = None
        """The router that knows the lessons."""
        self.warnings: list[str] = []
        self.lock = asyncio.Lock()
        """Held while a new router is prepared, so that no lesson goes to the old one alone."""
        self._store = store
        self._secrets = secrets
        self._vectors = vectors
        self._recalls = recalls
        self._lessons: dict[str, Lesson] = {}

    @property
    def has_saved_vectors(self) -> bool:
        return self._vectors is not None and self._vectors.exists()

    def known(self, text: str) -> Lesson | None:
        return self._lessons.get(key_of(text))

    def stored(self, tools: Mapping[str, Tool]) -> list[Lesson]:
        """Every lesson, oldest first, with `set_aside` filled in. Blocks."""
        lessons = self._store.load()
        for age, lesson in enumerate(reversed(lessons)):
            if age >= MAX_LESSONS_IN_USE:
                lesson.set_aside = f"only the latest {MAX_LESSONS_IN_USE:,} lessons are used"
            else:
                lesson.set_aside = lesson.set_aside or _misfit(lesson, tools)
        return lessons

    def start_with(self, routing: Routing) -> None:
        """Teach the stored lessons to a router that has none, and go on with it. Blocks; hold `lock`."""
        lessons, router = self._recall(routing.tools), routing.router
        with router.relearning(self._vectors) if lessons and self._vectors else nullcontext():
            for lesson in lessons.values():
                _replay(router, lesson)
        self.routing, self._lessons = routing, lessons

    def go_on_with(self, routing: Routing) -> None:
        """Go on with a router that kept the last one's lessons, though some tools changed. Blocks; hold `lock`."""
        before, now = self.routing.tools if self.routing else {}, routing.tools
        changed = before.keys() ^ now.keys()
        changed |= {name for name in before.keys() & now.keys() if before[name].schema != now[name].schema}
        for lesson in list(self._lessons.values())[-MAX_LESSONS_IN_USE:]:
            if lesson.tool in changed or not changed.isdisjoint(lesson.rejected):
                routing.router.forget(lesson.text)
                lesson.set_aside = _misfit(lesson, now)
                _replay(routing.router, lesson)
        self.routing = routing

    async def refresh(self) -> None:
        """Take in what others have added to the store or deleted from it."""
        async with self.lock:
            if (routing := self.routing) is None:
                return
            lessons = await asyncio.to_thread(self._recall, routing.tools)
            for key in [key for key, lesson in self._lessons.items() if lessons.get(key) != lesson]:
                self._drop(key)
            for key in [key for key in lessons if key not in self._lessons]:
                self._lessons[key] = lessons[key]
                _replay(routing.router, lessons[key])
                await asyncio.sleep(0)  # Each takes an encoder pass, and other turns must go on.

    async def learn(self, lesson: Lesson, *, by_hand: bool = False) -> bool:
        """Return whether anything new was learned. Raises `KernelHostError` if it holds for this run only."""
        lesson, known = replace(lesson, repeated=by_hand), self.known(lesson.text)
        if known:
            if not by_hand and known.rejected.get(lesson.tool or "") == lesson.arguments:
                return False  # The model repeated the very call that the user marked as wrong.
            lesson.rejected = {tool: made for tool, made in known.rejected.items() if tool != lesson.tool}
            lesson.repeated |= bool(lesson.tool) and (lesson.tool, lesson.arguments) == (known.tool, known.arguments)
        return lesson != known and await self._put(lesson)

    async def reject(self, text: str, calls: Mapping[str, dict[str, Any]]) -> bool:
        """Replace the lesson on this text by counterexamples for these tools. Return whether that was done."""
        known = self.known(text)
        return await self._put(Lesson(text, rejected={**(known.rejected if known else {}), **calls}))

    async def forget(self, text: str | None) -> int:
        """Forget the lesson on this text, or every lesson, and return how many were stored."""
        async with self.lock:
            if text is not None:
                self._drop(key_of(text))
            count = await asyncio.to_thread(self._store.delete, text)
            if text is None or (count and self._vectors):
                await asyncio.to_thread(self._start_over)
            return count

    def _start_over(self) -> None:
        """Replay what is left. That prunes the saved vectors, which hold the lessons' wording too."""
        if self.routing:
            self.start_with(Routing(self.routing.router.fork(), self.routing.tools))
        if self._vectors and not self._lessons:
            shutil.rmtree(self._vectors, ignore_errors=True)

    def _recall(self, tools: Mapping[str, Tool]) -> dict[str, Lesson]:
        try:
            lessons = self.stored(tools) if self._recalls else []
        except KernelHostError as error:
            self.warnings = [str(error)]
            return dict(self._lessons)
        damaged = sum(lesson.set_aside == DAMAGED for lesson in lessons)
        counted = "1 lesson is" if damaged == 1 else f"{damaged:,} lessons are"
        self.warnings = [f"{counted} damaged and set aside. kernel-host learned shows which."] if damaged else []
        return {key_of(lesson.text): lesson for lesson in lessons if lesson.set_aside != DAMAGED}

    async def _put(self, lesson: Lesson) -> bool:
        if not self.learns or len(lesson.text) > MAX_LESSON_CHARS:
            return False
        values = json.dumps([lesson.arguments, *lesson.rejected.values()], ensure_ascii=False)
        if REDACTED in values or any(map(self._secrets.holds_credential, (lesson.text, values))):
            return False
        async with self.lock:
            self._drop(key_of(lesson.text))
            if self.routing:
                _teach(self.routing.router, lesson)
            self._lessons[key_of(lesson.text)] = lesson
            await asyncio.to_thread(self._store.put, lesson)
        return True

    def _drop(self, key: str) -> None:
        if (lesson := self._lessons.pop(key, None)) and self.routing:
            self.routing.router.forget(lesson.text)


def _misfit(lesson: Lesson, tools: Mapping[str, Tool]) -> str | None:
    if lesson.tool is None:
        return None
    tool = tools.get(lesson.tool)
    return misfit(tool, lesson.arguments) if tool else f"there is no tool {lesson.tool} now"


def _replay(router: "Router", lesson: Lesson) -> None:
    if not lesson.set_aside:
        with suppress(KernelHostError):
            _teach(router, lesson)


def _teach(router: "Router", lesson: Lesson) -> None:
    if lesson.tool or not lesson.rejected:
        for _ in range(2 if lesson.repeated else 1):
            router.learn(lesson.text, lesson.tool, lesson.arguments if lesson.tool else None)
    for tool in lesson.rejected:
        with suppress(KernelHostError):  # That tool may be gone.
            router.reject(lesson.text, tool)
