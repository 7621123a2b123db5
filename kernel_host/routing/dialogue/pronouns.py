"""What "it", "them" and "there" could stand for. Each reading is written out, and then routed like any request."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from kernel_host.routing.catalogue.entry import Entry
from kernel_host.routing.catalogue.slot import Slot, Type
from kernel_host.routing.catalogue.usage import UNSEEN
from kernel_host.routing.dialogue.edits import doubted
from kernel_host.routing.dialogue.history import PastCall
from kernel_host.routing.dialogue.wording import PLAUSIBLE, Decide, listed_classes, points, says_what_to_do
from kernel_host.routing.judge.evidence import Doubt
from kernel_host.routing.language import schema_keys
from kernel_host.routing.parse.scan import scan
from kernel_host.routing.parse.sentence import Sentence
from kernel_host.routing.parse.words import Kind
from kernel_host.routing.pipeline import Outcome, Pipeline
from kernel_host.routing.read.draft import Draft

_LONGEST_PHRASE = 200
_NEIGHBOURING = ("since", "until", "above", "below")


@dataclass(frozen=True, slots=True)
class Thing:
    """Something that an earlier call named."""

    values: dict[str, Any]
    """By their slots' names."""
    call: PastCall
    said: str
    """The words that stand for it."""
    place: range
    """The characters of the new text that came in for the pronoun and its noun."""


def without_pronoun(
    pipeline: Pipeline, sentence: Sentence, turn: Sequence[PastCall], decide_alone: Decide
) -> Iterator[Outcome]:
    """The plausible calls that a request makes once its pronoun is written out."""
    for text, thing in _written_out(sentence, turn):
        found = decide_alone(text)
        if not (found.tried and found.decision.certainty > PLAUSIBLE and _is_taken(thing, found.tried.call)):
            continue
        call, before = found.tried.call, thing.call
        is_same = call.view.entry is before.entry and found.tried.values == before.values
        is_owner = any(word.classes >= {"pronoun", "possessive"} for word in sentence.words)
        if not _asks_for(call, thing, strictly=is_same or is_owner) or (is_owner and _owns_its_like(call, thing)):
            continue
        is_renamed = not thing.values.keys() <= call.values.keys()
        yield doubted(pipeline, found, Doubt("follow_up", text, {"bias": 1.0, "pronoun": 1.0 + is_renamed}))


def _asks_for(call: Draft, thing: Thing, *, strictly: bool) -> bool:
    """Whether the user's own words ask for the tool, as those of "love this page" do not.

    Strictly, the tool knows them all: "its comments", but not "its id" or "is it a good one", which are in the result.
    """
    view = call.view
    rest = [at for at, word in enumerate(view.words) if at not in call.covered and word.start not in thing.place]
    if not strictly:
        return any(says_what_to_do(view, at) for at in rest)
    rest = [at for at in rest if "asking" not in view.words[at].classes]
    return all(view.roles[at] != "unknown" for at in rest) and any(
        says_what_to_do(view, at) and view.words[at].key not in view.profile.labels for at in rest
    )


def _owns_its_like(call: Draft, thing: Thing) -> bool:
    """In "the size of its folder", the noun says what kind of value the tool takes, and so means another one."""
    view = call.view
    noun = next((word.key for word in view.words if word.start > thing.place.stop), None)
    spans = (span for span in call.reading.spans if view.words[span.start].start in thing.place)
    return noun not in view.profile.name and any(noun in span.target.use.before for span in spans)


def _written_out(sentence: Sentence, turn: Sequence[PastCall]) -> Iterator[tuple[str, Thing]]:
    """The request with each thing of the last turn in its pronoun's place, and that thing."""
    if (at := _pronoun(sentence)) is None:
        return
    words, pronoun = sentence.words, sentence.words[at]
    following = words[at + 1] if "pointer" in pronoun.classes and at + 1 < len(words) else None
    noun = following if following and following.kind is Kind.WORD and not following.is_glue else None
    before, after = sentence.text[sentence.opening.start : pronoun.start], sentence.text[(noun or pronoun).end :]
    if "elsewhere" in pronoun.classes and not (at and "preposition" in words[at - 1].classes):
        before += f"{sentence.language.data['relations']['place'].split()[0]} "
    for call in turn:
        slots = [slot for slot in _slots(call) if _is_several(call.values[slot.name]) == ("plural" in pronoun.classes)]
        named = [slot for slot in slots if noun and noun.key in slot.labels]
        things = [([slot], _said(call.values[slot.name], slot, call, sentence)) for slot in named or slots]
        if not noun and (phrase := _as_worded(call, slots, sentence)):
            things.append((slots, phrase))
        for parts, said in things:
            head = f"{before}{noun.text} {said}" if noun else f"{before}{said}"
            values = {slot.name: call.values[slot.name] for slot in parts}
            yield f"{head}{after}", Thing(values, call, said, range(len(before), len(head)))


