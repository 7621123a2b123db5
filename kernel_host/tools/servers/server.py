"""One MCP server as a source: started on demand, restarted by the next call after a failure, never made to repeat one.

Its tools are known from the saved list while it is not running, and stay listed while it is down.
"""

import asyncio
import contextvars
import time
from collections.abc import Callable, Coroutine, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from kernel_host.config import ServerEntry, Transport
from kernel_host.errors import ToolError
from kernel_host.secrets import Secrets
from kernel_host.tools.records import State
from kernel_host.tools.results import MAX_ERROR_CHARS, describe, presentable
from kernel_host.tools.running import Running
from kernel_host.tools.semantic import FunctionInvocationContext
from kernel_host.tools.servers.content import text_of_result
from kernel_host.tools.servers.failures import UNKNOWN_SESSION, Lost, NeedsSignIn, Refused
from kernel_host.tools.servers.listing import Listing, file_stem, list_tools
from kernel_host.tools.servers.log import Log
from kernel_host.tools.servers.opening import TokenUse, connected
from kernel_host.tools.source import Source
from kernel_host.workspace import Workspace

if TYPE_CHECKING:
    from kernel_host.tools.servers.session import Session

MAX_CALL_SECONDS = 3_600
"""After this long, progress reports no longer restart a call's time-out."""
_PING_SECONDS = 2.0
_RELIST_PAUSE_SECONDS = 1.0
_CLOSE_SECONDS = 5.0
_MOMENT_SECONDS = 5.0


