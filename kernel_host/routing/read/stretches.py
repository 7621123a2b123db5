"""The stretches of a request that could be a slot's value. `clues` weighs them, and `search` chooses among them."""

from collections.abc import Iterable, Iterator

from kernel_host.routing.catalogue.slot import TEXTS, WHOLE, Slot, Type
from kernel_host.routing.parse.places import Place, region
from kernel_host.routing.parse.words import CURRENCY_SIGNS, Kind, Word
from kernel_host.routing.read import closed
from kernel_host.routing.read.free_text import texts
from kernel_host.routing.read.span import Item, Target
from kernel_host.routing.read.units import converted, factor
from kernel_host.routing.read.values import split
from kernel_host.routing.read.view import View


def stretches(view: View, target: Target) -> list[list[Item]]:
    """Each possible value of a slot, as its items."""
    items = list(_items(view, target))
    found = [[item] for item in items]
    if target.slot.many:
        found += [[(at, at + 1, None)] for at, word in enumerate(view.words) if word.kind is Kind.JSON]
        for chain in found:  # it grows by each list that one more item makes
            if following := _next_item(view, items, chain[-1]):
                found.append([*chain, following])
    return found


def _next_item(view: View, items: list[Item], last: Item) -> Item | None:
    """Items stand apart by a comma or "and"; values that show their own type need only a space."""
    words, at = view.words, last[1]
    while at < len(words) and not words[at].classes.isdisjoint(("joiner", "article")):
        at += 1
    if at == len(words) or (at == last[1] and {words[at - 1].kind, words[at].kind} & {Kind.NAME, Kind.WORD}):
        return None
    if words[at].kind is Kind.WORD and any(word.classes & {"pronoun", "article"} for word in words[at + 1 : at + 2]):
        return None  # "and summarise it"
    following = [item for item in items if item[0] == at]
    uncut = [item for item in following if item[1] == len(words) or words[item[1]].kind is not Kind.NAME]
    return min(uncut or following, key=lambda item: item[1], default=None)


def _items(view: View, target: Target) -> Iterable[Item]:
    slot = target.slot
    if slot.parts:
        return _joints(view, target)
    if slot.type in TEXTS:
        return texts(view, target)
    if slot.type is Type.CHOICE or slot.type is Type.BOOLEAN:
        return closed.spelled(slot, view.sentence)
    if slot.type is Type.ZONE:
        return _zones(view, target)
    if slot.type is Type.EXPRESSION:
        return _expressions(view, target)
    items: list[Item] = [(at, at + 1, None) for at, word in enumerate(view.words) if word.kind in slot.kinds]
    if slot.other_units:
        elsewhere = {
            at for at, word in enumerate(view.words) if view.language.units.get(word.lower) in slot.other_units
        }
        items = [item for item in items if item[1] not in elsewhere]
    if slot.type is Type.NUMBER and slot.units and "one" in view.sentence.classes:  # "an hour"
        units = [view.language.units.get(word.lower) for word in view.words[1:]]
        ones = [(at, unit) for at, unit in enumerate(units) if "one" in view.words[at].classes]
        items += [
            (at, at + 1, one)
            for at, unit in ones
            if (unit in slot.units or factor(unit, slot)) and (one := converted(1, unit, slot))
        ]
    elif slot.type is Type.NUMBER and "one" in view.sentence.classes:
        items += [(at, at + 1, 1) for at in range(len(view.words)) if closed.counts_one(slot, view.sentence, at)]
    if "count" in slot.roles:
        items += [(at, at + 1, 1) for at in range(len(view.words) - 1) if _picks_one(view, slot, at)]
    if slot.type in (Type.DATE, Type.TIME) and not target.use.kinds.keys() <= slot.kinds:
        items += [item for item in texts(view, target) if item not in items]  # its examples have "evening 5"
    return items


def _picks_one(view: View, slot: Slot, at: int) -> bool:
    """ "The latest entry" is a count of 1, where the singular ends its phrase."""
    word, thing, *rest = view.words[at : at + 3]
    if view.language.code != "en" or view.language.relations.get(word.lower) not in slot.relations & {"first", "last"}:
        return False
    is_counted = thing.key in view.profile.own | slot.described and thing.key not in view.profile.topic
    is_plural_elsewhere = f"{thing.lower}s" in f"{view.profile.described} {slot.description}"
    ends = all(not one.classes.isdisjoint(("preposition", "mark", "polite")) for one in rest)
    return is_counted and is_plural_elsewhere and ends


def _joints(view: View, target: Target) -> Iterator[Item]:
    slot = target.slot
    for at, word in enumerate(view.words):
        is_usual = word.kind in target.use.kinds or (word.kind in slot.kinds and slot.layout != WHOLE)
        if is_usual and (values := split(slot, word.text)):
            yield at, at + 1, values


def _zones(view: View, target: Target) -> Iterator[Item]:
    """A place, with its state or country if that follows. Wording is no place, though a town may be called so."""
    words, stop = view.words, 0
    for at, word in enumerate(words):
        if not isinstance(word.value, Place) or at < stop:
            continue
        is_wording = view.roles[at] in ("own", "known") or (at > 0 and "article" in words[at - 1].classes)
        if word.kind is Kind.PLACE or not is_wording or word.lower in target.use.values:
            stop = _with_region(words, at)
            yield at, stop, None


def _with_region(words: list[Word], at: int) -> int:
    """Where a place stops. A code after its comma is its region, even one that the table lacks."""
    has_comma = at + 2 < len(words) and words[at + 1].key == ","
    for word in words[at + 1 + has_comma :][:1]:
        is_code = word.kind is Kind.UPPER and len(word.text) <= 3 and has_comma
        if is_code or (region(word) and (words[at].value.rank in ("city", "town") or word.kind is Kind.UPPER)):
            return at + 2 + has_comma
    return at + 1


def _expressions(view: View, target: Target) -> Iterator[Item]:
    """Each whole run of arithmetic. A part of one would be another sum."""

    def is_arithmetic(word: Word) -> bool:
        return (
            word.kind in (Kind.NUMBER, Kind.SUM)
            or "arithmetic" in word.classes
            or word.key in ("(", ")", *CURRENCY_SIGNS)
        )

    def may_be_inside(word: Word) -> bool:
        is_seen = word.key in target.use.inner and view.language.english(word.lower) == word.lower
        return is_seen or is_arithmetic(word) or "within_sum" in word.classes

    words, start = view.words, 0
    while start < len(words):
        stop = start
        while stop < len(words) and may_be_inside(words[stop]):
            stop += 1
        inside = [
            at
            for at in range(start, stop)
            if is_arithmetic(words[at]) or not words[at].is_glue or "no" in words[at].classes
        ]
        kinds = [words[at].kind for at in inside]
        if Kind.SUM in kinds or (Kind.NUMBER in kinds and len(inside) > 1):
            yield inside[0], inside[-1] + 1, None
        elif words[start].quoted and words[start].text:
            yield start, start + 1, None
        start = stop + 1
