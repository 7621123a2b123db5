"""A word that is no part of any value, with what the pieces of evidence need to know of its call."""

from dataclasses import dataclass

from kernel_host.routing.catalogue.slot import Slot
from kernel_host.routing.parse.words import Word
from kernel_host.routing.read.draft import Draft
from kernel_host.routing.read.view import View


@dataclass(slots=True)
class Leftover:
    call: Draft
    view: View
    at: int
    word: Word
    unfilled: list[Slot]
    """The optional slots that the call leaves out."""

    @property
    def previous(self) -> Word | None:
        return self.view.words[self.at - 1] if self.at else None

    @property
    def following(self) -> Word | None:
        return self.view.words[self.at + 1] if self.at + 1 < len(self.view.words) else None

    @property
    def rarity(self) -> float:
        """1 if no example has the word, and less with each that has."""
        return 1 / (1 + self.view.usage.wording.get(self.word.key, 0))
