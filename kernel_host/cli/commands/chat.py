"""`chat`: reads requests until the input ends. Nothing that goes wrong in one turn ends the chat."""

import asyncio
import re
from collections.abc import Awaitable, Callable
from contextlib import nullcontext
from functools import partial
from typing import TYPE_CHECKING

from kernel_host.cli.commands.index import show_uncalibrated, suggest_index
from kernel_host.cli.commands.tools import show_tools, summary
from kernel_host.cli.output import Style
from kernel_host.cli.picking import ask_arguments, pick_model
from kernel_host.cli.process import Cancelled
from kernel_host.cli.requests import as_text, next_line
from kernel_host.cli.session import OK, Session
from kernel_host.cli.text import count, duration, exact, one_line
from kernel_host.cli.turns import TurnView, explain_all
from kernel_host.config.model import suggestion
from kernel_host.errors import KernelHostError
from kernel_host.routing.limits import MAX_REQUEST_CHARS
from kernel_host.tools.records import Tool
from kernel_host.turn import START_FOLDER, Turn, TurnPath
from kernel_host.workspace import Workspace

if TYPE_CHECKING:
    from kernel_host.host import Host

HISTORY_FILE = "history.v1"
HEALTH_INTERVAL_SECONDS = 1
COMMANDS = {
    "/help": "show this",
    "/tools": "list the tools; /tools NAME shows a source or a tool in full",
    "/why": "show how the last request was routed; /why TEXT tries one without running it",
    "/wrong": "the last turn chose the wrong tool: unlearn it",
    "/pin": "keep the answer that was needed again, so that it is not asked for again",
    "/stats": "show how much ran locally, the time and the tokens",
    "/new": "start a new conversation",
    "/reload": "read tools.json and plugins/ again",
    "/quit": "leave",
}
KEYS = {
    "Ctrl-C": "cancel the turn",
    "Ctrl-D": "leave",
    "Up, Ctrl-R": "recall an earlier request",
    "Alt-Enter": "start a new line; lines pasted together are one request too",
}
_LEAVING = ("/quit", "/exit")
_NEAREST_OFFERED = 3
_PATH_NAMES = {
    TurnPath.RULE: "by a rule",
    TurnPath.LOCAL: "locally",
    TurnPath.MODEL: "by the chat model",
    TurnPath.NONE: "not answered",
}


async def chat(session: Session) -> int:
    async with session.host(needs_all_tools=False) as host:
        with session.screen.keyboard.muted() if session.screen.interactive else nullcontext():
            watching = asyncio.create_task(_watch_servers(session, host))
            try:
                await Chat(session, host).run()
            finally:
                watching.cancel()
    return OK


async def _watch_servers(session: Session, host: "Host") -> None:
    """The prompt does not wait for the servers, so one that fails to connect is named when it does."""
    while True:
        await asyncio.sleep(HEALTH_INTERVAL_SECONDS)
        session.show_problems(host)


