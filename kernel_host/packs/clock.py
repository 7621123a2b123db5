"""The time and date, here or anywhere. A time that the clocks skip is refused; one they repeat is given twice."""

import datetime as dt
import re
from contextlib import suppress
from functools import cache
from typing import Annotated
from zoneinfo import ZoneInfo, available_timezones

from semantic_kernel.functions import kernel_function

from kernel_host import ToolError, hints
from kernel_host.packs._text import example, folded

OFFSET = re.compile(r"(?:utc|gmt)? ?([+-]) ?(0?[0-9]|1[0-4])(?::?([0-5][0-9]))?", re.IGNORECASE)
CLOCK_TIME = re.compile(r"([0-9]{1,2})(?:[:.]([0-9]{2})(?::([0-9]{2}))?)? ?(?:([ap])\.?m\.?)?")
NAMED_TIMES = {"noon": "12:00", "midday": "12:00", "midnight": "00:00"}
# Not every zone ends in a city: Brazil/West, Australia/North.
CITY_ZONE = re.compile(
    r"(Africa|America|Antarctica|Asia|Atlantic|Australia|Europe|Indian|Pacific)/(?!(North|South|West|Victoria)$)"
)


def _conversion(text: str, time: str = "", source: str = "", target: str = "", date: str = "") -> dict[str, object]:
    stated = {"time": time, "from_timezone": source, "to_timezone": target, "date": date}
    return example(text, **{name: value for name, value in stated.items() if value})


@kernel_function(description="Get the current time and today's date, here or in another place or time zone.")
@hints(
    read_only=True,
    capabilities=["time", "date", "clock"],
    examples=[
        example("what time is it"),
        example("what's the time right now"),
        example("tell me the current time"),
        example("do you have the time"),
        example("what is my local time"),
        example("what time is it here"),
        example("what's today's date"),
        example("what is the date today"),
        example("what day is it"),
        example("which day of the week is it today"),
        example("show the current date and time"),
        example("what year is it"),
        example("what month is it"),
        example("what time is it in Nairobi", timezone="Africa/Nairobi"),
        example("time in Seoul", timezone="Asia/Seoul"),
        example("current local time in Buenos Aires", timezone="America/Argentina/Buenos_Aires"),
        example("what's the time in Portugal now", timezone="Europe/Lisbon"),
        example("how late is it over in Helsinki", timezone="Europe/Helsinki"),
        example("Denver time right now", timezone="America/Denver"),
        example("give me the time for Asia/Dubai", timezone="Asia/Dubai"),
        example("get the current time in UTC", timezone="UTC"),
        example("what day is it in Auckland", timezone="Pacific/Auckland"),
        example("what's the date in Manila today", timezone="Asia/Manila"),
        example("check the clock in Warsaw", timezone="Europe/Warsaw"),
        example("do you know what time it is in Toronto at the moment", timezone="America/Toronto"),
    ],
    counterexamples=[
        "what time does the pharmacy close",
        "set an alarm for 7am",
        "what day is Easter this year",
        "how long is the flight to Seoul",
        "what time is sunset in Oslo",
        "what was the date last Friday",
    ],
)
async def get_time(
    timezone: Annotated[str | None, "IANA time zone, such as Asia/Tokyo. Leave out for the user's own."] = None,
) -> str:
    return _describe(dt.datetime.now(_zone(timezone)))


