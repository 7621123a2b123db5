"""One stream that is a terminal: colour, tables, a spinner and streamed Markdown.

Text reaches rich only as `Text`, so brackets in it are never read as markup.
"""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, TextIO

from rich.console import Console, RenderableType
from rich.live import Live
from rich.padding import Padding
from rich.progress_bar import ProgressBar
from rich.spinner import Spinner
from rich.table import Table
from rich.text import Text

from kernel_host.cli.output import Output, Style
from kernel_host.cli.readable import grid, readable, wrapped
from kernel_host.cli.text import inert, one_line

if TYPE_CHECKING:
    from kernel_host.cli.markdown import MarkdownStream

FRAMES_PER_SECOND = 12


class TerminalOutput(Output):
    """Safe to call from any thread: plugins and the index report progress from theirs."""

    is_terminal = True

    def __init__(self, file: TextIO) -> None:
        super().__init__(file)
        self._console = Console(file=file, markup=False, emoji=False, highlight=False)
        self._lock = threading.RLock()
        self._live: Live | None = None
        self._spinner = Spinner("dots", style="cyan")
        self._markdown: MarkdownStream | None = None
        self._streams_plainly = False
        self._on_held: Callable[[], object] | None = None
        self._held: list[tuple[RenderableType, bool]] = []

    def line(self, text: str = "", style: Style = Style.PLAIN) -> None:
        self._print(Text(inert(text), style), soft_wrap=True)

    def table(self, rows: Sequence[Sequence[str]], header: Sequence[str] = (), indent: int = 0) -> None:
        table = grid([[Text(one_line(cell)) for cell in row] for row in rows], header)
        self._print(Padding(table, (0, 0, 0, indent), expand=False))

    def result(self, text: str) -> None:
        width = self._console.width
        if (laid_out := readable(text, width)) is None:
            super().result(wrapped(inert(text), width))
        else:
            self._print(laid_out)

    def stream(self, text: str) -> None:
        from kernel_host.cli.markdown import MarkdownStream  # its highlighter is slow to import

        with self._lock:
            if self._streams_plainly:
                super().stream(text)
                return
            if self._markdown is None:
                self._markdown = MarkdownStream()
                self._show(self._markdown)
            if unfinished := self._markdown.overflow(text):
                self.settle()
                self._streams_plainly = True
                super().stream(unfinished)
            elif finished := self._markdown.add(text):
                self._console.print(finished)
                self._console.line()

    def status(self, text: str, done: int = 0, total: int = 0) -> None:
        with self._lock:
            if self._markdown or self._streams_plainly:
                self.settle()
            cells: list[RenderableType] = [self._spinner, Text(one_line(text), Style.QUIET, no_wrap=True)]
            if total:
                cells += [ProgressBar(total, done, width=30), Text(f"{done:,}/{total:,}", Style.QUIET)]
            row = Table.grid(padding=(0, 1))
            row.add_row(*cells)
            self._show(row)

    def settle(self) -> None:
        with self._lock:
            super().settle()
            self._streams_plainly = False
            live, markdown, self._live, self._markdown = self._live, self._markdown, None, None
            if live:
                live.update("")
                live.stop()
            if markdown:
                self._console.print(markdown.rest())

    @contextmanager
    def holding(self, on_held: Callable[[], object]) -> Iterator[None]:
        """Leave the terminal to a prompt: output waits for the end of the block, or for `release`."""
        with self._lock:
            self.settle()
            self._on_held = on_held
        try:
            yield
        finally:
            self._on_held = None
            self.release()

    def release(self) -> None:
        with self._lock:
            self.settle()
            held, self._held = self._held, []
            for renderable, soft_wrap in held:
                self._console.print(renderable, soft_wrap=soft_wrap)

    def _print(self, renderable: RenderableType, *, soft_wrap: bool = False) -> None:
        with self._lock:
            self._held.append((renderable, soft_wrap))
            (self._on_held or self.release)()

    def _show(self, renderable: RenderableType) -> None:
        if self._on_held or not self._console.is_interactive:
            return
        if self._live:
            self._live.update(renderable)
        else:
            self._live = Live(renderable, console=self._console, transient=True, refresh_per_second=FRAMES_PER_SECOND)
            self._live.start()
