"""Loads Semantic Kernel without letting it read `./.env`, and makes a kernel function of any tool.

The private names of Semantic Kernel and of pydantic-settings are used here and nowhere else.
`tests/tools/test_private_names.py` fails when one of them moves.
"""

import logging
import sys
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any, Union

from pydantic import Field
from pydantic_settings import DotEnvSettingsSource


@contextmanager
def _without_env_file() -> Iterator[None]:
    """On import, Semantic Kernel builds settings from the current folder's `.env`, and fails on a bad one."""
    read = DotEnvSettingsSource._read_env_files
    DotEnvSettingsSource._read_env_files = lambda self: {}  # type: ignore[method-assign]
    try:
        yield
    finally:
        DotEnvSettingsSource._read_env_files = read  # type: ignore[method-assign]


with _without_env_file():
    from semantic_kernel import Kernel
    from semantic_kernel.contents.kernel_content import KernelContent
    from semantic_kernel.exceptions import KernelInvokeException
    from semantic_kernel.filters import AutoFunctionInvocationContext, FilterTypes
    from semantic_kernel.filters.functions.function_invocation_context import FunctionInvocationContext
    from semantic_kernel.filters.kernel_filters_extension import _rebuild_auto_function_invocation_context
    from semantic_kernel.functions import (
        FunctionResult,
        KernelArguments,
        KernelFunction,
        KernelFunctionFromMethod,
        KernelFunctionMetadata,
        KernelParameterMetadata,
        KernelPlugin,
    )

if sys.version_info >= (3, 14):
    # There `Union` is a class, on whose `__args__` the decorator trips for any `X | None` parameter.
    _decorator = import_module("semantic_kernel.functions.kernel_function_decorator")
    _parse = _decorator._parse_parameter
    _decorator._parse_parameter = lambda name, hint, default: _parse(name, object if hint is Union else hint, default)

__all__ = [
    "FilterTypes",
    "FunctionInvocationContext",
    "FunctionResult",
    "Kernel",
    "KernelArguments",
    "KernelContent",
    "KernelFunction",
    "KernelFunctionFromMethod",
    "KernelFunctionMetadata",
    "KernelInvokeException",
    "KernelParameterMetadata",
    "KernelPlugin",
    "ToolFunction",
]

# It logs each failed call, which Python would print on stderr for want of a handler.
logging.getLogger("semantic_kernel").addHandler(logging.NullHandler())


class ToolFunction(KernelFunction):
    """Hands its arguments on as they are. Semantic Kernel's own functions coerce some and replace others."""

    tool: str
    run: Callable[[FunctionInvocationContext], Awaitable[Any]] = Field(exclude=True)

    async def _invoke_internal(self, context: FunctionInvocationContext) -> None:
        value = await self.run(context)
        is_wrapped = isinstance(value, FunctionResult)
        context.result = value if is_wrapped else FunctionResult(function=self.metadata, value=value)

    async def _invoke_internal_stream(self, context: FunctionInvocationContext) -> None:
        await self._invoke_internal(context)


async def invoke_unfiltered(function: KernelFunction, context: FunctionInvocationContext) -> None:
    """Run a function within a call that has already passed the kernel's filters. `invoke` would run them again."""
    await function._invoke_internal(context)


def auto_invocation_context(**fields: Any) -> AutoFunctionInvocationContext:
    """Semantic Kernel leaves this class incomplete until its own tool loop first runs."""
    _rebuild_auto_function_invocation_context()
    return AutoFunctionInvocationContext(**fields)


def kernel_beside(own: Kernel | None) -> Kernel:
    """A kernel without plugins that shares the services and filters of the user's own, which stays unchanged."""
    if own is None:
        return Kernel()
    # `Kernel.clone` would deep-copy the filters, and with them whatever state they record.
    kernel = Kernel(services=dict(own.services), ai_service_selector=own.ai_service_selector)
    kernel.function_invocation_filters.extend(own.function_invocation_filters)
    kernel.prompt_rendering_filters.extend(own.prompt_rendering_filters)
    kernel.auto_function_invocation_filters.extend(own.auto_function_invocation_filters)
    return kernel