@kernel_function(description="Convert a time of day from one time zone to another.")
@hints(
    read_only=True,
    capabilities=["time", "time zone conversion"],
    examples=[
        _conversion("convert 3pm from London to Seoul", "15:00", "Europe/London", "Asia/Seoul"),
        _conversion("convert 09:30 Berlin time to Chicago time", "09:30", "Europe/Berlin", "America/Chicago"),
        _conversion("convert 18:00 to Lisbon time from Dubai", "18:00", "Asia/Dubai", "Europe/Lisbon"),
        _conversion("what is 8am Denver time in Madrid", "08:00", "America/Denver", "Europe/Madrid"),
        _conversion("what's 11pm in Sydney in Paris time", "23:00", "Australia/Sydney", "Europe/Paris"),
        _conversion("when it's 10am in Rome, what time is it in Bogota", "10:00", "Europe/Rome", "America/Bogota"),
        _conversion("what time is it in Cairo when it is 4pm in Toronto", "16:00", "America/Toronto", "Africa/Cairo"),
        _conversion("14:15 UTC in Singapore", "14:15", "UTC", "Asia/Singapore"),
        _conversion("7:45pm Dublin to New York", "19:45", "Europe/Dublin", "America/New_York"),
        _conversion("noon in Athens is what time in Bangkok", "12:00", "Europe/Athens", "Asia/Bangkok"),
        _conversion("translate 6am Asia/Kolkata into Europe/Zurich", "06:00", "Asia/Kolkata", "Europe/Zurich"),
        _conversion("change 21:00 from Vienna time to UTC", "21:00", "Europe/Vienna", "UTC"),
        _conversion("what time is 1pm Oslo time in Nairobi", "13:00", "Europe/Oslo", "Africa/Nairobi"),
        _conversion("convert 5pm to Manila time", "17:00", target="Asia/Manila"),
        _conversion("what is 9am my time in Istanbul", "09:00", target="Europe/Istanbul"),
        _conversion("10:30 here is what time in Vancouver", "10:30", target="America/Vancouver"),
        _conversion("what's 2pm Shanghai time in my time zone", "14:00", "Asia/Shanghai"),
        _conversion("convert 16:20 from Prague to my local time", "16:20", "Europe/Prague"),
        _conversion(
            "convert 9am on 2027-03-20 from Oslo to Lima", "09:00", "Europe/Oslo", "America/Lima", "2027-03-20"
        ),
        _conversion("20:00 UTC on 2027-07-01 in Warsaw", "20:00", "UTC", "Europe/Warsaw", "2027-07-01"),
        _conversion("convert a time from Helsinki to Havana", source="Europe/Helsinki", target="America/Havana"),
    ],
    counterexamples=[
        "convert 90 minutes to hours",
        "convert 50 euros to yen",
        "book a call with Berlin at 3pm",
        "find a meeting time that suits London and Seoul",
        "is there a 9am train from Rome to Vienna",
    ],
)
async def convert_time(
    time: Annotated[str, "The time of day to convert, as 24-hour HH:MM."],
    from_timezone: Annotated[str | None, "Source IANA time zone. Leave out for the user's own."] = None,
    to_timezone: Annotated[str | None, "Target IANA time zone. Leave out for the user's own."] = None,
    date: Annotated[str | None, "The date in the source zone, as YYYY-MM-DD. Leave out for today."] = None,
) -> str:
    if not (from_timezone or to_timezone):
        raise ToolError("Name the time zone to convert from, or the one to convert to.")
    source, target = _zone(from_timezone), _zone(to_timezone)
    try:
        day = dt.date.fromisoformat(date.strip()) if date else dt.datetime.now(source).date()
        first = dt.datetime.combine(day, _clock_time(time), source)
        second = first.replace(fold=1)
        # `fold` picks the offset before or after a change of clocks; in a gap, that puts the second reading earlier.
        if second.timestamp() < first.timestamp():
            raise ToolError(f"There is no {first:%H:%M} on {day} in {source}: the clocks go forward past it.")
        if second.timestamp() == first.timestamp():
            return _converted(first, target)
        twice = f"{first:%H:%M} comes twice that day in {source}, because the clocks go back."
        return f"{twice}\n- {_converted(first, target)}\n- {_converted(second, target)}"
    except (ValueError, OverflowError):
        raise ToolError(f"Cannot use the date {date!r}. Write it as YYYY-MM-DD.") from None


def _converted(moment: dt.datetime, target: dt.tzinfo) -> str:
    there = moment.astimezone(target)
    days = (there.date() - moment.date()).days
    shift = {0: "", 1: ", the next day", -1: ", the day before"}.get(days, f", {days:+} days")
    return f"{_describe(moment)} is {_describe(there)}{shift}"


def _describe(moment: dt.datetime) -> str:
    digits = f"{moment:%z}"
    offset = f"UTC{digits[:3]}:{digits[3:5]}"
    place, short = str(moment.tzinfo), moment.tzname() or ""
    if not place.startswith("UTC"):
        place += f" ({short}, {offset})" if short.isalpha() and short != place else f" ({offset})"
    return f"{moment:%H:%M} on {moment:%A}, {moment.day} {moment:%B %Y} in {place}"


def _clock_time(text: str) -> dt.time:
    typed = " ".join(text.lower().split())
    if match := CLOCK_TIME.fullmatch(NAMED_TIMES.get(typed, typed)):
        hour, minute, second = (int(part or 0) for part in match.groups()[:3])
        with suppress(ValueError):
            if match[4] and 1 <= hour <= 12:
                return dt.time(hour % 12 + 12 * (match[4] == "p"), minute, second)
            if not match[4] and (match[2] or hour > 12):  # a bare "3" could be either half of the day
                return dt.time(hour, minute, second)
    raise ToolError(f"Cannot read the time {text!r}. Write it as 15:30 or 3:30pm.")


def _zone(name: str | None) -> dt.tzinfo:
    if not (name := (name or "").strip().replace("−", "-")):
        return _own_zone()
    if match := OFFSET.fullmatch(name):
        offset = dt.timedelta(hours=int(match[2]), minutes=int(match[3] or 0))
        return dt.timezone(-offset if match[1] == "-" else offset)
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
