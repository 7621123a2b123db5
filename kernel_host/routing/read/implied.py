"""Values that no word spells: a flag, an enum's member, a short constant. Examples show which words stand for them."""

import json
from collections.abc import Iterable, Set
from dataclasses import dataclass
from typing import Any

from kernel_host.routing.catalogue.profile import Profile
from kernel_host.routing.catalogue.slot import Slot, Type
from kernel_host.routing.catalogue.usage import SlotUsage, Usage
from kernel_host.routing.language import JOINT, load_language, meaning_keys, opposite_keys

_CAUTION = 0.7
"""How many examples' worth of doubt a word starts with."""
_LITTLE, _SURE = 0.4, 0.72
_AS_TELLING = 0.06
_TIED = 0.8


@dataclass(slots=True)
class Implied:
    value: Any
    triggers: frozenset[str]
    """The keys of the request that stand for it."""
    support: float
    """How often the best of those went with this value, less the same for any other value."""
    cover: float
    """How sure it is that the request has the very word that gave an example this value."""


def implied(slot: Slot, use: SlotUsage, usage: Usage, keys: frozenset[str], profile: Profile) -> Implied | None:
    """`keys` are the request's wording."""
    if keys in use.implied:
        return Implied(json.loads(use.implied[keys]), keys, 1.0, 1.0)
    compounds = {key for key in keys if JOINT in key}
    if len(parts := {part for key in compounds for part in key.split(JOINT) if (part,) in slot.choices}) == 1:
        return Implied(slot.choices[(*parts,)], frozenset(parts | compounds), 1.0, 1.0)  # "Wasserzähler" for `water`
    if not slot.required or slot.type is Type.NAME:  # a way of asking says what to do, and not with which thing
        keys -= meaning_keys("asking")
    if not slot.required:
        keys -= profile.labels - slot.labels - slot.described  # another argument's name does not stand for this one
    shares = _shares(use, usage, keys)
    if not shares:
        return None
    chances = {value: {key: _chance(use, usage, key, value) for key in keys} for value in shares}
    surest = {value: max(chances[value].values()) for value in shares}
    value = max(shares, key=lambda one: shares[one] * surest[one])
    share, chance = shares[value], surest.pop(value)
    is_tied = any(shares[other] * surest[other] > _TIED * share * chance for other in surest)
    is_tied |= any(chances[other][key] >= chance for other in surest for key in keys - profile.own)
    triggers = frozenset(key for key, one in chances[value].items() if one > 0.5)
    if not slot.required and share < _LITTLE and chance < _SURE and slot.described.isdisjoint(triggers):
        return None  # one word of several that happened to stand beside the value once
    if is_tied or not words_of_names(use.unspelled.keys() - {value}).isdisjoint(
        keys - triggers - words_of_names([value])
    ):
        share = 0.0  # "page up" is not `ArrowUp`, where `PageDown` is another value
    if slot.type is Type.BOOLEAN and _is_turned(use, keys, value):
        share = 0.0
    if new := {key for key in keys - compounds if key not in usage.wording}:
        share *= _despite_new_words(slot, use, usage, value, triggers, new)
    share **= 2 if slot.type is Type.BOOLEAN and slot.required else 1  # the missing word may be the one that turns it
    return Implied(json.loads(value), triggers, chance - max(surest.values(), default=0.0), share)


def words_of_names(values: Iterable[str]) -> set[str]:
    """The keys within these JSON values, where one is a name of several words, such as `PageDown`."""
    names = (load_language("en").name_keys(value) for value in values if value[0] == '"')
    return {key for keys in names if len(keys) > 1 for key in keys}


def _is_turned(use: SlotUsage, keys: Set[str], value: str) -> bool:
    """The request says "off" where the examples with this value say only "on"."""
    said = {key for key, counts in use.triggers.items() if value in counts}
    return not opposite_keys(keys - said).isdisjoint(said - keys)


def _shares(use: SlotUsage, usage: Usage, keys: Set[str]) -> dict[str, float]:
    """For each value, the greatest share of an example's most telling words that the request has too."""
    shares: dict[str, float] = {}
    for wording, value in use.implied.items():
        if not keys.isdisjoint(wording):
            chances = {key: _chance(use, usage, key, value) for key in wording}
            least = max(max(chances.values()) - _AS_TELLING, 0.5)
            telling = {key for key, chance in chances.items() if chance > least}
            if shared := len(telling & keys):
                shares[value] = max(shares.get(value, 0.0), shared / len(telling))
    return shares


def _despite_new_words(
    slot: Slot, use: SlotUsage, usage: Usage, value: str, triggers: Set[str], new: Set[str]
) -> float:
    """That the value holds, though a word that no example has may be the one that names it."""
    if slot.type is Type.BOOLEAN and slot.required and not new.isdisjoint(meaning_keys("action")):
        return 0.0  # the verb says which way a switch goes
    usual = use.unspelled[value] / (usage.examples + 1)
    counts = {key: use.triggers[key][value] for key in triggers if value in use.triggers.get(key, ())}
    # A word that went with the usual value a few times may have done so by chance.
    return max(
        ((1 - usual**count) * (count / _seen(use, usage, key, value)) ** 2 for key, count in counts.items()),
        default=0.0,
    )


def _chance(use: SlotUsage, usage: Usage, key: str, value: str) -> float:
    """That a request with this key means this value."""
    usual = use.unspelled[value] / (usage.examples + 2)
    return (use.triggers.get(key, {}).get(value, 0) + _CAUTION * usual) / (_seen(use, usage, key, value) + _CAUTION)


def _seen(use: SlotUsage, usage: Usage, key: str, value: str) -> int:
    """In how many examples a key could have stood for a value. One that also spells the value says nothing of it."""
    return usage.wording.get(key, 0) - use.spelled.get((key, value), 0)
