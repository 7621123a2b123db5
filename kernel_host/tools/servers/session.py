"""One MCP session on the SDK's client, in which every request ends: by an answer, or by the reason why none will come.

Results stay raw. The SDK's models would refuse a whole list over one odd tool and a whole server over an odd handshake,
and its check of `outputSchema` runs a server's patterns on a backtracking engine.
"""

import asyncio
import json
import logging
from collections.abc import AsyncIterable, AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from importlib.metadata import version
from typing import Any, Self, cast

import anyio
import mcp.types as types
from mcp.client.session import ClientSession
from mcp.shared.exceptions import McpError
from mcp.shared.message import ClientMessageMetadata, SessionMessage
from pydantic import RootModel

from kernel_host.errors import ToolError
from kernel_host.tools.servers.failures import NO_ANSWER, Lost, Refused
from kernel_host.tools.servers.log import Log

_FAREWELL_SECONDS = 1.0

logging.getLogger("mcp").addHandler(logging.NullHandler())

Incoming = AsyncIterable[SessionMessage | Exception]
Send = Callable[[SessionMessage], Awaitable[None]]
_Raw = RootModel[dict[str, Any]]


@dataclass
class _Asking(ClientMessageMetadata):
    """A request that awaits its answer. It travels with the message, from which we learn the id that the SDK chose."""

    wait: asyncio.Timeout = field(default_factory=lambda: asyncio.timeout(None))
    id: types.RequestId | None = None
    why_unanswered: str = ""


