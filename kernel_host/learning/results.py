"""Whether a tool's raw result answered a request, or the chat model had to work on it.

A lesson makes the next such request print the raw result. The model's reply shows whether that would do: a reply that
retells the result, or only hands it over, adds nothing. One that computes, picks, judges or rewrites is the answer.
"""

import ast
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from kernel_host.tools.records import Call

MAX_COMPARED_CHARS = 20_000
MIN_ITEMS_RETOLD = 5
"""A reply that names this many items of a list, or half of them, shows the list and does not pick from it."""
MIN_NEW_WORDS = 15
MIN_NEW_SHARE = 0.75
"""A reply with this many words of its own, making up this much of it, is a translation or an explanation."""

_WORD = re.compile(r"[^\W\d_]{3,}")
_NUMBER = re.compile(r"\d{1,30}(?:[.,'\u2019]\d{1,30}){0,6}")
_LIST_NUMBERING = re.compile(r"^[ \t>*#|]*\d+[.)] ", re.MULTILINE)
_TIMESTAMP = re.compile(r"\d{4}-\d\d-\d\d|[+-]?\d\d?:\d\d(?::\d\d)?")
_HOW_MANY = re.compile(r"\b(?:how many|wie ?viele|combien|quant[ie]|cu[aá]nt[oa]s)\b", re.IGNORECASE)
_VERDICT = re.compile(r"\W*(?:yes|no|ja|nein|oui|non|s[iíì])\s*(?:[,.!:;*\u2013\u2014]|- |$)", re.IGNORECASE)
_STATES_A_VERDICT = re.compile(r"\W*(?:\w+\W+)?(?:yes|no|true|false)\b", re.IGNORECASE)


def is_the_answer(request: str, call: Call, reply: str) -> bool:
    result, reply = call.result, _LIST_NUMBERING.sub("", reply[:MAX_COMPARED_CHARS])
    given = f"{request} {json.dumps(call.arguments, ensure_ascii=False, default=str)}"
    items = _items(result)
    if _HOW_MANY.search(request) and not _states_the_count(result, items, reply, given):
        return False
    if _VERDICT.match(reply) and not _STATES_A_VERDICT.match(result):
        return False
    known = f"{given} {len(items) or ''} {result}"
    return not (_computes(reply, known) or _picks(reply, items, given) or _rewrites(reply, known))


def _states_the_count(result: str, items: list[str], reply: str, given: str) -> bool:
    """A list, or a date, holds what it takes to count, and may hold the very number by chance."""
    stated = _numbers(_TIMESTAMP.sub(" ", result))
    counts = [number for number in _NUMBER.findall(reply) if not _is_among(number, _numbers(given))]
    return len(items) < 2 and bool(stated) and all(_is_among(count, stated) for count in counts[:1])


def _computes(reply: str, known: str) -> bool:
    """Whether the reply has a number from nowhere. Rounding one, or giving it in percent or as 3 pm, is retelling."""
    numbers = _numbers(known)
    numbers |= {number * 100 for number in numbers if 0 < number < 1}
    numbers |= {int(hour) % 12 or 12 for hour in re.findall(r"(?<!\d)(\d\d?):\d\d", known)}
    return not all(_is_among(number, numbers) for number in set(_NUMBER.findall(reply)))


def _picks(reply: str, items: list[str], given: str) -> bool:
    """Whether the reply names a few items of a list, each by a word that no other item has."""
    holders: dict[str, list[int]] = {}
    for at, item in enumerate(items):
        for word in _words(item):
            holders.setdefault(word, []).append(at)
    named = {holders[word][0] for word in _words(reply) - _words(given) if len(holders.get(word, ())) == 1}
    return 0 < len(named) < min(len(items) / 2, MIN_ITEMS_RETOLD)


def _rewrites(reply: str, known: str) -> bool:
    words = _words(reply)
    new = words - _words(known)
    return len(new) >= max(MIN_NEW_WORDS, MIN_NEW_SHARE * len(words))


def _items(result: str) -> list[str]:
    """The entries of a result that is a list: in JSON, as Python prints one, or as lines that open alike."""
    for parse in (json.loads, ast.literal_eval) if result.lstrip().startswith(("[", "{")) else ():
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            data: Any = parse(result)
            lists = [each for each in (data.values() if isinstance(data, dict) else [data]) if isinstance(each, list)]
            # A record that has a list among many fields is still one record.
            return [str(item) for item in lists[0]] if len(lists) == 1 and (data is lists[0] or len(data) <= 3) else []
    return re.findall(r"^(?:[-*•]|\[\w+\]|\d+[.)]) +(.+)", result, re.MULTILINE)


def _words(text: str) -> set[str]:
    return set(_WORD.findall(text.casefold()))


def _numbers(text: str) -> set[float]:
    """Every reading of every number, and each run of digits by itself, as the parts of a date are."""
    wholes = {value for number in _NUMBER.findall(text) for value, _ in _readings(number)}
    return wholes | {float(digits) for digits in re.findall(r"\d{1,30}", text)}


def _is_among(number: str, known: set[float]) -> bool:
    parts = re.findall(r"\d+", number)
    if len(parts) == 3 and all(float(part) in known for part in parts):  # a date with dots, or a version
        return True
    readings = list(_readings(number))
    return any(value in known for value, _ in readings) or any(
        abs(value - other) <= 0.5 * 10**-places for value, places in readings for other in known
    )


def _readings(number: str) -> Iterator[tuple[float, int]]:
    """The value with its decimal places. "1,500" has two readings, since languages differ on the comma."""
    *groups, last = re.findall(r"\d+", number)
    if not groups or len(last) == 3:
        yield float("".join([*groups, last])), 0
    if groups:
        yield float(f"{''.join(groups)}.{last}"), len(last)
