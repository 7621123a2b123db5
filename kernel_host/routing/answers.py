"""Asking for a missing argument, and telling the user's answer from a change of subject."""

from collections.abc import Sequence
from typing import Any

from kernel_host.routing.calls.forms import Setting, split, typed, value_in
from kernel_host.routing.calls.grammar import Grammar
from kernel_host.routing.calls.slots import TEXTS, Slot, Type
from kernel_host.routing.calls.values import Values
from kernel_host.routing.text.atoms import PLAIN, Atom, Kind, scan
from kernel_host.routing.text.lexicon import ACTIONS, ASKING, FILLER, NOT, PRONOUNS, keys

_CALLED_OFF = keys(
    "cancel stop quit nevermind forget skip nah nope abort dunno idk yes yeah sure what why how who when"
)
_YES, _NO = keys("yes yeah yep true y sure"), keys("no nope false n")


def question(slot: Slot) -> str:
    name = " ".join(slot.words) or slot.name
    if slot.type is Type.BOOLEAN:
        return f"{name.capitalize()}: yes or no?"
    members = [str(member) for member in slot.choices.values()]
    return f"Which {name}? ({', '.join(members)})" if 0 < len(members) <= 12 else f"Which {name}?"


def answered(grammar: Grammar, missing: Sequence[str], text: str, setting: Setting) -> dict[str, Any] | None:
    """The arguments that a reply to `question(missing[0])` gives, or None if it is not such a reply."""
    atoms = scan(text) or scan(f'"{text.strip()}"')
    values = grammar.values[missing[0],]
    slot = values.slot
    if slot.type is Type.BOOLEAN:
        return {slot.name: atoms[0].key in _YES} if len(atoms) == 1 and atoms[0].key in _YES | _NO else None
    if atoms[0].kind in PLAIN and atoms[0].key in _CALLED_OFF | {NOT} and (not values.prose or len(atoms) < 4):
        return None
    if values.prose:
        is_request = text.rstrip().endswith("?") or atoms[0].key in keys("what show list tell")
        return (
            None if is_request else {slot.name: atoms[0].text if len(atoms) == 1 and atoms[0].quoted else text.strip()}
        )
    atoms = _trimmed(atoms, slot)
    for joint in grammar.values.values() if len(atoms) == 1 else ():
        if joint.slot.layout and (parts := split(joint.slot, atoms[0].text)) and set(parts) <= set(missing):
            return parts
    spans = [[atom] for atom in atoms if atom.key not in (",", "and")] if slot.many else [atoms]
    found = [_value(values, text, span, setting) for span in spans if span]
    if not found or None in found:
        return None
    return {slot.name: found if slot.many and atoms[0].kind is not Kind.JSON else found[0]}


def _trimmed(atoms: list[Atom], slot: Slot) -> list[Atom]:
    """Without the words around the value, as in "it's order 7, thanks"."""
    if slot.type is Type.EXPRESSION:
        return atoms
    padding = FILLER | PRONOUNS | slot.keys | slot.cues
    inside = [at for at, atom in enumerate(atoms) if atom.key not in padding or atom.kind in (Kind.UPPER, Kind.PATH)]
    return atoms[inside[0] : inside[-1] + 1] if inside else []


def _value(values: Values, text: str, span: list[Atom], setting: Setting) -> Any:
    slot, first = values.slot, span[0]
    if slot.type in TEXTS:
        is_sentence = len(span) > 1 and any(atom.key in ACTIONS or atom.key in ASKING for atom in span[:2])
        fits = first.kind in values.kinds or (len(span) == 1 and first.kind is not Kind.WORD)
        if (
            is_sentence
            or not fits
            or len(span) > max(values.longest, 3 * all(atom.kind is not Kind.WORD for atom in span))
        ):
            return None
    elif first.kind not in values.kinds or not all(values.admits(atom, inside=True) for atom in span):
        return None
    return value_in(values.form(first), slot, text, span, setting) if typed(text, span) else None
