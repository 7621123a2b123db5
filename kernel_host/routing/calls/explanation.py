"""Account for each word that is no part of a value. One that nothing explains may be a constraint, so it stops."""

from kernel_host.routing.calls.draft import Draft
from kernel_host.routing.calls.grammar import LINKS, heads
from kernel_host.routing.calls.slots import NAMES, Slot, Type, counts_results
from kernel_host.routing.calls.stop import Stop
from kernel_host.routing.decision import Cause
from kernel_host.routing.text.atoms import UNTYPED, Atom, Kind
from kernel_host.routing.text.lexicon import (
    ACTIONS,
    ARITHMETIC,
    ASKING,
    CONSTRAINTS,
    FILLER,
    NOT,
    OPPOSITE,
    POLITE,
    PRONOUNS,
    key_of,
    keys,
)
from kernel_host.routing.wording import objections, skeleton

_LIGHT_VERBS = keys("make run perform execute")
"""These only lead up to the verb that matters, as in "run a search"."""
_RECENT = keys("recent latest last")
_ELSEWHERE = frozenset({"there", "her", "his", "their", "him", "them"})
_EXISTS = POLITE | keys("is are was were any")
_PLAIN_KIND = keys("file text content url page path media image multiple")
"""Name words that a typed value says by itself: "show a.txt" names a tool that reads files."""
_PAST = keys("was were")
_NARROWING = _PAST | keys("my mine")
"""Filler that can also be a constraint."""
_PERSON = keys("assignee author creator reporter sender user username owner")
_THINGS = keys("entries items results hits")
_BEFORE_VALUE = keys(": to as by")
_ONLY = key_of("only")
_BY_CHANCE = 0.05


def check_phrases(draft: Draft) -> None:
    grammar = draft.grammar
    for cause, phrase in objections(skeleton(draft.atoms, draft.wording)):
        last = key_of(phrase.rpartition(" ")[2])
        joins_arguments = phrase.startswith("and ") and any(last in given.slot.keys for given in draft.given)
        is_its_job = cause is Cause.JUDGEMENT and last in grammar.name
        if not (phrase in grammar.excused or joins_arguments or is_its_job):
            raise Stop(cause, phrase.replace(" _", ""))


def check_words(draft: Draft) -> None:
    grammar, call = draft.grammar, draft.call
    stated = [grammar.slots[name] for name in (*call.arguments, *call.missing)]
    calculates = any(slot.type is Type.EXPRESSION for slot in stated)
    leading = heads(draft.wording)
    for position, atom in enumerate(draft.wording):
        key = atom.key
        if key == NOT:
            _check_negation(draft, position)
        elif grammar.is_odd_capital(atom) and key not in POLITE and not _is_cue(key, stated):
            raise Stop(Cause.UNKNOWN_WORD, atom.text)
        elif key in PRONOUNS or atom.word in _ELSEWHERE:
            if _points_outside(draft, position):
                raise Stop(Cause.EARLIER_TURN, atom.text)
        elif calculates and key in ARITHMETIC and key not in grammar.name:
            raise Stop(Cause.AMBIGUOUS, atom.text, "It is not clear whether “{word}” belongs to the expression.")
        elif key in _NARROWING and not grammar.knows(key) and _narrows(draft, key, stated):
            raise Stop(Cause.UNKNOWN_WORD, atom.text)
        elif key == "and":
            _check_and(draft, position, stated)
        elif key not in FILLER:
            if _asks_for_other_work(draft, atom, key in leading, stated):
                raise Stop(Cause.UNKNOWN_WORD, atom.text, "“{word}” asks for something that {tool} does not do.")
            if not (grammar.knows(key) or key in draft.triggers or key in _LIGHT_VERBS):
                _check_unknown(draft, position, stated)
            _heed(draft, atom)
        if (opposite := OPPOSITE.get(key)) and key not in grammar.name and opposite & (grammar.name - draft.keys):
            raise Stop(Cause.UNKNOWN_WORD, atom.text, "“{word}” is the opposite of what {tool} does.")


