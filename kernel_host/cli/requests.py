"""Reads requests from arguments and from a pipe. One that is too long is cut to a length that still is."""

import asyncio
from contextlib import suppress
from typing import TextIO

from kernel_host.errors import ConfigError
from kernel_host.routing.limits import MAX_REQUEST_CHARS

# Room for a line ending, and one character more to show that the limit was passed.
_READ_CHARS = MAX_REQUEST_CHARS + 2


async def request_from(words: list[str], stdin: TextIO) -> str:
    if words == ["-"]:
        return as_text(await asyncio.to_thread(stdin.read, _READ_CHARS)).removesuffix("\n")
    return as_text(" ".join(words))


async def next_line(stdin: TextIO) -> str | None:
    """Return None at the end of the input."""
    return await asyncio.to_thread(_read_line, stdin)


def as_text(received: str) -> str:
    """Raises `ConfigError` for bytes that are not text: a tool must not be given a guess at them."""
    with suppress(UnicodeError):
        if "\0" not in received:
            return received.encode(errors="surrogateescape").decode()
    raise ConfigError("The input is not UTF-8 text. Save it, or send it, as UTF-8.")


def _read_line(stdin: TextIO) -> str | None:
    line = rest = stdin.readline(_READ_CHARS)
    while rest and not rest.endswith("\n"):
        rest = stdin.readline(_READ_CHARS)
    return line.removesuffix("\n") if line else None
