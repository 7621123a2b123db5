"""Values that no word spells: a flag, an enum's member, a short constant. Examples show which words stand for them."""

import json
from dataclasses import dataclass
from typing import Any

from kernel_host.routing.catalogue.slot import Slot
from kernel_host.routing.catalogue.usage import SlotUsage, Usage

_CAUTION = 0.7
"""How many examples' worth of doubt a word starts with."""
_LITTLE, _SURE = 0.4, 0.72
_AS_TELLING = 0.1


@dataclass(slots=True)
class Implied:
    value: Any
    triggers: frozenset[str]
    """The keys of the request that stand for it."""
    support: float
    """How often the best of those went with this value, less the same for any other value."""
    cover: float
    """The share of an example's telling words that the request has too, for the example where that is highest."""


def implied(slot: Slot, use: SlotUsage, usage: Usage, keys: frozenset[str]) -> Implied | None:
    if keys in use.implied:
        return Implied(json.loads(use.implied[keys]), keys, 1.0, 1.0)
    best: dict[str, float] = {}
    for key in keys:
        for value in use.triggers.get(key, ()):
            best[value] = max(best.get(value, 0.0), _chance(use, usage, key, value))
    (chance, value), (rival, _), *_ = sorted(
        [(0.0, ""), (0.0, ""), *((one, value) for value, one in best.items())], reverse=True
    )
    if chance <= 0.5:
        return None

    def telling(wording: frozenset[str]) -> frozenset[str]:
        return frozenset(key for key in wording if _chance(use, usage, key, value) > 0.5)

    def most_telling(wording: frozenset[str]) -> set[str]:
        chances = {key: _chance(use, usage, key, value) for key in telling(wording)}
        return {key for key, one in chances.items() if one > max(chances.values()) - _AS_TELLING}

    examples = [most_telling(wording) for wording, lent in use.implied.items() if lent == value]
    cover = max((len(wanted & keys) / len(wanted) for wanted in examples if wanted), default=0.0)
    if not slot.required and cover < _LITTLE and chance < _SURE and slot.described.isdisjoint(telling(keys)):
        return None  # one word of several that happened to stand beside the value once
    return Implied(json.loads(value), telling(keys), chance - rival * (rival > 0.5), cover)


def _chance(use: SlotUsage, usage: Usage, key: str, value: str) -> float:
    """That a request with this key means this value. An example that also spells the value says nothing of it."""
    counts, seen = use.triggers.get(key, {}), usage.wording.get(key, 0) - use.spelled.get((key, value), 0)
    usual = use.unspelled[value] / (usage.examples + 2)
    return (counts.get(value, 0) + _CAUTION * usual) / (seen + _CAUTION)
