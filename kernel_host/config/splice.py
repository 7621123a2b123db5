"""Adds a value to a JSON document in the file's own style, or takes one out. Every other character stays."""

import json
import re
from collections.abc import Iterator
from typing import Any

from kernel_host.config.document import Document, Node

# What belongs to the line of the last member: its comma, and comments that start on that line.
_REST_OF_LINE = re.compile(r"(?:[^\S\r\n]*+(?:,|//[^\r\n]*|/\*(?s:.*?)\*/))*")
_COMMENT = re.compile(r"//[^\r\n]*|/\*(?s:.*?)\*/")
_GAP = re.compile(rf"(?:[\s\ufeff\u200b]|{_COMMENT.pattern})*+")
_BLANK_LINE_END = re.compile(r"[ \t]*(?:\r\n?|\n)")
_INDENT = re.compile(r"[ \t]*")


def with_root(document: Document) -> Node:
    """The outer object, after adding one if the file is empty or holds only comments."""
    if document.root:
        return document.root
    newline = _newline(document)
    gap = newline if document.text.strip("\ufeff") and not document.text.endswith(("\n", "\r")) else ""
    return with_root(Document(document.path, f"{document.text}{gap}{{}}{newline}"))


def appended(container: Node, value: Any, key: str | None = None) -> str:
    """The document's text with one more member in this object (give its key), or one more item in this list."""
    document, text = container.document, container.document.text
    label = "" if key is None else f"{_inline(key)}: "
    last = container.children[-1] if container.children else None
    after = last.end if last else container.start + 1
    close = container.end - 1
    had_comma = "," in _COMMENT.sub("", text[after:close])
    comma = "," if last and not had_comma else ""
    trailing = "," if last and had_comma else ""

    on_one_line = document.line(last.lead if last else close) == document.line(container.start)
    if on_one_line and (last or not isinstance(value, dict | list)):
        return f"{text[:after]}{', ' if last else ''}{label}{_inline(value)}{text[after:]}"

    newline, step, outer = _newline(document), _step(document), _indent(document, container.start)
    indent = _indent(document, last.lead) if last else outer + step
    addition = f"{newline}{indent}{label}{(newline + indent).join(_lines(value, step))}"
    at = _match_end(_REST_OF_LINE, text, after)
    if last and had_comma and "," not in _COMMENT.sub("", text[after:at]):  # the comma is on a later line
        comma, trailing = ",", ""
    closing = f"{newline}{outer}" if on_one_line else ""
    return f"{text[:after]}{comma}{text[after:at]}{addition}{trailing}{closing}{text[at:]}"


def replaced(node: Node, value: Any) -> str:
    """The document's text with another value in the place of this one."""
    return f"{node.document.text[: node.start]}{_inline(value)}{node.document.text[node.end :]}"


def without(node: Node) -> str:
    """The document's text without this member or item, its comma, and its lines if it had them to itself."""
    text = node.document.text
    before, after = text[: node.lead], text[node.end :]
    if (comma := _comma_at(text, node.end)) is not None:
        after = text[node.end : comma] + text[comma + 1 :].lstrip(" \t")
    elif (ahead := node.document.plain[: node.lead].rstrip()).endswith(","):
        before = before[: len(ahead) - 1] + before[len(ahead) :]
    if before.rstrip(" \t").endswith(("\n", "\r")) and (line_end := _BLANK_LINE_END.match(after)):
        before, after = before.rstrip(" \t"), after[line_end.end() :]
    return before + after


def _comma_at(text: str, offset: int) -> int | None:
    at = _match_end(_GAP, text, offset)
    return at if text[at] == "," else None


def _lines(value: Any, step: str) -> Iterator[str]:
    """Objects get a line for each member; a list of plain values, such as `args`, reads best on one."""
    if isinstance(value, dict) and value:
        members, brackets = [(f"{_inline(key)}: ", item) for key, item in value.items()], "{}"
    elif isinstance(value, list) and any(isinstance(item, dict) for item in value):
        members, brackets = [("", item) for item in value], "[]"
    else:
        yield _inline(value)
        return
    yield brackets[0]
    for index, (label, item) in enumerate(members, start=1):
        lines = list(_lines(item, step))
        lines[0] = label + lines[0]
        lines[-1] += "," if index < len(members) else ""
        yield from (step + line for line in lines)
    yield brackets[1]


def _inline(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def _newline(document: Document) -> str:
    found = re.search(r"\r\n?|\n", document.text)
    return found[0] if found else "\n"


def _step(document: Document) -> str:
    members = document.root.children if document.root else []
    return (_indent(document, members[0].lead) if members else "") or "  "


def _indent(document: Document, offset: int) -> str:
    start = document.line_start(offset)
    return document.text[start : _match_end(_INDENT, document.text, start)]


def _match_end(pattern: re.Pattern[str], text: str, offset: int) -> int:
    found = pattern.match(text, offset)
    return found.end() if found else offset
