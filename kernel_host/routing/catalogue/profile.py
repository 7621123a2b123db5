"""What a tool's name, description and schema say, before any example: its words, its slots, and likely requests."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice

from kernel_host.routing.catalogue.schema_slots import slots_of
from kernel_host.routing.catalogue.slot import HIGH_END, Slot, Type
from kernel_host.routing.catalogue.tool import Tool
from kernel_host.routing.language import Language, load_language, name_words, opposites, schema_keys
from kernel_host.routing.parse.words import GLUE, PLAIN, Kind

_SHOWN_KINDS = (
    *(Kind.URL, Kind.EMAIL, Kind.SELECT, Kind.MODIFY, Kind.DEFINE, Kind.GLOB, Kind.TIME, Kind.DATE),
    *(Kind.FILE, Kind.MEDIA, Kind.SUM, Kind.JSON, Kind.NUMBER),
)
# What a word counts for in the choice of tool, beside the 1 of a word in an example.
_IN_NAME, _IN_ARGUMENT, _IN_DETAILS = 3.0, 0.7, 0.3


class Profile:
    def __init__(self, tool: Tool, language: Language, ceiling: int) -> None:
        self.tool, self.language = tool, language
        self.slots = slots_of(tool, language)
        english = load_language("en")
        summary, details = (_content(" ".join(part)) for part in (tool.sentences[:1], tool.sentences[1:]))
        named = _content(" ".join(tool.words))
        known = (
            word
            for word in (*named, *summary[:1])
            if word in english.verbs or english.key(word) in schema_keys("reading")
        )
        verb = next(known, "")
        verbs = [verb] * bool(verb) + [word for word in summary[:1] if "action" in english.classes(word) or not verb]
        self._synonyms = {one: english.data["schema_verbs"].get(one.removesuffix("s"), "").split() for one in verbs}
        self.reads = tool.read_only or english.key(verb) in schema_keys("reading")
        self.looks_back = any(english.key(word) in schema_keys("history") for word in named)
        """Whether it is about what has happened, so that "Monday" is the last one."""
        self.name = self._keys(named)
        self.verbs = self._keys([*verbs, *(same for others in self._synonyms.values() for same in others)])
        opposed = {other for word in tool.words for other in opposites().get(word, ())}
        self.opposites = self._keys(opposed.difference(tool.words))
        self.topic = self._keys(_content(" ".join([*tool.capabilities, tool.group * tool.has_group])))
        self.nouns = self.name - self.verbs - self.topic or self.name - self.verbs
        """What it acts on."""
        optional = [slot for slot in self.slots.values() if not slot.required]
        options = {key for slot in optional for key in (*slot.labels, *(k for member in slot.choices for k in member))}
        whole = {tool.name.lower(), tool.group.lower(), "_".join(tool.words), "-".join(tool.words)}
        whole.update(re.split(r"[_. -]", f"{tool.name} {tool.group}".lower()))
        self.own = self.name | self.verbs | self.topic | (self._keys(summary) - options) | whole
        """The keys that its name and first sentence explain."""
        self.details = self._keys(details) - options
        self.spellings = frozenset((*tool.words, *summary[1:]))
        self.labels = frozenset().union(*(slot.labels for slot in self.slots.values()))
        self.described = f"{' '.join(tool.words)}: {' '.join(tool.sentences)[:300].lower()}".strip()
        self.templates = list(islice(dict.fromkeys(filter(None, self._templates())), ceiling))
        self.terms = self._terms(named, summary, details)

    def _keys(self, words: Iterable[str]) -> frozenset[str]:
        return frozenset(map(self.language.key, words))

    def _terms(self, named: list[str], summary: list[str], details: list[str]) -> dict[str, float]:
        slots = self.slots.values()
        options = [
            word for slot in slots for word in _content(" ".join([*slot.words, *map(str, slot.choices.values())]))
        ]
        topic = _content(" ".join([self.tool.group, *self.tool.capabilities]))
        terms = dict.fromkeys(self.verbs, 1.0)
        for words, weight in ((details, _IN_DETAILS), (options, _IN_ARGUMENT), (topic + summary, 1), (named, _IN_NAME)):
            for term in (term for word in words for term in (self.language.key(word), f"={word}")):
                terms[term] = max(terms.get(term, 0.0), weight)
        for slot in slots:
            for kind in slot.kinds - PLAIN:
                weight = _IN_NAME / len(slot.kinds) * (1 if slot.required else _IN_DETAILS)
                terms[f"<{kind}>"] = max(terms.get(f"<{kind}>", 0), weight)
        return terms

    def _templates(self) -> Iterator[str]:
        """Masked texts, as the encoder sees requests, the most telling first."""
        tool = self.tool
        name, described = " ".join(tool.words), self.described.partition(": ")[2]
        required = [slot for slot in self.slots.values() if slot.required and not slot.parts]
        values = "".join(_phrase(slot, cued=at > 0) for at, slot in enumerate(required[:4]))
        yield from (self.described, f"{name}{values}", *(one[:200].lower() for one in tool.sentences[:1]), name)
        if described and described != name:
            yield f"can you help me {described}"
            yield " ".join(dict.fromkeys(_content(described)))
        if len(tool.examples) > 8:
            return
        if tool.has_group and not self.topic <= self.name:
            yield f"{' '.join(name_words(tool.group))} {name}{values}"
        for verb, others in self._synonyms.items():
            yield from (f"{name.replace(verb, other, 1)}{values}" for other in others)
        yield from (f"{name} {topic.lower()}" for topic in tool.capabilities)
        for slot in self.slots.values():
            if not slot.required:
                yield f"{name}{values} {' '.join(slot.words)}{_phrase(slot, cued=False)}"
            if {"first", "last"} <= slot.relations and self.reads:
                things = _content(" ".join(tool.sentences[:1]))[1:6] or tool.words
                yield f"last {Kind.NUMBER} {' '.join(things)}{values}"
            yield from (f"{name} {' '.join(name_words(str(one)))}" for one in list(slot.choices.values())[:8])


def _content(text: str) -> list[str]:
    english = load_language("en")
    return [
        word
        for word in name_words(text)
        if GLUE.isdisjoint(classes := english.classes(word)) or classes & {"yes", "no", "asking"}
    ]


def _phrase(slot: Slot, *, cued: bool) -> str:
    if slot.type is Type.BOOLEAN:
        return ""
    cue = "" if not cued else " from" if "from" in slot.relations else " to" if slot.relations & HIGH_END else ""
    kinds = (kind for kind in _SHOWN_KINDS if kind in slot.kinds)
    return f"{cue} {Kind.PLACE if slot.type is Type.ZONE else next(kinds, None) or ' '.join(slot.words)}"
