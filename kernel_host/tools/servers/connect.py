"""Opens a session by the entry's transport, in a version of MCP that the server takes, and lists its tools."""

import re
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager
from typing import NamedTuple

from mcp.shared.version import SUPPORTED_PROTOCOL_VERSIONS

from kernel_host.config import ServerEntry, Transport
from kernel_host.errors import ToolError
from kernel_host.tools.results import unwrapped
from kernel_host.tools.servers.failures import Lost, NeedsSignIn, NotThisTransport, Refused
from kernel_host.tools.servers.http import Link
from kernel_host.tools.servers.lines import over_stdio
from kernel_host.tools.servers.listing import Listing, list_tools
from kernel_host.tools.servers.log import Log
from kernel_host.tools.servers.process import Process
from kernel_host.tools.servers.session import Session
from kernel_host.tools.servers.tokens import Keyring

VERSIONS = sorted(SUPPORTED_PROTOCOL_VERSIONS, reverse=True)
_CLOSED = "The connection was closed."
_ABOUT_VERSIONS = re.compile(r"version|protocol", re.IGNORECASE)
_DATE = re.compile(r"(?<!\d)20\d\d-\d\d-\d\d(?![\dT]| \d\d:)")


class Connection(NamedTuple):
    session: Session
    transport: Transport
    listing: Listing


Attempt = Callable[[str], AbstractAsyncContextManager[Connection]]
"""Connects afresh, offering this version."""


@asynccontextmanager
async def negotiated(attempt: Attempt) -> AsyncIterator[Connection]:
    """A server should answer with a version of its own choice. Some refuse instead, and name theirs in the error."""
    offered = VERSIONS[0]
    async with AsyncExitStack() as stack:
        while True:
            try:
                connection = await stack.enter_async_context(attempt(offered))
                break
            except ToolError as error:
                named = set(_DATE.findall(str(error))) if _ABOUT_VERSIONS.search(str(error)) else set()
                if older := [version for version in VERSIONS if version in named and version < offered]:
                    offered = older[0]
                elif named - set(VERSIONS):
                    raise ToolError(f"{error}\nkernel-host speaks the MCP versions {', '.join(VERSIONS)}.") from None
                else:
                    raise
        yield connection


@asynccontextmanager
async def over_process(
    process: Process, version: str, log: Log, tools_changed: Callable[[], None]
) -> AsyncIterator[Connection]:
    session = Session(*over_stdio(process, log), log, tools_changed)
    try:
        async with session.begun(version):
            yield Connection(session, Transport.STDIO, await list_tools(session, log.secrets))
    except Exception as error:
        raise unwrapped(error) from None
    finally:
        session.end(Lost(_CLOSED))


@asynccontextmanager
async def over_http(
    entry: ServerEntry, keyring: Keyring, version: str, log: Log, tools_changed: Callable[[], None]
) -> AsyncIterator[Connection]:
    """A bare URL is tried as Streamable HTTP, then as SSE."""
    failures: list[Exception] = []
    for transport in (Transport.HTTP, Transport.SSE) if entry.transport is Transport.AUTO else (entry.transport,):
        link = Link(entry, transport, keyring)
        has_begun = False
        try:
            async with link.open() as (incoming, send):
                link.session = Session(incoming, send, log, tools_changed)
                async with link.session.begun(version) as session:
                    has_begun = True
                    yield Connection(session, transport, await list_tools(session, log.secrets))
            return
        except Exception as error:
            failures.append(link.explain(error))
            if link.session:
                link.session.end(failures[-1])
            if has_begun or not isinstance(failures[-1], NotThisTransport):
                break
        finally:
            if link.session:
                link.session.end(Lost(_CLOSED))
    raise (failures[-1] if has_begun or isinstance(failures[-1], NeedsSignIn | Refused) else failures[0]) from None
