"""Tells apart the settings in which a model may answer the same message differently. Each earns trust by itself."""

import hashlib
import json
import re

from cachetools import LRUCache, cached

from kernel_host.serve.wire.asked import Asked

CLOCK_LANGUAGES = ("en", "de", "fr", "it", "es", "pt", "nl")

_ORDINAL = r"\d{1,2}(?:st|nd|rd|th|er|\.)?"
_NUMERIC = r"""
    \d{4}[-/.]\d\d?[-/.]\d\d?(?:T(?=\d))? | \d\d?[-/.]\d\d?[-/.]\d{4} | \d\d?/\d\d?/\d\d\b
  | \d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?:\s?[ap]\.?m\b\.?)?(?:\s?(?:Z\b|[-+]\d\d:?\d\d))?
  | \d\d?\s?[ap]\.?m\b\.?
  | 1[6-9]\d{8}(?:\d{3}|\.\d+)?\b
"""


def _clock_pattern() -> re.Pattern[str]:
    from babel.dates import get_day_names, get_month_names

    def names(listed: object, *widths: str) -> str:
        found = {
            name.rstrip(".")
            for language in CLOCK_LANGUAGES
            for width in widths
            for name in listed(width, locale=language).values()  # type: ignore[operator]
        }
        return f"(?:{'|'.join(map(re.escape, sorted(found, key=len, reverse=True)))})\\b\\.?"

    month, day = names(get_month_names, "wide", "abbreviated"), names(get_day_names, "wide", "abbreviated")
    year = r"(?:,?\s(?:de\s)?\d{4})?"
    date = rf"{_NUMERIC} | {_ORDINAL}\s(?:of\s|de\s)?{month}{year} | {month}\s+{_ORDINAL}\b{year} | {month}\s\d{{4}}"
    # A weekday by itself is a rule ("closed on Monday") unless it is given as today's.
    today = rf"(?:today|day|weekday|it)(?:\sis|'s|:|\sof\sthe\sweek(?:\sis|:))\s(?:an?\s)?{day}"
    moment = rf"(?:{day}[,\s]+(?:the\s|den\s)?)?(?:{date})(?:[,\s(]+{day})?"
    return re.compile(rf"(?:\b|(?<=\dT))(?:{moment}|{today})", re.VERBOSE | re.IGNORECASE)


_CLOCK = _clock_pattern()
_OF_A_RULE = re.compile(
    r"\b(?:at|until|by|before|after|from|to|between|and|um|bis|ab|vor|nach|avant|après|entro|hasta|antes)\s$",
    re.IGNORECASE,
)
_OF_THE_PRESENT = re.compile(
    r"\d{4}|\b(?:now|today|current|it is|it's|sent|received|jetzt|heute|aktuell|aujourd|actuel|oggi|hoy)", re.IGNORECASE
)


def fingerprint(data: object) -> str:
    return _digest(json.dumps(data, sort_keys=True))


def context_of(asked: Asked, must_call: bool) -> str:
    """A field that we do not know counts too, since it may steer the model."""
    options = {name: value for name, value in asked.body.items() if value and name not in asked.NEUTRAL}
    return fingerprint([asked.model, _without_clock(asked.instructions), must_call, options])


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:20]


def _without_clock(instructions: str) -> str:
    return _digest("".join(map(_line_without_clock, instructions.splitlines())))


@cached(LRUCache(20_000), key=hash)
def _line_without_clock(line: str) -> str:
    """A line at a time, since the search is slow, and a clock changes only its own line. No text is kept."""
    return _digest(_CLOCK.sub(_masked, line))


def _masked(moment: re.Match[str]) -> str:
    """The time in "meetings start at 9:00" is a rule, and a change to it is a change of instructions."""
    lead = re.split(r"(?<![A-Z][a-z]{2})[.!?]\s", moment.string[max(moment.start() - 80, 0) : moment.start()])[-1]
    has_seconds = moment[0].count(":") > 1
    return moment[0] if _OF_A_RULE.search(lead) and not _OF_THE_PRESENT.search(lead) and not has_seconds else "<time>"
