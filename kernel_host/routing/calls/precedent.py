"""Whether the words that a reading gives to an argument are safely its value."""

from collections.abc import Hashable, Sequence
from typing import Any

from kernel_host.routing.calls.counts import END
from kernel_host.routing.calls.forms import Form, Setting, split, typed, value_in
from kernel_host.routing.calls.grammar import TRANSPARENT, Grammar
from kernel_host.routing.calls.reading import Fill
from kernel_host.routing.calls.slots import NAMES, TEXTS, Type, counts_results, wants_comma
from kernel_host.routing.calls.values import Values
from kernel_host.routing.decision import Cause
from kernel_host.routing.text import sql
from kernel_host.routing.text.atoms import PLAIN, SQL, UNTYPED, Atom, Kind
from kernel_host.routing.text.lexicon import (
    ACTIONS,
    ARITHMETIC,
    ASKING,
    CONSTRAINTS,
    DESCRIPTIVE,
    FILLER,
    NOT,
    POLITE,
    PREPOSITIONS,
    PRONOUNS,
    keys,
)
from kernel_host.routing.wording import objections

_REASONS = {
    Cause.NEGATION: "“{word}” negates something, which a local call cannot honour.",
    Cause.CONDITION: "“{word}” sets a condition, which a local call cannot test.",
    Cause.ABOUT_TOOL: "“{word}” talks about a tool rather than asking for a call.",
    Cause.JUDGEMENT: "“{word}” asks for judgement, which takes the chat model.",
    Cause.EARLIER_TURN: "“{word}” refers to something outside this request; name it.",
    Cause.SEVERAL: "“{word}” joins two requests; send them one at a time to run them locally.",
    Cause.UNKNOWN_WORD: "“{word}” is neither a value nor known wording for {tool}; leave it out, or add an example.",
    Cause.AMBIGUOUS: "“{word}” can be read in more than one way; spell it out.",
    Cause.NO_PRECEDENT: "No example of {tool} has a value like “{word}” in that place; quote it, or add an example.",
}
_INTRODUCERS = keys(": saying called")
_NEUTRAL = keys("in for of on with from to at")
_INDEFINITE = keys("a an some something anything")
_VAGUE = FILLER | PRONOUNS | ASKING | CONSTRAINTS | DESCRIPTIVE | {"and"}
_BREAKS = PREPOSITIONS | CONSTRAINTS | POLITE | PRONOUNS | keys("and or but which who where when , ; . ? my me i is are") | {NOT}


class Stop(Exception):
    """No local call. The reason may hold `{word}` and `{tool}`."""

    def __init__(self, cause: Cause, word: str, reason: str | None = None) -> None:
        self.cause, self.word, self._reason = cause, word, reason or _REASONS[cause]

    def reason(self, tool: str) -> str:
        return self._reason.format(word=self.word[:200], tool=tool)


