"""The three ways to the workspace's own tools: the model `kernel-host`, the page, and `/mcp`.

They need Semantic Kernel and the MCP SDK, which take 60 MB that a server used only as a gateway can do without. So a
workspace with no tools of the user's own is opened by the first request that needs it.
"""

import asyncio
import importlib
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager

from starlette.responses import Response
from starlette.routing import Route, Router
from starlette.types import Receive, Scope, Send

from kernel_host.serve.guard import tenant_of
from kernel_host.serve.services import Services
from kernel_host.serve.wire.asked import Asked

_Opened = tuple[Router, Callable[[Asked], Awaitable[Response]]]


class OwnTools:
    """An app for `/mcp` and the page's API. Enter it before the port opens. Entering raises `KernelHostError`."""

    def __init__(self, services: Services) -> None:
        self._services = services
        self._opening: asyncio.Future[_Opened] | None = None
        self._keeper: asyncio.Task[None] | None = None
        self._closing = asyncio.Event()

    async def __aenter__(self) -> "OwnTools":
        config = self._services.config
        if config.servers or config.plugins or self._services.workspace.plugins_dir.is_dir():
            await self._opened()
        return self

    async def __aexit__(self, *exception: object) -> None:
        self._closing.set()
        if self._keeper:
            await self._keeper

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await (await self._opened())[0](scope, receive, send)

    async def answer(self, asked: Asked) -> Response:
        """As the model `kernel-host`."""
        return await (await self._opened())[1](asked)

    async def _opened(self) -> _Opened:
        """Raises `KernelHostError`. The next call then tries again."""
        if not self._opening:
            self._opening = asyncio.Future()
            self._keeper = asyncio.create_task(self._keep_open(self._opening))
        return await asyncio.shield(self._opening)

    async def _keep_open(self, opening: "asyncio.Future[_Opened]") -> None:
        """In a task of its own, since MCP's contexts must be left by the task that entered them."""
        try:
            for heavy in ("kernel_host.host", "kernel_host.mcp_server.http"):  # open streams go on meanwhile
                await asyncio.to_thread(importlib.import_module, heavy)
            async with _open(self._services) as opened:
                opening.set_result(opened)
                await self._closing.wait()
        except Exception as error:
            if opening.done():
                raise
            self._opening = None
            opening.set_exception(error)


@asynccontextmanager
async def _open(services: Services) -> AsyncIterator[_Opened]:
    from kernel_host.host import Host
    from kernel_host.mcp_server.http import mcp_endpoint
    from kernel_host.serve.page.routes import api_routes
    from kernel_host.serve.workspace.conversations import Conversations
    from kernel_host.serve.workspace.model import OwnModel

    async with Host.open(services.workspace, lazy=True) as host:
        host.config.secrets.update(services.secrets)
        services.secrets.update(host.config.secrets)
        services.host = host
        conversations = Conversations(services)
        async with mcp_endpoint(host, lambda request: tenant_of(request).name) as mcp:
            services.on_host(host)
            # Without a session there is nothing to push on a GET, and its open stream would hold up a shutdown.
            routes = [Route("/mcp", mcp, methods=["POST"]), *api_routes(services, conversations)]
            yield Router(routes), OwnModel(services, conversations)
