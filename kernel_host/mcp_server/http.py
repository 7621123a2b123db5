"""The MCP server over Streamable HTTP. It keeps no session, so any replica serves any request."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.requests import Request
from starlette.types import ASGIApp

from kernel_host.host import Host
from kernel_host.mcp_server.server import build_server


@asynccontextmanager
async def mcp_endpoint(host: Host, user_of: Callable[[Request], str]) -> AsyncIterator[ASGIApp]:
    """Yields the app for POST requests. Checking the key, `Host` and `Origin` is the caller's part."""
    manager = StreamableHTTPSessionManager(build_server(host, user_of), stateless=True)
    async with manager.run():
        yield manager.asgi_app
