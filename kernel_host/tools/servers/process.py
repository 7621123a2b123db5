"""A stdio server's process. When its block ends, so has the process and everything that it started.

The SDK's own stdio client hides the process, so it can neither stop a wrapper's children nor say why a server ended.
"""

import asyncio
import os
import shutil
import signal
import subprocess
import sys
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from pathlib import Path
from typing import Any, cast

from kernel_host.config import ServerEntry
from kernel_host.errors import ToolError
from kernel_host.tools.servers.failures import MAX_MESSAGE_BYTES, TOO_LARGE
from kernel_host.tools.servers.log import Log

_GRACE_SECONDS = 1.0
_LAST_OUTPUT_SECONDS = 0.25
# Waits for the host's end of a pipe to close, which the system does however the host dies.
_GUARD = 'read _; kill -s TERM -- "-$1" && sleep 1 && kill -s KILL -- "-$1"'
_INSTALLED_WITH = {"uvx": "uv", "uv": "uv", "npx": "Node.js", "node": "Node.js", "docker": "Docker"}


class Process(asyncio.SubprocessProtocol):
    def __init__(self, log: Log) -> None:
        self._log = log
        self._stdout = asyncio.StreamReader(MAX_MESSAGE_BYTES)
        self._is_silent = False
        self._has_spoken = False
        self._exited = asyncio.Event()
        self._finished = asyncio.Event()

    def write(self, line: bytes) -> None:
        if not self._stdin.is_closing():
            self._stdin.write(line + b"\n")

    async def read(self) -> bytes:
        """The next line of stdout. Raises `ToolError`, saying why, when there will be no more."""
        try:
            if line := await self._stdout.readline():
                return line
        except ValueError:
            raise ToolError(TOO_LARGE) from None
        await _briefly(self._finished, _LAST_OUTPUT_SECONDS * 2)
        code = self.transport.get_returncode()
        how = "closed its pipes" if code is None else f"exited with code {code}"
        if code is not None and code < 0:
            how = f"was ended by signal {-code}"
        raise ToolError(f"It {how}.{self._log.last_words()}")

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = cast(asyncio.SubprocessTransport, transport)
        self._stdin = cast(asyncio.WriteTransport, self.transport.get_pipe_transport(0))
        self._stdout.set_transport(cast(asyncio.ReadTransport, self.transport.get_pipe_transport(1)))

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        if fd == 2:
            self._log.feed(data)
        elif not self._is_silent:
            self._has_spoken = True
            self._stdout.feed_data(data)

    def pipe_connection_lost(self, fd: int, exc: Exception | None) -> None:
        if fd == 1:
            self._end_stdout()
        elif fd == 0:
            asyncio.get_running_loop().call_later(_LAST_OUTPUT_SECONDS, self._end_stdout)

    def process_exited(self) -> None:
        self._exited.set()
        # A child of the server may hold the pipes open. But a launcher that exits at once leaves them to the server.
        if self._has_spoken or self.transport.get_returncode():
            asyncio.get_running_loop().call_later(_LAST_OUTPUT_SECONDS, self._end_stdout)

    def connection_lost(self, exc: Exception | None) -> None:
        self._finished.set()

    def _end_stdout(self) -> None:
        self._is_silent = True
        self._stdout.feed_eof()

    async def stop(self) -> None:
        """Close its input, then ask it to end, then kill it. Cancelling skips to the killing."""
        family = _descendants(self.transport.get_pid()) if self.transport.get_returncode() is None else []
        try:
            self._stdin.close()
            if self._has_spoken:
                await _briefly(self._exited, _GRACE_SECONDS)
            if self._signal(family, force=False):
                await _briefly(self._finished, _GRACE_SECONDS)
        finally:
            self._signal(family, force=True)
            try:
                await _briefly(self._exited, _GRACE_SECONDS)
            finally:
                self.transport.close()
                self._log.flush()

    def _signal(self, family: list[Any], *, force: bool) -> bool:
        """Signal the process group, and descendants that left it. Say whether there was anyone to signal."""
        import psutil

        reached = False
        for member in family:
            with suppress(psutil.Error):
                member.kill() if force else member.terminate()
                reached = True
        with suppress(OSError):
            if sys.platform == "win32":
                self.transport.kill()
            else:
                os.killpg(self.transport.get_pid(), signal.SIGKILL if force else signal.SIGTERM)
            reached = True
        return reached


@asynccontextmanager
async def run_process(entry: ServerEntry, log: Log) -> AsyncIterator[Process]:
    """Raises `ToolError` if the command cannot be started."""
    log.begin()
    # Windows looks for `npx.cmd` only when asked to.
    command = (sys.platform == "win32" and shutil.which(entry.command, path=entry.env.get("PATH"))) or entry.command
    try:
        # In a session of its own, the terminal's Ctrl-C does not reach it.
        _, process = await asyncio.get_running_loop().subprocess_exec(
            lambda: Process(log), command, *entry.args, env=entry.env, cwd=entry.cwd, start_new_session=True
        )
    except (OSError, ValueError) as error:
        raise ToolError(_why_not_started(entry, error)) from None
    with _guarded(process.transport.get_pid()):
        try:
            yield process
        finally:
            await process.stop()


@contextmanager
def _guarded(group: int) -> Iterator[None]:
    """End the process group if the host is killed during the block. Without `sh`, only end-of-input tells it."""
    guard = None
    with suppress(OSError):
        if sys.platform != "win32":
            guard = subprocess.Popen(
                ["/bin/sh", "-c", _GUARD, "kernel-host-guard", str(group)],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                env={"PATH": os.environ.get("PATH", os.defpath)},
                start_new_session=True,
            )
    try:
        yield
    finally:
        if guard:
            with guard:
                guard.kill()


def _descendants(pid: int) -> list[Any]:
    import psutil

    try:
        return list(psutil.Process(pid).children(recursive=True))
    except psutil.Error:
        return []


def _why_not_started(entry: ServerEntry, error: Exception) -> str:
    if entry.cwd and not entry.cwd.is_dir():
        return f'Its "cwd", {entry.cwd}, is not a folder.'
    if not isinstance(error, FileNotFoundError):
        return f'The command "{entry.command}" could not be started: {getattr(error, "strerror", None) or error}.'
    if " " in entry.command:
        fix = 'Put only the program in "command", and the rest in "args".'
    else:
        fix = f"Install {_INSTALLED_WITH.get(Path(entry.command).stem, 'it')}, or give the command's full path."
    return f'The command "{entry.command}" was not found. {fix}'


async def _briefly(event: asyncio.Event, seconds: float) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()
