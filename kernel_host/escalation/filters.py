"""Runs a caller's auto function invocation filters around each call that the model chose.

Semantic Kernel runs them only in its own tool loop, and applications put their approval rules there.
"""

from collections.abc import Awaitable, Callable, Sequence
from typing import Any

from kernel_host.escalation.reply import Message
from kernel_host.tools.records import Call, Status, Tool
from kernel_host.tools.results import describe, text_of
from kernel_host.tools.semantic import (
    FilterTypes,
    FunctionResult,
    Kernel,
    KernelArguments,
    ToolFunction,
    auto_invocation_context,
)

Run = Callable[[dict[str, Any]], Awaitable[Call]]


async def filtered_call(
    kernel: Kernel, tool: Tool, arguments: dict[str, Any], messages: Sequence[Message], round_index: int, run: Run
) -> tuple[Call, bool]:
    """The call as the filters leave it, and whether one of them ends the turn."""
    from semantic_kernel.contents import AuthorRole, ChatHistory, ChatMessageContent, FunctionCallContent
    from semantic_kernel.filters import AutoFunctionInvocationContext

    functions = (function for plugin in kernel.plugins.values() for function in plugin)
    function = next(f for f in functions if isinstance(f, ToolFunction) and f.tool == tool.name)
    said = [ChatMessageContent(AuthorRole(m["role"]), content=m["content"]) for m in messages if m["content"]]
    context = auto_invocation_context(
        function=function,
        kernel=kernel,
        arguments=KernelArguments(),
        chat_history=ChatHistory(messages=said),
        function_call_content=FunctionCallContent(name=function.fully_qualified_name, arguments=arguments),
        function_result=FunctionResult(function=function.metadata, value=None),
        request_sequence_index=round_index,
    )
    context.arguments.update(arguments)
    call = Call(tool.name, arguments, Status.DECLINED, f"Declined: a filter of the kernel stopped {tool.name}.", 0.0)

    async def innermost(context: AutoFunctionInvocationContext) -> None:
        nonlocal call
        call = await run(dict(context.arguments))
        context.function_result = FunctionResult(function=function.metadata, value=call.result)

    try:
        await kernel.construct_call_stack(FilterTypes.AUTO_FUNCTION_INVOCATION, innermost)(context)
        if context.function_result and context.function_result.value is not None:
            call.result = text_of(context.function_result)
    except Exception as error:
        call.status, call.result = Status.ERROR, f"A filter of the kernel failed: {describe(error)}"
    return call, context.terminate
