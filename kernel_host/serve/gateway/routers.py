"""A router for each tenant and list of tools, built in the background. Tenants share an index, but no lessons."""

import asyncio
import hashlib
import json
import logging
import time
from collections import OrderedDict
from typing import TYPE_CHECKING

from kernel_host.serve import limits
from kernel_host.serve.gateway.pupil import Pupil
from kernel_host.serve.gateway.tools import Tool, read_tools
from kernel_host.serve.heap import release_free_memory
from kernel_host.serve.memory import Memory
from kernel_host.serve.services import Services
from kernel_host.serve.wire.asked import Json

if TYPE_CHECKING:
    from kernel_host.routing.router import Router

MAX_WAITING_LISTS = 4
"""Of one tenant. Otherwise an app whose tools differ in every request would keep all others from being indexed."""
RETRY_SECONDS = 30
RELEASE_SECONDS = 1

log = logging.getLogger(__name__)

Index = tuple[dict[str, Tool], "Router"]


class Desk:
    """One tenant's router for one list of tools. `pupil` is None until it is ready."""

    def __init__(self, memory: Memory) -> None:
        self.memory = memory
        self.tools: dict[str, Tool] = {}
        self.pupil: Pupil | None = None
        self.building: asyncio.Task[None]


class Routers:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._desks: OrderedDict[tuple[str, bytes], Desk] = OrderedDict()
        """The least lately used comes first."""
        self._indexes: dict[bytes, Index] = {}
        self._indexing = asyncio.Lock()
        self._released_at = 0.0

    def desk(self, memory: Memory, tools: list[Json]) -> Desk | None:
        """None if the list is too large, or too many wait to be indexed."""
        written = json.dumps(tools).encode()
        key = memory.name, hashlib.sha256(written).digest()
        if desk := self._desks.get(key):
            self._desks.move_to_end(key)
            return desk
        waiting = sum(other.memory is memory and not other.building.done() for other in self._desks.values())
        if len(written) > limits.MAX_INDEXED_BYTES or waiting >= MAX_WAITING_LISTS:
            return None
        desk = self._desks[key] = Desk(memory)
        desk.building = asyncio.create_task(self._build(desk, key, tools))
        return desk

    async def catch_up(self) -> None:
        """Hand the routers what was learned and forgotten, here or on another replica."""
        if behind := [desk.pupil for desk in self._desks.values() if desk.pupil and desk.pupil.is_behind]:
            for pupil in behind:
                await pupil.catch_up()
            self._make_room()
            if time.monotonic() - self._released_at > RELEASE_SECONDS:
                self._released_at = time.monotonic()
                await asyncio.to_thread(release_free_memory)

    def _make_room(self) -> None:
        """Drop the routers that were used least lately. They are built again when they are next needed."""
        desks, lists, lessons = self._desks, dict[str, int](), 0
        tools: dict[bytes, int] = {}
        for place, ((tenant, digest), desk) in enumerate(reversed(list(desks.items()))):
            lists[tenant] = lists.get(tenant, 0) + 1
            if lists[tenant] <= limits.MAX_TOOL_LISTS_OF_A_TENANT:
                tools[digest] = len(desk.tools)
                lessons += len(desk.pupil.known) if desk.pupil else 0
            has_room = (
                lists[tenant] <= limits.MAX_TOOL_LISTS_OF_A_TENANT
                and place < limits.MAX_ROUTERS
                and sum(tools.values()) <= limits.MAX_LOADED_TOOLS
                and lessons <= limits.MAX_LOADED_LESSONS
            )
            if not has_room and desk.building.done():
                del desks[tenant, digest]
        for digest in self._indexes.keys() - {digest for _, digest in desks}:
            del self._indexes[digest]

    def close(self) -> None:
        for desk in self._desks.values():
            desk.building.cancel()

    async def _build(self, desk: Desk, key: tuple[str, bytes], listed: list[Json]) -> None:
        try:
            async with self._indexing:
                if not (index := self._indexes.get(key[1])):
                    index = self._indexes[key[1]] = await asyncio.to_thread(self._index, listed)
                tools = desk.tools = index[0]
                router = index[1].fork()
            pupil = Pupil(router, desk.memory, tools)
            if self._services.tenants.is_in_step:
                await self._services.tenants.loaded(desk.memory.name)
            await pupil.catch_up()
            desk.pupil = pupil
        except Exception as error:
            self._services.metrics.failures.labels("indexing").inc()
            log.warning("A list of tools could not be indexed, so its requests go to the provider: %s", error)
            asyncio.get_running_loop().call_later(RETRY_SECONDS, self._desks.pop, key, None)
        self._make_room()

    def _index(self, listed: list[Json]) -> Index:
        from kernel_host.routing.router import Router

        tools = read_tools(listed)
        return tools, Router.from_tools(
            [tool.for_router() for tool in tools.values()], language=self._services.config.language
        )
