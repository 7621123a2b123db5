"""Turn a reading into a call only if every word is explained and every value has a precedent."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from kernel_host.routing.calls import implied
from kernel_host.routing.calls.grammar import Grammar, heads
from kernel_host.routing.calls.precedent import Stop, value_of
from kernel_host.routing.calls.forms import Setting, split, typed
from kernel_host.routing.calls.reading import Reading
from kernel_host.routing.calls.slots import Slot, Type, counts_results
from kernel_host.routing.decision import Cause
from kernel_host.routing.text.atoms import UNTYPED, Atom, Kind
from kernel_host.routing.text.lexicon import (
    ACTIONS,
    ARITHMETIC,
    ASKING,
    CONSTRAINTS,
    FILLER,
    NOT,
    OPPOSITES,
    PRONOUNS,
    keys,
)
from kernel_host.routing.wording import objections, skeleton
from kernel_host.schema import problem

MIN_CERTAINTY = 0.85
_RECENT = keys("recent latest last")


@dataclass(slots=True)
class Call:
    arguments: dict[str, Any] = field(default_factory=dict)
    missing: list[str] = field(default_factory=list)
    filled_from: dict[str, str] = field(default_factory=dict)
    unknown: list[Atom] = field(default_factory=list)
    """Words that nothing explains, and that are not of a kind known to change a request."""
    named: bool = False
    """Some word says that this tool is meant, rather than only fitting it."""


def check(grammar: Grammar, text: str, atoms: Sequence[Atom], reading: Reading, setting: Setting) -> Call:
    """The call that the reading spells. Raises `Stop` with the word that prevents one."""
    wording = list(atoms)
    for fill in reversed(reading.fills):
        del wording[fill.start : fill.stop]
    filled = [fill.values.slot for fill in reading.fills]
    _object(grammar, atoms, wording, filled)
    call = Call()
    for fill in reading.fills:
        slot, value = fill.values.slot, value_of(grammar, text, atoms, fill, setting)
        words = typed(text, atoms[fill.start : fill.stop])
        for name, part in (split(slot, words) or {} if slot.parts else {slot.name: value}).items():
            if slot.many and atoms[fill.start].kind is not Kind.JSON:
                call.arguments.setdefault(name, []).append(part)
            else:
                call.arguments[name] = part
            call.filled_from[name] = f"{call.filled_from[name]}, {words}" if name in call.filled_from else words
    spelled = set(call.arguments)
    triggers = _imply(grammar, wording, call, setting)
    _explain(grammar, atoms, wording, reading, call, triggers)
    _heed(grammar, wording, call, spelled)
    if reading.certainty < MIN_CERTAINTY:
        words = next(iter(call.filled_from.values()), text)
        raise Stop(Cause.AMBIGUOUS, words, "It is not clear which argument “{word}” is, or where it ends; quote it.")
    if fault := problem(grammar.tool.schema, call.arguments, partial=True):
        raise Stop(Cause.SCHEMA, fault, "The schema of {tool} rejects the call: {word}.")
    return call


def _object(grammar: Grammar, atoms: Sequence[Atom], wording: list[Atom], filled: list[Slot]) -> None:
    for cause, phrase in objections(skeleton(atoms, wording)):
        if phrase in grammar.excused:
            continue
        last = keys(phrase.rsplit(" ", 1)[-1])
        if cause is Cause.SEVERAL and phrase.startswith("and ") and any(last <= slot.cues for slot in filled):
            continue
        if cause is Cause.JUDGEMENT and last <= grammar.name:
            continue
        raise Stop(cause, phrase.replace(" _", ""))


def _imply(grammar: Grammar, wording: list[Atom], call: Call, setting: Setting) -> set[str]:
    """Add the arguments that no word spells. Returns the keys that stand for them."""
    content = frozenset(atom.key for atom in wording) - FILLER
    used: set[str] = set()
    for name, knowledge in grammar.implied.items():
        found = implied.triggered(knowledge, content)
        if name in call.arguments:
            if not any(value != implied.encode(call.arguments[name]) for value in found):
                continue
        elif content in knowledge.by_wording:
            found = {knowledge.by_wording[content]: found.get(knowledge.by_wording[content], frozenset())}
        elif not found and not content & knowledge.doubtful:
            agreed = knowledge.unprompted.most_common(1)
            if not agreed or agreed[0][1] < knowledge.unprompted.total() * 0.8:
                if agreed and grammar.slots[name].required:
                    raise Stop(Cause.NO_PRECEDENT, name, "The examples of {tool} disagree on “{word}”; state it.")
                continue
            found = {agreed[0][0]: frozenset()}
        if len(found) != 1 or name in call.arguments:
            word = next(atom.text for atom in wording if atom.key in knowledge.doubtful.union(*found.values()))
            raise Stop(Cause.AMBIGUOUS, word, f"It is not clear what “{{word}}” says about {_safe(name)}.")
        ((value, words),) = found.items()
        used |= words
        if value != implied.ABSENT:
            call.arguments[name] = json.loads(value)
            call.filled_from[name] = " ".join(a.text for a in wording if a.key in words) or "(the examples agree)"
    absent = [slot for slot in grammar.slots.values() if slot.required and slot.name not in call.arguments]
    zones = [slot for slot in absent if slot.type is Type.ZONE]
    if len(zones) == 1:
        call.arguments[zones[0].name], call.filled_from[zones[0].name] = setting.zone, "(your time zone)"
    call.missing = [slot.name for slot in absent if slot.name not in call.arguments]
    if any(grammar.slots[name].type is Type.JSON for name in call.missing):
        raise Stop(Cause.NO_PRECEDENT, "", "{tool} takes a nested object, which only typed JSON can fill locally.")
    return used


def _explain(
    grammar: Grammar, atoms: Sequence[Atom], wording: list[Atom], reading: Reading, call: Call, triggers: set[str]
) -> None:
    stated = [grammar.slots[name] for name in (*call.arguments, *call.missing)]
    leading = heads(wording)
    for position, atom in enumerate(wording):
        key = atom.key
        known = key in grammar.wording or key in grammar.own or key in triggers
        if key == NOT:
            following = next((other for other in wording[position + 1 :] if other.key[0] == NOT), None)
            cued = any(NOT in fill.values.slot.cues or grammar.chain.count(NOT, fill.values) for fill in reading.fills)
            if not (following or cued):
                raise Stop(Cause.NEGATION, atom.text)
        elif key in PRONOUNS:
            if call.missing or not (known or reading.fills or key == "this"):
                raise Stop(Cause.EARLIER_TURN, atom.text)
        elif atom.kind not in UNTYPED and key not in grammar.own and not (known and atom.kind is Kind.PLACE):
            raise Stop(Cause.UNUSED_VALUE, atom.text, "No argument of {tool} takes “{word}”.")
        elif key in ARITHMETIC and key not in grammar.name and any(slot.type is Type.EXPRESSION for slot in stated):
            raise Stop(Cause.AMBIGUOUS, atom.text, "It is not clear whether “{word}” belongs to the expression.")
        elif key in FILLER or key == "and":
            continue
        elif key in leading and key in ACTIONS and key not in grammar.heads and not _is_cue(key, stated) and _is_verb(atom):
            raise Stop(Cause.UNKNOWN_WORD, atom.text, "“{word}” asks for something that {tool} does not do.")
        elif known:
            call.named |= key not in ASKING or key in grammar.verbs
        elif not (_is_cue(key, stated) or (grammar.reads and key in ASKING) or key in grammar.described):
            if key in _RECENT and any(map(counts_results, grammar.slots.values())):
                continue
            if key[0] == NOT:
                raise Stop(Cause.NEGATION, next(other.text for other in wording if other.key == NOT))
            if atom.kind is not Kind.WORD or key in CONSTRAINTS or key in ACTIONS or key in grammar.suspect:
                raise Stop(Cause.UNKNOWN_WORD, atom.text)
            call.unknown.append(atom)


def _is_verb(atom: Atom) -> bool:
    return not atom.word.endswith(("s", "ed"))


def _is_cue(key: str, slots: list[Slot]) -> bool:
    return any(key in slot.cues or (key in slot.described and key not in CONSTRAINTS) for slot in slots)


def _heed(grammar: Grammar, wording: list[Atom], call: Call, spelled: set[str]) -> None:
    """Stop at a known word that points at an argument which the call lacks, or at the opposite of this tool."""
    present = {atom.key for atom in wording}
    absent = [slot for slot in grammar.slots.values() if slot.name not in call.arguments and not slot.required]
    for atom in wording:
        key = atom.key
        for pair in OPPOSITES:
            for one, other in (pair, pair[::-1]):
                if key in one and other & grammar.name and not one & grammar.name and not other & present:
                    raise Stop(Cause.UNKNOWN_WORD, atom.text, "“{word}” is the opposite of what {tool} does.")
        seen = grammar.wording[key]
        if not seen or key in FILLER or key in ASKING or key in grammar.name or key in grammar.verbs:
            continue
        for slot in absent:
            if grammar.beside[key][slot.name] == seen:
                by_chance = (grammar.stated[slot.name] / grammar.examples) ** seen
                explained = any(grammar.beside[key][name] for name in spelled if not grammar.slots[name].required)
                if not explained and (by_chance < 0.05 or key in slot.cues or key in CONSTRAINTS or key[0] in ("-", NOT)):
                    raise Stop(Cause.UNKNOWN_WORD, atom.text, f"“{{word}}” points at {_safe(slot.name)}, but gives no value.")


def _safe(name: str) -> str:
    return name.replace("{", "{{").replace("}", "}}")
