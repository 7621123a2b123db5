"""What a server says beside the protocol, kept without secrets in a private file of bounded size."""

import os
from contextlib import suppress
from pathlib import Path

from kernel_host.files import make_private_folder
from kernel_host.secrets import Secrets

MAX_LOG_BYTES = 256 * 1024
"""A full log drops its older half."""
_MAX_LINE_BYTES = 32 * 1024
_KEPT_OF_LONG_LINE = 2_000
_TAIL_LINES = 8
_TAIL_CHARS = 1_000


class Log:
    def __init__(self, path: Path, secrets: Secrets) -> None:
        self.path = path
        self.secrets = secrets
        self._unfinished = b""
        self._is_skipping = False
        self._tail = ""

    def begin(self) -> None:
        """Start on a new process. The file exists from now on, as `tools` names it."""
        self._unfinished, self._is_skipping, self._tail = b"", False, ""
        self.note("")

    def feed(self, data: bytes) -> None:
        """Take a piece of stderr. Only whole lines are written, as a secret may arrive in two pieces."""
        if self._is_skipping:
            _, line_end, data = data.partition(b"\n")
            self._is_skipping = not line_end
        lines, line_end, self._unfinished = (self._unfinished + data).rpartition(b"\n")
        text = self.secrets.redact((lines + line_end).decode(errors="replace"))
        if len(self._unfinished) > _MAX_LINE_BYTES:
            text += f"{self.secrets.redact(self._unfinished.decode(errors='replace'))[:_KEPT_OF_LONG_LINE]}…\n"
            self._unfinished, self._is_skipping = b"", True
        if text:
            self._tail = (self._tail + text)[-_TAIL_CHARS:]
            self._write(text)

    def flush(self) -> None:
        if self._unfinished:
            self.feed(b"\n")

    def note(self, line: str) -> None:
        self._write(line and f"[kernel-host] {self.secrets.redact(line)[:_KEPT_OF_LONG_LINE]}\n")

    def last_words(self) -> str:
        """A sentence to append to a failure: the end of stderr, if there was any."""
        self.flush()
        lines = [line for line in self._tail.splitlines() if line.strip()][-_TAIL_LINES:]
        return " It said:\n" + "\n".join(lines) if lines else ""

    def _write(self, text: str) -> None:
        with suppress(OSError):  # a full or read-only disk must not fail a call
            make_private_folder(self.path.parent)
            with open(self.path, "a+b", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
                file.write(text.encode(errors="replace")[-MAX_LOG_BYTES // 2 :])
                if file.tell() > MAX_LOG_BYTES:
                    file.seek(-MAX_LOG_BYTES // 2, os.SEEK_END)
                    newer = file.read()
                    file.truncate(0)
                    file.write(newer)
