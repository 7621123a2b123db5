"""How people ask for one tool: its wording, and where its arguments stand in that wording.

It is all counts. The schema gives the first ones, and each example adds its own, so learning one is instant.
"""

import re
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from itertools import pairwise
from typing import Any

from kernel_host.routing.calls import implied
from kernel_host.routing.calls.alignment import Aligned
from kernel_host.routing.calls.counts import END, START, Chain
from kernel_host.routing.calls.slots import Type, counts_results, is_folder, joint, role, slots_of, usual_joints
from kernel_host.routing.calls.values import Values
from kernel_host.routing.text.atoms import PLAIN, UNTYPED, Atom, Kind, scan
from kernel_host.routing.text.lexicon import (
    ACTIONS,
    ARTICLES,
    CONSTRAINTS,
    FILLER,
    POLITE,
    PRONOUNS,
    READING_VERBS,
    SHELL_WORDS,
    SYNONYMS,
    key_of,
    keys,
)
from kernel_host.routing.tool import Tool, name_keys
from kernel_host.routing.wording import objections, skeleton

TRANSPARENT = ARTICLES | POLITE
"""Words that do not separate a cue from its value."""
LINKS = frozenset({":", "is", "-n"})
"""Words that may stand between an argument's name and its value."""
_SOURCE = keys("source src from origin old")
_SEED = 0.3
"""What a guess from the schema counts for, beside an example's 1."""


