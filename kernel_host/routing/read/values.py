"""The ways in which typed words become an argument's value. Examples show which way an argument takes."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, datetime
from enum import IntEnum, auto
from ipaddress import IPv4Address, IPv6Address
from typing import Any
from uuid import UUID

from kernel_host.routing.catalogue.codes import code_of
from kernel_host.routing.catalogue.slot import Slot, Type
from kernel_host.routing.parse import sql
from kernel_host.routing.parse.dates import Day, Looking
from kernel_host.routing.parse.places import OWN_ZONE, Place, within
from kernel_host.routing.parse.sentence import Sentence
from kernel_host.routing.parse.sums import in_english
from kernel_host.routing.parse.words import PLAIN, SQL, Kind, Word, as_typed
from kernel_host.routing.read.units import converted, factor

TIMESTAMP = "timestamp"
"""The form key of an ISO date with a time."""
_OTHER_DATE_FORMAT = re.compile(r"YYYY|\bDD\b|\bHH\b|\bUnix\b|epoch", re.IGNORECASE)
_ISO_DATE_FORMAT = re.compile(r"YYYY-MM-DD(?![T ]H)", re.IGNORECASE)
_STRICT = re.compile(r"YYYY|\bHH\b|\bISO|RFC|\b24|format|unix|epoch|\d:\d\d|\d-\d\d", re.IGNORECASE)
_CODED = re.compile(r"(?:currency|country|language|letter) code|\bISO\b", re.IGNORECASE)
_LENIENT = re.compile(r"relative|natural|yesterday|tomorrow", re.IGNORECASE)
_FORMAT_PARSERS: dict[str, Callable[[str], object]] = {
    "uuid": UUID,
    "ipv4": IPv4Address,
    "ipv6": IPv6Address,
    "date": date.fromisoformat,
    "date-time": datetime.fromisoformat,
}


class Form(IntEnum):
    """In order of preference, where the examples fit several."""

    TYPED = auto()
    MEANING = auto()
    """The number, zone, `HH:MM`, ISO date or JSON that the words stand for."""
    BARE = auto()
    """Without a leading #, @ or minus."""
    LOWER = auto()
    UPPER = auto()
    HTTPS = auto()
    SNAKE = auto()
    """In lower case, with underscores for spaces."""
    SLUG = auto()
    """The same with hyphens."""
    CODE = auto()
    """The ISO code of a currency, a country or a language."""


@dataclass(frozen=True, slots=True)
class Moment:
    """When and where a request is made."""

    zone: str
    today: date


def form_key(word: Word) -> str:
    """Words with the same key take the same form. A tool that takes "tomorrow" as typed need not take "Friday"."""
    if isinstance(word.value, Day):
        return TIMESTAMP if word.value.has_clock else f"{word.kind} {word.value.family}"
    return (
        Kind.WORD
        if word.kind in PLAIN or word.kind is Kind.TEXT
        else word.text[0]
        if word.text[:1] in ("-", "#")
        else word.kind
    )


def wants_code(slot: Slot) -> bool:
    """Whether its schema asks for an ISO code, and not for a name."""
    if slot.codes == "languages" and isinstance(slot.default, str) and len(slot.default) == 2:
        return slot.default.islower()
    return bool(slot.codes and _CODED.search(slot.description) and "name" not in slot.description)


def default_form(slot: Slot, word: Word) -> Form:
    if slot.type in (Type.TIME, Type.DATE):
        is_strict = slot.schema.keys() & {"format", "pattern"} or _STRICT.search(slot.description)
        return Form.MEANING if is_strict and not _LENIENT.search(slot.description) else Form.TYPED
    if word.text[:1] == "-" and "count" in slot.roles:
        return Form.BARE  # as shells write a count
    if slot.type in (Type.NUMBER, Type.ZONE) or word.kind is Kind.JSON:
        return Form.MEANING
    if wants_code(slot):
        return Form.CODE
    if slot.type is Type.NAME and slot.words[-1:] == ["slug"] and " " in word.text:
        return Form.SLUG
    if word.kind is Kind.HOST and Kind.URL in slot.kinds:
        return Form.HTTPS
    return Form.BARE if word.kind is Kind.NUMBER and slot.type is Type.NAME else Form.TYPED


