"""The English for a language's common words. The encoder and the schemas know no other language.

A word has one gloss, whatever its sense in the sentence. A wrong one does little harm: examples get the same.
"""

from collections.abc import Callable, Iterator, Mapping
from functools import cache, cached_property
from itertools import chain, takewhile
from pathlib import Path

from kernel_host.routing.language.spelling import fold

_SHORTEST_STEM = 3
_SHORT_HALF, _LONG_HALF = 3, 5
_LONGEST_COMPOUND = 40


class Glossary:
    def __init__(self, code: str, orders: Mapping[str, str], stem: Callable[[str], str]) -> None:
        """`orders` gives, for each ending of an infinitive, the endings that an order has in its place."""
        self._stem = stem
        verbs, others = dict(_column("verbs", code)), dict(_column("words", code))
        self.verbs = {form: gloss for verb, gloss in verbs.items() for form in _forms(verb, orders)} | verbs
        """Each verb, as an infinitive and as an order."""
        self.listed = self.verbs | others
        self._dictionary_forms = (*others, *verbs)

    @cached_property
    def _by_stem(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for word in self._dictionary_forms:
            if len(stem := self._stem(word)) >= _SHORTEST_STEM:
                found.setdefault(stem, []).append(word)
        return found

    def inflected(self, word: str) -> str | None:
        """The gloss of the listed word that has the same stem, and of several the most letters in common."""
        alike = self._by_stem.get(self._stem(word)) or self.listed.keys() & {word.removesuffix(s) for s in ("s", "es")}
        nearest = max(alike, key=lambda listed: _shared_letters(listed, word), default="")
        return self.listed.get(nearest)

    def halves(self, word: str) -> tuple[str, ...]:
        """Where a compound divides, as "zugverbindung" does after "zug". If only one half is listed, both are long."""
        cuts = range(_SHORT_HALF, len(word) - _SHORT_HALF + 1) if len(word) < _LONGEST_COMPOUND else ()
        pairs = [(word[:at], word[at:]) for at in cuts]
        whole = (pair for pair in pairs if all(self._is_half(half) for half in pair))
        partly = (
            pair for pair in pairs if min(map(len, pair)) >= _LONG_HALF and not self.listed.keys().isdisjoint(pair)
        )
        return next(chain(whole, partly), ())

    def _is_half(self, half: str) -> bool:
        return half in self.listed or (len(half) > _SHORT_HALF and self.inflected(half) is not None)


def english_words() -> Iterator[str]:
    return (row[0] for name in ("verbs", "words") for row in _table(name)[1:])


def _shared_letters(one: str, other: str) -> int:
    return sum(takewhile(bool, map(str.__eq__, one, other)))


def _forms(verb: str, orders: Mapping[str, str]) -> list[str]:
    ending = next((ending for ending in orders if verb.endswith(ending)), None)
    return [verb.removesuffix(ending) + other.strip("-") for other in orders[ending].split()] if ending else []


def _column(name: str, code: str) -> Iterator[tuple[str, str]]:
    """Each word of a language with its gloss. A word's first gloss comes last, and so counts in a `dict`."""
    codes, *rows = _table(name)
    if code in codes[1:]:
        yield from ((word, row[0]) for row in reversed(rows) for word in row[codes.index(code)].split())


@cache
def _table(name: str) -> list[list[str]]:
    lines = fold(Path(__file__).with_name(f"{name}.txt").read_text("utf-8")).splitlines()
    return [[cell.strip() for cell in line.split("|")] for line in lines if not line.startswith("#")]
