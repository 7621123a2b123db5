"""Renders Markdown as it streams in: finished blocks are printed once, and only the open one is redrawn.

Nothing in it can hide text or act on the terminal: a link shows its address, and HTML and images stay text.
"""

import time

from markdown_it import MarkdownIt
from markdown_it.token import Token
from rich.cells import cell_len
from rich.console import Console, ConsoleOptions, RenderResult
from rich.markdown import Markdown
from rich.segment import Segment, SegmentLines

from kernel_host.cli.text import inert

# Looking for finished blocks parses the open one again, so a long block is not parsed for every piece.
SPLIT_INTERVAL_SECONDS = 0.1
PREVIEW_CHARS = 4_000
# Laying text out keeps Ctrl-C waiting, by about half a second for this much of a table.
MAX_OPEN_CHARS = 50_000
# The parser drops what is nested much deeper, so such text is shown as it came.
MAX_NESTING = 16

_PARSER = MarkdownIt("commonmark", {"html": False}).enable(["strikethrough", "table"]).disable(["image", "reference"])


class Blocks:
    """Markdown with one blank line between its blocks and none around them, however it was split on the way."""

    def __init__(self, text: str) -> None:
        self._blocks: list[list[Token]] = []
        tokens = _PARSER.parse(inert(text))
        if any(token.level > MAX_NESTING for token in tokens):
            tokens = [Token("code_block", "code", 0, content=inert(text))]
        for token in tokens:
            if token.children:
                token.children = [_as_text(child) for child in token.children if child.markup != "autolink"]
            if token.tag == "h1":
                token.tag = "h2"  # rich would centre it
            if _starts_block(token):
                self._blocks.append([])
            self._blocks[-1].append(token)

    def lines(self, console: Console, options: ConsoleOptions) -> list[list[Segment]]:
        lines: list[list[Segment]] = []
        for tokens in self._blocks:
            markdown = Markdown("", hyperlinks=False, code_theme="ansi_dark")
            markdown.parsed = tokens
            drawn = [_unpadded(line) for line in console.render_lines(markdown, options.update(height=None))]
            if filled := [at for at, line in enumerate(drawn) if line]:
                lines += [[], *drawn[filled[0] : filled[-1] + 1]]
        return lines[1:]

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        yield SegmentLines(self.lines(console, options), new_lines=True)


class MarkdownStream:
    def __init__(self) -> None:
        self._open = ""
        self._split_at = 0.0

    def add(self, text: str) -> Blocks | None:
        """Take the next piece, and return the blocks that nothing later can change."""
        self._open += text
        if time.monotonic() - self._split_at < SPLIT_INTERVAL_SECONDS or self._open.endswith("\r"):
            return None
        # A line that is still arriving may yet turn out to belong to the block before it.
        *lines, partial = inert(self._open).split("\n")
        starts = [token.map[0] for token in _PARSER.parse("\n".join(lines)) if _starts_block(token) and token.map]
        self._split_at = time.monotonic()
        if len(starts) < 2:
            return None
        self._open = "\n".join([*lines[starts[-1] :], partial])
        return Blocks("\n".join(lines[: starts[-1]]))

    def overflow(self, text: str) -> str | None:
        """All the unfinished text, if this piece makes it too long to lay out. The stream is then empty."""
        if len(self._open) + len(text) <= MAX_OPEN_CHARS:
            return None
        unfinished, self._open = self._open + text, ""
        return unfinished

    def rest(self) -> Blocks:
        return Blocks(self._open)

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        """Draw the end of the open block: what has scrolled off the screen could not be redrawn."""
        text = self._open
        if len(text) > 2 * PREVIEW_CHARS:  # its start says what kind of block it is; its middle is out of sight
            text = text[:PREVIEW_CHARS] + text[-PREVIEW_CHARS:]
        yield SegmentLines(Blocks(text).lines(console, options)[-max(console.height - 2, 1) :], new_lines=True)


def _unpadded(line: list[Segment]) -> list[Segment]:
    """Spaces up to the margin would be copied with the text, and wrap when the window narrows."""
    length = cell_len("".join(part.text for part in line).rstrip())
    return Segment.adjust_line_length(line, length) if length else []


def _starts_block(token: Token) -> bool:
    return token.level == 0 and token.nesting >= 0


def _as_text(token: Token) -> Token:
    token.content = inert(token.content)  # the parser decodes entities such as &#x202e;
    if token.type == "softbreak":
        token.type = "hardbreak"  # a model that starts a new line means it
    return token