def names_the_tool(draft: Draft) -> bool:
    grammar = draft.grammar
    for atom in draft.wording:
        key = atom.key
        is_own = key in grammar.name or key in grammar.verbs or key in grammar.capabilities
        is_usual = grammar.knows(key) and atom.word in grammar.spellings and key not in grammar.topic
        if (is_own or (is_usual and key not in _LIGHT_VERBS)) and key not in ASKING and key not in FILLER:
            return True
    is_plain = grammar.examples or grammar.name - grammar.verbs - grammar.topic <= _PLAIN_KIND
    for given in draft.given:
        first = given.first
        if first.kind not in NAMES and (draft.triggers or not given.slot.required):
            return True  # it uses an option of this very tool
        if given.slot.type is Type.EXPRESSION or (first.kind is Kind.WORD and given.values.seen[first.word] > 3):
            return True
        if first.kind not in NAMES and is_plain and not grammar.verbs.isdisjoint(draft.keys):
            return True
        if given.before in _LIGHT_VERBS and grammar.chain.count(given.before, given.values):
            return True
    return False


def _is_cue(key: str, slots: list[Slot]) -> bool:
    return any(key in slot.cues or (key in slot.described and key not in CONSTRAINTS) for slot in slots)


def _check_negation(draft: Draft, position: int) -> None:
    """A negated word is explained like any other. A negated value needs an argument that excludes things."""
    negates_word = any(atom.key[0] == NOT for atom in draft.wording[position + 1 :])
    excludes = any(NOT in given.slot.cues or draft.grammar.chain.count(NOT, given.values) for given in draft.given)
    if not (negates_word or excludes):
        raise Stop(Cause.NEGATION, draft.wording[position].text)


def _points_outside(draft: Draft, position: int) -> bool:
    """Whether a pronoun may stand for a value from an earlier turn."""
    grammar, call, atom = draft.grammar, draft.call, draft.wording[position]
    around = [other.key for other in draft.wording[max(position - 1, 0) : position + 2]]
    if atom.word in _ELSEWHERE and len(call.filled_from) + len(call.missing) > len(draft.given):
        return _EXISTS.isdisjoint(around)
    if atom.key not in PRONOUNS:
        return False
    if atom.key != "it" and atom is draft.atoms[-1] and not draft.given and atom.key not in draft.triggers:
        return True
    is_empty = atom.key == "it" and "is" in around and bool(call.arguments)
    is_determiner = atom.key == "this" and grammar.examples > 0 and around[-1] != "this" and grammar.knows(around[-1])
    is_explained = grammar.knows(atom.key) or atom.key in draft.triggers or is_empty or is_determiner
    return bool(call.missing) or not (is_explained or draft.given)


def _narrows(draft: Draft, key: str, stated: list[Slot]) -> bool:
    """The past needs a date or an id, and "my" a person where the tool could filter by one."""
    if key in _PAST:
        is_fixed = any(given.first.kind in (Kind.DATE, Kind.HASH, Kind.CODE) for given in draft.given)
        return not is_fixed and "wonder" not in draft.keys
    return any(slot.keys & _PERSON and slot not in stated for slot in draft.grammar.slots.values())


def _check_and(draft: Draft, position: int, stated: list[Slot]) -> None:
    """Without examples, "and" has to lead to a list's item or to another argument."""
    rest = {atom.key for atom in draft.wording[position + 1 :]}
    is_precedent = draft.grammar.examples or any(draft.grammar.chain.count("and", one.values) for one in draft.given)
    if not (is_precedent or any(slot.many or slot.keys & rest for slot in stated)):
        raise Stop(Cause.SEVERAL, draft.wording[position].text)


