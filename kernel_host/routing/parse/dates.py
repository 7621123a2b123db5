"""Times of day and dates, by the patterns in a language's file. A spelling with two readings has none."""

import re
from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, timedelta
from enum import Enum
from functools import cache
from itertools import accumulate, pairwise

from kernel_host.routing.language import Language, meaning
from kernel_host.routing.parse.numbers import in_digits
from kernel_host.routing.parse.words import Kind, Word, as_typed, typed_word

ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_IN_ANY_LANGUAGE = [
    r"(?P<year>\d{4})-(?P<month>\d\d)-(?P<day>\d\d)(?P<clock>t\d\d:\d\d(?::\d\d(?:\.\d{1,9})?)?(?:z|[+-]\d\d:?\d\d)?)?",
    r"(?P<day>\d\d?)(?:(?P<slash>[/-])|\.)(?P<month>\d\d?)[/.-](?P<year>\d{4})",
]
_SHORT_YEAR = r"(?P<day>\d\d?)(?:/|\.(?=\d\d\.))(?P<month>\d\d?)[/.](?P<year>[2-4]\d)"
"""Only where the day comes first. With dots the month needs two digits, or it would be a version such as 1.2.27."""
_NIGHT = 24
"""Among `halves`, it marks the words for a time that runs past midnight."""
_CLOCK = "{hour}:{minute}(?::{second})?"
_GROUP = re.compile(r"\(\?P<\w+>")
_DAYS_IN = {"day": 1, "week": 7}
_MONTHS_IN = {"month": 1, "year": 12}


class Looking(Enum):
    """Which way a weekday, or a date without a year, is meant."""

    BACK = -1
    EITHER = 0
    AHEAD = 1


@dataclass(frozen=True, slots=True)
class Day:
    """A day as the text gives it: by the calendar, by its weekday, or by its distance from today."""

    year: int | None = None
    month: int | None = None
    day: int | None = None
    weekday: int | None = None
    which: int | None = None
    days: int = 0
    months: int = 0
    has_clock: bool = False

    @property
    def family(self) -> str:
        return "calendar" if self.day else "relative" if self.weekday is None else "weekday"

    @property
    def looking(self) -> Looking:
        """Which way it points by itself, as "yesterday" does."""
        distance = self.which or self.days or self.months
        return Looking((distance > 0) - (distance < 0))

    def resolved(self, today: date, looking: Looking) -> date | None:
        try:
            if self.day is not None and self.month is not None:
                day = date(self.year or today.year, self.month, self.day)
                if not self.year and (day - today).days * (looking.value or 1) < 0:
                    if looking is Looking.EITHER:
                        return None
                    day = day.replace(year=day.year + looking.value)
                return day if self.weekday in (None, day.weekday()) else None
            if self.weekday is not None:
                return self._weekday(self.weekday - today.weekday(), today, looking)
            year, month = divmod(today.year * 12 + today.month - 1 + self.months, 12)
            return today.replace(year=year, month=month + 1) + timedelta(self.days)
        except (ValueError, OverflowError):
            return None

    def _weekday(self, ahead: int, today: date, looking: Looking) -> date | None:
        if self.which:  # "next Friday", said on a Monday, is in 4 days to some and in 11 to others
            return today + timedelta(ahead + 7 * self.which) if ahead * self.which <= 0 else None
        if ahead == 0:
            return None
        return today - timedelta(-ahead % 7) if looking is Looking.BACK else today + timedelta(ahead % 7)


