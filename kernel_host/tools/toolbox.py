"""All the tools of a workspace as functions of one kernel. A source that fails never takes another with it."""

import asyncio
import glob
import re
import time
from collections.abc import AsyncIterator, Callable, Iterable, Mapping
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from functools import partial
from typing import Any, Self

from kernel_host.config import Config, Entry, load_config, remember_default, remember_read_only
from kernel_host.config.model import suggestion
from kernel_host.errors import ConfigError, KernelHostError, ToolError
from kernel_host.schema import MAX_ARGUMENT_DEPTH, problem, too_deep, without_needless_nulls
from kernel_host.tools.gate import CALLER, Caller, Declined, Gate
from kernel_host.tools.plugins.loader import Plugins
from kernel_host.tools.records import Call, Health, Scope, State, Status, Tool
from kernel_host.tools.results import MAX_ERROR_CHARS, describe, last_line_in, presentable, text_of, unwrapped
from kernel_host.tools.running import RUNNING
from kernel_host.tools.semantic import (
    FilterTypes,
    FunctionInvocationContext,
    Kernel,
    KernelArguments,
    KernelFunctionMetadata,
    KernelPlugin,
    ToolFunction,
    kernel_beside,
)
from kernel_host.tools.servers.server import Server
from kernel_host.tools.source import Source
from kernel_host.tools.stand_ins import stand_ins
from kernel_host.workspace import Workspace


