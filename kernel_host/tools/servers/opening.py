"""Starts or reaches a server. The MCP SDK is slow to import, so that waits until here and is done in a thread."""

import asyncio
import importlib
import threading
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from typing import TYPE_CHECKING, Literal

from kernel_host.config import ServerEntry, Transport
from kernel_host.tools.servers.log import Log
from kernel_host.tools.servers.process import run_process
from kernel_host.workspace import Workspace

if TYPE_CHECKING:
    from kernel_host.tools.servers.connect import Connection

TokenUse = Literal["renewed", "as saved", "unused"]
"""What becomes of a saved sign-in. `login` tries the server without it, and then with the very token that it got."""

_IMPORTING = threading.Lock()


@asynccontextmanager
async def connected(
    entry: ServerEntry, workspace: Workspace, log: Log, tools_changed: Callable[[], None], token: TokenUse
) -> AsyncIterator["Connection"]:
    """Raises `ToolError`."""
    is_local = entry.transport is Transport.STDIO
    async with AsyncExitStack() as running:
        # The process comes first, so that it starts while we import.
        unused = [await running.enter_async_context(run_process(entry, log))] if is_local else []
        await asyncio.to_thread(_import_sdk)
        from kernel_host.tools.servers.connect import negotiated, over_http, over_process
        from kernel_host.tools.servers.tokens import Keyring

        @asynccontextmanager
        async def attempt(version: str) -> AsyncIterator["Connection"]:
            if is_local:
                if not unused:  # a process that has refused one handshake may not take another
                    await running.aclose()
                    unused.append(await running.enter_async_context(run_process(entry, log)))
                way = over_process(unused.pop(), version, log, tools_changed)
            else:
                keyring = Keyring(entry, workspace, lambda secret: log.secrets.add(secret), token)
                way = over_http(entry, keyring, version, log, tools_changed)
            async with way as connection:
                yield connection

        async with negotiated(attempt) as connection:
            yield connection


def _import_sdk() -> None:
    with _IMPORTING:  # two threads could deadlock in the SDK's import cycles
        importlib.import_module("kernel_host.tools.servers.connect")
