"""One stream that people read, in plain text. Everything written through it is made inert first."""

from collections.abc import Sequence
from enum import StrEnum
from typing import TextIO

from kernel_host.cli.text import inert, one_line

MAX_PADDED_WIDTH = 60


class Style(StrEnum):
    PLAIN = "none"
    STRONG = "bold"
    QUIET = "dim"
    GOOD = "green"
    WARNING = "yellow"
    ERROR = "red"


class Output:
    """Writes to a pipe or a file. `TerminalOutput` overrides what a terminal can do better."""

    is_terminal = False

    def __init__(self, file: TextIO) -> None:
        self.file = file
        self._mid_line = False

    def line(self, text: str = "", style: Style = Style.PLAIN) -> None:
        self.settle()
        self._write(inert(text) + "\n")

    def table(self, rows: Sequence[Sequence[str]], header: Sequence[str] = (), indent: int = 0) -> None:
        cells = [[one_line(cell) for cell in row] for row in ([header, *rows] if header else rows)]
        # One very long cell must not pad every other row to its length.
        widths = [min(max(map(len, column)), MAX_PADDED_WIDTH) for column in zip(*cells, strict=True)]
        for row in cells:
            self.line((" " * indent + "  ".join(map(str.ljust, row, widths))).rstrip())

    def result(self, text: str) -> None:
        """Show what a tool returned. JSON stays JSON here, for the next program in the pipe."""
        self.line(text.rstrip("\n"))

    def stream(self, text: str) -> None:
        """Show the next piece of the chat model's Markdown."""
        if text:
            self._write(inert(text))
            self._mid_line = not text.endswith("\n")

    def status(self, text: str, done: int = 0, total: int = 0) -> None:
        """Say what is being waited for, until the next output. Only a terminal can take that back, so only it shows."""

    def settle(self) -> None:
        """End a streamed reply and remove the status."""
        if self._mid_line:
            self._mid_line = False
            self._write("\n")

    def _write(self, text: str) -> None:
        self.file.write(text)
        self.file.flush()