def value_of(grammar: Grammar, text: str, atoms: Sequence[Atom], fill: Fill, setting: Setting) -> Any:
    """The value of a fill. Raises `Stop` if it has no precedent or no single meaning."""
    values, slot, span = fill.values, fill.values.slot, atoms[fill.start : fill.stop]
    first, words = span[0], typed(text, span)
    before = grammar.cue_before(atoms[: fill.start])
    value = split(slot, words) if slot.parts else value_in(values.form(first), slot, text, span, setting)
    if value is None or value == "":
        raise Stop(Cause.AMBIGUOUS, words)
    is_directed = before in PREPOSITIONS and (values.siblings or before not in _NEUTRAL)
    if is_directed and not slot.required and not grammar.chain.count(before, values):
        raise Stop(Cause.NO_PRECEDENT, f"{before} {words}")
    if wants_comma(slot) and not values.seen and "," not in words:
        raise Stop(Cause.NO_PRECEDENT, words, "{tool} asks for a fuller form of “{word}”, in two parts with a comma.")
    if first.kind in SQL and not first.quoted and not sql.is_whole(words):
        raise Stop(Cause.AMBIGUOUS, words, "It is not clear where the SQL ends; quote it, or end it with a semicolon.")
    for part, piece in value.items() if slot.parts else ():
        _check_looked_up(grammar.values[part,], str(piece))
    if slot.type is Type.CHOICE and len(span) == 1 and first.key in grammar.verbs and not fill.values.seen[first.word]:
        raise Stop(Cause.AMBIGUOUS, words)
    if slot.type is Type.NUMBER and first.kind is Kind.NUMBER:
        is_year = isinstance(value, int) and 1990 <= value <= 2040 and value % 100
        if not slot.required and before not in slot.keys and (value < 0 or is_year or value > 50 * max(values.largest, 20)):
            if not values.seen[first.word]:
                raise Stop(Cause.NO_PRECEDENT, words)
        unit = next((atom for atom in atoms[fill.stop : fill.stop + 1] if atom.kind is Kind.WORD), None)
        if unit and not (unit.key in FILLER | grammar.labels | slot.described or grammar.chain.count(values, unit.key)):
            if not counts_results(slot) and not any(grammar.chain.count(unit.key, other) for other in grammar.values.values()):
                raise Stop(Cause.NO_PRECEDENT, f"{words} {unit.text}")
        if not (slot.required or _is_cued(grammar, atoms, fill)):
            raise Stop(Cause.NO_PRECEDENT, words)
    elif slot.type is Type.EXPRESSION:
        if not any(atom.key in ARITHMETIC or atom.kind in (Kind.SUM, Kind.TEXT) for atom in span) or span[-1].key in FILLER - {")", "!"}:
            raise Stop(Cause.NO_PRECEDENT, words)
    elif slot.type is Type.ZONE and first.kind in PLAIN and before not in PREPOSITIONS:
        raise Stop(Cause.AMBIGUOUS, words)
    elif first.kind is Kind.CODE and len(span) == 1 and first.key in grammar.own:
        raise Stop(Cause.AMBIGUOUS, words)
    elif first.kind not in values.kinds and not first.quoted and before not in _INTRODUCERS | slot.labels:
        raise Stop(Cause.UNUSED_VALUE, first.text, "No argument of {tool} takes “{word}”.")
    elif slot.type in TEXTS and (len(span) > 1 or first.kind in UNTYPED):
        _check_free_text(grammar, atoms, fill, words, before)
        if values.prose and atoms[fill.start - 1].key == ":" and fill.stop == len(atoms) and text.rstrip()[-1] in ".!":
            return text[first.start :].rstrip()
    return value


def _neighbour(atoms: Sequence[Atom]) -> str | None:
    return next((atom.key for atom in atoms if atom.key not in TRANSPARENT), None)


def _is_cued(grammar: Grammar, atoms: Sequence[Atom], fill: Fill) -> bool:
    before, after = grammar.cue_before(atoms[: fill.start]), _neighbour(atoms[fill.stop :])
    return bool(
        grammar.chain.count(before, fill.values)
        or grammar.chain.count(fill.values, after)
        or fill.values.seen.total() > 2
        or any(atom.key in fill.values.slot.keys for atom in atoms)
    )


