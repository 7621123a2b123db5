"""`mcp`: the workspace as an MCP server on stdin and stdout, until its client closes the input."""

import asyncio
from contextlib import suppress

import anyio
import psutil
from anyio.streams.memory import MemoryObjectReceiveStream, MemoryObjectSendStream
from mcp import types
from mcp.shared.message import SessionMessage
from pydantic import ValidationError

from kernel_host.cli.output import Style
from kernel_host.cli.screen import Screen
from kernel_host.cli.session import OK, Session
from kernel_host.errors import ConfigError

MAX_MESSAGE_CHARS = 4 * 1024 * 1024


async def mcp(session: Session) -> int:
    _refuse_to_nest()
    async with session.host() as host:
        from kernel_host.mcp_server.server import build_server

        session.show_problems(host)
        if session.screen.interactive:
            session.screen.side.line("Waiting for an MCP client's messages on stdin. Ctrl-C leaves.", Style.QUIET)
        server = build_server(host)
        to_server, received = anyio.create_memory_object_stream[SessionMessage | Exception]()
        sent, from_server = anyio.create_memory_object_stream[SessionMessage]()
        async with asyncio.TaskGroup() as tasks:
            # The SDK's own transport takes `sys.stdout`, where a plugin's `print` would break the protocol.
            tasks.create_task(_read(session.screen, to_server))
            tasks.create_task(_write(session.screen, from_server))
            await server.run(received, sent, server.create_initialization_options())
    return OK


async def _read(screen: Screen, to_server: MemoryObjectSendStream[SessionMessage | Exception]) -> None:
    def refuse(code: int, message: str) -> None:
        screen.emit({"jsonrpc": "2.0", "id": None, "error": {"code": code, "message": message}})

    with to_server:
        while line := await asyncio.to_thread(screen.stdin.readline, MAX_MESSAGE_CHARS + 1):
            if len(line) > MAX_MESSAGE_CHARS:
                refuse(types.INVALID_REQUEST, f"The message is over the limit of {MAX_MESSAGE_CHARS:,} characters.")
                while line and not line.endswith("\n"):
                    line = await asyncio.to_thread(screen.stdin.readline, MAX_MESSAGE_CHARS)
            elif line.strip():
                try:
                    await to_server.send(SessionMessage(types.JSONRPCMessage.model_validate_json(line)))
                except ValidationError:
                    refuse(types.PARSE_ERROR, "The line is not a JSON-RPC message in UTF-8.")


async def _write(screen: Screen, from_server: MemoryObjectReceiveStream[SessionMessage]) -> None:
    with from_server:
        async for sent in from_server:
            screen.emit(sent.message.model_dump(mode="json", by_alias=True, exclude_none=True))


def _refuse_to_nest() -> None:
    """A `tools.json` copied from a client may list this very command, which would then start itself without end."""
    own, alike = psutil.Process().cmdline(), 0
    for parent in psutil.Process().parents():
        with suppress(psutil.Error):
            alike += parent.cmdline() == own
    if alike > 1:  # One such parent may be a mere launcher.
        raise ConfigError("tools.json lists this very command as a server. Remove that entry.")
