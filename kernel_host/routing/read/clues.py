"""What speaks for and against a stretch of words as a slot's value. Each clue has one fitted weight."""

from kernel_host.routing.catalogue.slot import TEXTS, Slot, Type
from kernel_host.routing.catalogue.usage import UNSEEN, SlotUsage, outline
from kernel_host.routing.parse.words import PLAIN, Kind
from kernel_host.routing.read.spans import Item
from kernel_host.routing.read.surroundings import agreement, cue_at, relation
from kernel_host.routing.read.view import View

Clues = dict[str, float]
_TAKES = {role: f"takes_{role}" for role in ("own", "known", "glue", "unknown", "name", "value")}
_VAGUE = frozenset(
    {"vague", "pronoun", "me", "constraint", "asking", "filler", "article", "possessive", "polite", "ordinal"}
)
_CAPITALISED = (Kind.NAME, Kind.PLACE)
_PATTERNED = (Kind.CODE, Kind.COMPOUND)
_LEAST_VOTE = -0.3
"""Free text may hold any word, so no word counts against it by more than this."""


def opening(view: View, slot: Slot, start: int) -> Clues:
    """The clues of a value's first word and of what stands before it."""
    entry, words, first = view.entry, view.words, view.words[start]
    use, profile = entry.usage.slots.get(slot.name, UNSEEN), entry.profile
    clues: Clues = {"required": 1.0} if slot.required else {}
    if slot.type in (Type.DATE, Type.TIME) and first.kind not in slot.kinds:
        clues["odd_kind"] = 1.0
    elif slot.type not in TEXTS or slot.parts:
        clues["typed"] = 1.0
    elif first.quoted and (Kind.TEXT in use.kinds or first.kind is Kind.TEXT):
        clues["quoted"] = 1.0
    elif first.kind not in slot.kinds and first.kind not in use.kinds:
        clues["odd_kind"] = float(not use.is_prose(slot))
    elif first.kind not in PLAIN and (first.kind in use.kinds or len(slot.kinds) < 7):
        clues["typed"] = 1.0
    at = cue_at(view.sentence, start)
    said = relation(view.sentence, start, slot)
    if fits := said and (1 if said in use.relations and said != "place" else agreement(said, slot)):
        clues["relation_fits" if fits > 0 else "relation_clashes"] = 1.0
    elif "without" in slot.relations and slot.type is not Type.BOOLEAN and not use.stated:
        clues["relation_clashes"] = 1.0
    elif slot.relations & {"from", "to"} and start and slot.type in (Type.ZONE, Type.CHOICE):
        # What is converted stands right by its unit or its place: "100 USD", "3pm in Tokyo".
        measure = words[start - 1 - (said == "place" and start > 1)]
        if measure.kind in (Kind.TIME, Kind.NUMBER):
            clues["relation_fits"] = 1.0 if "from" in slot.relations else -1.0
    if (
        start
        and words[start - 1].key in "$€£"
        and (
            "count" in slot.roles
            or "id" in slot.roles
            or (slot.units and view.sentence.language.units[words[start - 1].key] not in slot.units)
        )
    ):
        clues["other_label"] = 1.0
    if view.context and (
        slot.name == view.context.asked or (slot.name in view.context.values and not view.context.asked)
    ):
        clues["expected"] = 1.0
    if (words[at].key if at >= 0 else "") in use.before:
        clues["seen_before"] = 1.0
    if at < 0:
        return clues
    cue = words[at]
    is_introduced = "introducer" in cue.classes
    if (
        ("link" in cue.classes or is_introduced or said == "to")
        and at
        and (words[at - 1].key in profile.labels or (words[at - 1].key in profile.nouns and said != "to"))
    ):
        cue = words[at - 1] if said != "to" or words[at - 1].key in slot.labels else cue
    if cue.kind is Kind.FLAG and at and words[at - 1].key in profile.labels:  # "tail -n 5"
        cue = words[at - 1]
    if cue.key in slot.labels:
        clues["label_before"] = 1.0
    elif cue.key in profile.labels and cue.key not in profile.name:
        clues["other_label"] = 1.0
    elif cue.key in slot.described:
        clues["described"] = 1.0
    if (
        is_introduced
        and slot.type in TEXTS
        and (slot.type is not Type.NAME or words[at].key != ":")
        and (slot.type is not Type.PROSE or slot.required or words[at].key == ":")
    ):
        clues["introduced"] = 1.0
    if cue.key in profile.own and (slot.required or len(entry.slots) == 1):
        clues["object"] = 1.0
    if slot.type in TEXTS and at == start - 1 and not first.quoted:
        _cut(view, slot, at, start, clues)
    return clues


