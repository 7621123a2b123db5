"""Unquoted words can be anything, so both their ends need a precedent and nothing inside may be an instruction."""

from kernel_host.routing.calls.counts import END
from kernel_host.routing.calls.draft import Draft, Given
from kernel_host.routing.calls.forms import Form
from kernel_host.routing.calls.grammar import Grammar
from kernel_host.routing.calls.slots import NAMES, Type
from kernel_host.routing.calls.stop import UNCLEAR_END, Stop
from kernel_host.routing.calls.values import Values
from kernel_host.routing.decision import Cause
from kernel_host.routing.text import lexicon
from kernel_host.routing.text.atoms import PLAIN, Atom, Kind
from kernel_host.routing.text.lexicon import ACTIONS, ASKING, CONSTRAINTS, FILLER, NOT, POLITE, PREPOSITIONS, keys
from kernel_host.routing.wording import objections

INTRODUCERS = keys(": saying called")
_INDEFINITE = keys("a an some something anything")
_ENDS = FILLER | PREPOSITIONS | {END, "and"}
_VAGUE = FILLER | ASKING | CONSTRAINTS | lexicon.PRONOUNS | lexicon.DESCRIPTIVE | {"and"}
_JOINING = keys("and or but which who where when not , ; . ? my me i is are")
_BREAKS = PREPOSITIONS | CONSTRAINTS | POLITE | lexicon.PRONOUNS | _JOINING
_COMMANDS = ACTIONS | ASKING | keys("then also")
_CODES = keys("symbol ticker code currency key")
_MANY_EXAMPLES = 10


def check_free_text(draft: Draft, given: Given) -> None:
    grammar, values, first = draft.grammar, given.values, given.first
    takes_codes = given.slot.is_code or values.form(first) is Form.UPPER or not given.slot.keys.isdisjoint(_CODES)
    is_code = first.kind is Kind.UPPER and takes_codes
    if (
        len(given.atoms) == 1
        and not values.prose
        and (is_code or first.kind is Kind.COMPOUND)
        and first.key not in grammar.own
    ):
        return
    introduced = given.before in INTRODUCERS or given.before in given.slot.labels
    is_dictated = values.prose and introduced
    check_looked_up(values, given.words)
    if (
        (given.slot.is_code and not values.seen and not given.words.isupper())
        or (len(given.atoms) > values.longest and not is_dictated)
        or not _has_ends(grammar, given)
        or given.atoms[-1].key in POLITE
        or all(_is_vague(grammar, atom) for atom in given.atoms)
    ):
        raise Stop(Cause.NO_PRECEDENT, given.words)
    follows_article = given.left and given.left.key in _INDEFINITE and not _is_named_after(grammar, given)
    if (follows_article or first.key in _INDEFINITE) and first.kind is Kind.WORD and not introduced:
        raise Stop(Cause.NO_PRECEDENT, given.words, "“{word}” describes a value rather than giving one; quote it.")
    _check_inside(grammar, given, is_dictated)
    if values.prose or given.slot.type is Type.PHRASE:
        _check_padding(draft, given)


def check_looked_up(values: Values, words: str) -> None:
    """Where examples turn names into codes, a new word may be such a name, unless it has the codes' shape."""
    codes = values.looked_up
    is_code = words.lower() in values.seen or words in codes or words.isupper()
    if len(codes) > 1 and not is_code and any(len(code) != len(words) for code in codes):
        raise Stop(Cause.NO_PRECEDENT, words)


def _is_named_after(grammar: Grammar, given: Given) -> bool:
    """As in "the orders table"."""
    return given.after != END and given.after not in FILLER and grammar.chain.count(given.values, given.after) > 0


def _has_ends(grammar: Grammar, given: Given) -> bool:
    values, before = given.values, given.before
    if values.seen.total() > _MANY_EXAMPLES and _is_title(given):
        return True
    is_listed = given.slot.many and before in (",", "and")
    opens = before in INTRODUCERS or is_listed or grammar.chain.count(before, values) > 0
    if _is_named_after(grammar, given):
        return opens or before in FILLER or given.after in given.slot.labels
    return opens and (given.after in _ENDS or (values.longest == 1 and before in given.slot.labels))


def _is_title(given: Given) -> bool:
    """Capitals at both ends, and none just outside, mark where a name starts and stops."""
    inside = all(atom.kind in (Kind.NAME, Kind.PLACE) for atom in (given.first, given.atoms[-1]))
    return inside and not any(atom and atom.kind is Kind.NAME for atom in (given.left, given.right))


def _is_vague(grammar: Grammar, atom: Atom) -> bool:
    key = atom.key
    is_common = key in _VAGUE or key in grammar.name or key[0] == NOT or (key in ACTIONS and not grammar.examples)
    return atom.kind is Kind.MARK or (atom.kind in PLAIN and is_common)


def _check_padding(draft: Draft, given: Given) -> None:
    """Filler beside free text may be part of it: "hello" in "echo hello world", "up" in "say we are back up"."""
    left, right = given.left, given.right
    is_open_ended = given.values.prose and not _is_named_after(draft.grammar, given)
    if left and given.start > 1 and (left.key in POLITE or (is_open_ended and left.key in lexicon.ARTICLES)):
        raise Stop(Cause.AMBIGUOUS, left.text, UNCLEAR_END)
    rest = [atom.key for atom in draft.atoms[given.start + len(given.atoms) :] if atom.key not in POLITE]
    if right and right.kind is not Kind.MARK and rest and rest != ["for", "me"] and FILLER.issuperset(rest):
        raise Stop(Cause.AMBIGUOUS, right.text, UNCLEAR_END)


def _check_inside(grammar: Grammar, given: Given, is_dictated: bool) -> None:
    """Dictated text may hold anything but a further request, or the name of another argument."""
    values, slot = given.values, given.slot
    for cause, phrase in objections(" ".join("_" if atom.kind is Kind.NAME else atom.word for atom in given.atoms)):
        goes_on = cause is Cause.SEVERAL and (not phrase.startswith("and ") or keys(phrase) & _COMMANDS)
        if (goes_on or not is_dictated) and not keys(phrase) <= values.inner:
            raise Stop(cause, phrase)
    for atom in given.atoms if len(given.atoms) > 1 else ():
        key = atom.key
        if key in values.inner or (key == "," and slot.wants_comma):
            continue
        names_another = key in grammar.labels and key not in slot.labels
        is_odd = atom.kind not in NAMES and atom.kind not in values.inner_kinds
        is_break = atom.kind is not Kind.NAME and (is_odd or key in _BREAKS or key in grammar.name)
        if names_another or (is_break and not is_dictated):
            raise Stop(Cause.AMBIGUOUS, atom.text, UNCLEAR_END)
