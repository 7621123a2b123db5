"""Short forms for the terminal. Strangers' text in them cannot act on it, or hide in it."""

from typing import Any

from kernel_host.visible import exact, exact_name, inert

__all__ = ["count", "duration", "exact", "exact_name", "inert", "one_line", "signature"]


def one_line(text: str, limit: int | None = None) -> str:
    """Return inert text that cannot start a line of its own, cut to `limit` characters."""
    line = " ".join(filter(None, map(str.strip, inert(text).replace("\t", " ").split("\n"))))
    return line if limit is None or len(line) <= limit else line[: limit - 1].rstrip() + "…"


def signature(tool: str, arguments: dict[str, Any]) -> str:
    return f"{exact_name(tool)}({', '.join(f'{exact_name(name)}={exact(v)}' for name, v in arguments.items())})"


def duration(ms: float) -> str:
    if ms < 1:
        return f"{ms:.1f} ms"
    return f"{ms:.0f} ms" if ms < 1000 else f"{ms / 1000:.1f} s"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
