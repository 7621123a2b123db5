"""What stands around a value: the word before it, the word after it, and the relation that they give it."""

from kernel_host.routing.catalogue.slot import HIGH_END, LOW_END, Slot, Type
from kernel_host.routing.parse.sentence import Sentence
from kernel_host.routing.parse.words import NOT, UNTYPED, Kind

_TRANSPARENT = frozenset({"article", "possessive", "polite"})
_STRICT = frozenset({"above", "below", "since", "until", "by", "without", "first", "last"})
"""Relations that change what a value means, so that a slot has to be made for them."""


def cue_at(sentence: Sentence, start: int) -> int:
    """The place of the word that introduces the value at `start`, or -1. Articles and currency signs do not count."""
    words, at = sentence.words, start - 1
    while at >= 0 and (not _TRANSPARENT.isdisjoint(words[at].classes) or words[at].key in "$€£("):
        at -= 1
    return at


def before(sentence: Sentence, start: int) -> str:
    at = cue_at(sentence, start)
    return sentence.words[at].key if at >= 0 else ""


def after(sentence: Sentence, stop: int) -> str:
    words = sentence.words
    return words[stop].key if stop < len(words) and "polite" not in words[stop].classes else ""


def relation(sentence: Sentence, start: int, slot: Slot) -> str:
    """As `from` in "from line 10", where the slot's own name stands between. Empty if there is none."""
    words, at = sentence.words, cue_at(sentence, start)
    while at >= 0:
        word = words[at]
        if found := "without" if word.key == NOT else sentence.language.relations.get(word.lower.lstrip("-")):
            if found in ("first", "last") and relation(sentence, at, slot) == "without":  # "skip the first 10"
                return "without"
            return found if found != "by" or slot.type is Type.NUMBER or "preposition" in word.classes else ""
        if word.classes >= {"turning", "preposition"} and at - 1 not in sentence.heads:  # "move Sam off premium"
            return "from" if words[at - 1].kind not in UNTYPED or words[at - 1].kind is Kind.NAME else ""
        if not ("link" in word.classes or word.key in slot.labels or word.key[0] == NOT) or word.kind is Kind.NUMBER:
            break
        at = cue_at(sentence, at)
    return ""


def bound_after(sentence: Sentence, stop: int) -> int | None:
    """The place of the "or more" that belongs to a value, as in "9 seats or more", or of "latest" in "the 9 latest"."""
    if stop < len(sentence.words) and sentence.language.relations.get(sentence.words[stop].lower) in ("first", "last"):
        return stop if stop + 1 < len(sentence.words) and not sentence.words[stop + 1].is_glue else None
    for at, word in enumerate(sentence.words[stop : stop + 4], stop):
        if word.key in ("≥", "≤") and word.text != word.key:
            return at
        if word.kind is not Kind.WORD:
            break
    return None


def agreement(said: str, slot: Slot) -> int:
    """1 if a relation is one that a slot asks for, -1 if it gives the value another meaning, else 0."""
    meant = slot.relations
    if said in meant:
        return 1
    if any(said in end and meant & end for end in (LOW_END, HIGH_END)):
        if slot.type is Type.NAME and said in ("since", "until") and meant.isdisjoint(_STRICT):
            return 0  # an older file is no destination
        return int(said not in ("from", "to") or slot.type is not Type.NUMBER or meant.isdisjoint(("above", "below")))
    is_opposite = (said in LOW_END and meant & HIGH_END) or (said in HIGH_END and meant & LOW_END)
    is_measured = slot.type in (Type.NUMBER, Type.DATE, Type.TIME, Type.ZONE) or said == "without"
    is_in_series = said in ("since", "until") and slot.type is Type.NAME and "place" not in meant  # "before A-7"
    return -1 if is_opposite or (said in _STRICT and is_measured) or is_in_series or "without" in meant else 0
