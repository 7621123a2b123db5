"""Renders Markdown as it streams in: finished blocks are printed once, and only the open one is redrawn.

Nothing in it can hide text or act on the terminal: a link shows its address, and HTML and images stay text.
"""

import time

from markdown_it import MarkdownIt
from markdown_it.token import Token
from rich.console import Console, ConsoleOptions, RenderResult
from rich.markdown import Markdown
from rich.segment import Segment

from kernel_host.cli.text import inert

# Looking for finished blocks parses the open one again, so a long block is not parsed for every piece.
SPLIT_INTERVAL_SECONDS = 0.1

_PARSER = MarkdownIt("commonmark", {"html": False}).enable(["strikethrough", "table"]).disable(["image", "reference"])


class MarkdownStream:
    def __init__(self) -> None:
        self._open = ""
        self._split_at = 0.0

    def add(self, text: str) -> Markdown | None:
        """Take the next piece, and return the blocks that nothing later can change."""
        self._open += text
        if time.monotonic() - self._split_at < SPLIT_INTERVAL_SECONDS:
            return None
        # A line that is still arriving may yet turn out to belong to the block before it.
        *lines, partial = inert(self._open.rstrip("\r")).split("\n")
        starts = [token.map[0] for token in _PARSER.parse("\n".join(lines)) if token.level == 0 and token.map]
        self._split_at = time.monotonic()
        if len(starts) < 2:
            return None
        self._open = "\n".join([*lines[starts[-1] :], partial])
        return _render("\n".join(lines[: starts[-1]]))

    def rest(self) -> Markdown | None:
        return _render(self._open) if self._open.strip() else None

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        """Draw the end of the open block: what has scrolled off the screen could not be redrawn."""
        lines = console.render_lines(_render(self._open), options.update(height=None), pad=False)
        for line in lines[-max(console.height - 2, 1) :]:
            yield from line
            yield Segment.line()


def _render(text: str) -> Markdown:
    markdown = Markdown("", hyperlinks=False, code_theme="ansi_dark")
    markdown.parsed = _PARSER.parse(inert(text))
    for block in markdown.parsed:
        if block.children:
            block.children = [_as_text(token) for token in block.children if token.markup != "autolink"]
    return markdown


def _as_text(token: Token) -> Token:
    token.content = inert(token.content)  # the parser decodes entities such as &#x202e;
    if token.type == "softbreak":
        token.type = "hardbreak"  # a model that starts a new line means it
    return token