def describes_by_pronoun(sentence: Sentence) -> bool:
    """Whether it means another thing than the pronoun's: "the folder it's in", "the commit before that"."""
    words = sentence.words
    for at in range(2, len(words)) if "pronoun" in sentence.classes or "'" in sentence.text else ():
        word, previous = words[at], words[at - 1]
        if "pronoun" not in listed_classes(word, sentence.language) or word.classes & {"picks", "elsewhere"}:
            continue
        follows_noun = not previous.is_glue and previous.kind is Kind.WORD and "article" in words[at - 2].classes
        is_subject = follows_noun and at + 1 < len(words) and word.classes.isdisjoint(("pointer", "possessive"))
        is_bare = "pointer" not in word.classes or at + 1 == len(words)
        if is_subject or (is_bare and sentence.language.relations.get(previous.lower) in _NEIGHBOURING):
            return True
    return False


def _is_taken(thing: Thing, call: Draft) -> bool:
    """Whether a call has the thing as what it is."""
    old, slots = thing.call.entry.slots, call.view.entry.slots
    is_named_alike = slots is old or len(thing.call.values.keys() & slots.keys()) > 1
    # In "fetch the page and save it", the text to save is a result and not the address.
    prose = {span.slot.name for span in call.reading.spans if span.target.is_prose}

    def fits(name: str, new: str) -> bool:
        if (old[name].type is Type.ZONE) != (slots[new].type is Type.ZONE):  # a place's name is not its zone's
            return call.filled_from[new] == thing.said and "/" not in thing.said
        if old[name].type is Type.PHRASE and slots[new].type is not Type.PHRASE:
            return False  # after a search, "open it" means what was found
        if new in prose or not _items(thing.values[name]) <= _items(call.values[new]):
            return False
        is_number = "id" in old[name].roles & slots[new].roles and str(thing.values[name]).isdigit()
        if is_number and _numbered(old[name], thing.call.entry).isdisjoint(_numbered(slots[new], call.view.entry)):
            return False
        # The id of something that was named is in a result too.
        is_other_id = slots[new].words[-1:] == ["id"] and "name" in old[name].words
        return new == name or not ((is_named_alike and name in slots) or is_other_id)

    return all(any(fits(name, new) for new in call.values) for name in thing.values)


def _numbered(slot: Slot, entry: Entry) -> frozenset[str]:
    """The keys for what an id may be the id of. The number of a page is no breakpoint's."""
    return (entry.profile.language.keys(" ".join(slot.words)) | entry.profile.nouns) - schema_keys("id")


def _pronoun(sentence: Sentence) -> int | None:
    """The last one that points at something. "That one" picks from a result, which is not read."""
    words = sentence.words
    picks = [at for at, word in enumerate(words) if "picks" in word.classes]
    places = [
        at for at, word in enumerate(words) if "pronoun" in word.classes and at not in picks and at + 1 not in picks
    ]
    pointing = [at for at in places if points(sentence, at)]
    # "How big is it" may point after all, but "is there a train" does not.
    return max(pointing or [at for at in places if "elsewhere" not in words[at].classes], default=None)


def _slots(call: PastCall) -> list[Slot]:
    """Those with which a call named a thing. The required ones hide those of another sort."""
    slots = [slot for name in call.values if (slot := call.entry.slots.get(name)) and _names_a_thing(slot, call)]
    sorts = {role for slot in slots if slot.required for role in slot.roles}
    return [slot for slot in slots if slot.required or slot.roles & sorts] or slots


def _names_a_thing(slot: Slot, call: PastCall) -> bool:
    if slot.type is Type.NAME:
        return not call.entry.usage.slots.get(slot.name, UNSEEN).is_prose(slot)
    if slot.type is Type.NUMBER:
        return "id" in slot.roles or (slot.required and slot.roles.isdisjoint(("count", "amount")) and not slot.units)
    if slot.type is Type.PHRASE:
        return slot.required
    return slot.type is Type.ZONE or (slot.type is Type.CHOICE and not slot.required)


def _as_worded(call: PastCall, slots: list[Slot], sentence: Sentence) -> str | None:
    """All its things in the user's own words, with the noun before them: "PR 7 in acme/shop"."""
    text, places = call.text[:_LONGEST_PHRASE], list[int]()
    for slot in slots:
        if not (found := re.search(rf"(?<!\w){re.escape(str(call.values[slot.name]))}(?!\w)", text)):
            return None
        places += found.span()
    if not places:
        return None
    start, stop = min(places), max(places)
    lead = re.search(r"(\w+) #?$", text[:start])
    key = sentence.language.key(lead[1].lower()) if lead else ""
    if lead and (key in call.entry.nouns or key in call.entry.profile.labels) and key not in sentence.keys:
        start = lead.start()
    elif len(slots) == 1:
        return None
    return text[start:stop]


def _is_several(value: Any) -> bool:
    return isinstance(value, list) and len(value) > 1


def _items(value: Any) -> set[str]:
    return set(map(str, value if isinstance(value, list) else [value]))


def _said(value: Any, slot: Slot, call: PastCall, sentence: Sentence) -> str:
    if slot.type is Type.ZONE:
        places = [word for word in scan(call.text[:_LONGEST_PHRASE], sentence.language) if word.kind is Kind.PLACE]
        if len(places) == 1 and places[0].value.zone == value:
            return places[0].text
    items = value if isinstance(value, list) else [value]
    return ", ".join(f'"{item}"' if " " in str(item) else str(item) for item in items)
