"""Requests that a tool's name, description, schema and capabilities suggest, the most telling first."""

from collections.abc import Iterator

from kernel_host.routing.calls.grammar import Grammar
from kernel_host.routing.calls.slots import Slot, Type
from kernel_host.routing.text.atoms import Kind
from kernel_host.routing.text.lexicon import ASKING, FILLER, SHELL_WORDS, SYNONYMS, key_of, keys
from kernel_host.routing.tool import name_words

_SHOWN = (
    *(Kind.URL, Kind.EMAIL, Kind.SELECT, Kind.MODIFY, Kind.DEFINE, Kind.GLOB, Kind.TIME, Kind.DATE),
    *(Kind.FILE, Kind.MEDIA, Kind.SUM, Kind.JSON),
)
_PREPOSITIONS = ("from", "to", "for", "in", "called", "since")


def templates(grammar: Grammar) -> Iterator[str]:
    """Masked texts, as the encoder sees requests."""
    tool = grammar.tool
    name = " ".join(tool.words)
    required = [slot for slot in grammar.slots.values() if slot.required]
    values = "".join(_phrase(slot, cued=index > 0) for index, slot in enumerate(required[:4]))
    described = " ".join(tool.sentences)[:300].lower()
    yield f"{name}: {described}"
    yield f"{name}{values}"
    yield from (sentence[:200].lower() for sentence in tool.sentences[:1])
    yield name
    if tool.examples:
        return
    if described and described != name:
        yield f"can you help me {described}"
        yield " ".join(dict.fromkeys(word for word in name_words(described) if key_of(word) not in FILLER | ASKING))
    yield from (f"{word}{values}" for word, means in SHELL_WORDS.items() if keys(means) <= grammar.name)
    if tool.has_group and not grammar.topic <= grammar.name:
        yield f"{' '.join(name_words(tool.group))} {name}{values}"
    for verb in (word for word in tool.words if key_of(word) in SYNONYMS):
        yield from (f"{name.replace(verb, other, 1)}{values}" for other in SYNONYMS[key_of(verb)])
    yield from (f"{name} {topic.lower()}" for topic in tool.capabilities)
    for slot in grammar.slots.values():
        if not slot.required:
            yield f"{name}{values} {' '.join(slot.words)}{_phrase(slot, cued=False)}"
        yield from (f"{name} {' '.join(name_words(str(member)))}" for member in list(slot.choices.values())[:8])


def _phrase(slot: Slot, *, cued: bool) -> str:
    if slot.type is Type.BOOLEAN:
        return ""
    cue = next((f" {word}" for word in _PREPOSITIONS if key_of(word) in slot.cues and cued), "")
    if slot.type is Type.NUMBER or slot.type is Type.ZONE:
        return f"{cue} {Kind.NUMBER if slot.type is Type.NUMBER else Kind.PLACE}"
    shown = next((kind for kind in _SHOWN if kind in slot.kinds and slot.type is not Type.CHOICE), None)
    return f"{cue} {shown or ' '.join(slot.words)}"
