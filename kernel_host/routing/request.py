"""A request, read once into everything that the vote and the gate need."""

from dataclasses import dataclass

from kernel_host.routing.calls.forms import Setting
from kernel_host.routing.calls.reading import rarities
from kernel_host.routing.catalogue import Catalogue
from kernel_host.routing.encoder import Vector
from kernel_host.routing.rules import MAX_LOCAL_CHARS, MAX_LOCAL_WORDS
from kernel_host.routing.text.atoms import Atom, masked, scan
from kernel_host.routing.wording import without_aside


@dataclass(slots=True)
class Request:
    text: str
    atoms: list[Atom]
    rarity: list[float]
    masked: str
    vector: Vector
    setting: Setting
    aside: list[Atom]
    """A remark before the request proper, which `atoms` leave out."""

    @classmethod
    def read(cls, text: str, catalogue: Catalogue, setting: Setting) -> "Request":
        atoms = scan(text[:MAX_LOCAL_CHARS]) or scan('""')
        aside, atoms = without_aside(atoms)
        catalogue.speller.correct(atoms)
        words = masked(atoms)
        return cls(
            text, atoms, rarities(atoms, setting.frequency), words, catalogue.index.vector(words), setting, aside
        )

    @property
    def is_long(self) -> bool:
        return len(self.text) > MAX_LOCAL_CHARS or len(self.atoms) > MAX_LOCAL_WORDS
