"""A word that is no part of any value, with what the pieces of evidence need to know of its call."""

from dataclasses import dataclass, field

from kernel_host.routing.catalogue.slot import Slot
from kernel_host.routing.catalogue.usage import sort_of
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
    previous: Word | None = field(init=False)
    following: Word | None = field(init=False)
    sort: str = field(init=False)
    rarity: float = field(init=False)
    """1 if no example has the word, and less with each that has."""

    def __post_init__(self) -> None:
        words, at = self.view.words, self.at
        self.previous, self.following = words[at - 1] if at else None, words[at + 1] if at + 1 < len(words) else None
        self.sort, self.rarity = sort_of(self.word), 1 / (1 + self.view.usage.wording.get(self.word.key, 0))
