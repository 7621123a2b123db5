"""Whether the words that a reading gives to an argument are safely its value."""

from typing import Any

from kernel_host.routing.calls.draft import Draft, Given
from kernel_host.routing.calls.forms import fits_format, split, value_in
from kernel_host.routing.calls.free_text import INTRODUCERS, check_free_text, check_looked_up
from kernel_host.routing.calls.slots import TEXTS, Type, counts_results
from kernel_host.routing.calls.stop import UNCLEAR_END, Stop
from kernel_host.routing.decision import Cause
from kernel_host.routing.text import sql
from kernel_host.routing.text.atoms import PLAIN, SQL, UNTYPED, Kind
from kernel_host.routing.text.lexicon import ARITHMETIC, FILLER, POLITE, PREPOSITIONS, keys

_NEUTRAL = keys("in for of on with from to at")
"""Prepositions that give a value no direction, unless two arguments could take it."""
_FILES = (Kind.FILE, Kind.MEDIA, Kind.HOST)
_SHAPELESS = (Kind.CODE, Kind.COMPOUND, Kind.LOCATOR)
"""Kinds that say nothing about which argument they are."""
_MODALS = keys("can could would will may")
_YEARS = range(1990, 2041)


def value_of(draft: Draft, given: Given) -> Any:
    """Raises `Stop` if the words have no precedent, or no single meaning."""
    slot, values, first = given.slot, given.values, given.first
    value: Any
    if slot.parts:
        value = split(slot, given.words)
    else:
        value = value_in(values.form(first), slot, draft.text, given.atoms, draft.setting)
    if value is None or value == "" or _is_wording(draft, given):
        raise Stop(Cause.AMBIGUOUS, given.words)
    if isinstance(value, str) and not fits_format(slot, value):
        raise Stop(Cause.SCHEMA, given.words, other=f"{slot.name} must have the format {slot.schema['format']}")
    is_directed = given.before in PREPOSITIONS and (values.siblings or given.before not in _NEUTRAL)
    if is_directed and not slot.required and not draft.grammar.chain.count(given.before, values):
        raise Stop(Cause.NO_PRECEDENT, f"{given.before} {given.words}")
    for part in slot.parts:
        check_looked_up(draft.grammar.values[part.name,], str(value[part.name]))
    if slot.type is Type.NUMBER and first.kind is Kind.NUMBER:
        _check_number(draft, given, value)
    elif slot.type is Type.EXPRESSION:
        _check_expression(given)
    elif slot.type in TEXTS:
        return _text(draft, given, value)
    return value


def check_together(draft: Draft) -> None:
    """Stop at values that are fine one by one, but not where they stand."""
    grammar = draft.grammar
    for given in draft.given:
        values, first = given.values, given.first
        fewest = values.fewest or (2 if "multiple" in grammar.tool.words else 1)
        if given.slot.many and fewest > 1 and len(draft.call.arguments[given.slot.name]) == 1:
            raise Stop(Cause.NO_PRECEDENT, first.text, "{tool} takes several values, and “{word}” is only one.")
        for other in draft.given:
            if other is not given:
                _check_pair(draft, given, other)
        for atom in (given.left, given.right) if first.kind in (Kind.NAME, Kind.PLACE) else ():
            is_name = atom and atom.kind is Kind.NAME and atom.text not in grammar.spellings and atom.key not in POLITE
            if atom and is_name and atom in draft.wording:
                raise Stop(Cause.AMBIGUOUS, atom.text, UNCLEAR_END)


def _check_pair(draft: Draft, given: Given, other: Given) -> None:
    kind = given.first.kind
    if not given.start and kind is Kind.COMPOUND and not draft.grammar.examples:
        raise Stop(Cause.NO_PRECEDENT, given.words)  # as likely a command's name as a value
    if other.values in given.values.siblings and other.first.kind in _FILES and kind not in (*_FILES, Kind.TEXT):
        raise Stop(Cause.AMBIGUOUS, given.words)  # a folder, beside a file, may stand for that file within it
    if _could_be_swapped(draft, given, other):
        raise Stop(Cause.AMBIGUOUS, given.words, "It is not clear which argument “{word}” is; put its name before it.")
    is_joined = given.before == "and" and other.right is given.left and other.values is not given.values
    if is_joined and not draft.grammar.chain.count("and", given.values) and given.after not in given.values.labels:
        raise Stop(Cause.SEVERAL, "and")  # two things to act on, as likely as two arguments
    for atom in (given.left, given.right) if kind in other.values.kinds else ():
        is_others_label = atom and atom.key in other.values.labels
        if atom and is_others_label and atom is not other.left and atom is not other.right and atom.key != other.before:
            raise Stop(Cause.AMBIGUOUS, atom.text)


