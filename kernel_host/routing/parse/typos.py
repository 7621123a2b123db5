"""Read a slip of the fingers as the known word that it was meant to be.

Only a word's `lower`, `key` and `classes` change. Values are cut from the original text, so none is ever corrected.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache

from kernel_host.routing.language import Language
from kernel_host.routing.parse.words import NOT, Kind, Word

_LETTERS = range(3, 21)
_WRONG_LETTER_FROM = 7
"""In a shorter word, one wrong letter too often gives another real word."""


class Speller:
    def __init__(self, words: Iterable[str], language: Language) -> None:
        self._language = language
        self._by_initial: dict[str, list[str]] = {}  # the first letter is seldom the wrong one
        for word in sorted({*words, *language.vocabulary}):
            self._by_initial.setdefault(word[:1], []).append(word)
        self._meant = lru_cache(maxsize=5_000)(self._nearest)

    def correct(self, words: Sequence[Word], is_known: Callable[[Word], bool]) -> None:
        for word in words:
            if (
                word.kind is Kind.WORD
                and not word.classes
                and not is_known(word)
                and (meant := self._meant(word.lower))
            ):
                word.lower, word.classes = meant, self._language.classes(meant) | {"typo"}
                word.key = NOT if "negator" in word.classes else NOT * (word.key[0] == NOT) + self._language.key(meant)

    def _nearest(self, typo: str) -> str | None:
        """The one known word that is a swap, a dropped letter or a stray letter away; in a long word, a wrong one."""
        from rapidfuzz import process
        from rapidfuzz.distance import OSA

        choices = self._by_initial.get(typo[0], []) if len(typo) in _LETTERS else []
        near = [word for word, _, _ in process.extract(typo, choices, scorer=OSA.distance, score_cutoff=1)]
        found = [word for word in near if sorted(word) == sorted(typo)] or [
            word for word in near if len(typo) >= _WRONG_LETTER_FROM or (len(word) != len(typo) and len(word) > 4)
        ]
        return found[0] if len({self._language.key(word) for word in found}) == 1 else None
