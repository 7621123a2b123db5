"""A stretch of a request as a slot's value."""

from dataclasses import dataclass
from typing import Any

from kernel_host.routing.catalogue.slot import Slot
from kernel_host.routing.catalogue.usage import SlotUsage

Item = tuple[int, int, Any]
"""Where one value starts and stops, and the value if finding the words has already settled it."""
Clues = dict[str, float]


@dataclass(slots=True)
class Target:
    """A slot while a request is read for it."""

    slot: Slot
    use: SlotUsage
    is_prose: bool
    votes: list[float]
    """Each word's vote for the slot. Empty if the tool has no examples."""
    leads: list[float]
    """How far that is ahead of its vote for wording, in log-odds."""
    starts: list[float]
    ends: list[float]
    """The same leads of its votes to start and to end a value of the slot."""


@dataclass(slots=True, eq=False)
class Span:
    target: Target
    slot: Slot
    start: int
    stop: int
    items: list[Item]
    """One, or for a list several."""
    clues: Clues
    score: float
