"""The ways in which typed words become an argument's value. Examples show which way an argument takes."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from enum import IntEnum, auto
from ipaddress import IPv4Address, IPv6Address
from typing import Any
from uuid import UUID

from kernel_host.routing.calls.slots import Slot, Type
from kernel_host.routing.text import dates
from kernel_host.routing.text.atoms import OWN_ZONE, Atom, Kind, scan
from kernel_host.routing.text.lexicon import NOT, keys
from kernel_host.routing.tool import name_keys

_LOOKING_BACK = keys("since after last waswere")
_FORMAT_HINT = re.compile(r"YYYY|\bDD\b|\bHH\b|\bUnix\b|epoch", re.IGNORECASE)
_FORMAT_KINDS = {"email": Kind.EMAIL, "uri": Kind.URL, "url": Kind.URL}
_FORMAT_PARSERS: dict[str, Callable[[str], object]] = {
    "uuid": UUID,
    "ipv4": IPv4Address,
    "ipv6": IPv6Address,
    "date": date.fromisoformat,
    "date-time": datetime.fromisoformat,
}
_YEAR = re.compile(r"\b(?:19|20)\d\d\b")
_STRICT = re.compile(r"YYYY|\bHH\b|\bISO|RFC|\b24|format|unix|epoch|\d:\d\d|\d-\d\d", re.IGNORECASE)
_LENIENT = re.compile(r"relative|natural|yesterday|tomorrow", re.IGNORECASE)


class Form(IntEnum):
    """In order of preference, where the examples fit several."""

    TYPED = auto()
    MEANING = auto()
    """The number, zone, `HH:MM`, ISO date, JSON or enum member that the words stand for."""
    BARE = auto()
    """Without a leading #, @ or minus."""
    LOWER = auto()
    UPPER = auto()
    HTTPS = auto()


@dataclass(frozen=True, slots=True)
class Setting:
    """What the reading of a text can depend on."""

    zone: str
    today: date
    frequency: Callable[[str], float]
    """A word's share of English text."""


def typed(text: str, atoms: Sequence[Atom]) -> str:
    return atoms[0].text if len(atoms) == 1 else text[atoms[0].start : atoms[-1].end]


def default_form(slot: Slot, kind: Kind) -> Form:
    if slot.type in (Type.TIME, Type.DATE):
        is_strict = slot.schema.keys() & {"format", "pattern"} or _STRICT.search(slot.description)
        return Form.MEANING if is_strict and not _LENIENT.search(slot.description) else Form.TYPED
    if slot.type in (Type.NUMBER, Type.CHOICE, Type.ZONE, Type.JSON):
        return Form.MEANING
    if kind is Kind.HOST and Kind.URL in slot.kinds:
        return Form.HTTPS
    return Form.BARE if kind is Kind.NUMBER else Form.TYPED


def value_in(form: Form, slot: Slot, text: str, atoms: Sequence[Atom], setting: Setting) -> Any:
    """The value of these atoms, or None if they have none or several in this form."""
    words = typed(text, atoms)
    if form is Form.MEANING:
        return _meaning(slot, words, atoms, text, setting)
    if slot.type is Type.NUMBER:
        return abs(atoms[0].value) if form is Form.BARE and _is_number(atoms) else None
    if form is Form.BARE:
        return str(atoms[0].value) if _is_number(atoms) and words[-1].isalpha() else words.lstrip("#@")
    if form is Form.HTTPS:
        return f"https://{words}" if atoms[0].kind is Kind.HOST else words
    return words.lower() if form is Form.LOWER else words.upper() if form is Form.UPPER else words


def split(slot: Slot, word: str) -> dict[str, Any] | None:
    """The arguments that one word fills: each gets its part of it, or the whole if the slot has no layout."""
    found = re.fullmatch(slot.layout, word) if slot.layout else None
    if slot.layout and not found:
        return None
    values: dict[str, Any] = {}
    for part, piece in zip(slot.parts, found.groups() if found else [word] * len(slot.parts), strict=True):
        value = piece if part.type is not Type.NUMBER else (scan(piece) or scan('""'))[0].value
        if value is None or (part.type is Type.NUMBER and not isinstance(value, int | float)):
            return None
        values[part.name] = [value] if part.many else value
    return values


def fits_format(slot: Slot, value: str) -> bool:
    """Validators treat `format` as a note. Here it says that other words are not this argument."""
    form = slot.schema.get("format")
    if isinstance(form, str) and form in _FORMAT_KINDS:
        return [atom.kind for atom in scan(value)] == [_FORMAT_KINDS[form]]
    try:
        if isinstance(form, str) and form in _FORMAT_PARSERS:
            _FORMAT_PARSERS[form](value)
    except ValueError:
        return False
    return True


def choice_keys(atom: Atom) -> tuple[str, ...]:
    return (atom.key.lstrip(NOT),) if atom.kind is Kind.WORD else name_keys(atom.text)


def _is_number(atoms: Sequence[Atom]) -> bool:
    return len(atoms) == 1 and atoms[0].kind is Kind.NUMBER and atoms[0].value is not None


def _meaning(slot: Slot, words: str, atoms: Sequence[Atom], text: str, setting: Setting) -> Any:
    atom = atoms[0]
    if slot.type is Type.CHOICE:
        return slot.choices.get(tuple(key for atom in atoms for key in choice_keys(atom)))
    if slot.type is Type.ZONE and len(atoms) == 3 and atoms[2].rank:
        atom = atoms[2]
    elif len(atoms) > 1:
        return None
    if slot.type is Type.NUMBER:
        return atom.value if _is_number(atoms) else None
    if atom.kind is Kind.DATE:
        return _date(slot, atom, text, setting)
    if atom.kind is Kind.TIME:
        hint = slot.description.upper()
        needs_seconds = atom.value and (slot.schema.get("format") == "time" or "HH:MM:SS" in hint)
        return f"{atom.value}:00" if needs_seconds else None if "AM/PM" in hint or "YYYY" in hint else atom.value
    if atom.kind is Kind.NUMBER:
        return None if atom.value is None else str(atom.value)
    return setting.zone if atom.value == OWN_ZONE else None if atom.value == "?" else atom.value


def _date(slot: Slot, atom: Atom, text: str, setting: Setting) -> str | None:
    words, before = atom.text, text[: atom.start]
    if _YEAR.search(text) and not _YEAR.search(words) and any(character.isdigit() for character in words):
        return None  # the year that is stated elsewhere may be this date's too
    has_time = bool(dates.ISO_DATE.match(words)) and len(words) > 10
    form = slot.schema.get("format")
    if has_time or form == "date-time":
        return words if has_time and form != "date" else None
    if _FORMAT_HINT.search(slot.description) and not re.search(r"YYYY-MM-DD(?![T ]H)", slot.description, re.I):
        return None
    looking_back = bool(_LOOKING_BACK & (slot.keys | keys(before[-80:].lower())))
    day = dates.read_date(words, setting.today, looking_back=looking_back)
    return day.isoformat() if day else None
