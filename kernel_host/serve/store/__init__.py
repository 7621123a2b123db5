"""What outlasts a process and is shared by replicas. Every call is for one tenant, and raises `StoreError`."""

import asyncio
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Concatenate, ParamSpec, TypeVar

from kernel_host.serve import limits
from kernel_host.serve.store import queries
from kernel_host.serve.store.database import WAIT_SECONDS, Database, StoreError, Transaction
from kernel_host.serve.store.migrations import migrate
from kernel_host.serve.store.records import Disagreement, Lesson, Tally

__all__ = ["Disagreement", "Lesson", "Store", "StoreError", "Tally"]

P = ParamSpec("P")
T = TypeVar("T")

MAX_CONNECTIONS = 4


class Store:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._threads = ThreadPoolExecutor(MAX_CONNECTIONS, "kernel-host store")
        self._is_migrated = False

    async def hold_approval(self, tenant: str, key: str, data: dict[str, Any], seconds: float = 600) -> None:
        await self.write(queries.put, tenant, queries.APPROVAL, key, data, seconds)

    async def take_approval(self, tenant: str, key: str) -> dict[str, Any] | None:
        """Only one caller gets it, whichever replicas ask."""
        return await self.write(queries.take, tenant, queries.APPROVAL, key)

    async def keep_turn(self, tenant: str, key: str, data: dict[str, Any]) -> None:
        await self.write(queries.put, tenant, queries.TURN, key, data, limits.TURN_SECONDS)

    async def turn(self, tenant: str, key: str) -> dict[str, Any] | None:
        return await self.read(queries.get, tenant, queries.TURN, key)

    async def drop_turn(self, tenant: str, key: str) -> bool:
        return await self.write(queries.take, tenant, queries.TURN, key) is not None

    async def disagreements(self, tenant: str, limit: int = 50) -> list[Disagreement]:
        """Newest first."""
        return await self.read(queries.disagreements, tenant, limit)

    async def savings(self, tenant: str, hours: float = 168) -> list[Tally]:
        """Oldest first. Hours without requests are left out."""
        return await self.read(queries.savings, tenant, hours)

    async def read(self, query: Callable[Concatenate[Transaction, P], T], *args: P.args, **kwargs: P.kwargs) -> T:
        return await self._run(lambda transaction: query(transaction, *args, **kwargs), writes=False)

    async def write(self, query: Callable[Concatenate[Transaction, P], T], *args: P.args, **kwargs: P.kwargs) -> T:
        return await self._run(lambda transaction: query(transaction, *args, **kwargs), writes=True)

    async def purge(self) -> None:
        await asyncio.wrap_future(self._threads.submit(self._database.purge))

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        self._database.close()

    async def _run(self, query: Callable[[Transaction], T], *, writes: bool) -> T:
        latest = time.monotonic() + WAIT_SECONDS

        def run() -> T:
            if time.monotonic() > latest:  # or a thousand callers would each wait out a silent database in turn
                raise StoreError(f"Cannot use {self._database.name}: it does not keep up")
            if not self._is_migrated:  # here and not at the start, since the database may come up after the server
                with self._database.transaction(writes=True) as transaction:
                    migrate(transaction)
                self._is_migrated = True
            with self._database.transaction(writes=writes) as transaction:
                return query(transaction)

        return await asyncio.wrap_future(self._threads.submit(run))