class Chat:
    def __init__(self, session: Session, host: "Host") -> None:
        self._session = session
        self._screen = session.screen
        self._host = host
        self._workspace = Workspace(host.workspace)
        self._view = TurnView(session, host, transcript=True)
        self._conversation = self._view.conversation
        self._offer: tuple[str, dict[str, Tool]] = ("", {})
        """The request that nothing served, and the tools that a number typed next would pick for it."""

    async def run(self) -> None:
        await self._banner()
        read = self._reader()
        self._host.toolbox.start()  # only now, so that the servers do not compete with start-up for the cores
        while (text := await read()) is not None and not self._leaves(text.strip()):
            if not text.strip():
                continue
            try:
                await self._session.process.interruptible(self._answer(as_text(text)))
            except Cancelled:
                if not self._screen.interactive:
                    self._session.process.interrupt()  # a script's next lines may depend on this one
                self._screen.side.line("Cancelled.", Style.WARNING)
            except Exception as error:
                self._session.report(error)
                if self._screen.as_json and not self._is_command(text):
                    self._screen.emit(Turn(TurnPath.RULE, False, self._session.describe(error)).to_json())
            self._session.show_problems(self._host)
            if self._screen.interactive:
                self._screen.side.line()

    def _reader(self) -> Callable[[], Awaitable[str | None]]:
        if not self._screen.interactive:
            return partial(next_line, self._screen.stdin)
        keyboard = self._screen.keyboard
        editor = keyboard.editor(self._workspace.state_dir / HISTORY_FILE, self._may_keep, COMMANDS)
        return partial(keyboard.request, editor)

    async def _banner(self) -> None:
        router = await self._host.router()
        await pick_model(self._screen, self._host)
        out, model = self._screen.out, self._host.chat_model
        out.line(f"Workspace: {one_line(str(self._host.workspace))}", Style.QUIET)
        if model is None:
            out.line("Chat model: none (OPENAI_API_KEY or OPENAI_BASE_URL adds one)", Style.QUIET)
        elif model.name:
            out.line(f"Chat model: {one_line(model.name)}", Style.QUIET)
        self._session.show_problems(self._host)
        self._session.show_starting(self._host, "They can be used as soon as it answers.")
        show_uncalibrated(out, router)
        suggest_index(out, self._host)
        out.line(one_line(router.decide("what can you do").reply or ""), Style.STRONG)
        if self._screen.interactive:
            out.line("Type a request, or /help.\n", Style.QUIET)

    async def _answer(self, text: str) -> None:
        request, offered = self._offer
        if self._is_command(text):
            await self._command(*text.split(maxsplit=1))
        elif tool := offered.get(text.strip()):
            self._screen.side.line(one_line(f'{tool.name} for "{request}"'), Style.STRONG)
            if (arguments := await ask_arguments(self._screen, tool)) is not None:
                self._offer = ("", {})
                await self._view.show(self._conversation.teach(request, tool.name, arguments))
        else:
            self._offer = ("", {})
            turn = await self._view.show(self._conversation.send(text))
            if turn.path == TurnPath.NONE and turn.decision:
                self._offer_nearest(text, [name for name, _ in turn.decision.candidates])

    def _offer_nearest(self, request: str, names: list[str]) -> None:
        """The offer asks nothing, so a user who does not want it just types the next request."""
        tools = self._host.toolbox.tools
        nearest = [tools[name] for name in names if name in tools][:_NEAREST_OFFERED]
        if self._screen.interactive and nearest:
            numbered = {str(number): tool for number, tool in enumerate(nearest, 1)}
            self._offer = (request, numbered)
            self._screen.side.line("If one of the nearest tools is right, type its number:")
            self._screen.side.table([[key, tool.name, summary(tool)] for key, tool in numbered.items()], indent=2)

    def _missing(self) -> list[str]:
        """The arguments that the last turn asked for."""
        question = self._conversation.question
        return question.missing if question else []

    def _may_keep(self, text: str) -> bool:
        # An answer to "Which password?" looks like any word until it is put beside the question.
        readings = [text, *(f"{name}: {text}" for name in self._missing())]
        return len(text) <= MAX_REQUEST_CHARS and not any(map(self._session.secrets.holds_credential, readings))

    def _leaves(self, text: str) -> bool:
        return text in _LEAVING or (self._screen.interactive and not self._missing() and f"/{text}" in _LEAVING)

    def _is_command(self, text: str) -> bool:
        """A path is a request, and so is "/tmp" in answer to a question. Any other "/word" is a mistyped command."""
        if text.split()[0].casefold() in COMMANDS:
            return True
        return not self._screen.as_json and not self._missing() and bool(re.fullmatch(r"/[a-z?]*", text.strip()))

    async def _command(self, name: str, argument: str = "") -> None:
        out, last = self._screen.out, self._conversation.last
        match name.casefold():
            case "/help" | "/?" | "/":
                out.table(list((COMMANDS | KEYS if self._screen.interactive else COMMANDS).items()), indent=2)
            case "/tools":
                show_tools(out, self._host.toolbox, argument.strip() or None)
            case "/why" if argument:
                explain_all(out, await self._conversation.plan(argument))
            case "/why" if last and last.decision:
                explain_all(out, [last.decision, *last.later_decisions])
            case "/why":
                out.line("There is no routed request to explain. /why TEXT explains one without running it.")
            case "/wrong":
                await self._wrong()
            case "/pin":
                await self._pin()
            case "/stats":
                self._stats()
            case "/new":
                self._conversation.reset()
                self._offer = ("", {})
                out.line("Started a new conversation.")
            case "/reload":
                await self._reload()
            case _:
                hint = suggestion(name, COMMANDS) or " /help lists them."
                out.line(f"There is no command {name}.{hint}", Style.WARNING)

    async def _wrong(self) -> None:
        last = self._conversation.last
        try:
            correction = await self._conversation.wrong()
        except KernelHostError as error:
            self._screen.out.line(str(error), Style.WARNING)
            return
        self._screen.out.line(correction.message)
        if self._host.chat_model is None:
            tried = {call.tool for call in last.calls} if last else set()
            nearest = (await self._host.router()).nearest(correction.request, _NEAREST_OFFERED + len(tried))
            self._offer_nearest(correction.request, [name for name in nearest if name not in tried])
        elif self._screen.interactive and await self._screen.keyboard.agree("Give it to the chat model?"):
            await self._view.show(self._conversation.escalate(correction.request))

    async def _pin(self) -> None:
        try:
            pin = await self._conversation.pin()
        except KernelHostError as error:
            self._screen.out.line(str(error), Style.WARNING)
        else:
            value = "the folder where you start kernel-host" if pin.value == START_FOLDER else exact(pin.value)
            self._screen.out.line(one_line(f"Pinned: for {pin.source}, {pin.argument} is now {value}."))
            self._screen.out.line('To undo that, remove it from "defaults" in tools.json.', Style.QUIET)

    async def _reload(self) -> None:
        before = set(self._host.toolbox.tools)
        await self._session.workspace()
        self._screen.side.status("Reloading")
        await self._host.reload()
        self._session.forget_problems()
        self._offer = ("", {})
        now = set(self._host.toolbox.tools)
        self._screen.out.line(f"Reloaded {count(len(now), 'tool')}.")
        for label, names in (("New", now - before), ("Gone", before - now)):
            if names:
                self._screen.out.line(one_line(f"{label}: {', '.join(sorted(names))}", 400), Style.QUIET)
        self._session.show_starting(self._host, "They can be used as soon as it answers.")
        await pick_model(self._screen, self._host)

    def _stats(self) -> None:
        out, stats = self._screen.out, self._conversation.stats
        if not (total := sum(stats.turns.values())):
            out.line("There have been no turns yet.")
            return
        out.line(f"{stats.local_share:.0%} of {count(total, 'turn')} answered locally", Style.STRONG)
        rows = [
            [_PATH_NAMES[path], f"{turns:,}", duration(stats.ms[path] / turns), duration(stats.ms[path])]
            for path, turns in stats.turns.items()
            if turns
        ]
        out.table(rows, ["", "turns", "each", "in all"], indent=2)
        usage = stats.usage
        tokens = f"{usage.prompt_tokens:,} in, {usage.completion_tokens:,} out"
        unreported = f"; the provider gave no count for {usage.unreported:,}" if usage.unreported else ""
        out.line(f"Tokens: {tokens}, in {count(usage.requests, 'model request')}{unreported}")
