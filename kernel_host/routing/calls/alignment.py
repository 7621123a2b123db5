"""Find which words of an example spell which of its arguments."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from kernel_host.routing.calls.forms import Form, Setting, typed, value_in
from kernel_host.routing.calls.slots import DIVISIBLE, PART, Slot, Type
from kernel_host.routing.text import dates
from kernel_host.routing.text.atoms import UNTYPED, Atom, Kind

_FORMS = tuple(Form)
# A separator, and what a part between two of them may be. No part holds its separator, so matching is linear.
_DIVISIONS = (("[/#:@,]", PART), ("[/#:@,.]", "[^/#:@,.]+"), ("x", r"\d+"))


@dataclass(slots=True)
class Span:
    names: tuple[str, ...]
    start: int
    stop: int
    forms: list[Form]
    layout: str = ""


@dataclass(slots=True)
class Aligned:
    atoms: list[Atom]
    spans: list[Span] = field(default_factory=list)
    implied: dict[str, Any] = field(default_factory=dict)
    """Values that no word spells."""

    def wording(self) -> list[Atom]:
        inside = {index for span in self.spans for index in range(span.start, span.stop)}
        return [atom for index, atom in enumerate(self.atoms) if index not in inside]

    def drop_own_zone(self, slots: Mapping[str, Slot], zone: str, *, learned: bool) -> None:
        """The user's zone goes without saying. Authors, who cannot know it, write UTC in its place."""
        own = {_plain(zone)} if learned else {_plain(zone), "UTC"}
        for name in [name for name, value in self.implied.items() if slots[name].type is Type.ZONE]:
            if _plain(str(self.implied[name])) in own:
                del self.implied[name]

    def has_stray_value(self) -> bool:
        return any(atom.kind not in UNTYPED and atom.kind is not Kind.PLACE for atom in self.wording())


def align(
    text: str, atoms: list[Atom], arguments: Mapping[str, Any], slots: Mapping[str, Slot], setting: Setting
) -> Aligned:
    aligned = Aligned(atoms)
    free = [True] * len(atoms)
    stated = {name: value for name, value in arguments.items() if name in slots and value not in (None, [], "")}
    for name, value in sorted(stated.items(), key=lambda item: -len(str(item[1])) * isinstance(item[1], str | list)):
        slot = slots[name]
        whole = _find(text, atoms, free, slot, value, setting) if isinstance(value, list) else None
        items = value if slot.many and isinstance(value, list) and not whole else [value]
        spans = [whole] if whole else [_find(text, atoms, free, slot, item, setting) for item in items]
        aligned.spans += [span for span in spans if span]
        if not all(spans):
            aligned.implied[name] = value
    _find_shared_words(aligned, free, stated)
    aligned.spans.sort(key=lambda span: span.start)
    return aligned


def _find(text: str, atoms: list[Atom], free: list[bool], slot: Slot, value: Any, setting: Setting) -> Span | None:
    """Claim the atoms that spell a value. Quoted ones come first; of equals, the first."""
    if isinstance(value, bool):
        return None
    found = [
        Span((slot.name,), start, stop, forms)
        for start, stop in _candidates(text, atoms, slot, value)
        if all(free[start:stop]) and (forms := _forms(text, atoms[start:stop], slot, value, setting))
    ]
    if not found:
        return None
    spelled = str(value).lower()
    best = min(found, key=lambda span: (not atoms[span.start].quoted, span.forms[0], atoms[span.start].word != spelled))
    free[best.start : best.stop] = [False] * (best.stop - best.start)
    return best


def _candidates(text: str, atoms: Sequence[Atom], slot: Slot, value: Any) -> list[tuple[int, int]]:
    if slot.type is Type.CHOICE:
        return [
            (start, stop) for start in range(len(atoms)) for stop in range(start + 1, min(start + 4, len(atoms)) + 1)
        ]
    wanted = value.lower().rstrip(".!?;") if isinstance(value, str) else None
    spans = []
    for start, atom in enumerate(atoms):
        if atom.kind not in UNTYPED or atom.value or atom.word.rstrip(".!?;") == wanted:
            spans.append((start, start + 1))
        if wanted and text[atom.start : atom.start + len(wanted)].lower() == wanted:
            end = atom.start + len(wanted)
            spans += [(start, stop + 1) for stop in range(start + 1, len(atoms)) if atoms[stop].end == end]
    return spans


def _forms(text: str, atoms: Sequence[Atom], slot: Slot, value: Any, setting: Setting) -> list[Form]:
    if atoms[0].kind is Kind.JSON:
        return [Form.MEANING] if atoms[0].value == value else []
    if slot.type is Type.CHOICE:
        return [Form.MEANING] if value_in(Form.MEANING, slot, text, atoms, setting) == value else []
    words = typed(text, atoms)
    if atoms[0].kind is Kind.DATE and len(atoms) == 1 and isinstance(value, str):
        # An example's "tomorrow" was written on another day, so any ISO date is its meaning.
        is_iso = dates.ISO_DATE.fullmatch(value) and (words == value or not dates.ISO_DATE.match(words))
        return [Form.TYPED] * (words.lower() == value.lower()) + [Form.MEANING] * bool(is_iso)
    if atoms[0].value is None and str(value).lower().strip(".!?;") not in f"https://{words.lower()}":
        return []
    forms = [form for form in _FORMS if _same(value_in(form, slot, text, atoms, setting), value)]
    return forms or [Form.TYPED] * (isinstance(value, str) and _same(words.lower(), value.lower()))


def _same(found: Any, value: Any) -> bool:
    if isinstance(found, str) and isinstance(value, str):
        return _plain(found) == _plain(value)
    return bool(found is not None and found == value)


def _plain(value: str) -> str:
    return (value.rstrip(".!?;") or value).removeprefix("Etc/")


def _find_shared_words(aligned: Aligned, free: list[bool], stated: Mapping[str, Any]) -> None:
    """Claim words that fill several arguments, with their parts or as a whole."""
    for index, atom in enumerate(aligned.atoms):
        if free[index] and atom.kind in DIVISIBLE and aligned.implied:
            names, layout = _layout(atom, aligned.implied)
            if len(names) > 1 or (names and atom.kind is Kind.URL):
                aligned.spans.append(Span(names, index, index + 1, [Form.TYPED], layout))
                aligned.implied = {name: value for name, value in aligned.implied.items() if name not in names}
    for span in aligned.spans:
        value, atom = stated[span.names[0]], aligned.atoms[span.start]
        is_whole = atom.kind is not Kind.PLACE and (
            atom.text == value or (atom.kind is Kind.NUMBER and atom.value == value)
        )
        if len(span.names) == 1 and is_whole and not span.layout:
            twins = [name for name, other in aligned.implied.items() if other == value and type(other) is type(value)]
            span.names += tuple(twins)
            aligned.implied = {name: other for name, other in aligned.implied.items() if name not in twins}


def _layout(atom: Atom, values: Mapping[str, Any]) -> tuple[tuple[str, ...], str]:
    """The arguments whose values are parts of a word, and a pattern for words that are built the same way."""
    wanted = {
        name: str(value[0] if isinstance(value, list) and len(value) == 1 else value) for name, value in values.items()
    }
    best: tuple[tuple[str, ...], str] = (), ""
    for separator, part in _DIVISIONS:
        names: list[str] = []
        layout = ""
        for piece in re.split(f"({separator})", atom.text):
            name = next((name for name, value in wanted.items() if value == piece and name not in names), None)
            layout += re.escape(piece) if name is None else f"({part})"
            names += [] if name is None else [name]
        if len(names) > len(best[0]):
            best = tuple(names), layout
    return best
