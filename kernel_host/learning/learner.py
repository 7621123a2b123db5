"""Keeps the stored lessons and the router in step.

Nothing that looks like a credential is learned, and a lesson that no longer fits its tool is kept but not used.
"""

import asyncio
import json
import shutil
from collections.abc import Mapping
from contextlib import nullcontext, suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from kernel_host.errors import KernelHostError
from kernel_host.learning.examples import misfit
from kernel_host.learning.lessons import Lesson, LessonStore, key_of
from kernel_host.secrets import REDACTED, Secrets
from kernel_host.tools.records import Tool

if TYPE_CHECKING:
    from kernel_host.routing.router import Router

MAX_LESSONS_IN_USE = 5_000
MAX_LESSON_CHARS = 500


class Learner:
    def __init__(self, store: LessonStore, secrets: Secrets, *, recalls: bool, learns: bool) -> None:
        self.secrets = secrets
        self.learns = learns
        self.lock = asyncio.Lock()
        """Held while a new router is prepared, so that no lesson goes to the old one alone."""
        self._store = store
        self._vectors = store.path.with_name("lesson-vectors")
        self._recalls = recalls
        self._lessons: dict[str, Lesson] = {}
        self._router: Router | None = None

    def stored(self, tools: Mapping[str, Tool]) -> list[Lesson]:
        """Every lesson, oldest first, with `set_aside` filled in. Blocks."""
        lessons = self._store.load()
        for age, lesson in enumerate(reversed(lessons)):
            if age >= MAX_LESSONS_IN_USE:
                lesson.set_aside = f"only the latest {MAX_LESSONS_IN_USE:,} lessons are used"
            elif lesson.tool and lesson.tool in tools:
                lesson.set_aside = misfit(tools[lesson.tool], lesson.arguments)
            elif lesson.tool:
                lesson.set_aside = f"there is no tool {lesson.tool} now"
        return lessons

    def prepare(self, router: "Router", tools: Mapping[str, Tool]) -> list[str]:
        """Teach a new router the stored lessons, and return any warnings. Blocks; hold `lock`."""
        self._store.warnings.clear()
        try:
            lessons = self.stored(tools) if self._recalls else []
        except KernelHostError as error:
            self._store.warnings.append(str(error))
            lessons = list(self._lessons.values())
        with router.relearning(self._vectors) if lessons else nullcontext():
            for lesson in lessons:
                if not lesson.set_aside:
                    with suppress(KernelHostError):
                        _teach(router, lesson)
        self._router, self._lessons = router, {key_of(lesson.text): lesson for lesson in lessons}
        return list(self._store.warnings)

    async def learn(self, lesson: Lesson, *, by_hand: bool = False) -> bool:
        """Return whether anything new was learned. Raises `KernelHostError` if it holds for this run only."""
        known = self._lessons.get(key_of(lesson.text))
        if known:
            if not by_hand and known.rejected.get(lesson.tool or "") == lesson.arguments:
                return False  # The model repeated the very call that the user marked as wrong.
            lesson = replace(lesson, rejected={t: made for t, made in known.rejected.items() if t != lesson.tool})
        return lesson != known and await self._put(lesson)

    async def reject(self, text: str, calls: Mapping[str, dict[str, Any]]) -> bool:
        """Replace the lesson on this text by counterexamples for these tools. Return whether that was done."""
        known = self._lessons.get(key_of(text))
        return await self._put(Lesson(text, rejected={**(known.rejected if known else {}), **calls}))

    async def forget(self, text: str | None) -> int:
        """Forget the lesson on this text, or every lesson, and return how many were stored."""
        async with self.lock:
            for key in list(self._lessons) if text is None else [key_of(text)]:
                self._drop(key)
            shutil.rmtree(self._vectors, ignore_errors=True)  # it holds the lessons' wording too
            return await asyncio.to_thread(self._store.delete, text)

    async def _put(self, lesson: Lesson) -> bool:
        if not self.learns or len(lesson.text) > MAX_LESSON_CHARS:
            return False
        values = json.dumps([lesson.arguments, *lesson.rejected.values()], ensure_ascii=False)
        if REDACTED in values or self.secrets.holds_credential(lesson.text) or self.secrets.holds_credential(values):
            return False
        async with self.lock:
            self._drop(key_of(lesson.text))
            if self._router:
                _teach(self._router, lesson)
            self._lessons[key_of(lesson.text)] = lesson
            await asyncio.to_thread(self._store.put, lesson)
        return True

    def _drop(self, key: str) -> None:
        if (lesson := self._lessons.pop(key, None)) and self._router:
            self._router.forget(lesson.text)


def _teach(router: "Router", lesson: Lesson) -> None:
    if lesson.tool or not lesson.rejected:
        router.learn(lesson.text, lesson.tool, lesson.arguments if lesson.tool else None)
    for tool in lesson.rejected:
        with suppress(KernelHostError):  # That tool may be gone.
            router.reject(lesson.text, tool)
