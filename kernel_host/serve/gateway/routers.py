"""A router for each tenant and list of tools, built in the background. Tenants share an index, but no lessons."""

import asyncio
import hashlib
import json
import logging
import marshal
import time
from collections import OrderedDict
from contextlib import suppress
from typing import TYPE_CHECKING

from cachetools import LRUCache

from kernel_host.serve import limits
from kernel_host.serve.gateway.context import Contexts
from kernel_host.serve.gateway.pupil import Pupil
from kernel_host.serve.gateway.tools import Tool, read_tools
from kernel_host.serve.heap import release_free_memory
from kernel_host.serve.memory import Memory
from kernel_host.serve.services import Services
from kernel_host.serve.store import StoreError
from kernel_host.serve.web import Json

if TYPE_CHECKING:
    from kernel_host.routing.router import Router

MAX_WAITING_LISTS = 4
"""Of one tenant. Otherwise an app with many lists would keep all others from being indexed."""
SKIM_SHARE = 0.5
"""How much of `--max-wrong` a skim's doubt about the tool may use up. Past it, the encoder makes a pass."""
RETRY_SECONDS = 30
RELEASE_SECONDS = 1
REST_FACTOR, MAX_REST_SECONDS = 4, 0.5
"""After learning, the routers rest so many times as long. Requests get that time, and a lesson costs a third as much
when it is one of a hundred as when it is one of ten."""

log = logging.getLogger(__name__)

Index = tuple[dict[str, Tool], "Router"]


class Desk:
    """One tenant's router for one list of tools. `pupil` is None until it is ready."""

    def __init__(self, memory: Memory) -> None:
        self.memory, self.contexts = memory, Contexts()
        self.tools: dict[str, Tool] = {}
        self.named: dict[str, Tool] = {}
        """Those that `--answer` names."""
        self.pupil: Pupil | None = None
        self.building: asyncio.Task[None]


class Routers:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._desks: OrderedDict[tuple[str, bytes], Desk] = OrderedDict()
        """The least lately used comes first."""
        self._indexes: dict[bytes, Index] = {}
        self._indexing = asyncio.Lock()
        self._seen_once: LRUCache[tuple[str, bytes], None] = LRUCache(limits.MAX_ROUTERS)
        self._released_at = self._rested_at = 0.0

    def desk(self, memory: Memory, tools: list[Json]) -> Desk | None:
        """None if the list is not to be indexed, or not yet."""
        key = memory.name, _digest(tools)
        if desk := self._desks.get(key):
            self._desks.move_to_end(key)
            return desk
        own = [desk for desk in self._desks.values() if desk.memory is memory]
        # Otherwise an app whose tools differ in every request would have lists indexed without end.
        if len(own) >= limits.MAX_TOOL_LISTS_OF_A_TENANT and key not in self._seen_once:
            self._seen_once[key] = None
            return None
        waiting = sum(not desk.building.done() for desk in own)
        if waiting >= MAX_WAITING_LISTS or len(json.dumps(tools)) > limits.MAX_INDEXED_BYTES:
            return None
        desk = self._desks[key] = Desk(memory)
        desk.building = asyncio.create_task(self._build(desk, key, tools))
        return desk

    async def catch_up(self) -> None:
        """Hand the routers what was learned and forgotten, here or on another replica."""
        started = time.monotonic()
        behind = [desk.pupil for desk in self._desks.values() if desk.pupil and desk.pupil.is_behind]
        if not behind or started < self._rested_at:
            return
        for pupil in behind:
            await pupil.catch_up()
        now = time.monotonic()
        self._rested_at = now + min(REST_FACTOR * (now - started), MAX_REST_SECONDS)
        self._make_room()
        if now - self._released_at > RELEASE_SECONDS:
            self._released_at = now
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
            desk.tools, router = index
            desk.named = {name: tool for name, tool in desk.tools.items() if self._services.settings.names(name)}
            skim_doubt = SKIM_SHARE * self._services.settings.max_wrong / 100
            pupil = Pupil(router.fork(skim_doubt=skim_doubt), desk.memory, desk.tools)
            if self._services.tenants.is_in_step:
                with suppress(StoreError):  # the lessons then follow when the database is back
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


def _digest(tools: list[Json]) -> bytes:
    """Of the tools in any order, as an app that gathers them from several servers may list them."""
    # Several times as fast as JSON. Version 2 is the last that writes equal data alike, whichever parts are shared.
    return hashlib.sha256(b"".join(sorted(marshal.dumps(tool, 2) for tool in tools))).digest()
