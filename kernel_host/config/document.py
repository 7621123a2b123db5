"""JSON with comments and trailing commas, where every value knows its place in the file.

What JSON forbids is blanked out, character for character, so the standard parser does the work and each offset
that it reports is an offset in the text as saved.
"""

import json
import os
import re
from bisect import bisect_right
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from kernel_host.errors import ConfigError
from kernel_host.workspace import read_text

MAX_DEPTH = 64
_EXAMPLE = '{"mcpServers": {}}'

_STRING = r'"(?:[^"\\\r\n]++|\\.)*+"?'
# Odd spaces come with text pasted from a web page.
_IGNORED = re.compile(rf"({_STRING})|//[^\r\n]*|/\*(?s:.*?)(?:\*/|(\Z))|[\ufeff\u200b]|[^\S \t\r\n]")
_STRUCTURE = re.compile(rf"{_STRING}|([\[{{])|([\]}}])|(,(?=\s*+[\]}}]))|(NaN|Infinity|\d{{300}})")
_SURROGATES = re.compile(r"\\(?:ud[89ab]..\\ud[c-f]..|(ud[89a-f]..)|.)", re.IGNORECASE)
_GAP = re.compile(r"[\s,:]*")
_DECODER = json.JSONDecoder()

_FIXES = {
    "Expecting ',' delimiter": "a comma or a closing bracket is missing before this.",
    "Expecting ':' delimiter": "a colon is missing after the key.",
    "Expecting property name": "expected a key in double quotes.",
    "Expecting value": "expected a value. Text goes in double quotes; true, false and null are lower case.",
    "Extra data": "this is outside the outer { }. Check the braces: the whole file is one object.",
    "Invalid \\": "a backslash must be doubled (C:\\\\Users), or written as / in a path.",
    "Invalid control character": "a closing quote is missing, or a tab or line break needs writing as \\t or \\n.",
    "Unterminated string": "this text has no closing quote.",
}


class Mistake(ConfigError):
    """Something wrong in `tools.json`. The message has its place and its fix, and never repeats a value."""


class Document:
    """Raises `Mistake` unless the text is one JSON object, or empty. `example` shows such an object in the message."""

    def __init__(self, path: Path, text: str, example: str = _EXAMPLE) -> None:
        self.path = path
        self.text = text
        self.plain = self._without_trailing_commas(_IGNORED.sub(self._blank, text))
        """Strict JSON, as long as `text`."""
        self.root = self._parse(example) if self.plain.strip() else None

    @classmethod
    def read(cls, path: Path, example: str = _EXAMPLE) -> "Document":
        """A missing file is an empty one; a link that leads nowhere is an error."""
        return cls(path, read_text(path) if os.path.lexists(path) else "", example)

    def line(self, offset: int) -> int:
        return bisect_right(self._line_starts, offset)

    def place(self, offset: int) -> str:
        line = self.line(offset)
        before = self.text[self._line_starts[line - 1] : offset].removeprefix("\ufeff")
        return f"{self.path}:{line}:{len(before) + 1}"

    def line_start(self, offset: int) -> int:
        return self._line_starts[self.line(offset) - 1]

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(match.end() for match in re.finditer(r"\r\n?|\n", self.text))]

    def _mistake(self, offset: int, fix: str) -> Mistake:
        return Mistake(f"{self.place(offset)}: {fix}")

    def _blank(self, match: re.Match[str]) -> str:
        if match[2] is not None:
            raise self._mistake(match.start(), "this comment is never closed. End it with */.")
        return match[1] or " " * len(match[0])

    def _without_trailing_commas(self, text: str) -> str:
        depth = 0

        def visit(match: re.Match[str]) -> str:
            nonlocal depth
            opens, closes, comma, number = match.groups()
            depth += bool(opens) - bool(closes)
            if depth > MAX_DEPTH:
                raise self._mistake(match.start(), f"nested deeper than the limit of {MAX_DEPTH} levels.")
            if number:
                raise self._mistake(match.start(), "this is not a usable number. If it is text, put it in quotes.")
            return " " if comma else match[0]

        return _STRUCTURE.sub(visit, text)

    def _parse(self, example: str) -> "Node":
        try:
            value = _DECODER.decode(self.plain)
        except json.JSONDecodeError as error:
            raise self._mistake(error.pos, self._fix(error)) from None
        for escape in _SURROGATES.finditer(self.plain):
            if escape[1]:
                raise self._mistake(escape.start(), "this \\u escape is half a character. Type the character itself.")
        start = len(self.plain) - len(self.plain.lstrip())
        if not isinstance(value, dict):
            raise self._mistake(start, f"the file must be one object, such as {example}.")
        return Node(self, "", "", value, start, start, len(self.plain.rstrip()))

    def _fix(self, error: json.JSONDecodeError) -> str:
        found = self.plain[error.pos : error.pos + 1]
        if not found:
            return "the file ends too soon. A closing } or ] is missing."
        if found in "'“”„‘’":
            return f'use straight double quotes (") in place of {found}.'
        if found == "`":
            return "remove the ``` lines that came with the pasted text."
        if found == "#":
            return "start a comment with // in place of #."
        return next((fix for start, fix in _FIXES.items() if error.msg.startswith(start)), f"{error.msg}.")


@dataclass(frozen=True, repr=False, eq=False)
class Node:
    """A value. `lead` is the offset of its key, or in a list its own; `start` and `end` enclose the value."""

    document: Document
    path: str
    key: str
    value: Any
    lead: int
    start: int
    end: int

    @cached_property
    def children(self) -> list["Node"]:
        """The members of an object, repeated keys included, or the items of a list."""
        if not isinstance(self.value, dict | list):
            return []
        plain = self.document.plain
        found: list[Node] = []
        end = self.start + 1
        while (lead := _skip_gap(plain, end)) < self.end - 1:
            key, start, path = "", lead, f"{self.path}[{len(found)}]"
            if isinstance(self.value, dict):
                key, after = _DECODER.raw_decode(plain, lead)
                start, path = _skip_gap(plain, after), f"{self.path}.{shown(key)}".removeprefix(".")
            value, end = _DECODER.raw_decode(plain, start)
            found.append(Node(self.document, path, key, value, lead, start, end))
        return found

    def find(self, key: str) -> list["Node"]:
        """The members with this key."""
        return [child for child in self.children if child.key == key]

    @property
    def line(self) -> int:
        return self.document.line(self.lead)

    def note(self, text: str) -> str:
        return f"{self.document.place(self.lead)}: {self.path}: {text}"

    def mistake(self, fix: str) -> Mistake:
        return Mistake(self.note(fix))


def shown(text: str, limit: int = 200) -> str:
    """Text from the file, made harmless to a terminal and kept to one line."""
    visible = "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text[:limit])
    return visible if len(text) <= limit else f"{visible}… ({len(text) - limit} more characters)"


def _skip_gap(text: str, offset: int) -> int:
    gap = _GAP.match(text, offset)
    return gap.end() if gap else offset