class Session:
    """Declares no capability: it answers pings, and refuses sampling, elicitation and roots at once."""

    def __init__(self, incoming: Incoming, send: Send, log: Log, tools_changed: Callable[[], None]) -> None:
        self.ended: asyncio.Future[Exception] = asyncio.get_running_loop().create_future()
        """Why the session is over."""
        self.version: str | None = None
        """The version of MCP that the handshake settled on."""
        self._send = send
        self._log = log
        self._tools_changed = tools_changed
        self._open: dict[str, _Asking] = {}
        """By the text of their ids, as some servers send a number back in quotes."""
        self._farewells: set[asyncio.Task[None]] = set()
        channel = cast(Any, _Channel(self._sifted(incoming), self._sent))
        self._client = ClientSession(channel, channel)

    @property
    def is_busy(self) -> bool:
        return bool(self._open)

    @asynccontextmanager
    async def begun(self, offered: str) -> AsyncIterator[Self]:
        """Shake hands. Any answer but a refusal will do: tools are listed and called alike in every version."""
        async with self._client:
            identity = types.Implementation(name="kernel-host", version=version("kernel-host"))
            params = types.InitializeRequestParams(
                protocolVersion=offered, capabilities=types.ClientCapabilities(), clientInfo=identity
            )
            chosen = (await self._ask(types.InitializeRequest(params=params))).get("protocolVersion")
            is_usable = isinstance(chosen, str) and chosen.strip() and chosen.isascii() and chosen.isprintable()
            self.version = str(chosen).strip() if is_usable else offered
            await self._client.send_notification(types.ClientNotification(types.InitializedNotification()))
            yield self

    async def list_page(self, cursor: str | None) -> dict[str, Any]:
        params = types.PaginatedRequestParams(cursor=cursor) if cursor is not None else None
        return await self._ask(types.ListToolsRequest(params=params))

    async def call(self, name: str, arguments: dict[str, Any], progress: Callable[[str], None]) -> dict[str, Any]:
        async def report(done: float, total: float | None, message: str | None) -> None:
            progress(message or (f"{done:g} of {total:g}" if total else ""))

        try:
            json.dumps(arguments, allow_nan=False, ensure_ascii=False, default=str).encode()
        except ValueError:  # the SDK would send null in the place of NaN
            raise ToolError("The arguments hold NaN, an infinity or half a character, which cannot be sent.") from None
        params = types.CallToolRequestParams(name=name, arguments=arguments)
        return await self._ask(types.CallToolRequest(params=params), report)

    async def ping(self) -> None:
        with suppress(Refused):  # any answer shows that it listens
            await self._ask(types.PingRequest())

    def give_up(self, request_id: types.RequestId, why: str) -> None:
        """Fail a request, unless it has been answered."""
        if (asking := self._open.pop(str(request_id), None)) is not None:
            asking.why_unanswered = why
            asking.wait.reschedule(asyncio.get_running_loop().time())

    def end(self, cause: Exception) -> None:
        """Fail every open request. The first cause given is the one that counts."""
        if not self.ended.done():
            self.ended.set_result(cause)
        for request_id in list(self._open):
            self.give_up(request_id, str(self.ended.result()))

    async def _ask(self, request: Any, progress: Any = None) -> dict[str, Any]:
        if self.ended.done():
            raise Lost(str(self.ended.result()))
        asking = _Asking()
        try:
            async with asking.wait:
                answer = await self._client.send_request(
                    types.ClientRequest(request), _Raw, metadata=asking, progress_callback=progress
                )
            return answer.root
        except TimeoutError:
            raise Lost(asking.why_unanswered) from None
        except McpError as error:
            if str(asking.id) in self._open or asking.why_unanswered:  # not the server's error: the SDK is closing
                raise Lost(asking.why_unanswered or "It closed the connection.") from None
            code, text, data = error.error.code, error.error.message, error.error.data
            raise (Lost(text) if code == NO_ANSWER else Refused(code, text, data)) from None
        except (anyio.BrokenResourceError, anyio.ClosedResourceError, anyio.EndOfStream):
            self._open.pop(str(asking.id), None)
            self.end(Lost("It closed the connection."))
            raise Lost(str(self.ended.result())) from None
        except asyncio.CancelledError:
            # The protocol forbids cancelling the handshake, which is over once there is a version.
            if self.version and asking.id is not None and not self.ended.done():
                self._farewells.add(task := asyncio.create_task(self._cancel(asking.id)))
                task.add_done_callback(self._farewells.discard)
            raise
        finally:
            self._open.pop(str(asking.id), None)

    async def _cancel(self, request_id: types.RequestId) -> None:
        notice = types.CancelledNotification(params=types.CancelledNotificationParams(requestId=request_id))
        with suppress(Exception):
            async with asyncio.timeout(_FAREWELL_SECONDS):
                await self._client.send_notification(types.ClientNotification(notice))

    async def _sent(self, item: SessionMessage) -> None:
        if isinstance(asking := item.metadata, _Asking) and isinstance(item.message.root, types.JSONRPCRequest):
            asking.id = item.message.root.id
            self._open[str(asking.id)] = asking
        await self._send(item)

    async def _sifted(self, incoming: Incoming) -> AsyncIterator[SessionMessage]:
        """Pass on what the SDK has to handle. It would log the rest, secrets and all, on the root logger."""
        try:
            async for item in incoming:
                if isinstance(item, Exception):
                    self._log.note(f"Skipped a message: {type(item).__name__}")
                elif await self._is_for_sdk(item.message.root):
                    yield item
                else:
                    await asyncio.sleep(0)  # a flood must leave the loop to others
            self.end(Lost("It closed the connection."))
        except Exception as error:
            self.end(error)
        await anyio.sleep_forever()  # the owner of the session closes it

    async def _is_for_sdk(self, message: Any) -> bool:
        if not isinstance(message, types.JSONRPCRequest | types.JSONRPCNotification):
            return self._open.pop(str(message.id), None) is not None
        if message.method == "notifications/tools/list_changed":
            self._tools_changed()
        elif message.method == "notifications/message":
            self._log.note(json.dumps(message.params, ensure_ascii=False))
        elif isinstance(message, types.JSONRPCRequest):
            if message.method == "ping":
                return True
            refusal = types.ErrorData(code=types.METHOD_NOT_FOUND, message="kernel-host does not offer this.")
            answer = types.JSONRPCError(jsonrpc="2.0", id=message.id, error=refusal)
            await self._send(SessionMessage(types.JSONRPCMessage(answer)))
        elif message.method == "notifications/progress":
            with suppress(ValueError):
                return bool(types.ProgressNotificationParams.model_validate(message.params))
        return False


class _Channel:
    """Both of the streams that the SDK's session expects."""

    def __init__(self, incoming: AsyncIterator[SessionMessage], send: Send) -> None:
        self.send = send
        self._incoming = incoming

    def __aiter__(self) -> AsyncIterator[SessionMessage]:
        return self._incoming

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        return None
