"""Work out the arguments of an example that gives only its text."""

from kernel_host.routing.calls.alignment import Aligned, Span
from kernel_host.routing.calls.draft import Draft
from kernel_host.routing.calls.forms import Setting
from kernel_host.routing.calls.grammar import Grammar
from kernel_host.routing.calls.precedent import value_of
from kernel_host.routing.calls.reading import rarities, read
from kernel_host.routing.calls.slots import TEXTS
from kernel_host.routing.calls.stop import Stop
from kernel_host.routing.text.atoms import PLAIN, Atom, Kind
from kernel_host.routing.text.lexicon import ARTICLES, ASKING, CONSTRAINTS, FILLER, PREPOSITIONS


def guess(grammar: Grammar, text: str, atoms: list[Atom], setting: Setting) -> Aligned | None:
    """None if a word might be a value that the reading missed: as wording, it would later be dropped from calls."""
    aligned = Aligned(atoms)
    if not grammar.slots or not atoms:
        return aligned
    absent = dict(grammar.slots)
    draft = Draft(grammar, text, atoms, read(grammar, atoms, rarities(atoms, setting.frequency)).fills, setting)
    for given in draft.given:
        slot = given.slot
        try:
            value_of(draft, given)
        except Stop:
            continue
        names = tuple(part.name for part in slot.parts or [slot])
        stop = given.start + len(given.atoms)
        aligned.spans.append(Span(names, given.start, stop, [given.values.form(given.first)], slot.layout))
        absent = {name: other for name, other in absent.items() if name not in names}
    optional = [slot for slot in absent.values() if not slot.required]
    takes_words = any(slot.type in TEXTS and Kind.WORD in slot.kinds for slot in optional)
    previous = ""
    for atom in aligned.wording():
        if not (grammar.knows(atom.key) or atom.key in FILLER or atom.key in ASKING):
            is_option = any(atom.key in slot.described or (atom.key,) in slot.choices for slot in optional)
            is_value = atom.kind not in PLAIN | {Kind.MARK} or (takes_words and previous in PREPOSITIONS)
            if is_option or is_value or (optional and (atom.key in CONSTRAINTS or atom.kind is not Kind.WORD)):
                return None
        previous = previous if atom.key in ARTICLES else atom.key
    return aligned
