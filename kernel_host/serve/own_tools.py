"""The three ways to the workspace's own tools: the model `kernel-host`, the page, and `/mcp`."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from starlette.routing import BaseRoute, Route

from kernel_host.mcp_server.http import mcp_endpoint
from kernel_host.serve.guard import tenant_of
from kernel_host.serve.page.routes import PUBLIC, page_routes
from kernel_host.serve.services import Services
from kernel_host.serve.workspace.conversations import Conversations
from kernel_host.serve.workspace.model import OwnModel


@asynccontextmanager
async def mount(services: Services) -> AsyncIterator[list[BaseRoute]]:
    conversations = Conversations(services)
    services.own_model = OwnModel(services, conversations)
    services.public |= PUBLIC
    async with mcp_endpoint(services.host, lambda request: tenant_of(request).name) as mcp:
        # Without a session there is nothing to push on a GET, and its open stream would hold up a shutdown.
        yield [Route("/mcp", mcp, methods=["POST"]), *page_routes(services, conversations)]
