"""Finds a time zone by its IANA name, its city, its abbreviation or its offset."""

import datetime as dt
import re
from contextlib import suppress
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from kernel_host import ToolError
from kernel_host.packs._text import folded

OFFSET = re.compile(r"(?:utc|gmt)? ?([+-]) ?(0?[0-9]|1[0-4])(?::?([0-5][0-9]))?", re.IGNORECASE)
# Not every zone ends in a city: Brazil/West, Australia/North.
CITY_ZONE = re.compile(
    r"(Africa|America|Antarctica|Asia|Atlantic|Australia|Europe|Indian|Pacific)/(?!(North|South|West|Victoria)$)"
)
# People write a region's abbreviation all year round, and mean its wall clock. IANA's "EST" never changes.
REGIONS = {
    "America/New_York": "et est edt eastern",
    "America/Chicago": "ct cdt central",
    "America/Denver": "mt mst mdt mountain",
    "America/Los_Angeles": "pt pst pdt pacific",
    "Europe/Paris": "cet cest",
    "Asia/Tokyo": "jst",
    "Asia/Seoul": "kst",
}


def zone(name: str | None) -> dt.tzinfo:
    if not (name := (name or "").strip().replace("−", "-")):
        return _own_zone()
    if match := OFFSET.fullmatch(name):
        offset = dt.timedelta(hours=int(match[2]), minutes=int(match[3] or 0))
        return dt.timezone(-offset if match[1] == "-" else offset)
    short = name.lower().removesuffix(" time")
    name = next((region for region, names in REGIONS.items() if short in names.split()), name)
    with suppress(KeyError, ValueError, OSError):
        return ZoneInfo(name)
    if known := _zone_names().get(folded(name)):
        return ZoneInfo(known)
    raise ToolError(f"Unknown time zone {name!r}. Give an IANA name such as Asia/Tokyo, or an offset such as UTC+2.")


def _own_zone() -> dt.tzinfo:
    from tzlocal import get_localzone

    try:
        return get_localzone()
    except (LookupError, ValueError, OSError) as error:
        raise ToolError("Cannot tell this machine's time zone. Set TZ to an IANA name, such as Asia/Tokyo.") from error


@cache
def _zone_names() -> dict[str, str]:
    """Zones by their folded name, and by their city's. Folding drops signs, so names with an offset stay out."""
    zones = sorted(zone for zone in available_timezones() if not re.search("[+-][0-9]", zone))
    cities = {folded(zone.rpartition("/")[2]): zone for zone in zones if CITY_ZONE.match(zone)}
    return cities | {folded(zone): zone for zone in zones}
