"""Makes strangers' text safe to show: whatever could act on a terminal, or hide from a reader, is spelled out."""

import json
import re
import unicodedata
from typing import Any

# Control characters but for tab and newline, bidi controls, line separators and lone surrogates.
_ACTIVE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
# Characters that Python calls printable and that terminals draw as nothing: fillers, blanks and variation selectors.
_BLANK = re.compile("[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0\U000e0100-\U000e01ef]")
# Terminals keep only so many marks on one character and silently drop the others.
_MARKS_SHOWN = 2


def inert(text: str) -> str:
    """Return text that prints as it reads. Applying this twice changes nothing more."""
    return _ACTIVE.sub(lambda match: _escape(match[0]), text.replace("\r\n", "\n"))


def exact(value: Any) -> str:
    """Return a value as one line of JSON in which every character can be seen, so that no two values look alike."""
    shown = []
    marks = 0
    for character in json.dumps(value, ensure_ascii=False, default=str):
        marks = marks + 1 if unicodedata.category(character) in ("Mn", "Me") else 0
        visible = character.isprintable() and marks <= _MARKS_SHOWN and not _BLANK.match(character)
        shown.append(character if visible else _escape(character))
    return "".join(shown)


def exact_name(name: str) -> str:
    """Return a plain name as it is, and any other in quotes."""
    return name if re.fullmatch(r"[\w.$@/-]+", name, re.ASCII) else exact(name)


def _escape(character: str) -> str:
    return json.dumps(character)[1:-1]