def closing(view: View, slot: Slot, stop: int) -> Clues:
    """The clues of what stands after a value."""
    entry, words = view.entry, view.words
    use, profile = entry.usage.slots.get(slot.name, UNSEEN), entry.profile
    if stop == len(words) or (stop + 1 == len(words) and "polite" in words[stop].classes):
        return {
            "ends_request": float(slot.type in TEXTS and slot.type is not Type.NAME),
            "seen_after": float("" in use.after),
        }
    word = words[stop]
    clues: Clues = {"seen_after": 1.0} if word.key in use.after else {}
    unit = view.sentence.language.units.get(word.lower) if slot.type is Type.NUMBER else None
    if word.key in slot.labels or unit in slot.units:
        clues["label_after"] = 1.0
    elif unit and (slot.units or not clues):
        clues["other_label"] = 1.0
    elif word.key in profile.nouns and ("count" in slot.roles or slot.type is not Type.NUMBER):
        clues["noun_after"] = 1.0
    elif word.key in slot.described:
        clues["described"] = 1.0
    if slot.type in TEXTS and not words[stop - 1].quoted:
        _cut(view, slot, stop, stop - 1, clues)
    return clues


def _cut(view: View, slot: Slot, outside: int, edge: int, clues: Clues) -> None:
    """A value seldom ends in the middle of a name, or beside a word that nothing explains."""
    if (
        view.words[outside].kind in _CAPITALISED
        and view.words[edge].kind in _CAPITALISED
        and view.roles[outside] != "own"
    ):
        clues["cuts_name"] = 1.0
    elif view.roles[outside] == "unknown" and view.words[edge].kind in PLAIN and not view.words[outside].classes:
        clues["cuts_phrase"] = 3.0 if slot.type is Type.PHRASE else 1.0


def inside(view: View, slot: Slot, column: int, items: list[Item]) -> Clues:
    """The clues of the words that a value takes from the wording."""
    words, roles, trust = view.words, view.roles, view.entry.trust
    use = view.entry.usage.slots.get(slot.name, UNSEEN)
    is_prose = slot.type in TEXTS and use.is_prose(slot)
    clues: Clues = {}
    lead, (start, stop, _) = 0.0, items[0]
    if is_prose and start and "introducer" in words[start - 1].classes and stop > start + 1:
        return {"dictated": 1.0, "takes_unknown": min(stop - start, 3)}
    for start, stop, settled in items:
        for at in range(start, stop):
            name = _TAKES[roles[at]]
            if settled is not None or slot.type is Type.EXPRESSION:
                name = "takes_value" if roles[at] != "own" else name
            elif is_prose and at > start:
                name = "prose_word" if roles[at] in ("own", "known", "glue") else "takes_unknown"
            clues[name] = clues.get(name, 0.0) + 1
            if view.votes:
                row = view.votes[at]
                vote = (row[column] if column < len(row) else 0.0) - row[0]
                lead += max(vote, _LEAST_VOTE) if is_prose and at > start else vote
        if settled is None and (
            slot.type in TEXTS or (slot.type in (Type.DATE, Type.TIME) and words[start].kind in PLAIN)
        ):
            _free(view, use, start, stop, is_prose or slot.type is Type.PHRASE, clues)
    first = words[items[0][0]]
    if (
        first.kind is Kind.CODE
        and slot.type is Type.NAME
        and len(prefix := first.lower.partition("-")[0]) > 2
        and any(word.startswith(prefix) for word in slot.words)
    ):
        clues["seen_value"] = 1.0  # "task-7" says itself what it is
    if view.votes:
        clues["votes"] = lead * trust
    return clues


def _free(view: View, use: SlotUsage, start: int, stop: int, is_long: bool, clues: Clues) -> None:
    words = view.words[start:stop]
    if " ".join([word.lower for word in words]) in use.values:
        clues["seen_value"] = 1.0
    elif len(words) == 1 and words[0].kind in _PATTERNED and outline(words[0].text) in use.outlines:
        clues["seen_value"] = 0.6
    elif all(
        (
            word.kind is Kind.WORD
            and (not _VAGUE.isdisjoint(word.classes) or (is_long and word.key in view.entry.profile.own))
        )
        or {"calendar", "constraint"} <= word.classes
        or ("typo" in word.classes and view.roles[start] == "own")
        for word in words
    ):
        clues["vague"] = 1.0
    if not is_long and stop - start > max(use.longest, 1):
        clues["longer_name"] = clues.get("longer_name", 0.0) + sum(
            word.kind not in _CAPITALISED for word in words[max(use.longest, 1) :]
        )
