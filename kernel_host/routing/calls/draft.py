"""A call in the making, and the reading that it comes from."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any

from kernel_host.routing.calls.counts import END
from kernel_host.routing.calls.forms import Setting, typed
from kernel_host.routing.calls.grammar import TRANSPARENT, Grammar
from kernel_host.routing.calls.reading import Fill
from kernel_host.routing.calls.values import Values
from kernel_host.routing.text.atoms import Atom


@dataclass(slots=True)
class Call:
    arguments: dict[str, Any] = field(default_factory=dict)
    missing: list[str] = field(default_factory=list)
    filled_from: dict[str, str] = field(default_factory=dict)
    wording: list[Atom] = field(default_factory=list)
    """The atoms that are no part of a value."""
    named: bool = False
    """Some word says that this tool is meant, rather than only fitting it."""


class Given:
    """The words that a reading gives to one argument, in their surroundings."""

    __slots__ = ("after", "atoms", "before", "first", "is_seen", "left", "right", "slot", "start", "values", "words")

    def __init__(self, grammar: Grammar, text: str, atoms: Sequence[Atom], fill: Fill) -> None:
        self.values: Values = fill.values
        self.slot, self.start = fill.values.slot, fill.start
        self.atoms = atoms[fill.start : fill.stop]
        self.first, self.words = self.atoms[0], typed(text, self.atoms)
        self.is_seen = " ".join([atom.word for atom in self.atoms]) in fill.values.seen
        self.left = atoms[fill.start - 1] if fill.start else None
        self.right = atoms[fill.stop] if fill.stop < len(atoms) else None
        self.before: Hashable = grammar.cue_before(atoms[: fill.start])
        self.after: Hashable = next((atom.key for atom in atoms[fill.stop :] if atom.key not in TRANSPARENT), END)


class Draft:
    __slots__ = ("atoms", "call", "given", "grammar", "keys", "setting", "text", "triggers", "wording")

    def __init__(
        self, grammar: Grammar, text: str, atoms: Sequence[Atom], fills: Sequence[Fill], setting: Setting
    ) -> None:
        self.grammar, self.text, self.atoms, self.setting = grammar, text, atoms, setting
        self.given = [Given(grammar, text, atoms, fill) for fill in fills]
        self.wording = list(atoms)
        for fill in reversed(fills):
            del self.wording[fill.start : fill.stop]
        self.keys = frozenset([atom.key for atom in self.wording])
        self.triggers: set[str] = set()
        """The keys that stand for an argument which no word spells."""
        self.call = Call(wording=self.wording)
