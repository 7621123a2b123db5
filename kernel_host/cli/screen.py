"""The process's standard streams. Only the command's result reaches stdout, and only requests are read from stdin.

Both are moved to private descriptors before any plugin loads, so a plugin or its child process that prints lands on
stderr, and one that reads cannot swallow the next request.
"""

import io
import json
import os
import sys
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any, TextIO

from kernel_host.cli.output import Output, Style
from kernel_host.cli.process import PIPE_CLOSED, STDERR, STDIN, STDOUT, Process

if TYPE_CHECKING:
    from kernel_host.cli.keyboard import Keyboard


class Screen:
    def __init__(self, process: Process, *, as_json: bool) -> None:
        self.as_json = as_json
        self._process = process
        stdin_is_terminal = os.isatty(STDIN)
        # Left open for the life of the process.
        self.stdin = os.fdopen(os.dup(STDIN), encoding="utf-8-sig", errors="surrogateescape")
        self._stdout = _Stream(STDOUT, self._stdout_failed)
        self._out = _output(self._stdout)
        one_terminal = self._out.is_terminal and os.path.sameopenfile(STDOUT, STDERR)
        self.errors = self._out if one_terminal else _output(_Stream(STDERR, lambda error: None))
        self.side = self._out if self._out.is_terminal and not as_json else self.errors
        """For what accompanies a result: progress, notices and questions."""
        self.interactive = stdin_is_terminal and self.side.is_terminal

        if not stdin_is_terminal:
            _point_at_nothing(STDIN)
        os.dup2(STDERR, STDOUT)
        sys.stdout = sys.stderr

    @property
    def out(self) -> Output:
        """For the result as people read it; with `--json` that is not stdout."""
        if self.as_json:
            return self.side
        if self._out is not self.side:
            self.side.settle()  # stdout may reach the same terminal through a pipe
        return self._out

    @cached_property
    def keyboard(self) -> "Keyboard":
        """Use this only if `interactive`."""
        from kernel_host.cli.keyboard import Keyboard
        from kernel_host.cli.terminal import TerminalOutput

        assert isinstance(self.side, TerminalOutput)
        return Keyboard(self.side, self._process.interrupt)

    def emit(self, value: Any) -> None:
        """Write one line of JSON to stdout. It is ASCII, so nothing in it acts on a terminal or splits the line."""
        self.settle()
        self._stdout.write(json.dumps(value, default=str) + "\n")
        self._stdout.flush()

    def settle(self) -> None:
        self.errors.settle()
        self._out.settle()

    def _stdout_failed(self, error: OSError) -> None:
        if isinstance(error, BrokenPipeError) or self._out.is_terminal:
            self._process.stop(PIPE_CLOSED)
        else:
            self.errors.line(f"Error: cannot write the output: {error.strerror}.", Style.ERROR)
            self._process.stop(1)


class _Stream(io.TextIOWrapper):
    """Reports a failed write instead of raising it into whichever tool or library was calling back at the time."""

    def __init__(self, descriptor: int, on_failure: Callable[[OSError], None]) -> None:
        buffer = os.fdopen(os.dup(descriptor), "wb")
        super().__init__(buffer, encoding=getattr(sys.stdout, "encoding", "utf-8"), errors="backslashreplace")
        self._on_failure = on_failure

    def write(self, text: str, /) -> int:
        try:
            super().write(text)
        except OSError as error:
            self._fail(error)
        return len(text)

    def flush(self) -> None:
        try:
            super().flush()
        except OSError as error:
            self._fail(error)

    def _fail(self, error: OSError) -> None:
        _point_at_nothing(self.fileno())
        self._on_failure(error)


def _output(file: TextIO) -> Output:
    if not file.isatty():
        return Output(file)
    from kernel_host.cli.terminal import TerminalOutput

    return TerminalOutput(file)


def _point_at_nothing(descriptor: int) -> None:
    nothing = os.open(os.devnull, os.O_RDWR)
    os.dup2(nothing, descriptor, inheritable=descriptor <= STDERR)
    os.close(nothing)
