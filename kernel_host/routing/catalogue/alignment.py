"""Find which words of an example spell which of its arguments."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from kernel_host.routing.catalogue.slot import DIVISIBLE, PART, WHOLE, Slot, Type, joint
from kernel_host.routing.parse.dates import ISO_DATE, Looking
from kernel_host.routing.parse.places import region
from kernel_host.routing.parse.sentence import Sentence
from kernel_host.routing.parse.words import UNTYPED, Kind, as_typed
from kernel_host.routing.read import closed
from kernel_host.routing.read.values import Form, Moment, value_in

# A separator, and what a part between two of them may be. No part holds its separator, so matching is linear.
_DIVISIONS = (("[/#:@,]", PART), ("[/#:@,.]", "[^/#:@,.]+"), ("x", r"\d+"))
_PREFIXED = re.compile(r"[a-z]{1,3}[/:][\w-]+")
"""As `r/python` is, whose value is the name alone."""


@dataclass(slots=True)
class Spelling:
    slot: Slot
    start: int
    stop: int
    forms: list[Form]
    """Each form in which these words give the example's value."""
    value: Any = None


@dataclass(slots=True)
class Alignment:
    spellings: list[Spelling] = field(default_factory=list)
    unspelled: dict[str, Any] = field(default_factory=dict)
    """The values that no word spells, by their slots' names."""

    def covered(self) -> set[int]:
        return {at for one in self.spellings for at in range(one.start, one.stop)}


def flattened(arguments: Mapping[str, Any], slots: Mapping[str, Slot]) -> dict[str, Any]:
    """The values by their slots' names, with a flat object's fields in its place. Empty values are left out."""
    found: dict[str, Any] = {}
    for name, value in arguments.items():
        only = value[0] if isinstance(value, list) and len(value) == 1 else value
        fields = {f"{name}.{key}": one for key, one in only.items()} if isinstance(only, Mapping) else {}
        found |= fields if fields and fields.keys() <= slots.keys() else {name: value}
    return {name: value for name, value in found.items() if value not in (None, [], "")}


def align(sentence: Sentence, arguments: Mapping[str, Any], slots: Mapping[str, Slot], moment: Moment) -> Alignment:
    alignment, taken = Alignment(), set[int]()
    typed_json = {
        name
        for name, value in arguments.items()
        if any(word.value == value and word.kind is Kind.JSON for word in sentence.words)
    }
    stated = flattened({name: arguments[name] for name in arguments if name not in typed_json}, slots)
    stated |= {name: arguments[name] for name in typed_json}
    for name, value in sorted(stated.items(), key=lambda item: -len(str(item[1])) * isinstance(item[1], str | list)):
        slot = slots.get(name)
        items = value if slot and slot.many and isinstance(value, list) and name not in typed_json else [value]
        found = [_find(sentence, taken, slot, item, moment) for item in items] if slot else [None]
        alignment.spellings += filter(None, found)
        if not all(found) and not (slot and not slot.required and value == slot.default):
            alignment.unspelled[name] = value
    for at, word in enumerate(sentence.words):
        if at not in taken and word.kind in DIVISIBLE and alignment.unspelled:
            names, layout = _layout(
                word.text, {name: one for name, one in alignment.unspelled.items() if name in slots}
            )
            if len(names) > 1 or (names and (word.kind is Kind.URL or _PREFIXED.fullmatch(word.text))):
                slot = joint(tuple(slots[name] for name in names), layout)
                alignment.spellings.append(Spelling(slots.get(slot.name, slot), at, at + 1, []))
                alignment.unspelled = {name: one for name, one in alignment.unspelled.items() if name not in names}
    for one in alignment.spellings:
        said = sentence.words[one.start].text
        for name in [name for name, value in alignment.unspelled.items() if value == said and name in slots][:1]:
            if one.stop == one.start + 1 and not one.slot.parts:
                one.slot = joint((one.slot, slots[name]), WHOLE)
                del alignment.unspelled[name]
    alignment.spellings.sort(key=lambda one: one.start)
    return alignment