class Calendar:
    def __init__(self, language: Language) -> None:
        self._language, data = language, language.data["calendar"]
        self._data, day_first = data, language.data["day_first"]
        self._in_offsets = {word for phrase in data["offsets"] for word in phrase.split()}
        self._months = {name: at for at, names in enumerate(data["months"], 1) for name in names.split()}
        self._weekdays = {name: at for at, names in enumerate(data["weekdays"]) for name in names.split()}
        units = [word for word, unit in language.units.items() if unit in _DAYS_IN | _MONTHS_IN]
        ones = language.data["words"]["one"].split()
        parts = {
            "day": r"(?P<day>\d\d?)(?:st|nd|rd|th|er|eme|o|\.?º|°|\.)?",
            "year": r"(?P<year>(?:19|20)\d\d)",
            "hour": r"(?P<hour>\d\d?)",
            "minute": r"(?P<minute>\d\d)",
            "second": r"(?P<second>\d\d)",
            "count": rf"(?P<count>\d{{1,3}}|{'|'.join(ones)})",
        }
        named = {"month": self._months, "weekday": self._weekdays, "unit": units, "near": data["near"]}
        named |= {"which": data["which"], "named": data["named"], "half": data["halves"], "offset": data["offsets"]}
        parts |= {name: f"(?P<{name}>{_any_of(words)})" for name, words in named.items()}
        written = [(Kind.DATE, one) for one in (*_IN_ANY_LANGUAGE, *[_SHORT_YEAR] * day_first, *data["dates"])]
        written += [(Kind.TIME, one) for one in (*data["times"], _CLOCK)]
        self._patterns = [(kind, re.sub(r"\{([a-z]+)\}", lambda part: parts[part[1]], one)) for kind, one in written]
        each = "|".join(f"({_GROUP.sub('(?:', pattern)})" for _, pattern in self._patterns)
        self._any = re.compile(rf"(?<![^ (:=,'])(?<!\d[:,])(?:{each})(?![\w/-]|[.:]\w)")
        phrases = (*self._months, *self._weekdays, *data["near"], *data["named"])
        self._marks = {*(phrase.split()[-1] for phrase in phrases), *data["marks"].split(), *units}

    def may_hold(self, word: str, kind: Kind) -> bool:
        """Whether a text with this word may hold a date or a time."""
        return word in self._marks or (word[0].isdigit() and not word.isdigit() and kind is not Kind.HASH)

    def join(self, words: list[Word], text: str) -> None:
        """Make one word of each date and time."""
        spelled = [self._spelled(word) for word in words]
        gaps = [" " * (word.end < after.start) for word, after in pairwise(words)] + [""]
        line = "".join(word + gap for word, gap in zip(spelled, gaps, strict=True))
        starts = list(accumulate((len(word + gap) for word, gap in zip(spelled, gaps, strict=True)), initial=0))
        unsettled: list[Word] = []
        for found in reversed(list(self._any.finditer(line))):
            first, stop = bisect_left(starts, found.start()), bisect_left(starts, found.end())
            if starts[first] == found.start() and starts[stop] - len(gaps[stop - 1]) == found.end():
                kind, pattern = self._patterns[(found.lastindex or 1) - 1]
                parts = re.compile(pattern).fullmatch(line, found.start(), found.end())
                given = {name: part for name, part in (parts.groupdict() if parts else {}).items() if part}
                value = self._day(given) if kind is Kind.DATE else self._time(given)
                whole = as_typed(text, words[first:stop])
                words[first:stop] = [typed_word(kind, whole, words[first].start, words[stop - 1].end, value)]
                if "half" not in given and "which" not in given:
                    unsettled.append(words[first])
        for word in unsettled:
            if self._is_shifted(word, words):
                word.value = None

    def _is_shifted(self, moment: Word, words: list[Word]) -> bool:
        """Whether a word elsewhere moves it, as in "tonight at 8:30" and "Monday of next week"."""
        pairs = pairwise([moment, *words])
        said = {self._language.english(word.lower) for before, word in pairs if not _counts(before)}
        if isinstance(moment.value, Day):
            return moment.value.family == "weekday" and not said.isdisjoint(meaning("week"))
        return moment.value is not None and moment.value < "12:00" and not said.isdisjoint(meaning("late"))

    def _spelled(self, word: Word) -> str:
        if word.quoted:
            return "_"
        if (typed := word.text.lower()) in self._data["offsets"] or (typed in self._in_offsets and not word.value):
            return typed  # "cuarto" is a quarter here, and no fourth
        return in_digits(word.text, self._language) if "ordinal" in word.classes else word.lower

    def _day(self, parts: dict[str, str]) -> Day | None:
        if "near" in parts:
            return Day(days=self._data["near"][parts["near"]])
        weekday = self._weekdays.get(parts.get("weekday", ""))
        if weekday is not None and "day" not in parts:
            return Day(weekday=weekday, which=self._data["which"].get(parts.get("which")))
        if "count" in parts:
            count = (int(parts["count"]) if parts["count"].isdigit() else 1) * (-1 if "back" in parts else 1)
            unit = self._language.units[parts["unit"]]
            return Day(days=count * _DAYS_IN.get(unit, 0), months=count * _MONTHS_IN.get(unit, 0))
        day, month = int(parts["day"]), self._months.get(parts["month"]) or int(parts["month"])
        if "slash" in parts and not self._language.data["day_first"]:
            if day != month and max(day, month) <= 12:
                return None
            month, day = sorted((day, month))
        year = int(parts["year"]) + 2000 * (len(parts["year"]) == 2) if "year" in parts else None
        return Day(year, month, day, weekday, has_clock="clock" in parts)

    def _time(self, parts: dict[str, str]) -> str | None:
        """`HH:MM`."""
        hour = self._data["named"][parts["named"]] if "named" in parts else int(parts["hour"])
        minute, twelve_hours = int(parts.get("minute", 0)), self._language.data["twelve_hours"]
        if "half" in parts and 1 <= hour <= 12:
            half = self._data["halves"][parts["half"]]
            hour = hour % 12 + (12 * (5 <= hour < 12) if half == _NIGHT else half)
        elif "hour" in parts:
            # Few people mean the night when they write "3:30".
            is_early = hour <= (6 if twelve_hours else 5) and parts["hour"][0] != "0"
            if is_early or (twelve_hours and ("half" in parts or "minute" not in parts)):
                return None
        if hour > 23 or minute > 59 or parts.get("second", "00") != "00":
            return None
        hour, minute = divmod((hour * 60 + minute + self._data["offsets"].get(parts.get("offset"), 0)) % 1440, 60)
        return f"{hour:02}:{minute:02}"


calendar_of = cache(Calendar)


def _counts(word: Word) -> bool:
    return word.kind is Kind.NUMBER or "one" in word.classes


def _any_of(words: Iterable[str]) -> str:
    return "|".join(map(re.escape, sorted(words, key=len, reverse=True))) or "(?!)"
