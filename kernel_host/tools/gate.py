"""The one filter that every call passes: pinned arguments, secrets, approval and the time-out.

It is the innermost filter of the kernel, so the user approves the arguments that the tool really gets.
"""

import asyncio
import copy
import inspect
import time
from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

from kernel_host.errors import KernelHostError, ToolError
from kernel_host.secrets import Secrets
from kernel_host.tools.records import Approval, ApprovalRequest, Scope, Tool
from kernel_host.tools.results import describe
from kernel_host.tools.running import RUNNING, Running, on_loop
from kernel_host.tools.semantic import FunctionInvocationContext, ToolFunction
from kernel_host.tools.source import Source

Next = Callable[[FunctionInvocationContext], Awaitable[None]]


class Declined(KernelHostError):
    """The call needed confirmation, and did not get it."""


@dataclass(slots=True)
class Caller:
    """Who is calling. The filter belongs to the whole kernel, so this travels in a context variable."""

    scope: Scope = field(default_factory=Scope)
    tool: str | None = None
    confirm: str | None = None
    """Why the user must be asked, whatever else allows the call."""
    ms: float = 0.0


CALLER: ContextVar[Caller] = ContextVar("kernel_host_caller")


@dataclass(slots=True)
class Gate:
    find: Callable[[str], tuple[Tool, Source]]
    secrets: Callable[[], Secrets]
    remember_read_only: Callable[[Tool], Awaitable[None]]
    loop: asyncio.AbstractEventLoop = field(default_factory=asyncio.get_running_loop)

    async def __call__(self, context: FunctionInvocationContext, next: Next) -> None:
        if not isinstance(context.function, ToolFunction):  # a prompt that a plugin runs as part of its own work
            return await next(context)
        call = self._call(context.function.tool, context, next)
        outer = RUNNING.get(None)
        return await (outer.wait_for_host(call) if outer else on_loop(self.loop, call))

    async def _call(self, name: str, context: FunctionInvocationContext, next: Next) -> None:
        caller = CALLER.get(None) or Caller()
        tool, source = self.find(name)
        secrets = self.secrets()
        shown = secrets.redact_data(dict(context.arguments))
        pinned = source.pinned(tool.bare_name)
        if imposed := _withheld(context.arguments, shown, source, secrets) | pinned:
            # A plugin may have passed its own arguments on, and must not find this tool's pinned values in them.
            context.arguments = copy.copy(context.arguments)
            context.arguments.update(imposed)
            shown |= secrets.redact_data(pinned)
        await self._approve(tool, shown, caller.scope, caller.confirm if name == caller.tool else None)
        caller.scope.started(name, shown)

        running = Running(tool, caller.scope, secrets, source.entry.timeout)
        token = RUNNING.set(running)
        started = time.perf_counter()
        try:
            async with running.timeout:
                await next(context)
        except Exception as error:
            if running.timeout.expired():
                raise ToolError(
                    f"{name} timed out after {source.entry.timeout:g} s, and may still be running. "
                    f'To wait longer, raise "timeout" for {tool.source} in tools.json.'
                ) from None
            if (clean := secrets.redact(message := describe(error))) != message:  # the kernel logs what we raise
                raise ToolError(clean) from None
            raise
        finally:
            running.is_over = True
            RUNNING.reset(token)
            if name == caller.tool:
                caller.ms += (time.perf_counter() - started) * 1000

    async def _approve(self, tool: Tool, arguments: dict[str, Any], scope: Scope, doubt: str | None) -> None:
        if not doubt and _is_trusted(tool, scope):
            return
        reason = (
            doubt or f"{tool.name} is {'marked destructive' if tool.marked_destructive else 'not marked read-only'}."
        )
        if scope.approve is None:
            raise Declined(f"Declined: the call needs confirmation, and nobody can be asked. {reason}")
        async with scope.asking:
            if not doubt and _is_trusted(self.find(tool.name)[0], scope):  # by the answer to the previous question
                return
            request = ApprovalRequest(tool.name, arguments, reason, tool.destructive, not tool.marked_destructive)
            answer = scope.approve(request)
            if inspect.isawaitable(answer):
                answer = await answer
            if answer == Approval.READ_ONLY and not request.may_only_read:
                answer = Approval.YES
            if answer in (Approval.ALWAYS, Approval.READ_ONLY):
                scope.always.add(tool.name)
            elif answer not in (True, Approval.YES):
                raise Declined(f"Declined: the user did not allow this call of {tool.name}.")
            if answer == Approval.READ_ONLY:
                try:
                    await self.remember_read_only(tool)
                except KernelHostError as error:
                    scope.progress(tool.name, f"Allowed for this chat only. {error}")


def _is_trusted(tool: Tool, scope: Scope) -> bool:
    return tool.read_only or tool.auto_approved or tool.name in scope.always


def _withheld(arguments: dict[str, Any], redacted: dict[str, Any], source: Source, secrets: Secrets) -> dict[str, Any]:
    """The redacted form of each argument that holds a secret which the source was not itself given."""
    withheld = {}
    for name, value in arguments.items():
        if isinstance(value, str | list | dict) and redacted.get(name) != value:
            own = Secrets()
            own.collect(source.own_values())
            rest = own.redact_data(value)
            if secrets.redact_data(rest) != rest:
                withheld[name] = redacted.get(name)
    return withheld
