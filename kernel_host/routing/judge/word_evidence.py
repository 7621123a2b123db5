"""The evidence from each word that is no part of a value. Each function is one piece, named as its weight is."""

from collections.abc import Iterator
from functools import lru_cache
from math import log

from kernel_host.routing.catalogue.slot import Slot, Type
from kernel_host.routing.catalogue.usage import UNSEEN
from kernel_host.routing.judge import function_words
from kernel_host.routing.judge.constants import WEIGHTS
from kernel_host.routing.judge.evidence import Doubt, Piece, gathered
from kernel_host.routing.judge.leftover import Leftover
from kernel_host.routing.language import Language, load_language
from kernel_host.routing.parse.words import NOT, PLAIN, Kind, Word
from kernel_host.routing.read.draft import Draft
from kernel_host.routing.read.surroundings import bound_after, cue_at
from kernel_host.routing.read.units import factor
from kernel_host.routing.read.word_votes import WORDING

_undone = lru_cache(maxsize=5_000)(Language.undone)
_USUAL_WORDS = 7
_FAINT = 0.25
"""A word that points at an argument less surely than this does not point at it."""


def word_doubts(call: Draft) -> Iterator[Doubt]:
    view, unfilled, explained = call.view, _unfilled(call), call.covered | _relation_words(call)
    opposites = () if view.profile.name <= view.sentence.keys else view.profile.opposites
    for at, word in enumerate(view.words):
        if word.key in opposites and at not in call.covered:
            yield Doubt("word", word.text, {"bias": 1.0, "other_action": 2.0})
        elif at not in explained and (pieces := _pieces(call, at, word, is_open=bool(unfilled))):
            evidence = gathered(Leftover(call, view, at, word, unfilled), pieces)
            if "other_action" in evidence:  # neither of these excuses another verb
                for excuse in ("no_arguments", "like_known_word"):
                    evidence.pop(excuse, None)
            if evidence:
                evidence["bias"] = 1.0
                yield Doubt("word", word.text, evidence)
            if "unknown" in evidence and view.entry.slots:  # apart from being an argument, it may change the subject
                yield Doubt("topic", word.text, {name: evidence[name] for name in WEIGHTS["topic"] if name in evidence})


def _pieces(call: Draft, at: int, word: Word, *, is_open: bool) -> tuple[Piece[Leftover], ...]:
    view, role = call.view, call.view.roles[at]
    is_head, for_unknown = at in view.sentence.heads, _WITH_ARGUMENTS if view.entry.slots else _WITHOUT_ARGUMENTS
    if role != "own" and word.classes and (pieces := function_words.pieces(word.classes)):
        is_verb = "turning" in word.classes or (is_head and "again" in word.classes)  # "retry"
        return (*pieces, *for_unknown) if role == "unknown" and is_verb else pieces
    if role == "glue":
        return ()
    if role in ("own", "known") or _belongs_to_value(call, word):
        may_matter = is_open or is_head or role == "unknown" or word.key in view.profile.name
        return (points_at_argument, other_form, other_action) if may_matter else ()
    return (other_action,) if "light" in word.classes and is_head else for_unknown


def _unfilled(call: Draft) -> list[Slot]:
    slots, context, used = call.view.entry.slots, call.view.context, 0
    for name in (*call.values, *call.missing, *(context.values if context else ())):
        used |= slots[name].bits if name in slots else 0
    return [slot for slot in slots.values() if not slot.bits & used and not slot.parts]


def _relation_words(call: Draft) -> set[int]:
    """The places of words such as "last" and "without", where a value took the relation that they give."""
    words, relations = call.view.words, call.view.language.relations
    if not (spans := [span for span in call.reading.spans if "relation_fits" in span.clues]):
        return set()
    near = [at for span in spans for at in range(max(span.start - 3, 0), span.start)]
    near += filter(None, (bound_after(call.view.sentence, span.stop) for span in spans))
    return {at for at in near if words[at].lower in relations or words[at].key == NOT}


