"""One call while it runs: a time-out that progress restarts, and the way back to the host's event loop."""

import asyncio
import threading
from collections.abc import Coroutine, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import Any, TypeVar

from kernel_host.errors import ToolError
from kernel_host.secrets import Secrets
from kernel_host.tools.records import Scope, Tool
from kernel_host.tools.results import presentable

T = TypeVar("T")

MAX_PROGRESS_CHARS = 1_000


async def on_loop(loop: asyncio.AbstractEventLoop, work: Coroutine[Any, Any, T]) -> T:
    """Await `work` on `loop`, from that loop or from a plugin's own."""
    if asyncio.get_running_loop() is loop:
        return await work
    return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(work, loop))


class Running:
    def __init__(self, tool: Tool, scope: Scope, secrets: Secrets, seconds: float) -> None:
        self.scope = scope
        self.timeout = asyncio.timeout(seconds)
        self.is_over = False
        self.tool = tool
        self._secrets = secrets
        self._seconds = seconds
        self._holds = 0
        self._loop = asyncio.get_running_loop()
        self._thread = threading.get_ident()

    def progress(self, line: str) -> None:
        """Restart the time-out, and show the line unless it is empty. Safe from any thread."""
        if threading.get_ident() != self._thread:
            with suppress(RuntimeError):  # the plugin has outlasted the host's loop
                self._loop.call_soon_threadsafe(self.progress, line)
        elif not self.is_over:
            self._restart()
            if line:
                self.scope.progress(self.tool.name, presentable(str(line), self._secrets, MAX_PROGRESS_CHARS))

    async def complete(self, messages: Sequence[Mapping[str, str]]) -> str:
        if self.tool.private:
            raise ToolError(f'{self.tool.source} is marked "private", so it cannot send anything to the chat model.')
        return await self.wait_for_host(self._complete(messages))

    async def wait_for_host(self, work: Coroutine[Any, Any, T]) -> T:
        """Stop the clock while the tool waits for the user, the chat model or another tool."""

        async def held() -> T:
            with self._held():
                return await work

        return await on_loop(self._loop, held())

    async def _complete(self, messages: Sequence[Mapping[str, str]]) -> str:
        if self.is_over:
            raise ToolError("The call was cancelled, or has timed out.")
        return await self.scope.complete(self._secrets.redact_data(messages))

    @contextmanager
    def _held(self) -> Iterator[None]:
        self._holds += 1
        self._restart()
        try:
            yield
        finally:
            self._holds -= 1
            self._restart()

    def _restart(self) -> None:
        if not self.is_over and not self.timeout.expired():
            self.timeout.reschedule(None if self._holds else self._loop.time() + self._seconds)


RUNNING: ContextVar[Running] = ContextVar("kernel_host_running")
