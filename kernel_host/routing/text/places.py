"""Place names and their IANA zones. `scripts/build_places.py` writes the table, from GeoNames (CC BY 4.0)."""

import sys
import unicodedata
from functools import cache
from pathlib import Path
from zoneinfo import available_timezones

TABLE = Path(__file__).with_name("places.tsv")
AMBIGUOUS = "?"
ORDINARY_WORD = "~"

# People write a region's abbreviation all year round, and mean its wall clock. Some stand for several regions.
_ZONE_NAMES = {
    "UTC": "utc, gmt, zulu",
    "America/New_York": "est, edt, ~eastern, us eastern, ~et",
    "America/Chicago": "cdt, us central, ~central",
    "America/Denver": "mdt, mst, us mountain, ~mountain",
    "America/Los_Angeles": "pst, pdt, ~pacific, us pacific, ~pt, ~la",
    "Europe/Paris": "cet, cest",
    "Asia/Tokyo": "jst",
    "Asia/Seoul": "kst",
    "Australia/Sydney": "aedt",
    AMBIGUOUS: "ist, cst, bst, aest",
}


def fold(name: str) -> str:
    """Lower case, without accents or dots, and with spaces for hyphens."""
    if not name.isascii():
        name = "".join(c for c in unicodedata.normalize("NFKD", name) if not unicodedata.combining(c))
    return name.lower().replace(".", "").replace("-", " ")


@cache
def table() -> dict[str, str]:
    """A folded name's zone, marked as in the table's file; and "" for the first words of a longer name."""
    cells = TABLE.read_text(encoding="ascii").replace("\n", "\t").split("\t")
    zones = dict(zip(cells[::2], map(sys.intern, cells[1::2]), strict=False))
    for zone, names in _ZONE_NAMES.items():
        for name in names.split(", "):
            zones[name.lstrip(ORDINARY_WORD)] = ORDINARY_WORD + zone if name[0] == ORDINARY_WORD else zone
    for name in [name for name in zones if " " in name]:
        while name := name.rpartition(" ")[0]:
            zones.setdefault(name, "")
    return zones


@cache
def _iana_names() -> dict[str, str]:
    return {zone.lower(): zone for zone in available_timezones()}


def iana_zone(text: str) -> str | None:
    """The zone that `text` spells, in any case."""
    areas = ("africa/", "america/", "antarctica/", "asia/", "atlantic/", "australia/", "europe/", "indian/", "pacific/")
    lower = text.lower()
    return _iana_names().get(lower) if lower.startswith((*areas, "etc/", "us/", "canada/")) else None
