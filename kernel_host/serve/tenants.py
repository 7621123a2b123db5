"""Keeps each tenant's memory in step with the store, and so with the other replicas."""

import asyncio
import logging
import time
import uuid
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager, suppress

from kernel_host.secrets import Secrets
from kernel_host.serve import trust
from kernel_host.serve.memory import Memory
from kernel_host.serve.settings import Settings
from kernel_host.serve.store import Store, StoreError, queries
from kernel_host.serve.store.records import Position
from kernel_host.serve.user_files import UserFiles
from kernel_host.serve.web import Json

STEP_SECONDS = 0.25
STALE_SECONDS = 5
"""A replica that has not heard from the database for this long may have missed an audit that differed."""
TIDY_SECONDS = 60

log = logging.getLogger(__name__)


class Tenants:
    def __init__(
        self, names: Iterable[str], store: Store, files: UserFiles, settings: Settings, secrets: Secrets
    ) -> None:
        writer = uuid.uuid4().hex[:12]
        self._memories = {name: Memory(name, store, settings, secrets, writer) for name in names}
        self._store, self._files, self._settings = store, files, settings
        self._erased_at: dict[str, int] = {}
        """For each tenant, the latest erasure that this process has looked into."""
        self._erasing = asyncio.Lock()
        self._wanted: set[str] = set()
        self._heard_at = self._tidied_at = -float("inf")
        self._has_failed = False

    @property
    def is_in_step(self) -> bool:
        return not self._has_failed and time.monotonic() - self._heard_at < STALE_SECONDS

    def __getitem__(self, name: str) -> Memory:
        """A tenant's memory as it is now, which at first may be before it is loaded."""
        self._wanted.add(name)
        return self._memories[name]

    async def loaded(self, name: str) -> Memory:
        """Raises `StoreError`."""
        memory = self[name]
        if memory.position is None:
            await memory.load()
        return memory

    async def listed(self, name: str) -> Json:
        """All that is kept of a tenant. Raises `StoreError`."""
        await self[name].save()
        stored = await self._store.read(queries.everything, name)
        return stored | {"files": await asyncio.to_thread(self._files.listed, name)}

    async def erase(self, name: str) -> bool:
        """Also for a tenant whose key was withdrawn. False if there never was one. Raises `StoreError`, `OSError`."""
        if name in self._memories:
            await self[name].erase()
        elif name in await self._store.read(queries.positions) or self._files.listed(name):
            await self._store.write(queries.erase, name)
            await self._store.purge()
        else:
            return False
        revision = (await self._store.read(queries.positions))[name].erased_at
        async with self._erasing:
            await asyncio.to_thread(self._files.erase, name, revision)
        return True

    @asynccontextmanager
    async def kept_in_step(self) -> AsyncIterator[None]:
        """Raises `ConfigError` if the database is from a newer release. One that is down is waited for."""
        await self._try_step()
        stop = asyncio.Event()
        task = asyncio.create_task(self._keep_in_step(stop))
        try:
            yield
        finally:
            stop.set()
            await task
            self._store.close()

    async def _keep_in_step(self, stop: asyncio.Event) -> None:
        is_last = False
        while not is_last:
            with suppress(TimeoutError):
                is_last = await asyncio.wait_for(stop.wait(), STEP_SECONDS)
            try:
                await self._try_step()
            except Exception as error:
                self._failed(error)

    async def _try_step(self) -> None:
        try:
            await self._step()
        except StoreError as error:
            self._failed(error)
        else:
            if self._has_failed:
                log.warning("The database answers again.")
            self._has_failed = False

    def _failed(self, error: Exception) -> None:
        if not self._has_failed:
            log.warning("%s. Requests go to the provider until that is over.", str(error).rstrip("."))
        self._has_failed = True

    async def _step(self) -> None:
        memories = [self._memories[name] for name in self._wanted]
        for memory in memories:
            await memory.save()
        positions = await self._store.read(queries.positions)
        for memory in memories:
            if memory.position != positions.get(memory.name, Position()):
                await memory.load()
        for name, position in positions.items():
            if position.erased_at != self._erased_at.get(name, 0):
                self._erased_at[name] = position.erased_at
                await self._follow_erasure(name, position.erased_at)
        now = self._heard_at = time.monotonic()
        if now - self._tidied_at > TIDY_SECONDS:
            self._tidied_at = now
            await self._store.write(queries.tidy, trust.kept(self._settings.max_wrong))

    async def _follow_erasure(self, name: str, revision: int) -> None:
        try:
            async with self._erasing:
                if revision and not self._files.has_erased(name, revision):
                    await asyncio.to_thread(self._files.erase, name, revision)
        except OSError as error:
            log.warning("The files of %s could not be erased, which the next start tries again: %s", name, error)
