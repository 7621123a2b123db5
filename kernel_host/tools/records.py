"""The plain records that the tools layer hands out. Importing them loads no heavy library."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import Any

from kernel_host.errors import ToolError
from kernel_host.tools.provider import function_definition


class Status(StrEnum):
    OK = "ok"
    ERROR = "error"
    DECLINED = "declined"


@dataclass(slots=True)
class Call:
    """One tool call and its outcome. `ms` is the tool's own time, with that of starting its server."""

    tool: str
    arguments: dict[str, Any]
    status: Status
    result: str
    ms: float


class Approval(StrEnum):
    YES = "yes"
    NO = "no"
    ALWAYS = "always"
    """Yes, and for this tool for the rest of the conversation."""
    READ_ONLY = "read_only"
    """Yes, and write to `tools.json` that this tool only reads."""


@dataclass(frozen=True, slots=True)
class ApprovalRequest:
    """The whole call as it would run, pinned arguments included."""

    tool: str
    arguments: dict[str, Any]
    reason: str
    destructive: bool
    may_only_read: bool = True
    """False if the tool calls itself destructive. The answer `READ_ONLY` then counts as a plain yes."""


Approver = Callable[[ApprovalRequest], bool | Approval | Awaitable[bool | Approval]]


async def _no_chat_model(messages: Sequence[Mapping[str, str]]) -> str:
    raise ToolError("This tool needs a chat model. Set OPENAI_API_KEY, or OPENAI_BASE_URL for a local server.")


@dataclass(slots=True)
class Scope:
    """What one conversation lends to its calls. Without an approver, a call that needs confirmation is declined."""

    approve: Approver | None = None
    always: set[str] = field(default_factory=set)
    """Tools that the user approved for the rest of the conversation."""
    request: str = ""
    started: Callable[[str, dict[str, Any]], None] = lambda tool, arguments: None
    """Called with a tool's name and arguments once the call is approved."""
    progress: Callable[[str, str], None] = lambda tool, line: None
    """Called on the event loop with a tool's name and a line for the user."""
    complete: Callable[[Sequence[Mapping[str, str]]], Awaitable[str]] = _no_chat_model
    connect_model: Callable[[], Awaitable[object]] = lambda: asyncio.sleep(0)
    """Puts the chat service on the kernel, for a plugin that is about to be handed either."""
    asking: asyncio.Lock = field(default_factory=asyncio.Lock)
    """Held while a question is open, so that calls side by side ask one after the other."""


@dataclass(frozen=True, slots=True)
class Tool:
    """One tool as the router, the chat model and the user see it: no secrets, and no pinned arguments."""

    name: str
    """`source.tool`."""
    source: str
    bare_name: str
    """The name that its source gave it."""
    alias: str
    """The name that a chat model is shown."""
    description: str
    schema: dict[str, Any]
    read_only: bool
    destructive: bool
    auto_approved: bool
    private: bool
    """Its results must not reach the chat model."""
    fallback: bool
    """It is in a bundled pack, and yields to a configured tool that fits as well."""
    capabilities: Sequence[str]
    examples: Sequence[str | Mapping[str, Any]]
    counterexamples: Sequence[str]
    hidden: frozenset[str] = frozenset()
    """The names of the arguments that are left out of `schema`, as only `defaults` may give them."""
    marked_destructive: bool = False
    """It says so itself. A server's tool is also `destructive` when it says nothing."""

    def for_router(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "group": self.source,
            "description": self.description,
            "inputSchema": self.schema,
            "annotations": {"readOnlyHint": self.read_only, "destructiveHint": self.destructive},
            "examples": list(self.examples),
            "counterexamples": list(self.counterexamples),
            "capabilities": list(self.capabilities),
            "fallback": self.fallback,
        }

    def for_provider(self) -> dict[str, Any]:
        """An entry for the `tools` of a chat completion request."""
        return function_definition(self.alias, self.description, self.schema)


class State(StrEnum):
    READY = "ready"
    IDLE = "not started"
    """Its tools are known from an earlier run; it starts when one is called."""
    CONNECTING = "connecting"
    NEEDS_SIGN_IN = "needs sign-in"
    FAILED = "failed"
    DISABLED = "disabled"


@dataclass(frozen=True, slots=True)
class Health:
    """How one source of tools is doing."""

    name: str
    kind: str
    """`pack`, `plugin`, `kernel`, `stdio`, `http` or `sse`."""
    state: State
    tools: int = 0
    cause: str | None = None
    """What went wrong, and what to do about it."""
    log: Path | None = None
    warnings: Sequence[str] = ()
