"""Decides which plugins exist, and loads each by itself, so that a broken one leaves the others working.

Of sources with one name, the first of these is kept: a server, a plugin of the user's kernel, a configured class,
a drop-in, a pack. The code of a source that is switched off does not run.
"""

import asyncio
import importlib
import inspect
from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import asynccontextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any

from kernel_host import packs
from kernel_host.config import Config, PluginEntry
from kernel_host.config.model import suggestion
from kernel_host.errors import ConfigError
from kernel_host.tools.plugins.members import build, parts_of, tools_of
from kernel_host.tools.plugins.modules import DropIns, modules_in
from kernel_host.tools.plugins.plugin import Plugin
from kernel_host.tools.plugins.threads import Threads, restore_stdout
from kernel_host.tools.records import State
from kernel_host.tools.results import MAX_ERROR_CHARS, presentable
from kernel_host.tools.semantic import Kernel
from kernel_host.tools.source import Source
from kernel_host.workspace import Workspace


class Plugins:
    def __init__(self, workspace: Workspace, config: Config, kernel: Kernel | None) -> None:
        self.sources: list[Source] = []
        self._workspace = workspace
        self._config = config
        self._own = dict(kernel.plugins) if kernel else {}
        self._servers = {server.name for server in config.servers if server.enabled}
        self._drop_ins = DropIns(workspace.plugins_dir)
        self._threads: dict[str, Threads] = {}
        self._taken: list[object] = []
        """Classes that an entry configures, and that their own module therefore leaves alone."""
        self._taken_paths: list[str] = []
        """Each entry's `class`, loaded or not: switching an entry off must not hand its class back to the module."""
        self._held_back: dict[str, str] = {}
        """Why a source stays off: an entry that restricts may have been meant for it."""

    async def load(self) -> None:
        entries = {entry.name: entry for entry in self._config.plugins}
        bundled = modules_in(Path(packs.__file__).parent)
        classes = [entry for entry in entries.values() if entry.class_path and entry.name not in self._own]
        known = [*self._own, *self._drop_ins.files, *bundled]
        unmatched = sorted(entries.keys() - known - {entry.name for entry in classes})
        for name in unmatched:
            self._hold_back(name, entries[name], [other for other in known if other not in entries])
        for name, plugin in self._own.items():
            if source := self._add(entries.get(name) or PluginEntry(name=name), "kernel", name):
                for tool, function in plugin.functions.items():
                    source.add(tool, function)
        for entry in classes:
            await self._load_class(entry)
            if self.sources[-1].state is State.FAILED:
                home = self._drop_ins.steps(entry.class_path or "")[0]
                self._hold_back(home, entry, [other for other in self._drop_ins.files if other not in entries])
        for name in [*self._drop_ins.files, *(name for name in bundled if name not in self._drop_ins.files)]:
            if name in self._own or any(name == entry.name for entry in classes):
                continue
            entry = entries.get(name) or PluginEntry(name=name)
            if name in self._drop_ins.files:
                await self._load_module(entry, "plugin", partial(self._drop_ins.load, name))
            elif name not in self._servers:
                entry = entry if name in entries else replace(entry, enabled=name in packs.DEFAULT)
                await self._load_module(entry, "pack", partial(importlib.import_module, f"{packs.__name__}.{name}"))
        for name in unmatched:
            hint = suggestion(name, known) or f' Put {name}.py there, or give the entry a "class".'
            cause = f'No pack, and no file in {self._drop_ins.folder}, is called "{name}".{hint}'
            self.sources.append(Source(entries[name], "plugin", cause))
        places = {name: place for place, name in enumerate(packs.DEFAULT)}  # the order in which users see them
        self.sources.sort(key=lambda source: places.get(source.entry.name, len(places)))

    async def close(self) -> None:
        await asyncio.gather(*(threads.close() for threads in self._threads.values()))
        self._drop_ins.forget()
        restore_stdout()

    def _hold_back(self, spelled: str, entry: PluginEntry, known: Iterable[str]) -> None:
        """A misspelt entry must not leave the source that it meant running without its restrictions."""
        restricts = entry.private or entry.exclude_tools or entry.include_tools is not None or entry.defaults
        if restricts or entry.error or not entry.enabled:
            cause = f'The entry "{entry.name}" in tools.json did not load, and may be meant to restrict this source.'
            self._held_back |= {name: f"{cause} Correct or remove it." for name in known if suggestion(spelled, [name])}

    def _add(self, entry: PluginEntry, kind: str, home: str) -> Plugin | None:
        """List the source, and return it if it is to be loaded. Sources with one `home` share their threads."""
        if entry.enabled and not entry.error and entry.name in self._held_back:
            entry = replace(entry, error=self._held_back[entry.name])
        clashes = entry.name in self._servers
        if clashes or entry.error or not entry.enabled:
            clash = f'A server is called "{entry.name}" too. Rename one of the two.' if clashes else None
            self.sources.append(Source(entry, kind, entry.error or clash))
            return None
        threads = self._threads.setdefault(home, Threads(home))
        source = Plugin(entry, kind, threads, self._workspace.data_dir, self._config.secrets)
        self.sources.append(source)
        return source

    async def _load_class(self, entry: PluginEntry) -> None:
        assert entry.class_path
        path = entry.class_path
        home = self._drop_ins.steps(path)[0]
        self._taken_paths.append(path)
        if not (source := self._add(entry, "plugin", home if home in self._drop_ins.files else path)):
            return
        async with self._reporting(source):
            target = await source.threads.run(partial(self._drop_ins.locate, path))
            if isinstance(target, ModuleType):
                parts = await self._build_module(source, target)
            else:
                parts = [await source.threads.run_async(partial(build, target, entry.settings))]
            self._taken += [part if inspect.isfunction(part) else type(part) for part in parts]
            if entry.name == home and home in self._drop_ins.files:  # it stands in for the whole file
                parts += await self._build_module(source, self._drop_ins.load(home))
            await self._fill(source, parts)
            if not source.specs and not source.warnings:
                raise ConfigError(f'"class" is "{path}", which gives no method with @kernel_function.')

    async def _load_module(self, entry: PluginEntry, kind: str, load: Callable[[], ModuleType]) -> None:
        if not (source := self._add(entry, kind, entry.name)):
            return
        async with self._reporting(source):
            module = await source.threads.run(load)
            await self._fill(source, await self._build_module(source, module))
            if source.specs:
                return
            if source.warnings:
                source.state, source.cause = State.FAILED, source.warnings.pop(0)
            elif parts_of(module, ()) or any(entry.name in self._drop_ins.steps(path) for path in self._taken_paths):
                self.sources.remove(source)  # all of it is listed under the entries that configure it
            elif kind == "plugin" and self._drop_ins.is_imported(entry.name):
                self.sources.remove(source)  # it is a helper
            else:
                source.warnings.append(f"It has no @kernel_function. If it is a helper, call it _{entry.name}.")

    async def _build_module(self, source: Plugin, module: ModuleType) -> list[Any]:
        taken = [*self._taken, *(self._named_in(module, source.entry.name, path) for path in self._taken_paths)]
        parts = []
        for part in parts_of(module, taken):
            try:
                parts.append(await source.threads.run_async(partial(build, part, source.entry.settings)))
            except Exception as error:
                source.warnings.append(self._explain(error))
        return parts

    def _named_in(self, module: ModuleType, name: str, path: str) -> object:
        """What an entry's `class` names in this module, found without running the entry's code."""
        steps = self._drop_ins.steps(path)
        is_here = steps[0] == name or ".".join(steps).startswith(f"{module.__name__}.")
        return vars(module).get(steps[-1]) if is_here else None

    async def _fill(self, source: Plugin, parts: list[Any]) -> None:
        def fill() -> None:
            for name, function in tools_of(parts).items():
                source.add(name, function)

        await source.threads.run(fill)

    @asynccontextmanager
    async def _reporting(self, source: Plugin) -> AsyncIterator[None]:
        seconds = source.start_up_seconds
        limit = asyncio.timeout(seconds)
        try:
            async with limit:
                yield
        except Exception as error:
            late = f'It did not load within {seconds:g} s. Move slow work into its functions, or raise "timeout".'
            source.state, source.specs = State.FAILED, {}
            source.cause = late if limit.expired() else self._explain(error)

    def _explain(self, error: Exception) -> str:
        return presentable(self._drop_ins.explain(error), self._config.secrets, MAX_ERROR_CHARS)
