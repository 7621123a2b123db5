"""One run of one command: its screen, its workspace and host, and how an error ends it.

No error shows a traceback without `--debug`, and none shows a known secret.
"""

import gc
import logging
import os
import traceback
from collections.abc import AsyncIterator, Callable, Coroutine, Iterable
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING, Any

from kernel_host.cli.output import Style
from kernel_host.cli.process import Process
from kernel_host.cli.screen import Screen
from kernel_host.cli.text import one_line
from kernel_host.errors import ConfigError, KernelHostError
from kernel_host.secrets import Secrets
from kernel_host.tools.records import State
from kernel_host.workspace import Workspace

if TYPE_CHECKING:
    from kernel_host.host import Host

OK, FAILED, WRONG_USAGE = 0, 1, 2
UNUSABLE = (State.FAILED, State.NEEDS_SIGN_IN)


class Session:
    def __init__(self, *, folder: str | None, debug: bool, as_json: bool, yes: bool) -> None:
        self.folder = folder
        self.yes = yes
        self.process = Process()
        self.screen = Screen(self.process, as_json=as_json)
        self.secrets = Secrets()
        self.secrets.collect_named(os.environ)
        self._debug = debug
        self._workspace: Workspace | None = None
        self._said: set[str] = set()

    def run(self, command: Callable[["Session"], Coroutine[Any, Any, int]]) -> int:
        """Return the exit code."""
        # Libraries log what servers send. Left alone, Python would print that raw.
        logging.basicConfig(handlers=[_DebugLog(self) if self._debug else logging.NullHandler()])
        logging.captureWarnings(True)
        try:
            return self.process.run(command(self))
        except Exception as error:
            return self.report(error)
        finally:
            self.screen.settle()

    def report(self, error: Exception) -> int:
        """Show an error, and return the exit code that goes with it."""
        if self._debug:
            self.screen.errors.line(self.secrets.redact("".join(traceback.format_exception(error))), Style.QUIET)
        self.screen.errors.line(f"Error: {self.describe(error)}", Style.ERROR)
        return WRONG_USAGE if isinstance(error, ConfigError) else FAILED

    def describe(self, error: Exception) -> str:
        if isinstance(error, ExceptionGroup):
            return self.describe(error.exceptions[0])
        if isinstance(error, KernelHostError | OSError):
            return self.secrets.redact(str(error))
        hint = "" if self._debug else " Run with --debug for the traceback."
        return self.secrets.redact(f"unexpected {type(error).__name__}: {str(error).rstrip('.')}.{hint}")

    def warn(self, warnings: Iterable[str]) -> None:
        """Show each warning that this run has not shown yet."""
        for warning in warnings:
            self._say_once(f"Warning: {warning}", Style.WARNING)

    def show_problems(self, host: "Host") -> None:
        """Name each source that cannot be used, with its cause, and each warning; but none twice."""
        self.warn(host.warnings)
        for source in host.toolbox.health():
            if source.state in UNUSABLE:
                cause = (source.cause or "").strip().replace("\n", "\n  ")
                self._say_once(f"{one_line(source.name)} {source.state}: {cause}", Style.ERROR)
            self.warn(f"{source.name}: {warning}" for warning in source.warnings)

    def show_starting(
        self, host: "Host", advice: str = "To let it finish, and any download too, run: kernel-host tools"
    ) -> None:
        for entry in host.toolbox.starting:
            self._say_once(
                f"{one_line(entry.name)} is still starting, so its tools are not known. {advice}", Style.WARNING
            )

    def forget_problems(self) -> None:
        self._said.clear()

    async def workspace(self) -> Workspace:
        """Find the workspace, ask for consent if it needs that, and only then apply its `.env`."""
        from kernel_host.cli.consent import agreed_workspace

        self._workspace = await agreed_workspace(self.screen, self._workspace or self.folder)
        self._workspace.export_env()
        return self._workspace

    @asynccontextmanager
    async def host(self, *, needs_all_tools: bool = True) -> AsyncIterator["Host"]:
        """Open a host that loads its index when first asked, and starts a server when first called.

        Without `needs_all_tools`, a new server that is slow to list its tools goes on starting in the background.
        """
        workspace = await self.workspace()
        self.screen.side.status("Starting")
        from kernel_host.host import Host

        gc.freeze()  # the libraries' objects live as long as we do; sweeping them again costs a tenth of a short run
        async with Host.open(workspace, learn=True, lazy=True, progress=self.show_indexing) as host:
            self.secrets = host.config.secrets
            try:
                if needs_all_tools:
                    await host.toolbox.started()
                yield host
            finally:
                self.process.is_closing = True
                self.warn(host.warnings)
                self.screen.settle()

    def show_indexing(self, done: int, total: int) -> None:
        if self.process.stopped_with is None:  # an abandoned build may still be reporting
            self.screen.side.status("Indexing", done, total)

    def _say_once(self, text: str, style: Style) -> None:
        if text not in self._said:
            self._said.add(text)
            self.screen.errors.line(self.secrets.redact(text), style)


class _DebugLog(logging.Handler):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session

    def emit(self, record: logging.LogRecord) -> None:
        self._session.screen.errors.line(self._session.secrets.redact(self.format(record)), Style.QUIET)
