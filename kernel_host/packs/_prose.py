"""Legal markup as plain lines, and long results as pages. No word is lost or changed on the way.

A reader first gives the tags `LABEL` and `NOTE` to whatever its format uses for paragraph numbers and footnotes.
Labels are then set off by a space, footnotes become `[n]` with their text kept aside, and raised digits stay raised.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeVar

from kernel_host import ToolError

if TYPE_CHECKING:
    from lxml.etree import _Element as Element

T = TypeVar("T")

PAGE_CHARS = 12_000
LABEL = "x-label"
"""Leads the text that follows it, even from outside that text's block. Its attribute `form` may be "({})"."""
NOTE = "x-note"
"""A footnote's text, where its mark belongs. Numbered in document order unless it has the attribute `number`."""

_HEADINGS = {"heading", "subheading", "h1", "h2", "h3", "h4", "h5", "h6"}
_LISTS = {"dl", "ol", "ul", "item"}
_CELLS = {"td", "th"}
_SKIPPED = {"head", "meta", "script", "style"}
_INLINE = {
    *("a", "abbr", "b", "cite", "code", "del", "em", "font", "i", "ins", "mark", "s", "small", "span", "strong", "u"),
    *("date", "def", "docNumber", "docTitle", "inline", "placeholder", "ref", "term"),
}
_SHIFTED = {"sup": str.maketrans("0123456789+-–−", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻"), "sub": str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")}


@dataclass(frozen=True)
class Line:
    text: str
    notes: tuple[str, ...] = ()
    heading: bool = False


class Prose:
    """The `lines` of a tree, and which of them each block element holds."""

    def __init__(self, root: "Element") -> None:
        self.lines: list[Line] = []
        self._spans: dict[Element, slice] = {}
        self._text = ""
        self._notes: list[str] = []
        self._note_count = 0
        self._only_label = False
        self._depth = 0
        self._in_cell = 0
        self._in_heading = 0
        self._block(root)

    def of(self, element: "Element") -> list[Line]:
        return self.lines[self._spans.get(element, slice(0))]

    def _visit(self, element: "Element") -> None:
        tag = element.tag
        if not isinstance(tag, str) or tag in _SKIPPED:  # comments and processing instructions have no name
            return
        if tag == NOTE:
            self._note(element)
        elif tag == LABEL:
            self._label(element)
        elif tag in _SHIFTED and element.find(f".//{NOTE}") is None:
            self._write(flat(element).translate(_SHIFTED[tag]))
        elif tag in _INLINE or tag in _SHIFTED:
            self._children(element)
        elif tag in ("br", "eol"):
            self._write(" ")
        elif tag == "img":
            self._write(" [image] ")
        elif tag in _CELLS:
            self._write(" | " if element.getprevious() is not None else "")
            self._in_cell += 1
            self._children(element)
            self._in_cell -= 1
        else:
            self._block(element)

    def _children(self, element: "Element") -> None:
        self._write(element.text)
        for child in element:
            self._visit(child)
            self._write(child.tail)

    def _block(self, element: "Element") -> None:
        if not self._only_label:
            self._end_line()
        start = len(self.lines)
        nests, heads = element.tag in _LISTS, element.tag in _HEADINGS
        self._depth += nests
        self._in_heading += heads
        self._children(element)
        self._end_line()
        self._depth -= nests
        self._in_heading -= heads
        self._spans[element] = slice(start, len(self.lines))

    def _label(self, element: "Element") -> None:
        if not self._only_label:
            self._end_line()
        before, self._text = self._text, ""
        self._children(element)
        number, mark, rest = tidy(self._text).partition("[")
        self._text = f"{before}{element.get('form', '{}').format(number.strip()) if number else ''}{mark}{rest} "
        self._only_label = True

    def _note(self, element: "Element") -> None:
        self._note_count += 1
        mark = f"[{element.get('number') or self._note_count}]"
        self._notes.append(" ".join([mark, *(line.text.strip() for line in Prose(element).lines)]))
        self._write(mark)

    def _write(self, text: str | None) -> None:
        if text:
            self._text += text
            self._only_label = self._only_label and text.isspace()

    def _end_line(self) -> None:
        if self._in_cell:  # a table's row stays one line
            self._text += " "
            return
        if text := tidy(self._text):
            self.lines.append(Line("  " * self._depth + text, tuple(self._notes), self._in_heading > 0))
        self._text, self._notes, self._only_label = "", [], False


def parse_html(markup: str) -> "Element":
    from lxml import etree

    parser = etree.HTMLParser(encoding="utf-8")
    root = etree.fromstring(b"<body>" + markup.encode(errors="replace"), parser)  # so an empty text has a tree too
    # The parser gives up quietly past its limits, such as 256 levels, and half a law must not pass for all of it.
    if parser.error_log.filter_from_fatals():
        raise ToolError("The service sent markup that is nested too deeply or too broken to read.")
    return root


def tidy(text: str) -> str:
    """Without soft hyphens, and with one plain space for each run of any kind of space."""
    return " ".join(text.replace("\xad", "").split())


def flat(element: "Element") -> str:
    return "".join(map(str, element.itertext()))


def untagged(text: str) -> str:
    """A title or comment that may hold HTML, as one line."""
    if re.search("[<&]", text):
        text = " ".join(line.text for line in Prose(parse_html(text)).lines)
    return tidy(text)


def render(lines: Sequence[Line]) -> str:
    """The lines with space above their headings, then their footnotes."""
    text = ""
    for before, line in zip([None, *lines], lines, strict=False):
        gap = "" if before is None else "\n\n" if line.heading and not before.heading else "\n"
        text += gap + line.text
    notes = [note for line in lines for note in line.notes]
    return "\n".join([text, "", "Footnotes", *notes]) if notes else text


def paginate(lines: Iterable[Line]) -> list[list[Line]]:
    """Pages of about `PAGE_CHARS`, footnotes included. A page starts at a heading where it can."""
    pages: list[list[Line]] = [[]]
    size = 0
    for line in lines:
        page = pages[-1]
        if page and size + _size([line]) > PAGE_CHARS:
            starts = (at for at in range(len(page) - 1, 0, -1) if page[at].heading and not page[at - 1].heading)
            cut = len(page) if line.heading and not page[-1].heading else next(starts, len(page))
            pages[-1:] = [page[:cut], page[cut:]]
            size = _size(pages[-1])
        pages[-1].append(line)
        size += _size([line])
    return pages


def _size(lines: Iterable[Line]) -> int:
    return sum(len(line.text) + sum(map(len, line.notes)) for line in lines)


def chunks(items: Sequence[T], size: int) -> list[Sequence[T]]:
    return [items[at : at + size] for at in range(0, len(items), size)] or [items]


def turn_to(pages: Sequence[T], page: int) -> tuple[T, str]:
    """One of `pages`, counted from 1, and its `page_footer`."""
    footer = page_footer(page, len(pages))
    return pages[page - 1], footer


def page_footer(page: int, count: int) -> str:
    """Where the reader is and how to go on; empty for a single page. Raises `ToolError` if there is no such page."""
    if not 1 <= page <= count:
        raise ToolError(f"There is no page {page}: this result has {counted(count, 'page')}.")
    if count == 1:
        return ""
    return f"Page {page} of {count}." + (f" Ask for page {page + 1} to go on." if page < count else "")


def counted(count: int, singular: str, plural: str = "") -> str:
    return f"{count:,} {singular if count == 1 else plural or singular + 's'}"


def paragraphs(*parts: str) -> str:
    return "\n\n".join(filter(None, parts))
