"""The stretches of a request that could be a slot's value. `clues` weighs them, and `search` chooses among them."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from kernel_host.routing.catalogue.slot import TEXTS, WHOLE, Slot, Type
from kernel_host.routing.catalogue.usage import UNSEEN, SlotUsage
from kernel_host.routing.parse.places import Place, region
from kernel_host.routing.parse.words import NOT, PLAIN, SQL, Kind
from kernel_host.routing.read import closed
from kernel_host.routing.read.values import split
from kernel_host.routing.read.view import View

Item = tuple[int, int, Any]
"""Where one value starts and stops, and the value if finding the words has already settled it."""
_STANDS_ALONE = SQL | {Kind.JSON, Kind.URL, Kind.TEXT}
_OUTVOTED = 0.75
"""A word is no part of a free value if another label leads that slot by this much."""
_FAVOURED = 0.3
_LONGEST = {Type.NAME: 4, Type.PHRASE: 7, Type.PROSE: 7}
_ARITHMETIC = (Kind.NUMBER, Kind.SUM)


@dataclass(slots=True, eq=False)
class Span:
    slot: Slot
    start: int
    stop: int
    items: list[Item]
    """One, or for a list several."""
    clues: dict[str, float]
    score: float


def stretches(view: View, slot: Slot, column: int) -> Iterator[list[Item]]:
    """Each possible value of a slot, as its items."""
    items = list(_items(view, slot, view.entry.usage.slots.get(slot.name, UNSEEN), column))
    if slot.many:
        items += [
            (at, at + 1, None)
            for at, word in enumerate(view.words)
            if word.kind is Kind.JSON and slot.type is not Type.JSON
        ]
    for item in items:
        chain = [item]
        yield chain
        while slot.many and (following := _next_item(view, items, chain[-1])):
            chain = [*chain, following]
            yield chain


def _next_item(view: View, items: list[Item], last: Item) -> Item | None:
    """Items stand apart by a comma or "and"; values that show their own type need only a space."""
    words, at = view.words, last[1]
    while at < len(words) and not words[at].classes.isdisjoint(("joiner", "article")):
        at += 1
    is_apart = at > last[1] or (at < len(words) and words[at].kind not in (Kind.NAME, Kind.WORD))
    following = [item for item in items if item[0] == at and is_apart]
    whole = [item for item in following if item[1] == len(words) or words[item[1]].kind is not Kind.NAME]
    return min(whole or following, key=lambda item: item[1], default=None)


def _items(view: View, slot: Slot, use: SlotUsage, column: int) -> Iterator[Item]:
    words = view.words
    if slot.parts:
        for at, word in enumerate(words):
            if (word.kind in use.kinds or (word.kind in slot.kinds and slot.layout != WHOLE)) and (
                values := split(slot, word.text)
            ):
                yield at, at + 1, values
    elif slot.type in TEXTS:
        yield from _texts(view, slot, use, column)
    elif slot.type in (Type.CHOICE, Type.BOOLEAN):
        yield from closed.spelled(slot, view.sentence)
    elif slot.type is Type.ZONE:
        yield from _zones(view, use)
    elif slot.type is Type.EXPRESSION:
        yield from _expressions(view, use)
    else:
        for at, word in enumerate(words):
            if word.kind in slot.kinds:
                yield at, at + 1, None
            elif "one" in word.classes and slot.type is Type.NUMBER and at + 1 < len(words):
                yield from [(at, at + 1, 1)] * (view.sentence.language.units.get(words[at + 1].lower) in slot.units)
        if use.kinds and not use.kinds.keys() <= slot.kinds and slot.type in (Type.DATE, Type.TIME):
            yield from (
                item
                for item in _texts(view, slot, use, column)
                if item[1] > item[0] + 1 or words[item[0]].kind not in slot.kinds
            )


def _zones(view: View, use: SlotUsage) -> Iterator[Item]:
    words, taken = view.words, -1
    for at, word in enumerate(words):
        if (
            isinstance(word.value, Place)
            and at > taken
            and (word.kind is Kind.PLACE or view.roles[at] not in ("own", "known") or word.lower in use.values)
        ):
            after = at + 1 + (at + 2 < len(words) and words[at + 1].key == ",")
            is_code = after < len(words) and len(words[after].text) == 2
            has_region = after < len(words) and region(words[after]) and word.value.rank in ("city", "town")
            taken = (
                after if has_region and (not is_code or words[after].text.isupper() or not words[after].classes) else at
            )
            yield at, taken + 1, None


def _expressions(view: View, use: SlotUsage) -> Iterator[Item]:
    """Each whole run of arithmetic. A part of one would be another sum."""
    words, start = view.words, 0
    while start < len(words):
        stop = start
        while stop < len(words) and (
            words[stop].kind in _ARITHMETIC
            or words[stop].key in use.inner
            or words[stop].key in "$€£"
            or not words[stop].classes.isdisjoint(("arithmetic", "within_sum"))
        ):
            stop += 1
        inside = [
            at
            for at in range(start, stop)
            if not words[at].is_glue or "arithmetic" in words[at].classes or words[at].key in "()$€£"
        ]
        run = words[inside[0] : inside[-1] + 1] if inside else []
        if any(word.kind is Kind.SUM or (word.kind is Kind.NUMBER and len(run) > 1) for word in run):
            yield inside[0], inside[-1] + 1, None
        elif start < len(words) and words[start].quoted:
            yield start, start + 1, None
        start = stop + 1


def _texts(view: View, slot: Slot, use: SlotUsage, column: int) -> Iterator[Item]:
    words, roles, size = view.words, view.roles, len(view.words)
    is_prose = use.is_prose(slot)
    takes_words = not PLAIN.isdisjoint(slot.kinds) or not PLAIN.isdisjoint(use.kinds) or "place" in slot.roles
    leads = [row[column] - max(row) if column < len(row) else -row[0] for row in view.votes] or [0.0] * size
    favoured = [column < len(row) and row[column] > _FAVOURED for row in view.votes] or [False] * size
    longest = max(_LONGEST.get(slot.type, 1), use.longest + 2) if takes_words else 1
    # After a lone colon, a tool's only free text takes all that follows.
    colons = [at + 1 for at, word in enumerate(words) if word.key == ":"] if is_prose and slot.required else []
    dictated = colons[0] if len(colons) == 1 and not any(word.quoted for word in words) else size
    for start, first in enumerate(words):
        is_introduced = start > 0 and "introducer" in words[start - 1].classes
        if "here" in first.classes and "folder" in slot.roles:
            yield start, start + 1, "."
            continue
        if is_prose and start > dictated:
            break
        if first.quoted or first.kind in _STANDS_ALONE or not takes_words:
            is_expected = first.kind in slot.kinds or first.kind in use.kinds
            if not first.text:
                continue
            if is_expected or (first.quoted and slot.kinds.isdisjoint(SQL)) or (takes_words and first.kind is Kind.URL):
                yield start, start + 1, None
            if not (is_prose and is_introduced and start + 1 < size):
                continue
        if (
            is_prose
            and takes_words
            and (
                is_introduced
                or (
                    start
                    and roles[start - 1] != "unknown"
                    and leads[start] > -_OUTVOTED
                    and first.classes.isdisjoint(("introducer", "preposition"))
                    and roles[start] != "own"
                )
            )
        ):
            yield from (
                (start, stop, None) for stop in _prose_ends(view, start, longest) if first.kind is not Kind.MARK
            )
            continue
        if not (is_introduced or favoured[start] or _may_be_edge(view, start)) or "introducer" in first.classes:
            continue
        for stop in range(start + 1, min(start + longest, size) + 1):
            last = words[stop - 1]
            is_outvoted = (
                leads[stop - 1] < -_OUTVOTED and roles[stop - 1] not in ("value", "name") and not is_introduced
            )
            if (
                (is_outvoted and (stop == start + 1 or roles[stop - 1] in ("own", "known")))
                or last.kind in _STANDS_ALONE
                or last.quoted
            ):
                break
            if (
                last.kind is Kind.MARK
                and last.key not in use.inner
                and not (last.key == "," and stop < size and region(words[stop]))
            ):
                break
            if not is_outvoted and (
                favoured[stop - 1] or _may_be_edge(view, stop - 1) or (is_introduced and stop == size)
            ):
                yield start, stop, None


def _may_be_edge(view: View, at: int) -> bool:
    word = view.words[at]
    if view.roles[at] == "own":
        return word.kind is not Kind.WORD or (at not in view.sentence.heads and word.key not in view.entry.profile.name)
    return (
        (view.roles[at] != "glue" or word.kind is Kind.NAME)
        and word.key != NOT
        and word.kind is not Kind.FLAG
        and "sequence" not in word.classes
        and (view.roles[at] != "known" or "asking" not in word.classes or at not in view.sentence.heads)
    )


def _prose_ends(view: View, start: int, longest: int) -> Iterator[int]:
    """Free text runs to the end of the request, or up to something that could start its next part."""
    words, labels = view.words, view.entry.profile.labels
    is_dictated = words[start - 1].key == ":" and start > 0
    for stop in range(start + 1, len(words)):
        word = words[stop]
        if is_dictated:
            following = [one.key for one in words[stop + 1 : stop + 3]]
            if "joiner" in word.classes and following[1:] == [":"] and following[0] in labels:
                yield stop
            continue
        is_break = (
            not word.classes.isdisjoint(("preposition", "mark", "polite", "joiner"))
            or view.roles[stop] in ("own", "value")
            or word.key in view.entry.profile.labels
        )
        if is_break and not words[stop - 1].is_glue and stop - start <= longest + 6:
            yield stop
    yield len(words)
