"""Tells apart the settings in which a model may answer the same message differently. Each earns trust by itself.

Instructions count without their clock and their live state, such as a user's name or a sensor's value, and fields
without such values as a session's id. No wording tells state from a rule, so state is known by changing all the time.
Only hashes are kept.
"""

import hashlib
import re
from collections import defaultdict
from typing import TypeVar

from cachetools import LRUCache, cached

from kernel_host.schema import canonical
from kernel_host.serve.gateway.clock import without_clock
from kernel_host.serve.wire.asked import Asked

T = TypeVar("T")

LIVE_VALUES, LIVE_REQUESTS = 16, 500
"""A part is live while it had so many different values within so many requests."""
MAX_PARTS = 1_000
"""Sentences and lines. Longer instructions are only taken whole."""

_LABEL = re.compile(r"\W*+(?:(?:[^\s:=]++\s++){0,3}[^\s:=]++\s*+[:=]|(?:\S++\s*+){0,3})")
"""What a part begins with: up to four words and a colon, or else three words."""
_SENTENCE_START = re.compile(r"(?<=[.!?]) ")
_NUMBER = re.compile(r"\d+(?:[.,]\d+)*")


def fingerprint(data: object) -> str:
    return _digest(canonical(data))


class Contexts:
    """Follows the requests that one tenant sends with one list of tools."""

    def __init__(self) -> None:
        self._requests = 0
        self._seen: dict[object, dict[object, int]] = {}
        """By label: the latest values, each with the last request that had it. Both have the oldest first."""

    def of(self, asked: Asked, must_call: bool) -> str:
        """A field that we do not know counts too, since it may steer the model. So does one that turns a thing off."""
        self._requests += 1
        given = ((name, value) for name, value in asked.body.items() if value is not None and name not in asked.NEUTRAL)
        options = {name: None if self._is_live(hash(name), fingerprint(value)) else value for name, value in given}
        return fingerprint([asked.model, self._of_instructions(asked.instructions), must_call, options])

    def _of_instructions(self, text: str) -> str:
        whole = _of_whole(text)
        if not self._is_live(None, whole) or len(parts := _parts(text)) > MAX_PARTS:
            return whole
        by_label: dict[str, str] = defaultdict(str)
        for label, value in parts:
            by_label[label] += value
        live = {label for label, values in by_label.items() if self._is_live(label, hash(values))}
        steady = [value for label, value in parts if label not in live]
        return fingerprint([sorted(live), steady]) if live else whole

    def _is_live(self, label: object, value: object) -> bool:
        values = self._seen.pop(label, {})
        values.pop(value, None)
        _add(values, value, self._requests, LIVE_VALUES)
        _add(self._seen, label, values, 2 * MAX_PARTS)
        return len(values) == LIVE_VALUES and self._requests - next(iter(values.values())) < LIVE_REQUESTS


def _add(latest: dict[object, T], key: object, value: T, most: int) -> None:
    latest[key] = value
    if len(latest) > most:
        del latest[next(iter(latest))]


@cached(LRUCache(1_000), key=hash)  # by hash, so that no text is kept
def _of_whole(text: str) -> str:
    return _digest("".join(value for _, value in _parts(text)))


def _parts(text: str) -> list[tuple[str, str]]:
    """For each sentence of each line, the digests of its label and of itself."""
    return [part for line in text.splitlines() for part in _of_line(line)]


@cached(LRUCache(20_000, getsizeof=lambda parts: len(parts) + 1), key=hash)
def _of_line(line: str) -> list[tuple[str, str]]:
    """A line at a time, since the search for a clock is slow, and one changes only its own line."""
    sentences = filter(str.strip, _SENTENCE_START.split(without_clock(line)))
    return [(_digest(_label(sentence)), _digest(sentence)) for sentence in sentences]


def _label(sentence: str) -> str:
    found = _LABEL.match(sentence)
    return _NUMBER.sub("0", found[0].strip()) if found else ""


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:20]
