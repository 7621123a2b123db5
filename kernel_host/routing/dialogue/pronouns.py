"""What "it", "them" and "there" could stand for. Each reading is written out, and then routed like any request."""

from collections.abc import Iterator, Sequence
from typing import Any

from kernel_host.routing.catalogue.slot import Slot, Type
from kernel_host.routing.catalogue.usage import UNSEEN
from kernel_host.routing.dialogue.history import Earlier
from kernel_host.routing.parse.sentence import Sentence
from kernel_host.routing.parse.words import Kind


def points(sentence: Sentence, at: int) -> bool:
    """Whether a word is a pronoun that stands for something, unlike "it" in "what time is it"."""
    words, classes = sentence.words, sentence.words[at].classes
    if "pronoun" not in classes or ("near" in classes and at + 1 < len(words) and not words[at + 1].is_glue):
        return False
    has_copula = any("copula" in word.classes for word in words[max(at - 1, 0) : at + 2])
    return "pointer" in classes or "plural" in classes or not has_copula


def written_out(sentence: Sentence, turn: Sequence[Earlier]) -> Iterator[tuple[str, Any]]:
    """The request with each thing of the last turn in its pronoun's place, and that thing."""
    if (at := _pronoun(sentence)) is None:
        return
    words, word, language = sentence.words, sentence.words[at], sentence.language
    has_noun = "pointer" in word.classes and any(
        one.kind is Kind.WORD and not one.is_glue for one in words[at + 1 : at + 2]
    )
    before, after = sentence.text[sentence.opening.start : word.start], sentence.text[words[at + has_noun].end :]
    for value, label in (thing for call in turn for thing in _things(call)):
        items = value if isinstance(value, list) else [value]
        if not items or (len(items) > 1) != ("plural" in word.classes):
            continue
        said = ", ".join(f'"{item}"' if " " in str(item) else str(item) for item in items)
        if has_noun:
            said = f"{words[at + 1].text} {said}"
        elif "elsewhere" in word.classes and not (at and "preposition" in words[at - 1].classes):
            said = f"{language.data['relations']['place'].split()[0]} {said}"
        elif label and language.key(label) not in sentence.keys:
            said = f"{label} {said}"
        yield f"{before}{said}{after}", items[0]


def _pronoun(sentence: Sentence) -> int | None:
    """The last one that points at something. "That one" picks from a result, which is not read."""
    words = sentence.words
    picks = [at for at, word in enumerate(words) if "picks" in word.classes]
    places = [
        at for at, word in enumerate(words) if "pronoun" in word.classes and at not in picks and at + 1 not in picks
    ]
    return max([at for at in places if points(sentence, at)] or places, default=None)


def _things(call: Earlier) -> Iterator[tuple[Any, str]]:
    """What a call named, each with the noun that a bare id needs. Its required things hide the others."""
    slots = [slot for name in call.values if (slot := call.entry.slots.get(name)) and _names_a_thing(slot, call)]
    for slot in [slot for slot in slots if slot.required] or slots:
        is_number = str(call.values[slot.name]).isdigit() and len(slot.words) > 1
        yield call.values[slot.name], slot.words[0] if is_number else ""


def _names_a_thing(slot: Slot, call: Earlier) -> bool:
    if slot.type is Type.NAME:
        return not call.entry.usage.slots.get(slot.name, UNSEEN).is_prose(slot)
    return (
        slot.type is Type.ZONE
        or (slot.type is Type.NUMBER and "id" in slot.roles)
        or (slot.type is Type.CHOICE and not slot.required)
    )