def _belongs_to_value(call: Draft, word: Word) -> bool:
    """As its unit does, or a word of its slot's description."""
    if not (call.values or call.missing):
        return False
    unit, is_plain = (
        call.view.language.units.get(word.lower),
        word.kind is Kind.WORD and "constraint" not in word.classes,
    )
    given = [call.view.entry.slots[name] for name in (*call.values, *call.missing)]
    return any(unit in slot.units or factor(unit, slot) or (is_plain and word.key in slot.described) for slot in given)


def points_at_argument(left: Leftover) -> float:
    """How surely it asks for an argument that the call lacks: by its name, or by going with it in the examples."""
    call, view, key = left.call, left.view, left.word.key
    if not left.unfilled or key in view.profile.name or any(key in found.triggers for found in call.implied.values()):
        return 0.0
    if _names_option(left):
        return 1.0
    said = view.language.relations.get(left.word.lower)
    if said in ("first", "last"):  # "the latest commits" asks for no number, but "the latest commit" asks for one
        is_plural = any(word.lower.endswith("s") for word in view.words[left.at + 1 : left.at + 3])
        if not is_plural and any(said in slot.relations for slot in left.unfilled):
            return 1.0
        said = None
    elif _is_bare_place(left):
        said = "place"
    usage, given = view.usage, [view.entry.slots[name] for name in (*call.values, *call.missing)]
    is_taken = key in view.profile.own or any(
        key in slot.labels or (key in slot.described and left.at - 1 in call.covered) for slot in given
    )
    served = max(
        (usage.slots.get(slot.name, UNSEEN).beside.get(key, 0) for slot in given if not slot.required), default=0
    )
    seen, surest = usage.wording.get(key, 0), 0.0
    for slot in left.unfilled:
        use = usage.slots.get(slot.name, UNSEEN)
        beside, usual = use.beside.get(key, 0) - served, use.stated / (usage.examples + 1)
        is_its_trigger = key in use.triggers and use.beside[key] == seen
        if not is_taken and (key in slot.labels or (key,) in slot.choices or said in slot.relations):
            surest = max(surest, (beside + 1) / (seen + 1))
        elif is_its_trigger and not is_taken:
            surest = max(surest, seen / (seen + 1.5))
        else:
            surest = max(
                surest,
                (beside + usual / 2) / (seen + 1) - usual,
                0.5 * (view.roles[left.at] == "unknown" and key in slot.described and not is_taken),
            )
    return surest if surest > _FAINT else 0.0


def _names_option(left: Leftover) -> bool:
    """It is a currency or the verb of a flag such as `create`, or holds an argument's name, as "two-bedroom" does."""
    view, word = left.view, left.word
    if left.at in view.sentence.heads and word.key in view.profile.verbs:
        flags = (slot for slot in left.unfilled if slot.type is Type.BOOLEAN)
        return any(not slot.labels.isdisjoint(view.profile.verbs - view.profile.name) for slot in flags)
    if word.kind is Kind.COMPOUND and view.roles[left.at] == "name":
        parts = set(view.language.name_keys(word.text)) - view.profile.own
        return any(not parts.isdisjoint(slot.labels) for slot in left.unfilled)
    is_money = (
        view.language.units.get(word.lower) in ("dollar", "euro", "pound") and left.at - 1 not in left.call.covered
    )
    return is_money and any(slot.codes == "currencies" for slot in left.unfilled)


def _is_bare_place(left: Leftover) -> bool:
    """After a mere "in", a word that the tool knows only as a way to ask is the name of something: "in print"."""
    view, word = left.view, left.word
    is_placed = left.previous is not None and view.language.relations.get(left.previous.lower) == "place"
    is_verb = "asking" in word.classes and view.usage.spellings[word.lower] == view.usage.heads[word.lower]
    return is_placed and is_verb and left.following is None


def other_form(left: Leftover) -> float:
    """It is a word of the tool's name in a form that nothing has: "tickets" is not one, and "closed" is not "close"."""
    view, lower = left.view, left.word.lower
    if left.word.key not in view.profile.name or lower in view.usage.spellings or lower in view.profile.spellings:
        return 0.0
    return lower.startswith(tuple(view.profile.tool.words)) and lower not in view.language.verbs


