"""One plugin as a source: its functions described, and called with their context on the right thread."""

import inspect
import re
from collections.abc import AsyncIterable, Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from kernel_host.config import PluginEntry
from kernel_host.errors import ToolError
from kernel_host.plugin import CURRENT_CALL, HINTS_ATTRIBUTE, CallContext, Hints
from kernel_host.secrets import Secrets
from kernel_host.tools.plugins.signature import Signature
from kernel_host.tools.plugins.threads import Clock, Threads, contained
from kernel_host.tools.results import describe, text_of
from kernel_host.tools.running import Running
from kernel_host.tools.semantic import (
    FunctionInvocationContext,
    KernelFunction,
    KernelFunctionFromMethod,
    KernelParameterMetadata,
    invoke_unfiltered,
)
from kernel_host.tools.source import Source, Spec

MAX_YIELDS = 100_000
MAX_YIELDED_CHARS = 32_000_000

_NO_HINTS = Hints(read_only=False, destructive=False, examples=(), counterexamples=(), capabilities=())


@dataclass(frozen=True, slots=True)
class _Method:
    call: Callable[..., Any]
    signature: Signature
    is_async: bool


class Plugin(Source):
    entry: PluginEntry

    def __init__(self, entry: PluginEntry, kind: str, threads: Threads, data_root: Path, secrets: Secrets) -> None:
        super().__init__(entry, kind)
        self.threads = threads
        self._data_dir = data_root / "plugins" / re.sub(r"[^\w-]", "_", entry.name)
        self._secrets = secrets
        self._functions: dict[str, _Method | KernelFunction] = {}

    def add(self, name: str, function: KernelFunction | Callable[..., Any]) -> None:
        """Add a tool, or a warning that says why not."""
        try:
            if isinstance(function, KernelFunctionFromMethod):
                self._add_method(name, function.method, function.description, function.parameters)
            elif isinstance(function, KernelFunction):
                self._add_prompt(name, function)
            else:
                marks: Any = function
                parameters = [_metadata(parameter) for parameter in marks.__kernel_function_parameters__]
                self._add_method(name, function, marks.__kernel_function_description__, parameters)
        except Exception as error:
            self.warnings.append(self._secrets.redact(f"{name} is left out: {describe(error)}"))

    def own_values(self) -> Sequence[object]:
        return [self.entry.defaults, self.entry.settings]

    async def invoke(self, name: str, context: FunctionInvocationContext, running: Running) -> Any:
        function = self._functions[name]
        if isinstance(function, KernelFunction) or function.signature.reaches_services:
            await running.scope.connect_model()
        if isinstance(function, KernelFunction):
            await invoke_unfiltered(function, context)
            return context.result
        lent = CallContext(
            running.scope.request, self.entry.settings, self._data_dir, running.progress, running.complete
        )
        clock = Clock(self.entry.timeout, running.wait_for_host)
        token = CURRENT_CALL.set(lent)
        try:
            if function.is_async:
                return await self._await(lambda: function.call(**function.signature.bind(context)), clock)
            value = await self.threads.run(lambda: _drained(function.call(**function.signature.bind(context))), clock)
            # A plain decorator around a coroutine function hides what it is.
            is_pending = inspect.isawaitable(value) or inspect.isasyncgen(value)
            return await self._await(lambda: value, clock) if is_pending else value
        finally:
            CURRENT_CALL.reset(token)

    async def _await(self, start: Callable[[], Any], clock: Clock) -> Any:
        if self.kind != "kernel":
            return await self.threads.run_async(partial(_finished, start), clock)
        try:  # The user built this plugin on their own loop, to which its clients may be bound.
            return await _finished(start)
        except SystemExit as error:
            raise contained(error) from None

    def _add_method(
        self,
        name: str,
        method: Callable[..., Any],
        description: str | None,
        parameters: Sequence[KernelParameterMetadata],
    ) -> None:
        signature = Signature(method, parameters)
        hints: Hints = getattr(method, HINTS_ATTRIBUTE, _NO_HINTS)
        redact = self._secrets.redact_data
        self.specs[name] = Spec(
            name,
            redact(inspect.cleandoc(description or "")),
            redact(signature.schema),
            read_only=hints.read_only and not hints.destructive,
            destructive=hints.destructive,
            capabilities=_listed(hints.capabilities),
            examples=redact([_checked(example) for example in _listed(hints.examples)]),
            counterexamples=redact(_listed(hints.counterexamples)),
            hidden=signature.hidden,
            parameters=parameters,
        )
        is_async = inspect.iscoroutinefunction(method) or inspect.isasyncgenfunction(method)
        self._functions[name] = _Method(method, signature, is_async)

    def _add_prompt(self, name: str, function: KernelFunction) -> None:
        schema = {
            "type": "object",
            "properties": {p.name: {"description": p.description or ""} for p in function.parameters},
            "required": [p.name for p in function.parameters if p.is_required and p.default_value in (None, "")],
        }
        redact = self._secrets.redact_data
        self.specs[name] = Spec(name, redact(function.description or ""), redact(schema))
        self._functions[name] = function


def _metadata(parameter: Mapping[str, Any]) -> KernelParameterMetadata:
    try:
        return KernelParameterMetadata(**parameter)
    except Exception:  # Semantic Kernel cannot describe every type, or spell every name, that pydantic can
        return KernelParameterMetadata.model_construct(**parameter)


def _listed(hint: Any) -> list[Any]:
    return [hint] if isinstance(hint, str | Mapping) else list(hint)


def _checked(example: Any) -> Any:
    if isinstance(example, str) or (
        isinstance(example, Mapping)
        and isinstance(example.get("text"), str)
        and isinstance(example.get("arguments", {}), Mapping)
    ):
        return example
    raise ToolError(f'an example must be a string or {{"text": ..., "arguments": {{...}}}}, not {example!r}.')


def _drained(value: Any) -> Any:
    if not inspect.isgenerator(value):
        return value
    pieces = _Pieces()
    for piece in value:
        pieces.add(piece)
    return pieces.joined()


async def _finished(start: Callable[[], Any]) -> Any:
    pending = start()
    if not isinstance(pending, AsyncIterable):
        return await pending
    pieces = _Pieces()
    async for piece in pending:
        pieces.add(piece)
    return pieces.joined()


class _Pieces:
    """What a generator yields. It may never end."""

    def __init__(self) -> None:
        self._all: list[Any] = []
        self._size = 0

    def add(self, piece: Any) -> None:
        self._all.append(piece)
        self._size += len(piece if isinstance(piece, str | bytes) else text_of(piece))
        if len(self._all) > MAX_YIELDS or self._size > MAX_YIELDED_CHARS:
            limit = f"{MAX_YIELDS:,} pieces or {MAX_YIELDED_CHARS:,} characters"
            raise ToolError(f"The plugin yielded more than the limit of {limit}.")

    def joined(self) -> Any:
        """Pieces of text that bring their own spacing run together; others are lines. Data stays a list."""
        if not all(isinstance(piece, str) for piece in self._all):
            return self._all
        return ("" if any(piece != piece.strip() for piece in self._all) else "\n").join(self._all)
