"""Read a slip of the fingers as the known word that it was meant to be.

Only an atom's `word` and `key` change. Values are cut from the original text, so none is ever corrected.
"""

from collections.abc import Callable, Iterable, Sequence

from kernel_host.routing.text.atoms import Atom, Kind
from kernel_host.routing.text.lexicon import ASKING_WORDS, FILLER_WORDS, NOT, key_of

_MAX_LETTERS = 20


class Speller:
    def __init__(self, words: Iterable[str], is_known: Callable[[Atom], bool]) -> None:
        self._is_known = is_known
        self._words = {word for word in (*words, *FILLER_WORDS, *ASKING_WORDS) if 3 <= len(word) <= _MAX_LETTERS}
        self._longer: dict[str, list[str]] = {}
        for word in self._words:
            for shorter in _deletions(word) if len(word) > 4 else ():
                self._longer.setdefault(shorter, []).append(word)

    def correct(self, atoms: Sequence[Atom]) -> None:
        for atom in atoms:
            if atom.kind is Kind.WORD and not self._is_known(atom) and (word := self._meant(atom.word)):
                atom.word, atom.key = word, NOT * atom.key.startswith(NOT) + key_of(word)

    def _meant(self, typo: str) -> str | None:
        """The one known word that is a swap, a dropped letter or a stray letter away; in a long word, a wrong one."""
        if not 3 <= len(typo) <= _MAX_LETTERS or key_of(typo) == NOT:
            return None
        swaps = (typo[:at] + typo[at + 1] + typo[at] + typo[at + 2 :] for at in range(len(typo) - 1))
        found = self._words.intersection(swaps) or set(self._longer.get(typo, ()))
        if not found and len(typo) > 4:
            found = self._words.intersection(_deletions(typo)) - {typo.removesuffix("s")}
        if not found and len(typo) > 6:
            found = {word for shorter in _deletions(typo) for word in self._longer.get(shorter, ())}
        return min(found) if len({key_of(word) for word in found}) == 1 else None


def _deletions(word: str) -> set[str]:
    """The first letter is seldom the wrong one, and changing it makes other real words."""
    return {word[:at] + word[at + 1 :] for at in range(1, len(word))}
