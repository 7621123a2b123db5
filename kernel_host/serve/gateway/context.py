"""Tells apart the settings in which a model may answer the same message differently. Each earns trust by itself.

Instructions count without their clock and their live state, such as a user's name or a sensor's value. No wording
tells state from a rule, so state is known by changing all the time. Only hashes are kept.
"""

import hashlib
import re
from collections import defaultdict

from cachetools import LRUCache, cached

from kernel_host.schema import canonical
from kernel_host.serve.gateway.clock import SENTENCE_END, without_clock
from kernel_host.serve.wire.asked import Asked

LIVE_VALUES, LIVE_REQUESTS = 16, 500
"""A part is live while it had so many different values within so many requests."""
MAX_PARTS = 1_000
"""Sentences and lines. Longer instructions are only taken whole."""

_WHOLE = "whole"
_LABEL = re.compile(r"\W*(?:(?:[^\s:=]+\s+){0,3}[^\s:=]+\s*[:=]|(?:\S+\s*){0,3})")
"""What a part begins with: up to four words and a colon, or else three words."""
_NUMBER = re.compile(r"\d+(?:[.,]\d+)*")


def fingerprint(data: object) -> str:
    return hashlib.sha256(canonical(data).encode()).hexdigest()[:20]


class Contexts:
    """Follows the requests that one tenant sends with one list of tools."""

    def __init__(self) -> None:
        self._requests = 0
        self._seen: LRUCache[str, dict[object, int]] = LRUCache(MAX_PARTS + 1)
        """By label: the latest values, each with the last request that had it, oldest first."""

    def of(self, asked: Asked, must_call: bool) -> str:
        """A field that we do not know counts too, since it may steer the model. So does one that turns a thing off."""
        self._requests += 1
        options = {name: value for name, value in asked.body.items() if value is not None and name not in asked.NEUTRAL}
        return fingerprint([asked.model, self._of_instructions(asked.instructions), must_call, options])

    def _of_instructions(self, text: str) -> str:
        whole = _of_whole(text)
        if not self._is_live(_WHOLE, whole):
            return whole
        parts = [part for line in text.splitlines() for part in _parts(line)]
        if len(parts) > MAX_PARTS:
            return whole
        by_label: dict[str, list[str]] = defaultdict(list)
        for label, value in parts:
            by_label[label].append(value)
        live = {label for label, values in by_label.items() if self._is_live(label, hash(tuple(values)))}
        steady = [value for label, value in parts if label not in live]
        return fingerprint([sorted(live), steady]) if live else whole

    def _is_live(self, label: str, value: object) -> bool:
        values = self._seen.setdefault(label, {})
        values.pop(value, None)
        values[value] = self._requests
        if len(values) > LIVE_VALUES:
            del values[next(iter(values))]
        return len(values) == LIVE_VALUES and self._requests - next(iter(values.values())) < LIVE_REQUESTS


@cached(LRUCache(1_000), key=hash)  # by hash, so that no text is kept
def _of_whole(text: str) -> str:
    return fingerprint([_of_line(line) for line in text.splitlines()])


@cached(LRUCache(20_000), key=hash)
def _of_line(line: str) -> str:
    """A line at a time, since the search is slow, and a clock changes only its own line."""
    return fingerprint(without_clock(line))


@cached(LRUCache(20_000, getsizeof=lambda parts: len(parts) + 1), key=hash)
def _parts(line: str) -> list[tuple[str, str]]:
    """The fingerprints of each sentence's label, and of the sentence."""
    sentences = filter(str.strip, SENTENCE_END.split(without_clock(line)))
    return [(fingerprint(_label(sentence)), fingerprint(sentence)) for sentence in sentences]


def _label(sentence: str) -> str:
    found = _LABEL.match(_NUMBER.sub("0", sentence[:200]))
    return found[0].strip() if found else ""
