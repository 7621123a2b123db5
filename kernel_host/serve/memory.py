"""What a replica holds of one tenant. Requests read and change it without waiting for the database."""

import asyncio
import json
import time
from collections import defaultdict
from dataclasses import replace
from itertools import islice

from kernel_host.secrets import Secrets
from kernel_host.serve import limits
from kernel_host.serve.privacy import may_store
from kernel_host.serve.settings import Settings
from kernel_host.serve.store import Store, queries
from kernel_host.serve.store.records import (
    SCOPES,
    Batch,
    Comparison,
    Disagreement,
    Lesson,
    News,
    Position,
    Tally,
    lesson_key,
)
from kernel_host.serve.trust import Record


class Memory:
    def __init__(self, name: str, store: Store, settings: Settings, secrets: Secrets, writer: str) -> None:
        self.name = name
        self.record = Record(settings.max_wrong, settings.names)
        self.by_key: dict[str, Lesson] = {}
        """The lessons, oldest first."""
        self.changes = 0
        """Rises whenever the lessons change."""
        self.position: Position | None = None
        """None until the store was first read."""
        self.erasures = 0
        """Rises when the tenant's data is erased, so that work begun before that can be dropped."""
        self._store, self._settings, self._secrets, self._writer = store, settings, secrets, writer
        self._by_tool: dict[tuple[str, str | None], dict[str, None]] = defaultdict(dict)
        self._unsaved = Batch()
        self._unconfirmed: Batch | None = None
        self._lock = asyncio.Lock()

    def lessons(self, scope: str | None = None) -> list[Lesson]:
        return [lesson for lesson in self.by_key.values() if scope in (None, lesson.scope)]

    def count(self, scope: str, tool: str) -> int:
        return len(self._by_tool.get((scope, tool), ()))

    def teach(self, lesson: Lesson) -> None:
        """Keep a lesson in place of any on the same text, unless it holds a secret or is too large."""
        key = lesson_key(lesson.scope, lesson.text)
        known = self.by_key.get(key)
        if known and (known.tool, known.arguments) == (lesson.tool, lesson.arguments):
            if known.times > 1 or not known.tool:
                return
            lesson = replace(lesson, times=2)
        if self._may_keep(lesson.text, {"arguments": lesson.arguments}):
            self._unsaved.lessons[key] = lesson
            self._add(key, lesson)

    def note(self, comparison: Comparison) -> None:
        self.record.add(comparison)
        self._unsaved.comparisons.append(comparison)
        del self._unsaved.comparisons[: -self.record.most]

    def note_disagreement(self, disagreement: Disagreement) -> None:
        if self._may_keep(disagreement.text, [disagreement.ours, disagreement.theirs]):
            self._unsaved.disagreements.append(disagreement)
            del self._unsaved.disagreements[: -limits.MAX_DISAGREEMENTS]

    def tally(self, at: float | None = None) -> Tally:
        """What is to be added to an hour's stored counts, by default this hour's. Change it at once."""
        hour = int(at or time.time()) // 3600 * 3600
        return self._unsaved.tallies.get(hour) or self._unsaved.tallies.setdefault(hour, Tally(hour))

    async def forget(self, text: str, scope: str | None = None) -> bool:
        """Raises `StoreError`."""
        async with self._lock:
            await self._save()
            existed = await self._store.write(queries.forget, self.name, text, [scope] if scope else list(SCOPES))
            await self._load()
        await self._store.purge()
        return existed

    async def erase(self) -> None:
        """Raises `StoreError`."""
        async with self._lock:
            await self._store.write(queries.erase, self.name)
            self._drop_unsaved()
            await self._load()
        await self._store.purge()

    async def save(self) -> None:
        """Raises `StoreError`. What could not be written is tried again next time."""
        if self._unsaved or self._unconfirmed:
            async with self._lock:
                await self._save()

    async def load(self) -> None:
        """Take in what other replicas wrote. Raises `StoreError`."""
        async with self._lock:
            await self._load()

    async def _save(self) -> None:
        if self._unconfirmed:
            # The commit may have gone through. Lessons can be written twice, but an agreement must not count twice.
            disagreed = [one for one in self._unconfirmed.comparisons if not one.agreed]
            await self._write(replace(self._unconfirmed, comparisons=disagreed))
        if self._unsaved:
            self._unconfirmed, self._unsaved = self._unsaved, Batch()
            await self._write(self._unconfirmed)

    async def _write(self, batch: Batch) -> None:
        position = await self._store.write(queries.write, self.name, batch, self._writer, self.position)
        self._unconfirmed = None
        if self.position and position.revision == self.position.revision + 1:
            self.position = position  # nobody else has written, so there is nothing to read

    async def _load(self) -> None:
        news = await self._store.read(queries.news, self.name, self.position, self._writer, self.record.most)
        if self.position and self.position.erased_at < news.position.erased_at:
            self._drop_unsaved()
        if news.is_whole:
            self._start_again(news)
        for key, lesson in news.lessons.items():
            if key not in self._unsaved.lessons and self.by_key.get(key) != lesson:
                self._add(key, lesson)
        for comparison in news.comparisons:
            self.record.add(comparison)
        self.position = news.position

    def _start_again(self, news: News) -> None:
        """Keep only what the store has, and what is yet to be written."""
        for key in self.by_key.keys() - news.lessons.keys() - self._unsaved.lessons.keys():
            self._remove(key)
        self.record = Record(self._settings.max_wrong, self._settings.names)
        news.comparisons += self._unsaved.comparisons

    def _drop_unsaved(self) -> None:
        self._unsaved, self._unconfirmed = Batch(), None
        self.erasures += 1

    def _add(self, key: str, lesson: Lesson) -> None:
        self._remove(key)
        self.by_key[key] = lesson
        of_tool = self._by_tool[lesson.scope, lesson.tool]
        of_tool[key] = None
        self.changes += 1
        for keys, most in ((of_tool, limits.MAX_LESSONS_OF_A_TOOL), (self.by_key, limits.MAX_LESSONS_OF_A_TENANT)):
            if len(keys) > most:
                # A tenth at once, since a router that forgets anything of a tool has to work that tool out again.
                for oldest in list(islice(keys, most // 10)):
                    self._remove(oldest)
                    self._unsaved.lessons[oldest] = None

    def _remove(self, key: str) -> None:
        if lesson := self.by_key.pop(key, None):
            del self._by_tool[lesson.scope, lesson.tool][key]
            if not self._by_tool[lesson.scope, lesson.tool]:
                del self._by_tool[lesson.scope, lesson.tool]
            self.changes += 1

    def _may_keep(self, text: str, calls: object) -> bool:
        most = limits.MAX_KEPT_CALL_CHARS + len(json.dumps(text))
        return len(text) <= limits.MAX_ROUTED_CHARS and may_store([text, calls], most, self._secrets)
