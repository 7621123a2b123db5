"""A terminal emulator around a process, so that tests see what a person would see."""

import time
from contextlib import suppress

import pexpect
import pyte

ROWS, COLUMNS = 30, 120
PATIENCE_SECONDS = 60


class Terminal:
    def __init__(self, command, env, cwd):
        env = {name: value for name, value in env.items() if name not in ("COLUMNS", "LINES", "NO_COLOR")}
        self.child = pexpect.spawn(
            command[0],
            command[1:],
            env=env | {"TERM": "xterm-256color", "PYTHONUTF8": "1"},
            cwd=cwd,
            dimensions=(ROWS, COLUMNS),
            encoding="utf-8",
        )
        self.child.delaybeforesend = None
        self.screen = pyte.HistoryScreen(COLUMNS, ROWS, history=10_000)
        self.raw = ""
        self._stream = pyte.Stream(self.screen)

    @property
    def visible(self):
        return "\n".join(line.rstrip() for line in self.screen.display).rstrip()

    @property
    def text(self):
        """What is on the screen, and what has scrolled off it."""
        gone = ("".join(row[column].data for column in range(COLUMNS)).rstrip() for row in self.screen.history.top)
        return "\n".join([*gone, self.visible])

    def see(self, text):
        """Wait until the text is on the screen."""
        self._until(lambda: text in self.text, repr(text))

    def prompt(self, prompt=">"):
        """Wait until the last line is this prompt and nothing else."""
        self._until(lambda: self.visible.split("\n")[-1] == prompt, f"the prompt {prompt!r}")

    def enter(self, text, then=">"):
        """Type a line, wait for the next prompt, and return all that appeared in between."""
        before = self.text
        self.child.send(text + "\r")
        self._until(lambda: self.text.count("\n") > before.count("\n"), "the line to be taken")
        self.prompt(then)
        return self.text[len(before) :]

    def press(self, keys):
        self.child.send(keys)

    def exit_code(self):
        with suppress(pexpect.EOF):
            self._until(lambda: False, "the exit")
        return self.child.wait()

    def close(self):
        self.child.close(force=True)

    def _until(self, condition, what):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not condition():
            assert time.monotonic() < deadline, f"Still waiting for {what}:\n{self.text}"
            with suppress(pexpect.TIMEOUT):
                data = self.child.read_nonblocking(65536, timeout=1)
                self.raw += data
                self._stream.feed(data)
