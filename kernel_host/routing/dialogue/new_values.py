"""Which words of a follow-up could be new values. The earlier call is the best example of what each looks like."""

import re
from typing import Any

from kernel_host.routing.catalogue.slot import TEXTS, Slot, Type
from kernel_host.routing.dialogue.wording import MARKS, is_one, listed_classes
from kernel_host.routing.parse.scan import scan
from kernel_host.routing.parse.words import PLAIN, Kind
from kernel_host.routing.read.draft import Draft
from kernel_host.routing.read.search import spans_of
from kernel_host.routing.read.span import Span
from kernel_host.routing.read.view import Context, View

NAMING = frozenset({"label_before", "label_after", "introduced"})
"""The clues with which a request says which argument a value is."""
_CUES = NAMING | {"relation_fits", "seen_before", "seen_value"}
WORDS = PLAIN | {Kind.PLACE, Kind.TEXT}
_PATHS = frozenset({Kind.PATH, Kind.FILE, Kind.MEDIA})
_NO_VALUES = MARKS | {"polite", "pronoun", "plural", "preposition", "filler", "light"}
_AKIN = 0.25
"""Two words whose vectors are this near are of one sort."""
_PERIOD = re.compile(r"(?<![a-z])(?:day|week|month|year)")
_LOOKED_AT = 200
"""So much of an old value shows its kind."""


def new_values(view: View, context: Context) -> list[Span]:
    spans = spans_of(view)
    members = {at for span in spans if span.slot.type is Type.CHOICE for at in range(span.start, span.stop)}

    def is_meant(span: Span) -> bool:
        name, first = span.slot.name, view.words[span.start]
        if context.asked and name != context.asked and name in context.values:
            return False  # "not Toronto, Vancouver" changes nothing else
        if first.quoted or _is_named(span):
            return True
        if _is_talk(view, span) or (span.target.is_prose and not view.profile.reads):
            return False  # any remark could pass for a text
        is_option = name not in context.values and span.slot.type is Type.NAME and not span.slot.required
        if is_option and first.kind is Kind.NUMBER and _CUES.isdisjoint(span.clues):
            return False  # and any number for an id
        if context.asked or name not in context.values or span.slot.type not in TEXTS or not is_as_typed(span):
            return True
        is_member = members.issuperset(range(span.start, span.stop))
        return not is_member and is_alike(view, context.values[name], span, WORDS, _PATHS)

    spans = list(filter(is_meant, spans))
    # A number or an id that can replace a value, or that has its label, fills no further argument without a cue.
    typed = (span for span in spans if view.words[span.start].kind not in WORDS)
    claimed = {span.start for span in typed if span.slot.name in context.values or _is_named(span)}
    return [
        one for one in spans if one.start not in claimed or one.slot.name in context.values or _CUES & one.clues.keys()
    ]


def _is_named(span: Span) -> bool:
    return not NAMING.isdisjoint(span.clues)


def superseded(call: Draft, context: Context) -> set[str]:
    """The old values that say when, if a new one does so in another way and no example has both.

    So "and the weekend?" takes the place of "tomorrow".
    """
    slots, usage = call.view.entry.slots, call.view.usage.slots
    new = [usage[name] for name in call.values if name in usage and usage[name].stated and _says_when(slots[name])]
    old = (slots[name] for name in context.values.keys() - call.values.keys() if name in slots and name in usage)
    return {slot.name for slot in old if _says_when(slot) and any(not use.partners & slot.bits for use in new)}


def _says_when(slot: Slot) -> bool:
    names = " ".join([*slot.words, *map(str, slot.choices.values())])
    return not (slot.required or slot.relations) and (slot.type is Type.DATE or bool(_PERIOD.search(names)))


def _is_talk(view: View, span: Span) -> bool:
    """It starts or ends in a word such as "again", is the "one" of "the other one", or is a bare "yes" or "no"."""
    first, last = view.words[span.start], view.words[span.stop - 1]
    if first.kind is Kind.NUMBER:
        return is_one(view, span.start)
    if not is_as_typed(span):
        return bool(first.classes & {"yes", "no"}) and all(word is first or word.is_glue for word in view.words)
    if "seen_value" not in span.clues and all(word.key in view.profile.labels for word in (first, last)):
        return True
    return any(word.kind is Kind.WORD and listed_classes(word, view.language) & _NO_VALUES for word in (first, last))


def is_as_typed(span: Span) -> bool:
    """Whether its value is its words, and not an enum's member or the like."""
    return span.items[0][2] is None


def is_alike(view: View, old: Any, span: Span, *families: frozenset[Kind]) -> bool:
    """Whether a span is of an old value's kind, or both are of one of these families."""
    words = scan(str(old[0] if isinstance(old, list) else old)[:_LOOKED_AT], view.language)
    kinds = {word.kind for word in (*words[:1], view.words[span.start])}
    return len(kinds) == 1 or any(kinds <= family for family in families)


def is_stray_word(view: View, span: Span, old: str) -> bool:
    """Whether a value is an everyday word that no example has, and unlike the old value in both form and sense."""
    word, old, term = view.words[span.stop - 1], old.lower()[:_LOOKED_AT], view.request.encoder.term
    if (
        word.kind is not Kind.WORD
        or not is_as_typed(span)
        or "seen_value" in span.clues
        or term(word.lower).rarity >= 1
    ):
        return False
    is_inflected_alike = old[-1:] == word.lower[-1] and word.key != word.lower and view.language.key(old) != old
    return not (old.isalpha() and (is_inflected_alike or term(word.lower).vector.dot(term(old).vector) > _AKIN))