def other_action(left: Leftover) -> float:
    """It is the verb of an order that the tool does not carry out. A write may have the same under another word."""
    view, word, profile = left.view, left.word, left.view.profile
    if view.roles[left.at] == "unknown" and not profile.name.isdisjoint(_undone(view.language, word.lower)):
        return 1.0
    if view.roles[left.at] == "unknown" and view.language.relations.get(word.lower) == "without":
        return float(left.at in view.sentence.heads)
    is_listed = word.lower in view.language.verbs or word.lower in view.entry.rejected_heads
    follows_program = (
        left.at == 1 and view.roles[0] == "own" and view.words[0].key not in profile.verbs and is_listed
    )  # as a subcommand does
    if not (left.at in view.sentence.heads or follows_program) or word.lower in view.usage.heads or not _is_verb(left):
        return 0.0
    names_state = profile.reads and not {f"{word.lower}d", f"{word.lower}ed"}.isdisjoint(profile.tool.words)
    if word.key in profile.verbs | profile.name and not names_state:  # "lock it" is no order for `get_locked_door`
        return 0.0
    if "light" in word.classes:
        return (1.0 if profile.reads and _makes_a_thing(left) else 0.25) * (view.roles[left.at] == "unknown")
    is_noun = left.following is not None and "preposition" in left.following.classes  # "text of tab 5"
    return float(not is_noun) if profile.reads or follows_program else 0.4


def _makes_a_thing(left: Leftover) -> bool:
    """As in "make a group", and not in "make it five"."""
    is_new = left.following is not None and "one" in left.following.classes
    return is_new and left.word.lower in load_language("en").data["schema_verbs"]["create"].split()


def _is_verb(left: Leftover) -> bool:
    """The language lists it, a counterexample starts with it, or it has an object and is known in another use."""
    view, lower = left.view, left.word.lower
    if lower in view.language.verbs:
        return True
    if left.word.classes or not (following := left.following):
        return "again" in left.word.classes
    has_determiner = not following.classes.isdisjoint(("article", "pointer"))
    is_known = left.word.key in view.usage.wording
    if lower in view.usage.spellings:
        return has_determiner
    return lower in view.entry.rejected_heads or (is_known and (has_determiner or following.key in view.profile.nouns))


def unknown(left: Leftover) -> float:
    """Neither the tool's name and first sentence nor its examples have it."""
    return 1.0


def unused_value(left: Leftover) -> float:
    """It is a number, a path or the like, a name, or arithmetic beside an expression."""
    slots = left.view.entry.slots
    if "arithmetic" in left.word.classes and any(slots[name].type is Type.EXPRESSION for name in left.call.values):
        return 1.0
    return {"value": 1.0, "name": 0.5}.get(left.sort, 0.0)


def constraint(left: Leftover) -> float:
    """It is one of the words that narrow or reorder a result."""
    return "constraint" in left.word.classes


def no_arguments(left: Leftover) -> float:
    """The tool has no argument that the word could have been meant for; the more so, if its examples bring new ones."""
    sort = left.sort
    return min(left.view.entry.novelty.get(sort, 0.0) * (1 if sort == "plain" else 10) + 0.3 * (sort == "plain"), 1.3)


def like_known_word(left: Leftover) -> float:
    """How near its vector is to that of a word which the tool knows."""
    if left.word.kind not in PLAIN:
        return 0.0
    return 1.0 if left.word.key in left.view.profile.details else left.view.familiarity(left.at)


def not_english(left: Leftover) -> float:
    """The encoder knows English, so it finds any other language's words rare, and unlike those that the tool knows."""
    return left.view.language.code != "en"


def rare_word(left: Leftover) -> float:
    """Rare words are names and constraints more often than everyday ones are."""
    return (left.view.request.term(left.at).weight - 2) * (left.sort != "constraint")


def long_request(left: Leftover) -> float:
    """The more words a request has, the less hangs on each plain one."""
    return log(len(left.view.words) / _USUAL_WORDS) if left.sort == "plain" else 0.0


