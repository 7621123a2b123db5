"""One MCP session on the SDK's client, in which every request ends: by an answer, or by the reason why none will come.

Results stay raw. The SDK's models would refuse a whole list over one odd tool, and its check of `outputSchema` runs
a server's patterns on a backtracking engine.
"""

import asyncio
import json
import logging
import re
from collections.abc import AsyncIterable, AsyncIterator, Awaitable, Callable
from contextlib import suppress
from importlib.metadata import version
from typing import Any, Self, cast

import anyio
import mcp.types as types
from mcp.client.session import ClientSession
from mcp.shared.exceptions import McpError
from mcp.shared.message import SessionMessage
from pydantic import RootModel, ValidationError

from kernel_host.errors import ToolError
from kernel_host.tools.servers.failures import Lost, Refused
from kernel_host.tools.servers.log import Log
from kernel_host.tools.servers.process import Process

_NO_ANSWER = -31_999
"""Marks the errors that we put in the place of an answer."""
_FAREWELL_SECONDS = 1.0
_MAX_OBJECTS_A_LINE = 8
_OBJECT_START = re.compile(r'\{\s*+"')
_DECODER = json.JSONDecoder(strict=False)  # hand-made JSON often has a raw tab or escape character in its text

logging.getLogger("mcp").addHandler(logging.NullHandler())

Incoming = AsyncIterable[SessionMessage | Exception]
Send = Callable[[SessionMessage], Awaitable[None]]
_Raw = RootModel[dict[str, Any]]


class Session(ClientSession):
    """Declares no capability: it answers pings, and refuses sampling, elicitation and roots at once."""

    def __init__(self, incoming: Incoming, send: Send, log: Log, tools_changed: Callable[[], None]) -> None:
        self.ended: asyncio.Future[Exception] = asyncio.get_running_loop().create_future()
        """Why the session is over."""
        self._log = log
        self._tools_changed = tools_changed
        self._farewells: set[asyncio.Task[None]] = set()
        channel = cast(Any, _Channel(self._sifted(incoming), send))
        identity = types.Implementation(name="kernel-host", version=version("kernel-host"))
        super().__init__(channel, channel, client_info=identity)

    @property
    def is_busy(self) -> bool:
        return bool(self._response_streams)

    async def begin(self) -> None:
        try:
            await self._answer(self.initialize())
        except ValidationError:
            raise Lost("Its answer to initialize was not valid MCP.") from None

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
        if stream := self._response_streams.pop(request_id, None):
            error = types.ErrorData(code=_NO_ANSWER, message=why)
            with suppress(anyio.WouldBlock, anyio.BrokenResourceError, anyio.ClosedResourceError):
                stream.send_nowait(types.JSONRPCError(jsonrpc="2.0", id=request_id, error=error))

    def end(self, cause: Exception) -> None:
        """Fail every open request. The first cause given is the one that counts."""
        if not self.ended.done():
            self.ended.set_result(cause)
        for request_id in list(self._response_streams):
            self.give_up(request_id, str(self.ended.result()))

    async def _ask(self, request: Any, progress: Any = None) -> dict[str, Any]:
        request_id = self._request_id
        try:
            asking = self.send_request(types.ClientRequest(request), _Raw, progress_callback=progress)
            answer: _Raw = await self._answer(asking)
        except asyncio.CancelledError:
            if not self.ended.done():
                self._farewells.add(task := asyncio.create_task(self._cancel(request_id)))
                task.add_done_callback(self._farewells.discard)
            raise
        return answer.root

    async def _answer(self, asking: Any) -> Any:
        try:
            if self.ended.done():
                asking.close()
                raise Lost(str(self.ended.result()))
            return await asking
        except McpError as error:
            code, message, data = error.error.code, error.error.message, error.error.data
            raise (Lost(message) if code == _NO_ANSWER else Refused(code, message, data)) from None
        except (anyio.BrokenResourceError, anyio.ClosedResourceError, anyio.EndOfStream):
            self.end(Lost("It closed the connection."))
            raise Lost(str(self.ended.result())) from None

    async def _cancel(self, request_id: int) -> None:
        notice = types.CancelledNotification(params=types.CancelledNotificationParams(requestId=request_id))
        with suppress(Exception):
            async with asyncio.timeout(_FAREWELL_SECONDS):
                await self.send_notification(types.ClientNotification(notice))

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
            return self._normalize_request_id(message.id) in self._response_streams
        if message.method == "notifications/tools/list_changed":
            self._tools_changed()
        elif message.method == "notifications/message":
            self._log.note(json.dumps(message.params, ensure_ascii=False))
        elif isinstance(message, types.JSONRPCRequest):
            if message.method == "ping":
                return True
            refusal = types.ErrorData(code=types.METHOD_NOT_FOUND, message="kernel-host does not offer this.")
            await self._send_response(message.id, refusal)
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


def over_stdio(process: Process, log: Log) -> tuple[Incoming, Send]:
    async def send(item: SessionMessage) -> None:
        process.write(item.message.model_dump_json(by_alias=True, exclude_none=True).encode())

    async def incoming() -> AsyncIterator[SessionMessage]:
        while True:
            line = (await process.read()).decode(errors="replace")
            if message := _parsed(line):
                yield SessionMessage(message)
            else:
                log.note(line.strip() and f"Not a message, on stdout: {line.strip()}")
                await asyncio.sleep(0)

    return incoming(), send


def _json_rpc_in(line: str) -> dict[str, Any] | None:
    """The message in a line, even between stray output that lacked its own line end."""
    at = 0
    for _ in range(_MAX_OBJECTS_A_LINE):
        if not (start := _OBJECT_START.search(line, at)):
            break
        try:
            data, at = _DECODER.raw_decode(line, start.start())
        except json.JSONDecodeError:
            at = start.end()
        except (RecursionError, ValueError):
            raise ToolError("It sent a message that is nested too deeply, or holds too long a number.") from None
        else:
            if "jsonrpc" in data:
                return dict(data)
    return None


def _parsed(line: str) -> types.JSONRPCMessage | None:
    if (data := _json_rpc_in(line)) is None:
        return None
    if "method" not in data:  # some servers send both keys, one of them null
        data = {key: value for key, value in data.items() if value is not None}
    with suppress(ValueError):
        return types.JSONRPCMessage.model_validate(data)
    if "method" in data or not isinstance(data.get("id"), int | str):
        return None
    said = f" It said: {json.dumps(data['error'], ensure_ascii=False)}" if "error" in data else ""
    error = types.ErrorData(code=_NO_ANSWER, message=f"Its answer was not valid MCP.{said}")
    return types.JSONRPCMessage(types.JSONRPCError(jsonrpc="2.0", id=data["id"], error=error))
