"""Speaks MCP for the three tools, over whichever transport it is run on."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from importlib.metadata import version
from itertools import count
from typing import Any

from mcp import types
from mcp.server.lowlevel import Server
from mcp.shared.context import RequestContext
from mcp.shared.exceptions import McpError

from kernel_host.errors import KernelHostError, ToolError
from kernel_host.host import Host
from kernel_host.mcp_server.front import CALL, CALL_READ_ONLY, DEFAULT_FOUND, SEARCH, Front
from kernel_host.schema import problem

_INSTRUCTIONS = f"Many tools stand behind these three. Find one with {SEARCH}, then run it as its callWith says."


def build_server(host: Host, user_of: Callable[[Any], str | None] = lambda request: None) -> Server[Any, Any]:
    """`user_of` is given the transport's request, and names the user for `call_context().user`."""
    server: Server[Any, Any] = Server("kernel-host", version("kernel-host"), _INSTRUCTIONS)
    front = Front(host)
    schemas = {tool.name: tool.inputSchema for tool in front.listed()}

    async def list_tools(request: types.ListToolsRequest) -> types.ServerResult:
        return types.ServerResult(types.ListToolsResult(tools=front.listed()))

    async def run(name: str, given: dict[str, Any]) -> str:
        if misfit := problem(schemas[name], given):
            raise ToolError(f"The arguments do not fit {name}: {misfit}.")
        if name == SEARCH:
            return await front.search(given["query"], int(given.get("limit", DEFAULT_FOUND)))
        context = server.request_context
        async with _reporting(context) as progress:
            arguments, user = given.get("arguments", {}), user_of(context.request)
            return await front.call(given["name"], arguments, may_write=name == CALL, user=user, progress=progress)

    async def call_tool(request: types.CallToolRequest) -> types.ServerResult:
        name = request.params.name
        if name not in schemas:
            message = f'Unknown tool "{name[:100]}". The tools are {SEARCH}, {CALL_READ_ONLY} and {CALL}.'
            raise McpError(types.ErrorData(code=types.INVALID_PARAMS, message=message))
        # Models write null for what they mean to leave out.
        given = {key: value for key, value in (request.params.arguments or {}).items() if value is not None}
        try:
            text, failed = await run(name, given), False
        except KernelHostError as error:
            text, failed = str(error), True
        return types.ServerResult(
            types.CallToolResult(content=[types.TextContent(type="text", text=text)], isError=failed)
        )

    # The SDK's decorator would report an unknown tool as a tool's failure, where MCP asks for a protocol error.
    server.request_handlers[types.ListToolsRequest] = list_tools
    server.request_handlers[types.CallToolRequest] = call_tool
    return server


@asynccontextmanager
async def _reporting(context: RequestContext[Any, Any, Any]) -> AsyncIterator[Callable[[str], None]]:
    """Yields a function that passes a line of progress on, if the client asked for that. All go before the result."""
    token = context.meta.progressToken if context.meta else None
    sending: set[asyncio.Task[None]] = set()
    steps = count(1)

    def report(line: str) -> None:
        if token is not None:
            sent = context.session.send_progress_notification(
                token, next(steps), message=line, related_request_id=str(context.request_id)
            )
            sending.add(task := asyncio.create_task(sent))
            task.add_done_callback(sending.discard)

    try:
        yield report
    finally:
        await asyncio.gather(*sending, return_exceptions=True)