class Toolbox:
    """Make one with `open`, and use it on that event loop only."""

    def __init__(self, workspace: Workspace, config: Config, kernel: Kernel | None, patience: float | None) -> None:
        self.kernel = kernel_beside(kernel)
        self.tools: dict[str, Tool] = {}
        """By name. Replaced when the tools change, never changed in place."""
        self.stand_ins: dict[str, Tool] = {}
        """The tools that a source which has never listed any is likely to have. Replaced together with `tools`."""
        self.routable: dict[str, Tool] = {}
        """Both of those: what the router is given. It is the same object for as long as nothing changes."""
        self._patience = patience
        self._discovering: dict[asyncio.Task[None], Server] = {}
        self._workspace = workspace
        self._config = config
        self._own_kernel = kernel
        self._plugins: Plugins | None = None
        self._servers: list[Server] = []
        self._bound: dict[str, tuple[Source, ToolFunction]] = {}
        self._on_change: Callable[[], None] | None = None
        self._is_started = False
        self._loading = asyncio.Lock()
        gate = Gate(self._find, lambda: self._config.secrets, self._remember_read_only)
        self.kernel.add_filter(FilterTypes.FUNCTION_INVOCATION, gate)

    @classmethod
    @asynccontextmanager
    async def open(
        cls,
        workspace: Workspace,
        config: Config,
        *,
        kernel: Kernel | None = None,
        on_change: Callable[[], None] | None = None,
        patience: float | None = None,
    ) -> AsyncIterator[Self]:
        """Load the plugins, and start only the servers whose tools are not known from an earlier run.

        `on_change` is called whenever `tools` changes afterwards. No process or thread pool outlasts the block.
        After `patience` seconds, servers that are still starting go on in the background.
        """
        box = cls(workspace, config, kernel, patience)
        try:
            await box.reload(config)
            box._on_change = on_change
            yield box
        finally:
            box._on_change = None
            await _close([*box._servers, box._plugins] if box._plugins else box._servers)
            await box.started()

    def start(self) -> None:
        """Connect every server in the background, now and after each reload."""
        self._is_started = True
        for server in self._servers:
            server.start()

    @property
    def starting(self) -> list[Entry]:
        """The servers that have been started to list their tools, and have not answered yet."""
        return [server.entry for task, server in self._discovering.items() if not task.done()]

    async def started(self, timeout: float | None = None) -> None:
        """Wait until no server is `starting`."""
        if self._discovering:
            await asyncio.wait(self._discovering, timeout=timeout)

    async def refresh(self) -> None:
        """Connect every server and list its tools afresh."""
        await asyncio.gather(*(server.refresh() for server in self._servers))

    async def reload(self, config: Config) -> None:
        """Import the plugins again, and restart the servers that are now reached in another way."""
        async with self._loading:
            self._config = config
            earlier, self._servers = self._servers, []
            for entry in config.servers:
                server = next((server for server in earlier if server.adopt(entry, config.secrets)), None)
                self._servers.append(server or Server(entry, self._workspace, config.secrets, self._server_changed))
            await _close(server for server in earlier if server not in self._servers)
            if self._plugins:
                await self._plugins.close()
            self._plugins = Plugins(self._workspace, config, self._own_kernel)
            self._discovering = {asyncio.create_task(self._discover(server)): server for server in self._servers}
            try:
                await asyncio.gather(self._plugins.load(), self.started(self._patience))
            finally:  # if cancelled, what has loaded is usable
                self._rebuild()
            if self._is_started:
                self.start()

    def catalogue(self) -> list[dict[str, Any]]:
        """The tools as the router takes them."""
        return [tool.for_router() for tool in self.tools.values()]

    def health(self) -> list[Health]:
        return [source.health() for source in self._sources()]

    def resolve(self, name: str) -> Tool:
        """The tool with this full name, provider alias or unique bare name. Raises `ConfigError`."""
        if tool := self.tools.get(name):
            return tool
        tools = self.tools.values()
        found = [tool for tool in tools if tool.alias == name] or [tool for tool in tools if tool.bare_name == name]
        if found and found[0].alias != name:
            found += [tool for tool in self.stand_ins.values() if tool.bare_name == name]
        if len(found) == 1:
            return found[0]
        if found:
            raise ConfigError(f'Several tools are called "{name}". Name one: {", ".join(t.name for t in found)}.')
        if why := self._unavailable(name):
            raise ConfigError(why)
        near = suggestion(name, self.tools if "." in name else [*(tool.bare_name for tool in tools), *self.tools])
        raise ConfigError(f'There is no tool "{name}".{near or " kernel-host tools lists them."}')

    async def wait_for(self, name: str) -> Tool:
        """Like `resolve`, but before it fails it waits for the servers that are `starting`."""
        with suppress(ConfigError):
            return self.resolve(name)
        await self.started()
        return self.resolve(name)

    def runs_as_process(self, name: str) -> bool:
        """Whether the tool is a server's on this machine, which has a working folder of its own."""
        return name in self._bound and self._bound[name][0].kind == "stdio"

    async def pin(self, source: str, argument: str, value: Any) -> None:
        """Add to a source's `defaults`, in `tools.json` and here. Raises `ConfigError`."""
        await asyncio.to_thread(remember_default, self._workspace, source, argument, value)
        config = load_config(self._workspace)  # which expands a variable in the value
        pinned = [e.defaults for e in (*config.servers, *config.plugins) if e.name == source and argument in e.defaults]
        for each in self._sources():
            if each.entry.name == source and pinned:
                each.entry = replace(each.entry, defaults={**each.entry.defaults, argument: pinned[0][argument]})
        self._rebuild()

    async def call(self, name: str, arguments: Mapping[str, Any], scope: Scope, *, confirm: str | None = None) -> Call:
        """Run a tool through the kernel. Every outcome but cancellation is a `Call`.

        `confirm` is a reason to ask the user even if the tool is read-only, auto-approved or always allowed.
        """
        secrets = self._config.secrets
        caller = Caller(scope, name, confirm)
        token = CALLER.set(caller)
        given: dict[str, Any] = {}
        try:
            if too_deep(dict(arguments)):
                raise ToolError(f"The arguments are nested more than {MAX_ARGUMENT_DEPTH} levels deep.")
            given = dict(arguments)
            # A server's saved list may be out of date, so connect before judging the call by it.
            started = time.perf_counter()
            try:
                if name in self.stand_ins:
                    await self.started()
                await self._find(name)[1].ready()
            finally:
                caller.ms = (time.perf_counter() - started) * 1000
            tool = self._find(name)[0]
            given = without_needless_nulls(tool.schema, {key: given[key] for key in given if key not in tool.hidden})
            if misfit := problem(tool.schema, given):
                raise ToolError(f"The arguments do not fit {name}: {misfit}.")
            kernel_arguments = KernelArguments()
            kernel_arguments.update(given)
            result = await self.kernel.invoke(self._bound[name][1], kernel_arguments)
            if result is None:
                raise Declined(f"Declined: a filter of the kernel stopped {name}.")
            status, text = Status.OK, presentable(text_of(result), secrets)
        except Exception as error:
            cause = unwrapped(error)
            status = Status.DECLINED if isinstance(cause, Declined) else Status.ERROR
            place = None if isinstance(cause, KernelHostError) else last_line_in(cause, self._workspace.plugins_dir)
            text = presentable(describe(cause) + (f" ({place})" if place else ""), secrets, MAX_ERROR_CHARS)
        finally:
            CALLER.reset(token)
        return Call(name, secrets.redact_data(given), status, text, caller.ms)

    def _sources(self) -> list[Source]:
        return [*(self._plugins.sources if self._plugins else ()), *self._servers]

    def _find(self, name: str) -> tuple[Tool, Source]:
        if name not in self.tools:
            raise ToolError(self._unavailable(name) or f'There is no tool "{name}" any more.')
        return self.tools[name], self._bound[name][0]

    def _unavailable(self, name: str) -> str | None:
        for source in self._sources():
            if name.startswith(f"{source.entry.name}.") and (source.cause or source.state is State.DISABLED):
                why = source.cause or "It is disabled in tools.json."
                return f'There is no tool "{name}", as {source.entry.name} is not available. {why}'
        return None

    async def _discover(self, server: Server) -> None:
        await server.discover()
        self._server_changed()

    def _server_changed(self) -> None:
        if not self._loading.locked():
            self._rebuild()

    def _rebuild(self) -> None:
        tools: dict[str, Tool] = {}
        bound: dict[str, tuple[Source, ToolFunction]] = {}
        plugins: dict[str, KernelPlugin] = {}
        for source in self._sources():
            for tool in source.tools():
                if tool.name in tools:  # "b.c" of "a", and "c" of "a.b"
                    clash = f"{tool.name} is left out: {tools[tool.name].source} has a tool of that name."
                    source.warnings = list(dict.fromkeys([*source.warnings, clash]))
                    continue
                is_same = self.tools.get(tool.name) == tool and self._bound[tool.name][0] is source
                function = self._bound[tool.name][1] if is_same else _function(tool, source)
                tools[tool.name], bound[tool.name] = tool, (source, function)
                if function.plugin_name not in plugins:
                    plugins[function.plugin_name] = KernelPlugin(function.plugin_name)
                plugins[function.plugin_name].functions[function.name] = function
        likely = stand_ins(self._sources(), tools.values())
        has_changed = (tools, likely) != (self.tools, self.stand_ins)
        if has_changed:
            self.routable = tools | likely
        self.tools, self.stand_ins, self._bound, self.kernel.plugins = tools, likely, bound, plugins
        if has_changed and self._on_change:
            self._on_change()

    async def _remember_read_only(self, tool: Tool) -> None:
        source = self._find(tool.name)[1]
        await asyncio.to_thread(remember_read_only, self._workspace, tool.source, tool.bare_name)
        literal = glob.escape(tool.bare_name)
        source.entry = replace(source.entry, read_only=[*source.entry.read_only, literal])
        self._rebuild()


def _function(tool: Tool, source: Source) -> ToolFunction:
    plugin = re.sub(r"[^A-Za-z0-9_]", "_", tool.source)
    keeps_name = plugin == tool.source and re.fullmatch(r"[A-Za-z0-9_-]+", tool.bare_name)
    metadata = KernelFunctionMetadata(
        name=tool.bare_name if keeps_name else tool.alias,
        plugin_name=plugin,
        description=tool.description,
        parameters=list(source.specs[tool.bare_name].parameters),
        is_prompt=False,
    )
    return ToolFunction(metadata=metadata, tool=tool.name, run=partial(_run, source, tool.bare_name))


async def _run(source: Source, name: str, context: FunctionInvocationContext) -> Any:
    running = RUNNING.get(None)
    if running is None or running.tool.name != f"{source.entry.name}.{name}":  # some other kernel, without the filter
        raise ToolError(f"{source.entry.name}.{name} runs only through the host's kernel.")
    return await source.invoke(name, context, running)


async def _close(parts: Iterable[Server | Plugins]) -> None:
    await asyncio.gather(*(part.close() for part in parts))