def _asks_for_other_work(draft: Draft, atom: Atom, leads: bool, stated: list[Slot]) -> bool:
    grammar, key = draft.grammar, atom.key
    if key in _LIGHT_VERBS and key not in grammar.own:
        targets = grammar.own | grammar.heads if grammar.knows(key) else grammar.verbs | grammar.topic
        leads_up = not targets.isdisjoint(draft.keys - {key})
        return not (leads_up or any(grammar.chain.count(key, given.values) for given in draft.given))
    if not leads:
        return False
    # A tool that shows what is "archived" does not "archive".
    is_participle = not grammar.spellings.isdisjoint((f"{atom.word}d", f"{atom.word}ed"))
    if grammar.reads and is_participle and atom.word not in grammar.spellings:
        return True
    is_command = key in ACTIONS and not atom.word.endswith(("s", "ed"))
    return is_command and key not in grammar.heads and not _is_cue(key, stated)


def _check_unknown(draft: Draft, position: int, stated: list[Slot]) -> None:
    """A word that neither the tool's name nor its examples have."""
    grammar, atom, following = draft.grammar, draft.wording[position], draft.wording[position + 1 :]
    key = atom.key
    if atom.kind not in UNTYPED:
        raise Stop(Cause.UNUSED_VALUE, atom.text)
    if atom.kind is Kind.UPPER:
        is_explained = any(key in slot.keys for slot in stated)
    elif _is_cue(key, stated) or _links(draft, atom) or (grammar.reads and key in ASKING):
        is_explained = True
    elif key == _ONLY:
        is_explained = any(not slot.required for slot in stated)
    elif key == "or":  # between two words for the same thing
        sides = [other.key for other in (*draft.wording[position - 1 : position], *following[:1])]
        is_explained = len(sides) == 2 and all(grammar.knows(one) and one not in FILLER for one in sides) and not stated
    elif key in _THINGS:
        is_explained = any(map(counts_results, stated))
    elif key == "most":
        is_explained = any(other.key in _RECENT for other in following[:1])
    elif key in _RECENT:
        is_plural = any(other.word.endswith("s") and other.key in grammar.own for other in following)
        is_explained = is_plural and any(map(counts_results, grammar.slots.values()))
    else:
        is_placed_as_value = position and draft.wording[position - 1].key in _BEFORE_VALUE
        is_explained = key in grammar.described and key not in grammar.suspect and not is_placed_as_value
    if not is_explained and key[0] == NOT:
        raise Stop(Cause.NEGATION, next(other.text for other in draft.atoms if other.key == NOT))
    if not is_explained:
        raise Stop(Cause.UNKNOWN_WORD, atom.text)


def _links(draft: Draft, atom: Atom) -> bool:
    return atom.key in LINKS and any(one.left is atom and one.before in one.slot.labels for one in draft.given)


def _heed(draft: Draft, atom: Atom) -> None:
    """Stop at an explained word that points at an argument, or at a member, which the call lacks."""
    grammar, arguments, key = draft.grammar, draft.call.arguments, atom.key
    seen = grammar.wording.get(key, 0)
    if key in ASKING or key in grammar.name or key in grammar.verbs or _links(draft, atom):
        return
    for slot in grammar.slots.values():
        if not seen:
            value = arguments.get(slot.name, slot.default)
            member = slot.choices.get((key,), value)
            if member != value and member not in (value if isinstance(value, list) else ()) and key not in grammar.own:
                raise Stop(Cause.AMBIGUOUS, atom.text)
        elif not slot.required and slot.name not in arguments and grammar.beside[key][slot.name] == seen:
            is_telling = key in slot.cues or key in CONSTRAINTS or key[0] in ("-", NOT)
            is_steady = (grammar.stated[slot.name] / grammar.examples) ** seen < _BY_CHANCE
            is_served = any(grammar.beside[key][name] for name in arguments if not grammar.slots[name].required)
            if (is_telling or is_steady) and not is_served:
                reason = "“{word}” points at {other}, but gives it no value."
                raise Stop(Cause.UNKNOWN_WORD, atom.text, reason, other=slot.name)
