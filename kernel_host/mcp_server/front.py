"""The three tools that an MCP client sees, and what each does.

The client is a model's, so a private source does not exist here: no search finds it and no error names it. Calls go
through the same filter as any other, which pins arguments and redacts secrets.
"""

import json
from collections.abc import Callable, Mapping
from typing import Any

from mcp import types

from kernel_host.config.model import suggestion
from kernel_host.errors import ToolError
from kernel_host.host import Host
from kernel_host.tools.records import State, Status, Tool
from kernel_host.turn import Event, ToolProgress

SEARCH, CALL_READ_ONLY, CALL = "search_tools", "call_read_only_tool", "call_tool"
DEFAULT_FOUND = 5
MAX_FOUND = 25
MAX_QUERY_CHARS = 2_000
MAX_SOURCES_NAMED = 40

_SEARCH_SCHEMA = {
    "type": "object",
    "properties": {
        "query": {
            "type": "string",
            "description": "What the tool should do, in plain words; or the name of a tool or a source.",
            "minLength": 1,
            "maxLength": MAX_QUERY_CHARS,
        },
        "limit": {
            "type": "integer",
            "description": "The most tools to return.",
            "minimum": 1,
            "maximum": MAX_FOUND,
            "default": DEFAULT_FOUND,
        },
    },
    "required": ["query"],
    "additionalProperties": False,
}
_CALL_SCHEMA = {
    "type": "object",
    "properties": {
        "name": {"type": "string", "description": f"The tool's name, as {SEARCH} gave it."},
        "arguments": {
            "type": "object",
            "description": "The tool's arguments, which must fit its inputSchema.",
            "additionalProperties": True,
        },
    },
    "required": ["name"],
    "additionalProperties": False,
}


class Front:
    def __init__(self, host: Host) -> None:
        self._host = host

    def listed(self) -> list[types.Tool]:
        """The hints say the worst that any tool behind each may do, as a client keeps them while sources change."""
        sources = list(dict.fromkeys(tool.source for tool in self._exposed().values()))
        named = ", ".join(sources[:MAX_SOURCES_NAMED]) + (" and more" if sources[MAX_SOURCES_NAMED:] else "")
        return [
            types.Tool(
                name=SEARCH,
                title="Search tools",
                description=(
                    "Find the tools that fit a task, the best first. Each comes with its inputSchema, and with "
                    f"callWith, which says how to run it. The sources of tools are: {named or 'none yet'}."
                ),
                inputSchema=_SEARCH_SCHEMA,
                annotations=types.ToolAnnotations(readOnlyHint=True, destructiveHint=False, openWorldHint=False),
            ),
            types.Tool(
                name=CALL_READ_ONLY,
                title="Call a read-only tool",
                description=f"Run a tool that {SEARCH} found and that only reads. Any other tool is refused.",
                inputSchema=_CALL_SCHEMA,
                annotations=types.ToolAnnotations(readOnlyHint=True, destructiveHint=False, openWorldHint=True),
            ),
            types.Tool(
                name=CALL,
                title="Call a tool that may change something",
                description=f"Run a tool that {SEARCH} found and that may create, change or delete something.",
                inputSchema=_CALL_SCHEMA,
                annotations=types.ToolAnnotations(
                    readOnlyHint=False, destructiveHint=True, idempotentHint=False, openWorldHint=True
                ),
            ),
        ]

    async def search(self, query: str, limit: int) -> str:
        """The nearest tools as JSON, after any that the query names."""
        await self._host.toolbox.started()
        router = await self._host.router()
        tools, folded = self._exposed(), query.strip().casefold()
        nearest = [name for name in router.nearest(query, len(self._host.toolbox.tools)) if name in tools]
        named = [name for name, tool in tools.items() if folded in (name.casefold(), tool.bare_name.casefold())]
        of_source = [name for name, tool in tools.items() if folded == tool.source.casefold()]
        found = list(dict.fromkeys([*named, *of_source, *nearest]))[:limit]
        answer: dict[str, Any] = {"tools": [_described(tools[name]) for name in found]}
        if unavailable := self._unavailable():
            answer["unavailableSources"] = unavailable
        return json.dumps(answer, ensure_ascii=False)

    async def call(
        self,
        name: str,
        arguments: Mapping[str, Any],
        *,
        may_write: bool,
        user: str | None,
        progress: Callable[[str], None],
    ) -> str:
        """Return the result. Raises `ToolError` if the call is refused or fails."""
        if name not in self._exposed():  # Its server may be starting for the first time.
            await self._host.toolbox.started()
        tool = self._find(name)
        if not may_write and not tool.read_only:
            raise ToolError(f"{tool.name} is not marked read-only, so it did not run. Use {CALL} for it.")

        def observe(event: Event) -> None:
            if isinstance(event, ToolProgress):
                progress(event.text)

        # Asking the user is the client's part, and the hints of the tool that it chose told it whether to.
        conversation = self._host.conversation(yes=may_write, on_event=observe, user=user)
        [call] = (await conversation.call(tool.name, arguments)).calls
        if call.status is not Status.OK:
            raise ToolError(call.result)
        return call.result

    def _exposed(self) -> dict[str, Tool]:
        return {name: tool for name, tool in self._host.toolbox.tools.items() if not tool.private}

    def _unavailable(self) -> list[str]:
        config = self._host.config
        private = {entry.name for entry in (*config.servers, *config.plugins) if entry.private}
        down = (source for source in self._host.toolbox.health() if source.state in (State.FAILED, State.NEEDS_SIGN_IN))
        return [source.name for source in down if source.name not in private]

    def _find(self, name: str) -> Tool:
        tools = self._exposed()
        if tool := tools.get(name):
            return tool
        if (source := name.partition(".")[0]) in self._unavailable():
            raise ToolError(f'{source} is not available. "kernel-host tools" shows why.')
        raise ToolError(f'There is no tool "{name[:100]}".{suggestion(name, tools)} {SEARCH} finds the tools.')


def _described(tool: Tool) -> dict[str, Any]:
    return {
        "name": tool.name,
        "description": tool.description,
        "inputSchema": tool.schema,
        "annotations": {"readOnlyHint": tool.read_only, "destructiveHint": tool.destructive},
        "callWith": CALL_READ_ONLY if tool.read_only else CALL,
    }
