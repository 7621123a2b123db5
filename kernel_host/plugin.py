"""What a plugin can use beyond Semantic Kernel: routing hints, and the context of the running call."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field
from hashlib import sha256
from pathlib import Path
from typing import Any, TypeVar

from kernel_host.errors import KernelHostError

T = TypeVar("T")

HINTS_ATTRIBUTE = "__kernel_host_hints__"


@dataclass(frozen=True)
class Hints:
    read_only: bool
    destructive: bool
    examples: Sequence[str | Mapping[str, Any]]
    counterexamples: Sequence[str]
    capabilities: Sequence[str]


def hints(
    *,
    read_only: bool = False,
    destructive: bool = False,
    examples: Sequence[str | Mapping[str, Any]] = (),
    counterexamples: Sequence[str] = (),
    capabilities: Sequence[str] = (),
) -> Callable[[T], T]:
    """Tell the router about a `@kernel_function`; put it above or below that decorator.

    An example is a request, or `{"text": request, "arguments": {...}}`. A counterexample is a request that sounds
    alike and that this tool must not serve. Capabilities are short topics; the first one shows in the banner.
    """

    def attach(function: T) -> T:
        setattr(function, HINTS_ATTRIBUTE, Hints(read_only, destructive, examples, counterexamples, capabilities))
        return function

    return attach


CURRENT_USER: ContextVar[str | None] = ContextVar("kernel_host_user", default=None)
"""Set for the length of a turn, so that it also reaches a tool that another tool calls."""


@dataclass(frozen=True)
class CallContext:
    """What the host lends to a plugin for one call."""

    request: str
    """The user's text in this turn; empty for a direct call."""
    settings: Mapping[str, Any]
    """The `settings` of the plugin's entry in `tools.json`."""
    data_dir: Path
    """A folder for this plugin in this workspace, private to the user. Create it before writing."""
    progress: Callable[[str], None]
    """Show one line to the user, and restart the call's time-out. Safe from any thread."""
    complete: Callable[[Sequence[Mapping[str, str]]], Awaitable[str]]
    """Send `{"role", "content"}` messages to the chat model. Raises `ToolError` if there is none, or it fails."""
    user: str | None = field(default_factory=CURRENT_USER.get)
    """Whose conversation this is, if that is known: the `user` of `Host.conversation`, or the name of a key."""

    @property
    def user_dir(self) -> Path:
        """The folder for what belongs to `user`, which `serve` lists and erases with the rest of a tenant's data."""
        return self.data_dir if self.user is None else self.data_dir / user_folder(self.user)


def user_folder(user: str) -> Path:
    """Where a user's files are within a plugin's folder. The name is hashed, since it may hold any character."""
    return Path("users", sha256(user.encode()).hexdigest()[:32])


CURRENT_CALL: ContextVar[CallContext] = ContextVar("kernel_host_call")


def call_context() -> CallContext:
    """Return the context of the running call. Raises `KernelHostError` outside one."""
    try:
        return CURRENT_CALL.get()
    except LookupError:
        raise KernelHostError("call_context() works only inside a tool that kernel-host is running.") from None
