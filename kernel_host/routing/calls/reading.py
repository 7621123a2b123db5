"""Read a request as one tool's wording and values: every word votes on which argument it belongs to, if any.

A beam search over the tool's counts gives the likeliest reading, and how much of the probability it holds.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import log
from operator import itemgetter
from typing import Any

from kernel_host.routing.calls.counts import END, START
from kernel_host.routing.calls.grammar import Grammar
from kernel_host.routing.calls.slots import Type
from kernel_host.routing.calls.values import Values
from kernel_host.routing.text.atoms import PLAIN, UNTYPED, Atom, Kind
from kernel_host.routing.text.lexicon import ASKING, FILLER

_BEAM = 8
_NEGLIGIBLE = 1e-4
_RARE_WORD = 1e-6
_MISSING = 0.03
_UNHEEDED = 0.1
"""For naming an argument and giving it no value."""
_LIST_MARKS = (",", "and")
# How often a word of each kind that no example has is wording all the same.
_AS_WORDING = {Kind.WORD: 0.5, Kind.NAME: 0.02, Kind.UPPER: 0.03, Kind.COMPOUND: 0.002, Kind.MARK: 0.1, Kind.FLAG: 0.1}

# A partial reading: its chance, its context, the arguments used, and its spans as a linked list (earlier, values,
# start, stop). The context is a `Values` while the last span may still grow.
_Partial = tuple[float, Any, int, Any]


@dataclass(slots=True)
class Fill:
    values: Values
    start: int
    stop: int


@dataclass(slots=True)
class Reading:
    fills: list[Fill]
    certainty: float
    """This reading's share among all readings for this tool."""
    fit: float
    """The log of how much likelier the request is for this tool than as any English."""


def rarities(atoms: Sequence[Atom], frequency: Callable[[str], float]) -> list[float]:
    """Each atom's chance among those of its kind."""
    return [
        (frequency(atom.word) or _RARE_WORD) if atom.kind in PLAIN else 0.1 if atom.kind is Kind.MARK else 1e-3
        for atom in atoms
    ]


def read(grammar: Grammar, atoms: Sequence[Atom], rarity: Sequence[float]) -> Reading:
    follows, alone = grammar.chain.probability, grammar.symbols.probability
    leaning = _leanings(grammar, atoms)
    beam: list[_Partial] = [(1.0, START, 0, None)]
    fit = 0.0
    previous = atoms[0]
    for index, atom in enumerate(atoms):
        key, rare = atom.key, rarity[index]
        common = key in FILLER or (grammar.reads and key in ASKING)
        as_wording = alone(None, key, max(rare, 3e-3) if common else rare * _AS_WORDING.get(atom.kind, 1e-6))
        handicap = 0.03 if grammar.is_odd_capital(atom) else 1.0
        openers = [
            (values, chance * leaning.get(values, 1.0), alone(None, values, 0.01))
            for values in grammar.openers(atom)
            if (chance := values.opens(atom, rare))
        ]
        if previous.key == ":" and any(values.prose for values, _, _ in openers) and key not in grammar.labels:
            handicap *= 0.01  # free text starts right after its colon
        grown: list[_Partial] = []
        for chance, context, used, spans in beam:
            if spans and spans[3] == index:
                earlier, values, start, _ = spans
                runs_on = values.prose and start and atoms[start - 1].key == ":" and atoms[start].kind in UNTYPED
                onward = values.continues(previous, atom, rare)
                if runs_on:  # after a colon, free text takes all that follows
                    grown.append((chance * max(onward, rare * 0.3), context, used, (earlier, values, start, index + 1)))
                    continue
                if onward:
                    grown.append((chance * onward, context, used, (earlier, values, start, index + 1)))
                chance *= values.closes(previous)
            after = context if grammar.passes(context, key) else key
            grown.append((chance * follows(context, key, as_wording) * handicap, after, used, spans))
            for values, opening, usual in openers:
                if not used & values.bits:
                    entering = follows(context, values, usual)
                    if values.siblings or len(openers) > 1:
                        entering *= _order(grammar, spans and spans[1], context, values)
                elif (
                    values.slot.many
                    and spans[1] is values
                    and all(a.key in _LIST_MARKS for a in atoms[spans[3] : index])
                ):
                    entering = (
                        0.5 if spans[3] < index or atom.kind not in PLAIN else 0.05 * (atom.kind is not Kind.NAME)
                    )
                else:
                    continue
                grown.append(
                    (chance * entering * opening, values, used | values.bits, (spans, values, index, index + 1))
                )
        grown.sort(key=itemgetter(0), reverse=True)
        best = grown[0][0]
        fit += log(best / rare)
        beam = [(one[0] / best, one[1], one[2], one[3]) for one in grown[:_BEAM] if one[0] > best * _NEGLIGIBLE]
        previous = atom
    present = {atom.key for atom in atoms}
    named = [values for values in grammar.values.values() if not values.labels.isdisjoint(present)]
    ends = [(_ending(grammar, partial, atoms, named), partial[3]) for partial in beam]
    chance, spans = max(ends, key=itemgetter(0))
    fills: list[Fill] = []
    while spans:
        fills.insert(0, Fill(*spans[1:]))
        spans = spans[0]
    return Reading(fills, chance / sum(end[0] for end in ends), fit + log(chance))


def _order(grammar: Grammar, last: Values | None, context: Any, values: Values) -> float:
    """How much likelier this argument is here than others, given the argument before it."""
    even = 1 / len(grammar.values)
    return float(
        (grammar.chain.probability((last, context), values, grammar.order.probability(last, values, even)) / even)
        ** 0.6
    )


def _ending(grammar: Grammar, partial: _Partial, atoms: Sequence[Atom], named: list[Values]) -> float:
    chance, context, used, spans = partial
    if spans and spans[3] == len(atoms):
        chance *= spans[1].closes(atoms[-1])
    for names, values in grammar.values.items():
        if values.slot.required and not used & values.bits and len(names) == 1:
            chance *= 0.3 if values.slot.type is Type.ZONE or names[0] in grammar.implied else _MISSING
    for values in named:
        chance *= 1.0 if used & values.bits else _UNHEEDED
    return chance * grammar.chain.probability(context, END, grammar.symbols.probability(None, END, 0.1))


def _leanings(grammar: Grammar, atoms: Sequence[Atom]) -> dict[Values, float]:
    """How much likelier each optional argument is, given words anywhere in the request: "tail" in "tail -n 5"."""
    leanings: dict[Values, float] = {}
    optional = [values for values in grammar.values.values() if not values.slot.required]
    words = [atom.key for atom in atoms if atom.key not in FILLER] if len(optional) > 1 else ()
    for key in words:
        seen = grammar.wording[key]
        for values in optional:
            if seen:
                usual = (grammar.stated[values.slot.name] + 0.5) / (grammar.examples + 1)
                factor = ((grammar.beside[key][values.slot.name] + usual) / (seen + 1) / usual) ** 0.5
            else:
                factor = 1.0
            if key in values.slot.cues and key not in grammar.name:
                factor *= 10 if key in values.slot.keys else 3
            leanings[values] = leanings.get(values, 1.0) * factor
    return leanings
