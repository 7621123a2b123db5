"""Reads requests from arguments and from a pipe. One that is too long is cut to a length that still is."""

import asyncio
import os
from typing import TextIO

from kernel_host.routing.rules import MAX_REQUEST_CHARS

# Room for a line ending, and one character more to show that the limit was passed.
_READ_CHARS = MAX_REQUEST_CHARS + 2


async def request_from(words: list[str], stdin: TextIO) -> str:
    if words == ["-"]:
        return (await asyncio.to_thread(stdin.read, _READ_CHARS)).removesuffix("\n")
    return as_unicode(" ".join(words))


async def next_line(stdin: TextIO) -> str | None:
    """Return None at the end of the input."""
    return await asyncio.to_thread(_read_line, stdin)


def as_unicode(argument: str) -> str:
    """Bytes of an argument that are not text would otherwise fail wherever it is encoded again."""
    return os.fsencode(argument).decode(errors="replace")


def _read_line(stdin: TextIO) -> str | None:
    line = rest = stdin.readline(_READ_CHARS)
    while rest and not rest.endswith("\n"):
        rest = stdin.readline(_READ_CHARS)
    return line.removesuffix("\n") if line else None
