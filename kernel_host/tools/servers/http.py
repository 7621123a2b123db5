"""The SDK's two HTTP transports, watched for the failures that they would swallow and leave a request hanging on."""

import asyncio
import json
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

import httpx
from httpx_sse import SSEError
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client

from kernel_host.config import ServerEntry, Transport
from kernel_host.errors import ToolError
from kernel_host.tools.results import describe, unwrapped
from kernel_host.tools.servers.failures import (
    MAX_MESSAGE_BYTES,
    TOO_LARGE,
    UNKNOWN_SESSION,
    Lost,
    NeedsSignIn,
    NotThisTransport,
    Refused,
)
from kernel_host.tools.servers.session import Incoming, Send, Session

_CONNECT_SECONDS = 10.0
_FAREWELL_SECONDS = 1.0
_SETTLE_SECONDS = 0.05
_NOT_MCP = 'Its answer was not MCP. Check its "url".'


class Link:
    """One attempt to reach a server by one transport. Set `session` as soon as there is one."""

    def __init__(self, entry: ServerEntry, transport: Transport, auth: httpx.Auth | None) -> None:
        self.session: Session | None = None
        self._entry = entry
        self._transport = transport
        self._auth = auth

    @asynccontextmanager
    async def open(self) -> AsyncIterator[tuple[Incoming, Send]]:
        url = self._entry.url
        if self._transport is Transport.SSE:
            async with sse_client(url, httpx_client_factory=lambda *_, **__: self._client()) as (incoming, outgoing):
                yield incoming, outgoing.send
        else:
            async with self._client() as client, streamable_http_client(url, http_client=client) as (read, write, _):
                with read:
                    yield read, write.send

    def explain(self, error: BaseException) -> Exception:
        error = unwrapped(error)
        if isinstance(error, httpx.HTTPStatusError):
            return self._refusal(error.response)
        if isinstance(error, Refused) and error.code == UNKNOWN_SESSION:
            return NotThisTransport('It answered HTTP 404 Not Found. Check its "url".')
        if isinstance(error, httpx.ConnectError | httpx.ConnectTimeout):
            host = error.request.url.netloc.decode()
            return ToolError(f"Cannot connect to {host}: {str(error) or 'no answer'}. Check that it is running.")
        if isinstance(error, Lost | SSEError):
            return NotThisTransport(str(error) if isinstance(error, Lost) else _NOT_MCP)
        return error if isinstance(error, ToolError) else ToolError(describe(error))

    def _client(self) -> httpx.AsyncClient:
        return httpx.AsyncClient(
            headers={"Accept-Encoding": "identity", **self._entry.headers},  # so that the size limit means something
            auth=self._auth,
            timeout=httpx.Timeout(None, connect=_CONNECT_SECONDS),  # each request has a time-out of ours
            limits=httpx.Limits(max_connections=None),
            event_hooks={"request": [self._sending], "response": [self._received]},
        )

    async def _sending(self, request: httpx.Request) -> None:
        if request.method == "DELETE":
            request.extensions["timeout"] = httpx.Timeout(_FAREWELL_SECONDS).as_dict()

    async def _received(self, response: httpx.Response) -> None:
        assert isinstance(response.stream, httpx.AsyncByteStream)
        is_events = response.headers.get("content-type", "").startswith("text/event-stream")
        response.stream = _Bounded(response.stream, is_events, self._end)
        request = response.request
        if request.method != "POST" or b'"jsonrpc"' not in request.content:
            return
        if self._transport is Transport.SSE:
            if response.is_error and (response.status_code != 401 or self._auth is None):
                self._end(self._refusal(response))
            return
        # The protocol says 404 for a session that the server has forgotten, but widely copied code says 400.
        if response.status_code == 400 and "mcp-session-id" in request.headers:
            response.status_code = 404
        message = json.loads(request.content)
        if "method" in message and "id" in message and (task := asyncio.current_task()):
            # The SDK gives each request a task, which ends without a word if no answer comes.
            why = "It closed the connection without answering." if is_events else _NOT_MCP
            task.add_done_callback(lambda _: self._expect_answered(message["id"], why))

    def _expect_answered(self, request_id: int, why: str) -> None:
        if self.session:
            asyncio.get_running_loop().call_later(_SETTLE_SECONDS, self.session.give_up, request_id, why)

    def _end(self, cause: Exception) -> None:
        if self.session:
            self.session.end(cause)

    def _refusal(self, response: httpx.Response) -> ToolError:
        status = f"It answered HTTP {response.status_code} {response.reason_phrase}."
        wants_more = "insufficient_scope" in response.headers.get("www-authenticate", "")
        if response.status_code == 401 or wants_more:
            if has_own_credentials(self._entry):
                return ToolError(f'{status} Check the Authorization in its "headers".')
            return NeedsSignIn(self._entry.name)
        if response.next_request:
            target = response.next_request.url.copy_with(userinfo=b"", query=None)
            return ToolError(f'It redirects to {target}. If you trust that address, make it the "url".')
        if response.status_code in (403, 429) or response.is_server_error:
            return ToolError(status)
        return NotThisTransport(f'{status} Check its "url" and "type".')


def has_own_credentials(entry: ServerEntry) -> bool:
    return any(name.lower() == "authorization" for name in entry.headers) or bool(httpx.URL(entry.url).userinfo)


class _Bounded(httpx.AsyncByteStream):
    """Ends the session when a body, or one event of a stream, outgrows the limit."""

    def __init__(self, stream: httpx.AsyncByteStream, is_events: bool, end: Callable[[Exception], None]) -> None:
        self._stream = stream
        self._is_events = is_events
        self._end = end

    async def __aiter__(self) -> AsyncIterator[bytes]:
        size = 0
        async for chunk in self._stream:
            ends_event = self._is_events and (b"\n\n" in chunk or b"\n\r\n" in chunk)
            size = 0 if ends_event else size + len(chunk)
            if size > MAX_MESSAGE_BYTES:
                self._end(error := ToolError(TOO_LARGE))
                raise error
            yield chunk

    async def aclose(self) -> None:
        await self._stream.aclose()
