"""Keeps a router for the tools as they are. A new one is built in a thread, and the old one decides meanwhile."""

import asyncio
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from kernel_host.config import Config
from kernel_host.learning.examples import ExampleFiles
from kernel_host.learning.learner import Learner, Routing
from kernel_host.learning.lessons import Lesson
from kernel_host.tools.records import Tool

if TYPE_CHECKING:
    from kernel_host.tools.toolbox import Toolbox

Progress = Callable[[int, int], None]

WRITE_SECONDS = 2.0
"""A half-written file that has not changed for this long has no writer any more."""


class Lessons(Protocol):
    """Somebody's lessons, and the router that knows them."""

    learner: Learner

    async def current(self) -> Routing:
        """For the tools as they are now. Raises `KernelHostError` if the encoder cannot be loaded."""

    async def latest(self) -> Routing:
        """Like `current`, but does not wait for a rebuild that a server's change has started."""


class RouterUpkeep:
    """The `Lessons` that a host's conversations share."""

    def __init__(
        self, toolbox: "Toolbox", config: Config, index_dir: Path, learner: Learner, progress: Progress | None
    ) -> None:
        self.learner = learner
        self.warnings: list[str] = []
        self.examples = ExampleFiles(index_dir, config.language)
        self._toolbox = toolbox
        self._config = config
        self._index_dir = index_dir
        self._progress = progress
        self._changes = 0
        self._built_at = -1
        """How many changes the router has taken in."""
        self._reread_at = 0
        """The latest change that was to the files, and not only to a server's tools."""
        self._rereads = 0
        self._building: asyncio.Task[Routing] | None = None

    async def current(self) -> Routing:
        # Later changes are not waited for, or a server that keeps changing would hold a turn up for good.
        return await self._as_of(self._changes)

    async def latest(self) -> Routing:
        return await self._as_of(self._reread_at)

    def tools_changed(self) -> None:
        self._changes += 1
        if self.learner.routing and not self._rereads:
            self._start_build()

    @contextmanager
    def rereading(self, config: Config) -> Iterator[None]:
        """After this block, the next router is made from what is on disk: examples, index options and lessons."""
        self._rereads += 1
        try:
            yield
        finally:
            self._rereads -= 1
            self._reread(config)

    async def index(self, **options: Any) -> Routing:
        """Build afresh with these options of `Router.open`, and delete what a killed run left half written."""
        self._reread(self._config)
        routing = await self._build(**options)
        await asyncio.to_thread(_delete_drafts, self._index_dir)
        return routing

    def close(self) -> None:
        if self._building:
            self._building.cancel()

    def _reread(self, config: Config) -> None:
        self._config, self.examples = config, ExampleFiles(self._index_dir, config.language)
        self._changes = self._reread_at = self._changes + 1

    async def _as_of(self, change: int) -> Routing:
        while self.learner.routing is None or self._built_at < change:
            # One build serves all who wait, and goes on if one of them is cancelled.
            await asyncio.shield(self._start_build())
        return self.learner.routing

    def _start_build(self) -> "asyncio.Task[Routing]":
        if self._building is None or self._building.done():
            self._building = asyncio.create_task(self._build(progress=self._progress))
            self._building.add_done_callback(self._built)
        return self._building

    def _built(self, task: "asyncio.Task[Routing]") -> None:
        # A failure that nobody waits for needs no report: the next turn builds again, and meets it.
        if not task.cancelled() and not task.exception() and self._built_at < self._changes:
            self._start_build()

    async def _build(self, **options: Any) -> Routing:
        async with self.learner.lock:
            changes, tools = self._changes, self._toolbox.routable
            earlier = self.learner.routing if self._built_at >= self._reread_at else None
            routing = await asyncio.to_thread(self._make, tools, earlier, options)
            self._built_at = changes
            return routing

    def _make(self, tools: Mapping[str, Tool], earlier: Routing | None, options: Mapping[str, Any]) -> Routing:
        from kernel_host.routing.router import Router

        groups = self._config.resolve_groups((tool.source, tool.bare_name) for tool in tools.values())
        catalogue, self.warnings = self.examples.catalogue(tools.values())
        if earlier:
            routing = Routing(earlier.router.with_tools(catalogue, groups=groups), tools)
            self.learner.go_on_with(routing)
        else:
            router = Router.open(catalogue, self._index_dir, groups=groups, language=self._config.language, **options)
            self.learner.start_with(routing := Routing(router, tools))
        return routing


class PrivateLessons:
    """`Lessons` that no other conversation of the host shares. Made by `Host.private_lessons`."""

    def __init__(self, shared: Lessons, learner: Learner) -> None:
        self.learner = learner
        self._shared = shared
        self._forked_from: Routing | None = None

    async def current(self) -> Routing:
        return await self._fork_of(await self._shared.current())

    async def latest(self) -> Routing:
        return await self._fork_of(await self._shared.latest())

    async def refresh(self) -> None:
        """Take in what another process has added to the store or deleted from it."""
        await self.learner.refresh()

    async def lessons(self) -> list[Lesson]:
        """Oldest first."""
        return await asyncio.to_thread(self.learner.stored, (await self._shared.current()).tools)

    async def forget(self, text: str) -> bool:
        return bool(await self.learner.forget(text))

    async def _fork_of(self, shared: Routing) -> Routing:
        def fork() -> None:
            self.learner.start_with(Routing(shared.router.fork(), shared.tools))

        if shared is not self._forked_from:
            async with self.learner.lock:
                if shared is not self._forked_from:
                    await asyncio.to_thread(fork)
                    self._forked_from = shared
        return self.learner.routing or shared


def _delete_drafts(index_dir: Path) -> None:
    for draft in index_dir.rglob(".*.tmp"):
        with suppress(OSError):
            # Another process may be writing it this moment, and will then have renamed it before we look again.
            time.sleep(min(WRITE_SECONDS, max(0.0, draft.stat().st_mtime + WRITE_SECONDS - time.time())))
            draft.unlink()