class Grammar:
    def __init__(self, tool: Tool) -> None:
        self.tool = tool
        self.slots = {slot.name: slot for slot in slots_of(tool)}
        self.required = [slot for slot in self.slots.values() if slot.required]
        self._bits = {name: 1 << index for index, name in enumerate(self.slots)}
        self.values: dict[tuple[str, ...], Values] = {
            (name,): Values(slot, self._bits[name]) for name, slot in self.slots.items()
        }
        roles: dict[object, Values] = {}
        for values in self.values.values():
            first = roles.setdefault(role(values.slot) or values, values)
            if first is not values:
                values.share_with(first)
        self.chain = Chain()
        """What follows each word or argument; and, keyed by pairs, what follows it after a given argument."""
        self.order = Chain(novelty=2.0)
        """Which argument follows which."""
        self.symbols = Chain(novelty=2.0)
        self.examples = 0
        self.wording: Counter[str] = Counter()
        """In how many examples each key is wording rather than value."""
        self.beside: dict[str, Counter[str]] = {}
        """For each such key, in how many of those examples each argument is stated."""
        self.stated: Counter[str] = Counter()
        self.heads: set[str] = set()
        self.excused: set[str] = set()
        """Phrases that usually forbid a local call, and that this tool's examples use."""
        self.suspect: set[str] = set()
        """Keys from counterexamples, and from examples with a composed value."""
        self._precedents: list[implied.Precedent] = []
        self._implied: dict[str, implied.Implied] | None = None
        self._openers: dict[tuple[Kind, bool], list[Values]] = {}
        name = [key_of(word) for word in tool.words]
        self._read_description(name)
        self._seed_from_schema(name)

    def _read_description(self, name: list[str]) -> None:
        tool = self.tool
        first = [atom for sentence in tool.sentences[:1] for atom in scan(sentence) if atom.kind in PLAIN | {Kind.CODE}]
        summary = [atom.key for atom in first]
        self.spellings = {*tool.words, *(atom.word for atom in first)}
        verb = next((key for key in (*name, *summary[:1]) if key in ACTIONS or key in READING_VERBS), "")
        self.reads = tool.read_only or verb in READING_VERBS
        verbs = {
            verb,
            *summary[:1],
            *(key_of(same) for key in (verb, *summary[:1]) for same in SYNONYMS.get(key, ())),
        } - {""}
        self.name = frozenset(name) - FILLER
        *_, second_last, last = "", "", *(key for key in name if key not in FILLER)
        self.name_ending = second_last, last
        self.verbs = frozenset(verbs | {word for word, means in SHELL_WORDS.items() if keys(means) <= self.name})
        self.capabilities = frozenset(name_keys(" ".join(tool.capabilities)))
        self.topic = self.capabilities.union(name_keys(tool.group))
        optional = [slot for slot in self.slots.values() if not slot.required]
        options = {key for slot in optional for key in (*slot.keys, *(k for member in slot.choices for k in member))}
        self.summary = frozenset(summary) - options - FILLER - PRONOUNS
        spelled = {tool.name.lower(), tool.group.lower(), "_".join(tool.words), "-".join(tool.words)}
        spelled.update(re.split(r"[_. -]", f"{tool.name} {tool.group}".lower()))
        self.own = self.name | self.verbs | self.topic | self.summary | spelled
        """Keys that the tool's name and first sentence explain."""
        rest = {atom.key for sentence in tool.sentences[1:] for atom in scan(sentence) if atom.kind in PLAIN}
        self.described = frozenset(rest - options - ACTIONS - CONSTRAINTS)
        self.labels = frozenset().union(*(slot.labels for slot in self.slots.values()))
        self.heads |= self.verbs | self.name

    def _seed_from_schema(self, name: list[str]) -> None:
        self._seed([START, *name, END])
        for key in self.verbs | self.summary:
            self.symbols.add(None, key, _SEED)
        for names, layout in usual_joints(self.slots):
            self._values(names, layout)
        for values in self.values.values():
            self._seed_slot(values, name)
        for source in self.values.values():
            targets = [other for other in source.siblings if other is not source]
            if (
                len(targets) == 1
                and source.slot.required
                and source.slot.type is Type.NAME
                and source.slot.keys & _SOURCE
            ):
                for link in (["to"], []):  # "copy a to b", "copy a b"
                    self._seed([START, *name[:1], source, *link, *targets, END], _SEED * 3)
        numbers = [self.values[slot.name,] for slot in self.required if slot.type is Type.NUMBER]
        if len(numbers) == len(self.required) == 2:  # "add 2 and 3" gives them in the schema's order
            self._seed([START, *name[:1], numbers[0], "and", numbers[1], END])

    def _seed_slot(self, values: Values, name: list[str]) -> None:
        slot = values.slot
        if slot.type is Type.BOOLEAN:
            return
        nouns = [key for key in name if key not in self.verbs and key not in self.topic][-1:]
        before: set[Hashable] = set(slot.cues)
        after: set[Hashable] = {END} | (slot.keys - FILLER if slot.type not in (Type.PROSE, Type.PHRASE) else set())
        required = self.required or list(self.slots.values())[: len(self.slots) == 1]
        if slot in required and (slot is required[0] or slot.type is not required[0].type):
            before |= {*name[-1:], *self.verbs, ":"}
            if len(required) == 1 and slot.type is not Type.PROSE:
                before |= keys("of for called")
                after |= set(nouns) & slot.keys
        if slot.type is Type.PROSE and slot.required:
            before.add(":")
        if slot.many:
            after |= {",", "and"}
        if counts_results(slot) or slot.type is Type.CHOICE:
            after |= {*nouns, *name[-1:]} | (self.summary - self.verbs if slot.type is Type.NUMBER else set())
        others = [other for other in self.slots.values() if other is not slot and other not in slot.parts]
        labels = slot.labels.difference(*(other.labels for other in others))
        if len(slot.described) < 7 and slot.type is not Type.PROSE:
            nouns_of_its_own = slot.described.difference(
                self.verbs, CONSTRAINTS, *(other.described for other in others)
            )
            before |= nouns_of_its_own
            after |= nouns_of_its_own
        values.labels = labels - self.name
        for context in before:
            self.chain.add(context, values, 1.0 if context in labels else _SEED)
        for symbol in after:
            self.chain.add(values, symbol, _SEED)
        self.symbols.add(None, values, 1.0 if slot.required else _SEED)
        for cue in slot.cues:
            self.symbols.add(None, cue, 0.01 if cue.startswith("-") else _SEED)

    def _seed(self, symbols: Iterable[Hashable], weight: float = 1.0) -> None:
        context: Hashable = START
        last: Values | None = None
        for _, symbol in pairwise(symbols):
            self.chain.add(context, symbol, weight)
            if isinstance(symbol, Values):
                self.chain.add((last, context), symbol, weight)
                self.order.add(last, symbol)
                last = symbol
            self.symbols.add(None, symbol, weight)
            context = context if self.passes(context, symbol) else symbol

    def passes(self, context: Hashable, symbol: Hashable) -> bool:
        """Whether a word leaves the context as it is: an article, or a link after an argument's name."""
        return symbol in TRANSPARENT or (symbol in LINKS and context in self.labels)

    def _values(self, names: tuple[str, ...], layout: str) -> Values:
        key = (*names, layout) if layout else names
        if key not in self.values:
            slot = joint(tuple(self.slots[name] for name in names), layout)
            self.values[key] = Values(slot, sum(self._bits[name] for name in names))
        return self.values[key]

    def add(self, example: Aligned, *, learned: bool) -> bool:
        """Count an example. Returns False if it has a composed value, and so is no precedent for a local call."""
        wording = example.wording()
        lent = {name: value for name, value in example.implied.items() if not self.slots[name].is_default(value)}
        composed = [name for name, value in lent.items() if not _lends(self.values[name,], value, learned)]
        said = " ".join(atom.word for atom in example.atoms) if lent else ""
        for name, value in lent.items():
            items = value if isinstance(value, list) else [value]
            self.values[name,].looked_up.update(
                item for item in items if isinstance(item, str) and item.isalpha() and item.lower() not in said
            )
        if composed or (lent and example.has_stray_value()):
            self.suspect.update(atom.key for atom in wording)
            return False
        symbols: list[Hashable] = [atom.key for atom in example.atoms]
        for span in reversed(example.spans):
            atoms = example.atoms[span.start : span.stop]
            values = self._values(span.names, span.layout)
            values.add(atoms, span.forms)
            symbols[span.start : span.stop] = [values]
        for names, count in Counter(span.names for span in example.spans if not span.layout).items():
            self.values[names].fewest = min(count, self.values[names].fewest or count)
        self.spellings.update(spelling for atom in wording for spelling in (atom.word, atom.text))
        self._seed([START, *symbols, END])
        spelled = {name: implied.SPELLED for span in example.spans for name in span.names}
        stated = spelled | {name: implied.encode(value) for name, value in lent.items()}
        own = {atom.key for atom in wording}
        self.examples += 1
        self.wording.update(own)
        self.stated.update(stated.keys())
        for key in own:
            self.beside.setdefault(key, Counter()).update(stated.keys())
        self.heads.update(heads(wording))
        self.excused.update(phrase for _, phrase in objections(skeleton(example.atoms, wording)))
        self._precedents.append(implied.Precedent(frozenset(own - FILLER), stated))
        self._implied = None
        self._openers.clear()
        return True

    def knows(self, key: str) -> bool:
        return key in self.wording or key in self.own

    def cue_before(self, atoms: Sequence[Atom]) -> Hashable:
        """The context that these atoms leave."""
        context: Hashable = START
        for atom in atoms:
            context = context if self.passes(context, atom.key) else atom.key
        return context

    def is_odd_capital(self, atom: Atom) -> bool:
        """A capital in mid-sentence marks a name, even on a word that is wording in lower case."""
        return atom.kind is Kind.NAME and atom.text not in self.spellings and atom.key not in self.own

    def openers(self, atom: Atom) -> list[Values]:
        """The arguments whose value can start with an atom of this kind."""
        key = atom.kind, atom.quoted
        if key not in self._openers:
            self._openers[key] = [values for values in self.values.values() if values.takes(atom)]
        return self._openers[key]

    @property
    def implied(self) -> dict[str, implied.Implied]:
        if self._implied is None:
            lent = {name for one in self._precedents for name, value in one.values.items() if value != implied.SPELLED}
            self._implied = {
                name: implied.from_examples(slot, self.name, self._precedents)
                for name, slot in self.slots.items()
                if name in lent or slot.type is Type.BOOLEAN or is_folder(slot)
            }
        return self._implied


def heads(wording: list[Atom]) -> list[str]:
    """The first word that carries meaning, in each clause."""
    found, expecting = [], True
    for atom in wording:
        if atom.key in (",", ".", ";", "and"):
            expecting = True
        elif expecting and atom.key not in FILLER and atom.kind in UNTYPED:
            found.append(atom.key)
            expecting = False
    return found


def _lends(values: Values, value: Any, learned: bool) -> bool:
    slot = values.slot
    if values.siblings and slot.type is not Type.DATE:
        return False  # a word would stand for a value, but not say which of the two arguments it is
    if slot.type is Type.BOOLEAN or (slot.type is Type.CHOICE and (not learned or "enum" in slot.schema)):
        return True
    item = value[0] if isinstance(value, list) and len(value) == 1 else value
    is_short = isinstance(item, int | float) or (isinstance(item, str) and len(item) < 30 and item.count(" ") < 3)
    return (
        not learned
        and is_short
        and (slot.type in (Type.NUMBER, Type.NAME) or (slot.type is Type.DATE and "ago" in str(item)))
    )