class Server(Source):
    entry: ServerEntry

    def __init__(
        self,
        entry: ServerEntry,
        workspace: Workspace,
        secrets: Secrets,
        on_change: Callable[[], None] = lambda: None,
        token: TokenUse = "renewed",
    ) -> None:
        super().__init__(entry, "http" if entry.transport is Transport.AUTO else entry.transport.value)
        self._workspace = workspace
        self._on_change = on_change
        self._token = token
        self._log = Log(workspace.log_dir / f"{file_stem(entry.name)}.log", secrets)
        self._file = workspace.state_dir / "tool-lists" / f"{file_stem(entry.name)}.json"
        self._listing = Listing.load(self._file) if entry.enabled else Listing()
        self.specs, self.warnings = self._listing.specs(), list(self._listing.warnings)
        self._is_usable = self.state is State.READY
        if self._is_usable:
            self.state = State.IDLE
        if entry.enabled and entry.transport is Transport.STDIO:
            self.log = self._log.path
        self._session: Session | None = None
        self._attempt: asyncio.Event | None = None
        """Set when the attempt to connect that is under way has succeeded or failed."""
        self._tasks: set[asyncio.Task[None]] = set()
        self._relisting: asyncio.Task[None] | None = None
        self._is_current = asyncio.Event()
        self._has_timed_out = False
        self._was_tried = False

    def adopt(self, entry: ServerEntry, secrets: Secrets) -> bool:
        """Carry on under a reloaded entry, if that reaches the same server in the same way."""
        if not (self._is_usable and entry.enabled and not entry.error and _address(entry) == _address(self.entry)):
            return False
        self.entry, self._log.secrets, self._was_tried = entry, secrets, False
        return True

    def own_values(self) -> Sequence[object]:
        entry = self.entry
        return [entry.defaults, entry.env, entry.headers, entry.url, entry.args]

    def start(self) -> None:
        """Connect in the background, unless that has been tried since the entry was loaded."""
        if not self._was_tried:
            self._begin()

    async def discover(self) -> None:
        """List the tools if they are not known. A server that just kept one run waiting does not hold up the next."""
        await self._relist()
        if not self._is_usable or self._listing.fingerprint == self.entry.fingerprint != "":
            return
        if self._listing.was_silent(self.entry.fingerprint):
            self.state = State.FAILED
            self.cause = "It did not answer when it was last started. To try again, run: kernel-host tools"
        else:
            await self._connect()

    async def refresh(self) -> None:
        """List afresh, but do not wait a second time for a server that has timed out this moment."""
        await self._relist()
        if not (self._was_tried and self._listing.was_silent(self.entry.fingerprint, within=_MOMENT_SECONDS)):
            await self._connect()

    async def ready(self) -> None:
        await self._ready()

    async def invoke(self, name: str, context: FunctionInvocationContext, running: Running) -> str:
        latest = time.monotonic() + MAX_CALL_SECONDS

        def progress(line: str) -> None:
            if time.monotonic() < latest:
                running.progress(line)

        try:
            result = await self._call(name, dict(context.arguments), progress)
        except Lost as error:
            raise ToolError(
                f"The server {self.entry.name} failed during the call, which was not repeated. {error}"
            ) from None
        except Refused as error:
            why = "It answered HTTP 404 or 400, in a new session too." if self._forgot_session(error) else error
            raise ToolError(f"The server {self.entry.name} refused the call. {why}") from None
        except asyncio.CancelledError:
            self._has_timed_out |= running.timeout.expired()
            raise
        if self._relisting:  # the call changed the tools, and the next request may be for a new one
            with suppress(TimeoutError):
                await running.wait_for_host(asyncio.wait_for(self._is_current.wait(), _RELIST_PAUSE_SECONDS * 2))
        return text_of_result(result)

    async def close(self) -> None:
        self._is_usable, self.cause = False, "It has been shut down."
        self._on_change = lambda: None
        for task in self._tasks:
            task.cancel()
        while self._tasks:
            await asyncio.wait(self._tasks, timeout=_CLOSE_SECONDS)
            for task in self._tasks:
                task.cancel()
        if self._attempt:
            self._attempt.set()

    async def _call(self, name: str, arguments: dict[str, Any], progress: Callable[[str], None]) -> dict[str, Any]:
        session = await self._ready()
        try:
            return await session.call(name, arguments, progress)
        except Refused as error:
            if not self._forgot_session(error):
                raise
        # The server did not know the session, so it has not run the call.
        if self._session is session:
            self._session = None
            self._spawn(self._retire(session))
        return await (await self._ready()).call(name, arguments, progress)

    def _forgot_session(self, error: Refused) -> bool:
        return error.code == UNKNOWN_SESSION and self.kind == "http"

    async def _ready(self) -> "Session":
        if self._has_timed_out and (session := self._live()) and not session.is_busy:
            self._has_timed_out = False
            try:
                await asyncio.wait_for(session.ping(), _PING_SECONDS)
            except (TimeoutError, Lost):
                session.end(Lost("It stopped answering."))
        if not self._live():
            await self._connect()
        if session := self._live():
            return session
        raise ToolError(f"The server {self.entry.name} is unavailable. {self.cause or 'It closed the connection.'}")

    def _live(self) -> "Session | None":
        return self._session if self._session and not self._session.ended.done() else None

    def _begin(self) -> None:
        self._was_tried = True
        if self._is_usable and self._attempt is None and self._live() is None:
            self.state, self.cause, self._attempt = State.CONNECTING, None, asyncio.Event()
            self._spawn(self._own(self._attempt))

    async def _connect(self) -> None:
        self._begin()
        if self._attempt:
            await self._attempt.wait()

    async def _own(self, attempt: asyncio.Event) -> None:
        """Hold one connection from start to end, as the SDK's contexts must be left by the task that entered them."""
        session = None

        def fail(error: BaseException) -> None:
            if self._attempt is attempt or (session and self._session is session and not self._attempt):
                self.state = State.NEEDS_SIGN_IN if isinstance(error, NeedsSignIn) else State.FAILED
                self.cause = presentable(describe(error), self._log.secrets, MAX_ERROR_CHARS)
                self._session = self._attempt = None
            attempt.set()

        limit = asyncio.timeout(self.start_up_seconds)
        try:
            opening = connected(self.entry, self._workspace, self._log, self._tools_changed, self._token)
            async with limit, opening as (session, transport, listing):
                self.kind = transport.value
                self._accept(listing)
                limit.reschedule(None)
                self.state, self.cause, self._session, self._attempt = State.READY, None, session, None
                attempt.set()
                fail(await asyncio.shield(session.ended))
        except Exception as error:
            fail(self._silence() if limit.expired() else error)

    def _silence(self) -> ToolError:
        self._listing.silent = (self.entry.fingerprint, time.time())
        self._listing.save(self._file)
        return ToolError(
            f"It timed out: no answer within {self.start_up_seconds:g} s of its start. "
            f'If it needs longer, raise its "timeout".{self._log.last_words()}'
        )

    def _accept(self, listing: Listing) -> None:
        listing.fingerprint = self.entry.fingerprint
        if listing != self._listing:
            listing.save(self._file)
            self._listing, self.specs, self.warnings = listing, listing.specs(), list(listing.warnings)
            self._on_change()

    def _tools_changed(self) -> None:
        self._is_current.clear()
        if self._relisting is None and self._is_usable:
            self._relisting = self._spawn(self._follow_changes())

    async def _follow_changes(self) -> None:
        """Relist outside the read loop, and at a bounded rate however often the server announces a change."""
        try:
            if self._attempt:
                await self._attempt.wait()
            while not self._is_current.is_set():
                await self._relist()
                self._is_current.set()
                await asyncio.sleep(_RELIST_PAUSE_SECONDS)
        finally:
            self._relisting = None

    async def _relist(self) -> None:
        if session := self._live():
            try:
                self._accept(await asyncio.wait_for(list_tools(session, self._log.secrets), self.start_up_seconds))
            except (TimeoutError, ToolError) as error:
                if not session.is_busy:
                    session.end(Lost(f"It no longer lists its tools. {error}".strip()))

    async def _retire(self, session: "Session") -> None:
        """Let calls that are under way get their own answer, which alone says whether they may be repeated."""
        while session.is_busy:
            await asyncio.sleep(_RELIST_PAUSE_SECONDS)
        session.end(Lost("It forgot the session."))

    def _spawn(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        task = asyncio.create_task(work, context=contextvars.Context())  # it outlasts the call that needed it
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task


def _address(entry: ServerEntry) -> tuple[object, ...]:
    return entry.name, entry.transport, entry.command, entry.args, entry.env, entry.cwd, entry.url, entry.headers
