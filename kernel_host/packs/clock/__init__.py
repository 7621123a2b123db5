"""The time and date, here or anywhere. A time that the clocks skip is refused; one they repeat is given twice."""

import datetime as dt
import re
from contextlib import suppress
from typing import Annotated

from semantic_kernel.functions import kernel_function

from kernel_host import ToolError
from kernel_host.packs.clock import examples
from kernel_host.packs.clock.zones import zone

CLOCK_TIME = re.compile(r"([0-9]{1,2})(?:[:.]([0-9]{2})(?::([0-9]{2}))?)? ?(?:([ap])\.?m\.?)?")
NAMED_DAYS = {-1: "yesterday", 0: "today", 1: "tomorrow"}
NAMED_TIMES = {"noon": "12:00", "midday": "12:00", "midnight": "00:00"}


@kernel_function(description="Get the current time and today's date, here or in another place or time zone.")
@examples.GET_TIME
async def get_time(
    timezone: Annotated[str | None, "IANA time zone, such as Asia/Tokyo. Leave out for the user's own."] = None,
) -> str:
    return _describe(dt.datetime.now(zone(timezone)))


@kernel_function(description="Convert a time of day from one time zone to another.")
@examples.CONVERT_TIME
async def convert_time(
    time: Annotated[str, "The time of day to convert, as 24-hour HH:MM."],
    from_timezone: Annotated[str | None, "Source IANA time zone. Leave out for the user's own."] = None,
    to_timezone: Annotated[str | None, "Target IANA time zone. Leave out for the user's own."] = None,
    date: Annotated[str | None, "The date in the source zone, as YYYY-MM-DD. Leave out for today."] = None,
) -> str:
    if not (from_timezone or to_timezone):
        raise ToolError("Name the time zone to convert from, or the one to convert to.")
    source, target = zone(from_timezone), zone(to_timezone)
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


@kernel_function(description="Get the date and weekday of another day than today.")
@examples.GET_DATE
async def get_date(date: Annotated[dt.date, "The day, as YYYY-MM-DD."]) -> str:
    days = (date - _today()).days
    distance = f"in {_days(days)}" if days > 0 else f"{_days(days)} ago"
    return f"{_spelled(date)} ({NAMED_DAYS.get(days, distance)})"


@kernel_function(description="Count the days until a date, since a date, or between two dates.")
@examples.COUNT_DAYS
async def count_days(
    start: Annotated[dt.date | None, "The date to count from, as YYYY-MM-DD. Leave out for today."] = None,
    end: Annotated[dt.date | None, "The date to count until, as YYYY-MM-DD. Leave out for today."] = None,
) -> str:
    if not (start or end):
        raise ToolError("Name the date to count until, or the one to count from.")
    first, last = start or _today(), end or _today()
    if first > last:
        raise ToolError(f"The count would start on {_spelled(first)}, after its end on {_spelled(last)}.")
    span = f"from {_spelled(first)} to" if start and end else "until" if end else "since"
    return f"{_days((last - first).days)} {span} {_spelled(end or first)}"


def _today() -> dt.date:
    return dt.datetime.now(zone(None)).date()


def _days(count: int) -> str:
    return f"{abs(count):,} day{'' if abs(count) == 1 else 's'}"


def _spelled(day: dt.date) -> str:
    return f"{day:%A}, {day.day} {day:%B %Y}"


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
    return f"{moment:%H:%M} on {_spelled(moment)} in {place}"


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
