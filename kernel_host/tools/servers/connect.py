"""Opens a session by the entry's transport. This is where the MCP SDK is first imported, which takes a while."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

import httpx

from kernel_host.config import ServerEntry, Transport
from kernel_host.tools.results import unwrapped
from kernel_host.tools.servers.failures import Lost, NeedsSignIn, NotThisTransport
from kernel_host.tools.servers.http import Link
from kernel_host.tools.servers.log import Log
from kernel_host.tools.servers.process import Process
from kernel_host.tools.servers.session import Session, over_stdio

_CLOSED = "The connection was closed."


@asynccontextmanager
async def stdio_session(process: Process, log: Log, tools_changed: Callable[[], None]) -> AsyncIterator[Session]:
    session = Session(*over_stdio(process, log), log, tools_changed)
    try:
        async with session:
            await session.begin()
            yield session
    except Exception as error:
        raise unwrapped(error) from None
    finally:
        session.end(Lost(_CLOSED))


@asynccontextmanager
async def http_session(
    entry: ServerEntry, auth: httpx.Auth | None, log: Log, tools_changed: Callable[[], None]
) -> AsyncIterator[tuple[Session, Transport]]:
    """A bare URL is tried as Streamable HTTP, then as SSE."""
    failures: list[Exception] = []
    for transport in (Transport.HTTP, Transport.SSE) if entry.transport is Transport.AUTO else (entry.transport,):
        link = Link(entry, transport, auth)
        has_begun = False
        try:
            async with link.open() as (incoming, send):
                link.session = Session(incoming, send, log, tools_changed)
                async with link.session as session:
                    await session.begin()
                    has_begun = True
                    yield session, transport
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
    raise (failures[-1] if has_begun or isinstance(failures[-1], NeedsSignIn) else failures[0]) from None
