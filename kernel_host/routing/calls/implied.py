"""Arguments that no word spells: a flag, an enum member, "." for "here". Examples show which words stand for them."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from kernel_host.routing.calls.slots import Slot, Type, is_folder
from kernel_host.routing.text.lexicon import ASKING, CONSTRAINTS, FILLER, NOT, keys

SPELLED = "spelled"
ABSENT = "null"
_SWITCH_WORDS = keys("include is has with show use enable only return flag should")


@dataclass(slots=True)
class Precedent:
    """One example: the keys of its wording, and each argument's value as JSON, or `SPELLED`."""

    keys: frozenset[str]
    values: Mapping[str, str]


@dataclass(slots=True)
class Implied:
    triggers: list[tuple[frozenset[str], str]] = field(default_factory=list)
    """Words that, together, stand for a value."""
    doubtful: set[str] = field(default_factory=set)
    """Words seen only beside some value, which may or may not stand for it."""
    unprompted: Counter[str] = field(default_factory=Counter)
    """The values of the examples that neither spell one nor have a trigger."""
    by_wording: dict[frozenset[str], str] = field(default_factory=dict)


def encode(value: Any) -> str:
    return json.dumps(value, sort_keys=True, default=str)


def from_schema(slot: Slot, tool_keys: frozenset[str]) -> Implied:
    """A flag is set by saying its name, and cleared by negating that. The current folder is a dot."""
    implied = Implied()
    if is_folder(slot) and not slot.many:
        implied.triggers += [(keys(words), '"."') for words in ("this folder", "current folder", "here")]
    name = slot.keys - _SWITCH_WORDS - FILLER
    if slot.type is Type.BOOLEAN and name and NOT not in name and not name <= tool_keys:
        implied.triggers.append((name, "true"))
        implied.triggers.append((frozenset({"--" + "-".join(slot.words)}), "true"))
        if len(name) == 1:
            implied.triggers.append((frozenset(NOT + key for key in name), "false"))
    return implied


def from_examples(slot: Slot, tool_keys: frozenset[str], precedents: Sequence[Precedent]) -> Implied:
    implied = from_schema(slot, tool_keys)
    default = ABSENT if slot.required else encode(slot.default)
    values = [precedent.values.get(slot.name, ABSENT) for precedent in precedents]
    values = [ABSENT if value == default else value for value in values]
    beside: dict[str, Counter[str]] = {}
    for precedent, value in zip(precedents, values, strict=True):
        for key in precedent.keys:
            beside.setdefault(key, Counter())[value] += 1
    implied.triggers = [
        (words, value) for words, value in implied.triggers if not any(ABSENT in beside.get(key, ()) for key in words)
    ]
    for precedent, value in zip(precedents, values, strict=True):
        if value == SPELLED:
            continue
        implied.by_wording[precedent.keys] = value
        pure = [key for key in precedent.keys if len(beside[key]) == 1 and value != ABSENT]
        pure = [key for key in pure if slot.type is not Type.CHOICE or key not in slot.keys]
        if not pure and slot.type is Type.NUMBER and value != ABSENT:
            continue
        if not pure:
            implied.unprompted[value] += 1
            continue
        rank = {key: (_is_telling(key, slot), beside[key][value]) for key in pure}
        trigger = frozenset(key for key in pure if rank[key] == max(rank.values()))
        # A number or date depends on all the words ("half a minute"), so only the same wording gets it.
        if (trigger, value) not in implied.triggers and slot.type not in (Type.NUMBER, Type.DATE):
            implied.triggers.append((trigger, value))
        implied.doubtful.update(key for key in pure if key in trigger or rank[key][0] == 2)
    return implied


def _is_telling(key: str, slot: Slot) -> int:
    if key.lstrip(NOT) in slot.described or key in CONSTRAINTS or key.startswith(("-", NOT)):
        return 2
    return int(key not in ASKING)
