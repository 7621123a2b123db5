"""Times of day and dates, absolute and relative. A spelling with two readings has none."""

import re
from datetime import date, datetime, timedelta

from kernel_host.routing.text.numbers import read_words

_HOUR = r"(?:\d{1,2}|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve)"
_MINUTES = r"(?:[:.]\d\d|\ (?:fifteen|thirty|forty[\ -]five))"
_HALF_DAY = r"(?:\ ?[ap]m\b|\ ?[ap]\.m\b\.?|\ in\ the\ (?:morning|afternoon|evening)|\ at\ night)"
_PAST = r"(?:half\ past|(?:a\ )?quarter\ (?:past|to))\ "
TIME = (
    rf"(?:(?:{_PAST})?{_HOUR}{_MINUTES}?(?::\d\d)?(?:\ o'clock)?{_HALF_DAY}|{_PAST}{_HOUR}|{_HOUR}\ o'clock"
    r"|\d{1,2}:\d\d(?::\d\d)?|(?:12\ )?(?:noon|midday|midnight))(?![\w:/])"
)

_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?"
    r"|nov(?:ember)?|dec(?:ember)?)"
)
_DAY = r"\d{1,2}(?:st|nd|rd|th)?"
_SPAN = rf"(?:\d{{1,3}}|an?|{_HOUR})\ (?:day|week|month|year)s?"
_NEAR = {"today": 0, "tomorrow": 1, "yesterday": -1, "day after tomorrow": 2, "day before yesterday": -2}
DATE = (
    r"(?:\d{4}-\d\d-\d\d(?:T\d\d:\d\d(?::\d\d(?:\.\d{1,9})?)?(?:Z|[+-]\d\d:?\d\d)?)?|\d{1,2}([/.])\d{1,2}[/.]\d{4}"
    rf"|(?:{_MONTH}\.?\ {_DAY}|{_DAY}\ (?:of\ )?{_MONTH})(?:,?\ \d{{4}})?|{_SPAN}\ (?:ago|from\ now)|in\ {_SPAN}"
    rf"|(?:(?:next|last|this)\ )?(?:{'|'.join(_WEEKDAYS)})|(?:the\ )?day\ (?:after\ tomorrow|before\ yesterday)"
    r"|today|tomorrow|yesterday)(?![\w/-]|[.:]\w)"
)
ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")

_CLOCK = re.compile(
    rf"(?P<past>{_PAST})?(?P<hour>{_HOUR})\b(?P<minutes>{_MINUTES})?(?P<seconds>:\d\d)?(?:\ o'clock)?(?P<half>.*)"
)


def read_time(text: str) -> str | None:
    """`HH:MM`."""
    lower = re.sub(r"(?<=\d)(?=[ap])", " ", text.lower())
    if lower.endswith(("noon", "midday", "midnight")) and "after" not in lower:
        return "00:00" if lower.endswith("midnight") else "12:00"
    parts = _CLOCK.fullmatch(lower)
    if parts is None or parts["seconds"] not in (None, ":00"):
        return None
    hour, minute = int(read_words(parts["hour"]) or 0), int(read_words((parts["minutes"] or " 0")[1:]) or 0)
    if half := parts["half"].strip():
        if not 1 <= hour <= 12 or (half == "at night" and not 6 <= hour <= 11):
            return None
        hour = hour % 12 + (0 if half.startswith(("am", "a.m")) or half.endswith("morning") else 12)
    elif not parts["minutes"] or (1 <= hour <= 6 and lower[0] != "0"):
        return None  # few people mean the night when they write "3:30"
    if past := parts["past"]:
        hour, minute = divmod((hour * 60 + (30 if "half" in past else 15 if "past" in past else -15)) % 1440, 60)
    return f"{hour:02}:{minute:02}" if hour < 24 and minute < 60 else None


def family(text: str) -> str:
    """Which way a date in lower case is written."""
    if text.endswith(_WEEKDAYS):
        return "weekday"
    return "relative" if text in _NEAR or text.endswith(("ago", "now")) or text.startswith("in ") else "calendar"


def read_date(text: str, today: date, *, looking_back: bool) -> date | None:
    """The day meant. `looking_back` settles a date without a year, or a bare weekday, for the past."""
    from dateutil import parser, relativedelta

    lower = text.lower().removeprefix("the ")
    words = lower.split()
    if lower in _NEAR:
        return today + timedelta(_NEAR[lower])
    if words[-1] in _WEEKDAYS:
        return _weekday(words[0], _WEEKDAYS.index(words[-1]), today, looking_back)
    if words[0] == "in" or words[-1] in ("ago", "now"):
        count, unit = words[1:] if words[0] == "in" else words[:2]
        amount = int(read_words("one" if count in ("a", "an") else count) or 0) * (-1 if words[-1] == "ago" else 1)
        return today + relativedelta.relativedelta(**{unit.rstrip("s") + "s": amount})  # type: ignore[arg-type]
    try:
        if ISO_DATE.match(lower):
            return date.fromisoformat(lower)
        start = datetime(today.year, 1, 1)
        day = parser.parse(lower, default=start, dayfirst=True).date()
        if "/" in lower and day != parser.parse(lower, default=start).date():
            return None
        if re.search(r"\d{4}", lower):
            return day
        if looking_back:
            return day if day <= today else day.replace(year=today.year - 1)
    except (ValueError, OverflowError):
        return None
    return day if day >= today else None


def _weekday(which: str, weekday: int, today: date, looking_back: bool) -> date | None:
    ahead = weekday - today.weekday()
    if which == "next":  # "next Friday", said on a Monday, is in 4 days to some and in 11 to others
        return today + timedelta(ahead + 7) if ahead <= 0 else None
    if which == "last":
        return today + timedelta(ahead - 7) if ahead >= 0 else None
    if ahead == 0:
        return None
    return today - timedelta(-ahead % 7) if looking_back else today + timedelta(ahead % 7)
