"""The MCP server over Streamable HTTP. It keeps no session, so any replica serves any request."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from kernel_host.host import Host
from kernel_host.mcp_server.server import build_server


@asynccontextmanager
async def mcp_endpoint(host: Host, user_of: Callable[[Request], str]) -> AsyncIterator[ASGIApp]:
    """Yields the app for `/mcp`. Checking the key, `Host` and `Origin` is the caller's part."""
    manager = StreamableHTTPSessionManager(build_server(host, user_of), stateless=True)

    async def endpoint(scope: Scope, receive: Receive, send: Send) -> None:
        # Without a session there is nothing to push on a GET, and its open stream would hold up a shutdown.
        refusal = Response(status_code=405, headers={"Allow": "POST"})
        await (manager.handle_request if scope["method"] == "POST" else refusal)(scope, receive, send)

    async with manager.run():
        yield endpoint
