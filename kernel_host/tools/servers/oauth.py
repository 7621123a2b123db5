"""The SDK's OAuth flow, with a page on 127.0.0.1 for the browser to come back to."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, closing, suppress
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

from mcp.client.auth import OAuthClientProvider
from mcp.shared.auth import OAuthClientInformationFull, OAuthClientMetadata, OAuthToken
from pydantic import AnyUrl

from kernel_host.errors import ToolError
from kernel_host.secrets import Secrets
from kernel_host.tools.servers.tokens import SignIn

_MAX_VISITS = 2  # A server may ask once more, for a wider scope.
_PAGE = "HTTP/1.1 {}\r\nContent-Type: text/plain; charset=utf-8\r\nConnection: close\r\n\r\n{}\n"


class Flow:
    """One sign-in. It starts from nothing, and replaces the saved one only when it has succeeded."""

    def __init__(self, path: Path, secrets: Secrets, show_url: Callable[[str], None]) -> None:
        self.has_signed_in = False
        self._path = path
        self._secrets = secrets
        self._show_url = show_url
        self._visits = 0
        self._state: str | None = None
        self._replies: asyncio.Queue[dict[str, str]] = asyncio.Queue()

    @asynccontextmanager
    async def listening(self, url: str) -> AsyncIterator[OAuthClientProvider]:
        with closing(await asyncio.start_server(self._serve, "127.0.0.1", 0)) as listener:
            client = OAuthClientMetadata(
                client_name="kernel-host",
                redirect_uris=[AnyUrl(f"http://127.0.0.1:{listener.sockets[0].getsockname()[1]}/callback")],
                token_endpoint_auth_method="none",
            )
            self._provider = OAuthClientProvider(url, client, self, self._redirect, self._callback)
            yield self._provider

    async def get_tokens(self) -> None:
        return None

    async def get_client_info(self) -> None:
        return None

    async def set_client_info(self, client_info: OAuthClientInformationFull) -> None:
        self._client = client_info
        self._secrets.add(client_info.client_secret or "")

    async def set_tokens(self, tokens: OAuthToken) -> None:
        self._secrets.add(tokens.access_token)
        self._secrets.add(tokens.refresh_token or "")
        context = self._provider.context
        context.token_expiry_time = None  # the SDK would send the user to the browser again
        names_resource = context.should_include_resource_param(context.protocol_version)
        SignIn(
            client=self._client,
            token_url=self._provider._get_token_endpoint(),
            resource=context.get_resource_url() if names_resource else None,
            tokens=tokens,
            obtained=time.time(),
        ).save(self._path)
        self.has_signed_in = True

    async def _redirect(self, url: str) -> None:
        self._visits += 1
        if self._visits > _MAX_VISITS:
            raise ToolError("It keeps asking for sign-in.")
        self._state = dict(parse_qsl(urlsplit(url).query)).get("state")
        self._show_url(url)

    async def _callback(self) -> tuple[str, str | None]:
        reply = await self._replies.get()
        if "code" not in reply:
            raise ToolError(f"The sign-in was refused: {reply.get('error_description') or reply.get('error')}")
        return reply["code"], reply["state"]

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with closing(writer), suppress(OSError, ValueError, IndexError, EOFError, asyncio.LimitOverrunError):
            target = (await reader.readuntil(b"\r\n\r\n")).decode().split()[1]
            reply = dict(parse_qsl(urlsplit(target).query))
            if self._state and reply.get("state") == self._state:
                self._replies.put_nowait(reply)
                page = _PAGE.format("200 OK", "You can close this page and return to kernel-host.")
            else:  # the browser asking for an icon, or a page that guessed the port
                page = _PAGE.format("404 Not Found", "This is not the sign-in that kernel-host is waiting for.")
            writer.write(page.encode())
            await writer.drain()