def opens_clause(left: Leftover) -> float:
    """It stands where an order has its verb, for which people have many words."""
    return left.at in left.view.sentence.heads and left.sort != "constraint"


def missing_argument(left: Leftover) -> float:
    """The call lacks a required argument, which the word may be meant to give."""
    return bool(left.call.missing)


def sole_subject(left: Leftover) -> float:
    """No word of the request is the tool's, so this one may name what it is really about: "bus from A to B"."""
    view = left.view
    if view.context or left.sort != "plain":
        return 0.0
    has_article = left.previous is not None and "article" in left.previous.classes  # then the verb may be the tool's
    if _replaces_noun(left):
        return 1.0
    if has_article and left.at - 2 in view.sentence.heads and not view.profile.reads:
        return 0.0
    ignored = left.call.covered | set(view.sentence.heads if has_article and not view.has_noun else ())
    if not (view.profile.reads or view.has_verb):  # "git blame a.c": the server's name says nothing of this tool
        ignored |= {at for at, word in enumerate(view.words) if word.key in view.profile.topic}
    return not any(role in ("own", "known") and at not in ignored for at, role in enumerate(view.roles))


def _replaces_noun(left: Leftover) -> bool:
    """It is the object of a write's own verb, where the tool's noun is not said: "set the humidity on floor 3"."""
    view, verb = left.view, cue_at(left.view.sentence, left.at)
    if verb > 0 and not view.words[verb].classes.isdisjoint(("yes", "no")):  # "turn off"
        verb -= 1
    is_object = verb in view.sentence.heads and view.words[verb].key in view.profile.verbs
    return is_object and not (view.profile.reads or view.profile.nouns <= view.sentence.keys)


def aside(left: Leftover) -> float:
    """It is in a remark before the request proper. What users say of themselves may still be a constraint."""
    view = left.view
    if len(view.sentence.clauses) < 2:
        return 0.0
    clause = next((clause for clause in view.sentence.clauses[:-1] if left.at in clause), None)
    if clause is None or any(at in left.call.covered or view.roles[at] == "value" for at in clause):
        return 0.0
    return 0.3 if "me" in view.words[clause[0]].classes and "past" not in view.sentence.classes else 1.0


def open_argument(left: Leftover) -> float:
    """The call leaves out an optional argument that a word could give."""
    return bool(left.unfilled) and any(slot.type is not Type.NUMBER for slot in left.unfilled)


def voted_value(left: Leftover) -> float:
    """The examples' words do not vote for it as wording."""
    view = left.view
    return max(1 - view.votes[WORDING][left.at], 0) * view.entry.trust if view.votes else 0.0


def beside_value(left: Leftover) -> float:
    """It stands right by a value, and mostly just says what that is. After a number it may be a unit."""
    follows_name = left.at - 1 in left.call.covered and left.view.words[left.at - 1].kind is not Kind.NUMBER
    return left.sort == "plain" and (follows_name or (left.at + 1 in left.call.covered and not _replaces_noun(left)))


def names_a_kind(left: Leftover) -> float:
    """It stands right before the tool's noun, and may make that another thing: "the mail logs"."""
    view, following = left.view, left.following
    is_plain = left.sort != "value" and not left.word.classes - {"place"} and left.at not in view.sentence.heads
    return is_plain and following is not None and following.key in view.profile.nouns and not view.context


def is_last(left: Leftover) -> float:
    """It ends the request, where a value or a constraint is most often."""
    return left.following is None


_FOR_UNKNOWN_WORDS = (
    *(unknown, unused_value, constraint, rare_word, other_action, like_known_word),
    *(aside, long_request, opens_clause, is_last, names_a_kind),
)
_WITHOUT_ARGUMENTS = (*_FOR_UNKNOWN_WORDS, no_arguments)
_WITH_ARGUMENTS = (
    *(*_FOR_UNKNOWN_WORDS, voted_value, sole_subject, beside_value, not_english),
    *(missing_argument, open_argument, points_at_argument),
)
