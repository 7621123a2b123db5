"""The SDK's two HTTP transports, watched for the failures that they would swallow and leave a request hanging on."""

import asyncio
import json
import re
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from typing import Any

import httpx
from httpx_sse import SSEError
from mcp.client.sse import sse_client
from mcp.client.streamable_http import MCP_PROTOCOL_VERSION, MCP_SESSION_ID, streamable_http_client

from kernel_host.config import ServerEntry, Transport
from kernel_host.errors import ToolError
from kernel_host.tools.results import describe, unwrapped
from kernel_host.tools.servers.failures import UNKNOWN_SESSION, Lost, NeedsSignIn, NotThisTransport, Refused
from kernel_host.tools.servers.session import Incoming, Send, Session
from kernel_host.tools.servers.tokens import Keyring, has_own_credentials, wants_sign_in
from kernel_host.tools.servers.web import Bounded, reason_in, unreachable

_CONNECT_SECONDS = 10.0
_FAREWELL_SECONDS = 1.0
_REASON_SECONDS = 2.0
_SETTLE_SECONDS = 0.05
_NOT_MCP = 'Its answer was not MCP. Check its "url".'
_ABOUT_VERSIONS = re.compile(r"protocol.?version", re.IGNORECASE)

_Exchange = Callable[[], Awaitable[httpx.Response]]


class Link:
    """One attempt to reach a server by one transport. Set `session` as soon as there is one."""

    def __init__(self, entry: ServerEntry, transport: Transport, keyring: Keyring) -> None:
        self.session: Session | None = None
        self._entry = entry
        self._transport = transport
        self._keyring = keyring
        self._failure: ToolError | None = None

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

    def explain(self, error: BaseException) -> ToolError:
        error = self._failure or unwrapped(error)
        if isinstance(error, httpx.HTTPStatusError):
            return self._refusal(error.response)
        if isinstance(error, Refused) and error.code == UNKNOWN_SESSION:
            return NotThisTransport('It answered HTTP 404 Not Found. Check its "url".')
        if isinstance(error, httpx.ConnectError | httpx.ConnectTimeout):
            return unreachable(error)
        if isinstance(error, Lost | SSEError):
            return NotThisTransport(str(error) if isinstance(error, Lost) else _NOT_MCP)
        return error if isinstance(error, ToolError) else ToolError(describe(error))

    def _client(self) -> httpx.AsyncClient:
        return _WatchedClient(
            self._watch,
            headers={"Accept-Encoding": "identity", **self._entry.headers},  # so that the size limit means something
            auth=self._keyring.auth(),
            timeout=httpx.Timeout(None, connect=_CONNECT_SECONDS),  # each request has a time-out of ours
            limits=httpx.Limits(max_connections=None),
            event_hooks={"response": [self._received]},
        )

    async def _received(self, response: httpx.Response) -> None:
        Bounded.limit(response, self._end)
        _mend_slash_redirect(response)

    async def _watch(self, request: httpx.Request, exchange: _Exchange) -> httpx.Response:
        if self.session and self.session.version:  # the SDK sends it only after a flawless handshake
            request.headers.setdefault(MCP_PROTOCOL_VERSION, self.session.version)
        if request.method == "DELETE":
            request.extensions["timeout"] = httpx.Timeout(_FAREWELL_SECONDS).as_dict()
        if request.method != "POST":
            return await exchange()
        message = json.loads(await request.aread())
        request_id = message.get("id") if "method" in message else None
        try:
            response = await exchange()
            if response.is_error:
                await self._judge(response, is_request=request_id is not None)
        except Exception as error:
            self._end(self.explain(error))
            raise
        if request_id is not None and self._transport is Transport.HTTP and response.is_success:
            self._expect_answer(request_id, response)
        return response

    async def _judge(self, response: httpx.Response, *, is_request: bool) -> None:
        """Raise an HTTP error's meaning, or give it the status by which the SDK does the right thing."""
        with suppress(TimeoutError, httpx.HTTPError):
            await asyncio.wait_for(response.aread(), _REASON_SECONDS)
        await response.aclose()
        is_in_session = MCP_SESSION_ID in response.request.headers
        if not (is_request or wants_sign_in(response)):
            response.status_code = 202  # nothing waits on a notification, and some servers refuse unknown ones
        elif is_in_session and response.status_code in (400, 404) and not _ABOUT_VERSIONS.search(reason_in(response)):
            response.status_code = 404  # the protocol's word for a forgotten session, where much copied code says 400
        else:
            raise self._refusal(response)

    def _expect_answer(self, request_id: int, response: httpx.Response) -> None:
        """The SDK gives each request a task, which ends without a word if no answer comes."""
        is_events = response.headers.get("content-type", "").startswith("text/event-stream")
        why = "It closed the connection without answering." if is_events else _NOT_MCP
        if (task := asyncio.current_task()) and (session := self.session):
            loop = task.get_loop()
            task.add_done_callback(lambda _: loop.call_later(_SETTLE_SECONDS, session.give_up, request_id, why))

    def _end(self, cause: ToolError) -> None:
        self._failure = self._failure or cause
        if self.session:
            self.session.end(cause)

    def _refusal(self, response: httpx.Response) -> ToolError:
        reason = reason_in(response)
        status = f"It answered HTTP {response.status_code} {response.reason_phrase}{reason and ': '}{reason}"
        status = f"{status.rstrip('.')}."
        if wants_sign_in(response):
            if has_own_credentials(self._entry):
                return ToolError(f'{status} Check the Authorization in its "headers".')
            self._keyring.note_challenge(response)
            return NeedsSignIn(self._entry.name)
        if response.next_request:
            target = response.next_request.url.copy_with(userinfo=b"", query=None)
            return ToolError(f'It redirects to {target}. If you trust that address, make it the "url".')
        if response.status_code in (403, 429) or response.is_server_error or _ABOUT_VERSIONS.search(reason):
            return ToolError(status)
        return NotThisTransport(f'{status} Check its "url" and "type".')


class _WatchedClient(httpx.AsyncClient):
    """Unlike an event hook, `watch` sees failures to connect, and only the last answer after a token was renewed."""

    def __init__(self, watch: Callable[[httpx.Request, _Exchange], Awaitable[httpx.Response]], **options: Any) -> None:
        super().__init__(**options)
        self._watch = watch

    async def send(self, request: httpx.Request, **options: Any) -> httpx.Response:
        send = super().send
        return await self._watch(request, lambda: send(request, **options))


def _mend_slash_redirect(response: httpx.Response) -> None:
    """Have the SDK follow a redirect that only adds or drops the last slash, even in its two broken forms.

    A 301 or 302 would turn the POST into a GET; and behind a proxy that ends TLS, the server names http:// by mistake.
    """
    if response.status_code in (301, 302, 307, 308):
        here = response.request.url
        with suppress(httpx.InvalidURL):
            there = here.join(response.headers.get("location", ""))
            is_slash = there.path in (f"{here.path}/", here.path.removesuffix("/")) and there.path != here.path
            if is_slash and there.netloc == here.netloc and there.scheme in (here.scheme, "http"):
                response.status_code = 307
                response.headers["location"] = str(there.copy_with(scheme=here.scheme))
