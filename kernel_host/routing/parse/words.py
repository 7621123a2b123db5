"""The unit of a request: a word, a mark, or a value that shows its own type."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

NOT = "¬"
"""The key of every negating word, and the prefix of the key of the word that it negates."""


class Kind(StrEnum):
    """What a word looks like. For a typed value, this is also what the encoder sees in its place."""

    WORD = "word"
    NAME = "capitalised word"
    UPPER = "upper-case word"
    COMPOUND = "compound word"
    MARK = "mark"
    FLAG = "flag"
    CODE = "id"
    NUMBER = "5"
    SUM = "equation"
    TEXT = "text"
    URL = "link"
    HOST = "website"
    EMAIL = "email"
    HANDLE = "name"
    PATH = "path"
    FILE = "file"
    MEDIA = "image"
    GLOB = "pattern"
    LOCATOR = "revision path"
    HASH = "hash"
    TIME = "noon"
    DATE = "tomorrow"
    PLACE = "london"
    JSON = "json"
    SELECT = "select query"
    MODIFY = "insert query"
    DEFINE = "create table"
    ALTER = "alter table"


PLAIN = frozenset({Kind.WORD, Kind.NAME, Kind.UPPER, Kind.COMPOUND})
UNTYPED = PLAIN | {Kind.MARK, Kind.FLAG}
CURRENCY_SIGNS = frozenset("$€£")
SQL = frozenset({Kind.SELECT, Kind.MODIFY, Kind.DEFINE, Kind.ALTER})
GLUE = frozenset({"polite", "article", "possessive", "filler", "preposition", "mark", "introducer", "joiner"})
"""The classes of words that say nothing of their own."""


@dataclass(slots=True)
class Word:
    kind: Kind
    text: str
    """As typed, without its quotes."""
    lower: str
    """In lower case, without accents, and corrected if it is a typo."""
    key: str
    classes: frozenset[str]
    """The lists of the language's file that hold it."""
    value: Any = None
    """The number, time, day, place or JSON that it spells; None if it spells none, or several."""
    start: int = 0
    end: int = 0
    """Its place in the text, so that a value is always cut from what the user typed."""
    quoted: bool = False
    is_glue: bool = False
    """It says nothing of its own. `Sentence` sets this, once the classes are settled."""

    @property
    def is_operator(self) -> bool:
        """Whether it needs an operand before it, as "plus" and "*3" do."""
        return "operator" in self.classes or self.text.startswith(tuple("+*/^"))


def typed_word(kind: Kind, text: str, start: int, end: int, value: Any = None) -> Word:
    lower = text.lower()
    return Word(kind, text, lower, lower, frozenset(), value, start, end)


def as_typed(text: str, words: Sequence[Word]) -> str:
    return words[0].text if len(words) == 1 else text[words[0].start : words[-1].end]