def _check_free_text(grammar: Grammar, atoms: Sequence[Atom], fill: Fill, words: str, before: Hashable) -> None:
    """Unquoted words can be anything, so both ends need a precedent and nothing inside may be an instruction."""
    values, span = fill.values, atoms[fill.start : fill.stop]
    if values.seen[" ".join(atom.word for atom in span)]:
        return
    after = _neighbour([atom for atom in atoms[fill.stop :]]) or END
    introduced = before in _INTRODUCERS or before in values.slot.labels
    if len(span) == 1 and span[0].key not in grammar.own:
        if span[0].kind is Kind.COMPOUND or (span[0].kind is Kind.UPPER and (values.slot.is_code or values.form(span[0]) is Form.UPPER)):
            return
    if values.slot.is_code and not values.seen and not words.isupper():
        raise Stop(Cause.NO_PRECEDENT, words)
    if len(span) > values.longest and not (values.prose and introduced):
        raise Stop(Cause.NO_PRECEDENT, words)
    _check_looked_up(values, words)
    opens = grammar.chain.count(before, values) or before in _INTRODUCERS or (values.slot.many and before in (",", "and"))
    named_after = after != END and after not in FILLER and grammar.chain.count(values, after)
    closes = named_after or after == END or after in FILLER or after == "and" or after in PREPOSITIONS
    if values.seen.total() > 10 and _is_title(atoms, fill):
        opens = closes = True
    closes = closes or (values.longest == 1 and (opens and before in values.slot.labels))
    if not (closes and (opens or (named_after and (before in FILLER or after in values.slot.labels)))):
        raise Stop(Cause.NO_PRECEDENT, words)
    is_described = span[0].key in _INDEFINITE or (fill.start and atoms[fill.start - 1].key in _INDEFINITE and not named_after)
    if is_described and span[0].kind is Kind.WORD and not introduced:
        raise Stop(Cause.NO_PRECEDENT, words, "“{word}” describes a value rather than giving one; quote the value.")
    for cause, phrase in objections(" ".join("_" if atom.kind is Kind.NAME else atom.word for atom in span)):
        joins_action = cause is Cause.SEVERAL and (not phrase.startswith("and ") or keys(phrase) & (ACTIONS | ASKING))
        if joins_action or not (values.prose and introduced):
            if not keys(phrase) <= values.inner:
                raise Stop(cause, phrase)
    if span[-1].key in POLITE or all(_is_vague(grammar, atom) for atom in span):
        raise Stop(Cause.NO_PRECEDENT, words)
    others = {key for slot in grammar.slots.values() if slot is not values.slot for key in slot.keys} - values.slot.keys
    for atom in (atom for atom in span if len(span) > 1 and (atom.kind is not Kind.NAME or atom.key in grammar.labels)):
        is_break = atom.key in _BREAKS or atom.kind not in NAMES | values.inner_kinds or _is_suspect(grammar, atom)
        is_break &= not (atom.key == "," and wants_comma(values.slot))
        if (atom.key in others - FILLER or (is_break and not (values.prose and introduced))) and atom.key not in values.inner:
            raise Stop(Cause.AMBIGUOUS, atom.text, "It is not clear whether “{word}” is part of the value; quote the value.")


def _is_title(atoms: Sequence[Atom], fill: Fill) -> bool:
    """Capitals at both ends, and none just outside, mark where a name starts and stops."""
    ends = (atoms[fill.start], atoms[fill.stop - 1])
    outside = (*atoms[max(fill.start - 1, 0) : fill.start], *atoms[fill.stop : fill.stop + 1])
    return all(atom.kind in (Kind.NAME, Kind.PLACE) for atom in ends) and all(atom.kind is not Kind.NAME for atom in outside)


def _check_looked_up(values: Values, words: str) -> None:
    """Where examples turn names into codes, a new word may be such a name, unless it has the codes' shape."""
    if len(values.looked_up) > 1 and not (values.seen[words.lower()] or words in values.looked_up or words.isupper()):
        if any(len(code) != len(words) for code in values.looked_up):
            raise Stop(Cause.NO_PRECEDENT, words)


def _is_suspect(grammar: Grammar, atom: Atom) -> bool:
    return atom.kind is Kind.WORD and atom.key in grammar.name


def _is_vague(grammar: Grammar, atom: Atom) -> bool:
    return atom.kind is Kind.MARK or (atom.kind in PLAIN and (atom.key in _VAGUE or atom.key in grammar.name or atom.key[0] == NOT or (atom.key in ACTIONS and not grammar.examples)))
