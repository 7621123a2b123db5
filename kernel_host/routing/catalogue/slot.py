"""A slot: one argument, or one field of a flat object, as the reader needs to know it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum, auto
from typing import Any

from kernel_host.routing.parse.words import PLAIN, Kind

NAMES = PLAIN | {Kind.CODE, Kind.PLACE}
DIVISIBLE = frozenset({Kind.PATH, Kind.FILE, Kind.SUM, Kind.LOCATOR, Kind.URL, Kind.HOST, Kind.CODE, Kind.COMPOUND})
"""Kinds whose parts can fill several arguments."""
PART = "[^/#:@,]+"
WHOLE = "(?=(.+))(.+)"
"""The layout of a word that is two arguments at once, as a year is for `since` and `until`."""
LOW_END, HIGH_END = frozenset({"from", "above", "since"}), frozenset({"to", "below", "until"})
"""The relations that mean one end of a range or a journey, and those that mean the other."""


class Type(StrEnum):
    NAME = auto()
    """A short string."""
    PHRASE = auto()
    """A few words, such as a search query."""
    PROSE = auto()
    """Any text, such as a message."""
    NUMBER = auto()
    BOOLEAN = auto()
    CHOICE = auto()
    ZONE = auto()
    TIME = auto()
    DATE = auto()
    EXPRESSION = auto()
    JSON = auto()


TEXTS = frozenset({Type.NAME, Type.PHRASE, Type.PROSE})


@dataclass(slots=True, eq=False)
class Slot:
    name: str
    """For a field of an object, `object.field`."""
    path: tuple[str, ...]
    schema: Mapping[str, Any]
    """Of one value: for a list, of an item."""
    description: str
    words: list[str]
    """Of its name."""
    required: bool
    many: bool
    default: Any
    type: Type = Type.NAME
    roles: frozenset[str] = frozenset()
    """The lists under `schema` in en.toml that hold a word of its name, such as `id` or `count`."""
    kinds: frozenset[Kind] = frozenset()
    """What its values look like."""
    labels: frozenset[str] = frozenset()
    """The keys that name it: `base`, `base_branch`, `--base-branch`."""
    described: frozenset[str] = frozenset()
    """The keys of its description."""
    relations: frozenset[str] = frozenset()
    """What the word before its value may say, such as `from` or `below`."""
    units: frozenset[str] = frozenset()
    other_units: frozenset[str] = frozenset()
    """Those of the tool's other slots. An amount in one of them is not converted for this one."""
    choices: dict[tuple[str, ...], Any] = field(default_factory=dict)
    """Each member of its enum, by the keys that spell it."""
    codes: str = ""
    """`currencies`, `languages` or `territories`, if it may take one of their ISO codes and has no enum."""
    pool: str = ""
    """Equal for slots that differ only in direction, such as `from_city` and `to_city`. They share what is seen."""
    kin: str = ""
    """The first slot that differs from it only in its unit, as `hours` does from `minutes`. They share their votes."""
    bits: int = 0
    """Which of the tool's slots a value for it fills, one bit each."""
    parts: tuple["Slot", ...] = ()
    """The slots that one word fills together, as `owner/repo` does."""
    layout: str = ""
    """A pattern with a group for each of those."""


def joint(parts: tuple[Slot, ...], layout: str) -> Slot:
    """The slot of a word that fills several arguments."""
    name, labels = (
        f"{' '.join(part.name for part in parts)} {layout}",
        frozenset().union(*(one.labels for one in parts)),
    )
    slot = replace(parts[0], name=name, pool=name, kin="", type=Type.NAME, many=False, parts=parts, layout=layout)
    if layout == WHOLE:
        return replace(slot, labels=frozenset(), relations=frozenset(), bits=sum(part.bits for part in parts))
    return replace(slot, labels=labels, kinds=DIVISIBLE, bits=sum(part.bits for part in parts), roles=frozenset())
