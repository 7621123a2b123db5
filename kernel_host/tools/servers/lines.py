"""Messages as the lines of a process's input and output, read leniently."""

import asyncio
import json
import re
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Any

import mcp.types as types
from mcp.shared.message import SessionMessage

from kernel_host.errors import ToolError
from kernel_host.tools.servers.failures import NO_ANSWER
from kernel_host.tools.servers.log import Log
from kernel_host.tools.servers.process import Process
from kernel_host.tools.servers.session import Incoming, Send

_MAX_OBJECTS_A_LINE = 8
_OBJECT_START = re.compile(r'\{\s*+"')
_DECODER = json.JSONDecoder(strict=False)  # hand-made JSON often has a raw tab or escape character in its text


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
                return {**data, "jsonrpc": "2.0"}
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
    error = types.ErrorData(code=NO_ANSWER, message=f"Its answer was not valid MCP.{said}")
    return types.JSONRPCMessage(types.JSONRPCError(jsonrpc="2.0", id=data["id"], error=error))
