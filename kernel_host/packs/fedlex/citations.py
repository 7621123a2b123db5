"""SR numbers, articles and dates as lawyers type them. What could mean two things is refused, not guessed."""

import calendar
import re
from contextlib import suppress
from datetime import date, datetime, timedelta
from typing import NamedTuple
from zoneinfo import ZoneInfo

from kernel_host import ToolError
from kernel_host.packs._swiss import WITHIN_ARTICLE, typed

_ORDINALS = (
    *("", "bis", "ter", "quater", "quinquies", "sexies", "septies", "octies", "novies", "nonies", "decies", "undecies"),
    *("duodecies", "terdecies", "tredecies", "quaterdecies", "quindecies", "quinquiesdecies", "sedecies"),
    *("sexiesdecies", "septiesdecies", "octiesdecies", "noviesdecies", "vicies"),
)
_ORDINAL = "|".join(sorted(_ORDINALS[1:], key=len, reverse=True))
# 23a, 23 a, 23_a, 48bis, 329_g_bis
_NUMBER = rf"([0-9]{{1,5}})(?:[ _]?([a-z]))??(?:[ _]?({_ORDINAL}))?(?![a-z0-9])"
_ARTICLE_WORD = r"(?:art(?:ikel|icles?|icol[oi]|t)?\.?[ _]?)"
_TO = r"(?: ?[-–_] ?| (?:bis|à|a|to) )"
_ARTICLES = re.compile(rf"{_ARTICLE_WORD}?(?:da )?{_NUMBER}(?:{_TO}{_NUMBER})?{WITHIN_ARTICLE}?\.?")
# "41 f." is that article and the next, where "41f" is one article. "41 ff." names no end, so a few are shown.
_FOLLOWING = {r" (?:f\.|s\.|(?:e )?seg\.?)": 1, r" ?(?:ff|ss|(?:e )?segg|et suivants|e seguenti)\.?": 4}
_PRINTED = re.compile(rf"{_ARTICLE_WORD}([0-9]{{1,5}}[a-z]*)")

_MONTHS = (
    "january januar janvier gennaio",
    "february februar février fevrier febbraio",
    "march märz maerz mars marzo",
    "april avril aprile",
    "may mai maggio",
    "june juni juin giugno",
    "july juli juillet luglio",
    "august août aout agosto",
    "september septembre settembre",
    "october oktober octobre ottobre",
    "november novembre",
    "december dezember décembre decembre dicembre",
)
_YEAR = "(?P<year>[12][0-9]{3})"
_DAY = r"(?P<day>[0-9]{1,2})(?:\.|st|nd|rd|th|er|°|º)?"
_MONTH_NAME = r"(?P<month>[^\W\d]{3,})\.?"
_DATE_FORMS = (
    rf"{_YEAR}(?:-(?P<month>[0-9]{{1,2}})(?:-(?P<day>[0-9]{{1,2}}))?)?",
    rf"(?P<day>[0-9]{{1,2}})\. ?(?P<month>[0-9]{{1,2}})\. ?{_YEAR}",
    rf"(?:{_DAY} ?)?{_MONTH_NAME},? {_YEAR}",
    rf"{_MONTH_NAME} {_DAY},? {_YEAR}",
)


class Number(NamedTuple):
    """An article's number, which sorts as laws do: 48, 48bis, 48a, 48a bis, 49."""

    digits: int
    letter: str
    ordinal: int

    def __str__(self) -> str:
        return f"{self.digits}{self.letter}{_ORDINALS[self.ordinal]}"


class Articles(NamedTuple):
    """One article, or a run of them."""

    first: Number
    last: Number

    def __str__(self) -> str:
        return f"Art. {self.first}" + (f"–{self.last}" if self.last != self.first else "")

    def overlaps(self, other: "Articles") -> bool:
        return self.first <= other.last and other.first <= self.last


def sr_number(text: str) -> str | None:
    """The number in "SR 235.1", "RS 0.101" or "220". It stays text, since 0.10 is not 0.1."""
    match = re.fullmatch(r"(?:(?:SR|RS)[ -]?(?:N[or]\.? ?)?)?([0-9]+(?:\.[0-9]+)*)\.?", text, re.IGNORECASE)
    return match[1] if match else None


def articles(text: str) -> Articles | None:
    """Read "41", "Art. 23a", "41-44", "Art. 8 Abs. 2" (the whole article), or an id such as "art_226_a_226_d"."""
    text = re.sub(r"\b(?:1er|premier)$", "1", text.casefold())
    for ending, count in _FOLLOWING.items():
        if (start := re.fullmatch(rf"(.*[0-9][a-z]*?){ending}", text)) and _ARTICLES.fullmatch(start[1]):
            run = articles(start[1])
            return run and Articles(run.first, Number(run.last.digits + count, "", 0))
    if not (match := _ARTICLES.fullmatch(text)):
        return None
    first, last = (
        Number(int(digits), letter, _ORDINALS.index(ordinal)) if digits else None
        for digits, letter, ordinal in (match.groups("")[:3], match.groups("")[3:])
    )
    return Articles(first, last or first) if first and first <= (last or first) else None


def articles_of(identifier: str, heading: str) -> Articles | None:
    """The numbers of an article in a file. Where its id and its printed number differ, readers cite the printed one."""
    by_id = articles(identifier.rpartition("/")[2])
    heading = heading.casefold()
    if by_id and re.match(rf"{_ARTICLE_WORD}{' ?'.join(str(by_id.first))}\b", heading):
        return by_id
    printed = _PRINTED.match(heading)
    return (articles(printed[1]) if printed else None) or by_id


def today() -> date:
    """Swiss law takes effect at Swiss midnight, wherever the user is."""
    return datetime.now(ZoneInfo("Europe/Zurich")).date()


def period(text: str) -> tuple[date, date]:
    """The first and last day of a typed year, month or day."""
    spelled = typed(text, "date").casefold()
    if spelled in ("today", "heute", "aujourd'hui", "aujourd’hui", "oggi"):
        return today(), today()
    if spelled in ("yesterday", "gestern", "hier", "ieri"):
        return (day := today() - timedelta(days=1)), day
    if match := next(filter(None, (re.fullmatch(form, spelled) for form in _DATE_FORMS)), None):
        with suppress(ValueError):
            year = int(match["year"])
            if not match["month"]:
                return date(year, 1, 1), date(year, 12, 31)
            month = _month(match["month"])
            days = (int(match["day"]),) * 2 if match["day"] else (1, calendar.monthrange(year, month)[1])
            return date(year, month, days[0]), date(year, month, days[1])
    raise ToolError(f'"{spelled}" is not a clear date. Write it as 2023-09-01, 1.9.2023, 1 September 2023 or 2023.')


def bounds(since: str | None, until: str | None, after: str | None, before: str | None) -> tuple[date, date]:
    """The first and last day that all given limits admit. `after` and `before` leave out the period that they name."""
    day = timedelta(days=1)
    first = max(period(since)[0] if since else date.min, period(after)[1] + day if after else date.min)
    last = min(period(until)[1] if until else date.max, period(before)[0] - day if before else date.max)
    if first > last:
        raise ToolError(f"The period starts on {first}, after its end on {last}.")
    return first, last


def _month(spelled: str) -> int:
    if spelled.isdecimal():
        return int(spelled)
    (month,) = (at for at, names in enumerate(_MONTHS, 1) if f" {spelled}" in f" {names}")  # "jui" fits two: ValueError
    return month