def _could_be_swapped(draft: Draft, given: Given, other: Given) -> bool:
    """Each value fits the other's argument, and nothing known gives this one's role: "subtract 3 from 10"."""
    grammar, values, count = draft.grammar, given.values, draft.grammar.chain.count
    if other.values is values or given.first.kind not in other.values.kinds or other.first.kind not in values.kinds:
        return False
    if count(given.before, values) or (other.right is given.first and count(other.values, values)):
        return False
    if grammar.examples:
        return given.first.kind is Kind.NUMBER and given.before in PREPOSITIONS
    is_settled = other.before in other.slot.cues or (given.right is not None and count(values, given.after))
    return given.before in PREPOSITIONS or not is_settled


def _is_wording(draft: Draft, given: Given) -> bool:
    """A single word that would be a value, but is as likely to be meant otherwise."""
    first, slot_type = given.first, given.slot.type
    if len(given.atoms) > 1 or first.quoted:
        return False
    if slot_type is Type.CHOICE:
        return first.key in draft.grammar.verbs and not given.is_seen
    if slot_type is Type.ZONE:
        follows_time = given.left is not None and given.left.kind is Kind.TIME
        return first.kind in PLAIN and given.before not in PREPOSITIONS and not follows_time
    return first.kind is Kind.CODE and first.key in draft.grammar.own


def _check_number(draft: Draft, given: Given, value: float) -> None:
    grammar, slot, values, count = draft.grammar, given.slot, given.values, draft.grammar.chain.count
    if (
        (unit := given.right)
        and unit.kind is Kind.WORD
        and unit.key in draft.keys - FILLER
        and not counts_results(slot)
    ):
        leads_on = unit.key in grammar.labels or any(count(unit.key, other) for other in grammar.values.values())
        if not (leads_on or unit.key in slot.described or count(values, unit.key)):
            raise Stop(Cause.NO_PRECEDENT, f"{given.words} {unit.text}")  # it counts something else
    if slot.required or given.before in slot.keys:
        return
    is_odd = value < 0 or (value in _YEARS and value % 100) or value > 50 * max(values.largest, 20)
    is_cued = count(given.before, values) or count(values, given.after) or values.seen.total() > 2
    following = draft.atoms[given.start + 1 : given.start + 5] if counts_results(slot) else ()
    counts_things = any(atom.word.endswith("s") and atom.key in grammar.own for atom in following)
    if (is_odd and not given.is_seen) or not (is_cued or counts_things or slot.keys & draft.keys):
        raise Stop(Cause.NO_PRECEDENT, given.words)


def _check_expression(given: Given) -> None:
    calculates = any(atom.key in ARITHMETIC or atom.kind in (Kind.SUM, Kind.TEXT) for atom in given.atoms)
    last = given.atoms[-1].key
    if not calculates or (last in FILLER and last not in (")", "!")):
        raise Stop(Cause.NO_PRECEDENT, given.words)


def _text(draft: Draft, given: Given, value: Any) -> Any:
    slot, values, first = given.slot, given.values, given.first
    if slot.wants_comma and not values.seen and "," not in given.words:
        raise Stop(Cause.NO_PRECEDENT, given.words, "{tool} asks for “{word}” in two parts, with a comma.")
    if first.quoted and len(given.atoms) == 1:
        if slot.is_id and first.text.count(" ") > values.longest:
            raise Stop(Cause.NO_PRECEDENT, given.words)
        return value
    if given.right and given.atoms[-1].word.endswith("'s") and not (given.is_seen or values.possessive):
        raise Stop(Cause.AMBIGUOUS, given.words, "It is not clear whether the 's of “{word}” is part of it; quote it.")
    if given.left and given.left.word.endswith("'s") and given.left.key in slot.keys:
        raise Stop(Cause.NO_PRECEDENT, given.words)  # "a table's columns" names no table
    if first.kind is Kind.PLACE:
        check_looked_up(values, given.words)
    if first.kind in SQL and not sql.is_whole(given.words):
        raise Stop(Cause.AMBIGUOUS, given.words, "It is not clear where the SQL ends; quote it, or add a semicolon.")
    if first.kind not in values.kinds and given.before not in INTRODUCERS and given.before not in slot.labels:
        raise Stop(Cause.UNUSED_VALUE, first.text)
    count = draft.grammar.chain.count
    is_cued = count(given.before, values) or (given.right and count(values, given.after)) or values.labels & draft.keys
    if (values.prose or not slot.required) and not (is_cued or given.is_seen) and first.kind in _SHAPELESS:
        raise Stop(Cause.NO_PRECEDENT, given.words)
    if (len(given.atoms) > 1 or first.kind in UNTYPED) and not given.is_seen:
        check_free_text(draft, given)
    runs_to_the_end = values.prose and given.left and given.left.key == ":" and given.right is None
    endings = (".", "!") if draft.atoms[0].key in _MODALS else (".", "!", "?")  # "could you …?" owns its mark
    if runs_to_the_end and isinstance(value, str) and draft.text.rstrip().endswith(endings):
        return draft.text[first.start :].rstrip()
    return value