def _find(sentence: Sentence, taken: set[int], slot: Slot, value: Any, moment: Moment) -> Spelling | None:
    """Claim the words that spell a value. Quoted ones come first; of equals, the first."""
    words = sentence.words
    if slot.type in (Type.CHOICE, Type.BOOLEAN):
        found = [
            Spelling(slot, start, stop, [], one) for start, stop, one in closed.spelled(slot, sentence) if one == value
        ]
    else:
        places = dict.fromkeys(_places(sentence, slot, value))
        found = [
            Spelling(slot, *at, forms, value) for at in places if (forms := _forms(sentence, *at, slot, value, moment))
        ]
    found = [one for one in found if taken.isdisjoint(range(one.start, one.stop))]
    if not found:
        return None
    said = str(value).lower()
    best = min(
        found,
        key=lambda one: (
            not words[one.start].quoted,
            one.forms[:1],
            one.start - one.stop,
            words[one.start].lower != said,
        ),
    )
    taken.update(range(best.start, best.stop))
    return best


def _places(sentence: Sentence, slot: Slot, value: Any) -> Iterator[tuple[int, int]]:
    words, wanted = sentence.words, _plain(value.lower()) if isinstance(value, str) else None
    for start, word in enumerate(words):
        if word.kind not in UNTYPED or word.value or "here" in word.classes or "one" in word.classes:
            yield start, start + 1
        if slot.type is Type.ZONE:
            yield from (
                (start, end + 1)
                for end in range(start + 1, min(start + 3, len(words)))
                if word.value and region(words[end])
            )
        if slot.codes and _is_code(value) and not word.is_glue:
            yield from ((start, stop) for stop in range(start + 1, min(start + 3, len(words)) + 1))
        typed = sentence.text[word.start : word.start + len(wanted or "")].lower()
        if wanted and typed in (wanted, re.sub("[_-]", " ", wanted)):
            yield from ((start, at + 1) for at in range(start, len(words)) if words[at].end == word.start + len(wanted))


def _forms(sentence: Sentence, start: int, stop: int, slot: Slot, value: Any, moment: Moment) -> list[Form]:
    first, typed = sentence.words[start], as_typed(sentence.text, sentence.words[start:stop])
    if first.kind is Kind.DATE and stop == start + 1 and isinstance(value, str):
        # An example's "tomorrow" was written on another day, so any ISO date is its meaning.
        is_iso = ISO_DATE.fullmatch(value) and (typed == value or not ISO_DATE.match(typed))
        return [Form.TYPED] * (typed.lower() == value.lower()) + [Form.MEANING] * bool(is_iso)
    if "here" in first.classes or "one" in first.classes:
        is_unit = stop < len(sentence.words) and sentence.words[stop].lower in sentence.language.units
        if value == (
            "." if "here" in first.classes else 1 if is_unit or closed.counts_one(slot, sentence, start) else None
        ):
            return [Form.MEANING]
    tried = (form for form in Form if form is not Form.CODE or _is_code(value))  # its tables are slow to load
    forms = [
        form for form in tried if _same(value_in(form, slot, sentence, start, stop, moment, Looking.EITHER), value)
    ]
    return forms or [Form.TYPED] * (isinstance(value, str) and _same(typed.lower(), value.lower()))


def _is_code(value: Any) -> bool:
    return isinstance(value, str) and value.isalpha() and len(value) <= (3 if value.isupper() else 2)


def _same(found: Any, value: Any) -> bool:
    if isinstance(found, str) and isinstance(value, str):
        return _plain(found) == _plain(value)
    return bool(found is not None and found == value and not isinstance(value, bool))


def _plain(value: str) -> str:
    return (value.rstrip(".!?;") or value).removeprefix("Etc/")


def _layout(text: str, values: Mapping[str, Any]) -> tuple[tuple[str, ...], str]:
    """The slots whose values are parts of a word, and a pattern for words that are built the same way."""
    wanted = {name: str(one[0] if isinstance(one, list) and len(one) == 1 else one) for name, one in values.items()}
    best: tuple[tuple[str, ...], str] = (), ""
    for separator, part in _DIVISIONS:
        names: list[str] = []
        layout = ""
        for piece in re.split(f"({separator})", text):
            name = next((name for name, value in wanted.items() if value == piece and name not in names), None)
            layout += re.escape(piece) if name is None else f"({part})"
            names += [] if name is None else [name]
        if len(names) > len(best[0]):
            best = tuple(names), layout
    return best
