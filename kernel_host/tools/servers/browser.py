"""The page on this machine to which the browser comes back after a sign-in."""

import asyncio
import secrets
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, closing, suppress
from urllib.parse import parse_qsl, urlsplit

import httpx

from kernel_host.errors import ToolError

_PAGE = "HTTP/1.1 {}\r\nContent-Type: text/plain; charset=utf-8\r\nConnection: close\r\n\r\n{}\n"


class Browser:
    def __init__(self, redirect_uri: str, show_url: Callable[[str], None]) -> None:
        self.redirect_uri = redirect_uri
        self._show_url = show_url
        self._waiting: dict[str, asyncio.Future[dict[str, str]]] = {}

    @asynccontextmanager
    async def listening(self) -> AsyncIterator[None]:
        """Without a `redirect_uri`, it takes any free port."""
        place = urlsplit(self.redirect_uri)
        host = "::1" if place.hostname == "::1" else "127.0.0.1"
        try:
            listener = await asyncio.start_server(self._serve, host, place.port or 0)
        except OSError as error:
            raise ToolError(f"Cannot wait for the browser on port {place.port or 0}: {error.strerror}.") from None
        with closing(listener):
            port = listener.sockets[0].getsockname()[1]
            self.redirect_uri = self.redirect_uri or f"http://127.0.0.1:{port}/callback"
            yield

    async def visit(self, endpoint: str, query: dict[str, str]) -> dict[str, str]:
        """Send the user to the endpoint, and return the query with which they come back."""
        state = secrets.token_urlsafe(32)
        reply: asyncio.Future[dict[str, str]] = asyncio.get_running_loop().create_future()
        self._waiting[state] = reply
        url = httpx.URL(endpoint).copy_merge_params({**query, "redirect_uri": self.redirect_uri, "state": state})
        self._show_url(str(url))
        return await reply

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with closing(writer), suppress(OSError, ValueError, IndexError, EOFError, asyncio.LimitOverrunError):
            target = (await reader.readuntil(b"\r\n\r\n")).decode().split()[1]
            query = dict(parse_qsl(urlsplit(target).query, keep_blank_values=True))
            if (reply := self._waiting.pop(query.get("state", ""), None)) and not reply.done():
                reply.set_result(query)
                page = _PAGE.format("200 OK", "You can close this page and return to kernel-host.")
            else:  # the browser asking for an icon, or a page that guessed the port
                page = _PAGE.format("404 Not Found", "This is not the sign-in that kernel-host is waiting for.")
            writer.write(page.encode())
            await writer.drain()
