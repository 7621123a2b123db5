"""Turn a reading into a call only if every word is explained and every value has a precedent."""

from collections.abc import Sequence

from kernel_host.routing.calls import completion, explanation, precedent
from kernel_host.routing.calls.draft import Call, Draft, Given
from kernel_host.routing.calls.forms import Setting
from kernel_host.routing.calls.grammar import Grammar
from kernel_host.routing.calls.reading import Reading
from kernel_host.routing.calls.slots import NAMES, Type
from kernel_host.routing.calls.stop import Stop
from kernel_host.routing.decision import Cause
from kernel_host.routing.text.atoms import Atom, Kind
from kernel_host.schema import problem

MIN_CERTAINTY = 0.85
_GUESS_FACTOR = 4
"""How much less doubt is allowed where a new name could belong to several arguments."""


def check(grammar: Grammar, text: str, atoms: Sequence[Atom], reading: Reading, setting: Setting) -> Call:
    """The call that the reading spells. Raises `Stop` with the word that prevents one."""
    draft = Draft(grammar, text, atoms, reading.fills, setting)
    call = draft.call
    explanation.check_phrases(draft)
    for given in draft.given:
        _put(call, given, precedent.value_of(draft, given))
    precedent.check_together(draft)
    completion.complete(draft)
    explanation.check_words(draft)
    doubt = (1 - reading.certainty) * (_GUESS_FACTOR if any(_is_guess(grammar, given) for given in draft.given) else 1)
    if doubt > 1 - MIN_CERTAINTY:
        words = draft.given[0].words if draft.given else text
        raise Stop(Cause.AMBIGUOUS, words, "It is not clear which argument “{word}” is, or where it ends; quote it.")
    if fault := problem(grammar.tool.schema, call.arguments, partial=True):
        raise Stop(Cause.SCHEMA, other=fault)
    call.named = explanation.names_the_tool(draft)
    return call


def _put(call: Call, given: Given, value: object) -> None:
    slot = given.slot
    for name, part in value.items() if slot.parts and isinstance(value, dict) else [(slot.name, value)]:
        if slot.many and given.first.kind is not Kind.JSON:
            call.arguments[name] = [*call.arguments.get(name, ()), part]
        elif name in call.arguments:
            raise Stop(Cause.AMBIGUOUS, given.words)
        else:
            call.arguments[name] = part
        call.filled_from[name] = f"{call.filled_from[name]}, {given.words}" if name in call.filled_from else given.words


def _is_guess(grammar: Grammar, given: Given) -> bool:
    slot = given.slot
    if given.is_seen or given.first.kind not in NAMES or slot.required or slot.type is not Type.NAME:
        return False
    return given.before not in given.values.labels and len(grammar.openers(given.first)) > 1
