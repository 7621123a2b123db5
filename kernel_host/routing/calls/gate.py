"""Turn a reading into a call only if every word is explained and every value has a precedent."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

from kernel_host.routing.calls import implied
from kernel_host.routing.calls.grammar import Grammar, heads
from kernel_host.routing.calls.precedent import Stop, value_of
from kernel_host.routing.calls.forms import Setting, split, typed
from kernel_host.routing.calls.reading import Fill, Reading
from kernel_host.routing.calls.slots import NAMES, Slot, Type, counts_results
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
    POLITE,
    PRONOUNS,
    key_of,
    keys,
)
from kernel_host.routing.wording import objections, skeleton
from kernel_host.schema import problem

MIN_CERTAINTY = 0.85
_GUESS_FACTOR = 4
_ORDINALS = keys("first last latest top final")
_ONLY = key_of("only")
_LIGHT_VERBS = keys("make run perform execute")
"""These only lead up to the verb that matters, as in "run a search"."""
_ELSEWHERE = ("there", "her", "his", "their", "him", "them")
_RECENT = keys("recent latest last")


@dataclass(slots=True)
class Call:
    arguments: dict[str, Any] = field(default_factory=dict)
    missing: list[str] = field(default_factory=list)
    filled_from: dict[str, str] = field(default_factory=dict)
    wording: list[str] = field(default_factory=list)
    named: bool = False
    """Some word says that this tool is meant, rather than only fitting it."""


def check(grammar: Grammar, text: str, atoms: Sequence[Atom], reading: Reading, setting: Setting) -> Call:
    """The call that the reading spells. Raises `Stop` with the word that prevents one."""
    wording = list(atoms)
    for fill in reversed(reading.fills):
        del wording[fill.start : fill.stop]
    filled = [fill.values.slot for fill in reading.fills]
    _object(grammar, atoms, wording, filled)
    call = Call(wording=[atom.key for atom in wording if atom.key not in FILLER])
    for fill in reading.fills:
        slot, value = fill.values.slot, value_of(grammar, text, atoms, fill, setting)
        words = typed(text, atoms[fill.start : fill.stop])
        for name, part in (split(slot, words) or {} if slot.parts else {slot.name: value}).items():
            if slot.many and atoms[fill.start].kind is not Kind.JSON:
                call.arguments.setdefault(name, []).append(part)
            else:
                call.arguments[name] = part
            call.filled_from[name] = f"{call.filled_from[name]}, {words}" if name in call.filled_from else words
    _check_together(grammar, atoms, reading, call)
    _imply_one(grammar, wording, call)
    spelled = set(call.arguments)
    triggers = _imply(grammar, wording, call, setting)
    _explain(grammar, atoms, wording, reading, call, triggers)
    _heed(grammar, wording, call, spelled)
    is_guess = any(_could_be_another(grammar, atoms, fill) for fill in reading.fills)
    if 1 - reading.certainty > (1 - MIN_CERTAINTY) / (_GUESS_FACTOR if is_guess else 1):
        words = next(iter(call.filled_from.values()), text)
        raise Stop(Cause.AMBIGUOUS, words, "It is not clear which argument “{word}” is, or where it ends; quote it.")
    if fault := problem(grammar.tool.schema, call.arguments, partial=True):
        raise Stop(Cause.SCHEMA, fault, "The schema of {tool} rejects the call: {word}.")
    return call


def _could_be_another(grammar: Grammar, atoms: Sequence[Atom], fill: Fill) -> bool:
    """Whether a new name, with no label before it, would also fit an optional argument."""
    first, values = atoms[fill.start], fill.values
    if first.kind not in NAMES or values.slot.required or grammar.cue_before(atoms[: fill.start]) in values.labels:
        return False
    return len(grammar.openers(first)) > 1 and not values.seen[" ".join(a.word for a in atoms[fill.start : fill.stop])]


def _check_together(grammar: Grammar, atoms: Sequence[Atom], reading: Reading, call: Call) -> None:
    """Stop at values that are fine one by one, but not side by side."""
    for fill in reading.fills:
        values, first = fill.values, atoms[fill.start]
        given = call.arguments.get(values.slot.name)
        if isinstance(given, list) and len(given) == 1 and (values.fewest or 1 + ("multiple" in grammar.tool.words)) > 1:
            raise Stop(Cause.NO_PRECEDENT, first.text, "{tool} takes several values, and “{word}” is only one.")
        if not fill.start and first.kind is Kind.COMPOUND and len(reading.fills) > 1 and not grammar.examples:
            raise Stop(Cause.NO_PRECEDENT, first.text)
        for other in reading.fills:
            # A file and a folder may stand for the file's path within that folder.
            is_file = atoms[other.start].kind in (Kind.FILE, Kind.MEDIA)
            if other.values in values.siblings and is_file and first.kind not in (Kind.FILE, Kind.MEDIA, Kind.TEXT):
                raise Stop(Cause.AMBIGUOUS, first.text)
        _check_labels(atoms, reading, fill)
        beside = [*atoms[max(fill.start - 1, 1) : fill.start], *atoms[fill.stop : fill.stop + 1]]
        for atom in beside if first.kind in (Kind.NAME, Kind.PLACE) else ():
            is_free = all(not other.start <= atoms.index(atom) < other.stop for other in reading.fills)
            if atom.kind is Kind.NAME and is_free and atom.text not in grammar.spellings and atom.key not in POLITE:
                raise Stop(Cause.AMBIGUOUS, atom.text, "It is not clear whether “{word}” is part of the value; quote the value.")


def _check_labels(atoms: Sequence[Atom], reading: Reading, fill: Fill) -> None:
    """Stop where one argument's name stands next to another's value, and not next to its own."""
    for other in reading.fills:
        if other is not fill and atoms[fill.start].kind in other.values.kinds:
            own = {other.start - 2, other.start - 1, other.stop}
            for at in {fill.start - 1, fill.stop} - own:
                if 0 <= at < len(atoms) and atoms[at].key in other.values.labels:
                    raise Stop(Cause.AMBIGUOUS, atoms[at].text)


def _imply_one(grammar: Grammar, wording: list[Atom], call: Call) -> None:
    """ "The first line" is a count of one, where examples have "the first 5 lines"."""
    for cue, noun in pairwise(wording):
        if cue.key in _ORDINALS and not noun.word.endswith("s") and noun.key not in FILLER:
            for (name, *_), values in grammar.values.items():
                if counts_results(values.slot) and grammar.chain.count(cue.key, values) >= 1 <= grammar.chain.count(values, noun.key):
                    if noun.start - cue.end == 1 and name not in call.arguments:
                        call.arguments[name], call.filled_from[name] = 1, f"{cue.text} {noun.text}"


def _object(grammar: Grammar, atoms: Sequence[Atom], wording: list[Atom], filled: list[Slot]) -> None:
    for cause, phrase in objections(skeleton(atoms, wording)):
        if phrase in grammar.excused:
            continue
        last = keys(phrase.rsplit(" ", 1)[-1])
        if cause is Cause.SEVERAL and phrase.startswith("and ") and any(last <= slot.keys for slot in filled):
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
            if grammar.slots[name].type is Type.NAME or set(found) <= {implied.encode(call.arguments[name])}:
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
    call.named = any(fill.values.seen[atoms[fill.start].word] > 3 and atoms[fill.start].kind is Kind.WORD for fill in reading.fills)
    shows_type = any(atoms[fill.start].kind not in NAMES for fill in reading.fills)
    for position, atom in enumerate(wording):
        key = atom.key
        known = grammar.knows(key) or key in triggers
        if key == NOT:
            following = next((other for other in wording[position + 1 :] if other.key[0] == NOT), None)
            cued = any(NOT in fill.values.slot.cues or grammar.chain.count(NOT, fill.values) for fill in reading.fills)
            if not (following or cued):
                raise Stop(Cause.NEGATION, atom.text)
        elif grammar.is_odd_capital(atom) and key not in POLITE and not _is_cue(key, stated):
            raise Stop(Cause.UNKNOWN_WORD, atom.text)
        elif atom.word in _ELSEWHERE and len(call.filled_from) + len(call.missing) > len(reading.fills) and _points(wording, position):
            raise Stop(Cause.EARLIER_TURN, atom.text)
        elif key in PRONOUNS:
            is_determiner = key == "this" and any(grammar.knows(other.key) for other in wording[position + 1 : position + 2])
            if call.missing or not (known or reading.fills or is_determiner):
                raise Stop(Cause.EARLIER_TURN, atom.text)
        elif atom.kind not in UNTYPED and not known:
            raise Stop(Cause.UNUSED_VALUE, atom.text, "No argument of {tool} takes “{word}”.")
        elif key in ARITHMETIC and key not in grammar.name and any(slot.type is Type.EXPRESSION for slot in stated):
            raise Stop(Cause.AMBIGUOUS, atom.text, "It is not clear whether “{word}” belongs to the expression.")
        elif key == "and" and not grammar.examples and not _is_cue(key, stated) and not any(slot.many for slot in stated):
            if not any(other.key in slot.keys for slot in stated for other in wording[position + 1 :]):
                raise Stop(Cause.SEVERAL, atom.text)
        elif key == "most" and any(other.key in _RECENT for other in wording[position + 1 : position + 2]):
            continue
        elif key in FILLER or key == "and" or (key == _ONLY and any(not slot.required for slot in stated)):
            continue
        elif key in leading and atom.word not in grammar.spellings and _is_only_a_participle(atom, grammar):
            raise Stop(Cause.UNKNOWN_WORD, atom.text, "“{word}” asks for something that {tool} does not do.")
        elif key in _LIGHT_VERBS and key not in grammar.own:
            is_led_up_to = any(other.key in grammar.own or (known and other.key in grammar.heads - {key}) for other in wording)
            is_precedent = any(grammar.chain.count(key, fill.values) for fill in reading.fills)
            if not (is_precedent or (is_led_up_to and (known or not grammar.verbs.isdisjoint(other.key for other in wording)))):
                raise Stop(Cause.UNKNOWN_WORD, atom.text, "“{word}” asks for something that {tool} does not do.")
            call.named |= is_precedent
        elif key in leading and key in ACTIONS and key not in grammar.heads and not _is_cue(key, stated) and _is_verb(atom):
            raise Stop(Cause.UNKNOWN_WORD, atom.text, "“{word}” asks for something that {tool} does not do.")
        elif known:
            is_telling = key in grammar.name or (atom.word in grammar.spellings and key not in grammar.topic) or key in grammar.verbs
            call.named |= (is_telling and key not in ASKING) or (key in grammar.verbs and shows_type)
        elif atom.kind is Kind.UPPER and not _is_cue(key, [slot for slot in stated if key in slot.keys]):
            raise Stop(Cause.UNKNOWN_WORD, atom.text)
        elif not (_is_cue(key, stated) or (grammar.reads and key in ASKING) or (key in grammar.described and key not in grammar.suspect)):
            is_plural = any(other.word.endswith("s") and other.key in grammar.own for other in wording[position + 1 :])
            if key in _RECENT and is_plural and any(map(counts_results, grammar.slots.values())):
                continue
            if key[0] == NOT:
                raise Stop(Cause.NEGATION, next(other.text for other in wording if other.key == NOT))
            raise Stop(Cause.UNKNOWN_WORD, atom.text)


def _points(wording: list[Atom], position: int) -> bool:
    """ "There" points at a place, unless it is the one in "is there" or "hi there"."""
    around = {atom.key for atom in wording[max(position - 1, 0) : position + 2]}
    return around.isdisjoint(POLITE | keys("is are was were any"))


def _is_verb(atom: Atom) -> bool:
    return not atom.word.endswith(("s", "ed"))


def _is_only_a_participle(atom: Atom, grammar: Grammar) -> bool:
    """A tool that shows what is "staged" does not "stage"."""
    return grammar.reads and not grammar.spellings.isdisjoint((f"{atom.word}d", f"{atom.word}ed"))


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
        for slot in grammar.slots.values() if not seen and key not in grammar.own and key not in ASKING else ():
            if (key,) in slot.choices and key not in FILLER and slot.choices[key,] not in _listed(call.arguments.get(slot.name, slot.default)):
                raise Stop(Cause.AMBIGUOUS, atom.text)
        if not seen or key in FILLER or key in ASKING or key in grammar.name or key in grammar.verbs:
            continue
        for slot in absent:
            if grammar.beside[key][slot.name] == seen:
                by_chance = (grammar.stated[slot.name] / grammar.examples) ** seen
                explained = any(grammar.beside[key][name] for name in spelled if not grammar.slots[name].required)
                if not explained and (by_chance < 0.05 or key in slot.cues or key in CONSTRAINTS or key[0] in ("-", NOT)):
                    raise Stop(Cause.UNKNOWN_WORD, atom.text, f"“{{word}}” points at {_safe(slot.name)}, but gives no value.")


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _safe(name: str) -> str:
    return name.replace("{", "{{").replace("}", "}}")