def value_in(
    form: Form, slot: Slot, sentence: Sentence, start: int, stop: int, moment: Moment, looking: Looking
) -> Any:
    """The value of some words, or None if they have none or several in this form."""
    words = sentence.words[start:stop]
    first, typed = words[0], as_typed(sentence.text, words)
    if form is Form.MEANING:
        value = _meaning(slot, words, moment, looking)
        unit = sentence.language.units.get(sentence.words[stop].lower) if stop < len(sentence.words) else None
        return (
            converted(value, unit, slot)
            if isinstance(value, int | float) and unit not in slot.units and factor(unit, slot)
            else value
        )
    if slot.type is Type.NUMBER:
        return abs(first.value) if form is Form.BARE and isinstance(first.value, int | float) else None
    if slot.type is Type.EXPRESSION and not first.quoted and "sums" in sentence.language.data:
        return in_english(typed, words, sentence.language)
    if form is Form.BARE:
        is_spelled_out = len(words) == 1 and first.kind is Kind.NUMBER and not typed[-1].isdigit()
        return first.value and str(first.value) if is_spelled_out else typed.lstrip("#@")
    if form is Form.HTTPS:
        return f"https://{typed}" if first.kind is Kind.HOST else typed
    if form in (Form.SNAKE, Form.SLUG):
        return ("_" if form is Form.SNAKE else "-").join(typed.lower().split())
    if form is Form.CODE:
        return code_of(typed, slot.codes, sentence.language) if slot.codes else None
    if first.kind in SQL and not first.quoted and not sql.is_whole(typed, sentence.language):
        return None
    return typed.lower() if form is Form.LOWER else typed.upper() if form is Form.UPPER else typed


def fits_format(slot: Slot, value: Any) -> bool:
    """Validators treat `format` as a note. Here it says that other words are not this argument."""
    try:
        if isinstance(value, str) and (parser := _FORMAT_PARSERS.get(str(slot.schema.get("format")))):
            parser(value)
    except ValueError:
        return False
    return True


def split(slot: Slot, text: str) -> dict[str, Any] | None:
    """The values that one word gives to the parts of a joint slot, if it has that layout."""
    found = re.fullmatch(slot.layout, text)
    values: dict[str, Any] = {}
    for part, piece in zip(slot.parts, found.groups() if found else (), strict=False):
        if part.type is Type.NUMBER and not re.fullmatch(r"-?[0-9]{1,18}(?:\.[0-9]{1,18})?", piece):
            return None
        value = piece if part.type is not Type.NUMBER else float(piece) if "." in piece else int(piece)
        values[part.name] = [value] if part.many else value
    return values or None


def _meaning(slot: Slot, words: list[Word], moment: Moment, looking: Looking) -> Any:
    value = words[0].value
    if len(words) > 1:
        value = within(value, words[-1]) if slot.type is Type.ZONE and isinstance(value, Place) else None
    if isinstance(value, Place):
        return moment.zone if value.zone == OWN_ZONE else value.zone
    if isinstance(value, Day):
        wants_clock = slot.schema.get("format") == "date-time"
        if value.has_clock or wants_clock:
            return words[0].text if value.has_clock and slot.schema.get("format") != "date" else None
        if _OTHER_DATE_FORMAT.search(slot.description) and not _ISO_DATE_FORMAT.search(slot.description):
            return None
        day = value.resolved(moment.today, looking)
        return day and day.isoformat()
    if words[0].kind is Kind.TIME and value:
        hint = slot.description.upper()
        if slot.schema.get("format") == "time" or "HH:MM:SS" in hint:
            return f"{value}:00"
        return None if "AM/PM" in hint or "YYYY" in hint else value
    return str(value) if words[0].kind is Kind.NUMBER and value is not None and slot.type is not Type.NUMBER else value
