"""Place names and their IANA zones. `scripts/build_places.py` writes the table, from GeoNames (CC BY 4.0)."""

import re
import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from zoneinfo import available_timezones

from kernel_host.routing.language import unaccented
from kernel_host.routing.parse.words import PLAIN, Kind, Word, as_typed, typed_word

TABLE = Path(__file__).with_name("places.tsv")
AMBIGUOUS = "?"
ORDINARY_WORD = "~"
OWN_ZONE = "own_zone"
_OFFSET = re.compile(r"(?:utc|gmt)([+-])0?(\d|1[0-4])(?::?([0-5]\d))?", re.IGNORECASE)
_ODD_OFFSETS = {
    "+3:30": "Asia/Tehran", "+4:30": "Asia/Kabul", "+5:30": "Asia/Kolkata", "+5:45": "Asia/Kathmandu",
    "+6:30": "Asia/Yangon", "+8:45": "Australia/Eucla", "+9:30": "Australia/Darwin", "-9:30": "Pacific/Marquesas",
}  # fmt: skip
"""IANA names only whole hours. These zones keep their offset all year."""
_PROVINCE_CODES = {
    "ab": "alberta", "bc": "british columbia", "mb": "manitoba", "nb": "new brunswick", "ns": "nova scotia",
    "on": "ontario", "qc": "quebec", "sk": "saskatchewan",
    "nsw": "new south wales", "qld": "queensland", "wa": "western australia",
}  # fmt: skip
_AREAS = "africa america antarctica asia atlantic australia europe indian pacific etc us".split()


@dataclass(frozen=True, slots=True)
class Place:
    zone: str | None
    """None if the name stands for several zones."""
    rank: str = "city"
    """`city`, `town` (too small to be known abroad), `state` or `country`."""


def fold(name: str) -> str:
    """Lower case, without accents or dots, with spaces for hyphens, and with `saint` in short."""
    name = (name if name.isascii() else unaccented(name)).lower().replace(".", "").replace("-", " ")
    return f"st{name[5:]}" if name.partition(" ")[0] == "saint" else name


@cache
def table() -> dict[str, str]:
    """A folded name's entry as in the table's file; and "" for the first words of a longer name."""
    cells = TABLE.read_text(encoding="ascii").replace("\n", "\t").split("\t")
    entries = dict(zip(cells[::2], map(sys.intern, cells[1::2]), strict=False))
    for name in [name for name in entries if " " in name]:
        while name := name.rpartition(" ")[0]:
            entries.setdefault(name, "")
    return entries


@cache
def _place(entry: str) -> Place:
    zone, _, rank = entry.lstrip(ORDINARY_WORD).partition(" ")
    return Place(None if zone == AMBIGUOUS else zone, rank or "city")


@cache
def _iana_names() -> dict[str, str]:
    return {zone.lower(): zone for zone in available_timezones()}


def named_zone(text: str) -> Place | None:
    """The zone that an IANA name in any case, or an offset from UTC, spells."""
    if offset := _OFFSET.fullmatch(text):
        sign, hours, minutes = offset.groups("00")
        if minutes != "00":
            return Place(_ODD_OFFSETS.get(f"{sign}{hours}:{minutes}"))
        return Place(_iana_names().get(f"etc/gmt{'-' if sign == '+' else '+'}{hours}"))  # POSIX counts westwards
    area, slash, _ = text.lower().partition("/")
    zone = _iana_names().get(text.lower()) if slash and area in _AREAS else None
    return Place(zone) if zone else None


def region(word: Word) -> Place | None:
    """The state or country that a word after a city names, as in "Portland, Maine" and "Dublin, OH"."""
    if coded := _coded(word):
        return coded[0]
    return word.value if isinstance(word.value, Place) and word.value.rank in ("state", "country") else None


def _coded(word: Word) -> list[Place]:
    """The states whose postal code a word is."""
    if len(word.text) > 3 or not (word.text.isupper() or word.classes <= {"place"}):
        return []
    names = (f"us {word.lower}", _PROVINCE_CODES.get(word.lower, ""))
    return [_place(entry) for name in names if (entry := table().get(name))]


def within(city: Place, word: Word) -> Place | None:
    """A city with its region. The city keeps its own zone if it lies there: "Berlin, DE" is not in Delaware."""
    from babel.core import Locale, get_global

    if city.zone and city.rank != "state":
        code = get_global("zone_territories").get(city.zone) or ""
        names = (code, Locale("en").territories.get(code, ""), "USA" * (code == "US"))
        if fold(word.text) in map(fold, names) or any(one.zone == city.zone for one in _coded(word)):
            return city
    return region(word) if city.rank != "state" else None


def join_places(words: list[Word], text: str) -> None:
    """Make one word of each place's name. An ordinary word such as "nice" stays one, but keeps its zone."""
    entries, at = table(), -1
    while (at := at + 1) < len(words):
        first = words[at]
        if "place" not in first.classes:
            continue
        name, stop = fold(first.lower), at + 1
        entry = entries[name]
        for end in range(at + 2, min(at + 4, len(words)) + 1):
            name = f"{name} {fold(words[end - 1].lower)}"
            if words[end - 1].kind not in PLAIN or name not in entries:
                break
            if entries[name]:
                stop, entry = end, entries[name]
        if not entry or (stop == at + 1 and first.kind is Kind.WORD and first.classes != {"place"}):
            continue
        follows_preposition = at > 0 and "preposition" in words[at - 1].classes
        if entry[0] == ORDINARY_WORD and not (first.kind is Kind.NAME and follows_preposition):
            first.value = _place(entry) if stop == at + 1 else None
        else:
            whole = as_typed(text, words[at:stop])
            words[at:stop] = [typed_word(Kind.PLACE, whole, first.start, words[stop - 1].end, _place(entry))]
            _free_region(words, at + 1, text)


def _free_region(words: list[Word], at: int, text: str) -> None:
    """After a place, "OH" is Ohio and no exclamation. Between two places, "OR" may be what it says."""
    has_comma = at < len(words) and words[at].key == ","
    at += has_comma
    if at < len(words) and words[at].text.isupper() and region(words[at]):
        is_between = at + 1 < len(words) and (words[at + 1].kind is Kind.NAME or "place" in words[at + 1].classes)
        if has_comma or not (is_between or text.isupper()):
            words[at].classes = frozenset()
