"""Reads from the person at the terminal. A question is answered only by keys pressed after it was shown."""

import asyncio
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from prompt_toolkit import PromptSession
from prompt_toolkit.application import run_in_terminal
from prompt_toolkit.auto_suggest import AutoSuggestFromHistory
from prompt_toolkit.completion import WordCompleter
from prompt_toolkit.history import DummyHistory, FileHistory
from prompt_toolkit.input import create_input
from prompt_toolkit.input.typeahead import clear_typeahead
from prompt_toolkit.key_binding import KeyBindings
from prompt_toolkit.output import create_output
from prompt_toolkit.output.vt100 import Vt100_Output
from prompt_toolkit.shortcuts import CompleteStyle

from kernel_host.cli.output import Style
from kernel_host.cli.terminal import TerminalOutput
from kernel_host.files import make_private_folder

T = TypeVar("T")

_LOCAL_FLAGS = 3


class _CtrlC(Exception):
    """asyncio treats a `KeyboardInterrupt` as the end of the program."""


class Keyboard:
    def __init__(self, output: TerminalOutput, interrupt: Callable[[], None]) -> None:
        self._output = output
        self._interrupt = interrupt
        self._input = create_input()
        self._display = create_output(output.file)
        if isinstance(self._display, Vt100_Output):
            # Nothing here needs the cursor's row, and a terminal that does not report it would delay each prompt.
            self._display.enable_cpr = False

    @contextmanager
    def muted(self) -> Iterator[None]:
        """Keep keys typed during a turn for the next prompt. Echoed, they would tear a reply as it is redrawn."""
        if sys.platform == "win32":  # there, only a read echoes
            yield
            return
        import termios

        descriptor = self._input.fileno()
        before, quiet = termios.tcgetattr(descriptor), termios.tcgetattr(descriptor)
        quiet[_LOCAL_FLAGS] &= ~termios.ECHO
        termios.tcsetattr(descriptor, termios.TCSANOW, quiet)
        try:
            yield
        finally:
            with suppress(termios.error):  # the terminal may be gone
                termios.tcsetattr(descriptor, termios.TCSANOW, before)

    def editor(self, history: Path, keep: Callable[[str], bool], commands: Iterable[str]) -> "PromptSession[str]":
        """Return a line editor for `request`. Only lines that pass `keep` enter its history."""
        keys = KeyBindings()
        keys.add("escape", "enter")(lambda event: event.current_buffer.newline(copy_margin=False))
        return self._session(
            key_bindings=keys,
            history=_History(history, keep),
            auto_suggest=AutoSuggestFromHistory(),
            completer=WordCompleter(list(commands), sentence=True),
            complete_style=CompleteStyle.READLINE_LIKE,
            prompt_continuation="  ",
        )

    async def request(self, editor: "PromptSession[str]") -> str | None:
        """Return the next request, which is several lines if they were pasted together; None on Ctrl-D."""
        show_above_prompt = partial(
            asyncio.get_running_loop().call_soon_threadsafe, run_in_terminal, self._output.release
        )
        while True:
            try:
                with self._output.holding(show_above_prompt):
                    return await self._read(editor, "> ")
            except _CtrlC:
                if not editor.default_buffer.text:
                    self._output.line("Press Ctrl-D to leave.", Style.QUIET)

    async def answer(self, question: str) -> str | None:
        """Return the answer, or None on Ctrl-D. Ctrl-C cancels whatever asked."""
        # What was typed while the user waited was meant for something else.
        clear_typeahead(self._input)
        with self._input.raw_mode():
            while self._input.read_keys():
                pass
        try:
            with self._output.holding(lambda: None):  # another call's progress must not scroll the question away
                return await self._read(self._session(history=DummyHistory()), f"{question} ")
        except _CtrlC:
            self._interrupt()
            return await asyncio.Future[str]()  # until the cancellation arrives

    async def choose(self, question: str, options: Mapping[str, T], default: T) -> T:
        """Ask until the answer is one of the options; Enter alone, or Ctrl-D, gives the default."""
        while answer := (await self.answer(question) or "").strip().casefold():
            if answer in options:
                return options[answer]
            self._output.line("That is not one of the choices.", Style.WARNING)
        return default

    async def agree(self, question: str) -> bool:
        return await self.choose(f"{question} [y/N]", {"y": True, "yes": True, "n": False, "no": False}, False)

    def _session(self, **options: Any) -> "PromptSession[str]":
        return PromptSession(input=self._input, output=self._display, interrupt_exception=_CtrlC, **options)

    async def _read(self, session: "PromptSession[str]", prompt: str) -> str | None:
        try:
            return await session.prompt_async([("bold", prompt)], handle_sigint=False, set_exception_handler=False)
        except EOFError:
            return None


class _History(FileHistory):
    """Only its owner can read it, and a chat goes on without it if it cannot be read or written."""

    def __init__(self, path: Path, keep: Callable[[str], bool]) -> None:
        super().__init__(path)
        self._path = path
        self._keep = keep

    def load_history_strings(self) -> Iterable[str]:
        with suppress(OSError):
            return super().load_history_strings()
        return []

    def append_string(self, string: str) -> None:
        if self._keep(string):
            with suppress(OSError):
                make_private_folder(self._path.parent)
                self._path.touch(0o600)
                super().append_string(string)
